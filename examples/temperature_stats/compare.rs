//! `--compare`: the same figures by every method, side by side.
//!
//! Most work on the readings as `f32`, which every device has. Each uploads for itself, as a CPU
//! device would otherwise use the slice in place.

use std::time::Instant;

use anyhow::Result;
use clprims::*;

use crate::common::{device_times, milliseconds};
use crate::precision::allowed_error;

/// The most rows that the quadratic sorts are given.
const QUADRATIC_ROWS: usize = 20_000;

pub struct Variant {
    pub figure: &'static str,
    pub name: String,
    pub result: f64,
    pub agrees: bool,
    /// Upload, kernel and download; the CPU's time stands as the kernel's.
    pub milliseconds: [f64; 3],
}

/// The rows for one figure, which must all come within `tolerance` of `expected`.
struct Contest<'a> {
    queue: Option<&'a Queue>,
    variants: &'a mut Vec<Variant>,
    figure: &'static str,
    expected: f64,
    tolerance: f64,
}

impl Contest<'_> {
    fn add(&mut self, name: &str, result: f64, milliseconds: [f64; 3]) {
        let agrees = (result - self.expected).abs() <= self.tolerance;
        self.variants.push(Variant {
            figure: self.figure,
            name: name.into(),
            result,
            agrees,
            milliseconds,
        });
    }

    fn on_device(&mut self, name: &str, work: impl Fn(&Queue) -> Result<f64>) -> Result<()> {
        let Some(queue) = self.queue else { return Ok(()) };
        // The first run may compile, and allocates scratch.
        work(queue)?;
        queue.take_timings()?;
        let result = work(queue)?;
        self.add(name, result, device_times(&queue.take_timings()?));
        Ok(())
    }

    fn on_host(&mut self, name: &str, work: impl FnOnce() -> f64) {
        let started = Instant::now();
        let result = work();
        self.add(&format!("CPU {name}"), result, [0.0, milliseconds(started.elapsed()), 0.0]);
    }

    /// One reduction of `values` by each strategy; its results are in units of 1 / `scale`.
    fn reductions<T: Number, A: Number>(
        &mut self,
        (label, values, scale): (&str, &[T], f64),
        strategies: &[(&str, ReduceStrategy)],
        plan: fn(&Queue) -> clprims::Result<Reduce<T, A>>,
        twin: fn(&[T]) -> A,
    ) -> Result<()> {
        self.expected = twin(values).as_() / scale;
        for &(name, strategy) in strategies {
            self.on_device(&format!("{label}, {name}"), |queue| {
                Ok(plan(queue)?.strategy(strategy).run(queue.upload(values)?)?.as_() / scale)
            })?;
        }
        self.on_host(&format!("{label}, sequential"), || twin(values).as_() / scale);
        Ok(())
    }

    fn sort_on_device(
        &mut self,
        name: &str,
        values: &[f32],
        sort: impl Fn(&Queue, &mut Buffer<f32>) -> clprims::Result<()>,
    ) -> Result<()> {
        self.on_device(name, |queue| {
            let mut sorted = queue.upload(values)?;
            sort(queue, &mut sorted)?;
            Ok(median_if_sorted(&sorted.to_vec()?))
        })
    }

    fn sort_on_host(&mut self, name: &str, values: &[f32], sort: fn(&mut [f32])) {
        let mut sorted = values.to_vec();
        self.on_host(name, || {
            sort(&mut sorted);
            median_if_sorted(&sorted)
        });
    }
}

fn median_if_sorted(values: &[f32]) -> f64 {
    let middle = [values.len() / 2, (values.len() - 1) / 2].map(|index| f64::from(values[index]));
    if reference::is_sorted(values) { middle[0].midpoint(middle[1]) } else { f64::NAN }
}

fn median(values: &[f32]) -> f64 {
    reference::quantiles(values, &[0.5], QuantileMethod::Linear).map_or(f64::NAN, |found| found[0])
}

pub fn run(queue: Option<&Queue>, readings: &[f64], in_f64: bool) -> Result<Vec<Variant>> {
    let values = &Vec::from_iter(readings.iter().map(|&reading| reading as f32));
    let mut variants = Vec::new();
    let mut contest =
        Contest { queue, variants: &mut variants, figure: "", expected: 0.0, tolerance: 0.0 };
    reductions(&mut contest, values)?;
    if in_f64 {
        deviations(&mut contest, ("f64", readings, 1.0))?;
    }
    medians(&mut contest, values)?;
    Ok(variants)
}

