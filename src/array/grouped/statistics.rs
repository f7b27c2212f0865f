//! One result for each group.

use std::sync::Arc;

use crate::array::grouped::grouping::Grouped;
use crate::array::grouped::layout::Grouping;
use crate::array::node::Outputs;
use crate::array::pass::{Data, Pass};
use crate::array::site::Site;
use crate::array::step::Step;
use crate::array::typed::{Array, dtype};
use crate::array::value::{Fold, Scalar, Value};
use crate::plan::skipping_nan;
use crate::primitives::grouped::statistics::Moments;
use crate::primitives::{MinMax, Quantiles, Reduce, Stats};
use crate::types::checks::ranks::check_fractions;
use crate::types::element::{Element, Number};
use crate::types::error::{Error, Result};
use crate::types::op::{Op, Operator};

/// The request for the means, among those for spreads: see [`spread_request`].
const MEANS: u64 = u64::MAX;

impl<T: Value, Kind> Grouped<T, Kind> {
    /// Each group's elements combined by `op`, or its identity if there are none.
    #[track_caller]
    pub fn reduce<A: Element>(&self, op: impl Fold<T::Stored, A>) -> Array<A> {
        self.reduced(self.step(Site::here("reduce")), op)
    }

    /// The number of elements in each group.
    #[track_caller]
    pub fn count(&self) -> Array<u64> {
        let (step, grouping) =
            (self.shared_step(Site::here("count"), "count", 0), self.grouping.clone());
        match &self.offsets {
            _ if self.skips_nan => self.reduced(step, Op::<u64>::sum().map("1")),
            Some(offsets) => offsets.lengths.clone(),
            None => self.per_group(step).run(move |pass| {
                let (mut counts, len) = (pass.output()?, grouping.even_len(pass.len(0)));
                pass.queue().fill(&mut counts, len.unwrap_or(0) as u64).map(|()| counts.into())
            }),
        }
    }

    fn per_group(&self, step: Step) -> Step {
        let grouping = self.grouping.clone();
        step.len(move |lens| grouping.count(lens))
    }

    fn reduced<A: Element>(&self, step: Step, op: impl Operator<T::Stored, A>) -> Array<A> {
        let op = Op::<A, true>::from_definition(op.into_definition());
        let (grouping, skips_nan) = (self.grouping.clone(), self.skips_nan);
        self.per_group(step).run(move |pass| {
            let plan = pass.plan((op.key(), skips_nan), |queue| {
                Ok(skipping_nan(Reduce::<T::Stored, A>::new(queue, op.clone())?, skips_nan))
            })?;
            let mut results = pass.output()?;
            plan.run_each(pass.input(0), &grouping.groups(pass)?, &mut results)?;
            Ok(results.into())
        })
    }
}

/// A group with no elements sums to 0. Its other statistics are NaN, or an error where their type
/// has no NaN.
impl<T: Scalar, Kind> Grouped<T, Kind> {
    /// The sum of each group. Integers widen, and a mask counts where it is true.
    #[track_caller]
    pub fn sum(&self) -> Array<T::Sum> {
        self.reduced(self.shared_step(Site::here("sum"), "sum", 0), Op::<T::Sum>::sum())
    }

    /// The mean of each group.
    #[track_caller]
    pub fn mean(&self) -> Array<T::Mean> {
        self.moment(Site::here("mean"), MEANS)
    }

    /// The smallest element of each group.
    #[track_caller]
    pub fn min(&self) -> Array<T> {
        self.extreme(Site::here("min"), true)
    }

    /// The largest element of each group.
    #[track_caller]
    pub fn max(&self) -> Array<T> {
        self.extreme(Site::here("max"), false)
    }

    /// The lowest index of the smallest element within each group.
    #[track_caller]
    pub fn argmin(&self) -> Array<u32> {
        self.place(Site::here("argmin"), true)
    }

    /// The lowest index of the largest element within each group.
    #[track_caller]
    pub fn argmax(&self) -> Array<u32> {
        self.place(Site::here("argmax"), false)
    }

    /// The [variance](Array::variance) of each group.
    #[track_caller]
    pub fn variance(&self, ddof: u64) -> Array<T::Mean> {
        self.moment(Site::here("variance"), spread_request(ddof, false))
    }

    /// The square root of the [`variance`](Self::variance).
    #[track_caller]
    pub fn std_dev(&self, ddof: u64) -> Array<T::Mean> {
        self.moment(Site::here("std_dev"), spread_request(ddof, true))
    }

    /// The middle element of each group, or the mean of the two.
    #[track_caller]
    pub fn median(&self) -> Array<T::Mean> {
        self.ranked(Site::here("median"), 0.5)
    }

    /// The [quantile](Array::quantile) of each group.
    #[track_caller]
    pub fn quantile(&self, q: f64) -> Array<T::Mean> {
        self.ranked(Site::here("quantile"), q)
    }

