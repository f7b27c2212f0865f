//! Sums and means by key.

use num_bigint::BigInt;

use super::*;

/// Up to so many groups, or one for every 32 rows (64 of `f64`), totals are rounded once.
const FEW: usize = 256;

fn check<K: Number, T: Float + Summable<Sum = T>>(
    queue: &Queue,
    len: usize,
    only: &[&str],
) -> Result<()> {
    let (plan, mut rng) = (GroupBy::<K>::new(queue)?, Rng::with_seed(2));
    let bound = if size_of::<T>() == 4 { F32_BOUND } else { F64_BOUND };
    for (set, keys) in
        key_sets::<K>(len).into_iter().filter(|set| only.is_empty() || only.contains(&set.0))
    {
        let (values, context) = (numbers::<T>(&mut rng, len), (queue, set));
        let groups = reference::group_by(&keys, reference::is_less);
        let (keys, input) =
            (Guarded::new(queue, &mut rng, &keys), Guarded::new(queue, &mut rng, &values));
        let sums = front(len, |out| plan.sums(keys.view(), input.view(), out))?;
        let means: Vec<T> = front(len, |out| plan.means(keys.view(), input.view(), out))?;
        assert_same(&front(len, |out| plan.sums(keys.view(), input.view(), out))?, &sums, context);
        assert_eq!([sums.len(), means.len()], [groups.len(); 2], "{context:?}");
        let is_exact = groups.len() <= FEW.max(len / (8 * size_of::<T>()));
        for ((rows, sum), mean) in groups.iter().zip(sums).zip(means) {
            let (own, count) = (at(&values, rows), rows.len() as f64);
            let exact = reference::exact_sum(&own).as_();
            let allowed = bound * own.iter().map(|value| value.as_().abs()).sum::<f64>();
            assert!(
                (sum.as_() - exact).abs() <= if is_exact { 0.0 } else { allowed },
                "{sum} for {exact}: {context:?}"
            );
            assert!(
                (mean.as_() * count - exact).abs() <= allowed,
                "{mean} for {exact}: {context:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn float_totals_are_exact_for_few_groups_and_repeat_for_many() -> Result<()> {
    queues().try_for_each(|queue| check::<u32, f32>(&queue, 40_001, &[]))
}

#[test]
fn so_they_are_without_extensions_and_for_wide_keys() -> Result<()> {
    let queue = builder(Family::Gpu).without_extensions().build()?;
    check::<i64, f32>(&queue, 9000, &["one", "dense", "sparse", "multiples"])
}

#[test]
fn a_key_that_the_sample_misses_keeps_its_group() -> Result<()> {
    let shape = TileShape { group: 1, rows: 1, pack: 4, block_tiles: 1, groups_per_unit: 2 };
    let queue = builder(Family::Cpu).tile_shape(shape).build()?;
    check::<u32, f32>(&queue, 20_000, &["dense, with one stray", "skewed"])
}

#[test]
fn tiny_tiles_add_by_key() -> Result<()> {
    let check_on =
        |family| check::<u32, f32>(&tiny(family).build()?, 200, &["dense, with one stray"]);
    FAMILIES.into_iter().try_for_each(check_on)
}

/// In units of half the smallest subnormal.
fn in_units(value: f64) -> BigInt {
    let (mantissa, exponent, sign) = num_traits::Float::integer_decode(value);
    (BigInt::from(mantissa) * sign) << (exponent + 1075)
}

fn check_rounding<T: Float + Summable<Sum = T>>(
    queue: &Queue,
    neighbours: fn(T) -> [T; 2],
) -> Result<()> {
    let (plan, mut rng) = (GroupBy::<u8>::new(queue)?, Rng::with_seed(3));
    for len in [300, 700, 9000] {
        // Each key has a band of exponents, from the subnormals to the largest.
        let mut values = any_bits::<T>(&mut rng, len);
        values.retain(|value| value.as_().is_finite());
        let top = |value: &T| bytemuck::bytes_of(value)[size_of::<T>() - 1] & 0x7f;
        let keys = Vec::from_iter(values.iter().map(top));
        let sums = front(len, |out| plan.sums(&keys, &values, out))?;
        let means: Vec<T> = front(len, |out| plan.means(&keys, &values, out))?;
        for (group, rows) in reference::group_by(&keys, reference::is_less).iter().enumerate() {
            let own = at(&values, rows);
            assert_same(&[sums[group]], &[reference::exact_sum(&own)], group);
            let total: BigInt = own.iter().map(|value| in_units(value.as_())).sum();
            let error = |mean: T| (in_units(mean.as_()) * rows.len() - &total).magnitude().clone();
            assert!(
                neighbours(means[group]).iter().all(|&other| error(other) >= error(means[group])),
                "{own:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn sums_and_means_of_f32_are_the_nearest_at_every_magnitude() -> Result<()> {
    check_rounding::<f32>(&Queue::best()?, |mean| [mean.next_down(), mean.next_up()])
}

#[test]
#[ignore = "needs fp64"]
fn so_are_those_of_f64() -> Result<()> {
    require(has_fp64(), "fp64");
    check_rounding::<f64>(&Queue::best()?, |mean| [mean.next_down(), mean.next_up()])?;
    check::<u8, f64>(&queue(Family::Gpu), 9000, &["one", "different"])
}

#[test]
#[ignore = "needs fp64"]
fn the_bins_of_f64_keep_to_the_bound_on_scratch() -> Result<()> {
    require(has_fp64(), "fp64");
    let (queue, len) = (queue(Family::Cpu), 1 << 17);
    let x = queue.array(vec![1f64; len])?;
    for groups in [len / 64, len / 32] {
        let keys = (queue.range(len) % groups as u32).cast::<u16>().eval()?;
        queue.release_scratch();
        assert_eq!(x.by(&keys).sum().to_vec()?, vec![(len / groups) as f64; groups]);
        assert!(queue.scratch_bytes() <= 3 * (2 + 8) * len);
    }
    Ok(())
}

#[test]
fn special_values_stay_in_their_groups() -> Result<()> {
    let (nan, inf, max) = (f32::NAN, f32::INFINITY, f32::MAX);
    let groups: [&[f32]; 8] = [
        &[0.0],
        &[2.5, -2.5],
        &[nan],
        &[1.0, nan, 2.0],
        &[inf, 1.0],
        &[inf, -inf],
        &[-inf],
        &[0.1; 7],
    ];
    let plan = GroupBy::new(&Queue::best()?)?;
    // With the others, there are too many groups for bins.
    for others in [0, 600] {
        let rows = groups
            .iter()
            .zip(0u32..)
            .flat_map(|(own, key)| own.iter().map(move |&value| (key, value)));
        let (keys, values): (Vec<_>, Vec<_>) =
            rows.chain((8..8 + others).map(|key| (key, max))).unzip();
        let show = |found: Vec<f32>| format!("{:?}", &found[..7]);
        let sums = |plan: &GroupBy<u32>| front(700, |out| plan.sums(&keys, &values, out));
        let means = |plan: &GroupBy<u32>| front(700, |out| plan.means(&keys, &values, out));
        let skipping = plan.clone().skip_nan();
        assert_eq!(show(sums(&plan)?), "[0.0, 0.0, NaN, NaN, inf, NaN, -inf]");
        assert_eq!(show(sums(&skipping)?), "[0.0, 0.0, 0.0, 3.0, inf, NaN, -inf]");
        assert_eq!(show(means(&skipping)?), "[0.0, 0.0, NaN, 1.5, inf, NaN, -inf]");
        assert_eq!(means(&plan)?[7], 0.1);
    }
    let (keys, values) = ([1u32, 1, 2, 2, 2], [max, max, max, max, -max]);
    assert_eq!(front(2, |out| plan.sums(&keys, &values, out))?, [inf, max]);
    assert_eq!(front::<f32>(2, |out| plan.means(&keys, &values, out))?, [max, max / 3.0]);
    Ok(())
}

#[test]
fn integer_sums_wrap_and_their_means_do_not() -> Result<()> {
    let (plan, keys) = (GroupBy::new(&Queue::best()?)?, [4u8, 4, 9, 9, 9]);
    let wide = [i64::MAX, i64::MAX, -3, -4, 0];
    assert_eq!(front(2, |out| plan.sums(&keys, &wide, out))?, [-2, -7]);
    assert_eq!(
        front::<f64>(2, |out| plan.means(&keys, &wide, out))?,
        [i64::MAX as f64, -7.0 / 3.0]
    );
    assert_eq!(
        front::<f64>(2, |out| plan.means(&keys, &[u64::MAX; 5], out))?,
        [u64::MAX as f64; 2]
    );
    assert_eq!(front(2, |out| plan.sums(&keys, &[-128i8, -128, 5, -5, 0], out))?, [-256, 0]);
    Ok(())
}
