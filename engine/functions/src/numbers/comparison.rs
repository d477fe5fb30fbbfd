//! Comparisons, and the predicates made of them.
//!
//! Values of flat types compare alike in DuckDB, NaN and -0.0 included. Inside an array or a
//! struct DuckDB puts NULL last and Spark first, so those go through the kernel.

use std::cmp::Ordering;
use std::collections::HashSet;

use minilake_values::coercion::wider_type;
use minilake_values::{SqlResult, Type, Value};

use super::INFIX;
use super::operands::{binary_types, different_types, unify};
use super::rounding::Mode;
use crate::{Call, Expr, Function, Operation};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::bound("=(left ANY, right ANY) -> BOOLEAN", |call| {
        compare(call, Ordering::is_eq, "=")
    })
    .aliases(&["=="])
    .shown("({0} = {1})")
    .commutative(),
    Function::bound("<(left ANY, right ANY) -> BOOLEAN", |call| {
        compare(call, Ordering::is_lt, "<")
    })
    .shown(INFIX),
    Function::bound("<=(left ANY, right ANY) -> BOOLEAN", |call| {
        compare(call, Ordering::is_le, "<=")
    })
    .shown(INFIX),
    Function::bound(">(left ANY, right ANY) -> BOOLEAN", |call| {
        compare(call, Ordering::is_gt, ">")
    })
    .shown(INFIX),
    Function::bound(">=(left ANY, right ANY) -> BOOLEAN", |call| {
        compare(call, Ordering::is_ge, ">=")
    })
    .shown(INFIX),
    Function::bound("<=>(left ANY, right ANY) -> BOOLEAN", same).shown(INFIX).commutative(),
    Function::bound("equal_null(left ANY, right ANY) -> BOOLEAN", same),
    Function::bound("in(expr ANY, candidate ANY...) -> BOOLEAN", is_in).shown("({0} IN ({1*}))"),
    Function::bound("between(expr ANY, lower ANY, upper ANY) -> BOOLEAN", between),
    Function::nullable("isnull(expr ANY) -> BOOLEAN", |args| Ok(args[0].is_null().into()))
        .native("{0} IS NULL")
        .shown("({0} IS NULL)"),
    Function::nullable("isnotnull(expr ANY) -> BOOLEAN", |args| Ok((!args[0].is_null()).into()))
        .native("{0} IS NOT NULL")
        .shown("({0} IS NOT NULL)"),
    Function::bound("isunknown(expr ANY) -> BOOLEAN", |call| unknown(call, "isnull"))
        .syntax_only()
        .shown("({0} IS NULL)"),
    Function::bound("isnotunknown(expr ANY) -> BOOLEAN", |call| unknown(call, "isnotnull"))
        .syntax_only()
        .shown("({0} IS NOT NULL)"),
    Function::nullable("isnan(expr DOUBLE|FLOAT) -> BOOLEAN", |args| {
        Ok(args[0].present().is_some_and(|number| number.float().is_nan()).into())
    })
    .native("coalesce(isnan({0}), false)"),
];

/// The type at which `left = right` compares them.
pub(super) fn compared_type(call: &Call, left: &Expr, right: &Expr) -> SqlResult<Type> {
    let ty = if same_shape(left.ty(), right.ty()) {
        left.ty().clone()
    } else {
        let (left, right) = binary_types(call, left, right)?;
        wider_type(&left, &right).ok_or_else(|| different_types(call, &left, &right))?
    };
    call.require_order(&ty)?;
    Ok(ty)
}

/// Whether two types differ at most in the names of their fields.
fn same_shape(left: &Type, right: &Type) -> bool {
    match (left, right) {
        (Type::Array(left), Type::Array(right)) => same_shape(left, right),
        (Type::Struct(left), Type::Struct(right)) => {
            left.len() == right.len()
                && left.iter().zip(right.iter()).all(|(a, b)| same_shape(&a.ty, &b.ty))
        }
        _ => left == right,
    }
}

/// Casts both operands to one type, and says whether that is flat.
fn align(call: &mut Call) -> SqlResult<bool> {
    let ty = compared_type(call, &call.args[0], &call.args[1])?;
    call.cast_arg(0, &ty)?;
    call.cast_arg(1, &ty)?;
    Ok(!ty.is_nested())
}

fn compare(call: &mut Call, holds: fn(Ordering) -> bool, symbol: &str) -> SqlResult<Expr> {
    if symbol != "=" {
        round_written_bound(call, holds);
    }
    let flat = align(call)?;
    let operation = Operation::strict(move |args| Ok(holds(args[0].cmp(&args[1])).into()));
    call.apply(Type::Boolean, operation.native_if(flat, format!("{{0}} {symbol} {{1}}")))
}

