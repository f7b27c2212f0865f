//! Finding the keys of given ranks: the host's side of `cl/lib/ranking.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::plan::tiling::Tiling;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::types::cl::{
    self, BRACKETS, COUNTER_BYTES, FILTER_BLOCKS, MAX_COPIED_TIES, MAX_QUERIES, SAMPLES_ALONE,
    Switch, TALLY_BYTES,
};
use crate::types::element::Number;
use crate::types::error::Result;
use crate::types::tuning::{TileShape, Workload};

/// Up to this many blocks, one work-group is quicker than more launches.
pub const MAX_BLOCKS_ALONE: usize = 4;
/// Below this many blocks, a sample does not repay its launches on any device.
const MIN_BLOCKS_TO_SAMPLE: usize = 256;
/// A bracket from a sample of 2^18 holds 0.8% of the input.
const MAX_SAMPLE_BITS: u32 = 18;
/// In standard deviations: about one bracket in 16,000 misses.
const BRACKET_REACH: usize = 4;

/// What a query holds, and which ranks it wants: see `cl/lib/rank.cl`.
#[derive(Clone, Copy, PartialEq)]
#[repr(usize)]
pub enum Wanted {
    Rank = cl::WANT_RANK,
    Lower = cl::WANT_LOWER,
    Higher = cl::WANT_HIGHER,
    Nearest = cl::WANT_NEAREST,
    Both = cl::WANT_BOTH,
}

impl Wanted {
    /// Answers for each query.
    pub fn sides(self) -> usize {
        if self == Self::Both { 2 } else { 1 }
    }

    /// As the kernels' `wanted_rank`.
    pub fn rank(self, query: u64, side: usize, total: u64) -> u64 {
        let position = f64::from_bits(query) * total.saturating_sub(1) as f64;
        match (self, side) {
            (Self::Rank, _) => query,
            (Self::Nearest, _) => position.round_ties_even() as u64,
            (Self::Lower, _) | (Self::Both, 0) => position.floor() as u64,
            _ => position.ceil() as u64,
        }
    }
}

/// A finished `job_t`, padded to the size of an element type.
pub type Answer = [u64; cl::JOB_BYTES / size_of::<u64>()];

pub fn answer(query: u64, total: u64, key: u64) -> Answer {
    [query, total, key, key, 0, 0, 0, 0]
}

/// How many elements counted.
pub fn total(answer: &Answer) -> usize {
    answer[1] as usize
}

pub fn key(answer: &Answer) -> u64 {
    answer[2]
}

fn digit_bits(key_bytes: usize) -> usize {
    if key_bytes <= 2 { 8 } else { 11 }
}

fn rounds(key_bytes: usize) -> usize {
    (8 * key_bytes).div_ceil(digit_bits(key_bytes))
}

fn histogram_len(key_bytes: usize) -> usize {
    (1 << digit_bits(key_bytes)) + 1
}

fn block_len(shape: TileShape) -> usize {
    shape.tile() * shape.block_tiles
}

/// The recipe of a kernel file that includes `lib/ranking.cl`.
pub fn recipe<T: Number>(primitive: &'static str, file: &'static str) -> Recipe {
    let recipe = Recipe {
        local_bytes: |recipe, shape, _| {
            let round = 4 * histogram_len(recipe.input.bytes) + 8 * shape.group;
            let stage = FILTER_BLOCKS * block_len(shape) / cl::READ_PER_STAGED + 1;
            round.max(BRACKETS * stage * recipe.input.bytes) + 256
        },
        ..Recipe::new::<T>(primitive, file, Workload::Quantiles)
    };
    (recipe.define("DIGIT_BITS", digit_bits(size_of::<T>())))
        .define("ROUNDS", rounds(size_of::<T>()))
        .define("BRACKET_REACH", BRACKET_REACH)
}

/// The ways to a rank. A program has the kernels of one.
const ROUTES: [Switch; 3] = [cl::RANKS_ALONE, cl::RANKS_IN_ROUNDS, cl::RANKS_IN_BRACKETS];

