//! The type rules that the collection functions share.
//!
//! Spark lets an untyped NULL stand for a collection in some functions and not in others. The
//! former say `ARRAY` or `MAP` in their signature; the latter say `ANY` and check here.

use itertools::Itertools;
use minilake_values::coercion::{common_type, legacy_tightest_type, wider_type_keeping_strings};
use minilake_values::{SqlResult, Type};

use crate::Call;

/// One of the rules by which two types meet.
pub(super) type Meet = fn(&Type, &Type) -> Option<Type>;

/// The rule of the functions that test for containment, which widen decimals too.
pub(super) fn lenient_type(left: &Type, right: &Type) -> Option<Type> {
    legacy_tightest_type(left, right).or_else(|| wider_type_keeping_strings(left, right))
}

/// The element type of the array at `position`.
pub(super) fn element_type(call: &Call, position: usize) -> SqlResult<Type> {
    call.ty(position).element().cloned().ok_or_else(|| call.wrong_type(position, "ARRAY"))
}

/// The key and value types of the map at `position`.
pub(super) fn entry_types(call: &Call, position: usize) -> SqlResult<(Type, Type)> {
    match call.args[position].ty() {
        Type::Map(key, value) => Ok((Type::clone(key), Type::clone(value))),
        _ => Err(call.wrong_type(position, "MAP")),
    }
}

/// Casts the arguments at `positions` to their common type, and gives it.
pub(super) fn unify(
    call: &mut Call,
    positions: impl Iterator<Item = usize> + Clone,
    class: &'static str,
) -> SqlResult<Type> {
    let types = positions.clone().map(|position| call.args[position].ty());
    let common = common_type(types.clone()).ok_or_else(|| {
        let found = types.unique().map(|ty| format!("\"{ty}\"")).join(" or ");
        let name = call.name;
        call.mismatch(
            class,
            format!("Input to `{name}` should all be the same type, but it's ({found})."),
        )
    })?;
    for position in positions {
        call.cast_arg(position, &common)?;
    }
    Ok(common)
}

/// Casts the first argument's elements and the value at `position` to one type, and gives it.
pub(super) fn unify_element(call: &mut Call, position: usize, meet: Meet) -> SqlResult<Type> {
    let common = meet(&element_type(call, 0)?, &call.ty(position)).ok_or_else(|| {
        let why = followed_by(call, position, "ARRAY", "element");
        call.mismatch("DATATYPE_MISMATCH.ARRAY_FUNCTION_DIFF_TYPES", why)
    })?;
    call.cast_arg(0, &Type::array(common.clone()))?;
    call.cast_arg(position, &common)?;
    Ok(common)
}

/// Casts the first argument's keys and the second argument to one type, and gives the value type.
pub(super) fn unify_key(call: &mut Call, meet: Meet) -> SqlResult<Type> {
    let (key, value) = entry_types(call, 0)?;
    let common = meet(&key, &call.ty(1)).ok_or_else(|| {
        let why = followed_by(call, 1, "MAP", "key");
        call.mismatch("DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES", why)
    })?;
    call.require_order(&common)?;
    call.cast_arg(0, &Type::map(common.clone(), value.clone()))?;
    call.cast_arg(1, &common)?;
    Ok(value)
}

pub(super) fn reject_untyped_null(call: &Call) -> SqlResult<()> {
    if call.args.iter().all(|arg| *arg.ty() != Type::Void) {
        return Ok(());
    }
    let why = format!("Null typed values cannot be used as arguments of `{}`.", call.name);
    Err(call.mismatch("DATATYPE_MISMATCH.NULL_TYPE", why))
}

/// Casts a position to INT. Spark widens a smaller integer, and takes nothing else.
pub(super) fn require_int(call: &mut Call, position: usize) -> SqlResult<()> {
    match call.ty(position) {
        Type::TinyInt | Type::SmallInt | Type::Int => call.cast_arg(position, &Type::Int),
        _ => Err(call.wrong_type(position, "INT")),
    }
}

fn followed_by(call: &Call, position: usize, collection: &str, part: &str) -> String {
    format!(
        "Input to `{}` should have been \"{collection}\" followed by a value with same {part} \
         type, but it's [\"{}\", \"{}\"].",
        call.name,
        call.ty(0),
        call.ty(position)
    )
}
