//! Runs a query, or a list of expressions, for its one row of values.

use std::ops::ControlFlow;

use minilake_syntax::ast::{self, Aliased};
use minilake_values::{Field, SqlError, SqlResult, Type, Value};

use super::{Execution, Sink};

/// A value, with its type.
pub(super) type Typed = (Type, Value);

impl Execution<'_> {
    /// The one row of a query, which is all NULL if the query has none.
    pub fn single_row(&self, query: &ast::Query) -> SqlResult<Vec<Typed>> {
        let mut sink = SingleRow::default();
        self.query(query, &mut sink)?;
        let values = sink.row.into_iter().flatten().chain(std::iter::repeat(Value::Null));
        Ok(sink.types.into_iter().zip(values).collect())
    }
}

/// A value for each expression.
pub(super) fn evaluate(run: &Execution, exprs: Vec<ast::Expr>) -> SqlResult<Vec<Typed>> {
    let count = exprs.len();
    let items = exprs
        .into_iter()
        .map(|expr| Aliased { expr, aliases: Vec::new(), bracketed: false })
        .collect();
    let body = ast::Body::Select(Box::new(ast::Select { items, ..ast::Select::default() }));
    let query =
        ast::Query { with: None, body, arrangement: Default::default(), span: Default::default() };
    let values = run.single_row(&query)?;
    if values.len() != count {
        return Err(SqlError::new(
            "INVALID_USAGE_OF_STAR_OR_REGEX",
            "Each expression must have one value.",
        ));
    }
    Ok(values)
}

/// Keeps a result that has at most one row.
#[derive(Default)]
struct SingleRow {
    types: Vec<Type>,
    row: Option<Vec<Value>>,
}

impl Sink for SingleRow {
    fn columns(&mut self, columns: &[Field]) {
        self.types = columns.iter().map(|column| column.ty.clone()).collect();
    }

    fn row(&mut self, values: &[Value]) -> SqlResult<ControlFlow<()>> {
        match self.row.replace(values.to_vec()) {
            None => Ok(ControlFlow::Continue(())),
            Some(_) => Err(SqlError::new(
                "ROW_SUBQUERY_TOO_MANY_ROWS",
                "More than one row returned by a subquery used as a row.",
            )),
        }
    }
}
