//! Treats arrays as sets. Results keep the order in which their values first appear.

use std::collections::HashSet;

use itertools::Itertools;
use minilake_values::coercion::legacy_tightest_type;
use minilake_values::{SqlResult, Type, Value};

use super::typing::element_type;
use crate::{Call, Expr, Function};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::bound("array_distinct(array ARRAY) -> ARRAY", |call| {
        call.require_order(&element_type(call, 0)?)?;
        call.strict(call.ty(0), |args| Ok(distinct(args[0].list().iter())))
    }),
    Function::bound("array_union(array1 ANY, array2 ANY) -> ARRAY", |call| {
        let ty = unify_arrays(call)?;
        call.strict(ty, |args| Ok(distinct(args.iter().flat_map(Value::list))))
    }),
    Function::bound("array_intersect(array1 ANY, array2 ANY) -> ARRAY", |call| sift(call, true)),
    Function::bound("array_except(array1 ANY, array2 ANY) -> ARRAY", |call| sift(call, false)),
    Function::bound("arrays_overlap(array1 ANY, array2 ANY) -> BOOLEAN", |call| {
        unify_arrays(call)?;
        call.strict(Type::Boolean, |args| Ok(overlap(args[0].list(), args[1].list()).into()))
    }),
];

/// Spark hashes a floating-point element by its bits, so here -0.0 is not 0.0.
fn identity(value: &Value) -> (&Value, bool) {
    (value, matches!(value, Value::Float(float) if *float == 0.0 && float.is_sign_negative()))
}

fn distinct<'a>(values: impl Iterator<Item = &'a Value>) -> Value {
    values.unique_by(|value| identity(value)).cloned().collect()
}

/// The first array's values that are, or are not, in the second.
fn sift(call: &mut Call, shared: bool) -> SqlResult<Expr> {
    let ty = unify_arrays(call)?;
    call.strict(ty, move |args| {
        let others: HashSet<_> = args[1].list().iter().map(identity).collect();
        let values = args[0].list().iter();
        Ok(distinct(values.filter(|value| others.contains(&identity(value)) == shared)))
    })
}

fn overlap(left: &[Value], right: &[Value]) -> Option<bool> {
    let others: HashSet<_> = right.iter().map(identity).collect();
    let found = left.iter().any(|value| !value.is_null() && others.contains(&identity(value)));
    let unknown =
        !left.is_empty() && !right.is_empty() && left.iter().chain(right).any(Value::is_null);
    (found || !unknown).then_some(found)
}

fn unify_arrays(call: &mut Call) -> SqlResult<Type> {
    let (left, right) = (call.ty(0), call.ty(1));
    let elements = left.element().zip(right.element());
    let element =
        elements.and_then(|(left, right)| legacy_tightest_type(left, right)).ok_or_else(|| {
            let why = format!(
                "Input to function `{}` should have been two \"ARRAY\" with same element type, but \
             it's [\"{left}\", \"{right}\"].",
                call.name
            );
            call.mismatch("DATATYPE_MISMATCH.BINARY_ARRAY_DIFF_TYPES", why)
        })?;
    call.require_order(&element)?;
    let ty = Type::array(element);
    call.cast_arg(0, &ty)?;
    call.cast_arg(1, &ty)?;
    Ok(ty)
}
