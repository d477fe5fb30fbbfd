//! Reads one element of an array or map, or counts them.

use minilake_values::coercion::{can_assign, legacy_tightest_type};
use minilake_values::{SqlError, SqlResult, Type, Value};

use super::typing::{element_type, require_int, unify_key};
use crate::{Call, Expr, Function};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::bound("[](collection ANY, key ANY) -> the element or value type", subscript)
        .syntax_only()
        .shown("{0}[{1}]"),
    Function::bound("element_at(collection ANY, key ANY) -> the element or value type", |call| {
        element_at(call, false)
    }),
    Function::bound(
        "try_element_at(collection ANY, key ANY) -> the element or value type",
        |call| element_at(call, true),
    ),
    Function::bound("get(array ANY, index INT) -> the element type", |call| {
        call.strict(element_type(call, 0)?, |args| Ok(nth(args[0].list(), args[1].int()).into()))
    }),
    // In ANSI mode the size of NULL is NULL, where the legacy mode has -1.
    Function::strict("size(collection ARRAY|MAP) -> INT", size).aliases(&["cardinality"]),
    Function::strict("array_size(array ARRAY) -> INT", size),
];

fn subscript(call: &mut Call) -> SqlResult<Expr> {
    match call.ty(0) {
        Type::Array(element) => {
            if !call.ty(1).is_integral() && call.ty(1) != Type::Void {
                return Err(call.wrong_type(1, "INTEGRAL"));
            }
            call.strict(Type::clone(&element), |args| {
                // Spark keeps only the low 32 bits of a BIGINT index.
                let (array, index) = (args[0].list(), i64::from(args[1].int() as i32));
                nth(array, index)
                    .ok_or_else(|| out_of_bounds("INVALID_ARRAY_INDEX", "get", index, array))
            })
        }
        Type::Map(key, value) => {
            let given = call.ty(1);
            if !(can_assign(&given, &key) || given == Type::String && key.is_atomic()) {
                return Err(call.wrong_type(1, &key.to_string()));
            }
            call.require_order(&key)?;
            call.cast_arg(1, &key)?;
            call.strict(Type::clone(&value), value_of_key)
        }
        other => Err(SqlError::new(
            "INVALID_EXTRACT_BASE_FIELD_TYPE",
            format!(
                "Can't extract a value. Need a complex type [STRUCT, ARRAY, MAP] but got \
                 \"{other}\"."
            ),
        )),
    }
}

fn element_at(call: &mut Call, or_null: bool) -> SqlResult<Expr> {
    match call.ty(0) {
        Type::Array(element) => {
            require_int(call, 1)?;
            call.strict(Type::clone(&element), move |args| {
                let (array, index) = (args[0].list(), args[1].int());
                let offset = match index {
                    0 => return Err(index_of_zero()),
                    1.. => index - 1,
                    _ => array.len() as i64 + index,
                };
                nth(array, offset).or(or_null.then_some(Value::Null)).ok_or_else(|| {
                    let class = "INVALID_ARRAY_INDEX_IN_ELEMENT_AT";
                    out_of_bounds(class, "try_element_at", index, array)
                })
            })
        }
        Type::Map(..) => {
            let value = unify_key(call, legacy_tightest_type)?;
            call.strict(value, value_of_key)
        }
        _ => Err(call.wrong_type(0, "ARRAY\" or \"MAP")),
    }
}

fn nth(array: &[Value], offset: i64) -> Option<Value> {
    array.get(usize::try_from(offset).ok()?).cloned()
}

fn value_of_key(args: &[Value]) -> SqlResult<Value> {
    let entry = args[0].map().iter().find(|(key, _)| *key == args[1]);
    Ok(entry.map(|(_, value)| value.clone()).into())
}

fn size(args: &[Value]) -> SqlResult<Value> {
    let count = match &args[0] {
        Value::Map(entries) => entries.len(),
        array => array.list().len(),
    };
    Ok(Value::Int(count as i64))
}

pub(super) fn index_of_zero() -> SqlError {
    SqlError::new(
        "INVALID_INDEX_OF_ZERO",
        "The index 0 is invalid. An index shall be either < 0 or > 0 (the first element has \
         index 1).",
    )
}

fn out_of_bounds(class: &'static str, tolerant: &str, index: i64, array: &[Value]) -> SqlError {
    let count = array.len();
    SqlError::new(
        class,
        format!(
            "The index {index} is out of bounds. The array has {count} elements. Use \
             `{tolerant}` to get NULL instead."
        ),
    )
}
