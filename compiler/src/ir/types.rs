//! The types of registers, the formats of data, and the address spaces.
//!
//! As in PTX, a register has only a size and a class, and each instruction says how it reads the bits:
//! `div.s32` and `div.u32` both take two `i32` registers. Narrow integers exist only in memory and in
//! conversions; a register holds them extended to 32 bits.

use strum::{Display, EnumIter, EnumString};

/// The type of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    Pred,
    I32,
    I64,
    F32,
    F64,
    /// A 64-bit generic address. The address alone tells which space it points into.
    Ptr,
}

impl Type {
    /// The format that keeps all the bits of such a register.
    pub fn scalar(self) -> Scalar {
        match self {
            Type::Pred => Scalar::Pred,
            Type::I32 => Scalar::U32,
            Type::I64 => Scalar::U64,
            Type::F32 => Scalar::F32,
            Type::F64 => Scalar::F64,
            Type::Ptr => Scalar::Ptr,
        }
    }

    /// Clears the bits that such a register does not have. Values travel as `u64`s in this form.
    #[inline]
    pub fn truncate(self, bits: u64) -> u64 {
        match self {
            Type::Pred => bits & 1,
            Type::I32 | Type::F32 => bits & 0xffff_ffff,
            Type::I64 | Type::F64 | Type::Ptr => bits,
        }
    }
}

/// How an instruction reads or writes its data: the suffix of its mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    /// In memory, one byte: stored as 0 or 1, and true when loaded unless it is 0.
    Pred,
    S8,
    U8,
    S16,
    U16,
    S32,
    U32,
    S64,
    U64,
    F32,
    F64,
    Ptr,
}

impl Scalar {
    /// The unsigned format of 1, 2, 4 or 8 bytes.
    pub(crate) fn unsigned(size: u32) -> Self {
        [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64][size.ilog2() as usize]
    }

    #[inline]
    pub fn register(self) -> Type {
        use Scalar::*;
        match self {
            Pred => Type::Pred,
            S8 | U8 | S16 | U16 | S32 | U32 => Type::I32,
            S64 | U64 => Type::I64,
            F32 => Type::F32,
            F64 => Type::F64,
            Ptr => Type::Ptr,
        }
    }

    /// Bytes in memory.
    #[inline]
    pub fn size(self) -> u32 {
        use Scalar::*;
        match self {
            Pred | S8 | U8 => 1,
            S16 | U16 => 2,
            S32 | U32 | F32 => 4,
            S64 | U64 | F64 | Ptr => 8,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.size() * 8
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.register(), Type::I32 | Type::I64)
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::S8 | Scalar::S16 | Scalar::S32 | Scalar::S64)
    }

    /// Extends the low `self.size()` bytes of `bits` to 64 bits, by sign if the format has one.
    #[inline]
    pub fn extend(self, bits: u64) -> u64 {
        let unused = 64 - self.bits();
        if self.is_signed() { ((bits << unused) as i64 >> unused) as u64 } else { bits << unused >> unused }
    }

    /// The register that results from loading the low `self.size()` bytes of `bits`.
    #[inline]
    pub fn loaded(self, bits: u64) -> u64 {
        match self {
            Scalar::Pred => u64::from(bits as u8 != 0),
            _ => self.register().truncate(self.extend(bits)),
        }
    }
}

/// Where a memory instruction's address points. An address in another space than the one named is a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    /// Not known until the instruction runs.
    Generic,
    Global,
    Shared,
    Local,
    /// `__constant__` variables and literals: a part of global memory that no kernel changes.
    Const,
    /// The kernel's arguments, read-only.
    Param,
}

/// A constant operand. `bits` is always in the form of [`Type::truncate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Const {
    pub ty: Type,
    pub bits: u64,
}

impl Const {
    pub fn new(ty: Type, bits: u64) -> Self {
        Self { ty, bits: ty.truncate(bits) }
    }

    /// An integer constant's value, read as signed.
    pub fn signed(self) -> i64 {
        if self.ty == Type::I32 { i64::from(self.bits as i32) } else { self.bits as i64 }
    }
}
