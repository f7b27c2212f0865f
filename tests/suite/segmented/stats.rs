use super::*;
use crate::stats::{OVERFLOWING, stretched};

fn summary<T: Number>(data: &[T]) -> GroupSummary {
    reference::stats(data).map(GroupSummary::from).unwrap_or_default()
}

#[track_caller]
fn assert_close(found: &[GroupSummary], expected: &[GroupSummary], queue: &Queue) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        let within = |field: fn(&GroupSummary) -> f64, allowed: f64| {
            let (found, expected) = (field(found), field(expected));
            found == expected
                || (found.is_nan() && expected.is_nan())
                || (found - expected).abs() <= allowed
        };
        let allowed = 1e-5 * expected.std_dev(0);
        let ends_match = within(|s| s.min, 0.0) && within(|s| s.max, 0.0);
        let moments_match = within(|s| s.mean, allowed) && within(|s| s.std_dev(0), allowed);
        assert!(
            found.count == expected.count && ends_match && moments_match,
            "{found:?} is not {expected:?} on {queue:?}"
        );
    }
}

fn check_segments<T: Number>(queue: &Queue, data: &[T], offsets: &[u32]) -> Result<()> {
    let rng = &mut Rng::with_seed(data.len() as u64);
    let (input, mut table) =
        (Guarded::new(queue, rng, data), Guarded::junk(queue, rng, offsets.len() - 1));
    SegmentedReduce::stats(queue)?.run(input.view(), offsets, table.view_mut())?;
    assert_close(&table.read(), &reference::segmented_reduce(data, offsets, summary)?, queue);
    Ok(())
}

fn check_random_segments<T: Number>(queue: &Queue, count: u64, max_bits: u32) -> Result<()> {
    cases(count, max_bits).try_for_each(|(len, mut rng)| {
        check_segments(queue, &numbers::<T>(&mut rng, len), &any_offsets(&mut rng, len))
    })
}

/// With NaNs, which are skipped.
fn check_random_runs(queue: &Queue, count: u64, max_bits: u32) -> Result<()> {
    let plan = ReduceByKey::stats(queue)?.skip_nan();
    for (len, mut rng) in cases(count, max_bits) {
        let (keys, mut data) = (runs_of::<u16>(&mut rng, len), numbers::<f32>(&mut rng, len));
        data.iter_mut().filter(|_| rng.u8(..4) == 0).for_each(|value| *value = f32::NAN);
        data[len / 2..len * 3 / 4].fill(-f32::NAN);
        let (run_keys, expected) = reference::reduce_by_key(&keys, &data, |run| {
            summary(&Vec::from_iter(run.iter().copied().filter(|value| !value.is_nan())))
        })?;
        let (mut found_keys, mut table) = (vec![0; len], vec![GroupSummary::default(); len]);
        let input = Guarded::new(queue, &mut rng, &data);
        let runs = plan.run(&keys, input.view(), &mut found_keys, &mut table)?;
        assert_same(&found_keys[..runs], &run_keys, queue);
        assert_close(&table[..runs], &expected, queue);
    }
    Ok(())
}

fn plain(family: Family) -> Queue {
    builder(family).without_extensions().build().unwrap()
}

fn with_and_without_fp64() -> [Queue; 3] {
    [queue(Family::Nvidia), plain(Family::Gpu), queue(Family::Cpu)]
}

#[test]
fn segments_and_runs_match_the_reference() -> Result<()> {
    for queue in with_and_without_fp64() {
        check_random_segments::<f32>(&queue, 20, 17)?;
        check_random_runs(&queue, 20, 17)?;
    }
    if has_fp64() {
        check_random_segments::<f64>(&queue(Family::Cpu), 9, 16)?;
    }
    check_random_segments::<u8>(&queue(Family::Cpu), 9, 16)
}

#[test]
fn wide_integers_match_without_fp64() -> Result<()> {
    let mut rng = Rng::with_seed(5);
    // Beyond 2^53, so that their ends are rounded.
    let data = Vec::from_iter((0..50_000).map(|_| (-1 << 55) + rng.i64(-1 << 45..1 << 45)));
    check_segments(&plain(Family::Cpu), &data, &Vec::from_iter((0..224).map(|s| s * s)))
}

