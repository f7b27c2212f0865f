use std::ops::RangeInclusive;

use clprims::reference::Bins;
use clprims::*;
use fastrand::Rng;

use crate::support::*;

fn counts<T: Number>(plan: Result<Histogram<T>>, data: &[T]) -> Vec<u64> {
    let plan = plan.unwrap();
    let mut counts = vec![99; plan.bins()];
    plan.run(data, &mut counts).unwrap();
    counts
}

/// Runs on unaligned views between guards.
#[track_caller]
fn check<T: Number>(queue: &Queue, plan: &Histogram<T>, data: &[T], bins: &Bins<T>) {
    let rng = &mut Rng::with_seed(data.len() as u64);
    let input = Guarded::new(queue, rng, data);
    let mut counts = Guarded::junk(queue, rng, plan.bins());
    plan.run(input.view(), counts.view_mut()).unwrap();
    assert_same(&counts.read(), &reference::histogram(data, bins), plan);
}

#[track_caller]
fn check_even<T: Number>(queue: &Queue, bins: usize, range: RangeInclusive<T>, data: &[T]) {
    let plan = Histogram::even(queue, bins, range.clone()).unwrap();
    check(queue, &plan, data, &Bins::even(bins, range).unwrap());
}

/// The bit patterns around `value`'s.
fn neighbours<T: Number>(value: T) -> [T; 5] {
    let mut bits = [0; 8];
    bits[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    [-2, -1, 0, 1, 2].map(|step| {
        let bits = i64::from_le_bytes(bits).wrapping_add(step).to_le_bytes();
        bytemuck::pod_read_unaligned(&bits[..size_of::<T>()])
    })
}

/// Values at and beside the ends, zero and some edges; values between edges; and any at all.
fn probes<T: Number>(rng: &mut Rng, bins: usize, range: &RangeInclusive<T>) -> Vec<T> {
    let (low, high) = (*range.start(), *range.end());
    let at = |share: f64| T::from(low.as_() * (1.0 - share) + high.as_() * share).unwrap_or(high);
    let mut centres = vec![low, high, T::zero(), at(-0.0), at(0.5)];
    for _ in 0..150 {
        let edge = rng.usize(0..=bins);
        centres.extend([at(edge as f64 / bins as f64), at(rng.f64())]);
        // An f64 is too coarse to land on the edges of 64-bit integers.
        if let (false, Some(low), Some(high)) = (is_float::<T>(), low.to_i128(), high.to_i128()) {
            centres.extend(T::from(low + (high - low) * edge as i128 / bins as i128));
        }
    }
    centres.into_iter().flat_map(neighbours).chain(any_bits(rng, 200)).collect()
}

fn any_range<T: Number>(rng: &mut Rng) -> RangeInclusive<T> {
    loop {
        let ends = if rng.bool() { any_bits::<T>(rng, 2) } else { numbers(rng, 2) };
        let (low, high) = match rng.u8(0..6) {
            0 => (ends[0], neighbours(ends[0])[rng.usize(0..5)]),
            1 => (T::zero(), ends[1]),
            2 => (ends[0], T::from(ends[0].as_() * (1.0 + rng.f64())).unwrap_or(ends[1])),
            _ => (ends[0], ends[1]),
        };
        if low <= high && low.as_().is_finite() && high.as_().is_finite() {
            return low..=high;
        }
    }
}

fn even_bins_match<T: Number>(queue: &Queue, extremes: &[RangeInclusive<T>]) {
    // Holding both kinds of plan keeps their programs built.
    let _built = [T::zero(), T::one()].map(|high| Histogram::even(queue, 1, T::zero()..=high));
    let rng = &mut Rng::with_seed(1);
    let random = Vec::from_iter((0..40).map(|_| any_range(rng)));
    for range in extremes.iter().chain(&random) {
        let most = 1 << rng.u32(1..16);
        for bins in [rng.usize(1..5), rng.usize(1..most)] {
            check_even(queue, bins, range.clone(), &probes(rng, bins, range));
        }
    }
}

fn f32_extremes() -> Vec<RangeInclusive<f32>> {
    let least = f32::from_bits(1);
    let near_zero = [-least..=least, 0.0..=1e-38, -1e-29..=3e-29, -0.0..=0.0, -1.0..=-0.0];
    let wide = [f32::MIN..=f32::MAX, least..=f32::MAX, -least..=1.0, 1e7..=1e7 + 3.0];
    near_zero.into_iter().chain(wide).collect()
}

#[test]
fn even_bins_are_exact_for_floats() {
    for queue in plain_queues() {
        even_bins_match(&queue, &f32_extremes());
    }
}

#[test]
#[ignore = "needs fp64"]
fn even_bins_are_exact_for_f64() {
    require(has_fp64(), "fp64");
    let least = f64::from_bits(1);
    let extremes = [f64::MIN..=f64::MAX, -least..=least, least..=1.0, -1e-289..=1e-288];
    even_bins_match(&queue(Family::Gpu), &extremes);
}

#[test]
fn even_bins_are_exact_under_fast_maths() {
    let options = "-cl-fast-relaxed-math -cl-denorms-are-zero";
    let queue = builder(Family::Nvidia).compiler_options(options).build().unwrap();
    even_bins_match(&queue, &f32_extremes());
}

#[test]
fn even_bins_are_exact_for_integers() {
    let [nvidia, gpu, cpu] = FAMILIES.map(|f| builder(f).without_extensions().build().unwrap());
    even_bins_match(&nvidia, &[i8::MIN..=i8::MAX]);
    even_bins_match(&nvidia, &[0..=u64::MAX, u64::MAX - 2..=u64::MAX]);
    even_bins_match(&gpu, &[i16::MIN..=i16::MAX]);
    even_bins_match(&gpu, &[0..=u32::MAX, 1..=u32::MAX]);
    even_bins_match(&cpu, &[i64::MIN..=i64::MAX, -1..=i64::MAX]);
}

#[cfg(feature = "half")]
#[test]
fn even_bins_are_exact_for_halves() {
    use half::{bf16, f16};
    even_bins_match(&queue(Family::Nvidia), &[f16::MIN..=f16::MAX, f16::ZERO..=f16::from_bits(3)]);
    even_bins_match(&queue(Family::Cpu), &[bf16::MIN..=bf16::MAX]);
}

#[test]
fn the_reference_agrees_with_integer_arithmetic() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..200 {
        // Multiples of 2^-20 are floats and integers at once.
        let (low, high, bins) = (rng.i64(-1 << 22..0), rng.i64(0..1 << 22), rng.usize(1..5000));
        let data = Vec::from_iter(probes(rng, bins, &(low..=high)).iter().map(|x| x % (1 << 23)));
        let bin_of = |x: i64| (((x - low) * bins as i64 / (high - low)) as usize).min(bins - 1);
        let expected =
            Vec::from_iter(data.iter().map(|x| (low..=high).contains(x).then(|| bin_of(*x))));
        let integer_bins = Bins::even(bins, low..=high).unwrap();
        assert_eq!(Vec::from_iter(data.iter().map(|&x| integer_bins.bin_of(x))), expected);
        let float = |x: &i64| *x as f32 / (1 << 20) as f32;
        let float_bins = Bins::even(bins, float(&low)..=float(&high)).unwrap();
        assert_eq!(Vec::from_iter(data.iter().map(|x| float_bins.bin_of(float(x)))), expected);
    }
}