fn reductions(contest: &mut Contest, values: &[f32]) -> Result<()> {
    // Rounded: truncating 4.1 × 100 would give 409.
    let hundredths: Vec<i32> = values.iter().map(|value| (value * 100.0).round() as i32).collect();
    let (floats, integers) = (("f32", values, 1.0), ("hundredths", &hundredths[..], 100.0));
    let all = [
        ("single launch", ReduceStrategy::SingleLaunch),
        ("multi-pass", ReduceStrategy::MultiPass),
        ("atomic", ReduceStrategy::Atomic),
    ];
    let for_floats = &all[..2];

    contest.figure = "sum";
    contest.tolerance = values.iter().map(|value| f64::from(value.abs())).sum::<f64>() / 262_144.0;
    contest.reductions(floats, for_floats, Reduce::sum, reference::sum)?;
    contest.tolerance = 0.0;
    contest.reductions(integers, &all, Reduce::sum, reference::sum)?;
    exact_sums(contest, values)?;
    contest.figure = "min";
    contest.reductions(floats, for_floats, Reduce::min, reference::min)?;
    contest.reductions(integers, &all, Reduce::min, reference::min)?;
    contest.figure = "max";
    contest.reductions(floats, for_floats, Reduce::max, reference::max)?;
    contest.reductions(integers, &all, Reduce::max, reference::max)?;

    contest.figure = "std dev";
    deviations(contest, floats)?;
    deviations(contest, integers)
}

fn exact_sums(contest: &mut Contest, values: &[f32]) -> Result<()> {
    (contest.expected, contest.tolerance) = (reference::exact_sum(values).into(), 0.0);
    contest.on_device("f32, ExactSum", |queue| {
        Ok(ExactSum::new(queue)?.run(queue.upload(values)?)?.into())
    })?;
    contest.on_host("f32, exact", || reference::exact_sum(values).into());
    // It is here to show how far a plain loop drifts, so no drift counts as wrong.
    contest.tolerance = f64::INFINITY;
    contest.on_host("f32, plain loop (drifts)", || values.iter().sum::<f32>().into());
    Ok(())
}

fn deviations<T: Number>(
    contest: &mut Contest,
    (label, values, scale): (&str, &[T], f64),
) -> Result<()> {
    let deviation =
        |summary: Option<Summary<T>>| summary.map_or(f64::NAN, |s| s.std_dev(0) / scale);
    contest.expected = deviation(reference::stats(values));
    contest.tolerance =
        reference::stats(values).map_or(0.0, |s| allowed_error(s.mean, s.std_dev(0))) / scale;
    contest.on_device(&format!("{label}, Stats"), |queue| {
        Ok(deviation(Stats::new(queue)?.run(queue.upload(values)?)?))
    })?;
    contest.on_host(&format!("{label}, sequential"), || deviation(reference::stats(values)));
    Ok(())
}

fn medians(contest: &mut Contest, values: &[f32]) -> Result<()> {
    (contest.figure, contest.expected, contest.tolerance) = ("median", median(values), 0.0);
    contest.on_device("Quantiles, by selection", |queue| {
        Ok(Quantiles::new(queue)?.run(queue.upload(values)?, &[0.5])?[0])
    })?;
    contest.on_host("selection", || median(values));
    contest
        .sort_on_device("radix sort", values, |queue, data| RadixSort::new(queue)?.sort(data))?;
    contest
        .sort_on_device("merge sort", values, |queue, data| MergeSort::new(queue)?.sort(data))?;
    contest.sort_on_host("std sort", values, |data| data.sort_unstable_by(f32::total_cmp));
    let name = "odd-even merge sort";
    contest.sort_on_device(name, values, |queue, data| OddEvenSort::new(queue)?.sort(data))?;
    contest.sort_on_host(name, values, reference::odd_even_merge_sort);

    let few = &values[..values.len().min(QUADRATIC_ROWS)];
    let name = format!("odd-even transposition (quadratic: first {} rows)", few.len());
    contest.expected = median(few);
    contest.sort_on_device(&name, few, |queue, data| {
        OddEvenSort::new(queue)?.strategy(OddEvenStrategy::Transposition).sort(data)
    })?;
    contest.sort_on_host(&name, few, reference::odd_even_transposition_sort);
    Ok(())
}
