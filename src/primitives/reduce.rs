use std::marker::PhantomData;

use crate::error::check_len;
use crate::op::Kind;
use crate::plan::{Programs, Recipe, impl_plan};
use crate::tuning::Workload;
use crate::{
    Element, Input, Number, Op, Operator, Output, Plan, Queue, ReduceStrategy, Result, Summable,
};

/// Combines all elements of `T` into one `A`, in one read.
///
/// No elements give the operator's identity. The same plan, data and offset give the same bits
/// every time.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let total: i64 = Reduce::sum(&queue)?.run(&[i32::MAX; 3])?;
/// assert_eq!(total, 3 * i64::from(i32::MAX));
/// assert_eq!(Reduce::min(&queue)?.skip_nan().run(&[4.0, f32::NAN, 2.5])?, 2.5);
/// assert_eq!(Reduce::new(&queue, Op::<u8>::bit_or())?.run(&[1u8, 4])?, 5);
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

impl_plan!(Reduce<T, A>);

impl<T: Summable> Reduce<T, T::Sum> {
    /// The sum, by [`Op::sum`]. Integers widen to 64 bits.
    pub fn sum(queue: &Queue) -> Result<Self> {
        Self::new(queue, Op::<T::Sum>::sum())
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

impl<T: Element, A: Element> Reduce<T, A> {
    /// A reduction by any operator.
    pub fn new(queue: &Queue, op: impl Operator<T, A>) -> Result<Self> {
        let op = op.into_definition();
        let (atomic, complete) = (atomic_function::<A>(queue, op.kind), op.is_complete());
        let mut recipe =
            Recipe::new::<T>("Reduce", "reduce.cl", Workload::Reduce).operator(queue, op);
        if let Ok(function) = atomic {
            let cell = if size_of::<A>() < size_of::<i32>() { "int" } else { A::CL_NAME };
            recipe = recipe.define("ATOMIC_COMBINE", function).define("ATOMIC_CELL", cell);
        }
        let strategy = ReduceStrategy::default_for(queue);
        let programs = strategy.select(Programs::new(queue, recipe));
        let plan = Self { programs, strategy, not_atomic: atomic.err(), types: PhantomData };
        if complete {
            plan.prepare()?;
        }
        Ok(plan)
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
    pub fn run(&self, input: impl Input<T>) -> Result<A> {
        self.strategy.run(&self.programs, input)
    }

    /// Writes the result to `output`, which has one element and may be on the device.
    pub fn run_into(&self, input: impl Input<T>, mut output: impl Output<A>) -> Result<()> {
        check_len("Reduce", "output", 1, output.element_count())?;
        let (queue, kernels) = (self.programs.queue(), self.programs.kernels()?);
        let input = queue.stage(&input)?;
        queue.overwrite(&mut output, |output| self.strategy.enqueue(&kernels, &input, output))
    }
}

/// The OpenCL function that applies the operator atomically, or why there is none.
fn atomic_function<A>(queue: &Queue, kind: Kind) -> Result<&'static str, &'static str> {
    let wide = size_of::<A>() == size_of::<u64>();
    match kind {
        Kind::IntegerSum { lanes: 1 } => Ok("atomic_sum"),
        Kind::Min { float: false } | Kind::Max { float: false }
            if wide && !queue.settings().int64_atomics =>
        {
            Err("an atomic 64-bit min or max needs 64-bit atomics, which this device does not \
                 have; use another strategy")
        }
        Kind::Min { float: false } => Ok(if wide { "atom_min" } else { "atomic_min" }),
        Kind::Max { float: false } => Ok(if wide { "atom_max" } else { "atomic_max" }),
        _ => Err("the atomic strategy is only for the sum, min and max of integers; \
                  use another strategy"),
    }
}
