//! The `gpu` family's single passes, when work-groups post late or never, or run in reverse.

use clprims::*;
use fastrand::Rng;

use crate::support::*;

const LEN: usize = 4_001;

#[derive(Debug, Clone, Copy)]
enum Schedule {
    /// Nobody runs out of patience.
    Prompt,
    LateAndNever,
    Reversed,
}

const TROUBLED: [Schedule; 2] = [Schedule::LateAndNever, Schedule::Reversed];

/// About 60 tiles, which is several windows of a look-back.
fn queue_with(schedule: Schedule, block_tiles: usize) -> Queue {
    let rows = 4 / block_tiles;
    queue_of(schedule, TileShape { group: 8, rows, pack: 2, block_tiles, groups_per_unit: 1 })
}

fn queue_of(schedule: Schedule, shape: TileShape) -> Queue {
    let builder = builder(Family::Gpu).tile_shape(shape);
    let builder = match schedule {
        Schedule::Prompt => builder.test_switch("PATIENCE", 4096),
        Schedule::LateAndNever => stalling(builder, 3).test_switch("POST_PREFIX_EVERY", 20),
        Schedule::Reversed => builder.test_switch("PATIENCE", 1).test_switch("REVERSE_TICKETS", 1),
    };
    builder.build().unwrap()
}

/// Runs of 1 to 300 equal keys, and their offsets.
fn runs(rng: &mut Rng) -> (Vec<u32>, Vec<u32>) {
    let (mut keys, mut offsets) = (Vec::new(), vec![0]);
    while keys.len() < LEN {
        let len = if rng.bool() { rng.usize(1..5) } else { rng.usize(1..300) };
        keys.resize(LEN.min(keys.len() + len), offsets.len() as u32);
        offsets.push(keys.len() as u32);
    }
    (keys, offsets)
}

#[test]
fn scans_keep_their_order_in_place_too() -> Result<()> {
    let steps = affine_steps(&mut Rng::with_seed(0), LEN);
    let expected = reference::inclusive_scan(&steps, [3, 5], compose);
    for (schedule, block_tiles) in TROUBLED.into_iter().zip([2, 1]) {
        let queue = queue_with(schedule, block_tiles);
        let plan = Scan::new(&queue, affine())?.starting_from([3, 5]);
        let (mut data, mut out) = (queue.upload(&steps)?, queue.zeros(LEN)?);
        plan.inclusive(&data, &mut out)?;
        assert_same(&out.to_vec()?, &expected, schedule);
        plan.inclusive_in_place(&mut data)?;
        assert_same(&data.to_vec()?, &expected, schedule);
    }
    Ok(())
}

#[test]
fn floats_have_the_same_bits_whoever_measured_a_tile() -> Result<()> {
    let mut rng = Rng::with_seed(1);
    let (values, (keys, _)) = (numbers::<f32>(&mut rng, LEN), runs(&mut rng));
    let results = |schedule| -> Result<[Vec<f32>; 5]> {
        let queue = queue_with(schedule, 1);
        let [mut sums, mut in_place, mut own_sums, mut by_key] = [(); 4].map(|()| values.clone());
        let plan = Scan::sum(&queue)?;
        plan.inclusive(&values, &mut sums)?;
        plan.inclusive_in_place(&mut in_place)?;
        Scan::new(&queue, Op::new(0f32, "a + b"))?.inclusive(&values, &mut own_sums)?;
        ScanByKey::new(&queue, Op::sum())?.inclusive(&keys, &values, &mut by_key)?;
        let (mut distinct, mut summaries) = (keys.clone(), vec![GroupSummary::default(); LEN]);
        ReduceByKey::stats(&queue)?.run(&keys, &values, &mut distinct, &mut summaries)?;
        Ok([sums, in_place, own_sums, by_key, bytemuck::pod_collect_to_vec(&summaries)])
    };
    let expected = results(Schedule::Prompt)?;
    assert_same(&expected[1], &expected[0], "in place");
    for schedule in TROUBLED {
        for (found, expected) in results(schedule)?.iter().zip(&expected) {
            assert_same(found, expected, schedule);
        }
    }
    Ok(())
}

