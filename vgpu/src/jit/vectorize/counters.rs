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
        if let Some(limit) = self
            .limit_of(id, phi)
            .filter(|limit| op == BinaryOp::Add && step.min > 0 && start.min >= 0 && limit.min >= 0)
            && let Some(most) = limit.max.checked_add(step.max).filter(|&most| most <= facts.max)
        {
            (facts.min, facts.max) = (start.min, start.max.max(most - 1));
        }
        self.build.assume(counter, facts);
        Some(())
    }

    /// The `n` of a header that stays in the loop only while `phi < n`.
    fn limit_of(&mut self, id: LoopId, phi: &Phi) -> Option<Facts> {
        let loops = &self.region.flow.loops;
        let Terminator::Branch { cond, targets, .. } = self.region.func.blocks[loops[id].header].terminator
        else {
            return None;
        };
        let test = self.definitions[cond.as_value()?]?;
        let counts_up =
            matches!(test.op, Op::Compare(Comparison::Lt, _)) && test.args[0] == phi.result.into();
        (counts_up && !loops.contains(id, targets[1])).then(|| self.facts_if_known(test.args[1]))?
    }

    /// For a uniform value from before the loop.
    fn facts_if_known(&mut self, operand: Operand) -> Option<Facts> {
        operand.as_value().is_none_or(|value| self.values[value].is_some()).then_some(())?;
        let value = self.operand(operand);
        self.same_everywhere(&value).map(|scalar| self.build.facts(scalar))
    }
}
