//! Tunings: no shape that a program can ask for changes a result.
//!
//! Each workload gets one seeded shape, since each is a new program. `CLPRIMS_TEST_SHAPES` sets
//! another number of cases, or a range such as `7..9`.

use clprims::*;
use fastrand::Rng;

use crate::support::*;

fn tuning(start: Tuning, [group, rows, pack, tiles, groups]: [usize; 5]) -> Tuning {
    start
        .work_group_size(group)
        .rows(rows)
        .pack(pack)
        .tiles_per_group(tiles)
        .groups_per_unit(groups)
}

fn odd_value(rng: &mut Rng, usual: &[usize]) -> usize {
    match rng.u8(0..8) {
        0 => rng.choice([0, 1]),
        1 => rng.choice([usize::MAX, usize::MAX / 2 + 1, 65_535, 65_536, 4097]),
        2 | 3 => Some(rng.usize(1..=2 * usual[usual.len() - 1])),
        _ => rng.choice(usual.iter().copied()),
    }
    .unwrap()
}

type Check = fn(&Queue, &mut Rng, usize) -> Result<()>;

fn with_odd_shapes(first_seed: u64, checks: [Check; 3]) {
    let cases = std::env::var("CLPRIMS_TEST_SHAPES").unwrap_or("1".into());
    let (first, end) = cases.split_once("..").unwrap_or(("0", &cases));
    for case in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let rng = &mut Rng::with_seed(first_seed + 100 * case);
        let usual: [&[usize]; 5] =
            [&[2, 3, 12, 32, 64, 96, 256], &[2, 3, 8, 33], &[2, 4, 16], &[1, 2, 3], &[1, 4]];
        let odd = tuning(Tuning::for_all(), usual.map(|usual| odd_value(rng, usual)));
        let (family, check) = (rng.choice(FAMILIES).unwrap(), rng.usize(..checks.len()));
        // Shown if the test fails.
        println!("case {case}: check {check}, {family} family, {odd}");
        let queue = builder(family).tuning(odd).build().unwrap();
        for len in [1, rng.usize(2..300), rng.usize(300..9000), rng.usize(70_000..140_000)] {
            checks[check](&queue, rng, len).unwrap();
        }
    }
}

macro_rules! odd_shapes {
    ($($seed:literal $check:ident $types:tt),*) => {
        mod odd_shapes {
            $(odd_shapes!(@one $seed $check $types);)*
        }
    };
    (@one $seed:literal $check:ident [$($type:ty),*]) => {
        #[test]
        fn $check() {
            super::with_odd_shapes($seed, [$(super::$check::<$type>),*]);
        }
    };
}

odd_shapes!(
    1 reduce [u8, i32, u64], 2 stats [u8, i16, i32], 3 scan [u8, u32, u64],
    4 map [u8, u32, u64], 5 gather_and_scatter [u8, u32, u64], 6 odd_even_sort [u8, f32, u64],
    7 radix_sort [u8, f32, u64], 8 merge_sort [u8, f32, u64], 9 search [u8, f32, u64],
    10 top_k [u8, f32, u64], 11 select [u8, u32, u64], 12 segments [u8, u32, u64],
    13 segment_stats [u8, i16, i32], 14 segmented_sort [u8, f32, u64],
    15 histogram [u8, i16, u64], 16 exact_sum [f32, f32, f64]
);

fn input<T: Number>(queue: &Queue, rng: &mut Rng, len: usize) -> (Vec<T>, Guarded<T>) {
    let data = numbers(rng, len);
    let on_device = Guarded::new(queue, rng, &data);
    (data, on_device)
}

/// Empty, short and long segments.
fn offsets(rng: &mut Rng, len: usize) -> Vec<u32> {
    let next = |&start: &u32| {
        let bits = rng.u32(0..=len.ilog2());
        (start < len as u32).then(|| (len as u32).min(start + rng.u32(0..=1 << bits)))
    };
    std::iter::successors(Some(0), next).collect()
}

