use std::marker::PhantomData;

use crate::plan::impl_plan;
use crate::plan::programs::Programs;
use crate::primitives::count::{Count, Results};
use crate::primitives::reading::Reading;
use crate::primitives::segmented::launches::Call;
use crate::primitives::segmented::recipes::{Ends, Work};
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::Inputs;
use crate::types::element::{Element, Number};
use crate::types::error::Result;
use crate::types::group_summary::GroupSummary;
use crate::types::op::Operator;

const REDUCE: &str = "ReduceByKey";
const SCAN: &str = "ScanByKey";

/// Reduces the values of each run of equal keys `K`: reads `T`, accumulates and writes `A`.
///
/// Keys are compared as by [`Unique`](crate::Unique), and each run gives its first. Only
/// neighbours form a run: [sort the pairs](crate::RadixSort::sort_pairs) first to get one result
/// for each distinct key.
///
/// A call reads the keys and values once; the `cpu` family reads the keys twice, and the
/// values of long runs too. The same plan, data and view offsets give the same bits.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (ids, prices) = ([7u16, 7, 2, 7], [1.5, 2.0, 4.0, 8.0f32]);
/// let (mut run_ids, mut sums) = ([0; 4], [0.0f32; 4]);
/// let runs = ReduceByKey::new(&queue, Op::sum())?.run(&ids, &prices, &mut run_ids, &mut sums)?;
/// assert_eq!(run_ids[..runs], [7, 2, 7]);
/// assert_eq!(sums[..runs], [3.5, 4.0, 8.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ReduceByKey<K, T, A = T> {
    programs: Programs,
    types: PhantomData<(K, T, A)>,
}

impl_plan!(ReduceByKey<K, T, A>);

impl<K: Element, T: Number> ReduceByKey<K, T, GroupSummary> {
    /// Finds each run's count, mean, variance, min and max, as accurately as
    /// [`Stats`](crate::Stats).
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// let (stations, celsius) = ([1u8, 1, 4], [2.0, 6.0, -3.0f32]);
    /// let (mut ids, mut table) = ([0; 2], [GroupSummary::default(); 2]);
    /// ReduceByKey::stats(&queue)?.run(&stations, &celsius, &mut ids, &mut table)?;
    /// assert_eq!((ids, table[0].mean, table[1].min), ([1, 4], 4.0, -3.0));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn stats(queue: &Queue) -> Result<Self> {
        Ok(Self { programs: Self::work().stats::<T>(queue)?, types: PhantomData })
    }
}

impl<K: Element, T: Number, A: Element> ReduceByKey<K, T, A> {
    /// Leaves out the values that are NaN. A run of nothing else still has a result.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        Self { programs: self.programs.skip_nan(), ..self }
    }
}

impl<K: Element, T: Element, A: Element> ReduceByKey<K, T, A> {
    /// A reduction by any operator.
    pub fn new(queue: &Queue, op: impl Operator<T, A>) -> Result<Self> {
        Ok(Self { programs: Self::work().by_operator(queue, op)?, types: PhantomData })
    }

    /// Writes each run's key and result, then waits and returns the number of runs.
    ///
    /// Longer outputs keep their tails. One that is too short is an
    /// [`Error::OutputTooShort`](crate::Error::OutputTooShort), which gives the length needed.
    pub fn run(
        &self,
        keys: impl Inputs<K>,
        values: impl Inputs<T>,
        output_keys: impl Output<K>,
        output: impl Output<A>,
    ) -> Result<usize> {
        self.write(keys, values, output_keys, output, Count::Returned)
    }

    /// As [`run`](Self::run), but writes the number of runs to the one element of `count`, and
    /// does not wait.
    ///
    /// If an output is too short, nothing is written past its end, `count` is still the number of
    /// runs, and the thread's next wait returns [`Error::BadIndex`](crate::Error::BadIndex).
    pub fn run_into(
        &self,
        keys: impl Inputs<K>,
        values: impl Inputs<T>,
        output_keys: impl Output<K>,
        output: impl Output<A>,
        count: impl Output<u64>,
    ) -> Result<()> {
        let write = |count: Count| self.write(keys, values, output_keys, output, count);
        Count::store_in(self.programs.queue(), REDUCE, count, write)
    }

