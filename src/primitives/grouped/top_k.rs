//! `TopK` of each group: the host's side of `cl/grouped_top_k.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::sealed::HasPrograms;
use crate::primitives::grouped::best::{self, Best, Order};
use crate::primitives::grouped::cohort::{self, Cohort, power_of_two_within, read};
use crate::primitives::grouped::groups::{Even, Groups, Layout, no_windows};
use crate::primitives::grouped::matrix::transpose;
use crate::primitives::grouped::pieces::{self, Piece};
use crate::primitives::grouped::result_starts;
use crate::primitives::grouped::survey::Survey;
use crate::primitives::merge_tiles::Run;
use crate::primitives::reading::Reading;
use crate::primitives::segmented_sort::{self, Bounds, Spare};
use crate::primitives::top_k::TopK;
use crate::runtime::memory::region::Region;
use crate::runtime::transfer::argument::{Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::runtime::view::ViewMut;
use crate::types::cl::{self, CANDIDATES_PER_LANE, LANES_ALONE, LONGEST_TINY_GROUP};
use crate::types::element::Number;
use crate::types::error::{Result, check_len, check_room};
use crate::types::tuning::TileShape;

const NAME: &str = "TopK";
/// The elements that repay a lane's ranking among its team.
const ITEMS_PER_LANE: usize = 64;
/// Counting takes time with the square of k, which up to here is less than a sort's at any length.
const SMALL_K: usize = 32;
/// A work-group takes about as long over so many elements as the launches of a whole call do.
const ITEMS_IN_A_CALLS_TIME: usize = 1 << 17;
/// The most for each work-item where loops are cut short.
const ITEMS_IN_FEW_TURNS: usize = 1 << 10;
/// The input has so many elements for each spare result of the sort, which has a key and a place.
const ITEMS_PER_SPARE: usize = 24;
/// Fewer results for each compute unit would not repay a sort's launches.
const SHORTEST_PIECE: usize = 1 << 12;

impl<T: Number> TopK<T> {
    /// Writes the `k` largest elements of each of `groups`, which are not windows, and their
    /// indices within it. A shorter group gives all that it has. Returns how many there are in all.
    ///
    /// For a k up to 32, or up to both 128 and twice the root of their length, groups are read little
    /// more than once. Otherwise it takes a few reads, and the results are sorted.
    pub fn largest_each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        k: usize,
        values: impl Output<T>,
        indices: impl Output<u32>,
    ) -> Result<usize> {
        self.each(input, groups, (k, Order::Descending), None, values, indices)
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
        self.each(input, groups, (k, Order::Ascending), None, values, indices)
    }

    /// For segments, `names` may have a `u32` for each element, to stand for it among the indices.
    pub(crate) fn each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        (k, order): (usize, Order),
        names: Option<&Region>,
        mut values: impl Output<T>,
        mut indices: impl Output<u32>,
    ) -> Result<usize> {
        let (plan, queue) = (self.programs(), self.programs().queue());
        let input = Reading::new(plan, &input)?.part::<T>();
        let layout = groups.lay_out(plan, input.element_count())?;
        let (k, actual) = (k.min(layout.longest()), values.element_count());
        check_len(NAME, "indices", actual, indices.element_count())?;
        layout.check_places_fit(NAME)?;
        let is_even = match &layout {
            Layout::Windows(_) => return Err(no_windows(NAME)),
            Layout::Segments(_, survey) => survey.shortest >= k,
            _ => true,
        };
        let most = layout.count().saturating_mul(k).min(input.element_count());
        check_room(NAME, "values", if is_even { most } else { 0 }, actual)?;
        if most == 0 {
            return Ok(0);
        }
        let input = &*queue.stage(&input)?;
        queue.update(&mut values, |values| {
            queue.update(&mut indices, |places| {
                let [values, places] = &[values, places].map(|all| all.part(0, most.min(actual)));
                let best = Best { plan, input, order, k, starts: None, values, places };
                match layout {
                    Layout::Segments(ref offsets, survey) if is_even => {
                        self.best_of_segments(offsets, survey, best, names)?;
                    }
                    Layout::Segments(ref offsets, survey) => {
                        return self.best_of_bands(offsets, survey, best, names, actual < most);
                    }
                    Layout::Columns(columns) => self.best_of_columns(columns, best)?,
                    Layout::Rows(rows) | Layout::Windows(rows) => self.best_of_rows(rows, best)?,
                }
                Ok(most)
            })
        })
    }

    fn best_of_rows(&self, rows: Even, best: Best) -> Result<()> {
        let rows = Cohort::of_rows(rows.count, rows.len);
        self.best_of_cohorts(std::slice::from_ref(&rows), &rows, best)
    }

    fn best_of_columns(&self, columns: Even, best: Best) -> Result<()> {
        let (plan, queue) = (best.plan, best.plan.queue());
        if columns.len <= LONGEST_TINY_GROUP {
            return by_counting(best, &Cohort::even(columns.count, columns.len, 1, columns.count));
        }
        // One spare copy holds the rows, and then each of their results while it is turned.
        let spare = queue.scratch(best.input.bytes().max(best.places.bytes()), 1)?;
        let [input, values, places] =
            &[best.input, best.values, best.places].map(|model| spare.shaped_like(model));
        transpose::<T>(plan, best.input, columns.count, input)?;
        self.best_of_rows(columns, Best { input, ..best })?;
        queue.copy_region(best.values, values)?;
        transpose::<T>(plan, values, best.k, best.values)?;
        queue.copy_region(best.places, places)?;
        transpose::<u32>(plan, places, best.k, best.places)
    }

    fn best_of_segments(
        &self,
        offsets: &Region,
        survey: &Survey,
        best: Best,
        names: Option<&Region>,
    ) -> Result<()> {
        let (cohorts, _lists) = survey.cohorts(best.plan, offsets)?;
        let all = Cohort::of_segments(offsets, survey.longest);
        self.best_of_cohorts(&cohorts, &all, best)?;
        names.map_or(Ok(()), |names| best.rename(&all, names))
    }

    /// For segments of which some are shorter than k. Returns the number of results.
    fn best_of_bands(
        &self,
        offsets: &Region,
        survey: &Survey,
        best: Best,
        names: Option<&Region>,
        may_lack_room: bool,
    ) -> Result<usize> {
        let (plan, room) = (best.plan, best.values.len);
        let bands = result_starts::bands(plan, offsets, best.input.len);
        let starts = plan.queue().scratch(bands[0].len, size_of::<u64>())?;
        let find =
            |band: &Region| result_starts::find(plan, band, best.k, &starts.part(0, band.len));
        // Nothing is written unless all fits.
        if may_lack_room && bands.len() > 1 {
            check_room(NAME, "values", bands.iter().map(find).sum::<Result<_>>()?, room)?;
        }
        bands.iter().try_fold(0, |done, band| {
            let len = find(band)?;
            check_room(NAME, "values", done + len, room)?;
            if len > 0 {
                let [values, places] = &[best.values, best.places].map(|all| all.part(done, len));
                let starts = starts.part(0, band.len);
                let best = Best { starts: Some(&starts), values, places, ..best };
                // Only the lists of longer segments need each band's own counts.
                let is_listed = bands.len() > 1 && survey.longest > cl::SHORTEST_CLASS;
                let survey = if is_listed { &survey.of_band(plan, band)? } else { survey };
                self.best_of_segments(band, survey, best, names)?;
            }
            Ok(done + len)
        })
    }

    /// `all` is the `cohorts` together.
    fn best_of_cohorts(&self, cohorts: &[Cohort], all: &Cohort, best: Best) -> Result<()> {
        let mut is_sorted = true;
        for cohort in cohorts {
            if counting_is_quicker(best, cohort.longest)? {
                by_counting(best, cohort)?;
            } else if are_too_long_to_share(best.plan, cohort)? {
                self.one_by_one(cohort, best)?;
            } else {
                by_digits(best, cohort)?;
                is_sorted = false;
            }
        }
        if is_sorted { Ok(()) } else { sort_results(best, all) }
    }

    fn one_by_one(&self, cohort: &Cohort, best: Best) -> Result<()> {
        let queue = best.plan.queue();
        cohort.members(queue)?.into_iter().try_for_each(|(number, elements)| {
            let start = best.starts.map_or(Ok(number * best.k), |all| read(queue, all, number))?;
            let [values, places] =
                [best.values, best.places].map(|all| all.part(start, best.k.min(elements.len())));
            let input = queue.view::<T>(&best.input.part(elements.start, elements.len()));
            let (values, places) =
                (ViewMut(queue.view(&values)), ViewMut(queue.view::<u32>(&places)));
            self.rank(input, values, places, !best.order.flip())
        })
    }
}

