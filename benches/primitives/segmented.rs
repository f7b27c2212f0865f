//! Work on segments and runs of keys, checked against the differences of a plain scan.

use anyhow::{Result, ensure};
use clprims::*;

use crate::harness::Bench;
use crate::keys::generate;

const LENGTHS: [(&str, usize); 3] = [("/8", 8), ("/1024", 1 << 10), ("/2^20", 1 << 20)];

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    let works = ["reduce-by-key", "scan-by-key", "segment-sum", "segment-scan", "segment-stats"];
    if !works.iter().any(|work| bench.wants_any(work)) {
        return Ok(());
    }
    let data = Data::new(&bench.queue, len)?;
    Rows { bench, queue: &bench.queue, suffix: "", data: &data }.run()?;
    if bench.queue.family() == Family::Nvidia {
        let plain = Queue::builder(bench.queue.device()).family(Family::Gpu).build()?;
        Rows { bench, queue: &plain, suffix: "/gpu", data: &data }.run()?;
    }
    Ok(())
}

pub struct Data {
    /// Whole numbers below 8.
    values: Buffer<f32>,
    /// Their exact sums before each index, the length included.
    prefixes: Buffer<u32>,
}

impl Data {
    pub fn new(queue: &Queue, len: usize) -> Result<Self> {
        let mut prefixes = generate(queue, len + 1, "r % 8")?;
        Scan::sum(queue)?.exclusive_in_place(&mut prefixes)?;
        Ok(Self { values: generate(queue, len, "r % 8")?, prefixes })
    }
}

/// Runs of any length below twice a mean, as keys and as offsets.
struct Runs {
    keys: Buffer<u32>,
    offsets: Buffer<u32>,
}

impl Runs {
    fn new(queue: &Queue, len: usize, mean: usize) -> Result<Self> {
        let (mut keys, mut offsets) = (queue.zeros(len)?, queue.zeros(len / mean + 1)?);
        let start = "k * mean + (k * 2654435761u >> 12) % mean";
        let key = Map::new(queue, format!("uint k = i / mean; return k - (i < {start});"))?;
        key.with("mean", mean as u32).run((), &mut keys)?;
        let offset = Map::new(queue, format!("uint k = i; return min({start}, len);"))?;
        offset.with("mean", mean as u32).with("len", len as u32).run((), &mut offsets)?;
        Ok(Self { keys, offsets })
    }
}

pub struct Rows<'a> {
    pub bench: &'a Bench,
    pub queue: &'a Queue,
    pub suffix: &'a str,
    pub data: &'a Data,
}

