//! Promotion: variables move from local memory into registers, which is what builds SSA form.
//!
//! ```text
//! st.s32 [&x], 1   ...   st.s32 [&x], 2   ...   %v = ld.s32 [&x]      =>      %x = phi.i32 [bb1: 1], [bb2: 2]
//! ```
//!
//! A slot qualifies if it is only ever loaded and stored whole. The method is that of Cytron et al. A phi is
//! needed where two stores may meet, at the *dominance frontier* of the storing blocks, but only if the variable
//! is still read afterwards. A walk down the dominator tree then gives each load the nearest value above it.
//!
//! Blocks keep their numbers and existing phis are left alone, so this also repairs SSA form: send a value
//! through a new slot, change the graph at will, and promote the slot.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Changed;
use crate::analysis::{Cfg, Dominators};
use crate::entity::Table;
use crate::ir::*;

/// Replaces scalar slots by registers that carry their names, and drops unused slots.
pub fn promote_slots(func: &mut Function) -> Changed {
    promote(func, false)
}

/// See [`Options::keep_assignments`](super::Options::keep_assignments).
pub(super) fn promote(func: &mut Function, keep_assignments: bool) -> Changed {
    if func.slots.is_empty() {
        return false;
    }
    let variables = find_variables(func);
    if variables.values().all(Option::is_none) {
        return false;
    }
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let new_phis = place_phis(func, &cfg, &dominators, &variables);
    let stacks = Table::filled(func.slots.len(), Vec::new());
    let mut renamer = Renamer {
        variables: &variables,
        dominators: &dominators,
        stacks,
        loaded: Default::default(),
        keep_assignments,
    };
    let unreachable = func.blocks.keys().filter(|&block| !cfg.is_reachable(block));
    for block in dominators.preorder().iter().copied().chain(unreachable) {
        renamer.rename_block(func, block, &new_phis);
    }
    func.substitute(&renamer.loaded);
    drop_slots(func, &variables);
    true
}

/// A slot that can be promoted.
#[derive(Clone, Default)]
struct Variable {
    /// `None` if the slot is never used.
    ty: Option<Type>,
    stored_in: Vec<BlockId>,
    /// The blocks that load it before they store it.
    read_on_entry: Vec<BlockId>,
}

type Variables = Table<SlotId, Option<Variable>>;

/// For each block, its new phis: the slot, and the index among the block's phis.
type NewPhis = Table<BlockId, Vec<(SlotId, usize)>>;

/// The slot that `inst` loads or stores whole, and the format.
fn whole_access(func: &Function, inst: &Inst) -> Option<(SlotId, Scalar)> {
    let (Op::Load(access) | Op::Store(access), Some(&Operand::Slot(slot))) = (inst.op, inst.args.first())
    else {
        return None;
    };
    let is_plain =
        matches!(access.space, Space::Generic | Space::Local) && !access.volatile && access.count == 1;
    (is_plain && inst.guard.is_none() && access.size() == func.slots[slot].size)
        .then_some((slot, access.scalar))
}

fn find_variables(func: &Function) -> Variables {
    let mut variables: Variables = Table::filled(func.slots.len(), Some(Variable::default()));
    // A slot qualifies if whole accesses account for every mention of it.
    let mut other_uses: Table<SlotId, u32> = Table::filled(func.slots.len(), 0);
    for operand in func.operands() {
        if let Operand::Slot(slot) = operand {
            other_uses[slot] += 1;
        }
    }
    for (id, block) in func.blocks.iter() {
        for inst in &block.insts {
            let Some((slot, scalar)) = whole_access(func, inst) else { continue };
            let Some(variable) = &mut variables[slot] else { continue };
            other_uses[slot] -= u32::from(*variable.ty.get_or_insert(scalar.register()) == scalar.register());
            if variable.stored_in.last() != Some(&id) {
                let is_store = inst.results.is_empty();
                if is_store { &mut variable.stored_in } else { &mut variable.read_on_entry }.push(id);
            }
        }
    }
    variables.iter_mut().filter(|(slot, _)| other_uses[*slot] > 0).for_each(|(_, variable)| *variable = None);
    variables
}

fn place_phis(func: &mut Function, cfg: &Cfg, dominators: &Dominators, variables: &Variables) -> NewPhis {
    let frontiers = dominance_frontiers(cfg, dominators);
    let mut new_phis: NewPhis = Table::filled(func.blocks.len(), Vec::new());
    // Each mark holds the last slot that it was true of, which saves clearing the tables between slots.
    let unmarked = || Table::<BlockId, Option<SlotId>>::filled(func.blocks.len(), None);
    let (mut meets, mut stores, mut live) = (unmarked(), unmarked(), unmarked());
    for (slot, variable) in variables.iter() {
        let Some(Variable { ty: Some(ty), stored_in, read_on_entry }) = variable else { continue };
        if read_on_entry.is_empty() {
            continue;
        }
        let mut meetings = Vec::new();
        let mut work = stored_in.clone();
        while let Some(block) = work.pop() {
            for &next in frontiers[block].iter().filter(|&&next| meets[next].replace(slot) != Some(slot)) {
                meetings.push(next);
                work.push(next);
            }
        }
        if meetings.is_empty() {
            continue;
        }

        stored_in.iter().for_each(|&block| stores[block] = Some(slot));
        work.extend(read_on_entry);
        while let Some(block) = work.pop() {
            if live[block].replace(slot) != Some(slot) {
                work.extend(cfg.predecessors(block).iter().filter(|&&before| stores[before] != Some(slot)));
            }
        }
        for block in meetings.into_iter().filter(|&block| live[block] == Some(slot)) {
            let result = func.values.push(ValueInfo { ty: *ty, name: name_of(&func.slots[slot]) });
            new_phis[block].push((slot, func.blocks[block].phis.len()));
            func.blocks[block].phis.push(Phi { result, incoming: Vec::new(), loc: func.slots[slot].loc });
        }
    }
    new_phis
}

