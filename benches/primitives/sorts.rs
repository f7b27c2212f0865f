//! The sorts, `Merge` and `Search`. A sort's input is restored before each run, untimed.

use anyhow::{Result, ensure};
use clprims::*;

use crate::harness::Bench;
use crate::keys::{as_floats, check_sorted, count_where, distributions, generate};

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    if !["radix-sort", "merge", "search"].iter().any(|work| bench.wants_any(work)) {
        return Ok(());
    }
    let queue = &bench.queue;
    let (radix, by_merging) = (RadixSort::new(queue)?, MergeSort::new(queue)?);
    let radix_floats = RadixSort::new(queue)?;
    for distribution in distributions(queue, len) {
        let (variant, keys) = distribution?;
        let name = |work| format!("{work}{variant}");
        sort_keys(bench, queue, &name("radix-sort-u32"), &keys, |keys| radix.sort(keys))?;
        let floats = as_floats(queue, &keys)?;
        sort_keys(bench, queue, &name("radix-sort-f32"), &floats, |keys| radix_floats.sort(keys))?;
        sort_pairs(bench, &name("radix-sort-pairs-u32"), &keys, |k, v| radix.sort_pairs(k, v))?;
        sort_keys(bench, queue, &name("merge-sort-u32"), &keys, |keys| by_merging.sort(keys))?;
    }

    wide_sort::<u64>(bench, "radix-sort-u64", len, "r")?;
    wide_sort::<u64>(bench, "radix-sort-u64/skewed", len, "r & r * r & r * r * r")?;
    // One key in 10,000 is the same.
    wide_sort::<u64>(bench, "radix-sort-u64/marked", len, "r % 10000 ? r : 0")?;
    if queue.device().info().fp64 {
        wide_sort::<f64>(bench, "radix-sort-f64", len, "(r >> 11) * 0x1p-53")?;
    }
    argsort(bench, &radix, len)?;
    let keys = generate::<u32>(queue, len, "r")?;
    if queue.family() == Family::Nvidia {
        let plain = Queue::builder(queue.device()).family(Family::Gpu).build()?;
        let radix = RadixSort::new(&plain)?;
        sort_keys(bench, &plain, "radix-sort-u32/gpu-family", &keys, |keys| radix.sort(keys))?;
    }
    sort_pairs(bench, "merge-sort-pairs-u32", &keys, |k, v| by_merging.sort_pairs(k, v))?;
    merge(bench, &radix, &keys)?;
    search(bench, &radix, &keys)
}

fn wide_sort<K: Number>(bench: &Bench, name: &str, len: usize, key: &str) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let (keys, plan) = (generate::<K>(&bench.queue, len, key)?, RadixSort::new(&bench.queue)?);
    sort_keys(bench, &bench.queue, name, &keys, |keys| plan.sort(keys))
}

/// Its peer is a sort of pairs whose values are ready.
fn argsort(bench: &Bench, plan: &RadixSort<u32>, len: usize) -> Result<()> {
    const NAME: &str = "radix-sort-pairs-u32/argsort";
    if !bench.wants(NAME) {
        return Ok(());
    }
    let (queue, keys) = (&bench.queue, generate::<u32>(&bench.queue, len, "r")?);
    let mut order = queue.zeros::<u32>(len)?;
    bench.time(queue, NAME, (len, 8 * len), || {
        plan.argsort(&keys, &mut order).and_then(|()| queue.finish())
    })?;
    let neighbours = (order.slice(..len - 1)?, order.slice(1..)?);
    let rising =
        count_where(queue, neighbours, &keys, "upsample(key(x), x) < upsample(key(y), y)")?;
    ensure!(rising == len - 1, "{NAME} is wrong");
    Ok(())
}

fn sort_keys<K: Number>(
    bench: &Bench,
    queue: &Queue,
    name: &str,
    input: &Buffer<K>,
    sort: impl Fn(&mut Buffer<K>) -> clprims::Result<()>,
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let (len, mut keys) = (input.len(), queue.zeros(input.len())?);
    let restore = |keys: &mut Buffer<K>| queue.copy(input, keys);
    bench.time_after(queue, name, (len, 2 * len * size_of::<K>()), &mut keys, restore, |keys| {
        sort(keys).and_then(|()| queue.finish())
    })?;
    check_sorted(&bench.queue, name, &keys, input)
}

/// The values are the keys' indices.
fn sort_pairs(
    bench: &Bench,
    name: &str,
    input: &Buffer<u32>,
    sort: impl Fn(&mut Buffer<u32>, &mut Buffer<u32>) -> clprims::Result<()>,
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let (queue, len) = (&bench.queue, input.len());
    let (indices, mut pairs) = (generate(queue, len, "i")?, [queue.zeros(len)?, queue.zeros(len)?]);
    let restore = |[keys, values]: &mut [Buffer<u32>; 2]| {
        queue.copy(input, keys).and_then(|()| queue.copy(&indices, values))
    };
    bench.time_after(queue, name, (len, 16 * len), &mut pairs, restore, |[keys, values]| {
        sort(keys, values).and_then(|()| queue.finish())
    })?;
    // Pairs that rise strictly, and are each one of the input's, are its stable sort.
    let mut packed = queue.zeros::<u64>(len)?;
    Map::new(queue, "upsample(x, y)")?.run((&pairs[0], &pairs[1]), &mut packed)?;
    let real = count_where(queue, &packed, input, "key((uint)x) == x >> 32")?;
    let rising = count_where(queue, &packed, &packed, "i == 0 || key(i - 1) < x")?;
    ensure!((real, rising) == (len, len), "{name} is wrong");
    Ok(())
}

fn merge(bench: &Bench, sort: &RadixSort<u32>, keys: &Buffer<u32>) -> Result<()> {
    const NAME: &str = "merge-u32";
    if !bench.wants(NAME) {
        return Ok(());
    }
    let (queue, len) = (&bench.queue, keys.len());
    let [mut a, mut b] =
        [queue.upload(keys.slice(..len / 2)?)?, queue.upload(keys.slice(len / 2..)?)?];
    sort.sort(&mut a)?;
    sort.sort(&mut b)?;
    let (plan, mut output) = (Merge::new(queue)?, queue.zeros(len)?);
    bench.time(queue, NAME, (len, 8 * len), || {
        plan.run(&a, &b, &mut output).and_then(|()| queue.finish())
    })?;
    check_sorted(queue, NAME, &output, keys)
}

fn search(bench: &Bench, sort: &RadixSort<u32>, shuffled: &Buffer<u32>) -> Result<()> {
    let (queue, len) = (&bench.queue, shuffled.len());
    let (plan, mut bounds) = (Search::new(queue)?, queue.zeros::<u32>(len)?);
    let mut sorted = queue.upload(shuffled)?;
    sort.sort(&mut sorted)?;
    let rows = [("search-u32", shuffled), ("search-u32/sorted", &sorted)];
    for (name, values) in rows.into_iter().filter(|row| bench.wants(row.0)) {
        bench.time(queue, name, (len, 12 * len), || {
            plan.lower_bounds(&sorted, values, &mut bounds).and_then(|()| queue.finish())
        })?;
        // Every value is in the table, so its bound is its first copy.
        let is_first_copy = Op::<u64>::sum().map("key(x) == y && (x == 0 || key(x - 1) < y)");
        let right =
            Reduce::new(queue, is_first_copy)?.with("key", &sorted).run((&bounds, values))?;
        ensure!(right == len as u64, "{name} is wrong");
    }
    Ok(())
}
