//! Control flow: uniform branches stay branches, and divergent ones become masks.
//!
//! We walk the region in its [`LinearOrder`](minicuda_compiler::analysis::LinearOrder), keeping a [`Waiting`]
//! list: for each later step, the lanes that have jumped there and the phi operands that they brought. A
//! divergent branch just adds to that list. After each block the generated code jumps to the earliest step on
//! the list, and skips it if no lane turns out to be there.
//!
//! ```text
//! if (c) x = a; else x = b;      then:  if any(m & c)  { ...a... }
//!                                else:  if any(m & !c) { ...b... }
//!                                join:  x = select(m & !c, b, a)
//! ```

use std::collections::BTreeMap;

use minicuda_compiler::analysis::{LoopId, Position, Step};
use minicuda_compiler::entity::Entity;
use minicuda_compiler::ir::{Block, BlockId, Function, Phi, Terminator};
use rustc_hash::FxHashMap;

use super::merge::{Arrival, Waiting};
use super::strip::{Mask, Strip};
use crate::jit::lanes::{Label, Reg, Ty};

/// A block with no more arithmetic than this is run for no lanes rather than tested for some.
const CHEAPER_THAN_A_BRANCH: usize = 6;

struct Walk<'s, 'k, 'a> {
    strip: &'s mut Strip<'k, 'a>,
    func: &'a Function,
    /// For each step that some code jumps to, those places and their waiting lists.
    jumps: BTreeMap<Position, Vec<(Label, Waiting)>>,
    masks: FxHashMap<BlockId, Mask>,
    headers: FxHashMap<LoopId, Label>,
}

impl Strip<'_, '_> {
    pub fn run_blocks(&mut self, mut mask: Mask) {
        let region = self.region;
        let mut walk = Walk {
            strip: self,
            func: &region.func,
            jumps: BTreeMap::new(),
            masks: FxHashMap::default(),
            headers: FxHashMap::default(),
        };
        walk.skip_unless_occupied(&mut mask, &Waiting::new());
        walk.go_on(Waiting::from([(
            region.order.position(Function::ENTRY),
            Arrival { mask, values: Vec::new() },
        )]));
        for (position, &step) in region.order.steps.iter() {
            let waiting = walk.jumps.remove(&position).map(|jumps| walk.strip.merge(jumps));
            match step {
                Step::Block(block) => {
                    waiting.into_iter().for_each(|waiting| walk.block(block, position, waiting))
                }
                Step::Repeat(id) => walk.repeat(id, position, waiting),
            }
        }
        let (_, ends) = walk.jumps.pop_first().expect("every path leads to the end");
        self.merge(ends);
    }
}

impl<'a> Walk<'_, '_, 'a> {
    /// Ends the current lane-IR block with a jump to the earliest step at which lanes may wait.
    fn go_on(&mut self, waiting: Waiting) {
        let end = Position::new(self.strip.region.order.steps.len());
        let next = waiting.first_key_value().map_or(end, |(&position, _)| position);
        self.jumps.entry(next).or_default().push((self.strip.b.current(), waiting));
    }

    fn skip_unless_occupied(&mut self, mask: &mut Mask, waiting: &Waiting) {
        let occupied = self.strip.is_occupied(mask);
        if self.strip.b.constant(occupied) != Some(1) {
            self.skip_unless(occupied, waiting);
        }
        mask.occupied = true;
    }

    fn skip_unless(&mut self, cond: Reg, waiting: &Waiting) {
        let [some, none] = self.strip.b.branch(cond);
        self.strip.b.begin(none);
        self.go_on(waiting.clone());
        self.strip.b.begin(some);
    }

    fn block(&mut self, id: BlockId, position: Position, mut waiting: Waiting) {
        let (block, heads) = (&self.func.blocks[id], self.strip.region.flow.loops.headed_by(id));
        let mut arrival = waiting.remove(&position).expect("code jumps here because lanes may be waiting");
        if let Some(mask) = self.reconverged_mask(id) {
            arrival.mask = mask;
        }
        if heads.is_some() || !is_cheap(block) {
            self.skip_unless_occupied(&mut arrival.mask, &waiting);
        }
        if let Some(id) = heads {
            self.open_loop(id, &mut arrival, &mut waiting);
        }
        for (phi, value) in block.phis.iter().zip(arrival.values) {
            self.strip.values[phi.result] = Some(value);
        }
        block.insts.iter().for_each(|inst| self.strip.instruction(inst, &arrival.mask));
        self.strip.b.loc = Some(block.terminator_loc);
        self.leave(id, &arrival.mask, waiting);
        self.masks.insert(id, arrival.mask);
    }

    fn leave(&mut self, id: BlockId, mask: &Mask, mut waiting: Waiting) {
        match self.func.blocks[id].terminator {
            Terminator::Return(_) => {}
            Terminator::Jump(target) => self.send(id, target, mask.clone(), &mut waiting),
            Terminator::Branch { cond, targets, .. } => {
                let cond = self.strip.operand(cond);
                if let Some(cond) = self.strip.same_everywhere(&cond) {
                    return self.branch_together(id, cond, targets, mask, waiting);
                }
                for (target, taken) in targets.into_iter().zip([true, false]) {
                    let lanes = self.strip.narrow(mask, &cond, taken);
                    self.send(id, target, lanes, &mut waiting);
                }
            }
        }
        self.go_on(waiting);
    }

