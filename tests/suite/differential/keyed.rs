//! `GroupBy` and `Join`. A plan keeps to one call.

use clprims::*;

use super::case::{at, typed};
use super::{Check, Setup};

pub fn group_by<K: Number>(setup: &mut Setup) -> Result<Check> {
    let (plan, call) = (setup.sized(GroupBy::<K>::new(&setup.queue))?, setup.rng.u8(..6));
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
        } else if call == 2 {
            let (mut rows, mut offsets) = (case.room(case.len), case.room(groups.len() + 2));
            plan.run(&*input.input(), &mut *rows.output(), &mut *offsets.output())?;
            rows.expect(&typed(&groups.concat()));
            let sizes = Vec::from_iter(groups.iter().map(|rows| rows.len() as u32).chain([0]));
            offsets.expect(&reference::exclusive_sum::<u32, u32>(&sizes));
        } else if call == 3 {
            let (mut numbers, mut expected) = (case.room(case.len), vec![0; case.len]);
            plan.numbers(&*input.input(), &mut *numbers.output())?;
            for (rows, number) in groups.iter().zip(0..) {
                rows.iter().for_each(|&row| expected[row] = number);
            }
            numbers.expect(&expected);
        } else if call == 4 {
            let (mut firsts, mut counts) =
                (case.room_for(groups.len()), case.room_for(groups.len()));
            plan.first_rows(&*input.input(), &mut *firsts.output())?;
            plan.counts(&*input.input(), &mut *counts.output())?;
            firsts.expect(&Vec::from_iter(groups.iter().map(|rows| rows[0] as u32)));
            counts.expect(&Vec::from_iter(groups.iter().map(|rows| rows.len() as u64)));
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
    let (plan, call) = (setup.sized(Join::<K>::new(&setup.queue))?, setup.rng.u8(..3));
    Ok(Box::new(move |case| {
        let keys = case.keys::<K>(case.len);
        // All keys may be equal.
        let first = case.len - case.up_to(case.len.min(2048));
        let (left, right) =
            (&keys[..case.len.min((1 << 18) / (case.len - first + 1))], &keys[first..]);
        let matches = reference::join(left, right, reference::is_less);
        let (left, right) = (case.slot(left), case.slot(right));
        if call == 0 {
            let mut mask = case.room(matches.len());
            plan.is_in(&*left.input(), &*right.input(), &mut *mask.output())?;
            mask.expect(&Vec::from_iter(matches.iter().map(|rows| u8::from(!rows.is_empty()))));
            return Ok(());
        }
        let pairs = matches.iter().zip(0u32..).flat_map(|(rows, row)| {
            let unmatched = (call == 1 && rows.is_empty()).then_some(NO_MATCH);
            typed(rows).into_iter().chain(unmatched).map(move |other| (row, other))
        });
        let (lefts, rights): (Vec<_>, Vec<_>) = pairs.unzip();
        let [mut a, mut b] = [(); 2].map(|()| case.room(lefts.len() + 1));
        let count = match call {
            1 => plan.left(&*left.input(), &*right.input(), &mut *a.output(), &mut *b.output())?,
            _ => plan.inner(&*left.input(), &*right.input(), &mut *a.output(), &mut *b.output())?,
        };
        assert_eq!(count, lefts.len());
        a.expect(&lefts);
        b.expect(&rights);
        Ok(())
    }))
}
