mod bins;

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use crate::plan::impl_plan;
use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::recipe::{Fuses, Recipe};
use crate::primitives::histogram::bins::Bins;
use crate::primitives::reading::Reading;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::{Input, Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::runtime::transfer::operand::Operand;
use crate::types::checks::bins::{check_edges, check_even_bins, count_values};
use crate::types::cl;
use crate::types::element::{Element, Integer, Number, Summable};
use crate::types::error::{Result, check_len};
use crate::types::tuning::{Family, Workload};

/// Counts the values in each of 1 to 2²⁴ bins.
///
/// A bin holds its lower edge but not its upper one, except that the last holds both. A value's
/// bin is the one that exact arithmetic gives, on any device and under any compiler options; -0 is
/// 0 here. NaNs and values outside the bins are ignored, and no data gives all zeros.
///
/// A call reads the data once and needs no scratch. Up to about 8,000 bins on a GPU (half that with
/// weights) are counted in local memory; more take an atomic addition in global memory for most
/// values, which is several times slower. The program is built on first use, and serves other bins
/// of the same kind on the same side of that limit.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let mut counts = [0u64; 4];
/// Histogram::even(&queue, 4, 0.0f32..=2.0)?.run(&[0.0, 0.5, 0.7, 2.0, 2.1], &mut counts)?;
/// assert_eq!(counts, [1, 2, 0, 1]);
///
/// Histogram::edges(&queue, &[0, 1, 10, 100, 1000])?.run(&[5, 50, 99, -1], &mut counts)?;
/// assert_eq!(counts, [0, 1, 2, 0]);
///
/// let (quarters, sales) = ([1u8, 4, 4], [20u32, 5, 6]);
/// Histogram::by_value(&queue, 1..=4)?.run_weighted(&quarters, &sales, &mut counts)?;
/// assert_eq!(counts, [20, 0, 0, 11]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Histogram<T> {
    programs: Programs,
    bins: Bins,
    element: PhantomData<T>,
}

impl_plan!(Histogram<T>);

/// A work-group counts in 32 bits.
const MAX_SHARE: usize = 1 << 31;

/// The words of local memory that a work-group counts in.
pub(super) fn counter_words(queue: &Queue) -> usize {
    let wanted = if queue.family() == Family::Cpu { 1 << 17 } else { 1 << 13 };
    // The kernel needs a few more, and drivers keep some for themselves.
    let bytes = queue.device().info().local_memory >> u8::from(queue.quirks().doubles_local_memory);
    let available = bytes.saturating_sub(512) / 4;
    available.clamp(1024, wanted) as usize
}

impl<T: Number> Histogram<T> {
    /// `bins` bins of equal width over a finite range. If its ends are equal, so are all edges,
    /// and that one value falls in the last bin.
    ///
    /// For floats this works out each edge on the host, and keeps them on the device.
    pub fn even(queue: &Queue, bins: usize, range: RangeInclusive<T>) -> Result<Self> {
        check_even_bins(bins, &range)?;
        Self::new(queue, Bins::even(queue, bins, &range)?)
    }

    /// A bin between each two of `edges`, which must not decrease and may be infinite. Each value
    /// costs a binary search. Edges on the device are read back, which waits.
    pub fn edges(queue: &Queue, edges: impl Input<T>) -> Result<Self> {
        let mut on_host = vec![T::zero(); edges.element_count()];
        queue.copy(edges, &mut on_host)?;
        check_edges(&on_host)?;
        Self::new(queue, Bins::between(queue, &on_host)?)
    }

    /// A bin for each integer in `range`.
    pub fn by_value(queue: &Queue, range: RangeInclusive<T>) -> Result<Self>
    where
        T: Integer,
    {
        Self::new(queue, Bins::by_value(count_values(&range)?, &range))
    }

