//! `Select`, `Partition`, `Unique` and `RunLength`.

use std::fmt::Debug;

use clprims::reference::equal_bits;
use clprims::*;
use fastrand::Rng;

use crate::support::*;

#[repr(C)]
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Rgb([u8; 3]);

impl Element for Rgb {
    const CL_NAME: &str = "Rgb";
    const CL_DEFINITION: &str = "typedef struct { uchar r, g, b; } Rgb;";
}

/// An output with room for `expected` and often for more, which must stay as it is.
struct Expecting<T> {
    output: Guarded<T>,
    expected: Vec<T>,
}

impl<T: Element + Debug> Expecting<T> {
    fn new(queue: &Queue, rng: &mut Rng, mut expected: Vec<T>) -> Self {
        let len = expected.len() + rng.usize(0..3);
        let junk = any_bits(rng, len);
        expected.extend(&junk[expected.len()..]);
        Self { output: Guarded::new(queue, rng, &junk), expected }
    }

    fn view(&mut self) -> ViewMut<'_, T> {
        self.output.view_mut()
    }

    #[track_caller]
    fn check(&self, context: impl Debug) {
        assert_same(&self.output.read(), &self.expected, context);
    }
}

fn as_indices<I: IndexType>(indices: impl IntoIterator<Item = usize>) -> Vec<I> {
    indices.into_iter().map(|index| I::from(index).unwrap()).collect()
}

/// Flags of which none, a few, half, most or all are set.
fn flags(rng: &mut Rng, len: usize) -> Vec<u8> {
    let share = [0.0, 0.0003, 0.05, 0.5, 0.5, 0.99, 1.0][rng.usize(0..7)];
    (0..len).map(|_| if rng.f64() < share { rng.u8(1..) } else { 0 }).collect()
}

/// Runs of any length, whose neighbours differ in one bit.
fn runs<T: Element>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut key = any_bits::<T>(rng, 1)[0];
    let next = |changes| {
        if changes != 0 {
            bytemuck::bytes_of_mut(&mut key)[rng.usize(..size_of::<T>())] ^= 1 << rng.u8(..8);
        }
        key
    };
    flags(&mut Rng::with_seed(len as u64), len).into_iter().map(next).collect()
}

fn check_flagged<T: Element + Debug, I: IndexType>(queue: &Queue, count: u64, max_bits: u32) {
    let select = Select::flagged(queue).unwrap();
    for (len, ref mut rng) in cases(count, max_bits) {
        let (data, flags) = (any_bits::<T>(rng, len), flags(rng, len));
        let (x, y) = (Guarded::new(queue, rng, &data), Guarded::new(queue, rng, &flags));
        let kept = reference::select_indices(&data, |_, i| flags[i] != 0);

        let mut values = Expecting::new(queue, rng, reference::select(&data, |_, i| flags[i] != 0));
        assert_eq!(select.run((x.view(), y.view()), values.view()).unwrap(), kept.len());
        values.check((T::CL_NAME, len, queue));

        let mut found = Expecting::new(queue, rng, as_indices::<I>(kept.clone()));
        let mut count = Guarded::junk(queue, rng, 1);
        select.indices_into((x.view(), y.view()), found.view(), count.view_mut()).unwrap();
        assert_eq!(count.read(), [kept.len() as u64]);
        found.check((T::CL_NAME, len, queue));
    }
}

fn check_partition(queue: &Queue, count: u64, max_bits: u32) {
    let partition = Partition::new(queue, "(x ^ i) % 1000 < limit").unwrap();
    for (len, ref mut rng) in cases(count, max_bits) {
        let (data, limit) = (any_bits::<u32>(rng, len), [0, 1, 500, 999, 1000][rng.usize(0..5)]);
        let (kept, others) = reference::partition(&data, |x, i| (x ^ i as u32) % 1000 < limit);
        let (input, count) = (Guarded::new(queue, rng, &data), kept.len());
        let [mut kept, mut rest] = [kept, others].map(|side| Expecting::new(queue, rng, side));
        let found = partition.with("limit", limit).run(input.view(), kept.view(), rest.view());
        assert_eq!(found.unwrap(), count);
        kept.check((len, limit, queue));
        rest.check((len, limit, queue));
    }
}

