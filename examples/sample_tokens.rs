//! Top-k and top-p sampling from rows of logits: `cargo run --release --example sample_tokens`.

use std::io::{Write, stdout};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use clprims::Queue;
use clprims::array::Array;

/// Draws a token from each row of random logits, on the device and in plain Rust
#[derive(Parser, Clone, Copy)]
struct Flags {
    /// Rows of logits
    #[arg(long, default_value_t = 64, value_parser = value_parser!(u16).range(1..))]
    batch: u16,
    /// Logits in a row
    #[arg(long, default_value_t = 131_072, value_parser = value_parser!(u32).range(1..=1 << 22))]
    vocabulary: u32,
    /// Keep only so many of the likeliest tokens
    #[arg(short, default_value_t = 50, value_parser = value_parser!(u32).range(1..))]
    k: u32,
    /// Of those, keep the fewest that have this share of their probability
    #[arg(short, default_value_t = 0.9)]
    p: f32,
    /// What the logits are divided by
    #[arg(long, default_value_t = 0.8)]
    temperature: f32,
}

/// A token for each row, given a draw from 0 to 1 for each.
fn sample(logits: &Array<f32>, draws: &Array<f32>, flags: Flags) -> Array<u32> {
    let k = flags.k.min(flags.vocabulary);
    let (best, tokens) = logits.rows(flags.vocabulary as usize).top_k(k as usize);
    let (rows, starts) = (best.rows(k as usize), logits.queue().range(flags.batch.into()) * k);
    let weights = ((&best - rows.spread(best.take(&starts))) / flags.temperature).exp();
    // These never fall along a row, so a count of those below a mass is a search for it.
    let running = weights.rows(k as usize).cumsum();
    let first_to_reach = |mass: Array<f32>| {
        &starts + running.lt(rows.spread(mass)).rows(k as usize).sum().cast::<u32>()
    };
    let total = running.take(&starts + (k - 1));
    let nucleus = running.take(first_to_reach(total * flags.p));
    tokens.take(first_to_reach(nucleus * draws))
}

/// The same for one row, in plain Rust.
fn sample_row(logits: &[f32], draw: f32, flags: Flags) -> u32 {
    let (k, mut tokens) = (logits.len().min(flags.k as usize), Vec::from_iter(0..logits.len()));
    let likeliest = |a: &usize, b: &usize| logits[*b].total_cmp(&logits[*a]).then(a.cmp(b));
    tokens.select_nth_unstable_by(k - 1, likeliest);
    tokens[..k].sort_unstable_by(likeliest);
    let running = Vec::from_iter(tokens[..k].iter().scan(0.0, |sum, &token| {
        *sum += f64::from((logits[token] - logits[tokens[0]]) / flags.temperature).exp();
        Some(*sum as f32)
    }));
    let first_to_reach = |mass: f32| running.partition_point(|&sum| sum < mass).min(k - 1);
    let nucleus = running[first_to_reach(running[k - 1] * flags.p)];
    tokens[first_to_reach(nucleus * draw)] as u32
}

/// The result of `work`, and its shortest time. The first run on a device also compiles.
fn best_of_five<R>(mut work: impl FnMut() -> Result<R>) -> Result<(R, Duration)> {
    let mut best = (work()?, Duration::MAX);
    for _ in 0..5 {
        let start = Instant::now();
        best = (work()?, best.1.min(start.elapsed()));
    }
    Ok(best)
}

fn main() -> Result<()> {
    let flags = Flags::parse();
    ensure!((0.0..=1.0).contains(&flags.p), "-p must be from 0 to 1");
    ensure!(flags.temperature > 0.0, "--temperature must be above 0");
    let (batch, vocabulary) = (usize::from(flags.batch), flags.vocabulary as usize);
    ensure!(batch * vocabulary <= 1 << 30, "--batch times --vocabulary may be at most 2^30");
    let mut rng = fastrand::Rng::with_seed(1);
    let logits = Vec::from_iter((0..batch * vocabulary).map(|_| -(1.0 - rng.f32()).ln()));
    let draws = Vec::from_iter((0..batch).map(|_| rng.f32()));

    let queue = Queue::best()?;
    let on_device = (queue.array(&logits)?, queue.array(&draws)?);
    let (tokens, ours) = best_of_five(|| Ok(sample(&on_device.0, &on_device.1, flags).to_vec()?))?;

    let on_host = |nudge: f32| {
        let (rows, flags) = (logits.chunks(vocabulary), Flags { p: flags.p * nudge, ..flags });
        Vec::from_iter(rows.zip(&draws).map(|(row, draw)| sample_row(row, draw * nudge, flags)))
    };
    let (expected, plain) = best_of_five(|| Ok(on_host(1.0)))?;
    // A mass within rounding of a boundary may fall on either side of it.
    let allowed = [expected, on_host(1.0 - 1e-5), on_host(1.0 + 1e-5)];
    let is_allowed = |row: usize| allowed.iter().any(|expected| expected[row] == tokens[row]);
    ensure!((0..batch).all(is_allowed), "the device's tokens differ from plain Rust's");

    let mut out = stdout();
    writeln!(out, "First tokens: {:?}", &tokens[..batch.min(8)])?;
    writeln!(out, "{ours:>10.2?} on {}, with the logits there", queue.device())?;
    writeln!(out, "{plain:>10.2?} in plain Rust, on one core")?;
    writeln!(out, "The tokens match.")?;
    Ok(())
}
