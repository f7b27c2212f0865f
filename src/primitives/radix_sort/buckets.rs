//! Sorting in a CPU's caches: the host's side of `cl/lib/radix_buckets.cl`.

use crate::driver::info::DeviceKind;
use crate::plan::kernels::Kernels;
use crate::primitives::radix_sort::job::{DIGITS, Job, Pass, Route, looks_back, pass_count};
use crate::runtime::memory::region::Region;
use crate::runtime::memory::scratch::Scratch;
use crate::types::cl::{self, BUCKET_PLAN_BYTES, WIDEST_WALKED_VALUE};
use crate::types::error::Result;

/// Fewer keys fit the caches as they are.
const FEWEST_KEYS: usize = 1 << 18;

/// Whether the kernels have buckets, for parts of up to `len` keys with values of `value_bytes`.
pub fn can_sort(kernels: &Kernels, len: usize, value_bytes: usize) -> bool {
    let queue = kernels.queue;
    (kernels.shape.group, queue.device().kind()) == (1, DeviceKind::Cpu)
        && !(looks_back(queue) || kernels.has_switch(cl::ONE_TILE))
        && !queue.quirks().cuts_loops_short
        && value_bytes <= WIDEST_WALKED_VALUE
        && u32::try_from(len).is_ok()
}

pub(super) struct Buckets<'a> {
    plan: Scratch<'a>,
    /// Where the first pass leaves the buckets, and the other side.
    pass: Pass<'a>,
    ends_there: bool,
}

impl<'a> Buckets<'a> {
    /// `None` if the job must make every pass. Otherwise the device decides, so nothing waits.
    pub fn choose(job: &Job<'a>, route: Route<'a>) -> Result<Option<Self>> {
        let (queue, len, passes) = (job.kernels.queue, job.keys.len, pass_count(&job.bits));
        let value_bytes = route.turns[0][1].map_or(0, |values| values.element_bytes);
        if passes < 3
            || len < queue.settings().long_from(FEWEST_KEYS)
            || !can_sort(job.kernels, len, value_bytes)
        {
            return Ok(None);
        }
        let plan = queue.scratch(BUCKET_PLAN_BYTES, 1)?;
        job.kernels.launch("radix_choose_buckets", 1, |launch| {
            job.digit_args(launch.region(job.keys), job.bits.start).pointer(&*plan)
        })?;
        let [from, to] = [passes - 1, passes].map(|left| route.turns[left % 2]);
        let pass = Pass { shift: job.bits.start, from, to };
        Ok(Some(Self { plan, pass, ends_there: passes % 2 == 1 }))
    }

    pub fn plan(&self) -> &Region {
        &self.plan
    }

    /// Of the lengths in `totals`.
    pub fn sort_each(&self, job: &Job, totals: &Region) -> Result<()> {
        job.kernels.launch("radix_sort_buckets", DIGITS, |launch| {
            let launch = job.pass_args(launch, &self.pass).value(u32::from(self.ends_there));
            launch.pointer(&*self.plan).pointer(totals).count(0)
        })
    }
}

/// Sorts each `width` of the job's keys as a bucket.
pub fn sort_rows(job: &Job, width: usize) -> Result<()> {
    let spare = job.kernels.queue.scratch(job.keys.len, job.keys.element_bytes)?;
    let pass =
        Pass { shift: job.bits.start, from: [Some(job.keys), None], to: [Some(&spare), None] };
    job.kernels.launch("radix_sort_buckets", job.keys.len / width, |launch| {
        job.pass_args(launch, &pass).value(1u32).pointer(None).pointer(None).count(width)
    })
}
