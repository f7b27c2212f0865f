//! The types that arrays hold.

use crate::types::element::{Element, Float, Holds, Integer, Number};
use crate::types::op::{Op, Operator};

/// What an [`Array`](super::Array) can hold: any [`Element`], or `bool`.
pub trait Value: sealed::Stores + Copy + Send + Sync + 'static {
    /// Its type on the device, and for plans: itself, or for `bool` a `u8` that is 0 or 1.
    type Stored: Element;

    #[doc(hidden)]
    fn as_stored(values: &[Self]) -> &[Self::Stored];

    #[doc(hidden)]
    fn from_stored(stored: Vec<Self::Stored>) -> Vec<Self>;
}

/// A [`Number`] or `bool`: what has an order and statistics.
pub trait Scalar: Value<Stored: Number> {
    /// The type of a sum: `u64` or `i64` for integers, `u64` for `bool`, `f32` for 16-bit floats, and
    /// another float's own.
    type Sum: Number + Holds<Self::Stored>;
    /// The type of a mean, a variance or a quantile: a float's own, and otherwise `f64`.
    type Mean: Real;
}

/// A float.
pub trait Real: Number {
    /// The type in which it is computed: `f32` for 16-bit floats, and otherwise itself.
    type Computed: Float;
}

/// An [`Integer`] or `bool`.
pub trait Bits: Value {}

impl<T: Integer> Bits for T {}
impl Bits for bool {}

/// An [`Op`] that combines elements of `T` into an `A`: one on `T` itself, or one with a
/// [`map`](Op::map).
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not combine elements of `{T}`: cast the array to the operator's type"
)]
pub trait Fold<T, A>: Operator<T, A> {}

impl<T: Element> Fold<T, T> for Op<T> {}
impl<T, A> Fold<T, A> for Op<A, true> {}

pub(super) mod sealed {
    pub trait Stores {
        const IS_MASK: bool = false;
    }
}

impl<T: Element> sealed::Stores for T {}

impl<T: Element> Value for T {
    type Stored = T;

    fn as_stored(values: &[T]) -> &[T] {
        values
    }

    fn from_stored(stored: Vec<T>) -> Vec<T> {
        stored
    }
}

impl sealed::Stores for bool {
    const IS_MASK: bool = true;
}

impl Value for bool {
    type Stored = u8;

    fn as_stored(values: &[bool]) -> &[u8] {
        bytemuck::cast_slice(values)
    }

    fn from_stored(stored: Vec<u8>) -> Vec<bool> {
        stored.into_iter().map(|byte| byte != 0).collect()
    }
}

macro_rules! scalars {
    ($sum:ty, $mean:ty: $($type:ty),+) => {$(
        impl Scalar for $type {
            type Sum = $sum;
            type Mean = $mean;
        }
    )+};
}

scalars!(u64, f64: bool, u8, u16, u32, u64);
scalars!(i64, f64: i8, i16, i32, i64);

// One impl for both floats, so that a float literal's type follows from its mean's.
impl<F: Float> Scalar for F {
    type Sum = F;
    type Mean = F;
}

impl<F: Float> Real for F {
    type Computed = F;
}

#[cfg(feature = "half")]
mod halves {
    use half::{bf16, f16};

    use super::{Real, Scalar};

    scalars!(f32, Self: f16, bf16);

    impl Real for f16 {
        type Computed = f32;
    }

    impl Real for bf16 {
        type Computed = f32;
    }
}
