//! The primitives that apply an operator. `K` is a key type and `I` an offset type.

use std::fmt::Debug;
use std::ops::Range;

use clprims::*;

use super::case::{Case, is_nan, is_within, taken, typed};
use super::{Check, Setup, groups};
use crate::support::*;

/// The lowest and the highest result that is right.
type Bounds<T> = [T; 2];

/// An operator, and what it must give.
pub struct Fold<T> {
    op: Op<T>,
    /// For each prefix, from the empty one to the whole.
    prefixes: fn(&[T]) -> Vec<Bounds<T>>,
    allows_atomics: bool,
}

pub trait Folded: Element + Debug {
    fn fold(setup: &mut Setup) -> Fold<Self>;
    fn values(case: &mut Case) -> Vec<Self>;
    fn is_within(self, bounds: Bounds<Self>) -> bool;
}

fn exactly<T: Copy>(values: &[T], identity: T, combine: fn(T, T) -> T) -> Vec<Bounds<T>> {
    let prefixes = reference::inclusive_scan(values, identity, combine);
    [identity].into_iter().chain(prefixes).map(|prefix| [prefix; 2]).collect()
}

pub fn sums<T: Number, A: Number + Holds<T>>(values: &[T]) -> Vec<Bounds<A>> {
    if !is_float::<A>() {
        let sums = reference::inclusive_sum(values);
        return [A::zero()].into_iter().chain(sums).map(|sum| [sum; 2]).collect();
    }
    let bound = if size_of::<A>() == 8 { F64_BOUND } else { F32_BOUND };
    let ranges = float_sums(&Vec::from_iter(values.iter().map(|value| value.as_())), bound);
    ranges.into_iter().map(|range| range.map(|end| A::from(end).unwrap())).collect()
}

fn float_sums(values: &[f64], bound: f64) -> Vec<Bounds<f64>> {
    // Not 0, so that a zero may have either sign.
    let (mut ranges, mut allowed) = (vec![[-0.0, 0.0]], f64::MIN_POSITIVE);
    for (sum, value) in reference::inclusive_sum::<f64, f64>(values).into_iter().zip(values) {
        allowed += bound * value.abs();
        ranges.push(if sum.is_finite() { [sum - allowed, sum + allowed] } else { [sum; 2] });
    }
    ranges
}

fn number_fold<T: Number>(setup: &mut Setup) -> Fold<T> {
    fn least<T: Number>(a: T, b: T) -> T {
        if is_nan(a) || (!is_nan(b) && reference::is_less(&a, &b)) { a } else { b }
    }
    fn greatest<T: Number>(a: T, b: T) -> T {
        if is_nan(a) || (!is_nan(b) && reference::is_less(&b, &a)) { a } else { b }
    }
    let (op, prefixes): (_, fn(&[T]) -> _) = match setup.rng.u8(..4) {
        0 => (Op::min(), |values| exactly(values, reference::min(&[]), least)),
        1 => (Op::max(), |values| exactly(values, reference::max(&[]), greatest)),
        _ => (Op::sum(), sums),
    };
    Fold { op, prefixes, allows_atomics: !is_float::<T>() && size_of::<T>() < 8 }
}

fn terms<T: Number>(case: &mut Case) -> Vec<T> {
    let strays = [-0.0, f64::INFINITY, f64::NEG_INFINITY, -f64::NAN];
    let strays = &strays[..case.rng.usize(..=4)];
    if is_float::<T>() { case.amounts(case.len, strays) } else { case.elements(case.len) }
}

macro_rules! numbers {
    ($($type:ty)*) => {$(
        impl Folded for $type {
            fn fold(setup: &mut Setup) -> Fold<Self> {
                number_fold(setup)
            }
            fn values(case: &mut Case) -> Vec<Self> {
                terms(case)
            }
            fn is_within(self, bounds: Bounds<Self>) -> bool {
                is_within(self, bounds)
            }
        }
    )*};
}
numbers!(u8 u16 u32 u64 i8 i16 i32 i64 f32 f64);
#[cfg(feature = "half")]
numbers!(half::f16 half::bf16);

/// Steps that do not commute.
impl Folded for [u32; 2] {
    fn fold(_: &mut Setup) -> Fold<Self> {
        let prefixes = |steps: &[Self]| exactly(steps, [1, 0], compose);
        Fold { op: affine(), prefixes, allows_atomics: false }
    }
    fn values(case: &mut Case) -> Vec<Self> {
        affine_steps(&mut case.rng, case.len)
    }
    fn is_within(self, [only, _]: Bounds<Self>) -> bool {
        self == only
    }
}

impl Folded for [i16; 8] {
    fn fold(_: &mut Setup) -> Fold<Self> {
        let prefixes = |values: &[Self]| {
            exactly(values, [0; 8], |a, b| std::array::from_fn(|k| a[k].wrapping_add(b[k])))
        };
        Fold { op: Op::sum(), prefixes, allows_atomics: false }
    }
    fn values(case: &mut Case) -> Vec<Self> {
        case.elements(case.len)
    }
    fn is_within(self, [only, _]: Bounds<Self>) -> bool {
        self == only
    }
}

