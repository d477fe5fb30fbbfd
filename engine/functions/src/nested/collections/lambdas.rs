//! The higher-order functions.

use std::collections::HashMap;

use itertools::Itertools;
use minilake_values::coercion::wider_type;
use minilake_values::{SqlError, SqlResult, Type, Value};

use super::maps::Keys;
use super::typing::{element_type, entry_types};
use crate::{Call, Expr, Frame, Function, limits};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::bound("transform(array ANY, func LAMBDA) -> ARRAY", transform),
    Function::bound("filter(array ANY, func LAMBDA) -> ARRAY", filter),
    Function::bound("exists(array ANY, func LAMBDA) -> BOOLEAN", |call| quantify(call, true)),
    Function::bound("forall(array ANY, func LAMBDA) -> BOOLEAN", |call| quantify(call, false)),
    Function::bound(
        "aggregate(array ANY, start ANY, merge LAMBDA, finish LAMBDA?) -> the type of finish",
        aggregate,
    )
    .aliases(&["reduce"])
    .shown_by(show_aggregate),
    Function::bound("zip_with(array1 ANY, array2 ANY, func LAMBDA) -> ARRAY", zip_with),
    Function::bound("map_filter(map ANY, func LAMBDA) -> MAP", map_filter),
    Function::bound("transform_keys(map ANY, func LAMBDA) -> MAP", transform_keys),
    Function::bound("transform_values(map ANY, func LAMBDA) -> MAP", transform_values),
    Function::bound("map_zip_with(map1 ANY, map2 ANY, func LAMBDA) -> MAP", map_zip_with),
];

fn transform(call: &mut Call) -> SqlResult<Expr> {
    let result = call.lambda(1, &[element_type(call, 0)?, Type::Int], 1)?;
    over_collections(call, Type::array(result), |frame, [array], rest| {
        apply_to_each(frame, &rest[0], with_indexes(&array))
    })
}

fn filter(call: &mut Call) -> SqlResult<Expr> {
    bind_predicate(call, &[element_type(call, 0)?, Type::Int], 1)?;
    over_collections(call, call.ty(0), |frame, [array], rest| {
        let kept = select(frame, &rest[0], with_indexes(&array))?;
        Ok(kept.into_iter().map(|[element, _]| element).collect())
    })
}

/// Stops at the first `decisive` answer. Without one, any NULL makes the result unknown.
fn quantify(call: &mut Call, decisive: bool) -> SqlResult<Expr> {
    bind_predicate(call, &[element_type(call, 0)?], 1)?;
    over_collections(call, Type::Boolean, move |frame, [array], rest| {
        let mut result = Value::Bool(!decisive);
        for element in array.list() {
            match frame.apply(&rest[0], std::slice::from_ref(element))? {
                Value::Null => result = Value::Null,
                answer if answer.bool() == decisive => return Ok(answer),
                _ => {}
            }
        }
        Ok(result)
    })
}

fn aggregate(call: &mut Call) -> SqlResult<Expr> {
    let state = call.ty(1);
    let merged = call.lambda(2, &[state.clone(), element_type(call, 0)?], 2)?;
    let finished = call.args.len() > 3;
    let ty =
        if finished { call.lambda(3, std::slice::from_ref(&state), 1)? } else { state.clone() };
    if merged == Type::Void && state != Type::Void {
        return Err(SqlError::not_implemented("a merge function that is an untyped NULL"));
    }
    if !state.same_shape(&merged) {
        return Err(call.wrong_type(2, &state.to_string()));
    }
    // Spark may type such a start as free of NULLs, and then reads one that is added as zero.
    let start = call.args[1].value().and_then(Value::present).filter(|_| state.element().is_some());
    let dense = start
        .map(Value::list)
        .is_some_and(|start| !start.is_empty() && !start.contains(&Value::Null));
    over_collections(call, ty, move |frame, [array], rest| {
        let mut state = frame.eval(&rest[0])?;
        for element in array.list() {
            state = frame.apply(&rest[1], &[state, element.clone()])?;
        }
        if dense && state.present().is_some_and(|state| state.list().contains(&Value::Null)) {
            return Err(SqlError::not_implemented("adding NULL to a start array that has none"));
        }
        match rest.get(2) {
            Some(finish) => frame.apply(finish, &[state]),
            None => Ok(state),
        }
    })
}

/// Spark names the column after the `finish` that it supplies.
fn show_aggregate(name: &str, args: &[String]) -> String {
    const IDENTITY: &str = ", lambdafunction(namedlambdavariable(), namedlambdavariable())";
    format!("{name}({}{})", args.join(", "), if args.len() == 3 { IDENTITY } else { "" })
}

fn zip_with(call: &mut Call) -> SqlResult<Expr> {
    let result = call.lambda(2, &[element_type(call, 0)?, element_type(call, 1)?], 2)?;
    over_collections(call, Type::array(result), |frame, [left, right], rest| {
        let pairs = left.list().iter().cloned().zip_longest(right.list().iter().cloned());
        apply_to_each(frame, &rest[0], pairs.map(|pair| pair.or_default().into()))
    })
}

fn map_filter(call: &mut Call) -> SqlResult<Expr> {
    bind_predicate(call, &<[Type; 2]>::from(entry_types(call, 0)?), 2)?;
    over_collections(call, call.ty(0), |frame, [map], rest| {
        let kept = select(frame, &rest[0], entries(&map))?;
        Ok(Value::Map(kept.into_iter().map(Into::into).collect()))
    })
}

