//! A result on the wire: its manifest, its chunks, and the links that stand for them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minilake_core::{ApiError, ApiResult, Code};
use minilake_generated::overlay::sql_results::Download;
use minilake_generated::sql::{
    self, BaseChunkInfo, ExternalLink, ResultData, ResultManifest, ResultSchema,
};
use minilake_warehouse::{Chunk, ChunkContent, Format, Link, ResultSet, State};

use crate::{Context, Incoming, Reply, columns, time};

pub(super) fn manifest(result: &ResultSet) -> ResultManifest {
    // Databricks gives sizes only with external links.
    let size = |bytes| count(bytes).filter(|_| result.is_linked);
    let chunks = (0..).zip(&result.chunks).map(|(index, chunk)| BaseChunkInfo {
        chunk_index: Some(index),
        row_offset: count(chunk.row_offset),
        row_count: count(chunk.row_count),
        byte_count: size(chunk.byte_count),
    });
    ResultManifest {
        format: Some(match result.format {
            Format::JsonArray => sql::Format::JsonArray,
            Format::ArrowStream | Format::Batches(_) => sql::Format::ArrowStream,
            Format::Csv => sql::Format::Csv,
        }),
        schema: Some(ResultSchema {
            column_count: count(result.columns.len()),
            columns: Some(columns::of_result(&result.columns)),
        }),
        chunks: Some(chunks.collect()),
        total_chunk_count: count(result.chunks.len()),
        total_row_count: count(result.row_count()),
        total_byte_count: size(result.byte_count()),
        truncated: Some(result.truncated),
        is_volume_operation: result.is_transfer.then_some(true),
    }
}

/// `None` if the result has no such chunk.
pub(super) fn chunk(
    cx: &Context,
    id: &str,
    result: &ResultSet,
    index: i64,
) -> ApiResult<Option<ResultData>> {
    let Some(chunk) = chunk_at(result, index) else { return Ok(None) };
    let next_chunk_index = chunk_at(result, index + 1).map(|_| index + 1);
    let next_chunk_internal_link =
        next_chunk_index.map(|next| format!("/api/2.0/sql/statements/{id}/result/chunks/{next}"));
    let (chunk_index, row_offset, row_count) =
        (Some(index), count(chunk.row_offset), count(chunk.row_count));
    if result.is_linked {
        let Link { expires, signature, .. } = cx.statements().link(id, index);
        let path = format!("/sql-results/{id}/{index}?expires={expires}&signature={signature}");
        let link = ExternalLink {
            chunk_index,
            row_offset,
            row_count,
            byte_count: count(chunk.byte_count),
            next_chunk_index,
            next_chunk_internal_link,
            external_link: Some(format!("{}{path}", cx.origin)),
            expiration: Some(time::rfc_3339(expires * 1000)),
            http_headers: None,
        };
        return Ok(Some(ResultData { external_links: Some(vec![link]), ..ResultData::default() }));
    }
    let (data_array, attachment) = match result.format {
        Format::JsonArray => (Some(chunk.rows()?), None),
        Format::ArrowStream | Format::Batches(_) | Format::Csv => {
            (None, Some(STANDARD.encode(chunk.inline_bytes()?)))
        }
    };
    Ok(Some(ResultData {
        chunk_index,
        row_offset,
        row_count,
        next_chunk_index,
        next_chunk_internal_link,
        data_array,
        attachment,
        ..ResultData::default()
    }))
}

pub(super) fn download(cx: &Context, incoming: Incoming<Download>) -> ApiResult<Reply> {
    let Download { statement_id, chunk_index, expires, signature } = incoming.request()?;
    let link = Link { statement_id, chunk_index, expires, signature };
    let gone = || ApiError::new(Code::NotFound, "The statement's result has been closed.");
    let State::Succeeded(result) = cx.statements().follow(&link)?.state() else {
        return Err(gone());
    };
    let content_type = match result.format {
        Format::JsonArray => "application/json",
        Format::ArrowStream | Format::Batches(_) => "application/vnd.apache.arrow.stream",
        Format::Csv => "text/csv; charset=utf-8",
    };
    match chunk_at(&result, chunk_index).ok_or_else(gone)?.content()? {
        ChunkContent::Bytes(bytes) => Ok(Reply::bytes(content_type, bytes.to_vec())),
        ChunkContent::File(file) => crate::download::serve(file, content_type, incoming.headers),
    }
}

fn chunk_at(result: &ResultSet, index: i64) -> Option<&Chunk> {
    result.chunks.get(usize::try_from(index).ok()?)
}

fn count(number: usize) -> Option<i64> {
    i64::try_from(number).ok()
}
