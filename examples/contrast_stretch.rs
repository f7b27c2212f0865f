//! Stretches the contrast of a satellite band between its 2% and 98% quantiles.
//!
//! The two limits stay on the device, so the host waits only for the finished picture.

use std::fmt::Display;
use std::io::{Write, stdout};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use clap::{Parser, ValueEnum};
use clprims::*;

const FRACTIONS: [f64; 2] = [0.02, 0.98];
const TIMED_RUNS: usize = 5;

/// Level 0 is kept for no data. `fmax` is for a flat band, whose limits are equal.
const LEVEL: &str = "
    if (x == no_data) return 0;
    float share = (x - limits(0)) / fmax(limits(1) - limits(0), FLT_MIN);
    return 1 + convert_uchar_rte(254 * clamp(share, 0.0f, 1.0f));";

/// Stretches a made-up band to 8 bits on the device, and checks every pixel on the CPU
#[derive(Parser)]
struct Flags {
    /// How many pixels; a Sentinel-2 band has 120000000
    #[arg(short, default_value_t = 4_000_000, value_parser = clap::value_parser!(u32).range(1..))]
    n: u32,
    /// The pixels' type
    #[arg(long = "type", value_name = "TYPE", default_value = "u16", ignore_case = true)]
    pixel: Pixel,
}

#[derive(Clone, Copy, ValueEnum)]
enum Pixel {
    U16,
    F32,
}

fn main() -> Result<()> {
    let (flags, queue) = (Flags::parse(), Queue::best()?);
    writeln!(stdout(), "Device    {}", queue.device())?;
    let len = flags.n as usize;
    match flags.pixel {
        Pixel::U16 => stretch(&queue, &make_band(len, 0, |light| (light * 1e4) as u16), 0),
        Pixel::F32 => stretch(&queue, &make_band(len, -9999.0, |light| light), -9999.0),
    }
}

fn stretch<T: Number + Display>(queue: &Queue, pixels: &[T], no_data: T) -> Result<()> {
    let band = queue.upload(pixels)?;
    let (mut limits, mut picture) = (queue.zeros::<f32>(2)?, queue.zeros::<u8>(band.len())?);
    let quantiles = Quantiles::new(queue)?.skip_value(no_data);
    let scale = Map::new(queue, LEVEL)?.with("no_data", no_data).with("limits", &limits);

    // The first run also compiles, so the fastest is reported.
    let mut fastest = Duration::MAX;
    for _ in 0..=TIMED_RUNS {
        let started = Instant::now();
        quantiles.run_into(&band, &FRACTIONS, &mut limits)?;
        scale.run(&band, &mut picture)?;
        queue.finish()?;
        fastest = fastest.min(started.elapsed());
    }

    let (limits, mut out) = (limits.to_vec()?, stdout());
    writeln!(out, "Band      {} pixels of {}", band.len(), std::any::type_name::<T>())?;
    writeln!(out, "Limits    {} to {}, leaving out {no_data}", limits[0], limits[1])?;
    writeln!(out, "Pipeline  {fastest:.2?}, the fastest of {TIMED_RUNS} runs")?;
    check(pixels, no_data, &limits, &picture.to_vec()?)?;
    Ok(writeln!(out, "The limits and every pixel agree with the CPU.")?)
}

fn check<T: Number>(pixels: &[T], no_data: T, limits: &[f32], picture: &[u8]) -> Result<()> {
    let valid = reference::select(pixels, |pixel, _| pixel != no_data);
    let expected = reference::quantiles(&valid, &FRACTIONS, QuantileMethod::Linear)?;
    let [low, high] = [limits[0], limits[1]].map(f64::from);
    let close = |found: f64, expected: f64| (found - expected).abs() <= 1e-6 * expected.abs();
    ensure!(
        close(low, expected[0]) && close(high, expected[1]),
        "the device's limits are {limits:?}, but the CPU's {expected:?}"
    );
    for (index, (&pixel, &level)) in pixels.iter().zip(picture).enumerate() {
        let share = (pixel.as_() - low) / (high - low).max(f64::MIN_POSITIVE);
        let exact = if pixel == no_data { 0.0 } else { 1.0 + 254.0 * share.clamp(0.0, 1.0) };
        // Very near half-way, f32 may round to either level.
        if (f64::from(level) - exact).abs() > 0.501 {
            bail!("pixel {index} is {level} on the device, but {exact:.3} on the CPU");
        }
    }
    Ok(())
}

/// A square scene of dark ground with a few bright clouds, and no data past the swath's edge.
fn make_band<T: Copy>(len: usize, no_data: T, from_light: impl Fn(f32) -> T) -> Vec<T> {
    let (mut rng, side) = (fastrand::Rng::with_seed(1), len.isqrt());
    let pixel = |index: usize| {
        let (row, column) = (index / side, index % side);
        match rng.f32() {
            _ if column + row / 4 >= side => no_data,
            ..0.01 => from_light(0.6 + 0.4 * rng.f32()),
            ground => from_light(0.03 + 0.3 * ground * rng.f32()),
        }
    };
    (0..len).map(pixel).collect()
}
