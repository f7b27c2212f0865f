use std::fmt::Debug;

use clprims::*;
use fastrand::Rng;

use crate::merge_sort::{Reading, assert_permutation, is_greater, keys, zip};
use crate::support::*;

/// Two sorted inputs of `len` keys together. Either may be empty, or wholly before the other.
fn inputs<T: Element>(rng: &mut Rng, len: usize, less: fn(&T, &T) -> bool) -> [Vec<T>; 2] {
    let mut a = keys(rng, len);
    if rng.u8(..4) == 0 {
        reference::merge_sort(&mut a, less);
    }
    let shorter = rng.usize(..=len / 2) >> [0, 0, 6, 30][rng.usize(..4)];
    let b = a.split_off(if rng.bool() { shorter } else { len - shorter });
    let mut inputs = [a, b];
    rng.shuffle(&mut inputs);
    inputs.iter_mut().for_each(|input| reference::merge_sort(input, less));
    inputs
}

fn check_keys<T: Element + Debug>(queue: &Queue, plan: &Merge<T>, less: fn(&T, &T) -> bool) {
    for (len, mut rng) in cases(18, 16) {
        let [a, b] = inputs(&mut rng, len, less);
        let expected = reference::merge(&a, &b, less);
        let [a, b] = [a, b].map(|input| Guarded::new(queue, &mut rng, &input));
        let mut output = Guarded::junk(queue, &mut rng, len);
        plan.run(a.view(), b.view(), output.view_mut()).unwrap();
        assert_same(&output.read(), &expected, plan);
    }
}

/// Merges with the keys' indices as values.
fn merge_pairs<T: Element>(
    queue: &Queue,
    plan: &Merge<T>,
    rng: &mut Rng,
    [a, b]: [&[T]; 2],
) -> (Vec<T>, Vec<u32>) {
    let indices = Vec::from_iter(0..(a.len() + b.len()) as u32);
    let (a_values, b_values) = indices.split_at(a.len());
    let [a_values, b_values] = [a_values, b_values].map(|half| Guarded::new(queue, rng, half));
    let mut keys = Guarded::junk(queue, rng, indices.len());
    let mut values = Guarded::junk(queue, rng, indices.len());
    plan.run_pairs(a, a_values.view(), b, b_values.view(), keys.view_mut(), values.view_mut())
        .unwrap();
    (keys.read(), values.read())
}

fn check_pairs<T: Number>(queue: &Queue, count: u64, bits: u32) {
    let plan = Merge::<T>::new(queue).unwrap().descending();
    plan.prepare_pairs::<u32>().unwrap();
    for (len, mut rng) in cases(count, bits) {
        let [a, b] = inputs::<T>(&mut rng, len, is_greater);
        let pairs = zip(&[&a[..], &b].concat(), &Vec::from_iter(0..len as u32));
        let (a_pairs, b_pairs) = pairs.split_at(a.len());
        let expected = reference::merge(a_pairs, b_pairs, |a, b| is_greater(&a.0, &b.0));
        let (expected_keys, expected_values): (Vec<T>, Vec<u32>) = expected.into_iter().unzip();
        let (keys, values) = merge_pairs(queue, &plan, &mut rng, [&a, &b]);
        assert_same(&keys, &expected_keys, &plan);
        assert_same(&values, &expected_values, &plan);
    }
}

/// From one key out of place to all of them.
fn check_unsorted(queue: &Queue, count: u64, bits: u32) {
    let plan = Merge::new(queue).unwrap();
    for (len, mut rng) in cases(count, bits).filter(|case| case.0 > 0) {
        let [a, b] = inputs::<u32>(&mut rng, len, reference::is_less);
        let mut input = [&a[..], &b].concat();
        for _ in 0..1 << rng.u32(..=bits) {
            input[rng.usize(..len)] = rng.u32(..);
        }
        let (keys, values) = merge_pairs(queue, &plan, &mut rng, input.split_at(a.len()).into());
        assert_permutation(&keys, &values, &input, queue);
    }
}

#[test]
fn numbers_and_structs_merge_as_the_reference_does() -> Result<()> {
    for queue in queues() {
        match has_fp64() {
            true => check_keys(&queue, &Merge::<f64>::new(&queue)?, reference::is_less),
            false => check_keys(&queue, &Merge::<f32>::new(&queue)?, reference::is_less),
        }
        let plan = Merge::<Reading>::by(&queue, "(a.day & mask) < (b.day & mask)")?;
        check_keys(&queue, &plan.with("mask", 63u32), |a, b| a.day & 63 < b.day & 63);
    }
    Ok(())
}

#[test]
fn ties_go_to_the_first_input_also_descending() {
    for family in FAMILIES {
        check_pairs::<u32>(&queue(family), 18, 16);
        check_pairs::<i8>(&tiny(family).build().unwrap(), 100, 11);
    }
}

#[test]
fn unsorted_input_leaves_a_permutation() {
    for family in FAMILIES {
        check_unsorted(&queue(family), 18, 17);
        check_unsorted(&tiny(family).build().unwrap(), 100, 12);
    }
}

#[test]
fn work_groups_of_1_12_and_64_merge() -> Result<()> {
    let queue = builder(Family::Gpu).without_extensions().build()?;
    for size in [1, 12, 64] {
        check_keys(&queue, &Merge::<f32>::new(&queue)?.work_group_size(size), reference::is_less);
    }
    Ok(())
}

#[test]
fn wrong_lengths_are_named() -> Result<()> {
    let plan = Merge::new(&queue(Family::Cpu))?;
    let (one, two, mut short, mut three) = ([1u32], [2, 3], [9; 2], [9; 3]);
    assert_error(
        plan.run(&one, &two, &mut short),
        LengthMismatch,
        &["Merge", "`output` is 2", "be 3"],
    );
    assert_error(
        plan.run_pairs(&one, &two, &two, &two, &mut three, &mut [9; 3]),
        LengthMismatch,
        &["a_values"],
    );
    assert_error(
        plan.run_pairs(&one, &one, &two, &one, &mut three, &mut [9; 3]),
        LengthMismatch,
        &["b_values"],
    );
    assert_error(
        plan.run_pairs(&one, &one, &two, &two, &mut short, &mut three),
        LengthMismatch,
        &["`output_keys`"],
    );
    assert_error(
        plan.run_pairs(&one, &one, &two, &two, &mut three, &mut short),
        LengthMismatch,
        &["`output_values`"],
    );
    assert_eq!((short, three), ([9; 2], [9; 3]));
    plan.run(&[], &[], &mut [])
}

#[test]
fn tiny_tiles_merge_sorted_and_unsorted_input() -> Result<()> {
    for family in FAMILIES {
        let queue = tiny(family).build()?;
        check_pairs::<i8>(&queue, 4, 10);
        check_unsorted(&queue, 4, 10);
        // Few tiles and many are cut by different kernels.
        for len in [9, 1000] {
            let (mut merged, half) = (vec![0; 2 * len], Vec::from_iter(0..len as u16));
            Merge::new(&queue)?.run(&half, &half, &mut merged)?;
            assert!(merged.into_iter().eq((0..2 * len as u16).map(|place| place / 2)));
        }
    }
    Ok(())
}
