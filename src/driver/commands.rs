//! Command queues and events. Offsets are in bytes, and the driver checks them.

use std::ptr::{null, null_mut};

use ocl::ffi;

use crate::driver::failed_events;
use crate::driver::fork::check_not_forked;
use crate::driver::handle::{Handle, Raw};
use crate::driver::mem::Mem;
use crate::driver::platform::{ContextHandle, DeviceId};
use crate::driver::program::KernelHandle;
use crate::driver::quirks::Quirks;
use crate::driver::status::check;
use crate::types::error::{Error, Result};

/// Patterns of one byte that outlive any fill, so that zeroing never has to wait.
static EVERY_BYTE: [u8; 256] = {
    let (mut bytes, mut byte) = ([0; 256], 0);
    while byte < bytes.len() {
        bytes[byte] = byte as u8;
        byte += 1;
    }
    bytes
};

pub struct CommandQueue(pub(super) Handle);

/// A command's event, and the function that enqueued it.
pub struct Event(Handle, &'static str);

/// Where a command leaves its event; `None` asks for none, which is cheaper.
pub type EventSlot<'a> = Option<&'a mut Option<Event>>;

/// The work-items of one launch, in one to three dimensions.
#[derive(Clone, Copy)]
pub struct Grid {
    pub dimensions: u32,
    /// The id of the first work-item.
    pub offset: [usize; 3],
    pub size: [usize; 3],
    /// `None` leaves the choice to the driver.
    pub group: Option<[usize; 3]>,
}

impl Grid {
    pub fn is_empty(&self) -> bool {
        self.size.contains(&0)
    }

    /// 0 if the driver chooses.
    pub fn work_group_size(&self) -> usize {
        self.group.map_or(0, |group| group.iter().product())
    }
}

pub(super) fn enqueue(
    call: &'static str,
    slot: EventSlot,
    command: impl FnOnce(*mut Raw) -> i32,
) -> Result<()> {
    check_not_forked()?;
    let Some(slot) = slot else { return check(call, command(null_mut())) };
    let mut raw = null_mut();
    check(call, command(&mut raw))?;
    *slot = Some(Event(Handle { raw, release: ffi::clReleaseEvent }, call));
    Ok(())
}

impl CommandQueue {
    pub fn new(context: &ContextHandle, device: DeviceId, profiling: bool) -> Result<Self> {
        let properties = if profiling { ffi::CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the context and the device are valid.
        Handle::create("clCreateCommandQueue", ffi::clReleaseCommandQueue, |status| unsafe {
            ffi::clCreateCommandQueue(context.0.raw, device.raw(), properties, status)
        })
        .map(Self)
    }

    pub fn write(&self, to: &Mem, offset: usize, data: &[u8], slot: EventSlot) -> Result<()> {
        let (queue, len, data) = (self.0.raw, data.len(), data.as_ptr().cast());
        // SAFETY: the write blocks, so the driver is done with `data` before the borrow ends.
        enqueue("clEnqueueWriteBuffer", slot, |event| unsafe {
            ffi::clEnqueueWriteBuffer(queue, to.0.raw, 1, offset, len, data, 0, null(), event)
        })
    }

    pub fn read(&self, from: &Mem, offset: usize, data: &mut [u8], slot: EventSlot) -> Result<()> {
        let (queue, len, data) = (self.0.raw, data.len(), data.as_mut_ptr().cast());
        // SAFETY: the read blocks, so the driver is done with `data` before the borrow ends.
        enqueue("clEnqueueReadBuffer", slot, |event| unsafe {
            ffi::clEnqueueReadBuffer(queue, from.0.raw, 1, offset, len, data, 0, null(), event)
        })
    }

    pub fn copy(
        &self,
        (from, from_offset): (&Mem, usize),
        (to, to_offset): (&Mem, usize),
        len: usize,
        slot: EventSlot,
    ) -> Result<()> {
        let (queue, from, to) = (self.0.raw, from.0.raw, to.0.raw);
        // SAFETY: the handles are valid, and no host memory is involved.
        enqueue("clEnqueueCopyBuffer", slot, |event| unsafe {
            ffi::clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, len, 0, null(), event)
        })
    }

    pub fn fill(
        &self,
        (to, offset): (&Mem, usize),
        len: usize,
        pattern: &[u8],
        quirks: &Quirks,
        slot: EventSlot,
    ) -> Result<()> {
        let pattern = match pattern {
            [byte] => std::slice::from_ref(&EVERY_BYTE[usize::from(*byte)]),
            longer => longer,
        };
        let (queue, size, pattern) = (self.0.raw, pattern.len(), pattern.as_ptr().cast());
        let mut own_event = None;
        let mut slot = slot.or(quirks.fills_late.then_some(&mut own_event));
        // SAFETY: the handles are valid. The driver copies the pattern before it returns, or else
        // the pattern is static or borrowed until the fill has run.
        enqueue("clEnqueueFillBuffer", slot.as_deref_mut(), |event| unsafe {
            ffi::clEnqueueFillBuffer(queue, to.0.raw, pattern, size, offset, len, 0, null(), event)
        })?;
        match slot {
            Some(Some(event)) if quirks.fills_late && size > 1 => event.wait(),
            _ => Ok(()),
        }
    }

    /// # Safety
    /// With its present arguments and on this grid, the kernel must stay inside its buffers.
    pub unsafe fn launch(
        &self,
        kernel: &mut KernelHandle,
        grid: &Grid,
        slot: EventSlot,
    ) -> Result<()> {
        let (queue, kernel, size) = (self.0.raw, kernel.handle.raw, grid.size.as_ptr());
        let from = if grid.offset == [0; 3] { null() } else { grid.offset.as_ptr() };
        let (count, group) =
            (grid.dimensions.min(3), grid.group.as_ref().map_or(null(), |group| group.as_ptr()));
        // SAFETY: each list is null or covers the dimensions; the caller vouches for the kernel.
        enqueue("clEnqueueNDRangeKernel", slot, |event| unsafe {
            ffi::clEnqueueNDRangeKernel(queue, kernel, count, from, size, group, 0, null(), event)
        })
    }

    /// Holds later commands back until everything now on `other` has run.
    pub fn wait_for(&self, other: &Self) -> Result<()> {
        let mut marker = None;
        // SAFETY: the queue is valid, and the wait list is empty.
        enqueue("clEnqueueMarkerWithWaitList", Some(&mut marker), |event| unsafe {
            ffi::clEnqueueMarkerWithWaitList(other.0.raw, 0, null(), event)
        })?;
        // Otherwise the marker might never be submitted.
        other.flush()?;
        let Some(marker) = marker else { return Ok(()) };
        // SAFETY: the queue is valid, and the wait list holds one live event.
        check("clEnqueueBarrierWithWaitList", unsafe {
            ffi::clEnqueueBarrierWithWaitList(self.0.raw, 1, &marker.0.raw, null_mut())
        })
    }

    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is valid.
        check("clFlush", unsafe { ffi::clFlush(self.0.raw) })
    }

    pub fn finish(&self) -> Result<()> {
        check_not_forked()?;
        // SAFETY: the queue is valid.
        check("clFinish", unsafe { ffi::clFinish(self.0.raw) })
    }
}

