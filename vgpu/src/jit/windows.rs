//! Generic accesses that may land in a *window*: shared, local or param memory.
//!
//! Compiled code takes a generic address for a global one, and asks the runtime when that is wrong, which is slow.
//! With classes it is often wrong: a pointer that is kept in an object loses its space. So we follow the addresses
//! of windows through registers and memory, and give each access that they can reach a branch for each:
//!
//! ```text
//! x = ld [p]      ─►      if (p is shared) x = ld.shared [p]; else x = ld [p];
//! ```
//!
//! Local addresses are not followed through global memory. Hardly any program puts one there, but so many seem to
//! that every pointer in a scene of objects would be suspect.
//!
//! Invariant: afterwards a generic access is to local memory only if a thread has left itself the address in global
//! memory. No other thread may use that address, so a uniform address still gives a uniform result.

use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{
    Access, BinaryOp, BlockId, Builder, Comparison, Function, Global, GlobalId, Inst, Op, Operand, ParamKind,
    Phi, Scalar, Space, Terminator, Type, Value,
};

use crate::memory::address::{LOCAL_BASE, PARAM_BASE, SHARED_BASE, space_of};

const WINDOWS: [(Space, u64); 3] =
    [(Space::Shared, SHARED_BASE), (Space::Local, LOCAL_BASE), (Space::Param, PARAM_BASE)];

/// A set of windows, with a bit for each entry of [`WINDOWS`].
type Windows = u8;

pub fn separate_windows(func: &mut Function, globals: &Table<GlobalId, Global>) {
    if !func.insts().any(|inst| space(inst.op) == Some(Space::Generic)) {
        return;
    }
    let holders = Holders::new(func, globals);
    let variants = |inst: &Inst| -> Vec<(Op, u64)> {
        let windows = if space(inst.op) == Some(Space::Generic) { holders.of(inst.args[0]) } else { 0 };
        let reached = WINDOWS.into_iter().filter(|&(window, _)| windows & bit(window) != 0);
        // What does not exist, such as an atomic on local memory, is a fault for the runtime to report.
        reached
            .map(|(window, base)| (in_space(inst.op, window), base))
            .filter(|(op, _)| op.exists())
            .collect()
    };
    for block in func.blocks.keys() {
        while let Some(index) = func.blocks[block].insts.iter().rposition(|inst| !variants(inst).is_empty()) {
            let after = func.split_block(block, index + 1);
            let access = func.blocks[block].insts.pop().expect("the access ends the block");
            branch_on_window(func, &access, &variants(&access), [block, after]);
        }
    }
}

fn branch_on_window(
    func: &mut Function,
    access: &Inst,
    variants: &[(Op, u64)],
    [before, after]: [BlockId; 2],
) {
    let mut build = Builder::new(func, before, access.loc);
    // As in `space_of`, an address belongs to the nearest window.
    let address = build.value(Op::Bitcast { to: Type::I64, from: Type::Ptr }, &access.args[..1]);
    let rounded = build.binary(BinaryOp::Add, Scalar::U64, address, Operand::i64(1 << 55));
    let nearest = build.binary(BinaryOp::And, Scalar::U64, rounded, Operand::i64(0xff << 56));
    let mut arms = Vec::new();
    for &(op, base) in variants {
        let is_there =
            build.value(Op::Compare(Comparison::Eq, Scalar::U64), &[nearest, Operand::i64(base as i64)]);
        let (arm, otherwise) = (build.func.add_block(), build.func.add_block());
        build.terminate(Terminator::branch(is_there, arm, otherwise));
        arms.push((arm, op));
        build.block = otherwise;
    }
    arms.push((build.block, access.op));

    let phi = |&result: &Value| Phi { result, incoming: Vec::new(), loc: access.loc };
    let mut phis: Vec<Phi> = access.results.iter().map(phi).collect();
    for (arm, op) in arms {
        build.block = arm;
        let results = build.emit(op, &access.args);
        build.func.blocks[arm].insts[0].guard = access.guard;
        build.terminate(Terminator::Jump(after));
        phis.iter_mut().zip(results).for_each(|(phi, result)| phi.incoming.push((arm, result.into())));
    }
    func.blocks[after].phis = phis;
}

