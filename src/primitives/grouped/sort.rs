//! `SegmentedSort` of any groups.

use std::ops::Range;

use crate::plan::sealed::HasPrograms;
use crate::primitives::grouped::groups::{Even, Groups, Layout, no_windows};
use crate::primitives::grouped::matrix::transpose;
use crate::primitives::grouped::row_sort;
use crate::primitives::merge_tiles::Run;
use crate::primitives::radix_sort::key_sort::KeySort;
use crate::primitives::reading::Reading;
use crate::primitives::segmented_sort::{self, Bounds, NAME, SegmentedSort, Spare};
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::{Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::types::cl;
use crate::types::dtype::DType;
use crate::types::element::Number;
use crate::types::error::Result;
use crate::types::tuning::Family;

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
                let bounds = Bounds::Offsets { offsets, base: 0, longest: survey.longest };
                merge(input, output, survey.first..survey.end, bounds)
            }
        })
    }
}
