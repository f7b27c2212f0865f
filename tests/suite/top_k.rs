use clprims::*;
use fastrand::Rng;

use crate::quantiles::{long, patterned, random_lengths, sampling_early};
use crate::support::*;

/// Checks one end of `data`, on views between guards.
fn check<T: Number, I: IndexType>(
    queue: &Queue,
    plan: &TopK<T>,
    data: &[T],
    k: usize,
    rng: &mut Rng,
) {
    let input = Guarded::new(queue, rng, data);
    let (mut values, mut indices) =
        (Guarded::junk(queue, rng, k), Guarded::<I>::junk(queue, rng, k));
    let largest = rng.bool();
    let expected = if largest {
        plan.largest(input.view(), values.view_mut(), indices.view_mut()).unwrap();
        reference::largest(data, k).unwrap()
    } else {
        plan.smallest(input.view(), values.view_mut(), indices.view_mut()).unwrap();
        reference::smallest(data, k).unwrap()
    };
    let context = (T::CL_NAME, data.len(), k, largest, queue);
    let indices: Vec<usize> = indices.read().iter().map(|i| i.to_usize().unwrap()).collect();
    assert_same(&indices, &expected.1, context);
    assert_same(&values.read(), &expected.0, context);
    assert_same(&input.read(), data, context);
}

fn check_lengths<T: Number, I: IndexType>(queue: &Queue, lengths: impl Iterator<Item = usize>) {
    let plan = TopK::<T>::new(queue).unwrap();
    for len in lengths {
        let mut rng = Rng::with_seed((len + size_of::<T>()) as u64);
        let data =
            if rng.u8(..4) == 0 { any_bits(&mut rng, len) } else { patterned(&mut rng, len) };
        let k = [1, rng.usize(..100), rng.usize(..=len), len][rng.usize(..4)].min(len);
        check::<T, I>(queue, &plan, &data, k, &mut rng);
    }
}

#[test]
fn every_size_and_kind_of_number_matches_the_reference() {
    let [nvidia, gpu, cpu] = FAMILIES.map(queue);
    let lengths = || random_lengths(9, 17).chain([long(&cpu)]);
    check_lengths::<i8, u32>(&nvidia, lengths());
    check_lengths::<u16, u64>(&gpu, lengths());
    check_lengths::<i32, u64>(&cpu, lengths());
    check_lengths::<u64, u32>(&cpu, lengths());
    if has_fp64() {
        check_lengths::<f64, u64>(&nvidia, lengths());
    }
}

#[test]
fn every_family_matches_the_reference_at_tile_edges() {
    for queue in queues() {
        check_lengths::<f32, u32>(&queue, edge_lengths(15).chain((long(&queue)..).take(3)));
    }
}

#[test]
fn ties_go_to_the_lowest_index_whether_brackets_hold_or_miss() {
    for reach in [4, 0] {
        let queue =
            sampling_early(Family::Gpu).test_switch("BRACKET_REACH", reach).build().unwrap();
        check_lengths::<f32, u32>(&queue, random_lengths(60, 15));
    }
}

#[test]
fn nans_and_zeros_lie_as_numpy_puts_them() -> Result<()> {
    let data = [2.0, f32::NAN, -0.0, -f32::NAN, f32::INFINITY, 0.0];
    let plan = TopK::new(&Queue::best()?)?;
    let (mut values, mut indices) = ([0.0; 6], [0u32; 6]);
    plan.largest(&data, &mut values, &mut indices)?;
    assert_eq!(indices, [1, 3, 4, 0, 2, 5]);
    plan.smallest(&data, &mut values, &mut indices)?;
    assert_eq!(indices, [2, 5, 0, 4, 1, 3]);

    let plan = plan.skip_nan();
    plan.largest(&data, &mut values, &mut indices)?;
    assert_eq!(indices, [4, 0, 2, 5, 1, 3]);
    plan.smallest(&data, &mut values, &mut indices)?;
    assert_eq!(indices, [2, 5, 0, 4, 1, 3]);
    assert_same(&values, &indices.map(|index| data[index as usize]), "values");
    Ok(())
}

#[test]
fn skipping_finds_the_few_numbers_among_nans() -> Result<()> {
    let queue = Queue::best()?;
    let plan = TopK::new(&queue)?.skip_nan();
    for len in [100, 70_000, long(&queue)] {
        let mut data = vec![f32::NAN; len];
        (data[1], data[len / 2], data[len - 1]) = (-f32::NAN, -3.0, 5.0);
        let (mut values, mut indices) = ([0.0; 3], [0u32; 3]);
        plan.largest(&data, &mut values, &mut indices)?;
        assert_eq!(indices.map(|index| index as usize), [len - 1, len / 2, 0]);
        plan.smallest(&data, &mut values[..2], &mut indices[..2])?;
        assert_eq!(values[..2], [-3.0, 5.0]);
    }
    Ok(())
}