/// Which windows' addresses, whole or in pieces, each register and each space may hold.
struct Holders<'a> {
    values: Table<Value, Windows>,
    /// What global memory holds, and then each window.
    contents: [Windows; 4],
    globals: &'a Table<GlobalId, Global>,
    changed: bool,
}

impl<'a> Holders<'a> {
    fn new(func: &Function, globals: &'a Table<GlobalId, Global>) -> Self {
        let mut holders =
            Self { values: Table::filled(func.values.len(), 0), contents: [0; 4], globals, changed: true };
        for param in func.params.iter().filter(|param| matches!(param.kind, ParamKind::Aggregate { .. })) {
            holders.values[param.value] = bit(Space::Param);
        }
        while std::mem::take(&mut holders.changed) {
            for block in func.blocks.values() {
                for phi in &block.phis {
                    holders.add(phi.result, holders.of_all(phi.incoming.iter().map(|(_, operand)| operand)));
                }
                block.insts.iter().for_each(|inst| holders.visit(inst));
            }
        }
        holders
    }

    fn visit(&mut self, inst: &Inst) {
        let mut result = match inst.op {
            Op::PtrAdd | Op::Shuffle(..) => self.of(inst.args[0]),
            Op::Select(_) | Op::Bitcast { .. } => self.of_all(&inst.args),
            Op::Unary(_, scalar) | Op::Binary(_, scalar) if scalar.is_integer() => self.of_all(&inst.args),
            Op::Convert { to, from } if to.is_integer() && from.is_integer() => self.of(inst.args[0]),
            _ => 0,
        };
        if let Some(space) = space(inst.op) {
            let stored = self.of_all(&inst.args[1..]);
            let spaces = if space == Space::Generic {
                self.of(inst.args[0]) << 1 | 1
            } else {
                (bit(space) << 1).max(1)
            };
            for (index, held) in
                self.contents.iter_mut().enumerate().filter(|(index, _)| spaces >> index & 1 == 1)
            {
                let stored = if index == 0 { stored & !bit(Space::Local) } else { stored };
                self.changed |= stored & !*held != 0;
                *held |= stored;
                result |= *held;
            }
        }
        inst.results.iter().for_each(|&value| self.add(value, result));
    }

    fn add(&mut self, value: Value, windows: Windows) {
        self.changed |= windows & !self.values[value] != 0;
        self.values[value] |= windows;
    }

    fn of(&self, operand: Operand) -> Windows {
        match operand {
            Operand::Value(value) => self.values[value],
            Operand::Global(id) => bit(self.globals[id].space),
            Operand::Slot(_) => bit(Space::Local),
            Operand::Const(constant) if !constant.ty.scalar().is_float() => bit(space_of(constant.bits)),
            Operand::Const(_) | Operand::Undef(_) => 0,
        }
    }

    fn of_all<'o>(&self, operands: impl IntoIterator<Item = &'o Operand>) -> Windows {
        operands.into_iter().fold(0, |windows, &operand| windows | self.of(operand))
    }
}

/// No bit at all for a space that is not a window.
fn bit(space: Space) -> Windows {
    WINDOWS.iter().position(|&(window, _)| window == space).map_or(0, |index| 1 << index)
}

fn space(op: Op) -> Option<Space> {
    match op {
        Op::Load(Access { space, .. }) | Op::Store(Access { space, .. }) | Op::Atomic(_, space, _) => {
            Some(space)
        }
        _ => None,
    }
}

fn in_space(op: Op, space: Space) -> Op {
    match op {
        Op::Load(access) => Op::Load(Access { space, ..access }),
        Op::Store(access) => Op::Store(Access { space, ..access }),
        Op::Atomic(op, _, scalar) => Op::Atomic(op, space, scalar),
        _ => op,
    }
}
