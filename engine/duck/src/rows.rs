//! A query's result, which gives its rows a chunk at a time.

use std::ops::ControlFlow;

use libduckdb_sys as ffi;
use minilake_values::{SqlError, SqlResult, Type};

use crate::connection::Prepared;
use crate::{Block, failure};

pub(crate) struct Rows {
    pub result: ffi::duckdb_result,
    /// That of a stream, which is freed after it.
    _statement: Option<Prepared>,
}

pub(crate) struct Chunk(pub ffi::duckdb_data_chunk);

impl Rows {
    pub fn empty(statement: Option<Prepared>) -> Self {
        // SAFETY: all zeroes is how the C API itself spells a result that holds nothing.
        Self { result: unsafe { std::mem::zeroed() }, _statement: statement }
    }

    /// `types` are those of the query's columns.
    pub fn each_block(
        mut self,
        types: &[Type],
        explain: &dyn Fn(&str) -> SqlError,
        mut visit: impl FnMut(&Block) -> SqlResult<ControlFlow<()>>,
    ) -> SqlResult<()> {
        while let Some(chunk) = self.next_chunk() {
            // SAFETY: a fetched chunk is flat, and has a column for each of `types`.
            if visit(&unsafe { Block::new(&chunk, types) }?)?.is_break() {
                return Ok(());
            }
        }
        self.error().map_or(Ok(()), |why| Err(explain(&why)))
    }

    pub fn error(&mut self) -> Option<String> {
        // SAFETY: the text is copied while the result lives.
        unsafe {
            let error = ffi::duckdb_result_error(&mut self.result);
            (!error.is_null()).then(|| failure::text(error))
        }
    }

    fn next_chunk(&mut self) -> Option<Chunk> {
        if self.error().is_some() {
            return None;
        }
        // SAFETY: the result has not failed.
        let chunk = unsafe { ffi::duckdb_fetch_chunk(self.result) };
        (!chunk.is_null()).then(|| Chunk(chunk))
    }
}

impl Drop for Rows {
    fn drop(&mut self) {
        // SAFETY: the result is ours, or empty.
        unsafe { ffi::duckdb_destroy_result(&mut self.result) }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: the chunk is ours, whether fetched or created.
        unsafe { ffi::duckdb_destroy_data_chunk(&mut self.0) }
    }
}
