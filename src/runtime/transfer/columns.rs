//! Several arguments of one length, read side by side.

use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::operand::Operand;
use crate::runtime::transfer::source::{Column, Columns, Source};
use crate::types::dtype::DType;
use crate::types::element::Element;
use crate::types::error::{Result, check_len};

/// What a plan reads at each index: an [`Element`], a tuple of up to 12, or `()` for nothing.
pub trait Elements: Typed + Copy + Send + Sync {}

/// [`Elements`] that have a first, which is what `Select` and `Partition` write.
pub trait Selectable: Elements {
    /// The first input's element.
    type First: Element;
}

/// What a plan reads: an [`Input`](crate::Input), an [`Array`](crate::array::Array) or a
/// [`Lazy`](crate::Lazy). A plan with an expression over its elements may also take a tuple of up to
/// 12 `Input`s and `Array`s of one length, or `()` for none.
///
/// The expression calls a tuple's elements `x`, `y`, `z`, and then `x3` to `x11`.
pub trait Inputs<T>: Columns<T> {
    // As for `Input`.
    #[doc(hidden)]
    fn __borrows_are_welcome(&mut self) {}
}

/// [`Inputs`] whose first is an [`Output`] of `U`, and is overwritten with the results.
pub trait InPlace<T, U>: Split<T, U> {}

impl<T: Typed + Copy + Send + Sync> Elements for T {}
impl<T, I: Columns<T>> Inputs<T> for I {}
impl<T, U, I: Split<T, U>> InPlace<T, U> for I {}

pub trait Typed {
    fn types() -> Vec<DType>;
}

pub trait Split<T, U> {
    /// Checks that the lengths agree. The first operand is also written.
    fn operands(&mut self, call: &'static str) -> Result<Vec<Operand<'_>>>;
}

impl Typed for () {
    fn types() -> Vec<DType> {
        Vec::new()
    }
}

impl Columns<()> for () {
    fn source(&self, _: &'static str) -> Result<Source<'_>> {
        Ok(Source::of_columns(Vec::new()))
    }
}

impl<T: Element> Typed for T {
    fn types() -> Vec<DType> {
        vec![DType::of::<T>()]
    }
}

impl<T: Element> Selectable for T {
    type First = T;
}

impl<T: Element, O: Output<T>> Split<T, T> for O {
    fn operands(&mut self, _: &'static str) -> Result<Vec<Operand<'_>>> {
        Ok(vec![self.operand_mut()])
    }
}

macro_rules! tuple {
    ($($name:ident: $input:ident of $element:ident),+) => {
        impl<X: Element, $($element: Element),+> Typed for (X, $($element),+) {
            fn types() -> Vec<DType> {
                vec![DType::of::<X>(), $(DType::of::<$element>()),+]
            }
        }

        impl<X: Element, $($element: Element),+> Selectable for (X, $($element),+) {
            type First = X;
        }

        impl<X: Element, A: Column<X>, $($element: Element, $input: Column<$element>),+>
            Columns<(X, $($element),+)> for (A, $($input),+)
        {
            fn source(&self, call: &'static str) -> Result<Source<'_>> {
                let (x, $($name),+) = self;
                let (x, $($name),+) = (x.column()?, $($name.column()?),+);
                $(check_len(call, stringify!($name), x.len, $name.len)?;)+
                Ok(Source::of_columns(vec![x, $($name),+]))
            }
        }

        impl<X: Element, A: Output<X>, $($element: Element, $input: Column<$element>),+>
            Split<(X, $($element),+), X> for (A, $($input),+)
        {
            fn operands(&mut self, call: &'static str) -> Result<Vec<Operand<'_>>> {
                let (x, $($name),+) = self;
                let (x, $($name),+) = (x.operand_mut(), $((*$name).column()?),+);
                $(check_len(call, stringify!($name), x.len, $name.len)?;)+
                Ok(vec![x, $($name),+])
            }
        }
    };
}

/// Calls `tuple!` for each front of the list.
macro_rules! tuples {
    ([$($front:tt)*]) => {};
    ([$($front:tt)*] $name:ident: $input:ident of $element:ident, $($rest:tt)*) => {
        tuple!($($front)* $name: $input of $element);
        tuples!([$($front)* $name: $input of $element,] $($rest)*);
    };
}

tuples!([]
    y: B of Y, z: C of Z, x3: D of X3, x4: E of X4, x5: F of X5, x6: G of X6, x7: H of X7,
    x8: I of X8, x9: J of X9, x10: K of X10, x11: L of X11,
);
