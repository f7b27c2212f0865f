//! Running float sums never fall on weights, and a zero never changes them.

use std::fmt::Debug;

use clprims::*;
use fastrand::Rng;

use crate::support::*;

/// Weights of which half are zero, singly or in stretches. Some have any magnitude, some are too
/// small to count alone, and with `signed` some are negative.
fn weights<T: Number>(rng: &mut Rng, len: usize, signed: bool) -> Vec<T> {
    let (kind, stretch) = (rng.u8(..4), [1, 1, 37, 5000][rng.usize(..4)]);
    let digits = if size_of::<T>() == 8 { 53 } else { 24 };
    let mut is_zero = false;
    let weight = |i: usize| {
        if i.is_multiple_of(stretch) {
            is_zero = rng.bool();
        }
        let magnitude = match kind {
            _ if is_zero => 0.0,
            0 => rng.f64() * 2f64.powi(rng.i32(-digits..digits)),
            1 if rng.u32(..3000) > 0 => 2f64.powi(-digits - rng.i32(0..12) * rng.i32(0..4)),
            _ => rng.f64(),
        };
        T::from(if signed && rng.u8(..3) == 0 { -magnitude } else { magnitude }).unwrap()
    };
    (0..len).map(weight).collect()
}

/// Checks the inclusive and exclusive sums of one segment, which follow `start`.
#[track_caller]
fn check<T: Number>(data: &[T], start: T, [inclusive, exclusive]: [&[T]; 2], context: impl Debug) {
    let exact = reference::inclusive_sum::<T, T>(&[&[start], data].concat());
    let (mut before, mut magnitude) = (start, start.as_().abs());
    for (i, &value) in data.iter().enumerate() {
        assert_same(&[exclusive[i]], &[before], ("exclusive", i, data.len(), &context));
        let holds = match value.as_() {
            0.0 => inclusive[i] == before,
            ..0.0 => inclusive[i] <= before,
            _ => inclusive[i] >= before,
        };
        let (sum, len) = (inclusive[i], data.len());
        assert!(holds, "{before:?} + {value:?} gave {sum:?} at {i} of {len}: {context:?}");
        (before, magnitude) = (sum, magnitude + value.as_().abs());
        assert_sum(sum, exact[i + 1], magnitude, (i, &context));
    }
}

fn check_scans<T: Float>(queue: &Queue, strategies: &[ScanStrategy], bits: u32) -> Result<()> {
    for &strategy in strategies {
        let plan = Scan::<T>::sum(queue)?.strategy(strategy);
        for (case, (len, mut rng)) in cases(if bits > 12 { 12 } else { 2 }, bits).enumerate() {
            let data = weights::<T>(&mut rng, len, case % 4 == 3);
            let start = T::from([0.0, 1234.567][case % 2]).unwrap();
            let plan = plan.clone().starting_from(start);
            let (mut inclusive, mut exclusive) = (data.clone(), data.clone());
            plan.inclusive_in_place(&mut inclusive)?;
            let total = plan.exclusive_with_total(&data, &mut exclusive)?;
            check(&data, start, [&inclusive, &exclusive], &plan);
            assert_same(&[total], &[*inclusive.last().unwrap_or(&start)], &plan);
        }
    }
    Ok(())
}

#[test]
fn f32_scans_are_monotone() -> Result<()> {
    queues().try_for_each(|queue| check_scans::<f32>(&queue, &SCAN_STRATEGIES, 20))
}

#[test]
fn scans_with_a_pair_for_a_carry_are_monotone() -> Result<()> {
    for (queue, plain) in queues().zip(plain_queues()) {
        let strategies = SCAN_STRATEGIES;
        if has_fp64() {
            check_scans::<f64>(&queue, &strategies[strategies.len() - 1..], 19)?;
        }
        check_scans::<f32>(&plain, &strategies[..1], 19)?;
    }
    Ok(())
}

#[test]
fn scans_are_monotone_across_chunks() -> Result<()> {
    for family in FAMILIES {
        let queue = builder(family).streaming_memory(1 << 20).build()?;
        let (strategies, last) = (SCAN_STRATEGIES, family != Family::Nvidia);
        check_scans::<f32>(&queue, &strategies[if last { strategies.len() - 1 } else { 0 }..], 19)?;
    }
    Ok(())
}

