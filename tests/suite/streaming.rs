//! Host data that passes through the device in chunks.

use std::sync::{Arc, Mutex};

use clprims::*;
use fastrand::Rng;

use crate::support::*;

pub const LIMIT: usize = 1 << 16;

/// A queue for each family, which cuts a few thousand elements into several chunks.
pub fn cramped_queues() -> impl Iterator<Item = Queue> {
    FAMILIES.into_iter().map(|family| builder(family).streaming_memory(LIMIT).build().unwrap())
}

#[test]
fn reductions_keep_order_and_indices_across_chunks() -> Result<()> {
    for queue in cramped_queues() {
        let (chain, min_max) = (Reduce::new(&queue, affine())?, MinMax::new(&queue)?);
        let weighted = Reduce::new(&queue, Op::<u64>::sum().map("x * i + y"))?;
        for (len, mut rng) in cases(6, 16) {
            let steps = affine_steps(&mut rng, len);
            assert_eq!(chain.run(&steps)?, reference::reduce(&steps, [1, 0], compose), "{len}");

            let x: Vec<i16> = any_bits(&mut rng, len);
            assert_eq!(min_max.run(&x)?, reference::min_max(&x), "{len} on {queue:?}");

            // One input is on the host and the other on the device.
            let y: Vec<u8> = any_bits(&mut rng, len);
            let expected = (y.iter().zip(1..)).map(|(&y, next)| u64::from(y) * next).sum::<u64>();
            assert_eq!(weighted.run((&y, Guarded::new(&queue, &mut rng, &y).view()))?, expected);
        }
    }
    Ok(())
}

#[test]
fn the_atomic_strategy_adds_every_chunk() -> Result<()> {
    let queue = cramped_queues().next().unwrap();
    let sum = Reduce::sum(&queue)?.strategy(ReduceStrategy::Atomic);
    assert_eq!(sum.run(&vec![3u32; 100_001])?, 300_003);
    Ok(())
}

#[test]
fn thousands_of_chunks_lose_no_digits() -> Result<()> {
    let queue = builder(Family::Cpu).streaming_memory(1024).build()?;
    // In f32, each chunk's total would be lost against the first element.
    let mut x = vec![1e-3f32; 1 << 18];
    x[0] = 1e7;
    let expected = x.iter().map(|&x| f64::from(x)).sum::<f64>();
    assert_sum(Reduce::sum(&queue)?.run(&x)?, expected as f32, expected, "sum");
    let (found, twin) = (Stats::new(&queue)?.run(&x)?.unwrap(), reference::stats(&x).unwrap());
    assert_eq!((found.count, found.min, found.max), (twin.count, twin.min, twin.max));
    assert!((found.std_dev(0) - twin.std_dev(0)).abs() < 1e-5 * twin.std_dev(0));
    Scan::sum(&queue)?.inclusive_in_place(&mut x)?;
    assert_sum(x[x.len() - 1], expected as f32, expected, "scan");
    Ok(())
}

#[test]
fn the_first_nan_wins_across_chunks() -> Result<()> {
    for queue in cramped_queues() {
        let mut x = vec![4.0f32; 50_000];
        (x[20_000], x[30_000], x[40_000]) = (f32::NAN, 9.0, -f32::NAN);
        let found = MinMax::new(&queue)?.run(&x)?.unwrap();
        assert!(found.min.is_nan() && (found.argmin, found.argmax) == (20_000, 20_000));
    }
    Ok(())
}

#[test]
fn scans_carry_across_chunks_by_every_strategy() -> Result<()> {
    for queue in cramped_queues() {
        for strategy in SCAN_STRATEGIES {
            let scan = Scan::new(&queue, affine())?.strategy(strategy).starting_from([3, 4]);
            let mut rng = Rng::with_seed(1);
            let mut steps = affine_steps(&mut rng, 20_011);
            let inclusive = reference::inclusive_scan(&steps, [3, 4], compose);

            let mut on_device = Guarded::junk(&queue, &mut rng, steps.len());
            scan.inclusive(&steps, on_device.view_mut())?;
            assert_same(&on_device.read(), &inclusive, (&queue, strategy));

            let total = scan.exclusive_in_place_with_total(&mut steps)?;
            assert_eq!((steps[0], total), ([3, 4], inclusive[steps.len() - 1]));
            assert_same(&steps[1..], &inclusive[..steps.len() - 1], (&queue, strategy));
        }
    }
    Ok(())
}

