//! Times each primitive on checked output, with the data on the device.
//!
//! `cargo bench -- [--sizes 20,24] [--profile] [NAME_START]...`

mod array_peers;
mod array_plans;
mod arrays;
mod core;
mod elementwise;
mod exact_sum;
mod grouped;
mod grouped_rayon;
mod harness;
mod histogram;
mod host;
mod keyed;
mod keys;
mod rayon_peers;
mod segmented;
mod segmented_sort;
mod select;
mod selection;
mod sorts;
mod start_up;

use anyhow::Result;
use clap::Parser;
use clprims::{Device, DeviceKind, Queue};

use harness::Bench;

#[derive(Parser)]
struct Flags {
    /// Run only the rows whose names start with one of these, or are one without its final `$`
    names: Vec<String>,
    /// Lengths, as powers of two [default: 20,24,28 on a GPU; 20,24 on a CPU]
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u32).range(5..=32))]
    sizes: Vec<u32>,
    /// List each row's commands with their times, which makes each take a little longer
    #[arg(long)]
    profile: bool,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
    /// Passed by the `start-up` row to the processes that it times
    #[arg(long, hide = true)]
    first_sum: bool,
}

fn main() -> Result<()> {
    let flags = Flags::parse();
    if flags.first_sum {
        return start_up::first_sum();
    }
    let builder = Queue::builder(&Device::best()?);
    let queue = if flags.profile { builder.timing() } else { builder }.build()?;
    let sizes = match (&flags.sizes[..], queue.device().kind()) {
        ([], DeviceKind::Gpu) => &[20, 24, 28][..],
        ([], _) => &[20, 24],
        (sizes, _) => sizes,
    };
    let mut bench = Bench::new(queue, flags.names, flags.profile);
    for &bits in sizes {
        bench.copy(1 << bits)?;
        core::run(&mut bench, 1 << bits)?;
        elementwise::run(&mut bench, 1 << bits)?;
        sorts::run(&mut bench, 1 << bits)?;
        selection::run(&mut bench, 1 << bits)?;
        select::run(&mut bench, 1 << bits)?;
        segmented::run(&mut bench, 1 << bits)?;
        segmented_sort::run(&mut bench, 1 << bits)?;
        grouped::run(&mut bench, 1 << bits)?;
        keyed::run(&bench, 1 << bits)?;
        histogram::run(&mut bench, 1 << bits)?;
        exact_sum::run(&mut bench, 1 << bits)?;
        arrays::run(&bench, 1 << bits)?;
        array_plans::run(&bench, 1 << bits)?;
        host::run(&mut bench, 1 << bits)?;
    }
    core::odd_even_sort(&mut bench)?;
    start_up::run(&bench)
}
