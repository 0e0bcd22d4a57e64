//! Source variables, found again in the IR.
//!
//! SSA gives a variable a new value at each assignment, and each keeps its name. So a variable holds, in each lane,
//! whichever of its values that lane computed last. An array or struct stays in local memory, and its elements are
//! known from the stores to them. Constants and copies show only if the compiler was asked to keep assignments.

use indexmap::IndexSet;
use minicuda_compiler::ir::{BinaryOp, Comparison, FuncId, Inst, Module, Op, Operand, Scalar, Type, Value};
use rustc_hash::FxHashMap;

use super::listing::is_users;
use super::{Number, Variable};

/// No more elements of arrays become variables once there are this many.
const MOST_VARIABLES: usize = 256;

#[derive(Default)]
pub struct Variables {
    pub all: IndexSet<Variable>,
    of_values: FxHashMap<(FuncId, Value), u32>,
    /// How often each is read as unsigned, less how often as signed. A register itself has no sign.
    unsigned_uses: FxHashMap<u32, i32>,
}

impl Variables {
    pub fn new(module: &Module, functions: &[FuncId]) -> Self {
        let mut variables = Self::default();
        for &id in functions.iter().filter(|&&id| is_users(module, id)) {
            let func = &module.functions[id];
            let values = func
                .params
                .iter()
                .map(|param| param.value)
                .chain(func.blocks.values().flat_map(|it| it.results()));
            for value in values {
                if let Some(name) = func.values[value].name.as_deref().filter(|name| !name.starts_with("__"))
                {
                    let variable = Variable { name: name.into(), function: func.name.clone() };
                    variables.of_values.insert((id, value), variables.all.insert_full(variable).0 as u32);
                }
            }
            func.insts().for_each(|inst| variables.note_signs(id, inst));
        }
        variables
    }

    pub fn of_value(&self, function: FuncId, value: Value) -> Option<u32> {
        self.of_values.get(&(function, value)).copied()
    }

    pub fn of_element(&mut self, variable: Variable) -> Option<u32> {
        let has_room = self.all.len() < MOST_VARIABLES;
        let known = self.all.get_index_of(&variable);
        known.or_else(|| has_room.then(|| self.all.insert_full(variable).0)).map(|index| index as u32)
    }

    pub fn number(&self, variable: u32, ty: Type, bits: u64) -> Number {
        match ty {
            Type::F32 => Number::Float(f32::from_bits(bits as u32).into()),
            Type::F64 => Number::Float(f64::from_bits(bits)),
            Type::I32 if !self.is_unsigned(variable) => Number::Int((bits as i32).into()),
            _ => Number::Int(bits as i64),
        }
    }

    pub fn is_unsigned(&self, variable: u32) -> bool {
        self.unsigned_uses.get(&variable).is_some_and(|&uses| uses > 0)
    }

    fn note_signs(&mut self, function: FuncId, inst: &Inst) {
        let (scalar, operands): (Scalar, Vec<Operand>) = match inst.op {
            Op::Load(access) => (access.scalar, inst.results.iter().map(|&result| result.into()).collect()),
            Op::Store(access) => (access.scalar, inst.args[1..].into()),
            Op::Convert { from, .. } | Op::Binary(BinaryOp::Shr, from) => (from, inst.args[..1].into()),
            // `int i` is compared as unsigned with anything unsigned, so that says less than a signed comparison.
            Op::Compare(Comparison::Lt | Comparison::Le | Comparison::Gt | Comparison::Ge, scalar)
                if scalar.is_signed() =>
            {
                (scalar, inst.args[..].into())
            }
            _ => return,
        };
        for value in operands.into_iter().filter_map(Operand::as_value).filter(|_| scalar.is_integer()) {
            if let Some(variable) = self.of_value(function, value) {
                *self.unsigned_uses.entry(variable).or_default() += if scalar.is_signed() { -1 } else { 1 };
            }
        }
    }
}

/// Six digits tell lanes apart, and keep a row of 32 readable.
pub fn float_text(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    let is_plain = rounded == 0.0 || !rounded.is_finite() || (1e-4..1e7).contains(&rounded.abs());
    if is_plain { rounded.to_string() } else { format!("{rounded:e}") }
}
