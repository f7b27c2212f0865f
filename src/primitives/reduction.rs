//! The launches behind every reduction: the host's side of `cl/lib/reduction.cl`.

use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::primitives::reading::Reading;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::columns::Inputs;
use crate::types::cl;
use crate::types::element::Element;
use crate::types::error::Result;

/// How a [`Reduce`](crate::Reduce) combines the partial results of its work-groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReduceStrategy {
    /// The last work-group to finish folds them. The default, except in the `gpu` family.
    SingleLaunch,
    /// A second launch folds them. The default in the `gpu` family.
    MultiPass,
    /// Each goes into one cell by an atomic operation. Only for the sum, min and max of
    /// integers; 64-bit min and max need a device with 64-bit atomics.
    Atomic,
}

impl ReduceStrategy {
    pub(super) fn default_for(queue: &Queue) -> Self {
        if queue.groups_may_wait() { Self::SingleLaunch } else { Self::MultiPass }
    }

    pub(super) fn select(self, programs: Programs) -> Programs {
        let choice = match self {
            Self::SingleLaunch => cl::SINGLE_LAUNCH,
            Self::MultiPass => cl::MULTI_PASS,
            Self::Atomic => cl::ATOMIC,
        };
        programs.choose("strategy", choice)
    }

    /// Reduces `input` into the one element of `output`.
    pub(super) fn reduce(self, mut input: Reading, output: &Region) -> Result<()> {
        let (inputs, programs) = (input.take_columns(), &input.programs);
        let queue = programs.queue();
        let cell =
            (self == Self::Atomic).then(|| queue.scratch(1, size_of::<u64>())).transpose()?;
        programs.stream(inputs, 0, |kernels, chunk| {
            let tiling = kernels.tile_by_device(&chunk[0]);
            let (groups, carry_bytes) = (tiling.groups, kernels.recipe.carry_bytes);
            let tiles = |launch| tiling.share_of(&chunk[0], launch);
            match cell.as_deref() {
                Some(cell) => {
                    let starts = usize::from(kernels.first_index() == 0);
                    kernels.launch("reduce_atomic_start", starts, |launch| launch.pointer(cell))?;
                    kernels.launch("reduce_atomic", groups, |launch| tiles(launch).pointer(cell))
                }
                None if self == Self::SingleLaunch => {
                    queue.with_mailbox(groups, carry_bytes, |mailbox, epoch| {
                        kernels.launch("reduce_in_one_launch", groups, |launch| {
                            tiles(launch).pointer(mailbox).value(epoch).region(output)
                        })
                    })
                }
                None => {
                    let partials = queue.scratch(groups, carry_bytes)?;
                    kernels
                        .launch("reduce_to_partials", groups, |l| tiles(l).pointer(&*partials))?;
                    kernels.launch("reduce_partials", 1, |launch| {
                        launch.pointer(&*partials).value(groups as u32).region(output)
                    })
                }
            }
        })?;
        cell.map_or(Ok(()), |cell| queue.copy_region(&cell, output))
    }
}

/// The programs of a reduction that always takes the default strategy.
pub(super) fn programs(queue: &Queue, recipe: Recipe) -> Result<Programs> {
    Ok(ReduceStrategy::default_for(queue).select(Programs::checked(queue, recipe)?))
}

/// Runs those, waits, and returns the kernels' `result_t`.
pub(super) fn run<T, R: Element>(programs: &Programs, input: impl Inputs<T>) -> Result<R> {
    let (queue, input) = (programs.queue(), Reading::new(programs, &input)?);
    queue.compute_value(|result| ReduceStrategy::default_for(queue).reduce(input, result))
}
