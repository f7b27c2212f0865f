use clprims::*;
use fastrand::Rng;

use crate::merge_sort::{Reading, is_greater, keys};
use crate::support::*;

fn check_bounds<T: Element, I: IndexType>(
    (queue, plan): (&Queue, &Search<T>),
    less: fn(&T, &T) -> bool,
    (count, bits): (u64, u32),
) {
    for (len, mut rng) in cases(count, bits) {
        // Some of the values are in the input, and some are not.
        let mut sorted = keys::<T>(&mut rng, len);
        let mut values = sorted[..rng.usize(..=len)].to_vec();
        values.extend(any_bits::<T>(&mut rng, 9));
        reference::merge_sort(&mut sorted, less);
        let expected = [reference::lower_bounds, reference::upper_bounds]
            .map(|bounds| bounds(&sorted, &values, less).into_iter().flat_map(I::from))
            .map(Vec::from_iter);
        let mut output = Guarded::<I>::junk(queue, &mut rng, values.len());
        let [sorted, values] = [sorted, values].map(|data| Guarded::new(queue, &mut rng, &data));
        plan.lower_bounds(sorted.view(), values.view(), output.view_mut()).unwrap();
        assert_same(&output.read(), &expected[0], ("lower", queue));
        plan.upper_bounds(sorted.view(), values.view(), output.view_mut()).unwrap();
        assert_same(&output.read(), &expected[1], ("upper", queue));
    }
}

#[test]
fn bounds_are_those_of_the_reference() -> Result<()> {
    for queue in plain_queues() {
        let plan = Search::new(&queue)?;
        check_bounds::<f32, u32>((&queue, &plan), reference::is_less, (30, 13));
        check_bounds::<f32, u64>((&queue, &plan.descending()), is_greater, (30, 13));
    }
    Ok(())
}

#[test]
fn so_they_are_through_a_guide() -> Result<()> {
    for family in FAMILIES {
        let queue = builder(family).test_switch("TEST_FEWEST_KEYS", 1).build()?;
        let (plan, mut bounds) = (Search::new(&queue)?, vec![u32::MAX; 5000]);
        check_bounds::<f32, u32>((&queue, &plan), reference::is_less, (40, 17));
        let shuffled = any_bits(&mut Rng::with_seed(1), 5000);
        plan.upper_bounds(&shuffled, &shuffled, &mut bounds)?;
        assert!(bounds.iter().all(|&bound| bound <= 5000));
    }
    Ok(())
}

#[test]
fn structs_are_found_in_work_groups_of_1_12_and_64() -> Result<()> {
    let queue = queue(Family::Gpu);
    let plan = Search::<Reading>::by(&queue, "a.day % period < b.day % period")?;
    for size in [1, 12, 64] {
        let plan = plan.with("period", 365u32).work_group_size(size);
        check_bounds::<_, u32>((&queue, &plan), |a, b| a.day % 365 < b.day % 365, (9, 11));
    }
    Ok(())
}

#[test]
fn zeros_nans_and_empty_or_unsorted_input_have_bounds() -> Result<()> {
    for queue in plain_queues() {
        let (plan, mut bounds) = (Search::new(&queue)?, [9u32; 4]);
        let sorted = [0.0, -0.0, f32::NAN, -f32::NAN];
        plan.lower_bounds(&sorted, &sorted, &mut bounds)?;
        assert_eq!(bounds, [0, 0, 2, 2]);
        plan.upper_bounds(&sorted, &sorted, &mut bounds)?;
        assert_eq!(bounds, [2, 2, 4, 4]);
        plan.upper_bounds(&[], &sorted, &mut bounds)?;
        assert_eq!(bounds, [0; 4]);
        plan.upper_bounds::<u32>(&sorted, &[], &mut [])?;
        assert_error(
            plan.lower_bounds(&sorted, &[1.0], &mut bounds),
            LengthMismatch,
            &["`output` is 4", "be 1"],
        );

        let (shuffled, mut bounds) = (any_bits(&mut Rng::with_seed(1), 999), [u32::MAX; 999]);
        plan.upper_bounds(&shuffled, &shuffled, &mut bounds)?;
        assert!(bounds.iter().all(|&bound| bound <= 999));
    }
    Ok(())
}

#[test]
fn bounds_that_may_pass_32_bits_need_a_wide_output() -> Result<()> {
    let (queue, len) = (Queue::best()?, (1 << 32) + 5);
    // Untouched pages cost the host nothing.
    let refused = Search::new(&queue)?.lower_bounds(&vec![0u8; len], &[7], &mut [0u32]);
    assert_error(refused, InvalidArgument, &[&len.to_string(), "use u64 outputs"]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU with a buffer of more than 8 GiB"]
fn sorting_merging_and_searching_pass_32_bits() -> Result<()> {
    let len = (1 << 32) + 5;
    let queue = queue_with_room_for(2 * len);
    require(queue.device().kind() == DeviceKind::Gpu, "a GPU");
    let (search, mut bounds) = (Search::new(&queue)?, [0u64; 3]);
    let mut bytes = queue.zeros::<u8>(len)?;
    queue.fill(bytes.slice_mut(..2)?, 7)?;
    MergeSort::new(&queue)?.sort(&mut bytes)?;
    let mut merged = queue.zeros(len + 2)?;
    Merge::new(&queue)?.run(&bytes, &[3, 9], &mut merged)?;
    assert_eq!(merged.slice(len - 3..)?.to_vec()?, [0, 3, 7, 7, 9]);
    search.lower_bounds(&merged, &[3, 7, 9], &mut bounds)?;
    assert_eq!(bounds, [len - 2, len - 1, len + 1].map(|bound| bound as u64));
    assert_error(
        search.lower_bounds(&bytes, &[7], &mut [0u32]),
        InvalidArgument,
        &["use u64 outputs"],
    );
    Ok(())
}

#[test]
fn tiny_tiles_search_for_both_bounds() -> Result<()> {
    for family in FAMILIES {
        let queue = tiny(family).test_switch("TEST_FEWEST_KEYS", 1).build()?;
        check_bounds::<i16, u64>((&queue, &Search::new(&queue)?), reference::is_less, (4, 9));
    }
    Ok(())
}
