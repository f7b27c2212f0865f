use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use clprims::*;
use fastrand::Rng;

use crate::support::*;

#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub struct Reading {
    pub station: u32,
    pub day: u32,
    pub celsius: f32,
}

impl Element for Reading {
    const CL_NAME: &str = "Reading";
    const CL_DEFINITION: &str = "typedef struct { uint station, day; float celsius; } Reading;";
}

/// Random bit patterns; half of the time only a few different ones, so that there are ties.
pub fn keys<T: Pod>(rng: &mut Rng, len: usize) -> Vec<T> {
    if rng.bool() {
        return any_bits(rng, len);
    }
    let few = any_bits::<T>(rng, 7);
    (0..len).map(|_| few[rng.usize(..few.len())]).collect()
}

pub fn zip<K: Copy, V: Copy>(keys: &[K], values: &[V]) -> Vec<(K, V)> {
    keys.iter().copied().zip(values.iter().copied()).collect()
}

pub fn is_greater<T: Number>(a: &T, b: &T) -> bool {
    reference::is_less(b, a)
}

/// Checks that `values` are the numbers from 0, each once and beside the key that had that index.
#[track_caller]
pub fn assert_permutation(keys: &[u32], values: &[u32], input: &[u32], context: impl Debug) {
    let mut pairs = zip(values, keys);
    pairs.sort_unstable();
    assert!(pairs.into_iter().eq((0..).zip(input.iter().copied())), "{context:?}");
}

fn check_keys<T: Element + Debug>(
    (queue, plan): (&Queue, &MergeSort<T>),
    less: impl Fn(&T, &T) -> bool + Copy,
    bits: u32,
) {
    for (len, mut rng) in cases(9, bits) {
        let mut expected = keys::<T>(&mut rng, len);
        let mut data = Guarded::new(queue, &mut rng, &expected);
        plan.sort(data.view_mut()).unwrap();
        reference::merge_sort(&mut expected, less);
        assert_same(&data.read(), &expected, plan);
    }
}

fn check_pairs<T: Element + Debug, V: Element + Debug>(
    (queue, plan): (&Queue, &MergeSort<T>),
    less: impl Fn(&T, &T) -> bool + Copy,
    (count, bits): (u64, u32),
) {
    plan.prepare_pairs::<V>().unwrap();
    for (len, mut rng) in cases(count, bits) {
        let (keys, values) = (keys::<T>(&mut rng, len), any_bits::<V>(&mut rng, len));
        let mut expected = zip(&keys, &values);
        let mut keys = Guarded::new(queue, &mut rng, &keys);
        let mut values = Guarded::new(queue, &mut rng, &values);
        plan.sort_pairs(keys.view_mut(), values.view_mut()).unwrap();
        reference::merge_sort(&mut expected, |a, b| less(&a.0, &b.0));
        let (expected_keys, expected_values): (Vec<T>, Vec<V>) = expected.into_iter().unzip();
        assert_same(&keys.read(), &expected_keys, plan);
        assert_same(&values.read(), &expected_values, plan);
    }
}

/// Modes 0 to 2 always say no, always say yes, and are `<=`. The rest answer at random for a share
/// of the pairs, so that a sort goes wrong everywhere, or only in its last passes.
fn check_no_order(queue: &Queue, len: usize, modes: &[u32]) -> Result<()> {
    let plan = MergeSort::by(
        queue,
        "uint hash = (a * 2654435761u ^ b) * 2246822519u;
         if (mode < 3) return mode == 2 ? a <= b : mode;
         if (mode > 32) return abs_diff(a, b) < mode ? hash >> 31 : a < b;
         return hash >> (32 - mode) == 0 ? b < a : a < b;",
    )?;
    for &mode in modes {
        let mut rng = Rng::with_seed(mode.into());
        let input: Vec<u32> = (0..len).map(|_| rng.u32(..len as u32)).collect();
        let mut keys = Guarded::new(queue, &mut rng, &input);
        let mut values = Guarded::new(queue, &mut rng, &Vec::from_iter(0..len as u32));
        plan.with("mode", mode).sort_pairs(keys.view_mut(), values.view_mut())?;
        assert_permutation(&keys.read(), &values.read(), &input, (mode, queue));
    }
    Ok(())
}

