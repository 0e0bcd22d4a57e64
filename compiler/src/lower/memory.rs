//! Slots, addresses, loads and stores.
//!
//! A GPU faults on a misaligned access, so every address carries what is known of its alignment. A member of a
//! packed struct that may be misaligned is copied as bytes, by way of a slot that is aligned.

use super::Lowering;
use crate::diagnostic::Diagnostic;
use crate::ir::{Access, BinaryOp, Comparison, Op, Operand, Scalar, Slot, Space, Terminator};
use crate::sema::tree::{Expr, ExprKind};
use crate::sema::types::Type;
use crate::source::Span;

/// An address, and what it is known to be a multiple of. Inside a packed struct that is less than usual.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: Operand,
    pub align: u32,
}

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn add_slot(&mut self, name: &str, ty: Type<'a>, align: u32, span: Span) -> Operand {
        let size = u32::try_from(self.program.size_of(ty)).unwrap_or_else(|_| {
            let message = "this object is too large for a thread's local memory";
            self.unit.diagnostics.push(Diagnostic::error("too-large", span, message));
            1
        });
        Operand::Slot(self.func.slots.push(Slot { name: name.into(), size, align, loc: self.unit.loc(span) }))
    }

    /// A new slot, as a place.
    pub(super) fn add_local(&mut self, name: &str, ty: Type<'a>, align: u32, span: Span) -> Place {
        Place { address: self.add_slot(name, ty, align, span), align }
    }

    /// An address that has its type's usual alignment.
    pub(super) fn aligned(&self, address: Operand, ty: Type<'a>) -> Place {
        Place { address, align: self.program.align_of(ty) }
    }

    /// A pointer is trusted to be aligned, but an element of an array in a packed struct is known not to be.
    pub(super) fn alignment(&self, place: Expr<'a>) -> u32 {
        let mut align = self.program.align_of(place.ty);
        let mut part = place;
        loop {
            part = match part.kind {
                ExprKind::Deref(inner) | ExprKind::Op(Op::PtrAdd, &[inner, _]) => inner,
                ExprKind::AddressOf(array)
                    if array.ty.element().is_some_and(|element| Some(element) == part.ty.pointee()) =>
                {
                    array
                }
                ExprKind::Field(object, offset) => {
                    align = common_alignment(align.min(self.program.align_of(object.ty)), offset);
                    object
                }
                _ => return align,
            };
        }
    }

    pub(super) fn offset(&mut self, place: Place, offset: u64, span: Span) -> Place {
        if offset == 0 {
            return place;
        }
        let address = self.compute(Op::PtrAdd, &[place.address, Operand::i64(offset as i64)], span);
        Place { address, align: common_alignment(place.align, offset) }
    }

    pub(super) fn load(&mut self, mut place: Place, ty: Type<'a>, span: Span) -> Operand {
        let access = access(ty);
        if place.align < access.size() {
            let bounce = self.add_local("aligned", ty, access.size(), span);
            self.copy(bounce, place, Operand::i64(access.size().into()), span);
            place = bounce;
        }
        self.compute(Op::Load(access), &[place.address], span)
    }

    pub(super) fn store(&mut self, place: Place, ty: Type<'a>, value: Operand, span: Span) {
        let access = access(ty);
        if place.align >= access.size() {
            self.emit(Op::Store(access), &[place.address, value], span);
            return;
        }
        let bounce = self.add_local("aligned", ty, access.size(), span);
        self.store(bounce, ty, value, span);
        self.copy(place, bounce, Operand::i64(access.size().into()), span);
    }

    pub(super) fn copy(&mut self, to: Place, from: Place, size: Operand, span: Span) {
        let op = Op::Copy { to: Space::Generic, from: Space::Generic, align: to.align.min(from.align) };
        if size != Operand::i64(0) {
            self.emit(op, &[to.address, from.address, size], span);
        }
    }

    /// A loop that gives `visit` the offset of each `element` in an `array`.
    pub(super) fn each_element(
        &mut self,
        array: Type<'a>,
        element: Type<'a>,
        span: Span,
        visit: impl FnOnce(&mut Self, Operand),
    ) {
        let [size, stride] = [array, element].map(|ty| Operand::i64(self.program.size_of(ty) as i64));
        let counter = self.add_local("offset", Type::LONG, 8, span);
        self.store(counter, Type::LONG, Operand::i64(0), span);
        let [test, body, after] = self.add_blocks();
        self.fall_into(test, span);
        let offset = self.load(counter, Type::LONG, span);
        let has_more = self.compute(Op::Compare(Comparison::Lt, Scalar::S64), &[offset, size], span);
        self.terminate(Terminator::branch(has_more, body, after), span);
        self.block = body;
        visit(self, offset);
        let next = self.compute(Op::Binary(BinaryOp::Add, Scalar::S64), &[offset, stride], span);
        self.store(counter, Type::LONG, next, span);
        self.terminate(Terminator::Jump(test), span);
        self.block = after;
    }

    pub(super) fn element_at(&mut self, array: Place, offset: Operand, ty: Type<'a>, span: Span) -> Place {
        let address = self.compute(Op::PtrAdd, &[array.address, offset], span);
        Place { address, align: array.align.min(self.program.align_of(ty)) }
    }
}

fn access(ty: Type) -> Access {
    Access { volatile: ty.cv.is_volatile, ..Access::plain(Space::Generic, ty.scalar().unwrap_or(Scalar::U8)) }
}

fn common_alignment(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}
