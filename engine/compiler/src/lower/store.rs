//! A query's rows as Parquet files hold them: under their stored names, and split by partition.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use minilake_functions::{ColumnId, Expr, Operation};
use minilake_values::{Field, SqlError, SqlResult, Type, Value, same_name};

use super::scan::renamed;
use super::{Compiled, Lowering};
use crate::FileLayout;
use crate::plan::Subqueries;

/// A query that is ready for `COPY`.
pub struct FileQuery {
    pub compiled: Compiled,
    /// The name of the last column, if that numbers each row's partition. Numbers stand in for
    /// the values because DuckDB puts them in folder names, which would not give them back exactly.
    pub partition_column: Option<String>,
    numbers: Arc<Mutex<HashMap<Vec<Value>, usize>>>,
}

impl FileQuery {
    pub fn new(query: &Compiled, layout: &FileLayout) -> SqlResult<Self> {
        if query.columns.len() != layout.columns.len() {
            return Err(SqlError::internal("The rows do not have the table's columns."));
        }
        let (mut columns, mut values, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for (id, (given, stored)) in (0..).zip(query.columns.iter().zip(&layout.columns)) {
            let value = Expr::column(ColumnId(id), given.ty.clone());
            match stored {
                // No file holds a VOID column, which is why it can later be given any type.
                Some(stored) if stored.ty == Type::Void => continue,
                Some(stored) if given.ty == Type::Void => {
                    values.push(Expr::null(stored.ty.clone()))
                }
                Some(stored) => values.push(renamed(value, &stored.ty)),
                None => keys.push(value),
            }
            columns.extend(stored.clone());
        }
        let numbers = Arc::<Mutex<HashMap<_, _>>>::default();
        let partition_column = (!keys.is_empty()).then(|| unused_name(&columns));
        if let Some(name) = &partition_column {
            let numbers = Arc::clone(&numbers);
            let number = Operation::nullable(move |key| {
                let mut numbers = numbers.lock().unwrap_or_else(PoisonError::into_inner);
                let next = numbers.len();
                Ok(Value::Int(*numbers.entry(key.to_vec()).or_insert(next) as i64))
            });
            values.push(number.apply(keys, Type::BigInt));
            columns.push(Field::new(name, Type::BigInt));
        }
        // The query comes first, as its kernels do.
        let names = (0..query.columns.len()).map(|id| format!("c{id}")).join(", ");
        let mut lowering = Lowering {
            sql: format!("FROM ({}) AS t({names}) SELECT ", query.sql),
            kernels: query.kernels.clone(),
            subqueries: &Subqueries::new(),
            depth: 0,
        };
        lowering.separated(", ", &values, Lowering::expr)?;
        let Lowering { sql, kernels, .. } = lowering;
        let compiled = Compiled {
            columns,
            kernels,
            literal_rows: None,
            is_one_block: query.is_one_block,
            sql,
        };
        Ok(Self { compiled, partition_column, numbers })
    }

    /// Once the query has run: the number and the values of each partition, in the values' order.
    pub fn partitions(&self) -> Vec<(usize, Vec<Value>)> {
        let numbers = self.numbers.lock().unwrap_or_else(PoisonError::into_inner);
        numbers.iter().sorted().map(|(values, number)| (*number, values.clone())).collect()
    }
}

fn unused_name(columns: &[Field]) -> String {
    let mut name = String::from("part");
    while columns.iter().any(|column| same_name(&column.name, &name)) {
        name.push('x');
    }
    name
}