/// The quickest of them for `len` elements. Each gives the right answers for any.
pub fn route(programs: &Programs, len: usize) -> Result<Switch> {
    let Some(shape) = programs.planned_shape()? else { return Ok(cl::RANKS_ALONE) };
    let device_groups = programs.queue().device().info().compute_units * shape.groups_per_unit;
    Ok(match len.div_ceil(block_len(shape)) {
        ..=MAX_BLOCKS_ALONE => cl::RANKS_ALONE,
        blocks if blocks < MIN_BLOCKS_TO_SAMPLE.max(4 * device_groups) => cl::RANKS_IN_ROUNDS,
        _ => cl::RANKS_IN_BRACKETS,
    })
}

pub fn along(programs: &Programs, route: Switch) -> Programs {
    programs.clone().switch(route, true)
}

pub fn prepare(programs: &Programs) -> Result<()> {
    ROUTES.into_iter().try_for_each(|route| along(programs, route).prepare())
}

/// A `batch_t`.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    queries: &'a [u64],
    wanted: Wanted,
    sampled_len: usize,
}

impl<'a> Batch<'a> {
    pub fn new(queries: &'a [u64], wanted: Wanted) -> Self {
        Self { queries, wanted, sampled_len: 0 }
    }

    fn sides(self) -> usize {
        if self.sampled_len > 0 { 2 } else { self.wanted.sides() }
    }

    fn jobs(self) -> usize {
        self.queries.len() * self.sides()
    }

    pub fn bind(self, launch: Launch<'_>) -> Launch<'_> {
        let mut words = [0; MAX_QUERIES + 3];
        words[..self.queries.len()].copy_from_slice(self.queries);
        words[MAX_QUERIES..].copy_from_slice(
            &[self.sampled_len, self.wanted as usize, self.sides()].map(|n| n as u64),
        );
        launch.bytes(bytemuck::cast_slice(&words))
    }
}

/// What the filter leaves for the rounds.
struct Brackets<'a> {
    ends: &'a Region,
    tallies: &'a Region,
    candidates: &'a Region,
    /// Candidates for each bracket.
    capacity: u32,
}

/// Ranking from one input, which is not empty.
pub struct Ranking<'a> {
    pub kernels: &'a Kernels<'a>,
    pub input: &'a Region,
    /// The kernels' `order_t`.
    pub order: u64,
}

impl<'a> Ranking<'a> {
    /// One work-group for each block.
    pub fn blocks(&self) -> Tiling {
        self.kernels.tile_by_blocks(self.input)
    }

    /// Whether [`enqueue`](Self::enqueue) filters the input, and so can note its floors.
    pub fn filters(&self) -> bool {
        self.kernels.has_switch(cl::RANKS_IN_BRACKETS)
    }

    /// Work-groups that fill the device.
    pub fn device_groups(&self) -> usize {
        self.kernels.groups_to_share(self.tiles())
    }

    fn tiles(&self) -> usize {
        self.input.len.div_ceil(self.kernels.shape.tile())
    }

