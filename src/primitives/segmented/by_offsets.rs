use std::marker::PhantomData;

use crate::plan::impl_plan;
use crate::plan::programs::Programs;
use crate::primitives::indices::stage_offsets;
use crate::primitives::reading::Reading;
use crate::primitives::segmented::launches::Call;
use crate::primitives::segmented::recipes::{Ends, Work};
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::{Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::types::checks::offsets::segment_count;
use crate::types::element::{Element, IndexType, Number};
use crate::types::error::{Result, check_len};
use crate::types::group_summary::GroupSummary;
use crate::types::op::Operator;

const REDUCE: &str = "SegmentedReduce";
const SCAN: &str = "SegmentedScan";

/// Reduces each segment of an array: reads `T`, accumulates and writes `A`.
///
/// Segment `s` is `input[offsets[s]..offsets[s + 1]]`, so n segments take n + 1 offsets. An empty
/// one gives the identity. Elements before the first offset and from the last on are not read.
///
/// Offsets that decrease or pass the end are never followed. On the host they are an error before
/// anything is written; in a buffer, the thread's next wait returns
/// [`Error::BadIndex`](crate::Error::BadIndex).
///
/// A call reads the input once. The work is shared out by elements, so the
/// segments may have any mix of lengths. The same plan, data and offsets give the same bits.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let mut sums = [99; 3];
/// SegmentedReduce::new(&queue, Op::sum())?.run(&[1, 2, 3, 4, 5], &[0u32, 2, 2, 5], &mut sums)?;
/// assert_eq!(sums, [3, 0, 12]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SegmentedReduce<T, A = T> {
    programs: Programs,
    types: PhantomData<(T, A)>,
}

impl_plan!(SegmentedReduce<T, A>);

impl<T: Number> SegmentedReduce<T, GroupSummary> {
    /// Finds each segment's count, mean, variance, min and max, as accurately as
    /// [`Stats`](crate::Stats).
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// let (readings, offsets) = ([2.0, f32::NAN, 6.0], [0u32, 3, 3]);
    /// let mut table = [GroupSummary::default(); 2];
    /// SegmentedReduce::stats(&queue)?.skip_nan().run(&readings, &offsets, &mut table)?;
    /// assert_eq!((table[0].count, table[0].mean, table[0].std_dev(0)), (2, 4.0, 2.0));
    /// assert!(table[1].count == 0 && table[1].mean.is_nan());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn stats(queue: &Queue) -> Result<Self> {
        Ok(Self { programs: Self::work().stats::<T>(queue)?, types: PhantomData })
    }
}

impl<T: Number, A: Element> SegmentedReduce<T, A> {
    /// Leaves out the elements that are NaN.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        Self { programs: self.programs.skip_nan(), ..self }
    }
}

impl<T: Element, A: Element> SegmentedReduce<T, A> {
    /// A reduction by any operator. In a [`map`](crate::Op::map), `i` counts from the start of the
    /// input.
    pub fn new(queue: &Queue, op: impl Operator<T, A>) -> Result<Self> {
        Ok(Self { programs: Self::work().by_operator(queue, op)?, types: PhantomData })
    }

    /// Builds now what the first call with offsets of `I` would build.
    pub fn prepare_indices<I: IndexType>(&self) -> Result<()> {
        self.programs.indexed_by::<I>().prepare()
    }

    /// Overwrites `output`, which has one element for each segment.
    pub fn run<I: IndexType>(
        &self,
        input: impl Inputs<T>,
        offsets: impl Inputs<I>,
        mut output: impl Output<A>,
    ) -> Result<()> {
        let offsets = Reading::uncounted(&self.programs, &offsets)?.part::<I>();
        let segments = segment_count(REDUCE, offsets.element_count())?;
        check_len(REDUCE, "output", segments, output.element_count())?;
        let input = Reading::new(&self.programs, &input)?.part::<T>();
        let programs = self.programs.indexed_by::<I>();
        let (queue, kernels) = (programs.queue(), &programs.kernels()?);
        let offsets = stage_offsets(queue, REDUCE, &offsets, input.element_count())?;
        let input = &queue.stage(&input)?;
        queue.overwrite(&mut output, |output| {
            Call { kernels, input, output }.reduce_segments(&offsets)
        })
    }

    fn work() -> Work {
        Work { primitive: REDUCE, ends: Ends::Offsets, scans: false }
    }
}

/// Running totals that start afresh in each segment: reads `T`, accumulates and writes `A`.
///
/// Offsets mean the same, and are checked in the same way, as in [`SegmentedReduce`]. The output is
/// as long as the input, and keeps its contents outside the segments.
///
/// A call reads the input once, and in the `cpu` family up to twice if segments are long.
/// The same plan, data and offsets give the same bits.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (scan, mut sums) = (SegmentedScan::new(&queue, Op::sum())?, [0; 5]);
/// scan.inclusive(&[1, 2, 3, 4, 5], &[0u32, 2, 5], &mut sums)?;
/// assert_eq!(sums, [1, 3, 3, 7, 12]);
/// scan.exclusive(&[1, 2, 3, 4, 5], &[0u32, 2, 5], &mut sums)?;
/// assert_eq!(sums, [0, 1, 0, 3, 7]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SegmentedScan<T, A = T> {
    programs: Programs,
    types: PhantomData<(T, A)>,
}

impl_plan!(SegmentedScan<T, A>);

impl<T: Number, A: Element> SegmentedScan<T, A> {
    /// Reads each NaN as the identity.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        Self { programs: self.programs.skip_nan(), ..self }
    }
}

impl<T: Element, A: Element> SegmentedScan<T, A> {
    /// A scan by any operator. In a [`map`](crate::Op::map), `i` counts from the start of the
    /// input.
    pub fn new(queue: &Queue, op: impl Operator<T, A>) -> Result<Self> {
        let work = Work { primitive: SCAN, ends: Ends::Offsets, scans: true };
        Ok(Self { programs: work.by_operator(queue, op)?, types: PhantomData })
    }

    /// Builds now what the first call with offsets of `I` would build.
    pub fn prepare_indices<I: IndexType>(&self) -> Result<()> {
        self.programs.indexed_by::<I>().prepare()
    }

    /// Writes each segment's running totals up to and including each element.
    pub fn inclusive<I: IndexType>(
        &self,
        input: impl Inputs<T>,
        offsets: impl Inputs<I>,
        output: impl Output<A>,
    ) -> Result<()> {
        self.run(input, offsets, output, true)
    }

    /// Writes each segment's running totals before each element, starting with the identity.
    pub fn exclusive<I: IndexType>(
        &self,
        input: impl Inputs<T>,
        offsets: impl Inputs<I>,
        output: impl Output<A>,
    ) -> Result<()> {
        self.run(input, offsets, output, false)
    }

    fn run<I: IndexType>(
        &self,
        input: impl Inputs<T>,
        offsets: impl Inputs<I>,
        mut output: impl Output<A>,
        inclusive: bool,
    ) -> Result<()> {
        let input = Reading::new(&self.programs, &input)?;
        let (mut output, input) = (input.output("output", &mut output)?, input.part::<T>());
        let programs = self.programs.indexed_by::<I>();
        let (queue, kernels) = (programs.queue(), &programs.kernels()?);
        let offsets = Reading::uncounted(&self.programs, &offsets)?.part::<I>();
        let offsets = stage_offsets(queue, SCAN, &offsets, input.element_count())?;
        let input = &queue.stage(&input)?;
        queue.update(&mut output, |output| {
            Call { kernels, input, output }.scan_segments(&offsets, inclusive)
        })
    }
}
