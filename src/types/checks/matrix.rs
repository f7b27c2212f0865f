//! The shape of a row-major matrix.

use crate::types::error::{Error, Result};

/// The number of rows of `width` in `len` elements.
pub fn height_of(call: &str, len: usize, width: usize) -> Result<usize> {
    if width > 0 && len.is_multiple_of(width) {
        return Ok(len / width);
    }
    Err(Error::InvalidArgument(format!(
        "{call}: the width is {width}, but it must be above 0 and divide the length, {len}"
    )))
}
