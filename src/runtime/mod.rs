//! Devices, queues, memory and programs: the only code that names `ocl`.

mod api;
mod argument;
mod binary;
mod buffer;
mod build_log;
mod cache;
mod context;
mod device;
mod fault;
mod inputs;
pub mod interop;
mod launch;
mod mailbox;
mod memory;
mod operand;
mod pinned;
mod program;
mod queue;
mod ring;
mod scratch;
mod staging;
mod stream;
mod timing;
mod transfer;
mod user_kernel;
mod view;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use argument::{KernelArgument, KernelArguments, Local};
pub use buffer::Buffer;
pub use device::{Device, DeviceInfo, DeviceKind};
pub(crate) use fault::BAD_INDEX;
pub use inputs::{Elements, InPlace, Inputs};
pub(crate) use launch::Launch;
pub(crate) use memory::Region;
pub use operand::{Input, Output};
pub(crate) use operand::{Source, Target};
pub use pinned::Pinned;
pub(crate) use program::Program;
pub use queue::{Queue, QueueBuilder};
pub(crate) use staging::{Operand, Staged};
pub use timing::{CommandKind, Timing};
pub(crate) use transfer::host_vec;
pub(crate) use user_kernel::{Grid, UserKernel};
pub use view::{View, ViewMut};

/// Locks even after another thread's panic: nothing here is left half-updated under a lock.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
