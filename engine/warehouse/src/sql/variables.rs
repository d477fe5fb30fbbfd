//! A session's variables: `DECLARE`, `SET VAR` and `DROP TEMPORARY VARIABLE`.

use std::collections::HashSet;
use std::sync::Arc;

use minilake_compiler::inspect_expression;
use minilake_functions::{CastMode, Expr, cast};
use minilake_syntax::ast::{self, Name, Written};
use minilake_syntax::parse_expression;
use minilake_values::{SqlError, SqlResult, Type, Value, quote_name, same_name};

use super::Execution;
use super::session::Variable;
use super::single_row::{Typed, evaluate};

pub(super) fn declare(
    run: &Execution,
    names: &[Name],
    or_replace: bool,
    ty: Option<&Type>,
    default: Option<&Written<ast::Expr>>,
) -> SqlResult<()> {
    let (mut found, mut value) = (Type::Void, Value::Null);
    if let Some(Written { tree, text }) = default {
        if inspect_expression(tree, &[], None, &run.environment())?.has_subquery {
            let message = format!("The variable has a DEFAULT value {text}, which has a subquery.");
            return Err(SqlError::new("INVALID_DEFAULT_VALUE.SUBQUERY_EXPRESSION", message));
        }
        (found, value) = evaluate(run, vec![tree.clone()])?.swap_remove(0);
    }
    let ty = ty.map_or_else(|| found.clone(), Type::erased);
    let value = convert(run, (found, value), &ty)?;
    let variable = Arc::new(Variable { ty, value, default: default.map(|it| it.text.clone()) });
    let names: Vec<_> =
        names.iter().map(|name| variable_name(run, name)).collect::<SqlResult<_>>()?;
    run.change_session(|state| {
        for name in names {
            if state.variables.insert(name.clone(), Arc::clone(&variable)).is_some() && !or_replace
            {
                let message = format!(
                    "Cannot create the variable {} because it already exists.",
                    in_full(&name)
                );
                return Err(SqlError::new("VARIABLE_ALREADY_EXISTS", message));
            }
        }
        Ok(())
    })
}

pub(super) fn assign<'n>(
    run: &Execution,
    names: impl ExactSizeIterator<Item = &'n Name>,
    values: Vec<Typed>,
) -> SqlResult<()> {
    if names.len() != values.len() {
        let message = format!("{} variables are assigned {} values.", names.len(), values.len());
        return Err(SqlError::new("ASSIGNMENT_ARITY_MISMATCH", message));
    }
    let (mut assigned, mut seen) = (Vec::new(), HashSet::new());
    for (name, value) in names.zip(values) {
        let (name, old) = variable(run, name)?;
        if !seen.insert(name.clone()) {
            let message = format!("The variable {} is assigned more than once.", in_full(&name));
            return Err(SqlError::new("DUPLICATE_ASSIGNMENTS", message));
        }
        let value = convert(run, value, &old.ty)?;
        assigned.push((name, Arc::new(Variable { value, ..Variable::clone(&old) })));
    }
    run.edit_session(|state| state.variables.extend(assigned))
}

/// An assignment without an expression gives the variable its default.
pub(super) fn set(run: &Execution, assignments: &[(Name, Option<ast::Expr>)]) -> SqlResult<()> {
    let mut exprs = Vec::new();
    for (name, expr) in assignments {
        let default =
            || parse_expression(variable(run, name)?.1.default.as_deref().unwrap_or("NULL"));
        exprs.push(expr.clone().map_or_else(default, Ok)?);
    }
    assign(run, assignments.iter().map(|(name, _)| name), evaluate(run, exprs)?)
}

pub(super) fn remove(run: &Execution, name: &Name, if_exists: bool) -> SqlResult<()> {
    let name = variable_name(run, name)?;
    run.change_session(|state| match state.variables.remove(&name) {
        None if !if_exists => Err(SqlError::new(
            "VARIABLE_NOT_FOUND",
            format!("The variable {} cannot be found.", in_full(&name)),
        )),
        _ => Ok(()),
    })
}

fn convert(run: &Execution, (from, value): Typed, to: &Type) -> SqlResult<Value> {
    let converted =
        cast(Expr::constant(value, from), to, CastMode::Ansi, &run.tables.session.zone)?;
    converted.evaluate_constant().unwrap_or_else(|| Err(SqlError::internal("A cast did not fold.")))
}

fn variable(run: &Execution, name: &Name) -> SqlResult<(String, Arc<Variable>)> {
    let name = variable_name(run, name)?;
    let variable = run.tables.session.variables.get(&name).ok_or_else(|| unresolved(&[&name]))?;
    Ok((name, Arc::clone(variable)))
}

/// `v`, `session.v` or `system.session.v`.
fn variable_name(run: &Execution, name: &Name) -> SqlResult<String> {
    let parts = run.name_parts(name)?;
    match parts.split_last() {
        Some((name, qualifier))
            if qualifier.len() <= 2
                && qualifier
                    .iter()
                    .rev()
                    .zip(["session", "system"])
                    .all(|(a, b)| same_name(a, b)) =>
        {
            Ok(name.to_lowercase())
        }
        _ => Err(unresolved(&parts)),
    }
}

fn unresolved(name: &[impl AsRef<str>]) -> SqlError {
    let message =
        format!("Cannot resolve variable {} on search path `system`.`session`.", quote_name(name));
    SqlError::new("UNRESOLVED_VARIABLE", message)
}

fn in_full(variable: &str) -> String {
    quote_name(&["system", "session", variable])
}
