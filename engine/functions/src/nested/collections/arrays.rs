//! Builds and reshapes arrays.

use std::iter::repeat_n;

use minilake_values::coercion::legacy_tightest_type;
use minilake_values::{SqlError, SqlResult, Type, Value};

use super::access::index_of_zero;
use super::typing::{element_type, require_int, unify, unify_element};
use crate::{Call, Expr, Function, limits};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::bound("array(element ANY...) -> ARRAY of the common type", |call| {
        let element = unify(call, 0..call.args.len(), DIFFERENT_TYPES)?;
        call.nullable(Type::array(element), |args| Ok(Value::List(args.into())))
    }),
    Function::bound("array_repeat(element ANY, count INT!) -> ARRAY", |call| {
        call.nullable(Type::array(call.ty(0)), |args| {
            let Some(count) = args[1].present() else { return Ok(Value::Null) };
            let count = array_length(count.int().max(0).into())?;
            limits::bytes(count.saturating_mul(args[0].footprint(limits::SLOT_BYTES)))?;
            Ok(repeat_n(args[0].clone(), count).collect())
        })
    }),
    Function::bound("array_append(array ANY, element ANY) -> ARRAY", |call| insert_at(call, -1)),
    Function::bound("array_prepend(array ANY, element ANY) -> ARRAY", |call| insert_at(call, 1)),
    Function::bound("array_insert(array ANY, index ANY, element ANY) -> ARRAY", |call| {
        require_int(call, 1)?;
        let element = unify_element(call, 2, legacy_tightest_type)?;
        call.nullable(Type::array(element), |args| match &args[1] {
            Value::Null => Ok(Value::Null),
            index => insert(&args[0], index.int(), &args[2]),
        })
    }),
    Function::bound("array_compact(array ARRAY) -> ARRAY", |call| {
        call.strict(call.ty(0), |args| {
            Ok(args[0].list().iter().filter_map(Value::present).cloned().collect())
        })
    }),
    Function::bound("slice(array ARRAY, start INT, length INT) -> ARRAY", |call| {
        call.strict(call.ty(0), |args| slice(args[0].list(), args[1].int(), args[2].int()))
    }),
    Function::bound("flatten(arrays ANY) -> ARRAY", |call| {
        let inner = call.ty(0).element().filter(|inner| inner.element().is_some()).cloned();
        let ty = inner.ok_or_else(|| call.wrong_type(0, "ARRAY\" of \"ARRAY"))?;
        call.strict(ty, |args| concatenate(args[0].list()))
    }),
    Function::bound("arrays_zip(array ARRAY...) -> ARRAY of STRUCT", arrays_zip),
    Function::strict(
        "array_join(array ARRAY<STRING>, delimiter STRING!, nullReplacement STRING!?) -> STRING",
        array_join,
    ),
];

const DIFFERENT_TYPES: &str = "DATATYPE_MISMATCH.DATA_DIFF_TYPES";
/// The longest array that Spark makes.
const MAX_LENGTH: i128 = i32::MAX as i128 - 15;

/// `concat`, where an argument is an array.
pub(crate) fn concat_arrays(call: &mut Call) -> SqlResult<Expr> {
    // Spark reads an untyped NULL here as a string.
    if call.args.iter().any(|arg| arg.ty().element().is_none()) {
        let why = "Input to `concat` should all be the same type, but only some are arrays.";
        return Err(call.mismatch(DIFFERENT_TYPES, why));
    }
    let ty = unify(call, 0..call.args.len(), DIFFERENT_TYPES)?;
    call.strict(ty, concatenate)
}

/// `reverse`, where the argument is an array.
pub(crate) fn reverse_array(call: &mut Call) -> SqlResult<Expr> {
    call.strict(call.ty(0), |args| Ok(args[0].list().iter().rev().cloned().collect()))
}

