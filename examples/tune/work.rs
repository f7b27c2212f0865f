//! For each kind of work, one call that stands for it, and that call's reference.

use anyhow::{Context, Result};
use clap::ValueEnum;
use clprims::*;

use crate::data::{BINS, Data};
use crate::siblings::{self, Call};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Work {
    Reduce,
    Stats,
    Scan,
    VecAdd,
    Map,
    Gather,
    Scatter,
    OddEvenSort,
    RadixSort,
    RadixSortPairs,
    MergeSort,
    Search,
    Quantiles,
    Select,
    SegmentedReduce,
    SegmentedStats,
    SegmentedSort,
    Histogram,
    ExactSum,
}

/// Both calls write the same outputs.
pub struct Job<T> {
    pub queue: Queue,
    pub run: Call<T>,
    pub reference: fn(&mut Data<T>) -> Result<()>,
    /// Other calls that have the same shape, and must not get slower.
    pub siblings: Vec<Call<T>>,
}

fn job<T, P: Plan + 'static>(
    queue: &Queue,
    plan: P,
    run: fn(&P, &mut Data<T>) -> Result<()>,
    reference: fn(&mut Data<T>) -> Result<()>,
) -> Result<Job<T>>
where
    T: 'static,
{
    plan.prepare()?;
    Ok(Job {
        queue: queue.clone(),
        run: Box::new(move |data| run(&plan, data)),
        reference,
        siblings: Vec::new(),
    })
}

/// All work but `ExactSum`.
pub fn on_numbers<T: Number + Summable + Holds<T>>(work: Work, queue: &Queue) -> Result<Job<T>> {
    let siblings = match work {
        Work::Reduce => siblings::of_reduce(queue)?,
        Work::VecAdd => siblings::of_vec_add(queue)?,
        Work::Map => siblings::of_map(queue)?,
        Work::Gather => siblings::of_gather(queue)?,
        Work::RadixSortPairs => siblings::of_radix_sort_pairs(queue)?,
        Work::MergeSort => siblings::of_merge_sort(queue)?,
        Work::Search => siblings::of_search(queue)?,
        Work::Quantiles => siblings::of_quantiles(queue)?,
        Work::Select => siblings::of_select(queue)?,
        Work::SegmentedReduce => siblings::of_segmented_reduce(queue)?,
        Work::SegmentedStats => siblings::of_segmented_stats(queue)?,
        Work::Histogram => siblings::of_histogram(queue)?,
        _ => Vec::new(),
    };
    Ok(Job { siblings, ..main_call(work, queue)? })
}

