//! NVIDIA's buffers in host memory. A kernel that writes its result or a fault to one saves the transfer,
//! which is a fifth of the time of a short reduction.

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;

use ocl::ffi;

use crate::driver::commands::CommandQueue;
use crate::driver::handle::{Handle, Raw};
use crate::driver::host_memory::PinnedBlock;
use crate::driver::mem::Mem;
use crate::driver::platform::{ContextHandle, DeviceId};
use crate::driver::quirks::Quirks;
use crate::types::error::Result;

const MEM_LOCATION_HOST_NV: u64 = 1;

type CreateBufferNv = unsafe extern "system" fn(Raw, u64, u64, usize, Raw, *mut i32) -> Raw;

#[derive(Clone, Copy)]
pub struct HostMemoryExtension(CreateBufferNv);

impl HostMemoryExtension {
    pub fn of(device: DeviceId) -> Option<Self> {
        if !device.text(ffi::CL_DEVICE_EXTENSIONS).contains("cl_nv_create_buffer") {
            return None;
        }
        let platform = device.value::<usize>(ffi::CL_DEVICE_PLATFORM) as Raw;
        // SAFETY: the platform is valid, and the extension gives this function this signature.
        let function = unsafe {
            let name = c"clCreateBufferNV".as_ptr();
            let address = ffi::clGetExtensionFunctionAddressForPlatform(platform, name);
            std::mem::transmute::<Raw, Option<CreateBufferNv>>(address)
        };
        function.map(Self)
    }

    pub fn allocate(self, context: &ContextHandle, bytes: usize) -> Result<Mem> {
        let (context, flags) = (context.0.raw, ffi::CL_MEM_READ_WRITE);
        // SAFETY: the context is valid, and the driver owns the host memory.
        Handle::create("clCreateBufferNV", ffi::clReleaseMemObject, |status| unsafe {
            (self.0)(context, flags, MEM_LOCATION_HOST_NV, bytes, null_mut(), status)
        })
        .map(Mem)
    }
}

/// A lasting view of such a buffer, since the driver leaks 32 bytes with each mapping.
pub struct Window(PinnedBlock);

impl Window {
    /// OpenCL does not promise that a mapping shows the device's writes, so this tries one.
    pub fn open(
        mem: &Mem,
        commands: &Arc<CommandQueue>,
        bytes: usize,
        quirks: &Quirks,
    ) -> Option<Self> {
        let block = PinnedBlock::mapping(mem.try_clone().ok()?, commands, bytes).ok()?;
        commands.fill((mem, 0), 1, &[1], quirks, None).and_then(|()| commands.finish()).ok()?;
        (block.bytes()[0] == 1).then_some(Self(block))
    }

    /// What some words hold now. A kernel may be storing to any of them.
    pub fn words(&self, places: Range<usize>) -> Vec<u32> {
        let block = self.0.as_ptr();
        assert!(places.end <= block.len() / size_of::<u32>());
        // SAFETY: the words are mapped, initialised and aligned, as a buffer is for any type.
        places.map(|place| unsafe { block.cast::<u32>().add(place).read_volatile() }).collect()
    }

    /// Waits for `writer`, and copies.
    ///
    /// # Safety
    /// Only commands that are already on `writer` may write the buffer until this returns.
    pub unsafe fn read(&self, writer: &CommandQueue, offset: usize, data: &mut [u8]) -> Result<()> {
        writer.finish()?;
        data.copy_from_slice(&self.0.bytes()[offset..][..data.len()]);
        Ok(())
    }
}
