//! Memory that belongs to single lanes: local variables, and the values saved across barriers.
//!
//! It is interleaved by 32-bit words (see `workspace`), so wider and narrower accesses are made from words.

use minicuda_compiler::ir::{Access, BinaryOp, Inst, Op, Scalar, Type};
use smallvec::smallvec;

use super::address::Places;
use super::affine::{Lanes, Packs};
use super::formats::{element_of, stored_as};
use super::strip::{Mask, Results, Strip};
use crate::jit::lanes::{LaneOp, Memory, Reg, Ty};
use crate::jit::regions::{Home, SaveId};
use BinaryOp::*;

impl Strip<'_, '_> {
    pub fn access_local(&mut self, access: Access, inst: &Inst, mask: &Mask) -> Results {
        let query = self.query(access, mask);
        let offset = self.window_offset(inst.args[0]);
        // Interleaving magnifies how far an idle lane strays, so no allowance is made for such lanes.
        let frame = i64::from(self.setting.plan.local_bytes);
        let offset = match self.scalars(&offset) {
            Some(scalars) => self.per_pack(scalars),
            None => Lanes::Vectors(self.vectors(&offset)),
        };
        self.check_window(&offset, frame, 0, query);
        let scalar = stored_as(access.scalar);
        let values = self.operands(&inst.args[1..]);
        let mut loaded = Vec::new();
        for element in 0..access.count {
            let moved = offset
                .registers()
                .iter()
                .map(|&reg| self.build.binary_imm(Add, reg, i64::from(element) * query.element));
            let moved = moved.collect();
            let offset = self.per_pack(moved);
            match values.get(usize::from(element)) {
                Some(value) => self.store_local(&offset, scalar, value, mask),
                None => {
                    let packs = self.load_local(&offset, scalar, mask);
                    loaded.push(
                        packs.into_iter().map(|reg| self.build.as_loaded(access.scalar, reg)).collect(),
                    );
                }
            }
        }
        self.with_slow_path(query.slow, inst, mask, loaded)
    }

    /// The places of the word that is `word` words after the one that holds byte `offset`.
    fn word_places(&mut self, offset: &Lanes, word: i64) -> Places {
        let (lanes, workspace) = (self.lanes as i64, self.setting.workspace);
        let checked_by_lane = matches!(offset, Lanes::Vectors(_));
        let aligned = self.binary_imm(And, Scalar::U32, offset, !3);
        let row = self.binary_imm(Mul, Scalar::U32, &aligned, lanes);
        let zero = self.build.int(Ty::I32, 0);
        let own = self.affine(zero, |lane| {
            lane as i64 / lanes * i64::from(workspace.pack_bytes) + (word * lanes + lane as i64 % lanes) * 4
        });
        let mut offset = self.binary(Add, Scalar::U32, &row, &own);
        let base = self.build.workspace();
        if checked_by_lane {
            // Only the active lanes have been checked, and a pattern would touch them all.
            offset = Lanes::Vectors(self.vectors(&offset));
        }
        let strip = self.strip_memory();
        let base = self.build.add(base, strip);
        let size = self.packs as i64 * i64::from(workspace.pack_bytes);
        self.places_in_window(base, workspace.per_lane.into(), &offset, size, 4)
    }

    /// Where this strip's packs start within the per-lane memory.
    fn strip_memory(&mut self) -> Reg {
        let workspace = self.setting.workspace;
        let slot = self.build.convert(Scalar::U64, Scalar::U32, self.first_slot);
        self.build.binary_imm(
            Mul,
            slot,
            if workspace.packs_persist { i64::from(workspace.pack_bytes) / self.lanes as i64 } else { 0 },
        )
    }

    fn load_word(&mut self, offset: &Lanes, word: i64, mask: &Mask) -> Packs {
        let places = self.word_places(offset, word);
        self.load_from(&places, Scalar::U32, 1, mask).remove(0)
    }

    /// How many bits into its word the byte at `offset` is.
    fn bit_position(&mut self, offset: &Lanes) -> Packs {
        let byte = self.binary_imm(And, Scalar::U32, offset, 3);
        let bits = self.binary_imm(Mul, Scalar::U32, &byte, 8);
        self.vectors(&bits)
    }