impl Drop for CommandQueue {
    fn drop(&mut self) {
        // CPU runtimes can crash if the process exits while their threads are at work.
        let _ = self.finish();
    }
}

impl Event {
    /// Waits, and tells whether the command ran.
    pub fn wait(&self) -> Result<()> {
        if self.is_complete()? {
            return Ok(());
        }
        // SAFETY: the list holds one live event.
        let waited = check("clWaitForEvents", unsafe { ffi::clWaitForEvents(1, &self.0.raw) });
        self.is_complete().and(waited)
    }

    /// An error if the command has failed. `clFinish` and blocking transfers need not tell of that.
    pub fn is_complete(&self) -> Result<bool> {
        check_not_forked()?;
        let (name, mut status) = (ffi::CL_EVENT_COMMAND_EXECUTION_STATUS, 0i32);
        // SAFETY: the event is valid, and `status` has the size given.
        check("clGetEventInfo", unsafe {
            ffi::clGetEventInfo(self.0.raw, name, 4, (&raw mut status).cast(), null_mut())
        })?;
        if status < 0 {
            failed_events::hold(&self.0);
            let reason =
                "the driver took the command but did not complete it, so its output is invalid";
            return Err(Error::Driver { call: self.1, code: status, reason: reason.into() });
        }
        Ok(status == ffi::CL_COMPLETE)
    }

    /// Waits, and says when the command was queued, submitted, started and ended, in nanoseconds.
    pub fn times(&self) -> Result<[u64; 4]> {
        self.wait()?;
        let time = |name| {
            let mut time = 0u64;
            // SAFETY: the event is valid, and `time` has the size given.
            check("clGetEventProfilingInfo", unsafe {
                ffi::clGetEventProfilingInfo(
                    self.0.raw,
                    name,
                    8,
                    (&raw mut time).cast(),
                    null_mut(),
                )
            })
            .map(|()| time)
        };
        Ok([
            time(ffi::CL_PROFILING_COMMAND_QUEUED)?,
            time(ffi::CL_PROFILING_COMMAND_SUBMIT)?,
            time(ffi::CL_PROFILING_COMMAND_START)?,
            time(ffi::CL_PROFILING_COMMAND_END)?,
        ])
    }
}
