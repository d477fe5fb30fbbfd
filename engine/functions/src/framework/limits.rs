//! How large one value or expression may grow. A kernel checks before it allocates.

use minilake_values::{SqlError, SqlResult};

pub const MAX_VALUE_BYTES: usize = 256 << 20;
/// What each part of a value counts towards that, besides its text.
pub const SLOT_BYTES: usize = 8;
pub const MAX_ELEMENTS: usize = 16_000_000;
/// Nodes in one expression, once every alias in it is written out.
pub const MAX_EXPRESSION_SIZE: u64 = 16_000_000;

/// The length, if a string or binary value may be that long.
pub fn bytes(length: impl TryInto<usize>) -> SqlResult<usize> {
    within(length, MAX_VALUE_BYTES, "bytes")
}

/// The count, if an array or map may have that many elements.
pub fn elements(count: impl TryInto<usize>) -> SqlResult<usize> {
    within(count, MAX_ELEMENTS, "elements")
}

fn within(size: impl TryInto<usize>, limit: usize, unit: &str) -> SqlResult<usize> {
    let size = size.try_into().ok().filter(|&size| size <= limit);
    size.ok_or_else(|| SqlError::not_implemented(format!("a value of more than {limit} {unit}")))
}