#[test]
fn the_reference_is_stable_and_agrees_with_numpy() {
    for (len, mut rng) in cases(100, 9) {
        let mut expected: Vec<(f32, usize)> = keys(&mut rng, len).into_iter().zip(0..).collect();
        let mut sorted = expected.clone();
        expected.sort_by(|a, b| numpy_order(&a.0, &b.0));
        reference::merge_sort(&mut sorted, |a, b| reference::is_less(&a.0, &b.0));
        assert!(sorted.iter().map(|pair| pair.1).eq(expected.iter().map(|pair| pair.1)));
    }
}

#[test]
fn every_number_type_sorts_as_the_reference_does() {
    fn check<T: Number>(queues: &mut impl Iterator<Item = Queue>) {
        let queue = &queues.next().unwrap();
        check_keys((queue, &MergeSort::<T>::new(queue).unwrap()), reference::is_less, 17);
    }
    let mut in_turn = FAMILIES.into_iter().cycle().map(queue);
    for_each_number!(check(&mut in_turn));
}

#[test]
fn pairs_are_stable_also_descending() -> Result<()> {
    for queue in plain_queues() {
        let plan = MergeSort::<f32>::new(&queue)?;
        check_pairs::<_, u32>((&queue, &plan), reference::is_less, (9, 17));
        check_pairs::<_, [u16; 8]>((&queue, &plan.descending()), is_greater, (6, 16));
    }
    Ok(())
}

#[test]
fn structs_sort_by_a_comparison_with_parameters() -> Result<()> {
    for queue in queues() {
        let plan = MergeSort::<Reading>::by(&queue, "a.day % period < b.day % period")?;
        for period in [7u32, 365] {
            let less = |a: &Reading, b: &Reading| a.day % period < b.day % period;
            check_pairs::<_, u8>((&queue, &plan.with("period", period)), less, (4, 16));
        }
    }
    Ok(())
}

#[test]
fn signed_zeros_and_nans_have_their_places() -> Result<()> {
    for queue in queues() {
        let argsort = |mut keys: Vec<f32>| {
            let mut order = Vec::from_iter(0..keys.len() as u32);
            MergeSort::new(&queue)?.sort_pairs(&mut keys, &mut order).map(|()| order)
        };
        assert_eq!(argsort(vec![0.0, -0.0, 0.0, -1.0])?, [3, 0, 1, 2]);
        let odd = vec![2.0, f32::NAN, -1.0, -f32::NAN, f32::INFINITY, 0.0];
        assert_eq!(argsort(odd)?, [2, 5, 0, 4, 1, 3]);
        assert_eq!(argsort(vec![])?, []);
    }
    Ok(())
}

#[test]
fn every_length_over_several_tiles_is_sorted_from_real_keys_alone() -> Result<()> {
    for family in FAMILIES {
        // Any key but those given would be a bad index into the table.
        let queue = tiny(family).build()?;
        let ranks = queue.upload(Vec::from_iter((0..100u32).rev()))?;
        let plan = MergeSort::by(&queue, "rank(a - 1000) < rank(b - 1000)")?.with("rank", &ranks);
        for len in (0..700).chain(edge_lengths(13)) {
            let mut rng = Rng::with_seed(len as u64);
            let mut data: Vec<u32> = (0..len).map(|_| rng.u32(1000..1100)).collect();
            let mut expected = data.clone();
            reference::merge_sort(&mut expected, is_greater);
            plan.sort(&mut data)?;
            assert_same(&data, &expected, family);
        }
    }
    Ok(())
}

#[test]
fn a_comparison_that_is_no_order_leaves_a_permutation() -> Result<()> {
    let modes = [0, 1, 2, 3, 6, 10, 14, 18, 40, 1000, 1 << 30];
    for family in FAMILIES {
        check_no_order(&queue(family), 100_003, &modes)?;
        check_no_order(&tiny(family).build()?, 20_011, &modes)?;
    }
    Ok(())
}

