mod sorted;
mod streamed;

use crate::plan::programs::Programs;
use crate::plan::recipe::Fuses;
use crate::plan::{Plan, has_programs};
use crate::primitives::radix_sort::key_sort::KeySort;
use crate::primitives::ranking::{self, Answer, Ranking, Wanted};
use crate::primitives::reading::Reading;
use crate::runtime::launch::Launch;
use crate::runtime::ledger::flags::BAD_INDEX;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::Inputs;
use crate::runtime::view::ViewMut;
use crate::types::checks::ranks::{check_fractions, check_not_empty, check_ranks};
use crate::types::cl;
use crate::types::element::Number;
use crate::types::element::float::Float;
use crate::types::error::{Error, Result, check_len};
pub use crate::types::quantile_method::QuantileMethod;

const NAME: &str = "Quantiles";

/// Finds exact quantiles and k-th elements without sorting, and leaves the input as it is.
///
/// A NaN makes every result NaN, unless it is skipped. An input with no elements is an error.
///
/// A long input is read once for every four quantiles, whatever its order and however many of
/// its values are equal: a sample brackets each rank, and the read keeps what lies within the
/// brackets. In the rare case that one misses, the device finds that rank in a few more reads.
/// From 2²⁴ elements on, scratch is under 5% of the input.
///
/// For so many quantiles that it is quicker, a copy of the input is sorted instead, if there is
/// room for two. More than 32 fractions are uploaded, which waits for earlier work.
///
/// Host data that does not fit the device is [streamed](crate::QueueBuilder::streaming_memory): for
/// a few quantiles, about once for each 16 bits of `T`, and for thousands, up to once for each 4.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let quantiles = Quantiles::new(&queue)?;
/// assert_eq!(quantiles.run(&[40u16, 10, 30, 20], &[0.0, 0.5, 0.75])?, [10.0, 25.0, 32.5]);
///
/// // The limits of a contrast stretch, left on the device for the next step.
/// let band = queue.upload(&[0u16, 700, 0, 900, 800])?;
/// let mut limits = queue.zeros::<f32>(2)?;
/// quantiles.skip_value(0).run_into(&band, &[0.02, 0.98], &mut limits)?;
/// assert_eq!(limits.to_vec()?, [704.0, 896.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Quantiles<T> {
    programs: Programs,
    sort: KeySort,
    pub(super) method: QuantileMethod,
    no_data: T,
    fuses_steps: bool,
}

has_programs!(Quantiles<T>);

impl<T: Number> Plan for Quantiles<T> {
    fn prepare(&self) -> Result<()> {
        ranking::prepare(&self.programs)?;
        ranking::along(&self.programs, cl::RANKS_BY_SORTING).prepare()?;
        self.sort.prepare_moving(0)
    }

    fn binary(&self) -> Result<Vec<u8>> {
        self.prepare()?;
        self.programs.binary(&[&self.sort.programs])
    }
}