#[track_caller]
pub fn assert_within<T: Folded>(found: &[T], bounds: &[Bounds<T>]) {
    assert_eq!(found.len(), bounds.len());
    for (index, (&found, &bounds)) in found.iter().zip(bounds).enumerate() {
        assert!(found.is_within(bounds), "{found:?} at {index} is outside {bounds:?}");
    }
}

impl<T: Folded> Fold<T> {
    fn totals(&self, values: &[T], segments: &[Range<usize>]) -> Vec<Bounds<T>> {
        segments.iter().map(|range| (self.prefixes)(&values[range.clone()])[range.len()]).collect()
    }

    /// Elements outside the segments keep their `original` values.
    fn scans(
        &self,
        values: &[T],
        segments: &[Range<usize>],
        inclusive: bool,
        original: &[T],
    ) -> Vec<Bounds<T>> {
        let mut bounds = Vec::from_iter(original.iter().map(|&value| [value; 2]));
        for range in segments {
            let prefixes = (self.prefixes)(&values[range.clone()]);
            bounds[range.clone()].copy_from_slice(&prefixes[inclusive.into()..][..range.len()]);
        }
        bounds
    }
}

pub fn between(offsets: &[usize]) -> Vec<Range<usize>> {
    offsets.windows(2).map(|ends| ends[0]..ends[1]).collect()
}

pub fn runs_of<K: Element>(keys: &[K]) -> (Vec<K>, Vec<Range<usize>>) {
    let (heads, starts, lengths) = reference::run_lengths(keys, reference::equal_bits);
    (heads, starts.into_iter().zip(lengths).map(|(start, len)| start..start + len).collect())
}

fn scan_strategy<T: Element>(setup: &mut Setup) -> ScanStrategy {
    let mut strategies = SCAN_STRATEGIES.to_vec();
    // It refuses to round halves twice.
    strategies.retain(|&strategy| !(T::IS_HALF && strategy == ScanStrategy::BlockAddition));
    let drawn = strategies[setup.rng.usize(..strategies.len())];
    if setup.keeps_defaults { ScanStrategy::LookBack } else { drawn }
}

pub fn reduce<T: Folded>(setup: &mut Setup) -> Result<Check> {
    let (fold, up_to) = (T::fold(setup), setup.up_to);
    let strategies = [reduce_strategies().as_slice(), &[ReduceStrategy::Atomic]].concat();
    let strategy = strategies[setup.rng.usize(..2 + usize::from(fold.allows_atomics))];
    let plan = setup.sized(Reduce::<T>::new(&setup.queue, fold.op.clone()))?.strategy(strategy);
    Ok(Box::new(move |case| {
        let (values, (plan, len)) = (T::values(case), case.counted(&plan, up_to)?);
        let (input, mut output) = (case.slot(&values), case.room(1));
        plan.run_into(&*input.input(), &mut *output.output())?;
        let found = [plan.run(&*input.input())?];
        assert_within(&found, &(fold.prefixes)(&values[..len])[len..]);
        output.expect(&found);
        Ok(())
    }))
}

pub fn scan<T: Folded>(setup: &mut Setup) -> Result<Check> {
    let (fold, strategy) = (T::fold(setup), scan_strategy::<T>(setup));
    let plan = setup.sized(Scan::<T>::new(&setup.queue, fold.op.clone()))?.strategy(strategy);
    Ok(Box::new(move |case| {
        let values = T::values(case);
        // The first value may be the start instead.
        let skipped = usize::from(case.len > 0 && case.rng.u8(..4) == 0);
        let plan = values[..skipped].iter().fold(plan.clone(), |plan, &v| plan.starting_from(v));
        let (bounds, len) = (&(fold.prefixes)(&values)[skipped..], case.len - skipped);
        let (mut data, mut output) = (case.slot(&values[skipped..]), case.room(len));
        let (call, mut total) = (case.rng.u8(..6), None);
        match call {
            0 => plan.inclusive(&*data.input(), &mut *output.output())?,
            1 => plan.inclusive_in_place(&mut *data.output())?,
            2 => plan.exclusive(&*data.input(), &mut *output.output())?,
            3 => plan.exclusive_in_place(&mut *data.output())?,
            4 => total = Some(plan.exclusive_with_total(&*data.input(), &mut *output.output())?),
            _ => total = Some(plan.exclusive_in_place_with_total(&mut *data.output())?),
        }
        let found = if call % 2 == 0 { output } else { data }.front(len);
        assert_within(&found, &bounds[usize::from(call < 2)..][..len]);
        total.inspect(|&total| assert_within(&[total], &bounds[len..]));
        Ok(())
    }))
}

pub fn segmented_reduce<T: Folded, I: IndexType>(setup: &mut Setup) -> Result<Check> {
    let fold = T::fold(setup);
    let plan = setup.sized(SegmentedReduce::<T>::new(&setup.queue, fold.op.clone()))?;
    Ok(Box::new(move |case| {
        let (values, offsets) = (T::values(case), case.offsets());
        let bounds = fold.totals(&values, &between(&offsets));
        let (input, offsets) = (case.slot(&values), case.slot(&typed::<I>(&offsets)));
        let mut output = case.room(bounds.len());
        plan.run(&*input.input(), &*offsets.input(), &mut *output.output())?;
        assert_within(&output.front(bounds.len()), &bounds);
        Ok(())
    }))
}

