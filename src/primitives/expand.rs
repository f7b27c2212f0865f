use std::marker::PhantomData;

use crate::plan::programs::Programs;
use crate::plan::sealed::HasPrograms;
use crate::plan::{Plan, has_programs};
use crate::primitives::expansion;
use crate::primitives::reading::Reading;
use crate::primitives::scan::Scan;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::{Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::runtime::view::ViewMut;
use crate::types::checks::counts::checked_total;
use crate::types::element::{Element, Integer};
use crate::types::error::{Result, check_room};
use crate::types::op::Op;

/// Writes each value as many times as its count says, as NumPy's `repeat` does.
///
/// The work is shared evenly, so one huge count costs no more than many small ones. A call waits
/// for the sum of the counts. Scratch is 8 bytes for each value.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let mut repeated = [0.0f32; 8];
/// let len = Expand::new(&queue)?.run(&[0.5, 1.5, 2.5], &[2u32, 0, 3], &mut repeated)?;
/// assert_eq!(repeated[..len], [0.5, 0.5, 2.5, 2.5, 2.5]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Expand<T, C = u32> {
    programs: Programs,
    /// Its sums stick at `u64::MAX`, which a negative count stands for too.
    ends: Scan<C, u64>,
    element: PhantomData<T>,
}

has_programs!(Expand<T, C>);

impl<T: Element, C: Integer> Plan for Expand<T, C> {
    fn prepare(&self) -> Result<()> {
        self.ends.prepare().and_then(|()| self.programs.prepare())
    }

    fn binary(&self) -> Result<Vec<u8>> {
        self.prepare().and_then(|()| self.programs.binary(&[self.ends.programs()]))
    }
}

const NAME: &str = "Expand";

impl<T: Element, C: Integer> Expand<T, C> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        let recipe = expansion::recipe::<T>(NAME, "expand.cl");
        let sum = Op::new(0u64, "a + b < a ? ULONG_MAX : a + b").commutative();
        let ends = Scan::new(queue, sum.map("x < 0 ? ULONG_MAX : (ulong)x"))?;
        Ok(Self { programs: Programs::checked(queue, recipe)?, ends, element: PhantomData })
    }

    /// Writes to the front of `output`, and returns how many elements that is. `counts` is as long
    /// as `values`. A negative count is an error, as is an output that is too short.
    pub fn run(
        &self,
        values: impl Inputs<T>,
        counts: impl Inputs<C>,
        mut output: impl Output<T>,
    ) -> Result<usize> {
        let mut output = output.operand_mut().overwritten();
        self.run_with(values, counts, |needed, write| {
            check_room(NAME, "output", needed, output.len)?;
            let mut front = self.programs.queue().stage_whole(output.front(needed))?;
            write(&front).and_then(|()| front.deliver(needed)).map(|()| needed)
        })
    }

    /// Gives `place` the number of results, and what writes them to a region of that length.
    pub(crate) fn run_with<R>(
        &self,
        values: impl Inputs<T>,
        counts: impl Inputs<C>,
        place: impl FnOnce(usize, &dyn Fn(&Region) -> Result<()>) -> Result<R>,
    ) -> Result<R> {
        let (queue, kernels) = (self.programs.queue(), self.programs.kernels()?);
        let mut values = Reading::new(&self.programs, &values)?;
        let (counts, values) =
            (values.beside(&self.programs, "counts", &counts)?, values.part::<T>());
        let len = values.element_count();
        let (values, ends) = (queue.stage(&values)?, queue.scratch(len, size_of::<u64>())?);
        self.ends.inclusive(&counts, ViewMut(queue.view(&ends)))?;
        let total = len.checked_sub(1).map_or(Ok(0), |last| queue.view(&ends).get(last))?;
        place(checked_total(NAME, total)?, &|output| {
            expansion::run(&kernels, "expand", (&ends, output.len), |launch| {
                launch.region(&values).region(output)
            })
        })
    }
}
