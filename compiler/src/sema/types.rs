//! C++ types, with the sizes of x86-64 and the rules for mixing numbers.

use super::template::TemplateId;
use super::tree::{ClassId, EnumId};
use crate::ir::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type<'a> {
    pub kind: Kind<'a>,
    /// An array carries these on behalf of its elements.
    pub cv: Qualifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind<'a> {
    /// The type of anything already reported as wrong. It fits everywhere, so one mistake gives one message.
    Error,
    /// Stands for `auto` until it is deduced.
    Auto,
    /// Stands for `decltype(auto)` until it is deduced.
    DecltypeAuto,
    /// A class template whose arguments are yet to be deduced.
    Template(TemplateId),
    Void,
    /// The type of `nullptr`.
    Null,
    Number(Number),
    Enum(EnumId, Number),
    Pointer(&'a Type<'a>),
    Reference {
        to: &'a Type<'a>,
        is_rvalue: bool,
    },
    Array(&'a Type<'a>, Option<u64>),
    Class(ClassId),
    Function(&'a Signature<'a>),
    /// `T Class::*`. It holds a method's address, or one more than a field's offset so that null is zero.
    MemberPointer(ClassId, &'a Type<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signature<'a> {
    pub params: &'a [Type<'a>],
    pub result: Type<'a>,
    /// Those of a method's object.
    pub cv: Qualifiers,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
}

/// The arithmetic types, in the order in which one wins over another in mixed arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Number {
    Bool,
    Char,
    #[strum(serialize = "signed char")]
    SChar,
    #[strum(serialize = "unsigned char")]
    UChar,
    Short,
    #[strum(serialize = "unsigned short")]
    UShort,
    Int,
    #[strum(serialize = "unsigned int")]
    UInt,
    Long,
    #[strum(serialize = "unsigned long")]
    ULong,
    #[strum(serialize = "long long")]
    LongLong,
    #[strum(serialize = "unsigned long long")]
    ULongLong,
    Float,
    Double,
}

impl Number {
    pub fn scalar(self) -> Scalar {
        match self {
            Number::Bool => Scalar::Pred,
            Number::Char | Number::SChar => Scalar::S8,
            Number::UChar => Scalar::U8,
            Number::Short => Scalar::S16,
            Number::UShort => Scalar::U16,
            Number::Int => Scalar::S32,
            Number::UInt => Scalar::U32,
            Number::Long | Number::LongLong => Scalar::S64,
            Number::ULong | Number::ULongLong => Scalar::U64,
            Number::Float => Scalar::F32,
            Number::Double => Scalar::F64,
        }
    }

    pub fn is_integer(self) -> bool {
        self < Number::Float
    }

    /// No arithmetic happens in a type narrower than `int`.
    pub fn promoted(self) -> Number {
        self.max(Number::Int)
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Number) -> Number {
        match (self.min(other), self.max(other)) {
            (Number::ULong, Number::LongLong) => Number::ULongLong,
            (_, wider) => wider.promoted(),
        }
    }

    /// Is `value` one of this integer type's values?
    pub fn holds(self, value: i128) -> bool {
        self.read(self.scalar().loaded(value as u64)) == value
    }

    /// The value of an integer of this type, from the bits of its register.
    pub fn read(self, bits: u64) -> i128 {
        let extended = self.scalar().extend(bits);
        if self.scalar().is_signed() { (extended as i64).into() } else { extended.into() }
    }
}

impl Qualifiers {
    pub const NONE: Self = Self { is_const: false, is_volatile: false };
    pub const CONST: Self = Self { is_const: true, is_volatile: false };

    pub fn union(self, other: Self) -> Self {
        Self { is_const: self.is_const || other.is_const, is_volatile: self.is_volatile || other.is_volatile }
    }

    pub fn without(self, other: Self) -> Self {
        Self {
            is_const: self.is_const && !other.is_const,
            is_volatile: self.is_volatile && !other.is_volatile,
        }
    }

