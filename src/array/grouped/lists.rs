//! Several results for each group.

use crate::array::grouped::grouping::Grouped;
use crate::array::grouped::layout::{Layout, lengths_between};
use crate::array::node::Kind;
use crate::array::pass::{Data, Pass};
use crate::array::site::Site;
use crate::array::step::Step;
use crate::array::typed::Array;
use crate::array::value::{Fold, Scalar, Value};
use crate::expr::operation::Operation;
use crate::primitives::grouped::best::Order;
use crate::primitives::grouped::groups::Groups;
use crate::primitives::{Scan, SegmentedSort, TopK};
use crate::runtime::buffer::Buffer;
use crate::types::element::Element;
use crate::types::error::{Result, check_len};
use crate::types::op::{Op, Operator};

/// The order is NumPy's: -0 ties with +0, and NaN lies above every number.
impl<T: Scalar> Grouped<T> {
    /// Each group in ascending order.
    #[track_caller]
    pub fn sort(&self) -> Array<T> {
        self.per_element(self.shared_step(Site::here("sort"), "sort", 0), |pass, groups, sorted| {
            pass.plan((), SegmentedSort::<T::Stored>::new)?.sort_each(pass.input(0), groups, sorted)
        })
    }

    /// The index within its group of each element in that order. Ties go to the lowest index.
    #[track_caller]
    pub fn argsort(&self) -> Array<u32> {
        let step = self.shared_step(Site::here("argsort"), "argsort", 0);
        self.per_element(step, |pass, groups, indices| {
            let plan = pass.plan((), SegmentedSort::<T::Stored>::new)?;
            plan.argsort_each(pass.input(0), groups, indices)
        })
    }

    /// The `k` largest elements of each group, largest first, and their indices within it. A
    /// shorter group gives all that it has.
    #[track_caller]
    pub fn top_k(&self, k: usize) -> (Array<T>, Array<u32>) {
        self.best(Site::here("top_k"), k, Order::Descending, None)
    }

    /// The same for the `k` smallest, smallest first.
    #[track_caller]
    pub fn bottom_k(&self, k: usize) -> (Array<T>, Array<u32>) {
        self.best(Site::here("bottom_k"), k, Order::Ascending, None)
    }

    /// For segments, `names` may give the index that stands for each element.
    pub(in crate::array) fn best(
        &self,
        site: Site,
        k: usize,
        order: Order,
        names: Option<&Array<u32>>,
    ) -> (Array<T>, Array<u32>) {
        let step = self.shared_step(site, site.name, k.try_into().unwrap_or(u32::MAX));
        let (step, has_names) = (names.into_iter().fold(step, Step::and), names.is_some());
        let grouping = self.grouping.clone();
        // That is their number, but for segments.
        let room = move |lens: &[usize]| Ok(grouping.count(lens)?.saturating_mul(k).min(lens[0]));
        let step = if self.offsets.is_none() { step.len(room.clone()) } else { step };
        let grouping = self.grouping.clone();
        let results = step.run_all(move |pass| {
            let (plan, groups) = (pass.plan((), TopK::<T::Stored>::new)?, grouping.groups(pass)?);
            let room = room(&Vec::from_iter(pass.inputs.iter().map(|input| input.len())))?;
            let (mut values, mut indices) =
                (pass.queue().uninitialised(room)?, pass.queue().uninitialised(room)?);
            let names = has_names.then(|| pass.stored(pass.inputs.len() - 1)).transpose()?;
            let len = plan.each(
                pass.input(0),
                &groups,
                (k, order),
                names.as_ref(),
                &mut values,
                &mut indices,
            )?;
            Ok([values.region, indices.region].map(|all| Data::Device(all.part(0, len))).into())
        });
        (results.get(0), results.get(1))
    }

    /// The sum of each element and those before it in its group.
    #[track_caller]
    pub fn cumsum(&self) -> Array<T::Sum> {
        self.running(self.shared_step(Site::here("cumsum"), "cumsum", 0), Op::<T::Sum>::sum())
    }
}

impl<T: Value> Grouped<T> {
    /// Each element and those before it in its group, combined by `op`.
    #[track_caller]
    pub fn scan<A: Element>(&self, op: impl Fold<T::Stored, A>) -> Array<A> {
        self.running(self.step(Site::here("scan")), op)
    }

    /// Gives each element its group's value. `values` has one for each group.
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// let x = queue.array(&[1.0f32, 3.0, 10.0, 30.0])?;
    /// let rows = x.rows(2);
    /// assert_eq!((&x - rows.spread(rows.mean())).to_vec()?, [-1.0, 1.0, -10.0, 10.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn spread<U: Value>(&self, values: impl AsRef<Array<U>>) -> Array<U> {
        let (site, grouping) = (Site::here("spread"), self.grouping.clone());
        let values = values.as_ref().for_taking();
        // The check must not read the values: a later step may leave out one that has a fault.
        let step = self.step(site).and(&values);
        let check = move |lens: &[usize]| {
            check_len("", "values", grouping.count(lens)?, lens[lens.len() - 1])
        };
        let (operation, width) = match self.grouping.layout {
            Layout::Segments(element, _) => {
                let step = step.len(move |lens| check(lens).map(|()| lens[1]));
                let offsets = step.run_all(|pass| Ok(vec![Data::Device(pass.stored(1)?)]));
                let lengths = lengths_between(site, &offsets.untyped(0, element));
                return values.take(values.fuse::<u32>(site, Kind::Positions, []).repeat(lengths));
            }
            Layout::Columns(width) => (Operation::Remainder, width),
            Layout::Rows(width) | Layout::Windows(width) => (Operation::Divide, width),
        };
        // A row that is wider still is the only one, or too long to number.
        let (operation, width) =
            u32::try_from(width).map_or((Operation::Multiply, 0), |width| (operation, width));
        let step = step.len(move |lens| check(lens).map(|()| 1));
        let width: Array<u32> = step.run(move |_| Ok(Data::host(width)));
        let positions = self.values.fuse::<u32>(site, Kind::Positions, []);
        values.take(positions.fuse::<u32>(site, Kind::Apply(operation), [width.node]))
    }

    fn running<A: Element>(&self, step: Step, op: impl Operator<T::Stored, A>) -> Array<A> {
        let op = Op::<A, true>::from_definition(op.into_definition());
        self.per_element(step, move |pass, groups, results| {
            let plan = pass.plan(op.key(), |queue| Scan::<T::Stored, A>::new(queue, op.clone()))?;
            plan.inclusive_each(pass.input(0), groups, results)
        })
    }

    /// A result for each element that is in a group. `write` is given room for every element.
    fn per_element<U: Value>(
        &self,
        step: Step,
        write: impl Fn(&Pass, &Groups, &mut Buffer<U::Stored>) -> Result<()> + Send + Sync + 'static,
    ) -> Array<U> {
        let (for_rule, grouping) = (self.grouping.clone(), self.grouping.clone());
        let rule = move |lens: &[usize]| for_rule.count(lens).map(|_| lens[0]);
        (if self.offsets.is_none() { step.len(rule) } else { step }).run(move |pass| {
            let mut results = pass.queue().uninitialised(pass.len(0))?;
            write(pass, &grouping.groups(pass)?, &mut results)?;
            let covered = grouping.covered(pass);
            Ok(Data::Device(results.region.part(covered.start, covered.len())))
        })
    }
}
