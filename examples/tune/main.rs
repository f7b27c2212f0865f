//! Searches for the fastest tile shapes on this device, and prints the code that sets them.

mod data;
mod judge;
mod search;
mod siblings;
mod work;

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use clprims::*;
use indicatif::{ProgressBar, ProgressStyle};

use data::Data;
use judge::OnDevice;
use search::{Candidate, search};
use work::{Job, Work};

/// The length that is checked against the reference: many tiles and a part of one, and too long
/// for the short tiles that a GPU sorts few keys in.
const SHORT_LEN: usize = 1_200_007;

/// Searches for the fastest tile shapes on a device, and prints the code that sets them.
#[derive(Parser)]
struct Flags {
    /// The work to tune, with commas between [default: all]
    #[arg(short, long, value_delimiter = ',')]
    work: Vec<Work>,
    /// The elements' type. A tuning serves every type of its size
    #[arg(short = 't', long = "type", value_name = "TYPE", default_value = "f32")]
    element: Type,
    /// Elements in the timed input [default: 2^26 on a GPU, 2^23 on a CPU]
    #[arg(short = 'n', long, value_parser = clap::value_parser!(u32).range(1000..))]
    len: Option<u32>,
    /// For each kind of work, no new shape is built after this long
    #[arg(short, long, default_value_t = 10)]
    seconds: u32,
    /// Part of the device's name [default: the best device]
    #[arg(short, long, value_name = "NAME")]
    device: Option<String>,
    /// The kernel family: nvidia, gpu or cpu [default: the device's own]
    #[arg(short, long)]
    family: Option<Family>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Type {
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

fn main() -> Result<()> {
    let mut flags = Flags::parse();
    if flags.work.is_empty() {
        let is_float = matches!(flags.element, Type::F32 | Type::F64);
        flags.work = Work::value_variants().into();
        flags.work.retain(|&work| is_float || work != Work::ExactSum);
    }
    match flags.element {
        Type::U8 => tune::<u8>(&flags, work::on_numbers),
        Type::U16 => tune::<u16>(&flags, work::on_numbers),
        Type::U32 => tune::<u32>(&flags, work::on_numbers),
        Type::U64 => tune::<u64>(&flags, work::on_numbers),
        Type::F32 => tune::<f32>(&flags, work::on_floats),
        Type::F64 => tune::<f64>(&flags, work::on_floats),
    }
}

fn tune<T: Number>(flags: &Flags, job: fn(Work, &Queue) -> Result<Job<T>>) -> Result<()> {
    let device = flags.device.as_deref().map_or_else(Device::best, Device::by_name)?;
    let settings = flags.family.into_iter().fold(Queue::builder(&device), QueueBuilder::family);
    let queue = settings.clone().build()?;
    let len = flags.len.map_or_else(|| default_len::<T>(device.info()), |len| len as usize);
    let mut out = io::stdout();
    writeln!(out, "{device}, {} family, {len} of {}", queue.family(), std::any::type_name::<T>())?;
    writeln!(out, "{:<18}{:>7}{:>13}{:>13}", "Work", "Shapes", "Default ms", "Best ms")?;

    let style = ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} {elapsed} {msg}")?;
    let bar = ProgressBar::new(flags.work.len() as u64).with_style(style).with_message("inputs");
    bar.enable_steady_tick(Duration::from_millis(250));
    let (mut short, mut timed) = (Data::new(&queue, SHORT_LEN.min(len))?, Data::new(&queue, len)?);
    queue.release_scratch();
    let (mut tunings, mut failures) = (Vec::new(), 0);
    for &work in &flags.work {
        let name = work.to_possible_value().context("work without a name")?.get_name().to_owned();
        bar.set_message(name.clone());
        let build = |tuning: Option<Tuning>| {
            let queue = tuning.into_iter().fold(settings.clone(), QueueBuilder::tuning).build()?;
            let plan = job(work, &queue)?;
            Ok(Candidate { tuning: queue.tunings().pop().context("nothing was built")?, plan })
        };
        let budget = Duration::from_secs(flags.seconds.into());
        let failed = match search(build, &mut OnDevice::new(&mut short, &mut timed), budget) {
            Ok(found) => {
                let (default, best) = (1e3 * found.default_seconds, 1e3 * found.best_seconds);
                let row = format!("{name:<18}{:>7}{default:>13.3}{best:>13.3}", found.tried);
                // At once, so that a search that is stopped has not been in vain.
                let shape = found.best.map(|best| format!("\n  {best}")).unwrap_or_default();
                bar.suspend(|| writeln!(out, "{row}{shape}"))?;
                tunings.extend(found.best);
                found.failures
            }
            // What the other work finds is still worth having.
            Err(error) => vec![format!("{error:#}")],
        };
        bar.suspend(|| failed.iter().for_each(|failure| eprintln!("FAILED in {name}: {failure}")));
        failures += failed.len();
        bar.inc(1);
    }
    bar.finish_and_clear();

    if tunings.is_empty() {
        writeln!(out, "\nNo shape was clearly faster than the default.")?;
    } else {
        writeln!(
            out,
            "\nlet queue = Queue::builder(&device)\n    .family(Family::{:?})",
            queue.family()
        )?;
        tunings.iter().try_for_each(|tuning| writeln!(out, "    .tuning({tuning})"))?;
        writeln!(out, "    .build()?;")?;
    }
    ensure!(failures == 0, "{failures} FAILED, as shown above; no shape that failed was chosen");
    Ok(())
}

/// Longer than the caches, but the inputs and outputs take at most half of the device's memory.
fn default_len<T>(info: &DeviceInfo) -> usize {
    let fits = info.global_memory as usize / 2 / (6 * size_of::<T>() + 16);
    fits.min(if info.kind == DeviceKind::Cpu { 1 << 23 } else { 1 << 26 })
}