#[test]
fn known_answers() {
    for queue in &Vec::from_iter(plain_queues()) {
        let digits = Vec::from_iter(0..=9u32);
        assert_eq!(counts(Histogram::even(queue, 4, 0..=10), &digits), [3, 2, 3, 2]);
        assert_eq!(counts(Histogram::by_value(queue, 8..=10), &digits), [1, 1, 0]);
        assert_eq!(counts(Histogram::even(queue, 2, 0..=10u32), &[]), [0, 0]);

        let (least, nan, inf) = (f32::from_bits(1), f32::NAN, f32::INFINITY);
        let data = [-least, -0.0, 0.0, f32::MAX, nan, -nan, inf, -inf];
        assert_eq!(counts(Histogram::even(queue, 2, f32::MIN..=f32::MAX), &data), [1, 3]);
        assert_eq!(counts(Histogram::even(queue, 2, 0.0..=0.0), &data), [0, 2]);
        assert_eq!(counts(Histogram::edges(queue, [-inf, 0.0, inf]), &data), [2, 4]);
        assert_eq!(counts(Histogram::edges(queue, [-1.0, -0.0]), &data), [3]);
        // The least positive end moves the middle edge just past 0.5.
        assert_eq!(counts(Histogram::even(queue, 2, least..=1.0), &[0.5]), [1, 0]);
    }
}

