//! So many ranks that sorting a copy is quicker.

use crate::primitives::radix_sort::key_sort::KeySort;
use crate::primitives::ranking::{Batch, Ranking, Wanted};
use crate::runtime::memory::region::Region;
use crate::runtime::view::ViewMut;
use crate::types::cl::{self, LEFT_OUT_BYTES, MAX_QUERIES, Switch};
use crate::types::error::Result;

/// Whether a sort takes less time than `route` does for `queries`. It makes a pass for each byte.
pub(super) fn is_quicker(route: Switch, queries: usize, key_bytes: usize) -> bool {
    let most = match route {
        cl::RANKS_IN_BRACKETS => (4 * key_bytes).max(12),
        cl::RANKS_ALONE => MAX_QUERIES,
        _ => 4,
    };
    queries > most
}

/// Does what [`Ranking::enqueue`] does.
pub(super) fn rank(
    sort: &KeySort,
    Ranking { kernels, input, order }: &Ranking,
    wanted: Wanted,
    queries: &[u64],
    answers: &Region,
) -> Result<()> {
    let queue = kernels.queue;
    // A `left_out_t` of zeros, and after it the queries that no batch can hold.
    let (inline, more) =
        if queries.len() > MAX_QUERIES { (&[][..], queries) } else { (queries, &[][..]) };
    let zeros = [0; LEFT_OUT_BYTES / size_of::<u64>()];
    let left_out = queue.scratch(zeros.len() + more.len(), size_of::<u64>())?;
    match more {
        [] => queue.fill_region(&left_out, &[0; size_of::<u64>()])?,
        _ => queue.copy([&zeros, more].concat(), ViewMut(queue.view(&left_out)))?,
    }
    let keys = queue.scratch(input.len, kernels.recipe.input.bytes)?;
    kernels.launch("quantiles_to_keys", kernels.tile_by_blocks(&keys).groups, |launch| {
        launch.region(input).count(input.len).value(*order).pointer(&*keys).pointer(&*left_out)
    })?;
    sort.sort_regions(&keys, None)?;
    kernels.launch("quantiles_look_up", answers.len.div_ceil(kernels.shape.group), |launch| {
        let launch = launch.pointer(&*keys).count(keys.len).pointer(&*left_out);
        let launch = Batch::new(inline, wanted)
            .bind(launch)
            .pointer((!more.is_empty()).then_some(&*left_out));
        launch.pointer(answers).count(answers.len)
    })
}
