//! Devices, queues, memory, commands and programs.
//!
//! Each part imports only from those before it: `device`, `context`, `ledger`, `memory`, `compile`,
//! `command`, `shared`, `queue`; then `launch`, `view`, `buffer`, `transfer` and `user_kernel`,
//! which work on a queue.

pub mod buffer;
pub mod command;
pub mod compile;
mod context;
pub mod device;
pub mod interop;
pub mod launch;
pub mod ledger;
pub mod memory;
mod provisional;
pub mod queue;
pub mod settings;
mod shared;
mod trace;
pub mod transfer;
pub mod user_kernel;
pub mod view;

pub use buffer::Buffer;
pub use command::timing::{CommandKind, Timing};
pub use device::Device;
pub use memory::pinned::Pinned;
pub use queue::Queue;
pub use settings::QueueBuilder;
pub use transfer::argument::{Input, Output};
pub use transfer::columns::{Elements, InPlace, Inputs, Selectable};
pub use user_kernel::argument::{KernelArgument, KernelArguments, Local};
pub use view::{View, ViewMut};

pub use crate::driver::info::{DeviceInfo, DeviceKind};
