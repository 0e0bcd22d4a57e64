//! The instructions that threads run together. Our lane masks have 64 bits, and PTX's have 32.
//!
//! Before `sm_30` there are no `.sync` forms and no need for them, since a warp always runs in step.

use super::registers::Class;
use super::writer::Writer;
use crate::ir::{Inst, Operand, Reduction, ShuffleMode, VoteMode};

impl Writer<'_, '_> {
    pub fn barrier_reduce(&mut self, reduction: Reduction, inst: &Inst) {
        let ty = if reduction == Reduction::Popc { "u32" } else { "pred" };
        let pred = self.register(inst.args[0]);
        self.finish(&format!("bar.red.{reduction}.{ty}"), &format!("0, {pred}"), inst);
    }

    pub fn sync_warp(&mut self, inst: &Inst) {
        if self.unit.sm < 30 {
            // All that is left of it is to order the lanes' accesses.
            return self.emit("membar.cta");
        }
        let mask = self.lane_mask(inst.args[0]);
        self.emit(format!("bar.warp.sync {mask}"));
    }

    pub fn shuffle(&mut self, mode: ShuffleMode, inst: &Inst) {
        self.require(30, "warp shuffles");
        let (value, lane) = (self.register(inst.args[0]), self.operand(inst.args[1]));
        let (bounds, mask) = (self.shuffle_bounds(mode, inst.args[2]), self.lane_mask(inst.args[3]));
        self.finish(&format!("shfl.sync.{mode}.b32"), &format!("{value}, {lane}, {bounds}, {mask}"), inst);
    }

    /// PTX packs two things in place of `width`. Bits 8 to 12 say which bits of a lane's number name its group.
    /// Bits 0 to 4 are the furthest lane of the group that may be read: the first for `up`, else the last.
    fn shuffle_bounds(&mut self, mode: ShuffleMode, width: Operand) -> String {
        let furthest = if mode == ShuffleMode::Up { 0 } else { 31 };
        if let Some(width) = width.as_const() {
            return format!("{:#x}", ((32 - width.signed()) & 31) << 8 | furthest);
        }
        let width = self.operand(width);
        let group = self.compute(Class::B32, "sub.s32", &format!("32, {width}"));
        self.compute(Class::B32, "bfi.b32", &format!("{group}, {furthest}, 8, 5"))
    }

    pub fn vote(&mut self, mode: VoteMode, inst: &Inst) {
        let (pred, mask) = (self.register(inst.args[0]), self.lane_mask(inst.args[1]));
        if self.unit.sm < 30 {
            self.vote_in_step(mode, &pred, &mask, inst);
        } else if mode == VoteMode::Ballot {
            let lanes = self.compute(Class::B32, "vote.sync.ballot.b32", &format!("{pred}, {mask}"));
            self.finish("cvt.u64.u32", &lanes, inst);
        } else {
            self.finish(&format!("vote.sync.{mode}.pred"), &format!("{pred}, {mask}"), inst);
        }
    }

    /// The old `vote` has no mask, so we apply it to a ballot. For `all`, that counts the lanes against.
    fn vote_in_step(&mut self, mode: VoteMode, pred: &str, mask: &str, inst: &Inst) {
        let not = if mode == VoteMode::All { "!" } else { "" };
        let ballot = self.compute(Class::B32, "vote.ballot.b32", &format!("{not}{pred}"));
        let lanes = self.compute(Class::B32, "and.b32", &format!("{ballot}, {mask}"));
        match mode {
            VoteMode::Ballot => self.finish("cvt.u64.u32", &lanes, inst),
            VoteMode::Any => self.finish("setp.ne.u32", &format!("{lanes}, 0"), inst),
            VoteMode::All => self.finish("setp.eq.u32", &format!("{lanes}, 0"), inst),
        }
    }

    pub fn active_mask(&mut self, inst: &Inst) {
        let lanes = self.registers.fresh(Class::B32);
        self.emit(match self.unit.sm {
            ..30 => format!("vote.ballot.b32 {lanes}, 1"),
            _ => format!("activemask.b32 {lanes}"),
        });
        self.finish("cvt.u64.u32", &lanes, inst);
    }

    fn lane_mask(&mut self, mask: Operand) -> String {
        if let Some(mask) = mask.as_const() {
            return format!("{:#x}", mask.bits as u32);
        }
        let wide = self.operand(mask);
        self.compute(Class::B32, "cvt.u32.u64", &wide)
    }
}
