//! Sorts and selections of host data that does not fit the device.

use std::sync::{Arc, Mutex};

use clprims::*;
use fastrand::Rng;

use crate::streaming::{LIMIT, cramped_queues};
use crate::support::*;

/// A plan that checks its reports of progress, and the last that it heard.
fn watched<P: Plan>(plan: P) -> (P, Arc<Mutex<f64>>) {
    let last = Arc::new(Mutex::new(0.0));
    let ear = last.clone();
    let plan = plan.on_progress(move |done| {
        let before = std::mem::replace(&mut *ear.lock().unwrap(), done);
        assert!(before == 1.0 || (before..=1.0).contains(&done), "{before}, then {done}");
    });
    (plan, last)
}

#[test]
fn sorts_are_stable_across_chunks() -> Result<()> {
    for queue in cramped_queues() {
        let (sort, progress) = watched(RadixSort::<i32>::new(&queue)?);
        for (seed, len) in [(0, 20_000), (1, 9_001), (2, 70_000)] {
            let mut rng = Rng::with_seed(seed);
            let keys: Vec<i32> = match seed {
                0 => any_bits(&mut rng, len),
                _ => (0..len).map(|_| rng.i32(-3..3) << 7).collect(),
            };
            let (mut sorted, mut expected) = (keys.clone(), keys.clone());
            sort.sort(&mut sorted)?;
            expected.sort();
            assert_same(&sorted, &expected, (len, &queue));

            let mut order: Vec<u32> = (0..len as u32).collect();
            order.sort_by_key(|&i| std::cmp::Reverse(keys[i as usize] >> 8 & 0xfff));
            let (by_bits, mut found) = (sort.clone().bits(8..20).descending(), vec![7u32; len]);
            by_bits.argsort(&keys, &mut found)?;
            assert_same(&found, &order, (len, &queue));

            let (mut moved, mut ids) = (keys.clone(), (0..len as u32).collect::<Vec<_>>());
            by_bits.sort_pairs(&mut moved, &mut ids)?;
            assert!(ids == order && ids.iter().zip(moved).all(|(&i, key)| keys[i as usize] == key));
        }
        assert_eq!(*progress.lock().unwrap(), 1.0);
        queue.release_scratch();
        let mut keys: Vec<i32> = (0..100_000).rev().collect();
        assert_error(sort.clone().bits(0..33).sort(&mut keys), InvalidArgument, &["bits 0..33"]);
        assert!(keys.iter().rev().copied().eq(0..100_000));
        sort.sort(&mut keys)?;
        assert!(queue.scratch_bytes() <= LIMIT, "{} on {queue:?}", queue.scratch_bytes());
    }
    Ok(())
}

#[test]
#[ignore = "needs fp64"]
fn wide_float_keys_sort_in_numpy_order() -> Result<()> {
    require(has_fp64(), "fp64");
    let queue = builder(Family::Cpu).streaming_memory(LIMIT).build()?;
    let mut keys: Vec<f64> = any_bits(&mut Rng::with_seed(0), 30_000);
    keys[..6].copy_from_slice(&[f64::from_bits(u64::MAX >> 1), -f64::NAN, 0.0, -0.0, 0.0, -0.0]);
    let mut expected = keys.clone();
    expected.sort_by(numpy_order);
    RadixSort::new(&queue)?.sort(&mut keys)?;
    assert_same_keys(&keys, &expected, "f64");
    Ok(())
}

fn quantiles_match<T: Number>(queue: &Queue) -> Result<()> {
    use QuantileMethod::*;
    let (plan, progress) = watched(Quantiles::<T>::new(queue)?);
    let x: Vec<T> = numbers(&mut Rng::with_seed(0), 2 * LIMIT / size_of::<T>() + 1);
    let fractions = [0.5, 0.0, 1.0, 0.02, 1.0 / 3.0, 0.5];
    for method in [Linear, Lower, Higher, Nearest, Midpoint] {
        let found = plan.clone().method(method).run(&x, &fractions)?;
        assert_eq!(found, reference::quantiles(&x, &fractions, method)?, "{method:?} {queue:?}");
    }
    assert_eq!(plan.nth(&x, &[7, x.len() - 1])?, reference::nth(&x, &[7, x.len() - 1])?);
    assert_eq!(*progress.lock().unwrap(), 1.0);
    Ok(())
}

