//! Methods that compute each element from those at the same index.

use crate::array::node::Kind;
use crate::array::operand::Operand;
use crate::array::site::Site;
use crate::array::typed::{Array, dtype};
use crate::array::value::{Real, Scalar, Value};
use crate::expr::operation::Operation;
use crate::types::dtype::DType;
use crate::types::element::Number;
use crate::types::error::Error;

impl<T: Value> Array<T> {
    #[track_caller]
    pub(super) fn unary<U: Value>(&self, name: &'static str, operation: Operation) -> Array<U> {
        self.fuse(Site::here(name), Kind::Apply(operation), [])
    }

    #[track_caller]
    pub(super) fn binary<U: Value>(
        &self,
        name: &'static str,
        operation: Operation,
        other: impl Operand<T>,
    ) -> Array<U> {
        match other.word() {
            Some(word) => self.fuse(Site::here(name), Kind::ApplyWith(operation, word), []),
            None => {
                self.fuse(Site::here(name), Kind::Apply(operation), [other.into_array(self).node])
            }
        }
    }

    /// The values of OpenCL C over each element `x`: an expression, or statements that `return`.
    ///
    /// The text is code, trusted like the rest of your program, and each new one is compiled. Pass
    /// a value that changes through [`map_with`](Self::map_with).
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// assert_eq!(queue.array(&[7u32, 8])?.map::<u8>("popcount(x)").to_vec()?, [3, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn map<U: Value>(&self, text: impl Into<String>) -> Array<U> {
        self.fuse(Site::here("map"), text_giving::<U>(text.into()), [])
    }

    /// As [`map`](Self::map), with the element of `other`, or that scalar, as `y`.
    #[track_caller]
    pub fn map_with<U: Value, V>(
        &self,
        other: impl Operand<V>,
        text: impl Into<String>,
    ) -> Array<U> {
        let other = other.into_array(self).node;
        self.fuse(Site::here("map_with"), text_giving::<U>(text.into()), [other])
    }
}

fn text_giving<U: Value>(text: String) -> Kind {
    Kind::Text(Box::new((text, if U::IS_MASK { DType::BOOL } else { dtype::<U>() })))
}

macro_rules! comparisons {
    ($($name:ident $sign:literal),+) => {$(
        #[doc = concat!("Whether each element is `", $sign, "` the other's. NaN equals nothing.")]
        #[track_caller]
        pub fn $name(&self, other: impl Operand<T>) -> Array<bool> {
            self.binary(stringify!($name), Operation::Compare($sign), other)
        }
    )+};
}

impl<T: Scalar> Array<T> {
    comparisons!(eq "==", ne "!=", lt "<", le "<=", gt ">", ge ">=");

    /// Each element `as U`: integers wrap, and a float saturates and gives 0 for NaN.
    #[track_caller]
    pub fn cast<U: Number>(&self) -> Array<U> {
        match dtype::<T>() == dtype::<U>() {
            true => Array::of(self.node.clone()),
            false => self.unary("cast", Operation::Cast),
        }
    }
}

impl<T: Number> Array<T> {
    /// Whether each element is NaN.
    #[track_caller]
    pub fn is_nan(&self) -> Array<bool> {
        self.unary("is_nan", Operation::IsNan)
    }

    /// The absolute values. The lowest integer wraps to itself.
    #[track_caller]
    pub fn abs(&self) -> Self {
        self.unary("abs", Operation::Abs)
    }

    /// The lesser of each pair: NaN if either is, and -0 of -0 and +0.
    #[track_caller]
    pub fn minimum(&self, other: impl Operand<T>) -> Self {
        self.binary("minimum", Operation::Minimum, other)
    }

    /// The greater of each pair: NaN if either is, and +0 of -0 and +0.
    #[track_caller]
    pub fn maximum(&self, other: impl Operand<T>) -> Self {
        self.binary("maximum", Operation::Maximum, other)
    }

    /// Each element, or the bound that it passes. NaN stays NaN.
    ///
    /// Scalar bounds that are out of order or NaN are an error. Where arrays are, `max` wins.
    #[track_caller]
    pub fn clamp(&self, min: impl Operand<T>, max: impl Operand<T>) -> Self {
        let (site, min, max) = (Site::here("clamp"), min.into_array(self), max.into_array(self));
        if let Some((min, max)) = min.as_scalar().zip(max.as_scalar())
            && min.partial_cmp(&max).is_none_or(|order| order.is_gt())
        {
            let problem = format!("no value lies from {min} to {max}");
            return self.fail(site, Error::InvalidArgument(problem));
        }
        let bounded = |values: &Self, sign, bound: Self| -> Self {
            let comparison = Kind::Apply(Operation::Compare(sign));
            let passes: Array<bool> = values.fuse(site, comparison, [bound.node.clone()]);
            passes.fuse(site, Kind::Apply(Operation::Select), [bound.node, values.node.clone()])
        };
        bounded(&bounded(self, "<", min), ">", max)
    }

