//! Methods that pick and move elements.

use std::ops::{Bound, RangeBounds};

use crate::array::graph;
use crate::array::node::Kind;
use crate::array::operand::Operand;
use crate::array::pass::Data;
use crate::array::site::Site;
use crate::array::step::Step;
use crate::array::typed::Array;
use crate::array::value::Value;
use crate::expr::operation::Operation;
use crate::primitives::{Expand, Transpose};
use crate::runtime::ledger::spoilage::Access;
use crate::types::checks::matrix::height_of;
use crate::types::element::{Integer, Number};

impl<T: Value> Array<T> {
    /// The elements in `range`, which must lie within the array. Nothing is copied.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => Some(last.saturating_add(1)),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => None,
        };
        self.fuse(Site::here("slice"), Kind::Slice(start, end), [])
    }

    /// The element at each of `indices`. One that is negative or too large is an error, unless a
    /// [`filter`](Self::filter) or [`select`](Self::select) leaves its result out.
    #[track_caller]
    pub fn take<I: Integer>(&self, indices: impl AsRef<Array<I>>) -> Self {
        self.fuse(Site::here("take"), Kind::Take, [indices.as_ref().node.clone()])
    }

    /// The elements where `mask`, which is as long, is true.
    ///
    /// Arrays that one mask, or its clones, has filtered can be combined without being stored.
    #[track_caller]
    pub fn filter(&self, mask: impl AsRef<Array<bool>>) -> Self {
        self.fuse(Site::here("filter"), Kind::Filter, [mask.as_ref().node.clone()])
    }

    /// The elements, last first.
    #[track_caller]
    pub fn reverse(&self) -> Self {
        self.fuse(Site::here("reverse"), Kind::Reverse, [])
    }

    /// The elements, and then those of `other`.
    #[track_caller]
    pub fn concat(&self, other: impl Operand<T>) -> Self {
        self.fuse(Site::here("concat"), Kind::Concat, [other.into_array(self).node])
    }

    /// Each element as many times as its count says. A single count serves them all.
    #[track_caller]
    pub fn repeat<C: Integer>(&self, counts: impl AsRef<Array<C>>) -> Self {
        Step::new(Site::here("repeat"), self).and(counts.as_ref()).run(|pass| {
            let (plan, queue) = (pass.plan((), Expand::<T::Stored, C>::new)?, pass.queue());
            let mut counts = pass.stored(1)?;
            if counts.len == 1 && pass.len(0) != 1 {
                let count: C = queue.view(&counts).get(0)?;
                counts = queue.allocate(pass.len(0), size_of::<C>())?;
                queue.fill_region(&counts, bytemuck::bytes_of(&count))?;
            }
            plan.run_with(pass.input(0), queue.view(&counts), |len, write| {
                let repeated = pass.queue().allocate(len, size_of::<T>())?;
                write(&repeated.clone().allowing(Access::Overwrite))
                    .map(|()| Data::Device(repeated))
            })
        })
    }

    /// The columns, one after another, of the row-major matrix whose rows have `width` elements.
    #[track_caller]
    pub fn transpose(&self, width: usize) -> Self {
        let step = Step::new(Site::here("transpose"), self).shared("transpose", [width as u64, 0]);
        step.len(move |lens| height_of("Transpose", lens[0], width).map(|_| lens[0])).run(
            move |pass| {
                let (plan, mut columns) =
                    (pass.plan((), Transpose::<T::Stored>::new)?, pass.output()?);
                plan.run(pass.input(0), width, &mut columns).map(|()| columns.into())
            },
        )
    }

    /// The same elements in memory, with their faults, so that `take` computes none twice.
    pub(super) fn for_taking(&self) -> Self {
        if self.node.inputs.is_empty() { self.clone() } else { Self::of(graph::stored(&self.node)) }
    }

    /// The same elements, with any filter applied in memory, so that their indices have no gaps.
    pub(super) fn compacted(&self) -> Self {
        if self.node.mask.is_some() { Self::of(graph::stored(&self.node)) } else { self.clone() }
    }
}

impl<T: Number> Array<T> {
    /// Each element but the first, less the one before it.
    #[track_caller]
    pub fn diff(&self) -> Self {
        let site = Site::here("diff");
        let [later, earlier]: [Self; 2] =
            [Kind::Trim(1, 0), Kind::Trim(0, 1)].map(|part| self.fuse(site, part, []));
        later.fuse(site, Kind::Apply(Operation::Subtract), [earlier.node])
    }
}

impl Array<bool> {
    /// The indices at which the mask is true.
    #[track_caller]
    pub fn nonzero(&self) -> Array<u32> {
        let (site, mask) = (Site::here("nonzero"), self.compacted());
        mask.fuse::<u32>(site, Kind::Positions, []).fuse(site, Kind::Filter, [mask.node])
    }
}
