//! A statement's rows, encoded chunk by chunk in the format that the caller asked for.
//!
//! **Invariant:** a result that is fetched by links never has more than two chunks in memory. The
//! others are files in a scratch folder, which goes when the result is dropped.

mod arrow;
mod batches;
mod cell;
mod hive;
mod sink;
mod text;

use std::fs::File;
use std::path::PathBuf;

use minilake_core::{ApiError, ApiResult};
use minilake_duck::Block;
use minilake_values::{Field, SqlResult, Value, Zone};
use tempfile::TempDir;

pub(crate) use self::arrow::array;
pub use self::batches::{Batch, Batching, NativeTypes};
pub(crate) use self::sink::{MAX_LINKED_BYTES, ResultSink};

/// How the caller wants a result.
#[derive(Debug, Clone, Copy, Default)]
pub struct Delivery {
    pub format: Format,
    pub disposition: Disposition,
    pub row_limit: Option<usize>,
    pub byte_limit: Option<usize>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    JsonArray,
    ArrowStream,
    Csv,
    /// For Thrift's drivers.
    Batches(Batching),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Disposition {
    #[default]
    Inline,
    Links,
    /// Inline if the result is small.
    Either,
}

#[derive(Debug, Default)]
pub struct ResultSet {
    pub format: Format,
    /// Whether its chunks are fetched by links, and not in the API's answers.
    pub is_linked: bool,
    /// None for DDL.
    pub columns: Vec<Field>,
    /// None when there are no rows.
    pub chunks: Vec<Chunk>,
    /// Whether the caller's limits cut rows off.
    pub truncated: bool,
    /// Whether its row is an order to the driver, from `PUT`, `GET` or `REMOVE`.
    pub is_transfer: bool,
    /// That of its timestamps.
    zone: Option<Zone>,
    folder: Option<TempDir>,
}

/// A complete document of the result's format.
#[derive(Debug)]
pub struct Chunk {
    pub row_offset: usize,
    pub row_count: usize,
    pub byte_count: usize,
    place: Place,
}

#[derive(Debug)]
enum Place {
    Memory(Vec<u8>),
    File(PathBuf),
}

pub enum ChunkContent<'a> {
    Bytes(&'a [u8]),
    /// It stays readable even if the result is closed meanwhile.
    File(File),
}

/// Gathers the rows of one chunk after another.
trait Encoder {
    /// Adds a row and gives its size in bytes, unless that is more than `room`.
    fn push(&mut self, row: &[Value], room: usize) -> SqlResult<Option<usize>>;

    /// Likewise for a whole block. `None` leaves its rows to be pushed one by one.
    fn push_block(&mut self, _block: &Block, _room: usize) -> SqlResult<Option<usize>> {
        Ok(None)
    }

    /// The rows since the last call, of which there is at least one, as a complete document.
    fn take(&mut self) -> SqlResult<Vec<u8>>;
}

impl ResultSet {
    pub fn row_count(&self) -> usize {
        self.chunks.last().map_or(0, |chunk| chunk.row_offset + chunk.row_count)
    }

    pub fn byte_count(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.byte_count).sum()
    }

    /// Roughly the memory that keeping it takes.
    pub(crate) fn memory_size(&self) -> usize {
        let columns = self.columns.iter().map(|column| size_of::<Field>() + column.name.len());
        columns.sum::<usize>() + self.byte_count() - self.disk_size()
    }

    pub(crate) fn disk_size(&self) -> usize {
        if self.folder.is_some() { self.byte_count() } else { 0 }
    }
}

impl Chunk {
    pub fn content(&self) -> ApiResult<ChunkContent<'_>> {
        match &self.place {
            Place::Memory(bytes) => Ok(ChunkContent::Bytes(bytes)),
            Place::File(path) => File::open(path)
                .map(ChunkContent::File)
                .map_err(|cause| ApiError::internal(format!("{}: {cause}", path.display()))),
        }
    }

    /// The bytes of a chunk of an inline result.
    pub fn inline_bytes(&self) -> ApiResult<&[u8]> {
        match &self.place {
            Place::Memory(bytes) => Ok(bytes),
            Place::File(_) => Err(ApiError::internal("An inline result was written to disk.")),
        }
    }

    /// The rows of a chunk of an inline `JSON_ARRAY` result.
    pub fn rows(&self) -> ApiResult<Vec<Vec<Option<String>>>> {
        serde_json::from_slice(self.inline_bytes()?).map_err(ApiError::internal)
    }
}