fn check_unique<T: Element + Debug>(queue: &Queue, count: u64, max_bits: u32) {
    let unique = Unique::new(queue).unwrap();
    for (len, ref mut rng) in cases(count, max_bits) {
        let keys = runs::<T>(rng, len);
        let (input, firsts) =
            (Guarded::new(queue, rng, &keys), reference::unique(&keys, equal_bits));
        let (count, mut firsts) = (firsts.len(), Expecting::new(queue, rng, firsts));
        assert_eq!(unique.run(input.view(), firsts.view()).unwrap(), count);
        firsts.check((T::CL_NAME, len, queue));
    }
}

fn check_run_lengths<T: Element + Debug, I: IndexType>(
    queue: &Queue,
    plan: &RunLength<T>,
    same: fn(&T, &T) -> bool,
    count: u64,
    max_bits: u32,
) {
    for (len, ref mut rng) in cases(count, max_bits) {
        let keys = runs::<T>(rng, len);
        let (firsts, starts, lengths) = reference::run_lengths(&keys, same);
        let (input, runs) = (Guarded::new(queue, rng, &keys), firsts.len());
        let mut values = Expecting::new(queue, rng, firsts);
        let mut lengths = Expecting::new(queue, rng, as_indices::<I>(lengths));
        let found = if rng.bool() {
            plan.encode(input.view(), values.view(), lengths.view())
        } else {
            let mut starts = Expecting::new(queue, rng, as_indices(starts));
            let found = plan.run(input.view(), values.view(), starts.view(), lengths.view());
            starts.check((len, queue));
            found
        };
        assert_eq!(found.unwrap(), runs);
        values.check((len, queue));
        lengths.check((len, queue));
    }
}

#[test]
fn flags_select_values_and_indices_of_any_type() {
    for queue in plain_queues() {
        check_flagged::<f32, u32>(&queue, 30, 17);
        if takes_odd_sizes() {
            check_flagged::<Rgb, u64>(&queue, 12, 16);
        }
    }
    check_flagged::<[u64; 16], u32>(&Queue::best().unwrap(), 9, 12);
}

#[test]
fn a_partition_is_stable_on_both_sides() {
    queues().for_each(|queue| check_partition(&queue, 30, 17));
}

#[test]
fn unique_compares_keys_of_any_type() -> Result<()> {
    for queue in queues() {
        check_unique::<f32>(&queue, 30, 17);
        let mut firsts = [0.0; 4];
        Unique::new(&queue)?.run(&[0.0, -0.0, f32::NAN, f32::NAN, -f32::NAN], &mut firsts)?;
        assert_same(&firsts, &[0.0, f32::NAN, 0.0, 0.0], &queue);
    }
    if takes_odd_sizes() {
        check_unique::<Rgb>(&queue(Family::Nvidia), 15, 16);
    }
    check_unique::<u8>(&queue(Family::Nvidia), 15, 17);
    check_unique::<[u32; 8]>(&queue(Family::Gpu), 15, 14);
    Ok(())
}

#[test]
fn runs_are_measured_across_tiles() -> Result<()> {
    for queue in plain_queues() {
        check_run_lengths::<u16, u64>(&queue, &RunLength::new(&queue)?, equal_bits, 30, 17);
        let tiles = RunLength::by(&queue, "a >> depth == b >> depth")?.with("depth", 32u32);
        check_run_lengths::<u64, u32>(&queue, &tiles, |a, b| a >> 32 == b >> 32, 30, 17);
    }
    Ok(())
}

#[test]
fn expressions_see_only_real_elements_in_their_order() -> Result<()> {
    // Padding is 0, so it would read `alarm` out of range.
    let queue = Queue::best()?;
    let (alarm, keys) = (queue.zeros::<u8>(1)?, queue.upload(&[9u32, 1, 2, 3, 7, 8, 4])?);
    let mut out = [0; 6];
    let steps = Unique::by(&queue, "alarm(a == 0 || b == 0) + a + 1 == b")?.with("alarm", &alarm);
    assert_eq!(steps.run(keys.slice(1..)?, &mut out)?, 3);
    assert_eq!(out, [1, 7, 4, 0, 0, 0]);
    let select = Select::new(&queue, "alarm(x == 0) + x > y * z + i")?.with("alarm", &alarm);
    assert_eq!(select.run((keys.slice(1..)?, &[1u8; 6], &[0.5f32; 6]), &mut out)?, 5);
    assert_eq!(out, [1, 2, 3, 7, 8, 0]);
    Ok(())
}

