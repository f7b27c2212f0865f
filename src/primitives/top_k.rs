use std::marker::PhantomData;

use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::{Plan, has_programs};
use crate::primitives::indices::{check_fits, is_wide};
use crate::primitives::radix_sort::key_sort::KeySort;
use crate::primitives::ranking::{self, Answer, Ranking, Wanted};
use crate::primitives::reading::Reading;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::{Input, Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::types::checks::ranks::check_k;
use crate::types::cl;
use crate::types::element::{IndexType, Number};
use crate::types::error::{Result, check_len};

const NAME: &str = "TopK";

/// Finds the k largest or smallest elements and their indices, in order, where k is the length
/// of the outputs.
///
/// The order is [`RadixSort`](crate::RadixSort)'s, so NaNs are the largest. Ties go to the lowest index. A k of 0 does
/// nothing, and one above the input's length is an error.
///
/// For a small k, a long input is read little more than once; for any k, about three times. Only
/// the k results are sorted. Scratch is about 2% of a long input, and a copy of the outputs. Host data
/// that does not fit the device is [streamed](crate::QueueBuilder::streaming_memory) once.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (mut values, mut indices) = ([0; 3], [0u32; 3]);
/// TopK::new(&queue)?.largest(&[4, 9, -1, 4, 7], &mut values, &mut indices)?;
/// assert_eq!((values, indices), ([9, 7, 4], [1, 4, 0]));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TopK<T> {
    programs: Programs,
    sort: KeySort,
    element: PhantomData<T>,
}

has_programs!(TopK<T>);

impl<T: Number> Plan for TopK<T> {
    fn work_group_size(mut self, size: usize) -> Self {
        self.programs.set_work_group_size(size);
        self.sort.programs.set_work_group_size(size);
        self
    }

    fn prepare(&self) -> Result<()> {
        self.prepare_indices::<u32>()
    }

    fn binary(&self) -> Result<Vec<u8>> {
        self.prepare()?;
        self.programs.binary(&[&self.sort.programs])
    }
}