fn counting_is_quicker(best: Best, longest: usize) -> Result<bool> {
    if longest <= LONGEST_TINY_GROUP {
        return Ok(true);
    }
    let (programs, k) = (best::programs(best.plan)?, best.k.min(longest));
    let has_lanes = |shape| 2 * k <= lanes(shape);
    Ok((k <= SMALL_K || longest <= 2 * SMALL_K || k.saturating_mul(k) <= longest.saturating_mul(4))
        && !best.plan.queue().quirks().cuts_loops_short
        && programs.planned_shape()?.is_some_and(has_lanes)
        && has_lanes(programs.kernels()?.shape))
}

fn by_counting(best: Best, cohort: &Cohort) -> Result<()> {
    let programs = best::programs(best.plan)?;
    if cohort.longest <= LONGEST_TINY_GROUP {
        let programs = programs.switch(cl::BEST_OF_TINY, true);
        let kernels = &programs.kernels()?;
        return kernels.launch("best_of_tiny", kernels.stretches(cohort.count), |launch| {
            best.results(best.groups(launch, cohort))
        });
    }
    let kernels = &programs.kernels()?;
    // A part must repay two rankings: what it finds is ranked again.
    let fewest_tiles = (lanes(kernels.shape) * 2 * ITEMS_PER_LANE).div_ceil(kernels.shape.tile());
    let part_len = cohort::part_len(kernels, cohort, fewest_tiles).min(cohort.longest).max(1);
    let parts = cohort.longest.div_ceil(part_len).max(1);
    let entry_bytes = if best.input.element_bytes < 8 { 8 } else { 16 };
    let found = (parts > 1)
        .then(|| kernels.queue.scratch(cohort.count * parts * best.k, entry_bytes))
        .transpose()?;
    let launch = |name, jobs: usize, job_len| {
        let (team, turns) = (team(kernels, best.k, jobs, job_len), cohort::turns(kernels, job_len));
        let teams = (kernels.shape.group / team).max(1);
        kernels.launch(name, jobs.div_ceil(teams * turns), |launch| {
            let launch = best.groups(launch, cohort).value(team as u32).value(turns as u32);
            best.results(launch.value(parts as u32).count(part_len).pointer(found.as_deref()))
        })
    };
    launch("best_of_parts", cohort.count * parts, part_len)?;
    found.as_ref().map_or(Ok(()), |_| launch("best_of_found", cohort.count, parts * best.k))
}

