//! A result as drivers read it, one portion at a time.
//!
//! **Invariant:** a fetch holds at most [`MAX_BYTES`] and one chunk, however large the result and
//! whatever the driver would take.

mod arrow;
mod columns;
mod schema;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use minilake_core::ApiResult;
use minilake_warehouse::{Batch, Batching, Format, ResultSet};

use crate::messages::{Portion, ResultMetadataResp, RowSet, Status};
use crate::status::{Answer, Fault};

const MAX_BYTES: usize = 16 << 20;
/// `TSparkRowSetType`.
const ARROW_BASED: i32 = 0;
const COLUMN_BASED: i32 = 1;

pub(crate) fn metadata(result: &ResultSet) -> Answer<ResultMetadataResp> {
    let (format, is_lz4, arrow_schema) = match batching(result)? {
        Batching::Arrow { lz4, .. } => (ARROW_BASED, lz4, Some(arrow::schema(result)?)),
        Batching::Columns => (COLUMN_BASED, false, None),
    };
    Ok(ResultMetadataResp {
        status: Status::default(),
        schema: schema::describe(&result.columns),
        format,
        is_lz4,
        arrow_schema,
        is_staging: result.is_transfer,
    })
}

/// The rows from `start` on, of which there is at least one if any is left, and where they end.
pub(crate) fn rows(result: &ResultSet, start: usize, portion: &Portion) -> Answer<(RowSet, usize)> {
    let batching = batching(result)?;
    let batches = read(result, start, portion)?;
    let end = start + batches.iter().map(|batch| batch.row_count).sum::<usize>();
    let mut rows = RowSet { start_row: count(start), ..RowSet::default() };
    match batching {
        Batching::Arrow { lz4, .. } => rows.batches = Some(arrow::batches(&batches, lz4)?),
        Batching::Columns => {
            let batches = batches.iter().map(Batch::decode).collect::<ApiResult<Vec<_>>>()?;
            rows.columns = Some(columns::of(&result.arrow_schema()?, &batches));
        }
    }
    Ok((rows, end))
}

/// What drivers give as `rowcount` and `getUpdateCount`.
pub(crate) fn modified_rows(verb: &str, result: &ResultSet) -> Answer<Option<i64>> {
    if !matches!(verb, "INSERT" | "UPDATE" | "DELETE" | "MERGE" | "COPY") {
        return Ok(None);
    }
    batching(result)?;
    let batch = read(result, 0, &Portion::default())?.first().map(Batch::decode).transpose()?;
    let affected = batch.as_ref().and_then(|batch| batch.column_by_name("num_affected_rows"));
    Ok(affected.and_then(|column| column.as_primitive_opt::<Int64Type>()?.iter().next()?))
}

fn read(result: &ResultSet, start: usize, portion: &Portion) -> Answer<Vec<Batch>> {
    let limit = |sent: i64| usize::try_from(sent).ok().filter(|it| *it > 0).unwrap_or(usize::MAX);
    let end = start.saturating_add(limit(portion.max_rows));
    let (mut room, mut taken) = (limit(portion.max_bytes).min(MAX_BYTES), Vec::new());
    let first = result.chunks.partition_point(|chunk| chunk.row_offset + chunk.row_count <= start);
    for chunk in result.chunks.iter().skip(first) {
        // A later chunk is taken whole or left for the next fetch, so that it is read only once.
        let fits = chunk.byte_count <= room && chunk.row_offset + chunk.row_count <= end;
        if !fits && !taken.is_empty() {
            break;
        }
        room = room.saturating_sub(chunk.byte_count);
        let mut offset = chunk.row_offset;
        for batch in chunk.batches()? {
            let next = offset + batch.row_count;
            let (from, to) = (start.max(offset), end.min(next));
            if from < to {
                taken.push(batch.slice(from - offset..to - offset)?);
            }
            offset = next;
        }
    }
    Ok(taken)
}

fn batching(result: &ResultSet) -> Answer<Batching> {
    match result.format {
        Format::Batches(batching) => Ok(batching),
        _ => Err(Fault::new("The statement was run through the Statement Execution API.")),
    }
}

fn count(number: usize) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}
