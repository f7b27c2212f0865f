//! Quantiles, top-k and sorts.

use super::*;

const METHODS: [QuantileMethod; 5] = {
    use QuantileMethod::*;
    [Linear, Lower, Higher, Nearest, Midpoint]
};

/// Without fp64, a device takes the same two elements, and interpolates in `f32`.
fn quantile<T: Number>(group: &[T], fraction: f64, method: QuantileMethod, fp64: bool) -> f64 {
    use QuantileMethod::*;
    let by = |method| reference::quantiles(group, &[fraction], method).map_or(f64::NAN, |q| q[0]);
    if fp64 || !matches!(method, Linear | Midpoint) {
        return by(method);
    }
    let (low, high) = (by(Lower) as f32, by(Higher) as f32);
    let gap = high - low;
    if gap == 0.0 || !low.is_finite() || !high.is_finite() {
        return by(method);
    }
    let rank = fraction * (group.len() - 1) as f64;
    let weight = if method == Midpoint { 0.5 } else { rank.fract() as f32 };
    f64::from(match weight < 0.5 {
        _ if gap.is_infinite() => low * (1.0 - weight) + high * weight,
        true => low + gap * weight,
        false => high - gap * (1.0 - weight),
    })
}

pub fn check_quantiles<T: Number, F: Float>(
    queue: &Queue,
    shapes: &[Shape],
    skips: bool,
) -> Result<()> {
    let (plan, rng) = (Quantiles::<T>::new(queue)?, &mut Rng::with_seed(1));
    let plan = if skips { plan.skip_nan() } else { plan };
    let fp64 = queue.device().info().fp64;
    for shape in shapes {
        let (data, method) =
            (awkward::<T>(rng, shape.len), METHODS[rng.usize(..9).saturating_sub(4)]);
        let fraction = [0.5, 0.5, 0.0, 1.0, rng.f64(), rng.f64()][rng.usize(..6)];
        let plan = plan.clone().method(method);
        let found: Vec<F> =
            shape.per_group(queue, &data, |x, by, out| plan.run_each(x, by, fraction, out));
        let of_group = |group: &[T]| {
            F::from(quantile(&without_nans(group, skips), fraction, method, fp64)).unwrap()
        };
        assert_alike(&found, &shape.each(&data, of_group), (shape, method, fraction));
    }
    Ok(())
}

pub fn check_top_k<T: Number>(queue: &Queue, shapes: &[Shape], ks: &[usize]) -> Result<()> {
    let (plan, rng) = (TopK::<T>::new(queue)?, &mut Rng::with_seed(2));
    for shape in shapes.iter().filter(|shape| !shape.is_windows()) {
        for &k in ks {
            let (data, largest) = (awkward::<T>(rng, shape.len), rng.bool());
            let twin = if largest { reference::largest } else { reference::smallest };
            let best = |group: &[T]| {
                let (values, indices) = twin(group, k.min(group.len())).unwrap();
                values.into_iter().zip(indices.into_iter().map(|index| index as u32)).collect()
            };
            let expected: (Vec<T>, Vec<u32>) = shape.lists(&data, best).into_iter().unzip();
            let (input, len) = (Guarded::new(queue, rng, &data), expected.0.len());
            let mut found = (Guarded::junk(queue, rng, len), Guarded::junk(queue, rng, len));
            let (values, indices, groups) =
                (found.0.view_mut(), found.1.view_mut(), shape.groups());
            let count = match largest {
                true => plan.largest_each(input.view(), &groups, k, values, indices)?,
                false => plan.smallest_each(input.view(), &groups, k, values, indices)?,
            };
            assert_eq!(count, len, "{shape:?}");
            assert_same(&found.1.read(), &expected.1, (shape, k));
            assert_same(&found.0.read(), &expected.0, (shape, k));
        }
    }
    Ok(())
}

pub fn check_sorts<T: Number>(queue: &Queue, shapes: &[Shape], descending: bool) -> Result<()> {
    let (plan, rng) = (SegmentedSort::<T>::new(queue)?, &mut Rng::with_seed(3));
    let plan = if descending { plan.descending() } else { plan };
    for shape in shapes.iter().filter(|shape| !shape.is_windows()) {
        let data = awkward::<T>(rng, shape.len);
        let order = |group: &[T]| reference::radix_argsort(group, 0..64, descending);
        let found = shape.per_element(queue, &data, |x, by, out| plan.argsort_each(x, by, out));
        let expected = Vec::from_iter(shape.lists(&data, order).into_iter().map(|at| at as u32));
        assert_same(&found, &expected, shape);

        let found = shape.per_element(queue, &data, |x, by, out| plan.sort_each(x, by, out));
        let expected = shape.lists(&data, |x| order(x).into_iter().map(|at| x[at]).collect());
        let agree = found.iter().zip(&expected).all(|(a, b)| numpy_order(a, b).is_eq());
        assert!(agree && found.len() == expected.len(), "{shape:?}");
    }
    Ok(())
}

fn check_pieces(family: Family) -> Result<()> {
    let queue = tiny(family).test_switch("TEST_FEWEST_KEYS", 1).build()?;
    let segments = Shape::segments([0, 3, 0, 0, 1, 170, 2, 0, 17, 150, 5, 0], 2, 3);
    let shapes = [segments, Shape::new(2 * 150, Layout::Rows(150))];
    check_top_k::<f32>(&queue, &shapes, &[140])?;
    check_sorts::<f32>(&queue, &shapes[..1], false)
}

#[test]
fn tiny_tiles_sort_a_piece_at_a_time() -> Result<()> {
    FAMILIES.into_iter().try_for_each(check_pieces)
}

