//! Sorting wide keys by their top bytes alone: the host's side of `cl/lib/radix_prefixes.cl`.

use std::hash::{BuildHasher, RandomState};

use crate::primitives::radix_sort::job::{Job, Pass, Route, pass_count};
use crate::runtime::launch::Launch;
use crate::runtime::memory::scratch::Scratch;
use crate::types::cl::PREFIX_LENGTHS;
use crate::types::error::Result;

/// With fewer keys, the passes are too short to repay the sample.
const FEWEST_KEYS: usize = 1 << 22;
/// Times the root of the number of keys.
const SAMPLES: usize = 16;
const SLOTS_PER_SAMPLE: usize = 4;
/// While a key shares its prefix with no more on average, ranking them costs less than two passes.
const LONGEST_MEAN_RUN: usize = 9;

pub(super) struct Prefixes<'q> {
    /// For each length of prefix, the pairs of samples that met in a slot; then the slots.
    tallies: Scratch<'q>,
    most_pairs: u32,
}

impl<'q> Prefixes<'q> {
    /// `None` if the job must make every pass. Otherwise the device decides, so nothing waits.
    pub fn sample(job: &Job<'q>, route: Route) -> Result<Option<Self>> {
        let (queue, len) = (job.kernels.queue, job.keys.len);
        let makes_indices = route.source[1].is_none() && route.turns[0][1].is_some();
        if pass_count(&job.bits) < size_of::<u64>()
            || len < queue.settings().long_from(FEWEST_KEYS)
            || makes_indices
            || queue.quirks().cuts_loops_short
        {
            return Ok(None);
        }
        let samples = SAMPLES * len.isqrt();
        let slots = SLOTS_PER_SAMPLE * samples;
        let tallies = queue.scratch(PREFIX_LENGTHS * (1 + slots), size_of::<u32>())?;
        queue.fill_region(&tallies, &[0; size_of::<u32>()])?;
        // No result depends on the seed, and no keys mislead every one.
        let seed = RandomState::new().hash_one(());
        job.kernels.launch("radix_sample", job.kernels.stretches(samples), |launch| {
            let launch = job.digit_args(launch.region(job.keys), job.bits.start);
            launch.count(samples).value(seed).pointer(&*tallies).count(slots)
        })?;
        let by_chance = samples / SLOTS_PER_SAMPLE / 2;
        let most_pairs = (by_chance + SAMPLES * SAMPLES / 2 * LONGEST_MEAN_RUN) as u32;
        Ok(Some(Self { tallies, most_pairs }))
    }

    /// The kernels' `SAMPLE_ARGS`.
    pub fn bind<'k>(prefixes: Option<&Self>, launch: Launch<'k>) -> Launch<'k> {
        let launch = launch.pointer(prefixes.map(|prefixes| &*prefixes.tallies));
        launch.value(prefixes.map_or(0, |prefixes| prefixes.most_pairs))
    }

    /// Orders the keys that share a prefix, if passes were left out.
    pub fn finish(&self, job: &Job, route: Route) -> Result<()> {
        let pass = Pass { shift: job.bits.start, from: route.turns[1], to: route.turns[0] };
        job.kernels.launch("radix_rank_runs", job.kernels.waves(job.keys.len), |launch| {
            Self::bind(Some(self), job.pass_args(launch, &pass))
        })
    }
}
