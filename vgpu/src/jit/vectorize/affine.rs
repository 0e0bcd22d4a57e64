//! What a value looks like across the lanes of a strip, and arithmetic that keeps it as simple as it can.
//!
//! `blockIdx.x * 256 + threadIdx.x` is one scalar plus the offsets 0, 1, 2, ..., which are known now. Such an
//! *affine* value costs one scalar instruction for the whole strip, and as an index it shows at compile time
//! that an access is contiguous. A uniform value is the case in which every offset is zero. What cannot stay
//! affine becomes vectors.
//!
//! Invariant: the form is exact, with wrap-around, in every lane, idle or not.

use std::rc::Rc;

use minicuda_compiler::ir::{BinaryOp, Const, Op, Scalar, Type, eval};
use smallvec::{SmallVec, smallvec};

use super::formats::{element_of, stored_as};
use super::strip::Strip;
use crate::jit::lanes::{Facts, Reg, Ty};

/// One register per pack of the strip.
pub type Packs = SmallVec<[Reg; 8]>;

#[derive(Clone, Debug, PartialEq)]
pub enum Lanes {
    Affine(Affine),
    Vectors(Packs),
}

/// Lane `l` holds its pack's scalar base plus `offsets[l]`. Predicates have no offsets.
#[derive(Clone, Debug, PartialEq)]
pub struct Affine {
    pub bases: Packs,
    pub offsets: Rc<[i64]>,
}

