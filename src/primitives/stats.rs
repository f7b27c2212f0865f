use std::marker::PhantomData;

use super::reduction;
use crate::element::sealed::Ordered;
use crate::plan::{Programs, Recipe, Wide, impl_plan};
use crate::tuning::Workload;
use crate::{Input, Number, Queue, Result, Summary, UpTo};

/// Finds the count, sum, mean, variance, min and max, in one read.
///
/// Constant data has a variance of exactly 0. The mean and the deviation are good to 1e-5 of the
/// deviation, even when the mean is 1e7 times larger; on a device without fp64, that holds for
/// deviations from 1e-15 to 1e15. A NaN makes everything but the count NaN. Scratch is a few
/// bytes for each work-group.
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
    wide: Wide,
    element: PhantomData<T>,
}

impl_plan!(Stats<T>);
impl<T: Number> UpTo for Stats<T> {}

impl<T: Number> Stats<T> {
    /// Builds the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        let wide = Wide::new(queue, size_of::<T>() == size_of::<f64>());
        let range_bytes = (2 * size_of::<T>()).max(size_of::<u64>());
        let recipe = Recipe {
            carry_bytes: size_of::<u64>() + 3 * wide.bytes() + range_bytes,
            ..Recipe::new::<T>("Stats", "stats.cl", Workload::Stats)
        };
        let recipe = (recipe.wide(wide, "").define("IN_IS_INTEGER", u8::from(!T::IS_FLOAT)))
            .define("IN_IS_HALF", u8::from(T::IS_HALF));
        Ok(Self { programs: reduction::build(queue, recipe)?, wide, element: PhantomData })
    }

    /// Leaves out the elements that are NaN.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        Self { programs: self.programs.skip_nan(), ..self }
    }

    /// Waits, and returns the summary, or `None` if no element counts.
    pub fn run(&self, input: impl Input<T>) -> Result<Option<Summary<T>>> {
        let [count, min, max, sum_high, sum_low, variance, ..]: [u64; 8] =
            reduction::run(&self.programs, input)?;
        let real = |key| match self.wide.doubles {
            true => f64::from_order_key(key),
            false => f32::from_order_key(key).into(),
        };
        let (min, max) = (T::from_order_key(min), T::from_order_key(max));
        let sum = real(sum_high) + real(sum_low);
        Ok((count > 0).then(|| Summary::new(count, sum, real(variance), min, max)))
    }
}
