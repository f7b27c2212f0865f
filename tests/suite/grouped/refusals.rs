//! Bad groups and outputs.

use super::*;

#[test]
fn the_first_bad_offset_is_named() -> Result<()> {
    for queue in queues() {
        let (plan, data) = (Reduce::<f32>::sum(&queue)?, [1f32; 5000]);
        let run = |groups: Groups| {
            let mut sums = vec![9.0; groups.count(data.len())?];
            let outcome = plan.run_each(&data, &groups, &mut sums);
            assert!(outcome.is_ok() || sums.iter().all(|&sum| sum == 9.0));
            outcome
        };
        let mut falling = Vec::from_iter(0..5000u32);
        (falling[2100], falling[4500]) = (7, 0);
        let falling = queue.upload(&falling)?;
        let words = ["`offsets[2100]` is 7", "less than the 2099"];
        assert_error(run(Groups::segments(&falling)), InvalidArgument, &words);
        let words = ["`offsets[1]` is -3", "negative"];
        assert_error(run(Groups::segments(&[0i32, -3, 9])), InvalidArgument, &words);
        let words = ["`offsets[0]` is -1", "negative"];
        assert_error(run(Groups::segments(&[-1i64, 3])), InvalidArgument, &words);
        let words = ["`offsets[2]` is 5001", "past the end", "5000"];
        assert_error(run(Groups::segments(&[0u64, 4, 5001, 2])), InvalidArgument, &words);
        assert_error(run(Groups::segments(&[0u32; 0])), InvalidArgument, &["empty"]);
    }
    Ok(())
}

#[test]
fn checked_offsets_are_checked_again_for_a_shorter_input() -> Result<()> {
    let (plan, groups) = (Reduce::<f32>::sum(&queue(Family::Cpu))?, Groups::segments(&[1u32, 3]));
    plan.run_each(&[1.0; 3], &groups, &mut [0.0])?;
    assert_error(plan.run_each(&[1.0; 2], &groups, &mut [0.0]), InvalidArgument, &["past the end"]);
    Ok(())
}

#[test]
fn a_short_output_for_uneven_segments_is_left_as_it_was() -> Result<()> {
    let in_bands = builder(Family::Cpu).test_switch("TEST_FEWEST_KEYS", 1).build()?;
    for queue in [queue(Family::Cpu), in_bands] {
        let (data, groups) = ([4f32, 5.0, 6.0, 1.0, 2.0, 3.0], Groups::segments(&[0, 3, 4, 4, 6]));
        let (plan, mut values) = (TopK::new(&queue)?, queue.upload(&[9f32; 6])?);
        let best = plan.largest_each(&data, &groups, 2, values.slice_mut(..4)?, &mut [0; 4]);
        assert_error(best, OutputTooShort, &["values", "5"]);
        assert_eq!(values.to_vec()?, [9.0; 6]);
        assert_eq!(plan.largest_each(&data, &groups, 2, &mut values, &mut [0; 6])?, 5);
        assert_eq!(values.to_vec()?, [6.0, 5.0, 1.0, 3.0, 2.0, 9.0]);
    }
    Ok(())
}

#[test]
fn what_cannot_be_done_is_named() -> Result<()> {
    let (queue, data, out) = (queue(Family::Cpu), [1f32; 6], &mut [0f32; 6]);
    let sum = |groups| Reduce::<f32>::sum(&queue)?.run_each(&data, &groups, &mut [0.0; 2]);
    assert_error(sum(Groups::rows(0)), InvalidArgument, &["width is 0"]);
    assert_error(sum(Groups::windows(0)), InvalidArgument, &["length is 0"]);
    assert_error(sum(Groups::columns(4)), InvalidArgument, &["4 does not divide", "6"]);
    assert_error(sum(Groups::rows(2)), LengthMismatch, &["output", "3"]);

    let (rows, windows, scan) = (Groups::rows(3), Groups::windows(3), Scan::<f32>::sum(&queue)?);
    assert_error(scan.inclusive_each(&data, &windows, &mut *out), Unsupported, &["windows"]);
    let started = scan.starting_from(1.0).inclusive_each(&data, &rows, &mut *out);
    assert_error(started, Unsupported, &["starting_from"]);
    let sorted = SegmentedSort::new(&queue)?.sort_each(&data, &windows, out);
    assert_error(sorted, Unsupported, &["windows"]);

    let quantiles = Quantiles::new(&queue)?;
    assert_error(quantiles.run_each(&data, &rows, 1.5, &mut [0f32; 2]), InvalidArgument, &["1.5"]);
    let skipping = quantiles.skip_value(0.0).run_each(&data, &rows, 0.5, &mut [0f32; 2]);
    assert_error(skipping, Unsupported, &["skip_value"]);
    let best = TopK::new(&queue)?.largest_each(&data, &rows, 2, &mut [0.0; 3], &mut [0; 3]);
    assert_error(best, OutputTooShort, &["values", "4"]);
    Ok(())
}
