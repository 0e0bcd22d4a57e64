//! A kernel's struct parameter is read where it lies, unless the kernel changes it.
//!
//! Each thread gets its own copy of such a parameter, in case it does. If the copy is only ever read, the reads can
//! go to the original. That matters for `options.table[i]`: the copy would stay in local memory, a table per thread.

use rustc_hash::FxHashSet;

use super::Changed;
use crate::analysis::Cfg;
use crate::ir::{Function, Inst, Op, Operand, ParamKind, Space};

/// Drops the copy of each struct parameter that is only read, and points its readers at the parameter.
pub fn read_parameters_in_place(func: &mut Function) -> Changed {
    let entry = &func.blocks[Function::ENTRY].insts;
    let candidates = entry.iter().enumerate().filter(|(_, inst)| copies_whole_parameter(func, inst));
    let mut unchanged =
        candidates.filter_map(|(index, copy)| Some((index, addresses_if_only_read(func, copy)?)));
    let Some((index, addresses)) = unchanged.next() else { return false };
    let copy = func.blocks[Function::ENTRY].insts.remove(index);
    for inst in func.insts_mut() {
        match &mut inst.op {
            Op::Load(access) if addresses.contains(&inst.args[0]) => access.space = Space::Generic,
            Op::Copy { from, .. } if addresses.contains(&inst.args[1]) => *from = Space::Generic,
            _ => {}
        }
    }
    func.operands_mut()
        .filter(|operand| **operand == copy.args[0])
        .for_each(|operand| *operand = copy.args[1]);
    read_parameters_in_place(func);
    true
}

fn copies_whole_parameter(func: &Function, inst: &Inst) -> bool {
    let (Op::Copy { .. }, &[Operand::Slot(slot), from, Operand::Const(length)]) = (inst.op, &inst.args[..])
    else {
        return false;
    };
    let slot = &func.slots[slot];
    let same_shape = ParamKind::Aggregate { size: slot.size, align: slot.align };
    length.bits == u64::from(slot.size)
        && func.params.iter().any(|param| from == param.value.into() && param.kind == same_shape)
}

/// Every address within the slot that `copy` fills, if nothing else is done with them but reading.
fn addresses_if_only_read(func: &Function, copy: &Inst) -> Option<FxHashSet<Operand>> {
    let mut addresses = FxHashSet::from_iter([copy.args[0]]);
    for &id in Cfg::new(func).reverse_postorder() {
        for inst in func.blocks[id].insts.iter().filter(|&inst| !std::ptr::eq(inst, copy)) {
            let position = inst.args.iter().position(|arg| addresses.contains(arg));
            match (inst.op, position) {
                (_, None) | (Op::Load(_), _) | (Op::Copy { .. }, Some(1)) => {}
                (Op::PtrAdd, _) => _ = addresses.insert(inst.results[0].into()),
                _ => return None,
            }
        }
        if func.operands_at_end(id).any(|operand| addresses.contains(&operand)) {
            return None;
        }
    }
    Some(addresses)
}
