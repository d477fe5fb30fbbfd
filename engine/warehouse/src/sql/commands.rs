//! Statements about the session: `USE`, `SET`, variables and `EXECUTE IMMEDIATE`.

use minilake_catalog::{DEFAULT_SCHEMA, SchemaName};
use minilake_compiler::{Parameters, inspect_expression};
use minilake_syntax::ast::{self, Aliased, ExprKind, Name, NameKind, SessionCommand, Statement};
use minilake_syntax::parse_statement;
use minilake_values::{Field, SqlError, SqlResult, Type, Value};

use super::settings::TIME_ZONE;
use super::single_row::evaluate;
use super::{Abort, Execution, Sink, attempt, variables};

const MICROS_PER_SECOND: i64 = 1_000_000;

pub(super) fn run(
    run: &Execution,
    command: &SessionCommand,
    sink: &mut dyn Sink,
) -> Result<(), Abort> {
    match command {
        SessionCommand::UseCatalog(name) => {
            let catalog = run.metastore.catalog(&run.catalog_name(name)?)?.name;
            run.edit_session(|state| {
                state.schema = SchemaName::new(catalog.as_str(), DEFAULT_SCHEMA)
            })?;
        }
        SessionCommand::UseSchema(name) => {
            let schema = run.schema_name(name)?;
            run.metastore.schema(&schema)?;
            run.edit_session(|state| state.schema = schema)?;
        }
        SessionCommand::SetTimeZone(zone) => {
            let zone = zone.as_ref().map_or_else(|| Ok("UTC".into()), |it| zone_name(run, it))?;
            set(run, TIME_ZONE, &zone, sink)?;
        }
        SessionCommand::Set { key, value } => set(run, key, value, sink)?,
        SessionCommand::Get(key) => show_settings(run.tables.session.get(key.as_deref())?, sink)?,
        SessionCommand::Reset(key) => run.change_session(|state| state.reset(key.as_deref()))?,
        SessionCommand::Declare { names, or_replace, ty, default } => {
            variables::declare(run, names, *or_replace, ty.as_ref(), default.as_ref())?
        }
        SessionCommand::SetVariables(assignments) => variables::set(run, assignments)?,
        SessionCommand::SetVariablesFrom(names, query) => {
            variables::assign(run, names.iter(), run.single_row(query)?)?
        }
        SessionCommand::DropVariable { name, if_exists } => {
            variables::remove(run, name, *if_exists)?
        }
        SessionCommand::ExecuteImmediate { text, into, using } => {
            execute_immediate(run, text, into, using, sink)?
        }
    }
    Ok(())
}

fn set(run: &Execution, key: &str, value: &str, sink: &mut dyn Sink) -> SqlResult<()> {
    if run.tables.session.variables.contains_key(&key.to_lowercase()) {
        let message = format!("`{key}` is a variable. Use SET VARIABLE {key} = ... instead.");
        return Err(SqlError::new("UNSUPPORTED_FEATURE.SET_VARIABLE_USING_SET", message));
    }
    run.change_session(|state| state.set(key, value))?;
    show_settings(vec![(key.into(), value.into())], sink)
}

fn show_settings(settings: Vec<(String, String)>, sink: &mut dyn Sink) -> SqlResult<()> {
    sink.columns(&["key", "value"].map(|name| Field::new(name, Type::String)));
    for (key, value) in settings {
        if sink.row(&[key.as_str().into(), value.as_str().into()])?.is_break() {
            break;
        }
    }
    Ok(())
}

fn zone_name(run: &Execution, zone: &ast::Expr) -> SqlResult<String> {
    let facts = inspect_expression(zone, &[], None, &run.environment())?;
    match (facts.ty, facts.constant.transpose()?) {
        (Type::String, Some(Value::Str(name))) => Ok(name.to_string()),
        (Type::DayTime(..), Some(Value::Int(micros))) if micros % MICROS_PER_SECOND == 0 => {
            let (sign, seconds) =
                (if micros < 0 { '-' } else { '+' }, (micros / MICROS_PER_SECOND).abs());
            let name = format!("{sign}{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
            Ok(if seconds % 60 == 0 { name } else { format!("{name}:{:02}", seconds % 60) })
        }
        _ => Err(SqlError::new(
            "INVALID_CONF_VALUE.TIME_ZONE",
            "A time zone is a string, or an interval of whole seconds.",
        )),
    }
}

fn execute_immediate(
    run: &Execution,
    text: &ast::Expr,
    into: &[Name],
    using: &[Aliased],
    sink: &mut dyn Sink,
) -> Result<(), Abort> {
    let mut values = evaluate(
        run,
        [text].into_iter().chain(using.iter().map(|it| &it.expr)).cloned().collect(),
    )?;
    let statement = match values.remove(0) {
        (Type::String, Value::Str(text)) => {
            parse_statement(&text).map_err(SqlError::without_position)?
        }
        (Type::String, _) => {
            return Err(SqlError::new(
                "NULL_QUERY_STRING_EXECUTE_IMMEDIATE",
                "The statement to execute is NULL.",
            )
            .into());
        }
        (other, _) => {
            let message = format!("Expression type must be string type but got \"{other}\".");
            return Err(
                SqlError::new("INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE", message).into()
            );
        }
    };
    let named = using.iter().zip(values.clone()).filter_map(|(argument, (ty, value))| {
        let name = match &argument.expr.kind {
            ExprKind::Column(Name { kind: NameKind::Parts(parts), .. }) => parts.last(),
            _ => None,
        };
        Some((argument.aliases.first().or(name)?.clone(), ty, value))
    });
    let parameters = Parameters { named: named.collect(), positional: values };
    let inner = run.with_parameters(&parameters);
    let outcome = match (&statement, into) {
        (Statement::Session(command), _)
            if matches!(**command, SessionCommand::ExecuteImmediate { .. }) =>
        {
            Err(SqlError::not_implemented("EXECUTE IMMEDIATE inside another").into())
        }
        (_, []) => attempt(&inner, &statement, sink),
        (Statement::Query(query), _) => inner
            .single_row(query)
            .and_then(|row| variables::assign(run, into.iter(), row))
            .map_err(Abort::from),
        _ => Err(SqlError::new(
            "INVALID_STATEMENT_FOR_EXECUTE_INTO",
            "INTO is valid only for a query.",
        )
        .into()),
    };
    outcome.map_err(|abort| match abort {
        Abort::Failed(error) => error.without_position().into(),
        other => other,
    })
}
