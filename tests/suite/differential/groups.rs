//! The calls that end in `_each`. A plan keeps to one call and one kind of group.

use clprims::reference::Layout;
use clprims::*;

use super::case::{Case, at, is_nan, is_within, taken, typed};
use super::folds::{Folded, assert_within, sums};
use super::slot::Slot;
use super::{Check, Setup};

/// Groups of the case's length, or a little less.
struct Grouping<I> {
    len: usize,
    layout: Layout,
    offsets: Slot<I>,
}

impl<I: IndexType + Offset> Grouping<I> {
    /// Of kinds 0 to 3, the last are windows.
    fn new(case: &mut Case, kind: u8) -> Self {
        let width = case.up_to(case.len).max(1);
        Self::of_width(case, kind, width)
    }

    fn of_width(case: &mut Case, kind: u8, width: usize) -> Self {
        let offsets = case.offsets();
        let (len, layout) = match kind {
            0 => (case.len / width * width, Layout::Rows(width)),
            1 => (case.len / width * width, Layout::Columns(width)),
            2 => (case.len, Layout::Segments(offsets.clone())),
            // The reference takes each window by itself.
            _ => (case.len.min(width + (1 << 18) / width), Layout::Windows(width)),
        };
        Self { len, layout, offsets: case.slot(&typed(&offsets)) }
    }

    fn with<R>(&self, call: impl FnOnce(&Groups) -> Result<R>) -> Result<R> {
        match self.layout {
            Layout::Rows(width) => call(&Groups::rows(width)),
            Layout::Columns(width) => call(&Groups::columns(width)),
            Layout::Segments(_) => call(&Groups::segments::<I>(&*self.offsets.input())),
            Layout::Windows(len) => call(&Groups::windows(len)),
        }
    }

    /// What `call` writes to an output of `len`.
    fn run<T: Element, A: Element>(
        &self,
        case: &mut Case,
        (data, len): (&[T], usize),
        call: impl FnOnce(&dyn Input<T>, &Groups, &mut dyn Output<A>) -> Result<()>,
    ) -> Result<Vec<A>> {
        let (input, mut output) = (case.slot(data), case.room(len));
        self.with(|groups| call(&*input.input(), groups, &mut *output.output()))?;
        Ok(output.front(len))
    }

    /// Those of an output for each element that are in a group.
    fn covered<'a, A>(&self, all: &'a [A]) -> &'a [A] {
        match &self.layout {
            Layout::Segments(offsets) => &all[offsets[0]..offsets[offsets.len() - 1]],
            _ => all,
        }
    }
}

#[track_caller]
fn assert_tied<T: Number>(found: &[T], expected: &[T]) {
    let wrong = found.iter().zip(expected).position(|(&a, &b)| !is_within(a, [b; 2]));
    assert_eq!(
        (wrong.map(|at| (at, found[at], expected[at])), found.len()),
        (None, expected.len())
    );
}

/// Each of `found` is a deviation to this `power`.
#[track_caller]
fn assert_deviations(found: &[f32], summaries: &[GroupSummary], power: i32) {
    for (&found, summary) in found.iter().zip(summaries) {
        let allowed = 1e-5 * summary.std_dev(0).max(1e-7 * summary.mean.abs());
        let ends = [-allowed, allowed].map(|error| summary.std_dev(0) + error);
        let bounds = ends.map(|end| (end.signum() * end.abs().powi(power)) as f32);
        assert!(is_within(found, bounds), "{found} for {summary:?}");
    }
}

#[track_caller]
fn assert_means(found: &[f32], summaries: &[GroupSummary]) {
    for (&found, summary) in found.iter().zip(summaries) {
        // The bound on a sum: the mean magnitude is no more than these two together.
        let allowed = (summary.mean.abs() + summary.std_dev(0)) / f64::from(1 << 18);
        let bounds = [-allowed, allowed].map(|error| (summary.mean + error) as f32);
        assert!(is_within(found, bounds), "{found} for {summary:?}");
    }
}

