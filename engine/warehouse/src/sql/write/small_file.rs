//! Stores the rows of a plain `INSERT … VALUES` without DuckDB, which takes longer to plan a `COPY`
//! than all the rest of the statement takes.
//!
//! **Invariant:** readers find the same types and as true statistics as in a file of DuckDB's.

use std::error::Error;
use std::fs;
use std::path::Path;

use arrow_array::RecordBatch;
use minilake_compiler::{Compiled, FileLayout, LiteralRows};
use minilake_values::{Field, SqlError, SqlResult, Type, Value, Zone};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use crate::results::array;

/// DuckDB records no bounds for longer strings, which keeps them out of the table's log.
const MAX_TEXT_BYTES: usize = 256;

/// False if the rows are DuckDB's to write.
pub fn write(query: &Compiled, layout: &FileLayout, path: &Path) -> SqlResult<bool> {
    let Some(columns) = stored_columns(query, layout) else { return Ok(false) };
    let rows = query.literal_rows.as_ref().and_then(LiteralRows::evaluate);
    let Some(rows) = rows.filter(|rows| rows.iter().flatten().all(has_bounds)) else {
        return Ok(false);
    };
    encode(&columns, &rows).and_then(|bytes| Ok(fs::write(path, bytes)?)).map_err(|cause| {
        SqlError::internal(format!("Cannot write {}: {cause}.", path.display()))
    })?;
    Ok(true)
}

/// `None` for partitions, field ids, and types that are stored in another form.
fn stored_columns<'a>(query: &Compiled, layout: &'a FileLayout) -> Option<Vec<&'a Field>> {
    let is_plain = |ty: &Type| match ty {
        Type::Decimal(precision, _) => (2..=18).contains(precision),
        Type::Boolean | Type::String | Type::Binary => true,
        Type::Date | Type::Timestamp | Type::TimestampNtz => true,
        _ => ty.is_integral() || ty.is_floating(),
    };
    let columns: Vec<&Field> = layout.columns.iter().map(Option::as_ref).collect::<Option<_>>()?;
    let types = columns.iter().map(|column| column.ty.erased());
    let is_given = types.clone().eq(query.columns.iter().map(|column| column.ty.erased()));
    (layout.ids.is_empty() && is_given && types.clone().all(|ty| is_plain(&ty))).then_some(columns)
}

/// This writer would leave NaN out of a column's bounds, though it is the greatest value.
fn has_bounds(value: &Value) -> bool {
    match value {
        Value::Float(float) => !float.is_nan(),
        Value::Str(_) | Value::Bytes(_) => value.bytes().len() <= MAX_TEXT_BYTES,
        _ => true,
    }
}

fn encode(columns: &[&Field], rows: &[Vec<Value>]) -> Result<Vec<u8>, Box<dyn Error>> {
    let arrays = columns.iter().enumerate().map(|(index, column)| {
        let cells: Vec<_> = rows.iter().map(|row| &row[index]).collect();
        Ok((&column.name, array(&cells, &column.ty, &Zone::utc())?, true))
    });
    let batch = RecordBatch::try_from_iter_with_nullable(arrays.collect::<SqlResult<Vec<_>>>()?)?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_statistics_truncate_length(None);
    let options = ArrowWriterOptions::new()
        .with_properties(properties.build())
        .with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options)?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?)
}
