//! What holds for segments of both kinds, and the inputs that the other tests share.

mod by_key;
mod by_offsets;
mod stats;

use clprims::*;
use fastrand::Rng;

use crate::support::*;

/// Offsets from 0 to `len`, with segments of mixed scales and streaks of empty ones.
fn whole_offsets(rng: &mut Rng, len: usize) -> Vec<u32> {
    let (mut offsets, mut end) = (vec![0], 0);
    let longest = rng.u32(0..=len.max(1).ilog2() + 1);
    while end < len {
        let bits = if rng.bool() { longest } else { rng.u32(0..=longest) };
        end = len.min(end + rng.usize(0..=1 << bits));
        let repeats = if rng.u8(..) == 0 { rng.usize(1..300) } else { 1 };
        offsets.extend(std::iter::repeat_n(end as u32, repeats));
    }
    offsets
}

/// The same, but they may leave out either end of the input.
fn any_offsets(rng: &mut Rng, len: usize) -> Vec<u32> {
    let start = if rng.bool() { 0 } else { rng.usize(0..=len / 2) };
    let end = if rng.bool() { len } else { rng.usize(start..=len) };
    whole_offsets(rng, end - start).into_iter().map(|offset| offset + start as u32).collect()
}

/// Runs of keys, each of which differs from the one before in a single bit.
fn runs_of<K: Element>(rng: &mut Rng, len: usize) -> Vec<K> {
    let (mut keys, mut key) = (Vec::new(), any_bits::<K>(rng, 1)[0]);
    for end in whole_offsets(rng, len) {
        if end as usize > keys.len() {
            bytemuck::bytes_of_mut(&mut key)[rng.usize(..size_of::<K>())] ^= 1 << rng.u8(..8);
            keys.resize(end as usize, key);
        }
    }
    keys
}

fn composed(steps: &[[u32; 2]]) -> [u32; 2] {
    reference::reduce(steps, [1, 0], compose)
}

fn composed_through(steps: &[[u32; 2]]) -> Vec<[u32; 2]> {
    reference::inclusive_scan(steps, [1, 0], compose)
}

fn composed_before(steps: &[[u32; 2]]) -> Vec<[u32; 2]> {
    reference::exclusive_scan(steps, [1, 0], compose)
}

/// What all four primitives give for segments of `length`: the reductions, then the scans.
fn in_all_four<T: Number>(
    queue: &Queue,
    op: Op<T>,
    data: &[T],
    length: usize,
) -> Result<[Vec<T>; 4]> {
    let keys = Vec::from_iter((0..data.len()).map(|i| (i / length) as u32));
    let segments = data.len().div_ceil(length);
    let offsets = Vec::from_iter((0..=segments).map(|s| data.len().min(s * length) as u32));
    let mut results = [segments, segments, data.len(), data.len()].map(|len| vec![T::one(); len]);
    let [of_segments, of_runs, in_segments, in_runs] = &mut results;
    SegmentedReduce::new(queue, op.clone())?.run(data, &offsets, of_segments)?;
    ReduceByKey::new(queue, op.clone())?.run(&keys, data, &mut vec![0; segments], of_runs)?;
    SegmentedScan::new(queue, op.clone())?.inclusive(data, &offsets, in_segments)?;
    ScanByKey::new(queue, op)?.inclusive(&keys, data, in_runs)?;
    Ok(results)
}

fn check_sums<T: Number + Summable<Sum = T>>(queue: &Queue, data: &[T], length: usize) {
    let [of_segments, of_runs, in_segments, in_runs] =
        in_all_four(queue, Op::sum(), data, length).unwrap();
    // The data is positive, so each sum is its own sum of magnitudes.
    let check = |found: [&[T]; 2], expected: Vec<T>| {
        for (&found, &expected) in found.into_iter().flat_map(|found| found.iter().zip(&expected)) {
            assert_sum(found, expected, expected.as_(), (length, queue));
        }
    };
    check([&of_segments, &of_runs], data.chunks(length).map(reference::sum).collect());
    let prefixes = data.chunks(length).flat_map(reference::inclusive_sum::<T, T>);
    check([&in_segments, &in_runs], prefixes.collect());
}

#[test]
fn long_float_sums_keep_their_digits_and_infinity() {
    for queue in queues() {
        check_sums(&queue, &vec![0.1f32; 1 << 22], (1 << 22) - 100_001);
        check_sums(&queue, &[&[f32::INFINITY], &[1.0; 50_000][..]].concat(), 30_000);
        // A large sum must not leave its rounding errors to the next segment.
        check_sums(&queue, &[[1e30f32; 20_001], [1e-30; 20_001]].concat(), 20_001);
        for len in edge_lengths(14).skip(1) {
            check_sums(&queue, &vec![1f32; 2 * len], len);
        }
    }
    if has_fp64() {
        check_sums(&queue(Family::Nvidia), &vec![0.1f64; 1 << 20], 700_001);
    }
    let plain = builder(Family::Gpu).without_extensions().build().unwrap();
    check_sums(&plain, &vec![0.1f32; 1 << 22], 4_000_001);
}

