//! The rows that DuckDB hands over at once: as values, or as Arrow where that needs no values.

use std::ops::ControlFlow;
use std::sync::Arc;

use arrow_array::types::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type,
    Int64Type, TimestampMicrosecondType,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, PrimitiveArray, StringArray,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use libduckdb_sys as ffi;
use minilake_values::{SqlResult, Type, Value};

use crate::read::Reader;
use crate::rows::Chunk;

/// Of one column's strings. Arrow's offsets have 32 bits, and a block may hold more than that.
const MAX_TEXT_BYTES: usize = 16 << 20;

/// Up to 2,048 rows of a query's result.
pub struct Block<'a> {
    columns: Vec<Reader<'a>>,
    row_count: usize,
}

impl<'a> Block<'a> {
    /// # Safety
    /// `chunk` is flat, and has a column for each of `types`.
    pub(crate) unsafe fn new(chunk: &'a Chunk, types: &'a [Type]) -> SqlResult<Self> {
        // SAFETY: by the caller's promise. The readers cannot outlive the chunk that they borrow.
        unsafe {
            let reader = |(ty, at)| Reader::new(ffi::duckdb_data_chunk_get_vector(chunk.0, at), ty);
            Ok(Self {
                columns: types.iter().zip(0..).map(reader).collect::<SqlResult<_>>()?,
                row_count: ffi::duckdb_data_chunk_get_size(chunk.0) as usize,
            })
        }
    }

    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// Gives each row to `visit`, until that breaks or fails.
    pub fn each_row(
        &self,
        mut visit: impl FnMut(Vec<Value>) -> SqlResult<ControlFlow<()>>,
    ) -> SqlResult<ControlFlow<()>> {
        for row in 0..self.row_count {
            // SAFETY: the row is within the chunk.
            let values = self.columns.iter().map(|column| unsafe { column.get(row) });
            if visit(values.collect())?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    pub fn values(&self, column: usize) -> Vec<Value> {
        // SAFETY: each row is within the chunk.
        (0..self.row_count).map(|row| unsafe { self.columns[column].get(row) }).collect()
    }

    /// `None` for a column that must go by way of [`Block::values`]. A timestamp has no zone.
    pub fn arrow(&self, column: usize) -> Option<ArrayRef> {
        let column = &self.columns[column];
        // SAFETY: each type is read as its `layout`, which its reader has checked.
        unsafe {
            Some(match *column.ty {
                Type::Boolean => {
                    let flags = self.cells(column, |row| column.at::<u8>(row) != 0);
                    Arc::new(BooleanArray::new(flags.into(), self.nulls(column)))
                }
                Type::TinyInt => self.copied::<Int8Type>(column),
                Type::SmallInt => self.copied::<Int16Type>(column),
                Type::Int => self.copied::<Int32Type>(column),
                Type::BigInt => self.copied::<Int64Type>(column),
                Type::Float => self.copied::<Float32Type>(column),
                Type::Double => self.copied::<Float64Type>(column),
                Type::Date => self.copied::<Date32Type>(column),
                Type::Timestamp | Type::TimestampNtz => {
                    self.copied::<TimestampMicrosecondType>(column)
                }
                Type::Decimal(precision, scale) => {
                    let digits = self.cells(column, |row| column.digits(row));
                    let digits =
                        PrimitiveArray::<Decimal128Type>::new(digits.into(), self.nulls(column));
                    Arc::new(digits.with_precision_and_scale(precision, scale as i8).ok()?)
                }
                Type::Binary => Arc::new(self.bytes(column)?),
                Type::String | Type::Char(_) | Type::Varchar(_) => {
                    Arc::new(StringArray::try_from_binary(self.bytes(column)?).ok()?)
                }
                _ => return None,
            })
        }
    }

    fn nulls(&self, column: &Reader) -> Option<NullBuffer> {
        // SAFETY: each row is within the chunk.
        let is_present = |row| unsafe { column.is_present(row) };
        let mask = || NullBuffer::new(BooleanBuffer::collect_bool(self.row_count, is_present));
        column.has_nulls().then(mask).filter(|nulls| nulls.null_count() > 0)
    }

    /// The slot of a NULL holds anything at all, so it is never read.
    fn cells<T: Default>(&self, column: &Reader, read: impl Fn(usize) -> T) -> Vec<T> {
        // SAFETY: each row is within the chunk.
        let cell = |row| if unsafe { column.is_present(row) } { read(row) } else { T::default() };
        let rows = 0..self.row_count;
        if column.has_nulls() { rows.map(cell).collect() } else { rows.map(&read).collect() }
    }

    /// # Safety
    /// The column is held as `T` holds its values.
    unsafe fn copied<T: ArrowPrimitiveType>(&self, column: &Reader) -> ArrayRef {
        // SAFETY: by the caller's promise.
        let values = self.cells(column, |row| unsafe { column.at::<T::Native>(row) });
        Arc::new(PrimitiveArray::<T>::new(values.into(), self.nulls(column)))
    }

    /// # Safety
    /// The column is held as text.
    unsafe fn bytes(&self, column: &Reader) -> Option<BinaryArray> {
        // SAFETY: by the caller's promise.
        let cells = self.cells(column, |row| unsafe { column.text(row) });
        let lengths = cells.iter().map(|bytes| bytes.len());
        (lengths.clone().sum::<usize>() <= MAX_TEXT_BYTES).then(|| {
            let offsets = OffsetBuffer::from_lengths(lengths);
            BinaryArray::new(offsets, cells.concat().into(), self.nulls(column))
        })
    }
}