    /// -1, 0 or 1 for integers. For floats, 1 with the element's sign, or NaN.
    #[track_caller]
    pub fn signum(&self) -> Self {
        if dtype::<T>().is_float() {
            let ones = T::one().into_array(self);
            let signs: Self = ones.binary("signum", Operation::Library("copysign"), self);
            return self.is_nan().select(self, signs);
        }
        let side = |sign| self.binary::<T>("signum", Operation::Compare(sign), T::zero());
        side(">").binary("signum", Operation::Subtract, side("<"))
    }

    pub(super) fn as_scalar(&self) -> Option<T> {
        let Kind::Word(bytes) = &self.node.kind else { return None };
        Some(bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()]))
    }
}

macro_rules! library {
    ($($name:ident $function:literal),+; $($pairwise:ident $of_two:literal),+) => {
        $(
            #[doc = concat!("[`f32::", stringify!($name), "`] of each element.")]
            #[track_caller]
            pub fn $name(&self) -> Self {
                self.unary(stringify!($name), Operation::Library($function))
            }
        )+
        $(
            #[doc = concat!("[`f32::", stringify!($pairwise), "`] of each pair.")]
            #[track_caller]
            pub fn $pairwise(&self, other: impl Operand<T>) -> Self {
                self.binary(stringify!($pairwise), Operation::Library($of_two), other)
            }
        )+
    };
}

/// Roots, roundings and `mul_add` have Rust's bits. The others are as exact as OpenCL C's.
impl<T: Real> Array<T> {
    library!(
        floor "floor", ceil "ceil", round "round", round_ties_even "rint", trunc "trunc",
        cbrt "cbrt", exp2 "exp2", exp_m1 "expm1",
        ln "log", ln_1p "log1p", log2 "log2", log10 "log10",
        sin "sin", cos "cos", tan "tan", asin "asin", acos "acos", atan "atan",
        sinh "sinh", cosh "cosh", tanh "tanh", asinh "asinh", acosh "acosh", atanh "atanh";
        powf "pow", atan2 "atan2", hypot "hypot", copysign "copysign"
    );

    /// [`f32::sqrt`] of each element.
    #[track_caller]
    pub fn sqrt(&self) -> Self {
        self.unary("sqrt", Operation::Root)
    }

    /// [`f32::exp`] of each element.
    #[track_caller]
    pub fn exp(&self) -> Self {
        self.unary("exp", Operation::Exp)
    }

    /// [`f32::recip`] of each element.
    #[track_caller]
    pub fn recip(&self) -> Self {
        T::one().into_array(self).binary("recip", Operation::Divide, self)
    }

    /// [`f32::fract`] of each element.
    #[track_caller]
    pub fn fract(&self) -> Self {
        self.binary("fract", Operation::Subtract, self.trunc())
    }

    /// [`f32::powi`] of each element.
    #[track_caller]
    pub fn powi(&self, exponent: impl Operand<i32>) -> Self {
        let power = Kind::Apply(Operation::Library("pown"));
        self.fuse(Site::here("powi"), power, [exponent.into_array(self).node])
    }

    /// `self * a + b`, rounded once.
    #[track_caller]
    pub fn mul_add(&self, a: impl Operand<T>, b: impl Operand<T>) -> Self {
        let others = [a.into_array(self).node, b.into_array(self).node];
        self.fuse(Site::here("mul_add"), Kind::Apply(Operation::Library("fma")), others)
    }

    /// Whether each element is neither infinite nor NaN.
    #[track_caller]
    pub fn is_finite(&self) -> Array<bool> {
        self.abs().binary("is_finite", Operation::Compare("<"), T::HIGHEST)
    }

    /// Whether each element is an infinity.
    #[track_caller]
    pub fn is_infinite(&self) -> Array<bool> {
        self.abs().binary("is_infinite", Operation::Compare("=="), T::HIGHEST)
    }
}

impl Array<bool> {
    /// The element of `a` where the mask is true, and of `b` elsewhere. Either may be a scalar.
    #[track_caller]
    pub fn select<T: Value>(&self, a: impl Operand<T>, b: impl Operand<T>) -> Array<T> {
        let choices = [a.into_array(self).node, b.into_array(self).node];
        self.fuse(Site::here("select"), Kind::Apply(Operation::Select), choices)
    }
}
