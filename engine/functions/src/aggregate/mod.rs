//! Aggregate functions.
//!
//! Each binder asks DuckDB for reductions that cannot fail, and finishes them with a kernel that
//! applies Spark's rules. Where no reduction will do, DuckDB collects the group and the kernel does
//! all the work; that holds the group in memory, and under `OVER` costs each row its whole frame.

mod bitmap;
mod collection;
mod count;
mod distinct_estimate;
mod histogram;
mod mode;
mod moments;
mod percentile;
mod quantile_summary;
mod selection;
mod sum;

use minilake_values::{SqlError, SqlResult, Type, Value};

use crate::numbers::decimal;
use crate::{Call, Expr, Function, Operation, SortKey};

pub(crate) use selection::ignores_nulls;

pub(crate) const FUNCTIONS: &[&[Function]] = &[
    count::FUNCTIONS,
    sum::FUNCTIONS,
    selection::FUNCTIONS,
    collection::FUNCTIONS,
    moments::FUNCTIONS,
    percentile::FUNCTIONS,
    mode::FUNCTIONS,
    histogram::FUNCTIONS,
    distinct_estimate::FUNCTIONS,
    bitmap::FUNCTIONS,
];

/// DuckDB's `function` of the first argument, whose type it keeps.
fn reduce_first(call: &mut Call, function: &'static str) -> SqlResult<Expr> {
    call.reduce(function, vec![call.args[0].clone()], call.ty(0))
}

/// Hands the group's values other than NULL to `finish`, in the order they arrived.
fn finish_values(
    call: &mut Call,
    value: Expr,
    ty: Type,
    finish: impl Fn(Vec<&Value>) -> SqlResult<Value> + Send + Sync + 'static,
) -> SqlResult<Expr> {
    let group = call.collect(value)?;
    let kernel = move |args: &[Value]| {
        let values = args[0].present().map_or(&[][..], Value::list);
        finish(values.iter().filter_map(Value::present).collect())
    };
    Ok(Operation::nullable(kernel).apply(vec![group], ty))
}

/// Several values as one struct, so that one reduction sees them together.
fn row(values: Vec<Expr>) -> Expr {
    let fields =
        values.iter().enumerate().map(|(at, value)| (format!("c{at}"), value.ty().clone()));
    let ty = Type::structure(fields);
    Operation::nullable(|values| Ok(values.iter().cloned().collect()))
        .native("row({*})")
        .apply(values, ty)
}

/// `value`, or NULL on the rows where any of `others` is.
fn where_present(value: Expr, others: &[Expr]) -> Expr {
    let ty = value.ty().clone();
    Operation::strict(|args| Ok(args[0].clone()))
        .native("CASE WHEN {1* IS NOT NULL AND } IS NOT NULL THEN {0} END")
        .apply([&[value], others].concat(), ty)
}

/// The value of the constant integer argument `name`, which must be from `least` to INT's greatest.
pub(crate) fn at_least(call: &Call, position: usize, name: &str, least: i64) -> SqlResult<i64> {
    let value = call.constant(position)?;
    let Some(value) = value.present().map(Value::int) else {
        return Err(unexpected_null(call, name));
    };
    if (least..=i32::MAX.into()).contains(&value) {
        return Ok(value);
    }
    let why =
        format!("The {name} must be between [{least}, {}] (current value = {value}).", i32::MAX);
    Err(call.mismatch("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", why))
}

/// Likewise for an argument that Spark does not cast, not even from BIGINT.
pub(crate) fn int_at_least(call: &Call, position: usize, name: &str, least: i64) -> SqlResult<i64> {
    if call.ty(position) != Type::Int {
        return Err(call.wrong_type(position, "INT"));
    }
    at_least(call, position, name, least)
}

fn unexpected_null(call: &Call, name: &str) -> SqlError {
    call.mismatch("DATATYPE_MISMATCH.UNEXPECTED_NULL", format!("The {name} must not be null."))
}

/// The one key of `WITHIN GROUP (ORDER BY …)`.
fn sole_ordering(call: &Call) -> SqlResult<SortKey> {
    match call.modifiers.within_group.as_slice() {
        _ if call.modifiers.distinct => Err(distinct_unsupported(call)),
        [key] => Ok(key.clone()),
        [] => {
            let class = "INVALID_WITHIN_GROUP_EXPRESSION.WITHIN_GROUP_MISSING";
            Err(within_group_error(call, class, "WITHIN GROUP is required for the function."))
        }
        _ => Err(wrong_orderings(call, 1)),
    }
}

/// For the functions whose own ordering leaves no room for the window's.
fn require_whole_partition(call: &Call) -> SqlResult<()> {
    if call.modifiers.framed {
        let message = format!("Cannot specify ORDER BY or a window frame for `{}`.", call.name);
        return Err(SqlError::new("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", message));
    }
    Ok(())
}

fn distinct_unsupported(call: &Call) -> SqlError {
    let class = "INVALID_WITHIN_GROUP_EXPRESSION.DISTINCT_UNSUPPORTED";
    within_group_error(call, class, "The function does not support DISTINCT with WITHIN GROUP.")
}

fn wrong_orderings(call: &Call, expected: usize) -> SqlError {
    let actual = call.modifiers.within_group.len();
    let why =
        format!("The function requires {expected} orderings in WITHIN GROUP but got {actual}.");
    within_group_error(call, "INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS", &why)
}

fn within_group_error(call: &Call, class: &'static str, why: &str) -> SqlError {
    SqlError::new(class, format!("Invalid function `{}` with WITHIN GROUP. {why}", call.name))
}

/// A number, date, timestamp or interval as the DOUBLE that Spark's estimates work on.
fn to_double(value: &Value, ty: &Type) -> f64 {
    match (value, ty) {
        (Value::Decimal(unscaled), Type::Decimal(_, scale)) => decimal::to_f64(*unscaled, *scale),
        (Value::Int(integer), _) => *integer as f64,
        _ => value.float(),
    }
}

/// The way back from [`to_double`], which cuts a fraction off as Java does.
fn from_double(value: f64, ty: &Type) -> Value {
    match ty {
        Type::Double => value.into(),
        Type::Float => (value as f32).into(),
        Type::Decimal(precision, scale) => {
            decimal::from_f64(value, *precision, *scale).map_or(Value::Null, Value::Decimal)
        }
        _ => (value as i64).into(),
    }
}
