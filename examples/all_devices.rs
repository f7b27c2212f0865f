//! Splits one slice over every OpenCL device, and merges what they find.

use std::io::{Write, stdout};
use std::ops::RangeInclusive;
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use clprims::*;

const BINS: usize = 8;
const RANGE: RangeInclusive<f32> = -10.0..=30.0;

/// Splits N made-up readings over every device, merges the results and checks them on the CPU
#[derive(Parser)]
struct Flags {
    /// How many readings
    #[arg(short, default_value_t = 1 << 24, value_parser = clap::value_parser!(u32).range(1..))]
    n: u32,
}

/// What is known of a stretch of the readings.
struct Findings {
    summary: Summary<f32>,
    extremes: Extremes<f32>,
    sum: ExactAccumulator,
    counts: [u64; BINS],
}

impl Findings {
    /// `share` starts at index `start` of the readings.
    fn on_device(device: &Device, share: &[f32], start: usize) -> Result<Self> {
        let queue = Queue::new(device)?;
        let mut counts = [0; BINS];
        Histogram::even(&queue, BINS, RANGE)?.run(share, &mut counts)?;
        Ok(Self {
            summary: Stats::new(&queue)?.run(share)?.context("no readings")?,
            extremes: MinMax::new(&queue)?.run(share)?.context("no readings")?.offset_by(start),
            sum: ExactSum::new(&queue)?.accumulate(share)?,
            counts,
        })
    }

    fn merge(self, other: Self) -> Self {
        Self {
            summary: self.summary.merge(&other.summary),
            extremes: self.extremes.merge(&other.extremes),
            sum: self.sum.merge(&other.sum),
            counts: std::array::from_fn(|bin| self.counts[bin] + other.counts[bin]),
        }
    }

    fn check(&self, readings: &[f32]) -> Result<()> {
        let (found, expected) = (self.summary, reference::stats(readings).context("no readings")?);
        let close = |a: f64, b: f64| (a - b).abs() <= 1e-5 * expected.std_dev(0);
        ensure!(
            (found.count, found.min, found.max) == (expected.count, expected.min, expected.max)
                && close(found.mean, expected.mean)
                && close(found.std_dev(0), expected.std_dev(0)),
            "the devices gave {found:?}, but the CPU {expected:?}"
        );
        ensure!(Some(self.extremes) == reference::min_max(readings), "the extremes are wrong");
        ensure!(self.sum == readings.iter().copied().collect(), "the exact sum is wrong");
        let counts = reference::histogram(readings, &reference::Bins::even(BINS, RANGE)?);
        ensure!(self.counts[..] == counts, "the histogram is wrong");
        Ok(())
    }
}

fn main() -> Result<()> {
    let (flags, devices) = (Flags::parse(), Device::all()?);
    let mut rng = fastrand::Rng::with_seed(1);
    let readings: Vec<f32> = (0..flags.n).map(|_| 20.0 * (rng.f32() + rng.f32()) - 10.0).collect();

    // Calls that return a value wait for it, so each device gets a thread.
    let share_len = readings.len().div_ceil(devices.len());
    let parts = thread::scope(|scope| {
        let mut threads = Vec::new();
        for (index, (device, share)) in devices.iter().zip(readings.chunks(share_len)).enumerate() {
            let start = index * share_len;
            writeln!(stdout(), "Share      {start}..{} on {device}", start + share.len())?;
            threads.push(scope.spawn(move || {
                Findings::on_device(device, share, start).with_context(|| format!("on {device}"))
            }));
        }
        let ended = threads.into_iter().map(|thread| thread.join());
        ended
            .map(|part| part.map_err(|_| anyhow!("a thread panicked"))?)
            .collect::<Result<Vec<_>>>()
    })?;
    let whole = parts.into_iter().reduce(Findings::merge).context("no readings")?;
    whole.check(&readings)?;

    let (Findings { summary, extremes, sum, counts }, mut out) = (whole, stdout());
    writeln!(out, "Count      {}", summary.count)?;
    writeln!(out, "Mean       {:.6}", summary.mean)?;
    writeln!(out, "Std dev    {:.6}", summary.std_dev(0))?;
    writeln!(out, "Min        {} at {}", extremes.min, extremes.argmin)?;
    writeln!(out, "Max        {} at {}", extremes.max, extremes.argmax)?;
    writeln!(out, "Exact sum  {}", sum.round::<f64>())?;
    writeln!(out, "Histogram  {counts:?} over {RANGE:?}")?;
    Ok(writeln!(out, "The merged results agree with the CPU reference.")?)
}
