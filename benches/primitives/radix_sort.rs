//! `RadixSort`. The input is restored before each run, untimed.

use anyhow::{Result, ensure};
use clprims::*;

use crate::harness::{Bench, as_floats, distributions};

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    if !bench.wants_any("radix-sort") {
        return Ok(());
    }
    let queue = &bench.queue;
    for (variant, keys) in distributions(len) {
        sort_keys(bench, queue, &format!("radix-sort-u32{variant}"), || keys.clone())?;
        sort_keys(bench, queue, &format!("radix-sort-f32{variant}"), || as_floats(&keys))?;
        sort_pairs(bench, &format!("radix-sort-pairs-u32{variant}"), &keys)?;
        if !variant.is_empty() {
            continue;
        }
        let wide = |(&high, &low)| u64::from(high) << 32 | u64::from(low);
        sort_keys(bench, queue, "radix-sort-u64", || {
            keys.iter().zip(keys.iter().rev()).map(wide).collect()
        })?;
        if queue.family() == Family::Nvidia {
            let plain = Queue::builder(queue.device()).family(Family::Gpu).build()?;
            sort_keys(bench, &plain, "radix-sort-u32/gpu-family", || keys.clone())?;
        }
    }
    Ok(())
}

/// The same for the same keys in any order, and almost surely for no others.
fn fingerprint<K: Number>(keys: &[K]) -> u64 {
    let scramble = |key: &K| {
        let mut bits = [0; 8];
        bits[..size_of::<K>()].copy_from_slice(bytemuck::bytes_of(key));
        fastrand::Rng::with_seed(u64::from_le_bytes(bits)).u64(..)
    };
    keys.iter().map(scramble).fold(0, u64::wrapping_add)
}

fn sort_keys<K: Number>(
    bench: &Bench,
    queue: &Queue,
    name: &str,
    keys: impl FnOnce() -> Vec<K>,
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let mut keys = keys();
    let (plan, input, mut data) =
        (RadixSort::new(queue)?, queue.upload(&keys)?, queue.zeros(keys.len())?);
    let restore = |data: &mut Buffer<K>| queue.copy(&input, data);
    bench.time_after(
        queue,
        name,
        (keys.len(), 2 * size_of_val(&keys[..])),
        &mut data,
        restore,
        |data| plan.sort(data).and_then(|()| queue.finish()),
    )?;
    let expected = fingerprint(&keys);
    queue.copy(&data, &mut keys)?;
    ensure!(reference::is_sorted(&keys) && fingerprint(&keys) == expected, "{name} is wrong");
    Ok(())
}

fn sort_pairs(bench: &Bench, name: &str, keys: &[u32]) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let (queue, len) = (&bench.queue, keys.len());
    let plan = RadixSort::new(queue)?;
    let input = [queue.upload(keys)?, queue.upload(Vec::from_iter((0..len).map(|i| i as u32)))?];
    let mut data = [queue.zeros(len)?, queue.zeros(len)?];
    let restore = |[keys, values]: &mut [Buffer<u32>; 2]| {
        queue.copy(&input[0], keys).and_then(|()| queue.copy(&input[1], values))
    };
    bench.time_after(queue, name, (len, 16 * len), &mut data, restore, |[keys, values]| {
        plan.sort_pairs(keys, values).and_then(|()| queue.finish())
    })?;
    // Pairs that rise strictly, and are each one of the input's, are its stable sort.
    let (sorted, indices) = (data[0].to_vec()?, data[1].to_vec()?);
    let pairs = || sorted.iter().zip(&indices);
    let are_real = pairs().all(|(key, &index)| keys.get(index as usize) == Some(key));
    ensure!(are_real && pairs().is_sorted_by(|a, b| a < b), "{name} is wrong");
    Ok(())
}
