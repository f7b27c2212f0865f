use std::marker::PhantomData;

use crate::plan::impl_plan;
use crate::plan::programs::Programs;
use crate::plan::recipe::{Fuses, Recipe, Wide};
use crate::primitives::reduction;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::columns::Inputs;
use crate::types::element::Number;
use crate::types::element::sealed::Ordered;
use crate::types::error::Result;
use crate::types::summary::{SHRINK_F32, SHRINK_F64, Summary};
use crate::types::tuning::Workload;

/// Finds the count, sum, mean, variance, min and max, in one read.
///
/// Constant data has a variance of exactly 0. The mean and the deviation are good to 1e-5 of the
/// deviation, even when the mean is 1e7 times larger; on a device without fp64, that holds for
/// deviations from 1e-15 up. A NaN makes everything but the count NaN. Scratch is a few bytes for
/// each work-group.
///
/// A sum or variance is infinite only if it is too large for an `f64`.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let summary = Stats::new(&queue)?.skip_nan().run(&[2.0, f32::NAN, 6.0])?.unwrap();
/// assert_eq!((summary.count, summary.mean, summary.std_dev(0)), (2, 4.0, 2.0));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Stats<T> {
    programs: Programs,
    spread: Spread,
    element: PhantomData<T>,
}

impl_plan!(Stats<T>);

impl<T: Number> Stats<T> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        let spread = Spread::new(queue, size_of::<T>());
        let recipe = Recipe {
            carry_bytes: spread.bytes(),
            ..spread.define(Recipe::new::<T>("Stats", "stats.cl", Workload::Stats))
        };
        Ok(Self {
            programs: reduction::programs(queue, recipe.fusing(Fuses::EVERYTHING))?,
            spread,
            element: PhantomData,
        })
    }

    /// Leaves out the elements that are NaN.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        Self { programs: self.programs.skip_nan(), ..self }
    }

    /// Waits, and returns the summary, or `None` if no element counts.
    pub fn run(&self, input: impl Inputs<T>) -> Result<Option<Summary<T>>> {
        let [count, min, max, sum_high, sum_low, variance, is_shrunk, _]: [u64; 8] =
            reduction::run(&self.programs, input)?;
        let real = |key| match self.spread.wide.doubles {
            true => f64::from_order_key(key),
            false => f32::from_order_key(key).into(),
        };
        let [min, max] = [min, max].map(T::from_order_key);
        let (sum, variance) = (real(sum_high) + real(sum_low), real(variance));
        let scale = if is_shrunk == 0 { 1.0 } else { self.spread.shrink() };
        let summary = Summary::new(count, sum / scale, variance / scale / scale, min, max);
        Ok((count > 0).then(|| match summary.has_overflowed() {
            true => summary.mended([sum, variance], scale),
            false => summary,
        }))
    }
}

/// The host's side of `cl/lib/spread.cl`.
#[derive(Debug, Clone)]
pub(super) struct Spread {
    wide: Wide,
    element_bytes: usize,
}

impl Spread {
    pub fn new(queue: &Queue, element_bytes: usize) -> Self {
        Self { wide: Wide::new(queue, element_bytes == size_of::<f64>()), element_bytes }
    }

    /// At least the size of `spread_t`.
    pub fn bytes(&self) -> usize {
        let range_bytes = (2 * self.element_bytes).max(size_of::<u64>());
        (1 + usize::from(self.wide.pair)) * size_of::<u64>() + 3 * self.wide.bytes() + range_bytes
    }

    pub fn define(&self, recipe: Recipe) -> Recipe {
        recipe.wide(self.wide, "").define("SHRINK_EXPONENT", self.shrink().log2().round())
    }

    fn shrink(&self) -> f64 {
        if self.wide.doubles { SHRINK_F64 } else { SHRINK_F32 }
    }
}