impl<T: Number> TopK<T> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        let programs = Programs::checked(queue, ranking::recipe::<T>(NAME, "top_k.cl"))?;
        Ok(Self { programs, sort: KeySort::of_keys::<T>(queue), element: PhantomData })
    }

    /// Passes over the elements that are NaN. Only if there are fewer than k others do NaNs fill
    /// the rest of the outputs, in the order of their indices.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        Self { programs: self.programs.skip_nan(), ..self }
    }

    /// Builds now what the first call with indices of `I` would build.
    pub fn prepare_indices<I: IndexType>(&self) -> Result<()> {
        ranking::prepare(&self.programs)?;
        self.sort.prepare_moving(size_of::<I>())
    }

    /// Fills `values` with the largest elements, descending, and `indices` with their indices.
    pub fn largest<I: IndexType>(
        &self,
        input: impl Inputs<T>,
        values: impl Output<T>,
        indices: impl Output<I>,
    ) -> Result<()> {
        self.run(input, values, indices, u64::MAX)
    }

    /// Fills `values` with the smallest elements, ascending, and `indices` with their indices.
    pub fn smallest<I: IndexType>(
        &self,
        input: impl Inputs<T>,
        values: impl Output<T>,
        indices: impl Output<I>,
    ) -> Result<()> {
        self.run(input, values, indices, 0)
    }

    fn run<I: IndexType>(
        &self,
        input: impl Inputs<T>,
        values: impl Output<T>,
        indices: impl Output<I>,
        order: u64,
    ) -> Result<()> {
        let input = Reading::new(&self.programs, &input)?.part::<T>();
        let (len, k) = (input.element_count(), values.element_count());
        check_len(NAME, "indices", k, indices.element_count())?;
        check_k(NAME, k, len)?;
        check_fits::<I>(NAME, len.saturating_sub(1), len)?;
        if k == 0 {
            return Ok(());
        }
        let (queue, outputs) = (self.programs.queue(), 2 * k * (size_of::<T>() + size_of::<I>()));
        let fits = queue.has_room_for(len + len / 16 + outputs / size_of::<T>(), &[size_of::<T>()]);
        let input_on_device = !input.operand().is_on_host();
        if input_on_device && (is_too_long(queue, &values) || is_too_long(queue, &indices)) {
            // The scratch for k results is needed anyway, so the bound does not apply to them.
            let (mut best, mut places) = (queue.zeros(k)?, queue.zeros(k)?);
            self.rank(input, &mut best, &mut places, order)?;
            queue.copy(&best, values)?;
            return queue.copy(&places, indices);
        }
        if fits || input_on_device {
            return self.rank(input, values, indices, order);
        }
        let (best_values, best_indices): (Vec<T>, Vec<I>) =
            self.best_of_chunks::<I>(&input, k, order)?.into_iter().unzip();
        queue.copy(best_values, values)?;
        queue.copy(best_indices, indices)
    }

    /// Each chunk offers its own first k, which the host merges.
    fn best_of_chunks<I: IndexType>(
        &self,
        input: &impl Input<T>,
        k: usize,
        order: u64,
    ) -> Result<Vec<(T, I)>> {
        let (queue, skips_nan) = (self.programs.queue(), self.programs.has_switch(cl::SKIP_NAN));
        let mut best = Vec::new();
        let keep_first = |best: &mut Vec<(T, I)>| {
            // The sort is stable, so ties stay in the order of their indices.
            best.sort_by_key(|(value, _)| {
                let is_last = skips_nan && value.is_not_a_number();
                (is_last, if is_last { 0 } else { value.to_tied_key() ^ order })
            });
            best.truncate(k);
        };
        let scratch_bytes = 2 * (size_of::<T>() + size_of::<I>());
        queue.stream(vec![input.operand()], scratch_bytes).run(
            |done| self.programs.report(done),
            |chunk| {
                let offered = k.min(chunk.operands[0].len);
                let (mut values, mut indices) =
                    (vec![T::zero(); offered], vec![I::zero(); offered]);
                self.rank(queue.view(&chunk.operands[0]), &mut values, &mut indices, order)?;
                let first = I::from(chunk.first).unwrap_or(I::zero());
                best.extend(values.into_iter().zip(indices.into_iter().map(|index| first + index)));
                if best.len() >= 2 * k {
                    keep_first(&mut best);
                }
                Ok(())
            },
        )?;
        keep_first(&mut best);
        Ok(best)
    }

    pub(super) fn rank<I: IndexType>(
        &self,
        input: impl Input<T>,
        mut values: impl Output<T>,
        mut indices: impl Output<I>,
        order: u64,
    ) -> Result<()> {
        let route = ranking::route(&self.programs, input.element_count())?;
        let programs = ranking::along(&self.programs, route);
        let (kernels, k) = (&programs.kernels()?, values.element_count());
        let (queue, wide) = (kernels.queue, u32::from(is_wide::<I>()));
        let input = &*queue.stage(&input)?;
        let ranking = Ranking { kernels, input, order };
        let groups = k.div_ceil(kernels.shape.group).min(4 * ranking.device_groups());
        queue.overwrite(&mut values, |values| {
            queue.overwrite(&mut indices, |indices| {
                collect(&ranking, values, indices, wide)?;
                self.sort.sort_regions(values, Some(indices))?;
                kernels.launch("top_k_write", groups, |launch| {
                    launch.region(input).count(k).region(values).region(indices).value(wide)
                })
            })
        })
    }
}

/// Whether `output` is a slice that the queue's bound on host data has no room for.
fn is_too_long<T>(queue: &Queue, output: &impl Input<T>) -> bool {
    output.operand().is_on_host() && !queue.has_room_for(output.element_count(), &[size_of::<T>()])
}

/// Fills `keys` and `indices` with the first elements in the ranking's order, unsorted.
fn collect(ranking: &Ranking, keys: &Region, indices: &Region, wide: u32) -> Result<()> {
    let kernels @ Kernels { queue, .. } = ranking.kernels;
    let blocks = ranking.blocks().groups;
    let share = blocks.div_ceil(2 * ranking.device_groups()).max(ranking::MAX_BLOCKS_ALONE);
    let groups = blocks.div_ceil(share);
    let answer = queue.scratch(1, size_of::<Answer>())?;
    let counts = queue.scratch(groups, size_of::<[u64; 2]>())?;
    let floors = ranking.filters().then(|| queue.scratch(blocks, size_of::<u32>())).transpose()?;
    let floors = floors.as_deref();

    ranking.enqueue(Wanted::Rank, &[keys.len as u64 - 1], &answer, floors)?;
    let bind = |launch| {
        ranking.bind(launch).pointer(&*answer).pointer(floors).count(share).pointer(&*counts)
    };
    kernels.launch("top_k_count", groups - 1, bind)?;
    kernels.launch("top_k_collect", groups, |launch| {
        bind(launch).region(keys).region(indices).value(wide)
    })
}
