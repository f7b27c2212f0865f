//! The types that buffers hold, and what each kind of primitive asks of them.

use std::fmt::{Debug, Display};

use bytemuck::Pod;
use num_traits::{AsPrimitive, Num, NumCast, PrimInt};

/// A type that OpenCL C has too: a number, an array of 2, 4, 8 or 16 numbers (an OpenCL
/// vector), or a struct of your own.
///
/// A struct's size is checked against the device's when a plan is built. Its name may be in
/// CamelCase or end in `_t`, except `in_t`, `acc_t`, `out_t` and `params_t`.
/// Any other type, function or macro in its definition needs a name in CamelCase: the rest are kept
/// for the kernels.
///
/// ```
/// #[repr(C)]
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// struct Reading {
///     station: u32,
///     celsius: f32,
/// }
///
/// impl clprims::Element for Reading {
///     const CL_NAME: &str = "Reading";
///     const CL_DEFINITION: &str = "typedef struct { uint station; float celsius; } Reading;";
/// }
/// ```
pub trait Element: Pod + Send + Sync {
    /// The type's name in OpenCL C.
    const CL_NAME: &'static str;
    /// The OpenCL C that defines that name, unless it is built in.
    const CL_DEFINITION: &'static str = "";
    /// Whether it is stored in 16 bits and computed as a `float`.
    #[doc(hidden)]
    const IS_HALF: bool = false;
}

/// A number or a vector of numbers: what can be added. Vectors add lane by lane.
pub trait Addable: Element + sealed::Lanes {}

/// `u8` to `u64`, `i8` to `i64`, `f32` or `f64`.
///
/// With the `half` feature, also the `half` crate's `f16` and `bf16`, on any device. They are
/// stored in 16 bits and computed in `f32`: every expression sees them as `float`, and a result is
/// rounded from `f32` to nearest even only when it is written. Sorts keep their bits.
pub trait Number:
    Addable + Num + NumCast + AsPrimitive<f64> + PartialOrd + Debug + Display + sealed::Ordered
{
}

/// `u8` to `u64` or `i8` to `i64`.
pub trait Integer: Number + PrimInt {}

/// `u32` or `u64`: the types of indices and offsets.
pub trait IndexType: Integer {}

impl IndexType for u32 {}
impl IndexType for u64 {}

/// Names the type of [`Reduce::sum`](crate::Reduce::sum)'s result.
pub trait Summable: Addable {
    /// `u64` or `i64` for integers; `f32` for 16-bit floats; another float's own type; the same
    /// lane by lane for vectors.
    type Sum: Addable + Holds<Self>;
}

/// `Self` can represent every value of `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold every value of `{T}`",
    note = "choose a wider output type, or convert each element with `Op::map`"
)]
pub trait Holds<T>: sealed::Widen<T> {}

impl<T, A: sealed::Widen<T>> Holds<T> for A {}

pub(crate) mod sealed {
    pub trait Lanes: Sized {
        type Lane: super::Number;
        /// Integers wrap.
        fn add_lanes(self, other: Self) -> Self;
    }

    pub trait Ordered: Sized {
        const IS_FLOAT: bool;
        /// The ends of the type's range: infinities for floats.
        const LOWEST: Self;
        const HIGHEST: Self;
        /// Unsigned bits that sort as `total_cmp` does: `TO_KEY` of `cl/lib/number.cl`.
        fn to_order_key(self) -> u64;
        /// The same with one key for both zeros, and the highest for every NaN: `TO_TIED_KEY`.
        fn to_tied_key(self) -> u64 {
            self.to_order_key()
        }
        fn from_order_key(key: u64) -> Self;
        fn is_not_a_number(&self) -> bool;
        /// Integers wrap.
        fn times(self, other: Self) -> Self;
    }

    pub trait Widen<T> {
        fn widen(value: T) -> Self;
    }
}

pub use float::Float;
use sealed::{Lanes, Ordered, Widen};

