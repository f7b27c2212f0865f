use std::fmt::Debug;

use clprims::*;
use fastrand::Rng;

use crate::support::*;

fn at<T: Copy>(data: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| data[index]).collect()
}

/// Keys that are all different, few, or in runs.
fn some_keys<K: Number>(rng: &mut Rng, len: usize) -> Vec<K> {
    let (keys, few) = (any_bits::<K>(rng, len), rng.usize(1..40));
    match rng.u8(0..4) {
        0 => (0..len).map(|_| keys[rng.usize(..few.min(len))]).collect(),
        1 => (0..len).map(|i| keys[i / few]).collect(),
        _ => keys,
    }
}

/// A plan with random options, and the order that it must give.
fn vary<K: Number>(plan: &RadixSort<K>, rng: &mut Rng, keys: &[K]) -> (RadixSort<K>, Vec<usize>) {
    let (width, descending) = (8 * size_of::<K>() as u32, rng.bool());
    let start = rng.u32(0..=width);
    let bits = if rng.u8(0..3) == 0 { start..rng.u32(start..=width) } else { 0..width };
    let plan = plan.clone().bits(bits.clone());
    let plan = if descending { plan.descending() } else { plan };
    (plan, reference::radix_argsort(keys, bits, descending))
}

fn check_keys<K: Number>(queue: &Queue, count: u64, bits: u32) {
    let plan = RadixSort::<K>::new(queue).unwrap();
    for (len, mut rng) in cases(count, bits) {
        let keys = some_keys::<K>(&mut rng, len);
        let (plan, order) = vary(&plan, &mut rng, &keys);
        let mut data = Guarded::new(queue, &mut rng, &keys);
        plan.sort(data.view_mut()).unwrap();
        assert_same_keys(&data.read(), &at(&keys, &order), &plan);
    }
}

fn check_pairs<K: Number, V: Element + Debug>(queue: &Queue, count: u64, bits: u32) {
    let plan = RadixSort::<K>::new(queue).unwrap();
    for (len, mut rng) in cases(count, bits) {
        let (keys, values) = (some_keys::<K>(&mut rng, len), any_bits::<V>(&mut rng, len));
        let (plan, order) = vary(&plan, &mut rng, &keys);
        let mut sorted_keys = Guarded::new(queue, &mut rng, &keys);
        let mut sorted_values = Guarded::new(queue, &mut rng, &values);
        plan.sort_pairs(sorted_keys.view_mut(), sorted_values.view_mut()).unwrap();
        assert_same(&sorted_keys.read(), &at(&keys, &order), &plan);
        assert_same(&sorted_values.read(), &at(&values, &order), &plan);
    }
}

fn check_argsort<K: Number, I: IndexType>(queue: &Queue, count: u64, bits: u32) {
    let plan = RadixSort::<K>::new(queue).unwrap();
    for (len, mut rng) in cases(count, bits) {
        let keys = some_keys::<K>(&mut rng, len);
        let (plan, order) = vary(&plan, &mut rng, &keys);
        let input = Guarded::new(queue, &mut rng, &keys);
        let mut indices = Guarded::<I>::junk(queue, &mut rng, len);
        plan.argsort(input.view(), indices.view_mut()).unwrap();
        let order = Vec::from_iter(order.into_iter().map(|index| I::from(index).unwrap()));
        assert_same(&indices.read(), &order, &plan);
        assert_same(&input.read(), &keys, &plan);
    }
}

#[test]
fn keys_of_every_type_match_the_reference() {
    for_each_number!(check_keys(&Queue::best().unwrap(), 24, 18));
    for queue in queues() {
        check_keys::<u8>(&queue, 18, 17);
        check_keys::<f32>(&queue, 24, 18);
        check_keys::<u64>(&queue, 18, 17);
    }
}

#[test]
fn values_of_any_size_keep_their_order_among_equal_keys() {
    #[repr(C)]
    #[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Rgb([u8; 3]);
    impl Element for Rgb {
        const CL_NAME: &str = "Rgb";
    }
    for queue in queues() {
        check_pairs::<f32, u32>(&queue, 24, 18);
        if takes_odd_sizes() {
            check_pairs::<u64, Rgb>(&queue, 12, 16);
        }
        check_pairs::<u8, [f64; 16]>(&queue, 9, 14);
    }
}