    fn write(
        &self,
        keys: impl Inputs<K>,
        values: impl Inputs<T>,
        mut output_keys: impl Output<K>,
        mut output: impl Output<A>,
        count: Count,
    ) -> Result<usize> {
        let mut keys = Reading::new(&self.programs, &keys)?;
        let (values, keys) = (keys.beside(&self.programs, "values", &values)?, keys.part::<K>());
        let (queue, kernels) = (self.programs.queue(), &self.programs.kernels()?);
        let (keys, input) = (queue.stage(&keys)?, &queue.stage(&values)?);
        let mut results = Results::new(queue, REDUCE, count, keys.len)
            .output("output_keys", &mut output_keys)
            .output("output", &mut output);
        results.append(keys.len, |outputs, tally| {
            Call { kernels, input, output: &outputs[1] }.reduce_by_key(&keys, &outputs[0], tally)
        })?;
        results.finish()
    }

    fn work() -> Work {
        Work { primitive: REDUCE, ends: Ends::keys::<K>(), scans: false }
    }
}

/// Running totals that start afresh in each run of equal keys `K`: reads `T`, accumulates and
/// writes `A`.
///
/// Runs are those of [`ReduceByKey`]. The keys, values and output have one length, which may be 0.
///
/// A call reads the keys and values once, and in the `cpu` family up to twice if runs are long.
/// The same plan, data and view offsets give the same bits.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (accounts, mut balances) = ([4u32, 4, 4, 9], [0; 4]);
/// ScanByKey::new(&queue, Op::sum())?.inclusive(&accounts, &[10, -3, 5, 20], &mut balances)?;
/// assert_eq!(balances, [10, 7, 12, 20]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ScanByKey<K, T, A = T> {
    programs: Programs,
    types: PhantomData<(K, T, A)>,
}

impl_plan!(ScanByKey<K, T, A>);

impl<K: Element, T: Number, A: Element> ScanByKey<K, T, A> {
    /// Reads each value that is NaN as the identity.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        Self { programs: self.programs.skip_nan(), ..self }
    }
}

impl<K: Element, T: Element, A: Element> ScanByKey<K, T, A> {
    /// A scan by any operator.
    pub fn new(queue: &Queue, op: impl Operator<T, A>) -> Result<Self> {
        let work = Work { primitive: SCAN, ends: Ends::keys::<K>(), scans: true };
        Ok(Self { programs: work.by_operator(queue, op)?, types: PhantomData })
    }

    /// Writes each run's running totals up to and including each value.
    pub fn inclusive(
        &self,
        keys: impl Inputs<K>,
        values: impl Inputs<T>,
        output: impl Output<A>,
    ) -> Result<()> {
        self.run(keys, values, output, true)
    }

    /// Writes each run's running totals before each value, starting with the identity.
    pub fn exclusive(
        &self,
        keys: impl Inputs<K>,
        values: impl Inputs<T>,
        output: impl Output<A>,
    ) -> Result<()> {
        self.run(keys, values, output, false)
    }

    fn run(
        &self,
        keys: impl Inputs<K>,
        values: impl Inputs<T>,
        mut output: impl Output<A>,
        inclusive: bool,
    ) -> Result<()> {
        let mut keys = Reading::new(&self.programs, &keys)?;
        let values = keys.beside(&self.programs, "values", &values)?;
        let (mut output, keys) = (keys.output("output", &mut output)?, keys.part::<K>());
        let (queue, kernels) = (self.programs.queue(), &self.programs.kernels()?);
        let (keys, input) = (queue.stage(&keys)?, &queue.stage(&values)?);
        queue.overwrite(&mut output, |output| {
            Call { kernels, input, output }.scan_by_key(&keys, inclusive)
        })
    }
}
