//! The other calls that a tuning for each kind of work also shapes.

use anyhow::Result;
use clprims::*;

use crate::data::{BINS, Data};

pub type Call<T> = Box<dyn Fn(&mut Data<T>) -> Result<()> + Send>;

/// It compiles on first use, which only a shape that is about to win comes to.
pub fn call<T: 'static, P: Plan + 'static, R: 'static>(
    plan: clprims::Result<P>,
    run: fn(&P, &mut Data<T>) -> clprims::Result<R>,
) -> Result<Call<T>> {
    let plan = plan?;
    Ok(Box::new(move |data| Ok(run(&plan, data).map(drop)?)))
}

pub fn of_reduce<T: Number>(queue: &Queue) -> Result<Vec<Call<T>>> {
    Ok(vec![call(MinMax::<T>::new(queue), |plan, d| plan.run(&d.keys))?, distinct(queue)?])
}

pub fn of_gather<T: Number>(queue: &Queue) -> Result<Vec<Call<T>>> {
    Ok(vec![distinct(queue)?])
}

/// Its survey of the keys is a reduction, and its table takes a gather's shape.
fn distinct<T: Number>(queue: &Queue) -> Result<Call<T>> {
    call(GroupBy::<T>::new(queue), |plan, d| plan.distinct(&d.steps, &mut d.out))
}

pub fn of_segmented_stats<T: Number>(queue: &Queue) -> Result<Vec<Call<T>>> {
    Ok(vec![call(MinMax::<T>::new(queue), |plan, d| {
        let maxima = d.out.slice_mut(..d.offsets.len() - 1)?;
        plan.max_each(&d.keys, &Groups::segments(&d.offsets), maxima)
    })?])
}

pub fn of_vec_add<T: Number>(queue: &Queue) -> Result<Vec<Call<T>>> {
    Ok(vec![call(Map::<T, T>::new(queue, "x + x"), |plan, d| plan.run(&d.keys, &mut d.out))?])
}

pub fn of_map<T: Number>(queue: &Queue) -> Result<Vec<Call<T>>> {
    Ok(vec![call(Map::<u8, T>::new(queue, "x"), |plan, d| plan.run(&d.out_bytes, &mut d.out))?])
}

pub fn of_radix_sort_pairs<T: Number>(queue: &Queue) -> Result<Vec<Call<T>>> {
    Ok(vec![call(RadixSort::<T>::new(queue), |plan, d| plan.argsort(&d.keys, &mut d.out_indices))?])
}

pub fn of_merge_sort<T: Number>(queue: &Queue) -> Result<Vec<Call<T>>> {
    Ok(vec![call(Merge::<T>::new(queue), |plan, d| {
        let half = d.sorted.slice(..d.sorted.len() / 2)?;
        plan.run(&half, &half, d.out.slice_mut(..2 * half.len())?)
    })?])
}

pub fn of_search<T: Number>(queue: &Queue) -> Result<Vec<Call<T>>> {
    Ok(vec![call(Search::<T>::new(queue), |plan, d| {
        plan.lower_bounds(&d.sorted, &d.sorted, &mut d.out_indices)
    })?])
}

pub fn of_quantiles<T: Number>(queue: &Queue) -> Result<Vec<Call<T>>> {
    Ok(vec![call(TopK::<T>::new(queue), |plan, d| {
        plan.largest(&d.keys, d.out.slice_mut(..100)?, d.out_indices.slice_mut(..100)?)
    })?])
}

pub fn of_select<T: Number>(queue: &Queue) -> Result<Vec<Call<T>>> {
    Ok(vec![
        call(Partition::<T>::new(queue, "x != 0"), |plan, d| {
            plan.run(&d.steps, &mut d.out, &mut d.spare)
        })?,
        call(Unique::<T>::new(queue), |plan, d| plan.run(&d.steps, &mut d.out))?,
        call(RunLength::<T>::new(queue), |plan, d| {
            plan.encode(&d.steps, &mut d.out, &mut d.out_indices)
        })?,
    ])
}

pub fn of_segmented_reduce<T: Number + Holds<T>>(queue: &Queue) -> Result<Vec<Call<T>>> {
    Ok(vec![
        call(SegmentedScan::<T>::new(queue, Op::sum()), |plan, d| {
            plan.inclusive(&d.steps, &d.offsets, &mut d.out)
        })?,
        call(ScanByKey::<T, T>::new(queue, Op::sum()), |plan, d| {
            plan.inclusive(&d.steps, &d.keys, &mut d.out)
        })?,
        call(ReduceByKey::<T, T>::new(queue, Op::sum()), |plan, d| {
            plan.run(&d.steps, &d.keys, &mut d.spare, &mut d.out)
        })?,
    ])
}

pub fn of_histogram<T: Number + Summable>(queue: &Queue) -> Result<Vec<Call<T>>> {
    let top = Data::<T>::top().as_();
    let edges = (0..=BINS).filter_map(|edge| T::from(top * (edge as f64 / (BINS + 1) as f64)));
    Ok(vec![
        call(Histogram::edges(queue, Vec::from_iter(edges)), |plan, d| {
            plan.run(&d.keys, &mut d.out_counts)
        })?,
        // Few keys are summed in bins.
        call(GroupBy::<T>::new(queue), |plan, d| plan.means(&d.steps, &d.keys, &mut [0f32; 3]))?,
    ])
}
