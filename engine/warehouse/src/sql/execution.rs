//! One attempt at a statement: its view of the catalog, and its way to the compiler and DuckDB.

use std::ops::ControlFlow;
use std::path::Path;

use minilake_catalog::{Metastore, Name, SchemaName, TableName};
use minilake_compiler::{
    Compiled, Environment, FileLayout, LiteralRows, Parameters, compile_query, resolve_name,
};
use minilake_duck::Connection;
use minilake_lake::{Commit, Operation, Transaction, WrittenFiles};
use minilake_syntax::ast;
use minilake_values::{Field, Session, SqlResult, Value};

use super::files::FileReads;
use super::tables::{Tables, Target};
use super::write::small_file;
use super::{Abort, Cancellation, Executor, SessionState, Sink, SqlSession};
use crate::lazy_engine::LazyEngine;

pub(super) struct Execution<'a> {
    pub metastore: &'a Metastore,
    pub tables: Tables<'a>,
    pub cancellation: &'a Cancellation,
    executor: &'a Executor,
    sql_session: &'a SqlSession,
    pub engine: &'a LazyEngine,
    session: &'a Session,
    parameters: &'a Parameters,
}

impl<'a> Execution<'a> {
    pub fn new(
        executor: &'a Executor,
        sql_session: &'a SqlSession,
        state: &'a SessionState,
        session: &'a Session,
        parameters: &'a Parameters,
        cancellation: &'a Cancellation,
    ) -> Self {
        let Executor { metastore, engine, secrets, clock: _, dialect: _ } = executor;
        let files = FileReads::new(metastore, engine, cancellation, &state.zone);
        let tables = Tables::new(metastore, state, files, secrets);
        Self { metastore, tables, cancellation, executor, sql_session, engine, session, parameters }
    }

    pub fn query(&self, query: &ast::Query, sink: &mut dyn Sink) -> SqlResult<()> {
        let compiled = compile_query(query, &self.environment())?;
        sink.columns(&compiled.columns);
        let constant = compiled.literal_rows.as_ref().filter(|rows| rows.is_constant());
        if let Some([row]) = constant.and_then(LiteralRows::evaluate).as_deref() {
            return sink.row(row).map(drop);
        }
        self.connected(|connection| connection.query_blocks(&compiled, |block| sink.block(block)))
    }

    pub fn each_row(
        &self,
        query: &Compiled,
        visit: impl FnMut(Vec<Value>) -> SqlResult<ControlFlow<()>>,
    ) -> SqlResult<()> {
        let connection = self.engine.connect()?;
        let _running = self.cancellation.during_query(connection.interrupt_handle())?;
        connection.query(query, visit)
    }

    /// The columns of a query's result, without running it.
    pub fn columns_of(&self, query: &ast::Query) -> SqlResult<Vec<Field>> {
        Ok(compile_query(query, &self.environment())?.columns)
    }

    /// Stores rows that have the table's columns and meet its rules, and counts them.
    pub fn write_files(&self, transaction: &mut Transaction, rows: &Compiled) -> SqlResult<i64> {
        transaction.add_files(|layout, path| self.copy(rows, layout, path))
    }

    /// Likewise for change data, which has `_change_type` after the table's columns.
    pub fn write_changes(&self, transaction: &mut Transaction, rows: &Compiled) -> SqlResult<i64> {
        transaction.add_changes(|layout, path| self.copy(rows, layout, path))
    }

    /// Makes the statement's one change to a table.
    pub fn commit(&self, transaction: Transaction, operation: Operation) -> Result<(), Abort> {
        self.cancellation.change(|| {
            match transaction.by(self.metastore.caller()).commit(operation)? {
                Commit::Done => Ok(()),
                Commit::Conflict => Err(Abort::Conflict),
            }
        })
    }

    pub fn target(&self, name: &ast::Name) -> SqlResult<Target> {
        let parts = resolve_name(name, &self.environment())?;
        self.tables.target(&parts).map_err(|error| error.at(name.span))
    }

    pub fn catalog_name(&self, name: &ast::Name) -> SqlResult<Name> {
        self.tables.catalog_name(&resolve_name(name, &self.environment())?)
    }

    pub fn schema_name(&self, name: &ast::Name) -> SqlResult<SchemaName> {
        self.tables.schema_name(&resolve_name(name, &self.environment())?)
    }

    pub fn table_name(&self, name: &ast::Name) -> SqlResult<TableName> {
        self.tables.table_name(&resolve_name(name, &self.environment())?)
    }

    /// Makes the statement's one change to its session.
    pub fn change_session(
        &self,
        edit: impl FnOnce(&mut SessionState) -> SqlResult<()>,
    ) -> SqlResult<()> {
        self.cancellation.change(|| self.sql_session.change(edit))
    }

    pub fn edit_session<T>(&self, edit: impl FnOnce(&mut SessionState) -> T) -> SqlResult<()> {
        self.change_session(|state| {
            edit(state);
            Ok(())
        })
    }

    /// The same attempt, for a statement within this one.
    pub fn with_parameters<'b>(&'b self, parameters: &'b Parameters) -> Execution<'b> {
        Execution::new(
            self.executor,
            self.sql_session,
            self.tables.session,
            self.session,
            parameters,
            self.cancellation,
        )
    }

    /// With `IDENTIFIER(…)` evaluated.
    pub fn name_parts(&self, name: &ast::Name) -> SqlResult<Vec<String>> {
        resolve_name(name, &self.environment())
    }

    fn copy(&self, rows: &Compiled, layout: &FileLayout, path: &Path) -> SqlResult<WrittenFiles> {
        if small_file::write(rows, layout, path)? {
            return Ok(vec![(path.into(), Vec::new())]);
        }
        self.connected(|connection| connection.write_files(rows, layout, path))
    }

    /// Runs a query that a cancel can stop.
    pub fn connected<T>(&self, query: impl FnOnce(&Connection) -> SqlResult<T>) -> SqlResult<T> {
        let connection = self.engine.connect()?;
        let _running = self.cancellation.during_query(connection.interrupt_handle())?;
        query(&connection)
    }

    pub fn environment(&self) -> Environment<'_> {
        Environment { catalog: &self.tables, session: self.session, parameters: self.parameters }
    }
}
