//! Keeping the elements that a predicate accepts.

use std::marker::PhantomData;

use crate::expr::function::Function;
use crate::expr::tree::Expr;
use crate::plan::impl_plan;
use crate::plan::programs::Programs;
use crate::plan::recipe::Fuses;
use crate::primitives::compaction::{self, Outputs, Roles, VALUES};
use crate::primitives::count::{Count, Results};
use crate::primitives::indices::check_fits;
use crate::primitives::reading::Reading;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::{Inputs, Selectable};
use crate::types::cl::{self, Switch};
use crate::types::dtype::DType;
use crate::types::element::{Element, IndexType, Integer};
use crate::types::error::Result;

fn programs<T: Selectable>(
    queue: &Queue,
    call: &'static str,
    keep: Expr,
    switch: Switch,
) -> Programs {
    let recipe = compaction::recipe(call, DType::of::<T::First>()).reading::<T>();
    let keep = Function::of_columns("predicate", "op_keep", &T::types(), keep);
    Programs::new(queue, recipe.calling(keep).switch(switch, true).fusing(Fuses::MAP))
}

/// Keeps the elements that a predicate accepts, or their indices, in order.
///
/// The predicate is OpenCL C over the element `x`, its index `i` (a `ulong`) and the parameters
/// set by [`with`](crate::Plan::with). Given a tuple of inputs it also sees `y`, `z` and so on, and `x` is what
/// is kept. It may be evaluated more than once for an index. The text is code, trusted like the
/// rest of your program, and is built on first use or by [`prepare`](crate::Plan::prepare).
///
/// Results go to the front of the output, which keeps its tail. One that is too short is an
/// [`Error::OutputTooShort`](crate::Error::OutputTooShort), which gives the length needed.
///
/// A call is one launch that reads the input from memory once. Scratch is a few bytes for each
/// tile. An element must fit in local memory.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let pixels = [7u16, 0, 0, 9, 4];
/// let valid = Select::new(&queue, "x != no_data")?.with("no_data", 0u16);
/// let (mut values, mut indices) = ([0; 5], [0u32; 5]);
/// let count = valid.run(&pixels, &mut values)?;
/// assert_eq!(values[..count], [7, 9, 4]);
/// valid.indices(&pixels, &mut indices)?;
/// assert_eq!(indices[..count], [0, 3, 4]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Select<T> {
    programs: Programs,
    elements: PhantomData<T>,
}

impl_plan!(Select<T: Selectable>);

impl<T: Element, F: Integer> Select<(T, F)> {
    /// Takes values and flags, and keeps each value whose flag is not 0.
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// let mut kept = [0.0f32; 2];
    /// Select::flagged(&queue)?.run((&[0.5, 1.5, 2.5], &[1u8, 0, 1]), &mut kept)?;
    /// assert_eq!(kept, [0.5, 2.5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn flagged(queue: &Queue) -> Result<Self> {
        let is_flagged = Expr::argument("y", DType::of::<F>()).not_zero();
        let programs = programs::<(T, F)>(queue, "Select", is_flagged, cl::WRITES_POSITIONS);
        Ok(Self { programs, elements: PhantomData })
    }
}

impl<T: Selectable> Select<T> {
    /// A plan that keeps the elements for which `predicate` is true.
    pub fn new(queue: &Queue, predicate: impl Into<String>) -> Result<Self> {
        let keep = Expr::text(DType::BOOL, predicate);
        let programs = programs::<T>(queue, "Select", keep, cl::WRITES_POSITIONS);
        Ok(Self { programs, elements: PhantomData })
    }

    /// Writes the accepted elements, waits, and returns their number.
    pub fn run(&self, inputs: impl Inputs<T>, output: impl Output<T::First>) -> Result<usize> {
        self.write(Reading::new(&self.programs, &inputs)?, output, Count::Returned, VALUES)
    }

    /// As [`run`](Self::run), but writes the number to `count`, of length 1, without waiting.
    ///
    /// If `output` is too short, nothing is written past its end, `count` is still the number
    /// accepted, and the thread's next wait returns
    /// [`Error::BadIndex`](crate::Error::BadIndex). A call that
    /// [streams](crate::QueueBuilder::streaming_memory) waits, and itself returns
    /// [`Error::OutputTooShort`](crate::Error::OutputTooShort).
    pub fn run_into(
        &self,
        inputs: impl Inputs<T>,
        output: impl Output<T::First>,
        count: impl Output<u64>,
    ) -> Result<()> {
        let write = |count: Count| {
            self.write(Reading::new(&self.programs, &inputs)?, output, count, VALUES)
        };
        Count::store_in(self.programs.queue(), "Select", count, write)
    }

