//! Runs of elements in allocations.

use std::ops::Range;
use std::sync::Arc;

use crate::driver::mem::Mem;
use crate::runtime::ledger::fault::Fault;
use crate::runtime::ledger::spoilage::{Access, Use};
use crate::runtime::memory::allocation::{Allocation, Home};

/// A run of elements in an allocation.
#[derive(Clone)]
pub struct Region {
    pub(crate) allocation: Arc<Allocation>,
    /// Which loan of the memory it is part of, if that is scratch. Faults do not pass between them.
    pub(crate) life: u64,
    /// What a kernel that is given it may do.
    pub(crate) access: Access,
    pub(crate) element_bytes: usize,
    pub(crate) offset: usize,
    pub(crate) len: usize,
}

impl Region {
    /// The start of a new life for `allocation`, which no earlier fault has spoiled.
    pub(crate) fn at_start(allocation: Arc<Allocation>, len: usize, element_bytes: usize) -> Self {
        let life = allocation.spoilage.next_life();
        Self { allocation, life, access: Access::Read, element_bytes, offset: 0, len }
    }

    pub(crate) fn allowing(self, access: Access) -> Self {
        Self { access, ..self }
    }

    /// Kernels trust a region, so a mistake of the caller's must not get past here.
    pub(crate) fn part(&self, start: usize, len: usize) -> Self {
        assert!(start <= self.len && len <= self.len - start, "a part must lie in its region");
        Self { offset: self.offset + start, len, ..self.clone() }
    }

    /// The front of a region that starts its allocation, as elements like those of `model`.
    pub(crate) fn shaped_like(&self, model: &Self) -> Self {
        assert!(self.offset == 0 && model.bytes() <= self.bytes(), "it must lie in its region");
        Self { element_bytes: model.element_bytes, len: model.len, ..self.clone() }
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        self.allocation.home == Home::Borrowed
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * self.element_bytes
    }

    /// The allocation, and the region's offset in bytes.
    pub(crate) fn address(&self) -> (&Mem, usize) {
        (&self.allocation.mem, self.offset * self.element_bytes)
    }

    pub(crate) fn byte_range(&self) -> Range<usize> {
        self.address().1..self.address().1 + self.bytes()
    }

    pub(crate) fn used_to(&self, access: Access) -> Use {
        let spoilage = self.allocation.spoilage.clone();
        Use { spoilage, life: self.life, bytes: self.byte_range(), access }
    }

    /// Those that have spoiled it, by the commands that are retired so far.
    pub(crate) fn faults(&self) -> Vec<Arc<Fault>> {
        self.allocation.spoilage.faults(self.life, &self.byte_range())
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let (start, other_start) = (self.address().1, other.address().1);
        let end = (start + self.bytes()).min(other_start + other.bytes());
        Arc::ptr_eq(&self.allocation, &other.allocation) && start.max(other_start) < end
    }
}
