//! If-conversion: a short branch becomes straight-line code, so the warp never splits.
//!
//! ```text
//!     bra %p, bb1, bb2
//! bb1:                                           %y = add.s32 %x, 1
//!     %y = add.s32 %x, 1                  =>     @%p st.s32 [%a], %y
//!     st.s32 [%a], %y                            %z = selp.i32 %y, %x, %p
//!     bra bb2
//! bb2:
//!     %z = phi.i32 [bb0: %x], [bb1: %y]
//! ```
//!
//! The *arms* of the branch move into its block. Pure instructions just run in every lane, loads and stores get the
//! condition as their guard, and phis become selections. An arm with any other instruction stays an arm. So does a
//! long one, since a branch lets a warp skip what none of its lanes needs.
//!
//! Two branches in a row that share a target, as in `a && b`, become one branch on `and.pred` in the same way.

use rustc_hash::FxHashMap;

use super::Changed;
use super::simplify_cfg::absorb;
use crate::analysis::Cfg;
use crate::entity::Table;
use crate::ir::*;

/// The most that an arm may cost: one access with its address arithmetic, or a few plain instructions.
const ARM_BUDGET: usize = 8;
/// The most selections that one branch may turn into.
const MAX_SELECTIONS: usize = 8;
/// Each conversion searches the join's phis, which for the end of a vast `switch` would take quadratic time.
const MAX_JOIN_ENTRIES: usize = 512;

/// Replaces short diamonds and triangles by guarded instructions and selections.
pub fn if_convert(func: &mut Function) -> Changed {
    if func.blocks.len() == 1 {
        return false;
    }
    let cfg = Cfg::new(func);
    let entries = func.blocks.keys().map(|block| cfg.predecessors(block).len()).collect();
    // Joining two branches brings lanes to their shared target together that used to arrive apart.
    let may_join = !func.insts().any(|inst| matches!(inst.op, Op::ActiveMask | Op::Call(_)));
    let mut converter = Converter { func, entries, replacements: FxHashMap::default() };
    let mut changed = false;
    // Inner branches first, so that the arms of an outer one are single blocks by its turn.
    for &head in cfg.reverse_postorder().iter().rev() {
        // A loop's own test stays apart, for unrolling to count and for the engines to find uniform.
        let may_join = may_join && !cfg.is_loop_header(head);
        while converter.flatten(head).is_some() || (may_join && converter.join_branches(head).is_some()) {
            changed = true;
        }
    }
    if changed {
        let replacements = converter.replacements;
        func.substitute(&replacements);
        func.remove_unreachable_blocks();
    }
    changed
}

struct Converter<'f> {
    func: &'f mut Function,
    /// How many edges enter each block.
    entries: Table<BlockId, usize>,
    replacements: FxHashMap<Value, Operand>,
}

