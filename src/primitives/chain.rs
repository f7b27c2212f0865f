//! The launches that give each block what precedes it: for scans, compactions and segments alike.

use crate::plan::kernels::Kernels;
use crate::plan::tiling::Tiling;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::types::cl;
use crate::types::error::Result;

/// The blocks that the kernels' strategy takes, aligned to `region`.
pub fn tiling(kernels: &Kernels, region: &Region) -> Tiling {
    match kernels.has_switch(cl::TOTALS_THEN_SCAN) {
        true => kernels.tile_by_device(region),
        false => kernels.tile_by_blocks(region),
    }
}

/// What a scan's tiles are aligned to. They group a float sum's terms, which must not depend on
/// where its results go.
pub fn aligned<'r>(kernels: &Kernels, input: &'r Region, output: &'r Region) -> &'r Region {
    if kernels.has_switch(cl::MONOTONE) { input } else { output }
}

/// Launches a kernel that takes `arguments`, a mailbox and an epoch.
pub fn look_back<'k>(
    kernels: &'k Kernels,
    name: &str,
    tiling: Tiling,
    arguments: impl FnOnce(Launch<'k>) -> Launch<'k>,
) -> Result<()> {
    kernels.queue.with_mailbox(tiling.groups, kernels.recipe.carry_bytes, |mailbox, epoch| {
        kernels
            .launch(name, tiling.groups, |launch| arguments(launch).pointer(mailbox).value(epoch))
    })
}

/// Launches two kernels that take `arguments`, a block's tiles, and a total for each block.
pub fn totals_then_scan<'k>(
    kernels: &'k Kernels,
    [find_totals, after_totals]: [&str; 2],
    tiling: Tiling,
    arguments: impl Fn(Launch<'k>) -> Launch<'k>,
) -> Result<()> {
    let totals = kernels.queue.scratch(tiling.groups, kernels.recipe.carry_bytes)?;
    let with_totals = |launch| arguments(launch).count(tiling.share).pointer(&*totals);
    // Nothing follows the last block, so its total is not needed.
    kernels.launch(find_totals, tiling.groups - 1, with_totals)?;
    kernels.launch(after_totals, tiling.groups, with_totals)
}
