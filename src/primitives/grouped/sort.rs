//! `SegmentedSort` of any groups.

use std::ops::Range;

use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::plan::sealed::HasPrograms;
use crate::primitives::grouped::cohort::Cohort;
use crate::primitives::grouped::groups::{Even, Groups, Layout, no_windows};
use crate::primitives::grouped::matrix::transpose;
use crate::primitives::grouped::row_sort;
use crate::primitives::merge_tiles::Run;
use crate::primitives::radix_sort::key_sort::KeySort;
use crate::primitives::reading::Reading;
use crate::primitives::segmented_sort::{self, Bounds, SegmentedSort, Spare};
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::{Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::types::cl::{self, CANDIDATES_PER_LANE, LANES_ALONE};
use crate::types::dtype::DType;
use crate::types::element::Number;
use crate::types::error::Result;
use crate::types::tuning::{Family, Workload};

const NAME: &str = "SegmentedSort";
/// Rows are sorted in so many pieces, to bound the scratch.
const PIECES: usize = 4;
/// Unless those would be shorter than this.
const SHORTEST_PIECE: usize = 1 << 16;

/// A sorting network costs each key the square of the logarithm of its row's length. From this one
/// on, a radix sort is quicker.
fn shortest_for_digits(queue: &Queue, key_bytes: usize) -> usize {
    key_bytes << if queue.family() == Family::Cpu { 12 } else { 18 }
}

impl<K: Number> SegmentedSort<K> {
    /// Writes each of `groups`, which are not windows, in its sorted order to its own places in
    /// `output`. Places in no group keep their contents.
    pub fn sort_each(
        &self,
        input: impl Inputs<K>,
        groups: &Groups,
        mut output: impl Output<K>,
    ) -> Result<()> {
        let (plan, queue) = (self.programs(), self.programs().queue());
        let input = Reading::new(plan, &input)?;
        let (mut output, input) = (input.output("output", &mut output)?, input.part::<K>());
        let layout = groups.lay_out(plan, input.element_count())?;
        let input = &*queue.stage(&input)?;
        let merge = |from: &Region, to: &Region, covered: Range<usize>, bounds: Bounds| {
            let [from, part] = [from, to].map(|all| all.part(covered.start, covered.len()));
            queue.copy_region(&from, &part)?;
            segmented_sort::enqueue(plan, Run { keys: to, values: None }, bounds, Spare::default())
        };
        let sort_rows = |from: &Region, rows: Even, to: &Region| {
            if rows.len >= shortest_for_digits(queue, size_of::<K>()) {
                let mut sort = plan
                    .kept(["rows", "digits"], DType::of::<K>(), || Ok(KeySort::new::<K>(queue)))?;
                sort.descending = plan.has_switch(cl::DESCENDING);
                queue.copy_region(from, to)?;
                sort.sort_rows(to, rows.len)
            } else if row_sort::try_sort(plan, from, rows, to)? {
                Ok(())
            } else {
                merge(from, to, 0..to.len, Bounds::Width(rows.len))
            }
        };
        queue.update(&mut output, |output| match layout {
            Layout::Windows(_) => Err(no_windows(NAME)),
            _ if input.len == 0 => Ok(()),
            Layout::Rows(rows) => sort_rows(input, rows, output),
            Layout::Columns(columns) => {
                let rows = queue.scratch(input.len, input.element_bytes)?;
                transpose::<K>(plan, input, columns.count, output)?;
                sort_rows(output, columns, &rows)?;
                transpose::<K>(plan, &rows, columns.len, output)
            }
            Layout::Segments(ref offsets, survey) => {
                let bounds = Bounds::Offsets(offsets, survey.longest);
                merge(input, output, survey.first..survey.end, bounds)
            }
        })
    }

    /// As [`sort_each`](Self::sort_each), but writes the index that each element had in its group.
    pub fn argsort_each(
        &self,
        input: impl Inputs<K>,
        groups: &Groups,
        mut output: impl Output<u32>,
    ) -> Result<()> {
        let (plan, queue) = (self.programs(), self.programs().queue());
        let input = Reading::new(plan, &input)?;
        let (mut output, input) = (input.output("output", &mut output)?, input.part::<K>());
        let layout = groups.lay_out(plan, input.element_count())?;
        layout.check_places_fit(NAME)?;
        let input = &*queue.stage(&input)?;
        let order =
            if plan.has_switch(cl::DESCENDING) { Order::Descending } else { Order::Ascending };
        let argsort = |layout: &Layout, input: &Region, places: &Region| {
            Runs::in_pieces(layout, input, |runs, earlier| {
                runs.argsort(plan, order, &places.part(earlier * layout.longest(), runs.input.len))
            })
        };
        queue.update(&mut output, |output| match layout {
            Layout::Windows(_) => Err(no_windows(NAME)),
            _ if input.len == 0 || layout.count() == 0 => Ok(()),
            Layout::Columns(columns) => {
                // The output has room for the rows until it is due.
                let own = (size_of::<K>() != size_of::<u32>())
                    .then(|| queue.scratch(input.len, size_of::<K>()))
                    .transpose()?;
                let (rows, places) =
                    (own.as_deref().unwrap_or(output), queue.scratch(input.len, 4)?);
                transpose::<K>(plan, input, columns.count, rows)?;
                argsort(&Layout::Rows(columns), rows, &places)?;
                transpose::<u32>(plan, &places, columns.len, output)
            }
            _ => argsort(&layout, input, output),
        })
    }
}

#[derive(Clone, Copy)]
pub enum Order {
    Ascending,
    Descending,
}

impl Order {
    /// The `flip` of `cl/grouped_top_k.cl`.
    pub fn flip(self) -> u64 {
        match self {
            Self::Ascending => u64::MAX,
            Self::Descending => 0,
        }
    }
}

/// The programs of `cl/grouped_top_k.cl`.
pub fn best_programs(plan: &Programs, by_sorting: bool) -> Result<Programs> {
    let Recipe { input, primitive, .. } = *plan.recipe();
    let programs = plan.relative(["groups", "best"], input, || {
        let recipe = Recipe {
            local_bytes: |recipe, shape, _| {
                let lanes = if shape.group == 1 { LANES_ALONE } else { shape.group };
                let entry_bytes = if recipe.input.bytes < 8 { 8 } else { 16 };
                lanes * ((CANDIDATES_PER_LANE + 1) * entry_bytes + 8) + entry_bytes
            },
            ..Recipe::of(input, primitive, "grouped_top_k.cl", Workload::GroupRanks)
        };
        Programs::checked(plan.queue(), recipe)
    })?;
    Ok(programs.switch(cl::BEST_BY_SORTING, by_sorting))
}

/// Rows or segments: groups that follow one another.
pub struct Runs<'a> {
    pub input: Region,
    /// The elements that are in one.
    pub covered: Range<usize>,
    bounds: Bounds<'a>,
    cohort: Cohort,
}