#[test]
fn quantiles_are_exact_across_chunks() -> Result<()> {
    cramped_queues().try_for_each(|queue| quantiles_match::<f32>(&queue))?;
    let queue = builder(Family::Cpu).streaming_memory(LIMIT).build()?;
    quantiles_match::<u8>(&queue)?;
    quantiles_match::<i64>(&queue)
}

#[test]
fn the_bound_does_not_limit_the_number_of_quantiles() -> Result<()> {
    let queue = builder(Family::Cpu).streaming_memory(LIMIT).build()?;
    let (plan, x) = (Quantiles::new(&queue)?, numbers::<f32>(&mut Rng::with_seed(0), 30_000));
    let fractions: Vec<f64> = (0..=1000).map(|i| f64::from(i) / 1000.0).collect();
    for x in [&x[..], &x[..100]] {
        let expected = reference::quantiles(x, &fractions, QuantileMethod::Linear)?;
        assert_eq!(plan.run(x, &fractions)?, expected);
    }
    Ok(())
}

#[test]
fn streamed_quantiles_skip_and_spoil_as_on_the_device() -> Result<()> {
    let queue = builder(Family::Cpu).streaming_memory(LIMIT).build()?;
    let plan = Quantiles::new(&queue)?;
    let mut x = vec![-9999.0f32; 50_000];
    assert_error(
        plan.clone().skip_value(-9999.0).run(&x, &[0.5]),
        InvalidArgument,
        &["all of it is skipped"],
    );
    (x[5], x[30_000], x[49_999]) = (1.0, -f32::NAN, 4.0);
    assert!(plan.run(&x, &[0.0, 0.5])?.iter().all(|quantile| quantile.is_nan()));
    assert!(plan.run(&x, &[])?.is_empty());
    let (skipping, mut limits) = (plan.skip_nan().skip_value(-9999.0), queue.zeros::<f32>(2)?);
    skipping.run_into(&x, &[0.5, 1.0], &mut limits)?;
    assert_eq!(limits.to_vec()?, [2.5, 4.0]);
    assert_error(skipping.nth(&x, &[2]), InvalidArgument, &["rank 2", "2 elements"]);
    Ok(())
}

#[test]
fn the_top_k_of_all_chunks_has_the_lowest_indices() -> Result<()> {
    for queue in cramped_queues() {
        let (top, mut rng) = (TopK::new(&queue)?, Rng::with_seed(0));
        let x: Vec<f32> = (0..40_000).map(|_| f32::from(rng.i8(..))).collect();
        for k in [1, 300, 25_000] {
            let (mut values, mut indices) = (vec![0.0; k], vec![0u32; k]);
            let as_usize = |indices: &[u32]| indices.iter().map(|&i| i as usize).collect();
            top.largest(&x, &mut values, &mut indices)?;
            assert!((values.clone(), as_usize(&indices)) == reference::largest(&x, k)?, "{k}");
            top.smallest(&x, &mut values, &mut indices)?;
            assert!((values, as_usize(&indices)) == reference::smallest(&x, k)?, "{k}");
        }
    }
    let queue = builder(Family::Cpu).streaming_memory(LIMIT).build()?;
    let (mut x, mut indices) = (vec![f32::NAN; 40_000], [0u32; 4]);
    (x[1], x[20_000], x[39_999]) = (-f32::NAN, 1.0, 2.0);
    TopK::new(&queue)?.skip_nan().largest(&x, &mut [0.0; 4], &mut indices)?;
    assert_eq!(indices, [39_999, 20_000, 0, 1]);
    Ok(())
}

#[test]
fn tiny_tiles_count_digits() -> Result<()> {
    let queue = tiny(Family::Gpu).streaming_memory(1024).build()?;
    let x: Vec<u8> = any_bits(&mut Rng::with_seed(0), 1100);
    assert_eq!(Quantiles::new(&queue)?.nth(&x, &[3, 900])?, reference::nth(&x, &[3, 900])?);
    Ok(())
}
