//! Bit-fields, spelt as shifts and masks on the integer around them.
//!
//! A bit-field lies inside one aligned *unit* of its declared type. Reading it loads the unit and extracts the
//! bits, and writing it is an update of the unit, so later stages need to know almost nothing about them.

use crate::ir::{BinaryOp, Op};
use crate::sema::Sema;
use crate::sema::tree::{Bits, Category, Expr, ExprKind};
use crate::sema::types::{Kind, Number, Type};
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Sema<'a> {
    /// Checks the `3` of `unsigned kind : 3`.
    pub fn bit_width(&mut self, ty: Type<'a>, width: &ast::Expr<'a>, is_named: bool) -> Option<u32> {
        let value = self.expression(width);
        let bits = self.constant_integer(value, "the width of a bit-field")?;
        let allowed = i128::from(is_named)..=i128::from(self.program.size_of(ty) * 8);
        let problem = match ty.kind {
            Kind::Number(number) | Kind::Enum(_, number) if number.is_integer() => {
                if allowed.contains(&bits) {
                    return Some(bits as u32);
                }
                format!("this bit-field's width must be from {} to {}", allowed.start(), allowed.end())
            }
            _ => format!("a bit-field must be an integer, but this is `{}`", self.spell(ty)),
        };
        self.error("bad-declaration", width.span, problem);
        None
    }

    /// The bit-field of type `ty` whose unit is `offset` bytes into `object`.
    pub fn bit_field(&self, object: Expr<'a>, offset: u64, bits: Bits, ty: Type<'a>, span: Span) -> Expr<'a> {
        let unit = self.node(ExprKind::Field(object, offset), self.unit_type(ty), object.category, span);
        self.node(ExprKind::BitField(unit, bits), ty, object.category, span)
    }

    /// The value of a bit-field of type `ty`, from that of its unit. A narrow one is promoted to `int`.
    pub fn extract_bits(&self, unit: Expr<'a>, bits: Bits, ty: Type<'a>) -> Expr<'a> {
        let is_signed = match ty.kind {
            Kind::Enum(id, _) => self.program.enums[id].is_signed,
            _ => ty.scalar().is_some_and(|scalar| scalar.is_signed()),
        };
        let (number, size) = self.register_for(ty, is_signed);
        let at_top = self.bitwise(BinaryOp::Shl, number, unit, (size - bits.shift - bits.width).into());
        let value = self.bitwise(BinaryOp::Shr, number, at_top, (size - bits.width).into());
        let is_promoted = bits.width < 32 && matches!(ty.kind, Kind::Number(number) if number > Number::Int);
        self.convert_scalar(value, if is_promoted { Type::INT } else { ty })
    }

    /// A unit that holds `value` as a bit-field, and zeros elsewhere.
    pub fn position_bits(&self, value: Expr<'a>, bits: Bits) -> Expr<'a> {
        if value.is_error() {
            return value;
        }
        let (number, _) = self.register_for(value.ty, false);
        let shifted = self.bitwise(BinaryOp::Shl, number, value, bits.shift.into());
        let masked = self.bitwise(BinaryOp::And, number, shifted, mask(bits));
        self.convert_scalar(masked, self.unit_type(value.ty.unqualified()))
    }

    /// Stores `value`, in which `Old` is the whole unit, and gives what the bit-field holds before or after.
    pub fn update_bits(
        &self,
        unit: Expr<'a>,
        bits: Bits,
        operand: Expr<'a>,
        value: Expr<'a>,
        gives_old: bool,
    ) -> Expr<'a> {
        if value.is_error() {
            return value;
        }
        let (ty, span) = (value.ty, unit.span);
        let (number, size) = self.register_for(ty, false);
        let others = ((1 << size) - 1) & !mask(bits);
        let kept = self.bitwise(BinaryOp::And, number, self.old_unit(unit), others);
        let placed = self.convert_scalar(self.position_bits(value, bits), kept.ty);
        let merged = self.op(Op::Binary(BinaryOp::Or, number.scalar()), &[kept, placed], kept.ty, span);
        let value = self.convert_scalar(merged, unit.ty);
        let category = if gives_old { Category::Prvalue } else { Category::Lvalue };
        let update =
            self.node(ExprKind::Update { place: unit, operand, value, gives_old }, unit.ty, category, span);
        self.extract_bits(self.value(update), bits, ty)
    }

    pub fn assign_bits(&self, unit: Expr<'a>, bits: Bits, value: Expr<'a>) -> Expr<'a> {
        self.update_bits(unit, bits, value, self.prvalue(ExprKind::Operand, value.ty, value.span), false)
    }

    pub fn old_unit(&self, unit: Expr<'a>) -> Expr<'a> {
        self.prvalue(ExprKind::Old, unit.ty.unqualified(), unit.span)
    }

    fn unit_type(&self, ty: Type<'a>) -> Type<'a> {
        let number = match self.program.size_of(ty) {
            1 => Number::UChar,
            2 => Number::UShort,
            4 => Number::UInt,
            _ => Number::ULong,
        };
        Type::of(number).with(ty.cv)
    }

    /// The type in which a unit of `ty` is worked on, and its number of bits.
    fn register_for(&self, ty: Type<'a>, is_signed: bool) -> (Number, u32) {
        match (self.program.size_of(ty), is_signed) {
            (8, true) => (Number::Long, 64),
            (8, false) => (Number::ULong, 64),
            (_, true) => (Number::Int, 32),
            (_, false) => (Number::UInt, 32),
        }
    }

    fn bitwise(&self, op: BinaryOp, number: Number, value: Expr<'a>, constant: i128) -> Expr<'a> {
        let ty = Type::of(number);
        let second =
            self.integer(constant, if op == BinaryOp::And { number } else { Number::UInt }, value.span);
        self.op(Op::Binary(op, number.scalar()), &[self.convert_scalar(value, ty), second], ty, value.span)
    }
}

fn mask(bits: Bits) -> i128 {
    ((1 << bits.width) - 1) << bits.shift
}
