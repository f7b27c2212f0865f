//! Devices, queues, memory and programs: the only code that names `ocl`.

mod api;
mod binary;
mod buffer;
mod cache;
mod context;
mod device;
mod fault;
mod launch;
mod mailbox;
mod memory;
mod operand;
mod program;
mod queue;
mod scratch;
mod timing;
mod transfer;
mod view;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use buffer::Buffer;
pub use device::{Device, DeviceInfo, DeviceKind};
pub(crate) use launch::Launch;
pub(crate) use memory::Region;
pub use operand::{Input, Output};
pub(crate) use program::Program;
pub use queue::{Queue, QueueBuilder};
pub use timing::{CommandKind, Timing};
pub use view::{View, ViewMut};

/// Locks even after another thread's panic: nothing here is left half-updated under a lock.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
