//! The arguments of primitives, on the host or the device.

use std::ops::Deref;

use super::Region;
use super::scratch::Scratch;
use crate::{Buffer, Element, Queue, Result, View, ViewMut};

/// Elements to read: a [`Buffer`], [`View`], slice, array or `Vec`, or a reference to one.
///
/// Host data is uploaded for the call.
pub trait Input<T>: Readable<T> {
    // Clippy calls `run(&[1, 2])` a needless borrow unless the trait has a `&mut self` method.
    #[doc(hidden)]
    fn __borrows_are_welcome(&mut self) {}
}

/// Elements to overwrite: a [`ViewMut`], or `&mut` to a [`Buffer`], view, slice, array or `Vec`.
///
/// An output is never resized. For one on the host, the call waits and downloads the result.
pub trait Output<T>: Writable<T> {}

impl<T, R: Readable<T> + ?Sized> Input<T> for R {}
// Owned values are left out: the caller could never see what was written to them.
impl<T, W: Writable<T> + ?Sized> Output<T> for &mut W {}
impl<T> Output<T> for ViewMut<'_, T> {}

pub enum Source<'a, T> {
    Host(&'a [T]),
    Device(&'a Region),
}

pub enum Target<'a, T> {
    Host(&'a mut [T]),
    Device(&'a Region),
}

pub trait Readable<T> {
    fn source(&self) -> Source<'_, T>;

    fn element_count(&self) -> usize {
        match self.source() {
            Source::Host(elements) => elements.len(),
            Source::Device(region) => region.len,
        }
    }
}

pub trait Writable<T>: Readable<T> {
    fn target(&mut self) -> Target<'_, T>;
}

macro_rules! operands {
    ($([$($generics:tt)*] $type:ty: $place:ident, |$this:ident| $read:expr $(, $write:expr)?;)*) => {$(
        impl<$($generics)*> Readable<T> for $type {
            fn source(&self) -> Source<'_, T> {
                let $this = self;
                Source::$place($read)
            }
        }
        operands!(@writable [$($generics)*] $type, $place, $this $(, $write)?);
    )*};
    (@writable [$($generics:tt)*] $type:ty, $place:ident, $this:ident) => {};
    (@writable [$($generics:tt)*] $type:ty, $place:ident, $this:ident, $write:expr) => {
        impl<$($generics)*> Writable<T> for $type {
            fn target(&mut self) -> Target<'_, T> {
                let $this = self;
                Target::$place($write)
            }
        }
    };
}

operands! {
    [T] [T]: Host, |slice| slice, slice;
    [T, const N: usize] [T; N]: Host, |array| array, array;
    [T] Vec<T>: Host, |vec| vec, vec;
    [T] Box<[T]>: Host, |boxed| boxed, boxed;
    [T] Buffer<T>: Device, |buffer| &buffer.region, &buffer.region;
    [T] ViewMut<'_, T>: Device, |view| &view.0.region, &view.0.region;
    [T] View<'_, T>: Device, |view| &view.region;
}

impl<T, R: Readable<T> + ?Sized> Readable<T> for &R {
    fn source(&self) -> Source<'_, T> {
        (**self).source()
    }
}

impl<T, R: Readable<T> + ?Sized> Readable<T> for &mut R {
    fn source(&self) -> Source<'_, T> {
        (**self).source()
    }
}

impl<T, W: Writable<T> + ?Sized> Writable<T> for &mut W {
    fn target(&mut self) -> Target<'_, T> {
        (**self).target()
    }
}

/// An argument as kernels see it: the user's own region, or scratch that stands in for host data.
pub enum Staged<'a> {
    Resident(&'a Region),
    Copied(Scratch<'a>),
}

impl Deref for Staged<'_> {
    type Target = Region;

    fn deref(&self) -> &Region {
        match self {
            Self::Resident(region) => region,
            Self::Copied(scratch) => scratch,
        }
    }
}

impl Queue {
    /// Makes `input` ready for kernels to read.
    pub(crate) fn stage<'a, T: Element>(&'a self, input: &'a impl Input<T>) -> Result<Staged<'a>> {
        match input.source() {
            Source::Device(region) => {
                self.prepare_to_read(region)?;
                Ok(Staged::Resident(region))
            }
            Source::Host(elements) => {
                let scratch = self.scratch(elements.len(), size_of::<T>())?;
                self.write_region(&scratch, elements)?;
                Ok(Staged::Copied(scratch))
            }
        }
    }

    /// Lets `kernels` overwrite `output`.
    pub(crate) fn overwrite<T: Element, R>(
        &self,
        output: &mut impl Output<T>,
        kernels: impl FnOnce(&Region) -> Result<R>,
    ) -> Result<R> {
        self.write_through(output.target(), false, kernels)
    }

    /// Lets `kernels` read and write `data`.
    pub(crate) fn update<T: Element, R>(
        &self,
        data: &mut impl Output<T>,
        kernels: impl FnOnce(&Region) -> Result<R>,
    ) -> Result<R> {
        self.write_through(data.target(), true, kernels)
    }

    /// Lets `kernels` overwrite as many of `output`'s first elements as they return.
    #[allow(dead_code)]
    pub(crate) fn overwrite_front<T: Element>(
        &self,
        output: &mut impl Output<T>,
        kernels: impl FnOnce(&Region) -> Result<usize>,
    ) -> Result<usize> {
        let Target::Host(elements) = output.target() else {
            return self.overwrite(output, kernels);
        };
        let scratch = self.scratch(elements.len(), size_of::<T>())?;
        let count = kernels(&scratch)?;
        let written = count.min(elements.len());
        self.read_region(&scratch.part(0, written), &mut elements[..written])?;
        Ok(count)
    }

    fn write_through<T: Element, R>(
        &self,
        target: Target<T>,
        keep_contents: bool,
        kernels: impl FnOnce(&Region) -> Result<R>,
    ) -> Result<R> {
        match target {
            Target::Device(region) => {
                self.prepare_to_write(region)?;
                kernels(region)
            }
            Target::Host(elements) => {
                let scratch = self.scratch(elements.len(), size_of::<T>())?;
                if keep_contents {
                    self.write_region(&scratch, elements)?;
                }
                let result = kernels(&scratch)?;
                self.read_region(&scratch, elements)?;
                Ok(result)
            }
        }
    }

    /// Lets `kernels` store one value, without atomics, then waits and returns it.
    pub(crate) fn compute_value<T: Element>(
        &self,
        kernels: impl FnOnce(&Region) -> Result<()>,
    ) -> Result<T> {
        let cell = self.result_cell(size_of::<T>())?;
        kernels(&cell)?;
        self.read_value(&cell)
    }
}
