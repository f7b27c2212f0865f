//! Keeping within a driver's limit on the loop turns of one work-item.
//!
//! Shapes and shares are kept short, so that usual calls stay far below it. What cannot be bounded,
//! such as a user's own loop, is caught by `cl/lib/loop_watch.cl`, and the call is refused.

use crate::types::tuning::{TileShape, Workload};

/// llvmpipe takes minutes to compile a kernel whose loops unroll into many barriers or atomics.
const MAX_UNROLLED_ITEMS: usize = 4;

/// A work-item alone waits this many turns for each of a radix sort's 256 digits.
pub const PATIENCE: usize = 12;

/// The most elements that one work-item takes in a launch.
fn most_items(shape: TileShape, workload: Workload) -> usize {
    match workload {
        // These pass over a tile once for each doubling of its runs, or more.
        Workload::Merge | Workload::SegmentedSort | Workload::OddEvenSort => 128,
        // This one passes over it once for each bit.
        Workload::GroupQuantiles => 128,
        // Work-items that cooperate spend most of their turns on that.
        _ if shape.group > 1 => 128,
        // Each short tile searches for its segments.
        Workload::SegmentedReduce | Workload::SegmentedStats => 512,
        _ => 2048,
    }
}

/// The most tiles that one work-group takes in a launch.
pub fn most_tiles(shape: TileShape, workload: Workload) -> usize {
    (most_items(shape, workload) / (shape.rows * shape.pack)).max(1)
}

/// The same in a look-back, which may measure a block for each of the device's threads.
fn most_in_block(workload: Workload) -> usize {
    if matches!(workload, Workload::Scan | Workload::Select) { 256 } else { usize::MAX }
}

pub fn shortened(mut shape: TileShape, workload: Workload) -> TileShape {
    let most_in_tile = match workload {
        _ if shape.group > 1 => MAX_UNROLLED_ITEMS,
        Workload::Quantiles | Workload::Stats | Workload::SegmentedStats => MAX_UNROLLED_ITEMS,
        Workload::SegmentedReduce | Workload::Select => MAX_UNROLLED_ITEMS,
        Workload::ExactSum | Workload::Histogram => MAX_UNROLLED_ITEMS,
        Workload::Reduce | Workload::Scan => MAX_UNROLLED_ITEMS,
        // With a longer tile, `cl/lib/radix_walk.cl` keeps long runs in private memory.
        Workload::RadixSort | Workload::RadixSort64 => 255,
        _ => most_items(shape, workload),
    };
    shape.pack = shape.pack.min(MAX_UNROLLED_ITEMS);
    while shape.rows * shape.pack > most_in_tile
        && let Some(smaller) = shape.smaller(true)
    {
        shape = smaller;
    }
    let most_in_block = most_in_block(workload) / (shape.rows * shape.pack);
    let block_tiles = match workload {
        // A block keeps its length, though its tiles are short.
        Workload::Scan | Workload::Select if shape.group == 1 => most_in_block,
        _ => shape.block_tiles.min(most_tiles(shape, workload)).min(most_in_block),
    };
    TileShape { block_tiles, ..shape }
}

/// `code`, with the watch as each kernel's first arguments, and a check on every way out of it.
pub fn watched(code: &str) -> String {
    const START: &str = "\nKERNEL void ";
    // A macro reaches the `return`s of other macros too, and `for` keeps it one statement.
    const OPEN: &str = "{\n#define return for (CHECK_LOOPS();;) return\n";
    const CLOSE: &str = "\n#undef return\nCHECK_LOOPS();\n}\n";
    let mut parts = code.split(START);
    let before_kernels = String::from(parts.next().unwrap_or_default());
    parts.fold(before_kernels, |code, rest| {
        let rest = format!("{rest}\n").replacen('(', "(LOOP_WATCH_ARGS, ", 1);
        code + START + &rest.replacen("\n}\n", CLOSE, 1).replacen('{', OPEN, 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::cl::FILES;

    #[test]
    fn every_kernel_is_watched_from_its_start_to_its_end() {
        for (name, text) in FILES.iter().filter(|file| !file.0.ends_with("loop_watch.cl")) {
            let marks = ["(LOOP_WATCH_ARGS", "#define return", "#undef return"];
            let code = watched(text);
            let found = code.lines().filter_map(|line| marks.iter().find(|m| line.contains(*m)));
            let expected = marks.repeat(text.matches("KERNEL void").count());
            assert_eq!(Vec::from_iter(found.copied()), expected, "{name}");
        }
    }
}
