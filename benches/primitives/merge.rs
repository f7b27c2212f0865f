//! Merge sort, merge and search.

use anyhow::{Result, ensure};
use clprims::*;

use crate::harness::{Bench, distributions};

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    if !["merge-sort-u32", "merge-sort-pairs-u32", "merge-u32", "search-u32"]
        .iter()
        .any(|work| bench.wants_any(work))
    {
        return Ok(());
    }
    for (variant, host) in distributions(len) {
        let input = bench.queue.upload(&host)?;
        sort_keys(bench, &format!("merge-sort-u32{variant}"), &host, &input)?;
        if variant.is_empty() {
            sort_pairs(bench, &host, &input)?;
            merge(bench, &host)?;
            search(bench, &host, &input)?;
        }
    }
    Ok(())
}

/// The same for any order of the keys, and far quicker than sorting them on the host.
fn fingerprint(keys: &[u32]) -> u64 {
    let hashes = keys.iter().map(|&key| fastrand::Rng::with_seed(key.into()).u64(..));
    hashes.fold(0, u64::wrapping_add)
}

fn check_sorted(name: &str, output: &[u32], input: &[u32]) -> Result<()> {
    ensure!(output.is_sorted() && fingerprint(output) == fingerprint(input), "{name} is wrong");
    Ok(())
}

fn sort_keys(bench: &Bench, name: &str, host: &[u32], input: &Buffer<u32>) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let (queue, len) = (&bench.queue, host.len());
    let (plan, mut keys) = (MergeSort::new(queue)?, queue.zeros(len)?);
    let restore = |keys: &mut Buffer<u32>| queue.copy(input, keys);
    bench.time_after(queue, name, (len, 8 * len), &mut keys, restore, |keys| {
        plan.sort(keys).and_then(|()| queue.finish())
    })?;
    check_sorted(name, &keys.to_vec()?, host)
}

fn sort_pairs(bench: &Bench, host: &[u32], input: &Buffer<u32>) -> Result<()> {
    const NAME: &str = "merge-sort-pairs-u32";
    if !bench.wants(NAME) {
        return Ok(());
    }
    let (queue, len) = (&bench.queue, host.len());
    let (plan, mut pairs) = (MergeSort::new(queue)?, [queue.zeros(len)?, queue.zeros(len)?]);
    let restore = |pairs: &mut [Buffer<u32>; 2]| {
        pairs.iter_mut().try_for_each(|half| queue.copy(input, half))
    };
    bench.time_after(queue, NAME, (len, 16 * len), &mut pairs, restore, |[keys, values]| {
        plan.sort_pairs(keys, values).and_then(|()| queue.finish())
    })?;
    pairs.iter().try_for_each(|half| check_sorted(NAME, &half.to_vec()?, host))
}

fn merge(bench: &Bench, host: &[u32]) -> Result<()> {
    const NAME: &str = "merge-u32";
    if !bench.wants(NAME) {
        return Ok(());
    }
    let (queue, len) = (&bench.queue, host.len());
    let (a, b) = (sorted(queue, &host[..len / 2])?, sorted(queue, &host[len / 2..])?);
    let (plan, mut output) = (Merge::new(queue)?, queue.zeros(len)?);
    bench.time(queue, NAME, (len, 8 * len), || {
        plan.run(&a, &b, &mut output).and_then(|()| queue.finish())
    })?;
    check_sorted(NAME, &output.to_vec()?, host)
}

fn search(bench: &Bench, host: &[u32], shuffled: &Buffer<u32>) -> Result<()> {
    if !bench.wants_any("search-u32") {
        return Ok(());
    }
    let (queue, len) = (&bench.queue, host.len());
    let (plan, mut bounds) = (Search::new(queue)?, queue.zeros::<u32>(len)?);
    let sorted = sorted(queue, host)?;
    let table = sorted.to_vec()?;
    let rows = [("search-u32", shuffled, host), ("search-u32/sorted", &sorted, &table)];
    for (name, values, wanted) in rows.into_iter().filter(|row| bench.wants(row.0)) {
        bench.time(queue, name, (len, 12 * len), || {
            plan.lower_bounds(&sorted, values, &mut bounds).and_then(|()| queue.finish())
        })?;
        // Every value is in the table, so its bound is its first copy.
        let is_first_copy = |(bound, value): (&u32, &u32)| {
            let (before, after) = table.split_at(len.min(*bound as usize));
            after.first() == Some(value) && before.last() != Some(value)
        };
        ensure!(bounds.to_vec()?.iter().zip(wanted).all(is_first_copy), "{name} is wrong");
    }
    Ok(())
}

fn sorted(queue: &Queue, host: &[u32]) -> Result<Buffer<u32>> {
    let mut keys = queue.upload(host)?;
    MergeSort::new(queue)?.sort(&mut keys)?;
    Ok(keys)
}
