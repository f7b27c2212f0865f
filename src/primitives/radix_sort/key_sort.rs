//! A radix sort of regions on the device, without their Rust types.

use std::ops::Range;

use crate::driver::info::DeviceKind;
use crate::plan::has_programs;
use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::primitives::radix_sort::buckets;
use crate::primitives::radix_sort::job::{Job, Route, looks_back, pass_count};
use crate::primitives::radix_sort::passes;
use crate::runtime::memory::region::Region;
use crate::runtime::memory::scratch::Scratch;
use crate::runtime::queue::Queue;
use crate::types::cl;
use crate::types::element::Number;
use crate::types::error::{Error, Result};
use crate::types::tuning::{Family, Workload};

/// Until a GPU is full, a pass takes as long as one tile, so short inputs get short tiles.
const SHORT_ROWS: usize = 15;
const SHORT_KEYS_PER_UNIT: usize = 4096;

#[derive(Debug, Clone)]
pub struct KeySort {
    pub programs: Programs,
    pub descending: bool,
    pub bits: Range<u64>,
    key_bits: u64,
    is_float: bool,
}

has_programs!(KeySort);

impl KeySort {
    pub fn new<K: Number>(queue: &Queue) -> Self {
        let look_back = looks_back(queue);
        let workload =
            if size_of::<K>() == 8 { Workload::RadixSort64 } else { Workload::RadixSort };
        let recipe = Recipe {
            // Warps without votes are narrower. For `nvidia` on a CPU, the check after the build
            // finds that out.
            local_bytes: match queue.family() {
                Family::Nvidia => passes::local_bytes::<true, 32>,
                Family::Gpu => passes::local_bytes::<true, 16>,
                Family::Cpu => passes::local_bytes::<false, 16>,
            },
            ..Recipe::new::<K>("RadixSort", "radix_sort.cl", workload)
        };
        let recipe = recipe.switch(cl::RANKS_DIGITS, true).switch(cl::LOOK_BACK, look_back);
        let programs = Programs::new(queue, recipe);
        let key_bits = 8 * size_of::<K>() as u64;
        Self { programs, descending: false, bits: 0..key_bits, key_bits, is_float: K::IS_FLOAT }
    }

    /// For the unsigned keys that kernels make of `T`.
    pub fn of_keys<T: Number>(queue: &Queue) -> Self {
        match size_of::<T>() {
            1 => Self::new::<u8>(queue),
            2 => Self::new::<u16>(queue),
            4 => Self::new::<u32>(queue),
            _ => Self::new::<u64>(queue),
        }
    }

    pub fn prepare_moving(&self, value_bytes: usize) -> Result<()> {
        let short = self.programs_for(0, value_bytes);
        short.clone().switch(cl::ONE_TILE, true).prepare()?;
        short.prepare()?;
        self.programs_for(usize::MAX, value_bytes).prepare()
    }

    fn programs_for(&self, len: usize, value_bytes: usize) -> Programs {
        let queue = self.programs.queue();
        let keeps_ties = self.is_float && (value_bytes > 0 || self.bits != (0..self.key_bits));
        let programs = self.programs.moving_values(value_bytes).switch(cl::KEEPS_TIES, keeps_ties);
        let is_short = len <= queue.device().info().compute_units * SHORT_KEYS_PER_UNIT;
        if is_short && queue.device().kind() == DeviceKind::Gpu && queue.family() != Family::Cpu {
            programs.with_max_rows(SHORT_ROWS)
        } else {
            programs
        }
    }

    pub fn sort_regions(&self, keys: &Region, values: Option<&Region>) -> Result<()> {
        let source = [Some(keys), values.filter(|values| values.element_bytes > 0)];
        self.with_job(keys, source[1], |job| {
            if job.bits.is_empty() {
                return Ok(());
            }
            if job.kernels.has_switch(cl::ONE_TILE) {
                return job.run(Route { source, turns: [source; 2], keeps_keys: true });
            }
            with_copies(job, source, |spare| {
                let mut turns = [source, spare];
                turns.rotate_left(pass_count(&job.bits) % 2);
                job.run(Route { source, turns, keeps_keys: true })?;
                job.copy(turns[0], source)
            })
        })
    }

