use clprims::*;
use fastrand::Rng;

use crate::support::*;

/// Counts that are even, small with gaps, mostly zero, and nearly all in one.
fn check<T: Element + std::fmt::Debug, C: Integer>(queue: &Queue, max_bits: u32) -> Result<()> {
    let plan = Expand::<T, C>::new(queue)?;
    for ((len, mut rng), case) in cases(12, max_bits).zip(0..) {
        let count = |i: usize, rng: &mut Rng| match case % 4 {
            0 => 4,
            1 => rng.usize(..3),
            2 => 40 * usize::from(rng.u8(..) == 0),
            _ => usize::from(i == len / 3) << max_bits,
        };
        let counts = Vec::from_iter((0..len).map(|i| C::from(count(i, &mut rng)).unwrap()));
        let values = any_bits::<T>(&mut rng, len);
        let mut expected = reference::expand(&values, &counts)?;
        let (input, mut output) = (
            Guarded::new(queue, &mut rng, &values),
            Guarded::<T>::junk(queue, &mut rng, expected.len() + 3),
        );
        let tail = output.read().split_off(expected.len());
        assert_eq!(plan.run(input.view(), &counts, output.view_mut())?, expected.len());
        expected.extend(tail);
        assert_same(&output.read(), &expected, (queue, len, case));
    }
    Ok(())
}

#[test]
fn even_and_skewed_counts_match_the_reference() -> Result<()> {
    queues().try_for_each(|queue| check::<f32, u32>(&queue, 17))
}

#[test]
fn tiny_tiles_expand() -> Result<()> {
    FAMILIES.into_iter().try_for_each(|family| check::<[u16; 2], i16>(&tiny(family).build()?, 9))
}

#[test]
fn bad_counts_and_a_short_output_are_errors() -> Result<()> {
    let (plan, mut output) = (Expand::<u8, i64>::new(&Queue::best()?)?, [9; 4]);
    assert_error(plan.run(&[1, 2], &[5, -1], &mut output), InvalidArgument, &["negative"]);
    assert_error(plan.run(&[1; 3], &[i64::MAX; 3], &mut output), InvalidArgument, &["add up"]);
    assert_error(plan.run(&[1, 2], &[2, 3], &mut output), OutputTooShort, &["4", "5"]);
    assert_error(plan.run(&[1, 2], &[2], &mut output), LengthMismatch, &["counts"]);
    assert_eq!(output, [9; 4]);
    assert_eq!((plan.run(&[1, 2], &[0, 3], &mut output)?, output), (3, [2, 2, 2, 9]));
    Ok(())
}
