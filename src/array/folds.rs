//! The length of an array, and its reductions by an operator or without rounding.

use crate::array::pass::Data;
use crate::array::schedule;
use crate::array::site::Site;
use crate::array::statistics::SkipNan;
use crate::array::step::Step;
use crate::array::typed::Array;
use crate::array::value::{Fold, Value};
use crate::primitives::{ExactSum, Reduce};
use crate::types::element::{Element, Float, Number};
use crate::types::error::Result;
use crate::types::op::{Op, Operator};

impl<T: Value> Array<T> {
    /// The number of elements. If a filter or a pending step decides it, that runs, and this waits.
    #[track_caller]
    pub fn len(&self) -> Result<usize> {
        if let Some(len) = self.node.known_len() {
            return Ok(len);
        }
        let Some(mask) = &self.node.mask else {
            return schedule::prepare(&self.node).and_then(|()| self.node.find_len());
        };
        if self.node.len.get().is_none() {
            schedule::prepare(&self.node).and_then(|()| self.node.find_len())?;
        }
        Ok(Array::<bool>::of(mask.clone()).sum().get()? as usize)
    }

    /// Whether the [`len`](Self::len) is 0.
    #[track_caller]
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// The elements combined by `op`, or its identity if there are none.
    #[track_caller]
    pub fn reduce<A: Element>(&self, op: impl Fold<T::Stored, A>) -> Array<A> {
        reduce(Site::here("reduce"), self, op, None)
    }
}

impl<T: Number> SkipNan<T> {
    /// The elements combined by `op`, or its identity if there are none.
    #[track_caller]
    pub fn reduce<A: Element>(&self, op: impl Fold<T, A>) -> Array<A> {
        reduce(Site::here("reduce"), &self.0, op, Some(Reduce::skip_nan))
    }
}

/// `skip_nan`, which only plans of numbers have.
type Choice<P> = Option<fn(P) -> P>;

fn reduce<T: Value, A: Element>(
    site: Site,
    array: &Array<T>,
    op: impl Operator<T::Stored, A>,
    option: Choice<Reduce<T::Stored, A>>,
) -> Array<A> {
    let op = Op::<A, true>::from_definition(op.into_definition());
    Step::new(site, array).statistic().run(move |pass| {
        let plan = pass.plan((op.key(), option.is_some()), |queue| {
            Reduce::new(queue, op.clone()).map(option.unwrap_or(|plan| plan))
        })?;
        if pass.is_awaited {
            return plan.run(pass.input(0)).map(Data::host);
        }
        let mut result = pass.output()?;
        plan.run_into(pass.input(0), &mut result).map(|()| result.into())
    })
}

impl Array<bool> {
    /// Whether the mask is true anywhere.
    #[track_caller]
    pub fn any(&self) -> Self {
        Self::of(reduce(Site::here("any"), self, Op::<u8>::bit_or(), None).node)
    }

    /// Whether the mask is true everywhere, as an empty one is.
    #[track_caller]
    pub fn all(&self) -> Self {
        Self::of(reduce(Site::here("all"), self, Op::<u8>::product(), None).node)
    }
}

impl<T: Float> Array<T> {
    /// The true sum, rounded once, as [`ExactSum`] gives it. The host does the rounding, so a read
    /// waits for this step.
    #[track_caller]
    pub fn exact_sum(&self) -> Self {
        exact_sum(Site::here("exact_sum"), self, false)
    }
}

impl<T: Float> SkipNan<T> {
    /// As [`Array::exact_sum`].
    #[track_caller]
    pub fn exact_sum(&self) -> Array<T> {
        exact_sum(Site::here("exact_sum"), &self.0, true)
    }
}

fn exact_sum<T: Float>(site: Site, array: &Array<T>, skips_nan: bool) -> Array<T> {
    Step::new(site, array).statistic().shared("exact_sum", [skips_nan.into(), 0]).run(move |pass| {
        let option = |plan: ExactSum<T>| if skips_nan { plan.skip_nan() } else { plan };
        let plan = pass.plan(skips_nan, |queue| ExactSum::new(queue).map(option))?;
        plan.run(pass.input(0)).map(Data::host)
    })
}
