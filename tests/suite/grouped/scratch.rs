//! How much scratch each kind of call borrows.

use clprims::array::Array;

use super::*;

fn random_floats(queue: &Queue, len: usize) -> Result<Array<f32>> {
    queue.array(numbers::<f32>(&mut Rng::with_seed(1), len))
}

/// The offsets of segments of one element, and then of one that takes the rest.
fn giant_after_a_crowd(queue: &Queue, len: usize) -> Result<Array<u32>> {
    queue.array(Vec::from_iter((0..3000).chain([len as u32])))
}

#[track_caller]
fn check_shares(queue: &Queue, len: usize, most: f64, results: &[Array<f32>]) {
    for (place, result) in results.iter().enumerate() {
        queue.release_scratch();
        drop(result.eval().unwrap());
        let share = queue.scratch_bytes() as f64 / (4 * len) as f64;
        assert!(share <= most, "{share} of the input for result {place}");
    }
}

#[test]
#[ignore = "needs unbounded loops"]
fn scratch_keeps_to_its_bounds() -> Result<()> {
    require_unbounded_loops();
    let (queue, len) = (queue(Family::Cpu), 1 << 18);
    let x = random_floats(&queue, len)?;
    let offsets = giant_after_a_crowd(&queue, len)?;
    let (rows, columns, segments) = (x.rows(1 << 15), x.columns(8), x.segments(&offsets));
    let check = |most, results: &[Array<f32>]| check_shares(&queue, len, most, results);
    check(0.1, &[rows.sum(), rows.cumsum(), rows.top_k(8).0, segments.sum(), segments.top_k(8).0]);
    check(0.1, &[x.windows(100_001).sum(), x.windows(9).sum()]);
    check(2.0, &[rows.sort(), rows.argsort().cast(), columns.sort(), columns.argsort().cast()]);
    check(2.0, &[columns.median(), segments.median(), segments.sort(), columns.top_k(8).0]);
    let halves = x.segments(queue.array(&[0, len as u32 / 5, len as u32 * 3 / 5, len as u32])?);
    check(2.0, &[&segments, &halves, &x.rows(len)].map(|groups| groups.argsort().cast()));
    check(4.0, &[x.windows(101).median(), x.windows(100_001).median()]);
    Ok(())
}

#[test]
#[ignore = "needs unbounded loops"]
fn statistics_and_scans_take_a_tenth_of_a_long_input() -> Result<()> {
    require_unbounded_loops();
    let queue = queue(Family::Cpu);
    // Long enough that the fixed part, which grows with the device, is within the tenth.
    let len = queue.device().info().compute_units.max(8) << 18;
    let x = random_floats(&queue, len)?;
    let offsets = giant_after_a_crowd(&queue, len)?;
    let (rows, columns, segments) = (x.rows(1 << 15), x.columns(8), x.segments(&offsets));
    let check = |results: &[Array<f32>]| check_shares(&queue, len, 0.1, results);
    check(&[rows.median(), segments.median(), columns.cumsum()]);
    for groups in [&rows, &columns, &segments] {
        check(&[groups.max(), groups.argmax().cast(), groups.mean(), groups.variance(0)]);
    }
    for windows in [x.windows(9), x.windows(100_001)] {
        check(&[windows.max(), windows.mean(), windows.variance(0)]);
    }
    Ok(())
}

#[test]
#[ignore = "needs unbounded loops"]
fn a_large_k_takes_a_tenth_of_a_long_input() -> Result<()> {
    require_unbounded_loops();
    let queue = queue(Family::Cpu);
    let len = queue.device().info().compute_units.max(8) << 17;
    let x = random_floats(&queue, len)?;
    let crowded = x.segments(giant_after_a_crowd(&queue, len)?);
    let uneven = x.segments(queue.array(Vec::from_iter((0..len as u32).step_by(5001)))?);
    let (short, long, whole) = (x.rows(1 << 12), x.rows(1 << 15), x.rows(len));
    let few = [short.top_k(300), long.top_k(300), crowded.top_k(300), whole.top_k(3000)];
    check_shares(&queue, len, 0.1, &few.map(|(values, _)| values));
    let most = [short.top_k(4096), long.top_k(10_000), uneven.top_k(4000)];
    check_shares(&queue, len, 0.1, &most.map(|(values, _)| values));
    // That is a sort.
    check_shares(&queue, len, 2.0, &[whole.top_k(len * 9 / 10).0]);
    let columns = [(4, len / 4), (64, len / 64), (64, len / 100), (len / 32, 31)];
    check_shares(&queue, len, 2.0, &columns.map(|(width, k)| x.columns(width).top_k(k).0));
    Ok(())
}

#[test]
#[ignore = "needs unbounded loops"]
fn tiny_segments_take_a_tenth_of_their_elements_and_offsets() -> Result<()> {
    require_unbounded_loops();
    let queue = queue(Family::Cpu);
    let units = queue.device().info().compute_units;
    let (len, fixed_bytes) = (units.max(16) << 19, (100 + 80 * units) << 10);
    let x = random_floats(&queue, len)?;
    let ends = |step: usize| (0..len as u32).step_by(step);
    let with_long = ends(1).take(len / 2).chain(ends(5000).skip(len / 9999 + 1));
    let empty = ends(2).flat_map(|end| [end; 4]);
    let listed = [0, 0].into_iter().chain(ends(47).skip(len / 1000));
    for offsets in [Vec::from_iter(with_long), empty.collect(), listed.collect()] {
        let segments = x.segments(queue.array(&offsets)?);
        let best = [3, len / 100].map(|k| segments.top_k(k).0);
        let inputs = len + offsets.len();
        check_shares(&queue, inputs, 0.1 + fixed_bytes as f64 / (4 * inputs) as f64, &best);
        check_shares(&queue, inputs, 0.1, &[segments.sum(), segments.cumsum()]);
    }
    Ok(())
}
