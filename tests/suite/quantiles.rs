use clprims::QuantileMethod::*;
use clprims::*;
use fastrand::Rng;

use crate::support::*;

const METHODS: [QuantileMethod; 5] = [Linear, Lower, Higher, Nearest, Midpoint];

/// Long enough to be sampled with the default shapes.
pub fn long(queue: &Queue) -> usize {
    (queue.device().info().compute_units << 16).max(1 << 20) + 77
}

/// Random, few-valued, constant, mostly constant, sorted or reversed numbers.
pub fn patterned<T: Number>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut data = numbers::<T>(rng, len);
    let distinct = [1, 2, 7, 300, len, len][rng.usize(..6)].clamp(1, len.max(1));
    let keep_one_in = rng.usize(1..4).pow(3);
    for index in distinct..len {
        if keep_one_in == 1 || rng.usize(..keep_one_in) > 0 {
            data[index] = data[rng.usize(..distinct)];
        }
    }
    match rng.u8(..5) {
        0 => data.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap()),
        1 => data.sort_unstable_by(|a, b| b.partial_cmp(a).unwrap()),
        _ => {}
    }
    data
}

/// Tiles with which a few thousand elements are sampled.
pub fn sampling_early(family: Family) -> QueueBuilder {
    let (group, block_tiles) = match family {
        Family::Nvidia => (4, 1),
        Family::Gpu => (3, 1),
        _ => (1, 3),
    };
    let shape = TileShape { group, rows: 3, pack: 1, block_tiles, groups_per_unit: 2 };
    builder(family).tile_shape(shape)
}

fn fractions(rng: &mut Rng, most: usize) -> Vec<f64> {
    let one = |rng: &mut Rng| if rng.bool() { rng.f64() } else { rng.u8(..=10) as f64 / 10.0 };
    (0..rng.usize(1..=most)).map(|_| one(rng)).collect()
}

/// Checks quantiles and ranks of `data`, of which the plan should count `kept`.
fn check<T: Number>(queue: &Queue, plan: &Quantiles<T>, data: &[T], kept: &[T], rng: &mut Rng) {
    let (method, fractions) = (METHODS[rng.usize(..5)], fractions(rng, 6));
    let context = (T::CL_NAME, data.len(), method, &fractions, queue);
    let (plan, input) = (plan.clone().method(method), Guarded::new(queue, rng, data));
    let expected = reference::quantiles(kept, &fractions, method).unwrap();
    assert_same(&plan.run(input.view(), &fractions).unwrap(), &expected, context);
    if has_fp64() {
        let mut output = Guarded::<f64>::junk(queue, rng, fractions.len());
        plan.run_into(input.view(), &fractions, output.view_mut()).unwrap();
        assert_same(&output.read(), &expected, context);
    }

    let ranks = [rng.usize(..kept.len()), kept.len() - 1, 0];
    let expected = reference::nth(kept, &ranks).unwrap();
    assert_same(&plan.nth(input.view(), &ranks).unwrap(), &expected, (ranks, context));
    let mut output = Guarded::junk(queue, rng, 1);
    plan.nth_into(input.view(), &ranks[..1], output.view_mut()).unwrap();
    assert_same(&output.read(), &expected[..1], (ranks, context));
    assert_same(&input.read(), data, context);
}

fn check_lengths<T: Number>(queue: &Queue, lengths: impl IntoIterator<Item = usize>) {
    let plan = Quantiles::<T>::new(queue).unwrap();
    for len in lengths.into_iter().filter(|&len| len > 0) {
        let mut rng = Rng::with_seed((len + size_of::<T>()) as u64);
        let data = patterned::<T>(&mut rng, len);
        check(queue, &plan, &data, &data, &mut rng);
    }
}

pub fn random_lengths(count: u64, max_bits: u32) -> impl Iterator<Item = usize> {
    cases(count, max_bits).map(|(len, _)| len)
}

#[test]
fn every_type_matches_the_reference() {
    fn check_type<T: Number>(turn: &mut usize) {
        let queue = queue(FAMILIES[*turn % 3]);
        check_lengths::<T>(&queue, random_lengths(9, 17).chain([long(&queue)]));
        *turn += 1;
    }
    let mut turn = 0;
    for_each_number!(check_type(&mut turn));
}

