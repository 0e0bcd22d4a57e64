//! Scalar code for each active lane of a pack, for what vectors cannot do: scatters, atomics, 64-bit division.
//!
//! The vectors are put down in the mailbox, and the lanes picked up from there one at a time.

use minicuda_compiler::ir::{BinaryOp, Comparison, Op, Scalar, Type};

use super::strip::Strip;
use crate::jit::lanes::{Builder, Facts, LaneOp, Reg, Ty};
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
        let vectors: Vec<Reg> = vectors.iter().map(|&vector| self.build.float_bits(vector)).collect();
        let results = mailbox_row(vectors.len());
        let one_lane = |build: &mut Builder, lane: Reg| {
            let elements: Vec<Reg> =
                vectors.iter().enumerate().map(|(row, &vector)| element(build, row, vector, lane)).collect();
            if let Some(value) = body(build, &elements).filter(|_| result.is_some()) {
                let (memory, address) = build.cell(results, build.ty(value).element(), lane);
                build.pinned(LaneOp::Store(memory), Ty::Nothing, &[address[0], address[1], value]);
            }
        };
        let bits = self.build.mask_bits(mask);
        let any = self.build.compare_imm(Comparison::Ne, bits, 0);
        let some = self.build.only_if(any);
        for (row, &vector) in vectors.iter().enumerate() {
            if self.build.constant(vector).is_none() && self.build.unsplat(vector).is_none() {
                self.build.write_workspace(mailbox_row(row), vector);
            }
        }
        if let Some(known) = self.build.constant(bits) {
            for lane in (0..self.lanes as i64).filter(|lane| known >> lane & 1 == 1) {
                let lane = self.build.int(Ty::I32, lane);
                one_lane(self.build, lane);
            }
        } else {
            let active = self.build.each_bit(bits);
            one_lane(self.build, active.index);
            self.build.end_each_bit(active);
        }
        self.build.end_if(some);
        result.map(|ty| self.build.read_workspace(Ty::Vector(ty), ty.scalar(), results))
    }

    /// Like [`Self::each_lane`], with a second copy for a full mask, which needs no loop.
    pub fn each_lane_mostly_all(
        &mut self,
        mask: Reg,
        vectors: &[Reg],
        result: Option<Type>,
        body: impl Fn(&mut Builder, &[Reg]) -> Option<Reg>,
    ) -> Option<Reg> {
        let (full, partial) = (self.is_full(mask), self.build.label());
        if self.build.constant(full).is_some() || self.region.flow.loops.count() == 0 {
            return self.each_lane(mask, vectors, result, body);
        }
        self.build.unless(full, partial);
        let all = self.build.int(Ty::MASK, 1);
        let of_all = self.each_lane(all, vectors, result, &body);
        let join = self.build.otherwise(partial);
        let of_some = self.each_lane(mask, vectors, result, &body);
        self.build.rejoin(join, of_all.as_slice(), of_some.as_slice()).pop()
    }

    /// The masks of some packs as one `i32`, with a bit for each lane.
    pub fn mask_word(&mut self, packs: &[Reg]) -> Reg {
        let zero = self.build.int(Ty::I32, 0);
        packs.iter().enumerate().fold(zero, |bits, (index, &pack)| {
            let own = self.build.mask_bits(pack);
            let placed = self.build.binary_imm(BinaryOp::Shl, own, (index * self.lanes) as i64);
            self.build.or(bits, placed)
        })
    }

    pub fn is_full(&mut self, mask: Reg) -> Reg {
        let bits = self.build.mask_bits(mask);
        self.build.compare_imm(Comparison::Eq, bits, (1 << self.lanes) - 1)
    }

    /// 64-bit `/` and `%`. Such numbers are nearly always small indices, which can be divided as vectors.
    pub fn divide_wide(&mut self, op: BinaryOp, scalar: Scalar, a: Reg, b: Reg) -> Reg {
        let either = self.build.or(a, b);
        let large = self.build.label();
        let too_large = self.build.compare_imm(Comparison::Gt, either, i32::MAX.into());
        let any = self.build.any(too_large);
        self.build.forbid(any, large);
        let narrow = [a, b].map(|operand| self.build.convert(Scalar::U32, Scalar::U64, operand));
        let small = self.build.pure(Op::Binary(op, Scalar::S32), &narrow);
        let small = self.build.convert(Scalar::S64, Scalar::S32, small);
        if !self.build.is_targeted(large) {
            return small;
        }
        let join = self.build.otherwise(large);
        // Idle lanes are divided too, so that the result is what it would be for a pure instruction.
        let all = self.build.compare_imm(Comparison::Ge, either, 0);
        let exact = self.each_lane(all, &[a, b], Some(Type::I64), |build, lane| {
            Some(build.pure(Op::Binary(op, scalar), lane))
        });
        self.build.rejoin(join, &[small], exact.as_slice())[0]
    }
}

fn element(build: &mut Builder, row: usize, vector: Reg, lane: Reg) -> Reg {
    let ty = build.ty(vector).element();
    let known =
        build.constant(vector).or_else(|| build.program.element(vector, build.constant(lane)? as usize));
    known.map(|bits| build.int(Ty::Scalar(ty), bits as i64)).or(build.unsplat(vector)).unwrap_or_else(|| {
        let (memory, address) = build.cell(mailbox_row(row), ty, lane);
        let (value, facts): (Reg, Facts) =
            (build.pinned(LaneOp::Load(memory), Ty::Scalar(ty), &address), build.facts(vector));
        build.assume(value, facts);
        value
    })
}
