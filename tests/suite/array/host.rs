//! Rust's own arithmetic, under names that every number has.

use clprims::Number;
use clprims::array::Scalar;
use fastrand::Rng;

use crate::support::*;

pub trait Host: Number + Scalar<Stored = Self> {
    /// `+ - * / %`, with `None` for an integer division by zero.
    fn apply(self, sign: char, other: Self) -> Option<Self>;
    fn negated(self) -> Self;
    fn magnitude(self) -> Self;
    /// `self as U as Self`, for each `U` of `chains::cast_and_back`.
    fn cast_and_back(self, through: usize) -> Self;
}

macro_rules! casts {
    () => {
        #[allow(clippy::unnecessary_cast)]
        fn cast_and_back(self, through: usize) -> Self {
            match through {
                0 => self as u8 as Self,
                1 => self as i16 as Self,
                2 => self as u32 as Self,
                3 => self as i32 as Self,
                4 => self as u64 as Self,
                5 => self as i64 as Self,
                6 => self as f32 as Self,
                _ => self as f64 as Self,
            }
        }
    };
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        impl Host for $type {
            fn apply(self, sign: char, other: Self) -> Option<Self> {
                match sign {
                    '+' => Some(self.wrapping_add(other)),
                    '-' => Some(self.wrapping_sub(other)),
                    '*' => Some(self.wrapping_mul(other)),
                    '/' => (other != 0).then(|| self.wrapping_div(other)),
                    _ => (other != 0).then(|| self.wrapping_rem(other)),
                }
            }

            fn negated(self) -> Self {
                self.wrapping_neg()
            }

            fn magnitude(self) -> Self {
                if self > 0 { self } else { self.negated() }
            }

            casts!();
        }
    )+};
}

macro_rules! floats {
    ($($type:ty),+) => {$(
        impl Host for $type {
            fn apply(self, sign: char, other: Self) -> Option<Self> {
                Some(match sign {
                    '+' => self + other,
                    '-' => self - other,
                    '*' => self * other,
                    '/' => self / other,
                    _ => self % other,
                })
            }

            fn negated(self) -> Self {
                -self
            }

            fn magnitude(self) -> Self {
                self.abs()
            }

            casts!();
        }
    )+};
}

integers!(u8, u16, u32, u64, i8, i16, i32, i64);
floats!(f32, f64);

pub fn is_nan<T: Number>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

/// The lesser or greater of two, with NaN winning and -0 below +0.
pub fn extreme<T: Number>(a: T, b: T, is_max: bool) -> T {
    let order = a.partial_cmp(&b).map(|order| order.then(a.as_().total_cmp(&b.as_())));
    match order {
        Some(order) if order.is_gt() == is_max => a,
        None if is_nan(a) => a,
        _ => b,
    }
}

/// The values at which arithmetic and casts most often go wrong.
pub fn corners<T: Number>() -> Vec<T> {
    let whole = [8, 16, 32, 64].into_iter().flat_map(|bits| [1i128 << bits, 1 << (bits - 1)]);
    let whole = whole.flat_map(|edge| [edge - 1, edge, -edge]).chain(-2..4).filter_map(T::from);
    let real = [-0.0, 0.5, -0.5, 2.5, -0.9, 1e30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    whole.chain(real.into_iter().filter(|_| is_float::<T>()).filter_map(T::from)).collect()
}

/// Random numbers, with a corner now and then.
pub fn mixed<T: Number>(rng: &mut Rng, len: usize) -> Vec<T> {
    let (mut values, corners) = (numbers(rng, len), corners());
    for value in &mut values {
        *value = if rng.u8(..16) == 0 { corners[rng.usize(..corners.len())] } else { *value };
    }
    values
}

/// Rust promises nothing of a NaN's bits.
#[track_caller]
pub fn assert_same_numbers<T: Number>(actual: &[T], expected: &[T], context: impl std::fmt::Debug) {
    let settled = |values: &[T]| -> Vec<T> {
        values
            .iter()
            .map(|&value| if is_nan(value) { T::from(f64::NAN).unwrap() } else { value })
            .collect()
    };
    assert_same(&settled(actual), &settled(expected), context);
}