#[test]
fn every_family_matches_the_reference_at_tile_edges() {
    for queue in queues() {
        check_lengths::<f32>(&queue, edge_lengths(15).chain((long(&queue)..).take(2)));
    }
}

#[test]
fn brackets_hold_any_pattern() {
    for family in FAMILIES {
        check_lengths::<f32>(&sampling_early(family).build().unwrap(), random_lengths(60, 16));
    }
}

#[test]
fn brackets_that_miss_or_overflow_change_no_result() {
    for reach in [0, 30] {
        let queue =
            sampling_early(Family::Gpu).test_switch("BRACKET_REACH", reach).build().unwrap();
        check_lengths::<i64>(&queue, (20_000..).take(20));
    }
}

#[test]
fn the_methods_are_numpys() -> Result<()> {
    let (data, fractions) = ([8u8, 1, 4, 2, 16], [0.125, 0.375, 0.4375, 1.0, -0.0]);
    let plan = Quantiles::new(&Queue::best()?)?;
    for (method, expected) in [
        (Linear, [1.5, 3.0, 3.5, 16.0, 1.0]),
        (Lower, [1.0, 2.0, 2.0, 16.0, 1.0]),
        (Higher, [2.0, 4.0, 4.0, 16.0, 1.0]),
        (Nearest, [1.0, 4.0, 4.0, 16.0, 1.0]),
        (Midpoint, [1.5, 3.0, 3.0, 16.0, 1.0]),
    ] {
        assert_eq!(reference::quantiles(&data, &fractions, method)?, expected, "{method:?}");
        assert_eq!(plan.clone().method(method).run(&data, &fractions)?, expected, "{method:?}");
    }
    Ok(())
}

#[test]
fn ranks_round_as_in_f64_on_a_device_without_it() -> Result<()> {
    let queue = builder(Family::Gpu).without_extensions().build()?;
    let plan = Quantiles::new(&queue)?;
    let mut fractions: Vec<f64> = (0..=200).map(|i| f64::from(i) / 200.0).collect();
    fractions.extend([5e-324, 1e-300, 1e-19, 1.0 - f64::EPSILON / 2.0, 1.0 / 3.0]);
    for len in [1, 2, 4, 11, 101, 1001, 20_001] {
        let data: Vec<i32> = (0..len).rev().collect();
        for method in METHODS {
            let (plan, mut rounded) = (plan.clone().method(method), vec![0f32; fractions.len()]);
            let expected = reference::quantiles(&data, &fractions, method)?;
            assert_same(&plan.run(&data, &fractions)?, &expected, (len, method));
            plan.run_into(&data, &fractions, &mut rounded)?;
            for (found, expected) in rounded.into_iter().zip(expected) {
                let bound = f64::from(f32::EPSILON) * expected.max(1e-30);
                assert!((f64::from(found) - expected).abs() <= bound, "{found} {expected}");
            }
        }
    }
    assert_error(plan.run_into(&[1], &[0.5], &mut [0f64]), Unsupported, &["f64", "fp64"]);
    Ok(())
}

#[test]
#[ignore = "needs fp64"]
fn infinities_extremes_and_zeros_interpolate_soundly() -> Result<()> {
    require(has_fp64(), "fp64");
    let plan = Quantiles::new(&Queue::best()?)?;
    let (inf, max) = (f64::INFINITY, 2f64.powi(1023));
    for (data, fraction, expected) in [
        ([1.0, inf], 1e-300, inf),
        ([1.0, inf], 0.0, 1.0),
        ([1.0, -inf], 0.9, -inf),
        ([inf, inf], 0.5, inf),
        ([max, -max], 0.5, 0.0),
        ([max, -max], 0.75, max / 2.0),
        ([0.0, -0.0], 0.0, -0.0),
        ([0.0, -0.0], 1.0, 0.0),
    ] {
        let mut written = [7.0];
        plan.run_into(&data, &[fraction], &mut written)?;
        assert_same(&[plan.run(&data, &[fraction])?[0], written[0]], &[expected; 2], data);
    }
    Ok(())
}