/// One that has room for all `len` entries, or at least twice as many lanes as results. Jobs that
/// are too few to fill a GPU get a work-group each.
fn team(kernels: &Kernels, k: usize, jobs: usize, len: usize) -> usize {
    if kernels.shape.group > 1 && jobs <= kernels.queue.device().info().compute_units {
        return lanes(kernels.shape);
    }
    let wanted = (len / ITEMS_PER_LANE).max(2 * k).min(len.div_ceil(CANDIDATES_PER_LANE));
    wanted.next_power_of_two().min(lanes(kernels.shape))
}

/// Whether a work-group for each group would take longer than a call for each.
fn are_too_long_to_share(plan: &Programs, cohort: &Cohort) -> Result<bool> {
    if plan.queue().quirks().cuts_loops_short {
        let group = best::programs(plan)?.planned_shape()?.map_or(1, |shape| shape.group);
        return Ok(cohort.longest > ITEMS_IN_FEW_TURNS * group);
    }
    Ok(cohort.longest / ITEMS_IN_A_CALLS_TIME >= cohort.count)
}

/// Leaves the results in the order of their places.
fn by_digits(best: Best, cohort: &Cohort) -> Result<()> {
    let programs = best::programs(best.plan)?.switch(cl::BEST_BY_DIGITS, true);
    let kernels = &programs.kernels()?;
    let turns = cohort::turns(kernels, cohort.longest + cl::DIGITS_IN_A_BYTE);
    kernels.launch("best_by_digits", cohort.count.div_ceil(turns), |launch| {
        best.results(best.groups(launch, cohort).value(turns as u32))
    })
}

/// Meanwhile `values` holds their keys. Where the sort needs a copy, it takes a piece at a time.
fn sort_results(best: Best, all: &Cohort) -> Result<()> {
    let (plan, queue, k, len) = (best.plan, best.plan.queue(), best.k, best.values.len);
    let sort = segmented_sort::of_keys(plan, best.values.element_bytes)?;
    let results = Run { keys: best.values, values: Some(best.places) };
    let fewest = SHORTEST_PIECE * queue.device().info().compute_units;
    let affordable = best.input.len / ITEMS_PER_SPARE;
    // A segment's start and its entry in a list share that allowance.
    let left = affordable.saturating_sub(best.starts.map_or(0, |starts| starts.len * 3 / 2));
    let most = left.max(affordable / 4).max(queue.settings().long_from(fewest));
    let is_whole = segmented_sort::spare_len(&sort, results, bounds(best.starts, 0, k))? <= most;
    let pieces = match (best.starts, if is_whole { len } else { most }) {
        (Some(starts), most) => pieces::of_segments(plan, starts, 0..len, most)?,
        (None, most) => pieces::of_rows(all.count, k, most),
    };
    // The pieces share one spare copy.
    let longest = pieces.iter().map(|piece| piece.elements.len()).max().filter(|_| !is_whole);
    let like = |all: &Region| longest.map(|len| queue.scratch(len, all.element_bytes)).transpose();
    let (keys, places) = (like(best.values)?, like(best.places)?);
    let spare = Spare { keys: keys.as_deref(), values: places.as_deref() };
    best.fetch(all, true)?;
    for Piece { groups, elements } in pieces {
        let [keys, places] =
            &[best.values, best.places].map(|all| all.part(elements.start, elements.len()));
        let starts = best.starts.map(|starts| starts.part(groups.start, groups.len() + 1));
        let bounds = bounds(starts.as_ref(), elements.start, k);
        let results = Run { keys, values: Some(places) };
        segmented_sort::enqueue(&sort, results, bounds, spare)?;
    }
    best.fetch(all, false)
}

fn bounds(starts: Option<&Region>, base: usize, k: usize) -> Bounds<'_> {
    starts.map_or(Bounds::Width(k), |offsets| Bounds::Offsets { offsets, base, longest: k })
}

/// The largest team.
fn lanes(shape: TileShape) -> usize {
    if shape.group == 1 { LANES_ALONE } else { power_of_two_within(shape.group) }
}
