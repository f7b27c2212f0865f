//! Reductions, extremes, moments and scans.

use super::*;

fn check_sums(queue: &Queue, shapes: &[Shape]) -> Result<()> {
    let (plan, rng) = (Reduce::<f32>::sum(queue)?, &mut Rng::with_seed(1));
    for shape in shapes {
        let mut data = numbers::<f32>(rng, shape.len);
        // None of these may leave a trace in a group that does not hold it.
        for (place, wild) in
            data.iter_mut().step_by(shape.len / 3 + 7).zip([1e30, f32::NAN, f32::INFINITY])
        {
            *place = wild;
        }
        let sums = || shape.per_group(queue, &data, |x, groups, out| plan.run_each(x, groups, out));
        let magnitude = |group: &[f32]| group.iter().map(|&x| f64::from(x.abs())).sum::<f64>();
        let expected = shape.each(&data, |group| (reference::sum(group), magnitude(group)));
        let found = sums();
        for (&found, (expected, magnitude)) in found.iter().zip(expected) {
            match expected.is_finite() {
                true => assert_sum(found, expected, magnitude, shape),
                false => assert_alike(&[found], &[expected], shape),
            }
        }
        assert_same(&sums(), &found, shape);
    }
    Ok(())
}

fn check_operand_order(queue: &Queue, shapes: &[Shape]) -> Result<()> {
    let (reduce, scan) = (Reduce::new(queue, affine())?, Scan::new(queue, affine())?);
    for shape in shapes {
        let data = affine_steps(&mut Rng::with_seed(2), shape.len);
        let found = shape.per_group(queue, &data, |x, groups, out| reduce.run_each(x, groups, out));
        assert_same(&found, &shape.each(&data, |x| reference::reduce(x, [1, 0], compose)), shape);
        if !shape.is_windows() {
            let found =
                shape.per_element(queue, &data, |x, by, out| scan.exclusive_each(x, by, out));
            let expected = shape.lists(&data, |x| reference::exclusive_scan(x, [1, 0], compose));
            assert_same(&found, &expected, shape);
        }
    }
    Ok(())
}

fn check_running_sums(queue: &Queue, shapes: &[Shape]) -> Result<()> {
    let (plan, rng) = (Scan::<f32>::sum(queue)?, &mut Rng::with_seed(3));
    for shape in shapes.iter().filter(|shape| !shape.is_windows()) {
        let data = Vec::from_iter((0..shape.len).map(|_| rng.f32() * f32::from(rng.bool())));
        let run = || shape.per_element(queue, &data, |x, by, out| plan.inclusive_each(x, by, out));
        let sums = run();
        assert_same(&run(), &sums, shape);
        let before = shape.per_element(queue, &data, |x, by, out| plan.exclusive_each(x, by, out));
        let expected = shape.lists(&data, reference::inclusive_sum::<f32, f32>);
        let terms = shape.lists(&data, |x| x.iter().copied().enumerate().collect());
        let back = if let Layout::Columns(width) = shape.layout { width } else { 1 };
        for (at, (place, term)) in terms.into_iter().enumerate() {
            let previous = if place == 0 { 0.0 } else { sums[at - back] };
            assert_sum(sums[at], expected[at], expected[at].into(), (shape, at));
            assert!(sums[at] >= previous && (term > 0.0 || sums[at] == previous), "{shape:?} {at}");
            assert_eq!(before[at], previous, "{shape:?} {at}");
        }
    }
    Ok(())
}

pub fn check_minima<T: Number>(queue: &Queue, shapes: &[Shape], skips: bool) -> Result<()> {
    let (plan, rng) = (MinMax::<T>::new(queue)?, &mut Rng::with_seed(4));
    let plan = if skips { plan.skip_nan() } else { plan };
    for shape in shapes {
        let data = awkward::<T>(rng, shape.len);
        let min = |group: &[T]| match without_nans(group, skips) {
            kept if kept.is_empty() && is_float::<T>() => T::from(f64::NAN).unwrap(),
            kept => reference::min(&kept),
        };
        let found = shape.per_group(queue, &data, |x, groups, out| plan.min_each(x, groups, out));
        assert_alike(&found, &shape.each(&data, min), shape);
    }
    Ok(())
}

