//! Removes what building left behind: phis that merge one value, and instructions that nothing needs.
//!
//! The vectoriser computes each value in whatever forms might be wanted, and tracks every mask. Most of that
//! goes unused, and dropping it here is simpler than predicting it there.

use minicuda_compiler::entity::Table;

use super::{Exit, Program, Reg};

pub fn run(program: &mut Program) {
    bypass_trivial_phis(program);
    let needed = needed_registers(program);
    for block in program.blocks.values_mut() {
        block.phis.retain(|&reg| needed[reg]);
        block.insts.retain(|&reg| needed[reg]);
    }
}

/// A loop's phi is trivial if the loop hands it back unchanged.
fn bypass_trivial_phis(program: &mut Program) {
    let mut same_as: Table<Reg, Reg> = program.nodes.keys().collect();
    let resolve = |same_as: &Table<Reg, Reg>, mut reg: Reg| {
        while same_as[reg] != reg {
            reg = same_as[reg];
        }
        reg
    };
    let phis: Vec<Reg> =
        program.order.iter().flat_map(|&label| &program.blocks[label].phis).copied().collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &phi in &phis {
            let mut others =
                program.nodes[phi].args.iter().map(|&arg| resolve(&same_as, arg)).filter(|&arg| arg != phi);
            if let Some(only) =
                others.next().filter(|&first| same_as[phi] == phi && others.all(|arg| arg == first))
            {
                same_as[phi] = only;
                changed = true;
            }
        }
    }
    let conditions = program.blocks.values_mut().filter_map(|block| match &mut block.exit {
        Exit::Branch(cond, _) => Some(cond),
        _ => None,
    });
    for reg in program.nodes.values_mut().flat_map(|node| &mut node.args).chain(conditions) {
        *reg = resolve(&same_as, *reg);
    }
}

fn needed_registers(program: &Program) -> Table<Reg, bool> {
    let mut stack = Vec::new();
    for block in program.blocks.values() {
        stack.extend(block.insts.iter().filter(|&&reg| program.nodes[reg].op.has_effect()));
        if let Exit::Branch(cond, _) = block.exit {
            stack.push(cond);
        }
    }
    let mut needed = Table::filled(program.nodes.len(), false);
    while let Some(reg) = stack.pop() {
        if !std::mem::replace(&mut needed[reg], true) {
            stack.extend(&program.nodes[reg].args);
        }
    }
    needed
}
