//! `GroupBy` and `Join`. A plan keeps to one call.

use clprims::*;

use super::case::{at, typed};
use super::{Check, Setup};

pub fn group_by<K: Number>(setup: &mut Setup) -> Result<Check> {
    let (plan, call) = (setup.sized(GroupBy::<K>::new(&setup.queue))?, setup.rng.u8(..3));
    Ok(Box::new(move |case| {
        let keys = case.keys::<K>(case.len);
        let (input, groups) = (case.slot(&keys), reference::group_by(&keys, reference::is_less));
        if call == 0 {
            let mut distinct = case.room_for(groups.len());
            assert_eq!(plan.distinct(&*input.input(), &mut *distinct.output())?, groups.len());
            distinct.expect(&Vec::from_iter(groups.iter().map(|rows| keys[rows[0]])));
        } else if call == 1 {
            let mut rows = case.room(case.len);
            plan.argsort(&*input.input(), &mut *rows.output())?;
            rows.expect(&typed(&groups.concat()));
        } else {
            let values = case.elements::<i32>(case.len);
            let (amounts, mut sums) = (case.slot(&values), case.room_for(groups.len()));
            plan.sums(&*input.input(), &*amounts.input(), &mut *sums.output())?;
            sums.expect(&Vec::from_iter(
                groups.iter().map(|rows| reference::sum(&at(&values, rows))),
            ));
        }
        Ok(())
    }))
}

pub fn join<K: Number>(setup: &mut Setup) -> Result<Check> {
    let plan = setup.sized(Join::<K>::new(&setup.queue))?;
    Ok(Box::new(move |case| {
        let keys = case.keys::<K>(case.len);
        // All keys may be equal.
        let first = case.len - case.up_to(case.len.min(2048));
        let (left, right) =
            (&keys[..case.len.min((1 << 18) / (case.len - first + 1))], &keys[first..]);
        let matches = reference::join(left, right, reference::is_less);
        let lefts = matches.iter().zip(0..).flat_map(|(rows, row)| rows.iter().map(move |_| row));
        let expected = [Vec::from_iter(lefts), typed(&matches.concat())];
        let (left, right) = (case.slot(left), case.slot(right));
        let [mut a, mut b] = [(); 2].map(|()| case.room(expected[0].len() + 1));
        plan.inner(&*left.input(), &*right.input(), &mut *a.output(), &mut *b.output())?;
        a.expect(&expected[0]);
        b.expect(&expected[1]);
        Ok(())
    }))
}
