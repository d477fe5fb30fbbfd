//! DuckDB, opened at the first sign of SQL. That takes longer, and more memory, than all the rest
//! of a start, and a client of the REST API alone never needs it.

use std::path::PathBuf;
use std::sync::{Arc, Once, OnceLock};
use std::thread;

use minilake_duck::{Connection, Engine};
use minilake_values::{SqlError, SqlResult};

pub(crate) struct LazyEngine {
    storage: PathBuf,
    allowed: Vec<PathBuf>,
    memory_limit: u64,
    warming: Once,
    engine: OnceLock<SqlResult<Engine>>,
}

impl LazyEngine {
    /// Queries can reach no file outside `storage` and the `allowed` folders.
    pub fn new(storage: PathBuf, allowed: Vec<PathBuf>, memory_limit: u64) -> Arc<Self> {
        let (warming, engine) = (Once::new(), OnceLock::new());
        Arc::new(Self { storage, allowed, memory_limit, warming, engine })
    }

    /// Begins to open it in the background. If no thread can be had, the first query opens it.
    pub fn warm_up(self: &Arc<Self>) {
        self.warming.call_once(|| {
            let opener = Arc::clone(self);
            thread::Builder::new().name("duckdb".into()).spawn(move || drop(opener.connect())).ok();
        });
    }

    pub fn connect(&self) -> SqlResult<Connection> {
        let open = || Engine::open(&self.storage, &self.allowed, self.memory_limit);
        self.engine.get_or_init(open).as_ref().map_err(Clone::clone)?.connect()
    }

    /// Waits for an opening that is under way, and lets no other begin. A process must not exit
    /// while DuckDB opens: its static objects would be freed under it.
    pub fn close(&self) {
        self.engine.get_or_init(|| Err(SqlError::internal("The server is stopping.")));
    }
}