#[test]
fn tiny_tiles_summarise_segments_and_runs() -> Result<()> {
    check_random_segments::<f32>(&tiny(Family::Gpu).without_extensions().build()?, 3, 8)?;
    check_random_runs(&tiny(Family::Nvidia).build()?, 1, 10)
}

#[test]
fn large_means_wild_values_and_odd_values_keep_their_digits() -> Result<()> {
    let mut rng = Rng::with_seed(3);
    let noise = Vec::from_iter((0..1_000_001).map(|_| rng.f32() * 4.0 - 2.0));
    let scaled = |scale: f32, mean: f32| noise.iter().map(|v| (v + mean) * scale).collect();
    let wild = |first: f32, len: usize| [&[first], &noise[..len]].concat();
    let (inf, subnormal) = (f32::INFINITY, f32::from_bits(5));
    let segments: Vec<Vec<f32>> = vec![
        wild(1e9, 31),
        scaled(1.0, 1e7),
        scaled(1e-15, 1e7),
        scaled(1e15, -1e7),
        // The mean lies just below a power of two.
        vec![8_388_608.0, 8_388_608.0, 8_388_607.5],
        wild(-1e12, noise.len()),
        (0..1_000_000).map(|i| i as f32).collect(),
        vec![10_000_001.0, 10_000_002.0, 10_000_003.0],
        vec![7.25; 9],
        vec![0.1; 100_003],
        vec![-3e38; 1000],
        vec![subnormal; 2],
        vec![],
        wild(f32::NAN, 20_000),
        wild(inf, 20_000),
        vec![1.0, -inf],
        vec![inf, -inf],
        vec![inf; 2],
    ];
    let lengths = Vec::from_iter(segments.iter().map(|segment| segment.len() as u32));
    let offsets = [vec![0], reference::inclusive_sum(&lengths)].concat();
    for queue in with_and_without_fp64() {
        check_segments(&queue, &segments.concat(), &offsets)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs fp64"]
fn expressions_read_the_table_on_the_device() -> Result<()> {
    require(has_fp64(), "fp64");
    let queue = Queue::best()?;
    let (mut table, mut scores) = (queue.zeros::<GroupSummary>(1)?, [0f64]);
    SegmentedReduce::stats(&queue)?.run(&[1f32, 5.0], &[0u32, 2], &mut table)?;
    let score = "x.count + 10 * x.mean + 100 * x.variance + 1000 * x.min + 10000 * x.max";
    Map::new(&queue, score)?.run(&table, &mut scores)?;
    assert_eq!((scores, table.get(0)?.variance(1)), ([51_432.0], 8.0));
    Ok(())
}

fn check_overflowing<T: Number>(queue: &Queue, large: T) -> Result<()> {
    let (mut data, mut keys, mut offsets, mut means) = (vec![], vec![], vec![0], vec![]);
    for (pattern, mean, _) in OVERFLOWING {
        for repeats in [1, 3001] {
            data.extend(stretched(pattern, large, repeats));
            keys.resize(data.len(), means.len() as u8);
            offsets.push(data.len() as u32);
            means.push(mean);
        }
    }
    let mut tables = [(); 2].map(|()| vec![GroupSummary::default(); means.len()]);
    SegmentedReduce::stats(queue)?.run(&data, &offsets, &mut tables[0])?;
    ReduceByKey::stats(queue)?.run(&keys, &data, &mut vec![0; means.len()], &mut tables[1])?;
    for (found, mean) in tables.iter().flat_map(|table| table.iter().zip(&means)) {
        let is_right = (found.mean / large.as_() - mean).abs() < 2e-6;
        assert!(is_right && found.variance(0) == f64::INFINITY, "{found:?}: {mean} on {queue:?}");
    }
    Ok(())
}

#[test]
fn groups_whose_sums_overflow_have_the_right_mean() -> Result<()> {
    if has_fp64() {
        queues().try_for_each(|queue| check_overflowing(&queue, 1.5e308))?;
    }
    plain_queues().try_for_each(|queue| check_overflowing(&queue, 3e38f32))
}
