//! Keeping the elements that a predicate accepts.

use std::marker::PhantomData;

use super::compaction::{self, Compaction, Named, Outputs, compact};
use crate::plan::{Expression, Programs, Recipe, impl_plan};
use crate::primitives::count::{Count, check_room};
use crate::runtime::Operand;
use crate::{Element, Elements, IndexType, Inputs, Integer, Output, Plan, Queue, Result};

/// What [`Select`] and [`Partition`] read at an index: an [`Element`], or a tuple of 2 or 3.
pub trait Selectable: Elements {
    /// The first input's element, which is the one that they write.
    type First: Element;
}

impl<X: Element> Selectable for X {
    type First = X;
}

impl<X: Element, Y: Element> Selectable for (X, Y) {
    type First = X;
}

impl<X: Element, Y: Element, Z: Element> Selectable for (X, Y, Z) {
    type First = X;
}

fn recipe<T: Selectable>(queue: &Queue, primitive: &'static str, predicate: String) -> Recipe {
    let mut recipe = compaction::recipe::<T::First>(queue, primitive).reading::<T>();
    let signature = recipe.elementwise_signature("bool op_keep");
    recipe.expressions = vec![Expression::new("predicate", signature, predicate)];
    recipe
}

/// Keeps the elements that a predicate accepts, or their indices, in order.
///
/// The predicate is OpenCL C over the element `x`, its index `i` (a `ulong`) and the parameters
/// set by [`with`](Plan::with). Given a tuple of inputs it also sees `y` and `z`, and `x` is what
/// is kept. It may be evaluated more than once for an index. The text is code, trusted like the
/// rest of your program, and is built on first use or by [`prepare`](Plan::prepare).
///
/// Results go to the front of the output, which keeps its tail. One that is too short is an
/// [`Error::OutputTooShort`](crate::Error::OutputTooShort), which gives the length needed.
///
/// A call is one launch that reads the input from memory once; in the `gpu` family, two that read
/// it twice. Scratch is a few bytes for each tile. An element must fit in local memory.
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
        let plan = Self::new(queue, "y != 0")?;
        plan.prepare()?;
        Ok(plan)
    }
}

impl<T: Selectable> Select<T> {
    /// A plan that keeps the elements for which `predicate` is true.
    pub fn new(queue: &Queue, predicate: impl Into<String>) -> Result<Self> {
        let recipe = recipe::<T>(queue, "Select", predicate.into()).define("WRITES_POSITIONS", 1);
        Ok(Self { programs: Programs::new(queue, recipe), elements: PhantomData })
    }

    /// Writes the accepted elements, waits, and returns their number.
    pub fn run(&self, inputs: impl Inputs<T>, output: impl Output<T::First>) -> Result<usize> {
        self.write(inputs, output, Count::Returned, Outputs::of_values)
    }

    /// As [`run`](Self::run), but writes the number to `count`, of length 1, without waiting.
    ///
    /// If `output` is too short, nothing is written past its end, `count` is still the number
    /// accepted, and the next call that waits returns
    /// [`Error::BadIndex`](crate::Error::BadIndex). A call that
    /// [streams](crate::QueueBuilder::streaming_memory) waits, and itself returns
    /// [`Error::OutputTooShort`](crate::Error::OutputTooShort).
    pub fn run_into(
        &self,
        inputs: impl Inputs<T>,
        output: impl Output<T::First>,
        count: impl Output<u64>,
    ) -> Result<()> {
        let write = |count: Count| self.write(inputs, output, count, Outputs::of_values);
        Count::store_in(self.programs.queue(), "Select", count, write)
    }

    /// Writes the indices of the accepted elements, waits, and returns their number. An output of
    /// `u32` is refused for more than 2³² elements.
    pub fn indices<I: IndexType>(
        &self,
        inputs: impl Inputs<T>,
        output: impl Output<I>,
    ) -> Result<usize> {
        self.write(inputs, output, Count::Returned, Outputs::of_indices)
    }

    /// As [`indices`](Self::indices), with the count of [`run_into`](Self::run_into).
    pub fn indices_into<I: IndexType>(
        &self,
        inputs: impl Inputs<T>,
        output: impl Output<I>,
        count: impl Output<u64>,
    ) -> Result<()> {
        let write = |count: Count| self.write(inputs, output, count, Outputs::of_indices);
        Count::store_in(self.programs.queue(), "Select", count, write)
    }

    /// `role` says what `output` is for.
    fn write<O: Element>(
        &self,
        inputs: impl Inputs<T>,
        mut output: impl Output<O>,
        count: Count,
        role: fn(Named) -> Outputs,
    ) -> Result<usize> {
        let (queue, inputs) = (self.programs.queue(), inputs.operands("Select")?);
        let (len, room) = (inputs[0].len, output.element_count());
        let mut rest = Operand::overwrite(&mut output);
        let staging = rest.host_element_bytes().unwrap_or(0);
        let fits = len <= queue.chunk_len(&inputs, staging) && queue.has_room_for(room, &[staging]);
        if matches!(count, Count::Stored(_)) && fits {
            return count.write_front(queue, output, |output| {
                self.programs.stream(inputs, staging, |kernels, chunk| {
                    compact(kernels, &chunk[0], role(Some(("output", output))), count).map(drop)
                })?;
                Ok(0)
            });
        }
        // Each chunk's results follow those before, so the host must learn their number.
        let mut needed = 0;
        self.programs.stream(inputs, staging, |kernels, chunk| {
            let input = &*chunk[0];
            let mut target = queue.stage_whole(rest.front(input.len))?;
            let call = Compaction { kernels, input, outputs: role(Some(("output", &target))) };
            call.check_index_type(len)?;
            let found = queue.compute_value::<u64>(|cell| call.enqueue(cell, false))? as usize;
            needed += found;
            if needed <= room {
                target.deliver(found)?;
            }
            drop(target);
            rest.split_off_front(found);
            Ok(())
        })?;
        if let Count::Stored(cell) = count {
            queue.fill_region(cell, &(needed as u64).to_ne_bytes())?;
        }
        check_room("Select", "output", needed, room).map(|()| needed)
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
        let recipe = recipe::<T>(queue, "Partition", predicate.into()).define("LIST_UNMARKED", 1);
        Ok(Self { programs: Programs::new(queue, recipe), elements: PhantomData })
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
        accepted: impl Output<T::First>,
        rest: impl Output<T::First>,
        count: Count,
    ) -> Result<usize> {
        let queue = self.programs.queue();
        let inputs =
            inputs.operands("Partition")?.into_iter().map(|input| queue.stage_whole(input));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let (input, kernels) = (&*inputs[0], self.programs.kernels()?.zipped_with(&inputs[1..]));
        count.write_front(queue, accepted, |accepted| {
            let rejected = count.write_front(queue, rest, |rest| {
                let (values, rest) = (Some(("accepted", accepted)), Some(("rest", rest)));
                let outputs = Outputs { values, rest, ..Outputs::default() };
                Ok(input.len - compact(&kernels, input, outputs, count)?)
            })?;
            Ok(input.len - rejected)
        })
    }
}
