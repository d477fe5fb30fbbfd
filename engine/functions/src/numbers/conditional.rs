//! Functions that choose among their arguments, and evaluate no more of them than they must.

use std::fmt::Write;

use itertools::Itertools;
use minilake_values::coercion::{wider_type, wider_type_keeping_strings};
use minilake_values::{SqlResult, Type, Value};

use super::comparison::compared_type;
use super::operands::unify;
use crate::cast::converter;
use crate::{Call, CastMode, Expr, Function, Operation};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::bound("when(condition ANY, result ANY, more ANY...) -> the results' type", when)
        .shown_by(|_, args| show_case(args)),
    Function::bound(
        "case(expr ANY, match ANY, result ANY, more ANY...) -> the results' type",
        |call| choose_by_value(call, "="),
    )
    .syntax_only()
    .shown_by(show_case_of),
    Function::bound("if(condition BOOLEAN!, then ANY, otherwise ANY) -> the results' type", when)
        .aliases(&["iff"])
        .shown("(IF({*}))"),
    Function::bound("coalesce(expr ANY, more ANY...) -> their common type", coalesce),
    Function::bound("nvl(expr ANY, fallback ANY) -> their common type", coalesce)
        .aliases(&["ifnull"]),
    Function::bound("nvl2(expr ANY, then ANY, otherwise ANY) -> the results' type", |call| {
        call.args[0] = call.invoke("isnotnull", vec![call.args[0].clone()])?;
        when(call)
    }),
    Function::bound("zeroifnull(expr ANY) -> its common type with INT", |call| {
        call.args.push(zero());
        coalesce(call)
    }),
    Function::bound("nullif(expr ANY, unwanted ANY) -> the type of `expr`", null_if),
    Function::bound("nullifzero(expr ANY) -> its type", |call| {
        call.args.push(zero());
        null_if(call)
    }),
    Function::bound("nanvl(expr DOUBLE|FLOAT, fallback ANY) -> FLOAT or DOUBLE", unless_nan),
    Function::bound("greatest(expr ANY, other ANY, more ANY...) -> their common type", |call| {
        extreme(call, |best, next| next > best)
    })
    .commutative(),
    Function::bound("least(expr ANY, other ANY, more ANY...) -> their common type", |call| {
        extreme(call, |best, next| next < best)
    })
    .commutative(),
];

/// `decode(expr, match, result, …, [default])`, where NULL matches NULL.
pub(crate) fn decode_cases(call: &mut Call) -> SqlResult<Expr> {
    // Without a default Spark supplies a NULL of type STRING, which takes part in the result type.
    if call.args.len() % 2 == 1 {
        call.args.push(Expr::null(Type::String));
    }
    choose_by_value(call, "<=>")
}

fn zero() -> Expr {
    Expr::written(0.into(), Type::Int)
}

/// Where the results stand among the pairs that begin at `first`, and the default after them.
fn results(first: usize, count: usize) -> impl Iterator<Item = usize> + Clone {
    (first + 1..count).step_by(2).chain(((count - first) % 2 == 1).then_some(count - 1))
}

fn when(call: &mut Call) -> SqlResult<Expr> {
    let count = call.args.len();
    let ty = unify(call, results(0, count), wider_type)?;
    let mut native = String::from("CASE");
    for position in (0..count - 1).step_by(2) {
        if call.ty(position) != Type::Boolean {
            return Err(call.wrong_type(position, "BOOLEAN"));
        }
        let _ = write!(native, " WHEN {{{position}}} THEN {{{}}}", position + 1);
    }
    if count % 2 == 1 {
        let _ = write!(native, " ELSE {{{}}}", count - 1);
    }
    let operation = Operation::lazy(|frame, args| {
        for branch in args.chunks(2) {
            match branch {
                [condition, _] if !frame.eval(condition)?.is_true() => {}
                _ => return frame.eval(&branch[branch.len() - 1]),
            }
        }
        Ok(Value::Null)
    });
    call.apply(ty, operation.native(native + " END"))
}

