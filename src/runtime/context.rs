//! An OpenCL context on one device.

use std::sync::{Arc, Mutex};

use crate::driver::commands::CommandQueue;
use crate::driver::failed_events;
use crate::driver::host_cell::HostMemoryExtension;
use crate::driver::host_memory::PinnedBlock;
use crate::driver::platform::ContextHandle;
use crate::driver::quirks::Quirks;
use crate::runtime::device::Device;
use crate::types::error::Result;
use crate::types::lock::lock;

pub struct Context {
    pub device: Device,
    pub quirks: &'static Quirks,
    pub host_memory: Option<HostMemoryExtension>,
    mapping_queue: Mutex<Option<Arc<CommandQueue>>>,
    pub handle: ContextHandle,
}

impl Context {
    pub fn new(device: &Device, handle: ContextHandle) -> Self {
        if device.quirks().uses_released_events {
            failed_events::hold_from_now_on();
        }
        Self {
            device: device.clone(),
            quirks: device.quirks(),
            host_memory: HostMemoryExtension::of(device.id()),
            mapping_queue: Mutex::default(),
            handle,
        }
    }

    pub fn pin(&self, bytes: usize) -> Result<PinnedBlock> {
        PinnedBlock::new(&self.handle, &self.mapping_queue()?, bytes.max(1))
    }

    /// A queue for mapping host memory, so that this never waits for kernels.
    pub fn mapping_queue(&self) -> Result<Arc<CommandQueue>> {
        self.queue_in(&self.mapping_queue, false)
    }

    /// The command queue in `place`, opened on first use.
    pub fn queue_in(
        &self,
        place: &Mutex<Option<Arc<CommandQueue>>>,
        profiling: bool,
    ) -> Result<Arc<CommandQueue>> {
        let mut place = lock(place);
        if let Some(open) = &*place {
            return Ok(open.clone());
        }
        let opened = CommandQueue::new(&self.handle, self.device.id(), profiling)?;
        Ok(place.insert(Arc::new(opened)).clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::info::DeviceInfo;
    use crate::driver::mem::Mem;

    #[test]
    fn on_apple_a_borrowed_pattern_is_used_before_the_fill_returns() -> Result<()> {
        let device = Device::best()?;
        let on_apple = DeviceInfo { platform: "Apple".into(), ..device.info().clone() };
        let (quirks, context) = (Quirks::of(&on_apple, 0), device.id().create_context()?);
        let commands = CommandQueue::new(&context, device.id(), false)?;
        let (mem, mut event, mut bytes) = (Mem::new(&context, 1 << 24)?, None, [0; 4]);
        commands.fill((&mem, 0), 1 << 24, &[1, 2], &quirks, Some(&mut event))?;
        assert!(event.unwrap().is_complete()?);
        commands.fill((&mem, 1), 2, &[255], &quirks, None)?;
        commands.read(&mem, 0, &mut bytes, None)?;
        assert_eq!(bytes, [1, 255, 255, 2]);
        Ok(())
    }
}
