//! What one radix sort is to do, and its kernels' common arguments.

use std::ops::Range;

use crate::plan::kernels::Kernels;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::types::cl;
use crate::types::error::Result;
use crate::types::tuning::Family;

pub(super) const DIGIT_BITS: u32 = cl::RADIX_BITS as u32;
pub(super) const DIGITS: usize = 1 << DIGIT_BITS;

/// A CPU has so few work-groups that counting their blocks first costs less.
pub fn looks_back(queue: &Queue) -> bool {
    queue.family() != Family::Cpu
}

/// The keys and values that a pass reads or writes.
pub type Side<'a> = [Option<&'a Region>; 2];

/// Where the data is before and after each pass.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    /// Only the first pass reads it. With no values, those are the keys' indices.
    pub source: Side<'a>,
    /// The passes write these in turn, and the last writes the first.
    pub turns: [Side<'a>; 2],
    /// Whether the last pass writes the keys too.
    pub keeps_keys: bool,
}

pub(super) struct Pass<'a> {
    pub shift: u32,
    pub from: Side<'a>,
    pub to: Side<'a>,
}

pub fn pass_count(bits: &Range<u32>) -> usize {
    bits.len().div_ceil(DIGIT_BITS as usize).max(1)
}

pub struct Job<'a> {
    pub kernels: &'a Kernels<'a>,
    /// Those of the source.
    pub keys: &'a Region,
    pub bits: Range<u32>,
    pub descending: bool,
}

impl Job<'_> {
    /// Copies the keys and values that are not there yet.
    pub fn copy(&self, from: Side, to: Side) -> Result<()> {
        let both = from.into_iter().flatten().zip(to.into_iter().flatten());
        let mut apart = both.filter(|(from, to)| !from.overlaps(to));
        apart.try_for_each(|(from, to)| self.kernels.queue.copy_region(from, to))
    }

    pub(super) fn digit_args<'l>(&self, launch: Launch<'l>, shift: u32) -> Launch<'l> {
        launch
            .count(self.keys.len)
            .value(shift)
            .value(self.bits.end)
            .value(u32::from(self.descending))
    }

    pub(super) fn pass_args<'l>(&self, mut launch: Launch<'l>, pass: &Pass) -> Launch<'l> {
        for region in [pass.from[0], pass.to[0], pass.from[1], pass.to[1]] {
            launch = match region {
                Some(region) => launch.region(region),
                None => launch.pointer(None).count(0),
            };
        }
        self.digit_args(launch, pass.shift)
    }
}