/// Sums and running sums, which a CPU takes in vectors, of some of `values`.
pub fn check_sums<T: Number, A: Number + Folded + Holds<T>, I: IndexType + Offset>(
    case: &mut Case,
    (values, kind): (&[T], u8),
    (reduce, skips_nan): (&Reduce<T, A>, bool),
    scan: &Scan<T, A>,
) -> Result<()> {
    // A row of one vector has a path of its own.
    let width = if case.rng.u8(..4) == 0 { 16 } else { case.up_to(case.len).max(1) };
    let by = Grouping::<I>::of_width(case, kind, width);
    let (data, count) = (&values[..by.len], by.with(|groups| groups.count(by.len))?);
    let found = by.run(case, (data, count), |x, groups, out| reduce.run_each(x, groups, out))?;
    let twin = |group: &[T]| sums(&taken(group, skips_nan)).pop().unwrap();
    assert_within(&found, &reference::reduce_each(data, &by.layout, twin)?);
    if matches!(by.layout, Layout::Windows(_)) {
        return Ok(());
    }
    let is_inclusive = case.rng.bool();
    let found = by.run(case, (data, by.len), |x, groups, out| match is_inclusive {
        true => scan.inclusive_each(x, groups, out),
        false => scan.exclusive_each(x, groups, out),
    })?;
    let twin = |group: &[T]| sums(group)[usize::from(is_inclusive)..][..group.len()].to_vec();
    assert_within(by.covered(&found), &reference::list_each(data, &by.layout, twin)?);
    Ok(())
}

pub fn statistics<T: Number, I: IndexType + Offset>(setup: &mut Setup) -> Result<Check> {
    let (queue, kind, call) = (setup.queue.clone(), setup.rng.u8(..4), setup.rng.u8(..6));
    let (least, skips_least) = setup.maybe(Reduce::<T>::min(&queue), Reduce::skip_nan)?;
    let (places, skips_places) = setup.maybe(MinMax::<T>::new(&queue), MinMax::skip_nan)?;
    let (stats, skips_stats) = setup.maybe(Stats::<T>::new(&queue), Stats::skip_nan)?;
    let (ranks, skips_ranks) = setup.maybe(Quantiles::<T>::new(&queue), Quantiles::skip_nan)?;
    let (ranks, is_other) = (ranks.method(QuantileMethod::Nearest), setup.rng.bool());
    Ok(Box::new(move |case| {
        let by = Grouping::<I>::new(case, kind);
        let data =
            if call >= 4 { case.amounts::<T>(by.len, &[f64::NAN]) } else { case.keys(by.len) };
        let job = (&data[..], by.with(|groups| groups.count(by.len))?);
        if call == 0 {
            let found = by.run(case, job, |x, groups, out| least.run_each(x, groups, out))?;
            let twin = |group: &[T]| reference::min(&taken(group, skips_least));
            assert_tied(&found, &reference::reduce_each(&data, &by.layout, twin)?);
        } else if call == 1 {
            let found = by.run(case, job, |x, groups, out| match is_other {
                true => places.argmax_each(x, groups, out),
                false => places.argmin_each(x, groups, out),
            })?;
            let twin = |group: &[T]| {
                let kept = reference::select_indices(group, |x, _| !(skips_places && is_nan(x)));
                let place = |e: Extremes<T>| kept[if is_other { e.argmax } else { e.argmin }];
                reference::min_max(&at(group, &kept)).map_or(u32::MAX, |e| place(e) as u32)
            };
            assert_tied(&found, &reference::reduce_each(&data, &by.layout, twin)?);
        } else if call == 2 {
            let found = by.run(case, job, |x, groups, out| match is_other {
                true => places.max_each(x, groups, out),
                false => places.min_each(x, groups, out),
            })?;
            let extreme = if is_other { reference::max } else { reference::min };
            let twin = |group: &[T]| {
                let kept = taken(group, skips_places);
                T::from(f64::NAN).filter(|_| kept.is_empty()).unwrap_or(extreme(&kept))
            };
            assert_tied(&found, &reference::reduce_each(&data, &by.layout, twin)?);
        } else if call == 3 {
            let q = case.rng.f64();
            let found = by.run(case, job, |x, groups, out| ranks.run_each(x, groups, q, out))?;
            // By way of `reference::quantiles`, which gives f64, a long integer would round twice.
            let twin = |group: &[T]| {
                let kept = taken(group, skips_ranks);
                let rank = (q * kept.len().saturating_sub(1) as f64).round_ties_even() as usize;
                reference::nth(&kept, &[rank]).map_or(f32::NAN, |found| found[0].to_f32().unwrap())
            };
            assert_tied(&found, &reference::reduce_each(&data, &by.layout, twin)?);
        } else {
            let twin = |group: &[T]| {
                reference::stats(&taken(group, skips_stats))
                    .map(GroupSummary::from)
                    .unwrap_or_default()
            };
            let (summaries, count) = (reference::reduce_each(&data, &by.layout, twin)?, job.1);
            match (call, is_other) {
                (4, _) => {
                    let found =
                        by.run(case, job, |x, by, out| stats.std_dev_each(x, by, 0, out))?;
                    assert_deviations(&found, &summaries, 1);
                }
                (_, false) => {
                    let means = by.run(case, job, |x, by, out| stats.mean_each(x, by, out))?;
                    assert_means(&means, &summaries);
                }
                (_, true) => {
                    let both = by.run(case, (job.0, 2 * count), |x, groups, out| {
                        stats.variance_and_mean_each(x, groups, 0, out)
                    })?;
                    assert_deviations(&both[..count], &summaries, 2);
                    assert_means(&both[count..], &summaries);
                }
            }
        }
        Ok(())
    }))
}

