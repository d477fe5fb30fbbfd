//! The most frequent value.

use itertools::Itertools;
use minilake_values::{SqlError, SqlResult, Type, Value};

use super::{distinct_unsupported, finish_values, sole_ordering, wrong_orderings};
use crate::{Call, Expr, Function};

pub(super) const FUNCTIONS: &[Function] =
    &[Function::aggregate("mode(expr ANY?, deterministic ANY?) -> the type of expr", mode)
        .shown_by(show)
        .within_group()];

/// Which of several equally frequent values wins.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    Any,
    Least,
    Greatest,
}

fn mode(call: &mut Call) -> SqlResult<Expr> {
    let (value, tie) = match call.args.first() {
        None => {
            let key = sole_ordering(call)?;
            (key.expr, if key.descending { Tie::Greatest } else { Tie::Least })
        }
        Some(_) if call.modifiers.distinct => return Err(distinct_unsupported(call)),
        Some(_) if !call.modifiers.within_group.is_empty() => return Err(wrong_orderings(call, 0)),
        Some(value) => (value.clone(), if is_deterministic(call)? { Tie::Least } else { Tie::Any }),
    };
    let ty = value.ty().clone();
    if tie != Tie::Any {
        call.require_order(&ty)?;
    }
    finish_values(call, value, ty, move |values| {
        let modes = values.into_iter().counts().into_iter().max_set_by_key(|&(_, count)| count);
        let modes = modes.into_iter().map(|(value, _)| value);
        Ok(if tie == Tie::Greatest { modes.max() } else { modes.min() }.cloned().into())
    })
}

fn is_deterministic(call: &Call) -> SqlResult<bool> {
    let Some(flag) = call.args.get(1) else { return Ok(false) };
    match flag.value() {
        None => {
            let message = "The function `mode` requires the parameter `deterministic` to be a \
                           foldable expression of the type \"BOOLEAN\".";
            Err(SqlError::new("NON_FOLDABLE_ARGUMENT", message))
        }
        Some(Value::Null) => Err(super::unexpected_null(call, "deterministic")),
        Some(flag) if call.ty(1) == Type::Boolean => Ok(flag.bool()),
        Some(_) => {
            let message = "The second parameter of `mode` requires the \"BOOLEAN\" type.";
            Err(SqlError::new("UNEXPECTED_INPUT_TYPE", message))
        }
    }
}

/// Spark prints the direction of the ordering reversed.
fn show(name: &str, args: &[String]) -> String {
    match args {
        [value, flag] if flag == "true" => format!("{name}() WITHIN GROUP (ORDER BY {value} DESC)"),
        _ => format!("{name}({})", args.first().map_or("", String::as_str)),
    }
}
