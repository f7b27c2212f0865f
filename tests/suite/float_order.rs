//! Zeros tie, and so do NaNs, wherever floats are ordered or compared as keys.

use clprims::*;
use fastrand::Rng;

use crate::support::*;

/// Mostly zeros and NaNs, with each sign and several payloads.
fn ties<T: Number>(rng: &mut Rng, len: usize) -> Vec<T> {
    let reals = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1.0, -1.0];
    let mut few = Vec::from_iter(reals.map(|real| T::from(real).unwrap()));
    for top in [0x7f, 0xff] {
        let bytes = [vec![0xff; size_of::<T>() - 1], vec![top]].concat();
        few.push(bytemuck::pod_read_unaligned::<T>(&bytes));
    }
    (0..len).map(|_| few[rng.usize(..few.len())]).collect()
}

fn stable_order<T: Number>(keys: &[T], descending: bool) -> Vec<u32> {
    let mut order = Vec::from_iter(0..keys.len() as u32);
    order.sort_by(|&a, &b| {
        let ascending = numpy_order(&keys[a as usize], &keys[b as usize]);
        if descending { ascending.reverse() } else { ascending }
    });
    order
}

fn at<T: Copy>(data: &[T], indices: &[u32]) -> Vec<T> {
    indices.iter().map(|&index| data[index as usize]).collect()
}

fn check_radix_and_top_k<T: Number>(queue: &Queue, bits: u32) -> Result<()> {
    let (ascending, top_k) = (RadixSort::<T>::new(queue)?, TopK::<T>::new(queue)?);
    for (case, (len, mut rng)) in cases(8, bits).enumerate() {
        let (keys, descending) = (ties::<T>(&mut rng, len), case % 2 == 1);
        let plan = if descending { ascending.clone().descending() } else { ascending.clone() };
        let expected = stable_order(&keys, descending);
        let in_reference = reference::radix_argsort(&keys, 0..64, descending);
        assert!(in_reference.into_iter().eq(expected.iter().map(|&index| index as usize)));

        let (mut sorted, mut order) = (keys.clone(), Vec::from_iter(0..len as u32));
        plan.sort_pairs(&mut sorted, &mut order)?;
        assert_same(&order, &expected, &plan);
        assert_same(&sorted, &at(&keys, &expected), &plan);
        let mut alone = keys.clone();
        plan.sort(&mut alone)?;
        assert_same_keys(&alone, &sorted, &plan);

        let k = rng.usize(..=len);
        let (best, places) = (&mut alone[..k], &mut order[..k]);
        match descending {
            true => top_k.largest(&keys, &mut *best, &mut *places)?,
            false => top_k.smallest(&keys, &mut *best, &mut *places)?,
        }
        assert_same(places, &expected[..k], &top_k);
        assert_same(best, &sorted[..k], &top_k);
    }
    Ok(())
}

#[test]
fn radix_sorts_and_top_k_keep_ties_in_order() -> Result<()> {
    queues().try_for_each(|queue| check_radix_and_top_k::<f32>(&queue, 16))?;
    if has_fp64() {
        check_radix_and_top_k::<f64>(&Queue::best()?, 15)?;
    }
    Ok(())
}

#[test]
fn segmented_sorts_keep_ties_in_order() -> Result<()> {
    for (queue, descending) in queues().zip([true, false, true]) {
        let plan = SegmentedSort::<f32>::new(&queue)?;
        let plan = if descending { plan.descending() } else { plan };
        for width in [3, 8, 9, 100, 20_000] {
            let keys = ties::<f32>(&mut Rng::with_seed(width as u64), 3 * width);
            let offsets = [0, 1, 2, 3].map(|row| (row * width) as u32);
            let rows = || keys.chunks(width);
            let expected = Vec::from_iter(rows().flat_map(|row| stable_order(row, descending)));
            let (mut sorted, mut alone) = (keys.clone(), keys.clone());
            let mut order = Vec::from_iter((0..keys.len()).map(|i| (i % width) as u32));
            plan.sort_pairs(&mut sorted, &mut order, &offsets)?;
            plan.sort(&mut alone, &offsets)?;
            assert_same(&order, &expected, (&plan, width));
            for (index, row) in rows().enumerate() {
                let part = index * width..(index + 1) * width;
                let expected = at(row, &expected[part.clone()]);
                assert_same(&sorted[part.clone()], &expected, (&plan, width));
                assert_same_keys(&alone[part], &expected, (&plan, width));
            }
        }
    }
    Ok(())
}

#[test]
fn a_merge_takes_ties_from_its_first_input() -> Result<()> {
    let (a, b) = ([0.0, f32::NAN], [-0.0, 1.0, -f32::NAN]);
    let mut merged = [9.0; 5];
    Merge::new(&Queue::best()?)?.run(&a, &b, &mut merged)?;
    assert_same(&merged, &[0.0, -0.0, 1.0, f32::NAN, -f32::NAN], "merged");
    Ok(())
}