#[test]
fn argsort_leaves_the_keys_alone() {
    for queue in queues() {
        check_argsort::<f32, u32>(&queue, 36, 17);
        check_argsort::<u8, u64>(&queue, 12, 16);
    }
}

#[test]
fn zeros_nans_and_high_bits_take_their_places() -> Result<()> {
    for queue in queues() {
        let (plan, mut order) = (RadixSort::new(&queue)?, [0u32; 6]);
        plan.argsort(&[2.0, f32::NAN, -1.0, -f32::NAN, f32::INFINITY, 0.0], &mut order)?;
        assert_eq!(order, [2, 5, 0, 4, 1, 3]);
        plan.argsort(&[0.0, -0.0, 0.0, -1.0], &mut order[..4])?;
        assert_eq!(order[..4], [3, 0, 1, 2]);

        let key = |(high, low): (u64, u64)| high << 32 | low;
        let plan = RadixSort::new(&queue)?.bits(32..64);
        let mut keys = [(2, 1), (1, 9), (2, 0), (1, 3)].map(key);
        plan.sort(&mut keys)?;
        assert_eq!(keys, [(1, 9), (1, 3), (2, 1), (2, 0)].map(key));
        let mut rng = Rng::with_seed(1);
        let mut keys =
            Vec::from_iter((0..1_000_000).map(|_| key((rng.u64(..9000), rng.u64(..99)))));
        let expected = at(&keys, &reference::radix_argsort(&keys, 32..64, false));
        plan.sort(&mut keys)?;
        assert_same(&keys, &expected, &plan);
    }
    Ok(())
}

#[test]
fn small_inputs_take_one_launch_and_mistakes_none() -> Result<()> {
    for family in FAMILIES {
        let queue = builder(family).timing().build()?;
        let plan = RadixSort::new(&queue)?;
        // llvmpipe gets short tiles.
        let len = if is_llvmpipe(queue.device()) { 50 } else { 2000 };
        let mut keys = queue.upload(Vec::from_iter((0..len).rev().map(|key| key as f32)))?;
        queue.take_timings()?;
        assert_error(
            plan.clone().bits(8..=32).sort(&mut keys),
            InvalidArgument,
            &["8..33", "0..32"],
        );
        assert_error(
            plan.sort_pairs(&mut keys, &mut [0u8; 3]),
            LengthMismatch,
            &["`values` is 3", &len.to_string()],
        );
        plan.sort(&mut keys)?;
        assert_eq!(queue.take_timings()?.len(), 1);
        assert!(reference::is_sorted(&keys.to_vec()?));
    }
    Ok(())
}

#[test]
fn odd_work_group_sizes_sort() -> Result<()> {
    let keys = any_bits::<u16>(&mut Rng::with_seed(2), 30_000);
    let expected = at(&keys, &reference::radix_argsort(&keys, 0..16, false));
    for (family, size) in [(Family::Nvidia, 1), (Family::Nvidia, 12), (Family::Gpu, 64)] {
        let (queue, mut data) = (builder(family).without_extensions().build()?, keys.clone());
        RadixSort::new(&queue)?.work_group_size(size).sort(&mut data)?;
        assert_same(&data, &expected, (family, size));
    }
    Ok(())
}

#[test]
fn a_sweep_of_several_launches_carries_its_counts_over() -> Result<()> {
    let shape = TileShape { group: 4, rows: 1, pack: 1, block_tiles: 1, groups_per_unit: 2 };
    let queue =
        builder(Family::Nvidia).tile_shape(shape).test_switch("POST_PREFIX_EVERY", 7).build()?;
    let mut keys = any_bits::<u16>(&mut Rng::with_seed(3), (4 << 17) + 1);
    let expected = at(&keys, &reference::radix_argsort(&keys, 0..16, false));
    RadixSort::new(&queue)?.sort(&mut keys)?;
    assert_same(&keys, &expected, "three launches a pass");
    Ok(())
}

#[test]
fn tiny_tiles_radix_sort() -> Result<()> {
    for (family, group, rows) in
        [(Family::Nvidia, 32, 3), (Family::Gpu, 12, 7), (Family::Cpu, 1, 81)]
    {
        let shape = TileShape { group, rows, pack: 1, block_tiles: 1, groups_per_unit: 2 };
        let queue = builder(family).tile_shape(shape).build()?;
        check_keys::<u16>(&queue, 2, 9);
        check_argsort::<u16, u64>(&queue, 2, 9);
    }
    Ok(())
}