    /// A kernel's `INPUT_ARGS`.
    pub fn bind<'l>(&self, launch: Launch<'l>) -> Launch<'l> {
        self.blocks().extent(launch.region(self.input)).value(self.order)
    }

    /// Fills `answers` with an [`Answer`] for each side of each query.
    pub fn enqueue(
        &self,
        wanted: Wanted,
        queries: &[u64],
        answers: &Region,
        floors: Option<&Region>,
    ) -> Result<()> {
        let batch_len = if self.filters() { BRACKETS } else { MAX_QUERIES };
        let mut batches = queries.chunks(batch_len).enumerate().map(|(index, queries)| {
            let batch = Batch::new(queries, wanted);
            (batch, answers.part(index * batch_len * wanted.sides(), batch.jobs()))
        });
        if self.kernels.has_switch(cl::RANKS_ALONE) {
            return batches.try_for_each(|(batch, answers)| {
                self.kernels.launch("rank_alone", batch.jobs(), |launch| {
                    batch.bind(self.bind(launch)).region(&answers)
                })
            });
        }
        let (queue, key_bytes) = (self.kernels.queue, self.kernels.recipe.input.bytes);
        let entries = 2 * queries.len().min(batch_len) * rounds(key_bytes);
        let jobs = queue.scratch(entries, size_of::<Answer>())?;
        let histograms = queue.scratch(entries * histogram_len(key_bytes), COUNTER_BYTES)?;
        queue.fill_region(&histograms, &[0; COUNTER_BYTES])?;
        let memory = [&*jobs, &*histograms];
        batches.try_for_each(|(batch, answers)| match self.filters() {
            true => self.through_brackets(batch, memory, &answers, floors),
            false => self.in_rounds(batch, memory, None, &answers),
        })
    }

    fn through_brackets(
        &self,
        batch: Batch,
        memory: [&Region; 2],
        answers: &Region,
        floors: Option<&Region>,
    ) -> Result<()> {
        let Kernels { queue, recipe, shape, .. } = self.kernels;
        let (len, count) = (self.input.len, batch.queries.len());
        let sample_bits = (len / 64).max(1).ilog2().min(MAX_SAMPLE_BITS);
        let (sample_len, capacity) = (1 << sample_bits, capacity(len, 1 << sample_bits));
        // The sample and its marks are done with before the first candidate is written.
        let candidates =
            queue.scratch((count * capacity as usize).max(2 * sample_len), recipe.input.bytes)?;
        let ends = queue.scratch(2 * count, size_of::<Answer>())?;
        let tallies = queue.scratch(count, TALLY_BYTES)?;

        let samples_each = if shape.group == 1 { SAMPLES_ALONE } else { shape.group };
        self.kernels.launch("rank_sample", sample_len.div_ceil(samples_each), |launch| {
            let launch = launch.region(self.input).count(len).value(sample_bits);
            launch.pointer(&*candidates).value(count as u32).pointer(&*tallies)
        })?;
        let sample = Ranking { input: &candidates.part(0, sample_len), ..*self };
        sample.in_rounds(Batch { sampled_len: len, ..batch }, memory, None, &ends)?;

        let blocks = self.blocks().groups;
        let groups = blocks.div_ceil(FILTER_BLOCKS).next_multiple_of(2 * self.device_groups());
        self.kernels.launch("rank_filter", groups.min(blocks), |launch| {
            let launch = self.bind(launch).value(count as u32).pointer(&*ends).pointer(&*tallies);
            launch.pointer(&*candidates).value(capacity).pointer(floors)
        })?;
        let brackets =
            Brackets { ends: &ends, tallies: &tallies, candidates: &candidates, capacity };
        self.in_rounds(batch, memory, Some(&brackets), answers)
    }

    fn in_rounds(
        &self,
        batch: Batch,
        [jobs, histograms]: [&Region; 2],
        brackets: Option<&Brackets>,
        answers: &Region,
    ) -> Result<()> {
        let parts = (self.device_groups() / batch.jobs()).min(self.blocks().groups.div_ceil(2));
        // A work-group counts in 32 bits.
        let parts = parts.max((self.input.len >> 31) + 1);
        let parts = parts.max(self.kernels.fewest_groups(self.tiles()));
        for round in 0..rounds(self.kernels.recipe.input.bytes) {
            self.kernels.launch("rank_round", batch.jobs() * parts, |launch| {
                (batch.bind(self.bind(launch)).value(round as u32).value(parts as u32))
                    .pointer(jobs)
                    .pointer(histograms)
                    .pointer(brackets.map(|brackets| brackets.ends))
                    .pointer(brackets.map(|brackets| brackets.tallies))
                    .pointer(brackets.map(|brackets| brackets.candidates))
                    .value(brackets.map_or(0, |brackets| brackets.capacity))
            })?;
        }
        self.kernels.launch("rank_settle", batch.jobs(), |launch| {
            let launch = batch.bind(launch.count(self.input.len));
            launch.pointer(jobs).pointer(histograms).region(answers)
        })
    }
}

/// Room for the widest bracket's candidates, and five standard deviations more.
fn capacity(len: usize, sample_len: usize) -> u32 {
    let sampled = BRACKET_REACH * (sample_len.isqrt() + 4) + 2 * MAX_COPIED_TIES;
    let room = (sampled + 5 * sampled.isqrt()) * len.div_ceil(sample_len);
    // Whole cache lines keep each bracket's packs aligned.
    room.min(len).min(1 << 31).next_multiple_of(128) as u32
}
