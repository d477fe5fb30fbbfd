//! Gives a query in DuckDB's dialect the catalog's tables, its parameters and its files.
//!
//! Each table and parameter becomes a view that our compiler wrote. DuckDB reserves the name
//! `main`, so a name of several parts is replaced in the text by that of its view.

use std::collections::BTreeMap;

use minilake_compiler::physical::{identifier, string_literal};
use minilake_compiler::{Compiled, Source, Table, compile_query};
use minilake_duck::{Connection, Outline, Passthrough, TableUse};
use minilake_syntax::ast::Statement;
use minilake_syntax::parse_statement;
use minilake_values::{Field, SqlError, SqlResult, Type, quote_name, same_name};
use tempfile::TempDir;

use super::STAGED;
use crate::sql::{Execution, Sink};
use crate::tokens::{Token, tokens};

const PARAMETERS: &str = "statement parameters";

/// By name, in lower case.
type Views = BTreeMap<String, Compiled>;
/// By where each starts in the text: where it ends, and what takes its place.
type Edits = BTreeMap<usize, (usize, String)>;

pub(super) fn answer(run: &Execution, text: &str, sink: &mut dyn Sink) -> SqlResult<()> {
    with_query(run, text, |query| {
        sink.columns(&query.columns);
        query.query(|row| sink.row(&row))
    })
}

pub(super) fn columns(run: &Execution, text: &str) -> SqlResult<Vec<Field>> {
    with_query(run, text, |query| Ok(query.columns.clone()))
}

/// Makes the query's rows the table [`STAGED`], for as long as the folder is kept.
pub(super) fn stage(run: &Execution, text: &str) -> SqlResult<TempDir> {
    let folder = run.metastore.storage().scratch()?;
    let path = folder.path().join("rows.parquet");
    with_query(run, text, |query| {
        let stored = query.write_parquet(&path)?;
        let source = Source::parquet([path.to_string_lossy().into_owned()], &stored);
        let table = Table { name: vec![STAGED.into()], columns: query.columns.clone(), source };
        run.tables.staged.get_or_init(|| table);
        Ok(())
    })?;
    Ok(folder)
}

fn with_query<T>(
    run: &Execution,
    text: &str,
    work: impl FnOnce(&Passthrough) -> SqlResult<T>,
) -> SqlResult<T> {
    let connection: Connection = run.engine.connect()?;
    let _running = run.cancellation.during_query(connection.interrupt_handle())?;
    let mut views = Views::new();
    let text = with_parameters(run, without_semicolons(text), &mut views)?;
    let Outline { tables, common_tables, files } = connection.outline(&text)?;
    let mut edits = Edits::new();
    for table in tables.iter().filter(|table| table.name != [PARAMETERS]) {
        bind_table(run, &text, table, &common_tables, &mut views, &mut edits)?;
    }
    for (start, path) in files {
        let end = start + string_literal(&path).len();
        if text.get(start..end) != Some(&string_literal(&path)) {
            return Err(SqlError::not_implemented("a path that is not a plain 'literal'"));
        }
        let local = run.metastore.locate(&path)?;
        if run.metastore.storage().could_match_state(&local) {
            let message = format!("The pattern '{path}' could match the server's own state.");
            return Err(SqlError::new("INSUFFICIENT_PERMISSIONS", message));
        }
        edits.insert(start, (end, string_literal(&local.path().to_string_lossy())));
    }
    work(&connection.pass(&edited(&text, edits), &Vec::from_iter(views))?)
}

fn without_semicolons(text: &str) -> &str {
    let last = tokens(text).filter(|token| token.text != ";").last();
    let end = last.map_or(0, |token| token.end());
    &text[..end]
}

fn with_parameters(run: &Execution, text: &str, views: &mut Views) -> SqlResult<String> {
    let named = &run.environment().parameters.named;
    let (mut edits, mut markers) = (Edits::new(), Vec::new());
    for token in tokens(text) {
        let end = match token.text {
            "?" => Some(token.end()),
            // Elsewhere a colon is part of a cast, a slice or a struct.
            ":" if !text[..token.start]
                .ends_with(|c: char| c.is_alphanumeric() || ":_'\"".contains(c)) =>
            {
                let name = tokens(&text[token.end()..]).next().filter(|name| name.start == 0);
                let name = name.filter(|name| named.iter().any(|(known, ..)| known == name.text));
                name.map(|name| token.end() + name.end())
            }
            _ => None,
        };
        if let Some(end) = end {
            let column = format!("p{}", markers.len());
            markers.push(format!("{} AS {column}", &text[token.start..end]));
            let value = format!("(SELECT {column} FROM {})", identifier(PARAMETERS));
            edits.insert(token.start, (end, value));
        }
    }
    if !markers.is_empty() {
        views.insert(PARAMETERS.into(), compile(run, &format!("SELECT {}", markers.join(", ")))?);
    }
    Ok(edited(text, edits))
}

fn bind_table(
    run: &Execution,
    text: &str,
    table: &TableUse,
    common_tables: &[String],
    views: &mut Views,
    edits: &mut Edits,
) -> SqlResult<()> {
    let view = table.name.join(".").to_lowercase();
    if !views.contains_key(&view) {
        // DuckDB would take an unknown name with a period for a file.
        let is_common = !view.contains('.') && common_tables.iter().any(|it| same_name(it, &view));
        match compile(run, &format!("SELECT * FROM {}", quote_name(&table.name))) {
            Ok(compiled) => drop(views.insert(view.clone(), compiled)),
            Err(_) if is_common => {}
            Err(error) => return Err(error),
        }
    }
    if let [_, .., last] = table.name.as_slice() {
        let (start, end) = find_name(text, table).ok_or_else(|| {
            SqlError::not_implemented(format!("this spelling of {}", quote_name(&table.name)))
        })?;
        let mut reference = identifier(&view);
        if table.start.is_some() && !table.has_alias {
            reference += &format!(" AS {}", identifier(last));
        }
        edits.insert(start, (end, reference));
    }
    Ok(())
}

fn find_name(text: &str, table: &TableUse) -> Option<(usize, usize)> {
    let from = table.start.unwrap_or(0);
    let rest = text.get(from..)?;
    let spells = |token: &Token, part: &str| token.text == part || token.text == identifier(part);
    tokens(rest).find_map(|first| {
        let mut parts = tokens(&rest[first.start..]).step_by(2);
        let last = table
            .name
            .iter()
            .try_fold(first, |_, part| parts.next().filter(|it| spells(it, part)))?;
        Some((from + first.start, from + first.start + last.end()))
    })
}

fn compile(run: &Execution, text: &str) -> SqlResult<Compiled> {
    let Statement::Query(query) = parse_statement(text)? else {
        return Err(SqlError::internal("A view's text is not a query."));
    };
    // A position would be one in our text, not in the user's.
    let compiled = compile_query(&query, &run.environment())
        .map_err(|error| SqlError::new(error.class(), error.message()))?;
    // DuckDB holds these as plain numbers and bytes, and would compute with them as such.
    let is_encoded = |ty: &Type| ty.is_ansi_interval() || *ty == Type::Variant;
    match compiled.columns.iter().find(|column| column.ty.contains(&is_encoded)) {
        Some(column) => {
            Err(SqlError::not_implemented(format!("{} in DuckDB's dialect", column.ty)))
        }
        None => Ok(compiled),
    }
}

fn edited(text: &str, edits: Edits) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for (start, (end, replacement)) in edits {
        if start >= done {
            out.extend([&text[done..start], &replacement]);
            done = end;
        }
    }
    out + &text[done..]
}
