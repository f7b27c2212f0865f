//! Owned OpenCL handles, every call into the driver, and the drivers' faults.
//!
//! These call `ocl::ffi` directly, because `ocl`'s own wrappers panic on error codes that they
//! do not know (NVIDIA reports a kernel's fault as -9999) and when a release fails.

pub mod build_log;
pub mod commands;
pub mod discovery;
pub mod failed_events;
mod foreign;
pub mod fork;
mod handle;
pub mod host_cell;
pub mod host_memory;
pub mod info;
pub mod mem;
pub mod platform;
pub mod program;
mod query;
pub mod quirks;
pub mod status;
pub mod sub_groups;