    fn branch_together(
        &mut self,
        id: BlockId,
        cond: Reg,
        targets: [BlockId; 2],
        mask: &Mask,
        waiting: Waiting,
    ) {
        let sides = match self.strip.b.constant(cond) {
            Some(holds) => vec![(None, targets[usize::from(holds == 0)])],
            None => self.strip.b.branch(cond).map(Some).into_iter().zip(targets).collect(),
        };
        for (label, target) in sides {
            label.into_iter().for_each(|label| self.strip.b.begin(label));
            let mut waiting = waiting.clone();
            self.send(id, target, mask.clone(), &mut waiting);
            self.go_on(waiting);
        }
    }

    /// Adds the lanes that take an edge to those waiting at its end.
    fn send(&mut self, from: BlockId, to: BlockId, mask: Mask, waiting: &mut Waiting) {
        let values =
            self.func.blocks[to].phis.iter().map(|phi| self.strip.operand(phi.operand_from(from))).collect();
        let (position, arrival) = (self.strip.region.order.destination(from, to), Arrival { mask, values });
        let joined = match waiting.remove(&position) {
            Some(earlier) => self.strip.join(earlier, arrival),
            None => arrival,
        };
        waiting.insert(position, joined);
    }

    /// If every lane that ran an earlier block must come here, that block's mask serves. It is cheaper than the
    /// union of the arrivals, and may be known to be full.
    fn reconverged_mask(&self, id: BlockId) -> Option<Mask> {
        let (flow, order) = (&self.strip.region.flow, &self.strip.region.order);
        let level = flow.loops.around(id).find(|&each| flow.loops[each].header != id);
        let mut dominators =
            std::iter::successors(flow.dominators.immediate(id), |&block| flow.dominators.immediate(block));
        let earlier = dominators.find(|&block| flow.loops.innermost(block) == level)?;
        let here = order.position(id);
        let stays_before = |step: usize| match order.steps[Position::new(step)] {
            Step::Repeat(_) => true,
            Step::Block(block) => {
                let targets = flow.cfg.successors(block);
                !targets.is_empty() && targets.iter().all(|&target| order.destination(block, target) <= here)
            }
        };
        (order.position(earlier).index()..here.index())
            .all(stays_before)
            .then(|| self.masks.get(&earlier).cloned())?
    }

    /// Begins a loop. What it carries round is its own phis, and, if lanes can leave early, its mask and the
    /// lanes that have left.
    fn open_loop(&mut self, id: LoopId, arrival: &mut Arrival, waiting: &mut Waiting) {
        let initial = self.carried(id, arrival, waiting);
        let (label, phis) = self.strip.b.open_loop(&initial);
        self.headers.insert(id, label);
        let (region, mut phis) = (self.strip.region, phis.into_iter());
        let header = &self.func.blocks[region.flow.loops[id].header];
        let start =
            std::mem::replace(&mut arrival.values, self.strip.unflatten_values(&header.phis, &mut phis));
        for ((phi, start), value) in header.phis.iter().zip(&start).zip(&arrival.values) {
            self.strip.bound_counter(id, phi, start, value);
        }
        if !region.uniformity.early_exits(id).is_empty() {
            arrival.mask.packs = phis.by_ref().take(self.strip.packs).collect();
        }
        for &exit in region.uniformity.early_exits(id) {
            let mask = Mask { packs: phis.by_ref().take(self.strip.packs).collect(), occupied: false };
            waiting.insert(
                exit,
                Arrival { mask, values: self.strip.unflatten_values(self.phis_at(exit), &mut phis) },
            );
        }
    }

    fn repeat(&mut self, id: LoopId, position: Position, waiting: Option<Waiting>) {
        if let Some(mut waiting) = waiting {
            let mut arrival =
                waiting.remove(&position).expect("code jumps here because lanes may be waiting");
            self.skip_unless_occupied(&mut arrival.mask, &waiting);
            if self.jumps.is_empty() {
                // The loop is endless, but the code after it needs a way in, however imaginary.
                let always = self.strip.b.int(Ty::BOOL, 1);
                self.skip_unless(always, &waiting);
            }
            let next = self.carried(id, &arrival, &waiting);
            self.strip.b.repeat_loop(self.headers[&id], &next);
        }
        if self.headers.contains_key(&id) {
            self.strip.b.close_loop();
        }
    }

    /// The registers that go round a loop, in the order that [`Self::open_loop`] reads them.
    fn carried(&mut self, id: LoopId, arrival: &Arrival, waiting: &Waiting) -> Vec<Reg> {
        let region = self.strip.region;
        let mut regs =
            self.strip.flatten_values(&self.func.blocks[region.flow.loops[id].header].phis, &arrival.values);
        if !region.uniformity.early_exits(id).is_empty() {
            regs.extend(&arrival.mask.packs);
        }
        for exit in region.uniformity.early_exits(id) {
            let phis = self.phis_at(*exit);
            let left = waiting.get(exit).cloned().unwrap_or_else(|| self.strip.nobody(phis));
            regs.extend(&left.mask.packs);
            regs.extend(self.strip.flatten_values(phis, &left.values));
        }
        regs
    }

    fn phis_at(&self, position: Position) -> &'a [Phi] {
        let region = self.strip.region;
        let block = match region.order.steps[position] {
            Step::Block(block) => block,
            Step::Repeat(id) => region.flow.loops[id].header,
        };
        &self.func.blocks[block].phis
    }
}

fn is_cheap(block: &Block) -> bool {
    block.insts.len() <= CHEAPER_THAN_A_BRANCH && block.insts.iter().all(|inst| inst.op.is_pure())
}