#[test]
fn tile_edges_and_empty_input() -> Result<()> {
    for queue in queues() {
        let (select, encoder) = (Select::flagged(&queue)?, RunLength::new(&queue)?);
        for len in edge_lengths(17) {
            let mut indices = vec![9u32; len];
            assert_eq!(select.indices((vec![0f32; len], vec![1u8; len]), &mut indices)?, len);
            assert_same(&indices, &as_indices(0..len), &queue);
            let (mut value, mut length, mut count) = ([0u16], [0], [9]);
            encoder.encode_into(vec![5; len], &mut value, &mut length, &mut count)?;
            let runs = len.min(1) as u64;
            assert_eq!((value, length, count), ([5 * runs as u16], [len as u64], [runs]));
        }
    }
    Ok(())
}

#[test]
fn a_short_output_is_named_and_never_overrun() -> Result<()> {
    let (rng, len) = (&mut Rng::with_seed(1), 40_000);
    for ref queue in queues() {
        let keys = queue.upload(Vec::from_iter((0..len).map(|i| i as u16 / 2)))?;
        let (encoder, mut count) = (RunLength::new(queue)?, queue.zeros(1)?);
        for short in [0, 1, 8192, len / 2 - 1] {
            let (mut values, mut starts) = (Guarded::junk(queue, rng, len), vec![7u64; len]);
            let mut lengths = Guarded::junk(queue, rng, short);
            let result = encoder.run(&keys, values.view_mut(), &mut starts, lengths.view_mut());
            assert_error(
                result,
                OutputTooShort,
                &["RunLength", &format!("`lengths` is {short},"), "20000"],
            );
            assert!(starts[len / 2..].iter().all(|&start| start == 7));

            encoder.encode_into(&keys, values.view_mut(), lengths.view_mut(), &mut count)?;
            assert_error(queue.finish(), BadIndex, &["RunLength", "too short"]);
            assert_eq!((count.get(0)?, lengths.read()), (20_000, vec![2; short]));
        }

        let partition = Partition::new(queue, "(x ^ i) % 1000 < limit")?.with("limit", 250u32);
        let zeros = queue.zeros::<u32>(len)?;
        for (lens, words) in
            [([9_999, len], ["`accepted`", "10000"]), ([len, 5], ["`rest`", "30000"])]
        {
            let [mut kept, mut rest] = lens.map(|len| Guarded::junk(queue, rng, len));
            assert_error(
                partition.run(&zeros, kept.view_mut(), rest.view_mut()),
                OutputTooShort,
                &words,
            );
            partition.run_into(&zeros, kept.view_mut(), rest.view_mut(), &mut count)?;
            assert_error(queue.finish(), BadIndex, &["Partition", "too short"]);
            assert_eq!((kept.read()[9_998], rest.read()[4]), (0, 0));
        }
    }
    Ok(())
}

#[test]
fn host_outputs_keep_their_tails() -> Result<()> {
    let queue = Queue::best()?;
    let partition = Partition::new(&queue, "(x ^ i) % 1000 < limit")?.with("limit", 9u32);
    let (mut kept, mut rest, mut count) = ([5u32; 3], [5; 3], [0]);
    assert_eq!(partition.run(&[70, 1, 80], &mut kept, &mut rest)?, 1);
    assert_eq!((kept, rest), ([1, 5, 5], [70, 80, 5]));
    partition.run_into(&[2, 90, 3], &mut kept, &mut rest, &mut count)?;
    assert_eq!((kept, rest, count), ([2, 3, 5], [90, 80, 5], [2]));
    Unique::new(&queue)?.run_into(&[6, 6], &mut kept, &mut count)?;
    assert_eq!((kept, count), ([6, 3, 5], [1]));
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let queue = Queue::best()?;
    let (select, mut out) = (Select::flagged(&queue)?, queue.zeros::<f32>(2)?);
    assert_error(
        select.run((&[1.0; 2], &[1u8]), &mut out),
        LengthMismatch,
        &["Select", "`y` is 1", "be 2"],
    );
    assert_error(
        select.run_into((&[1.0], &[1]), &mut out, &mut [0; 2]),
        LengthMismatch,
        &["`count` is 2"],
    );
    assert_error(
        select.run((&[1.0; 3], &[1; 3]), &mut out),
        OutputTooShort,
        &["`output` is 2", "3 results"],
    );
    assert_error(
        Select::new(&queue, "x > limit")?.run(&[1f32], &mut out),
        Build,
        &["Select", "limit"],
    );
    let looking_up = Select::new(&queue, "table(i) > 0")?.with("table", &out);
    assert_error(looking_up.run(&[1f32], &mut out), InvalidArgument, &["overlaps", "`table`"]);
    Ok(())
}

