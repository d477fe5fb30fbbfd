//! Rows in memory to a Parquet file, by way of a temporary table.

use std::ffi::CStr;
use std::path::Path;
use std::ptr;

use libduckdb_sys as ffi;
use minilake_compiler::physical::{identifier, string_literal, type_sql};
use minilake_values::{Field, SqlError, SqlResult, Value};

use crate::connection::Connection;
use crate::logical::Logical;
use crate::rows::Chunk;
use crate::write::write_column;

const TABLE: &CStr = c"batch";

impl Connection {
    /// Writes a new file that a scan reads back as these rows. There is at least one column.
    pub fn write_values(
        &self,
        columns: &[Field],
        rows: &[Vec<Value>],
        path: &Path,
    ) -> SqlResult<()> {
        let table = TABLE.to_string_lossy();
        let define = |it: &Field| format!("{} {}", identifier(&it.name), type_sql(&it.ty));
        let definitions = columns.iter().map(define).collect::<Vec<_>>().join(", ");
        self.configure(&format!("CREATE OR REPLACE TEMP TABLE {table} ({definitions})"))?;
        self.append(columns, rows)?;
        let path = string_literal(&path.to_string_lossy());
        self.configure(&format!("COPY {table} TO {path} (FORMAT parquet); DROP TABLE {table}"))
    }

    fn append(&self, columns: &[Field], rows: &[Vec<Value>]) -> SqlResult<()> {
        let types: Vec<Logical> = columns.iter().map(|column| Logical::of(&column.ty)).collect();
        let mut handles: Vec<_> = types.iter().map(|ty| ty.0).collect();
        let mut appender = Appender(ptr::null_mut());
        // SAFETY: a chunk has the table's types and room for a vector's worth of rows, and each
        // handle's wrapper frees it.
        unsafe {
            let (raw, table) = (self.raw(), TABLE.as_ptr());
            succeed(ffi::duckdb_appender_create(raw, ptr::null(), table, &mut appender.0))?;
            for rows in rows.chunks(ffi::duckdb_vector_size() as usize) {
                let width = handles.len() as u64;
                let chunk = Chunk(ffi::duckdb_create_data_chunk(handles.as_mut_ptr(), width));
                for (index, column) in columns.iter().enumerate() {
                    let values: Vec<&Value> = rows.iter().map(|row| &row[index]).collect();
                    let vector = ffi::duckdb_data_chunk_get_vector(chunk.0, index as u64);
                    write_column(vector, &values, &column.ty)?;
                }
                ffi::duckdb_data_chunk_set_size(chunk.0, rows.len() as u64);
                succeed(ffi::duckdb_append_data_chunk(appender.0, chunk.0))?;
            }
            succeed(ffi::duckdb_appender_close(appender.0))
        }
    }
}

struct Appender(ffi::duckdb_appender);

impl Drop for Appender {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, or null.
        unsafe { ffi::duckdb_appender_destroy(&mut self.0) };
    }
}

fn succeed(state: ffi::duckdb_state) -> SqlResult<()> {
    match state {
        ffi::DuckDBSuccess => Ok(()),
        _ => Err(SqlError::internal("The query engine did not take a batch of rows.")),
    }
}