fn at<T: Copy>(data: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&index| data[index]).collect()
}

fn reduce<T: Integer>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let (data, input) = input::<T>(queue, rng, len);
    assert_eq!(MinMax::new(queue)?.run(input.view())?, reference::min_max(&data));
    let steps = affine_steps(rng, len);
    let found = Reduce::new(queue, affine())?.run(Guarded::new(queue, rng, &steps).view())?;
    assert_eq!(found, reference::reduce(&steps, [1, 0], compose));
    Ok(())
}

#[track_caller]
fn assert_summary(found: GroupSummary, expected: GroupSummary) {
    let close = |a: f64, b: f64| (a - b).abs() <= 1e-5 * expected.std_dev(0);
    let agrees = (found.min, found.max) == (expected.min, expected.max)
        && close(found.mean, expected.mean)
        && close(found.std_dev(0), expected.std_dev(0));
    assert!(
        found.count == expected.count && (agrees || found.count == 0),
        "{found:?} {expected:?}"
    );
}

fn summary<T: Number>(data: &[T]) -> GroupSummary {
    reference::stats(data).map(Into::into).unwrap_or_default()
}

fn stats<T: Integer>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let (data, input) = input::<T>(queue, rng, len);
    assert_summary(Stats::new(queue)?.run(input.view())?.unwrap().into(), summary(&data));
    Ok(())
}

fn scan<T: Integer + Holds<T>>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let ((data, input), mut out) = (input::<T>(queue, rng, len), Guarded::junk(queue, rng, len));
    Scan::<T>::sum(queue)?.exclusive(input.view(), out.view_mut())?;
    assert_same(&out.read(), &reference::exclusive_sum(&data), len);
    Ok(())
}

fn map<T: Integer>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let ((data, input), mut out) = (input::<T>(queue, rng, len), Guarded::junk(queue, rng, len));
    Map::<T, u32>::new(queue, "x + i")?.run(input.view(), out.view_mut())?;
    let expected = reference::map(data, |x, i| x.to_u64().unwrap().wrapping_add(i as u64) as u32);
    assert_same(&out.read(), &expected, len);
    Ok(())
}

fn gather_and_scatter<T: Integer>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let ((data, mut input), mut out) =
        (input::<T>(queue, rng, len), Guarded::junk(queue, rng, len));
    let mut indices = Vec::from_iter(0..len as u32);
    rng.shuffle(&mut indices);
    Gather::new(queue)?.run(input.view(), &indices, out.view_mut())?;
    assert_same(&out.read(), &reference::gather(&data, &indices)?, len);
    queue.fill(input.view_mut(), T::zero())?;
    Scatter::new(queue)?.run(out.view(), &indices, input.view_mut())?;
    assert_same(&input.read(), &data, len);
    Ok(())
}

fn odd_even_sort<T: Number>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let (mut data, mut keys) = input::<T>(queue, rng, len.min(20_011));
    OddEvenSort::new(queue)?.sort(keys.view_mut())?;
    reference::merge_sort(&mut data, reference::is_less);
    assert_same(&keys.read(), &data, len);
    Ok(())
}

/// Checks a stable sort of each segment, with the keys' indices as values.
fn check_pairs<T: Number>(
    (queue, rng): (&Queue, &mut Rng),
    offsets: &[u32],
    sort: impl FnOnce(ViewMut<T>, ViewMut<u32>) -> Result<()>,
) -> Result<()> {
    let indices = Vec::from_iter(0..offsets[offsets.len() - 1]);
    let (data, mut keys) = input::<T>(queue, rng, indices.len());
    let mut values = Guarded::new(queue, rng, &indices);
    sort(keys.view_mut(), values.view_mut())?;
    let order = reference::segmented_argsort(&data, offsets, false)?;
    assert_same(&keys.read(), &at(&data, &order), "keys");
    assert_same(&values.read(), &at(&indices, &order), "values");
    Ok(())
}

