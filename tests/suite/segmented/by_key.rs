use std::fmt::Debug;

use super::*;

fn check_reduce<K: Element + Debug>(queue: &Queue, count: u64, max_bits: u32) -> Result<()> {
    let plan = ReduceByKey::new(queue, affine())?;
    for (len, mut rng) in cases(count, max_bits) {
        let rng = &mut rng;
        let (keys, steps) = (runs_of::<K>(rng, len), affine_steps(rng, len));
        let (run_keys, totals) = reference::reduce_by_key(&keys, &steps, composed)?;
        let (keys, steps) = (Guarded::new(queue, rng, &keys), Guarded::new(queue, rng, &steps));
        let (runs, spare) = (totals.len(), rng.usize(0..3));
        let mut found_keys = Guarded::junk(queue, rng, runs);
        let mut found = Guarded::junk(queue, rng, runs + spare);
        let expected = [&totals, &found.read()[runs..]].concat();
        let count = plan.run(keys.view(), steps.view(), found_keys.view_mut(), found.view_mut())?;
        assert_eq!(count, runs, "{len} {queue:?}");
        assert_same(&found_keys.read(), &run_keys, (len, queue));
        assert_same(&found.read(), &expected, (len, queue));
    }
    Ok(())
}

fn check_scan<K: Element>(queue: &Queue, count: u64, max_bits: u32) -> Result<()> {
    let plan = ScanByKey::new(queue, affine())?;
    for (len, mut rng) in cases(count, max_bits) {
        let rng = &mut rng;
        let (keys, steps) = (runs_of::<K>(rng, len), affine_steps(rng, len));
        let (on_device, input) =
            (Guarded::new(queue, rng, &keys), Guarded::new(queue, rng, &steps));
        let mut output = Guarded::junk(queue, rng, len);
        plan.inclusive(on_device.view(), input.view(), output.view_mut())?;
        let expected = reference::scan_by_key(&keys, &steps, composed_through)?;
        assert_same(&output.read(), &expected, (len, queue));
        plan.exclusive(on_device.view(), input.view(), output.view_mut())?;
        let expected = reference::scan_by_key(&keys, &steps, composed_before)?;
        assert_same(&output.read(), &expected, (len, queue));
    }
    Ok(())
}

#[test]
fn operands_keep_their_order_in_runs_of_any_length() -> Result<()> {
    for queue in queues() {
        check_reduce::<u64>(&queue, 40, 18)?;
        check_scan::<u32>(&queue, 40, 18)?;
    }
    Ok(())
}

#[test]
fn short_runs_are_all_written() -> Result<()> {
    for queue in queues() {
        let plan = ReduceByKey::<u32, f32>::new(&queue, Op::sum())?;
        // On both sides of the most ends that a tile lists.
        for length in 1..=8 {
            let (len, rng) = (40_000, &mut Rng::with_seed(length.into()));
            let keys = Vec::from_iter((0..len).map(|i| i / length));
            let values = Vec::from_iter((0..len).map(|i| i as f32));
            let (mut run_keys, mut sums) = (keys.clone(), values.clone());
            let input = Guarded::new(&queue, rng, &values);
            let runs = plan.run(&keys, input.view(), &mut run_keys, &mut sums)?;
            let expected = reference::reduce_by_key(&keys, &values, reference::sum)?;
            assert_same(&run_keys[..runs], &expected.0, (length, &queue));
            assert_same(&sums[..runs], &expected.1, (length, &queue));
        }
    }
    Ok(())
}

#[test]
fn tiny_tiles_reduce_by_key() -> Result<()> {
    FAMILIES.into_iter().try_for_each(|family| check_reduce::<u64>(&tiny(family).build()?, 4, 10))
}

#[test]
fn tiny_tiles_scan_by_key() -> Result<()> {
    FAMILIES.into_iter().try_for_each(|family| check_scan::<u32>(&tiny(family).build()?, 4, 10))
}

#[test]
fn keys_of_any_size_are_compared_by_their_bits() -> Result<()> {
    #[repr(C)]
    #[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Rgb([u8; 3]);
    impl Element for Rgb {
        const CL_NAME: &str = "Rgb";
        const CL_DEFINITION: &str = "typedef struct { uchar channels[3]; } Rgb;";
    }
    let queue = Queue::best()?;
    if takes_odd_sizes() {
        check_reduce::<Rgb>(&queue, 9, 16)?;
    }
    check_reduce::<[f32; 8]>(&queue, 9, 16)?;

    let (keys, mut counts) = ([0.0, -0.0, f32::NAN, f32::NAN, -f32::NAN], [0f32; 5]);
    ScanByKey::new(&queue, Op::sum())?.inclusive(&keys, &[1f32; 5], &mut counts)?;
    assert_eq!(counts, [1.0, 2.0, 1.0, 2.0, 3.0]);
    Ok(())
}

