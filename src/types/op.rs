//! Operators as values.

use crate::types::element::{Addable, Element, Holds, Integer, Number};

/// An associative operator on `A`, with its identity.
///
/// Operands are combined in their order, in an unspecified but repeatable grouping. The operator
/// sees only the input's values, the identity and its own results.
///
/// The text of an operator is code. It is trusted like the rest of your program, so never build
/// it from untrusted input; pass values through [`Plan::with`](crate::Plan::with) instead.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let count_above = Op::new(0u64, "a + b").commutative().map("x > limit");
/// let count_above = Reduce::new(&queue, count_above)?;
/// assert_eq!(count_above.with("limit", 30.0f32).run(&[29.5f32, 31.0, 35.5])?, 2);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Op<A, const MAPPED: bool = false>(Definition<A>);

#[derive(Debug, Clone)]
pub struct Definition<A> {
    pub(crate) identity: A,
    pub(crate) combine: Combine,
    pub(crate) map: OpMap,
    pub(crate) commutative: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Combine {
    Sum,
    Product,
    Min,
    Max,
    And,
    Or,
    Xor,
    Text(String),
}

/// How elements become operands.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum OpMap {
    Convert,
    /// Of two inputs, once both are converted.
    Product,
    Text(String),
}

impl<A: Element> Op<A> {
    /// An operator from OpenCL C over `a` (the earlier operand) and `b`: an expression, or
    /// statements that `return` the result.
    pub fn new(identity: A, combine: impl Into<String>) -> Self {
        let combine = Combine::Text(combine.into());
        Self(Definition { identity, combine, map: OpMap::Convert, commutative: false })
    }

    /// Reads each element through OpenCL C over the element `x` and its index `i` (a `ulong`).
    /// The input may then have any element type. In a [`Reduce`](crate::Reduce), those of
    /// further [inputs](crate::Inputs) are `y`, `z`, `x3` and so on.
    pub fn map(self, expression: impl Into<String>) -> Op<A, true> {
        Op(Definition { map: OpMap::Text(expression.into()), ..self.0 })
    }

    /// Reads the product of two inputs' elements.
    pub(crate) fn of_products(self) -> Op<A, true> {
        Op(Definition { map: OpMap::Product, ..self.0 })
    }

    fn built_in(identity: A, combine: Combine) -> Self {
        Self(Definition { identity, combine, map: OpMap::Convert, commutative: true })
    }
}

impl<A: Element> Op<A, true> {
    /// Lets an operator that was checked against its input be kept in one type.
    pub(crate) fn from_definition(definition: Definition<A>) -> Self {
        Self(definition)
    }

    /// Equal for operators that give the same plan.
    pub(crate) fn key(&self) -> impl PartialEq + Send + Sync + use<A> {
        let Definition { identity, combine, map, commutative } = self.0.clone();
        (bytemuck::bytes_of(&identity).to_vec(), combine, map, commutative)
    }
}

impl<A, const MAPPED: bool> Op<A, MAPPED> {
    /// Promises that the order of operands does not matter, which makes reductions faster.
    #[must_use]
    pub fn commutative(self) -> Self {
        Self(Definition { commutative: true, ..self.0 })
    }
}

impl<A: Addable> Op<A> {
    /// Addition. Integers wrap. Float sums are within 2⁻¹⁸ (`f32`) or 2⁻⁴⁷ (`f64`) of the true
    /// value, relative to the sum of magnitudes, at any length.
    pub fn sum() -> Self {
        Self::built_in(A::zeroed(), Combine::Sum)
    }
}

impl<A: Number> Op<A> {
    /// Multiplication. Integers wrap.
    pub fn product() -> Self {
        Self::built_in(A::one(), Combine::Product)
    }

    /// The smaller operand; of -0 and +0, -0. Any NaN makes the result NaN.
    pub fn min() -> Self {
        Self::built_in(A::HIGHEST, Combine::Min)
    }

    /// The larger operand; of -0 and +0, +0. Any NaN makes the result NaN.
    pub fn max() -> Self {
        Self::built_in(A::LOWEST, Combine::Max)
    }
}

impl<A: Integer> Op<A> {
    /// Bitwise and.
    pub fn bit_and() -> Self {
        Self::built_in(!A::zero(), Combine::And)
    }

    /// Bitwise or.
    pub fn bit_or() -> Self {
        Self::built_in(A::zero(), Combine::Or)
    }

    /// Bitwise exclusive or.
    pub fn bit_xor() -> Self {
        Self::built_in(A::zero(), Combine::Xor)
    }
}

/// An [`Op`] on `A` that can read elements of `T`: `A` [holds](Holds) every `T`, or the operator
/// has a [`map`](Op::map).
pub trait Operator<T, A>: sealed::IntoDefinition<T, A> {}

impl<T, A: Holds<T>> Operator<T, A> for Op<A, false> {}
impl<T, A> Operator<T, A> for Op<A, true> {}

pub(crate) mod sealed {
    // Over `T` too, or another crate could implement `Operator` for a `T` of its own.
    pub trait IntoDefinition<T, A> {
        fn into_definition(self) -> super::Definition<A>;
    }

    impl<T, A: super::Holds<T>> IntoDefinition<T, A> for super::Op<A, false> {
        fn into_definition(self) -> super::Definition<A> {
            self.0
        }
    }

    impl<T, A> IntoDefinition<T, A> for super::Op<A, true> {
        fn into_definition(self) -> super::Definition<A> {
            self.0
        }
    }
}