#[test]
fn a_nan_spoils_every_result_unless_skipped() -> Result<()> {
    for family in FAMILIES {
        let queue = sampling_early(family).build()?;
        let plan = Quantiles::new(&queue)?;
        let skipping = plan.clone().skip_nan().skip_value(-9999.0);
        for (len, mut rng) in cases(18, 15) {
            let mut data = patterned::<f32>(&mut rng, len + 2);
            data[rng.usize(1..len + 2)] = if rng.bool() { f32::NAN } else { -f32::NAN };
            let mut written = [0f32];
            plan.run_into(&data, &[0.5], &mut written)?;
            assert!(plan.run(&data, &[0.0, 1.0])?.iter().all(|q| q.is_nan()), "{len}");
            assert!(written[0].is_nan() && plan.nth(&data, &[len + 1])?[0].is_nan(), "{len}");

            let keep_one_in = 1 << rng.u32(..12);
            for value in &mut data[1..] {
                if rng.u32(..keep_one_in) > 0 {
                    *value = [f32::NAN, -f32::NAN, -9999.0][rng.usize(..3)];
                }
            }
            let kept: Vec<f32> = data.iter().copied().filter(|&x| x > -9999.0).collect();
            check(&queue, &skipping, &data, &kept, &mut rng);
        }
    }
    Ok(())
}

#[test]
fn bad_arguments_are_named_and_write_nothing() -> Result<()> {
    let queue = Queue::best()?;
    let plan = Quantiles::<u16>::new(&queue)?;
    let mut output = queue.upload(&[7f32])?;
    assert_error(plan.run(&[0; 0], &[0.5]), InvalidArgument, &["Quantiles", "empty"]);
    assert_error(plan.run_into(&[0; 0], &[0.5], &mut output), InvalidArgument, &["empty"]);
    for bad in [-0.1, 50.0, f64::NAN] {
        assert_error(
            plan.run_into(&[1], &[bad], &mut output),
            InvalidArgument,
            &["0 to 1", &bad.to_string()],
        );
    }
    assert_error(
        plan.run_into(&[1], &[0.1, 0.2], &mut output),
        LengthMismatch,
        &["`output` is 1", "be 2"],
    );
    assert_error(plan.nth(&[1, 2], &[0, 2]), InvalidArgument, &["rank 2", "2 elements"]);
    assert_eq!(output.to_vec()?, [7.0]);

    let plan = plan.skip_value(0);
    for len in [3, 50_000, long(&queue)] {
        let mut data = queue.zeros(len)?;
        assert_eq!(plan.run(&data, &[])?, [0.0; 0]);
        assert_error(plan.run(&data, &[0.5]), InvalidArgument, &["skipped"]);
        plan.run_into(&data, &[0.5], &mut output)?;
        assert!(output.get(0)?.is_nan());
        queue.fill(data.slice_mut(1..2)?, 9)?;
        assert_eq!(plan.run(&data, &[0.0, 0.3])?, [9.0; 2]);
        assert_error(plan.nth(&data, &[1]), InvalidArgument, &["rank 1", "1 elements"]);
        plan.nth_into(&data, &[1], &mut queue.zeros(1)?)?;
        assert_error(queue.finish(), BadIndex, &["Quantiles"]);
    }
    Ok(())
}

#[test]
fn a_short_input_takes_one_launch_and_results_on_the_device_no_transfer() -> Result<()> {
    let queue = Queue::builder(&Device::best()?).timing().build()?;
    let (plan, data) = (Quantiles::<f32>::new(&queue)?, queue.zeros(long(&queue))?);
    let count = |kinds: &[CommandKind]| -> Result<usize> {
        Ok(queue.take_timings()?.iter().filter(|command| kinds.contains(&command.kind)).count())
    };
    // llvmpipe gets short tiles.
    let short = if is_llvmpipe(queue.device()) { 500 } else { 5000 };
    plan.run(data.slice(..short)?, &[0.5; 20])?;
    assert_eq!(count(&[CommandKind::Kernel])?, 1);
    plan.run_into(&data, &[0.02, 0.98], &mut queue.zeros::<f32>(2)?)?;
    assert_eq!(count(&[CommandKind::Upload, CommandKind::Download])?, 0);
    Ok(())
}

