//! Several arguments of one length, read side by side.

use super::Region;
use super::operand::Staged;
use crate::element::ClType;
use crate::error::check_len;
use crate::{Element, Input, Output, Queue, Result};

/// What a plan reads at each index: an [`Element`], a tuple of two or three, or `()` for nothing.
pub trait Elements: Typed + Copy + Send + Sync {}

/// One [`Input`], a tuple of two or three that have the same length, or `()` for none.
pub trait Inputs<T>: Stage<T> {
    // As for `Input`.
    #[doc(hidden)]
    fn __borrows_are_welcome(&mut self) {}
}

/// [`Inputs`] whose first is an [`Output`] of `U`, and is overwritten with the results.
pub trait InPlace<T, U>: Split<T, U> {}

impl<T: Typed + Copy + Send + Sync> Elements for T {}
impl<T, I: Stage<T>> Inputs<T> for I {}
impl<T, U, I: Split<T, U>> InPlace<T, U> for I {}

pub trait Typed {
    fn types() -> Vec<ClType>;
}

pub trait Stage<T> {
    /// Checks that the lengths agree, and makes each input ready for kernels to read.
    fn stage<'a>(&'a self, call: &'static str, queue: &'a Queue) -> Result<Vec<Staged<'a>>>;
}

pub trait Split<T, U> {
    /// Lets `kernels` read and write the first, and read the others.
    fn update(
        &mut self,
        call: &'static str,
        queue: &Queue,
        kernels: impl FnOnce(&Region, &[Staged]) -> Result<()>,
    ) -> Result<()>;
}

impl Typed for () {
    fn types() -> Vec<ClType> {
        Vec::new()
    }
}

impl Stage<()> for () {
    fn stage<'a>(&'a self, _: &'static str, _: &'a Queue) -> Result<Vec<Staged<'a>>> {
        Ok(Vec::new())
    }
}

impl<T: Element> Typed for T {
    fn types() -> Vec<ClType> {
        vec![ClType::of::<T>()]
    }
}

impl<T: Element, I: Input<T>> Stage<T> for I {
    fn stage<'a>(&'a self, _: &'static str, queue: &'a Queue) -> Result<Vec<Staged<'a>>> {
        Ok(vec![queue.stage(self)?])
    }
}

impl<T: Element, O: Output<T>> Split<T, T> for O {
    fn update(
        &mut self,
        _: &'static str,
        queue: &Queue,
        kernels: impl FnOnce(&Region, &[Staged]) -> Result<()>,
    ) -> Result<()> {
        queue.update(self, |first| kernels(first, &[]))
    }
}

macro_rules! tuple {
    ($($name:ident: $input:ident of $element:ident),+) => {
        impl<X: Element, $($element: Element),+> Typed for (X, $($element),+) {
            fn types() -> Vec<ClType> {
                vec![ClType::of::<X>(), $(ClType::of::<$element>()),+]
            }
        }

        impl<X: Element, A: Input<X>, $($element: Element, $input: Input<$element>),+>
            Stage<(X, $($element),+)> for (A, $($input),+)
        {
            fn stage<'a>(
                &'a self,
                call: &'static str,
                queue: &'a Queue,
            ) -> Result<Vec<Staged<'a>>> {
                let (x, $($name),+) = self;
                $(check_len(call, stringify!($name), x.element_count(), $name.element_count())?;)+
                Ok(vec![queue.stage(x)?, $(queue.stage($name)?),+])
            }
        }

        impl<X: Element, A: Output<X>, $($element: Element, $input: Input<$element>),+>
            Split<(X, $($element),+), X> for (A, $($input),+)
        {
            fn update(
                &mut self,
                call: &'static str,
                queue: &Queue,
                kernels: impl FnOnce(&Region, &[Staged]) -> Result<()>,
            ) -> Result<()> {
                let (x, $($name),+) = self;
                $(check_len(call, stringify!($name), x.element_count(), $name.element_count())?;)+
                let others = [$(queue.stage(&*$name)?),+];
                queue.update(x, |first| kernels(first, &others))
            }
        }
    };
}

tuple!(y: B of Y);
tuple!(y: B of Y, z: C of Z);