fn radix_sort<T: Number>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let plan = RadixSort::<T>::new(queue)?;
    check_pairs((queue, rng), &[0, len as u32], |keys, values| plan.sort_pairs(keys, values))
}

fn merge_sort<T: Number>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let plan = MergeSort::<T>::new(queue)?;
    check_pairs((queue, rng), &[0, len as u32], |keys, values| plan.sort_pairs(keys, values))
}

fn segmented_sort<T: Number>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let (plan, offsets) = (SegmentedSort::<T>::new(queue)?, offsets(rng, len));
    check_pairs((queue, rng), &offsets, |keys, values| plan.sort_pairs(keys, values, &offsets))
}

fn search<T: Number>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let (data, input) = input::<T>(queue, rng, len);
    let (mut sorted, mut out) = (numbers(rng, 999), Guarded::<u32>::junk(queue, rng, len));
    reference::merge_sort(&mut sorted, reference::is_less);
    Search::new(queue)?.lower_bounds(&sorted, input.view(), out.view_mut())?;
    let bounds = reference::lower_bounds(&sorted, &data, reference::is_less);
    assert_same(&out.read(), &reference::map(bounds, |bound, _| bound as u32), len);
    Ok(())
}

fn top_k<T: Number>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let ((data, input), k) = (input::<T>(queue, rng, len), rng.usize(1..=len.min(500)));
    let (mut values, mut indices) = (Guarded::junk(queue, rng, k), vec![0u32; k]);
    TopK::new(queue)?.largest(input.view(), values.view_mut(), &mut indices)?;
    let (largest, places) = reference::largest(&data, k)?;
    assert_same(&values.read(), &largest, len);
    assert_same(&indices, &reference::map(places, |place, _| place as u32), len);
    Ok(())
}

fn select<T: Integer>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let (data, input) = input::<T>(queue, rng, len);
    let odd = reference::select(&data, |x, _| x & T::one() == T::one());
    let mut out = Guarded::junk(queue, rng, odd.len());
    assert_eq!(Select::<T>::new(queue, "x & 1")?.run(input.view(), out.view_mut())?, odd.len());
    assert_same(&out.read(), &odd, len);
    Ok(())
}

fn segments<T: Integer + Holds<T>>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let ((data, input), offsets) = (input::<T>(queue, rng, len), offsets(rng, len));
    let (mut out, mut expected) = (Guarded::junk(queue, rng, len), data.clone());
    SegmentedScan::<T>::new(queue, Op::sum())?.inclusive(input.view(), &offsets, out.view_mut())?;
    reference::segmented_scan(&data, &offsets, &mut expected, reference::inclusive_sum)?;
    assert_same(&out.read(), &expected, len);
    Ok(())
}

fn segment_stats<T: Integer>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let (data, input) = input::<T>(queue, rng, len);
    let offsets = offsets(rng, len);
    let keys = Vec::from_iter((0..len as u32).map(|i| offsets.partition_point(|&o| o <= i) as u32));
    let (firsts, expected) = reference::reduce_by_key(&keys, &data, summary)?;
    let mut found_keys = Guarded::junk(queue, rng, firsts.len());
    let mut found = Guarded::junk(queue, rng, firsts.len());
    ReduceByKey::stats(queue)?.run(&keys, input.view(), found_keys.view_mut(), found.view_mut())?;
    assert_same(&found_keys.read(), &firsts, len);
    found
        .read()
        .into_iter()
        .zip(expected)
        .for_each(|(found, wanted)| assert_summary(found, wanted));
    Ok(())
}

fn histogram<T: Integer>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let ((data, input), range) = (input::<T>(queue, rng, len), T::one()..=T::max_value());
    for bins in [7, 50_000] {
        let mut counts = Guarded::junk(queue, rng, bins);
        Histogram::even(queue, bins, range.clone())?.run(input.view(), counts.view_mut())?;
        let expected = reference::histogram(&data, &reference::Bins::even(bins, range.clone())?);
        assert_same(&counts.read(), &expected, (len, bins));
    }
    Ok(())
}

