//! A function's virtual registers: their names and their declarations.
//!
//! A value of a source variable is named after it, as `%sum` or `%sum_2`. The rest are numbered within their
//! class, as nvcc does. Where it is safe, a phi and its operand share a register, which saves the copy:
//!
//! ```text
//! %i = phi.i32 [bb0: 0], [bb1: %i.2]
//! %i.2 = add.s32 %i, 1                       add.s32 %i, %i, 1;
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use strum::IntoEnumIterator;

use super::names::Scope;
use crate::analysis::{Cfg, Liveness};
use crate::entity::Table;
use crate::ir::{Function, Operand, Type, Value};

/// PTX's own registers, which a variable of the same name would hide.
const SPECIAL: [&str; 10] =
    ["tid", "ntid", "ctaid", "nctaid", "laneid", "warpid", "smid", "gridid", "clock", "clock64"];
const NAMES_PER_LINE: usize = 8;

/// The kinds of register, each displayed as its PTX type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    Pred,
    B16,
    B32,
    B64,
    F32,
    F64,
}

impl Class {
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::Pred => Class::Pred,
            Type::I32 => Class::B32,
            Type::I64 | Type::Ptr => Class::B64,
            Type::F32 => Class::F32,
            Type::F64 => Class::F64,
        }
    }

    fn prefix(self) -> &'static str {
        match self {
            Class::Pred => "p",
            Class::B16 => "rs",
            Class::B32 => "r",
            Class::B64 => "rd",
            Class::F32 => "f",
            Class::F64 => "fd",
        }
    }
}

pub struct Registers<'f> {
    func: &'f Function,
    /// The values that live in a phi's register.
    shared: FxHashMap<Value, Value>,
    /// Given on first use, so that the numbers rise down the page.
    names: Table<Value, Option<String>>,
    scope: Scope,
    named: BTreeMap<Class, Vec<String>>,
    numbered: BTreeMap<Class, u32>,
}

impl<'f> Registers<'f> {
    pub fn new(func: &'f Function) -> Self {
        let (names, scope) = (Table::filled(func.values.len(), None), Scope::without(&SPECIAL));
        Self { func, shared: coalesce(func), names, scope, named: BTreeMap::new(), numbered: BTreeMap::new() }
    }

    /// The value whose register `value` lives in: itself, or a phi.
    pub fn owner(&self, value: Value) -> Value {
        self.shared.get(&value).copied().unwrap_or(value)
    }

    pub fn of(&mut self, value: Value) -> String {
        let value = self.owner(value);
        if let Some(name) = &self.names[value] {
            return name.clone();
        }
        let info = &self.func.values[value];
        let name = match &info.name {
            Some(variable) => self.named(variable, Class::of(info.ty)),
            None => self.fresh(Class::of(info.ty)),
        };
        self.names[value].insert(name).clone()
    }

    pub fn fresh(&mut self, class: Class) -> String {
        let count = self.numbered.entry(class).or_default();
        *count += 1;
        format!("%{}{count}", class.prefix())
    }

    fn named(&mut self, variable: &str, class: Class) -> String {
        let mut name = format!("%{}", self.scope.name(variable));
        // A variable called `r1` becomes `%r1_2`.
        while looks_numbered(&name[1..]) {
            name = format!("%{}", self.scope.name(variable));
        }
        self.named.entry(class).or_default().push(name.clone());
        name
    }

    /// `%r<4>` declares `%r0` to `%r3`.
    pub fn declarations(&self) -> String {
        let mut text = String::new();
        for (class, count) in &self.numbered {
            text += &format!("    .reg .{class} %{}<{}>;\n", class.prefix(), count + 1);
        }
        for (class, names) in &self.named {
            for line in names.chunks(NAMES_PER_LINE) {
                text += &format!("    .reg .{class} {};\n", line.join(", "));
            }
        }
        text
    }
}

fn looks_numbered(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem != name && Class::iter().any(|class| class.prefix() == stem)
}

/// Lets an operand take its phi's register if it is born in the block that it comes from, after the last use
/// of the phi's old value, and no other block reads it. Then the two are never needed at once.
fn coalesce(func: &Function) -> FxHashMap<Value, Value> {
    let liveness = Liveness::new(func, &Cfg::new(func));
    let mut shared = FxHashMap::default();
    for (id, block) in func.blocks.iter() {
        let (mut born, mut last_read) = (FxHashMap::default(), FxHashMap::default());
        for (index, inst) in block.insts.iter().enumerate() {
            born.extend(inst.results.iter().map(|&result| (result, index)));
            last_read.extend(inst.operands().filter_map(Operand::as_value).map(|value| (value, index)));
        }
        last_read.extend(liveness.live_out(func, id).into_iter().map(|value| (value, usize::MAX)));

        let successors = block.terminator.successors();
        let outlives =
            |value| successors.iter().any(|&next| liveness.live_in(next).binary_search(&value).is_ok());
        // Pointers stay apart: the two may be in different spaces, and `[base+offset]` reads its base late.
        let phis = successors.iter().flat_map(|&next| &func.blocks[next].phis);
        for phi in phis.filter(|phi| func.values[phi.result].ty != Type::Ptr) {
            if let Operand::Value(value) = phi.operand_from(id)
                && let Some(birth) = born.get(&value)
                && last_read.get(&phi.result).is_none_or(|read| read <= birth)
                && !outlives(value)
            {
                shared.entry(value).or_insert(phi.result);
            }
        }
    }
    shared
}
