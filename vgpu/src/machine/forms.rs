//! Integers and pointers as sums: `&tile[y][k + 1]` is `tile + 128 y + 4 k + 4`.
//!
//! Two addresses with the same terms are a known distance apart. That is how a compiler sees that they can share a
//! base register, that one load repeats another, or that four can be merged. Overflow is assumed not to happen.

use minicuda_compiler::ir::{BinaryOp, Inst, Op, Operand, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// A longer sum counts as one opaque value, which keeps the work linear.
const MOST_TERMS: usize = 8;

/// Operands and their factors, sorted.
pub type Terms = SmallVec<[(Operand, i64); 4]>;

#[derive(Clone, Default, PartialEq)]
pub struct Form {
    pub terms: Terms,
    pub constant: i64,
}

#[derive(Default)]
pub struct Forms(FxHashMap<Value, Form>);

impl Forms {
    /// Definitions must come before their uses.
    pub fn learn<'a>(&mut self, insts: impl IntoIterator<Item = &'a Inst>) {
        for inst in insts {
            if let Some(form) = self.result_of(inst).filter(|form| form.terms.len() <= MOST_TERMS) {
                self.0.insert(inst.results[0], form);
            }
        }
    }

    pub fn of(&self, operand: Operand) -> Form {
        match operand {
            Operand::Const(constant) => Form { terms: Terms::new(), constant: constant.signed() },
            Operand::Value(value) if self.0.contains_key(&value) => self.0[&value].clone(),
            _ => Form { terms: smallvec![(operand, 1)], constant: 0 },
        }
    }

    fn result_of(&self, inst: &Inst) -> Option<Form> {
        let arg = |index: usize| self.of(inst.args[index]);
        let scaled = |index: usize, factor: i64| Form::default().plus(&arg(index), factor);
        match inst.op {
            Op::PtrAdd => Some(arg(0).plus(&arg(1), 1)),
            Op::Convert { to, from } if [to, from].iter().all(|s| s.is_integer() && s.size() >= 4) => {
                Some(arg(0))
            }
            Op::Binary(op, scalar) if scalar.is_integer() => match op {
                BinaryOp::Add => Some(arg(0).plus(&arg(1), 1)),
                BinaryOp::Sub => Some(arg(0).plus(&arg(1), -1)),
                BinaryOp::Mul => (0..2).find_map(|side| Some(scaled(side, arg(1 - side).as_constant()?))),
                BinaryOp::Shl => {
                    arg(1).as_constant().filter(|by| (0..32).contains(by)).map(|by| scaled(0, 1 << by))
                }
                _ => None,
            },
            _ => None,
        }
    }
}

impl Form {
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + other * factor`.
    pub fn plus(mut self, other: &Form, factor: i64) -> Form {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        for &(operand, times) in &other.terms {
            let times = times.wrapping_mul(factor);
            match self.terms.binary_search_by_key(&operand, |&(known, _)| known) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(times),
                Err(index) => self.terms.insert(index, (operand, times)),
            }
        }
        self.terms.retain(|&mut (_, times)| times != 0);
        self
    }
}
