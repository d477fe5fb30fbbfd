//! Runs one statement at a time.

mod passthrough;

use std::ffi::CString;
use std::ops::ControlFlow;
use std::path::Path;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use libduckdb_sys as ffi;
use minilake_compiler::Compiled;
use minilake_compiler::physical::{identifier, string_literal};
use minilake_values::{SqlError, SqlResult, Type, Value};

pub use self::passthrough::Passthrough;
use crate::Block;
use crate::callback::{Callbacks, Lease};
use crate::engine::STREAM_BUFFER;
use crate::failure::{self, translate};
use crate::rows::Rows;

pub struct Connection {
    handle: Arc<Handle>,
    callbacks: Arc<Callbacks>,
}

/// Stops a connection's statement from another thread. Harmless once the statement has ended.
#[derive(Clone)]
pub struct Interrupt(Arc<Handle>);

struct Handle {
    raw: ffi::duckdb_connection,
    /// Kernels look at this between rows, as DuckDB looks only between batches.
    interrupted: Arc<AtomicBool>,
}

// SAFETY: DuckDB locks a connection while it is used, and `duckdb_interrupt` only sets a flag.
unsafe impl Send for Handle {}
unsafe impl Sync for Handle {}

impl Connection {
    pub(crate) fn new(raw: ffi::duckdb_connection, callbacks: Arc<Callbacks>) -> Self {
        Self { handle: Arc::new(Handle { raw, interrupted: Arc::default() }), callbacks }
    }

    pub fn interrupt_handle(&self) -> Interrupt {
        Interrupt(Arc::clone(&self.handle))
    }

    /// Gives each row to `visit` as it is produced, until that breaks or fails.
    pub fn query(
        &self,
        compiled: &Compiled,
        mut visit: impl FnMut(Vec<Value>) -> SqlResult<ControlFlow<()>>,
    ) -> SqlResult<()> {
        self.query_blocks(compiled, |block| block.each_row(&mut visit))
    }

    /// Likewise, many rows at a time.
    pub fn query_blocks(
        &self,
        compiled: &Compiled,
        visit: impl FnMut(&Block) -> SqlResult<ControlFlow<()>>,
    ) -> SqlResult<()> {
        let lease = self.lease(compiled)?;
        let types: Vec<Type> = compiled.columns.iter().map(|column| column.ty.clone()).collect();
        let (sql, explain) =
            (compiled.sql(lease.first_handle()), |why: &str| translate(why, &lease));
        let rows = match compiled.is_one_block {
            true => self.run_whole(&sql)?,
            false => self.start_stream(&sql, &explain)?,
        };
        rows.each_block(&types, &explain, visit)
    }

    /// Writes the rows to a new Parquet file under the columns' names, and counts them.
    pub fn write_parquet(&self, compiled: &Compiled, path: &Path) -> SqlResult<u64> {
        self.copy(compiled, path, "")
    }

    /// `options` are further ones for `COPY`, each after a comma.
    pub(crate) fn copy(&self, compiled: &Compiled, path: &Path, options: &str) -> SqlResult<u64> {
        let lease = self.lease(compiled)?;
        let names: Vec<String> =
            compiled.columns.iter().map(|column| identifier(&column.name)).collect();
        let sql = format!(
            "COPY (SELECT * FROM ({}) AS t({})) TO {} (FORMAT parquet, COMPRESSION snappy{options})",
            compiled.sql(lease.first_handle()),
            names.join(", "),
            string_literal(&path.to_string_lossy()),
        );
        let mut count = 0;
        self.run_whole(&sql)?.each_block(
            &[Type::BigInt],
            &|why| translate(why, &lease),
            |block| {
                count = block.values(0).iter().map(|it| it.int().unsigned_abs()).sum();
                Ok(ControlFlow::Continue(()))
            },
        )?;
        Ok(count)
    }

    pub(crate) fn raw(&self) -> ffi::duckdb_connection {
        self.handle.raw
    }

    pub(crate) fn configure(&self, sql: &str) -> SqlResult<()> {
        let failed = |why| Err(SqlError::internal(format!("The query engine failed: {why}")));
        self.run_whole(sql)?.error().map_or(Ok(()), failed)
    }

    fn lease(&self, compiled: &Compiled) -> SqlResult<Lease<'_>> {
        self.callbacks.lease(self.handle.raw, &compiled.kernels, &self.handle.interrupted)
    }

    fn stream(
        &self,
        sql: &str,
        types: &[Type],
        explain: &dyn Fn(&str) -> SqlError,
        mut visit: impl FnMut(Vec<Value>) -> SqlResult<ControlFlow<()>>,
    ) -> SqlResult<()> {
        let rows = self.start_stream(sql, explain)?;
        rows.each_block(types, explain, |block| block.each_row(&mut visit))
    }

    /// Binds the query once, where a stream binds it twice, but keeps all its rows in memory.
    fn run_whole(&self, sql: &str) -> SqlResult<Rows> {
        let (sql, mut rows) = (c_string(sql)?, Rows::empty(None));
        // SAFETY: the connection is open, and `Rows` frees the result.
        unsafe { ffi::duckdb_query(self.handle.raw, sql.as_ptr(), &mut rows.result) };
        Ok(rows)
    }

    fn start_stream(&self, sql: &str, explain: &dyn Fn(&str) -> SqlError) -> SqlResult<Rows> {
        // DuckDB refills its buffer only once that is empty. With a large one, it and we take turns.
        // That is only slower, and a cancel that lands here is repeated, so a failure is let pass.
        self.configure(&format!("SET {STREAM_BUFFER} = '256KB'")).ok();
        let statement = self.prepare(sql, explain)?;
        let (raw, mut rows) = (statement.0, Rows::empty(Some(statement)));
        // SAFETY: the statement was prepared, and `Rows` frees the result.
        unsafe { ffi::duckdb_execute_prepared_streaming(raw, &mut rows.result) };
        Ok(rows)
    }

    fn prepare(&self, sql: &str, explain: &dyn Fn(&str) -> SqlError) -> SqlResult<Prepared> {
        let (sql, mut statement) = (c_string(sql)?, Prepared(ptr::null_mut()));
        // SAFETY: the connection is open, and `Prepared` frees the handle.
        unsafe {
            match ffi::duckdb_prepare(self.handle.raw, sql.as_ptr(), &mut statement.0) {
                ffi::DuckDBSuccess => Ok(statement),
                _ => Err(explain(&failure::text(ffi::duckdb_prepare_error(statement.0)))),
            }
        }
    }
}

impl Interrupt {
    pub fn interrupt(&self) {
        self.0.interrupted.store(true, Ordering::Relaxed);
        // SAFETY: the connection stays open for as long as its handle is shared.
        unsafe { ffi::duckdb_interrupt(self.0.raw) }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this was the last user of the connection.
        unsafe { ffi::duckdb_disconnect(&mut self.raw) }
    }
}

pub(crate) struct Prepared(ffi::duckdb_prepared_statement);

impl Drop for Prepared {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, or null.
        unsafe { ffi::duckdb_destroy_prepare(&mut self.0) }
    }
}

fn c_string(sql: &str) -> SqlResult<CString> {
    CString::new(sql).map_err(|_| SqlError::not_implemented("a stored name that holds a NUL"))
}
