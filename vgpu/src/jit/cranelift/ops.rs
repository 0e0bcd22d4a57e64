//! Each lane-IR instruction in Cranelift's terms.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Value, types};
use minicuda_compiler::ir::{BinaryOp, Comparison, Op, Scalar, UnaryOp};
use smallvec::smallvec;

use super::{Parts, TARGET, Translator, clif_type};
use crate::jit::lanes::{LaneOp, Memory, Node, Reg, Ty};

impl Translator<'_> {
    pub fn instruction(&mut self, reg: Reg) -> Parts {
        let node = &self.program.nodes[reg];
        let ty = clif_type(node.ty);
        let args: Vec<Parts> = node.args.iter().map(|&arg| self.parts(arg)).collect();
        let result = match node.op {
            LaneOp::Pure(op) => return self.pure(op, node, &args),
            LaneOp::Load(memory) => return self.load(memory, node.ty, &args),
            LaneOp::Gather { scale } => return self.gather(scale, node.ty, &args),
            LaneOp::Store(memory) | LaneOp::Stream(memory) => {
                self.store(memory, &args);
                return Parts::new();
            }
            LaneOp::Service => {
                self.service();
                return Parts::new();
            }
            LaneOp::LoadSplat(memory) => {
                let address = self.build.ins().iadd(args[0][0], args[1][0]);
                let element = self.build.ins().load(ty.lane_type(), unaligned(), address, memory.offset);
                self.build.ins().splat(ty, element)
            }
            LaneOp::Splat if node.ty == Ty::MASK => {
                let bits = self.build.ins().bmask(types::I32, args[0][0]);
                self.build.ins().splat(ty, bits)
            }
            LaneOp::Splat => self.build.ins().splat(ty, args[0][0]),
            LaneOp::FirstLane => self.build.ins().extractlane(args[0][0], 0),
            LaneOp::Any => self.build.ins().vany_true(args[0][0]),
            LaneOp::MaskBits => self.build.ins().vhigh_bits(ty, args[0][0]),
            LaneOp::LowestBit => self.build.ins().ctz(args[0][0]),
            LaneOp::Permute => self.permute(args[0][0], args[1][0], node.args[1]),
            op => unreachable!("{op:?} stands in no block"),
        };
        smallvec![result; node.ty.parts()]
    }

    fn pure(&mut self, op: Op, node: &Node, args: &[Parts]) -> Parts {
        let (ty, halves) = (clif_type(node.ty), 0..args[0].len());
        match op {
            Op::Convert { to, from } if node.ty.is_vector() => self.convert_vector(to, from, &args[0]),
            Op::Convert { from: Scalar::S32, .. } => smallvec![self.build.ins().sextend(ty, args[0][0])],
            Op::Convert { from: Scalar::U32, .. } => smallvec![self.build.ins().uextend(ty, args[0][0])],
            Op::Convert { .. } => smallvec![self.build.ins().ireduce(ty, args[0][0])],
            Op::Bitcast { .. } => halves.map(|half| self.cast(ty, args[0][half])).collect(),
            Op::Unary(op, _) => halves.map(|half| self.unary(op, args[0][half])).collect(),
            Op::Fma(_) => {
                halves.map(|half| self.build.ins().fma(args[0][half], args[1][half], args[2][half])).collect()
            }
            Op::Binary(op @ (BinaryOp::Shl | BinaryOp::Shr), scalar) if node.ty.is_vector() => {
                let count = self.program.constant(node.args[1]).filter(|&count| count < scalar.bits().into());
                halves
                    .map(|half| self.shift_vector(op, scalar, args[0][half], args[1][half], count))
                    .collect()
            }
            Op::Binary(BinaryOp::MulHi, scalar) => {
                let wide = if scalar.is_signed() { Scalar::S64 } else { Scalar::U64 };
                let [a, b] = [0, 1].map(|arg| self.convert_vector(wide, scalar, &args[arg]));
                let [low, high] = [0, 1].map(|half| self.build.ins().imul(a[half], b[half]));
                let words = self.pick_words(low, high, [1, 3, 5, 7]);
                smallvec![self.cast(ty, words)]
            }
            Op::Binary(op, scalar) => {
                halves.map(|half| self.binary(op, scalar, args[0][half], args[1][half])).collect()
            }
            Op::Compare(how, scalar) => {
                let masks: Parts =
                    halves.map(|half| self.compare(how, scalar, args[0][half], args[1][half])).collect();
                if let [low, high] = masks[..] { smallvec![self.low_words(low, high)] } else { masks }
            }
            Op::Select(_) if !node.ty.is_vector() => {
                smallvec![self.build.ins().select(args[2][0], args[0][0], args[1][0])]
            }
            Op::Select(_) => {
                let masks = if halves.len() == 2 {
                    self.convert_vector(Scalar::S64, Scalar::S32, &args[2])
                } else {
                    args[2].clone()
                };
                let blend = |half: usize| {
                    let mask = self.cast(ty, masks[half]);
                    self.build.ins().bitselect(mask, args[0][half], args[1][half])
                };
                halves.map(blend).collect()
            }
            _ => unreachable!("`{op}` is not in the lane IR"),
        }
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        let ins = self.build.ins();
        match op {
            UnaryOp::Not => ins.bnot(a),
            UnaryOp::Neg => ins.fneg(a),
            UnaryOp::Sqrt => ins.sqrt(a),
            UnaryOp::Floor => ins.floor(a),
            UnaryOp::Ceil => ins.ceil(a),
            UnaryOp::Trunc => ins.trunc(a),
            UnaryOp::Rint => ins.nearest(a),
            _ => unreachable!("`{op}` is expanded before it reaches a back end"),
        }
    }

    fn binary(&mut self, op: BinaryOp, scalar: Scalar, a: Value, b: Value) -> Value {
        let ins = self.build.ins();
        let float = scalar.is_float();
        let signed = scalar.is_signed();
        match op {
            BinaryOp::Add if float => ins.fadd(a, b),
            BinaryOp::Sub if float => ins.fsub(a, b),
            BinaryOp::Mul if float => ins.fmul(a, b),
            BinaryOp::Div if float => ins.fdiv(a, b),
            BinaryOp::Div if signed => ins.sdiv(a, b),
            BinaryOp::Rem if signed => ins.srem(a, b),
            BinaryOp::Min if signed => ins.smin(a, b),
            BinaryOp::Max if signed => ins.smax(a, b),
            BinaryOp::Shr if signed => ins.sshr(a, b),
            BinaryOp::Add => ins.iadd(a, b),
            BinaryOp::Sub => ins.isub(a, b),
            BinaryOp::Mul => ins.imul(a, b),
            BinaryOp::Div => ins.udiv(a, b),
            BinaryOp::Rem => ins.urem(a, b),
            BinaryOp::Min => ins.umin(a, b),
            BinaryOp::Max => ins.umax(a, b),
            BinaryOp::And => ins.band(a, b),
            BinaryOp::Or => ins.bor(a, b),
            BinaryOp::Xor => ins.bxor(a, b),
            BinaryOp::Shl => ins.ishl(a, b),
            BinaryOp::Shr => ins.ushr(a, b),
            BinaryOp::MulHi => unreachable!("`{op}` takes several instructions"),
        }
    }

    fn shift_vector(
        &mut self,
        op: BinaryOp,
        scalar: Scalar,
        a: Value,
        counts: Value,
        known: Option<u64>,
    ) -> Value {
        let ty = self.build.func.dfg.value_type(a);
        if let Some(count) = known {
            let count = self.build.ins().iconst(types::I32, count as i64);
            return self.binary(op, scalar, a, count);
        }
        (0..ty.lane_count() as u8).fold(a, |result, lane| {
            let [value, count] = [a, counts].map(|vector| self.build.ins().extractlane(vector, lane));
            let [zero, last] = [0, scalar.bits() - 1]
                .map(|number| self.build.ins().iconst(ty.lane_type(), i64::from(number)));
            let clamped = self.build.ins().umin(count, last);
            let mut shifted = self.binary(op, scalar, value, clamped);
            if !scalar.is_signed() {
                let in_range = self.build.ins().icmp(IntCC::Equal, count, clamped);
                shifted = self.build.ins().select(in_range, shifted, zero);
            }
            self.build.ins().insertlane(result, shifted, lane)
        })
    }

    fn compare(&mut self, how: Comparison, scalar: Scalar, a: Value, b: Value) -> Value {
        let (floats, signed) = match how {
            Comparison::Eq => (FloatCC::Equal, IntCC::Equal),
            Comparison::Ne => (FloatCC::NotEqual, IntCC::NotEqual),
            Comparison::Lt => (FloatCC::LessThan, IntCC::SignedLessThan),
            Comparison::Le => (FloatCC::LessThanOrEqual, IntCC::SignedLessThanOrEqual),
            Comparison::Gt => (FloatCC::GreaterThan, IntCC::SignedGreaterThan),
            Comparison::Ge => (FloatCC::GreaterThanOrEqual, IntCC::SignedGreaterThanOrEqual),
        };
        match scalar {
            _ if scalar.is_float() => self.build.ins().fcmp(floats, a, b),
            _ if scalar.is_signed() => self.build.ins().icmp(signed, a, b),
            _ => self.build.ins().icmp(signed.unsigned(), a, b),
        }
    }

    fn convert_vector(&mut self, to: Scalar, from: Scalar, a: &Parts) -> Parts {
        use Scalar::*;
        match (to, from) {
            (S64, S32) => smallvec![self.build.ins().swiden_low(a[0]), self.build.ins().swiden_high(a[0])],
            (U64, U32) => smallvec![self.build.ins().uwiden_low(a[0]), self.build.ins().uwiden_high(a[0])],
            (U32, U64) => smallvec![self.low_words(a[0], a[1])],
            (F32, S32) => smallvec![self.build.ins().fcvt_from_sint(types::F32X4, a[0])],
            (S32, F32) => smallvec![self.build.ins().fcvt_to_sint_sat(types::I32X4, a[0])],
            (F64, S32 | F32) => {
                let halves = [a[0], self.pick_words(a[0], a[0], [2, 3, 2, 3])];
                halves.into_iter().map(|half| self.widen_low(from, half)).collect()
            }
            (F32 | S32, F64) => {
                let [low, high] = [a[0], a[1]].map(|half| self.narrow_to_low(to, half));
                smallvec![self.pick_words(low, high, [0, 1, 4, 5])]
            }
            _ => unreachable!("`cvt.{to}.{from}` is expanded before it reaches a back end"),
        }
    }

    /// The first two elements, as doubles.
    fn widen_low(&mut self, from: Scalar, a: Value) -> Value {
        if from == Scalar::F32 {
            return self.build.ins().fvpromote_low(a);
        }
        let wide = self.build.ins().swiden_low(a);
        self.build.ins().fcvt_from_sint(types::F64X2, wide)
    }

    /// Two doubles, as the first two 32-bit elements.
    fn narrow_to_low(&mut self, to: Scalar, a: Value) -> Value {
        if to == Scalar::F32 {
            return self.build.ins().fvdemote(a);
        }
        // Cranelift knows this shape as one saturating conversion. It gives 0 for a NaN, and a GPU the lowest integer.
        let is_nan = self.build.ins().fcmp(FloatCC::NotEqual, a, a);
        let zero = self.constant(types::I64X2, &[0; 16]);
        let lowest = self.constant(types::F64X2, &f64::from(i32::MIN).to_le_bytes().repeat(2));
        let is_nan = self.cast(types::F64X2, is_nan);
        let number = self.build.ins().bitselect(is_nan, lowest, a);
        let wide = self.build.ins().fcvt_to_sint_sat(types::I64X2, number);
        self.build.ins().snarrow(wide, zero)
    }

    fn low_words(&mut self, low: Value, high: Value) -> Value {
        let words = self.pick_words(low, high, [0, 2, 4, 6]);
        self.cast(types::I32X4, words)
    }

    /// Four of the eight 32-bit words in two vectors, in the type of the first.
    fn pick_words(&mut self, a: Value, b: Value, words: [u8; 4]) -> Value {
        let ty = self.build.func.dfg.value_type(a);
        let bytes = words.map(|word| [0, 1, 2, 3].map(|byte| 4 * word + byte));
        let [a, b] = [a, b].map(|vector| self.cast(types::I8X16, vector));
        let pattern = self.build.func.dfg.immediates.push(bytes.as_flattened().into());
        let picked = self.build.ins().shuffle(a, b, pattern);
        self.cast(ty, picked)
    }

    fn permute(&mut self, values: Value, indices: Value, indices_reg: Reg) -> Value {
        if self.program.element(indices_reg, 0).is_some() {
            let words =
                std::array::from_fn(|lane| self.program.element(indices_reg, lane).unwrap_or(0) as u8 % 4);
            return self.pick_words(values, values, words);
        }
        // Word `w` is the bytes from `4 * w` on.
        let [in_range, repeat, steps] = [3, 0x0404_0404, 0x0302_0100u32]
            .map(|word| self.constant(types::I32X4, &word.to_le_bytes().repeat(4)));
        let words = self.build.ins().band(indices, in_range);
        let firsts = self.build.ins().imul(words, repeat);
        let bytes = self.build.ins().iadd(firsts, steps);
        let ty = self.build.func.dfg.value_type(values);
        let [values, bytes] = [values, bytes].map(|vector| self.cast(types::I8X16, vector));
        let picked = self.build.ins().swizzle(values, bytes);
        self.cast(ty, picked)
    }

    fn cast(&mut self, ty: types::Type, value: Value) -> Value {
        if self.build.func.dfg.value_type(value) == ty {
            return value;
        }
        self.build.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    fn load(&mut self, Memory { scalar, offset }: Memory, ty: Ty, args: &[Parts]) -> Parts {
        let address = self.build.ins().iadd(args[0][0], args[1][0]);
        if scalar.size() >= 4 {
            return (0..ty.parts() as i32)
                .map(|half| self.build.ins().load(clif_type(ty), unaligned(), address, offset + 16 * half))
                .collect();
        }
        let narrow = if scalar.size() == 1 { types::I8 } else { types::I16 };
        let whole = if ty.is_vector() { narrow.by(16 / scalar.size()).unwrap_or(narrow) } else { narrow };
        let mut value = self.build.ins().load(whole, unaligned(), address, offset);
        while self.build.func.dfg.value_type(value) != clif_type(ty) {
            value = match (ty.is_vector(), scalar.is_signed()) {
                (true, true) => self.build.ins().swiden_low(value),
                (true, false) => self.build.ins().uwiden_low(value),
                (false, true) => self.build.ins().sextend(types::I32, value),
                (false, false) => self.build.ins().uextend(types::I32, value),
            };
        }
        smallvec![value]
    }

    fn store(&mut self, Memory { scalar, offset }: Memory, args: &[Parts]) {
        let address = self.build.ins().iadd(args[0][0], args[1][0]);
        for (half, &value) in args[2].iter().enumerate() {
            let is_vector = self.build.func.dfg.value_type(value).is_vector();
            let stored = match scalar.size() {
                size @ (1 | 2) if is_vector => self.pack_low_bytes(value, size as u8),
                1 => self.build.ins().ireduce(types::I8, value),
                2 => self.build.ins().ireduce(types::I16, value),
                _ => value,
            };
            self.build.ins().store(unaligned(), stored, address, offset + 16 * half as i32);
        }
    }

    /// The low `size` bytes of each element, side by side in one integer.
    fn pack_low_bytes(&mut self, value: Value, size: u8) -> Value {
        let (bytes, pattern): (Value, [u8; 16]) = (
            self.cast(types::I8X16, value),
            std::array::from_fn(|byte| (byte as u8 / size * 4 + byte as u8 % size) % 16),
        );
        let pattern = self.build.func.dfg.immediates.push(pattern[..].into());
        let packed = self.build.ins().shuffle(bytes, bytes, pattern);
        let packed = self.cast(if size == 1 { types::I32X4 } else { types::I64X2 }, packed);
        self.build.ins().extractlane(packed, 0)
    }

    /// Idle lanes read the workspace instead, which is always there.
    fn gather(&mut self, scale: u8, ty: Ty, args: &[Parts]) -> Parts {
        let part_type = clif_type(ty);
        let per_part = TARGET.lanes / ty.parts();
        let mut parts: Parts = smallvec![self.constant(part_type, &[0; 16]); ty.parts()];
        for lane in 0..TARGET.lanes {
            let [index, active] =
                [args[1][0], args[2][0]].map(|vector| self.build.ins().extractlane(vector, lane as u8));
            let index = self.build.ins().sextend(types::I64, index);
            let shift = self.build.ins().iconst(types::I32, i64::from(scale.ilog2()));
            let offset = self.build.ins().ishl(index, shift);
            let address = self.build.ins().iadd(args[0][0], offset);
            let address = self.build.ins().select(active, address, self.workspace);
            let element = self.build.ins().load(part_type.lane_type(), unaligned(), address, 0);
            parts[lane / per_part] =
                self.build.ins().insertlane(parts[lane / per_part], element, (lane % per_part) as u8);
        }
        parts
    }
}

fn unaligned() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}