fn exact_sum<T: Float>(queue: &Queue, rng: &mut Rng, len: usize) -> Result<()> {
    let (data, input) = input::<T>(queue, rng, len);
    assert_eq!(ExactSum::new(queue)?.run(input.view())?, reference::exact_sum(&data));
    Ok(())
}

#[test]
fn the_longest_tiles_keep_the_bound_of_float_sums() -> Result<()> {
    // Added straight to the first value, each of the others is rounded away.
    let mut data = vec![2f32.powi(-24); 40_000];
    data[0] = 1.0;
    let expected: Vec<f32> = reference::inclusive_sum(&data);
    for (family, pack) in [(Family::Gpu, 1), (Family::Cpu, usize::MAX)] {
        let longest = Tuning::for_all().work_group_size(2).rows(usize::MAX).pack(pack);
        let (queue, mut sums) = (builder(family).tuning(longest).build()?, data.clone());
        Scan::sum(&queue)?.inclusive_in_place(&mut sums)?;
        (0..data.len()).for_each(|i| assert_sum(sums[i], expected[i], 1.0, (family, i)));
        assert_sum(Reduce::sum(&queue)?.run(&data)?, expected[data.len() - 1], 1.0, family);
    }
    Ok(())
}

#[test]
fn the_last_tuning_that_covers_a_plan_is_used_and_reported() -> Result<()> {
    let scope = Tuning::new(Workload::Elementwise, 4);
    let add = |tunings: &[Tuning]| -> Result<Vec<Tuning>> {
        let queue = tunings.iter().fold(builder(Family::Gpu), |b, &t| b.tuning(t)).build()?;
        assert_eq!(queue.tunings(), []);
        let mut sums = [1u32, 2];
        VecAdd::new(&queue)?.run_in_place(&mut sums, &[3, 4])?;
        assert_eq!(sums, [4, 6]);
        Ok(queue.tunings())
    };
    let default = add(&[])?[0];
    let others = [Tuning::new(Workload::Elementwise, 8), Tuning::new(Workload::Scan, 4)];
    assert_eq!(add(&others.map(|other| other.rows(5)))?, [default]);
    assert_eq!(add(&[scope.rows(5), scope.groups_per_unit(9)])?, [default.groups_per_unit(9)]);
    let adjusted = add(&[tuning(Tuning::for_all(), [0, 0, 7, 0, 0])])?;
    assert_eq!(adjusted, [tuning(scope, [1, 1, 4, 1, 1])]);
    Ok(())
}

#[test]
fn a_tuning_prints_as_code_and_its_neighbours_change_one_value() {
    let start = Tuning::new(Workload::Scan, 4).pack(1).work_group_size(128);
    assert_eq!(start.to_string(), "Tuning::new(Workload::Scan, 4).work_group_size(128).pack(1)");
    let [a, b, c, d] = [256, 64, 192, 96].map(|size| start.work_group_size(size));
    assert_eq!(start.neighbours(), [start.pack(2), a, b, c, d]);
    for value in [0, 1, usize::MAX - 127, usize::MAX] {
        let extreme = tuning(Tuning::for_all(), [value; 5]);
        assert!(!extreme.neighbours().contains(&extreme));
    }
}

#[test]
fn a_shape_that_was_cut_down_builds_as_itself() -> Result<()> {
    let built = |tuning: Tuning| -> Result<Tuning> {
        let queue = builder(Family::Cpu).tuning(tuning).build()?;
        RadixSort::<u32>::new(&queue)?.prepare_pairs::<[u32; 16]>()?;
        Ok(queue.tunings()[0])
    };
    let cut_down = built(Tuning::new(Workload::RadixSort, 68).rows(8185))?;
    assert_eq!(built(cut_down)?, cut_down);
    Ok(())
}
