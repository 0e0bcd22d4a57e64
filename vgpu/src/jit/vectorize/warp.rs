//! Warp operations. A strip that has any holds whole warps, so a vote is bit arithmetic on its masks and a
//! shuffle permutes its vectors.

use minicuda_compiler::ir::{BinaryOp, Comparison, Inst, Op, Scalar, ShuffleMode, Type, UnaryOp, VoteMode};

use super::affine::{Lanes, Packs};
use super::strip::{Mask, Strip};
use crate::jit::lanes::{Reg, Ty};
use BinaryOp::*;

impl Strip<'_, '_> {
    pub fn collective(&mut self, inst: &Inst, mask: &Mask) -> Option<Lanes> {
        let args = self.operands(&inst.args);
        match inst.op {
            Op::ActiveMask => Some(self.warp_bits(mask)),
            Op::Vote(mode) => Some(self.vote(mode, &args[0], &args[1], mask)),
            Op::Shuffle(mode, _) => Some(self.shuffle(mode, &args, mask)),
            // Each instruction finishes for the whole strip before the next, which is all that a sync asks.
            _ => None,
        }
    }

    fn warp_size(&self) -> i64 {
        self.setting.launch.profile.warp_size.into()
    }

    fn packs_per_warp(&self) -> usize {
        self.warp_size() as usize / self.lanes
    }

    /// In each lane, its warp's part of `mask` as a 64-bit number.
    fn warp_bits(&mut self, mask: &Mask) -> Lanes {
        let (lanes, per_warp) = (self.lanes, self.packs_per_warp());
        let of_warp = |packs: &[Reg]| {
            let zero = self.build.int(Ty::I64, 0);
            let bits = packs.iter().enumerate().fold(zero, |bits, (index, &pack)| {
                let own = self.build.mask_bits(pack);
                let own = self.build.convert(Scalar::U64, Scalar::U32, own);
                let placed = self.build.binary_imm(Shl, own, (index * lanes) as i64);
                self.build.or(bits, placed)
            });
            std::iter::repeat_n(bits, per_warp)
        };
        let bits = mask.packs.chunks(per_warp).flat_map(of_warp).collect();
        self.per_pack(bits)
    }

    fn vote(&mut self, mode: VoteMode, pred: &Lanes, members: &Lanes, mask: &Mask) -> Lanes {
        let voters = self.narrow(mask, pred, mode != VoteMode::All);
        let bits = self.warp_bits(&voters);
        let counted = self.binary(And, Scalar::U64, &bits, members);
        let zero = self.int(Type::I64, 0);
        match mode {
            VoteMode::Ballot => counted,
            VoteMode::Any => self.compare(Comparison::Ne, Scalar::U64, &counted, &zero),
            VoteMode::All => self.compare(Comparison::Eq, Scalar::U64, &counted, &zero),
        }
    }

    fn compare(&mut self, how: Comparison, scalar: Scalar, a: &Lanes, b: &Lanes) -> Lanes {
        self.pure(Op::Compare(how, scalar), &[a.clone(), b.clone()])
    }

    fn shuffle(&mut self, mode: ShuffleMode, args: &[Lanes], mask: &Mask) -> Lanes {
        let source = self.source_lane(mode, &args[1], &args[2]);
        let values = self.vectors(&args[0]);
        let sources = self.vectors(&source);
        let is_member = self.is_member(&source, &args[3]);
        let zero = self.build.int_like(values[0], 0);
        let offered: Packs = values
            .iter()
            .zip(&mask.packs)
            .map(|(&value, &active)| self.build.select(active, value, zero))
            .collect();
        let per_warp = self.packs_per_warp();
        let read = |pack: usize| {
            let picked = self.pick_from_warp(&offered[pack - pack % per_warp..][..per_warp], sources[pack]);
            self.build.select(is_member[pack], picked, zero)
        };
        Lanes::Vectors((0..offered.len()).map(read).collect())
    }

    /// [`eval::shuffle_source`](minicuda_compiler::ir::eval::shuffle_source) for every lane. With the usual
    /// constant operands, all of this folds to a table.
    fn source_lane(&mut self, mode: ShuffleMode, operand: &Lanes, width: &Lanes) -> Lanes {
        const U32: Scalar = Scalar::U32;
        let lane = self.lane_index();
        let last_of_warp = self.warp_size() - 1;
        let operand = self.binary_imm(And, U32, operand, last_of_warp);
        let within = self.binary_imm(Sub, U32, width, 1);
        let within = self.binary_imm(And, U32, &within, last_of_warp);
        let group = self.pure(Op::Unary(UnaryOp::Not, U32), std::slice::from_ref(&within));
        let first = self.binary(And, U32, &lane, &group);
        let last = self.binary(Or, U32, &lane, &within);
        let (step, how, limit) = match mode {
            ShuffleMode::Idx => {
                let index = self.binary(And, U32, &operand, &within);
                return self.binary(Or, U32, &first, &index);
            }
            ShuffleMode::Up => (Sub, Comparison::Ge, first),
            ShuffleMode::Down => (Add, Comparison::Le, last),
            ShuffleMode::Bfly => (Xor, Comparison::Le, last),
        };
        let wanted = self.binary(step, U32, &lane, &operand);
        let exists = self.compare(how, Scalar::S32, &wanted, &limit);
        self.pure(Op::Select(Type::I32), &[wanted, lane, exists])
    }

    /// Lanes with different masks may run one instruction together, yet are separate exchanges.
    fn is_member(&mut self, lane: &Lanes, members: &Lanes) -> Packs {
        let is_member = if self.scalars(members).is_some() {
            self.int(Type::Pred, 1)
        } else {
            let scalar = if self.warp_size() > 32 { Scalar::U64 } else { Scalar::U32 };
            let members = self.convert(scalar, Scalar::U64, members);
            let lowered = self.binary(Shr, scalar, &members, lane);
            let bit = self.binary_imm(And, scalar, &lowered, 1);
            let zero = self.int(scalar.register(), 0);
            self.compare(Comparison::Ne, scalar, &bit, &zero)
        };
        self.vectors(&is_member)
    }

    /// Permutes each pack that some lane may read, and keeps for each lane the one that it does.
    fn pick_from_warp(&mut self, warp: &[Reg], sources: Reg) -> Reg {
        let source_packs = self.build.binary_imm(Shr, sources, self.lanes.ilog2().into());
        let mut picked = None;
        for (pack, &values) in warp.iter().enumerate() {
            let from_here = self.build.compare_imm(Comparison::Eq, source_packs, pack as i64);
            if self.build.constant(from_here) != Some(0) {
                let moved = self.build.permute(values, sources);
                picked = Some(picked.map_or(moved, |others| self.build.select(from_here, moved, others)));
            }
        }
        picked.expect("every source lane is in the warp")
    }
}
