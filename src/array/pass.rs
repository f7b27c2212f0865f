//! What a step has while it runs: its inputs, as sources for primitives, and the queue's plans.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::array::plans::Plans;
use crate::primitives::evaluation::evaluate;
use crate::runtime::buffer::Buffer;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::operand::Operand;
use crate::runtime::transfer::source::{Columns, Derived, Source};
use crate::runtime::view::ViewMut;
use crate::types::element::Element;
use crate::types::error::Result;

/// Elements that have been computed.
#[derive(Clone)]
pub enum Data {
    Device(Region),
    /// One element's bytes. Kernels take it as an argument.
    Host(Box<[u8]>),
    /// With a fault's code for each element, of which some are not 0. That is an error only if a
    /// later step keeps such an element.
    Spoiled(Box<[Region; 2]>),
}

impl Data {
    pub fn host<T: Element>(value: T) -> Self {
        Self::Host(bytemuck::bytes_of(&value).into())
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Device(region) => region.len,
            Self::Host(_) => 1,
            Self::Spoiled(both) => both[0].len,
        }
    }

    pub fn regions(&self) -> &[Region] {
        match self {
            Self::Device(region) => std::slice::from_ref(region),
            Self::Host(_) => &[],
            Self::Spoiled(both) => &both[..],
        }
    }
}

impl<T> From<Buffer<T>> for Data {
    fn from(buffer: Buffer<T>) -> Self {
        Self::Device(buffer.region)
    }
}

/// An array's elements as primitives read them.
#[derive(Clone)]
pub struct Lowered {
    /// At least one, though it may be a [placeholder](Plans::placeholder).
    pub columns: Vec<Region>,
    pub derived: Option<Derived>,
}

impl Lowered {
    /// That before any filter.
    pub fn len(&self) -> usize {
        self.columns[0].len
    }

    pub fn is_filtered(&self) -> bool {
        self.derived.as_ref().is_some_and(|derived| derived.derivation.filters() > 0)
    }

    pub fn may_fail(&self) -> bool {
        let formula = self.derived.as_ref().and_then(|derived| derived.derivation.formula.as_ref());
        formula.is_some_and(|formula| formula.fault_cell.is_some())
    }

    pub fn into_source<'a>(self) -> Source<'a> {
        Source { columns: self.operands(), derived: self.derived.map(Cow::Owned) }
    }

    fn operands<'a>(&self) -> Vec<Operand<'a>> {
        self.columns.iter().map(Operand::device).collect()
    }

    /// The elements in memory, which may be another array's.
    pub fn stored(&self, plans: &Plans) -> Result<Region> {
        let Some(derived) = &self.derived else { return Ok(self.columns[0].clone()) };
        let (queue, element_bytes) = (&plans.queue, derived.derivation.element.bytes);
        let room = queue.allocate(self.len(), element_bytes)?;
        queue.fitted(&room, evaluate(&plans.evaluation, derived, self.operands(), &room)?)
    }
}

/// A step's input, for any plan of `T`.
pub struct Fused<'a, T>(&'a Lowered, PhantomData<T>);

impl<T> Columns<T> for Fused<'_, T> {
    fn source(&self, _: &'static str) -> Result<Source<'_>> {
        Ok(Source {
            columns: self.0.operands(),
            derived: self.0.derived.as_ref().map(Cow::Borrowed),
        })
    }
}

pub struct Pass<'a> {
    pub plans: &'a Plans,
    pub inputs: &'a [Lowered],
    /// The outputs that [requests](super::step::Step::request) have asked for, in order.
    pub requests: &'a [u64],
    /// What the step's rule for its length gives, or 0 if it has none.
    pub output_len: usize,
    /// Whether the host is about to wait for a single result.
    pub is_awaited: bool,
}

impl Pass<'_> {
    pub fn queue(&self) -> &Queue {
        &self.plans.queue
    }

    /// The plan of this type that was made for an equal `key`, or else a new one.
    pub fn plan<K, P>(&self, key: K, make: impl FnOnce(&Queue) -> Result<P>) -> Result<Arc<P>>
    where
        K: PartialEq + Send + Sync + 'static,
        P: Send + Sync + 'static,
    {
        self.plans.get(key, make)
    }

    /// The length of an input, before any filter that the step fuses.
    pub fn len(&self, input: usize) -> usize {
        self.inputs[input].len()
    }

    /// An input with its pending steps, which the plan runs in its kernels if it can.
    pub fn input<T>(&self, input: usize) -> Fused<'_, T> {
        Fused(&self.inputs[input], PhantomData)
    }

    /// An input in memory, which must not be changed.
    pub fn stored(&self, input: usize) -> Result<Region> {
        self.inputs[input].stored(self.plans)
    }

    /// An input in memory of its own.
    pub fn copy(&self, input: usize) -> Result<Region> {
        let stored = self.stored(input)?;
        if self.inputs[input].derived.is_some() {
            return Ok(stored);
        }
        let copy = self.queue().allocate(stored.len, stored.element_bytes)?;
        self.queue().copy_region(&stored, &copy).map(|()| copy)
    }

    /// Room for an output of [`output_len`](Self::output_len) elements.
    pub fn output<T: Element>(&self) -> Result<Buffer<T>> {
        self.queue().uninitialised(self.output_len)
    }

    /// Lets a plan overwrite `region`.
    pub fn view_mut<T>(&self, region: &Region) -> ViewMut<'_, T> {
        ViewMut(self.queue().view(region))
    }
}
