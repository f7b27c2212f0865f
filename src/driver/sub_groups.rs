//! What a device offers of sub-groups, and of the atomics that came with them.

use ocl::ffi;

use crate::driver::handle::Raw;
use crate::driver::platform::DeviceId;

const SUB_GROUP_SIZES_INTEL: u32 = 0x4108;
const OPENCL_C_FEATURES: u32 = 0x106F;
/// A `cl_name_version`: a version in 4 bytes, then a name that ends in NUL.
const FEATURE_BYTES: usize = 68;
/// OpenCL 3.0's sub-groups, which a device lists alone if they make no independent progress.
const FEATURE: &str = "__opencl_c_subgroups";

pub(super) type GetInfo =
    unsafe extern "system" fn(Raw, Raw, u32, usize, *const usize, usize, Raw, *mut usize) -> i32;

/// The core function. Only our stand-in is sure to have it: OpenCL 1.2 libraries do not.
#[cfg(all(feature = "dynamic-loader", target_os = "linux", target_pointer_width = "64"))]
const CORE_GET_INFO: Option<GetInfo> = {
    unsafe extern "system" {
        fn clGetKernelSubGroupInfo(
            kernel: Raw,
            device: Raw,
            name: u32,
            input_bytes: usize,
            input: *const usize,
            output_bytes: usize,
            output: Raw,
            written_bytes: *mut usize,
        ) -> i32;
    }
    Some(clGetKernelSubGroupInfo)
};
#[cfg(not(all(feature = "dynamic-loader", target_os = "linux", target_pointer_width = "64")))]
const CORE_GET_INFO: Option<GetInfo> = None;

/// The function that tells a kernel's sub-group size on `device`.
pub(super) fn get_info(device: DeviceId) -> Option<GetInfo> {
    if !has_extension(&device.text(ffi::CL_DEVICE_EXTENSIONS)) {
        return CORE_GET_INFO;
    }
    let platform = device.value::<usize>(ffi::CL_DEVICE_PLATFORM) as Raw;
    // SAFETY: the platform is valid, and the extension gives this function this signature.
    unsafe {
        let name = c"clGetKernelSubGroupInfoKHR".as_ptr();
        let address = ffi::clGetExtensionFunctionAddressForPlatform(platform, name);
        std::mem::transmute::<Raw, Option<GetInfo>>(address)
    }
}

/// Intel's has the same functions, less a promise of progress that no kernel here needs.
fn has_extension(extensions: &str) -> bool {
    let mut names = extensions.split_whitespace();
    names.any(|name| ["cl_khr_subgroups", "cl_intel_subgroups"].contains(&name))
}

fn lists_feature(features: &[u8], wanted: &str) -> bool {
    let mut names = features.chunks_exact(FEATURE_BYTES).map(|feature| &feature[4..]);
    names.any(|name| name.split(|&byte| byte == 0).next() == Some(wanted.as_bytes()))
}

/// The `-cl-std` under which kernels have atomics of device scope, if there is one.
pub fn standard_with_device_scope(device: DeviceId) -> Option<&'static str> {
    if device.text(ffi::CL_DEVICE_OPENCL_C_VERSION).starts_with("OpenCL C 2") {
        return Some("CL2.0");
    }
    let has_scope = device.text(ffi::CL_DEVICE_VERSION).starts_with("OpenCL 3")
        && lists_feature(&device.list(OPENCL_C_FEATURES), "__opencl_c_atomic_scope_device");
    has_scope.then_some("CL3.0")
}

pub struct SubGroups {
    /// The `-cl-std` under which kernels see them.
    pub standard: &'static str,
    /// The sizes that a kernel may require. Without any, the compiler chooses for each kernel.
    pub requirable: Vec<usize>,
    pub shuffles: bool,
    pub ballots: bool,
}

impl SubGroups {
    pub fn of(device: DeviceId) -> Option<Self> {
        let extensions = device.text(ffi::CL_DEVICE_EXTENSIONS);
        // Oclgrind reports a question that the device does not know.
        let has_sizes = extensions.contains("cl_intel_required_subgroup_size");
        let sizes = if has_sizes { device.list(SUB_GROUP_SIZES_INTEL) } else { Vec::new() };
        let version = device.text(ffi::CL_DEVICE_VERSION);
        let has_feature = CORE_GET_INFO.is_some()
            && version.starts_with("OpenCL 3")
            && lists_feature(&device.list(OPENCL_C_FEATURES), FEATURE);
        Self::offered(&version, &extensions, has_feature, sizes)
    }

    fn offered(
        version: &str,
        extensions: &str,
        has_feature: bool,
        sizes: Vec<usize>,
    ) -> Option<Self> {
        let has = |name| extensions.split_whitespace().any(|listed| listed == name);
        let standard = match version.strip_prefix("OpenCL ")?.split('.').next()?.parse().ok()? {
            0..=1u32 => return None,
            2 => "CL2.0",
            _ => "CL3.0",
        };
        (has_feature || has_extension(extensions)).then(|| Self {
            standard,
            requirable: if has("cl_intel_required_subgroup_size") { sizes } else { Vec::new() },
            shuffles: has("cl_khr_subgroup_shuffle"),
            ballots: has("cl_khr_subgroup_ballot"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_extension_gives_only_its_own_functions() {
        let offered = |version, extensions| {
            let found = SubGroups::offered(version, extensions, false, vec![16])?;
            Some((found.standard, found.requirable.len(), found.shuffles, found.ballots))
        };
        assert_eq!(offered("OpenCL 2.0 ", "cl_khr_subgroups"), Some(("CL2.0", 0, false, false)));
        let relative = "cl_khr_subgroups cl_khr_subgroup_shuffle_relative cl_khr_subgroup_ballot";
        assert_eq!(offered("OpenCL 3.0", relative), Some(("CL3.0", 0, false, true)));
        let intel = "cl_intel_subgroups cl_intel_required_subgroup_size cl_khr_subgroup_shuffle";
        assert_eq!(offered("OpenCL 3.1 (Build 0)", intel), Some(("CL3.0", 1, true, false)));
        assert_eq!(offered("OpenCL 1.2", intel), None);
        assert_eq!(offered("OpenCL 3.0 CUDA", "cl_khr_fp64 cl_intel_subgroups_short"), None);
    }

    #[test]
    fn the_feature_of_opencl_3_is_enough() {
        let listed = |names: &[&str]| {
            let entries = names.iter().map(|name| format!("\0\0\x30\0{name:\0<64}"));
            lists_feature(String::from_iter(entries).as_bytes(), FEATURE)
        };
        assert!(listed(&["__opencl_c_int64", FEATURE]));
        assert!(!listed(&["__opencl_c_int64", "__opencl_c_subgroups_more"]));
        let offer = SubGroups::offered("OpenCL 3.0 ", "cl_khr_subgroup_shuffle", true, vec![]);
        assert!(offer.is_some_and(|offer| offer.standard == "CL3.0" && offer.shuffles));
    }
}
