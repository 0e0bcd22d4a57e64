//! Takes an address apart into the pointer that it started from and what was added to it.
//!
//! As a whole, `a + 4 * (long)j` is a vector of 64-bit numbers. In parts it is a uniform pointer and a 32-bit
//! index, which is both what a gather wants and far cheaper to check.

use minicuda_compiler::ir::{BinaryOp, Inst, Op, Operand, Scalar};

use super::affine::Lanes;
use super::strip::Strip;

/// Bounds the work: a sum may use one value many times.
const MAX_STEPS: usize = 64;

/// `value * scale`, where a 32-bit value is first widened as `narrow` says.
pub struct Term {
    pub value: Lanes,
    pub scale: i64,
    pub narrow: Option<Scalar>,
}

impl<'a> Strip<'_, 'a> {
    /// The root pointer, and the terms in the order in which they were added.
    pub fn terms(&mut self, address: Operand) -> (Lanes, Vec<Term>) {
        let (mut root, mut pending) = (address, Vec::new());
        while let Some(inst) =
            self.definition(root).filter(|inst| inst.op == Op::PtrAdd && pending.len() < MAX_STEPS)
        {
            pending.push((inst.args[1], 1));
            root = inst.args[0];
        }
        let (mut terms, mut steps) = (Vec::new(), 0);
        while let Some((operand, scale)) = pending.pop() {
            steps += 1;
            let value = self.operand(operand);
            // An affine value is as simple as it gets.
            let inst = self.definition(operand).filter(|_| value.as_affine().is_none() && steps < MAX_STEPS);
            if let Some(summands) = inst.and_then(|inst| summands(inst, scale)) {
                pending.extend(summands.into_iter().rev());
            } else if let Some(inst) = inst
                && let Op::Convert { from: from @ (Scalar::S32 | Scalar::U32), .. } = inst.op
            {
                terms.push(Term { value: self.operand(inst.args[0]), scale, narrow: Some(from) });
            } else {
                terms.push(Term { value, scale, narrow: None });
            }
        }
        (self.operand(root), terms)
    }

    /// The pointer that an address started from, as far as this region shows.
    pub fn root_of(&self, address: Operand) -> Operand {
        let step = |&address: &Operand| {
            let inst = self.definition(address).filter(|inst| inst.op == Op::PtrAdd)?;
            Some(inst.args[0])
        };
        std::iter::successors(Some(address), step).take(MAX_STEPS).last().unwrap_or(address)
    }

    pub fn definition(&self, operand: Operand) -> Option<&'a Inst> {
        self.definitions[operand.as_value()?]
    }
}

/// `inst * scale` as a sum of scaled operands, if `inst` is linear.
fn summands(inst: &Inst, scale: i64) -> Option<Vec<(Operand, i64)>> {
    let (Op::Binary(op, _), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
    Some(match (op, b.as_const().map(|constant| constant.signed())) {
        (BinaryOp::Add, _) => vec![(a, scale), (b, scale)],
        (BinaryOp::Sub, _) => vec![(a, scale), (b, scale.wrapping_neg())],
        (BinaryOp::Mul, Some(factor)) => vec![(a, scale.wrapping_mul(factor))],
        (BinaryOp::Shl, Some(count @ 0..64)) => vec![(a, scale << count)],
        _ => return None,
    })
}