    fn load_local(&mut self, offset: &Lanes, scalar: Scalar, mask: &Mask) -> Packs {
        let first = self.load_word(offset, 0, mask);
        let other =
            if scalar.size() == 8 { self.load_word(offset, 1, mask) } else { self.bit_position(offset) };
        let assemble = |(first, other): (Reg, Reg)| {
            let bits = match scalar.size() {
                8 => self.build.join_words(first, other),
                4 => first,
                _ => {
                    let lowered = self.build.binary(Shr, first, other);
                    self.build.extend_narrow(scalar, lowered)
                }
            };
            self.build.bitcast(scalar.register(), bits)
        };
        first.into_iter().zip(other).map(assemble).collect()
    }

    fn store_local(&mut self, offset: &Lanes, scalar: Scalar, value: &Lanes, mask: &Mask) {
        let vectors = self.vectors(value);
        let to_bits = |vector: Reg| {
            let number = self.build.as_number(vector);
            self.build.float_bits(number)
        };
        let bits = Lanes::Vectors(vectors.into_iter().map(to_bits).collect());
        let words = match scalar.size() {
            8 => [0, 32]
                .map(|shift| {
                    let half = self.binary_imm(Shr, Scalar::U64, &bits, shift);
                    self.convert(Scalar::U32, Scalar::U64, &half)
                })
                .into(),
            4 => vec![bits],
            _ => vec![self.insert_into_word(offset, scalar, &bits, mask)],
        };
        for (word, value) in words.into_iter().enumerate() {
            let places = self.word_places(offset, word as i64);
            self.store_to(&places, Scalar::U32, &[value], mask);
        }
    }

    /// The word at `offset` with a narrow value put into it. No other lane can be writing the rest of it.
    fn insert_into_word(&mut self, offset: &Lanes, scalar: Scalar, value: &Lanes, mask: &Mask) -> Lanes {
        let old = self.load_word(offset, 0, mask);
        let positions = self.bit_position(offset);
        let values = self.vectors(value);
        let insert = |pack: usize| {
            let ones = self.build.int(Ty::INTS, (1 << scalar.bits()) - 1);
            let [field, raised] =
                [ones, values[pack]].map(|bits| self.build.binary(Shl, bits, positions[pack]));
            let differences = self.build.binary(Xor, old[pack], raised);
            let in_field = self.build.and(differences, field);
            self.build.binary(Xor, old[pack], in_field)
        };
        Lanes::Vectors((0..old.len()).map(insert).collect())
    }

    pub fn access_save(&mut self, save: SaveId, inst: &Inst, mask: &Mask) -> Results {
        if let Op::Load(_) = inst.op {
            return smallvec![self.restore(save)];
        }
        let value = self.operand(inst.args[1]);
        let offset = self.setting.workspace.saves[save];
        match self.setting.plan.saves[save].home {
            Home::Nowhere => {}
            Home::Uniform => {
                let reg = self.as_uniform(&value);
                self.build.write_workspace(offset, reg);
            }
            Home::PerLane => {
                let (old, new) = (self.restore(save), self.vectors(&value));
                for (pack, old) in self.vectors(&old).into_iter().enumerate() {
                    let blended = self.build.select(mask.packs[pack], new[pack], old);
                    let stored = self.build.as_number(blended);
                    let (memory, [base, index]) = self.save_place(save, pack);
                    self.build.pinned(LaneOp::Store(memory), Ty::Nothing, &[base, index, stored]);
                }
            }
        }
        Results::new()
    }

    pub fn restore(&mut self, save: SaveId) -> Lanes {
        if let Some(&reg) = self.restored.get(&save) {
            return self.uniform(reg);
        }
        let scalar = self.setting.plan.saves[save].ty.scalar();
        let packs = 0..self.packs;
        let load = |pack: usize| {
            let (memory, address) = self.save_place(save, pack);
            let stored =
                self.build.pinned(LaneOp::Load(memory), Ty::Vector(memory.scalar.register()), &address);
            self.build.as_loaded(scalar, stored)
        };
        Lanes::Vectors(packs.map(load).collect())
    }

    fn save_place(&mut self, save: SaveId, pack: usize) -> (Memory, [Reg; 2]) {
        let (workspace, ty) = (self.setting.workspace, self.setting.plan.saves[save].ty);
        let scalar = if ty == Type::Pred { Scalar::U32 } else { element_of(ty).scalar() };
        let offset = workspace.per_lane + pack as i32 * workspace.pack_bytes + workspace.saves[save];
        (Memory { scalar, offset }, [self.build.workspace(), self.strip_memory()])
    }
}