    fn new(queue: &Queue, bins: Bins) -> Result<Self> {
        let recipe = Recipe::new::<T>("Histogram", "histogram.cl", Workload::Histogram)
            .switch(cl::HAS_WIDE_ATOMICS, queue.settings().int64_atomics)
            .define("COUNTER_WORDS", counter_words(queue));
        let programs = Programs::new(queue, recipe.fusing(Fuses::EVERYTHING))
            .switch(cl::EVEN_BINS, bins.is_scaled());
        let programs = Self::counting(programs, bins.count);
        Ok(Self { programs, bins, element: PhantomData })
    }

    /// Chooses the kernel for counters of `words` in all.
    fn counting(programs: Programs, words: usize) -> Programs {
        let fits = size_of::<T>() == 1 || words <= counter_words(programs.queue());
        programs.switch(cl::ALL_LOCAL, fits)
    }

    /// The number of bins.
    pub fn bins(&self) -> usize {
        self.bins.count
    }

    /// Builds now what the first [`run_weighted`](Self::run_weighted) with `W` would build.
    pub fn prepare_weighted<W: Integer>(&self) -> Result<()> {
        self.weighted::<W>().prepare()
    }

    fn weighted<W: Integer>(&self) -> Programs {
        let is_signed = !W::min_value().is_zero();
        let programs =
            self.programs.moving_values(size_of::<W>()).switch(cl::SIGNED_WEIGHTS, is_signed);
        Self::counting(programs, 2 * self.bins())
    }

    /// Overwrites `counts`, which has an element for each bin.
    pub fn run(&self, input: impl Inputs<T>, mut counts: impl Output<u64>) -> Result<()> {
        check_len("Histogram", "counts", self.bins(), counts.element_count())?;
        self.count(Reading::new(&self.programs, &input)?, None, &mut counts)
    }

    /// Overwrites `sums` with the total weight in each bin: `u64`, or `i64` for signed weights.
    /// Sums wrap.
    pub fn run_weighted<W: Integer + Summable>(
        &self,
        input: impl Inputs<T>,
        weights: impl Inputs<W>,
        mut sums: impl Output<W::Sum>,
    ) -> Result<()> {
        check_len("Histogram", "sums", self.bins(), sums.element_count())?;
        let programs = self.weighted::<W>();
        let mut input = Reading::fusing(&programs, &input, Fuses::MAP_AND_COUNT)?;
        let weights = input.beside(&programs, "weights", &weights)?;
        self.count(input, Some(weights.operand()), &mut sums)
    }

    fn count<S: Element>(
        &self,
        mut input: Reading,
        weights: Option<Operand>,
        sums: &mut impl Output<S>,
    ) -> Result<()> {
        let has_weights = weights.is_some();
        let operands = Vec::from_iter(input.take_columns().into_iter().chain(weights));
        let programs = &input.programs;
        programs.queue().overwrite(sums, |sums| {
            let mut is_first = true;
            programs.stream(operands, 0, |kernels, chunk| {
                if std::mem::take(&mut is_first) {
                    kernels.check_not_a_table(sums)?;
                    kernels.queue.fill_region(sums, &[0; 8])?;
                }
                let weights = chunk.last().filter(|_| has_weights).map(|weights| &**weights);
                self.add(kernels, &chunk[0], weights, sums)
            })
        })
    }

    /// Adds `input`'s histogram to `sums`.
    fn add(
        &self,
        kernels: &Kernels,
        input: &Region,
        weights: Option<&Region>,
        sums: &Region,
    ) -> Result<()> {
        if input.len == 0 {
            return Ok(());
        }
        let tiling = kernels.tile_by_device(input);
        kernels.launch("histogram", tiling.groups.max(input.len.div_ceil(MAX_SHARE)), |launch| {
            let launch = self.bins.arguments::<T>(tiling.extent(launch.region(input)));
            launch.pointer(weights).count(weights.map_or(0, |weights| weights.offset)).region(sums)
        })
    }
}