/// Reads `n > 1.5` as `n > 1` for an integer, which loses no digit of however long a literal.
fn round_written_bound(call: &mut Call, holds: fn(Ordering) -> bool) {
    for (bound, integer, above) in [(1, 0, Ordering::Greater), (0, 1, Ordering::Less)] {
        let mode = if holds(above) == holds(Ordering::Equal) { Mode::Ceiling } else { Mode::Floor };
        if let Some(Value::Decimal(digits)) = call.args[bound].written_value()
            && let Type::Decimal(_, scale) = call.ty(bound)
            && let Some(whole) = mode.round_exact(*digits, scale, 0)
            && let Some(whole) = super::integer_of(whole, &call.ty(integer))
        {
            call.args[bound] = Expr::constant(whole, call.ty(integer));
        }
    }
}

fn same(call: &mut Call) -> SqlResult<Expr> {
    let flat = align(call)?;
    let operation = Operation::nullable(|args| Ok((args[0] == args[1]).into()));
    call.apply(Type::Boolean, operation.native_if(flat, "{0} IS NOT DISTINCT FROM {1}"))
}

/// Spark asks for a BOOLEAN only of a literal: resolving anything else leaves a plain NULL test.
fn unknown(call: &mut Call, null_test: &str) -> SqlResult<Expr> {
    if call.args[0].written_value().is_some() && !matches!(call.ty(0), Type::Boolean | Type::Void) {
        return Err(call.wrong_type(0, "BOOLEAN"));
    }
    call.invoke(null_test, call.args.clone())
}

fn is_in(call: &mut Call) -> SqlResult<Expr> {
    let count = call.args.len();
    let merge = if call.args.iter().all(|arg| same_shape(arg.ty(), call.args[0].ty())) {
        |first: &Type, next: &Type| Some(if *first == Type::Void { next } else { first }.clone())
    } else {
        wider_type
    };
    let ty = unify(call, 0..count, merge)?;
    call.require_order(&ty)?;
    let constants: Option<HashSet<Value>> =
        call.args[1..].iter().map(|candidate| candidate.value().cloned()).collect();
    let operation = Operation::lazy(move |frame, args| {
        let wanted = frame.eval(&args[0])?;
        if wanted.is_null() {
            return Ok(if count == 1 { false.into() } else { wanted });
        }
        let mut unknown = false;
        if let Some(constants) = &constants {
            if constants.contains(&wanted) {
                return Ok(true.into());
            }
            unknown = constants.contains(&Value::Null);
        } else {
            for candidate in &args[1..] {
                let candidate = frame.eval(candidate)?;
                if candidate == wanted {
                    return Ok(true.into());
                }
                unknown |= candidate.is_null();
            }
        }
        Ok((!unknown).then_some(false).into())
    });
    // DuckDB would read a list of one scalar subquery as `IN (query)`.
    let native = if count == 2 { "{0} = {1}" } else { "{0} IN ({1*})" };
    call.apply(Type::Boolean, operation.native_if(count > 1 && !ty.is_nested(), native))
}

/// Each bound meets the value at a type of its own, and the value is computed once.
fn between(call: &mut Call) -> SqlResult<Expr> {
    let value = call.args[0].clone().computed();
    let (lower, upper) = (call.args[1].clone(), call.args[2].clone());
    if value.height() <= super::REPEATABLE_HEIGHT && !value.is_volatile() {
        let above = call.invoke(">=", vec![value.clone(), lower])?;
        let below = call.invoke("<=", vec![value, upper])?;
        return call.invoke("and", vec![above, below]);
    }
    let mut bounds = Vec::new();
    for (position, outside) in [(1, Ordering::Less), (2, Ordering::Greater)] {
        let ty = compared_type(call, &value, &call.args[position])?;
        call.cast_arg(position, &ty)?;
        let convert = crate::cast::converter(value.ty(), &ty, crate::CastMode::Ansi, &call.zone())?;
        bounds.push((convert, outside));
    }
    call.lazy(Type::Boolean, move |frame, args| {
        let value = frame.eval(&args[0])?;
        if value.is_null() {
            return Ok(value);
        }
        let mut unknown = false;
        for ((convert, outside), bound) in bounds.iter().zip(&args[1..]) {
            match frame.eval(bound)? {
                Value::Null => unknown = true,
                bound if convert(&value)?.cmp(&bound) == *outside => return Ok(false.into()),
                _ => {}
            }
        }
        Ok((!unknown).then_some(true).into())
    })
}
