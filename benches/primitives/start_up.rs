//! From the start of a process to its first sum, with a warm cache of programs.

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use clprims::{Queue, Reduce};

use crate::harness::Bench;

const PROCESSES: usize = 7;

/// Prints the microseconds that opening a queue took, and those from there to the first sum.
pub fn first_sum() -> Result<()> {
    let start = Instant::now();
    let queue = Queue::best()?;
    let opened = Instant::now();
    ensure!(Reduce::sum(&queue)?.run(&[1.0f32; 1000])? == 1000.0, "the first sum is wrong");
    println!("{} {}", (opened - start).as_micros(), opened.elapsed().as_micros());
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    if !bench.wants("start-up") {
        return Ok(());
    }
    let child = |_| -> Result<Vec<u64>> {
        let output = Command::new(std::env::current_exe()?).arg("--first-sum").output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout)?.split_whitespace().map(|us| Ok(us.parse()?)).collect()
    };
    // The first process warms the cache.
    let mut runs = (0..=PROCESSES).map(child).collect::<Result<Vec<_>>>()?.split_off(1);
    for (column, name) in ["start-up/open", "start-up/first-sum"].into_iter().enumerate() {
        runs.sort_by_key(|run| run[column]);
        println!("{name:<28}{:>11}{:>12}", 1000, runs[PROCESSES / 2][column]);
    }
    Ok(())
}