pub fn lists<T: Number, I: IndexType + Offset>(setup: &mut Setup) -> Result<Check> {
    let (queue, kind, call) = (setup.queue.clone(), setup.rng.u8(..3), setup.rng.u8(..4));
    let (scan, best) =
        (setup.sized(Scan::new(&queue, Op::<T>::max()))?, setup.sized(TopK::new(&queue))?);
    let (sort, descending) =
        setup.maybe(SegmentedSort::<T>::new(&queue), SegmentedSort::descending)?;
    let is_other = setup.rng.bool();
    Ok(Box::new(move |case| {
        let by = Grouping::<I>::new(case, kind);
        let data = case.keys::<T>(by.len);
        let (job, order) =
            ((&data[..], by.len), |x: &[T]| reference::radix_argsort(x, 0..64, descending));
        if call == 0 {
            let found = by.run(case, job, |x, groups, out| match is_other {
                true => scan.exclusive_each(x, groups, out),
                false => scan.inclusive_each(x, groups, out),
            })?;
            let (lowest, max) = (reference::max(&[]), |a, b| reference::max(&[a, b]));
            let twin = |x: &[T]| match is_other {
                true => reference::exclusive_scan(x, lowest, max),
                false => reference::inclusive_scan(x, lowest, max),
            };
            assert_tied(by.covered(&found), &reference::list_each(&data, &by.layout, twin)?);
        } else if call == 1 {
            let found = by.run(case, job, |x, groups, out| sort.sort_each(x, groups, out))?;
            let expected = reference::list_each(&data, &by.layout, |x| at(x, &order(x)))?;
            assert_tied(by.covered(&found), &expected);
        } else if call == 2 {
            let found = by.run(case, job, |x, groups, out| sort.argsort_each(x, groups, out))?;
            assert_tied(
                by.covered(&found),
                &typed(&reference::list_each(&data, &by.layout, order)?),
            );
        } else {
            let k = case.up_to(300);
            let first = if is_other { reference::largest } else { reference::smallest };
            let twin = |x: &[T]| first(x, k.min(x.len())).unwrap();
            let places = reference::list_each(&data, &by.layout, |x| twin(x).1)?;
            let mut values = case.room(places.len());
            let found = by.run(case, (&data, places.len()), |x, groups, out| {
                let values = &mut *values.output();
                match is_other {
                    true => best.largest_each(x, groups, k, values, out).map(drop),
                    false => best.smallest_each(x, groups, k, values, out).map(drop),
                }
            })?;
            assert_tied(&found, &typed(&places));
            values.expect(&reference::list_each(&data, &by.layout, |x| twin(x).0)?);
        }
        Ok(())
    }))
}