fn main_call<T: Number + Holds<T>>(work: Work, queue: &Queue) -> Result<Job<T>> {
    match work {
        Work::Reduce => job(
            queue,
            Reduce::<T>::new(queue, Op::sum())?,
            |plan, d| Ok(plan.run_into(&d.steps, d.out.slice_mut(..1)?)?),
            |d| d.put(&[total(&d.steps.to_vec()?)]),
        ),
        Work::Stats => job(
            queue,
            Stats::<T>::new(queue)?,
            |plan, d| d.put_summaries(&[plan.run(&d.keys)?.context("no data")?.into()]),
            |d| d.put_summaries(&[summary(&d.keys.to_vec()?)]),
        ),
        Work::Scan => job(
            queue,
            Scan::<T>::sum(queue)?,
            |plan, d| Ok(plan.inclusive(&d.steps, &mut d.out)?),
            |d| d.put(&reference::inclusive_sum::<T, T>(&d.steps.to_vec()?)),
        ),
        Work::VecAdd => job(
            queue,
            VecAdd::<T>::new(queue)?,
            |plan, d| Ok(plan.run(&d.keys, &d.steps, &mut d.out)?),
            |d| d.put(&reference::vec_add(&d.keys.to_vec()?, &d.steps.to_vec()?)?),
        ),
        Work::Map => job(
            queue,
            Map::<T, u8>::new(queue, "x == 1")?,
            |plan, d| Ok(plan.run(&d.steps, &mut d.out_bytes)?),
            |d| {
                let ones = reference::map(d.steps.to_vec()?, |x, _| u8::from(x.is_one()));
                Ok(d.queue.copy(&ones, &mut d.out_bytes)?)
            },
        ),
        Work::Gather => job(
            queue,
            Gather::<T>::new(queue)?,
            |plan, d| Ok(plan.run(&d.keys, &d.indices, &mut d.out)?),
            |d| d.put(&reference::gather(&d.keys.to_vec()?, &d.indices.to_vec()?)?),
        ),
        Work::Scatter => job(
            queue,
            Scatter::<T>::new(queue)?,
            |plan, d| Ok(plan.run(&d.keys, &d.indices, &mut d.out)?),
            |d| {
                let mut out = d.out.to_vec()?;
                reference::scatter(&d.keys.to_vec()?, &d.indices.to_vec()?, &mut out)?;
                d.put(&out)
            },
        ),
        Work::OddEvenSort => {
            job(queue, OddEvenSort::<T>::new(queue)?, |plan, d| Ok(plan.sort(&mut d.out)?), sort)
        }
        Work::RadixSort => {
            job(queue, RadixSort::<T>::new(queue)?, |plan, d| Ok(plan.sort(&mut d.out)?), sort)
        }
        Work::RadixSortPairs => {
            let plan = RadixSort::<T>::new(queue)?;
            plan.prepare_pairs::<u32>()?;
            let run = move |d: &mut Data<T>| Ok(plan.sort_pairs(&mut d.out, &mut d.out_indices)?);
            Ok(Job {
                queue: queue.clone(),
                run: Box::new(run),
                reference: sort_pairs,
                siblings: Vec::new(),
            })
        }
        Work::MergeSort => {
            job(queue, MergeSort::<T>::new(queue)?, |plan, d| Ok(plan.sort(&mut d.out)?), sort)
        }
        Work::Search => job(
            queue,
            Search::<T>::new(queue)?,
            |plan, d| Ok(plan.lower_bounds(&d.sorted, &d.keys, &mut d.out_indices)?),
            |d| {
                let (sorted, keys) = (d.sorted.to_vec()?, d.keys.to_vec()?);
                let bounds = reference::lower_bounds(&sorted, &keys, reference::is_less);
                let bounds = reference::map(bounds, |bound, _| bound as u32);
                Ok(d.queue.copy(&bounds, &mut d.out_indices)?)
            },
        ),
        Work::Quantiles => job(
            queue,
            Quantiles::<T>::new(queue)?,
            |plan, d| Ok(plan.nth_into(&d.keys, &[d.keys.len() / 2], d.out.slice_mut(..1)?)?),
            |d| d.put(&reference::nth(&d.keys.to_vec()?, &[d.keys.len() / 2])?),
        ),
        Work::Select => job(
            queue,
            Select::<T>::new(queue, "x != 0")?,
            |plan, d| Ok(plan.run_into(&d.steps, &mut d.out, d.out_counts.slice_mut(..1)?)?),
            |d| {
                let kept = reference::select(&d.steps.to_vec()?, |x, _| !x.is_zero());
                d.queue.fill(d.out_counts.slice_mut(..1)?, kept.len() as u64)?;
                d.put(&kept)
            },
        ),
        Work::SegmentedReduce => job(
            queue,
            SegmentedReduce::<T>::new(queue, Op::sum())?,
            |plan, d| {
                Ok(plan.run(&d.steps, &d.offsets, d.out.slice_mut(..d.offsets.len() - 1)?)?)
            },
            |d| {
                d.put(&reference::segmented_reduce(
                    &d.steps.to_vec()?,
                    &d.offsets.to_vec()?,
                    total,
                )?)
            },
        ),
        Work::SegmentedStats => job(
            queue,
            SegmentedReduce::<T, _>::stats(queue)?,
            |plan, d| Ok(plan.run(&d.keys, &d.offsets, &mut d.out_summaries)?),
            |d| {
                let (keys, offsets) = (d.keys.to_vec()?, d.offsets.to_vec()?);
                d.put_summaries(&reference::segmented_reduce(&keys, &offsets, summary)?)
            },
        ),
        Work::SegmentedSort => job(
            queue,
            SegmentedSort::<T>::new(queue)?,
            |plan, d| Ok(plan.sort(&mut d.out, &d.offsets)?),
            |d| {
                let keys = d.keys.to_vec()?;
                let order = reference::segmented_argsort(&keys, &d.offsets.to_vec()?, false)?;
                d.put(&reference::map(order, |index, _| keys[index]))
            },
        ),
        Work::Histogram => job(
            queue,
            Histogram::even(queue, BINS, T::zero()..=Data::top())?,
            |plan, d| Ok(plan.run(&d.keys, &mut d.out_counts)?),
            |d| {
                let bins = reference::Bins::even(BINS, T::zero()..=Data::top())?;
                let counts = reference::histogram(&d.keys.to_vec()?, &bins);
                Ok(d.queue.copy(&counts, &mut d.out_counts)?)
            },
        ),
        Work::ExactSum => anyhow::bail!("exact-sum needs `--type f32` or `--type f64`"),
    }
}

pub fn on_floats<T: Float + Summable + Holds<T>>(work: Work, queue: &Queue) -> Result<Job<T>> {
    match work {
        Work::ExactSum => job(
            queue,
            ExactSum::<T>::new(queue)?,
            |plan, d| d.put(&[plan.run(&d.keys)?]),
            |d| d.put(&[reference::exact_sum(&d.keys.to_vec()?)]),
        ),
        _ => on_numbers(work, queue),
    }
}

fn total<T: Number + Holds<T>>(values: &[T]) -> T {
    reference::inclusive_sum(values).pop().unwrap_or(T::zero())
}

fn summary<T: Number>(values: &[T]) -> GroupSummary {
    reference::stats(values).map(GroupSummary::from).unwrap_or_default()
}

fn sort<T: Number>(data: &mut Data<T>) -> Result<()> {
    let mut keys = data.keys.to_vec()?;
    reference::merge_sort(&mut keys, reference::is_less);
    data.put(&keys)
}

fn sort_pairs<T: Number>(data: &mut Data<T>) -> Result<()> {
    let (keys, values) = (data.keys.to_vec()?, data.indices.to_vec()?);
    let order = reference::radix_argsort(&keys, 0..8 * size_of::<T>() as u32, false);
    data.queue.copy(reference::map(order, |index, _| values[index]), &mut data.out_indices)?;
    sort(data)
}
