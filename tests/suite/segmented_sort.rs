use std::fmt::Debug;

use clprims::*;
use fastrand::Rng;

use crate::support::*;

fn offsets_of<I: IndexType>(first: usize, lens: impl IntoIterator<Item = usize>) -> Vec<I> {
    let mut offsets = vec![first];
    lens.into_iter().for_each(|len| offsets.push(offsets[offsets.len() - 1] + len));
    offsets.into_iter().map(|offset| I::from(offset).unwrap()).collect()
}

/// Segments of mixed magnitudes, many empty, that may leave some of `len` out at both ends.
fn any_offsets<I: IndexType>(rng: &mut Rng, len: usize) -> Vec<I> {
    let first = if rng.bool() { 0 } else { rng.usize(0..=len / 8) };
    let (mut left, mut lens) = (len - first - rng.usize(0..=len.min(16) / 8), Vec::new());
    let (usual, rare) = (rng.u32(1..10), len.max(1).ilog2());
    while left > 0 {
        let bits = if rng.u8(0..40) == 0 { rare } else { usual };
        let most = 1 << rng.u32(0..=bits);
        lens.push(rng.usize(0..=most).min(left));
        left -= lens[lens.len() - 1];
    }
    offsets_of(first, lens)
}

/// Any bits, or a few values with the first and the last key of the order among them.
fn any_keys<K: Number>(rng: &mut Rng, len: usize) -> Vec<K> {
    if rng.bool() {
        return any_bits(rng, len);
    }
    let mut few = any_bits::<K>(rng, 3);
    for (rest, top) in [(0, 0), (0, 0x80), (0xff, 0x7f), (0xff, 0xff)] {
        let bytes = [vec![rest; size_of::<K>() - 1], vec![top]].concat();
        few.push(bytemuck::pod_read_unaligned::<K>(&bytes));
    }
    (0..len).map(|_| few[rng.usize(..few.len())]).collect()
}

fn at<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index]).collect()
}

struct Sorter<'a, K> {
    queue: &'a Queue,
    plan: SegmentedSort<K>,
    descending: bool,
}

impl<'a, K: Number> Sorter<'a, K> {
    fn new(queue: &'a Queue, descending: bool) -> Self {
        let plan = SegmentedSort::new(queue).unwrap();
        Self { queue, plan: if descending { plan.descending() } else { plan }, descending }
    }

    #[track_caller]
    fn check_keys<I: IndexType>(&self, rng: &mut Rng, len: usize, offsets: &[I]) {
        let input = any_keys::<K>(rng, len);
        let order = reference::segmented_argsort(&input, offsets, self.descending).unwrap();
        let mut keys = Guarded::new(self.queue, rng, &input);
        let on_device = Guarded::new(self.queue, rng, offsets);
        self.plan.sort(keys.view_mut(), on_device.view()).unwrap();
        assert_same_keys(&keys.read(), &at(&input, &order), &self.plan);

        let mut on_host = input.clone();
        self.plan.sort(&mut on_host, offsets).unwrap();
        assert_same_keys(&on_host, &at(&input, &order), &self.plan);
    }

    #[track_caller]
    fn check_pairs<V: Element + Debug>(&self, rng: &mut Rng, len: usize, offsets: &[u64]) {
        let input = (any_keys::<K>(rng, len), any_bits::<V>(rng, len));
        let order = reference::segmented_argsort(&input.0, offsets, self.descending).unwrap();
        let mut keys = Guarded::new(self.queue, rng, &input.0);
        let mut values = Guarded::new(self.queue, rng, &input.1);
        let on_device = Guarded::new(self.queue, rng, offsets);
        self.plan.sort_pairs(keys.view_mut(), values.view_mut(), on_device.view()).unwrap();
        assert_same(&keys.read(), &at(&input.0, &order), &self.plan);
        assert_same(&values.read(), &at(&input.1, &order), &self.plan);
    }

    fn check_mixes<V: Element + Debug>(&self, count: u64, max_bits: u32) {
        for (len, mut rng) in cases(count, max_bits) {
            let offsets = (any_offsets::<u32>(&mut rng, len), any_offsets(&mut rng, len));
            self.check_keys(&mut rng, len, &offsets.0);
            self.check_pairs::<V>(&mut rng, len, &offsets.1);
        }
    }
}

#[test]
fn known_answers() {
    for queue in queues() {
        let sort = SegmentedSort::new(&queue).unwrap();
        let (nan, inf) = (f32::NAN, f32::INFINITY);
        let mut keys = [9.0, 0.0, -0.0, 0.0, -1.0, 2.0, nan, -1.0, -nan, inf, 0.0, -9.0];
        let mut indices = [7u32, 0, 1, 2, 3, 0, 1, 2, 3, 4, 5, 7];
        sort.sort_pairs(&mut keys, &mut indices, [1u32, 1, 5, 5, 11, 11]).unwrap();
        assert_eq!(indices, [7, 3, 0, 1, 2, 2, 5, 0, 4, 1, 3, 7]);

        sort.sort(&mut [], [0u32]).unwrap();
        sort.sort(&mut [], [0u64; 3]).unwrap();
        let mut unsorted = [2.0, 1.0];
        sort.sort(&mut unsorted, [1u32]).unwrap();
        assert_eq!(unsorted, [2.0, 1.0]);
    }
}