impl Rows<'_> {
    pub fn run(&self) -> Result<()> {
        let len = self.data.values.len();
        for (variant, length) in LENGTHS.into_iter().filter(|&(_, length)| length <= len) {
            let offsets = || self.offsets(len / length, "i * a", [length, 0]);
            self.sums(variant, offsets)?;
            self.stats(variant, offsets)?;
        }
        let tiny = (len / 8).min(1 << 20);
        let around_giant = "i <= a / 2 ? 4 * i : b - 4 * (a + 1 - i)";
        self.sums("/giant", || self.offsets(tiny + 1, around_giant, [tiny, len]))?;
        // Segments of 16, with a streak of empty ones in the middle.
        let (full, empty) = (len / 16, len / 64);
        let around_streak = "16 * (i <= a / 2 ? i : max(i, a / 2 + b) - b)";
        self.sums("/empty", || self.offsets(full + empty, around_streak, [full, empty]))?;
        for (variant, mean) in LENGTHS.into_iter().chain([("/1", 1)]) {
            if mean <= len {
                self.reduce_by_key(variant, mean)?;
                self.scans(variant, mean)?;
            }
        }
        Ok(())
    }

    fn name(&self, work: &str, variant: &str) -> Option<String> {
        Some(format!("{work}{variant}{}", self.suffix)).filter(|name| self.bench.wants(name))
    }

    fn offsets(&self, segments: usize, offset: &str, [a, b]: [usize; 2]) -> Result<Buffer<u32>> {
        let mut offsets = self.bench.queue.zeros(segments + 1)?;
        let map = Map::new(&self.bench.queue, format!("0 * (a + b) + ({offset})"))?;
        map.with("a", a as u64).with("b", b as u64).run((), &mut offsets)?;
        Ok(offsets)
    }

    fn time(
        &self,
        name: &str,
        bytes: usize,
        mut work: impl FnMut() -> Result<(), Error>,
    ) -> Result<()> {
        let size = (self.data.values.len(), bytes);
        self.bench.time(self.queue, name, size, || work().and_then(|()| self.queue.finish()))
    }

    /// Fails unless `found` is everywhere close to the sum of the values in `from..to`.
    fn check<T: Elements>(
        &self,
        name: &str,
        results: impl Inputs<T>,
        offsets: &Buffer<u32>,
        [found, from, to]: [&str; 3],
    ) -> Result<()> {
        let is_wrong = format!(
            "float sum = prefix({to}) - prefix({from});
            return !(fabs({found} - sum) <= 2e-6f * sum);"
        );
        let wrong = Reduce::new(&self.bench.queue, Op::<u64>::sum().map(is_wrong))?;
        let wrong = wrong.with("prefix", &self.data.prefixes).with("offset", offsets);
        ensure!(wrong.run(results)? == 0, "{name} is wrong");
        Ok(())
    }

    fn sums(&self, variant: &str, offsets: impl Fn() -> Result<Buffer<u32>>) -> Result<()> {
        let Some(name) = self.name("segment-sum", variant) else { return Ok(()) };
        let (values, offsets) = (&self.data.values, offsets()?);
        let mut sums = generate::<f32>(&self.bench.queue, offsets.len() - 1, "NAN")?;
        let plan = SegmentedReduce::new(self.queue, Op::sum())?;
        let bytes = 4 * values.len() + 8 * sums.len();
        self.time(&name, bytes, || plan.run(values, &offsets, &mut sums))?;
        self.check(&name, &sums, &offsets, ["x", "offset(i)", "offset(i + 1)"])
    }

    fn stats(&self, variant: &str, offsets: impl Fn() -> Result<Buffer<u32>>) -> Result<()> {
        let Some(name) = self.name("segment-stats", variant) else { return Ok(()) };
        let (values, offsets) = (&self.data.values, offsets()?);
        let mut table = self.queue.zeros::<GroupSummary>(offsets.len() - 1)?;
        let plan = SegmentedReduce::stats(self.queue)?;
        let bytes = 4 * values.len() + (4 + size_of::<GroupSummary>()) * table.len();
        self.time(&name, bytes, || plan.run(values, &offsets, &mut table))?;
        // Not every device can read the table, so the host checks a sample of its rows.
        for row in (0..table.len()).step_by(table.len().div_ceil(7)) {
            let ends = offsets.slice(row..row + 2)?.to_vec()?;
            let segment = values.slice(ends[0] as usize..ends[1] as usize)?.to_vec()?;
            let expected = reference::stats(&segment).map(GroupSummary::from).unwrap_or_default();
            let found = table.get(row)?;
            let errors = [found.mean - expected.mean, found.std_dev(0) - expected.std_dev(0)];
            let close = errors.iter().all(|error| error.abs() <= 1e-5 * expected.std_dev(0));
            let exact = |row: GroupSummary| (row.count, row.min, row.max);
            ensure!(close && exact(found) == exact(expected), "{name} is wrong");
        }
        Ok(())
    }

    fn reduce_by_key(&self, variant: &str, mean: usize) -> Result<()> {
        let Some(name) = self.name("reduce-by-key", variant) else { return Ok(()) };
        let (values, queue) = (&self.data.values, &self.bench.queue);
        let Runs { keys, offsets } = Runs::new(queue, values.len(), mean)?;
        let runs = offsets.len() - 1;
        let (mut run_keys, mut sums) = (queue.zeros::<u32>(runs)?, queue.zeros::<f32>(runs)?);
        let (plan, mut count) = (ReduceByKey::new(self.queue, Op::sum())?, 0);
        self.bench.time(self.queue, &name, (values.len(), 8 * (values.len() + runs)), || {
            plan.run(&keys, values, &mut run_keys, &mut sums).map(|found| count = found)
        })?;
        ensure!(count == runs, "{name} is wrong");
        let found = "(y == i ? x : NAN)";
        self.check(&name, (&sums, &run_keys), &offsets, [found, "offset(i)", "offset(i + 1)"])
    }

    fn scans(&self, variant: &str, mean: usize) -> Result<()> {
        let (values, queue) = (&self.data.values, &self.bench.queue);
        for (work, by_key) in [("scan-by-key", true), ("segment-scan", false)] {
            let Some(name) = self.name(work, variant) else { continue };
            let Runs { keys, offsets } = Runs::new(queue, values.len(), mean)?;
            let mut sums = queue.zeros::<f32>(values.len())?;
            if by_key {
                let plan = ScanByKey::new(self.queue, Op::sum())?;
                self.time(&name, 12 * values.len(), || plan.inclusive(&keys, values, &mut sums))?;
            } else {
                let plan = SegmentedScan::new(self.queue, Op::sum())?;
                let bytes = 8 * values.len() + 4 * offsets.len();
                self.time(&name, bytes, || plan.inclusive(values, &offsets, &mut sums))?;
            }
            self.check(&name, (&sums, &keys), &offsets, ["x", "offset(y)", "i + 1"])?;
        }
        Ok(())
    }
}