#[test]
fn counts_do_not_saturate() {
    let data = vec![7.0f32; (1 << 24) + 3];
    for queue in plain_queues() {
        assert_eq!(counts(Histogram::even(&queue, 2, 0.0..=8.0), &data), [0, 16_777_219]);
    }
}

#[test]
fn the_most_bins() {
    let (queue, rng) = (&plain_queues().next().unwrap(), &mut Rng::with_seed(3));
    let (bins, range) = (1 << 24, -1e-3f32..=1.1);
    check_even(queue, bins, range.clone(), &probes(rng, bins, &range));
    for (bins, range) in [((1 << 23) - 1, -0.3f32..=0.7), (3 << 20, 1.0..=1.3)] {
        check_even(queue, bins, range.clone(), &probes(rng, bins, &range));
    }
    check_even(queue, bins - 1, 0..=u64::MAX, &probes(rng, bins - 1, &(0..=u64::MAX)));
}

/// Each kind of bin, with and without weights, in and beyond local memory.
fn all_kinds_match(queue: &Queue) {
    for (len, mut rng) in cases(10, 18) {
        let rng = &mut rng;
        for reach in [rng.i32(1..200), 150_000] {
            let common = rng.i32(-reach..reach);
            let mut one = || if rng.bool() { common } else { rng.i32(-reach - 9..reach + 9) };
            let data = Vec::from_iter((0..len).map(|_| one()));
            let mut edges = Vec::from_iter((0..=reach).map(|_| rng.i32(-reach..reach)));
            edges.sort();
            let plan = Histogram::edges(queue, queue.upload(&edges).unwrap()).unwrap();
            check(queue, &plan, &data, &Bins::edges(&edges).unwrap());

            let plan = Histogram::by_value(queue, -reach..=reach).unwrap();
            let bins = Bins::by_value(-reach..=reach).unwrap();
            check(queue, &plan, &data, &bins);
            check_weighted::<i32, _, _>(queue, rng, &plan, &data, &bins);
        }
    }
}

#[track_caller]
fn check_weighted<W: Integer + Summable<Sum = S>, S: Integer, T: Number>(
    queue: &Queue,
    rng: &mut Rng,
    plan: &Histogram<T>,
    data: &[T],
    bins: &Bins<T>,
) {
    let weights = any_bits::<W>(rng, data.len());
    let (input, on_device) = (Guarded::new(queue, rng, data), Guarded::new(queue, rng, &weights));
    let mut sums = Guarded::junk(queue, rng, plan.bins());
    plan.run_weighted(input.view(), on_device.view(), sums.view_mut()).unwrap();
    let expected = reference::weighted_histogram(data, &weights, bins).unwrap();
    assert_same::<S>(&sums.read(), &expected, plan);
}

#[test]
fn edges_values_and_weights_match_the_reference() {
    for queue in queues() {
        all_kinds_match(&queue);
    }
}