#[test]
fn scratch_is_under_five_percent() -> Result<()> {
    fn check_type<T: Number>() -> Result<()> {
        let queue = Queue::best()?;
        let fractions: Vec<f64> = (1..10).map(|tenths| f64::from(tenths) / 10.0).collect();
        assert_eq!(Quantiles::new(&queue)?.run(&queue.zeros::<T>(1 << 24)?, &fractions)?, [0.0; 9]);
        assert!(queue.scratch_bytes() < (size_of::<T>() << 24) / 20, "{}", queue.scratch_bytes());
        Ok(())
    }
    check_type::<u8>().and(check_type::<f32>())
}

#[test]
fn work_groups_of_1_12_and_64_agree() -> Result<()> {
    let queue = queue(Family::Gpu);
    for size in [1, 12, 64] {
        let plan = Quantiles::new(&queue)?.work_group_size(size);
        let mut rng = Rng::with_seed(size as u64);
        for len in [50, 3000, 270_000] {
            let data = numbers::<f32>(&mut rng, len);
            check(&queue, &plan, &data, &data, &mut rng);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a buffer of more than 4 GiB"]
fn ranks_pass_32_bits() -> Result<()> {
    let len = (1 << 32) + 5;
    let queue = queue_with_room_for(len);
    let mut bytes = queue.zeros::<u8>(len)?;
    queue.copy(&[7, 7], bytes.slice_mut(len - 2..)?)?;
    assert_eq!(Quantiles::new(&queue)?.nth(&bytes, &[len - 3, len - 2])?, [0, 7]);
    Ok(())
}

#[test]
fn tiny_tiles_select_alone_in_rounds_and_through_brackets() -> Result<()> {
    for family in FAMILIES {
        let queue = sampling_early(family).build()?;
        let plan = Quantiles::new(&queue)?;
        let mut rng = Rng::with_seed(1);
        for len in [20, 300, 4200] {
            let data = numbers::<i16>(&mut rng, len);
            // An f32 holds a quarter of the way between two i16 exactly, so it needs no fp64.
            let mut found = [0f32];
            plan.run_into(Guarded::new(&queue, &mut rng, &data).view(), &[0.25], &mut found)?;
            let expected = reference::quantiles(&data, &[0.25], Linear)?;
            assert_same(&found.map(f64::from), &expected, (len, family));
        }
    }
    Ok(())
}

#[test]
fn many_fractions_take_one_sort() -> Result<()> {
    for family in FAMILIES {
        let (queue, mut rng) = (builder(family).timing().build()?, Rng::with_seed(0));
        let plan = Quantiles::new(&queue)?;
        for (len, count) in [(1, 33), (3000, 1000), (300_000, 17), (1_100_000, 1000)] {
            let fractions = Vec::from_iter((0..count).map(|i| f64::from(i) / f64::from(count - 1)));
            let mut data = numbers::<f32>(&mut rng, len);
            let expected = reference::quantiles(&data, &fractions, QuantileMethod::Linear)?;
            assert_eq!(plan.run(&data, &fractions)?, expected, "{queue:?}");
            let selects = queue.take_timings()?.iter().any(|t| t.name.starts_with("rank_"));
            assert!(!selects, "{len} {count} {queue:?}");

            data.extend([-f32::NAN, f32::NAN]);
            assert!(plan.run(&data, &fractions)?.iter().all(|found| found.is_nan()));
            if family == Family::Cpu {
                let (skipping, ranks) = (plan.clone().skip_nan(), vec![len - 1; 40]);
                assert_eq!(skipping.run(&data, &fractions)?, expected);
                assert_eq!(skipping.nth(&data, &ranks)?, reference::nth(&data[..len], &ranks)?);
                assert_error(skipping.nth(&data, &[len; 40]), InvalidArgument, &["out of range"]);
            }
        }
    }
    Ok(())
}

#[test]
fn tiny_tiles_sort_for_many_fractions() -> Result<()> {
    let fractions = Vec::from_iter((0..=40).map(|i| f64::from(i) / 40.0));
    let data = numbers::<u8>(&mut Rng::with_seed(0), 300);
    let kept = Vec::from_iter(data.iter().copied().filter(|&value| value != data[0]));
    let expected = reference::quantiles(&kept, &fractions, QuantileMethod::Linear)?;
    for family in FAMILIES {
        let plan = Quantiles::new(&tiny(family).build()?)?.skip_value(data[0]);
        assert_eq!(plan.run(&data, &fractions)?, expected);
    }
    Ok(())
}
