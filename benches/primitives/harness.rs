//! Timing and the table. `benches/peers/timing.h` times the peer in the same way.

use std::time::{Duration, Instant};

use anyhow::Result;
use clprims::{Queue, Timing};

use crate::keys::generate;

const WARM_UP: Duration = Duration::from_millis(20);
const BUDGET: Duration = Duration::from_millis(100);
const MIN_RUNS: usize = 15;
const TURNS: u32 = 5;

pub struct Bench {
    pub queue: Queue,
    names: Vec<String>,
    profiles: bool,
    copy_speed: f64,
}

impl Bench {
    pub fn new(queue: Queue, names: Vec<String>, profiles: bool) -> Self {
        println!("# {} ({} family)", queue.device(), queue.family());
        println!(
            "# {:<26}{:>11}{:>12}{:>9}{:>9}{:>12}",
            "work", "elements", "us", "GB/s", "of copy", "scratch"
        );
        Self { queue, names, profiles, copy_speed: f64::NAN }
    }

    pub fn wants(&self, name: &str) -> bool {
        let is_named =
            |part: &String| name.starts_with(part) || part.strip_suffix('$') == Some(name);
        self.names.is_empty() || self.names.iter().any(is_named)
    }

    /// Whether any row that starts with `work` may be wanted, so that its input is worth making.
    pub fn wants_any(&self, work: &str) -> bool {
        self.wants(work) || self.names.iter().any(|part| part.starts_with(work))
    }

    /// Measures the copy that the following rows are held against.
    pub fn copy(&mut self, len: usize) -> Result<()> {
        let (from, mut to) = (generate::<u32>(&self.queue, len, "r")?, self.queue.zeros(len)?);
        let seconds = median_seconds(
            &mut to,
            |_| Ok(()),
            |to| self.queue.copy(&from, to).and_then(|()| self.queue.finish()),
        )?;
        self.copy_speed = (8 * len) as f64 / seconds;
        println!("{}", self.row(&self.queue, "copy", len, 8 * len, seconds));
        Ok(())
    }

    /// Prints a row for `work`, which must wait for `queue` and move at least `bytes`.
    pub fn time<R>(
        &self,
        queue: &Queue,
        name: &str,
        (len, bytes): (usize, usize),
        mut work: impl FnMut() -> clprims::Result<R>,
    ) -> Result<()> {
        self.time_after(queue, name, (len, bytes), &mut (), |()| Ok(()), |()| work())
    }

    /// As [`Self::time`], with an untimed `set_up` before each run.
    pub fn time_after<S, R>(
        &self,
        queue: &Queue,
        name: &str,
        (len, bytes): (usize, usize),
        state: &mut S,
        mut set_up: impl FnMut(&mut S) -> clprims::Result<()>,
        mut work: impl FnMut(&mut S) -> clprims::Result<R>,
    ) -> Result<()> {
        queue.release_scratch();
        let mut set_up = |state: &mut S| set_up(state).and_then(|()| queue.finish());
        let seconds = median_seconds(state, &mut set_up, &mut work)?;
        println!("{}", self.row(queue, name, len, bytes, seconds));
        // Rows of another family have queues of their own, which keep no times.
        if self.profiles && std::ptr::eq(queue, &self.queue) {
            set_up(state)?;
            queue.take_timings()?;
            work(state)?;
            print_profile(&queue.take_timings()?);
        }
        Ok(())
    }

    /// Prints a row, then the time of a peer in this process, and that time over ours.
    pub fn print_beside_peer(
        &self,
        name: &str,
        (len, bytes): (usize, usize),
        [ours, peer]: [f64; 2],
    ) {
        let row = self.row(&self.queue, name, len, bytes, ours);
        println!("{row}{:>12.1} {:>6.2}", peer * 1e6, peer / ours);
        self.queue.release_scratch();
    }

    fn row(&self, queue: &Queue, name: &str, len: usize, bytes: usize, seconds: f64) -> String {
        let speed = bytes as f64 / seconds;
        format!(
            "{name:<28}{len:>11}{:>12.1}{:>9.1}{:>8.0}%{:>12}",
            seconds * 1e6,
            speed / 1e9,
            100.0 * speed / self.copy_speed,
            queue.scratch_bytes()
        )
    }
}

/// Each command's microseconds, and between them those for which the device stood idle.
fn print_profile(timings: &[Timing]) {
    let mut line = String::from("#  ");
    for (place, timing) in timings.iter().enumerate() {
        if let Some(last) = timings[..place].last() {
            line += &format!(" ({})", timing.start.saturating_sub(last.end).as_micros());
        }
        let kind = format!("{:?}", timing.kind);
        let name = if timing.name.is_empty() { &kind } else { &timing.name };
        line += &format!(" {name} {}", timing.duration().as_micros());
    }
    println!("{line}");
}

/// Does any untimed set-up, then the work, and returns the time of that.
pub type Run<'a> = &'a mut dyn FnMut() -> clprims::Result<Duration>;

pub fn time_of<R>(work: impl FnOnce() -> clprims::Result<R>) -> clprims::Result<Duration> {
    let start = Instant::now();
    std::hint::black_box(work()?);
    Ok(start.elapsed())
}

fn repeat(run: Run, budget: Duration, min_runs: usize) -> Result<Vec<Duration>> {
    let (begun, mut times) = (Instant::now(), Vec::new());
    while times.len() < min_runs || begun.elapsed() < budget {
        times.push(run()?);
    }
    Ok(times)
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

fn median_seconds<S, R>(
    state: &mut S,
    mut set_up: impl FnMut(&mut S) -> clprims::Result<()>,
    mut work: impl FnMut(&mut S) -> clprims::Result<R>,
) -> Result<f64> {
    let mut run = || set_up(state).and_then(|()| time_of(|| work(state)));
    repeat(&mut run, WARM_UP, 2)?;
    Ok(median(repeat(&mut run, BUDGET, MIN_RUNS)?))
}

/// Times two contenders in turns, since the speed of a shared host's memory drifts.
pub fn medians_in_turns(mut contenders: [Run; 2]) -> Result<[f64; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..TURNS {
        for (run, times) in contenders.iter_mut().zip(&mut times) {
            repeat(run, WARM_UP / TURNS, 1)?;
            times.extend(repeat(run, BUDGET / TURNS, MIN_RUNS / TURNS as usize)?);
        }
    }
    Ok(times.map(median))
}
