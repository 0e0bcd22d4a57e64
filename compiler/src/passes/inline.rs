//! Inlining: a call is replaced by a copy of the function that it calls.
//!
//! The call's block is cut in two. The first half jumps to the copy, whose parameters are the call's operands, and
//! each `ret` jumps to the second half, where a phi collects the result. As on a real GPU, nearly everything is
//! inlined: only recursion and sheer size keep a call.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::chains::{Copies, mark_calls};
use super::renaming::Renaming;
use crate::entity::{Table, postorder};
use crate::ir::*;

/// The optimiser lets a function grow to this many instructions.
const GROWTH_LIMIT: usize = 40_000;
/// A callee of at most this size is about as cheap as the call, whatever the size of the caller.
const TINY: usize = 12;
/// Each copy has slots of its own, where calls would take turns. So the slots may grow only to this many bytes,
/// a quarter of what a thread may have.
const FRAME_LIMIT: u64 = 128 << 10;
/// [`inline_calls`] gives up beyond this many instructions.
const FLAT_LIMIT: usize = 400_000;
/// It takes a sweep over the whole function for each level of calls, so it also gives up beyond this many.
const DEPTH_LIMIT: usize = 1024;

/// Why a function cannot be rid of its calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineError {
    /// This function, which it reaches, calls itself, directly or through others.
    Recursive(FuncId),
    TooLarge,
}

/// A copy of `root` with every call inlined, at any level of optimisation. Its branches need annotating again.
///
/// Its locations are those that `module` already has: code from a built-in header takes that of the user's call.
pub fn inline_calls(module: &Module, root: FuncId) -> Result<Function, InlineError> {
    let mut flat_sizes = Table::filled(module.functions.len(), None);
    let mut depths = Table::filled(module.functions.len(), 0);
    for id in callees_first(module, [root]) {
        let mut total = size(&module.functions[id]);
        for callee in module.functions[id].callees() {
            total = total.saturating_add(flat_sizes[callee].ok_or(InlineError::Recursive(callee))?);
            depths[id] = depths[id].max(depths[callee] + 1);
        }
        flat_sizes[id] = Some(total);
    }
    let mut func = module.functions[root].clone();
    if depths[root] > DEPTH_LIMIT || (depths[root] > 0 && flat_sizes[root] > Some(FLAT_LIMIT)) {
        return Err(InlineError::TooLarge);
    }
    let is_users = |loc| module.sources.get(module.user_span(loc).file).is_some_and(|file| !file.builtin);
    while func.callees().next().is_some() {
        let relocate = |loc, call| if is_users(loc) { loc } else { call };
        replace_calls(&mut func, |callee| Some(&module.functions[callee]), relocate);
    }
    Ok(func)
}

/// Inlines into `caller` the functions that are `ready`, unless they call themselves or are too large.
///
/// The instructions and locations that it adds are taken from `allowance`, and it stops when that is gone.
pub fn inline_callees(
    module: &mut Module,
    caller: FuncId,
    allowance: &Cell<usize>,
    ready: impl Fn(FuncId) -> bool,
) {
    let placeholder = Function::new("", module.functions[caller].loc);
    let mut func = std::mem::replace(&mut module.functions[caller], placeholder);
    mark_calls(module, &mut func);
    let Module { functions, locations, .. } = module;
    let mut room = GROWTH_LIMIT.saturating_sub(size(&func));
    let mut frame_room = FRAME_LIMIT.saturating_sub(frame_size(&func));
    let mut costs = FxHashMap::default();
    let choose = |id| {
        let callee = &functions[id];
        let cost = || (ready(id) && callee.callees().all(|next| next != id)).then(|| size(callee));
        let cost = costs.entry(id).or_insert_with(cost).filter(|&cost| cost <= room.max(TINY))?;
        let left = allowance.get().checked_sub(cost)?;
        frame_room = frame_room.checked_sub(frame_size(callee))?;
        allowance.set(left);
        room = room.saturating_sub(cost);
        Some(callee)
    };
    let mut copies = Copies::default();
    replace_calls(&mut func, choose, |loc, call| {
        let before = locations.len();
        let copy = copies.of(locations, loc, Some(call));
        allowance.update(|left| left.saturating_sub(locations.len() - before));
        copy
    });
    module.functions[caller] = func;
}

/// The functions that `roots` reach, each after those that it calls, as far as recursion allows.
pub fn callees_first(module: &Module, roots: impl IntoIterator<Item = FuncId>) -> Vec<FuncId> {
    postorder(module.functions.len(), roots, |id| module.functions[id].callees())
}

pub fn size(func: &Function) -> usize {
    func.blocks.values().map(|block| block.phis.len() + block.insts.len() + 1).sum()
}

fn frame_size(func: &Function) -> u64 {
    func.slots.values().map(|slot| u64::from(slot.size) + u64::from(slot.align - 1)).sum()
}

/// Inlines each call that `choose` gives a body for. `relocate` takes a location in the callee and the call's.
fn replace_calls<'m>(
    func: &mut Function,
    mut choose: impl FnMut(FuncId) -> Option<&'m Function>,
    mut relocate: impl FnMut(Loc, Loc) -> Loc,
) {
    let block_count = func.blocks.len();
    for mut block in func.blocks.keys() {
        for inst in std::mem::take(&mut func.blocks[block].insts) {
            if let Op::Call(id) = inst.op
                && let Some(callee) = choose(id)
            {
                let rest = func.split_block(block, func.blocks[block].insts.len());
                let entry = copy_body(func, callee, &inst, rest, |loc| relocate(loc, inst.loc));
                Builder::new(func, block, inst.loc).terminate(Terminator::Jump(entry));
                block = rest;
            } else {
                func.blocks[block].insts.push(inst);
            }
        }
    }
    if func.blocks.len() > block_count {
        func.remove_unreachable_blocks();
    }
}

/// Adds a copy of `callee` that returns to `rest`, and gives its entry.
fn copy_body(
    func: &mut Function,
    callee: &Function,
    call: &Inst,
    rest: BlockId,
    mut relocate: impl FnMut(Loc) -> Loc,
) -> BlockId {
    let mut renaming = Renaming::default();
    renaming.values.extend(callee.params.iter().map(|param| param.value).zip(call.args.iter().copied()));
    for (id, block) in callee.blocks.iter() {
        renaming.blocks.insert(id, func.add_block());
        for value in block.results() {
            renaming.values.insert(value, func.values.push(callee.values[value].clone()).into());
        }
    }
    let copy_slot = |slot: &Slot| func.slots.push(Slot { loc: relocate(slot.loc), ..slot.clone() });
    let slots: Table<SlotId, SlotId> = callee.slots.values().map(copy_slot).collect();

    let mut incoming = Vec::new();
    for (id, block) in callee.blocks.iter() {
        let (id, mut block) = (renaming.block(id), block.clone());
        for operand in block.operands_mut() {
            if let Operand::Slot(slot) = operand {
                *slot = slots[*slot];
            }
        }
        renaming.apply(&mut block);
        block.locs_mut().for_each(|loc| *loc = relocate(*loc));
        if let Terminator::Return(value) = block.terminator {
            incoming.extend(value.map(|value| (id, value)));
            block.terminator = Terminator::Jump(rest);
        }
        func.blocks[id] = block;
    }
    if let [result] = call.results[..] {
        func.blocks[rest].phis.push(Phi { result, incoming, loc: call.loc });
    }
    renaming.block(Function::ENTRY)
}