impl<'a> Runs<'a> {
    fn of(layout: &'a Layout, input: &Region) -> Self {
        let (input, longest) = (input.clone(), layout.longest());
        match layout {
            Layout::Segments(offsets, survey) => Self {
                input,
                covered: survey.first..survey.end,
                bounds: Bounds::Offsets(offsets, longest),
                cohort: Cohort::of_segments(offsets, longest),
            },
            _ => Self {
                covered: 0..input.len,
                bounds: Bounds::Width(longest),
                cohort: Cohort::of_rows(input.len / longest, longest),
                input,
            },
        }
    }

    /// Gives `work` each piece, and the number of groups before it.
    pub fn in_pieces(
        layout: &'a Layout,
        input: &Region,
        mut work: impl FnMut(&Self, usize) -> Result<()>,
    ) -> Result<()> {
        let &Layout::Rows(rows) = layout else { return work(&Self::of(layout, input), 0) };
        let each = rows.count.div_ceil(PIECES).max(SHORTEST_PIECE.div_ceil(rows.len));
        (0..rows.count).step_by(each).try_for_each(|earlier| {
            let piece = input.part(earlier * rows.len, each.min(rows.count - earlier) * rows.len);
            work(&Self::of(layout, &piece), earlier)
        })
    }

    /// The arguments that both kernels of `BEST_BY_SORTING` start with.
    pub fn bind<'k>(&self, launch: Launch<'k>) -> Launch<'k> {
        let launch = self.cohort.bind(launch.region(&self.input));
        launch.count(self.covered.start).count(self.covered.len())
    }

    /// Writes each group's places in their sorted order.
    pub fn argsort(&self, plan: &Programs, order: Order, places: &Region) -> Result<()> {
        let programs = best_programs(plan, true)?;
        let kernels = &programs.kernels()?;
        let keys = &*kernels.queue.scratch(self.input.len, self.input.element_bytes)?;
        kernels.launch("best_to_keys", kernels.stretches(self.covered.len()), |launch| {
            self.bind(launch).value(order.flip()).pointer(keys).region(places)
        })?;
        let sort = segmented_sort::of_keys(plan, keys.element_bytes)?;
        let data = Run { keys, values: Some(places) };
        segmented_sort::enqueue(&sort, data, self.bounds, Spare::default())
    }
}
