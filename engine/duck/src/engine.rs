//! The one DuckDB database of a process. It holds no data: tables are files.

use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::Arc;

use libduckdb_sys as ffi;
use minilake_compiler::physical::{string_literal, without_wildcards};
use minilake_values::{SqlError, SqlResult};

use crate::Connection;
use crate::callback::Callbacks;

pub struct Engine {
    database: ffi::duckdb_database,
    callbacks: Arc<Callbacks>,
}

// SAFETY: DuckDB allows any thread to connect to a database.
unsafe impl Send for Engine {}
unsafe impl Sync for Engine {}

const OPTIONS: [(&CStr, &CStr); 4] = [
    (c"autoinstall_known_extensions", c"false"),
    (c"autoload_known_extensions", c"false"),
    (c"allow_persistent_secrets", c"false"),
    // There is no stored state that a failed query could have left half changed.
    (c"disable_database_invalidation", c"true"),
];

/// Only a connection has this setting, so it alone stays unlocked.
pub(crate) const STREAM_BUFFER: &str = "max_streaming_buffer_size";

impl Engine {
    /// Queries can reach no file outside `storage` and the `allowed` folders. Past `memory_limit`
    /// bytes they spill to `storage`, or fail.
    pub fn open(storage: &Path, allowed: &[PathBuf], memory_limit: u64) -> SqlResult<Self> {
        let engine = Self { database: open_in_memory()?, callbacks: Arc::default() };
        let folder = |path: &Path| string_literal(&path.to_string_lossy());
        // DuckDB checks a scan's path as it is written, before it expands it as a pattern.
        let as_pattern = |path: &Path| string_literal(&without_wildcards(&path.to_string_lossy()));
        let roots = allowed.iter().map(PathBuf::as_path).chain([storage]);
        let roots: Vec<_> = roots.flat_map(|root| [folder(root), as_pattern(root)]).collect();
        let settings = [
            "TimeZone = 'UTC'".to_owned(),
            // The compiler has its own limits, and a plan within them nests deeper than the default.
            "max_expression_depth = 100000".to_owned(),
            format!("memory_limit = '{memory_limit}B'"),
            format!("temp_directory = {}", folder(&storage.join("spill"))),
            format!("allowed_directories = [{}]", roots.join(", ")),
            "enable_external_access = false".to_owned(),
            format!("allowed_configs = ['{STREAM_BUFFER}']"),
            "lock_configuration = true".to_owned(),
        ];
        engine
            .connect()?
            .configure(&settings.map(|setting| format!("SET GLOBAL {setting};")).concat())?;
        Ok(engine)
    }

    /// Cheap: take one for each statement.
    pub fn connect(&self) -> SqlResult<Connection> {
        let mut connection = ptr::null_mut();
        // SAFETY: the database is open, and a connection keeps it alive from here on.
        if unsafe { ffi::duckdb_connect(self.database, &mut connection) } != ffi::DuckDBSuccess {
            return Err(SqlError::internal("Cannot connect to the query engine."));
        }
        Ok(Connection::new(connection, Arc::clone(&self.callbacks)))
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // SAFETY: the handle is ours and is not used again.
        unsafe { ffi::duckdb_close(&mut self.database) }
    }
}

fn open_in_memory() -> SqlResult<ffi::duckdb_database> {
    let (mut config, mut database, mut error) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
    // SAFETY: every pointer is either filled in by the call before, or is a C string constant.
    unsafe {
        ffi::duckdb_create_config(&mut config);
        for (name, value) in OPTIONS {
            ffi::duckdb_set_config(config, name.as_ptr(), value.as_ptr());
        }
        let state = ffi::duckdb_open_ext(ptr::null(), &mut database, config, &mut error);
        ffi::duckdb_destroy_config(&mut config);
        if state == ffi::DuckDBSuccess {
            return Ok(database);
        }
        let why = crate::failure::text(error);
        ffi::duckdb_free(error.cast());
        Err(SqlError::internal(format!("Cannot start the query engine: {why}")))
    }
}