/// For each block, the blocks just beyond those that it dominates.
fn dominance_frontiers(cfg: &Cfg, dominators: &Dominators) -> Table<BlockId, Vec<BlockId>> {
    let mut frontiers: Table<BlockId, Vec<BlockId>> = Table::filled(cfg.block_count(), Vec::new());
    for &join in cfg.reverse_postorder() {
        for &predecessor in cfg.predecessors(join) {
            let ancestors = std::iter::successors(Some(predecessor), |&block| dominators.immediate(block));
            for block in ancestors.take_while(|&block| Some(block) != dominators.immediate(join)) {
                if frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
            }
        }
    }
    frontiers
}

fn name_of(slot: &Slot) -> Option<SmolStr> {
    Some(slot.name.clone()).filter(|name| !name.is_empty())
}

/// Turns a store into a move that only bears the variable's name, unless the value has that already. Nothing reads it.
fn become_move(func: &mut Function, inst: &mut Inst, slot: SlotId, stored: Operand) -> bool {
    let (name, ty) = (name_of(&func.slots[slot]), func.type_of(stored));
    if name.is_none() || stored.as_value().is_some_and(|value| func.values[value].name == name) {
        return false;
    }
    (inst.op, inst.args) = match ty {
        Type::Pred => (Op::Binary(BinaryOp::Or, Scalar::Pred), [stored, stored][..].into()),
        _ => (Op::Bitcast { to: ty, from: ty }, [stored][..].into()),
    };
    inst.results.push(func.values.push(ValueInfo { ty, name }));
    true
}

struct Renamer<'a> {
    variables: &'a Variables,
    dominators: &'a Dominators,
    /// Each variable's values on the way down the dominator tree, with the blocks that gave them.
    stacks: Table<SlotId, Vec<(BlockId, Operand)>>,
    /// What each removed load would have read.
    loaded: FxHashMap<Value, Operand>,
    keep_assignments: bool,
}

impl Renamer<'_> {
    fn rename_block(&mut self, func: &mut Function, block: BlockId, new_phis: &NewPhis) {
        for &(slot, index) in &new_phis[block] {
            self.stacks[slot].push((block, func.blocks[block].phis[index].result.into()));
        }
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        insts.retain_mut(|inst| self.rename_inst(func, block, inst));
        func.blocks[block].insts = insts;
        for &next in func.blocks[block].terminator.clone().successors() {
            for &(slot, index) in &new_phis[next] {
                let phi = &mut func.blocks[next].phis[index];
                phi.incoming.push((block, self.current(slot, block, func.values[phi.result].ty)));
            }
        }
    }

    /// Says whether the instruction stays.
    fn rename_inst(&mut self, func: &mut Function, block: BlockId, inst: &mut Inst) -> bool {
        let promoted = whole_access(func, inst).filter(|&(slot, _)| self.variables[slot].is_some());
        let Some((slot, scalar)) = promoted else { return true };
        if let [_, stored] = inst.args[..] {
            let stored = stored.resolve(&self.loaded);
            if let Some(value) = stored.as_value().filter(|&value| func.values[value].name.is_none()) {
                func.values[value].name = name_of(&func.slots[slot]);
            }
            self.stacks[slot].push((block, stored));
            return self.keep_assignments && become_move(func, inst, slot, stored);
        }
        let value = self.current(slot, block, scalar.register());
        // Memory would have cut a narrow integer down to size.
        let is_narrow = scalar.is_integer() && scalar.size() < 4;
        if is_narrow {
            (inst.op, inst.args[0]) = (Op::Convert { to: scalar, from: Scalar::S32 }, value);
        } else {
            self.loaded.insert(inst.results[0], value);
        }
        is_narrow
    }

    fn current(&mut self, slot: SlotId, block: BlockId, ty: Type) -> Operand {
        let stack = &mut self.stacks[slot];
        while stack.pop_if(|(home, _)| !self.dominators.dominates(*home, block)).is_some() {}
        stack.last().map_or(Operand::Undef(ty), |&(_, value)| value)
    }
}

fn drop_slots(func: &mut Function, variables: &Variables) {
    let old = std::mem::take(&mut func.slots);
    let keep =
        |(slot, variable): (Slot, &Option<Variable>)| variable.is_none().then(|| func.slots.push(slot));
    let renumbered: Table<SlotId, _> = old.into_values().zip(variables.values()).map(keep).collect();
    for operand in func.operands_mut() {
        if let Operand::Slot(slot) = operand {
            *slot = renumbered[*slot].expect("a promoted slot has no uses left");
        }
    }
}
