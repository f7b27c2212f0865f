//! Reductions, scans, `VecAdd` and `OddEvenSort`.
//!
//! A row is `work` or `work/variant`. `odd` has 3 more elements, and `unaligned` reads a view that
//! starts at element 1 into an output that starts at 0.

use std::ops::Range;

use anyhow::{Result, ensure};
use clprims::*;

use crate::harness::Bench;

const F32_BOUND: f64 = 1.0 / (1 << 18) as f64;

struct Data {
    integers: Vec<u32>,
    floats: Vec<f32>,
    device_integers: Buffer<u32>,
    device_floats: Buffer<f32>,
}

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    if !["sum", "min-max", "stats", "scan", "vec-add"].iter().any(|work| bench.wants_any(work)) {
        return Ok(());
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let integers: Vec<u32> = (0..len + 3).map(|_| rng.u32(..1 << 24)).collect();
    let floats: Vec<f32> = integers.iter().map(|&value| value as f32 / (1 << 24) as f32).collect();
    let (device_integers, device_floats) =
        (bench.queue.upload(&integers)?, bench.queue.upload(&floats)?);
    let data = Data { integers, floats, device_integers, device_floats };
    for (variant, range) in [("", 0..len), ("/odd", 0..len + 3), ("/unaligned", 1..len + 1)] {
        reductions(bench, &data, variant, range.clone())?;
        scans(bench, &bench.queue, &data, variant, range.clone())?;
        vec_add(bench, &data, variant, range)?;
    }
    if bench.queue.family() == Family::Nvidia {
        let plain = Queue::builder(bench.queue.device()).family(Family::Gpu).build()?;
        scans(bench, &plain, &data, "/gpu-family", 0..len)?;
    }
    Ok(())
}

fn is_close(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= F32_BOUND * expected
}

fn reductions(bench: &Bench, data: &Data, variant: &str, range: Range<usize>) -> Result<()> {
    let (queue, size) = (&bench.queue, (range.len(), 4 * range.len()));
    let (floats, host) = (data.device_floats.slice(range.clone())?, &data.floats[range.clone()]);
    let wanted = |work| Some(format!("{work}{variant}")).filter(|name| bench.wants(name));
    if let Some(name) = wanted("sum-f32") {
        let plan = Reduce::sum(queue)?;
        ensure!(
            is_close(plan.run(&floats)?.into(), reference::sum(host).into()),
            "{name} is wrong"
        );
        bench.time(queue, &name, size, || plan.run(&floats))?;
    }
    if let Some(name) = wanted("sum-u32") {
        let (plan, integers) = (Reduce::sum(queue)?, data.device_integers.slice(range.clone())?);
        ensure!(plan.run(&integers)? == reference::sum(&data.integers[range]), "{name} is wrong");
        bench.time(queue, &name, size, || plan.run(&integers))?;
    }
    if let Some(name) = wanted("min-max-f32") {
        let plan = MinMax::new(queue)?;
        ensure!(plan.run(&floats)? == reference::min_max(host), "{name} is wrong");
        bench.time(queue, &name, size, || plan.run(&floats))?;
    }
    if let Some(name) = wanted("stats-f32") {
        let plan = Stats::new(queue)?;
        let right = plan.run(&floats)?.zip(reference::stats(host)).is_some_and(|(ours, theirs)| {
            is_close(ours.mean, theirs.mean) && is_close(ours.std_dev(0), theirs.std_dev(0))
        });
        ensure!(right, "{name} is wrong");
        bench.time(queue, &name, size, || plan.run(&floats))?;
    }
    Ok(())
}

fn scans(
    bench: &Bench,
    queue: &Queue,
    data: &Data,
    variant: &str,
    range: Range<usize>,
) -> Result<()> {
    let floats = (data.device_floats.slice(range.clone())?, &data.floats[range.clone()]);
    scan(bench, queue, &format!("scan-f32{variant}"), floats, |a, b| is_close(a.into(), b.into()))?;
    let integers = (data.device_integers.slice(range.clone())?, &data.integers[range]);
    scan(bench, queue, &format!("scan-u32{variant}"), integers, |a, b| a == b)
}

fn scan<T: Number>(
    bench: &Bench,
    queue: &Queue,
    name: &str,
    (input, host): (View<T>, &[T]),
    agree: fn(T, T) -> bool,
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let (plan, mut output) = (Scan::<T>::sum(queue)?, queue.zeros(host.len())?);
    plan.exclusive(&input, &mut output)?;
    let first = output.to_vec()?;
    let expected = reference::exclusive_sum(host);
    ensure!(first.iter().zip(expected).all(|(&a, b)| agree(a, b)), "{name} is wrong");
    let size = (host.len(), 2 * size_of_val(host));
    bench.time(queue, name, size, || {
        plan.exclusive(&input, &mut output).and_then(|()| queue.finish())
    })?;
    ensure!(output.to_vec()? == first, "{name} does not repeat its bits");
    Ok(())
}

fn vec_add(bench: &Bench, data: &Data, variant: &str, range: Range<usize>) -> Result<()> {
    let (queue, name, len) = (&bench.queue, format!("vec-add-f32{variant}"), range.len());
    if !bench.wants(&name) {
        return Ok(());
    }
    let (a, b) = (data.device_floats.slice(range.clone())?, queue.upload(&data.floats[..len])?);
    let (plan, mut output) = (VecAdd::new(queue)?, queue.zeros(len)?);
    plan.run(&a, &b, &mut output)?;
    let expected = reference::vec_add(&data.floats[range], &data.floats[..len])?;
    ensure!(output.to_vec()? == expected, "{name} is wrong");
    bench.time(queue, &name, (len, 12 * len), || {
        plan.run(&a, &b, &mut output).and_then(|()| queue.finish())
    })
}

pub fn odd_even_sort(bench: &mut Bench) -> Result<()> {
    const NAME: &str = "odd-even-sort-f32";
    const LEN: usize = 1_873_106;
    if !bench.wants(NAME) {
        return Ok(());
    }
    bench.copy(LEN)?;
    let (queue, mut rng) = (&bench.queue, fastrand::Rng::with_seed(2));
    let mut host: Vec<f32> = (0..LEN).map(|_| rng.f32() - 0.5).collect();
    let (plan, shuffled, mut data) =
        (OddEvenSort::new(queue)?, queue.upload(&host)?, queue.zeros(LEN)?);
    let restore = |data: &mut Buffer<f32>| queue.copy(&shuffled, data);
    bench.time_after(queue, NAME, (LEN, 8 * LEN), &mut data, restore, |data| {
        plan.sort(data).and_then(|()| queue.finish())
    })?;
    host.sort_by(f32::total_cmp);
    ensure!(data.to_vec()? == host, "{NAME} is wrong");
    Ok(())
}
