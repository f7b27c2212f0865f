//! The groups that one launch takes: the host's side of `cl/lib/cohort.cl`.

use std::ops::Range;

use crate::plan::kernels::Kernels;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::types::error::Result;

/// The elements that a work-item alone should take, to repay the start of its work-group.
const ITEMS_ALONE: usize = 1 << 14;
/// The same where loops are cut short.
const FEW_ITEMS_ALONE: usize = 1 << 7;

#[derive(Clone)]
pub struct Cohort {
    offsets: Option<Region>,
    list: Option<Region>,
    pub count: usize,
    pub longest: usize,
    step: usize,
    stride: usize,
}

impl Cohort {
    /// Groups that start `step` apart, and whose elements lie `stride` apart.
    pub fn even(count: usize, len: usize, step: usize, stride: usize) -> Self {
        Self { offsets: None, list: None, count, longest: len, step, stride }
    }

    pub fn of_rows(count: usize, len: usize) -> Self {
        Self::even(count, len, len, 1)
    }

    /// Those of at most `longest` elements.
    pub fn of_segments(offsets: &Region, longest: usize) -> Self {
        Self { offsets: Some(offsets.clone()), ..Self::even(offsets.len - 1, longest, 0, 1) }
    }

    pub fn only(self, list: Region) -> Self {
        Self { count: list.len, list: Some(list), ..self }
    }

    /// Waits for the number and the elements of each of a few groups that have no stride.
    pub fn members(&self, queue: &Queue) -> Result<Vec<(usize, Range<usize>)>> {
        let member = |member| {
            let number = self.list.as_ref().map_or(Ok(member), |list| read(queue, list, member))?;
            let Some(offsets) = &self.offsets else {
                return Ok((number, number * self.step..number * self.step + self.longest));
            };
            Ok((number, read(queue, offsets, number)?..read(queue, offsets, number + 1)?))
        };
        let mut members = (0..self.count).map(member).collect::<Result<Vec<_>>>()?;
        members.retain(|(_, elements)| elements.len() <= self.longest);
        Ok(members)
    }

    /// The kernels' `COHORT_ARGS`.
    pub fn bind<'k>(&self, launch: Launch<'k>) -> Launch<'k> {
        let is_wide = self.offsets.as_ref().is_some_and(|offsets| offsets.element_bytes == 8);
        let launch = optional(launch, self.offsets.as_ref()).value(u32::from(is_wide));
        let launch = optional(launch, self.list.as_ref());
        launch.count(self.count).count(self.longest).count(self.step).count(self.stride)
    }
}

/// Waits for one of some offsets of 32 or 64 bits, which are not negative.
pub fn read(queue: &Queue, offsets: &Region, at: usize) -> Result<usize> {
    match offsets.element_bytes {
        4 => queue.view::<u32>(offsets).get(at).map(|offset| offset as usize),
        _ => queue.view::<u64>(offsets).get(at).map(|offset| offset as usize),
    }
}

/// As [`Launch::region`], or a null pointer.
pub fn optional<'k>(launch: Launch<'k>, region: Option<&Region>) -> Launch<'k> {
    match region {
        Some(region) => launch.region(region),
        None => launch.pointer(None).count(0),
    }
}

/// The kernels' `turns`, if a turn takes `items` elements.
pub fn turns(kernels: &Kernels, items: usize) -> usize {
    let most = if kernels.queue.quirks().cuts_loops_short { FEW_ITEMS_ALONE } else { ITEMS_ALONE };
    if kernels.shape.group > 1 { 1 } else { (most / items.max(16)).max(1) }
}

/// The work-groups that fill the device.
pub fn device_groups(kernels: &Kernels) -> usize {
    kernels.queue.device().info().compute_units * kernels.shape.groups_per_unit
}

/// The length of the parts in which work-groups should share each of the cohort's groups.
pub fn part_len(kernels: &Kernels, cohort: &Cohort, fewest_tiles: usize) -> usize {
    let tiles = cohort.longest.div_ceil(kernels.shape.tile()).max(1);
    let parts = device_groups(kernels).div_ceil(cohort.count).min(tiles / fewest_tiles);
    tiles.div_ceil(parts.max(kernels.fewest_groups(tiles))) * kernels.shape.tile()
}

/// The highest power of two that is not above `limit`, or 1.
pub fn power_of_two_within(limit: usize) -> usize {
    1 << limit.max(1).ilog2()
}
