//! A queue's settings.

use crate::runtime::device::Device;
use crate::types::cl;
use crate::types::error::{Error, Result};
use crate::types::tokens::words;
use crate::types::tuning::{Family, Tuning};

/// Settings for a [`Queue`](crate::Queue).
///
/// ```
/// # use clprims::*;
/// let queue = Queue::builder(&Device::best()?)
///     .family(Family::Gpu)
///     .compiler_options("-cl-mad-enable")
///     .build()?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct QueueBuilder {
    pub(super) device: Device,
    family: Option<Family>,
    pub(super) timing: bool,
    pub(crate) compiler_options: String,
    pub(super) streaming_memory: Option<usize>,
    pub(crate) fp64: bool,
    pub(crate) int64_atomics: bool,
    pub(crate) tunings: Vec<Tuning>,
    test_switches: Vec<(String, usize)>,
}

impl QueueBuilder {
    pub(super) fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            family: None,
            timing: false,
            compiler_options: String::new(),
            streaming_memory: None,
            fp64: device.info().fp64,
            int64_atomics: device.info().int64_atomics,
            tunings: Vec::new(),
            test_switches: Vec::new(),
        }
    }

    /// Uses this family, instead of `CLPRIMS_FAMILY` or the one that suits the device.
    pub fn family(self, family: Family) -> Self {
        Self { family: Some(family), ..self }
    }

    /// Records every command, for [`Queue::take_timings`](crate::Queue::take_timings).
    pub fn timing(self) -> Self {
        Self { timing: true, ..self }
    }

    /// Adds options for the OpenCL compiler to every plan of the queue.
    ///
    /// The error bounds of float sums hold only without options that relax float arithmetic.
    pub fn compiler_options(mut self, options: &str) -> Self {
        for option in options.split_whitespace() {
            self.compiler_options.extend([" ", option]);
        }
        self
    }

    /// Bounds the device memory that one call uses for host data, which is otherwise half of the
    /// device's.
    ///
    /// `Reduce`, `MinMax`, `Stats`, `ExactSum`, `Scan`, `Map`, `VecAdd`, `Select`, `Partition`,
    /// `Histogram`, `Quantiles`, `TopK` and `RadixSort` take host data of any size, in chunks that
    /// keep within the bound. Any other slice that is larger than a bound set here is refused, a
    /// histogram's counts included. Up to 1 MiB of it is left for counters and partial results,
    /// which can pass a very small bound.
    ///
    /// A call that streams waits, and if it fails, part of its output may have been written.
    /// Rounded float results keep their error bounds, but their last bits depend on the bound.
    ///
    /// ```
    /// # use clprims::*;
    /// let queue = Queue::builder(&Device::best()?).streaming_memory(1 << 20).build()?;
    /// let sum = Reduce::sum(&queue)?.on_progress(|done| println!("{:.0}%", 100.0 * done));
    /// assert_eq!(sum.run(&vec![1u32; 1_000_000])?, 1_000_000);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn streaming_memory(self, bytes: usize) -> Self {
        Self { streaming_memory: Some(bytes), ..self }
    }

    /// Keeps this crate's kernels from using fp64 and 64-bit atomics, to show how a program fares
    /// on the many GPUs that lack them. Plans that compute in `f64` are then an error.
    ///
    /// ```
    /// # use clprims::*;
    /// let queue = Queue::builder(&Device::best()?).without_extensions().build()?;
    /// assert_eq!(Reduce::sum(&queue)?.run(&[1.5f32, 2.0])?, 3.5);
    /// assert!(Reduce::<f64>::sum(&queue).is_err());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn without_extensions(self) -> Self {
        Self { fp64: false, int64_atomics: false, ..self }
    }

    /// For this crate's tests: replaces a number that programs are built with.
    #[doc(hidden)]
    pub fn test_switch(mut self, name: &str, value: usize) -> Self {
        self.test_switches.push((name.into(), value));
        self
    }

    /// A test whose switch had been renamed would pass idle.
    pub(super) fn check_test_switches(&self) -> Result<()> {
        let is_known = |name: &str| {
            name.starts_with("TEST_")
                || cl::FILES.iter().any(|file| words(file.1).any(|word| word == name))
        };
        match self.test_switches.iter().find(|(name, _)| !is_known(name)) {
            Some((name, _)) => {
                Err(Error::InvalidArgument(format!("no kernel has a switch {name}")))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn test_value(&self, name: &str) -> Option<usize> {
        self.test_switches.iter().rfind(|switch| switch.0 == name).map(|switch| switch.1)
    }

    /// The length from which a route for long inputs is taken, which tests lower.
    pub(crate) fn long_from(&self, usual: usize) -> usize {
        self.test_value("TEST_FEWEST_KEYS").unwrap_or(usual)
    }

    /// Adds a [`Tuning`]. Of several that cover a plan, only the last counts.
    pub fn tuning(mut self, tuning: Tuning) -> Self {
        self.tunings.push(tuning);
        self
    }

    pub(super) fn choose_family(&self) -> Result<Family> {
        let device = &self.device;
        let family = match (self.family, std::env::var("CLPRIMS_FAMILY")) {
            (Some(family), _) => family,
            (None, Ok(name)) if !name.is_empty() => name
                .parse()
                .map_err(|error| Error::InvalidArgument(format!("CLPRIMS_FAMILY: {error}")))?,
            (None, _) => device.default_family(),
        };
        if family == Family::Nvidia && !device.keeps_groups_running() {
            return Err(Error::Unsupported(format!(
                "the `nvidia` family needs an NVIDIA GPU of compute capability 7.0 or a CPU, \
                 and could hang {device}; use the `gpu` family"
            )));
        }
        Ok(family)
    }
}