#[test]
fn tied_keys_are_one_run_that_gives_its_first() -> Result<()> {
    for queue in queues() {
        let (runs, by_key) = (RunLength::new(&queue)?, ReduceByKey::new(&queue, Op::sum())?);
        let (mut firsts, mut lengths) = ([0.0; 3], [0u32; 3]);
        runs.encode(&[f32::NAN, -f32::NAN, 1.0, 0.0, -0.0], &mut firsts, &mut lengths)?;
        assert_eq!(lengths, [2, 1, 2]);

        for (len, mut rng) in cases(6, 15) {
            let keys = ties::<f32>(&mut rng, len);
            let expected = keys.chunk_by(|a, b| numpy_order(a, b).is_eq());
            let (heads, counts): (Vec<_>, Vec<_>) =
                expected.map(|run| (run[0], run.len() as u32)).unzip();
            assert_same(&reference::unique(&keys, reference::equal_bits), &heads, "reference");
            for is_by_key in [false, true] {
                let mut firsts = Guarded::<f32>::junk(&queue, &mut rng, heads.len());
                let mut lengths = vec![0u32; heads.len()];
                match is_by_key {
                    true => by_key.run(&keys, vec![1u32; len], firsts.view_mut(), &mut lengths)?,
                    false => runs.encode(&keys, firsts.view_mut(), &mut lengths)?,
                };
                assert_same(&firsts.read(), &heads, (&queue, is_by_key));
                assert_same(&lengths, &counts, (&queue, is_by_key));
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs fp64"]
fn vectors_of_floats_tie_lane_by_lane() -> Result<()> {
    require(has_fp64(), "fp64");
    let keys = [[0.0, f64::NAN], [-0.0, -f64::NAN], [f64::NAN, 0.0]];
    let mut firsts = [[9.0; 2]; 3];
    assert_eq!(Unique::new(&Queue::best()?)?.run(&keys, &mut firsts)?, 2);
    assert_same(&firsts[..2], &[keys[0], keys[2]], "firsts");
    assert_same(&reference::unique(&keys, reference::equal_bits), &firsts[..2], "reference");
    Ok(())
}

#[test]
fn the_first_zero_is_the_extreme_whatever_its_sign() -> Result<()> {
    for queue in queues() {
        let plan = MinMax::new(&queue)?;
        for (first, zero) in [(0, 0.0f32), (5, -0.0), (70_000, 0.0), (70_001, -0.0)] {
            for rest in [1.0, -1.0] {
                let mut data = vec![rest; 200_000];
                data[first..].iter_mut().step_by(3).for_each(|value| *value = -zero);
                data[first] = zero;
                let halves = [0, 100_000].map(|start| {
                    reference::min_max(&data[start..][..100_000]).unwrap().offset_by(start)
                });
                for found in [plan.run(&data)?.unwrap(), halves[1].merge(&halves[0])] {
                    let (value, index) = match rest > 0.0 {
                        true => (found.min, found.argmin),
                        false => (found.max, found.argmax),
                    };
                    assert_eq!((value.to_bits(), index), (zero.to_bits(), first), "{queue:?}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn a_skipped_value_takes_its_ties_along() -> Result<()> {
    let streamed = builder(Family::Cpu).streaming_memory(1 << 16).build()?;
    for queue in [Queue::best()?, streamed] {
        let plan = Quantiles::new(&queue)?;
        let data = [1.0, 2.0, 3.0, -f32::NAN, f32::from_bits(u32::MAX)].repeat(9000);
        assert_eq!(plan.clone().skip_nan().run(&data[..4], &[0.5])?, [2.0]);
        assert_eq!(plan.clone().skip_value(f32::NAN).run(&data, &[0.5])?, [2.0]);
        let data = [0.0, -0.0, -0.0, 7.0].repeat(9000);
        assert_eq!(plan.skip_value(0.0).run(&data, &[0.0])?, [7.0]);
    }
    Ok(())
}

#[test]
fn a_range_of_bits_sees_one_zero_and_one_nan() -> Result<()> {
    let keys = [-f32::NAN, 0.0, -1.0, -0.0, f32::INFINITY, f32::NAN];
    let plan = RadixSort::new(&Queue::best()?)?.bits(16..);
    for (plan, order) in
        [(plan.clone(), [2, 1, 3, 4, 0, 5]), (plan.descending(), [0, 5, 4, 1, 3, 2])]
    {
        let mut sorted = keys;
        plan.sort(&mut sorted)?;
        assert_same(&sorted, &at(&keys, &order), &plan);
    }
    Ok(())
}
