//! Built programs, and their kernels.

use std::ffi::CString;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use crate::driver::program::{KernelHandle, ProgramHandle};
use crate::runtime::device::Device;
use crate::types::error::Result;
use crate::types::lock::lock;

pub struct Program {
    pub(super) key: u128,
    /// Saved before its code: OpenCL does not say what other options would do to a binary.
    pub(super) options: CString,
    /// Whether the disk cache should have it, and has not been given it yet.
    pub(super) awaits_storing: AtomicBool,
    entry_points: Vec<EntryPoint>,
    pub(super) handle: ProgramHandle,
}

/// Every program that was built in the search for one that suits the device, and that one. A later
/// process makes the same search, so a saved binary needs them all.
pub type Trials = Vec<Arc<Program>>;

/// One `kernel` function of a built program.
pub struct EntryPoint {
    pub name: String,
    /// Locked from the first argument to the enqueue, which copies the arguments.
    pub handle: Mutex<KernelHandle>,
    pub local_memory: u64,
    pub max_work_group_size: usize,
}

impl EntryPoint {
    pub fn new(name: String, handle: KernelHandle) -> Result<Self> {
        Ok(Self {
            name,
            local_memory: handle.local_memory()?,
            max_work_group_size: handle.max_work_group_size()?,
            handle: Mutex::new(handle),
        })
    }
}

impl Program {
    pub(super) fn new(key: u128, options: CString, handle: ProgramHandle) -> Result<Self> {
        let kernels = handle.kernels()?.into_iter();
        let entry_points =
            kernels.map(|(name, kernel)| EntryPoint::new(name, kernel)).collect::<Result<_>>()?;
        Ok(Self { key, options, awaits_storing: false.into(), entry_points, handle })
    }

    pub(crate) fn entry_point(&self, name: &str) -> Option<&EntryPoint> {
        self.entry_points.iter().find(|entry| entry.name == name)
    }

    /// Whether `device` can run every kernel in work-groups of the size that it was built for.
    pub(crate) fn fits(&self, device: &Device, work_group_size: usize) -> bool {
        let any_size = device.quirks().understates_work_groups;
        let room =
            device.info().local_memory << u8::from(device.quirks().lends_double_local_memory);
        self.entry_points.iter().all(|entry| {
            (any_size || entry.max_work_group_size >= work_group_size) && entry.local_memory <= room
        })
    }
}

impl Device {
    /// Each kernel's sub-group size in work-groups of `group`, if the driver tells.
    pub(crate) fn sub_group_sizes(&self, program: &Program, group: usize) -> Option<Vec<usize>> {
        program.entry_points.iter().map(|entry| lock(&entry.handle).sub_group_size(group)).collect()
    }
}
