//! The arguments of primitives, on the host or the device.

use crate::runtime::buffer::Buffer;
use crate::runtime::memory::pinned::Pinned;
use crate::runtime::transfer::operand::Operand;
use crate::runtime::transfer::source::{Column, Columns, Source};
use crate::runtime::view::{View, ViewMut};
use crate::types::element::Element;
use crate::types::error::Result;

/// Elements to read: a [`Buffer`], [`View`], [`Pinned`], slice, array or `Vec`, or a reference to
/// one.
///
/// Host data is uploaded for the call, or read in place by a device that shares the host's memory.
/// A memory-mapped file is a slice too: pass `bytemuck::cast_slice::<u8, f32>(&map)`.
pub trait Input<T>: Readable<T> {
    // Clippy calls `run(&[1, 2])` a needless borrow unless the trait has a `&mut self` method.
    #[doc(hidden)]
    fn __borrows_are_welcome(&mut self) {}
}

/// Elements to overwrite: a [`ViewMut`], or `&mut` to a [`Buffer`], view, [`Pinned`], slice, array
/// or `Vec`.
///
/// An output is never resized. For one on the host, the call waits and downloads the result.
pub trait Output<T>: Writable<T> {}

impl<T, R: Readable<T> + ?Sized> Input<T> for R {}
// Owned values are left out: the caller could never see what was written to them.
impl<T, W: Writable<T> + ?Sized> Output<T> for &mut W {}
impl<T: Element> Output<T> for ViewMut<'_, T> {}

pub trait Readable<T>: Column<T> {
    fn operand(&self) -> Operand<'_>;

    fn element_count(&self) -> usize {
        self.operand().len
    }
}

pub trait Writable<T>: Readable<T> {
    /// For kernels to read and write.
    fn operand_mut(&mut self) -> Operand<'_>;
}

macro_rules! operands {
    ($([$($generics:tt)*] $type:ty: |$this:ident| $read:expr $(, $write:expr)?;)*) => {$(
        impl<T: Element, $($generics)*> Columns<T> for $type {
            fn source(&self, _: &'static str) -> Result<Source<'_>> {
                Ok(Source::of_columns(vec![self.operand()]))
            }
        }
        impl<T: Element, $($generics)*> Column<T> for $type {
            fn column(&self) -> Result<Operand<'_>> {
                Ok(self.operand())
            }
        }
        impl<T: Element, $($generics)*> Readable<T> for $type {
            fn operand(&self) -> Operand<'_> {
                let $this = self;
                $read
            }
        }
        operands!(@writable [$($generics)*] $type, $this $(, $write)?);
    )*};
    (@writable [$($generics:tt)*] $type:ty, $this:ident) => {};
    (@writable [$($generics:tt)*] $type:ty, $this:ident, $write:expr) => {
        impl<T: Element, $($generics)*> Writable<T> for $type {
            fn operand_mut(&mut self) -> Operand<'_> {
                let $this = self;
                $write
            }
        }
    };
}

operands! {
    [] [T]: |slice| Operand::host(slice), Operand::host_mut(slice);
    [const N: usize] [T; N]: |array| Operand::host(array), Operand::host_mut(array);
    [] Vec<T>: |vec| Operand::host(vec), Operand::host_mut(vec);
    [] Box<[T]>: |boxed| Operand::host(boxed), Operand::host_mut(boxed);
    [] Pinned<T>: |pinned| Operand::host(pinned), Operand::host_mut(pinned);
    [] Buffer<T>: |buffer| Operand::device(&buffer.region), Operand::device_mut(&buffer.region);
    [] ViewMut<'_, T>: |view| Operand::device(&view.0.region), Operand::device_mut(&view.0.region);
    [] View<'_, T>: |view| Operand::device(&view.region);
}

impl<T, R: Readable<T> + ?Sized> Readable<T> for &R {
    fn operand(&self) -> Operand<'_> {
        (**self).operand()
    }
}

impl<T, R: Readable<T> + ?Sized> Readable<T> for &mut R {
    fn operand(&self) -> Operand<'_> {
        (**self).operand()
    }
}

impl<T, W: Writable<T> + ?Sized> Writable<T> for &mut W {
    fn operand_mut(&mut self) -> Operand<'_> {
        (**self).operand_mut()
    }
}