#[test]
fn looking_back_a_long_way_gives_the_same_bits() -> Result<()> {
    let data = numbers::<f32>(&mut Rng::with_seed(9), 60_000);
    let queue = |every| tiny(Family::Nvidia).test_switch("POST_PREFIX_EVERY", every).build();
    let (near, far) = (queue(1)?, queue(70)?);
    for length in [60_000, 1500] {
        let keys = Vec::from_iter((0..data.len()).map(|i| (i / length) as u8));
        let sums = |queue| -> Result<Vec<f32>> {
            // Unlike the built-in sum, this has no wide carry to hide a change of grouping.
            let (sum, mut totals, mut prefixes) = (Op::new(0f32, "a + b"), [0.0; 40], data.clone());
            ReduceByKey::new(queue, sum.clone())?.run(&keys, &data, &mut [0; 40], &mut totals)?;
            ScanByKey::new(queue, sum)?.inclusive(&keys, &data, &mut prefixes)?;
            Ok([&totals, &prefixes[..]].concat())
        };
        assert_same(&sums(&far)?, &sums(&near)?, length);
    }
    Ok(())
}

#[test]
fn nan_spreads_within_its_segment_unless_skipped() -> Result<()> {
    let queue = Queue::best()?;
    let (data, offsets, keys) =
        ([4.0, f32::NAN, 2.0, -f32::NAN, 9.0], [0u32, 3, 4, 5], [1u8, 1, 1, 2, 3]);
    let (mut totals, mut prefixes, inf) = ([0f32; 3], [0f32; 5], f32::INFINITY);
    let min = SegmentedReduce::new(&queue, Op::min())?;
    min.run(&data, &offsets, &mut totals)?;
    assert!(totals[0].is_nan() && totals[1].is_nan() && totals[2] == 9.0);
    min.skip_nan().run(&data, &offsets, &mut totals)?;
    assert_eq!(totals, [2.0, inf, 9.0]);
    ReduceByKey::new(&queue, Op::sum())?.skip_nan().run(&keys, &data, &mut [0; 3], &mut totals)?;
    assert_eq!(totals, [6.0, 0.0, 9.0]);
    SegmentedScan::new(&queue, Op::sum())?.skip_nan().inclusive(&data, &offsets, &mut prefixes)?;
    assert_eq!(prefixes, [4.0, 4.0, 6.0, 0.0, 9.0]);
    ScanByKey::new(&queue, Op::max())?.skip_nan().exclusive(&keys, &data, &mut prefixes)?;
    assert_eq!(prefixes, [-inf, 4.0, 4.0, -inf, -inf]);
    Ok(())
}

#[test]
fn work_groups_of_1_12_and_64_without_fp64() -> Result<()> {
    let data = Vec::from_iter((1..=1000).chain(1..=1000).map(|i| i as f32));
    let keys = Vec::from_iter((0..2000u16).map(|i| i / 1000));
    for (queue, size) in plain_queues().zip([12, 1, 64]) {
        let (mut of_segments, mut of_runs) = ([0f32; 2], [0f32; 2]);
        let plan = SegmentedReduce::new(&queue, Op::sum().map("x"))?.work_group_size(size);
        plan.run(&data, &[0u32, 1000, 2000], &mut of_segments)?;
        let plan = ReduceByKey::new(&queue, Op::sum().map("x"))?.work_group_size(size);
        plan.run(&keys, &data, &mut [0; 2], &mut of_runs)?;
        assert_eq!([of_segments, of_runs], [[500_500.0; 2]; 2], "{queue:?}");
    }
    Ok(())
}

#[cfg(feature = "half")]
#[test]
fn halves_are_summed_as_floats_and_rounded_once() -> Result<()> {
    use half::f16;
    let (queue, ones) = (Queue::best()?, vec![f16::ONE; 10_000]);
    let [of_segments, of_runs, in_segments, in_runs] = in_all_four(&queue, Op::sum(), &ones, 5000)?;
    assert_eq!([of_segments, of_runs], [[f16::from_f32(5000.0); 2]; 2]);
    let expected = Vec::from_iter((0..10_000).map(|i| f16::from_f32((i % 5000 + 1) as f32)));
    assert!(in_segments == expected && in_runs == expected);
    let mut table = [GroupSummary::default()];
    SegmentedReduce::stats(&queue)?.run(&[f16::ONE, f16::NEG_ONE], &[0u32, 2], &mut table)?;
    assert_eq!((table[0].min, table[0].mean, table[0].variance(0)), (-1.0, 0.0, 1.0));
    Ok(())
}

#[test]
#[ignore = "needs a buffer of more than 4 GiB"]
fn positions_and_counts_pass_31_and_32_bits() -> Result<()> {
    let queue = queue_with_room_for((1 << 32) + 5);
    for len in [(1 << 31) + 5, (1 << 32) + 5] {
        let mut bytes = queue.zeros::<u8>(len)?;
        queue.fill(bytes.slice_mut(len - 1..)?, 7)?;
        let count = || Op::<u64>::sum().map("x + 1");
        let (mut totals, mut keys, end) = ([0; 2], [0; 2], len as u64);
        SegmentedReduce::new(&queue, count())?.run(&bytes, &[1, end - 2, end], &mut totals)?;
        assert_eq!(totals, [end - 3, 9]);
        ReduceByKey::new(&queue, count())?.run(&bytes, &bytes, &mut keys, &mut totals)?;
        assert_eq!((keys, totals), ([0, 7], [end - 1, 8]));
    }
    Ok(())
}
