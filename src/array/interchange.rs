//! Arrays from and to the forms of other libraries.

#[cfg(feature = "ndarray")]
use ndarray::{AsArray, Dimension, IntoDimension};

use crate::array::node::Kind;
use crate::array::site::Site;
use crate::array::typed::Array;
#[cfg(feature = "ndarray")]
use crate::array::value::Value;
use crate::runtime::queue::Queue;
use crate::types::error::Result;

impl Array<bool> {
    /// A mask of `len` bits of `bitmap` from the bit `offset` on, with each byte's lowest bit first:
    /// a validity bitmap of Apache Arrow. The bits stay packed on the device.
    ///
    /// ```
    /// # use clprims::{array::Array, *};
    /// let valid = Array::from_bitmap(&Queue::best()?, &[0b1000_0000, 0b10], 7, 3)?;
    /// assert_eq!(valid.to_vec()?, [true, false, true]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn from_bitmap(queue: &Queue, bitmap: &[u8], offset: usize, len: usize) -> Result<Self> {
        let (site, end) = (Site::here("from_bitmap"), offset.saturating_add(len));
        // A short slice of a long column need not upload all of it.
        let skipped = if end.div_ceil(8) <= bitmap.len() { offset / 8 } else { 0 };
        let bytes = queue.array(&bitmap[skipped..end.div_ceil(8).min(bitmap.len())])?;
        let wanted = Kind::Slice(offset - 8 * skipped, Some(end - 8 * skipped));
        let mask: Self = bytes.fuse::<bool>(site, Kind::Bits, []).fuse(site, wanted, []);
        mask.node.find_len().map(|_| mask)
    }
}

#[cfg(feature = "ndarray")]
impl<T: Value> Array<T> {
    /// A copy of an array or view of `ndarray`, in row-major order. One that lies otherwise in memory
    /// is first copied on the host.
    #[track_caller]
    pub fn from_ndarray<'a, D: Dimension>(
        queue: &Queue,
        array: impl AsArray<'a, T, D>,
    ) -> Result<Self> {
        let view = array.into();
        let in_order = view.as_standard_layout();
        let stored = T::as_stored(in_order.as_slice().unwrap_or_default());
        Ok(Self::of(queue.array(stored)?.node))
    }

    /// Waits, and returns the elements as a row-major array of `ndarray`, which `shape` must fit.
    ///
    /// ```
    /// # use clprims::{array::Array, *};
    /// let matrix = ndarray::array![[1u32, 2, 3], [4, 5, 6]];
    /// let doubled = Array::from_ndarray(&Queue::best()?, matrix.t())? * 2;
    /// assert_eq!(doubled.to_ndarray((3, 2))?, &matrix.t() * 2);
    /// assert!(doubled.to_ndarray((3, 1)).is_err());
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn to_ndarray<S: IntoDimension>(&self, shape: S) -> Result<ndarray::Array<T, S::Dim>> {
        let (site, shape, elements) =
            (Site::here("to_ndarray"), shape.into_dimension(), self.to_vec()?);
        let problem = format!("the shape {shape:?} does not fit {} elements", elements.len());
        ndarray::Array::from_shape_vec(shape, elements)
            .map_err(|_| site.blame(crate::types::error::Error::InvalidArgument(problem)))
    }
}
