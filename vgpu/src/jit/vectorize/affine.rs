//! What a value looks like across the lanes of a strip, and arithmetic that keeps it as simple as it can.
//!
//! `blockIdx.x * 256 + threadIdx.x` is one scalar plus the offsets 0, 1, 2, ..., which are known now. Such an
//! *affine* value costs one scalar instruction for the whole strip, and as an index it shows at compile time
//! that an access is contiguous. A uniform value is the case in which every offset is zero. What cannot stay
//! affine becomes vectors.
//!
//! Invariant: the form is exact, with wrap-around, in every lane, idle or not.

use std::rc::Rc;

use minicuda_compiler::ir::{BinaryOp, Const, Op, Scalar, Type};
use smallvec::{SmallVec, smallvec};

use super::formats::{element_of, stored_as};
use super::strip::Strip;
use crate::jit::lanes::{Reg, Ty};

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

impl Lanes {
    pub fn as_affine(&self) -> Option<&Affine> {
        if let Lanes::Affine(affine) = self { Some(affine) } else { None }
    }

    /// Its bases, or its vectors.
    pub fn registers(&self) -> &Packs {
        let (Lanes::Affine(Affine { bases: registers, .. }) | Lanes::Vectors(registers)) = self;
        registers
    }
}

impl Affine {
    /// Each pack's base and offsets.
    pub fn packs(&self) -> impl Iterator<Item = (Reg, &[i64])> {
        self.bases.iter().copied().zip(self.offsets.chunks(self.offsets.len() / self.bases.len()))
    }

    /// Is it the same throughout each pack?
    pub fn is_flat(&self) -> bool {
        self.packs().all(|(_, offsets)| is_flat(offsets))
    }
}

impl Strip<'_, '_> {
    /// A value that is the same in every lane, given as a scalar or (for floats) a vector.
    pub fn uniform(&self, reg: Reg) -> Lanes {
        self.per_pack(smallvec![reg; self.packs])
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Lanes {
        let reg = self
            .build
            .int(if ty.scalar().is_float() { Ty::Vector(ty) } else { Ty::Scalar(element_of(ty)) }, value);
        self.uniform(reg)
    }

    /// A value given as one scalar or one vector for each pack.
    pub fn per_pack(&self, regs: Packs) -> Lanes {
        match self.build.ty(regs[0]) {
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
        let spread = |(base, offsets): (Reg, &[i64])| {
            let element = self.build.ty(base).element();
            if element == Type::Pred {
                return self.build.splat(base);
            }
            let (rest, constant) = self.build.split_constant(base);
            let rest = self.build.splat(rest);
            let steps = self.build.table(element, |lane| constant.wrapping_add(offsets[lane]) as u64);
            self.build.add(rest, steps)
        };
        affine.packs().map(spread).collect()
    }

    /// One scalar per pack, if the value is the same throughout each.
    pub fn scalars(&mut self, value: &Lanes) -> Option<Packs> {
        let affine = value.as_affine().filter(|affine| affine.is_flat())?;
        let with_offset = |(base, offsets): (Reg, &[i64])| match offsets[0] {
            0 => base,
            offset => self.build.binary_imm(BinaryOp::Add, base, offset),
        };
        Some(affine.packs().map(with_offset).collect())
    }

    /// The one register for a value that is known to be uniform.
    pub fn as_uniform(&mut self, value: &Lanes) -> Reg {
        if let Some(scalars) = self.scalars(value) {
            return scalars[0];
        }
        let vector = self.vectors(value)[0];
        match self.build.ty(vector).element() {
            Type::F32 | Type::F64 => vector,
            Type::Pred => self.build.any(vector),
            _ => self.build.first_lane(vector),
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
        if let Some(chosen) = self.settled_choice(op, args) {
            return chosen.clone();
        }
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
        let ty = self.build.ty(args[0]);
        match op {
            Op::Binary(BinaryOp::Shl | BinaryOp::Shr, _) if self.build.ty(args[1]) != ty => {
                args[1] = self.build.convert(Scalar::U64, Scalar::U32, args[1]);
            }
            Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), scalar) if ty == Ty::Vector(Type::I64) => {
                return self.divide_wide(op, scalar, args[0], args[1]);
            }
            _ => {}
        }
        self.build.pure(op, &args)
    }

    /// Vectors that turn out to be constants, or copies of scalars, are affine after all.
    pub fn recognise(&mut self, regs: Packs) -> Lanes {
        let Ty::Vector(element @ (Type::Pred | Type::I32 | Type::I64)) = self.build.ty(regs[0]) else {
            return self.per_pack(regs);
        };
        let constant = |lane: usize| self.build.program.element(regs[lane / self.lanes], lane % self.lanes);
        if element != Type::Pred
            && let Some(offsets) =
                (0..self.width()).map(|lane| Some(Const::new(element, constant(lane)?).signed())).collect()
        {
            return Lanes::Affine(Affine {
                bases: smallvec![self.build.int(Ty::Scalar(element), 0); self.packs],
                offsets,
            });
        }
        let scalar = |&reg: &Reg| {
            self.build
                .unsplat(reg)
                .or_else(|| Some(self.build.int(Ty::Scalar(element), self.build.signed(reg)?)))
        };
        let scalars: Option<Packs> = regs.iter().map(scalar).collect();
        self.per_pack(scalars.unwrap_or(regs))
    }
}

pub fn is_flat<T: PartialEq>(items: &[T]) -> bool {
    items.iter().all(|item| *item == items[0])
}

pub fn extremes(items: &[i64]) -> (i64, i64) {
    items.iter().fold((i64::MAX, i64::MIN), |(least, most), &item| (least.min(item), most.max(item)))
}
