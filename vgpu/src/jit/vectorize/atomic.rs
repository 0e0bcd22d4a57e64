//! Atomics. One host thread runs a whole block, so in shared memory a plain load and store will do.

use minicuda_compiler::ir::{Access, AtomicOp, BinaryOp, Comparison, Inst, Op, Scalar, Space, Type};

use super::address::Places;
use super::affine::Packs;
use super::strip::{Mask, Results, Strip};
use crate::jit::lanes::{Builder, LaneOp, Memory, Reg, Ty};

impl Strip<'_, '_> {
    pub fn atomic(
        &mut self,
        op: AtomicOp,
        space: Space,
        scalar: Scalar,
        inst: &Inst,
        mask: &Mask,
    ) -> Results {
        if space != Space::Shared || scalar.size() < 4 || matches!(op, AtomicOp::Inc | AtomicOp::Dec) {
            return self.request(inst, mask);
        }
        let query = self.query(Access::plain(space, scalar), mask);
        let operands: Vec<Packs> =
            self.operands(&inst.args[1..]).iter().map(|operand| self.vectors(operand)).collect();
        let places = self.locate(space, inst.args[0], query);
        let word = if scalar.size() == 8 { Scalar::U64 } else { Scalar::U32 };
        let wanted = self.used.contains(&inst.results[0].into()).then_some(word.register());
        let update_pack = |pack: usize| {
            let (base, indices, scale) = match &places {
                Places::Indexed(places) => (places[pack].base, places[pack].indices, query.size),
                Places::Patterned(patterns) => {
                    let pattern = &patterns[pack];
                    (
                        self.build.add(pattern.base, pattern.index),
                        self.build.table(Type::I32, |lane| pattern.offsets[lane] as u64),
                        1,
                    )
                }
            };
            let vectors: Vec<Reg> =
                std::iter::once(indices).chain(operands.iter().map(|operand| operand[pack])).collect();
            self.each_lane_mostly_all(mask.packs[pack], &vectors, wanted, |build, lane| {
                let index = build.convert(Scalar::S64, Scalar::S32, lane[0]);
                let index = build.binary_imm(BinaryOp::Mul, index, scale);
                let memory = Memory { scalar: word, offset: 0 };
                let old = build.pinned(LaneOp::Load(memory), Ty::Scalar(word.register()), &[base, index]);
                let new = updated(build, op, scalar, old, &lane[1..]);
                build.pinned(LaneOp::Store(memory), Ty::Nothing, &[base, index, new]);
                Some(old)
            })
        };
        let old: Vec<Option<Reg>> = (0..mask.packs.len()).map(update_pack).collect();
        let typed = |bits: Option<Reg>| Some(self.build.bitcast(scalar.register(), bits?));
        let old: Option<Packs> = old.into_iter().map(typed).collect();
        self.with_slow_path(query.slow, inst, mask, old.into_iter().collect())
    }
}

/// Floats come and go as their bits.
fn updated(build: &mut Builder, op: AtomicOp, scalar: Scalar, old: Reg, operands: &[Reg]) -> Reg {
    let op = match op {
        AtomicOp::Add => BinaryOp::Add,
        AtomicOp::Min => BinaryOp::Min,
        AtomicOp::Max => BinaryOp::Max,
        AtomicOp::And => BinaryOp::And,
        AtomicOp::Or => BinaryOp::Or,
        AtomicOp::Xor => BinaryOp::Xor,
        AtomicOp::Exch => return operands[0],
        AtomicOp::Cas => {
            let matches = build.compare(Comparison::Eq, old, operands[0]);
            return build.select(matches, operands[1], old);
        }
        AtomicOp::Inc | AtomicOp::Dec => unreachable!("these are left to the runtime"),
    };
    if !scalar.is_float() {
        return build.pure(Op::Binary(op, scalar), &[old, operands[0]]);
    }
    let numbers = [old, operands[0]].map(|bits| {
        let vector = build.splat(bits);
        build.bitcast(scalar.register(), vector)
    });
    let result = build.pure(Op::Binary(op, scalar), &numbers);
    let bits = build.float_bits(result);
    build.first_lane(bits)
}