#[test]
fn elementwise_work_streams_within_the_bound() -> Result<()> {
    for queue in cramped_queues() {
        let (add, map) = (VecAdd::new(&queue)?, Map::new(&queue, "x + i")?);
        for (len, mut rng) in cases(6, 17) {
            let (mut a, b): (Vec<u32>, Vec<u32>) =
                (any_bits(&mut rng, len), any_bits(&mut rng, len));
            let (expected, mut sums) = (reference::vec_add(&a, &b)?, vec![9; len]);
            add.run(&a, &b, &mut sums)?;
            add.run_in_place(&mut a, &b)?;
            assert!(sums == expected && a == expected, "{len} on {queue:?}");

            map.run(&b, &mut sums)?;
            let shifted: Vec<u32> = (b.iter().zip(0..)).map(|(x, i)| x.wrapping_add(i)).collect();
            assert_same(&sums, &shifted, &queue);
        }
        queue.release_scratch();
        add.run(vec![1; 1 << 18], vec![2; 1 << 18], &mut vec![0; 1 << 18])?;
        assert!(queue.scratch_bytes() <= LIMIT, "{} on {queue:?}", queue.scratch_bytes());
    }
    Ok(())
}

#[test]
fn selections_append_across_chunks() -> Result<()> {
    for queue in cramped_queues() {
        let select = Select::<u32>::new(&queue, "x % 3 == 0 && i % 5")?;
        let mut rng = Rng::with_seed(0);
        let x: Vec<u32> = any_bits(&mut rng, 50_001);
        let accepted = x.iter().zip(0u32..).filter(|(x, i)| *x % 3 == 0 && i % 5 != 0);
        let (values, indices): (Vec<u32>, Vec<u32>) = accepted.unzip();

        let mut kept = vec![7; x.len()];
        assert_eq!(select.run(&x, &mut kept)?, values.len());
        assert!(kept.starts_with(&values) && kept[values.len()..].iter().all(|&tail| tail == 7));
        // Only the output is on the host.
        assert_eq!(select.indices(queue.upload(&x)?, &mut kept)?, values.len());
        assert!(kept.starts_with(&indices), "{queue:?}");

        let (mut exact, mut count) = (Guarded::junk(&queue, &mut rng, values.len()), [0]);
        select.run_into(&x, exact.view_mut(), &mut count)?;
        assert_eq!((exact.read(), count), (values.clone(), [values.len() as u64]));

        let mut short = Guarded::<u32>::junk(&queue, &mut rng, 5000);
        assert_error(
            select.run(&x, short.view_mut()),
            OutputTooShort,
            &["5000", &values.len().to_string()],
        );
        short.read();
    }
    Ok(())
}

#[test]
fn both_sides_of_a_partition_append_across_chunks() -> Result<()> {
    let x: Vec<u32> = any_bits(&mut Rng::with_seed(0), 50_001);
    let expected = reference::partition(&x, |x, i| (x ^ i as u32) % 1000 < 300);
    for queue in cramped_queues() {
        let partition = Partition::new(&queue, "(x ^ i) % 1000 < limit")?.with("limit", 300u32);
        let (mut kept, mut rest) = (vec![7; x.len()], vec![7; expected.1.len()]);
        let count = partition.run(&x, &mut kept, &mut rest)?;
        assert!(kept.drain(count..).all(|tail| tail == 7));
        assert!((&kept, &rest) == (&expected.0, &expected.1), "{queue:?}");
        assert!(queue.scratch_bytes() <= LIMIT, "{} on {queue:?}", queue.scratch_bytes());
        let short = partition.run(&x, &mut kept, &mut rest[1..]);
        assert_error(short, OutputTooShort, &["`rest`", &format!("{} results", expected.1.len())]);
    }
    Ok(())
}

#[test]
fn histograms_add_across_chunks() -> Result<()> {
    for queue in cramped_queues() {
        let histogram = Histogram::by_value(&queue, 0..=2u16)?;
        let (x, mut counts) = (Vec::from_iter((0..60_001u16).map(|i| i % 3)), [9; 3]);
        histogram.run(&x, &mut counts)?;
        assert_eq!(counts, [20_001, 20_000, 20_000]);
        histogram.run_weighted(&x, &x, &mut counts)?;
        assert_eq!(counts, [0, 20_000, 40_000]);
    }
    Ok(())
}

