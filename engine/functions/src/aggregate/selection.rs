//! Aggregates that pick one of the group's values: by order, or by position.

use std::cmp::Ordering;

use minilake_values::{SqlResult, Value};

use super::{finish_values, reduce_first, row};
use crate::{Call, Expr, Function, Reduction};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::aggregate("min(expr ANY) -> the type of expr", |call| extreme(call, Ordering::Less)),
    Function::aggregate("max(expr ANY) -> the type of expr", |call| {
        extreme(call, Ordering::Greater)
    }),
    Function::aggregate("min_by(expr ANY, key ANY) -> the type of expr", |call| {
        extreme_by(call, Ordering::Less)
    }),
    Function::aggregate("max_by(expr ANY, key ANY) -> the type of expr", |call| {
        extreme_by(call, Ordering::Greater)
    }),
    Function::aggregate("first(expr ANY, ignoreNull ANY?) -> the type of expr", first)
        .aliases(&["first_value"])
        .shown("{name}({0})")
        .null_treatment(),
    Function::aggregate("any_value(expr ANY, ignoreNull ANY?) -> the type of expr", first)
        .shown("{name}({0})")
        .null_treatment(),
    Function::aggregate("last(expr ANY, ignoreNull ANY?) -> the type of expr", last)
        .aliases(&["last_value"])
        .shown("{name}({0})")
        .null_treatment(),
];

/// Whether `IGNORE NULLS`, or the optional flag at `position`, says to skip NULL.
pub(crate) fn ignores_nulls(call: &Call, position: usize) -> SqlResult<bool> {
    let flag = match call.args.get(position).map(Expr::value) {
        None => false,
        Some(Some(Value::Bool(flag))) => *flag,
        Some(_) => return Err(call.wrong_type(position, "BOOLEAN literal")),
    };
    Ok(flag || call.modifiers.ignore_nulls == Some(true))
}

/// Inside an array or a struct DuckDB sorts NULL last and Spark first, so a kernel compares those.
fn extreme(call: &mut Call, wanted: Ordering) -> SqlResult<Expr> {
    let ty = call.ty(0);
    call.require_order(&ty)?;
    if !ty.is_nested() {
        return reduce_first(call, if wanted.is_lt() { "min" } else { "max" });
    }
    finish_values(call, call.args[0].clone(), ty, move |values| {
        let best = values
            .into_iter()
            .reduce(|best, next| if next.cmp(best) == wanted { next } else { best });
        Ok(best.cloned().into())
    })
}

/// Which of several rows with the best key wins is left open, on Databricks too.
fn extreme_by(call: &mut Call, wanted: Ordering) -> SqlResult<Expr> {
    call.require_order(&call.ty(1))?;
    if !call.ty(1).is_nested() {
        let function = if wanted.is_lt() { "arg_min_null" } else { "arg_max_null" };
        return call.reduce(function, call.args.clone(), call.ty(0));
    }
    finish_values(call, row(call.args.clone()), call.ty(0), move |rows| {
        let keyed = rows.into_iter().map(Value::list).filter(|row| !row[1].is_null());
        let best =
            keyed.reduce(|best, next| if best[1].cmp(&next[1]) == wanted { best } else { next });
        Ok(best.map(|row| row[0].clone()).into())
    })
}

fn first(call: &mut Call) -> SqlResult<Expr> {
    match ignores_nulls(call, 1)? {
        ignore_nulls if call.modifiers.windowed => frame_end(call, "first_value", ignore_nulls),
        true => reduce_first(call, "any_value"),
        false => reduce_first(call, "first"),
    }
}

fn last(call: &mut Call) -> SqlResult<Expr> {
    match ignores_nulls(call, 1)? {
        ignore_nulls if call.modifiers.windowed => frame_end(call, "last_value", ignore_nulls),
        true => finish_values(call, call.args[0].clone(), call.ty(0), |mut values| {
            Ok(values.pop().cloned().into())
        }),
        false => reduce_first(call, "last"),
    }
}

fn frame_end(call: &mut Call, function: &'static str, ignore_nulls: bool) -> SqlResult<Expr> {
    let (args, ty) = (vec![call.args[0].clone()], call.ty(0));
    call.reduce_with(Reduction { function, args, ty, ignore_nulls })
}
