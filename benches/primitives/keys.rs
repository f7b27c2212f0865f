//! Input that is made, and output that is checked, on the device: the host would take minutes.

use anyhow::{Result, ensure};
use clprims::*;

/// Defines `r`, 64 well-mixed bits from `seed`.
const SCRAMBLE: &str = "ulong r = (seed + 1) * 0x9e3779b97f4a7c15;
    r = (r ^ r >> 31) * 0xbf58476d1ce4e5b9;
    r = (r ^ r >> 29) * 0x94d049bb133111eb;
    r ^= r >> 32;";

/// Each shape of input, with the suffix of its rows.
const SHAPES: [(&str, &str); 6] = [
    ("", "r"),
    ("/sorted", "i * step + r % step"),
    ("/reversed", "~(i * step + r % step)"),
    ("/all-equal", "347"),
    // Through `as_floats`, temperatures around 10 °C in tenths of a degree.
    ("/few-valued", "170 + r % 120 + (r >> 20) % 120 + (r >> 40) % 120"),
    // Each bit is set in one key of 16.
    ("/skewed", "r & r >> 32 & (r * r >> 32) & (r * r * r >> 32)"),
];

pub fn generate<K: Number>(queue: &Queue, len: usize, key: &str) -> Result<Buffer<K>> {
    let code = format!("ulong seed = i, step = UINT_MAX / count; {SCRAMBLE} return {key};");
    let mut keys = queue.zeros(len)?;
    Map::new(queue, code)?.with("count", len as u64).run((), &mut keys)?;
    Ok(keys)
}

pub fn distributions(
    queue: &Queue,
    len: usize,
) -> impl Iterator<Item = Result<(&str, Buffer<u32>)>> {
    SHAPES.into_iter().map(move |(variant, key)| Ok((variant, generate(queue, len, key)?)))
}

/// Floats in the same order.
pub fn as_floats(queue: &Queue, keys: &Buffer<u32>) -> Result<Buffer<f32>> {
    let mut floats = queue.zeros(keys.len())?;
    Map::new(queue, "(x - 250.0f) / 10")?.run(keys, &mut floats)?;
    Ok(floats)
}

/// Fails unless `output` ascends and, by a fingerprint that ignores order, has `input`'s keys.
pub fn check_sorted<K: Number>(
    queue: &Queue,
    name: &str,
    output: &Buffer<K>,
    input: &Buffer<K>,
) -> Result<()> {
    let bits = if size_of::<K>() == 4 { "as_uint(x)" } else { "as_ulong(x)" };
    let fingerprint = Op::<u64>::sum().map(format!("ulong seed = {bits}; {SCRAMBLE} return r;"));
    let fingerprint = Reduce::new(queue, fingerprint)?;
    let same_keys = fingerprint.run(output)? == fingerprint.run(input)?;
    ensure!(same_keys && OddEvenSort::new(queue)?.is_sorted(output)?, "{name} is wrong");
    Ok(())
}

/// How many elements meet a condition, which may read `keys` as the table `key`.
pub fn count_where<T: Elements, K: Number>(
    queue: &Queue,
    input: impl Inputs<T>,
    keys: &Buffer<K>,
    condition: &str,
) -> Result<usize> {
    let count = Reduce::new(queue, Op::<u64>::sum().map(condition))?;
    Ok(count.with("key", keys).run(input)? as usize)
}
