//! Value numbering: compute each thing once.
//!
//! We walk down the dominator tree and remember every computation by its operation and operands. One that has been
//! seen in a dominating block is replaced by that earlier result. `b + a` is filed as `a + b`, and `add.s32` as
//! `add.u32`, since they give the same bits.
//!
//! A load is the same as an earlier one only within a block and with nothing but loads between them. Anything else
//! might store, or order this thread after another that has.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Changed;
use super::addresses::Addresses;
use crate::analysis::{Cfg, Dominators};
use crate::ir::*;

#[derive(PartialEq, Eq, Hash)]
struct Computation {
    op: Op,
    args: SmallVec<[Operand; 3]>,
    /// For a load, the state of memory that it reads: its block, and how many effects come before it there.
    epoch: Option<(BlockId, u32)>,
}

/// Replaces an instruction or a phi by an identical one that dominates it.
pub fn number_values(func: &mut Function) -> Changed {
    let dominators = Dominators::new(&Cfg::new(func));
    let addresses = Addresses::new(func);
    let mut seen: FxHashMap<Computation, (BlockId, SmallVec<[Value; 2]>)> = FxHashMap::default();
    seen.reserve(func.blocks.values().map(|block| block.insts.len()).sum());
    let mut replacements: FxHashMap<Value, Operand> = FxHashMap::default();
    for &block in dominators.preorder() {
        let mut effects = 0;
        merge_equal_phis(&mut func.blocks[block].phis, &mut replacements);
        func.blocks[block].insts.retain_mut(|inst| {
            inst.args.iter_mut().for_each(|arg| *arg = arg.resolve(&replacements));
            let epoch = match inst.op {
                op if op.is_pure() || addresses.is_parameter_load(inst) => None,
                Op::Load(access) if !access.volatile && inst.guard.is_none() => Some((block, effects)),
                _ => {
                    effects += 1;
                    return true;
                }
            };
            match seen.entry(computation(inst, epoch)) {
                Entry::Occupied(earlier) if dominators.dominates(earlier.get().0, block) => {
                    let pairs = inst.results.iter().zip(&earlier.get().1);
                    replacements.extend(pairs.map(|(&result, &earlier)| (result, Operand::Value(earlier))));
                    false
                }
                // The walk never returns to the part of the tree that an outdated entry came from.
                entry => {
                    entry.insert_entry((block, inst.results.clone()));
                    true
                }
            }
        });
    }
    if replacements.is_empty() {
        return false;
    }
    replacements.iter().for_each(|(&replaced, &survivor)| func.hand_name_on(replaced, survivor));
    func.substitute(&replacements);
    true
}

fn merge_equal_phis(phis: &mut Vec<Phi>, replacements: &mut FxHashMap<Value, Operand>) {
    if phis.len() < 2 {
        return;
    }
    let mut seen = FxHashMap::default();
    phis.retain(|phi| {
        let first = *seen.entry(phi.incoming.clone()).or_insert(phi.result);
        if first != phi.result {
            replacements.insert(phi.result, first.into());
        }
        first == phi.result
    });
}

fn computation(inst: &Inst, epoch: Option<(BlockId, u32)>) -> Computation {
    use BinaryOp::*;
    let signless = |s: Scalar| s.register().scalar();
    let mut op = match inst.op {
        Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor | Shl), s) => Op::Binary(op, signless(s)),
        Op::Unary(op, s) if op != UnaryOp::Abs => Op::Unary(op, signless(s)),
        Op::Compare(how @ (Comparison::Eq | Comparison::Ne), s) => Op::Compare(how, signless(s)),
        op => op,
    };
    let mut args = inst.args.clone();
    if args.len() >= 2 && args[0] > args[1] {
        match &mut op {
            Op::Binary(op, _) if op.is_commutative() => args.swap(0, 1),
            Op::Fma(_) => args.swap(0, 1),
            Op::Compare(how, _) => {
                *how = how.swapped();
                args.swap(0, 1);
            }
            _ => {}
        }
    }
    Computation { op, args, epoch }
}
