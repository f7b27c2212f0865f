//! Platforms, devices and contexts.

use std::ptr::{null, null_mut};

use bytemuck::Pod;
use ocl::ffi;

use super::{Handle, Raw, first, query, text};
use crate::Result;

/// Platform and root device ids stay valid for the life of the process.
#[derive(Clone, Copy)]
pub struct PlatformId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DeviceId(pub(super) usize);

pub struct ContextHandle(pub(super) Handle);

/// Lists ids; a runtime that fails to answer has none.
fn ids(get: impl Fn(u32, *mut Raw, *mut u32) -> i32) -> Vec<usize> {
    let mut count = 0;
    if get(0, null_mut(), &mut count) != ffi::CL_SUCCESS || count == 0 {
        return Vec::new();
    }
    let mut ids = vec![null_mut(); count as usize];
    match get(count, ids.as_mut_ptr(), null_mut()) {
        ffi::CL_SUCCESS => ids.into_iter().map(|id| id as usize).collect(),
        _ => Vec::new(),
    }
}

impl PlatformId {
    pub fn all() -> Vec<Self> {
        // SAFETY: `ids` passes room for `capacity` ids.
        let found =
            ids(|capacity, out, count| unsafe { ffi::clGetPlatformIDs(capacity, out, count) });
        found.into_iter().map(Self).collect()
    }

    pub fn devices(self) -> Vec<DeviceId> {
        // SAFETY: the platform is valid, and `ids` passes room for `capacity` ids.
        let found = ids(|capacity, out, count| unsafe {
            ffi::clGetDeviceIDs(self.0 as Raw, ffi::CL_DEVICE_TYPE_ALL, capacity, out, count)
        });
        found.into_iter().map(DeviceId).collect()
    }

    pub fn text(self, name: u32) -> String {
        // SAFETY: the platform is valid, and `query` passes room for `bytes`.
        let found = query("clGetPlatformInfo", |bytes, out, size| unsafe {
            ffi::clGetPlatformInfo(self.0 as Raw, name, bytes, out, size)
        });
        text(found.unwrap_or_default())
    }
}

impl DeviceId {
    pub(super) fn raw(self) -> Raw {
        self.0 as Raw
    }

    /// Empty where the device does not know the property.
    fn list<T: Pod>(self, name: u32) -> Vec<T> {
        // SAFETY: the device is valid, and `query` passes room for `bytes`.
        query("clGetDeviceInfo", |bytes, out, size| unsafe {
            ffi::clGetDeviceInfo(self.raw(), name, bytes, out, size)
        })
        .unwrap_or_default()
    }

    pub fn value<T: Pod>(self, name: u32) -> T {
        first(self.list(name))
    }

    pub fn text(self, name: u32) -> String {
        text(self.list(name))
    }

    pub fn create_context(self) -> Result<ContextHandle> {
        // SAFETY: the list holds one valid device, and there is no callback.
        Handle::create("clCreateContext", ffi::clReleaseContext, |status| unsafe {
            ffi::clCreateContext(null(), 1, &self.raw(), None, null_mut(), status)
        })
        .map(ContextHandle)
    }
}
