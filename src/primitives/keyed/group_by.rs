use std::marker::PhantomData;

use crate::plan::programs::Programs;
use crate::plan::{impl_plan, skipping_nan};
use crate::primitives::keyed::census::Census;
use crate::primitives::keyed::codes;
use crate::primitives::keyed::key::{Key, deliver, with_keys};
use crate::primitives::keyed::totals::Totals;
use crate::primitives::reading::Reading;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::Inputs;
use crate::types::cl::{self, TOTAL_MEAN, TOTAL_SUM};
use crate::types::element::{Addable, Element, Float, Holds, Number, Summable};
use crate::types::error::{Result, check_room};

/// Finds the groups of equal keys, which may come in any order, and their sums and means.
///
/// Groups are in ascending order of key, and each one's rows in the input's. No key is reserved:
/// both zeros are one key, as are all NaNs. Every call chooses its algorithm from the data, gives the
/// same bits each time, and waits for the number of groups, which most return. An output with a
/// result for each group may be longer, and keeps its tail.
///
/// There may be up to 2³² − 1 rows, and host data is not streamed. docs/keys.md has the algorithms
/// and their scratch.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (plan, stations) = (GroupBy::new(&queue)?, [70u16, 5, 70, 5, 9]);
/// let (mut names, mut means) = ([0; 3], [0f32; 3]);
/// plan.distinct(&stations, &mut names)?;
/// plan.means(&stations, &[1.0f32, 4.0, 2.0, 6.0, 8.0], &mut means)?;
/// assert_eq!((names, means), ([5, 9, 70], [5.0, 8.0, 1.5]));
///
/// // Any other statistic takes a `Gather` by these rows, and `Groups::segments`.
/// let (mut rows, mut offsets) = ([0; 5], [0; 6]);
/// let groups = plan.run(&stations, &mut rows, &mut offsets)?;
/// assert_eq!((rows, &offsets[..=groups]), ([1, 3, 4, 0, 2], &[0, 2, 3, 5][..]));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct GroupBy<K> {
    programs: Programs,
    key: PhantomData<K>,
}

impl_plan!(GroupBy<K: Key>);

impl<K: Key> GroupBy<K> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        let programs = codes::plan(queue, "GroupBy", K::types()[0].bytes);
        Ok(Self { programs, key: PhantomData })
    }

    /// Has sums and means leave out the values that are NaN.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        skipping_nan(self, true)
    }

    /// Writes every row, group by group, and the n + 1 offsets of the n groups among those.
    pub fn run(
        &self,
        keys: impl Inputs<K>,
        mut rows: impl Output<u32>,
        offsets: impl Output<u32>,
    ) -> Result<usize> {
        let (plan, keys) = (&self.programs, Reading::new(&self.programs, &keys)?);
        let rows = keys.output("rows", &mut rows)?;
        self.with_census(keys, |census| {
            let (order, starts) = (census.rows()?, census.offsets()?);
            check_room("GroupBy", "offsets", starts.len, offsets.element_count())?;
            deliver(plan, &order, "rows", rows)?;
            Ok(deliver(plan, &starts, "offsets", offsets)? - 1)
        })
    }

    /// Writes only those rows, as NumPy's `lexsort` does for the reversed tuple.
    pub fn argsort(&self, keys: impl Inputs<K>, mut rows: impl Output<u32>) -> Result<()> {
        let keys = Reading::new(&self.programs, &keys)?;
        let rows = keys.output("rows", &mut rows)?;
        self.write(keys, ("rows", rows), Census::argsort).map(drop)
    }

    /// Writes the number of each row's group, from 0.
    pub fn numbers(&self, keys: impl Inputs<K>, mut numbers: impl Output<u32>) -> Result<usize> {
        let keys = Reading::new(&self.programs, &keys)?;
        let numbers = keys.output("numbers", &mut numbers)?;
        self.with_census(keys, |census| {
            deliver(&self.programs, &census.numbers()?, "numbers", numbers)?;
            census.count()
        })
    }

    /// Writes the first row of each group, where its keys can be read.
    pub fn first_rows(&self, keys: impl Inputs<K>, rows: impl Output<u32>) -> Result<usize> {
        self.write(Reading::new(&self.programs, &keys)?, ("rows", rows), Census::first_rows)
    }

    /// Writes the number of rows in each group.
    pub fn counts(&self, keys: impl Inputs<K>, counts: impl Output<u64>) -> Result<usize> {
        self.write(Reading::new(&self.programs, &keys)?, ("counts", counts), Census::counts)
    }

    /// Writes the sum of each group's `values`. Integers widen to 64 bits, and wrap there.
    pub fn sums<T: Number + Summable>(
        &self,
        keys: impl Inputs<K>,
        values: impl Inputs<T>,
        sums: impl Output<T::Sum>,
    ) -> Result<usize> {
        self.totals::<T, T::Sum, f32, _>(keys, values, TOTAL_SUM, ("sums", sums))
    }

    /// Writes their mean. A group with nothing to count gives NaN.
    pub fn means<T: Number + Summable, F: Float>(
        &self,
        keys: impl Inputs<K>,
        values: impl Inputs<T>,
        means: impl Output<F>,
    ) -> Result<usize> {
        self.totals::<T, T::Sum, F, _>(keys, values, TOTAL_MEAN, ("means", means))
    }

    fn totals<T: Number, S: Addable + Holds<T>, M: Number, O: Element>(
        &self,
        keys: impl Inputs<K>,
        values: impl Inputs<T>,
        total: usize,
        output: (&'static str, impl Output<O>),
    ) -> Result<usize> {
        let (plan, queue) = (&self.programs, self.programs.queue());
        let mut keys = Reading::new(plan, &keys)?;
        let values = keys.beside(plan, "values", &values)?;
        let values = queue.stage(&values)?;
        self.write(keys, output, |census| {
            let (values, wanted) =
                (queue.view::<T>(&values), (total, plan.has_switch(cl::SKIP_NAN)));
            Totals::new(census, &values).find::<S, M>(&[wanted])?.remove(0)
        })
    }

    fn write<O: Element>(
        &self,
        keys: Reading,
        (argument, output): (&'static str, impl Output<O>),
        find: impl FnOnce(&mut Census) -> Result<Region>,
    ) -> Result<usize> {
        self.with_census(keys, |census| deliver(&self.programs, &find(census)?, argument, output))
    }

    fn with_census<R>(
        &self,
        keys: Reading,
        work: impl FnOnce(&mut Census) -> Result<R>,
    ) -> Result<R> {
        let plan = skipping_nan(self.clone(), false).programs;
        with_keys::<K, R>(&plan, keys, |columns| work(&mut Census::new(&plan, columns)?))
    }
}

impl<K: Number> GroupBy<K> {
    /// Writes each group's key, as its first row has it.
    pub fn distinct(&self, keys: impl Inputs<K>, output: impl Output<K>) -> Result<usize> {
        self.write(Reading::new(&self.programs, &keys)?, ("output", output), |census| {
            census.keys(0)
        })
    }
}
