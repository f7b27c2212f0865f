//! Owned device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::view::{View, ViewMut};
use crate::types::element::Element;
use crate::types::error::Result;

/// A fixed number of elements on a device, from [`Queue::upload`] or [`Queue::zeros`].
///
/// Any queue of that device may use it. It keeps the one that made it open, and is read back
/// through that one. Dropping a buffer is safe while the device still works on it. That queue may
/// keep its memory for a later buffer of about that size: see [`Queue::release_scratch`].
pub struct Buffer<T> {
    pub(crate) queue: Queue,
    pub(crate) region: Region,
    element: PhantomData<T>,
}

impl<T> Buffer<T> {
    pub(super) fn new(queue: &Queue, region: Region) -> Self {
        Self { queue: queue.clone(), region, element: PhantomData }
    }
}

impl<T: Element> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Waits, and reads every element.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.slice(..)?.to_vec()
    }

    /// Waits, and reads one element.
    pub fn get(&self, index: usize) -> Result<T> {
        self.slice(..)?.get(index)
    }

    /// A view for reading, which may start at any element.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        View::new(&self.queue, &self.region, range)
    }

    /// A view for writing, which may start at any element.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.slice(range).map(ViewMut)
    }
}

impl<T: Element> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} × {} on {})", self.len(), T::CL_NAME, self.queue.device())
    }
}
