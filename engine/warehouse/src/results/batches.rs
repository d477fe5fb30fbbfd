//! The format of Thrift's drivers: Arrow at rest, which is cut to measure as it is fetched.

use std::io::Read;
use std::ops::Range;

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::Schema;
use minilake_core::{ApiError, ApiResult};
use minilake_values::{SqlResult, Type, Zone};

use super::{Chunk, ChunkContent, Delivery, Disposition, Format, ResultSet, arrow};

/// How a driver takes its rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Batching {
    Arrow {
        native: NativeTypes,
        lz4: bool,
    },
    /// Hive's lists, which are of booleans, numbers, bytes or strings.
    Columns,
}

/// The kinds of column that keep their type in Arrow. The others become strings.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct NativeTypes {
    pub dates: bool,
    pub timestamps: bool,
    pub decimals: bool,
    pub complex: bool,
    pub intervals: bool,
    pub nulls: bool,
}

/// Rows as they were encoded, which a driver that reads Arrow takes as they are.
pub struct Batch {
    pub row_count: usize,
    message: Buffer,
    schema: Buffer,
}

impl From<Batching> for Delivery {
    fn from(batching: Batching) -> Self {
        Self {
            format: Format::Batches(batching),
            disposition: Disposition::Either,
            ..Self::default()
        }
    }
}

impl Format {
    pub(super) fn keeps_type(self, ty: &Type) -> bool {
        let native = match self {
            Self::Batches(Batching::Arrow { native, .. }) => native,
            Self::Batches(Batching::Columns) => NativeTypes::default(),
            Self::JsonArray | Self::ArrowStream | Self::Csv => return true,
        };
        match ty {
            Type::Date => native.dates,
            Type::Timestamp | Type::TimestampNtz => native.timestamps,
            Type::Decimal(..) => native.decimals,
            Type::Array(_) | Type::Map(..) | Type::Struct(_) => native.complex,
            Type::YearMonth(..) | Type::DayTime(..) => native.intervals,
            Type::CalendarInterval => false,
            Type::Void => native.nulls,
            _ => true,
        }
    }
}

impl ResultSet {
    /// That of its chunks, even if it has none.
    pub fn arrow_schema(&self) -> SqlResult<Schema> {
        arrow::schema(&self.columns, self.format, &self.zone.clone().unwrap_or_else(Zone::utc))
    }
}

impl Chunk {
    /// The batches of a chunk in Arrow, none of which is decoded yet.
    pub fn batches(&self) -> ApiResult<Vec<Batch>> {
        let mut bytes = Vec::with_capacity(self.byte_count);
        match self.content()? {
            ChunkContent::Bytes(kept) => bytes.extend_from_slice(kept),
            ChunkContent::File(mut file) => {
                file.read_to_end(&mut bytes).map_err(ApiError::internal)?;
            }
        }
        split(Buffer::from(bytes)).ok_or_else(|| ApiError::internal("A result's chunk is damaged."))
    }
}

impl Batch {
    /// Its message in an Arrow stream.
    pub fn message(&self) -> &[u8] {
        &self.message
    }

    pub fn decode(&self) -> ApiResult<RecordBatch> {
        let stream = StreamReader::try_new(self.schema.as_slice().chain(self.message()), None);
        let batch = stream.and_then(|mut stream| stream.next().transpose());
        batch.map_err(ApiError::internal)?.ok_or_else(|| ApiError::internal("A batch is missing."))
    }

    /// Some of its rows.
    pub fn slice(self, rows: Range<usize>) -> ApiResult<Self> {
        if rows.len() == self.row_count {
            return Ok(self);
        }
        let batch = self.decode()?.slice(rows.start, rows.len());
        let stream =
            StreamWriter::try_new(Vec::new(), batch.schema_ref()).and_then(|mut stream| {
                stream.get_mut().clear();
                stream.write(&batch).map(|()| stream)
            });
        let message = std::mem::take(stream.map_err(ApiError::internal)?.get_mut()).into();
        Ok(Self { row_count: rows.len(), message, schema: self.schema })
    }
}

/// A stream is a schema and then batches. Each is a mark, a header's length, the header and a body.
fn split(mut stream: Buffer) -> Option<Vec<Batch>> {
    let (mut schema, mut batches) = (None, Vec::new());
    while let header_bytes @ 1.. = u32::from_le_bytes(stream.get(4..8)?.try_into().ok()?) as usize {
        let header = arrow_ipc::root_as_message(stream.get(8..8 + header_bytes)?).ok()?;
        let length = 8 + header_bytes + usize::try_from(header.bodyLength()).ok()?;
        let message = (length <= stream.len()).then(|| stream.slice_with_length(0, length))?;
        match header.header_as_record_batch() {
            None => schema = Some(message),
            Some(batch) => {
                let row_count = batch.length().try_into().ok()?;
                batches.push(Batch { row_count, message, schema: schema.clone()? });
            }
        }
        stream = stream.slice(length);
    }
    Some(batches)
}