#[test]
fn work_groups_of_1_12_and_64_sort() -> Result<()> {
    for (family, sizes) in [(Family::Gpu, &[1, 12, 64][..]), (Family::Cpu, &[12])] {
        let queue = builder(family).without_extensions().build()?;
        for &size in sizes {
            let plan = MergeSort::<f32>::new(&queue)?.work_group_size(size);
            check_keys((&queue, &plan), reference::is_less, 14);
        }
    }
    Ok(())
}

#[test]
fn a_chosen_group_does_not_hold_a_cpu_chunk_in_each_work_item() -> Result<()> {
    let queue = builder(Family::Cpu).without_extensions().timing().build()?;
    MergeSort::new(&queue)?.work_group_size(12).sort(&mut [2f32, 1.0])?;
    let most = queue.take_timings()?.iter().map(|timing| timing.local_memory).max();
    assert!(most.is_some_and(|bytes| bytes < 4096), "{most:?}");
    Ok(())
}

#[test]
#[ignore = "needs unbounded loops"]
fn scratch_is_one_more_copy_and_little_else() -> Result<()> {
    require_unbounded_loops();
    for queue in queues() {
        let len = 1 << 19;
        let (mut keys, mut values) = (queue.zeros::<f32>(len)?, queue.zeros::<u32>(len)?);
        MergeSort::new(&queue)?.sort_pairs(&mut keys, &mut values)?;
        assert!((8 * len..8 * len * 102 / 100).contains(&queue.scratch_bytes()), "{queue:?}");
    }
    Ok(())
}

#[test]
fn a_lack_of_memory_is_told_in_all_and_leaves_the_input() -> Result<()> {
    // Tiles of one key need 32 bytes each, which is soon more than one buffer may hold.
    let shape = TileShape { group: 1, rows: 1, pack: 1, block_tiles: 1, groups_per_unit: 1 };
    let queue = builder(Family::Gpu).tile_shape(shape).build()?;
    let len = queue.device().info().max_buffer as usize / 32 + 1;
    let mut keys = queue.zeros::<u8>(len)?;
    queue.copy(&[9, 8], keys.slice_mut(..2)?)?;
    let in_all = format!("{} bytes besides its input", 33 * len + 4);
    assert_error(MergeSort::new(&queue)?.sort(&mut keys), OutOfMemory, &["MergeSort", &in_all]);
    assert_eq!(keys.slice(..3)?.to_vec()?, [9, 8, 0]);
    Ok(())
}

#[test]
fn bad_arguments_are_named_and_change_nothing() -> Result<()> {
    let queue = queue(Family::Cpu);
    let mut keys = queue.upload(&[2u32, 0, 1])?;
    let plan = MergeSort::new(&queue)?;
    assert_error(
        plan.sort_pairs(&mut keys, &mut [0u8; 2]),
        LengthMismatch,
        &["MergeSort", "`values` is 2", "3"],
    );
    assert_error(
        MergeSort::by(&queue, "a < c")?.sort(&mut keys),
        Build,
        &["MergeSort", "comparison"],
    );
    let by_itself = MergeSort::by(&queue, "rank(a) < rank(b)")?.with("rank", &keys);
    assert_error(by_itself.sort(&mut keys), InvalidArgument, &["overlaps the table `rank`"]);
    assert_eq!(keys.to_vec()?, [2, 0, 1]);
    Ok(())
}

#[test]
fn tiny_tiles_merge_sort_in_several_passes() -> Result<()> {
    for family in FAMILIES {
        let queue = tiny(family).build()?;
        let plan = MergeSort::<i16>::new(&queue)?;
        let bits = if family == Family::Nvidia { 11 } else { 8 };
        check_pairs::<_, u32>((&queue, &plan), reference::is_less, (2, bits));
        check_no_order(&queue, 3 << (bits - 3), &[3, 40])?;
    }
    Ok(())
}
