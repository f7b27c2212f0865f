//! Each mistake is an error on reading, with the line of its call.

use clprims::*;

use crate::support::*;

/// Reads the array twice, through a later step.
macro_rules! assert_fails {
    ($array:expr, $kind:expr, $($word:literal),+) => {{
        let (array, place) = ($array.reverse(), format!("{}:{}:", file!(), line!()));
        for _ in 0..2 {
            assert_error(array.to_vec(), $kind, &[&place, $($word),+]);
        }
    }};
}

#[test]
fn mistakes_name_their_call() -> Result<()> {
    let queue = Queue::best()?;
    let x = queue.array(&[3i32, 0, 5])?;
    let (kept, mask) = (x.filter(x.gt(0)), queue.array(&[true, false])?);
    assert_fails!(&x + x.slice(1..), LengthMismatch, "`add`", "2", "3");
    assert_fails!(&x - &kept, LengthMismatch, "`sub`", "2", "3");
    assert_fails!(x.filter(&mask), LengthMismatch, "`mask`");
    assert_fails!(mask.select(&x, 1), LengthMismatch, "`select`");
    assert_fails!(x.slice(2..4), OutOfRange, "2..4");
    assert_fails!(kept.slice(3..), OutOfRange, "3..2");
    assert_fails!(x.slice(..=usize::MAX), OutOfRange, "`slice`");
    assert_fails!(x.take(&x - 1), BadIndex, "`take`");
    assert_fails!(x.slice(..0).take(&x), BadIndex, "`take`");
    assert_fails!(15 / &x, InvalidArgument, "division by zero");
    assert_fails!((&x % 0).count(), InvalidArgument, "division by zero");
    assert_fails!(x.slice(..0).max(), InvalidArgument, "`max`", "no elements");
    assert_fails!(x.filter(x.gt(9)).argmin(), InvalidArgument, "`argmin`", "no elements");
    assert_fails!(x.quantile(1.5), InvalidArgument, "1.5");
    assert_fails!(x.histogram(0, 0..=1), InvalidArgument, "bins");
    assert_fails!(x.transpose(0), InvalidArgument, "`transpose`", "width is 0");
    assert_fails!(kept.transpose(3), InvalidArgument, "width is 3", "2");
    assert_fails!(x.repeat(&x - 1), InvalidArgument, "`repeat`", "negative");
    assert_fails!(x.repeat(x.slice(1..)), LengthMismatch, "`counts`");
    assert_fails!(x.clamp(2, 1), InvalidArgument, "2 to 1");
    assert_fails!(queue.range(usize::MAX), InvalidArgument, "u32", "`Map`");
    assert_error(x.get(), LengthMismatch, &["`get`", file!(), "3"]);
    assert_error(kept.get(), LengthMismatch, &["`get`", "2"]);
    assert_eq!(kept.to_vec()?, [3, 5]);
    queue.finish()
}

#[test]
fn indices_that_pass_u32_name_the_plan_to_use() -> Result<()> {
    let half = Queue::best()?.range(u32::MAX as usize);
    let long = half.concat(&half);
    assert_eq!(long.len()?, 2 * u32::MAX as usize);
    assert_fails!(long.argmax(), InvalidArgument, "`MinMax`");
    assert_fails!(long.argsort(), InvalidArgument, "`RadixSort`");
    assert_fails!(long.top_k(1).1, InvalidArgument, "`TopK`");
    assert_fails!(long.gt(0).nonzero(), InvalidArgument, "`Select`");
    assert_fails!(long.search(1), InvalidArgument, "`Search`");
    Ok(())
}

#[test]
fn a_bad_element_that_is_left_out_is_no_error() -> Result<()> {
    for queue in queues() {
        let x = queue.array(&[3i32, 0, 5])?;
        let (quotients, is_sound) = (15 / &x, x.ne(0));
        assert_eq!(is_sound.select(&quotients, -1).to_vec()?, [5, -1, 3]);
        assert_eq!(x.take(&x / 3 - 1).filter(&is_sound).sum().get()?, 6);
        assert_fails!(is_sound.select(1, 15 / &x).sum(), InvalidArgument, "`div`");
    }
    Ok(())
}

#[test]
fn that_holds_across_steps_that_are_stored() -> Result<()> {
    let x = Queue::best()?.array(&[3i32, 0, 5])?;
    let (line, quotients) = (line!(), 15 / &x);
    let far = (0..200).fold(quotients, |sum, _| sum + 1);
    assert_error(far.to_vec(), InvalidArgument, &[&format!(":{line}:"), "division by zero"]);
    assert_eq!(far.filter(x.ne(0)).to_vec()?, [205, 203]);
    Ok(())
}

#[test]
fn a_figure_without_a_value_spares_those_beside_it() -> Result<()> {
    let x = Queue::best()?.array(&[3i32, 0, 5])?;
    let none = x.filter(x.gt(9));
    let (sum, max) = (none.sum(), none.max());
    assert_error(max.get(), InvalidArgument, &["`max`"]);
    assert_eq!((sum.get()?, none.len()?), (0, 0));
    Ok(())
}