pub fn check_argmax<T: Number>(queue: &Queue, shapes: &[Shape], skips: bool) -> Result<()> {
    let (plan, rng) = (MinMax::<T>::new(queue)?, &mut Rng::with_seed(5));
    let plan = if skips { plan.skip_nan() } else { plan };
    for shape in shapes {
        let data = awkward::<T>(rng, shape.len);
        let argmax = |group: &[T]| {
            let places = reference::select_indices(group, |x, _| !(skips && x.as_().is_nan()));
            let extremes = reference::min_max(&without_nans(group, skips));
            extremes.map_or(u32::MAX, |extremes| places[extremes.argmax] as u32)
        };
        let found = shape.per_group(queue, &data, |x, by, out| plan.argmax_each(x, by, out));
        assert_same(&found, &shape.each(&data, argmax), shape);
    }
    Ok(())
}

/// Whether `found` is within `allowed` of `expected`, once that is rounded to an `F`.
fn is_near<F: Float>(found: F, expected: f64, allowed: f64) -> bool {
    let rounding = if size_of::<F>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
    let found: f64 = found.as_();
    (expected.is_finite() && (found - expected).abs() <= allowed + rounding * expected.abs())
        || found == expected
        || (found.is_nan() && expected.is_nan())
}

pub fn check_moments<T: Number, F: Float>(
    queue: &Queue,
    shapes: &[Shape],
    skips: bool,
) -> Result<()> {
    let (plan, rng) = (Stats::<T>::new(queue)?, &mut Rng::with_seed(6));
    let plan = if skips { plan.skip_nan() } else { plan };
    for shape in shapes {
        let far = Vec::from_iter((0..shape.len).map(|_| T::from(10_000_000 + rng.u32(..4))));
        for data in [Some(awkward::<T>(rng, shape.len)), far.into_iter().collect()].iter().flatten()
        {
            let means: Vec<F> =
                shape.per_group(queue, data, |x, by, out| plan.mean_each(x, by, out));
            let deviations: Vec<F> =
                shape.per_group(queue, data, |x, by, out| plan.std_dev_each(x, by, 1, out));
            let summary = |group: &[T]| reference::stats(&without_nans(group, skips));
            for (at, summary) in shape.each(data, summary).into_iter().enumerate() {
                let summary = summary.map(GroupSummary::from).unwrap_or_default();
                let allowed = 1e-5 * summary.std_dev(0);
                let is_right = is_near(means[at], summary.mean, allowed.max(0.0))
                    && is_near(deviations[at], summary.std_dev(1), allowed);
                assert!(
                    is_right,
                    "{} and {} for {summary:?}: {shape:?}",
                    means[at], deviations[at]
                );
            }
        }
    }
    Ok(())
}

fn check_moments_repeat(queue: &Queue, shapes: &[Shape]) -> Result<()> {
    let (plan, rng) = (Stats::<f32>::new(queue)?, &mut Rng::with_seed(7));
    for shape in shapes {
        let data = numbers::<f32>(rng, shape.len);
        let moments = || -> [Vec<f32>; 2] {
            [
                shape.per_group(queue, &data, |x, by, out| plan.mean_each(x, by, out)),
                shape.per_group(queue, &data, |x, by, out| plan.std_dev_each(x, by, 1, out)),
            ]
        };
        assert_same(&moments().concat(), &moments().concat(), shape);
    }
    Ok(())
}

fn check_operators(queue: &Queue, shapes: &[Shape]) -> Result<()> {
    check_argmax::<f32>(queue, shapes, true)?;
    check_moments::<f32, f32>(queue, shapes, false)
}

on_tiny_tiles!(tiny_tiles_keep_the_order_of_operands, check_operand_order);
on_tiny_tiles!(tiny_tiles_keep_sums_from_falling, check_running_sums);
on_tuned_tiles!(sums_are_local_and_repeat, check_sums);
on_tuned_tiles!(running_sums_never_fall, check_running_sums);
on_tuned_tiles!(places_and_moments_match, check_operators);
on_tuned_tiles!(moments_repeat, check_moments_repeat);

#[test]
fn tiny_tiles_find_places_and_moments() -> Result<()> {
    check_operators(&tiny(Family::Nvidia).build()?, &short_shapes())
}

#[test]
fn other_types_and_nans_match() -> Result<()> {
    let (queue, shapes) = (queue(Family::Cpu), short_shapes());
    check_minima::<f32>(&queue, &shapes, true)?;
    check_minima::<i8>(&queue, &shapes, false)?;
    if has_fp64() {
        check_argmax::<f64>(&queue, &shapes, false)?;
        check_moments::<i64, f64>(&queue, &shapes, false)?;
    }
    check_moments::<f32, f32>(&queue, &shapes, true)?;
    let plain = builder(Family::Cpu).without_extensions().build()?;
    check_moments::<f32, f32>(&plain, &shapes, false)
}

