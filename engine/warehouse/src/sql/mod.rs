//! Runs one statement: text in, a change to the catalog or rows out.
//!
//! **Invariant:** a statement makes at most one change, as its last step, so one that fails or is
//! cancelled has changed nothing.

mod authorize;
mod cancellation;
mod check;
mod commands;
mod ddl;
mod delta;
mod dialect;
mod execution;
mod external;
mod files;
mod grants;
mod information_schema;
mod introspection;
mod parameters;
mod secrets;
mod session;
mod settings;
mod single_row;
mod stored;
mod tables;
mod variables;
mod write;

use std::ops::ControlFlow;
use std::sync::Arc;

use minilake_catalog::Metastore;
use minilake_core::{Caller, Clock};
use minilake_duck::Block;
use minilake_syntax::ast::Statement;
use minilake_values::{Field, Session, SqlError, SqlResult, Value};

pub(crate) use self::cancellation::Cancellation;
pub use self::check::{Checked, Depth};
pub use self::dialect::Dialect;
use self::execution::Execution;
pub(crate) use self::introspection::spelling::string_literal;
pub use self::parameters::Parameter;
pub(crate) use self::secrets::SecretReads;
pub use self::session::{SessionState, SqlSession};
pub(crate) use self::settings::is_setting;
use crate::lazy_engine::LazyEngine;

/// How often a statement runs again because other writers keep changing what it read.
const MAX_ATTEMPTS: usize = 20;

/// A statement, and what it is to be run with.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub caller: Caller,
    pub text: String,
    pub catalog: Option<String>,
    pub schema: Option<String>,
    pub parameters: Vec<Parameter>,
    /// Stands in for `catalog` and `schema`. Without one, the statement has a session to itself.
    pub session: Option<Arc<SqlSession>>,
}

/// Where a statement's result goes. Each result format is one of these.
pub(crate) trait Sink {
    /// Called once, before any row, unless the statement has no result.
    fn columns(&mut self, columns: &[Field]);

    /// `Break` stops the query.
    fn row(&mut self, values: &[Value]) -> SqlResult<ControlFlow<()>>;

    /// Many rows, which a format may take faster than one by one.
    fn block(&mut self, block: &Block) -> SqlResult<ControlFlow<()>> {
        block.each_row(|row| self.row(&row))
    }

    /// The result's row is an order to the driver, to move a file.
    fn mark_as_transfer(&mut self) {}
}

#[derive(Clone)]
pub(crate) struct Executor {
    pub metastore: Arc<Metastore>,
    pub engine: Arc<LazyEngine>,
    pub clock: Clock,
    pub dialect: Dialect,
    pub secrets: Arc<SecretReads>,
}

/// Why one attempt at a statement did not succeed.
enum Abort {
    /// Another writer got there first.
    Conflict,
    Failed(SqlError),
}

impl Executor {
    pub fn execute(
        &self,
        request: &Request,
        cancellation: &Cancellation,
        sink: &mut dyn Sink,
    ) -> SqlResult<()> {
        let statement = self.dialect.parse(&request.text)?;
        self.retry(request, cancellation, sink, |run, sink| statement.attempt(run, sink))
    }

    /// Runs nothing and changes nothing.
    pub fn check(&self, request: &Request) -> SqlResult<Checked> {
        let statement = self.dialect.parse(&request.text)?;
        let (cancellation, mut unused) = (Cancellation::default(), check::Header::default());
        self.retry(request, &cancellation, &mut unused, |run, _| Ok(statement.check(run)?))
    }

    /// Makes attempts in the request's session until one meets no other writer.
    fn retry<T>(
        &self,
        request: &Request,
        cancellation: &Cancellation,
        sink: &mut dyn Sink,
        attempt: impl Fn(&Execution, &mut dyn Sink) -> Result<T, Abort>,
    ) -> SqlResult<T> {
        let sql_session = self.session(request)?;
        let state = sql_session.state();
        let session = Session {
            user: request.caller.name.clone(),
            groups: request.caller.groups.clone(),
            catalog: state.schema.catalog.to_string(),
            schema: state.schema.schema.to_string(),
            zone: state.zone.clone(),
            now: self.clock.now_micros(),
        };
        let parameters = parameters::bind(&request.parameters, &session)?;
        let metastore = Arc::new(self.metastore.acting_as(request.caller.clone()));
        let acting = Self { metastore, secrets: self.secrets.afresh(), ..self.clone() };
        let sink = &mut acting.secrets.redacting(sink);
        for _ in 0..MAX_ATTEMPTS {
            let execution =
                Execution::new(&acting, &sql_session, &state, &session, &parameters, cancellation);
            match attempt(&execution, sink) {
                Ok(outcome) => return Ok(outcome),
                Err(Abort::Failed(error)) => return Err(acting.secrets.redact_error(error)),
                Err(Abort::Conflict) => {}
            }
        }
        let message = "ConcurrentWriteException: other statements kept changing the table while \
                       this one ran. Run it again.";
        Err(SqlError::new("DELTA_CONCURRENT_WRITE", message))
    }

    /// `catalog` and `schema` act as `USE` does, so what they name must exist.
    pub fn session(&self, request: &Request) -> SqlResult<Arc<SqlSession>> {
        if let Some(session) = &request.session {
            return Ok(Arc::clone(session));
        }
        let catalog = request.catalog.clone().unwrap_or_else(|| self.metastore.default_catalog());
        let session = SqlSession::new(Some(&catalog), request.schema.as_deref());
        let name = &session.state().schema;
        if request.schema.is_some() {
            self.metastore.schema(name)?;
        } else if request.catalog.is_some() {
            self.metastore.catalog(&name.catalog)?;
        }
        Ok(Arc::new(session))
    }
}

fn attempt(run: &Execution, statement: &Statement, sink: &mut dyn Sink) -> Result<(), Abort> {
    authorize::statement(run, statement)?;
    run.tables.secrets.begin(statement);
    match statement {
        Statement::Access(access) => grants::run(run, access, sink)?,
        Statement::Query(query) => run.query(query, sink)?,
        Statement::Introspection(statement) => introspection::run(run, statement, sink)?,
        Statement::Ddl(ddl) => ddl::run(run, ddl, sink)?,
        Statement::Delta(command) => delta::run(run, command, sink)?,
        Statement::External(statement) => external::run(run, statement, sink)?,
        Statement::Files(statement) => files::run(run, statement, sink)?,
        Statement::Session(command) => commands::run(run, command, sink)?,
        Statement::Insert(insert) => write::insert(run, insert, sink)?,
        Statement::Modify(modify) => write::modify(run, modify, sink)?,
        Statement::Merge(merge) => write::merge(run, merge, sink)?,
        Statement::Truncate(table) => write::truncate(run, table)?,
    }
    Ok(())
}

impl<E: Into<SqlError>> From<E> for Abort {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}