    /// Leaves `keys` as they are.
    pub(super) fn argsort_regions(&self, keys: &Region, indices: &Region) -> Result<()> {
        self.with_job(keys, Some(indices), |job| {
            let (is_one_tile, passes) =
                (job.kernels.has_switch(cl::ONE_TILE), pass_count(&job.bits));
            let is_needed = if is_one_tile {
                [true, false, false]
            } else {
                [passes > 2, passes > 1, passes > 1]
            };
            let like = [keys, keys, indices];
            let like = std::array::from_fn(|copy| is_needed[copy].then_some(like[copy]));
            with_copies(job, like, |[last_keys, other_keys, other_indices]| {
                let turns = [[last_keys, Some(indices)], [other_keys, other_indices]];
                job.run(Route { source: [Some(keys), None], turns, keeps_keys: false })
            })
        })
    }

    /// Takes no copies. The route's source must not be what the first pass writes.
    pub fn sort_through(&self, keys: &Region, route: Route) -> Result<()> {
        self.with_job(keys, route.turns[0][1], |job| job.run(route))
    }

    /// Sorts each `width` of `keys` by itself.
    pub fn sort_rows(&self, keys: &Region, width: usize) -> Result<()> {
        let (programs, rows) = (self.programs_for(width, 0), keys.len / width);
        if rows >= programs.queue().device().info().compute_units {
            let (kernels, bits) = (&programs.kernels()?, self.check_bits()?);
            if buckets::can_sort(kernels, width, 0) {
                let job = Job { kernels, keys, bits, descending: self.descending };
                return buckets::sort_rows(&job, width);
            }
        }
        (0..rows).try_for_each(|row| self.sort_regions(&keys.part(row * width, width), None))
    }

    pub fn check_bits(&self) -> Result<Range<u32>> {
        let Range { start, end } = self.bits;
        if start > end || end > self.key_bits {
            return Err(Error::InvalidArgument(format!(
                "RadixSort: bits {start}..{end} were asked for, but the keys have bits 0..{}",
                self.key_bits
            )));
        }
        // The kernels cannot shift by a whole key.
        Ok(if start == end { 0..0 } else { start as u32..end as u32 })
    }

    /// Does nothing if there are no keys.
    fn with_job(
        &self,
        keys: &Region,
        values: Option<&Region>,
        work: impl FnOnce(&Job) -> Result<()>,
    ) -> Result<()> {
        let bits = self.check_bits()?;
        if keys.len == 0 {
            return Ok(());
        }
        let mut programs = self.programs_for(keys.len, values.map_or(0, |v| v.element_bytes));
        if programs.planned_shape()?.is_some_and(|shape| keys.len <= shape.tile()) {
            programs = programs.switch(cl::ONE_TILE, true);
            let has_fit = keys.len <= programs.kernels()?.shape.tile();
            programs = programs.switch(cl::ONE_TILE, has_fit);
        }
        work(&Job { kernels: &programs.kernels()?, keys, bits, descending: self.descending })
    }
}

/// Lends `work` scratch of the sizes of `like`. A shortage names all that the sort needs.
fn with_copies<const N: usize>(
    job: &Job,
    like: [Option<&Region>; N],
    work: impl FnOnce([Option<&Region>; N]) -> Result<()>,
) -> Result<()> {
    let needed = like.into_iter().flatten().map(Region::bytes).sum::<usize>() + job.count_bytes();
    let copy = |like: &Region| job.kernels.queue.scratch(like.len, like.element_bytes);
    let copies: Result<Vec<Option<Scratch>>> =
        like.into_iter().map(|like| like.map(copy).transpose()).collect();
    (copies.and_then(|copies| work(std::array::from_fn(|place| copies[place].as_deref()))))
        .map_err(|error| error.needing("RadixSort", needed))
}
