//! Scalar code for each active lane of a pack, for what vectors cannot do: scatters, atomics, 64-bit division.
//!
//! The vectors are put down in the mailbox, and the lanes picked up from there one at a time.

use minicuda_compiler::ir::{BinaryOp, Comparison, Op, Scalar, Type};

use super::strip::Strip;
use crate::jit::lanes::{Builder, Facts, LaneOp, Memory, Reg, Ty};
use crate::jit::workspace::mailbox_row;

impl Strip<'_, '_> {
    /// Runs `body` on each active lane's elements of `vectors`, floats as their bits, in lane order. If a
    /// `result` type is given, gathers what `body` gives into a vector.
    pub fn each_lane(
        &mut self,
        mask: Reg,
        vectors: &[Reg],
        result: Option<Type>,
        body: impl Fn(&mut Builder, &[Reg]) -> Option<Reg>,
    ) -> Option<Reg> {
        let vectors: Vec<Reg> = vectors.iter().map(|&vector| self.b.float_bits(vector)).collect();
        let results = mailbox_row(vectors.len());
        let one_lane = |b: &mut Builder, lane: Reg| {
            let elements: Vec<Reg> =
                vectors.iter().enumerate().map(|(row, &vector)| element(b, row, vector, lane)).collect();
            if let Some(value) = body(b, &elements).filter(|_| result.is_some()) {
                let (memory, address) = cell(b, results, b.ty(value).element(), lane);
                b.pinned(LaneOp::Store(memory), Ty::Nothing, &[address[0], address[1], value]);
            }
        };
        let bits = self.b.mask_bits(mask);
        let any = self.b.compare_imm(Comparison::Ne, bits, 0);
        let some = self.b.only_if(any);
        for (row, &vector) in vectors.iter().enumerate() {
            if self.b.constant(vector).is_none() && self.b.unsplat(vector).is_none() {
                self.b.write_workspace(mailbox_row(row), vector);
            }
        }
        if let Some(known) = self.b.constant(bits) {
            for lane in (0..self.lanes as i64).filter(|lane| known >> lane & 1 == 1) {
                let lane = self.b.int(Ty::I32, lane);
                one_lane(self.b, lane);
            }
        } else {
            let (header, remaining) = self.b.open_loop(&[bits]);
            let lane = self.b.lowest_bit(remaining[0]);
            one_lane(self.b, lane);
            let below = self.b.binary_imm(BinaryOp::Add, remaining[0], -1);
            let rest = self.b.and(remaining[0], below);
            let more = self.b.compare_imm(Comparison::Ne, rest, 0);
            self.b.repeat_while(more, header, &[rest]);
        }
        self.b.end_if(some);
        result.map(|ty| self.b.read_workspace(Ty::Vector(ty), ty.scalar(), results))
    }

    pub fn is_full(&mut self, mask: Reg) -> Reg {
        let bits = self.b.mask_bits(mask);
        self.b.compare_imm(Comparison::Eq, bits, (1 << self.lanes) - 1)
    }

    /// 64-bit `/` and `%`. Such numbers are nearly always small indices, which can be divided as vectors.
    pub fn divide_wide(&mut self, op: BinaryOp, scalar: Scalar, a: Reg, b: Reg) -> Reg {
        let (either, large) = (self.b.or(a, b), self.b.label());
        let too_large = self.b.compare_imm(Comparison::Gt, either, i32::MAX.into());
        let any = self.b.any(too_large);
        self.b.forbid(any, large);
        let narrow = [a, b].map(|operand| self.b.convert(Scalar::U32, Scalar::U64, operand));
        let small = self.b.pure(Op::Binary(op, Scalar::S32), &narrow);
        let small = self.b.convert(Scalar::S64, Scalar::S32, small);
        if !self.b.is_targeted(large) {
            return small;
        }
        let join = self.b.otherwise(large);
        // Idle lanes are divided too, so that the result is what it would be for a pure instruction.
        let all = self.b.compare_imm(Comparison::Ge, either, 0);
        let exact = self
            .each_lane(all, &[a, b], Some(Type::I64), |b, lane| Some(b.pure(Op::Binary(op, scalar), lane)));
        self.b.rejoin(join, &[small], exact.as_slice())[0]
    }
}

fn element(b: &mut Builder, row: usize, vector: Reg, lane: Reg) -> Reg {
    let ty = b.ty(vector).element();
    let known = b.constant(vector).or_else(|| b.program.element(vector, b.constant(lane)? as usize));
    known.map(|bits| b.int(Ty::Scalar(ty), bits as i64)).or(b.unsplat(vector)).unwrap_or_else(|| {
        let (memory, address) = cell(b, mailbox_row(row), ty, lane);
        let (value, facts): (Reg, Facts) =
            (b.pinned(LaneOp::Load(memory), Ty::Scalar(ty), &address), b.facts(vector));
        b.assume(value, facts);
        value
    })
}

fn cell(b: &mut Builder, row: i32, ty: Type, lane: Reg) -> (Memory, [Reg; 2]) {
    let lane = b.convert(Scalar::U64, Scalar::U32, lane);
    let index = b.binary_imm(BinaryOp::Mul, lane, ty.scalar().size().into());
    (Memory { scalar: ty.scalar(), offset: row }, [b.workspace(), index])
}
