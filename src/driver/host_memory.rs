//! Host memory that a device reaches directly: pinned blocks, and slices that it uses in place.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use ocl::ffi;

use crate::driver::commands::{CommandQueue, Event, enqueue};
use crate::driver::handle::Raw;
use crate::driver::mem::Mem;
use crate::driver::platform::ContextHandle;
use crate::types::error::Result;

impl CommandQueue {
    /// Waits, and returns where the host can reach these bytes until [`unmap`](Self::unmap).
    fn map(&self, mem: &Mem, offset: usize, len: usize, flags: u64) -> Result<Raw> {
        let (queue, mem, mut mapped, mut slot) = (self.0.raw, mem.0.raw, null_mut(), None);
        enqueue("clEnqueueMapBuffer", Some(&mut slot), |event| {
            let (none, mut code) = (null(), ffi::CL_SUCCESS);
            // SAFETY: the handles are valid, and the driver checks the range.
            mapped = unsafe {
                ffi::clEnqueueMapBuffer(
                    queue, mem, 1, flags, offset, len, 0, none, event, &mut code,
                )
            };
            code
        })?;
        slot.map_or(Ok(()), |event| event.wait()).map(|()| mapped)
    }

    /// # Safety
    /// `mapped` must come from [`map`](Self::map) on `mem`, and not be used again.
    unsafe fn unmap(&self, mem: &Mem, mapped: Raw) -> Result<()> {
        // SAFETY: the handles are valid, and the caller vouches for the pointer.
        enqueue("clEnqueueUnmapMemObject", None, |event| unsafe {
            ffi::clEnqueueUnmapMemObject(self.0.raw, mem.0.raw, mapped, 0, null(), event)
        })
    }

    /// Waits until the host sees what kernels wrote to a buffer from [`Mem::over`].
    pub fn show_to_host(&self, mem: &Mem, offset: usize, len: usize) -> Result<()> {
        let mapped = self.map(mem, offset, len, ffi::CL_MAP_READ)?;
        // SAFETY: the pointer is this map's own.
        unsafe { self.unmap(mem, mapped) }
    }
}

/// Zeroed host memory that the driver keeps in place, so that the device can fetch from it.
pub struct PinnedBlock {
    mem: Mem,
    start: *mut u8,
    len: usize,
    commands: Arc<CommandQueue>,
}

// SAFETY: the block owns its bytes as a `Box<[u8]>` does.
unsafe impl Send for PinnedBlock {}
// SAFETY: as above. They are written only through `&mut self`, or by commands that a `Shuttle` or
// `Window` waits for before it borrows them.
unsafe impl Sync for PinnedBlock {}

impl PinnedBlock {
    /// `len` is at least 1.
    pub fn new(context: &ContextHandle, commands: &Arc<CommandQueue>, len: usize) -> Result<Self> {
        Self::mapping(Mem::on_host(context, len)?, commands, len)
    }

    pub(super) fn mapping(mem: Mem, commands: &Arc<CommandQueue>, len: usize) -> Result<Self> {
        let start = commands.map(&mem, 0, len, ffi::CL_MAP_READ | ffi::CL_MAP_WRITE)?.cast::<u8>();
        // SAFETY: the map succeeded, so that many bytes are writable.
        unsafe { start.write_bytes(0, len) };
        Ok(Self { mem, start, len, commands: commands.clone() })
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the bytes are initialised, and stay mapped until the block is dropped.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    pub(super) fn as_ptr(&self) -> *const [u8] {
        std::ptr::slice_from_raw_parts(self.start, self.len)
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl Drop for PinnedBlock {
    fn drop(&mut self) {
        // SAFETY: the pointer is the one that `new` mapped, and no borrow of it is left.
        let _ = unsafe { self.commands.unmap(&self.mem, self.start.cast()) };
        let _ = self.commands.finish();
    }
}

/// A pinned block through which one transfer at a time runs, while the host does other work.
pub struct Shuttle {
    block: PinnedBlock,
    /// The transfer that may still be using the block.
    in_flight: Option<Arc<Event>>,
}

impl Shuttle {
    pub fn new(block: PinnedBlock) -> Self {
        Self { block, in_flight: None }
    }

    /// Waits for the last transfer, and lends the block.
    pub fn arrived(&mut self) -> Result<&mut [u8]> {
        self.in_flight.take().map_or(Ok(()), |event| event.wait())?;
        Ok(self.block.bytes_mut())
    }

    /// Starts to move the block's first `len` bytes to a buffer, or to fetch them from it.
    pub fn depart(
        &mut self,
        commands: &CommandQueue,
        (mem, offset): (&Mem, usize),
        len: usize,
        to_device: bool,
    ) -> Result<Option<Arc<Event>>> {
        let (queue, mem, mut slot) = (commands.0.raw, mem.0.raw, None);
        let host = self.arrived()?[..len].as_mut_ptr().cast();
        let call = if to_device { "clEnqueueWriteBuffer" } else { "clEnqueueReadBuffer" };
        // SAFETY: the block has `len` bytes, and is neither lent nor freed before the event ends.
        enqueue(call, Some(&mut slot), |event| unsafe {
            match to_device {
                true => {
                    ffi::clEnqueueWriteBuffer(queue, mem, 0, offset, len, host, 0, null(), event)
                }
                false => {
                    ffi::clEnqueueReadBuffer(queue, mem, 0, offset, len, host, 0, null(), event)
                }
            }
        })?;
        self.in_flight = slot.map(Arc::new);
        commands.flush()?;
        Ok(self.in_flight.clone())
    }
}

impl Drop for Shuttle {
    fn drop(&mut self) {
        let _ = self.arrived();
    }
}