fn check_medians(queue: &Queue, shapes: &[Shape]) -> Result<()> {
    check_quantiles::<f32, f32>(queue, shapes, true)
}

fn check_orders(queue: &Queue, shapes: &[Shape]) -> Result<()> {
    check_top_k::<f32>(queue, shapes, &[0, 1, 8, 50, 300])?;
    check_sorts::<f32>(queue, shapes, false)
}

fn check_short_orders(queue: &Queue, shapes: &[Shape]) -> Result<()> {
    // Oclgrind takes minutes over a long group. One row must still pass a tile of the network.
    let (long, short): (Vec<_>, Vec<_>) =
        shapes.iter().cloned().partition(|shape| shape.len > 1000);
    check_top_k::<f32>(queue, &short, &[8, 200])?;
    check_sorts::<f32>(queue, &short, false)?;
    let len = if queue.family() == Family::Nvidia { long[0].len } else { 600 };
    let row = Shape::new(len, Layout::Rows(len));
    // And one must be worth sharing among work-groups.
    let shared = [16_400, 600, 66_000]
        [FAMILIES.iter().position(|&family| family == queue.family()).unwrap()];
    check_top_k::<f32>(queue, &[Shape::new(shared, Layout::Rows(shared))], &[1])?;
    let mut data = awkward::<f32>(&mut Rng::with_seed(5), len);
    let found = row
        .per_element(queue, &data, |x, by, out| SegmentedSort::new(queue)?.sort_each(x, by, out));
    data.sort_by(numpy_order);
    assert_same(&untied(&found), &untied(&data), queue);
    Ok(())
}

on_tiny_tiles!(tiny_tiles_take_each_route_to_a_quantile, check_medians);
on_tiny_tiles!(tiny_tiles_take_each_route_to_the_best, check_short_orders);
on_tuned_tiles!(quantiles_match, check_medians);
on_tuned_tiles!(top_k_and_sorts_match, check_orders);

#[test]
fn other_types_and_nans_match() -> Result<()> {
    let (queue, shapes) = (queue(Family::Cpu), long_shapes());
    if has_fp64() {
        check_quantiles::<f64, f64>(&queue, &shapes, false)?;
        check_quantiles::<u8, f64>(&queue, &shapes, false)?;
    }
    check_top_k::<i64>(&queue, &shapes, &[5, 200])?;
    check_sorts::<i8>(&queue, &shapes, true)
}

#[test]
fn the_longest_rows_are_sorted_by_digits() -> Result<()> {
    let queue = Queue::best()?;
    let width = if queue.family() == Family::Cpu { 20_001 } else { (1 << 20) + 1 };
    let count = queue.device().info().compute_units.min(3) + 1;
    let shapes = [Layout::Rows(width), Layout::Columns(count), Layout::Rows(count * width)]
        .map(|layout| Shape::new(count * width, layout));
    [false, true]
        .into_iter()
        .try_for_each(|descending| check_sorts::<f32>(&queue, &shapes, descending))
}

#[test]
fn the_best_are_found_when_all_candidates_crowd_into_few_lanes() -> Result<()> {
    let len = 40_000;
    let crowded = [|i: u32| i % 1024 < 64, |i: u32| i >= 39_000];
    for (queue, is_large) in [Family::Gpu, Family::Cpu].map(queue).into_iter().zip(crowded) {
        let data = Vec::from_iter((0..len).map(|i| if is_large(i) { i as f32 } else { -1.0 }));
        let (mut values, mut indices) = ([0.0; 20], [0; 20]);
        let groups = Groups::rows(len as usize);
        TopK::new(&queue)?.largest_each(&data, &groups, 20, &mut values, &mut indices)?;
        assert_eq!(Vec::from(indices.map(|at| at as usize)), reference::largest(&data, 20)?.1);
    }
    Ok(())
}

#[test]
fn skipped_nans_come_last_among_the_best() -> Result<()> {
    let (plan, nan) = (TopK::new(&queue(Family::Cpu))?.skip_nan(), f32::NAN);
    let (data, mut values, mut indices) = ([nan, 1.0, nan, 5.0, nan, 6.0], [0.0; 4], [0; 4]);
    plan.largest_each(&data, &Groups::rows(3), 2, &mut values, &mut indices)?;
    assert_eq!(indices, [1, 0, 2, 0]);
    // By digits, and by a call for the whole row.
    for len in [400, 1 << 17] {
        let data =
            Vec::from_iter((0..len).map(|i| if (100..200).contains(&i) { i as f32 } else { nan }));
        let (mut values, mut indices) = ([0.0; 200], [0; 200]);
        plan.largest_each(&data, &Groups::rows(len), 200, &mut values, &mut indices)?;
        assert!(indices.into_iter().eq((100..200).rev().chain(0..100)), "{len}: {indices:?}");
    }
    Ok(())
}

#[test]
fn the_median_of_a_window_of_100_001_is_its_middle() -> Result<()> {
    let data = Vec::from_iter((0..250_000).map(|i| -i as f32));
    let (plan, mut medians) = (Quantiles::new(&queue(Family::Cpu))?.skip_nan(), vec![0.0; 150_000]);
    plan.run_each(&data, &Groups::windows(100_001), 0.5, &mut medians)?;
    assert_same(&medians, &data[50_000..200_000], "");
    Ok(())
}

#[test]
fn tiny_tiles_sort_long_rows_in_vectors() -> Result<()> {
    let shape = TileShape { group: 1, rows: 1, pack: 1, block_tiles: 8, groups_per_unit: 1 };
    let queue = builder(Family::Cpu).tile_shape(shape).build()?;
    check_sorts::<u16>(&queue, &[Shape::new(2 * 300, Layout::Rows(300))], true)
}