#[test]
fn segments_and_keys_match_the_reference() -> Result<()> {
    let mut rng = Rng::with_seed(2);
    let (steps, (keys, offsets)) = (affine_steps(&mut rng, LEN), runs(&mut rng));
    let pieces = offsets.windows(2).map(|ends| &steps[ends[0] as usize..ends[1] as usize]);
    let scans =
        Vec::from_iter(pieces.map(|piece| reference::inclusive_scan(piece, [1, 0], compose)));
    let totals = Vec::from_iter(scans.iter().map(|scan| scan[scan.len() - 1]));
    for schedule in TROUBLED {
        let (queue, mut out) = (queue_with(schedule, 1), vec![[0; 2]; LEN]);
        SegmentedScan::new(&queue, affine())?.inclusive(&steps, &offsets, &mut out)?;
        assert_same(&out, &scans.concat(), schedule);
        let mut distinct = vec![0; LEN];
        let count =
            ReduceByKey::new(&queue, affine())?.run(&keys, &steps, &mut distinct, &mut out)?;
        assert_same(&out[..count], &totals, schedule);
        assert_same(&distinct[..count], &Vec::from_iter(1..=count as u32), schedule);
    }
    Ok(())
}

#[test]
fn selections_match_the_reference() -> Result<()> {
    let values = any_bits::<u32>(&mut Rng::with_seed(3), LEN);
    let expected = reference::select(&values, |x, _| x % 3 == 0);
    for (schedule, block_tiles) in TROUBLED.into_iter().zip([1, 2]) {
        let (queue, mut out) = (queue_with(schedule, block_tiles), vec![0; LEN]);
        let count = Select::new(&queue, "x % 3 == 0")?.run(&values, &mut out)?;
        assert_same(&out[..count], &expected, schedule);
    }
    Ok(())
}

#[test]
fn radix_sorts_stay_stable() -> Result<()> {
    let mut rng = Rng::with_seed(4);
    let keys = Vec::from_iter((0..LEN).map(|_| rng.i16(-300..300)));
    let mut order = Vec::from_iter(0..LEN as u32);
    order.sort_by_key(|&index| keys[index as usize]);
    for schedule in TROUBLED {
        let mut found = vec![0u32; LEN];
        RadixSort::new(&queue_with(schedule, 1))?.argsort(&keys, &mut found)?;
        assert_same(&found, &order, schedule);
    }
    Ok(())
}

/// Only such work-groups are wider than a window, have a work-item for each digit, and use sub-groups.
#[test]
fn so_it_is_in_work_groups_of_a_gpus_size() -> Result<()> {
    let shape = TileShape { group: 256, rows: 1, pack: 1, block_tiles: 1, groups_per_unit: 1 };
    let queue = queue_of(Schedule::LateAndNever, shape);
    let mut data = any_bits::<u32>(&mut Rng::with_seed(5), 40_001);
    let mut out = data.clone();
    Scan::sum(&queue)?.inclusive(&data, &mut out)?;
    assert_same(&out, &reference::inclusive_sum(&data), "scan");
    let count = Select::new(&queue, "x % 3 == 0")?.run(&data, &mut out)?;
    assert_same(&out[..count], &reference::select(&data, |x, _| x % 3 == 0), "select");
    out.copy_from_slice(&data);
    RadixSort::new(&queue)?.sort(&mut out)?;
    data.sort_unstable();
    assert_same(&out, &data, "sort");
    Ok(())
}

#[test]
fn a_switch_that_no_kernel_has_is_refused() {
    assert_error(
        builder(Family::Gpu).test_switch("STALL_EACH", 3).build(),
        InvalidArgument,
        &["STALL_EACH"],
    );
}
