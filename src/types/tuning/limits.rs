//! What the kernels need of a shape. The device's own limits are met later, by cutting it down.

use super::Workload::{self, *};
use super::{Family, TileShape};

/// One warp reduces the totals of all the warps in a work-group.
pub(crate) const MAX_GROUP: usize = 1024;
/// A compaction marks a pack's items in 16 bits.
const MAX_PACK: usize = 16;
/// Where the default is longer than that, a work-item alone takes a pack in vectors.
const MAX_LONG_PACK: usize = 256;
/// Positions in a tile have 16 bits, and CPU runtimes keep a work-group's items on a stack.
const MAX_TILE: usize = 1 << 15;
/// In a work-group of several, loops over a work-item's items are unrolled, and longer ones take
/// very long to compile.
const MAX_UNROLLED_ITEMS: usize = 64;
/// The floats that a work-item adds one after another: its rows, and a pack unless that is long.
/// A scan rounds twice for each, and the error bound allows 64 roundings.
const MAX_CHAIN: usize = 32;
const MAX_BLOCK_TILES: usize = 1 << 20;

impl TileShape {
    /// The nearest shape, with the same work-groups, that `workload`'s kernels can take.
    pub(crate) fn adjusted(self, family: Family, workload: Workload, default: Self) -> Self {
        let has_long_packs = self.group == 1 && default.pack > MAX_PACK;
        let pack = match workload {
            // A stable ranking needs each row of keys to be contiguous.
            RadixSort | RadixSort64 => 1,
            // A tile holds at least one comparator.
            OddEvenSort => 2,
            Quantiles if has_long_packs => 1 << self.pack.clamp(1, 32).ilog2(),
            _ if has_long_packs => 1 << self.pack.clamp(1, MAX_LONG_PACK).ilog2(),
            _ => 1 << self.pack.clamp(1, MAX_PACK).ilog2(),
        };
        let mut most_rows = most_rows(workload, pack).min(MAX_TILE / self.group / pack);
        if self.group > 1 {
            let most_items = MAX_UNROLLED_ITEMS * if workload == Select { 2 } else { 1 };
            most_rows = most_rows.min(MAX_UNROLLED_ITEMS).min(most_items / pack);
        }
        let rows = self.rows.min(most_rows).max(1);
        let rows = match workload {
            // An odd count keeps evenly spread digits out of one memory bank.
            RadixSort | RadixSort64 => (rows - 1) | 1,
            _ => rows,
        };
        let block_tiles = match (family, workload) {
            // Their look-back takes one tile a work-group.
            (Family::Nvidia | Family::Gpu, SegmentedReduce | SegmentedStats) => 1,
            _ => self.block_tiles.clamp(1, MAX_BLOCK_TILES),
        };
        let most_groups_per_unit = match workload {
            RadixSort | RadixSort64 => 1 << 24,
            // Each work-group may fold the totals of all before it, which takes quadratic time.
            _ => 128,
        };
        let groups_per_unit = self.groups_per_unit.clamp(1, most_groups_per_unit);
        Self { group: self.group, rows, pack, block_tiles, groups_per_unit }
    }
}

fn most_rows(workload: Workload, pack: usize) -> usize {
    let most_items = match workload {
        Reduce | Stats | Scan if pack > MAX_PACK => return MAX_CHAIN,
        Reduce | Stats | Scan => return MAX_CHAIN - pack,
        // A work-item's items are the bits of one word.
        Quantiles | SegmentedReduce | SegmentedStats => 32,
        Rows | Columns | Windows | GroupRanks => MAX_CHAIN,
        GroupQuantiles | RowSort => MAX_TILE,
        // An f64's bins have room for 1,024 terms between carries.
        ExactSum => 1024,
        // These lie in private memory, of which a GPU reserves as much for every work-item.
        Elementwise | Resizing | Gather | Scatter | Search | Histogram => 1024,
        Select | RadixSort | RadixSort64 => 1 << 14,
        Transpose | Expand => MAX_TILE,
        OddEvenSort | Merge | SegmentedSort => MAX_TILE,
    };
    most_items / pack
}

#[cfg(test)]
mod tests {
    use super::*;

    fn adjust(workload: Workload, group: usize, value: usize) -> TileShape {
        let [rows, pack, block_tiles, groups_per_unit] = [value; 4];
        let default = crate::types::tuning::shape(Family::Nvidia, workload, 4);
        TileShape { group, rows, pack, block_tiles, groups_per_unit }.adjusted(
            Family::Nvidia,
            workload,
            default,
        )
    }

    #[test]
    fn every_need_of_the_kernels_is_met() {
        for group in [1, 3, 64, MAX_GROUP] {
            for value in [0, 1, 2, 7, 33, 65_536, usize::MAX] {
                let [radix, network, selection, compaction, segments, exact_sum] =
                    [RadixSort, OddEvenSort, Quantiles, Select, SegmentedReduce, ExactSum]
                        .map(|workload| adjust(workload, group, value));
                assert!(radix.pack == 1 && radix.rows % 2 == 1 && radix.tile() < 1 << 16);
                assert!(network.tile() >= 2);
                assert!((1..=32).contains(&(selection.rows * selection.pack)));
                assert!([1, 2, 4, 8, 16].contains(&compaction.pack) && compaction.tile() < 1 << 16);
                assert!(segments.block_tiles == 1 && segments.rows * segments.pack <= 32);
                assert!(exact_sum.rows * exact_sum.pack <= 1024 && exact_sum.groups_per_unit > 0);
            }
        }
    }
}