    pub fn includes(self, other: Self) -> bool {
        self.union(other) == self
    }

    pub fn count(self) -> u8 {
        u8::from(self.is_const) + u8::from(self.is_volatile)
    }
}

impl<'a> Type<'a> {
    pub const ERROR: Self = Self::new(Kind::Error);
    pub const VOID: Self = Self::new(Kind::Void);
    pub const BOOL: Self = Self::of(Number::Bool);
    pub const INT: Self = Self::of(Number::Int);
    pub const LONG: Self = Self::of(Number::Long);
    pub const SIZE: Self = Self::of(Number::ULong);

    pub const fn new(kind: Kind<'a>) -> Self {
        Self { kind, cv: Qualifiers::NONE }
    }

    pub const fn of(number: Number) -> Self {
        Self::new(Kind::Number(number))
    }

    pub const fn of_class(class: ClassId) -> Self {
        Self::new(Kind::Class(class))
    }

    /// Adds qualifiers. A reference or a function has none of its own.
    pub fn with(self, cv: Qualifiers) -> Self {
        if self.referent().is_some() || self.signature().is_some() {
            self
        } else {
            Self { cv: self.cv.union(cv), ..self }
        }
    }

    pub fn unqualified(self) -> Self {
        Self::new(self.kind)
    }

    pub fn is_error(self) -> bool {
        self.kind == Kind::Error
    }

    pub fn is_void(self) -> bool {
        self.kind == Kind::Void
    }

    /// The format of a value that fits one register. A reference is held as a pointer.
    pub fn scalar(self) -> Option<Scalar> {
        match self.kind {
            Kind::Number(number) | Kind::Enum(_, number) => Some(number.scalar()),
            Kind::Null | Kind::Pointer(_) | Kind::Reference { .. } | Kind::MemberPointer(..) => {
                Some(Scalar::Ptr)
            }
            _ => None,
        }
    }

    /// Does a value of it live in memory rather than in a register?
    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Class(_) | Kind::Array(..))
    }

    pub fn class(self) -> Option<ClassId> {
        if let Kind::Class(class) = self.kind { Some(class) } else { None }
    }

    pub fn signature(self) -> Option<&'a Signature<'a>> {
        if let Kind::Function(signature) = self.kind { Some(signature) } else { None }
    }

    pub fn pointee(self) -> Option<Type<'a>> {
        if let Kind::Pointer(to) = self.kind { Some(*to) } else { None }
    }

    pub fn referent(self) -> Option<Type<'a>> {
        if let Kind::Reference { to, .. } = self.kind { Some(*to) } else { None }
    }

    pub fn without_reference(self) -> Self {
        self.referent().unwrap_or(self)
    }

    pub fn element(self) -> Option<Type<'a>> {
        if let Kind::Array(element, _) = self.kind { Some(element.with(self.cv)) } else { None }
    }

    /// What is left when every array dimension is removed.
    pub fn innermost_element(self) -> Type<'a> {
        std::iter::successors(Some(self), |ty| ty.element()).last().unwrap_or(self)
    }

    /// This type, then what it points to, refers to or is an array of, and so on.
    pub fn layers(self) -> impl Iterator<Item = Type<'a>> {
        std::iter::successors(Some(self), |ty| ty.pointee().or(ty.referent()).or(ty.element()))
    }

    /// How many types it is written with. A class counts as one.
    pub fn complexity(self) -> usize {
        let inner = |ty: Type| match ty.kind {
            Kind::Function(it) => it.params.iter().chain([&it.result]).map(|ty| ty.complexity()).sum(),
            Kind::MemberPointer(_, to) => to.complexity(),
            _ => 0,
        };
        self.layers().map(|ty| 1 + inner(ty)).sum()
    }

    pub fn has_auto(self) -> bool {
        self.layers().any(|ty| matches!(ty.kind, Kind::Auto | Kind::DecltypeAuto | Kind::Template(_)))
    }
}
