//! An exclusive scan of many random floats by each strategy, timed and checked against `f64`.

mod common;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use clprims::{Device, Plan, Queue, Scan, ScanStrategy, reference};
use serde_json::json;

use common::{CommonFlags, NO_DEVICE, device_times, milliseconds};

/// What the library promises of each prefix, relative to its true value.
const ERROR_BOUND: f64 = 1.0 / (1 << 18) as f64;

/// An exclusive f32 scan of random values in 0..=255, timed and checked against f64
#[derive(Parser)]
struct Flags {
    /// Elements to scan; any number
    #[arg(short = 'x', long, default_value_t = 1 << 22, value_name = "N")]
    length: usize,
    /// Timed runs of each strategy; the median is shown
    #[arg(short, long, default_value_t = 10, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    iterations: u32,
    /// Do not preview the input and the output
    #[arg(short, long)]
    quiet: bool,
    /// Run this strategy only, instead of each that the device can run
    #[arg(long, ignore_case = true)]
    strategy: Option<Strategy>,
    /// Save the compiled programs
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// Load the programs that --dump saved, instead of compiling
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    /// Read options for the OpenCL compiler
    #[arg(long, value_name = "FILE")]
    flags: Option<PathBuf>,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Strategy {
    BlockAddition,
    TotalsThenScan,
    LookBack,
}

impl Strategy {
    fn describe(self) -> (&'static str, ScanStrategy) {
        match self {
            Self::BlockAddition => ("block-addition", ScanStrategy::BlockAddition),
            Self::TotalsThenScan => ("totals-then-scan", ScanStrategy::TotalsThenScan),
            Self::LookBack => ("look-back", ScanStrategy::LookBack),
        }
    }
}

#[derive(Default)]
struct Outcome {
    set_up_ms: f64,
    runs: Vec<Run>,
    output: Vec<f32>,
}

struct Run {
    strategy: &'static str,
    kernel_ms: f64,
    with_transfers_ms: f64,
    error: f64,
}

impl Run {
    /// Counts one read and one write of each element. `None` if the driver keeps no real times:
    /// Rusticl gives each command one nanosecond.
    fn gb_per_s(&self, length: usize) -> Option<f64> {
        const SHORTEST_REAL_MS: f64 = 1e-4;
        match length {
            0 => Some(0.0),
            _ if self.kernel_ms < SHORTEST_REAL_MS => None,
            _ => Some(8.0 * length as f64 / self.kernel_ms / 1e6),
        }
    }
}

fn main() -> ExitCode {
    common::report(|out| run(&Flags::parse(), out))
}

fn run(flags: &Flags, out: &mut dyn Write) -> Result<()> {
    if flags.common.list {
        return flags.common.list_devices(out);
    }
    let device = flags.common.choose_device()?;
    let input = random_input(flags.length, device.as_ref())?;
    let outcome = match &device {
        Some(device) => on_device(flags, device, &input)?,
        None => on_host(&input),
    };
    let passed = outcome.runs.iter().all(|run| run.error <= ERROR_BOUND);
    if flags.common.json {
        print_json(out, device.as_ref(), &outcome, passed)?;
    } else {
        writeln!(out, "Device  {}", device.as_ref().map_or(NO_DEVICE, Device::name))?;
        if !flags.quiet {
            writeln!(out, "Input   {}\nOutput  {}", preview(&input), preview(&outcome.output))?;
        }
        print_table(out, &outcome)?;
        writeln!(out, "\n{}", if passed { "Passed" } else { "Failed" })?;
    }
    ensure!(passed, "a scan is further than {ERROR_BOUND:.1e} from the f64 reference");
    Ok(())
}

fn random_input(length: usize, device: Option<&Device>) -> Result<Vec<f32>> {
    if let Some(device) = device {
        let most = device.info().max_buffer / size_of::<f32>() as u64;
        ensure!(
            length as u64 <= most,
            "-x {length} is too long: {device} holds {most} in a buffer"
        );
    }
    let (mut input, mut rng) = (Vec::new(), fastrand::Rng::with_seed(0));
    input.try_reserve_exact(length).with_context(|| format!("-x {length} is too long"))?;
    input.extend((0..length).map(|_| f32::from(rng.u8(..))));
    Ok(input)
}

fn on_device(flags: &Flags, device: &Device, input: &[f32]) -> Result<Outcome> {
    let started = Instant::now();
    let (queue, plans) = set_up(flags, device)?;
    let (mut x, mut y) = (queue.zeros(input.len())?, queue.zeros(input.len())?);
    let set_up_ms = milliseconds(started.elapsed());

    let (mut output, mut runs) = (vec![0.0; input.len()], Vec::new());
    for (strategy, scan) in plans {
        // So that no strategy passes on the output of the one before.
        queue.fill(&mut y, f32::NAN)?;
        let (mut kernel, mut whole) = (Vec::new(), Vec::new());
        for _ in 0..=flags.iterations {
            let started = Instant::now();
            queue.copy(input, &mut x)?;
            scan.exclusive(&x, &mut y)?;
            queue.copy(&y, &mut output)?;
            whole.push(milliseconds(started.elapsed()));
            kernel.push(device_times(&queue.take_timings()?)[1]);
        }
        let [kernel_ms, with_transfers_ms] = [kernel, whole].map(median_after_warm_up);
        runs.push(Run { strategy, kernel_ms, with_transfers_ms, error: error(input, &output) });
    }
    Ok(Outcome { set_up_ms, runs, output })
}

type NamedPlan = (&'static str, Scan<f32>);

fn set_up(flags: &Flags, device: &Device) -> Result<(Queue, Vec<NamedPlan>)> {
    let read =
        |path: &PathBuf| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    let options = flags.flags.as_ref().map(read).transpose()?.unwrap_or_default();
    let options = encoding_rs::UTF_8.decode(&options).0;
    let queue = Queue::builder(device).timing().compiler_options(&options).build()?;
    if let Some(path) = &flags.load {
        queue.load_binary(&read(path)?).with_context(|| path.display().to_string())?;
    } else {
        common::announce_compiling();
    }

    let scan = Scan::sum(&queue)?;
    let mut plans = Vec::new();
    for strategy in flags.strategy.as_ref().map_or(Strategy::value_variants(), std::slice::from_ref)
    {
        let (name, strategy) = strategy.describe();
        let plan = scan.clone().strategy(strategy);
        plan.prepare()?;
        plans.push((name, plan));
    }
    if let Some(path) = &flags.dump {
        fs::write(path, scan.binary()?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok((queue, plans))
}

fn on_host(input: &[f32]) -> Outcome {
    let started = Instant::now();
    let output = reference::exclusive_sum(input);
    let time = milliseconds(started.elapsed());
    let error = error(input, &output);
    let run = Run { strategy: "cpu-reference", kernel_ms: time, with_transfers_ms: time, error };
    Outcome { runs: vec![run], output, ..Outcome::default() }
}

fn median_after_warm_up(mut times: Vec<f64>) -> f64 {
    let timed = &mut times[1..];
    timed.sort_by(f64::total_cmp);
    timed[timed.len() / 2]
}

/// The largest relative error of any prefix; NaN if there is one.
fn error(input: &[f32], output: &[f32]) -> f64 {
    let expected = reference::exclusive_sum::<f32, f64>(input);
    let relative =
        |(&found, expected): (&f32, f64)| (f64::from(found) - expected).abs() / expected.max(1.0);
    output.iter().zip(expected).map(relative).max_by(f64::total_cmp).unwrap_or(0.0)
}

fn preview(values: &[f32]) -> String {
    let join = |values: &[f32]| Vec::from_iter(values.iter().map(f32::to_string)).join(" ");
    match values.len() {
        0..=12 => join(values),
        len => format!("{} ... {}", join(&values[..8]), join(&values[len - 3..])),
    }
}

fn print_table(out: &mut dyn Write, outcome: &Outcome) -> Result<()> {
    let length = outcome.output.len();
    writeln!(out, "Set-up  {:.1} ms\n", outcome.set_up_ms)?;
    writeln!(
        out,
        "strategy             elements   kernel ms   with transfers ms      GB/s      error"
    )?;
    for run @ Run { strategy, kernel_ms, with_transfers_ms, error } in &outcome.runs {
        let speed = run.gb_per_s(length).map_or("-".into(), |speed| format!("{speed:.1}"));
        writeln!(
            out,
            "{strategy:<17}{length:>12}{kernel_ms:>12.3}{with_transfers_ms:>20.3}{speed:>10}{error:>11.1e}"
        )?;
    }
    Ok(())
}

fn print_json(
    out: &mut dyn Write,
    device: Option<&Device>,
    outcome: &Outcome,
    passed: bool,
) -> Result<()> {
    let length = outcome.output.len();
    let describe = |run: &Run| {
        json!({
            "strategy": run.strategy, "elements": length, "kernel_ms": run.kernel_ms,
            "with_transfers_ms": run.with_transfers_ms, "gb_per_s": run.gb_per_s(length),
            "error": run.error,
        })
    };
    let report = json!({
        "device": device.map(Device::name), "length": length, "set_up_ms": outcome.set_up_ms,
        "strategies": Vec::from_iter(outcome.runs.iter().map(describe)), "passed": passed,
    });
    Ok(writeln!(out, "{report:#}")?)
}