impl Strip<'_, '_> {
    /// A value that is the same in every lane, given as a scalar or (for floats) a vector.
    pub fn uniform(&self, reg: Reg) -> Lanes {
        self.per_pack(smallvec![reg; self.packs])
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Lanes {
        let reg = self
            .b
            .int(if ty.scalar().is_float() { Ty::Vector(ty) } else { Ty::Scalar(element_of(ty)) }, value);
        self.uniform(reg)
    }

    /// A value given as one scalar or one vector for each pack.
    pub fn per_pack(&self, regs: Packs) -> Lanes {
        match self.b.ty(regs[0]) {
            Ty::Scalar(_) => Lanes::Affine(Affine { bases: regs, offsets: self.zeros.clone() }),
            _ => Lanes::Vectors(regs),
        }
    }

    /// The scalar `base` plus a known offset in each lane.
    pub fn affine(&self, base: Reg, offset: impl Fn(usize) -> i64) -> Lanes {
        Lanes::Affine(Affine {
            bases: smallvec![base; self.packs],
            offsets: (0..self.width()).map(offset).collect(),
        })
    }

    pub fn vectors(&mut self, value: &Lanes) -> Packs {
        let affine = match value {
            Lanes::Vectors(vectors) => return vectors.clone(),
            Lanes::Affine(affine) => affine,
        };
        let spread = |(&base, offsets): (&Reg, &[i64])| {
            let element = self.b.ty(base).element();
            if element == Type::Pred {
                return self.b.splat(base);
            }
            let (rest, constant) = self.b.split_constant(base);
            let (rest, steps) = (
                self.b.splat(rest),
                self.b.table(element, |lane| constant.wrapping_add(offsets[lane]) as u64),
            );
            self.b.add(rest, steps)
        };
        affine.bases.iter().zip(affine.offsets.chunks(self.lanes)).map(spread).collect()
    }

    /// One scalar per pack, if the value is the same throughout each.
    pub fn scalars(&mut self, value: &Lanes) -> Option<Packs> {
        let Lanes::Affine(Affine { bases, offsets }) = value else { return None };
        let packs = offsets.chunks(self.lanes);
        packs.clone().all(is_flat).then(|| {
            let with_offset = |(&base, pack): (&Reg, &[i64])| {
                if pack[0] == 0 { base } else { self.b.binary_imm(BinaryOp::Add, base, pack[0]) }
            };
            bases.iter().zip(packs).map(with_offset).collect()
        })
    }

    /// The one register for a value that is known to be uniform.
    pub fn as_uniform(&mut self, value: &Lanes) -> Reg {
        if let Some(scalars) = self.scalars(value) {
            return scalars[0];
        }
        let vector = self.vectors(value)[0];
        match self.b.ty(vector).element() {
            Type::F32 | Type::F64 => vector,
            Type::Pred => self.b.any(vector),
            _ => self.b.first_lane(vector),
        }
    }

    /// The one scalar for a value that is visibly the same in every lane.
    pub fn same_everywhere(&mut self, value: &Lanes) -> Option<Reg> {
        self.scalars(value).filter(|scalars| is_flat(scalars)).map(|scalars| scalars[0])
    }

    pub fn binary(&mut self, op: BinaryOp, scalar: Scalar, a: &Lanes, b: &Lanes) -> Lanes {
        self.pure(Op::Binary(op, scalar), &[a.clone(), b.clone()])
    }

    pub fn binary_imm(&mut self, op: BinaryOp, scalar: Scalar, a: &Lanes, value: i64) -> Lanes {
        let b = self.int(scalar.register(), value);
        self.binary(op, scalar, a, &b)
    }

    pub fn convert(&mut self, to: Scalar, from: Scalar, a: &Lanes) -> Lanes {
        self.pure(Op::Convert { to, from }, std::slice::from_ref(a))
    }

    /// A pure SIMT instruction, in the simplest form that its operands allow.
    pub fn pure(&mut self, op: Op, args: &[Lanes]) -> Lanes {
        let op = match op {
            Op::PtrAdd => Op::Binary(BinaryOp::Add, Scalar::U64),
            Op::Compare(how, scalar) => Op::Compare(how, stored_as(scalar)),
            Op::Select(ty) => Op::Select(element_of(ty)),
            Op::Bitcast { to, from } if element_of(to) == element_of(from) => return args[0].clone(),
            Op::Bitcast { to, from } => Op::Bitcast { to: element_of(to), from: element_of(from) },
            _ => op,
        };
        if let Some(affine) = self.keep_affine(op, args) {
            return Lanes::Affine(affine);
        }
        let gives_float = op.signature().is_some_and(|signature| signature.results[0].scalar().is_float());
        let scalars: Option<Vec<Packs>> =
            args.iter().map(|arg| self.scalars(arg).filter(|_| !gives_float)).collect();
        // Comparisons end up as masks, and one made from a scalar costs more than comparing vectors.
        let worthwhile = |scalars: &Vec<Packs>| {
            !matches!(op, Op::Compare(..)) || scalars.iter().all(|packs| is_flat(packs))
        };
        let operands =
            scalars.filter(worthwhile).unwrap_or_else(|| args.iter().map(|arg| self.vectors(arg)).collect());
        let each =
            |pack: usize| self.pure_in_pack(op, operands.iter().map(|operand| operand[pack]).collect());
        let results = (0..operands[0].len()).map(each).collect();
        self.recognise(results)
    }

    fn pure_in_pack(&mut self, op: Op, mut args: SmallVec<[Reg; 3]>) -> Reg {
        let ty = self.b.ty(args[0]);
        match op {
            Op::Binary(BinaryOp::Shl | BinaryOp::Shr, _) if self.b.ty(args[1]) != ty => {
                args[1] = self.b.convert(Scalar::U64, Scalar::U32, args[1]);
            }
            Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), scalar) if ty == Ty::Vector(Type::I64) => {
                return self.divide_wide(op, scalar, args[0], args[1]);
            }
            _ => {}
        }
        self.b.pure(op, &args)
    }

    /// Vectors that turn out to be constants, or copies of scalars, are affine after all.
    pub fn recognise(&mut self, regs: Packs) -> Lanes {
        let Ty::Vector(element @ (Type::Pred | Type::I32 | Type::I64)) = self.b.ty(regs[0]) else {
            return self.per_pack(regs);
        };
        let constant = |lane: usize| self.b.program.element(regs[lane / self.lanes], lane % self.lanes);
        if element != Type::Pred
            && let Some(offsets) =
                (0..self.width()).map(|lane| Some(Const::new(element, constant(lane)?).signed())).collect()
        {
            return Lanes::Affine(Affine {
                bases: smallvec![self.b.int(Ty::Scalar(element), 0); self.packs],
                offsets,
            });
        }
        let scalar = |&reg: &Reg| {
            self.b.unsplat(reg).or_else(|| Some(self.b.int(Ty::Scalar(element), self.b.signed(reg)?)))
        };
        let scalars: Option<Packs> = regs.iter().map(scalar).collect();
        self.per_pack(scalars.unwrap_or(regs))
    }

    /// The rules that act on bases and offsets separately.
    fn keep_affine(&mut self, op: Op, args: &[Lanes]) -> Option<Affine> {
        use BinaryOp::*;
        let affine =
            |index: usize| if let Lanes::Affine(affine) = args.get(index)? { Some(affine) } else { None };
        let a = affine(0)?;
        if args
            .iter()
            .all(|arg| matches!(arg, Lanes::Affine(affine) if Rc::ptr_eq(&affine.offsets, &self.zeros)))
        {
            return None;
        }
        match op {
            Op::Binary(op @ (Add | Sub), scalar) => {
                let b = affine(1)?;
                let bases = a.bases.iter().zip(&b.bases).map(|(&x, &y)| self.b.binary(op, x, y)).collect();
                Some(Affine {
                    bases,
                    offsets: a
                        .offsets
                        .iter()
                        .zip(&*b.offsets)
                        .map(|(&x, &y)| fold(op, scalar, x, y))
                        .collect(),
                })
            }
            Op::Binary(op, scalar) => match self.same_everywhere(&args[1]).and_then(|b| self.b.signed(b)) {
                Some(constant) => self.with_constant(op, scalar, a, constant),
                None if op == Mul => {
                    let constant = self.same_everywhere(&args[0]).and_then(|a| self.b.signed(a))?;
                    self.with_constant(op, scalar, affine(1)?, constant)
                }
                None => None,
            },
            Op::Convert { to, from } if to.is_integer() && to.size().min(from.size()) >= 4 => {
                let a = if to.size() > from.size() { self.without_wrap(a, from)? } else { a.clone() };
                let bases = a.bases.iter().map(|&base| self.b.convert(to, from, base)).collect();
                Some(Affine {
                    bases,
                    offsets: a.offsets.iter().map(|&offset| fold(Add, to, offset, 0)).collect(),
                })
            }
            Op::Select(_) => {
                let (b, cond) = (affine(1).filter(|b| b.offsets == a.offsets)?, affine(2)?);
                let bases = (0..self.packs)
                    .map(|pack| self.b.select(cond.bases[pack], a.bases[pack], b.bases[pack]))
                    .collect();
                Some(Affine { bases, offsets: a.offsets.clone() })
            }
            _ => None,
        }
    }

    fn with_constant(&mut self, op: BinaryOp, scalar: Scalar, a: &Affine, constant: i64) -> Option<Affine> {
        use BinaryOp::*;
        let never_negative = |strip: &Self| a.bases.iter().all(|&base| strip.b.facts(base).min >= 0);
        let (a, low_bits) = match op {
            Mul | Shl => (a.clone(), 0),
            And | Or | Xor | Shr => self.without_carry(a, u32::MAX)?,
            Div | Rem if constant > 0 && (!scalar.is_signed() || never_negative(self)) => {
                let (a, _) = self
                    .without_carry(a, u32::MAX)
                    .filter(|_| constant.count_ones() == 1)
                    .or_else(|| self.without_carry(a, constant.trailing_zeros()))?;
                let stays_positive =
                    !scalar.is_signed() || a.bases.iter().all(|&base| self.b.facts(base).min >= 0);
                (stays_positive.then_some(a)?, 0)
            }
            _ => return None,
        };
        // The base takes the constant's high bits and the offsets its low ones.
        let low = (1 << low_bits) - 1;
        let (for_bases, for_offsets) =
            if matches!(op, Or | Xor) { (constant & !low, constant & low) } else { (constant, constant) };
        let apply = |&base: &Reg| {
            let operand = self.b.int_like(base, for_bases);
            self.b.pure(Op::Binary(op, scalar), &[base, operand])
        };
        let bases = a.bases.iter().map(apply).collect();
        Some(Affine {
            bases,
            offsets: a.offsets.iter().map(|&offset| fold(op, scalar, offset, for_offsets)).collect(),
        })
    }

    /// The same value with offsets that fit in the bases' low zero bits (at most `limit` of them), and the
    /// number of those bits. Base and offset then never carry into each other, so bit operations distribute.
    fn without_carry(&mut self, a: &Affine, limit: u32) -> Option<(Affine, u32)> {
        let bits = a.bases.iter().map(|&base| self.b.facts(base).low_zeros).fold(limit.min(30), u32::min);
        let high: Vec<i64> = a.offsets.iter().map(|offset| offset >> bits << bits).collect();
        if !high.chunks(self.lanes).all(is_flat) {
            return None;
        }
        let lanes = self.lanes;
        let bases = a
            .bases
            .iter()
            .enumerate()
            .map(|(pack, &base)| self.b.binary_imm(BinaryOp::Add, base, high[pack * lanes]));
        Some((
            Affine {
                bases: bases.collect(),
                offsets: a.offsets.iter().zip(&high).map(|(offset, high)| offset - high).collect(),
            },
            bits,
        ))
    }

    /// The same 32-bit value in a form whose sums are known not to wrap when read as `scalar`.
    pub fn without_wrap(&mut self, a: &Affine, scalar: Scalar) -> Option<Affine> {
        let range = Facts::between(if scalar.is_signed() { i32::MIN.into() } else { 0 }, i32::MAX.into());
        let (least, most) = extremes(&a.offsets);
        let fits = |&base: &Reg| {
            let facts = self.b.facts(base);
            facts.is_within(range) && Facts::between(facts.min + least, facts.max + most).is_within(range)
        };
        if a.bases.iter().all(fits) { Some(a.clone()) } else { Some(self.without_carry(a, u32::MAX)?.0) }
    }
}

fn fold(op: BinaryOp, scalar: Scalar, a: i64, b: i64) -> i64 {
    let ty = scalar.register();
    Const::new(ty, eval::binary(op, scalar, ty.truncate(a as u64), ty.truncate(b as u64))).signed()
}

pub fn is_flat<T: PartialEq>(items: &[T]) -> bool {
    items.iter().all(|item| *item == items[0])
}

pub fn extremes(items: &[i64]) -> (i64, i64) {
    items.iter().fold((i64::MAX, i64::MIN), |(least, most), &item| (least.min(item), most.max(item)))
}
