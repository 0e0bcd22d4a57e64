//! Which kind of address should each pointer register hold?
//!
//! Every pointer in the IR is generic, but `ld.shared` wants an address within shared memory, and `cvta` converts
//! between the two. Rather than convert at each access, we work back from the uses: a pointer that only ever leads
//! to accesses of one space is converted where it is born, and the arithmetic on it stays in that space.
//!
//! ```text
//! cvta.to.global.u64 %x, %x;         once, for the parameter
//! add.s64 %rd2, %x, %rd1;
//! ld.global.f32 %f1, [%rd2+4];       a constant offset needs no `add` of its own
//! ```
//!
//! Invariant: a register is either generic, or in the very space that each of its uses wants.

use crate::entity::Table;
use crate::ir::{Function, Inst, Op, Operand, Space, Type, Value};

pub struct Pointers {
    /// `None` for a value that nothing uses.
    spaces: Table<Value, Option<Space>>,
    /// The sums that are never computed, because every use can say `[base+offset]`.
    folded: Table<Value, Option<(Operand, i32)>>,
}

impl Pointers {
    pub fn new(func: &Function) -> Self {
        let mut this = Self { spaces: Table::filled(func.values.len(), None), folded: fold_offsets(func) };
        while this.spread(func) {}
        // An unused result is still computed, and as a generic address.
        this.spaces.values_mut().for_each(|space| *space = space.or(Some(Space::Generic)));
        while this.spread(func) {}
        this
    }

    pub fn space(&self, value: Value) -> Space {
        self.spaces[value].unwrap_or(Space::Generic)
    }

    pub fn folded(&self, value: Value) -> Option<(Operand, i32)> {
        self.folded[value]
    }

    /// Tells each operand what its use wants of it. Says whether that was news to any.
    fn spread(&mut self, func: &Function) -> bool {
        let mut changed = false;
        for block in func.blocks.values().rev() {
            if let Some(operand) = block.terminator.operand() {
                changed |= self.want(func, operand, Some(Space::Generic));
            }
            for inst in block.insts.iter().rev() {
                for (index, &arg) in inst.args.iter().enumerate() {
                    changed |= self.want(func, arg, self.wanted_by(func, inst, index));
                }
            }
            for phi in &block.phis {
                for &(_, operand) in &phi.incoming {
                    changed |= self.want(func, operand, self.spaces[phi.result]);
                }
            }
        }
        changed
    }

    fn wanted_by(&self, func: &Function, inst: &Inst, index: usize) -> Option<Space> {
        Some(match (inst.op, index) {
            (Op::PtrAdd | Op::Select(_), _) => return self.spaces[inst.results[0]],
            (Op::Load(access) | Op::Store(access), 0) => reachable(func, access.space),
            (Op::Atomic(_, to, _) | Op::Copy { to, .. } | Op::Fill { to, .. }, 0) => to,
            (Op::Copy { from, .. }, 1) => reachable(func, from),
            _ => Space::Generic,
        })
    }

    fn want(&mut self, func: &Function, operand: Operand, wanted: Option<Space>) -> bool {
        let (Operand::Value(value), Some(wanted), Type::Ptr) = (operand, wanted, func.type_of(operand))
        else {
            return false;
        };
        let space =
            if self.spaces[value].is_none_or(|known| known == wanted) { wanted } else { Space::Generic };
        self.spaces[value].replace(space) != Some(space)
    }
}

/// How `func` gets at `space`. In a device function `ld.param` means its own parameters, not the kernel's.
pub fn reachable(func: &Function, space: Space) -> Space {
    if space == Space::Param && !func.is_kernel { Space::Generic } else { space }
}

fn fold_offsets(func: &Function) -> Table<Value, Option<(Operand, i32)>> {
    let mut other_uses = Table::filled(func.values.len(), 0_usize);
    func.operands().filter_map(Operand::as_value).for_each(|value: Value| other_uses[value] += 1);
    let accesses = func.insts().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..)));
    accesses.filter_map(|inst| inst.args[0].as_value()).for_each(|address| other_uses[address] -= 1);

    let mut folded = Table::filled(func.values.len(), None);
    for inst in func.insts().filter(|inst| inst.op == Op::PtrAdd && other_uses[inst.results[0]] == 0) {
        let offset = inst.args[1].as_const().and_then(|bytes| i32::try_from(bytes.signed()).ok());
        folded[inst.results[0]] = offset.map(|offset| (inst.args[0], offset));
    }
    folded
}
