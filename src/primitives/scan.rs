use std::marker::PhantomData;

use crate::plan::impl_plan;
use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::recipe::{Fuses, Recipe};
use crate::plan::tiling::Tiling;
use crate::primitives::chain;
use crate::primitives::reading::Reading;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::Inputs;
use crate::runtime::transfer::operand::Operand;
use crate::types::cl;
use crate::types::element::{Addable, Element, Holds, Number};
use crate::types::error::Result;
use crate::types::op::{Op, Operator};
use crate::types::tuning::Workload;

/// Running totals: reads `T`, accumulates and writes `A`.
///
/// An inclusive scan writes `start ∘ x[0] ∘ … ∘ x[i]` to `out[i]`; an exclusive one stops at
/// `x[i - 1]`. The same plan, data and offsets give the same bits every time.
///
/// A float [sum](Op::sum) never falls on non-negative data, and a zero never changes it. Its
/// exclusive scan has the bits of the inclusive one, one place later.
///
/// By default a call reads and writes each element once; in place, the `gpu` family reads twice.
/// Scratch is a few bytes for each tile. The output is as long as the input, which may be empty. A
/// NaN spoils every later total, unless it is skipped.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let mut offsets = [0u64; 4];
/// let total = Scan::sum(&queue)?.exclusive_with_total(&[200u8, 100, 7, 1], &mut offsets)?;
/// assert_eq!((offsets, total), ([0, 200, 300, 307], 308));
///
/// let mut peaks = [3, 1, 4, 1];
/// Scan::new(&queue, Op::max())?.inclusive_in_place(&mut peaks)?;
/// assert_eq!(peaks, [3, 3, 4, 4]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Scan<T, A = T> {
    programs: Programs,
    strategy: ScanStrategy,
    pub(super) start: A,
    input: PhantomData<T>,
}

impl_plan!(Scan<T, A>);

/// How a [`Scan`] carries totals from one block of elements to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScanStrategy {
    /// Scans each block, scans the blocks' totals in the same way to any depth, and adds them
    /// back: two reads and two writes. Refused for an output of 16-bit floats, which it would
    /// round twice.
    BlockAddition,
    /// Finds the blocks' totals, then scans each block after those before it: two reads and one
    /// write.
    TotalsThenScan,
    /// Each block takes its start from the blocks before it as they run: one read and one write.
    /// The default. In the `gpu` family, a work-group that has waited a while for a block finds
    /// that block's total itself, since OpenCL does not promise that the other ever goes on.
    LookBack,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Inclusive,
    Exclusive,
}

impl<T: Element, A: Addable + Holds<T>> Scan<T, A> {
    /// Running sums in the output's type, by [`Op::sum`].
    pub fn sum(queue: &Queue) -> Result<Self> {
        Self::new(queue, Op::<A>::sum())
    }
}

impl<T: Number, A: Element> Scan<T, A> {
    /// Reads each NaN as the identity.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        Self { programs: self.programs.skip_nan(), ..self }
    }
}

impl<T: Element, A: Element> Scan<T, A> {
    /// A scan by any operator.
    pub fn new(queue: &Queue, op: impl Operator<T, A>) -> Result<Self> {
        let op = op.into_definition();
        let start = op.identity;
        let recipe = Recipe::new::<T>("Scan", "scan.cl", Workload::Scan).scanning(queue, op);
        let strategy = ScanStrategy::LookBack;
        let programs = Programs::checked(queue, recipe.fusing(Fuses::MAP))?;
        Ok(Self { programs, strategy, start, input: PhantomData }.strategy(strategy))
    }

    /// Uses this strategy instead of the fastest.
    #[must_use]
    pub fn strategy(self, strategy: ScanStrategy) -> Self {
        let programs = match strategy {
            ScanStrategy::BlockAddition if A::IS_HALF => {
                let reason = "block addition would round a 16-bit float output twice; use another \
                              strategy, or an f32 output";
                self.programs.refuse("strategy", reason)
            }
            ScanStrategy::BlockAddition => self.programs.choose("strategy", cl::BLOCK_ADDITION),
            ScanStrategy::TotalsThenScan => self.programs.choose("strategy", cl::TOTALS_THEN_SCAN),
            ScanStrategy::LookBack => self.programs.choose("strategy", cl::LOOK_BACK),
        };
        Self { programs, strategy, ..self }
    }

    /// Starts from `start` instead of the identity.
    #[must_use]
    pub fn starting_from(self, start: A) -> Self {
        Self { start, ..self }
    }

    /// Writes the running totals up to and including each element.
    pub fn inclusive(&self, input: impl Inputs<T>, output: impl Output<A>) -> Result<()> {
        self.between(input, output, Mode::Inclusive, None)
    }

    /// Writes the running totals before each element.
    pub fn exclusive(&self, input: impl Inputs<T>, output: impl Output<A>) -> Result<()> {
        self.between(input, output, Mode::Exclusive, None)
    }

    /// As [`exclusive`](Self::exclusive); also waits, and returns the start combined with every
    /// element.
    pub fn exclusive_with_total(&self, input: impl Inputs<T>, output: impl Output<A>) -> Result<A> {
        let queue = self.programs.queue();
        queue.compute_value(|total| self.between(input, output, Mode::Exclusive, Some(total)))
    }

    fn between(
        &self,
        input: impl Inputs<T>,
        mut output: impl Output<A>,
        mode: Mode,
        total: Option<&Region>,
    ) -> Result<()> {
        let input = Reading::new(&self.programs, &input)?;
        let output = input.overwritten(&mut output)?;
        self.run(input, Some(output), mode, total)
    }

