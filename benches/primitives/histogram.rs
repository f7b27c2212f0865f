//! `Histogram`, with 256 bins unless a row says otherwise.

use anyhow::{Result, ensure};
use clprims::*;

use crate::harness::Bench;
use crate::keys::generate;

/// Below 1, in steps of 2^-24.
const UNIFORM: &str = "(r >> 40) * 0x1p-24f";

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    if !bench.wants_any("histogram") {
        return Ok(());
    }
    let (bench, queue) = (&*bench, &bench.queue);
    for (name, value) in [("histogram-u8", "r"), ("histogram-u8/all-equal", "128")] {
        row(bench, queue, name, len, value, || Histogram::by_value(queue, 0..=u8::MAX))?;
    }
    for (name, value) in [("histogram-u32", "r % 256"), ("histogram-u32/all-equal", "128")] {
        row(bench, queue, name, len, value, || Histogram::by_value(queue, 0..=255u32))?;
    }
    let even = |bins| Histogram::even(queue, bins, 0.0f32..=1.0);
    let floats = [
        ("histogram-f32", UNIFORM, 256),
        ("histogram-f32/all-equal", "0.5f", 256),
        ("histogram-f32/on-edges", "(r >> 56) * 0x1p-8f", 256),
        ("histogram-f32/4096", UNIFORM, 4096),
        ("histogram-f32/2^20", UNIFORM, 1 << 20),
        ("histogram-f32/2^20-equal", "0.5f", 1 << 20),
    ];
    for (name, value, bins) in floats {
        row(bench, queue, name, len, value, || even(bins))?;
    }
    let edges = Vec::from_iter((0..=256u16).map(|edge| f32::from(edge) / 256.0));
    let searched = || Histogram::edges(queue, &edges);
    row(bench, queue, "histogram-f32/edges", len, UNIFORM, searched)?;
    if queue.family() == Family::Nvidia {
        let queue = &Queue::builder(queue.device()).family(Family::Gpu).build()?;
        let bytes = || Histogram::by_value(queue, 0..=u8::MAX);
        row(bench, queue, "histogram-u8/gpu-family", len, "r", bytes)?;
        let words = || Histogram::by_value(queue, 0..=255u32);
        row(bench, queue, "histogram-u32/gpu-family", len, "r % 256", words)?;
        let floats = || Histogram::even(queue, 256, 0.0f32..=1.0);
        row(bench, queue, "histogram-f32/gpu-family", len, UNIFORM, floats)?;
    }
    weighted(bench, len, || even(256))
}

/// A different odd number for each bin, so that a sum of them shows any count that is wrong.
fn mark(bin: &str) -> String {
    format!("ulong m = ({bin} + 1ul) * 0x9e3779b97f4a7c15; m = (m ^ m >> 29) | 1;")
}

fn marks_in(queue: &Queue, counts: &Buffer<u64>) -> Result<u64> {
    Ok(Reduce::new(queue, Op::sum().map(mark("i") + "return m * x;"))?.run(counts)?)
}

/// `value` makes the input: integers below 256, or floats below 1.
fn row<T: Number>(
    bench: &Bench,
    queue: &Queue,
    name: &str,
    len: usize,
    value: &str,
    plan: impl FnOnce() -> clprims::Result<Histogram<T>>,
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let plan = plan()?;
    let (input, mut counts) = (generate::<T>(queue, len, value)?, queue.zeros(plan.bins())?);
    bench.time(queue, name, (len, len * size_of::<T>()), || {
        plan.run(&input, &mut counts).and_then(|()| queue.finish())
    })?;
    let marks = Reduce::new(queue, Op::<u64>::sum().map(mark("(uint)(x * scale)") + "return m;"))?;
    let scale = if T::CL_NAME == "float" { plan.bins() as u32 } else { 1 };
    let expected = marks.with("scale", scale).run(&input)?;
    ensure!(marks_in(queue, &counts)? == expected, "{name} is wrong");
    Ok(())
}

fn weighted(
    bench: &Bench,
    len: usize,
    plan: impl FnOnce() -> clprims::Result<Histogram<f32>>,
) -> Result<()> {
    const NAME: &str = "histogram-weighted-f32";
    if !bench.wants(NAME) {
        return Ok(());
    }
    let (queue, plan) = (&bench.queue, plan()?);
    let (input, weights) =
        (generate(queue, len, UNIFORM)?, generate::<u32>(queue, len, "r % 1000")?);
    let mut sums = queue.zeros(plan.bins())?;
    bench.time(queue, NAME, (len, 8 * len), || {
        plan.run_weighted(&input, &weights, &mut sums).and_then(|()| queue.finish())
    })?;
    let marks = Op::<u64>::sum().map(mark("(uint)(x * 256)") + "return m * y;");
    let expected = Reduce::new(queue, marks)?.run((&input, &weights))?;
    ensure!(marks_in(queue, &sums)? == expected, "{NAME} is wrong");
    Ok(())
}
