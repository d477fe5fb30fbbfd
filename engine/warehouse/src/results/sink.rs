//! Cuts a statement's rows into chunks, and stops the query at the first limit.

use std::fs::File;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::thread::{self, JoinHandle};

use minilake_duck::Block;
use minilake_storage::Storage;
use minilake_values::{Field, SqlError, SqlResult, Type, Value, Zone};

use super::arrow::ArrowStream;
use super::text::{Csv, JsonArray};
use super::{Chunk, Delivery, Disposition, Encoder, Format, Place, ResultSet};
use crate::Failure;
use crate::sql::Sink;

/// Databricks fails an inline result of more than 25 MiB.
const MAX_INLINE_BYTES: usize = 25 << 20;
/// Databricks allows ten times this, which an endless query would take from a laptop's disk.
pub(crate) const MAX_LINKED_BYTES: usize = 10 << 30;
/// Bounds what one request for a chunk allocates when rows are tiny.
const INLINE_CHUNK_ROWS: usize = 200_000;
const LINKED_CHUNK_BYTES: usize = 8 << 20;
/// A driver that fetches a few rows at a time has their chunk read each time.
const BATCHED_CHUNK_BYTES: usize = 2 << 20;
/// Larger blocks go row by row, so that a chunk never ends far past its size.
const MAX_BLOCK_BYTES: usize = 4 << 20;
/// A result up to this size is not worth a file, nor a second request.
const SMALL_BYTES: usize = 1 << 20;

pub(crate) struct ResultSink<'a> {
    delivery: Delivery,
    zone: Zone,
    storage: &'a Storage,
    result: ResultSet,
    encoder: Option<Box<dyn Encoder>>,
    total: Count,
    /// What the encoder holds.
    pending: Count,
    /// The last chunk goes to disk while the next is encoded.
    writing: Option<JoinHandle<io::Result<()>>>,
}

#[derive(Default, Clone, Copy)]
struct Count {
    rows: usize,
    bytes: usize,
}

impl<'a> ResultSink<'a> {
    /// Timestamps are spelled in `zone`.
    pub fn new(delivery: Delivery, zone: Zone, storage: &'a Storage) -> Self {
        let result =
            ResultSet { format: delivery.format, zone: Some(zone.clone()), ..ResultSet::default() };
        let (total, pending) = Default::default();
        Self { delivery, zone, storage, result, encoder: None, total, pending, writing: None }
    }

    pub fn finish(mut self) -> Result<ResultSet, Failure> {
        if self.is_too_large_for_inline() {
            let message = format!(
                "Inline byte limit exceeded. A statement executed with disposition=INLINE can \
                 have a result of at most {MAX_INLINE_BYTES} bytes. Use EXTERNAL_LINKS."
            );
            return Err(Failure { message, sql_state: None });
        }
        if matches!(self.delivery.format, Format::Batches(_)) && self.encoder.is_none() {
            // Drivers want a column even of a statement that has no result.
            self.result.columns = vec![Field::new("Result", Type::String)];
        }
        self.end_chunk()
            .and_then(|()| self.finish_writing())
            .map_err(|error| Failure::new(&error, ""))?;
        self.result.is_linked = self.delivery.disposition == Disposition::Links || self.spills();
        Ok(self.result)
    }

    fn is_inline(&self) -> bool {
        self.delivery.disposition == Disposition::Inline
    }

    fn is_too_large_for_inline(&self) -> bool {
        self.is_inline() && self.total.bytes > MAX_INLINE_BYTES
    }

    fn spills(&self) -> bool {
        !self.is_inline() && self.total.bytes > SMALL_BYTES
    }

    fn is_chunk_full(&self) -> bool {
        match self.delivery.format {
            Format::Batches(_) => self.pending.bytes >= BATCHED_CHUNK_BYTES,
            _ if self.is_inline() => self.pending.rows >= INLINE_CHUNK_ROWS,
            _ => self.pending.bytes >= LINKED_CHUNK_BYTES,
        }
    }

