//! Dead code: what no effect depends on.
//!
//! We assume that everything is dead, and mark what the stores, calls, branches and other effects read, then what
//! those read, and so on. So a counter that only feeds itself round a loop dies too.
//!
//! A load counts as an effect unless it provably cannot fault, so that a wild pointer fails at every level.

use super::Changed;
use super::addresses::Addresses;
use crate::entity::Table;
use crate::ir::{Function, Inst, Op, Operand, Phi, Value};

/// Removes the instructions and phis whose results are not needed.
pub fn eliminate_dead_code(func: &mut Function) -> Changed {
    let addresses = Addresses::new(func);
    let has_effect = |inst: &Inst| {
        !(inst.op.is_pure() || inst.op == Op::ActiveMask || addresses.harmless_load(inst).is_some())
    };
    let live = live_values(func, has_effect);
    let mut changed = false;
    for block in func.blocks.values_mut() {
        let before = block.phis.len() + block.insts.len();
        block.phis.retain(|phi| live[phi.result]);
        block.insts.retain(|inst| inst.results.iter().any(|&result| live[result]) || has_effect(inst));
        changed |= block.phis.len() + block.insts.len() < before;
    }
    changed
}

fn live_values(func: &Function, has_effect: impl Fn(&Inst) -> bool) -> Table<Value, bool> {
    let insts = func.definitions();
    let mut phis: Table<Value, Option<&Phi>> = Table::filled(func.values.len(), None);
    func.blocks.values().flat_map(|block| &block.phis).for_each(|phi| phis[phi.result] = Some(phi));

    let mut needed: Vec<Operand> =
        func.insts().filter(|inst| has_effect(inst)).flat_map(Inst::operands).collect();
    needed.extend(func.blocks.values().filter_map(|block| block.terminator.operand()));
    let mut live = Table::filled(func.values.len(), false);
    while let Some(operand) = needed.pop() {
        let Some(value) = operand.as_value().filter(|&value| !live[value]) else { continue };
        live[value] = true;
        if let Some(inst) = insts[value] {
            needed.extend(inst.operands());
        } else if let Some(phi) = phis[value] {
            needed.extend(phi.incoming.iter().map(|&(_, operand)| operand));
        }
    }
    live
}
