//! Arrow's messages, each on its own. A driver joins the schema and the batches into a stream.

use std::fmt::Display;
use std::io::Write;
use std::mem::take;

use arrow_ipc::writer::StreamWriter;
use lz4_flex::frame::FrameEncoder;
use minilake_values::SqlError;
use minilake_warehouse::{Batch, ResultSet};

use crate::messages::ArrowBatch;
use crate::status::{Answer, Fault};
use crate::wire::Binary;

/// Compressing a larger fetch takes longer than sending it to a client on the same machine.
const MAX_COMPRESSED_BYTES: usize = 1 << 20;

pub(super) fn schema(result: &ResultSet) -> Answer<Binary> {
    let mut stream = StreamWriter::try_new(Vec::new(), &result.arrow_schema()?).map_err(fault)?;
    Ok(Binary(take(stream.get_mut())))
}

pub(super) fn batches(batches: &[Batch], lz4: bool) -> Answer<Vec<ArrowBatch>> {
    let size: usize = batches.iter().map(|batch| batch.message().len()).sum();
    let encode = |batch: &Batch| {
        let bytes = match lz4 {
            false => batch.message().to_vec(),
            true if size > MAX_COMPRESSED_BYTES => frame_as_it_is(batch.message()),
            true => compress(batch.message())?,
        };
        Ok(ArrowBatch { bytes: Binary(bytes), row_count: super::count(batch.row_count) })
    };
    batches.iter().map(encode).collect()
}

/// An LZ4 frame of blocks that are not compressed, which lz4_flex cannot be asked for.
fn frame_as_it_is(message: &[u8]) -> Vec<u8> {
    // The magic number, independent blocks, of up to 4 MiB, and the checksum of those two bytes.
    const HEADER: [u8; 7] = [0x04, 0x22, 0x4D, 0x18, 0x60, 0x70, 0x73];
    const IS_STORED: u32 = 1 << 31;
    let mut frame = Vec::with_capacity(message.len() + 64);
    frame.extend(HEADER);
    for block in message.chunks(4 << 20) {
        frame.extend((block.len() as u32 | IS_STORED).to_le_bytes());
        frame.extend_from_slice(block);
    }
    frame.extend([0; 4]);
    frame
}

fn compress(message: &[u8]) -> Answer<Vec<u8>> {
    let mut frame = FrameEncoder::new(Vec::with_capacity(message.len()));
    frame.write_all(message).map_err(fault)?;
    frame.finish().map_err(fault)
}

fn fault(cause: impl Display) -> Fault {
    SqlError::internal(format!("Cannot encode the result as Arrow: {cause}.")).into()
}
