//! Changes to a function that keep it well formed: replacing values, and surgery on its graph and phis.

use rustc_hash::FxHashMap;

use super::{BlockId, Function, Operand, Phi, Reconverge, Terminator, Value};
use crate::analysis::{Cfg, Loop};
use crate::entity::{Entity, Table};

impl Function {
    /// Replaces every use of each key by its operand, following chains such as `a -> b -> 7`.
    pub fn substitute(&mut self, replacements: &FxHashMap<Value, Operand>) {
        self.operands_mut().for_each(|operand| *operand = operand.resolve(replacements));
    }

    /// Hands the name of `old`'s variable on to the value that replaces it, unless that has a name already.
    pub(crate) fn hand_name_on(&mut self, old: Value, new: Operand) {
        if let Some(new) = new.as_value().filter(|&new| self.values[new].name.is_none()) {
            self.values[new].name = self.values[old].name.clone();
        }
    }

    /// What the terminator of `block` reads, and what it hands to the phis of its successors.
    pub fn operands_at_end(&self, block: BlockId) -> impl Iterator<Item = Operand> {
        let terminator = &self.blocks[block].terminator;
        let phis = terminator.successors().iter().flat_map(|&next| &self.blocks[next].phis);
        phis.map(move |phi| phi.operand_from(block)).chain(terminator.operand())
    }

    /// Drops the blocks that the entry cannot reach and the phi entries of edges that no longer exist, and
    /// renumbers the rest in reverse postorder. Says whether any block was dropped.
    pub fn remove_unreachable_blocks(&mut self) -> bool {
        let cfg = Cfg::new(self);
        let renumbered = |old: BlockId| cfg.is_reachable(old).then(|| BlockId::new(cfg.rank(old) as usize));
        let mut old_blocks: Table<BlockId, _> =
            std::mem::take(&mut self.blocks).into_values().map(Some).collect();
        for &old in cfg.reverse_postorder() {
            let mut block = old_blocks[old].take().expect("a block is listed once");
            for phi in &mut block.phis {
                let still_there = |&(from, _): &(BlockId, Operand)| cfg.successors(from).contains(&old);
                let entries = phi.incoming.drain(..).filter(still_there);
                phi.incoming =
                    entries.filter_map(|(from, operand)| Some((renumbered(from)?, operand))).collect();
            }
            for target in block.terminator.successors_mut() {
                *target = renumbered(*target).expect("a reachable block's successors are reachable");
            }
            if let Terminator::Branch { reconverge, .. } = &mut block.terminator
                && let Reconverge::At(meeting) = *reconverge
            {
                *reconverge = renumbered(meeting).map_or(Reconverge::AtReturn, Reconverge::At);
            }
            self.blocks.push(block);
        }
        self.blocks.len() < old_blocks.len()
    }

    /// Moves the instructions from `index` on, and the terminator, to a new block that `block` jumps to.
    pub fn split_block(&mut self, block: BlockId, index: usize) -> BlockId {
        let tail = self.add_block();
        self.blocks[tail].insts = self.blocks[block].insts.split_off(index);
        self.blocks[tail].terminator_loc = self.blocks[block].terminator_loc;
        let terminator = std::mem::replace(&mut self.blocks[block].terminator, Terminator::Jump(tail));
        terminator.successors().iter().for_each(|&next| self.blocks[next].rename_predecessor(block, tail));
        self.blocks[tail].terminator = terminator;
        tail
    }

    /// Leads the edges from `sources` to `target` through a new empty block. With one source, this splits an
    /// edge; with a loop's latches, it gives the loop a single latch.
    pub fn funnel_edges(&mut self, sources: &[BlockId], target: BlockId) -> BlockId {
        let funnel = self.add_block();
        self.blocks[funnel].terminator = Terminator::Jump(target);
        for &source in sources {
            self.blocks[funnel].terminator_loc = self.blocks[source].terminator_loc;
            self.blocks[source].terminator.retarget(target, funnel);
        }
        let mut phis = std::mem::take(&mut self.blocks[target].phis);
        for phi in &mut phis {
            let incoming: Vec<_> = phi.incoming.extract_if(.., |(from, _)| sources.contains(from)).collect();
            let merged = match incoming[..] {
                [(_, first), ..] if incoming.iter().all(|&(_, operand)| operand == first) => first,
                _ => {
                    let result = self.values.push(self.values[phi.result].clone());
                    self.blocks[funnel].phis.push(Phi { result, incoming, loc: phi.loc });
                    result.into()
                }
            };
            phi.incoming.push((funnel, merged));
        }
        self.blocks[target].phis = phis;
        funnel
    }

    /// The one block outside a loop that jumps to its header and nowhere else, made if there is none.
    pub fn ensure_preheader(&mut self, cfg: &Cfg, of: &Loop) -> BlockId {
        let outside = cfg.predecessors(of.header).iter().filter(|block| !of.latches.contains(block));
        match outside.copied().collect::<Vec<_>>()[..] {
            [only] if cfg.successors(only).len() == 1 => only,
            ref entries => self.funnel_edges(entries, of.header),
        }
    }
}

impl Operand {
    /// What [`Function::substitute`] would make of it.
    pub(crate) fn resolve(mut self, replacements: &FxHashMap<Value, Operand>) -> Operand {
        while let Some(&replacement) = self.as_value().and_then(|value| replacements.get(&value)) {
            self = replacement;
        }
        self
    }
}