/// Compares the first argument with each match by the operator `equals`.
fn choose_by_value(call: &mut Call, equals: &'static str) -> SqlResult<Expr> {
    let count = call.args.len();
    let value = call.args[0].clone();
    // Spark too evaluates the value anew for each branch, which shows if it is random.
    if value.height() <= super::REPEATABLE_HEIGHT || value.is_volatile() {
        for position in (1..count - 1).step_by(2) {
            let operands = vec![value.clone(), call.args[position].clone()];
            call.args[position] = call.invoke(equals, operands)?;
        }
        call.args.remove(0);
        return when(call);
    }
    let mut converters = Vec::new();
    for position in (1..count - 1).step_by(2) {
        let ty = compared_type(call, &value, &call.args[position])?;
        call.cast_arg(position, &ty)?;
        converters.push(converter(value.ty(), &ty, CastMode::Ansi, &call.zone())?);
    }
    let ty = unify(call, results(1, count), wider_type)?;
    call.lazy(ty, move |frame, args| {
        let value = frame.eval(&args[0])?;
        let comparable = equals == "<=>" || !value.is_null();
        for (convert, branch) in converters.iter().zip(args[1..].chunks(2)) {
            if comparable && convert(&value)? == frame.eval(&branch[0])? {
                return frame.eval(&branch[1]);
            }
        }
        if count.is_multiple_of(2) { frame.eval(&args[count - 1]) } else { Ok(Value::Null) }
    })
}

fn coalesce(call: &mut Call) -> SqlResult<Expr> {
    let ty = unify(call, 0..call.args.len(), wider_type)?;
    let operation = Operation::lazy(|frame, args| {
        let mut values = args.iter().map(|arg| frame.eval(arg));
        values.find(|value| !matches!(value, Ok(Value::Null))).unwrap_or(Ok(Value::Null))
    });
    call.apply(ty, operation.native("coalesce({*})"))
}

fn null_if(call: &mut Call) -> SqlResult<Expr> {
    let ty = call.ty(0);
    let compared = compared_type(call, &call.args[0].clone().computed(), &call.args[1])?;
    call.cast_arg(1, &compared)?;
    let convert = converter(&ty, &compared, CastMode::Ansi, &call.zone())?;
    call.lazy(ty, move |frame, args| {
        let value = frame.eval(&args[0])?;
        let unwanted = value.is_null() || convert(&value)? == frame.eval(&args[1])?;
        Ok(if unwanted { Value::Null } else { value })
    })
}

fn unless_nan(call: &mut Call) -> SqlResult<Expr> {
    match call.ty(1) {
        Type::Void | Type::Float => {}
        ty if ty.is_numeric() || ty == Type::String => call.cast_arg(1, &Type::Double)?,
        _ => return Err(call.wrong_type(1, "DOUBLE")),
    }
    let ty = unify(call, 0..2, wider_type)?;
    call.lazy(ty, |frame, args| match frame.eval(&args[0])? {
        Value::Float(number) if number.is_nan() => frame.eval(&args[1]),
        value => Ok(value),
    })
}

/// Skips NULLs. Of equal values, such as 0.0 and -0.0, the first wins.
fn extreme(call: &mut Call, beats: fn(&Value, &Value) -> bool) -> SqlResult<Expr> {
    let ty = unify(call, 0..call.args.len(), wider_type_keeping_strings)?;
    call.require_order(&ty)?;
    call.nullable(ty, move |args| {
        let present = args.iter().filter_map(Value::present);
        Ok(present.reduce(|best, next| if beats(best, next) { next } else { best }).cloned().into())
    })
}

fn show_case(args: &[String]) -> String {
    let mut clauses = args.chunks(2).map(|branch| match branch {
        [condition, result] => format!("WHEN {condition} THEN {result}"),
        _ => format!("ELSE {}", branch.concat()),
    });
    format!("CASE {} END", clauses.join(" "))
}

fn show_case_of(_: &str, args: &[String]) -> String {
    let Some((value, branches)) = args.split_first() else { return show_case(args) };
    let (value, mut branches) = (super::repeatable(value), branches.to_vec());
    for branch in branches.chunks_mut(2).filter(|branch| branch.len() == 2) {
        branch[0] = format!("({value} = {})", branch[0]);
    }
    show_case(&branches)
}
