//! The primitives that pick and move elements. `I` is an index type.

use clprims::*;

use super::case::{Case, at, typed};
use super::folds::runs_of;
use super::{Check, Setup};
use crate::support::{any_bits, same_bits};

pub fn map<T: Number>(setup: &mut Setup) -> Result<Check> {
    let up_to = setup.up_to;
    if setup.rng.bool() {
        let plan = setup.sized(Map::<T, u64>::new(&setup.queue, "i * step + (x > 1)"))?;
        return Ok(Box::new(move |case| {
            let (x, step) = (case.keys::<T>(case.len), u64::from(case.rng.u32(..)));
            let (plan, len) = case.counted(&plan.with("step", step), up_to)?;
            let mut output = case.room(case.len);
            plan.run(&*case.slot(&x).input(), &mut *output.output())?;
            output.expect(&reference::map(&x[..len], |x, i| {
                i as u64 * step + u64::from(*x > T::one())
            }));
            Ok(())
        }));
    }
    let plan = setup.sized(Map::<(T, T, u8), T>::new(&setup.queue, "(i + z) % 3 ? x : y"))?;
    Ok(Box::new(move |case| {
        let (x, y) = (case.amounts::<T>(case.len, &[]), case.amounts::<T>(case.len, &[]));
        let (z, (plan, len)) = (case.elements::<u8>(case.len), case.counted(&plan, up_to)?);
        let pick = |i: usize| if (i + usize::from(z[i])).is_multiple_of(3) { y[i] } else { x[i] };
        let expected = Vec::from_iter((0..len).map(pick));
        let (mut x, y, z) = (case.slot(&x), case.slot(&y), case.slot(&z));
        let mut output = case.room(case.len);
        plan.run((&*x.input(), &*y.input(), &*z.input()), &mut *output.output())?;
        output.expect(&expected);
        plan.run_in_place((&mut *x.output(), &*y.input(), &*z.input()))?;
        x.expect(&expected);
        Ok(())
    }))
}

/// An index for each element, and a length that they are below.
fn indices(case: &mut Case) -> (Vec<usize>, usize) {
    let limit = 1 + case.up_to(2 * case.len);
    (case.words(case.len, 32).into_iter().map(|word| word as usize % limit).collect(), limit)
}

pub fn gather<T: Element, I: IndexType>(setup: &mut Setup) -> Result<Check> {
    let (plan, up_to) = (setup.sized(Gather::<T>::new(&setup.queue))?, setup.up_to);
    Ok(Box::new(move |case| {
        let ((indices, limit), (plan, len)) = (indices(case), case.counted(&plan, up_to)?);
        let (values, places) = (case.room::<T>(limit), case.slot(&typed::<I>(&indices)));
        let mut output = case.room(case.len);
        plan.run(&*values.input(), &*places.input(), &mut *output.output())?;
        output.expect(&at(values.original(), &indices[..len]));
        Ok(())
    }))
}

pub fn scatter<T: Element, I: IndexType>(setup: &mut Setup) -> Result<Check> {
    let plan = Scatter::<T>::new(&setup.queue);
    let (plan, distinct) = setup.maybe(plan, Scatter::distinct_indices)?;
    // Values of one word race for their index by design, and Oclgrind would report that.
    let may_race = setup.queue.device().info().platform != "Oclgrind";
    let distinct = distinct || (size_of::<T>() <= 8 && !may_race);
    Ok(Box::new(move |case| {
        let (mut indices, limit) = indices(case);
        if distinct {
            let mut is_free = vec![true; limit];
            indices.retain(|&index| std::mem::take(&mut is_free[index]));
        }
        let (values, places) = (case.room::<T>(indices.len()), case.slot(&typed::<I>(&indices)));
        let mut output = case.room::<T>(limit);
        plan.run(&*values.input(), &*places.input(), &mut *output.output())?;
        // Of several values for one index, any may win.
        let (found, mut expected) = (output.front(limit), output.original().to_vec());
        reference::scatter(values.original(), places.original(), &mut expected)?;
        for (&value, &index) in values.original().iter().zip(&indices) {
            if same_bits(&[value], &[found[index]]) {
                expected[index] = value;
            }
        }
        output.expect(&expected);
        Ok(())
    }))
}

pub fn transpose<T: Element>(setup: &mut Setup) -> Result<Check> {
    let plan = setup.sized(Transpose::<T>::new(&setup.queue))?;
    Ok(Box::new(move |case| {
        let bits = case.rng.u32(..=case.len.max(1).ilog2());
        let width = 1 + case.up_to(1 << bits);
        let len = case.len - case.len % width;
        let (input, mut output) = (case.room::<T>(len), case.room(len));
        plan.run(&*input.input(), width, &mut *output.output())?;
        output.expect(&reference::transpose(input.original(), width)?);
        Ok(())
    }))
}

pub fn expand<T: Element, I: IndexType>(setup: &mut Setup) -> Result<Check> {
    let plan = setup.sized(Expand::<T, I>::new(&setup.queue))?;
    Ok(Box::new(move |case| {
        let mut counts = vec![0; case.len];
        for word in case.words(case.len, 32) {
            counts[word as usize % case.len] += 1;
        }
        let (values, counts) = (case.room::<T>(case.len), case.slot(&typed::<I>(&counts)));
        let mut output = case.room(case.len + 1);
        let len = plan.run(&*values.input(), &*counts.input(), &mut *output.output())?;
        assert_eq!(len, case.len);
        output.expect(&reference::expand(values.original(), counts.original())?);
        Ok(())
    }))
}

