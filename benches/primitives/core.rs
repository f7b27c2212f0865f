//! Reductions, scans, `VecAdd` and `OddEvenSort`.
//!
//! A row is `work` or `work/variant`. `odd` has 3 more elements, and `unaligned` reads a view that
//! starts at element 1 into an output that starts at 0.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use clprims::*;

use crate::harness::Bench;
use crate::keys::{check_sorted, count_where, generate};

const F32_BOUND: f64 = 1.0 / (1 << 18) as f64;
/// Each float is the integer beside it over this, exactly.
const SCALE: f64 = (1 << 24) as f64;

struct Case<'a> {
    bench: &'a Bench,
    variant: &'a str,
    integers: View<'a, u32>,
    floats: View<'a, f32>,
    /// The integers' exact inclusive sums, which the rest is checked against.
    sums: Buffer<u64>,
}

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    if !["sum", "min-max", "stats", "scan", "vec-add"].iter().any(|work| bench.wants_any(work)) {
        return Ok(());
    }
    let (bench, queue) = (&*bench, &bench.queue);
    let integers = generate::<u32>(queue, len + 3, "r >> 40")?;
    let floats = generate::<f32>(queue, len + 3, "(r >> 40) * 0x1p-24f")?;
    let case = |variant, range: Range<usize>| -> Result<Case> {
        let (integers, floats) = (integers.slice(range.clone())?, floats.slice(range)?);
        let mut sums = queue.zeros(integers.len())?;
        Scan::sum(queue)?.inclusive(&integers, &mut sums)?;
        let right = count_where(queue, &integers, &sums, "key(i) - x == (i ? key(i - 1) : 0)")?;
        ensure!(right == sums.len(), "the exact sums are wrong");
        Ok(Case { bench, variant, integers, floats, sums })
    };
    for (variant, range) in [("", 0..len), ("/odd", 0..len + 3), ("/unaligned", 1..len + 1)] {
        let case = case(variant, range)?;
        case.reductions(queue)?;
        case.scans(queue)?;
        case.vec_add()?;
    }
    if queue.family() == Family::Nvidia {
        let plain = Queue::builder(queue.device()).family(Family::Gpu).build()?;
        let case = case("/gpu-family", 0..len)?;
        case.reductions(&plain)?;
        case.scans(&plain)?;
    }
    Ok(())
}

fn is_close(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= F32_BOUND * expected
}

