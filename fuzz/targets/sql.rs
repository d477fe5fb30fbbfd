//! Any text through the parser, the resolver, constant folding and lowering. Errors are welcome.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use minilake_compiler::{
    Catalog, Change, Destination, Environment, Filling, NewRows, Parameters, Source, Table,
    compile_query, explain_query,
};
use minilake_syntax::ast::{Replace, Statement};
use minilake_syntax::{parse_schema, parse_statement, split_statements};
use minilake_values::{Field, Session, SqlResult, Type, Zone};

const COLUMNS: &str = "id BIGINT, a INT, b STRING, c DECIMAL(10,2), d DATE, t TIMESTAMP, x DOUBLE, \
                       l ARRAY<INT>, m MAP<STRING, INT>, s STRUCT<f: INT, g: STRING>, v VARIANT";

static FIELDS: LazyLock<Vec<Field>> =
    LazyLock::new(|| parse_schema(COLUMNS).expect("valid columns").fields().to_vec());

fuzz_target!(|text: &str| {
    drop(split_statements(text));
    if let Err(error) = compile(text) {
        // This cuts the text at the error's place.
        error.describe(text);
    }
});

fn compile(text: &str) -> SqlResult<()> {
    let statement = parse_statement(text)?;
    let (user, catalog, schema) = ("user".into(), "main".into(), "default".into());
    let session = Session { user, groups: Vec::new(), catalog, schema, zone: Zone::utc(), now: 0 };
    let parameters = Parameters::default();
    let environment =
        &Environment { catalog: &AnyTable, session: &session, parameters: &parameters };
    let change = match &statement {
        Statement::Query(query) => {
            compile_query(query, environment)?.sql(0);
            return explain_query(query, environment).map(drop);
        }
        Statement::Insert(insert) if matches!(insert.replaces, Replace::Nothing) => {
            return destination().compile_rows(&NewRows::of(insert), environment).map(drop);
        }
        Statement::Insert(insert) => Change::Replace(insert),
        Statement::Modify(modify) => Change::Modify(modify),
        Statement::Merge(merge) => Change::Merge(merge),
        _ => return Ok(()),
    };
    let positions = [Field::new("_file", Type::BigInt), Field::new("_row", Type::BigInt)];
    let stored = table(&["t".into()], [&FIELDS[..], &positions].concat());
    destination().compile_changes(change, &stored, environment).map(drop)
}

fn destination() -> Destination {
    let mut fillings = vec![None; FIELDS.len()];
    fillings[1] = Some(Filling::Default("7".into()));
    Destination {
        name: vec!["t".into()],
        columns: FIELDS.clone(),
        fillings,
        checks: vec![("positive".into(), "id > 0".into())],
        partition_columns: vec!["d".into()],
    }
}

fn table(name: &[String], columns: Vec<Field>) -> Table {
    Table { name: name.into(), source: Source::parquet(["0.parquet".into()], &columns), columns }
}

struct AnyTable;

impl Catalog for AnyTable {
    fn table(&self, name: &[String]) -> SqlResult<Option<Table>> {
        Ok(Some(table(name, FIELDS.clone())))
    }
}
