//! How a region falls into tiles and work-groups: the host's side of `cl/lib/tile.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::loop_limit;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::types::cl::{INDICES_ALONE, INDICES_EACH};

/// Packs in a 128-byte cache line, at the usual 16 bytes a pack.
const PACKS_PER_LINE: usize = 8;
/// So many work-groups on each compute unit leave it little time idle at the end.
const WAVES: usize = 48;

#[derive(Clone, Copy)]
pub struct Tiling {
    len: usize,
    head: usize,
    /// Tiles for each work-group.
    pub share: usize,
    /// At least 1, even for no data.
    pub groups: usize,
}

impl Tiling {
    /// The kernel's `len` and `head` arguments.
    pub fn extent<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        launch.count(self.len).value(self.head as u32)
    }

    /// The arguments of a kernel that reduces each work-group's share of `input`.
    pub fn share_of<'a>(&self, input: &Region, launch: Launch<'a>) -> Launch<'a> {
        self.extent(launch.region(input)).count(self.share)
    }
}

impl Kernels<'_> {
    /// Work-groups of the shape's `block_tiles`, aligned to `region`.
    pub fn tile_by_blocks(&self, region: &Region) -> Tiling {
        self.tiling(region, |_| self.shape.block_tiles)
    }

    /// Just enough work-groups to fill the device, aligned to `region`.
    pub fn tile_by_device(&self, region: &Region) -> Tiling {
        self.tiling(region, |tiles| {
            tiles.div_ceil(self.groups_to_share(tiles)).max(self.shape.block_tiles)
        })
    }

    /// The work-groups of a kernel that runs `FOR_EACH_INDEX` up to `len`.
    pub fn stretches(&self, len: usize) -> usize {
        let group = self.shape.group;
        len.div_ceil(if group > 1 { group * INDICES_EACH } else { INDICES_ALONE })
    }

    /// Fewer, for `FOR_EACH_BATCH` in a kernel that may find it has nothing to do.
    pub fn waves(&self, len: usize) -> usize {
        match self.queue.quirks().cuts_loops_short {
            true => self.stretches(len),
            false => self.stretches(len).min(WAVES * self.queue.device().info().compute_units),
        }
    }

    /// Work-groups that fill the device, or more if it limits how many of `tiles` each may take.
    pub fn groups_to_share(&self, tiles: usize) -> usize {
        let groups = self.queue.device().info().compute_units * self.shape.groups_per_unit;
        groups.max(self.fewest_groups(tiles))
    }

    /// The fewest work-groups among which the device lets `tiles` be shared.
    pub fn fewest_groups(&self, tiles: usize) -> usize {
        match self.queue.quirks().cuts_loops_short {
            true => tiles.div_ceil(loop_limit::most_tiles(self.shape, self.recipe.workload)),
            false => 1,
        }
    }

    fn tiling(&self, region: &Region, share: impl FnOnce(usize) -> usize) -> Tiling {
        let packs =
            if self.shape.group.is_multiple_of(PACKS_PER_LINE) { PACKS_PER_LINE } else { 1 };
        // Where a slice lies must not change how its elements are grouped, and so a sum's bits.
        let head = if region.len == 0 || region.is_borrowed() {
            0
        } else {
            region.offset % (packs * self.shape.pack)
        };
        let tiles = (head + region.len).div_ceil(self.shape.tile());
        let share = share(tiles);
        Tiling { len: region.len, head, share, groups: tiles.div_ceil(share).max(1) }
    }
}