/// Flags for none, few, half, most or all elements, scattered or in runs.
fn flags(case: &mut Case) -> Vec<u8> {
    let limit = [0, 1, 128, 255, 256][case.rng.usize(..5)];
    let words = case.words(case.len, 8).into_iter();
    words.map(|word| if word < limit { word as u8 | 4 } else { 0 }).collect()
}

pub fn select<T: Number, V: Element, I: IndexType>(setup: &mut Setup) -> Result<Check> {
    if setup.rng.u8(..3) == 0 {
        let plan = setup.sized(Select::<(V, u8)>::flagged(&setup.queue))?;
        return Ok(Box::new(move |case| {
            let (values, flags) = (any_bits::<V>(&mut case.rng, case.len), flags(case));
            let kept = reference::select(&values, |_, i| flags[i] != 0);
            let (values, flags) = (case.slot(&values), case.slot(&flags));
            let mut output = case.room_for(kept.len());
            let count = plan.run((&*values.input(), &*flags.input()), &mut *output.output())?;
            assert_eq!(count, kept.len());
            output.expect(&kept);
            Ok(())
        }));
    }
    let plan = setup.sized(Select::<T>::new(&setup.queue, "x >= limit"))?;
    Ok(Box::new(move |case| {
        let data = case.keys::<T>(case.len);
        let limit = data.get(case.rng.usize(..=case.len)).copied().unwrap_or(T::one());
        let (plan, input) = (plan.with("limit", limit), case.slot(&data));
        let (kept, input) = (reference::select_indices(&data, |x, _| x >= limit), &*input.input());
        if case.rng.bool() {
            let mut output = case.room_for::<T>(kept.len());
            case.expect_count(kept.len(), &mut |count| match count {
                None => plan.run(input, &mut *output.output()).map(Some),
                Some(count) => plan.run_into(input, &mut *output.output(), count).map(|()| None),
            })?;
            output.expect(&at(&data, &kept));
        } else {
            let mut output = case.room_for::<I>(kept.len());
            case.expect_count(kept.len(), &mut |count| match count {
                None => plan.indices(input, &mut *output.output()).map(Some),
                Some(count) => {
                    plan.indices_into(input, &mut *output.output(), count).map(|()| None)
                }
            })?;
            output.expect(&typed(&kept));
        }
        Ok(())
    }))
}

pub fn partition<T: Element>(setup: &mut Setup) -> Result<Check> {
    let plan = setup.sized(Partition::<T>::new(&setup.queue, "flag(i) != 0"))?;
    Ok(Box::new(move |case| {
        let (input, flags) = (case.room::<T>(case.len), flags(case));
        let plan = plan.with("flag", &case.queue.upload(&flags)?);
        let (kept, others) = reference::partition(input.original(), |_, i| flags[i] != 0);
        let (mut accepted, mut rest) = (case.room_for(kept.len()), case.room_for(others.len()));
        case.expect_count(kept.len(), &mut |count| {
            let (accepted, rest) = (&mut *accepted.output(), &mut *rest.output());
            match count {
                None => plan.run(&*input.input(), accepted, rest).map(Some),
                Some(count) => plan.run_into(&*input.input(), accepted, rest, count).map(|()| None),
            }
        })?;
        accepted.expect(&kept);
        rest.expect(&others);
        Ok(())
    }))
}

pub fn unique<T: Element>(setup: &mut Setup) -> Result<Check> {
    let plan = setup.sized(Unique::<T>::new(&setup.queue))?;
    Ok(Box::new(move |case| {
        let keys = case.runs::<T>();
        let (heads, keys) = (reference::unique(&keys, reference::equal_bits), case.slot(&keys));
        let mut output = case.room_for(heads.len());
        case.expect_count(heads.len(), &mut |count| match count {
            None => plan.run(&*keys.input(), &mut *output.output()).map(Some),
            Some(count) => {
                plan.run_into(&*keys.input(), &mut *output.output(), count).map(|()| None)
            }
        })?;
        output.expect(&heads);
        Ok(())
    }))
}

pub fn run_length<T: Element, I: IndexType>(setup: &mut Setup) -> Result<Check> {
    let plan = setup.sized(RunLength::<T>::new(&setup.queue))?;
    Ok(Box::new(move |case| {
        let (keys, wants_starts) = (case.runs::<T>(), case.rng.bool());
        let ((heads, runs), keys) = (runs_of(&keys), case.slot(&keys));
        let mut values = case.room_for(runs.len());
        let [mut starts, mut lengths] = [(); 2].map(|()| case.room_for::<I>(runs.len()));
        case.expect_count(runs.len(), &mut |count| {
            let (keys, values) = (&*keys.input(), &mut *values.output());
            let (starts, lengths) = (&mut *starts.output(), &mut *lengths.output());
            match count {
                None if wants_starts => plan.run(keys, values, starts, lengths).map(Some),
                None => plan.encode(keys, values, lengths).map(Some),
                Some(count) if wants_starts => {
                    plan.run_into(keys, values, starts, lengths, count).map(|()| None)
                }
                Some(count) => plan.encode_into(keys, values, lengths, count).map(|()| None),
            }
        })?;
        let (firsts, lens): (Vec<_>, Vec<_>) =
            runs.iter().map(|run| (run.start, run.len())).unzip();
        values.expect(&heads);
        starts.expect(&typed(if wants_starts { &firsts } else { &[] }));
        lengths.expect(&typed(&lens));
        Ok(())
    }))
}
