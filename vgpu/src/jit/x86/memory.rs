//! Selection rules for loads, stores and gathers.

use iced_x86::Code::*;
use minicuda_compiler::ir::{BinaryOp, Op, Scalar};
use smallvec::smallvec;

use super::Isa;
use super::inst::Arg::{self, Again, EarlyDef, Use};
use super::inst::{Address, Var};
use super::opcodes;
use super::select::{Parts, Selector};
use crate::jit::lanes::{LaneOp, Memory, Node, Reg, Ty};

impl Selector<'_> {
    pub fn access(&mut self, node: &Node) -> Parts {
        let (LaneOp::Load(memory) | LaneOp::LoadSplat(memory) | LaneOp::Store(memory)) = node.op else {
            return self.gather(node);
        };
        let Memory { scalar, offset } = memory;
        let address = self.address(node.args[0], node.args[1], offset);
        match node.op {
            LaneOp::LoadSplat(_) => {
                let halves = node.ty.parts();
                smallvec![self.vector_op(opcodes::LOAD_SPLAT[halves - 1], &[Arg::Memory(address)]); halves]
            }
            LaneOp::Load(_) => self.load(scalar, node.ty, address),
            _ => {
                self.store(scalar, address, node.args[2], node.args.get(3).copied());
                Parts::new()
            }
        }
    }

    /// `base + index + offset`, taking in as much of the index's arithmetic as x86 can.
    pub fn address(&mut self, base: Reg, index: Reg, offset: i32) -> Address {
        let (base, index) = if self.scaled(base).is_some() { (index, base) } else { (base, index) };
        let base = (self.program.nodes[base].op != LaneOp::Workspace).then(|| self.var(base).sized(8));
        if let Some(offset) = self.small_constant(index).and_then(|constant| constant.checked_add(offset)) {
            return Address { base, index: None, scale: 1, offset };
        }
        let (index, scale) = self.scaled(index).unwrap_or((index, 1));
        Address { base, index: Some(self.var(index).sized(8)), scale, offset }
    }

    /// A part of what a vector load reads.
    pub fn loaded_operand(&mut self, load: Reg, part: usize) -> Arg {
        let node = &self.program.nodes[load];
        let LaneOp::Load(Memory { offset, .. }) = node.op else { unreachable!("only loads are folded") };
        let address = self.address(node.args[0], node.args[1], offset);
        self.part_address(address, part)
    }

    fn scaled(&self, reg: Reg) -> Option<(Reg, u8)> {
        let (Op::Binary(BinaryOp::Shl, _), &[value, count]) = self.pure(reg)? else { return None };
        self.program.constant(count).filter(|&count| count <= 3).map(|count| (value, 1 << count))
    }

    fn part_address(&self, address: Address, part: usize) -> Arg {
        Arg::Memory(Address { offset: address.offset + (part * self.isa.vector_bytes()) as i32, ..address })
    }

    fn load(&mut self, scalar: Scalar, ty: Ty, address: Address) -> Parts {
        let (one, many) = match scalar {
            Scalar::S8 => (Movsx_r32_rm8, opcodes::LOAD_S8),
            Scalar::U8 => (Movzx_r32_rm8, opcodes::LOAD_U8),
            Scalar::S16 => (Movsx_r32_rm16, opcodes::LOAD_S16),
            Scalar::U16 => (Movzx_r32_rm16, opcodes::LOAD_U16),
            _ if scalar.size() == 4 => (Mov_r32_rm32, opcodes::LOAD),
            _ => (Mov_r64_rm64, opcodes::LOAD),
        };
        let code = if ty.is_vector() { self.code(many) } else { one };
        (0..ty.parts()).map(|part| self.define(ty, code, &[self.part_address(address, part)])).collect()
    }

    fn store(&mut self, scalar: Scalar, address: Address, value: Reg, mask: Option<Reg>) {
        let (ty, size) = (self.ty(value), scalar.size() as usize);
        if !ty.is_vector() {
            let code = [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64][size.ilog2() as usize];
            let value = self.var(value).sized(size);
            return self.emit(code, &[Arg::Memory(address), Use(value)]);
        }
        let masks = mask.map(|mask| self.mask_parts(mask, ty));
        for (part, value) in self.parts(value).into_iter().enumerate() {
            self.store_vector(
                size,
                self.part_address(address, part),
                value,
                masks.as_ref().map(|masks| masks[part]),
            );
        }
    }

    pub fn stream(&mut self, node: &Node, offset: i32) {
        let address = self.address(node.args[0], node.args[1], offset);
        for (part, value) in self.parts(node.args[2]).into_iter().enumerate() {
            self.emit(self.code(opcodes::STREAM), &[self.part_address(address, part), Use(value)]);
        }
    }

    fn store_vector(&mut self, size: usize, to: Arg, value: Var, mask: Option<Var>) {
        match (self.isa, mask) {
            (Isa::Avx512, _) => {
                let codes = [
                    EVEX_Vpmovdb_xmmm128_k1z_zmm,
                    EVEX_Vpmovdw_ymmm256_k1z_zmm,
                    EVEX_Vmovups_zmmm512_k1z_zmm,
                    EVEX_Vmovupd_zmmm512_k1z_zmm,
                ];
                let operands: Vec<Arg> = [to, Use(value)].into_iter().chain(mask.map(Arg::Mask)).collect();
                self.emit(codes[size.ilog2() as usize], &operands);
            }
            (Isa::Avx2, Some(mask)) => self.emit(VEX_Vmaskmovps_m256_ymm_ymm, &[to, Use(mask), Use(value)]),
            (Isa::Avx2, None) if size >= 4 => self.emit(self.code(opcodes::STORE), &[to, Use(value)]),
            (Isa::Avx2, None) => {
                // Pack the low bytes within each 128 bits, then bring the two packs together.
                let low_bytes = self.constant(1, |byte| (byte % 16 / size * 4 + byte % size) as u64);
                let packs = self.define(Ty::INTS, VEX_Vpshufb_ymm_ymm_ymmm256, &[Use(value), low_bytes]);
                let words = self.constant(4, |word| (word / size * 4 + word % size) as u64);
                let words = self.in_register(words);
                let packed = self.vector_op(opcodes::PERMUTE, &[Use(words), Use(packs)]);
                self.emit(
                    [VEX_Vmovq_xmmm64_xmm, VEX_Vmovups_xmmm128_xmm][size - 1],
                    &[to, Use(packed.low_half())],
                );
            }
        }
    }

    /// A gather merges into its result and clears its mask, so it works on a zeroed register and a copy.
    fn gather(&mut self, node: &Node) -> Parts {
        let (LaneOp::Gather { scale }, &[base, indices, mask]) = (node.op, &node.args[..]) else {
            unreachable!("only gathers are left")
        };
        let base = self.var(base);
        let indices = self.var(indices);
        let masks = self.mask_parts(mask, node.ty);
        let indices: Parts =
            if masks.len() == 1 { smallvec![indices] } else { self.halves(indices)[..].into() };
        let load = self.code(opcodes::LOAD);
        let gather = self.code(opcodes::GATHER[masks.len() - 1]);
        let gather_part = |(index, mask): (Var, Var)| {
            let result = self.temp(node.ty);
            let remaining = self.temp(Ty::MASK);
            let zero = self.constant(4, |_| 0);
            let (copy, lanes) = match self.isa {
                Isa::Avx512 => (VEX_Kmovw_kr_km16, Arg::Mask(remaining)),
                Isa::Avx2 => (load, Again(remaining)),
            };
            let from = Arg::Memory(Address { base: Some(base), index: Some(index), scale, offset: 0 });
            self.emit_together(&[
                (copy, &[EarlyDef(remaining), Use(mask)]),
                (load, &[EarlyDef(result), zero]),
                (gather, &[Again(result), from, lanes]),
            ]);
            result
        };
        indices.into_iter().zip(masks).map(gather_part).collect()
    }
}
