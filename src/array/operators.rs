//! Rust's operators on arrays, references to them and scalars.

use std::ops;

use crate::array::node::Kind;
use crate::array::operand::Operand;
use crate::array::site::Site;
use crate::array::typed::{Array, dtype};
use crate::array::value::{Bits, Value};
use crate::expr::operation::Operation;
use crate::types::element::Number;

#[track_caller]
fn apply<T: Value>(
    name: &'static str,
    operation: Operation,
    a: &Array<T>,
    b: impl Operand<T>,
) -> Array<T> {
    let divides = matches!(operation, Operation::Divide | Operation::Remainder);
    match divides && !dtype::<T>().is_float() && b.word().is_none_or(|word| word == [0; 8]) {
        true => a.fuse(Site::here(name), Kind::Checked(operation), [b.into_array(a).node]),
        false => a.binary(name, operation, b),
    }
}

macro_rules! operators {
    ($bound:ident, $scalars:tt: $($trait:ident $method:ident $assign:ident $assigning:ident $operation:expr;)+) => {$(
        operators!(@on $bound $trait $method $operation, $scalars, Array<T>);
        operators!(@on $bound $trait $method $operation, $scalars, &Array<T>);

        impl<T: $bound, R: Operand<T>> ops::$assign<R> for Array<T> {
            #[track_caller]
            fn $assigning(&mut self, other: R) {
                *self = ops::$trait::$method(&*self, other);
            }
        }
    )+};
    (@on $bound:ident $trait:ident $method:ident $operation:expr, [$($(#[$only:meta])? $scalar:ty),+], $array:ty) => {
        impl<T: $bound, R: Operand<T>> ops::$trait<R> for $array {
            type Output = Array<T>;

            #[track_caller]
            fn $method(self, other: R) -> Array<T> {
                apply(stringify!($method), $operation, &self, other)
            }
        }
        $(
            $(#[$only])?
            impl<T: $bound> ops::$trait<$array> for $scalar
            where
                Self: Operand<T>,
            {
                type Output = Array<T>;

                #[track_caller]
                fn $method(self, other: $array) -> Array<T> {
                    apply(stringify!($method), $operation, &self.into_array(&other), other)
                }
            }
        )+
    };
}

operators! {
    Number, [
        u8, u16, u32, u64, i8, i16, i32, i64, f32, f64,
        #[cfg(feature = "half")] half::f16, #[cfg(feature = "half")] half::bf16
    ]:
    Add add AddAssign add_assign Operation::Add;
    Sub sub SubAssign sub_assign Operation::Subtract;
    Mul mul MulAssign mul_assign Operation::Multiply;
    Div div DivAssign div_assign Operation::Divide;
    Rem rem RemAssign rem_assign Operation::Remainder;
}

operators! {
    Bits, [bool, u8, u16, u32, u64, i8, i16, i32, i64]:
    BitAnd bitand BitAndAssign bitand_assign Operation::Bitwise("&");
    BitOr bitor BitOrAssign bitor_assign Operation::Bitwise("|");
    BitXor bitxor BitXorAssign bitxor_assign Operation::Bitwise("^");
}

macro_rules! prefixes {
    ($($array:ty),+) => {$(
        impl<T: Number> ops::Neg for $array {
            type Output = Array<T>;

            #[track_caller]
            fn neg(self) -> Array<T> {
                self.unary("neg", Operation::Negate)
            }
        }

        impl<T: Bits> ops::Not for $array {
            type Output = Array<T>;

            #[track_caller]
            fn not(self) -> Array<T> {
                self.unary("not", if T::IS_MASK { Operation::IsZero } else { Operation::Complement })
            }
        }
    )+};
}

prefixes!(Array<T>, &Array<T>);
