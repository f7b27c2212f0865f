//! Finding and choosing devices.

use std::fmt;
use std::sync::OnceLock;

use crate::driver::discovery::{Discovered, discover};
use crate::driver::fork::{self, check_not_forked};
use crate::driver::info::{DeviceInfo, DeviceKind};
use crate::driver::platform::DeviceId;
use crate::driver::quirks::Quirks;
use crate::driver::sub_groups::{SubGroups, standard_with_device_scope};
use crate::types::error::{Error, Result};
use crate::types::tuning::Family;

/// An OpenCL device. Cheap to clone.
///
/// ```
/// for device in clprims::Device::all()? {
///     println!("{device}: {} compute units", device.info().compute_units);
/// }
/// # Ok::<(), clprims::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(&'static Discovered);

impl Device {
    /// Every device of every platform, or [`Error::NoDevice`], which says what to install.
    pub fn all() -> Result<Vec<Self>> {
        check_not_forked()?;
        fork::watch();
        // Once only: threads that list PoCL's devices for the first time together see none.
        static DEVICES: OnceLock<Vec<Discovered>> = OnceLock::new();
        match DEVICES.get_or_init(discover).as_slice() {
            [] => Err(Error::NoDevice),
            devices => Ok(devices.iter().map(Self).collect()),
        }
    }

    /// The device likely to be fastest: discrete GPUs first, then integrated ones, then CPUs.
    ///
    /// `CLPRIMS_DEVICE` overrides the choice, as `platform:device` or part of a name.
    pub fn best() -> Result<Self> {
        let wanted = std::env::var("CLPRIMS_DEVICE").unwrap_or_default();
        let wanted = wanted.trim();
        if wanted.is_empty() {
            return Self::best_where("a compiler for OpenCL C 1.2".into(), |device| {
                device.0.usable
            });
        }
        let indices = wanted.split_once(':').and_then(|(p, d)| p.parse().ok().zip(d.parse().ok()));
        Self::best_where(format!("CLPRIMS_DEVICE={wanted}"), |device| match indices {
            Some(indices) => device.indices() == indices,
            None => device.is_named(wanted),
        })
    }

    /// The device at these places in the list of platforms and in that platform's devices.
    pub fn by_index(platform: usize, device: usize) -> Result<Self> {
        let wanted = format!("platform {platform}, device {device}");
        Self::best_where(wanted, |found| found.indices() == (platform, device))
    }

    /// The best device of a kind.
    pub fn by_kind(kind: DeviceKind) -> Result<Self> {
        Self::best_where(format!("the kind {kind}"), |device| device.kind() == kind)
    }

    /// The best device whose name, or whose platform's, contains `part` in any letter case.
    pub fn by_name(part: &str) -> Result<Self> {
        Self::best_where(format!("the name `{part}`"), |device| device.is_named(part))
    }

    /// The device's name.
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// The kind of hardware.
    pub fn kind(&self) -> DeviceKind {
        self.0.info.kind
    }

    /// What the device is, and its limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    fn best_where(wanted: String, matches: impl Fn(&Self) -> bool) -> Result<Self> {
        let all = Self::all()?;
        // Reversed, so that the first listed wins a tie.
        let best = all
            .iter()
            .rev()
            .filter(|device| matches(device))
            .max_by_key(|device| (device.0.usable, rank(device.info())));
        best.cloned().ok_or_else(|| {
            let available = all.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
            Error::DeviceNotFound { wanted, available }
        })
    }

    fn indices(&self) -> (usize, usize) {
        (self.info().platform_index, self.info().device_index)
    }

    fn is_named(&self, part: &str) -> bool {
        let names = [&self.info().name, &self.info().platform];
        names.iter().any(|name| name.to_lowercase().contains(&part.to_lowercase()))
    }

    pub(super) fn id(&self) -> DeviceId {
        self.0.id
    }

    pub(super) fn quirks(&self) -> &'static Quirks {
        &self.0.quirks
    }

    pub(crate) fn sub_groups(&self) -> Option<SubGroups> {
        SubGroups::of(self.id())
    }

    /// The version of OpenCL C, if any, whose atomics promise more here than those of 1.2. A CPU's
    /// hold across its cores anyway.
    pub(crate) fn standard_for_atomics(&self) -> Option<&'static str> {
        let with_sub_groups = self.sub_groups().map(|offer| offer.standard);
        with_sub_groups.or_else(|| {
            (self.kind() != DeviceKind::Cpu).then(|| standard_with_device_scope(self.id()))?
        })
    }

    /// Whether the compiler takes the inline PTX of the `nvidia` family.
    pub(super) fn takes_ptx(&self) -> bool {
        self.compute_capability() >= 7
    }

    /// The most work-items that a work-group may have along each dimension.
    pub(crate) fn max_work_group_extents(&self) -> [usize; 3] {
        self.id().max_work_group_extents()
    }

    pub(crate) fn compute_capability(&self) -> u32 {
        self.0.compute_capability
    }

    /// Whether a work-group that has started is known to go on while others spin.
    pub(super) fn keeps_groups_running(&self) -> bool {
        self.takes_ptx() || self.kind() == DeviceKind::Cpu
    }

    pub(super) fn default_family(&self) -> Family {
        match self.kind() {
            _ if self.takes_ptx() => Family::Nvidia,
            DeviceKind::Cpu => Family::Cpu,
            _ => Family::Gpu,
        }
    }
}

fn rank(info: &DeviceInfo) -> (u8, u64) {
    let class = match info.kind {
        DeviceKind::Gpu if !info.shares_host_memory => 3,
        DeviceKind::Gpu => 2,
        DeviceKind::Cpu => 1,
        DeviceKind::Accelerator => 0,
    };
    (class, info.compute_units as u64 * u64::from(info.clock_mhz.max(1)))
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(self.info()).finish()
    }
}

/// `platform:device name`, as in `0:0 NVIDIA H100`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (platform, device) = self.indices();
        write!(f, "{platform}:{device} {}", self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gpus_outrank_larger_cpus_and_discrete_ones_come_first() {
        let real = Device::best().unwrap().info().clone();
        let rank_of = |kind, shares_host_memory, compute_units| {
            rank(&DeviceInfo { kind, shares_host_memory, compute_units, ..real.clone() })
        };
        assert!(rank_of(DeviceKind::Gpu, true, 2) > rank_of(DeviceKind::Cpu, true, 128));
        assert!(rank_of(DeviceKind::Gpu, false, 20) > rank_of(DeviceKind::Gpu, true, 96));
        assert!(rank_of(DeviceKind::Gpu, false, 80) > rank_of(DeviceKind::Gpu, false, 20));
    }
}
