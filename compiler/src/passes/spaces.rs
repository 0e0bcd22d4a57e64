//! Address-space inference: `ld.f32` becomes `ld.shared.f32` when its pointer can only point there.
//!
//! A pointer starts at a variable, whose space is known, or at a kernel's argument, which the host can only have
//! aimed at global memory. It keeps its space through `add.ptr`, `selp` and phis. Where two spaces meet, or a
//! pointer comes from memory or from an integer, it stays generic, and the engine decides by the address.

use super::Changed;
use crate::analysis::Cfg;
use crate::entity::Table;
use crate::ir::*;

/// Names the space in each generic memory instruction whose address has only one.
pub fn infer_spaces(func: &mut Function, globals: &Table<GlobalId, Global>) -> Changed {
    let spaces = Spaces::new(func, globals);
    let mut changed = false;
    for inst in func.insts_mut() {
        for index in 0..inst.args.len().min(2) {
            let mut op = inst.op;
            let space = match (&mut op, index) {
                (Op::Load(access) | Op::Store(access), 0) => &mut access.space,
                (Op::Atomic(_, to, _) | Op::Copy { to, .. } | Op::Fill { to, .. }, 0) => to,
                (Op::Copy { from, .. }, 1) => from,
                _ => continue,
            };
            if *space == Space::Generic {
                *space = spaces.of(inst.args[index]).unwrap_or(Space::Generic);
            }
            // There is no `st.const`: such a store stays generic, and faults when it runs.
            if op != inst.op && op.exists() {
                (inst.op, changed) = (op, true);
            }
        }
    }
    changed
}

/// What is known of each pointer. `None` agrees with any space: the pointer is null, undefined or not yet seen.
struct Spaces<'a> {
    values: Table<Value, Option<Space>>,
    globals: &'a Table<GlobalId, Global>,
}

impl<'a> Spaces<'a> {
    fn new(func: &Function, globals: &'a Table<GlobalId, Global>) -> Self {
        let mut this = Self { values: Table::filled(func.values.len(), None), globals };
        for param in &func.params {
            this.values[param.value] = Some(match param.kind {
                ParamKind::Aggregate { .. } => Space::Param,
                _ if func.is_kernel => Space::Global,
                _ => Space::Generic,
            });
        }
        let cfg = Cfg::new(func);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            cfg.reverse_postorder().iter().for_each(|&block| changed |= this.visit(func, block));
        }
        this
    }

    fn visit(&mut self, func: &Function, block: BlockId) -> Changed {
        let mut changed = false;
        for phi in &func.blocks[block].phis {
            for &(_, operand) in &phi.incoming {
                changed |= self.include(func, phi.result, self.of(operand));
            }
        }
        for inst in &func.blocks[block].insts {
            let space = match inst.op {
                Op::PtrAdd => self.of(inst.args[0]),
                Op::Select(Type::Ptr) => meet(self.of(inst.args[0]), self.of(inst.args[1])),
                Op::Load(_) if self.of(inst.args[0]) == Some(Space::Param) => Some(Space::Global),
                _ => Some(Space::Generic),
            };
            inst.results.iter().for_each(|&result| changed |= self.include(func, result, space));
        }
        changed
    }

    fn include(&mut self, func: &Function, value: Value, space: Option<Space>) -> Changed {
        let known = meet(self.values[value], space);
        func.values[value].ty == Type::Ptr && std::mem::replace(&mut self.values[value], known) != known
    }

    fn of(&self, pointer: Operand) -> Option<Space> {
        match pointer {
            Operand::Value(value) => self.values[value],
            Operand::Global(id) => Some(self.globals[id].space),
            Operand::Slot(_) => Some(Space::Local),
            Operand::Const(Const { bits: 0, .. }) | Operand::Undef(_) => None,
            Operand::Const(_) => Some(Space::Generic),
        }
    }
}

fn meet(a: Option<Space>, b: Option<Space>) -> Option<Space> {
    if a.is_some() && b.is_some() && a != b { Some(Space::Generic) } else { a.or(b) }
}