#[test]
fn wide_values_are_cut_down_to_fit() -> Result<()> {
    let (queue, mut rng) = (Queue::best()?, Rng::with_seed(2));
    let (keys, values) = (runs_of::<u8>(&mut rng, 5000), any_bits::<[u64; 16]>(&mut rng, 5000));
    let mut sums = values.clone();
    ScanByKey::new(&queue, Op::sum())?.inclusive(&keys, &values, &mut sums)?;
    assert_same(&sums, &reference::scan_by_key(&keys, &values, reference::inclusive_sum)?, &queue);
    Ok(())
}

#[test]
fn the_count_can_stay_on_the_device() -> Result<()> {
    for queue in queues() {
        let plan = ReduceByKey::<u32, f32>::new(&queue, Op::sum())?;
        let (mut keys, mut sums, mut counts) = ([9; 3], [9.0; 3], queue.upload(&[9u64; 3])?);
        plan.run_into(&[5, 5, 6], &[1.0; 3], &mut keys, &mut sums, counts.slice_mut(1..2)?)?;
        plan.run_into(&[], &[], &mut keys, &mut sums, counts.slice_mut(2..)?)?;
        assert_eq!(plan.run(&[], &[], &mut keys, &mut sums)?, 0);
        assert_eq!((keys, sums, counts.to_vec()?), ([5, 6, 9], [2.0, 1.0, 9.0], vec![9, 2, 0]));
    }
    Ok(())
}

#[test]
fn short_outputs_and_unequal_lengths_are_named() -> Result<()> {
    for queue in queues() {
        let (plan, rng) =
            (ReduceByKey::<u32, f32>::new(&queue, Op::sum())?, &mut Rng::with_seed(3));
        let (keys, values) = (Vec::from_iter(0..20_000), vec![1.0; 20_000]);
        let (mut few_keys, mut few) =
            (Guarded::junk(&queue, rng, 9), Guarded::junk(&queue, rng, 7));
        let result = plan.run(&keys, &values, few_keys.view_mut(), &mut values.clone());
        assert_error(result, OutputTooShort, &["`output_keys` is 9", "20000 results"]);
        let result = plan.run(&keys, &values, &mut keys.clone(), few.view_mut());
        assert_error(result, OutputTooShort, &["`output` is 7", "20000 results"]);
        let mut count = queue.zeros(1)?;
        plan.run_into(&keys, &values, few_keys.view_mut(), few.view_mut(), &mut count)?;
        assert_error(queue.finish(), BadIndex, &["ReduceByKey", "an output was too short"]);
        assert_eq!(few_keys.read()[..7], keys[..7]);
        assert_eq!(few.read(), [1.0; 7]);

        assert_error(
            plan.run(&[1], &[], &mut [0], &mut [0.0]),
            LengthMismatch,
            &["`values` is 0", "must be 1"],
        );
        assert_error(
            plan.run_into(&[1], &[1.0], &mut [0], &mut [0.0], &mut []),
            LengthMismatch,
            &["`count`"],
        );
        let scan = ScanByKey::<u32, f32>::new(&queue, Op::sum())?;
        assert_error(
            scan.inclusive(&[1], &[], &mut [0.0]),
            LengthMismatch,
            &["ScanByKey", "`values`"],
        );
        assert_error(
            scan.inclusive(&[1], &[1.0], &mut []),
            LengthMismatch,
            &["ScanByKey", "`output`"],
        );
    }
    Ok(())
}

/// Without fp64, the carry of statistics ends in padding, which crashed a scan on PoCL 7.
#[test]
#[cfg(feature = "half")]
fn padding_in_a_carry_is_not_read_out_of_bounds() -> Result<()> {
    let queue = builder(Family::Nvidia).without_extensions().build()?;
    let values = [1.0, 3.0, 8.0].map(half::bf16::from_f32);
    let (mut keys, mut groups) = ([0; 3], [bytemuck::Zeroable::zeroed(); 3]);
    let count = ReduceByKey::stats(&queue)?.run(&[7u16, 7, 9], &values, &mut keys, &mut groups)?;
    assert_eq!((count, groups[0].mean, groups[1].mean), (2, 2.0, 8.0));
    Ok(())
}
