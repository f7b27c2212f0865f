//! The operations of a formula, which give what Rust's would.

use crate::types::dtype::{DType, Kind};

/// Its operands have the result's type, unless it says otherwise. Integers wrap.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    /// An integer's divisor is taken as 1 if it is 0.
    Divide,
    Remainder,
    Negate,
    Abs,
    /// NaN wins, and -0 is below +0.
    Minimum,
    Maximum,
    /// `&`, `|` or `^`.
    Bitwise(&'static str),
    Complement,
    Root,
    Exp,
    /// A function of OpenCL C, on floats.
    Library(&'static str),
    /// `as`, from any number.
    Cast,
    /// 0 or 1, from any two numbers of one type.
    Compare(&'static str),
    /// 0 or 1, from any number.
    IsNan,
    IsZero,
    /// Which byte a bit's index lies in.
    ByteOfBit,
    /// 0 or 1, from that byte and that index.
    BitOfByte,
    /// The second operand if the first is not 0, and else the third. Those may have any type.
    Select,
}

impl Operation {
    /// Whether it takes only a few instructions.
    pub fn is_cheap(self, result: DType) -> bool {
        match self {
            Self::Divide => result.is_float(),
            _ => !matches!(self, Self::Remainder | Self::Exp | Self::Library(_)),
        }
    }

    /// OpenCL C for the result as it is stored, given each stored operand's name and type.
    pub fn to_c(self, result: DType, operands: &[(String, DType)]) -> String {
        let stored = |place: usize| operands.get(place).map_or("", |operand| &operand.0);
        let values = Vec::from_iter(operands.iter().map(|(name, dtype)| dtype.read(name)));
        let (a, b, from) = (&values[0], &values[values.len() - 1], operands[0].1);
        let real = result.computed().name;
        let wide = if result.bytes == size_of::<u64>() { "ulong" } else { "uint" };
        let wrapped = |value: String| format!("as_{real}(({})({value}))", result.wrapping_name());
        let infix = |sign: &str| match result.is_float() {
            true => format!("{a} {sign} {b}"),
            false => wrapped(format!("({wide}){a} {sign} ({wide}){b}")),
        };
        let negated = || wrapped(format!("0 - ({wide}){a}"));
        let extreme = |sign: &str| {
            let (name, a, b) = (result.name, stored(0), stored(1));
            let b_wins = format!("TO_KEY({name}, {b}) {sign} TO_KEY({name}, {a})");
            format!("!IS_NAN({name}, {a}) && (IS_NAN({name}, {b}) || {b_wins}) ? {b} : {a}")
        };
        let value = match (self, result.kind) {
            (Self::Minimum, _) => return extreme("<"),
            (Self::Maximum, _) => return extreme(">"),
            (Self::Select, _) => return format!("{a} ? {} : {}", stored(1), stored(2)),
            (Self::IsNan, _) => format!("IS_NAN({}, {})", from.name, stored(0)),
            (Self::IsZero, _) => format!("{a} == 0"),
            (Self::ByteOfBit, _) => format!("{a} / 8"),
            (Self::BitOfByte, _) => format!("{a} >> {b} % 8 & 1"),
            (Self::Compare(sign), _) => format!("{a} {sign} {b}"),
            (Self::Add, _) => infix("+"),
            (Self::Subtract, _) => infix("-"),
            (Self::Multiply, _) => infix("*"),
            (Self::Bitwise(sign), _) => infix(sign),
            (Self::Complement, _) => wrapped(format!("~({wide}){a}")),
            (Self::Root, _) => format!("{real}_root({a})"),
            (Self::Exp, _) => format!("{real}_exp({a})"),
            (Self::Library("fma"), _) => format!("{real}_fma({})", values.join(", ")),
            (Self::Library(name), _) => format!("{name}({})", values.join(", ")),
            (Self::Divide, Kind::Float) => format!("{real}_quotient({a}, {b})"),
            (Self::Remainder, Kind::Float) => format!("fmod({a}, {b})"),
            // The lowest number over -1 would trap on a CPU, as a division by 0 does.
            (Self::Divide, Kind::Signed) => {
                format!("{b} == -1 ? {} : {a} / ({b} == 0 || {b} == -1 ? 1 : {b})", negated())
            }
            (Self::Remainder, Kind::Signed) => format!("{a} % ({b} == 0 || {b} == -1 ? 1 : {b})"),
            (Self::Divide, _) => format!("{a} / ({b} == 0 ? 1 : {b})"),
            (Self::Remainder, _) => format!("{a} % ({b} == 0 ? 1 : {b})"),
            (Self::Negate, Kind::Float) => format!("-{a}"),
            (Self::Negate, _) => negated(),
            (Self::Abs, Kind::Float) => format!("fabs({a})"),
            (Self::Abs, Kind::Signed) => format!("{a} < 0 ? {} : {a}", negated()),
            (Self::Abs, _) => a.clone(),
            (Self::Cast, Kind::Float) => format!("convert_{real}({a})"),
            (Self::Cast, _) if from.is_float() => saturated(result, a),
            (Self::Cast, _) => wrapped(a.clone()),
        };
        result.written(&value)
    }
}

/// A float as an integer. Drivers differ on `convert_T_sat` of NaN and at the ends of 64 bits.
fn saturated(to: DType, value: &str) -> String {
    let (name, is_signed) = (to.name, to.kind == Kind::Signed);
    let bits = 8 * to.bytes - usize::from(is_signed);
    let highest = format!("({name}){}ul", u64::MAX >> (64 - bits));
    let (floor, lowest) = match is_signed {
        true => (format!("-0x1p{bits}f"), format!("({name})~{highest}")),
        false => ("0".into(), format!("({name})0")),
    };
    let within = format!("convert_{name}(CLPRIMS_BELOW({value}, 0x1p{bits}f))");
    format!(
        "{value} >= 0x1p{bits}f ? {highest} : {value} > {floor} ? {within} : \
         {value} < 0 ? {lowest} : ({name})0"
    )
}