#[test]
fn weights_of_other_sizes() {
    let rng = &mut Rng::with_seed(4);
    let data = any_bits::<u8>(rng, 50_000);
    let bins = Bins::even(7, 3..=250).unwrap();
    for queue in plain_queues() {
        let plan = Histogram::even(&queue, 7, 3..=250).unwrap();
        check_weighted::<u64, _, _>(&queue, rng, &plan, &data, &bins);
        match queue.family() {
            Family::Nvidia => check_weighted::<i8, _, _>(&queue, rng, &plan, &data, &bins),
            _ => check_weighted::<u16, _, _>(&queue, rng, &plan, &data, &bins),
        }
    }
}

#[test]
fn small_work_groups() {
    let (queue, rng) = (&queue(Family::Nvidia), &mut Rng::with_seed(5));
    let data = numbers::<f32>(rng, 30_000);
    for size in [1, 12, 64] {
        for bins in [22, 20_000] {
            let plan = Histogram::even(queue, bins, -9.0..=13.0).unwrap().work_group_size(size);
            check(queue, &plan, &data, &Bins::even(bins, -9.0..=13.0).unwrap());
        }
    }
}

#[test]
fn tiny_tiles_histogram() {
    let rng = &mut Rng::with_seed(6);
    let (data, weights) = (numbers::<f32>(rng, 700), any_bits::<u32>(rng, 700));
    let edges = [-1.0, 0.0, 0.5, 90.0];
    for family in FAMILIES {
        let queue = &tiny(family).without_extensions().build().unwrap();
        let even =
            |bins| (Histogram::even(queue, bins, -9.0..=13.0), Bins::even(bins, -9.0..=13.0));
        let searched = (Histogram::edges(queue, edges), Bins::edges(&edges));
        for (plan, bins) in [even(22), even(9000), searched] {
            let (plan, bins) = (plan.unwrap(), bins.unwrap());
            // No view: Oclgrind loses track of initialised bytes when part of a buffer is zeroed.
            let mut sums = queue.zeros(plan.bins()).unwrap();
            plan.run(&data, &mut sums).unwrap();
            let expected = reference::histogram(&data, &bins);
            assert_same(&sums.to_vec().unwrap(), &expected, &plan);
            plan.run_weighted(&data, &weights, &mut sums).unwrap();
            let expected = reference::weighted_histogram(&data, &weights, &bins).unwrap();
            assert_same(&sums.to_vec().unwrap(), &expected, &plan);
        }
    }
}

#[test]
fn bad_arguments_are_errors() {
    let queue = &queue(Family::Cpu);
    assert_error(Histogram::even(queue, 0, 0..=9), InvalidArgument, &["0 bins", "1 to 16777216"]);
    assert_error(Histogram::even(queue, (1 << 24) + 1, 0..=9), InvalidArgument, &["16777217 bins"]);
    assert_error(Histogram::even(queue, 2, 1.0..=0.0f32), InvalidArgument, &["1.0..=0.0", "empty"]);
    assert_error(Histogram::even(queue, 2, 0.0..=f32::NAN), InvalidArgument, &["finite"]);
    assert_error(Histogram::even(queue, 2, 0.0..=f32::INFINITY), InvalidArgument, &["finite"]);
    assert_error(
        Histogram::by_value(queue, 0..=u64::MAX),
        InvalidArgument,
        &["18446744073709551616 bins"],
    );
    assert_error(Histogram::edges(queue, [1]), InvalidArgument, &["edges, not 1"]);
    assert_error(Histogram::edges(queue, [1, 3, 2]), InvalidArgument, &["`edges[2]` is 2 after 3"]);
    assert_error(Histogram::edges(queue, [1.0, f32::NAN]), InvalidArgument, &["`edges[1]` is NaN"]);

    let (plan, mut counts) = (Histogram::by_value(queue, 0..=1).unwrap(), [9u64; 3]);
    assert_error(plan.run([0], &mut counts), LengthMismatch, &["`counts` is 3", "must be 2"]);
    assert_error(
        plan.run_weighted([0], [1u8, 2], &mut counts[..2]),
        LengthMismatch,
        &["`weights` is 2"],
    );
    assert_error(plan.run_weighted([0], [1u8], &mut counts), LengthMismatch, &["`sums` is 3"]);
    assert_eq!(counts, [9; 3]);
}
