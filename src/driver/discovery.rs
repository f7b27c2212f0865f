//! Listing the machine's devices.

use ocl::ffi;

use crate::driver::info::{DeviceInfo, DeviceKind};
use crate::driver::platform::{DeviceId, PlatformId};
use crate::driver::quirks::Quirks;

pub struct Discovered {
    pub id: DeviceId,
    pub info: DeviceInfo,
    pub usable: bool,
    /// NVIDIA's major compute capability; 0 for other vendors.
    pub compute_capability: u32,
    pub quirks: Quirks,
}

pub fn discover() -> Vec<Discovered> {
    let mut found = Vec::new();
    for (platform_index, platform) in PlatformId::all().into_iter().enumerate() {
        for (device_index, id) in platform.devices().into_iter().enumerate() {
            found.push(inspect(platform, id, platform_index, device_index));
        }
    }
    found
}

fn inspect(
    platform: PlatformId,
    id: DeviceId,
    platform_index: usize,
    device_index: usize,
) -> Discovered {
    const COMPUTE_CAPABILITY_MAJOR_NV: u32 = 0x4000;
    let flag = |name| id.value::<u32>(name) != 0;
    let extensions = id.text(ffi::CL_DEVICE_EXTENSIONS);
    let info = DeviceInfo {
        platform_index,
        device_index,
        platform: platform.text(ffi::CL_PLATFORM_NAME),
        name: id.text(ffi::CL_DEVICE_NAME),
        vendor: id.text(ffi::CL_DEVICE_VENDOR),
        version: id.text(ffi::CL_DEVICE_VERSION),
        driver: id.text(ffi::CL_DRIVER_VERSION),
        // CPU first: simulators claim every type.
        kind: match id.value::<u64>(ffi::CL_DEVICE_TYPE) {
            types if types & ffi::CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            types if types & ffi::CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            _ => DeviceKind::Accelerator,
        },
        compute_units: id.value::<u32>(ffi::CL_DEVICE_MAX_COMPUTE_UNITS).max(1) as usize,
        clock_mhz: id.value(ffi::CL_DEVICE_MAX_CLOCK_FREQUENCY),
        global_memory: id.value(ffi::CL_DEVICE_GLOBAL_MEM_SIZE),
        max_buffer: id.value(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        local_memory: id.value(ffi::CL_DEVICE_LOCAL_MEM_SIZE),
        max_work_group_size: (id.value::<usize>(ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE))
            .min(id.value(ffi::CL_DEVICE_MAX_WORK_ITEM_SIZES))
            .max(1),
        shares_host_memory: flag(ffi::CL_DEVICE_HOST_UNIFIED_MEMORY),
        fp64: extensions.contains("cl_khr_fp64"),
        int64_atomics: extensions.contains("cl_khr_int64_base_atomics")
            && extensions.contains("cl_khr_int64_extended_atomics"),
        f32_subnormals: id.value::<u64>(ffi::CL_DEVICE_SINGLE_FP_CONFIG) & ffi::CL_FP_DENORM != 0,
        address_bits: id.value(ffi::CL_DEVICE_ADDRESS_BITS),
        max_argument_bytes: id.value(ffi::CL_DEVICE_MAX_PARAMETER_SIZE),
    };
    let compute_capability = match info.platform.contains("NVIDIA") {
        true => id.value(COMPUTE_CAPABILITY_MAJOR_NV),
        false => 0,
    };
    Discovered {
        id,
        usable: flag(ffi::CL_DEVICE_AVAILABLE)
            && flag(ffi::CL_DEVICE_COMPILER_AVAILABLE)
            && compiles_our_kernels(&id.text(ffi::CL_DEVICE_OPENCL_C_VERSION)),
        compute_capability,
        quirks: Quirks::of(&info, compute_capability),
        info,
    }
}

/// They need OpenCL C 1.2. A device of OpenCL 1.0 gives no `version`.
fn compiles_our_kernels(version: &str) -> bool {
    let numbers = version.strip_prefix("OpenCL C ").unwrap_or_default();
    let mut numbers = numbers.split(|c: char| !c.is_ascii_digit()).map(|n| n.parse::<u32>().ok());
    (numbers.next().flatten(), numbers.next().flatten()) >= (Some(1), Some(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compiler_below_opencl_c_1_2_is_of_no_use() {
        for version in ["OpenCL C 1.2 ", "OpenCL C 1.2 PoCL", "OpenCL C 2.0", "OpenCL C 3.0 v1"] {
            assert!(compiles_our_kernels(version), "{version}");
        }
        for version in ["OpenCL C 1.1 ", "OpenCL C 1.0 Mesa 22.3", ""] {
            assert!(!compiles_our_kernels(version), "{version}");
        }
    }
}