impl Converter<'_> {
    /// Converts the diamond or triangle that starts at `head`.
    fn flatten(&mut self, head: BlockId) -> Option<()> {
        let Terminator::Branch { cond, targets, .. } = self.func.blocks[head].terminator else { return None };
        let after = targets.map(|target| match self.func.blocks[target].terminator {
            Terminator::Jump(next) if self.is_short_arm(target) => Some(next),
            _ => None,
        });
        // The blocks from which the true and the false lanes enter the join.
        let (sources, join) = match after {
            [Some(a), Some(b)] if a == b => (targets, a),
            [Some(join), _] if join == targets[1] => ([targets[0], head], join),
            [_, Some(join)] if join == targets[0] => ([head, targets[1]], join),
            _ => return None,
        };
        self.merge_paths(head, cond, sources, join)?;
        self.func.blocks[head].terminator = Terminator::Jump(join);
        // A long join could be no part of an arm, and copying it at every step would take quadratic time.
        if self.entries[join] == 1 && self.func.blocks[join].insts.len() <= ARM_BUDGET {
            absorb(self.func, head, join, &mut self.replacements);
        }
        Some(())
    }

    /// Makes one branch of `head`'s and that of an arm, if they have a target in common.
    fn join_branches(&mut self, head: BlockId) -> Option<()> {
        let Terminator::Branch { cond: first, targets, .. } = self.func.blocks[head].terminator else {
            return None;
        };
        let (side, second, next) =
            (0..2).find_map(|side| match self.func.blocks[targets[side]].terminator {
                Terminator::Branch { cond, targets: next, .. }
                    if next.contains(&targets[1 - side]) && self.is_short_arm(targets[side]) =>
                {
                    Some((side, cond, next))
                }
                _ => None,
            })?;
        let (arm, shared) = (targets[side], targets[1 - side]);
        self.merge_paths(head, first, if side == 0 { [arm, head] } else { [head, arm] }, shared)?;

        let mut builder = Builder::new(self.func, head, self.func.blocks[arm].terminator_loc);
        // With the shared target in the same place in both branches, they are `first && second` or `first || second`.
        let is_aligned = next[1 - side] == shared;
        let first =
            if is_aligned { first } else { builder.value(Op::Unary(UnaryOp::Not, Scalar::Pred), &[first]) };
        let (op, own) = if next[1] == shared { (BinaryOp::And, next[0]) } else { (BinaryOp::Or, next[1]) };
        let cond = builder.binary(op, Scalar::Pred, first, second);
        builder.terminate(Terminator::branch(cond, next[0], next[1]));
        self.func.blocks[own].rename_predecessor(arm, head);
        Some(())
    }

    fn is_short_arm(&self, block: BlockId) -> bool {
        let Block { phis, insts, .. } = &self.func.blocks[block];
        let total = || {
            insts.iter().try_fold(0, |total, inst| Some(total + cost(inst)?).filter(|&sum| sum <= ARM_BUDGET))
        };
        self.entries[block] == 1 && phis.is_empty() && total().is_some()
    }

    /// Moves the arms among `sources` into `head`, and makes their two edges into `join` one edge from `head`.
    fn merge_paths(
        &mut self,
        head: BlockId,
        cond: Operand,
        sources: [BlockId; 2],
        join: BlockId,
    ) -> Option<()> {
        if self.entries[join] > MAX_JOIN_ENTRIES {
            return None;
        }
        let choices = |phi: &Phi| sources.map(|source| phi.operand_from(source));
        if self.func.blocks[join].phis.iter().map(choices).filter(|[a, b]| a != b).count() > MAX_SELECTIONS {
            return None;
        }
        for (arm, negated) in sources.into_iter().zip([false, true]).filter(|&(source, _)| source != head) {
            for mut inst in std::mem::take(&mut self.func.blocks[arm].insts) {
                inst.guard = (!inst.op.is_pure()).then_some(Guard { pred: cond, negated });
                self.func.blocks[head].insts.push(inst);
            }
        }
        let mut phis = std::mem::take(&mut self.func.blocks[join].phis);
        let mut builder = Builder::new(self.func, head, self.func.blocks[head].terminator_loc);
        for phi in &mut phis {
            let [mut chosen, otherwise] = choices(phi);
            if chosen != otherwise {
                let info = builder.func.values[phi.result].clone();
                let result = builder.emit(Op::Select(info.ty), &[chosen, otherwise, cond])[0];
                (builder.func.values[result], chosen) = (info, result.into());
            }
            phi.incoming.retain(|(from, _)| !sources.contains(from));
            phi.incoming.push((head, chosen));
        }
        self.func.blocks[join].phis = phis;
        self.entries[join] -= 1;
        Some(())
    }
}

/// What it costs to run `inst` in lanes that do not need it, if that is allowed at all.
fn cost(inst: &Inst) -> Option<usize> {
    match inst.op {
        Op::Binary(BinaryOp::Div | BinaryOp::Rem, _) | Op::Unary(UnaryOp::Sqrt, _) => Some(6),
        Op::Load(access) | Op::Store(access) if !access.volatile && inst.guard.is_none() => Some(4),
        op => op.is_pure().then_some(1),
    }
}
