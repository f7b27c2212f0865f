//! An element type as programs see it.

use super::element::Element;

/// What a program needs to know of an [`Element`], without the Rust type.
#[derive(Debug, Clone, Copy, Eq)]
pub struct DType {
    pub(crate) name: &'static str,
    pub(crate) definition: &'static str,
    pub(crate) bytes: usize,
    pub(crate) is_half: bool,
    pub(crate) kind: Kind,
    /// More than 1 for a vector.
    pub(crate) lanes: usize,
}

/// Finding a program compares many. Their texts are mostly the same ones, or empty.
impl PartialEq for DType {
    fn eq(&self, other: &Self) -> bool {
        let is_same =
            |a: &str, b: &str| a.len() == b.len() && (a.is_empty() || std::ptr::eq(a, b) || a == b);
        // The rest follows from these.
        (self.bytes, self.is_half) == (other.bytes, other.is_half)
            && is_same(self.name, other.name)
            && is_same(self.definition, other.definition)
    }
}

/// What a type's lanes are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
    /// A user's type, of which only the definition is known.
    Opaque,
}

impl DType {
    /// What predicates give. No buffer holds it.
    pub(crate) const BOOL: Self = Self {
        name: "bool",
        definition: "",
        bytes: 1,
        is_half: false,
        kind: Kind::Unsigned,
        lanes: 1,
    };

    pub(crate) fn of<T: Element>() -> Self {
        let lane = lane_name(T::CL_NAME);
        let kind = match lane {
            _ if T::IS_HALF => Kind::Float,
            "uchar" | "ushort" | "uint" | "ulong" => Kind::Unsigned,
            "char" | "short" | "int" | "long" => Kind::Signed,
            "float" | "double" => Kind::Float,
            _ => Kind::Opaque,
        };
        let is_built_in = kind != Kind::Opaque && !T::IS_HALF;
        Self {
            kind,
            lanes: T::CL_NAME[lane.len()..].parse().ok().filter(|_| is_built_in).unwrap_or(1),
            name: T::CL_NAME,
            definition: T::CL_DEFINITION,
            bytes: size_of::<T>(),
            is_half: T::IS_HALF,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    /// The name of the type with the same layout in which arithmetic wraps.
    pub(crate) fn wrapping_name(self) -> String {
        format!("{}{}", if self.kind == Kind::Signed { "u" } else { "" }, self.name)
    }

    /// The type in which kernels compute with it.
    pub(crate) fn computed(self) -> Self {
        if self.is_half { Self::of::<f32>() } else { self }
    }

    /// OpenCL C that turns a stored value into a computed one.
    pub(crate) fn read(self, stored: &str) -> String {
        if self.is_half { format!("{}_to_float({stored})", self.name) } else { stored.into() }
    }

    /// OpenCL C that turns a computed value into a stored one.
    pub(crate) fn written(self, value: &str) -> String {
        if self.is_half { format!("{}_from_float({value})", self.name) } else { value.into() }
    }
}

fn lane_name(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}