    /// Takes note of what the encoder has accepted.
    fn count(&mut self, rows: usize, bytes: usize) -> SqlResult<ControlFlow<()>> {
        for count in [&mut self.total, &mut self.pending] {
            count.rows += rows;
            count.bytes += bytes;
        }
        if self.is_too_large_for_inline() {
            return Ok(ControlFlow::Break(()));
        }
        if self.total.bytes > MAX_LINKED_BYTES {
            return Err(SqlError::not_implemented("a result of more than 10 GiB"));
        }
        if self.is_chunk_full() {
            self.end_chunk()?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn end_chunk(&mut self) -> SqlResult<()> {
        let row_count = std::mem::take(&mut self.pending).rows;
        let Some(encoder) = self.encoder.as_mut().filter(|_| row_count > 0) else { return Ok(()) };
        let mut bytes = encoder.take()?;
        let (row_offset, byte_count) = (self.result.row_count(), bytes.len());
        let place = if self.spills() {
            self.spill(bytes)?
        } else {
            bytes.shrink_to_fit();
            Place::Memory(bytes)
        };
        self.result.chunks.push(Chunk { row_offset, row_count, byte_count, place });
        Ok(())
    }

    fn spill(&mut self, bytes: Vec<u8>) -> SqlResult<Place> {
        self.finish_writing()?;
        let folder = match &mut self.result.folder {
            Some(folder) => folder,
            none => none.insert(self.storage.scratch().map_err(cannot_write)?),
        };
        let path = folder.path().join(self.result.chunks.len().to_string());
        let mut file = File::create(&path).map_err(cannot_write)?;
        let writer = thread::Builder::new().name("result".into());
        self.writing = Some(writer.spawn(move || file.write_all(&bytes)).map_err(cannot_write)?);
        Ok(Place::File(path))
    }

    fn finish_writing(&mut self) -> SqlResult<()> {
        let Some(writer) = self.writing.take() else { return Ok(()) };
        writer.join().map_err(|_| cannot_write("its thread failed"))?.map_err(cannot_write)
    }
}

impl Sink for ResultSink<'_> {
    fn columns(&mut self, columns: &[Field]) {
        self.result.columns = columns.to_vec();
        let (columns, zone) = (columns.to_vec(), self.zone.clone());
        self.encoder = Some(match self.delivery.format {
            Format::JsonArray => Box::new(JsonArray::new(columns, zone)),
            format @ (Format::ArrowStream | Format::Batches(_)) => {
                Box::new(ArrowStream::new(columns, format, zone))
            }
            Format::Csv => Box::new(Csv::new(columns, zone)),
        });
    }

    fn mark_as_transfer(&mut self) {
        self.result.is_transfer = true;
    }

    fn row(&mut self, values: &[Value]) -> SqlResult<ControlFlow<()>> {
        let encoder = self.encoder.as_mut();
        let encoder =
            encoder.ok_or_else(|| SqlError::internal("A row came before its columns."))?;
        let room = self.delivery.byte_limit.map_or(usize::MAX, |limit| limit - self.total.bytes);
        let is_wanted = self.delivery.row_limit != Some(self.total.rows);
        let Some(bytes) = (if is_wanted { encoder.push(values, room)? } else { None }) else {
            self.result.truncated = true;
            return Ok(ControlFlow::Break(()));
        };
        self.count(1, bytes)
    }

    fn block(&mut self, block: &Block) -> SqlResult<ControlFlow<()>> {
        let Delivery { row_limit, byte_limit, .. } = self.delivery;
        let rows = block.row_count();
        // A limit cuts between two rows.
        if byte_limit.is_none()
            && row_limit.is_none_or(|limit| self.total.rows + rows <= limit)
            && let Some(encoder) = &mut self.encoder
            && let Some(bytes) = encoder.push_block(block, MAX_BLOCK_BYTES)?
        {
            return self.count(rows, bytes);
        }
        block.each_row(|row| self.row(&row))
    }
}

fn cannot_write(cause: impl std::fmt::Display) -> SqlError {
    SqlError::internal(format!("Cannot write the result to disk: {cause}."))
}
