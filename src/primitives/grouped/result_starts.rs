//! Where the results of a top-k start, for segments of which some are shorter than k.
//!
//! A start takes more memory than a tiny segment does, so they are found a band at a time.

use crate::plan::lazy::Lazy;
use crate::plan::programs::Programs;
use crate::primitives::grouped::pieces::{self, Piece};
use crate::primitives::scan::Scan;
use crate::runtime::memory::region::Region;
use crate::runtime::view::ViewMut;
use crate::types::dtype::DType;
use crate::types::element::IndexType;
use crate::types::error::Result;

/// The elements and offsets for each start of a band.
const INPUTS_PER_START: usize = 48;
/// Fewer segments for each compute unit would not repay a band's waits.
const SHORTEST_BAND: usize = 1 << 12;

/// The offsets of each band of the segments of `len` elements. The first band is the longest.
pub fn bands(plan: &Programs, offsets: &Region, len: usize) -> Vec<Region> {
    let (queue, count) = (plan.queue(), offsets.len - 1);
    let fewest = queue.settings().long_from(SHORTEST_BAND * queue.device().info().compute_units);
    let each = ((len + count) / INPUTS_PER_START).max(fewest);
    let band = |Piece { groups, .. }| offsets.part(groups.start, groups.len() + 1);
    pieces::of_rows(count, 1, each).into_iter().map(band).collect()
}

/// Fills `starts`, which is as long as `offsets`, and waits for the number of results.
pub fn find(plan: &Programs, offsets: &Region, k: usize, starts: &Region) -> Result<usize> {
    match offsets.element_bytes {
        4 => find_from::<u32>(plan, offsets, k, starts),
        _ => find_from::<u64>(plan, offsets, k, starts),
    }
}

fn find_from<I: IndexType>(
    plan: &Programs,
    offsets: &Region,
    k: usize,
    starts: &Region,
) -> Result<usize> {
    let queue = plan.queue();
    let (count, end) = (offsets.len - 1, starts.part(offsets.len - 1, 1));
    let [from, to] = [0, 1].map(|first| queue.view::<I>(&offsets.part(first, count)));
    let counts = Lazy::<u64>::new((from, to), "min((ulong)(y - x), k)").with("k", k as u64);
    let scan = plan.kept(["groups", "starts"], DType::of::<u64>(), || Scan::<u64>::sum(queue))?;
    let total = scan.exclusive_with_total(&counts, ViewMut(queue.view(&starts.part(0, count))))?;
    queue.fill_region(&end, &total.to_ne_bytes()).map(|()| total as usize)
}
