use std::marker::PhantomData;

use crate::plan::impl_plan;
use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::primitives::comparison;
use crate::primitives::indices::{check_fits, is_wide};
use crate::primitives::reading::Reading;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::memory::scratch::Scratch;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::{Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::types::cl;
use crate::types::element::{Element, IndexType, Number};
use crate::types::error::Result;
use crate::types::tuning::Workload;

/// Finds where each of many values belongs in a sorted input, as NumPy's `searchsorted` does.
///
/// Each value costs log₂(n) + 1 reads. The values may come in any order, but sorted ones share
/// their reads and are much faster. If the input is not sorted, each result is some index from 0
/// to its length; if it is empty, each is 0. A `u32` output is refused from 2³² sorted elements up.
/// Many values borrow scratch of about 3% of the input, or 7% for elements of over 4 bytes.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (search, sorted) = (Search::new(&queue)?, [10, 20, 20, 30]);
/// let (mut starts, mut ends) = ([0u32; 3], [0u32; 3]);
/// search.lower_bounds(&sorted, &[20, 5, 99], &mut starts)?;
/// search.upper_bounds(&sorted, &[20, 5, 99], &mut ends)?;
/// assert_eq!((starts, ends), ([1, 0, 4], [3, 0, 4]));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Search<T> {
    programs: Programs,
    element: PhantomData<T>,
}

impl_plan!(Search<T>);

impl<T: Number> Search<T> {
    /// For input that ascends in [`RadixSort`](crate::RadixSort)'s order.
    pub fn new(queue: &Queue) -> Result<Self> {
        Ok(Self::comparing(queue, None))
    }
}

impl<T: Element> Search<T> {
    /// For input sorted by the comparison `less`, as in [`MergeSort::by`](crate::MergeSort::by).
    pub fn by(queue: &Queue, less: impl Into<String>) -> Result<Self> {
        Ok(Self::comparing(queue, Some(less.into())))
    }

    fn comparing(queue: &Queue, less: Option<String>) -> Self {
        let recipe = Recipe::new::<T>("Search", "search.cl", Workload::Search);
        let programs = comparison::programs(queue, recipe, less);
        Self { programs, element: PhantomData }
    }

    /// For input sorted in the opposite order.
    #[must_use]
    pub fn descending(self) -> Self {
        Self { programs: comparison::descending(self.programs), ..self }
    }

    /// For each value, writes how many elements of `sorted` come before it: the first index at
    /// which it could be inserted.
    pub fn lower_bounds<I: IndexType>(
        &self,
        sorted: impl Inputs<T>,
        values: impl Inputs<T>,
        output: impl Output<I>,
    ) -> Result<()> {
        self.bounds("search_lower_bounds", sorted, values, output)
    }

    /// For each value, writes how many elements of `sorted` do not come after it: the last index
    /// at which it could be inserted.
    pub fn upper_bounds<I: IndexType>(
        &self,
        sorted: impl Inputs<T>,
        values: impl Inputs<T>,
        output: impl Output<I>,
    ) -> Result<()> {
        self.bounds("search_upper_bounds", sorted, values, output)
    }

    fn bounds<I: IndexType>(
        &self,
        kernel: &str,
        sorted: impl Inputs<T>,
        values: impl Inputs<T>,
        mut output: impl Output<I>,
    ) -> Result<()> {
        let sorted = Reading::uncounted(&self.programs, &sorted)?.part::<T>();
        let values = Reading::new(&self.programs, &values)?;
        let (mut output, values) = (values.output("output", &mut output)?, values.part::<T>());
        let len = sorted.element_count();
        check_fits::<I>("Search", len, len)?;
        let programs = self.programs.clone().switch(cl::WIDE_INDICES, u32::try_from(len).is_err());
        let kernels = programs.kernels()?;
        let (sorted, values) = (kernels.queue.stage(&sorted)?, kernels.queue.stage(&values)?);
        let guide = Guide::for_searches(kernels.queue, &sorted, values.len)?;
        kernels.queue.overwrite(&mut output, |output| {
            kernels.check_not_a_table(output)?;
            if guide.levels > 0 {
                let groups = kernels.stretches(len >> guide.level_bits);
                kernels.launch("search_make_guide", groups, |launch| guide.bind(launch))?;
            }
            kernels.launch(kernel, values.len.div_ceil(kernels.shape.tile()), |launch| {
                let launch = guide.bind(launch).region(&values).count(values.len);
                launch.region(output).value(u32::from(is_wide::<I>()))
            })
        })
    }
}

/// Room for the sorted input's elements that searches meet first: see `cl/search.cl`.
struct Guide<'a> {
    sorted: &'a Region,
    room: Option<Scratch<'a>>,
    levels: u32,
    level_bits: u32,
}

impl<'a> Guide<'a> {
    const LINE_BYTES: usize = 128;
    /// A shorter input lies in the nearest cache, and fewer searches do not repay a launch.
    const SHORTEST: usize = 1 << 17;

    /// It has no levels unless that many `searches` repay a read of the input.
    fn for_searches(queue: &'a Queue, sorted: &'a Region, searches: usize) -> Result<Self> {
        let level_bits = (Self::LINE_BYTES / sorted.element_bytes.max(1)).max(16).ilog2();
        let shortest = queue.settings().long_from(Self::SHORTEST);
        let pays = sorted.len.min(searches) >= shortest && searches >= sorted.len >> level_bits;
        let levels = if pays { sorted.len.ilog2() / level_bits } else { 0 };
        let lines =
            (1..=levels).map(|level| (sorted.len >> (level * level_bits) >> level_bits) + 1);
        let len = lines.sum::<usize>() << level_bits;
        let room = (len > 0).then(|| queue.scratch(len, sorted.element_bytes)).transpose()?;
        Ok(Self { sorted, room, levels, level_bits })
    }

    /// The kernels' `TABLE_ARGS`.
    fn bind<'k>(&self, launch: Launch<'k>) -> Launch<'k> {
        let launch = launch.region(self.sorted).count(self.sorted.len);
        launch.pointer(self.room.as_deref()).value(self.levels).value(self.level_bits)
    }
}