impl<T: Number> Quantiles<T> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        let programs = Programs::checked(queue, ranking::recipe::<T>(NAME, "quantiles.cl"))?;
        let sort = KeySort::of_keys::<T>(queue);
        Ok(Self {
            programs,
            sort,
            method: QuantileMethod::Linear,
            no_data: T::zero(),
            fuses_steps: false,
        })
    }

    /// Runs a source's steps in each read of it. Its columns must lie on the device.
    pub(crate) fn fusing_steps(self) -> Self {
        Self { fuses_steps: true, ..self }
    }

    /// Uses this method, instead of the linear one, for a rank between two elements.
    #[must_use]
    pub fn method(self, method: QuantileMethod) -> Self {
        Self { method, ..self }
    }

    /// Leaves out the elements that are NaN.
    #[must_use]
    pub fn skip_nan(self) -> Self {
        Self { programs: self.programs.skip_nan(), ..self }
    }

    /// Leaves out the elements that equal `no_data`: either zero for 0, and every NaN for a NaN.
    /// It replaces an earlier such value, and a new one never recompiles.
    #[must_use]
    pub fn skip_value(self, no_data: T) -> Self {
        Self { programs: self.programs.switch(cl::SKIP_VALUE, true), no_data, ..self }
    }

    /// Waits, and returns the quantile at each of `fractions`, which lie from 0 to 1 in any order.
    ///
    /// It is an error if every element is skipped.
    pub fn run(&self, input: impl Inputs<T>, fractions: &[f64]) -> Result<Vec<f64>> {
        let (quantiles, total) = self.run_and_count(input, fractions)?;
        if !fractions.is_empty() {
            check_not_empty(NAME, total)?;
        }
        Ok(quantiles)
    }

    /// With the number of elements that counted. If that is 0, the quantiles mean nothing.
    pub(crate) fn run_and_count(
        &self,
        input: impl Inputs<T>,
        fractions: &[f64],
    ) -> Result<(Vec<f64>, usize)> {
        let (wanted, input) = (self.wanted(), self.read(&input)?);
        let (keys, total) = self.keys(input, wanted, &fraction_queries(fractions)?)?;
        let (last, value) = (total.saturating_sub(1) as f64, |key| T::from_order_key(key).as_());
        let quantile = |(sides, &fraction): (&[u64], _)| {
            self.method.between(value(sides[0]), value(sides[sides.len() - 1]), fraction * last)
        };
        Ok((keys.chunks_exact(wanted.sides()).zip(fractions).map(quantile).collect(), total))
    }

    /// As [`run`](Self::run), into an `f32` or `f64` for each fraction, without waiting.
    ///
    /// If every element is skipped, the results are NaN. An `f32` is the `f64` result rounded. A
    /// device without fp64 picks the same two elements, but interpolates between them in `f32`.
    pub fn run_into<F: Float>(
        &self,
        input: impl Inputs<T>,
        fractions: &[f64],
        output: impl Output<F>,
    ) -> Result<()> {
        let (queue, wanted) = (self.programs.queue(), self.wanted());
        if size_of::<F>() == size_of::<f64>() && !queue.settings().fp64 {
            return Err(Error::Unsupported(format!(
                "{NAME}: an f64 output needs fp64, which {} does not have; use f32, or `run`",
                queue.device()
            )));
        }
        let midpoint = u32::from(self.method == QuantileMethod::Midpoint);
        let (queries, input) = (fraction_queries(fractions)?, self.read(&input)?);
        self.write(input, wanted, &queries, output, "quantiles_write", |launch| {
            launch.value(wanted.sides() as u32).value(midpoint).value(size_of::<F>() as u32)
        })
    }

    /// Waits, and returns the elements that a sort would put at the indices `ranks`.
    ///
    /// Ranks count only the elements that are not skipped. One out of range is an error.
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// let found = Quantiles::new(&queue)?.nth(&[u64::MAX, 5, u64::MAX - 1], &[1, 0])?;
    /// assert_eq!(found, [u64::MAX - 1, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn nth(&self, input: impl Inputs<T>, ranks: &[usize]) -> Result<Vec<T>> {
        let input = self.read(&input)?;
        let queries = rank_queries(&input, ranks)?;
        let (keys, total) = self.keys(input, Wanted::Rank, &queries)?;
        check_ranks(NAME, ranks, total)?;
        Ok(keys.into_iter().map(T::from_order_key).collect())
    }

    /// As [`nth`](Self::nth), into an element for each rank, without waiting.
    ///
    /// If skipping leaves a rank out of range, the thread's next wait returns
    /// [`Error::BadIndex`].
    pub fn nth_into(
        &self,
        input: impl Inputs<T>,
        ranks: &[usize],
        output: impl Output<T>,
    ) -> Result<()> {
        let input = self.read(&input)?;
        let queries = rank_queries(&input, ranks)?;
        self.write(input, Wanted::Rank, &queries, output, "quantiles_write_nth", |launch| {
            launch.fault_flag(NAME, BAD_INDEX)
        })
    }

    fn read<'a>(&'a self, input: &'a impl Inputs<T>) -> Result<Reading<'a>> {
        let fuses = Fuses { map: self.fuses_steps, filter: self.fuses_steps, count: false };
        Reading::fusing(&self.programs, input, fuses)
    }

    pub(super) fn wanted(&self) -> Wanted {
        match self.method {
            QuantileMethod::Linear | QuantileMethod::Midpoint => Wanted::Both,
            QuantileMethod::Lower => Wanted::Lower,
            QuantileMethod::Higher => Wanted::Higher,
            QuantileMethod::Nearest => Wanted::Nearest,
        }
    }

    /// Fills `answers`, and returns programs that can read them.
    fn rank(
        &self,
        input: Reading,
        wanted: Wanted,
        queries: &[u64],
        answers: &Region,
    ) -> Result<Programs> {
        let (queue, len) = (self.programs.queue(), input.len());
        check_not_empty(NAME, len)?;
        let on_host = input.is_on_host();
        let has_room =
            |copies| !on_host || queue.has_room_for(len + len / 16, &[size_of::<T>(); 3][..copies]);
        if !has_room(1) || (!has_room(3) && queries.len() > cl::MAX_QUERIES) {
            let found = self.rank_in_passes(&input.part::<T>(), wanted, queries)?;
            queue.copy(found, ViewMut(queue.view::<Answer>(answers)))?;
            return Ok(self.programs.clone());
        }
        let (route, order) = (ranking::route(&input.programs, len)?, self.no_data.to_tied_key());
        let along = |route, work: &dyn Fn(&Ranking) -> Result<()>| {
            let programs = ranking::along(&input.programs, route);
            programs.stream_in_chunks(input.columns(), usize::MAX, &mut |kernels, whole| {
                work(&Ranking { kernels, input: &whole[0], order })
            })?;
            Ok(ranking::along(&self.programs, route))
        };
        if has_room(3) && sorted::is_quicker(route, queries.len(), size_of::<T>()) {
            let sort =
                |ranking: &Ranking| sorted::rank(&self.sort, ranking, wanted, queries, answers);
            match along(cl::RANKS_BY_SORTING, &sort) {
                Err(Error::OutOfMemory { .. }) => {}
                sorted => return sorted,
            }
        }
        along(route, &|ranking| ranking.enqueue(wanted, queries, answers, None))
    }

    /// Waits, and returns each answer's key, and how many elements counted.
    fn keys(&self, input: Reading, wanted: Wanted, queries: &[u64]) -> Result<(Vec<u64>, usize)> {
        let (queue, count) = (self.programs.queue(), queries.len() * wanted.sides());
        let answers = queue.scratch(count, size_of::<Answer>())?;
        let programs = self.rank(input, wanted, queries, &answers)?;
        if queries.len() <= cl::MAX_QUERIES {
            let answers: Vec<Answer> = queue.view(&answers).to_vec()?;
            let total = answers.first().map_or(0, ranking::total);
            return Ok((answers.iter().map(ranking::key).collect(), total));
        }
        // Many answers repay a launch that cuts them down before they travel.
        let kernels = programs.kernels()?;
        let mut keys: Vec<u64> = queue.compute_values(count + 1, |report| {
            kernels.launch("quantiles_report", count.div_ceil(kernels.shape.group), |launch| {
                launch.pointer(&*answers).count(count).pointer(report)
            })
        })?;
        let total = keys.pop().unwrap_or(0);
        Ok((keys, total as usize))
    }

    /// Ranks, then launches `kernel` on the answers, their count, `output` and `more`.
    fn write<O: Number>(
        &self,
        input: Reading,
        wanted: Wanted,
        queries: &[u64],
        mut output: impl Output<O>,
        kernel: &str,
        more: impl FnOnce(Launch) -> Launch,
    ) -> Result<()> {
        check_len(NAME, "output", queries.len(), output.element_count())?;
        let queue = self.programs.queue();
        let answers = queue.scratch(queries.len() * wanted.sides(), size_of::<Answer>())?;
        queue.overwrite(&mut output, |output| {
            let programs = self.rank(input, wanted, queries, &answers)?;
            let kernels = programs.kernels()?;
            kernels.launch(kernel, output.len.div_ceil(kernels.shape.group), |launch| {
                more(launch.pointer(&*answers).count(output.len).region(output))
            })
        })
    }
}

fn fraction_queries(fractions: &[f64]) -> Result<Vec<u64>> {
    check_fractions(NAME, fractions)?;
    // The kernels expect no sign on a zero.
    Ok(fractions.iter().map(|fraction| fraction.abs().to_bits()).collect())
}

fn rank_queries(input: &Reading, ranks: &[usize]) -> Result<Vec<u64>> {
    check_ranks(NAME, ranks, input.len())?;
    Ok(ranks.iter().map(|&rank| rank as u64).collect())
}
