//! What all queues of one device share.

use super::api::{ContextHandle, HostMemoryExtension};
use super::program::SharedPrograms;
use crate::{Device, Result};

pub struct Context {
    pub device: Device,
    pub programs: SharedPrograms,
    pub host_memory: Option<HostMemoryExtension>,
    pub handle: ContextHandle,
}

impl Context {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self::around(device, device.id().create_context()?))
    }

    pub fn around(device: &Device, handle: ContextHandle) -> Self {
        Self {
            device: device.clone(),
            programs: SharedPrograms::default(),
            host_memory: HostMemoryExtension::of(device.id()),
            handle,
        }
    }

    /// Everything that a program binary is tied to, apart from its source and options.
    pub fn binary_target(&self) -> String {
        let info = self.device.info();
        format!(
            "clprims {} on {} ({}, {}, driver {})",
            env!("CARGO_PKG_VERSION"),
            info.name,
            info.platform,
            info.version,
            info.driver
        )
    }
}