    fn extreme(&self, site: Site, least: bool) -> Array<T> {
        let (grouping, skips_nan) = (self.grouping.clone(), self.skips_nan);
        self.per_group(self.shared_step(site, site.name, 0)).run(move |pass| {
            if !dtype::<T>().is_float() && grouping.has_empty_group(pass) {
                return Err(no_elements());
            }
            let (plan, groups) = (min_max::<T::Stored>(pass, skips_nan)?, grouping.groups(pass)?);
            let mut results = pass.output()?;
            match least {
                true => plan.min_each(pass.input(0), &groups, &mut results)?,
                false => plan.max_each(pass.input(0), &groups, &mut results)?,
            }
            Ok(results.into())
        })
    }

    fn place(&self, site: Site, least: bool) -> Array<u32> {
        let (grouping, skips_nan) = (self.grouping.clone(), self.skips_nan);
        self.per_group(self.shared_step(site, site.name, 0)).run(move |pass| {
            if grouping.has_empty_group(pass) {
                return Err(no_elements());
            }
            let (plan, groups) = (min_max::<T::Stored>(pass, skips_nan)?, grouping.groups(pass)?);
            let mut places = pass.output()?;
            match least {
                true => plan.argmin_each(pass.input(0), &groups, &mut places)?,
                false => plan.argmax_each(pass.input(0), &groups, &mut places)?,
            }
            let may_be_emptied = skips_nan && dtype::<T>().is_float();
            if may_be_emptied && pass.plan("max", Reduce::<u32>::max)?.run(&places)? == u32::MAX {
                return Err(no_elements());
            }
            Ok(places.into())
        })
    }

    fn moment(&self, site: Site, request: u64) -> Array<T::Mean> {
        let (grouping, skips_nan) = (self.grouping.clone(), self.skips_nan);
        let step = self.per_group(self.shared_step(site, "moments", 0));
        step.request(request, move |pass| moments::<T>(pass, &grouping, skips_nan))
    }

    fn ranked(&self, site: Site, q: f64) -> Array<T::Mean> {
        if let Err(error) = check_fractions("Quantiles", &[q]) {
            return self.values.fail(site, error);
        }
        let (grouping, skips_nan) = (self.grouping.clone(), self.skips_nan);
        self.per_group(self.shared_step(site, "quantiles", 0)).request(q.to_bits(), move |pass| {
            let plan = pass.plan(skips_nan, |queue| {
                Ok(skipping_nan(Quantiles::<T::Stored>::new(queue)?, skips_nan))
            })?;
            let (input, groups) = (pass.stored(0)?, grouping.groups(pass)?);
            let quantiles = |&bits: &u64| {
                let (input, mut results) = (pass.queue().view(&input), pass.output::<T::Mean>()?);
                plan.each(input, &groups, f64::from_bits(bits), &mut results)?;
                Ok(Ok(results.into()))
            };
            pass.requests.iter().map(quantiles).collect()
        })
    }
}

fn no_elements() -> Error {
    Error::InvalidArgument("a group has no elements".into())
}

fn min_max<T: Number>(pass: &Pass, skips_nan: bool) -> Result<Arc<MinMax<T>>> {
    pass.plan(skips_nan, |queue| Ok(skipping_nan(MinMax::new(queue)?, skips_nan)))
}

/// No group is so long that the cap on `ddof` matters.
fn spread_request(ddof: u64, is_root: bool) -> u64 {
    2 * ddof.min(1 << 62) + u64::from(is_root)
}

/// The means come with the first spread, if there is one.
fn moments<T: Scalar>(pass: &Pass, grouping: &Grouping, skips_nan: bool) -> Result<Outputs> {
    let (queue, groups, count) = (pass.queue(), grouping.groups(pass)?, pass.output_len);
    let plan =
        pass.plan(skips_nan, |queue| Ok(skipping_nan(Stats::<T::Stored>::new(queue)?, skips_nan)))?;
    let find = |moments, planes: usize| {
        let mut results = queue.uninitialised::<T::Mean>(planes.saturating_mul(count))?;
        plan.moments_each(pass.input(0), &groups, moments, &mut results).map(|()| results.region)
    };
    // An integer's mean by itself is exact where this one would be rounded.
    let shares = pass.requests.contains(&MEANS) && dtype::<T>().is_float();
    let (mut means, mut outputs) = (None, Vec::new());
    for &request in pass.requests.iter().filter(|&&request| request != MEANS) {
        let (ddof, is_root) = (request / 2, request % 2 == 1);
        outputs.push(if shares && means.is_none() {
            let both = find(Moments::SpreadAndMean { ddof, is_root }, 2)?;
            means = Some(both.part(count, count));
            both.part(0, count)
        } else {
            find(Moments::Spread { ddof, is_root }, 1)?
        });
    }
    if let Some(place) = pass.requests.iter().position(|&request| request == MEANS) {
        outputs.insert(place, means.map_or_else(|| find(Moments::Mean, 1), Ok)?);
    }
    Ok(outputs.into_iter().map(|region| Ok(Data::Device(region))).collect())
}
