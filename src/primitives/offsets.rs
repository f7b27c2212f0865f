//! The n + 1 offsets that cut an input into n segments.

use crate::runtime::{Source, Staged};
use crate::{IndexType, Input, Queue, Result, reference};

/// The problem that a kernel flags: see `Launch::fault_flag`.
pub(super) const BAD_OFFSETS: &str = "the offsets decreased or passed the end of the input";

/// Makes at least one offset into an input of `len` elements ready for kernels to read.
///
/// Offsets on the host are checked now. Those on the device are for the kernels to check.
pub(super) fn stage<'a, I: IndexType>(
    queue: &'a Queue,
    call: &str,
    offsets: &'a impl Input<I>,
    len: usize,
) -> Result<Staged<'a>> {
    match offsets.source() {
        Source::Host(offsets) => reference::segments(call, offsets, len).map(drop)?,
        Source::Device(region) => reference::segment_count(call, region.len).map(drop)?,
    }
    queue.stage(offsets)
}
