//! `TopK` of each group: the host's side of `cl/grouped_top_k.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::lazy::Lazy;
use crate::plan::programs::Programs;
use crate::plan::sealed::HasPrograms;
use crate::primitives::grouped::cohort::{self, Cohort, power_of_two_within};
use crate::primitives::grouped::groups::{Groups, Layout, no_windows};
use crate::primitives::grouped::matrix::transpose;
use crate::primitives::grouped::sort::{self, Order, Runs};
use crate::primitives::reading::Reading;
use crate::primitives::scan::Scan;
use crate::primitives::top_k::TopK;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::transfer::argument::{Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::runtime::view::ViewMut;
use crate::types::cl::{self, CANDIDATES_PER_LANE, LANES_ALONE, LONGEST_TINY_GROUP};
use crate::types::dtype::DType;
use crate::types::element::{IndexType, Number};
use crate::types::error::{Result, check_len, check_room};
use crate::types::tuning::TileShape;

const NAME: &str = "TopK";
/// The elements that repay a lane's ranking among its team.
const ITEMS_PER_LANE: usize = 64;
/// Counting takes time with the square of k, which up to here is less than a sort's at any length.
const SMALL_K: usize = 32;

impl<T: Number> TopK<T> {
    /// Writes the `k` largest elements of each of `groups`, which are not windows, and their
    /// indices within it. A shorter group gives all that it has. Returns how many there are in all.
    ///
    /// Up to a k of 128, long groups are read little more than once. For a larger one they are
    /// sorted, in scratch.
    pub fn largest_each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        k: usize,
        values: impl Output<T>,
        indices: impl Output<u32>,
    ) -> Result<usize> {
        self.each(input, groups, (k, Order::Descending), values, indices)
    }

    /// As [`largest_each`](Self::largest_each), for the smallest.
    pub fn smallest_each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        k: usize,
        values: impl Output<T>,
        indices: impl Output<u32>,
    ) -> Result<usize> {
        self.each(input, groups, (k, Order::Ascending), values, indices)
    }

    fn each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        (k, order): (usize, Order),
        mut values: impl Output<T>,
        mut indices: impl Output<u32>,
    ) -> Result<usize> {
        let (plan, queue) = (self.programs(), self.programs().queue());
        let input = Reading::new(plan, &input)?.part::<T>();
        let layout = groups.lay_out(plan, input.element_count())?;
        let (k, actual) = (k.min(layout.longest()), values.element_count());
        check_len(NAME, "indices", actual, indices.element_count())?;
        layout.check_places_fit(NAME)?;
        let (starts, needed) = match &layout {
            Layout::Windows(_) => return Err(no_windows(NAME)),
            Layout::Segments(offsets, survey) if survey.shortest < k => {
                let starts = queue.scratch(layout.count(), size_of::<u64>())?;
                let needed = match offsets.element_bytes {
                    4 => find_starts::<u32>(plan, offsets, k, &starts)?,
                    _ => find_starts::<u64>(plan, offsets, k, &starts)?,
                };
                (Some(starts), needed)
            }
            _ => (None, layout.count() * k),
        };
        check_room(NAME, "values", needed, actual)?;
        if needed == 0 {
            return Ok(0);
        }
        let (input, starts) = (&*queue.stage(&input)?, starts.as_deref());
        queue.update(&mut values, |values| {
            queue.update(&mut indices, |places| {
                let [values, places] = &[values, places].map(|output| output.part(0, needed));
                Job { plan, input, order, k, starts, values, places }.run::<T>(&layout)
            })
        })?;
        Ok(needed)
    }
}

/// Finds where each segment's results start, and waits for their number.
fn find_starts<I: IndexType>(
    plan: &Programs,
    offsets: &Region,
    k: usize,
    starts: &Region,
) -> Result<usize> {
    let queue = plan.queue();
    let [from, to] = [0, 1].map(|first| queue.view::<I>(&offsets.part(first, starts.len)));
    let counts = Lazy::<u64>::new((from, to), "min((ulong)(y - x), k)").with("k", k as u64);
    let scan = plan.kept(["groups", "starts"], DType::of::<u64>(), || Scan::<u64>::sum(queue))?;
    Ok(scan.exclusive_with_total(&counts, ViewMut(queue.view(starts)))? as usize)
}

#[derive(Clone, Copy)]
struct Job<'a> {
    plan: &'a Programs,
    input: &'a Region,
    order: Order,
    k: usize,
    starts: Option<&'a Region>,
    values: &'a Region,
    places: &'a Region,
}

