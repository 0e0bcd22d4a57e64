//! How SIMT values look in the lane IR and in its memory, and plain accesses to the workspace.

use minicuda_compiler::ir::{BinaryOp, Comparison, Scalar, Type};

use crate::jit::lanes::{Builder, LaneOp, Memory, Reg, Ty};

impl Builder {
    pub(super) fn read_workspace(&mut self, ty: Ty, scalar: Scalar, offset: i32) -> Reg {
        let workspace = self.workspace();
        let zero = self.int(Ty::I64, 0);
        self.pinned(LaneOp::Load(Memory { scalar, offset }), ty, &[workspace, zero])
    }

    /// One number as a uniform value: a scalar, or for a float a vector of copies.
    pub(super) fn read_uniform(&mut self, scalar: Scalar, offset: i32) -> Reg {
        let workspace = self.workspace();
        let zero = self.int(Ty::I64, 0);
        let value = self.load_one(Memory { scalar: stored_as(scalar), offset }, workspace, zero);
        self.as_loaded(scalar, value)
    }

    /// Stores a scalar or a vector in its own format; a predicate as a 32-bit 0 or 1.
    pub(super) fn write_workspace(&mut self, offset: i32, value: Reg) {
        let workspace = self.workspace();
        let zero = self.int(Ty::I64, 0);
        let value = self.as_number(value);
        let memory = Memory { scalar: self.ty(value).element().scalar(), offset };
        self.pinned(LaneOp::Store(memory), Ty::Nothing, &[workspace, zero, value]);
    }

    /// Where a lane's element is in the row of the workspace that starts at `row`.
    pub(super) fn cell(&mut self, row: i32, ty: Type, lane: Reg) -> (Memory, [Reg; 2]) {
        let lane = self.convert(Scalar::U64, Scalar::U32, lane);
        let index = self.binary_imm(BinaryOp::Mul, lane, ty.scalar().size().into());
        (Memory { scalar: ty.scalar(), offset: row }, [self.workspace(), index])
    }

    /// A predicate as the integer 0 or 1; anything else as it is.
    pub(super) fn as_number(&mut self, value: Reg) -> Reg {
        if self.ty(value).element() != Type::Pred {
            return value;
        }
        let [one, zero] = [1, 0].map(|number| self.int(self.ty(value).with(Type::I32), number));
        self.select(value, one, zero)
    }

    /// Undoes [`Self::as_number`] if `scalar` is a predicate.
    pub(super) fn as_loaded(&mut self, scalar: Scalar, value: Reg) -> Reg {
        if scalar == Scalar::Pred { self.compare_imm(Comparison::Ne, value, 0) } else { value }
    }
}

/// How a value is kept in the workspace: see [`Builder::as_number`].
pub fn saved_as(ty: Type) -> Scalar {
    if ty == Type::Pred { Scalar::U32 } else { element_of(ty).scalar() }
}

/// The lane IR's memory has neither predicates nor pointers.
pub fn stored_as(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Pred => Scalar::U8,
        Scalar::Ptr => Scalar::U64,
        _ => scalar,
    }
}

/// The lane IR's type for a SIMT register type.
pub fn element_of(ty: Type) -> Type {
    if ty == Type::Ptr { Type::I64 } else { ty }
}