    /// Writes the indices of the accepted elements, waits, and returns their number. An output of
    /// `u32` is refused for more than 2³² elements.
    pub fn indices<I: IndexType>(
        &self,
        inputs: impl Inputs<T>,
        output: impl Output<I>,
    ) -> Result<usize> {
        self.write_indices(inputs, output, Count::Returned)
    }

    /// As [`indices`](Self::indices), with the count of [`run_into`](Self::run_into).
    pub fn indices_into<I: IndexType>(
        &self,
        inputs: impl Inputs<T>,
        output: impl Output<I>,
        count: impl Output<u64>,
    ) -> Result<()> {
        let write = |count: Count| self.write_indices(inputs, output, count);
        Count::store_in(self.programs.queue(), "Select", count, write)
    }

    fn write_indices<I: IndexType>(
        &self,
        inputs: impl Inputs<T>,
        output: impl Output<I>,
        count: Count,
    ) -> Result<usize> {
        let inputs = Reading::new(&self.programs, &inputs)?;
        check_fits::<I>("Select", inputs.len().saturating_sub(1), inputs.len())?;
        let roles: Roles = |to| Outputs { indices: Some(&to[0]), ..Outputs::default() };
        self.write(inputs, output, count, roles)
    }

    fn write<O: Element>(
        &self,
        mut inputs: Reading,
        mut output: impl Output<O>,
        count: Count,
        roles: Roles,
    ) -> Result<usize> {
        let results = Results::new(self.programs.queue(), "Select", count, inputs.len());
        let columns = inputs.take_columns();
        compaction::run(&inputs.programs, columns, results.output("output", &mut output), roles)
    }
}

/// Splits elements into those that a predicate accepts and the rest, both in order.
///
/// The predicate, the outputs' lengths and the cost are as for [`Select`].
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (mut even, mut odd) = ([0; 5], [0; 5]);
/// let count = Partition::new(&queue, "x % 2 == 0")?.run(&[3, 8, 1, 4, 5], &mut even, &mut odd)?;
/// assert_eq!(even[..count], [8, 4]);
/// assert_eq!(odd[..5 - count], [3, 1, 5]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Partition<T> {
    programs: Programs,
    elements: PhantomData<T>,
}

impl_plan!(Partition<T: Selectable>);

impl<T: Selectable> Partition<T> {
    /// A plan that splits by `predicate`. To split by flags, give them as the second input and
    /// `"y"` as the predicate.
    pub fn new(queue: &Queue, predicate: impl Into<String>) -> Result<Self> {
        let keep = Expr::text(DType::BOOL, predicate);
        let programs = programs::<T>(queue, "Partition", keep, cl::LIST_UNMARKED);
        Ok(Self { programs, elements: PhantomData })
    }

    /// Writes both sides, waits, and returns the number accepted.
    pub fn run(
        &self,
        inputs: impl Inputs<T>,
        accepted: impl Output<T::First>,
        rest: impl Output<T::First>,
    ) -> Result<usize> {
        self.split(inputs, accepted, rest, Count::Returned)
    }

    /// As [`run`](Self::run), with the count of [`Select::run_into`].
    pub fn run_into(
        &self,
        inputs: impl Inputs<T>,
        accepted: impl Output<T::First>,
        rest: impl Output<T::First>,
        count: impl Output<u64>,
    ) -> Result<()> {
        let split = |count: Count| self.split(inputs, accepted, rest, count);
        Count::store_in(self.programs.queue(), "Partition", count, split)
    }

    fn split(
        &self,
        inputs: impl Inputs<T>,
        mut accepted: impl Output<T::First>,
        mut rest: impl Output<T::First>,
        count: Count,
    ) -> Result<usize> {
        let mut inputs = Reading::new(&self.programs, &inputs)?;
        let results = Results::new(self.programs.queue(), "Partition", count, inputs.len());
        let results = results.output("accepted", &mut accepted).rest("rest", &mut rest);
        let columns = inputs.take_columns();
        compaction::run(&inputs.programs, columns, results, |to| Outputs {
            rest: Some(&to[1]),
            ..VALUES(to)
        })
    }
}