/// Wide keys whose top `bytes` tell most apart, though some are equal.
fn apart_by(rng: &mut Rng, bytes: u32, len: usize) -> Vec<u64> {
    let mut key = || rng.u64(..(len as u64).div_ceil(3)) << (64 - 8 * bytes) | rng.u64(..9) << 9;
    (0..len).map(|_| key()).collect()
}

/// A GPU then leaves out five passes, three or none, and a CPU takes buckets but for the last.
fn check_short_cuts(queue: &Queue, len: usize, with_values: bool) -> Result<()> {
    let mut rng = Rng::with_seed(4);
    let mut sets = [3, 5, 8].map(|bytes| apart_by(&mut rng, bytes, len));
    sets[2].iter_mut().step_by(40).for_each(|key| *key = u64::MAX);
    for (keys, descending) in sets.into_iter().zip([false, true, false]) {
        let (plan, order) =
            (RadixSort::new(queue)?, reference::radix_argsort(&keys, 0..64, descending));
        let plan = if descending { plan.descending() } else { plan };
        let (mut sorted, mut values) = (keys.clone(), Vec::from_iter(0..len as u32));
        match with_values {
            true => plan.sort_pairs(&mut sorted, &mut values)?,
            false => plan.sort(&mut sorted)?,
        }
        assert_same(&sorted, &at(&keys, &order), queue);
        assert!(!with_values || values.into_iter().map(|value| value as usize).eq(order));
    }
    Ok(())
}

#[test]
fn short_cuts_for_long_inputs_change_no_result() -> Result<()> {
    for family in FAMILIES {
        let queue = builder(family).test_switch("TEST_FEWEST_KEYS", 1).build()?;
        check_short_cuts(&queue, 50_001, true)?;
        if has_fp64() {
            check_keys::<f64>(&queue, 18, 17);
        }
        check_keys::<f32>(&queue, 18, 17);
        check_pairs::<f32, u32>(&queue, 12, 17);
        check_argsort::<f32, u32>(&queue, 12, 17);
    }
    check_short_cuts(&Queue::best()?, (1 << 22) + 3, false)
}

#[test]
fn tiny_tiles_take_short_cuts() -> Result<()> {
    for (family, group, rows) in
        [(Family::Nvidia, 32, 3), (Family::Gpu, 12, 7), (Family::Cpu, 1, 81)]
    {
        let shape = TileShape { group, rows, pack: 1, block_tiles: 1, groups_per_unit: 2 };
        let queue = builder(family).tile_shape(shape).test_switch("TEST_FEWEST_KEYS", 1).build()?;
        let mut keys = apart_by(&mut Rng::with_seed(5), 3, 100);
        let expected = at(&keys, &reference::radix_argsort(&keys, 0..64, false));
        RadixSort::new(&queue)?.sort(&mut keys)?;
        assert_same(&keys, &expected, &queue);
    }
    Ok(())
}

#[test]
fn a_lack_of_memory_leaves_the_input() -> Result<()> {
    // With tiles of one key, the blocks' counts are soon more than one buffer may hold.
    let len = Device::best()?.info().max_buffer as usize / 2048 + 1;
    let shape = TileShape { group: 1, rows: 1, pack: 1, block_tiles: 1, groups_per_unit: len };
    let queue = builder(Family::Cpu).tile_shape(shape).build()?;
    let mut keys = queue.zeros::<u8>(len)?;
    queue.copy(&[9, 8], keys.slice_mut(..2)?)?;
    let in_all = format!("RadixSort needs {} bytes", 2049 * len);
    assert_error(RadixSort::new(&queue)?.sort(&mut keys), OutOfMemory, &[&in_all]);
    assert_eq!(keys.slice(..3)?.to_vec()?, [9, 8, 0]);
    Ok(())
}

#[test]
fn no_bits_at_the_top_of_the_key_leave_the_order() -> Result<()> {
    let keys: Vec<u32> = (0..30_000u32).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();
    for queue in queues() {
        let mut order = vec![0u32; keys.len()];
        RadixSort::new(&queue)?.bits(32..).argsort(&keys, &mut order)?;
        assert!(order.into_iter().eq(0..30_000), "{queue:?}");
    }
    Ok(())
}
