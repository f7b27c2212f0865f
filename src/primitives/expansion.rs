//! An output for each place of each run: the host's side of `cl/lib/expansion.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::recipe::Recipe;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::types::element::Element;
use crate::types::error::Result;
use crate::types::tuning::Workload;

pub fn recipe<T: Element>(primitive: &'static str, file: &'static str) -> Recipe {
    Recipe {
        local_bytes: |_, shape, _| if shape.group == 1 { 4 } else { 8 * shape.tile() },
        ..Recipe::new::<T>(primitive, file, Workload::Expand)
    }
}

/// Launches `kernel` on runs whose `ends`, in scratch, rise to `total`. Its arguments are
/// `EXPANSION_ARGS`, and then `more`.
pub fn run(
    kernels: &Kernels,
    kernel: &str,
    (ends, total): (&Region, usize),
    more: impl FnOnce(Launch) -> Launch,
) -> Result<()> {
    let tiles = if total == 0 { 0 } else { (ends.len + total).div_ceil(kernels.shape.tile()) };
    let splits = kernels.queue.scratch(tiles + 1, size_of::<u64>())?;
    kernels.launch("expand_splits", splits.len.div_ceil(kernels.shape.group), |launch| {
        launch.pointer(ends).count(ends.len).pointer(&*splits).count(tiles)
    })?;
    kernels
        .launch(kernel, tiles, |launch| more(launch.pointer(ends).pointer(&*splits).count(total)))
}