#[test]
fn any_mix_matches_the_reference() {
    for queue in plain_queues() {
        Sorter::<f32>::new(&queue, false).check_mixes::<u32>(15, 18);
    }
}

#[test]
fn other_types_and_descending() {
    let [nvidia, gpu, cpu] = FAMILIES.map(queue);
    Sorter::<i64>::new(&nvidia, true).check_mixes::<u8>(6, 16);
    Sorter::<u8>::new(&nvidia, false).check_mixes::<[u32; 8]>(6, 16);
    Sorter::<i16>::new(&gpu, true).check_mixes::<u64>(6, 16);
    if has_fp64() {
        Sorter::<f64>::new(&cpu, true).check_mixes::<u16>(6, 17);
    }
}

#[cfg(feature = "half")]
#[test]
fn halves() {
    Sorter::<half::f16>::new(&queue(Family::Nvidia), false).check_mixes::<u32>(3, 14);
}

#[test]
fn lengths_at_the_edges_of_pieces_and_tiles() {
    let rng = &mut Rng::with_seed(1);
    for queue in plain_queues() {
        let sorter = Sorter::<f32>::new(&queue, false);
        let tiles = [4191, 4224, 4335, 4352, 16383].into_iter().flat_map(|len| [len, 4 * len]);
        let lens = (0..140).chain(edge_lengths(15)).chain(tiles.flat_map(|len| [len, len + 1]));
        let offsets = offsets_of::<u64>(0, lens);
        sorter.check_pairs::<u32>(rng, offsets[offsets.len() - 1] as usize, &offsets);
    }
}

#[test]
fn one_giant_among_tiny_and_empty_segments() {
    let rng = &mut Rng::with_seed(2);
    let lens = (0..60_000).map(|i| if i == 20_000 { 400_000 } else { i / 1000 % 4 });
    let offsets = offsets_of::<u32>(0, lens);
    for queue in plain_queues() {
        Sorter::<f32>::new(&queue, false).check_keys(rng, 500_000, &offsets);
    }
}

#[test]
fn small_work_groups() {
    let queue = queue(Family::Nvidia);
    for size in [1, 12, 64] {
        let sorter = Sorter::<f32>::new(&queue, false);
        let sorter = Sorter { plan: sorter.plan.work_group_size(size), ..sorter };
        for (len, mut rng) in cases(4, 15) {
            let offsets = any_offsets(&mut rng, len);
            sorter.check_pairs::<u32>(&mut rng, len, &offsets);
        }
    }
}

#[test]
fn tiny_tiles_segmented_sort() {
    let (rng, lens) = (&mut Rng::with_seed(3), [0, 3, 1, 0, 15, 16, 40, 330, 2, 7]);
    // Tiny segments have a path of their own only beside longer pieces.
    let longer = TileShape { group: 4, rows: 9, pack: 1, block_tiles: 1, groups_per_unit: 3 };
    for builder in FAMILIES.map(tiny).into_iter().chain([tiny(Family::Gpu).tile_shape(longer)]) {
        let queue = builder.build().unwrap();
        Sorter::<u32>::new(&queue, false).check_pairs::<u32>(rng, 420, &offsets_of(2, lens));
    }
}

#[test]
fn bad_offsets_on_the_device_move_nothing() {
    let (rng, len) = (&mut Rng::with_seed(4), 40_000);
    let overlapping = Vec::from_iter((0..99).map(|i| i % 2 * len));
    let bad = [vec![0, 9, 5, 20], vec![0, len + 1], vec![len + 1], vec![0, u64::MAX], overlapping];
    for queue in plain_queues() {
        let sorter = Sorter::<f32>::new(&queue, false);
        let input = any_bits(rng, len as usize);
        for offsets in &bad {
            let mut keys = Guarded::new(&queue, rng, &input);
            sorter.plan.sort(keys.view_mut(), queue.upload(offsets).unwrap()).unwrap();
            assert_error(
                queue.finish(),
                BadIndex,
                &["SegmentedSort", "decreased or passed the end"],
            );
            assert_same(&keys.read(), &input, offsets);
        }
        sorter.check_keys(rng, 100, &[0u32, 40, 100]);
    }
}

#[test]
fn bad_arguments_are_errors() {
    let (sort, mut keys) = (SegmentedSort::new(&queue(Family::Cpu)).unwrap(), [3.0f32, 2.0, 1.0]);
    assert_error(
        sort.sort(&mut keys, [0u32, 2, 1]),
        InvalidArgument,
        &["`offsets[2]` is 1", "not decrease"],
    );
    assert_error(
        sort.sort(&mut keys, [0u64, 4]),
        InvalidArgument,
        &["`offsets[1]` is 4", "past the end"],
    );
    assert_error(sort.sort(&mut keys, [0u32; 0]), InvalidArgument, &["`offsets` is empty"]);
    assert_error(
        sort.sort_pairs(&mut keys, &mut [0u8; 2], [0u32, 3]),
        LengthMismatch,
        &["`values` is 2"],
    );
    assert_eq!(keys, [3.0, 2.0, 1.0]);
}
