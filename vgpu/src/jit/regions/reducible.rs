//! Gives a cycle with several entries a single one.
//!
//! Every edge to one of the entries goes instead to a new *dispatch* block, carrying the number of the entry
//! that it meant, and the dispatch block branches on that number. The cycle is then a loop headed by it.

use minicuda_compiler::analysis::Flow;
use minicuda_compiler::ir::{
    BlockId, Builder, Comparison, Function, Op, Operand, Phi, Scalar, Terminator, Type,
};
use rustc_hash::FxHashSet;

pub fn make_reducible(func: &mut Function) {
    func.remove_unreachable_blocks();
    loop {
        let flow = Flow::new(func);
        let Some((_, entry)) = flow.loops.irreducible_edge() else { return };
        dispatch_to(func, &flow, &entries_of_cycle(&flow, entry));
    }
}

/// The entries all have the same immediate dominator, and reach each other without passing it.
fn entries_of_cycle(flow: &Flow, entry: BlockId) -> Vec<BlockId> {
    let parent = flow.dominators.immediate(entry).expect("the function's entry is in no cycle");
    let reachable = |backwards: bool| {
        let mut found = FxHashSet::default();
        let mut stack = vec![entry];
        while let Some(block) = stack.pop() {
            if block != parent && flow.dominators.dominates(parent, block) && found.insert(block) {
                stack.extend(if backwards {
                    flow.cfg.predecessors(block)
                } else {
                    flow.cfg.successors(block)
                });
            }
        }
        found
    };
    let (after, before) = (reachable(false), reachable(true));
    flow.dominators
        .children(parent)
        .iter()
        .copied()
        .filter(|block| after.contains(block) && before.contains(block))
        .collect()
}

fn dispatch_to(func: &mut Function, flow: &Flow, entries: &[BlockId]) {
    // Each redirected edge gets a block of its own. An entry's own inner loop keeps its back edges.
    let mut edges: Vec<(BlockId, usize)> = Vec::new();
    for (number, &entry) in entries.iter().enumerate() {
        let sources =
            flow.cfg.predecessors(entry).iter().filter(|&&from| !flow.dominators.dominates(entry, from));
        edges.extend(sources.map(|&from| (func.funnel_edges(&[from], entry), number)));
    }
    let dispatch = func.add_block();
    let loc = func.blocks[entries[0]].terminator_loc;
    edges.iter().for_each(|&(edge, _)| func.blocks[edge].terminator = Terminator::Jump(dispatch));
    let meant = func.add_value(Type::I32);
    let incoming = edges.iter().map(|&(edge, number)| (edge, Operand::i32(number as i32))).collect();
    func.blocks[dispatch].phis.push(Phi { result: meant, incoming, loc });

    let mut test = dispatch;
    for (number, &entry) in entries.iter().enumerate() {
        route_phis(func, entry, &edges, [dispatch, test]);
        if number + 1 == entries.len() {
            func.blocks[test].terminator = Terminator::Jump(entry);
        } else {
            let next = func.add_block();
            let mut build = Builder::new(func, test, loc);
            let chosen = build.value(
                Op::Compare(Comparison::Eq, Scalar::U32),
                &[meant.into(), Operand::i32(number as i32)],
            );
            build.terminate(Terminator::branch(chosen, entry, next));
            test = next;
        }
    }
}

/// The operands that `entry`'s phis took from the redirected edges now travel through phis in `dispatch`.
fn route_phis(
    func: &mut Function,
    entry: BlockId,
    edges: &[(BlockId, usize)],
    [dispatch, test]: [BlockId; 2],
) {
    let mut phis = std::mem::take(&mut func.blocks[entry].phis);
    for phi in &mut phis {
        let info = func.values[phi.result].clone();
        let mut take = |edge: BlockId| {
            let index = phi.incoming.iter().position(|&(from, _)| from == edge);
            index.map_or(Operand::Undef(info.ty), |index| phi.incoming.swap_remove(index).1)
        };
        let incoming = edges.iter().map(|&(edge, _)| (edge, take(edge))).collect();
        let result = func.values.push(info);
        func.blocks[dispatch].phis.push(Phi { result, incoming, loc: phi.loc });
        phi.incoming.push((test, result.into()));
    }
    func.blocks[entry].phis = phis;
}
