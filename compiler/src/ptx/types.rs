//! PTX's types, and the C++ types that hold them.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Predicate,
    /// Also `.b32` and its kin.
    Unsigned,
    Signed,
    Float,
    /// `.f16` and `.f16x2`. These and the next two are held as their bits.
    Half,
    Bfloat,
    Tf32,
}

/// It prints as its C++ type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
}

pub const PREDICATE: Type = Type { kind: Kind::Predicate, bits: 1 };
pub const U16: Type = Type::unsigned(16);
pub const U32: Type = Type::unsigned(32);
pub const U64: Type = Type::unsigned(64);
pub const S32: Type = Type { kind: Kind::Signed, bits: 32 };
pub const S64: Type = Type { kind: Kind::Signed, bits: 64 };
pub const F32: Type = Type { kind: Kind::Float, bits: 32 };
pub const F64: Type = Type { kind: Kind::Float, bits: 64 };

impl Type {
    pub const fn unsigned(bits: u32) -> Type {
        Type { kind: Kind::Unsigned, bits }
    }

    pub fn named(name: &str) -> Option<Type> {
        let (kind, bits) = match name {
            "pred" => (Kind::Predicate, 1),
            "f32" => (Kind::Float, 32),
            "f64" => (Kind::Float, 64),
            "f16" => (Kind::Half, 16),
            "f16x2" => (Kind::Half, 32),
            "bf16" => (Kind::Bfloat, 16),
            "bf16x2" => (Kind::Bfloat, 32),
            "tf32" => (Kind::Tf32, 32),
            _ => {
                let bits = name
                    .strip_prefix(['b', 'u', 's'])?
                    .parse()
                    .ok()
                    .filter(|n| [8, 16, 32, 64].contains(n))?;
                (if name.starts_with('s') { Kind::Signed } else { Kind::Unsigned }, bits)
            }
        };
        Some(Type { kind, bits })
    }

    /// The register that a constraint letter asks for. `n` is a constant.
    pub fn of_constraint(letter: &str) -> Option<Type> {
        let types = [("h", U16), ("r", U32), ("l", U64), ("f", F32), ("d", F64), ("n", S64)];
        types.into_iter().find(|(name, _)| *name == letter).map(|(_, ty)| ty)
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Unsigned | Kind::Signed)
    }

    /// For a 16-bit float or a pair of them, the struct that widens and rounds one.
    pub fn narrow_format(self) -> Option<&'static str> {
        match self.kind {
            Kind::Half => Some("__mc_narrow_float::binary16"),
            Kind::Bfloat => Some("__mc_narrow_float::brain16"),
            _ => None,
        }
    }

    /// The bits of `value`, which has this type, as a `to`. Integers are cut or extended.
    pub fn reinterpret(self, value: &str, to: Type) -> String {
        match (self, to) {
            _ if self == to => format!("({to})({value})"),
            (F32, _) => U32.reinterpret(&format!("__float_as_uint({value})"), to),
            (F64, _) => S64.reinterpret(&format!("__double_as_longlong({value})"), to),
            (_, F32) => format!("__uint_as_float(({self})({value}))"),
            (_, F64) => format!("__longlong_as_double(({self})({value}))"),
            _ => format!("({to})({self})({value})"),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let size = match self.bits {
            8 => "char",
            16 => "short",
            32 => "int",
            _ => "long long",
        };
        match self.kind {
            Kind::Predicate => f.write_str("bool"),
            Kind::Float => f.write_str(if self.bits == 32 { "float" } else { "double" }),
            Kind::Signed => write!(f, "signed {size}"),
            _ => write!(f, "unsigned {size}"),
        }
    }
}
