//! `Select`, `Partition`, `Unique` and `RunLength`, checked against a scan of their flags.

use anyhow::{Result, ensure};
use clprims::*;

use crate::harness::Bench;
use crate::keys::{count_where, generate};

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    if !["select", "partition", "unique", "run-length"].iter().any(|work| bench.wants_any(work)) {
        return Ok(());
    }
    let (bench, queue) = (&*bench, &bench.queue);
    let rows = Rows { bench, queue, len, variant: "" };
    rows.select::<u32>("select-u32", 0.5)?;
    rows.unique("unique-u32", 4)?;
    rows.run_length::<u32>("run-length-u32", 4)?;
    rows.partition("partition-u32")?;
    rows.flagged("select-flagged-u32")?;
    rows.select::<u32>("select-none-u32", 0.0)?;
    rows.select::<u32>("select-all-u32", 1.0)?;
    rows.select::<u8>("select-u8", 0.5)?;
    rows.select::<u16>("select-u16", 0.5)?;
    rows.select::<u64>("select-u64", 0.5)?;
    rows.unique("unique-equal-u32", len)?;
    rows.unique("unique-distinct-u32", 1)?;
    rows.run_length::<u32>("run-length-equal-u32", len)?;
    rows.run_length::<u32>("run-length-distinct-u32", 1)?;
    rows.run_length::<u64>("run-length-long-u64", 1024)?;
    if queue.family() == Family::Nvidia {
        let queue = &Queue::builder(queue.device()).family(Family::Gpu).build()?;
        let rows = Rows { queue, variant: "/gpu-family", ..rows };
        rows.select::<u32>("select-u32", 0.5)?;
        rows.unique("unique-u32", 4)?;
        rows.run_length::<u32>("run-length-u32", 4)?;
    }
    Ok(())
}

struct Rows<'a> {
    bench: &'a Bench,
    queue: &'a Queue,
    len: usize,
    variant: &'a str,
}

const IS_HEAD: &str = "i == 0 || x != key(i - 1)";

impl Rows<'_> {
    fn name(&self, work: &str) -> Option<String> {
        Some(format!("{work}{}", self.variant)).filter(|name| self.bench.wants(name))
    }

    fn time(
        &self,
        name: &str,
        bytes: usize,
        work: impl FnMut() -> clprims::Result<usize>,
    ) -> Result<()> {
        self.bench.time(self.queue, name, (self.len, bytes), work)
    }

    /// Keeps a `share` of random elements.
    fn select<T: Number>(&self, work: &str, share: f64) -> Result<()> {
        let Some(name) = self.name(work) else { return Ok(()) };
        let input = generate::<T>(self.queue, self.len, "r % 128")?;
        let limit = T::from(128.0 * share).expect("every unsigned type holds 128");
        let plan = Select::new(self.queue, "x < limit")?.with("limit", limit);
        let mut output = self.queue.zeros(self.len)?;
        let count = plan.run(&input, &mut output)?;
        check_kept(self.queue, &name, &input, &format!("x < {limit:?}"), output.slice(..count)?)?;
        self.time(&name, size_of::<T>() * (self.len + count), || plan.run(&input, &mut output))
    }

    fn flagged(&self, work: &str) -> Result<()> {
        let Some(name) = self.name(work) else { return Ok(()) };
        let input = generate::<u32>(self.queue, self.len, "r % 128")?;
        let flags = generate::<u8>(self.queue, self.len, "r % 128 < 64")?;
        let (plan, mut output) = (Select::flagged(self.queue)?, self.queue.zeros(self.len)?);
        let count = plan.run((&input, &flags), &mut output)?;
        check_kept(self.queue, &name, &input, "x < 64", output.slice(..count)?)?;
        self.time(&name, 5 * self.len + 4 * count, || plan.run((&input, &flags), &mut output))
    }

    fn partition(&self, work: &str) -> Result<()> {
        let Some(name) = self.name(work) else { return Ok(()) };
        let input = generate::<u32>(self.queue, self.len, "r % 128")?;
        let plan = Partition::new(self.queue, "x < limit")?.with("limit", 64u32);
        let (mut accepted, mut rest) = (self.queue.zeros(self.len)?, self.queue.zeros(self.len)?);
        let count = plan.run(&input, &mut accepted, &mut rest)?;
        check_kept(self.queue, &name, &input, "x < 64", accepted.slice(..count)?)?;
        check_kept(self.queue, &name, &input, "x >= 64", rest.slice(..self.len - count)?)?;
        self.time(&name, 8 * self.len, || plan.run(&input, &mut accepted, &mut rest))
    }

    /// Ascending keys, in runs of random lengths around `mean`; in one run if that is all of them.
    fn runs<T: Number>(&self, mean: usize) -> Result<Buffer<T>> {
        let step = if mean == self.len { "0".into() } else { format!("r % {mean} == 0") };
        let mut keys = generate(self.queue, self.len, &step)?;
        Scan::sum(self.queue)?.inclusive_in_place(&mut keys)?;
        Ok(keys)
    }

    fn unique(&self, work: &str, mean: usize) -> Result<()> {
        let Some(name) = self.name(work) else { return Ok(()) };
        let (keys, mut output) = (self.runs::<u32>(mean)?, self.queue.zeros(self.len)?);
        let plan = Unique::new(self.queue)?;
        let count = plan.run(&keys, &mut output)?;
        check_kept(self.queue, &name, &keys, IS_HEAD, output.slice(..count)?)?;
        self.time(&name, 4 * (self.len + count), || plan.run(&keys, &mut output))
    }

    fn run_length<T: Number>(&self, work: &str, mean: usize) -> Result<()> {
        let Some(name) = self.name(work) else { return Ok(()) };
        let (keys, plan) = (self.runs::<T>(mean)?, RunLength::new(self.queue)?);
        let mut values = self.queue.zeros(self.len)?;
        let mut lengths = self.queue.zeros::<u32>(self.len)?;
        let count = plan.encode(&keys, &mut values, &mut lengths)?;
        check_kept(self.queue, &name, &keys, IS_HEAD, values.slice(..count)?)?;

        // The lengths must add up to the end of each run.
        Scan::sum(self.queue)?.inclusive_in_place(&mut lengths)?;
        let misplaced = format!("key(x - 1) != y || (x < {} && key(x) == y)", self.len);
        let runs = (lengths.slice(..count)?, values.slice(..count)?);
        ensure!(count_where(self.queue, runs, &keys, &misplaced)? == 0, "{name} is wrong");

        let bytes = size_of::<T>() * (self.len + count) + 4 * count;
        self.time(&name, bytes, || plan.encode(&keys, &mut values, &mut lengths))
    }
}

/// Fails unless `output` is the elements of `input`, also known as `key`, that meet `condition`.
fn check_kept<T: Number>(
    queue: &Queue,
    name: &str,
    input: &Buffer<T>,
    condition: &str,
    output: View<T>,
) -> Result<()> {
    let (mut flags, mut ranks) =
        (queue.zeros::<u8>(input.len())?, queue.zeros::<u32>(input.len())?);
    let flag = Map::new(queue, format!("key(i) == x && ({condition})"))?;
    flag.with("key", input).run(input, &mut flags)?;
    let count = Scan::sum(queue)?.exclusive_with_total(&flags, &mut ranks)?;
    ensure!(count as usize == output.len(), "{name} has the wrong count");
    let misplaced = Reduce::new(queue, Op::<u64>::sum().map("y && output(z) != x"))?;
    ensure!(misplaced.with("output", output).run((input, &flags, &ranks))? == 0, "{name} is wrong");
    Ok(())
}