macro_rules! number {
    ($type:ty, $name:literal, $add:expr) => {
        impl Element for $type {
            const CL_NAME: &'static str = $name;
        }
        number!(@scalar $type, $add);
        number!(@vectors $type, $name, 2 4 8 16);
    };
    (@scalar $type:ty, $add:expr) => {
        impl Lanes for $type {
            type Lane = $type;
            fn add_lanes(self, other: Self) -> Self {
                $add(self, other)
            }
        }
        impl Addable for $type {}
        impl Number for $type {}
    };
    (@vectors $type:ty, $name:literal, $($lanes:literal)*) => {$(
        impl Element for [$type; $lanes] {
            const CL_NAME: &'static str = concat!($name, $lanes);
        }
        impl Lanes for [$type; $lanes] {
            type Lane = $type;
            fn add_lanes(self, other: Self) -> Self {
                std::array::from_fn(|lane| self[lane].add_lanes(other[lane]))
            }
        }
        impl Addable for [$type; $lanes] {}
        impl Summable for [$type; $lanes] {
            type Sum = [<$type as Summable>::Sum; $lanes];
        }
    )*};
}

macro_rules! integer {
    ($type:ty, $name:literal, $unsigned:ty, $sum:ty) => {
        number!($type, $name, <$type>::wrapping_add);
        impl Integer for $type {}
        impl Summable for $type {
            type Sum = $sum;
        }
        impl Ordered for $type {
            const IS_FLOAT: bool = false;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;
            fn to_order_key(self) -> u64 {
                (self ^ Self::MIN) as $unsigned as u64
            }
            #[inline]
            fn from_order_key(key: u64) -> Self {
                key as Self ^ Self::MIN
            }
            fn is_not_a_number(&self) -> bool {
                false
            }
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
        }
    };
}

macro_rules! float {
    ($type:ty, $name:literal, $unsigned:ty) => {
        number!($type, $name, std::ops::Add::add);
        float_order!($type, $unsigned);
    };
}

macro_rules! float_order {
    ($type:ty, $unsigned:ty) => {
        impl Ordered for $type {
            const IS_FLOAT: bool = true;
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;
            fn to_order_key(self) -> u64 {
                let (bits, sign) = (self.to_bits(), !(<$unsigned>::MAX >> 1));
                (if bits & sign == 0 { bits | sign } else { !bits }) as u64
            }
            fn to_tied_key(self) -> u64 {
                match self.to_bits() << 1 {
                    0 => Self::from_bits(0).to_order_key(),
                    _ if self.is_nan() => <$unsigned>::MAX.into(),
                    _ => self.to_order_key(),
                }
            }
            #[inline]
            fn from_order_key(key: u64) -> Self {
                let (key, sign) = (key as $unsigned, !(<$unsigned>::MAX >> 1));
                Self::from_bits(if key & sign == 0 { !key } else { key ^ sign })
            }
            fn is_not_a_number(&self) -> bool {
                self.is_nan()
            }
            fn times(self, other: Self) -> Self {
                self * other
            }
        }
    };
}

integer!(u8, "uchar", u8, u64);
integer!(u16, "ushort", u16, u64);
integer!(u32, "uint", u32, u64);
integer!(u64, "ulong", u64, u64);
integer!(i8, "char", u8, i64);
integer!(i16, "short", u16, i64);
integer!(i32, "int", u32, i64);
integer!(i64, "long", u64, i64);
float!(f32, "float", u32);
float!(f64, "double", u64);

pub mod float;
pub mod float_lanes;
#[cfg(feature = "half")]
pub mod halves;

// One impl for both floats, so that a float literal's type follows from the sum's.
impl<F: Float> Summable for F {
    type Sum = F;
}

impl<T: Element> Widen<T> for T {
    fn widen(value: T) -> T {
        value
    }
}

macro_rules! widens {
    ($($narrow:ty => $($wide:ty),+;)*) => {$($(
        impl Widen<$narrow> for $wide {
            fn widen(value: $narrow) -> Self {
                value.into()
            }
        }
        impl<const LANES: usize> Widen<[$narrow; LANES]> for [$wide; LANES] {
            fn widen(value: [$narrow; LANES]) -> Self {
                value.map(Into::into)
            }
        }
    )+)*};
}

widens! {
    u8 => u16, u32, u64, i16, i32, i64, f32, f64;
    u16 => u32, u64, i32, i64, f32, f64;
    u32 => u64, i64, f64;
    i8 => i16, i32, i64, f32, f64;
    i16 => i32, i64, f32, f64;
    i32 => i64, f64;
    f32 => f64;
}
