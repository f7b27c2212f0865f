//! Fused jobs through `Array`, built anew for each run. `benches/peers/arrays.py` has their peers.

use anyhow::{Result, ensure};
use clprims::array::Array;
use clprims::{DeviceKind, Queue};

use crate::array_peers as peers;
use crate::harness::{Bench, medians_in_turns, time_of};
use crate::keys::generate;

pub fn run(bench: &Bench, len: usize) -> Result<()> {
    type Row = fn(&Bench, &str, usize) -> Result<()>;
    let rows: [(&str, Row); 6] = [
        ("array-filtered-sum", filtered_sum),
        ("array-z-score", z_score),
        ("array-softmax", softmax),
        ("array-repeat", repeat),
        ("array-transpose", transpose),
        ("array-20-steps", twenty_steps),
    ];
    rows.iter().filter(|row| bench.wants(row.0)).try_for_each(|(name, row)| row(bench, name, len))
}

/// Floats from 0 to 1. Each `column` has others.
pub fn uniform(queue: &Queue, len: usize, column: u32) -> Result<Array<f32>> {
    let key = format!("(rotate(r, {}ul) >> 40) * 0x1p-24f", 16 * column);
    Ok(generate(queue, len, &key)?.into())
}

/// Runs the steps and waits.
pub fn finish<T: clprims::array::Value>(array: Array<T>) -> clprims::Result<Array<T>> {
    let stored = array.eval()?;
    array.queue().finish().map(|()| stored)
}

/// On a CPU, the row has rayon beside it.
fn time<R, S>(
    bench: &Bench,
    name: &str,
    size: (usize, usize),
    ours: impl Fn() -> clprims::Result<R>,
    peer: impl Fn() -> S,
) -> Result<()> {
    if bench.queue.device().kind() != DeviceKind::Cpu {
        return bench.time(&bench.queue, name, size, ours);
    }
    let times = medians_in_turns([&mut || time_of(&ours), &mut || time_of(|| Ok(peer()))])?;
    bench.print_beside_peer(name, size, times);
    Ok(())
}

fn are_close(found: &[f32], expected: &[f32], scale: f32) -> bool {
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-5 * b.abs().max(scale);
    found.len() == expected.len() && found.iter().zip(expected).all(is_close)
}

fn filtered_sum(bench: &Bench, name: &str, len: usize) -> Result<()> {
    let column = |column| uniform(&bench.queue, len, column);
    let [price, amount, discount, day] = [column(0)?, column(1)?, column(2)?, column(3)?];
    let ours = || (&price * &amount).filter(discount.gt(0.25) & day.lt(0.5)).sum().get();
    let columns = [price.to_vec()?, amount.to_vec()?, discount.to_vec()?, day.to_vec()?];
    ensure!(are_close(&[ours()?], &[peers::filtered_sum(&columns) as f32], 0.0), "{name} is wrong");
    time(bench, name, (len, 16 * len), ours, || peers::filtered_sum(&columns))
}

fn z_score(bench: &Bench, name: &str, len: usize) -> Result<()> {
    let x = uniform(&bench.queue, len, 0)?;
    let (ours, host) = (|| finish((&x - x.mean()) / x.std_dev(0)), x.to_vec()?);
    ensure!(are_close(&ours()?.to_vec()?, &peers::z_score(&host), 1.0), "{name} is wrong");
    time(bench, name, (len, 12 * len), ours, || peers::z_score(&host))
}

fn softmax(bench: &Bench, name: &str, len: usize) -> Result<()> {
    let x = (uniform(&bench.queue, len, 0)? * 10.0).eval()?;
    let ours = || {
        let weights = (&x - x.max()).exp();
        finish(&weights / weights.sum())
    };
    let host = x.to_vec()?;
    ensure!(are_close(&ours()?.to_vec()?, &peers::softmax(&host), 0.0), "{name} is wrong");
    time(bench, name, (len, 16 * len), ours, || peers::softmax(&host))
}

/// `len` results from a quarter as many values: 4 of each, or a half from one and 2 of each other.
fn repeat(bench: &Bench, name: &str, len: usize) -> Result<()> {
    let (queue, index) = (&bench.queue, bench.queue.range(len / 4));
    let skewed = index.eq(len as u32 / 12).select(len as u32 / 2 + 2, 2);
    let values = uniform(queue, len / 4, 0)?;
    for (variant, counts) in [("even", queue.array(vec![4; len / 4])?), ("skewed", skewed.eval()?)]
    {
        let expected = clprims::reference::expand(&values.to_vec()?, &counts.to_vec()?)?;
        ensure!(values.repeat(&counts).to_vec()? == expected, "{name} is wrong");
        let name = format!("{name}-{variant}");
        bench.time(queue, &name, (len, 6 * len), || finish(values.repeat(&counts)))?;
    }
    Ok(())
}

fn transpose(bench: &Bench, name: &str, len: usize) -> Result<()> {
    let (queue, index) = (&bench.queue, bench.queue.range(len));
    let x = index.eval()?;
    for width in [16, 256, 4096, 131_072].into_iter().filter(|&width| width <= len) {
        let height = (len / width) as u32;
        let expected = &index % height * width as u32 + &index / height;
        ensure!(x.transpose(width).eq(expected).all().get()?, "{name} is wrong");
        let name = format!("{name}/{width}");
        bench.time(queue, &name, (len, 8 * len), || finish(x.transpose(width)))?;
    }
    Ok(())
}

/// Always on 2^14 elements, where the host's time decides.
fn twenty_steps(bench: &Bench, name: &str, _: usize) -> Result<()> {
    let (len, shift) = (1 << 14, |step| step as f32 / 8.0);
    let x = uniform(&bench.queue, len, 0)?;
    let ours = || (0..10).fold(x.clone(), |x, step| x * 0.9 + shift(step)).sum().get();
    let chain = |x| (0..10).fold(x, |x: f32, step| x * 0.9 + shift(step));
    let expected: f64 = x.to_vec()?.into_iter().map(chain).map(f64::from).sum();
    ensure!(are_close(&[ours()?], &[expected as f32], 0.0), "{name} is wrong");
    bench.time(&bench.queue, name, (len, 4 * len), ours)
}