#[test]
fn progress_rises_to_one_and_may_panic() -> Result<()> {
    for queue in cramped_queues() {
        let (sum, ones) = (Reduce::sum(&queue)?, vec![1u32; 100_000]);
        let heard = Arc::new(Mutex::new(Vec::new()));
        let ear = heard.clone();
        sum.clone().on_progress(move |done| ear.lock().unwrap().push(done)).run(&ones)?;
        let heard = heard.lock().unwrap();
        assert!(heard.len() > 5 && heard.is_sorted() && heard[0] > 0.0, "{heard:?}");
        assert_eq!(heard.last(), Some(&1.0));

        let impatient = sum.clone().on_progress(|_| std::panic::resume_unwind(Box::new("stop")));
        let run = std::panic::AssertUnwindSafe(|| impatient.run(&ones));
        assert!(std::panic::catch_unwind(run).is_err());
        assert_eq!(sum.run(&ones)?, 100_000);
    }
    Ok(())
}

#[test]
fn what_cannot_stream_says_so_with_the_sizes() -> Result<()> {
    for queue in cramped_queues() {
        let mut keys: Vec<u32> = (0..50_000).rev().collect();
        let result = OddEvenSort::new(&queue)?.sort(&mut keys);
        assert_error(result, OutOfMemory, &["cannot stream", "200000", &LIMIT.to_string()]);
        assert!(keys.iter().rev().copied().eq(0..50_000));
    }
    Ok(())
}

#[test]
fn tables_are_read_and_checked_in_every_chunk() -> Result<()> {
    for queue in cramped_queues() {
        let prices = queue.upload(&[5u32, 20, 100])?;
        let bill = Reduce::new(&queue, Op::<u64>::sum().map("price(x)"))?.with("price", &prices);
        let mut items: Vec<u8> = [0, 1, 2].repeat(30_000);
        assert_eq!(bill.run(&items)?, 30_000 * 125);
        items[70_000] = 3;
        assert_error(bill.run(&items), BadIndex, &["Reduce"]);
    }
    Ok(())
}

#[test]
fn an_output_that_overlaps_a_table_is_refused_before_the_first_chunk() -> Result<()> {
    let queue = cramped_queues().next().unwrap();
    let (ones, mut output) = (vec![1u32; 50_000], queue.zeros::<u32>(50_000)?);
    let map = Map::new(&queue, "x + last(0)")?.with("last", output.slice(49_999..)?);
    assert_error(map.run(&ones, &mut output), InvalidArgument, &["overlaps the table `last`"]);
    assert!(output.to_vec()?.iter().all(|&x| x == 0));
    Ok(())
}

#[test]
fn a_short_selection_fills_the_front_of_an_output_longer_than_the_bound() -> Result<()> {
    let queue = cramped_queues().next().unwrap();
    let (mut kept, mut count) = (vec![7u32; LIMIT], [0]);
    Select::new(&queue, "x % 3 == 0 && i % 5")?.run_into(&[3u32, 6, 8], &mut kept, &mut count)?;
    assert_eq!((&kept[..2], count), (&[6, 7][..], [1]));
    Ok(())
}

#[test]
fn a_bound_of_zero_streams_one_element_at_a_time() -> Result<()> {
    let queue = builder(Family::Cpu).streaming_memory(0).build()?;
    let (mut x, mut two, mut indices) = ([3u32, 9, 4, 6, 1], [0; 2], [0u32; 2]);
    assert_eq!(Select::new(&queue, "x % 3 == 0 && i % 5")?.run(&x, &mut two)?, 2);
    assert_eq!(two, [9, 6]);
    TopK::new(&queue)?.smallest(&x, &mut two, &mut indices)?;
    assert_eq!((two, indices), ([1, 3], [4, 0]));
    assert_eq!(Quantiles::new(&queue)?.run(&x, &[0.5])?, [4.0]);
    RadixSort::new(&queue)?.sort(&mut x)?;
    assert_eq!(x, [1, 3, 4, 6, 9]);
    Ok(())
}

#[test]
fn tiny_tiles_stream() -> Result<()> {
    for family in FAMILIES {
        let queue = tiny(family).streaming_memory(2048).build()?;
        let mut ones = vec![1u32; 700];
        Scan::sum(&queue)?.inclusive_in_place(&mut ones)?;
        assert!(ones.iter().copied().eq(1..=700));
        assert_eq!(MinMax::new(&queue)?.run(&ones)?, reference::min_max(&ones));
    }
    Ok(())
}
