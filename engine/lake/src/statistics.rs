//! A data file's statistics, from its Parquet footer to the JSON of an `add` action.
//!
//! **Invariant:** a bound is true or absent, because readers skip files by it. The text is
//! written by hand so that a decimal keeps all its digits, which a JSON number type would round.

use std::fs::File;
use std::path::Path;

use jiff::Timestamp;
use minilake_values::{Field, SqlResult, Type, Value};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::statistics::Statistics;
use serde_json::Value as Json;

use crate::{error, partition};

/// Delta's default for `delta.dataSkippingNumIndexedCols`.
const INDEXED_COLUMNS: usize = 32;
const MICROS_PER_DAY: i64 = 86_400_000_000;

pub(crate) struct FileStatistics {
    pub rows: i64,
    pub json: String,
}

pub(crate) fn read(path: &Path, columns: &[Field]) -> SqlResult<FileStatistics> {
    let footer = footer(path)?;
    let (mut minima, mut maxima, mut nulls) = (Vec::new(), Vec::new(), Vec::new());
    for column in columns.iter().take(INDEXED_COLUMNS) {
        let Some(groups) = row_groups(&footer, &column.name) else { continue };
        let member = |value: String| format!("{}:{value}", Json::from(column.name.as_str()));
        let null_count: Option<u64> = groups.iter().map(|(_, group)| group.null_count_opt()).sum();
        nulls.extend(null_count.map(|count| member(count.to_string())));
        if let Some((least, greatest)) = range(&groups, &column.ty) {
            minima.push(member(least));
            maxima.push(member(greatest));
        }
    }
    let rows = footer.file_metadata().num_rows();
    let [minima, maxima, nulls] = [minima, maxima, nulls].map(|members| members.join(","));
    let json = format!(
        r#"{{"numRecords":{rows},"minValues":{{{minima}}},"maxValues":{{{maxima}}},"nullCount":{{{nulls}}}}}"#
    );
    Ok(FileStatistics { rows, json })
}

pub(crate) fn footer(path: &Path) -> SqlResult<ParquetMetaData> {
    let file = File::open(path).map_err(|cause| error::unreadable_file(path, cause))?;
    let footer = ParquetMetaDataReader::new().parse_and_finish(&file);
    footer.map_err(|cause| error::unreadable_file(path, cause))
}

/// A column's bounds in any writer's statistics, for the types that all writers record truly.
pub(crate) fn recorded_bounds(statistics: &Json, column: &Field) -> Option<(Value, Value)> {
    let bound = |side: &str| {
        let recorded = &statistics[side][&column.name];
        match &column.ty {
            ty if ty.is_integral() => recorded.as_i64().map(Value::Int),
            Type::String => recorded.as_str().map(Value::from),
            Type::Date => partition::parse(recorded.as_str(), column).ok()?.present().cloned(),
            _ => None,
        }
    };
    let (least, greatest) = (bound("minValues")?, bound("maxValues")?);
    match greatest {
        // Some writers cut a long string short, so all that starts with it may be there.
        Value::Str(text) => Some((least, format!("{text}{}", char::MAX).as_str().into())),
        greatest => Some((least, greatest)),
    }
}

/// The row count and statistics of each row group, for a column that is not nested.
fn row_groups<'a>(footer: &'a ParquetMetaData, name: &str) -> Option<Vec<(i64, &'a Statistics)>> {
    let leaves = footer.file_metadata().schema_descr().columns();
    let index = leaves.iter().position(|leaf| leaf.path().parts() == [name])?;
    let groups = footer.row_groups().iter();
    groups.map(|group| Some((group.num_rows(), group.column(index).statistics()?))).collect()
}

fn range(groups: &[(i64, &Statistics)], ty: &Type) -> Option<(String, String)> {
    let has_values =
        |(rows, group): &&(i64, &Statistics)| group.null_count_opt() != u64::try_from(*rows).ok();
    // DuckDB gives no bounds for a row group that holds NaN, and then neither does the file.
    let ranges = groups.iter().filter(has_values).map(|(_, group)| bounds(group, ty));
    let (minima, maxima): (Vec<_>, Vec<_>) = ranges.collect::<Option<_>>()?;
    Some((literal(minima.iter().min()?, ty)?, literal(maxima.iter().max()?, ty)?))
}

fn bounds(group: &Statistics, ty: &Type) -> Option<(Value, Value)> {
    fn pair<T: Copy + Into<Value>>(min: Option<&T>, max: Option<&T>) -> Option<(Value, Value)> {
        Some(((*min?).into(), (*max?).into()))
    }
    let from_bytes = |decode: fn(&[u8]) -> Option<Value>| {
        Some((decode(group.min_bytes_opt()?)?, decode(group.max_bytes_opt()?)?))
    };
    match (group, ty.erased()) {
        (Statistics::Boolean(group), _) => pair(group.min_opt(), group.max_opt()),
        (Statistics::Int32(group), _) => pair(group.min_opt(), group.max_opt()),
        (Statistics::Int64(group), _) => pair(group.min_opt(), group.max_opt()),
        (Statistics::Float(group), _) => pair(group.min_opt(), group.max_opt()),
        (Statistics::Double(group), _) => pair(group.min_opt(), group.max_opt()),
        (Statistics::FixedLenByteArray(_), Type::Decimal(..)) => {
            from_bytes(|bytes| Some(Value::Decimal(i128::from_be_bytes(bytes.try_into().ok()?))))
        }
        (Statistics::ByteArray(_), Type::String) => {
            from_bytes(|bytes| str::from_utf8(bytes).ok().map(Value::from))
        }
        _ => None,
    }
}

fn literal(value: &Value, ty: &Type) -> Option<String> {
    match (value, ty) {
        (Value::Bool(value), _) => Some(value.to_string()),
        (Value::Int(days), Type::Date) => moment(days.checked_mul(MICROS_PER_DAY)?, "%F"),
        (Value::Int(micros), Type::Timestamp) => moment(*micros, "%FT%T%.6fZ"),
        (Value::Int(micros), Type::TimestampNtz) => moment(*micros, "%FT%T%.6f"),
        (Value::Int(digits), Type::Decimal(_, scale)) => Some(decimal((*digits).into(), *scale)),
        (Value::Decimal(digits), Type::Decimal(_, scale)) => Some(decimal(*digits, *scale)),
        (Value::Int(value), _) => Some(value.to_string()),
        (Value::Float(value), _) => Some(serde_json::Number::from_f64(*value)?.to_string()),
        (Value::Str(text), _) => Some(Json::from(&**text).to_string()),
        _ => None,
    }
}

/// Readers disagree on how to spell a year before 1 or after 9999.
fn moment(micros: i64, format: &str) -> Option<String> {
    let text = Timestamp::from_microsecond(micros).ok()?.strftime(format).to_string();
    (text.as_str() >= "0001").then(|| format!("\"{text}\""))
}

fn decimal(digits: i128, scale: u8) -> String {
    let sign = if digits < 0 { "-" } else { "" };
    let scale = usize::from(scale);
    let text = format!("{:0width$}", digits.unsigned_abs(), width = scale + 1);
    let (whole, fraction) = text.split_at(text.len() - scale);
    if scale == 0 { format!("{sign}{whole}") } else { format!("{sign}{whole}.{fraction}") }
}
