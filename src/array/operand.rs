//! What arrays are made from: uploads, ranges, and the scalars beside them.

use std::slice;

use crate::array::graph;
use crate::array::node::Kind;
use crate::array::pass::Data;
use crate::array::plans::Plans;
use crate::array::site::Site;
use crate::array::typed::{Array, dtype};
use crate::array::value::Value;
use crate::runtime::buffer::Buffer;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Input;
use crate::types::element::Element;
use crate::types::error::Result;

/// What can stand beside an array of `T`: another, a reference to one, or a scalar.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not go with an array of `{T}`: cast one of them, with `.cast::<U>()` \
               or `as`",
    label = "this must be a `{T}` or an `Array<{T}>`; nothing is converted without a cast"
)]
pub trait Operand<T> {
    /// A scalar is given the queue of `beside`.
    #[doc(hidden)]
    fn into_array<U>(self, beside: &Array<U>) -> Array<T>;

    /// The bytes of a scalar that has up to 8.
    #[doc(hidden)]
    fn word(&self) -> Option<[u8; 8]> {
        None
    }
}

impl<T: Value> Operand<T> for T {
    fn into_array<U>(self, beside: &Array<U>) -> Array<T> {
        let long = || Kind::Data(Data::host(T::as_stored(&[self])[0]));
        let kind = self.word().map_or_else(long, Kind::Word);
        Array::of(graph::leaf(&beside.node.plans, beside.node.site, dtype::<T>(), kind))
    }

    fn word(&self) -> Option<[u8; 8]> {
        let (bytes, mut word) = (bytemuck::cast_slice(T::as_stored(slice::from_ref(self))), [0; 8]);
        word.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(word)
    }
}

#[diagnostic::do_not_recommend]
impl<T> Operand<T> for Array<T> {
    fn into_array<U>(self, _: &Array<U>) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T> Operand<T> for &Array<T> {
    fn into_array<U>(self, _: &Array<U>) -> Array<T> {
        self.clone()
    }
}

/// What [`Queue::array`] copies: any [`Input`], or a slice of `bool`.
pub trait Upload<T: Value> {
    #[doc(hidden)]
    fn upload_to(self, queue: &Queue) -> Result<Buffer<T::Stored>>;

    // As for `Input`.
    #[doc(hidden)]
    fn __borrows_are_welcome(&mut self) {}
}

impl<T: Element, I: Input<T>> Upload<T> for I {
    fn upload_to(self, queue: &Queue) -> Result<Buffer<T>> {
        queue.upload(self)
    }
}

impl<S: AsRef<[bool]>> Upload<bool> for S {
    fn upload_to(self, queue: &Queue) -> Result<Buffer<u8>> {
        queue.upload(bool::as_stored(self.as_ref()))
    }
}

impl Queue {
    /// An [`Array`] with a copy of `data`.
    #[track_caller]
    pub fn array<T: Value>(&self, data: impl Upload<T>) -> Result<Array<T>> {
        Ok(Array::of(Array::from(data.upload_to(self)?).node))
    }

    /// The [`Array`] `0..len`, which takes no memory.
    #[track_caller]
    pub fn range(&self, len: usize) -> Array<u32> {
        let (plans, site) = (Plans::of(self), Site::here("range"));
        Array::of(graph::fused(&plans, site, dtype::<u32>(), Kind::Range(len), Vec::new()))
    }
}