    /// Without an output, it scans in place.
    fn run(
        &self,
        mut input: Reading,
        output: Option<Operand>,
        mode: Mode,
        total: Option<&Region>,
    ) -> Result<()> {
        let columns = input.take_columns();
        let mut sizes = Vec::from_iter(columns.iter().map(|column| column.element_bytes));
        sizes.push(size_of::<A>());
        let operands = Vec::from_iter(columns.into_iter().chain(output));
        // The same chunks in place as not, so that both give the same bits.
        let chunk_len = match operands.iter().any(Operand::is_on_host) {
            true => self.programs.queue().chunk_len_for(&sizes, 0),
            false => usize::MAX,
        };
        input.programs.stream_in_chunks(operands, chunk_len, &mut |kernels, chunk| {
            self.enqueue(kernels, &chunk[0], &chunk[chunk.len() - 1], mode, total)
        })
    }

    fn enqueue(
        &self,
        kernels: &Kernels,
        input: &Region,
        output: &Region,
        mode: Mode,
        total: Option<&Region>,
    ) -> Result<()> {
        let start = bytemuck::bytes_of(&self.start);
        if input.len == 0 {
            return total.map_or(Ok(()), |total| kernels.queue.fill_region(total, start));
        }
        let tiling = chain::tiling(kernels, chain::aligned(kernels, input, output));
        let call = Call { kernels, tiling, input, output, mode, start, total };
        match self.strategy {
            ScanStrategy::BlockAddition => call.block_addition(),
            ScanStrategy::TotalsThenScan => {
                let names = ["scan_find_totals", "scan_after_totals"];
                chain::totals_then_scan(kernels, names, tiling, |launch| call.arguments(launch))
            }
            ScanStrategy::LookBack => call.look_back(),
        }
    }
}

impl<T: Element> Scan<T> {
    /// As [`inclusive`](Self::inclusive), over the input.
    pub fn inclusive_in_place(&self, data: impl Output<T>) -> Result<()> {
        self.in_place(data, Mode::Inclusive, None)
    }

    /// As [`exclusive`](Self::exclusive), over the input.
    pub fn exclusive_in_place(&self, data: impl Output<T>) -> Result<()> {
        self.in_place(data, Mode::Exclusive, None)
    }

    /// As [`exclusive_with_total`](Self::exclusive_with_total), over the input.
    pub fn exclusive_in_place_with_total(&self, data: impl Output<T>) -> Result<T> {
        self.programs
            .queue()
            .compute_value(|total| self.in_place(data, Mode::Exclusive, Some(total)))
    }

    fn in_place(&self, mut data: impl Output<T>, mode: Mode, total: Option<&Region>) -> Result<()> {
        self.run(Reading::in_place(&self.programs, &mut data)?, None, mode, total)
    }
}

const MAX_LEVELS: u32 = 6;

/// One scan of at least one element.
struct Call<'a> {
    kernels: &'a Kernels<'a>,
    tiling: Tiling,
    input: &'a Region,
    output: &'a Region,
    mode: Mode,
    start: &'a [u8],
    total: Option<&'a Region>,
}

impl<'a> Call<'a> {
    /// The kernels' `SCAN_ARGS`.
    fn arguments<'k>(&self, launch: Launch<'k>) -> Launch<'k> {
        let launch = self.tiling.extent(launch.region(self.input).region(self.output));
        launch.value(u32::from(self.mode == Mode::Inclusive)).bytes(self.start).pointer(self.total)
    }

    /// Launches a kernel that takes those, then `more`.
    fn launch(&self, name: &str, more: impl FnOnce(Launch<'a>) -> Launch<'a>) -> Result<()> {
        self.kernels.launch(name, self.tiling.groups, |launch| more(self.arguments(launch)))
    }

    fn look_back(&self) -> Result<()> {
        let Self { kernels, tiling, input, output, .. } = *self;
        let measures_first = !kernels.queue.groups_may_wait() && input.overlaps(output);
        let totals = measures_first
            .then(|| kernels.queue.scratch(tiling.groups, kernels.recipe.carry_bytes))
            .transpose()?;
        let arguments = |launch| self.arguments(launch).pointer(totals.as_deref());
        if measures_first {
            kernels.launch("scan_measure_blocks", tiling.groups - 1, arguments)?;
        }
        chain::look_back(kernels, "scan_look_back", tiling, arguments)
    }

    fn block_addition(&self) -> Result<()> {
        let Kernels { queue, recipe, shape, .. } = self.kernels;
        // Each level rounds a float sum again, so their number is bounded.
        let reaches_top =
            |run: &usize| (shape.group * run).saturating_pow(MAX_LEVELS) >= self.tiling.groups;
        let run = (shape.rows.max(2)..).find(reaches_top).unwrap_or(usize::MAX);
        let entry_bytes = 4 * recipe.accumulator.computed().bytes;
        // Each level holds the totals of the work-groups below it, and the top the grand total.
        let mut count = self.tiling.groups;
        let mut levels = vec![queue.scratch(count, entry_bytes)?];
        while count > 1 || levels.len() == 1 {
            count = count.div_ceil(shape.group * run);
            levels.push(queue.scratch(count, entry_bytes)?);
        }
        let on_level = |name, level: usize| {
            let (totals, above) = (&*levels[level], &*levels[level + 1]);
            self.kernels.launch(name, above.len, |launch| {
                launch.pointer(totals).count(totals.len).value(run as u32).pointer(above)
            })
        };
        let top = levels.len() - 1;
        self.launch("scan_blocks", |launch| launch.pointer(&*levels[0]))?;
        (0..top).try_for_each(|level| on_level("scan_totals", level))?;
        (0..top - 1).rev().try_for_each(|level| on_level("scan_add_to_totals", level))?;
        self.launch("scan_add_to_blocks", |launch| {
            launch.pointer(&*levels[0]).pointer(&*levels[top])
        })
    }
}
