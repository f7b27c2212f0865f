//! `GroupBy` without values.

use super::*;

fn check<K: Number>(queue: &Queue, len: usize, only: &[&str]) -> Result<()> {
    let plan = GroupBy::<K>::new(queue)?;
    for (set, keys) in
        key_sets::<K>(len).into_iter().filter(|set| only.is_empty() || only.contains(&set.0))
    {
        let (groups, context) =
            (reference::group_by(&keys, reference::is_less), (queue, K::CL_NAME, set, len));
        let input = Guarded::new(queue, &mut Rng::with_seed(1), &keys);
        let firsts = Vec::from_iter(groups.iter().map(|rows| rows[0]));
        assert_same(
            &front(len, |out| plan.distinct(input.view(), out))?,
            &at(&keys, &firsts),
            context,
        );
        assert_same(
            &front(len, |out| plan.first_rows(input.view(), out))?,
            &as_u32(firsts),
            context,
        );
        let counts = Vec::from_iter(groups.iter().map(|rows| rows.len() as u64));
        assert_same(&front(len, |out| plan.counts(input.view(), out))?, &counts, context);

        let (mut rows, mut numbers) = (vec![0; len], vec![0; len]);
        let offsets = front(len + 1, |out| Ok(plan.run(input.view(), &mut rows, out)? + 1))?;
        assert_same(&rows, &as_u32(groups.concat()), context);
        assert!(
            offsets[0] == 0 && offsets.windows(2).map(|at| u64::from(at[1] - at[0])).eq(counts)
        );
        assert_eq!(plan.numbers(input.view(), &mut numbers)?, groups.len());
        assert!(
            groups.iter().zip(0..).all(|(rows, n)| rows.iter().all(|&row| numbers[row] == n)),
            "{context:?}"
        );
    }
    Ok(())
}

#[test]
fn every_kind_of_keys_matches_the_reference() -> Result<()> {
    queues_for::<u64>().try_for_each(|queue| check::<u64>(&queue, 40_001, &[]))?;
    let queue = Queue::best()?;
    [0, 1, 2, 300].into_iter().try_for_each(|len| check::<u64>(&queue, len, &[]))
}

#[test]
fn every_type_of_key_has_numpys_order() {
    fn of_type<K: Number>(queue: &Queue) {
        check::<K>(queue, 5000, &["dense", "ends", "multiples", "different"]).unwrap();
    }
    for_each_number!(of_type(&Queue::best().unwrap()));
    #[cfg(feature = "half")]
    of_type::<half::f16>(&Queue::best().unwrap());
}

#[test]
fn tiny_tiles_group_keys() -> Result<()> {
    for family in FAMILIES {
        // Too far apart for a table by code, and too many for bins.
        let (plan, mut rows) = (GroupBy::new(&tiny(family).build()?)?, [0; 5]);
        let keys = Vec::from_iter((0..300).map(|row| 999 - row % 270 * 7));
        let counts = front(300, |out| plan.counts(&keys, out))?;
        assert_eq!(counts, [[1; 240].as_slice(), &[2; 30]].concat());
        // So late a row is first held against the keys of the earlier ones.
        let keys = Vec::from_iter((0..400).map(|row| if row < 399 { row % 2 } else { -5000 }));
        assert_eq!(front(3, |out| plan.first_rows(&keys, out))?, [399, 0, 1]);
        let keys = [3, -2, 3, 0, -2];
        assert_eq!((plan.numbers(&keys, &mut rows)?, rows), (3, [2, 0, 2, 1, 0]));
        plan.argsort(&keys, &mut rows)?;
        assert_eq!(rows, [1, 4, 3, 0, 2]);
    }
    Ok(())
}

#[test]
fn a_group_has_the_bits_of_its_first_key() -> Result<()> {
    let plan = GroupBy::new(&Queue::best()?)?;
    for others in [0, 5000] {
        let mut keys = vec![-f32::NAN, -0.0, f32::NAN, 0.0];
        keys.extend((1..=others).map(|key| key as f32 + 0.1));
        let found = front(keys.len(), |out| plan.distinct(&keys, out))?;
        assert_same(&[found[0], found[others + 1]], &[-0.0, -f32::NAN], others);
    }
    Ok(())
}

#[test]
fn tuples_of_any_width_are_in_the_order_of_their_first_difference() -> Result<()> {
    let (queue, len) = (Queue::best()?, 6000);
    let plan = GroupBy::<(i64, u8, u64, i32)>::new(&queue)?;
    let (a, b, c, d) = (key_sets(len), key_sets(len), key_sets(len), key_sets(len));
    // From a few bits in all, to three columns that need all of theirs.
    for [w, x, y, z] in [[0, 0, 1, 0], [1, 1, 5, 7], [0, 0, 4, 0], [4, 4, 3, 4], [3, 8, 8, 8]] {
        let columns = (&a[w].1, &b[x].1, &c[y].1, &d[z].1);
        let keys = Vec::from_iter(
            (0..len).map(|i| (columns.0[i], columns.1[i], columns.2[i], columns.3[i])),
        );
        let (groups, mut rows) = (reference::group_by(&keys, PartialOrd::lt), vec![0; len]);
        plan.argsort(columns, &mut rows)?;
        assert_same(&rows, &as_u32(groups.concat()), [w, x, y, z]);
        let firsts = as_u32(groups.iter().map(|rows| rows[0]));
        assert_same(&front(len, |out| plan.first_rows(columns, out))?, &firsts, [w, x, y, z]);
    }
    Ok(())
}

#[test]
fn wrong_lengths_are_errors_and_write_nothing() -> Result<()> {
    let queue = Queue::best()?;
    let (plan, keys, mut two, mut three) = (GroupBy::new(&queue)?, [5u32, 1, 9], [7; 2], [7; 3]);
    assert_error(plan.distinct(&keys, &mut two), OutputTooShort, &["GroupBy", "3 results"]);
    assert_error(plan.run(&keys, &mut three, &mut [0; 3]), OutputTooShort, &["offsets", "4"]);
    assert_error(plan.numbers(&keys, &mut two), LengthMismatch, &["numbers"]);
    assert_error(plan.sums(&keys, &[1u8, 2], &mut [0; 3]), LengthMismatch, &["values"]);
    assert_eq!((two, three), ([7; 2], [7; 3]));
    let first_two = plan.up_to(&queue.upload(&[2u64])?);
    assert_eq!((first_two.distinct(&keys, &mut three)?, three), (2, [1, 5, 7]));
    assert_eq!(front(3, |out| first_two.sums(&keys, &[1u8, 2, 3], out))?, [2, 1]);
    Ok(())
}
