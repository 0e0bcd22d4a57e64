//! Tells the builder what it cannot see in a loop's phi.
//!
//! In `for (k = 0; k < 16; k += 4)`, `k` is always a multiple of 4 from 0 to 19. Knowing that, an access to
//! `tile[k]` needs no check.

use minicuda_compiler::analysis::LoopId;
use minicuda_compiler::ir::{BinaryOp, Comparison, Op, Operand, Phi, Terminator};

use super::affine::Lanes;
use super::strip::Strip;
use crate::jit::induction::strides;
use crate::jit::lanes::Facts;

impl Strip<'_, '_> {
    /// Records the facts about `value`, the header's phi, if it is a uniform counter that begins at `start`.
    pub fn bound_counter(&mut self, id: LoopId, phi: &Phi, start: &Lanes, value: &Lanes) -> Option<()> {
        let loops = &self.region.flow.loops;
        let [latch] = <[_; 1]>::try_from(&loops[id].latches[..]).ok()?;
        let counter = self.same_everywhere(value)?;
        let [(op, step)] = strides(phi, latch, &self.definitions)?[..] else { return None };
        let start = self.as_uniform(start);
        let step = self.facts_if_known(step)?;
        let start = self.build.facts(start);
        let mut facts = Facts { low_zeros: start.low_zeros.min(step.low_zeros), ..self.build.facts(counter) };
        if let Some(last) =
            self.last_to_go_round(id, phi, start).filter(|_| op == BinaryOp::Add && step.min > 0)
            && let Some(most) = last.checked_add(step.max).filter(|&most| most <= facts.max)
        {
            (facts.min, facts.max) = (start.min, start.max.max(most));
        }
        self.build.assume(counter, facts);
        Some(())
    }

    /// The largest value that passes the header's test, if that is `phi < n` or `phi <= n`.
    fn last_to_go_round(&mut self, id: LoopId, phi: &Phi, start: Facts) -> Option<i64> {
        let loops = &self.region.flow.loops;
        let Terminator::Branch { cond, targets, .. } = self.region.func.blocks[loops[id].header].terminator
        else {
            return None;
        };
        let test = self.definitions[cond.as_value()?]?;
        let Op::Compare(how @ (Comparison::Lt | Comparison::Le), scalar) = test.op else { return None };
        (test.args[0] == phi.result.into() && !loops.contains(id, targets[1])).then_some(())?;
        let limit = self.facts_if_known(test.args[1])?;
        let is_ordered_like_facts = scalar.is_signed() || (start.min >= 0 && limit.min >= 0);
        limit.max.checked_sub((how == Comparison::Lt).into()).filter(|_| is_ordered_like_facts)
    }

    /// For a uniform value from before the loop.
    fn facts_if_known(&mut self, operand: Operand) -> Option<Facts> {
        operand.as_value().is_none_or(|value| self.values[value].is_some()).then_some(())?;
        let value = self.operand(operand);
        self.same_everywhere(&value).map(|scalar| self.build.facts(scalar))
    }
}
