use std::marker::PhantomData;

use crate::plan::impl_plan;
use crate::plan::programs::Programs;
use crate::plan::recipe::{Fuses, Recipe};
use crate::primitives::reading::Reading;
use crate::primitives::reduction::ReduceStrategy;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::{Elements, Inputs};
use crate::types::dtype::DType;
use crate::types::element::{Element, Number, Summable};
use crate::types::error::{Error, Result, check_len};
use crate::types::op::{Combine, Op, OpMap, Operator};
use crate::types::tuning::Workload;

/// Combines all elements of `T` into one `A`, in one read.
///
/// No elements give the operator's identity. The same plan, data and offset give the same bits
/// every time. Scratch is a few bytes for each work-group.
///
/// With [`Op::map`], the input may be a tuple of [`Inputs`] of one length.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let total: i64 = Reduce::sum(&queue)?.run(&[i32::MAX; 3])?;
/// assert_eq!(total, 3 * i64::from(i32::MAX));
/// assert_eq!(Reduce::min(&queue)?.skip_nan().run(&[4.0, f32::NAN, 2.5])?, 2.5);
/// assert_eq!(Reduce::new(&queue, Op::<u8>::bit_or())?.run(&[1u8, 4])?, 5);
///
/// let largest_error = Reduce::new(&queue, Op::<f32>::max().map("fabs(x - y)"))?;
/// assert_eq!(largest_error.run((&[1.0f32, 5.0], &[1.5f32, 3.0]))?, 2.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Reduce<T, A = T> {
    programs: Programs,
    strategy: ReduceStrategy,
    /// Why [`ReduceStrategy::Atomic`] cannot be used, if it cannot.
    not_atomic: Option<&'static str>,
    types: PhantomData<(T, A)>,
}

impl_plan!(Reduce<T: Elements, A: Element>);

impl<T: Summable> Reduce<T, T::Sum> {
    /// The sum, by [`Op::sum`]. Integers widen to 64 bits.
    pub fn sum(queue: &Queue) -> Result<Self> {
        Self::new(queue, Op::<T::Sum>::sum())
    }
}

impl<T: Summable> Reduce<(T, T), T::Sum> {
    /// The dot product of two inputs. Integers widen to 64 bits before they are multiplied.
    /// Products of floats are rounded, then added as by [`Op::sum`].
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// assert_eq!(Reduce::dot(&queue)?.run((&[200u8, 3], &[200, 5]))?, 40_015);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn dot(queue: &Queue) -> Result<Self> {
        Self::new(queue, Op::<T::Sum>::sum().of_products())
    }
}

impl<T: Number> Reduce<T> {
    /// The smallest element, by [`Op::min`].
    pub fn min(queue: &Queue) -> Result<Self> {
        Self::new(queue, Op::<T>::min())
    }

    /// The largest element, by [`Op::max`].
    pub fn max(queue: &Queue) -> Result<Self> {
        Self::new(queue, Op::<T>::max())
    }

    /// The product in the elements' own type, by [`Op::product`].
    pub fn product(queue: &Queue) -> Result<Self> {
        Self::new(queue, Op::<T>::product())
    }
}

impl<T: Number, A: Element> Reduce<T, A> {
    /// Leaves out the elements that are NaN.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        Self { programs: self.programs.skip_nan(), ..self }
    }
}

impl<T: Elements, A: Element> Reduce<T, A> {
    /// A reduction by any operator.
    pub fn new(queue: &Queue, op: impl Operator<T, A>) -> Result<Self> {
        let op = op.into_definition();
        let atomic = atomic_function(queue, &op.combine, DType::of::<A>());
        let sees_index = matches!(op.map, OpMap::Text(_));
        let mut recipe = Recipe::new::<A>("Reduce", "reduce.cl", Workload::Reduce)
            .reading::<T>()
            .fusing(if sees_index { Fuses::MAP_AND_COUNT } else { Fuses::EVERYTHING })
            .operator(queue, op);
        if let Ok(function) = atomic {
            let cell = if size_of::<A>() < size_of::<i32>() { "int" } else { A::CL_NAME };
            recipe =
                recipe.define("ATOMIC_COMBINE(cell, value)", function).define("ATOMIC_CELL", cell);
        }
        let strategy = ReduceStrategy::default_for(queue);
        let programs = strategy.select(Programs::checked(queue, recipe)?);
        Ok(Self { programs, strategy, not_atomic: atomic.err(), types: PhantomData })
    }

    /// Uses this strategy instead of the fastest that is safe on the device.
    #[must_use]
    pub fn strategy(self, strategy: ReduceStrategy) -> Self {
        let programs = match (strategy, self.not_atomic) {
            (ReduceStrategy::Atomic, Some(reason)) => self.programs.refuse("strategy", reason),
            _ => strategy.select(self.programs),
        };
        Self { programs, strategy, ..self }
    }

    /// Waits, and returns the result.
    pub fn run(&self, input: impl Inputs<T>) -> Result<A> {
        let inputs = Reading::new(&self.programs, &input)?;
        self.programs.queue().compute_value(|result| self.enqueue(inputs, result))
    }

    /// Writes the result to `output`, which has one element and may be on the device.
    pub fn run_into(&self, input: impl Inputs<T>, mut output: impl Output<A>) -> Result<()> {
        check_len("Reduce", "output", 1, output.element_count())?;
        let inputs = Reading::new(&self.programs, &input)?;
        self.programs.queue().overwrite(&mut output, |output| self.enqueue(inputs, output))
    }

    fn enqueue(&self, inputs: Reading, output: &Region) -> Result<()> {
        if T::types().is_empty() {
            return Err(Error::InvalidArgument("Reduce: give at least one input".into()));
        }
        self.strategy.reduce(inputs, output)
    }
}

/// The OpenCL C that applies the operator atomically, or why there is none.
fn atomic_function(
    queue: &Queue,
    combine: &Combine,
    dtype: DType,
) -> Result<&'static str, &'static str> {
    let wide = dtype.bytes == size_of::<u64>();
    let is_integer = !dtype.is_float() && dtype.lanes == 1;
    match combine {
        Combine::Sum if is_integer => Ok("atomic_sum(cell, value)"),
        Combine::Min | Combine::Max if is_integer && wide && !queue.settings().int64_atomics => {
            Err("an atomic 64-bit min or max needs 64-bit atomics, which this device does not \
                 have; use another strategy")
        }
        Combine::Min if is_integer && wide => Ok("ATOMIC_EXTREME(atom_min, min, cell, value)"),
        Combine::Max if is_integer && wide => Ok("ATOMIC_EXTREME(atom_max, max, cell, value)"),
        Combine::Min if is_integer => Ok("ATOMIC_EXTREME(atomic_min, min, cell, value)"),
        Combine::Max if is_integer => Ok("ATOMIC_EXTREME(atomic_max, max, cell, value)"),
        _ => Err("the atomic strategy is only for the sum, min and max of integers; \
                  use another strategy"),
    }
}