/// The length, if an array may be that long.
pub(super) fn array_length(length: i128) -> SqlResult<usize> {
    if length > MAX_LENGTH {
        return Err(SqlError::new(
            "COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER",
            format!("Can't create array with {length} elements, as the limit is {MAX_LENGTH}."),
        ));
    }
    limits::elements(length)
}

/// NULL if any of the arrays is.
fn concatenate(arrays: &[Value]) -> SqlResult<Value> {
    if arrays.iter().any(Value::is_null) {
        return Ok(Value::Null);
    }
    limits::elements(arrays.iter().map(|array| array.list().len()).sum::<usize>())?;
    Ok(arrays.iter().flat_map(Value::list).cloned().collect())
}

fn insert_at(call: &mut Call, index: i64) -> SqlResult<Expr> {
    let element = unify_element(call, 1, legacy_tightest_type)?;
    call.nullable(Type::array(element), move |args| insert(&args[0], index, &args[1]))
}

/// Puts `element` where `index` finds it afterwards, padding with NULLs to reach it.
fn insert(array: &Value, index: i64, element: &Value) -> SqlResult<Value> {
    let Some(array) = array.present().map(Value::list) else { return Ok(Value::Null) };
    if index == 0 {
        return Err(index_of_zero());
    }
    let distance = array_length(index.abs().into())? - 1;
    let padding = repeat_n(Value::Null, distance.saturating_sub(array.len()));
    let mut result: Vec<Value> = if index > 0 {
        array.iter().cloned().chain(padding).collect()
    } else {
        padding.chain(array.iter().cloned()).collect()
    };
    let offset = if index > 0 { distance } else { result.len() - distance };
    result.insert(offset, element.clone());
    Ok(result.into())
}

fn slice(array: &[Value], start: i64, length: i64) -> SqlResult<Value> {
    let invalid = |class, parameter: &str, why: String| {
        let message = format!("The value of parameter(s) `{parameter}` in `slice` is invalid");
        SqlError::new(class, format!("{message}: {why}."))
    };
    if start == 0 {
        let why = "Expects a positive or a negative value, but got 0".into();
        return Err(invalid("INVALID_PARAMETER_VALUE.START", "start", why));
    }
    let length = usize::try_from(length).map_err(|_| {
        let why = format!("Expects `length` greater than or equal to 0, but got {length}");
        invalid("INVALID_PARAMETER_VALUE.LENGTH", "length", why)
    })?;
    let offset = if start > 0 { start - 1 } else { array.len() as i64 + start };
    let rest = usize::try_from(offset).ok().and_then(|offset| array.get(offset..));
    // Spark's interpreter then overflows and gives nothing; its compiled code gives the rest.
    if rest.is_some_and(|rest| !rest.is_empty()) && offset + length as i64 > i32::MAX.into() {
        return Err(SqlError::not_implemented("a slice that ends past the greatest INT"));
    }
    Ok(rest.unwrap_or_default().iter().take(length).cloned().collect())
}

fn arrays_zip(call: &mut Call) -> SqlResult<Expr> {
    let fields = (0..call.args.len()).map(|position| {
        let name = call.label(position).map_or_else(|| position.to_string(), str::to_owned);
        Ok((name, element_type(call, position)?))
    });
    let ty = Type::array(Type::structure(fields.collect::<SqlResult<Vec<_>>>()?));
    call.strict(ty, |arrays| {
        let length = arrays.iter().map(|array| array.list().len()).max().unwrap_or(0);
        limits::elements(length.saturating_mul(arrays.len()))?;
        let row = |index| -> Value {
            arrays.iter().map(|array| Value::from(array.list().get(index).cloned())).collect()
        };
        Ok((0..length).map(row).collect())
    })
}

fn array_join(args: &[Value]) -> SqlResult<Value> {
    let parts = args[0].list().iter().filter_map(|part| part.present().or(args.get(2)));
    let parts: Vec<&str> = parts.map(Value::str).collect();
    let delimiter = args[1].str();
    limits::bytes(parts.iter().map(|part| part.len() + delimiter.len()).sum::<usize>())?;
    Ok(parts.join(delimiter).into())
}
