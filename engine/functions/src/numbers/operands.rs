//! Brings the operands of an operator, or the branches of a conditional, to one type.

use itertools::Itertools;
use minilake_values::coercion::{tightest_type, wider_type};
use minilake_values::{SqlError, SqlResult, Type, Value};

use crate::{Call, Expr};

/// The types that the two operands of a binary operator are read as. They are the same, unless
/// both are decimals, which each operator reconciles in its own way.
pub(super) fn binary_types(call: &Call, left: &Expr, right: &Expr) -> SqlResult<(Type, Type)> {
    let (left_type, right_type) = (left.ty(), right.ty());
    let decimal = left_type.is_decimal() || right_type.is_decimal();
    if let Some(types) = as_decimal(left).zip(as_decimal(right)).filter(|_| decimal) {
        return Ok(types);
    }
    let common = if left_type.is_nested() {
        tightest_type(left_type, right_type)
    } else {
        wider_type(left_type, right_type)
    };
    common.map(|ty| (ty.clone(), ty)).ok_or_else(|| different_types(call, left_type, right_type))
}

pub(super) fn different_types(call: &Call, left: &Type, right: &Type) -> SqlError {
    let why = format!(
        "the left and right operands of the binary operator have incompatible types \
         (\"{left}\" and \"{right}\")."
    );
    call.mismatch("DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES", why)
}

pub(super) fn wrong_operands(call: &Call, expected: &str, actual: &Type) -> SqlError {
    let why = format!("the binary operator requires the input type {expected}, not \"{actual}\".");
    call.mismatch("DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE", why)
}

/// Casts the arguments at `positions` to the type that `merge` finds for them all.
pub(super) fn unify(
    call: &mut Call,
    positions: impl Iterator<Item = usize> + Clone,
    merge: fn(&Type, &Type) -> Option<Type>,
) -> SqlResult<Type> {
    let mut types = positions.clone().map(|position| call.args[position].ty());
    let Some(common) = types.clone().try_fold(Type::Void, |all, next| merge(&all, next)) else {
        let types = types.join("\", \"");
        let why = format!(
            "Input to `{}` should all be the same type, but it's [\"{types}\"].",
            call.name
        );
        return Err(call.mismatch("DATATYPE_MISMATCH.DATA_DIFF_TYPES", why));
    };
    for position in positions {
        call.cast_arg(position, &common)?;
    }
    Ok(common)
}

/// An integer that is written out counts only its own digits, so `price * 2` gains few.
fn as_decimal(operand: &Expr) -> Option<Type> {
    let (precision, scale) = operand.ty().as_decimal()?;
    Some(match operand.written_value() {
        Some(Value::Int(integer)) if *operand.ty() != Type::TinyInt => {
            Type::Decimal(integer.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1, 0)
        }
        _ => Type::Decimal(precision, scale),
    })
}