impl Job<'_> {
    fn run<T: Number>(self, layout: &Layout) -> Result<()> {
        let (plan, queue) = (self.plan, self.plan.queue());
        match *layout {
            Layout::Columns(columns) if columns.len <= LONGEST_TINY_GROUP => {
                self.by_counting(&Cohort::even(columns.count, columns.len, 1, columns.count))
            }
            Layout::Columns(columns) => {
                let like = |region: &Region| queue.scratch(region.len, region.element_bytes);
                let (input, values, places) =
                    (&*like(self.input)?, &*like(self.values)?, &*like(self.places)?);
                transpose::<T>(plan, self.input, columns.count, input)?;
                Job { input, values, places, ..self }.run::<T>(&Layout::Rows(columns))?;
                transpose::<T>(plan, values, self.k, self.values)?;
                transpose::<u32>(plan, places, self.k, self.places)
            }
            _ if !self.counting_is_quicker(layout.longest())? => self.by_sorting(layout),
            Layout::Segments(ref offsets, survey) => {
                let (cohorts, _lists) = survey.cohorts(plan, offsets)?;
                cohorts.iter().try_for_each(|cohort| self.by_counting(cohort))
            }
            Layout::Rows(rows) | Layout::Windows(rows) => {
                self.by_counting(&Cohort::of_rows(rows.count, rows.len))
            }
        }
    }

    fn counting_is_quicker(self, longest: usize) -> Result<bool> {
        if longest <= LONGEST_TINY_GROUP {
            return Ok(true);
        }
        let programs = sort::best_programs(self.plan, false)?;
        let has_lanes = |shape| 2 * self.k <= lanes(shape);
        Ok((self.k <= SMALL_K || self.k.saturating_mul(self.k) <= longest.saturating_mul(4))
            && !self.plan.queue().quirks().cuts_loops_short
            && programs.planned_shape()?.is_some_and(has_lanes)
            && has_lanes(programs.kernels()?.shape))
    }

    /// The kernels' `RESULTS_ARGS`.
    fn results(self, launch: Launch) -> Launch {
        launch.pointer(self.starts).value(self.k as u32).region(self.values).region(self.places)
    }

    fn by_counting(self, cohort: &Cohort) -> Result<()> {
        let programs = sort::best_programs(self.plan, false)?;
        if cohort.longest <= LONGEST_TINY_GROUP {
            let programs = programs.switch(cl::BEST_OF_TINY, true);
            let kernels = &programs.kernels()?;
            return kernels.launch("best_of_tiny", kernels.stretches(cohort.count), |launch| {
                self.results(cohort.bind(launch.region(self.input)).value(self.order.flip()))
            });
        }
        let kernels = &programs.kernels()?;
        let fewest_tiles = (lanes(kernels.shape) * ITEMS_PER_LANE).div_ceil(kernels.shape.tile());
        let part_len = cohort::part_len(kernels, cohort, fewest_tiles).min(cohort.longest).max(1);
        let parts = cohort.longest.div_ceil(part_len).max(1);
        let entry_bytes = if self.input.element_bytes < 8 { 8 } else { 16 };
        let found = (parts > 1)
            .then(|| kernels.queue.scratch(cohort.count * parts * self.k, entry_bytes))
            .transpose()?;
        let launch = |name, jobs: usize, job_len| {
            let (team, turns) = (self.team(kernels, job_len), cohort::turns(kernels, job_len));
            let teams = (kernels.shape.group / team).max(1);
            kernels.launch(name, jobs.div_ceil(teams * turns), |launch| {
                let launch = cohort.bind(launch.region(self.input)).value(self.order.flip());
                let launch = launch.value(team as u32).value(turns as u32).value(parts as u32);
                self.results(launch.count(part_len).pointer(found.as_deref()))
            })
        };
        launch("best_of_parts", cohort.count * parts, part_len)?;
        found.as_ref().map_or(Ok(()), |_| launch("best_of_found", cohort.count, parts * self.k))
    }

    /// One that has room for all `len` entries, or at least twice as many lanes as results.
    fn team(self, kernels: &Kernels, len: usize) -> usize {
        let wanted = (len / ITEMS_PER_LANE).max(2 * self.k).min(len.div_ceil(CANDIDATES_PER_LANE));
        wanted.next_power_of_two().min(lanes(kernels.shape))
    }

    fn by_sorting(self, layout: &Layout) -> Result<()> {
        let (queue, programs) = (self.plan.queue(), sort::best_programs(self.plan, true)?);
        let kernels = &programs.kernels()?;
        Runs::in_pieces(layout, self.input, |runs, earlier| {
            let sorted = queue.scratch(runs.input.len, size_of::<u32>())?;
            runs.argsort(self.plan, self.order, &sorted)?;
            let rest = |all: &Region| all.part(earlier * self.k, all.len - earlier * self.k);
            let job = Job { values: &rest(self.values), places: &rest(self.places), ..self };
            kernels.launch("best_of_sorted", kernels.stretches(runs.covered.len()), |launch| {
                job.results(runs.bind(launch).pointer(&*sorted))
            })
        })
    }
}

/// The largest team.
fn lanes(shape: TileShape) -> usize {
    if shape.group == 1 { LANES_ALONE } else { power_of_two_within(shape.group) }
}
