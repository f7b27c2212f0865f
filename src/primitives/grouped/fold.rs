//! One result for each group, by any operator: the host's side of `cl/lib/group_fold.cl`.

use std::borrow::Cow;

use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::recipe::{Fuses, Recipe};
use crate::primitives::grouped::cohort::optional;
use crate::primitives::grouped::groups::{Axis, Even, Layout};
use crate::primitives::grouped::matrix::{
    Shares, on_whole, wants_short_batches, with_short_batches,
};
use crate::primitives::reading::Reading;
use crate::primitives::segmented::launches::Call;
use crate::primitives::segmented::recipes::{Ends, Work};
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::types::cl::{self, GAP_BLOCKS_PER_TILE};
use crate::types::dtype::DType;
use crate::types::error::Result;
use crate::types::tuning::{TileShape, Workload};

/// The programs that run an operator along `axis`, with the options of `plan`.
///
/// `operator` and `output` tell it from the plan's others. Its recipe's `carry_bytes` are those of
/// `total_t`.
pub fn programs(
    plan: &Programs,
    axis: Axis,
    (operator, output): (&'static str, DType),
    recipe: impl FnOnce() -> Recipe,
) -> Result<Programs> {
    let queue = plan.queue();
    let fusing = |recipe: Recipe, workload, local_bytes| {
        Programs::checked(queue, Recipe { workload, local_bytes, ..recipe }.fusing(Fuses::MAP))
    };
    match axis {
        Axis::Rows => plan.relative(["rows", operator], output, || {
            fusing(recipe(), Workload::Rows, matrix_local_bytes)
        }),
        Axis::Columns => plan.relative(["columns", operator], output, || {
            fusing(recipe().switch(cl::BY_COLUMNS, true), Workload::Columns, matrix_local_bytes)
        }),
        Axis::Windows => plan.relative(["windows", operator], output, || {
            fusing(recipe().switch(cl::BY_WINDOWS, true), Workload::Windows, window_local_bytes)
        }),
        Axis::Segments { is_wide } => {
            let programs = plan.relative(["segments", operator], output, || {
                let recipe = recipe().fusing(Fuses::MAP);
                let recipe = match recipe.identity {
                    Some(_) => of_segments(recipe),
                    None => Recipe { workload: Workload::SegmentedStats, ..recipe }
                        .switch(cl::BY_SEGMENTS, true),
                };
                let work = Work { primitive: recipe.primitive, ends: Ends::Offsets, scans: false };
                work.programs(queue, recipe)
            })?;
            Ok(programs.switch(cl::WIDE_INDICES, is_wide))
        }
    }
}

/// An `Op` has kernels of its own for segments.
pub fn of_segments(recipe: Recipe) -> Recipe {
    Recipe { file: "segmented.cl", workload: Workload::SegmentedReduce, ..recipe }
}

fn matrix_local_bytes(recipe: &Recipe, shape: TileShape, _: usize) -> usize {
    shape.group * recipe.carry_bytes
}

/// The kernels' `STRIP`, `STRIPS` and `BLOCK_STRIPS`.
fn strips(shape: TileShape) -> [usize; 3] {
    let strips = shape.group * shape.block_tiles;
    let blocks = if strips.is_multiple_of(GAP_BLOCKS_PER_TILE) { GAP_BLOCKS_PER_TILE } else { 1 };
    [(shape.rows * shape.pack) | 1, strips, strips / blocks]
}

fn window_local_bytes(recipe: &Recipe, shape: TileShape, _: usize) -> usize {
    let [strip, strips, block] = strips(shape);
    let (staged, output) = (2 * strips + block + 1, recipe.accumulator);
    let item = if recipe.identity.is_some() { output.computed() } else { recipe.input };
    let work = (2 * staged * recipe.carry_bytes).max(strips * strip * output.bytes);
    (staged * strip * item.bytes).next_multiple_of(128)
        + work
        + matrix_local_bytes(recipe, shape, 0)
}

/// Fills `output`, which has a result for each group on each of the operator's planes.
pub fn run(mut input: Reading, layout: &Layout, output: &Region) -> Result<()> {
    if layout.count() == 0 {
        return Ok(());
    }
    if let Layout::Rows(groups) | Layout::Columns(groups) = layout
        && wants_short_batches(&input.programs, groups.len)?
    {
        input.programs = Cow::Owned(with_short_batches(&input.programs)?);
    }
    on_whole(input, output, |kernels, input| match *layout {
        Layout::Rows(groups) | Layout::Columns(groups) => {
            let target = Target::Results(output, groups.len);
            match Shares::for_short(kernels, groups) {
                Some(shares) => {
                    kernels.launch("matrix_fold_short", shares.work_groups(), |launch| {
                        target.bind(shares.bind(launch.region(input)))
                    })
                }
                None => fold_matrix(kernels, input, Shares::for_fold(kernels, groups), target),
            }
        }
        Layout::Windows(windows) => fold_windows(kernels, input, windows, output),
        Layout::Segments(ref offsets, _) => {
            Call { kernels, input, output }.reduce_segments(offsets)
        }
    })
}

/// The kernels' `target_t`.
#[derive(Clone, Copy)]
enum Target<'a> {
    Totals(&'a Region),
    /// Of groups of this length.
    Results(&'a Region, usize),
}

impl Target<'_> {
    fn bind(self, launch: Launch) -> Launch {
        match self {
            Self::Totals(totals) => optional(launch.pointer(totals), None).count(0),
            Self::Results(output, len) => launch.pointer(None).region(output).count(len),
        }
    }
}

fn fold_matrix(kernels: &Kernels, input: &Region, shares: Shares, target: Target) -> Result<()> {
    let fold = |target: Target| {
        kernels.launch("matrix_fold", shares.work_groups(), |launch| {
            target.bind(shares.bind(launch.region(input)))
        })
    };
    if shares.parts == 1 {
        return fold(target);
    }
    let parts = Even { count: shares.groups.count, len: shares.parts };
    let totals = kernels.queue.scratch(parts.count * parts.len, kernels.recipe.carry_bytes)?;
    fold(Target::Totals(&totals))?;
    fold_totals(kernels, &totals, parts, parts.len, target)
}

fn fold_totals(
    kernels: &Kernels,
    totals: &Region,
    groups: Even,
    step: usize,
    target: Target,
) -> Result<()> {
    let shares = Shares::for_totals(kernels, groups);
    kernels.launch("matrix_fold_totals", shares.work_groups(), |launch| {
        target.bind(shares.bind(launch.pointer(totals).count(step)))
    })
}

fn fold_windows(kernels: &Kernels, input: &Region, windows: Even, output: &Region) -> Result<()> {
    let [strip, strips, block_strips] = strips(kernels.shape);
    let (tile, block, step) = (strips * strip, block_strips * strip, strips / block_strips);
    let gaps = Even {
        count: windows.count.div_ceil(tile),
        len: windows.len.saturating_sub(tile + strip) / block,
    };
    let totals = |count| kernels.queue.scratch(count, kernels.recipe.carry_bytes);
    let gap_totals = (gaps.len > 0).then(|| totals(gaps.count)).transpose()?;
    if let Some(gap_totals) = &gap_totals {
        let blocks = Even { count: (gaps.count - 1) * step + gaps.len, len: block };
        let (mut shares, block_totals) = (Shares::for_fold(kernels, blocks), totals(blocks.count)?);
        shares.start = tile + strip;
        fold_matrix(kernels, input, shares, Target::Totals(&block_totals))?;
        fold_totals(kernels, &block_totals, gaps, step, Target::Totals(gap_totals))?;
    }
    let staged_len = (windows.len - gaps.len * block) as u32;
    kernels.launch("windows_fold", gaps.count, |launch| {
        let launch = launch.region(input).count(windows.count).count(windows.len);
        launch.value(staged_len).pointer(gap_totals.as_deref()).region(output)
    })
}
