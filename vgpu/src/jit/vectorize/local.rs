//! Local memory: the variables of each thread that could not be kept in registers.
//!
//! It is interleaved by 32-bit words (see `workspace`), so wider and narrower accesses are made from words.

use minicuda_compiler::ir::{Access, BinaryOp, Inst, Operand, Scalar, Space};

use super::address::{Places, Query};
use super::affine::{Lanes, Packs};
use super::formats::stored_as;
use super::strip::{Mask, Results, Strip};
use crate::jit::lanes::{Reg, Ty};
use BinaryOp::*;

impl Strip<'_, '_> {
    pub fn access_local(&mut self, access: Access, inst: &Inst, mask: &Mask) -> Results {
        let query = self.query(access, mask);
        let offset = self.checked_local_offset(inst.args[0], query);
        let scalar = stored_as(access.scalar);
        let values = self.operands(&inst.args[1..]);
        let mut loaded = Vec::new();
        for element in 0..access.count {
            let advance = |&reg: &Reg| self.build.binary_imm(Add, reg, i64::from(element) * query.element);
            let advanced = offset.registers().iter().map(advance).collect();
            let offset = self.per_pack(advanced);
            if let Some(value) = values.get(usize::from(element)) {
                self.store_local(&offset, scalar, value, mask);
            } else {
                let packs = self.load_local(&offset, scalar, mask).into_iter();
                loaded.push(packs.map(|reg| self.build.as_loaded(access.scalar, reg)).collect());
            }
        }
        self.with_slow_path(query.slow, inst, mask, loaded)
    }

    /// A scalar per pack, or else vectors that are checked lane by lane. An affine offset would let idle lanes
    /// stray, and interleaving magnifies how far.
    fn checked_local_offset(&mut self, address: Operand, query: Query) -> Lanes {
        let offset = self.window_offset(address);
        let registers = self.scalars(&offset).unwrap_or_else(|| self.vectors(&offset));
        let offset = self.per_pack(registers);
        let size = self.build.int(Ty::I32, self.setting.plan.local_bytes.into());
        self.check_window(&offset, size, 0, query);
        offset
    }

    /// The places of the word that is `word` words after the one that holds byte `offset`.
    fn word_places(&mut self, offset: &Lanes, word: i64) -> Places {
        let lanes = self.lanes as i64;
        let pack_bytes = i64::from(self.setting.workspace.pack_bytes);
        let aligned = self.binary_imm(And, Scalar::U32, offset, !3);
        let row = self.binary_imm(Mul, Scalar::U32, &aligned, lanes);
        let zero = self.build.int(Ty::I32, 0);
        let column = |lane: i64| lane / lanes * pack_bytes + (word * lanes + lane % lanes) * 4;
        let mut place = self.binary(Add, Scalar::U32, &row, &self.affine(zero, |lane| column(lane as i64)));
        if offset.as_affine().is_none() {
            // Only the active lanes have been checked, and a pattern would touch them all.
            place = Lanes::Vectors(self.vectors(&place));
        }
        let (workspace, strip) = (self.build.workspace(), self.strip_memory());
        let base = self.build.add(workspace, strip);
        self.places_in_window(
            base,
            self.setting.workspace.per_lane.into(),
            &place,
            self.packs as i64 * pack_bytes,
            4,
        )
    }

    /// Where this strip's packs start within the per-lane memory.
    pub fn strip_memory(&mut self) -> Reg {
        let workspace = self.setting.workspace;
        let bytes_per_slot =
            if workspace.packs_persist { workspace.pack_bytes / self.lanes as i32 } else { 0 };
        let slot = self.build.convert(Scalar::U64, Scalar::U32, self.first_slot);
        self.build.binary_imm(Mul, slot, bytes_per_slot.into())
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
            8 => {
                let high = self.binary_imm(Shr, Scalar::U64, &bits, 32);
                [bits, high].iter().map(|half| self.convert(Scalar::U32, Scalar::U64, half)).collect()
            }
            4 => vec![bits],
            _ => vec![self.insert_into_word(offset, scalar, &bits, mask)],
        };
        for (word, value) in words.into_iter().enumerate() {
            let places = self.word_places(offset, word as i64);
            self.store_to(&places, Space::Local, Scalar::U32, &[value], mask);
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
}