fn transform_keys(call: &mut Call) -> SqlResult<Expr> {
    let (key, value) = entry_types(call, 0)?;
    let key = call.lambda(1, &[key, value.clone()], 2)?;
    let keys = Keys::new(call, &key)?;
    over_collections(call, Type::map(key, value), move |frame, [map], rest| {
        let mut apply = bounded(frame, &rest[0]);
        let changed = entries(&map).map(|entry| Ok((apply(&entry)?, entry[1].clone())));
        keys.build(changed.collect::<SqlResult<Vec<_>>>()?)
    })
}

fn transform_values(call: &mut Call) -> SqlResult<Expr> {
    let (key, value) = entry_types(call, 0)?;
    let value = call.lambda(1, &[key.clone(), value], 2)?;
    over_collections(call, Type::map(key, value), |frame, [map], rest| {
        let mut apply = bounded(frame, &rest[0]);
        let changed = entries(&map).map(|entry| Ok((entry[0].clone(), apply(&entry)?)));
        changed.collect::<SqlResult<_>>().map(Value::Map)
    })
}

fn map_zip_with(call: &mut Call) -> SqlResult<Expr> {
    let ((left_key, left), (right_key, right)) = (entry_types(call, 0)?, entry_types(call, 1)?);
    // Meeting as maps rules out a cast that could turn a key into NULL.
    let keyed = |key: &Type| Type::map(key.clone(), Type::Void);
    let Some(Type::Map(key, _)) = wider_type(&keyed(&left_key), &keyed(&right_key)) else {
        let why = format!(
            "Input to the `map_zip_with` should have been two maps with compatible key types, but \
             it's [\"{left_key}\", \"{right_key}\"]."
        );
        return Err(call.mismatch("DATATYPE_MISMATCH.MAP_ZIP_WITH_DIFF_TYPES", why));
    };
    let key = Type::clone(&key);
    call.require_order(&key)?;
    call.cast_arg(0, &Type::map(key.clone(), left.clone()))?;
    call.cast_arg(1, &Type::map(key.clone(), right.clone()))?;
    let result = call.lambda(2, &[key.clone(), left, right], 3)?;
    over_collections(call, Type::map(key, result), |frame, maps: [Value; 2], rest| {
        // Reversed, so that of a key held twice the first value stays.
        let sides: [HashMap<&Value, &Value>; 2] =
            maps.each_ref().map(|map| map.map().iter().rev().map(|(k, v)| (k, v)).collect());
        let keys = maps.iter().flat_map(Value::map).map(|(key, _)| key).unique();
        let mut apply = bounded(frame, &rest[0]);
        let merged = keys.map(|key| {
            let [left, right] = sides.each_ref().map(|side| side.get(key).copied().cloned().into());
            Ok((key.clone(), apply(&[key.clone(), left, right])?))
        });
        merged.collect::<SqlResult<_>>().map(Value::Map)
    })
}

/// NULL if one of the first `N` arguments is. `kernel` gets their values, and the other arguments.
fn over_collections<const N: usize>(
    call: &Call,
    ty: Type,
    kernel: impl Fn(&mut Frame, [Value; N], &[Expr]) -> SqlResult<Value> + Send + Sync + 'static,
) -> SqlResult<Expr> {
    call.lazy(ty, move |frame, args| {
        let mut collections = [const { Value::Null }; N];
        for (collection, arg) in collections.iter_mut().zip(args) {
            *collection = frame.eval(arg)?;
            if collection.is_null() {
                return Ok(Value::Null);
            }
        }
        kernel(frame, collections, &args[N..])
    })
}

fn bind_predicate(call: &mut Call, parameters: &[Type], required: usize) -> SqlResult<()> {
    match call.lambda(1, parameters, required)? {
        Type::Boolean | Type::Void => Ok(()),
        _ => Err(call.wrong_type(1, "BOOLEAN")),
    }
}

fn apply_to_each(
    frame: &mut Frame,
    lambda: &Expr,
    pairs: impl Iterator<Item = [Value; 2]>,
) -> SqlResult<Value> {
    let mut apply = bounded(frame, lambda);
    pairs.map(|pair| apply(&pair)).collect()
}

/// Applies a lambda whose results make up one value, until they are too large for one.
fn bounded(frame: &mut Frame, lambda: &Expr) -> impl FnMut(&[Value]) -> SqlResult<Value> {
    let mut size = 0;
    move |arguments: &[Value]| {
        let result = frame.apply(lambda, arguments)?;
        size = limits::bytes(size + result.footprint(limits::SLOT_BYTES))?;
        Ok(result)
    }
}

fn select(
    frame: &mut Frame,
    predicate: &Expr,
    candidates: impl Iterator<Item = [Value; 2]>,
) -> SqlResult<Vec<[Value; 2]>> {
    let tested =
        candidates.map(|pair| Ok(frame.apply(predicate, &pair)?.is_true().then_some(pair)));
    tested.filter_map(Result::transpose).collect()
}

fn with_indexes(array: &Value) -> impl Iterator<Item = [Value; 2]> {
    array.list().iter().zip(0..).map(|(element, index)| [element.clone(), Value::Int(index)])
}

fn entries(map: &Value) -> impl Iterator<Item = [Value; 2]> {
    map.map().iter().cloned().map(Into::into)
}