#[test]
fn bad_lengths_are_named_and_write_nothing() -> Result<()> {
    let plan = TopK::new(&Queue::best()?)?;
    let (mut values, mut indices) = ([7f32; 3], [7u32; 3]);
    assert_error(
        plan.largest(&[1.0, 2.0], &mut values, &mut indices),
        InvalidArgument,
        &["TopK", "3", "only 2"],
    );
    assert_error(
        plan.smallest(&[1.0; 5], &mut values, &mut indices[..2]),
        LengthMismatch,
        &["`indices`", "be 3"],
    );
    plan.largest(&[0.0; 0], &mut values[..0], &mut indices[..0])?;
    assert_eq!((values, indices), ([7.0; 3], [7; 3]));
    Ok(())
}

#[test]
fn scratch_is_under_five_percent() -> Result<()> {
    let queue = Queue::best()?;
    let (data, mut values) = (queue.zeros::<f32>(1 << 24)?, queue.zeros(1024)?);
    TopK::new(&queue)?.largest(&data, &mut values, &mut queue.zeros::<u32>(1024)?)?;
    assert!(queue.scratch_bytes() < (4 << 24) / 20, "{}", queue.scratch_bytes());
    Ok(())
}

#[test]
fn work_groups_of_1_12_and_64_agree() -> Result<()> {
    let queue = builder(Family::Gpu).timing().build()?;
    for size in [1, 12, 64] {
        let plan = TopK::new(&queue)?.work_group_size(size);
        let mut rng = Rng::with_seed(size as u64);
        for len in [50, 3000, 270_000] {
            check::<f32, u32>(&queue, &plan, &patterned(&mut rng, len), 40, &mut rng);
        }
        let mut kernels = queue.take_timings()?;
        kernels.retain(|command| command.kind == CommandKind::Kernel);
        assert!(kernels.iter().any(|kernel| kernel.name.starts_with("radix")));
        assert!(kernels.iter().all(|kernel| kernel.work_group_size == size), "{kernels:?}");
    }
    Ok(())
}

#[test]
fn the_binary_holds_the_sort_for_each_type_of_index() -> Result<()> {
    let plan = TopK::<f32>::new(&Queue::best()?)?;
    let narrow = plan.binary()?;
    plan.prepare_indices::<u64>()?;
    assert!(plan.binary()?.len() > narrow.len());
    Ok(())
}

#[test]
#[ignore = "needs a buffer of more than 4 GiB"]
fn indices_pass_32_bits() -> Result<()> {
    let len = (1 << 32) + 5;
    let queue = queue_with_room_for(len);
    let mut bytes = queue.zeros::<u8>(len)?;
    queue.copy(&[7, 7], bytes.slice_mut(len - 2..)?)?;
    let (plan, mut values, mut indices) = (TopK::new(&queue)?, [1; 3], [1u64; 3]);
    plan.largest(&bytes, &mut values, &mut indices)?;
    assert_eq!((values, indices), ([7, 7, 0], [len as u64 - 2, len as u64 - 1, 0]));
    assert_error(
        plan.largest(&bytes, &mut values, &mut [0u32; 3]),
        InvalidArgument,
        &["u32", "use u64"],
    );
    Ok(())
}

#[test]
fn tiny_tiles_collect_with_and_without_floors() -> Result<()> {
    for family in FAMILIES {
        let queue = sampling_early(family).build()?;
        let (plan, mut rng) = (TopK::new(&queue)?, Rng::with_seed(2));
        for len in [20, 4200] {
            check::<i8, u32>(&queue, &plan, &any_bits(&mut rng, len), 19, &mut rng);
        }
    }
    Ok(())
}

#[test]
fn slices_beyond_the_streaming_bound_take_results_from_a_buffer() -> Result<()> {
    let queue = Queue::builder(&Device::best()?).streaming_memory(1 << 14).build()?;
    let input = queue.upload(Vec::from_iter(0..20_000u32))?;
    let (mut values, mut indices) = (vec![0; 10_000], vec![0u32; 10_000]);
    TopK::new(&queue)?.largest(&input, &mut values, &mut indices)?;
    assert!(values.iter().copied().eq((10_000..20_000).rev()));
    assert_eq!(indices, values);
    Ok(())
}
