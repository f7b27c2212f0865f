//! Adds N ones on the device: `cargo run --release --example sum -- -n 1000000`.

use std::io::{Write, stdout};

use clap::Parser;
use clprims::{Queue, Reduce};

/// Adds N ones on the device and prints the total
#[derive(Parser)]
struct Flags {
    /// How many ones to add
    #[arg(short, default_value_t = 1 << 24)]
    n: usize,
}

fn main() -> anyhow::Result<()> {
    let flags = Flags::parse();
    let queue = Queue::best()?;
    let mut ones = queue.zeros::<u32>(flags.n)?;
    queue.fill(&mut ones, 1)?;
    let total: u64 = Reduce::sum(&queue)?.run(&ones)?;
    writeln!(stdout(), "Device: {}", queue.device())?;
    writeln!(stdout(), "Total: {total}")?;
    anyhow::ensure!(total == flags.n as u64, "the total is wrong");
    Ok(())
}
