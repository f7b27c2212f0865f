//! The order of each group's elements.
//!
//! A sort needs keys, and a spare copy of those and of the places. So at most half of a long input
//! is sorted at a time, which keeps the scratch under twice its size, or that of the places.

use crate::plan::Plan;
use crate::plan::programs::Programs;
use crate::plan::sealed::HasPrograms;
use crate::primitives::grouped::best::{Best, Order};
use crate::primitives::grouped::cohort::Cohort;
use crate::primitives::grouped::groups::{Groups, Layout, no_windows};
use crate::primitives::grouped::matrix::transpose;
use crate::primitives::grouped::pieces::{self, Piece};
use crate::primitives::merge_tiles::Run;
use crate::primitives::quantiles::Quantiles;
use crate::primitives::reading::Reading;
use crate::primitives::segmented_sort::{self, Bounds, NAME, SegmentedSort, Spare};
use crate::primitives::select::Select;
use crate::runtime::memory::region::Region;
use crate::runtime::transfer::argument::{Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::runtime::view::ViewMut;
use crate::types::cl;
use crate::types::dtype::DType;
use crate::types::element::Number;
use crate::types::error::Result;

/// Rows are sorted in so many pieces.
const PIECES: usize = 4;
/// So many elements are always sorted at once.
const SHORTEST_PIECE: usize = 1 << 16;

impl<K: Number> SegmentedSort<K> {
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
                argsort(plan, &Layout::Rows(columns), rows, &places)?;
                transpose::<u32>(plan, &places, columns.len, output)
            }
            _ => argsort(plan, &layout, input, output),
        })
    }
}

/// The pieces of some rows or segments, and the most elements that are sorted at once. A piece with
/// more is one group, which has at most twice as many.
fn cut(plan: &Programs, layout: &Layout) -> Result<(Vec<Piece>, usize)> {
    let fewest = plan.queue().settings().long_from(SHORTEST_PIECE);
    let half = |all: usize| all.div_ceil(2).max(fewest).min(all);
    if let Layout::Segments(offsets, survey) = layout {
        let most = half(survey.end - survey.first);
        return Ok((pieces::of_segments(plan, offsets, survey.first..survey.end, most)?, most));
    }
    let (count, len) = (layout.count(), layout.longest());
    let most = (count.div_ceil(PIECES) * len).max(fewest);
    Ok((pieces::of_rows(count, len, most), half(count * len).min(most)))
}

fn argsort(plan: &Programs, layout: &Layout, input: &Region, output: &Region) -> Result<()> {
    let (queue, (pieces, most)) = (plan.queue(), cut(plan, layout)?);
    let order = if plan.has_switch(cl::DESCENDING) { Order::Descending } else { Order::Ascending };
    let programs = segmented_sort::of_keys(plan, input.element_bytes)?;
    let (keys, spare_places) =
        (queue.scratch(2 * most, input.element_bytes)?, queue.scratch(most, size_of::<u32>())?);
    let spare_keys = keys.part(most, most);
    let spare = Spare { keys: Some(&spare_keys), values: Some(&spare_places) };
    let sort = |places: &Region, bounds: Bounds| {
        let data = Run { keys: &keys.part(0, places.len), values: Some(places) };
        segmented_sort::enqueue(&programs, data, bounds, spare)
    };
    for Piece { groups, elements } in pieces {
        let (own, places) = (
            input.part(elements.start, elements.len()),
            output.part(elements.start, elements.len()),
        );
        let best = Best {
            plan,
            input: &own,
            order,
            k: own.len,
            starts: None,
            values: &keys,
            places: &places,
        };
        match layout {
            _ if own.len > most => {
                let group = Cohort::of_rows(1, own.len);
                best.list_all(&group, 0)?;
                for side in split_at_median(plan, &keys.part(0, own.len), &places)? {
                    Best { places: &side, ..best }.fetch(&group, true)?;
                    sort(&side, Bounds::Width(side.len))?;
                }
            }
            Layout::Segments(offsets, survey) => {
                let (offsets, longest) =
                    (&offsets.part(groups.start, groups.len() + 1), survey.longest.min(own.len));
                Best { input, ..best }
                    .list_all(&Cohort::of_segments(offsets, longest), elements.start)?;
                sort(&places, Bounds::Offsets { offsets, base: elements.start, longest })?;
            }
            _ => {
                best.list_all(&Cohort::of_rows(groups.len(), layout.longest()), 0)?;
                sort(&places, Bounds::Width(layout.longest()))?;
            }
        }
    }
    Ok(())
}

/// Lists the places of the keys below their median, at it and above it. Waits, and returns those of
/// the outer parts that are left to sort.
fn split_at_median(plan: &Programs, keys: &Region, places: &Region) -> Result<Vec<Region>> {
    fn split<W: Number>(plan: &Programs, keys: &Region, places: &Region) -> Result<Vec<Region>> {
        let (queue, word) = (plan.queue(), DType::of::<W>());
        let ranks = plan.kept(["argsort", "median"], word, || Quantiles::<W>::new(queue))?;
        let select = plan.kept(["argsort", "sides"], word, || {
            Select::<W>::new(queue, "(x > median) - (x < median) == side")
        })?;
        let select = select.with("median", ranks.nth(queue.view(keys), &[keys.len / 2])?[0]);
        let (mut rest, mut sides) = (places.clone(), Vec::new());
        for side in [-1, 0, 1] {
            let output = ViewMut(queue.view::<u32>(&rest));
            let count = select.clone().with("side", side).indices(queue.view(keys), output)?;
            sides.extend((side != 0 && count > 1).then(|| rest.part(0, count)));
            rest = rest.part(count, rest.len - count);
        }
        Ok(sides)
    }
    [split::<u8>, split::<u16>, split::<u32>, split::<u64>][keys.element_bytes.ilog2() as usize](
        plan, keys, places,
    )
}
