//! Constant folding and algebraic simplification.
//!
//! One sweep in reverse postorder sees each pure instruction after those that define its operands. If these are all
//! constant, [`eval`] gives the result. Otherwise the [`rules`] may know something simpler that gives the same bits:
//! `x * 8` is `x << 3`, and `x % 32` is `x & 31` if [`bounds`] shows that `x` is not negative. What a rule emits is
//! simplified in turn, so each rule need only take one step.

mod bounds;
mod division;
mod rules;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Changed;
use crate::analysis::Cfg;
use crate::entity::Table;
use crate::ir::*;

/// Replaces instructions by constants, by earlier values or by cheaper instructions, and drops phis that have no
/// choice to make. What this leaves unused is for dead-code elimination to remove.
pub fn fold_constants(func: &mut Function) -> Changed {
    fold(func, false)
}

/// Like [`fold_constants`], but `i / 768` stays a division: consecutive lanes mostly share such a quotient, which
/// a vectoriser can see only in this form.
pub fn fold_keeping_divisions(func: &mut Function) -> Changed {
    fold(func, true)
}

fn fold(func: &mut Function, keeps_divisions: bool) -> Changed {
    let cfg = Cfg::new(func);
    let facts = func.values.values().map(|info| Facts::unknown(info.ty)).collect();
    let loc = func.loc;
    let builder = Builder::new(func, Function::ENTRY, loc);
    let mut folder =
        Folder { builder, facts, replacements: FxHashMap::default(), keeps_divisions, changed: false };
    cfg.reverse_postorder().iter().for_each(|&block| folder.fold_block(block));
    let Folder { replacements, changed, .. } = folder;
    if changed {
        func.substitute(&replacements);
    }
    changed
}

/// What the sweep has learnt about a value.
#[derive(Clone, Copy)]
struct Facts {
    /// The instruction that gives it. Operands that it lacks are `undef`.
    definition: Option<(Op, [Operand; 3])>,
    /// The most that it can be, read as unsigned.
    max: u64,
}

impl Facts {
    fn unknown(ty: Type) -> Self {
        Self { definition: None, max: ty.truncate(u64::MAX) }
    }
}

struct Folder<'f> {
    builder: Builder<'f>,
    facts: Table<Value, Facts>,
    replacements: FxHashMap<Value, Operand>,
    keeps_divisions: bool,
    changed: Changed,
}

impl Folder<'_> {
    fn fold_block(&mut self, block: BlockId) {
        self.builder.block = block;
        let mut phis = std::mem::take(&mut self.builder.func.blocks[block].phis);
        phis.retain(|phi| self.fold_phi(phi));
        self.builder.func.blocks[block].phis = phis;
        let insts = std::mem::take(&mut self.builder.func.blocks[block].insts);
        self.builder.func.blocks[block].insts.reserve(insts.len());
        for mut inst in insts {
            if self.fold_inst(&mut inst) {
                self.builder.func.blocks[block].insts.push(inst);
            }
        }
    }

    /// Says whether the phi stays.
    fn fold_phi(&mut self, phi: &Phi) -> bool {
        let inputs = || {
            phi.incoming
                .iter()
                .map(|&(_, input)| input.resolve(&self.replacements))
                .filter(|&input| input != phi.result.into())
        };
        match inputs().next() {
            Some(first) if inputs().all(|input| input == first) => {
                self.replace(phi.result, first);
                false
            }
            _ => {
                self.facts[phi.result].max = inputs().map(|input| self.max(input)).max().unwrap_or(0);
                true
            }
        }
    }

    /// Says whether the instruction stays.
    fn fold_inst(&mut self, inst: &mut Inst) -> bool {
        inst.operands_mut().for_each(|operand| *operand = operand.resolve(&self.replacements));
        self.builder.loc = inst.loc;
        if inst.guard.is_some() && !self.fold_guard(inst) {
            return false;
        }
        if let [result] = inst.results[..] {
            if let Some(simpler) = self.simplify(inst.op, &inst.args) {
                self.replace(result, simpler);
                return false;
            }
            self.learn(result, inst.op, &inst.args);
        }
        true
    }

    /// Says whether any lane can pass the guard.
    fn fold_guard(&mut self, inst: &mut Inst) -> bool {
        let Some(guard) = &mut inst.guard else { return true };
        if let Some((Op::Unary(UnaryOp::Not, _), [pred, ..])) = self.definition(guard.pred) {
            (*guard, self.changed) = (Guard { pred, negated: !guard.negated }, true);
        }
        let Some(passes) = bits(guard.pred).map(|bits| (bits != 0) != guard.negated) else { return true };
        (inst.guard, self.changed) = (None, true);
        for &result in inst.results.iter().filter(|_| !passes) {
            self.replace(result, Operand::Undef(self.builder.func.values[result].ty));
        }
        passes
    }

    /// Something simpler than `op` on `args`, with the same result.
    fn simplify(&mut self, op: Op, args: &[Operand]) -> Option<Operand> {
        if !op.is_pure() {
            return None;
        }
        evaluate(op, args).or_else(|| self.apply_rules(op, args))
    }

    /// The result of `op` on `args`, from a new instruction if there is nothing simpler.
    fn emit(&mut self, op: Op, args: &[Operand]) -> Operand {
        self.simplify(op, args).unwrap_or_else(|| {
            let result = self.builder.emit(op, args)[0];
            self.facts.push(Facts::unknown(self.builder.func.values[result].ty));
            self.learn(result, op, args);
            result.into()
        })
    }

    fn binary(&mut self, op: BinaryOp, s: Scalar, a: Operand, b: Operand) -> Operand {
        self.emit(Op::Binary(op, s), &[a, b])
    }

    /// `a op constant`, where the constant gets the type that the instruction wants.
    fn with_constant(&mut self, op: BinaryOp, s: Scalar, a: Operand, constant: u64) -> Operand {
        let ty = if matches!(op, BinaryOp::Shl | BinaryOp::Shr) { Type::I32 } else { s.register() };
        self.binary(op, s, a, Operand::constant(ty, constant))
    }

    fn learn(&mut self, result: Value, op: Op, args: &[Operand]) {
        let padded =
            std::array::from_fn(|index| args.get(index).copied().unwrap_or(Operand::Undef(Type::I32)));
        let max = self.bound(op, padded).filter(|&max| max <= self.facts[result].max);
        self.facts[result] =
            Facts { definition: Some((op, padded)), max: max.unwrap_or(self.facts[result].max) };
    }

    fn replace(&mut self, old: Value, new: Operand) {
        self.builder.func.hand_name_on(old, new);
        self.replacements.insert(old, new);
        self.changed = true;
    }

    fn definition(&self, operand: Operand) -> Option<(Op, [Operand; 3])> {
        self.facts[operand.as_value()?].definition
    }
}

/// A constant's bits. We take `undef` to be zero, as the engines do, so that even a wrong program gives the same
/// result at every level.
fn bits(operand: Operand) -> Option<u64> {
    match operand {
        Operand::Const(constant) => Some(constant.bits),
        Operand::Undef(_) => Some(0),
        _ => None,
    }
}

fn evaluate(op: Op, args: &[Operand]) -> Option<Operand> {
    let args: SmallVec<[u64; 3]> = args.iter().map(|&arg| bits(arg)).collect::<Option<_>>()?;
    let result = eval::pure(op, &args)?;
    Some(Operand::constant(op.signature()?.results[0], result))
}
