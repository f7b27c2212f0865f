//! `Join`.

use super::*;

fn pairs_of(matches: &[Vec<usize>], keeps_unmatched: bool) -> (Vec<u32>, Vec<u32>) {
    let of_row = |(rows, left): (&Vec<usize>, u32)| {
        let none = (keeps_unmatched && rows.is_empty()).then_some(NO_MATCH);
        as_u32(rows.clone()).into_iter().chain(none).map(move |right| (left, right))
    };
    matches.iter().zip(0..).flat_map(of_row).unzip()
}

fn check<K: Number>(
    plan: &Join<K>,
    left: &[K],
    right: &[K],
    context: impl std::fmt::Debug,
) -> Result<()> {
    let (matches, mut mask) =
        (reference::join(left, right, reference::is_less), vec![9; left.len()]);
    plan.is_in(left, right, &mut mask)?;
    assert!(
        mask.into_iter().eq(matches.iter().map(|rows| u8::from(!rows.is_empty()))),
        "{context:?}"
    );
    for keeps_unmatched in [false, true] {
        let expected = pairs_of(&matches, keeps_unmatched);
        let mut found = (vec![0; expected.0.len()], vec![0; expected.0.len()]);
        let count = match keeps_unmatched {
            true => plan.left(left, right, &mut found.0, &mut found.1)?,
            false => plan.inner(left, right, &mut found.0, &mut found.1)?,
        };
        assert!(count == expected.0.len() && found == expected, "{context:?}");
    }
    Ok(())
}

/// Of each set, two parts that overlap, and the next set with the last part.
fn check_sets<K: Number>(queue: &Queue, len: usize) -> Result<()> {
    let (plan, sets) = (Join::<K>::new(queue)?, key_sets::<K>(len));
    for ((set, keys), (_, others)) in sets.iter().zip(sets.iter().cycle().skip(1)) {
        let right = &keys[len - len / 8..];
        check(&plan, &keys[len / 2..len - len / 16], right, (queue, set))?;
        check(&plan, &others[..len / 4], right, (queue, set, "beside the next"))?;
    }
    Ok(())
}

#[test]
fn pairs_match_the_reference() -> Result<()> {
    queues_for::<u64>().try_for_each(|queue| check_sets::<u64>(&queue, 3000))?;
    let queue = Queue::best()?;
    check_sets::<f32>(&queue, 2000)?;
    check_sets::<i8>(&queue, 500)?;
    let plan = Join::<f32>::new(&queue)?;
    for (left, right) in [(&[][..], &[][..]), (&[1.0], &[]), (&[], &[1.0, 1.0])] {
        check(&plan, left, right, "empty")?;
    }
    check(&plan, &[0.0, f32::NAN, 3.0, 2.5], &[-f32::NAN, -0.0, 2.0, 3.0], "ties")
}

#[test]
fn tiny_tiles_join() -> Result<()> {
    let left = Vec::from_iter((0..140u32).map(|row| row % 7 * 123_456_789));
    for family in FAMILIES {
        let plan = Join::new(&tiny(family).build()?)?;
        check(&plan, &left, &[0, 123_456_789, 0, 5, 0], family)?;
        // Right keys that all differ take another route.
        check(&plan, &left[..9], &[5, 0], family)?;
    }
    Ok(())
}

#[test]
fn tuples_match_only_if_every_key_does() -> Result<()> {
    let (plan, len) = (Join::<(u64, i64)>::new(&Queue::best()?)?, 900);
    let (a, b) = (&key_sets(len)[3].1, &key_sets(len)[4].1);
    let keys = Vec::from_iter(a.iter().copied().zip(b.iter().copied()));
    let expected = pairs_of(&reference::join(&keys[..700], &keys[700..], PartialOrd::lt), true);
    let mut found = (vec![0; expected.0.len()], vec![0; expected.0.len()]);
    plan.left((&a[..700], &b[..700]), (&a[700..], &b[700..]), &mut found.0, &mut found.1)?;
    assert!(found == expected);
    Ok(())
}

#[test]
fn pairs_that_cannot_fit_are_counted_in_the_error() -> Result<()> {
    let queue = Queue::best()?;
    let (plan, mut two) = (Join::new(&queue)?, [7; 2]);
    assert_error(
        plan.inner(&[1u64, 1], &[1, 1], &mut [0; 4], &mut two),
        OutputTooShort,
        &["right_rows", "4"],
    );
    assert_error(
        plan.left(&[1, 2, 3], &[1], &mut two, &mut [0; 3]),
        OutputTooShort,
        &["left_rows", "3"],
    );
    assert_eq!(two, [7; 2]);
    let same = queue.array(vec![5u64; 1_000_000])?;
    assert_error(same.join(&same).0.len(), OutOfMemory, &["1000000000000 pairs", file!()]);
    Ok(())
}
