use clprims::*;
use fastrand::Rng;

use crate::support::*;

#[track_caller]
fn assert_summarises<T: Number>(found: Option<Summary<T>>, data: &[T], queue: &Queue) {
    let context = format!("{found:?} of {} × {} on {queue:?}", data.len(), T::CL_NAME);
    let Some(expected) = reference::stats(data) else { return assert_eq!(found, None) };
    let found = found.unwrap();
    assert_eq!((found.count, found.min, found.max), (expected.count, expected.min, expected.max));
    let allowed = 1e-5 * expected.std_dev(0);
    assert!((found.mean - expected.mean).abs() <= allowed, "{expected:?} {context}");
    assert!((found.std_dev(0) - expected.std_dev(0)).abs() <= allowed, "{expected:?} {context}");
    let magnitude: f64 = data.iter().map(|value| value.as_().abs()).sum();
    let bound = if T::CL_NAME == "double" { F64_BOUND } else { F32_BOUND };
    assert!((found.sum - expected.sum).abs() <= bound * magnitude, "{expected:?} {context}");
}

fn check_random<T: Number>(queue: &Queue) {
    let plan = Stats::<T>::new(queue).unwrap();
    for (len, mut rng) in cases(12, 17) {
        let data = numbers::<T>(&mut rng, len);
        let found = plan.run(Guarded::new(queue, &mut rng, &data).view()).unwrap();
        assert_summarises(found, &data, queue);
    }
}

#[test]
fn every_type_matches_the_reference() {
    fn on_families<T: Number>() {
        queues_for::<T>().for_each(|queue| check_random::<T>(&queue));
    }
    for_each_number!(on_families());
}

#[test]
fn wide_integers_match_without_fp64() {
    for queue in plain_queues() {
        check_random::<i32>(&queue);
        let data: Vec<i64> = (0..50_000).map(|i| -30_000_000_000 + i * 7919 % 10_001).collect();
        assert_summarises(Stats::new(&queue).unwrap().run(&data).unwrap(), &data, &queue);
    }
}

#[test]
fn large_means_wild_values_and_extreme_scales_keep_their_digits() -> Result<()> {
    let mut rng = Rng::with_seed(3);
    let noise: Vec<f32> = (0..3_000_001).map(|_| rng.f32() * 4.0 - 2.0).collect();
    let scaled = |scale: f32, mean: f32| noise.iter().map(|v| (v + mean) * scale).collect();
    let wild = |first: f32, len: usize| [&[first], &noise[..len]].concat();
    let inputs: [Vec<f32>; 7] = [
        scaled(1.0, 1e7),
        scaled(1e-15, 1e7),
        scaled(1e15, -1e7),
        wild(1e9, 127),
        wild(-1e12, noise.len()),
        (0..3_000_000).map(|i| i as f32).collect(),
        vec![10_000_001.0, 10_000_002.0, 10_000_003.0],
    ];
    for queue in queues().chain(plain_queues()) {
        let plan = Stats::new(&queue)?;
        for data in &inputs {
            assert_summarises(plan.run(data)?, data, &queue);
        }
        assert!((plan.run(&inputs[6])?.unwrap().variance(0) - 2.0 / 3.0).abs() < 1e-6);
    }
    Ok(())
}

#[test]
fn constant_data_has_no_variance() -> Result<()> {
    for queue in queues().chain(plain_queues()) {
        let plan = Stats::new(&queue)?;
        for (value, len) in [(7.25f32, 9), (0.1, 100_003), (-3e38, 1000)] {
            let summary = plan.run(vec![value; len])?.unwrap();
            assert_eq!((summary.variance(0), summary.mean), (0.0, value.into()), "{queue:?}");
        }
    }
    Ok(())
}

#[test]
fn nan_spreads_unless_skipped_and_infinity_stays_infinite() -> Result<()> {
    for queue in queues().chain(plain_queues()) {
        let plan = Stats::new(&queue)?;
        let mut data = numbers::<f32>(&mut Rng::with_seed(4), 50_000);
        data[20_000..30_000].fill(-f32::NAN);
        let spoiled = plan.run(&data)?.unwrap();
        assert!(spoiled.min.is_nan() && spoiled.max.is_nan() && spoiled.sum.is_nan());
        assert!(spoiled.mean.is_nan() && spoiled.variance(0).is_nan());

        let infinite = plan.run(&[f32::INFINITY, 1.0])?.unwrap();
        assert_eq!((infinite.sum, infinite.mean), (f64::INFINITY, f64::INFINITY));
        assert!(infinite.variance(0).is_nan());

        let (plan, all) = (plan.skip_nan(), data.clone());
        data.retain(|value| !value.is_nan());
        assert_summarises(plan.run(&all)?, &data, &queue);
        assert_eq!(plan.run(&[f32::NAN; 5])?, None);
    }
    Ok(())
}

