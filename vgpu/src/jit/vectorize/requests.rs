//! Hands an instruction to the runtime: `printf`, global atomics, and any access whose quick check failed.
//!
//! The mask and the operands go into the mailbox, a row each, and the results come back in the rows after.

use std::mem::offset_of;

use minicuda_compiler::ir::{BinaryOp, Inst, Op, Operand, Scalar, Type};

use super::affine::{Lanes, Packs};
use super::formats::{element_of, saved_as, stored_as};
use super::strip::{Mask, Results, Strip};
use crate::jit::lanes::{Builder, Facts, Label, LaneOp, Reg, Ty};
use crate::jit::services::Request;
use crate::jit::workspace::{Header, mailbox_row};

impl Strip<'_, '_> {
    /// Says which threads the requests from here on are for. If each said so itself, the slot would hold a register
    /// through every loop with a slow path in it.
    pub fn announce_strip(&mut self) {
        self.build.write_workspace(offset_of!(Header, first_slot) as i32, self.first_slot);
    }

    pub fn request(&mut self, inst: &Inst, mask: &Mask) -> Results {
        let occupied = self.is_occupied(mask);
        let some = self.build.only_if(occupied);
        self.send_request(inst, mask);
        self.build.end_if(some);
        (0..inst.results.len()).map(|index| Lanes::Vectors(self.read_result(inst, index, true))).collect()
    }

    /// Finishes an access whose fast path gave `fast`, adding the slow path if any check leads there.
    pub fn with_slow_path(&mut self, slow: Label, inst: &Inst, mask: &Mask, fast: Vec<Packs>) -> Results {
        if !self.build.is_targeted(slow) {
            return fast.into_iter().map(|packs| self.per_pack(packs)).collect();
        }
        let join = self.build.otherwise(slow);
        self.send_request(inst, mask);
        let mut exact = Vec::new();
        for (index, packs) in fast.iter().enumerate() {
            let results = self.read_result(inst, index, self.build.ty(packs[0]).is_vector());
            // Packs that shared a load on the fast path have the same addresses, so they can share here too.
            let first_like = |pack: usize| packs.iter().position(|&other| other == packs[pack]);
            exact.extend((0..packs.len()).map(|pack| results[first_like(pack).unwrap_or(pack)]));
        }
        let merged = self.build.rejoin(join, &fast.concat(), &exact);
        merged.chunks(self.packs).map(|packs| self.per_pack(packs.into())).collect()
    }

    fn send_request(&mut self, inst: &Inst, mask: &Mask) {
        self.write_row(mailbox_row(0), &mask.packs);
        for (index, &arg) in inst.args.iter().enumerate() {
            let value = self.computed_afresh(arg, 8);
            let vectors = self.vectors(&value);
            self.write_row(mailbox_row(1 + index), &vectors);
        }
        let func = &self.region.func;
        let args = inst.args.iter().map(|&arg| func.type_of(arg)).collect();
        self.notes.requests.push(Request::Instruction {
            op: inst.op,
            args,
            loc: inst.loc,
            lanes: self.width() as u32,
        });
        call(self.build, self.notes.requests.len() - 1);
    }

    /// Fast paths never need the address itself. Working it out here keeps it off them.
    fn computed_afresh(&mut self, operand: Operand, depth: u32) -> Lanes {
        let (value, func) = (self.operand(operand), &self.region.func);
        let is_wide = element_of(func.type_of(operand)) == Type::I64;
        match self.definition(operand) {
            Some(inst) if is_wide && depth > 0 && is_address_arithmetic(inst.op) => {
                let args: Vec<Lanes> =
                    inst.args.iter().map(|&arg| self.computed_afresh(arg, depth - 1)).collect();
                self.pure(inst.op, &args)
            }
            _ => value,
        }
    }

    pub fn write_row(&mut self, row: i32, vectors: &[Reg]) {
        for (pack, &vector) in vectors.iter().enumerate() {
            let bytes = self.build.ty(vector).parts() * 4 * self.lanes;
            self.build.write_workspace(row + (pack * bytes) as i32, vector);
        }
    }

    /// A result as a vector per pack, or as each pack's first lane.
    fn read_result(&mut self, inst: &Inst, index: usize, as_vectors: bool) -> Packs {
        let ty = element_of(self.region.func.values[inst.results[index]].ty);
        let scalar = saved_as(ty);
        let register = if as_vectors { Ty::Vector(scalar.register()) } else { Ty::Scalar(scalar.register()) };
        let row = mailbox_row(1 + inst.args.len() + index);
        let bytes = self.lanes * scalar.size() as usize;
        let read = |pack: usize| {
            let value = self.build.read_workspace(register, scalar, row + (pack * bytes) as i32);
            if let Op::Load(access) = inst.op {
                self.build.assume(value, Facts::of_format(stored_as(access.scalar)));
            }
            self.build.as_loaded(ty.scalar(), value)
        };
        (0..self.packs).map(read).collect()
    }
}

fn is_address_arithmetic(op: Op) -> bool {
    use BinaryOp::{Add, Mul, Shl, Sub};
    matches!(
        op,
        Op::PtrAdd
            | Op::Binary(Add | Sub | Mul | Shl, _)
            | Op::Convert { from: Scalar::S32 | Scalar::U32, .. }
    )
}

pub fn call(build: &mut Builder, request: usize) {
    let number = build.int(Ty::I32, request as i64);
    build.write_workspace(offset_of!(Header, request) as i32, number);
    build.pinned(LaneOp::Service, Ty::Nothing, &[]);
}
