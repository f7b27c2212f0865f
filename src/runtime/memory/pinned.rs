//! Pinned host memory for users.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::driver::fork::{self, check_not_forked};
use crate::driver::host_memory::PinnedBlock;
use crate::runtime::memory::allocator::Allocator;
use crate::runtime::memory::heap::Heap;
use crate::types::element::Element;
use crate::types::error::{Error, Result};
use crate::types::lock::lock;

/// Host memory that the device reads and writes directly, from
/// [`Queue::pinned`](crate::Queue::pinned). It is a slice in every other way.
///
/// It, and any part of it, moves at the full speed of the link with no help from the host's
/// cores. Pinning is slow, about half a second for each GiB, so it pays only for memory that is
/// used many times.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let mut frame = queue.pinned::<u16>(1920 * 1080)?;
/// frame[7] = 900;
/// assert_eq!(Reduce::max(&queue)?.run(&frame)?, 900);
/// # Ok::<(), Error>(())
/// ```
pub struct Pinned<T> {
    block: PinnedBlock,
    /// Where the elements lie among the block's bytes.
    range: std::ops::Range<usize>,
    heap: Arc<Heap>,
    element: PhantomData<T>,
}

impl<T: Element> Pinned<T> {
    pub(crate) fn new(allocator: &Allocator, len: usize) -> Result<Self> {
        check_not_forked()?;
        if size_of::<T>() == 0 {
            return Err(Error::InvalidArgument(format!(
                "element type `{}` has no size",
                T::CL_NAME
            )));
        }
        let (heap, bytes) = (allocator.heap.clone(), allocator.buffer_bytes(len, size_of::<T>())?);
        // Drivers align for OpenCL's largest type, which is 128 bytes long.
        let slack = if align_of::<T>() > 128 { align_of::<T>() } else { 0 };
        let block = allocator.reclaiming_if_need_be(|| heap.context.pin(bytes + slack))?;
        let skipped = block.bytes().as_ptr().addr().wrapping_neg() % align_of::<T>();
        if skipped > slack {
            return Err(Error::Unsupported("the driver's pinned memory is not aligned".into()));
        }
        lock(&heap.pinned).push(addresses(block.bytes()));
        Ok(Self { block, range: skipped..skipped + bytes, heap, element: PhantomData })
    }
}

fn addresses(bytes: &[u8]) -> std::ops::Range<usize> {
    bytes.as_ptr().addr()..bytes.as_ptr().addr() + bytes.len()
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        if !fork::is_child() {
            lock(&self.heap.pinned).retain(|block| *block != addresses(self.block.bytes()));
        }
    }
}

impl<T: Element> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.block.bytes()[self.range.clone()])
    }
}

impl<T: Element> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.block.bytes_mut()[self.range.clone()])
    }
}

impl<T: Element> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pinned({} × {})", self.len(), T::CL_NAME)
    }
}