#[test]
fn summaries_merge_into_the_summary_of_the_whole() -> Result<()> {
    let queue = Queue::best()?;
    let plan = Stats::new(&queue)?;
    let data: Vec<f32> = (0..9000).map(|i| 1e6 + (i * i % 1000 + i) as f32).collect();
    for split in [1, 4000, 8999] {
        let (left, right) =
            (plan.run(&data[..split])?.unwrap(), plan.run(&data[split..])?.unwrap());
        assert_summarises(Some(left.merge(&right)), &data, &queue);
    }
    let (pair, nan) = (plan.run(&[1.0, 3.0])?.unwrap(), plan.run(&[f32::NAN])?.unwrap());
    assert_eq!((pair.variance(0), pair.variance(1)), (1.0, 2.0));
    assert!(pair.variance(2).is_nan());
    assert!(pair.merge(&nan).min.is_nan() && nan.merge(&pair).max.is_nan());
    Ok(())
}

#[test]
fn a_pair_of_floats_holds_the_centre_of_large_values() -> Result<()> {
    let integers: Vec<i64> = (0..30_000).map(|i| 4_000_000_123_457 + i * 7 % 12).collect();
    let floats: Vec<f32> = (0..30_000).map(|i| (12_345_677 + i * 7 % 5) as f32).collect();
    // Tiny tiles make many merges in a row.
    for queue in plain_queues().chain([tiny(Family::Cpu).without_extensions().build()?]) {
        for len in [3, 11, 30_000] {
            let (integers, floats) = (&integers[..len], &floats[..len]);
            let found = Stats::new(&queue)?.run(integers)?.unwrap().std_dev(0);
            let expected = reference::stats(integers).unwrap().std_dev(0);
            assert!((found / expected - 1.0).abs() < 1e-5, "{found} for {expected} on {queue:?}");
            assert_summarises(Stats::new(&queue)?.run(floats)?, floats, &queue);
        }
    }
    Ok(())
}

/// Multiples of a large number, with their mean and variance in its units.
pub const OVERFLOWING: [(&[i8], f64, f64); 5] = [
    (&[1, 1, 0], 2.0 / 3.0, 2.0 / 9.0),
    (&[1, 0, 0], 1.0 / 3.0, 2.0 / 9.0),
    (&[-1, 0, -1, -1], -0.75, 0.1875),
    (&[1, 1, -1, -1], 0.0, 1.0),
    (&[-1, 1, 1, 1], 0.5, 0.75),
];

/// `pattern` times `unit`, with each element `repeats` times in a row.
pub fn stretched<T: Number>(pattern: &[i8], unit: T, repeats: usize) -> Vec<T> {
    pattern.iter().flat_map(|&times| vec![unit * T::from(times).unwrap(); repeats]).collect()
}

fn check_overflowing<T: Number>(queue: &Queue, large: T) -> Result<()> {
    let (plan, unit): (_, f64) = (Stats::new(queue)?, large.as_());
    for ((pattern, mean, variance), repeats) in
        OVERFLOWING.into_iter().flat_map(|case| [(case, 1), (case, 9001)])
    {
        let data = stretched(pattern, large, repeats);
        let (front, back) = data.split_at(2 * repeats);
        let merged = plan.run(front)?.unwrap().merge(&plan.run(back)?.unwrap());
        for found in [plan.run(&data)?.unwrap(), merged, reference::stats(&data).unwrap()] {
            let count = data.len() as f64;
            let is_near = |found: f64, expected: f64, scale: f64| {
                found == expected || (found - expected).abs() / scale <= 2e-6 * unit
            };
            assert!(
                is_near(found.mean, mean * unit, 1.0)
                    && is_near(found.sum, mean * count * unit, count)
                    && is_near(found.variance(0), variance * unit * unit, unit),
                "{found:?} of {pattern:?} on {queue:?}"
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs fp64"]
fn data_whose_sums_overflow_has_the_right_mean() -> Result<()> {
    require(has_fp64(), "fp64");
    for queue in queues() {
        check_overflowing(&queue, 1.5e308)?;
        check_overflowing(&queue, 1e153)?;
        let plan = Stats::new(&queue)?;
        assert_eq!(plan.run(&[1.5e308, 1.5e308, 0.0])?.unwrap().mean, 1e308);
        let infinite = [-1.5e308, -1.5e308, f64::INFINITY];
        for found in [plan.run(&infinite)?, reference::stats(&infinite)] {
            assert_eq!(found.unwrap().mean, f64::INFINITY);
        }
    }
    for queue in plain_queues() {
        check_overflowing(&queue, 3e38f32)?;
        check_overflowing(&queue, i32::MAX)?;
        check_overflowing(&queue, i64::MAX)?;
    }
    Ok(())
}

#[test]
fn integers_past_53_bits_keep_their_digits() -> Result<()> {
    let close = [1, 2, 3].map(|step| (1i64 << 62) + step);
    let (opposed, top) = ([i64::MAX, 6, -i64::MAX + 3], [u64::MAX, u64::MAX - 2]);
    assert_eq!(reference::stats(&close).unwrap().variance(1), 1.0);
    assert_eq!(reference::stats(&opposed).map(|all| (all.sum, all.mean)), Some((9.0, 3.0)));
    assert_eq!(reference::stats(&top).unwrap().variance(0), 1.0);
    for queue in queues() {
        let plan = Stats::new(&queue)?;
        assert_summarises(plan.run(&close)?, &close, &queue);
        assert_eq!(plan.run(&opposed)?.unwrap().mean, 3.0);
    }
    Ok(())
}
