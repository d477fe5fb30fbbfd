//! Reading Parquet files: stored columns, each file's constants, and its deleted rows.

use itertools::Itertools;
use minilake_functions::{ColumnId, Expr, Operation, join_variant, split_variant};
use minilake_values::{Field, SqlError, SqlResult, Type, Value};

use super::Lowering;
use crate::physical::{string_literal, type_sql, without_wildcards};
use crate::{Origin, ParquetFile};

/// DuckDB's numbers for a row's file, and for its place in it. No plan has this many columns.
const FILE: ColumnId = ColumnId(u32::MAX);
const ROW: ColumnId = ColumnId(u32::MAX - 1);

impl Lowering<'_> {
    pub(super) fn scan(
        &mut self,
        files: &[ParquetFile],
        columns: &[(ColumnId, Field)],
    ) -> SqlResult<()> {
        if files.is_empty() {
            let null = |(id, field): &(ColumnId, Field)| {
                format!("NULL::{} AS c{}", type_sql(&field.ty), id.0)
            };
            self.push(format!("SELECT {} WHERE false", columns.iter().map(null).join(", ")));
            return Ok(());
        }
        let mut groups: Vec<Vec<&ParquetFile>> = Vec::new();
        for file in files {
            match groups.iter_mut().find(|group| group[0].origins == file.origins) {
                Some(group) => group.push(file),
                None => groups.push(vec![file]),
            }
        }
        self.separated(" UNION ALL ", groups, |this, group| {
            this.push("(");
            this.scan_alike(&group, columns)?;
            this.push(")");
            Ok(())
        })
    }

    /// Files whose columns have the same origins.
    fn scan_alike(
        &mut self,
        files: &[&ParquetFile],
        columns: &[(ColumnId, Field)],
    ) -> SqlResult<()> {
        let columns = columns.iter().zip(files[0].origins.iter());
        self.push("SELECT ");
        self.separated(", ", columns.clone(), |this, ((id, column), origin)| {
            match origin {
                Origin::Stored(stored) => {
                    this.expr(&renamed(whole(*id, &stored.ty), &column.ty))?;
                }
                Origin::Constant(index) => {
                    let values = files.iter().map(|file| file.constants[*index].clone());
                    let list = Value::List(values.collect());
                    this.expr(&Expr::constant(list, Type::array(column.ty.clone())))?;
                    this.push(format!("[c{} + 1]", FILE.0));
                }
                Origin::RowIndex => this.column_name(ROW),
            }
            this.alias(*id)
        })?;
        let stored = columns.filter_map(|((id, _), origin)| match origin {
            Origin::Stored(stored) => Some(schema_entry(*id, stored)),
            Origin::Constant(_) | Origin::RowIndex => None,
        });
        let mut schema = stored.collect::<SqlResult<Vec<_>>>()?;
        if schema.is_empty() {
            schema.push(schema_entry(ColumnId(ROW.0 - 1), &Field::new("_none_", Type::String))?);
        }
        let mut paths = files.iter().map(|file| string_literal(&without_wildcards(&file.path)));
        let (paths, schema) = (paths.join(", "), schema.join(", "));
        let read = format!(
            "read_parquet([{paths}], schema = MAP {{{schema}}}, hive_partitioning = false)"
        );
        let has_deleted_rows = files.iter().any(|file| file.deleted.is_some());
        let is_all_stored = files[0].origins.iter().all(|it| matches!(it, Origin::Stored(_)));
        self.push(match is_all_stored && !has_deleted_rows {
            true => format!(" FROM {read}"),
            false => format!(
                " FROM (SELECT *, file_index::BIGINT AS c{}, file_row_number AS c{} FROM {read})",
                FILE.0, ROW.0,
            ),
        });
        if has_deleted_rows {
            self.push(" WHERE ");
            self.expr(&is_live(files))?;
            // A barrier: no condition that could fail may be tried on a deleted row.
            self.push(" OFFSET 0");
        }
        Ok(())
    }
}

/// The same value as another type, whose structs may name their fields otherwise and lack the
/// last ones. DuckDB's own cast would match fields by name. A VARIANT is a struct in a table's files.
pub(super) fn renamed(value: Expr, ty: &Type) -> Expr {
    if type_sql(value.ty()) == type_sql(ty) {
        return value;
    }
    let wanted = ty.clone();
    Operation::strict(move |args| reshaped(&args[0], &wanted)).apply(vec![value], ty.clone())
}

fn reshaped(value: &Value, ty: &Type) -> SqlResult<Value> {
    match (value, ty) {
        (Value::List(items), Type::Array(element)) => {
            items.iter().map(|it| reshaped(it, element)).collect()
        }
        (Value::List(values), Type::Struct(fields)) => values
            .iter()
            .zip(fields.iter())
            .map(|(value, field)| reshaped(value, &field.ty))
            .collect(),
        (Value::Map(entries), Type::Map(key, value)) => {
            let entry = |it: &(Value, Value)| Ok((reshaped(&it.0, key)?, reshaped(&it.1, value)?));
            entries.iter().map(entry).collect::<SqlResult<_>>().map(Value::Map)
        }
        (Value::Bytes(_), Type::Struct(_)) => split_variant(value),
        (Value::List(halves), Type::Variant) => join_variant(halves),
        _ => Ok(value.clone()),
    }
}

/// A stored column. Asked for one field of a struct, DuckDB's reader takes it by position, which
/// is wrong in a file from before fields were added or moved. This makes it read them all, by name.
fn whole(id: ColumnId, ty: &Type) -> Expr {
    let column = Expr::column(id, ty.clone());
    if !matches!(ty, Type::Struct(_)) {
        return column;
    }
    Operation::strict(|args| Ok(args[0].clone()))
        .native("CASE WHEN {0} IS NOT NULL THEN {0} END")
        .apply(vec![column], ty.clone())
}

fn schema_entry(id: ColumnId, Field { name, ty, .. }: &Field) -> SqlResult<String> {
    if name.contains('\0') {
        return Err(SqlError::not_implemented("a column whose name holds a NUL"));
    }
    let (name, ty) = (string_literal(name), string_literal(&type_sql(ty)));
    Ok(format!("{name}: {{name: 'c{}', type: {ty}, default_value: NULL}}", id.0))
}

fn is_live(files: &[&ParquetFile]) -> Expr {
    let deleted = files.iter().map(|file| file.deleted.clone()).collect_vec();
    let test = Operation::strict(move |args| {
        let (file, row) = (args[0].int() as usize, args[1].int().unsigned_abs());
        Ok((!deleted[file].as_ref().is_some_and(|is_deleted| is_deleted(row))).into())
    });
    test.apply([FILE, ROW].map(|id| Expr::column(id, Type::BigInt)).into(), Type::Boolean)
}