pub fn segmented_scan<T: Folded, I: IndexType>(setup: &mut Setup) -> Result<Check> {
    let fold = T::fold(setup);
    let plan = setup.sized(SegmentedScan::<T>::new(&setup.queue, fold.op.clone()))?;
    Ok(Box::new(move |case| {
        let (values, offsets, inclusive) = (T::values(case), case.offsets(), case.rng.bool());
        let mut output = case.room(case.len);
        let bounds = fold.scans(&values, &between(&offsets), inclusive, output.original());
        let (input, offsets) = (case.slot(&values), case.slot(&typed::<I>(&offsets)));
        match inclusive {
            true => plan.inclusive(&*input.input(), &*offsets.input(), &mut *output.output())?,
            false => plan.exclusive(&*input.input(), &*offsets.input(), &mut *output.output())?,
        }
        assert_within(&output.front(case.len), &bounds);
        Ok(())
    }))
}

pub fn reduce_by_key<T: Folded, K: Element>(setup: &mut Setup) -> Result<Check> {
    let fold = T::fold(setup);
    let plan = setup.sized(ReduceByKey::<K, T>::new(&setup.queue, fold.op.clone()))?;
    Ok(Box::new(move |case| {
        let (values, keys) = (T::values(case), case.runs::<K>());
        let (heads, runs) = runs_of(&keys);
        let (keys, input) = (case.slot(&keys), case.slot(&values));
        let (mut found_keys, mut output) = (case.room_for(runs.len()), case.room_for(runs.len()));
        case.expect_count(runs.len(), &mut |count| {
            let (keys, input) = (&*keys.input(), &*input.input());
            let (found_keys, output) = (&mut *found_keys.output(), &mut *output.output());
            match count {
                None => plan.run(keys, input, found_keys, output).map(Some),
                Some(count) => plan.run_into(keys, input, found_keys, output, count).map(|()| None),
            }
        })?;
        found_keys.expect(&heads);
        assert_within(&output.front(runs.len()), &fold.totals(&values, &runs));
        Ok(())
    }))
}

pub fn scan_by_key<T: Folded, K: Element>(setup: &mut Setup) -> Result<Check> {
    let fold = T::fold(setup);
    let plan = setup.sized(ScanByKey::<K, T>::new(&setup.queue, fold.op.clone()))?;
    Ok(Box::new(move |case| {
        let (values, keys, inclusive) = (T::values(case), case.runs::<K>(), case.rng.bool());
        let bounds = fold.scans(&values, &runs_of(&keys).1, inclusive, &values);
        let (keys, input, mut output) = (case.slot(&keys), case.slot(&values), case.room(case.len));
        match inclusive {
            true => plan.inclusive(&*keys.input(), &*input.input(), &mut *output.output())?,
            false => plan.exclusive(&*keys.input(), &*input.input(), &mut *output.output())?,
        }
        assert_within(&output.front(case.len), &bounds);
        Ok(())
    }))
}

pub fn widening_sums<T, I: IndexType + Offset>(setup: &mut Setup) -> Result<Check>
where
    T: Number + Summable<Sum: Number + Folded>,
{
    let (reduce, skips_nan) = setup.maybe(Reduce::<T, _>::sum(&setup.queue), Reduce::skip_nan)?;
    let scan = setup.sized(Scan::<T, T::Sum>::sum(&setup.queue))?;
    let (scan, kind) = (scan.strategy(scan_strategy::<T::Sum>(setup)), setup.rng.u8(..4));
    Ok(Box::new(move |case| {
        let values = terms::<T>(case);
        let (input, mut output) = (case.slot(&values), case.room(case.len));
        let kept = taken(&values, skips_nan);
        assert_within(&[reduce.run(&*input.input())?], &sums(&kept)[kept.len()..]);
        scan.inclusive(&*input.input(), &mut *output.output())?;
        assert_within(&output.front(case.len), &sums(&values)[1..]);
        // Groups need all of their input at once.
        if case.streams {
            return Ok(());
        }
        groups::check_sums::<_, _, I>(case, (&values, kind), (&reduce, skips_nan), &scan)
    }))
}

pub fn vec_add<T: Number + Folded>(setup: &mut Setup) -> Result<Check> {
    let plan = setup.sized(VecAdd::<T>::new(&setup.queue))?;
    Ok(Box::new(move |case| {
        let (a, b) = (terms::<T>(case), terms::<T>(case));
        let bounds = Vec::from_iter(reference::vec_add(&a, &b)?.into_iter().map(|sum| [sum; 2]));
        let (mut a, b, mut output) = (case.slot(&a), case.slot(&b), case.room(case.len));
        plan.run(&*a.input(), &*b.input(), &mut *output.output())?;
        assert_within(&output.front(case.len), &bounds);
        plan.run_in_place(&mut *a.output(), &*b.input())?;
        assert_within(&a.front(case.len), &bounds);
        Ok(())
    }))
}
