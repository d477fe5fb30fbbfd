//! Looks for a value in an array.

use std::cmp::Ordering;

use minilake_values::coercion::legacy_tightest_type;
use minilake_values::{SqlResult, Type, Value};

use super::typing::{Meet, element_type, lenient_type, reject_untyped_null, unify_element};
use crate::{Call, Expr, Function};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::bound("array_contains(array ANY, value ANY) -> BOOLEAN", |call| {
        reject_untyped_null(call)?;
        make_comparable(call, lenient_type)?;
        call.strict(Type::Boolean, |args| {
            let array = args[0].list();
            let found = array.contains(&args[1]);
            Ok((found || !array.contains(&Value::Null)).then_some(found).into())
        })
    }),
    Function::bound("array_position(array ANY, value ANY) -> BIGINT", |call| {
        make_comparable(call, legacy_tightest_type)?;
        reject_untyped_null(call)?;
        call.strict(Type::BigInt, |args| {
            let offset = args[0].list().iter().position(|element| *element == args[1]);
            Ok(Value::Int(offset.map_or(0, |offset| offset as i64 + 1)))
        })
    }),
    Function::bound("array_remove(array ANY, value ANY) -> ARRAY", |call| {
        make_comparable(call, legacy_tightest_type)?;
        call.strict(call.ty(0), |args| {
            Ok(args[0].list().iter().filter(|element| **element != args[1]).cloned().collect())
        })
    }),
    Function::bound("array_max(array ARRAY) -> the element type", |call| {
        extreme(call, Ordering::Greater)
    }),
    Function::bound("array_min(array ARRAY) -> the element type", |call| {
        extreme(call, Ordering::Less)
    }),
];

fn make_comparable(call: &mut Call, meet: Meet) -> SqlResult<()> {
    let element = unify_element(call, 1, meet)?;
    call.require_order(&element)
}

/// Of equal values the first wins, which shows for 0.0 and -0.0.
fn extreme(call: &mut Call, better: Ordering) -> SqlResult<Expr> {
    let element = element_type(call, 0)?;
    call.require_order(&element)?;
    call.strict(element, move |args| {
        let values = args[0].list().iter().filter_map(Value::present);
        let best = values.reduce(|best, next| if next.cmp(best) == better { next } else { best });
        Ok(best.cloned().into())
    })
}
