use std::marker::PhantomData;

use crate::plan::impl_plan;
use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::recipe::{Fuses, Recipe};
use crate::primitives::reading::Reading;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::columns::Inputs;
use crate::types::accumulator::ExactAccumulator;
use crate::types::element::float::Float;
use crate::types::error::Result;
use crate::types::tuning::Workload;

/// Finds the true sum of `f32` or `f64`, and rounds it once, to nearest even.
///
/// So its bits are the same on every device, with any compiler options, and for any order of the
/// data. It reads the input once and adds only integers, so `f64` needs no fp64.
///
/// Only the final sum can overflow. A NaN, or infinities of both signs, give NaN. A zero sum is
/// -0 if every element is, and otherwise +0, as is the sum of nothing.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let data = [f32::MAX, f32::MAX, 0.1, -f32::MAX, -f32::MAX];
/// assert_eq!(ExactSum::new(&queue)?.run(&data)?, 0.1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ExactSum<T> {
    programs: Programs,
    element: PhantomData<T>,
}

impl_plan!(ExactSum<T>);

/// The bins of `cl/exact_sum.cl`. They cover every exponent, with room on top for carries.
struct Bins {
    count: usize,
    digit_bits: usize,
}

impl Bins {
    fn of(element_bytes: usize) -> Self {
        match element_bytes {
            4 => Self { count: 17, digit_bits: 16 },
            _ => Self { count: 42, digit_bits: 52 },
        }
    }

    /// The bins and two rows of tallies.
    fn rows(&self) -> usize {
        self.count + 2
    }
}

/// A row's low and high 32 bits, each summed over all work-items.
type Halves = [i64; 2];

impl<T: Float> ExactSum<T> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        let (name, file, workload) = ("ExactSum", "exact_sum.cl", Workload::ExactSum);
        let recipe = match size_of::<T>() {
            4 => Recipe::new::<u32>(name, file, workload).define("SIGNED", "int"),
            _ => Recipe::new::<u64>(name, file, workload).define("SIGNED", "long"),
        };
        let bins = Bins::of(size_of::<T>());
        let recipe = Recipe {
            carry_bytes: size_of::<Halves>(),
            local_bytes: |recipe, shape, _| {
                Bins::of(recipe.input.bytes).rows() * shape.group * size_of::<i64>()
            },
            ..recipe.define("BINS", bins.count).define("DIGIT_BITS", bins.digit_bits)
        };
        let programs = Programs::checked(queue, recipe.fusing(Fuses::EVERYTHING))?;
        Ok(Self { programs, element: PhantomData })
    }

    /// Leaves out the elements that are NaN.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        Self { programs: self.programs.skip_nan(), ..self }
    }

    /// Waits, and returns the sum.
    pub fn run(&self, input: impl Inputs<T>) -> Result<T> {
        Ok(self.accumulate(input)?.round())
    }

    /// Waits, and returns the sum unrounded, to merge with those of other data.
    pub fn accumulate(&self, input: impl Inputs<T>) -> Result<ExactAccumulator> {
        let (queue, rows) = (self.programs.queue(), Bins::of(size_of::<T>()).rows());
        let mut sum = ExactAccumulator::default();
        let mut input = Reading::new(&self.programs, &input)?;
        let columns = input.take_columns();
        input.programs.stream(columns, 0, |kernels, chunk| {
            let totals =
                queue.compute_values(rows, |totals| enqueue(kernels, &chunk[0], totals))?;
            sum = sum.merge(&Self::assemble(&totals));
            Ok(())
        })?;
        Ok(sum)
    }

    fn assemble(totals: &[Halves]) -> ExactAccumulator {
        let Bins { count, digit_bits } = Bins::of(size_of::<T>());
        let (bins, tallies) = totals.split_at(count);
        let mut sum = ExactAccumulator::default();
        for (&[low, high], position) in bins.iter().zip((T::LOWEST_POSITION..).step_by(digit_bits))
        {
            sum.add_scaled(low, position);
            sum.add_scaled(high, position + 32);
        }
        // The tallies come in the order of the accumulator's flags.
        let flags = tallies.as_flattened().iter().zip(0..);
        sum.noting(flags.map(|(&tally, bit)| u64::from(tally > 0) << bit).sum())
    }
}

fn enqueue(kernels: &Kernels, input: &Region, totals: &Region) -> Result<()> {
    let tiling = kernels.tile_by_device(input);
    let partials = kernels.queue.scratch(totals.len * tiling.groups, size_of::<Halves>())?;
    kernels.launch("exact_sum_to_partials", tiling.groups, |launch| {
        tiling.share_of(input, launch).pointer(&*partials)
    })?;
    kernels.launch("exact_sum_partials", totals.len, |launch| {
        launch.pointer(&*partials).value(tiling.groups as u32).pointer(totals)
    })
}
