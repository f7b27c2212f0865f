//! `SegmentedSort` of random u32 keys, with the offsets on the device.

use anyhow::{Result, ensure};
use clprims::*;

use crate::harness::Bench;
use crate::keys::generate;

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    if !bench.wants_any("sort-segments") {
        return Ok(());
    }
    // Each is a name, the number of segments, and offset `i` below that number.
    let even = |name, size: usize| (name, len.div_ceil(size), format!("i * {size}"));
    let layouts = [
        even("32", 32),
        even("4096", 4096),
        even("4", 4),
        even("256", 256),
        even("2^20", 1 << 20),
        ("mixed", len.div_ceil(1024), "i ? i * 1024 - r % 1024 : 0".into()),
        ("giant", len / 256 + 1, "i * 8".into()),
    ];
    for (layout, segments, offset) in layouts {
        let names = ["", "-pairs"].map(|kind| format!("sort-segments{kind}/{layout}"));
        let offset = format!("i + 1 < count ? {offset} : {len}");
        for (name, with_values) in names.iter().zip([false, true]) {
            if bench.wants(name) {
                row(
                    bench,
                    name,
                    len,
                    &generate(&bench.queue, segments + 1, &offset)?,
                    with_values,
                )?;
            }
        }
    }
    Ok(())
}

/// The values are the keys' indices.
fn row(
    bench: &Bench,
    name: &str,
    len: usize,
    offsets: &Buffer<u32>,
    with_values: bool,
) -> Result<()> {
    let (queue, plan) = (&bench.queue, SegmentedSort::<u32>::new(&bench.queue)?);
    let input = [generate::<u32>(queue, len, "r")?, generate(queue, len, "i")?];
    let mut pairs = [queue.upload(&input[0])?, queue.upload(&input[1])?];
    let restore = |[keys, values]: &mut [Buffer<u32>; 2]| {
        queue.copy(&input[0], keys)?;
        if with_values { queue.copy(&input[1], values) } else { Ok(()) }
    };
    let bytes = (8 * len) << u8::from(with_values);
    bench.time_after(queue, name, (len, bytes), &mut pairs, restore, |[keys, values]| {
        if with_values {
            plan.sort_pairs(keys, values, offsets)
        } else {
            plan.sort(keys, offsets)
        }?;
        queue.finish()
    })?;

    let mut segments = queue.zeros::<u32>(len)?;
    Search::new(queue)?.upper_bounds(offsets, &input[1], &mut segments)?;
    let fingerprint =
        "ulong m = upsample(x, y) * 0x9e3779b97f4a7c15; return (m ^ m >> 29) * (m | z);";
    let fingerprint = Reduce::new(queue, Op::<u64>::sum().map(fingerprint))?;
    let print = |[keys, values]: &[Buffer<u32>; 2]| {
        fingerprint.run((keys, &segments, if with_values { values } else { keys }))
    };
    let rises =
        "i == 0 || segment(i - 1) != y || upsample(key(i - 1), value(i - 1)) < upsample(x, z)";
    let rising = (Reduce::new(queue, Op::<u64>::sum().map(rises))?)
        .with("segment", &segments)
        .with("key", &pairs[0])
        .with("value", &pairs[1])
        .run((&pairs[0], &segments, &pairs[1]))?;
    ensure!(rising == len as u64 && print(&pairs)? == print(&input)?, "{name} is wrong");
    Ok(())
}
