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
use std::ops::RangeInclusive;

use minicuda_compiler::analysis::{LoopId, Position, Step};
use minicuda_compiler::entity::Entity;
use minicuda_compiler::ir::{Block, BlockId, Function, Terminator};
use rustc_hash::FxHashMap;

use super::merge::{Arrival, Waiting};
use super::strip::{Mask, Strip};
use crate::jit::lanes::{Label, Reg};

/// A block with no more arithmetic than this is run for no lanes rather than tested for some.
const CHEAPER_THAN_A_BRANCH: usize = 6;

pub struct Walk<'s, 'k, 'a> {
    pub strip: &'s mut Strip<'k, 'a>,
    pub func: &'a Function,
    /// For each step that some code jumps to, those places and their waiting lists.
    pub jumps: BTreeMap<Position, Vec<(Label, Waiting)>>,
    /// The lanes that ran each block.
    masks: FxHashMap<BlockId, Mask>,
    pub headers: FxHashMap<LoopId, Label>,
}

impl Strip<'_, '_> {
    pub fn run_blocks(&mut self, mut mask: Mask) {
        let order = &self.region.order;
        let mut walk = Walk::new(self);
        walk.skip_unless_occupied(&mut mask, &Waiting::new());
        let start = order.position(Function::ENTRY);
        walk.go_on(Waiting::from([(start, Arrival { mask, values: Vec::new() })]));
        walk.run_steps(start..=Position::new(order.steps.len() - 1));
    }
}

impl<'s, 'k, 'a> Walk<'s, 'k, 'a> {
    pub fn new(strip: &'s mut Strip<'k, 'a>) -> Self {
        let (jumps, masks, headers) = Default::default();
        Self { func: &strip.region.func, strip, jumps, masks, headers }
    }

    /// Translates some steps that all lead on to one place, and gives the lanes that wait there.
    pub fn run_steps(&mut self, steps: RangeInclusive<Position>) -> Waiting {
        for position in (steps.start().index()..=steps.end().index()).map(Position::new) {
            let waiting = self.jumps.remove(&position).map(|jumps| self.strip.merge(jumps));
            match (self.strip.region.order.steps[position], waiting) {
                (Step::Block(block), Some(waiting)) => self.block(block, position, waiting),
                // A branch on a constant has cut the block off, or it was part of a solo loop.
                (Step::Block(_), None) => {}
                (Step::Repeat(id), waiting) => self.repeat(id, position, waiting),
            }
        }
        let (_, ends) = self.jumps.pop_first().expect("every path leads to the end");
        self.strip.merge(ends)
    }

    /// Ends the current lane-IR block with a jump to the earliest step at which lanes may wait.
    pub fn go_on(&mut self, waiting: Waiting) {
        let end = Position::new(self.strip.region.order.steps.len());
        let next = waiting.first_key_value().map_or(end, |(&position, _)| position);
        self.jumps.entry(next).or_default().push((self.strip.build.current(), waiting));
    }

    pub fn skip_unless_occupied(&mut self, mask: &mut Mask, waiting: &Waiting) {
        let occupied = self.strip.is_occupied(mask);
        if self.strip.build.constant(occupied) != Some(1) {
            self.skip_unless(occupied, waiting);
        }
        mask.occupied = true;
    }

    pub fn skip_unless(&mut self, cond: Reg, waiting: &Waiting) {
        let [some, none] = self.strip.build.branch(cond);
        self.strip.build.begin(none);
        self.go_on(waiting.clone());
        self.strip.build.begin(some);
    }

    fn block(&mut self, id: BlockId, position: Position, mut waiting: Waiting) {
        let block = &self.func.blocks[id];
        let heads = self.strip.region.flow.loops.headed_by(id);
        let mut arrival = waiting.remove(&position).expect("code jumps here because lanes may be waiting");
        if let Some(mask) = self.reconverged_mask(id) {
            arrival.mask = mask;
        }
        if heads.is_some() || !is_cheap(block) {
            self.skip_unless_occupied(&mut arrival.mask, &waiting);
        }
        let solo_loops = &self.strip.region.solo_loops;
        if let Some(solo) = solo_loops.iter().find(|solo| Some(solo.id) == heads && !self.strip.is_solo) {
            let left = self.strip.run_solo(solo, arrival);
            self.add_waiting(solo.exit, left, &mut waiting);
            return self.go_on(waiting);
        }
        if let Some(id) = heads {
            self.open_loop(id, &mut arrival, &mut waiting);
        }
        for (phi, value) in block.phis.iter().zip(arrival.values) {
            self.strip.values[phi.result] = Some(value);
        }
        block.insts.iter().for_each(|inst| self.strip.instruction(inst, &arrival.mask));
        self.strip.build.loc = Some(block.terminator_loc);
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
        let sides = match self.strip.build.constant(cond) {
            Some(holds) => vec![(None, targets[usize::from(holds == 0)])],
            None => self.strip.build.branch(cond).map(Some).into_iter().zip(targets).collect(),
        };
        for (label, target) in sides {
            if let Some(label) = label {
                self.strip.build.begin(label);
            }
            let mut waiting = waiting.clone();
            self.send(id, target, mask.clone(), &mut waiting);
            self.go_on(waiting);
        }
    }

    /// Adds the lanes that take an edge to those waiting at its end.
    fn send(&mut self, from: BlockId, to: BlockId, mask: Mask, waiting: &mut Waiting) {
        let values =
            self.func.blocks[to].phis.iter().map(|phi| self.strip.operand(phi.operand_from(from))).collect();
        let position = self.strip.region.order.destination(from, to);
        self.add_waiting(position, Arrival { mask, values }, waiting);
    }

    fn add_waiting(&mut self, position: Position, arrival: Arrival, waiting: &mut Waiting) {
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
        let all_come_here = (order.position(earlier).index()..here.index()).all(stays_before);
        self.masks.get(&earlier).filter(|_| all_come_here).cloned()
    }
}

fn is_cheap(block: &Block) -> bool {
    block.insts.len() <= CHEAPER_THAN_A_BRANCH && block.insts.iter().all(|inst| inst.op.is_pure())
}