#[test]
fn a_window_of_100_001_forgets_what_has_left_it() -> Result<()> {
    let (len, window) = (210_000, 100_001);
    let mut data = Vec::from_iter((0..len).map(|i| (i % 7) as f32));
    (data[0], data[1], data[len - 1]) = (f32::NAN, 1e30, f32::INFINITY);
    let sum_below = |end: usize| end / 7 * 21 + (end % 7) * (end % 7).saturating_sub(1) / 2;
    let exact = |first| (sum_below(first + window) - sum_below(first)) as f32;
    let mut expected = Vec::from_iter((0..=len - window).map(exact));
    (expected[0], expected[1], expected[len - window]) = (f32::NAN, 1e30, f32::INFINITY);
    for queue in queues() {
        let mut sums = vec![0.0; expected.len()];
        Reduce::<f32>::sum(&queue)?.run_each(&data, &Groups::windows(window), &mut sums)?;
        assert_alike(&sums, &expected, &queue);
    }
    Ok(())
}

#[test]
fn the_max_and_deviation_of_a_window_of_100_001_forget_too() -> Result<()> {
    let (len, window) = (210_000, 100_001);
    let mut data = Vec::from_iter((0..len).map(|i| -(i as f32)));
    (data[0], data[1], data[len - 1]) = (f32::NAN, 1e30, f32::INFINITY);
    let last = len - window;
    let highest = [&data[..last], &[f32::INFINITY]].concat();
    let of_ramp = reference::stats(&data[2..][..window]).unwrap().std_dev(0);
    let (groups, mut found) = (Groups::windows(window), vec![0f32; last + 1]);
    let queue = Queue::best()?;
    MinMax::<f32>::new(&queue)?.max_each(&data, &groups, &mut found)?;
    assert_alike(&found, &highest, "");
    Stats::<f32>::new(&queue)?.std_dev_each(&data, &groups, 0, &mut found)?;
    assert!(found[0].is_nan() && found[1] > 1e27 && found[last].is_nan());
    let stray = found[2..last].iter().find(|&&x| !is_near(x, of_ramp, 1e-5 * of_ramp));
    assert_eq!(stray, None, "{of_ramp}");
    Ok(())
}

#[test]
#[ignore = "needs unbounded loops"]
fn a_giant_among_a_million_tiny_or_empty_segments_matches() -> Result<()> {
    require_unbounded_loops();
    let crowd = || (0..500_000).map(|segment| segment % 3);
    let shapes = [Shape::segments(crowd().chain([1 << 20]).chain(crowd()), 0, 0)];
    let queue = Queue::best()?;
    check_sums(&queue, &shapes)?;
    check_running_sums(&queue, &shapes)?;
    check_operators(&queue, &shapes)
}

#[test]
#[ignore = "needs fp64"]
fn huge_values_have_a_finite_mean_and_both_moments_come_together() -> Result<()> {
    require(has_fp64(), "fp64");
    let (plan, mut both) = (Stats::<f64>::new(&queue(Family::Cpu))?, [0f64; 4]);
    let data = [1.5e308, 1.5e308, 0.0, 1.0, 2.0, 3.0];
    for groups in [Groups::rows(3), Groups::segments(&[0, 3, 6])] {
        plan.variance_and_mean_each(&data, &groups, 1, &mut both)?;
        assert!(is_near(both[2], 1e308, 1e293) && is_near(both[1], 1.0, 1e-15), "{both:?}");
        assert_eq!([both[0], both[3]], [f64::INFINITY, 2.0]);
    }
    Ok(())
}

#[test]
fn maps_parameters_and_counts_apply() -> Result<()> {
    let (queue, mut sums) = (queue(Family::Cpu), [0u64; 2]);
    let (prices, amounts) = ([1u32, 2, 3, 4, 5, 6], [2u32, 2, 1, 1, 9, 9]);
    let bills = Reduce::new(&queue, Op::<u64>::sum().map("x * y + fee * i"))?.with("fee", 10u32);
    let bills = bills.up_to(&queue.upload(&[4u64])?);
    bills.run_each((&prices, &amounts), &Groups::rows(2), &mut sums)?;
    assert_eq!(sums, [16, 57]);
    let (sum, lazy) = (Reduce::<u32, u64>::sum(&queue)?, Lazy::new((&prices, &amounts), "x * y"));
    sum.run_each(&lazy, &Groups::windows(5), &mut sums)?;
    assert_eq!(sums, [58, 110]);
    sum.run_each(&lazy.filter("y < 9"), &Groups::columns(2), &mut sums)?;
    assert_eq!(sums, [5, 8]);
    Ok(())
}