impl Case<'_> {
    fn wanted(&self, work: &str) -> Option<String> {
        Some(format!("{work}{}", self.variant)).filter(|name| self.bench.wants(name))
    }

    fn reductions(&self, queue: &Queue) -> Result<()> {
        let Self { bench, integers, floats, .. } = self;
        let len = floats.len();
        let (size, total) = ((len, 4 * len), self.sums.get(len - 1)?);
        if let Some(name) = self.wanted("sum-f32") {
            let plan = Reduce::sum(queue)?;
            ensure!(is_close(plan.run(floats)?.into(), total as f64 / SCALE), "{name} is wrong");
            bench.time(queue, &name, size, || plan.run(floats))?;
        }
        if let Some(name) = self.wanted("sum-u32") {
            let plan = Reduce::sum(queue)?;
            ensure!(plan.run(integers)? == total, "{name} is wrong");
            bench.time(queue, &name, size, || plan.run(integers))?;
        }
        if let Some(name) = self.wanted("min-max-f32") {
            let plan = MinMax::new(queue)?;
            let found = plan.run(floats)?.context("no extremes")?;
            let refutes = "(i < at.x ? x <= ends.x : i == at.x ? x != ends.x : x < ends.x)
                || (i < at.y ? x >= ends.y : i == at.y ? x != ends.y : x > ends.y)";
            let refutations = Reduce::new(queue, Op::<u64>::sum().map(refutes))?
                .with("ends", [found.min, found.max])
                .with("at", [found.argmin as u64, found.argmax as u64]);
            ensure!(found.argmin.max(found.argmax) < len, "{name} is wrong");
            ensure!(refutations.run(floats)? == 0, "{name} is wrong");
            bench.time(queue, &name, size, || plan.run(floats))?;
        }
        if let Some(name) = self.wanted("stats-f32") {
            let (plan, mean) = (Stats::new(queue)?, total as f64 / SCALE / len as f64);
            let found = plan.run(floats)?.context("no summary")?;
            let squares = Reduce::new(queue, Op::<f32>::sum().map("(x - mean) * (x - mean)"))?;
            let variance = f64::from(squares.with("mean", mean as f32).run(floats)?) / len as f64;
            ensure!(is_close(found.mean, mean), "{name} is wrong");
            ensure!(is_close(found.std_dev(0), variance.sqrt()), "{name} is wrong");
            bench.time(queue, &name, size, || plan.run(floats))?;
        }
        Ok(())
    }

    fn scans(&self, queue: &Queue) -> Result<()> {
        let near = "abs_diff((ulong)(x * 0x1p24f), before) <= before >> 18";
        self.scan(queue, "scan-f32", &self.floats, near)?;
        self.scan(queue, "scan-u32", &self.integers, "x == (uint)before")
    }

    /// `is_right` judges an output `x` by the exact sum `before` it.
    fn scan<T: Number>(
        &self,
        queue: &Queue,
        work: &str,
        input: &View<T>,
        is_right: &str,
    ) -> Result<()> {
        let Some(name) = self.wanted(work) else { return Ok(()) };
        let (plan, len) = (Scan::<T>::sum(queue)?, input.len());
        let (mut first, mut output) = (queue.zeros(len)?, queue.zeros(len)?);
        plan.exclusive(input, &mut first)?;
        self.bench.time(queue, &name, (len, 2 * len * size_of::<T>()), || {
            plan.exclusive(input, &mut output).and_then(|()| queue.finish())
        })?;
        let is_right = format!("ulong before = i ? key(i - 1) : 0; return {is_right};");
        let queue = &self.bench.queue;
        ensure!(count_where(queue, &output, &self.sums, &is_right)? == len, "{name} is wrong");
        let repeated = count_where(queue, &output, &first, "x == key(i)")?;
        ensure!(repeated == len, "{name} does not repeat its bits");
        Ok(())
    }

    fn vec_add(&self) -> Result<()> {
        let Some(name) = self.wanted("vec-add-f32") else { return Ok(()) };
        let (queue, a, len) = (&self.bench.queue, &self.floats, self.floats.len());
        let (plan, b) = (VecAdd::new(queue)?, generate::<f32>(queue, len, "r % 1000")?);
        let mut output = queue.zeros(len)?;
        self.bench.time(queue, &name, (len, 12 * len), || {
            plan.run(a, &b, &mut output).and_then(|()| queue.finish())
        })?;
        let right =
            Reduce::new(queue, Op::<u64>::sum().map("x + y == z"))?.run((a, &b, &output))?;
        ensure!(right == len as u64, "{name} is wrong");
        Ok(())
    }
}

pub fn odd_even_sort(bench: &mut Bench) -> Result<()> {
    const NAME: &str = "odd-even-sort-f32";
    const LEN: usize = 1_873_106;
    if !bench.wants(NAME) {
        return Ok(());
    }
    bench.copy(LEN)?;
    let queue = &bench.queue;
    let (plan, shuffled) = (OddEvenSort::new(queue)?, generate::<f32>(queue, LEN, "(int)r")?);
    let mut data = queue.zeros(LEN)?;
    let restore = |data: &mut Buffer<f32>| queue.copy(&shuffled, data);
    bench.time_after(queue, NAME, (LEN, 8 * LEN), &mut data, restore, |data| {
        plan.sort(data).and_then(|()| queue.finish())
    })?;
    ensure!(reference::is_sorted(&data.to_vec()?), "{NAME} is wrong");
    check_sorted(queue, NAME, &data, &shuffled)
}