#[test]
fn work_groups_of_1_12_and_64() -> Result<()> {
    for (queue, size) in plain_queues().zip([12, 1, 64]).chain(plain_queues().zip([1, 12])) {
        let plan = RunLength::new(&queue)?.work_group_size(size);
        check_run_lengths::<u16, u32>(&queue, &plan, equal_bits, 12, 16);
    }
    Ok(())
}

#[test]
fn runs_are_measured_after_a_long_look_back() -> Result<()> {
    let queue = tiny(Family::Nvidia).test_switch("POST_PREFIX_EVERY", 70).build()?;
    check_run_lengths::<u32, u32>(&queue, &RunLength::new(&queue)?, equal_bits, 15, 16);
    Ok(())
}

#[test]
#[ignore = "needs a buffer of more than 4 GiB"]
fn counts_and_indices_pass_31_and_32_bits() -> Result<()> {
    let first = queue_with_room_for((1 << 32) + 5);
    for len in [(1 << 31) + 5, (1 << 32) + 5] {
        let mut bytes = first.zeros::<u8>(len)?;
        first.fill(bytes.slice_mut(len - 1..)?, 7)?;
        for queue in queues() {
            let mut kept = [0];
            assert_eq!(Select::new(&queue, "x != 0")?.run(&bytes, &mut kept)?, 1);
            assert_eq!(kept, [7], "{queue:?}");
        }
        let (mut values, mut starts, mut lengths) = ([9; 2], [9u64; 2], [9; 2]);
        let encoder = RunLength::new(&first)?;
        encoder.run(&bytes, &mut values, &mut starts, &mut lengths)?;
        assert_eq!((values, starts, lengths), ([0, 7], [0, len as u64 - 1], [len as u64 - 1, 1]));
        if len > 1 << 32 {
            assert_error(
                encoder.encode(&bytes, &mut values, &mut [0u32; 2]),
                InvalidArgument,
                &["u32", "u64"],
            );
            let all = Select::new(&first, "true")?.run(&bytes, &mut values);
            assert_error(all, OutputTooShort, &[&format!("{len} results")]);
        }
    }
    Ok(())
}

#[cfg(feature = "half")]
#[test]
fn expressions_see_halves_as_floats() -> Result<()> {
    let (queue, data) = (Queue::best()?, [1.25, 1.5, -2.0, 3.0].map(::half::f16::from_f32));
    let mut out = data;
    assert_eq!(Select::new(&queue, "x > 1.3f")?.run(&data, &mut out)?, 2);
    assert_eq!(out[..2], [data[1], data[3]]);
    assert_eq!(Unique::by(&queue, "floor(a) == floor(b)")?.run(&data, &mut out)?, 3);
    assert_eq!(out[..3], [data[0], data[2], data[3]]);
    Ok(())
}

fn tiny_queues() -> impl Iterator<Item = Queue> {
    FAMILIES.into_iter().map(|family| tiny(family).build().unwrap())
}

#[test]
fn tiny_tiles_select() {
    tiny_queues().for_each(|queue| check_flagged::<u64, u32>(&queue, 6, 10));
}

#[test]
fn tiny_tiles_partition() {
    tiny_queues().for_each(|queue| check_partition(&queue, 6, 10));
}

#[test]
fn tiny_tiles_unique() {
    tiny_queues().for_each(|queue| check_unique::<u16>(&queue, 6, 10));
}

#[test]
fn tiny_tiles_run_length() -> Result<()> {
    for queue in tiny_queues() {
        check_run_lengths::<u32, u64>(&queue, &RunLength::new(&queue)?, equal_bits, 6, 10);
    }
    Ok(())
}
