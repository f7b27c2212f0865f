//! Sorting, ranking, running results, histograms and searches of a whole array.

use std::ops::RangeInclusive;

use crate::array::operand::Operand;
use crate::array::pass::Data;
use crate::array::site::{Site, check_indices_fit};
use crate::array::step::Step;
use crate::array::typed::Array;
use crate::array::value::{Fold, Scalar, Value};
use crate::primitives::{Histogram, RadixSort, Scan, Search, TopK};
use crate::types::checks::bins::check_even_bins;
use crate::types::element::{Element, Number};
use crate::types::op::{Op, Operator};

/// The order is NumPy's: -0 ties with +0, and NaN lies above every number.
impl<T: Scalar> Array<T> {
    /// The elements in ascending order.
    #[track_caller]
    pub fn sort(&self) -> Self {
        let step = Step::new(Site::here("sort"), self).len(|lens| Ok(lens[0]));
        step.shared("sort", [0; 2]).run(|pass| {
            let (plan, keys) = (pass.plan((), RadixSort::<T::Stored>::new)?, pass.copy(0)?);
            plan.sort(pass.view_mut(&keys)).map(|()| Data::Device(keys))
        })
    }

    /// The index of each element in ascending order. Ties go to the lowest index.
    #[track_caller]
    pub fn argsort(&self) -> Array<u32> {
        let step = Step::new(Site::here("argsort"), self).shared("argsort", [0; 2]);
        step.len(|lens| check_indices_fit(lens[0], "RadixSort").map(|()| lens[0])).run(|pass| {
            let (plan, mut indices) =
                (pass.plan((), RadixSort::<T::Stored>::new)?, pass.output::<u32>()?);
            plan.argsort(pass.input(0), &mut indices).map(|()| indices.into())
        })
    }

    /// The `k` largest elements, largest first, and their indices; all of them if there are fewer.
    #[track_caller]
    pub fn top_k(&self, k: usize) -> (Self, Array<u32>) {
        self.best(Site::here("top_k"), k, true)
    }

    /// The same for the `k` smallest, smallest first.
    #[track_caller]
    pub fn bottom_k(&self, k: usize) -> (Self, Array<u32>) {
        self.best(Site::here("bottom_k"), k, false)
    }

    fn best(&self, site: Site, k: usize, are_largest: bool) -> (Self, Array<u32>) {
        let step = Step::new(site, self).shared(site.name, [k as u64, 0]);
        let step =
            step.len(move |lens| check_indices_fit(lens[0], "TopK").map(|()| k.min(lens[0])));
        let results = step.run_all(move |pass| {
            let plan = pass.plan((), TopK::<T::Stored>::new)?;
            let (mut values, mut indices) = (pass.output()?, pass.output::<u32>()?);
            match are_largest {
                true => plan.largest(pass.input(0), &mut values, &mut indices)?,
                false => plan.smallest(pass.input(0), &mut values, &mut indices)?,
            }
            Ok(vec![values.into(), indices.into()])
        });
        (results.get(0), results.get(1))
    }

    /// For each of `values`, how many elements of this ascending array come before it.
    #[track_caller]
    pub fn search(&self, values: impl Operand<T>) -> Array<u32> {
        let step = Step::new(Site::here("search"), self).and(&values.into_array(self));
        // A result may be one past the last index.
        let fits = |len: usize| check_indices_fit(len.saturating_add(1), "Search");
        step.len(move |lens| fits(lens[0]).map(|()| lens[1])).run(|pass| {
            let (plan, mut bounds) =
                (pass.plan((), Search::<T::Stored>::new)?, pass.output::<u32>()?);
            plan.lower_bounds(pass.input(0), pass.input(1), &mut bounds).map(|()| bounds.into())
        })
    }

    /// The sum of each element and those before it, in the type of a [`sum`](Self::sum).
    #[track_caller]
    pub fn cumsum(&self) -> Array<T::Sum> {
        self.running(Site::here("cumsum"), Op::<T::Sum>::sum())
    }
}

impl<T: Value> Array<T> {
    /// Each element and those before it, combined by `op`.
    #[track_caller]
    pub fn scan<A: Element>(&self, op: impl Fold<T::Stored, A>) -> Array<A> {
        self.running(Site::here("scan"), op)
    }

    fn running<A: Element>(&self, site: Site, op: impl Operator<T::Stored, A>) -> Array<A> {
        let op = Op::<A, true>::from_definition(op.into_definition());
        Step::new(site, self).len(|lens| Ok(lens[0])).run(move |pass| {
            let plan = pass.plan(op.key(), |queue| Scan::<T::Stored, A>::new(queue, op.clone()))?;
            let mut results = pass.output()?;
            plan.inclusive(pass.input(0), &mut results).map(|()| results.into())
        })
    }
}

impl<T: Number> Array<T> {
    /// The number of elements in each of `bins` equal parts of `range`, as [`Histogram::even`] counts.
    #[track_caller]
    pub fn histogram(&self, bins: usize, range: RangeInclusive<T>) -> Array<u64> {
        let site = Site::here("histogram");
        if let Err(error) = check_even_bins(bins, &range) {
            return self.fail(site, error);
        }
        Step::new(site, self).reducing_to(bins).run(move |pass| {
            let key = (bins, range.clone());
            let plan = pass.plan(key, |queue| Histogram::even(queue, bins, range.clone()))?;
            let mut counts = pass.output()?;
            plan.run(pass.input(0), &mut counts).map(|()| counts.into())
        })
    }
}