#[test]
fn sampling_never_draws_a_weight_of_zero() -> Result<()> {
    let (queue, mut rng) = (Queue::best()?, Rng::with_seed(0));
    let weights = Vec::from_iter((0..1_000_000).map(|_| f32::from(rng.u8(..2)) * rng.f32()));
    let mut sums = weights.clone();
    Scan::sum(&queue)?.inclusive_in_place(&mut sums)?;
    let draws = Vec::from_iter((0..1_000_000).map(|_| rng.f32() * sums[sums.len() - 1] * 0.999));
    let mut drawn = vec![0u32; draws.len()];
    Search::new(&queue)?.upper_bounds(&sums, &draws, &mut drawn)?;
    assert!(drawn.iter().all(|&index| weights[index as usize] > 0.0));
    Ok(())
}

#[test]
fn each_lane_of_a_vector_is_monotone() -> Result<()> {
    let mut rng = Rng::with_seed(1);
    let lanes = [(); 2].map(|()| weights::<f32>(&mut rng, 200_000, false));
    let data = Vec::from_iter(lanes[0].iter().zip(&lanes[1]).map(|(&x, &y)| [x, y]));
    for queue in [Queue::best()?, queue(Family::Gpu)] {
        let (plan, mut sums) = (Scan::<[f32; 2]>::sum(&queue)?, [data.clone(), data.clone()]);
        plan.inclusive_in_place(&mut sums[0])?;
        plan.exclusive_in_place(&mut sums[1])?;
        for (lane, data) in lanes.iter().enumerate() {
            let sums = sums.each_ref().map(|sums| Vec::from_iter(sums.iter().map(|s| s[lane])));
            check(data, 0.0, [&sums[0], &sums[1]], &plan);
        }
    }
    Ok(())
}

fn check_segments<T: Float>(queue: &Queue, by_key: bool, bits: u32) -> Result<()> {
    for (case, (len, mut rng)) in cases(if bits > 12 { 12 } else { 2 }, bits).enumerate() {
        let data = weights::<T>(&mut rng, len, case % 4 == 3);
        let mut offsets = vec![0, len as u32];
        offsets.extend((0..[0, 3, len / 300][case / 3 % 3]).map(|_| rng.u32(..=len as u32)));
        offsets.sort();
        let keys = Vec::from_iter((0..len).map(|i| offsets.partition_point(|&o| o <= i as u32)));
        let keys = Vec::from_iter(keys.into_iter().map(|key| key as u32));
        let (mut inclusive, mut exclusive) = (data.clone(), data.clone());
        if by_key {
            let plan = ScanByKey::new(queue, Op::<T>::sum())?;
            plan.inclusive(&keys, &data, &mut inclusive)?;
            plan.exclusive(&keys, &data, &mut exclusive)?;
        } else {
            let plan = SegmentedScan::new(queue, Op::<T>::sum())?;
            plan.inclusive(&data, &offsets, &mut inclusive)?;
            plan.exclusive(&data, &offsets, &mut exclusive)?;
        }
        for ends in offsets.windows(2) {
            let part = ends[0] as usize..ends[1] as usize;
            let sums = [&inclusive[part.clone()], &exclusive[part.clone()]];
            check(&data[part], T::zero(), sums, (queue, by_key, ends));
        }
    }
    Ok(())
}

#[test]
fn scans_by_segment_and_by_key_are_monotone() -> Result<()> {
    for queue in queues() {
        check_segments::<f32>(&queue, false, 20)?;
        if has_fp64() {
            check_segments::<f64>(&queue, true, 19)?;
        }
    }
    Ok(())
}

#[test]
fn tiny_tiles_stay_monotone() -> Result<()> {
    for family in FAMILIES {
        let queue = tiny(family).build()?;
        check_scans::<f32>(&queue, &SCAN_STRATEGIES, 10)?;
        check_segments::<f32>(&queue, family == Family::Gpu, 10)?;
    }
    Ok(())
}

#[test]
fn where_the_outputs_start_changes_no_bit() -> Result<()> {
    let mut rng = Rng::with_seed(5);
    let data = Vec::from_iter((0..70_000).map(|_| rng.f32()));
    for queue in queues() {
        let (input, len) = (queue.upload(&data)?, data.len());
        let [mut a, mut b] = [queue.zeros::<f32>(len + 1)?, queue.zeros(len + 1)?];
        let plan = Scan::sum(&queue)?;
        plan.inclusive(&input, a.slice_mut(1..)?)?;
        plan.exclusive(&input, b.slice_mut(..len)?)?;
        assert_same(&a.to_vec()?[..len], &b.to_vec()?[..len], &queue);
        let (plan, offsets) = (SegmentedScan::new(&queue, Op::sum())?, [0, len as u32]);
        plan.inclusive(&input, &offsets, a.slice_mut(1..)?)?;
        plan.exclusive(&input, &offsets, b.slice_mut(..len)?)?;
        assert_same(&a.to_vec()?[..len], &b.to_vec()?[..len], &queue);
    }
    Ok(())
}
