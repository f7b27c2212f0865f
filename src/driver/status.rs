//! OpenCL's status codes, as errors.

use ocl::ffi;
pub use ocl::ffi::{
    CL_INVALID_ARG_SIZE, CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE, CL_OUT_OF_RESOURCES,
};

use crate::types::error::{Error, Result};

#[inline]
pub fn check(call: &'static str, code: i32) -> Result<()> {
    if code == ffi::CL_SUCCESS { Ok(()) } else { Err(failure(call, code)) }
}

#[cold]
fn failure(call: &'static str, code: i32) -> Error {
    match code {
        // Drivers that allocate lazily report this from whichever call first uses the memory.
        ffi::CL_MEM_OBJECT_ALLOCATION_FAILURE | ffi::CL_OUT_OF_HOST_MEMORY => {
            Error::OutOfMemory { details: format!("{call} could not allocate") }
        }
        _ => Error::Driver { call, code, reason: describe(code).into() },
    }
}

/// The codes that correct calls can still meet.
fn describe(code: i32) -> &'static str {
    match code {
        ffi::CL_DEVICE_NOT_AVAILABLE => "the device is not available",
        ffi::CL_COMPILER_NOT_AVAILABLE => "the device has no compiler",
        ffi::CL_OUT_OF_RESOURCES => "the device is out of resources, or a kernel faulted",
        ffi::CL_BUILD_PROGRAM_FAILURE => "the program did not build",
        ffi::CL_INVALID_BINARY => "the driver refused the binary",
        ffi::CL_INVALID_BUILD_OPTIONS => "a compiler option is not valid",
        ffi::CL_INVALID_WORK_GROUP_SIZE => "the device refused the work-group size",
        ffi::CL_INVALID_COMMAND_QUEUE
        | ffi::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        | -9999 => "a kernel faulted; the device may need a new process",
        _ => "the OpenCL specification lists the codes",
    }
}
