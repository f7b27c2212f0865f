//! The counts by which values are repeated.

use crate::types::error::{Error, Result};

/// `total` is their sum, or `u64::MAX` if that is too large or one is negative.
pub fn checked_total(call: &str, total: u64) -> Result<usize> {
    usize::try_from(total).ok().filter(|_| total < u64::MAX).ok_or_else(|| {
        let problem = "a count is negative, or the counts add up to more than a usize holds";
        Error::InvalidArgument(format!("{call}: {problem}"))
    })
}
