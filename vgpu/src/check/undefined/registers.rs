//! Taints in registers: how they pass from value to value, and the uses that they must not reach.

use minicuda_compiler::ir::{FuncId, Inst, Op, Operand, Type, Value, VoteMode, eval};
use minicuda_compiler::source::Span;
use rustc_hash::FxHashMap;

use super::{Cause, Definedness, Handling, Origin, Taint, rules};
use crate::check::bounds::Home;
use crate::check::notes::is_in_library;
use crate::check::watcher::Watcher;
use crate::check::wording::Use;
use crate::interp::MAX_LANES;
use crate::memory::address::window_offset;
use crate::program::FrameLayout;
use crate::{LaneMask, Step};

/// Stands for "the branches of this library function", whose taint goes to its result.
const CONTROL: Value = Value(u32::MAX);

/// One warp's tainted values, by the depth of their call. There are usually none.
#[derive(Default)]
pub struct Taints(FxHashMap<(u32, Value), Box<Row>>);

/// The taints of one value.
#[derive(Clone)]
pub struct Row {
    /// The entries of other lanes mean nothing.
    pub lanes: LaneMask,
    by_lane: [Taint; MAX_LANES],
}

impl Row {
    /// `None` if every one of these lanes turns out to be defined.
    pub fn of(lanes: LaneMask, mut taint: impl FnMut(usize) -> Taint) -> Option<Box<Row>> {
        let mut row: Option<Box<Row>> = None;
        for (lane, taint) in
            lanes.iter().map(|lane| (lane, taint(lane))).filter(|(_, taint)| !taint.is_defined())
        {
            let empty = || Box::new(Row { lanes: LaneMask::NONE, by_lane: [Taint::default(); MAX_LANES] });
            let row = row.get_or_insert_with(empty);
            (row.lanes.0, row.by_lane[lane]) = (row.lanes.0 | 1 << lane, taint);
        }
        row
    }

    pub fn get(row: &Option<Box<Row>>, lane: usize) -> Taint {
        row.as_ref()
            .filter(|row| row.lanes.contains(lane))
            .map_or_else(Taint::default, |row| row.by_lane[lane])
    }
}

impl Taints {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives `lanes` the taints that they have in `new`, and leaves the other lanes alone.
    pub fn set(&mut self, key: (u32, Value), lanes: LaneMask, new: Option<Box<Row>>) {
        let Some(old) = self.0.get_mut(&key) else {
            self.0.extend(new.map(|new| (key, new)));
            return;
        };
        old.lanes -= lanes;
        if let Some(new) = new {
            new.lanes.iter().for_each(|lane| old.by_lane[lane] = new.by_lane[lane]);
            old.lanes |= new.lanes;
        } else if old.lanes.is_empty() {
            self.0.remove(&key);
        }
    }

    fn row(&self, key: (u32, Value), lanes: LaneMask) -> Option<Box<Row>> {
        let row = self.0.get(&key)?;
        Row::of(row.lanes & lanes, |lane| row.by_lane[lane])
    }
}

impl Watcher<'_> {
    pub fn begin_taints(&mut self) {
        let (module, shared) = (self.launch.module, &mut self.block.shared_definedness);
        shared.undefine(0, self.launch.shared_size);
        for extent in &self.shared_extents {
            // Our own barriers stand in for hardware, and may rely on the zeros that our shared memory starts with.
            if let Home::Shared(id) = extent.home
                && is_in_library(module, module.user_span(module.globals[id].loc))
            {
                shared.define(window_offset(extent.start), extent.size);
            }
        }
        let frame_size = FrameLayout::of(self.launch.func).size;
        for warp in &mut self.block.warps {
            warp.taints.0.clear();
            warp.local_definedness.resize_with(self.launch.profile.warp_size as usize, Definedness::default);
            warp.local_definedness.iter_mut().for_each(|stack| stack.undefine(0, frame_size));
        }
    }

    pub fn begin_frame(&mut self, step: &Step, callee: FuncId, call: &Inst) {
        let (frame, warp) = (step.frame_of(callee), self.warp_mut(step));
        if !frame.is_empty() {
            let stacks = &mut warp.local_definedness;
            step.active().iter().for_each(|lane| stacks[lane].undefine(frame.start, frame.end - frame.start));
        }
        // If no taint is left by the time of the return, nothing will look at it.
        call.results.iter().for_each(|&result| warp.taints.set((step.depth(), result), step.active(), None));
    }

    pub fn end_frame(&mut self, step: &Step, result: Option<Value>) {
        let (depth, taints) = (step.depth(), &mut self.warp_mut(step).taints);
        if let (Some(control), Some(result)) = (taints.row((depth, CONTROL), step.active()), result) {
            let ty = step.terminator().operand().map_or(Type::Pred, |value| step.type_of(value));
            let row = Row::of(control.lanes, |lane| Taint { bits: ty.truncate(!0), ..control.by_lane[lane] });
            taints.set((depth - 1, result), control.lanes, row);
        }
        taints.0.retain(|&(owner, _), row| {
            if owner == depth {
                row.lanes -= step.active();
            }
            !row.lanes.is_empty()
        });
    }

    pub fn tainted_lanes(&self, step: &Step, operand: Operand) -> LaneMask {
        match operand {
            Operand::Undef(_) => step.active(),
            Operand::Value(value) => {
                self.warp(step).taints.0.get(&(step.depth(), value)).map_or(LaneMask::NONE, |row| row.lanes)
            }
            _ => LaneMask::NONE,
        }
    }

    /// The taints of an operand that the step reads.
    pub fn read_taints(&mut self, step: &Step, operand: Operand) -> Option<Box<Row>> {
        let mut row = self.taints_of(step, operand, step.active(), None)?;
        let span = self.span(step);
        for lane in row.lanes.iter() {
            row.by_lane[lane].origin = self.checker.origins.read(row.by_lane[lane].origin, span);
        }
        Some(row)
    }

    /// `phi` is where the operand goes, if that tells which variable it is.
    fn taints_of(
        &mut self,
        step: &Step,
        operand: Operand,
        lanes: LaneMask,
        phi: Option<Value>,
    ) -> Option<Box<Row>> {
        let Operand::Undef(ty) = operand else {
            return self.warp(step).taints.row((step.depth(), operand.as_value()?), lanes);
        };
        let (module, (function, ..)) = (self.launch.module, step.position());
        let func = &module.functions[function];
        let mut phis = step.terminator().successors().iter().flat_map(|&next| &func.blocks[next].phis);
        let phi = phis.find(|candidate| Some(candidate.result) == phi);
        let declared_at = phi.map_or(Span::NOWHERE, |phi| module.user_span(phi.loc));
        let name = || Some(func.values[phi?.result].name.as_ref()?.to_string());
        let origin = self
            .checker
            .origins
            .intern(Origin { cause: Cause::Variable, read_at: Span::NOWHERE, declared_at }, name);
        Row::of(lanes, |_| Taint { bits: ty.truncate(!0), origin, handling: Handling::Copied })
    }

    pub fn move_taints(&mut self, step: &Step, lanes: LaneMask, moves: &[(Operand, (u32, Value))]) {
        if self.warp(step).taints.is_empty()
            && !moves.iter().any(|(source, _)| matches!(source, Operand::Undef(_)))
        {
            return;
        }
        let read = |&(source, (depth, target)): &(Operand, (u32, Value))| match depth == step.depth() {
            true => self.taints_of(step, source, lanes, Some(target)),
            false => self.read_taints(step, source),
        };
        let rows: Vec<_> = moves.iter().map(read).collect();
        moves
            .iter()
            .zip(rows)
            .for_each(|(&(_, target), row)| self.warp_mut(step).taints.set(target, lanes, row));
    }

    /// For any instruction but a call. The results of loads and collectives get their taints later.
    pub fn spread_taints(&mut self, step: &Step, inst: &Inst) {
        let is_tainted =
            inst.operands().any(|operand| !(self.tainted_lanes(step, operand) & step.active()).is_empty());
        let mut row = None;
        if is_tainted && inst.op.is_pure() {
            row = self.compute(step, inst);
        } else if is_tainted && self.note(step).is_library && matches!(inst.op, Op::Load(_)) {
            // A table look-up in the maths library is just part of a computation.
            row = self.spoilt(step, inst.args[0], step.type_of(inst.results[0].into()));
        } else if is_tainted {
            for (index, operand) in inst.operands().enumerate() {
                use_of(inst, index).into_iter().for_each(|how| self.forbid_taints(step, operand, how));
            }
        }
        for &result in &inst.results {
            self.warp_mut(step).taints.set((step.depth(), result), step.active(), row.clone());
        }
    }

    fn compute(&mut self, step: &Step, inst: &Inst) -> Option<Box<Row>> {
        let rows: [_; 3] = std::array::from_fn(|index| self.read_taints(step, *inst.args.get(index)?));
        let values: [_; 3] =
            std::array::from_fn(|index| inst.args.get(index).map(|&arg| step.read_lanes(arg)));
        let lanes = rows.iter().flatten().fold(LaneMask::NONE, |all, row| all | row.lanes);
        let (ty, is_library) = (step.type_of(inst.results[0].into()), self.note(step).is_library);
        Row::of(lanes, |lane| {
            let values = values.each_ref().map(|values| values.as_ref().map_or(0, |values| values[lane]));
            let taint =
                rules::result(inst.op, values, rows.each_ref().map(|row| Row::get(row, lane)), is_library);
            Taint { bits: ty.truncate(taint.bits), ..taint }
        })
    }

    /// The taints of a value of type `ty` that depends on all of `operand`.
    fn spoilt(&mut self, step: &Step, operand: Operand, ty: Type) -> Option<Box<Row>> {
        let row = self.read_taints(step, operand)?;
        Row::of(row.lanes, |lane| Taint {
            bits: ty.truncate(!0),
            handling: Handling::Computed,
            ..row.by_lane[lane]
        })
    }

    /// That `expf` has branches is not its caller's doing, so there only the result is tainted.
    pub fn check_condition(&mut self, step: &Step, cond: Operand) {
        if !self.note(step).is_library {
            self.forbid_taints(step, cond, Use::Branch);
        } else if let Some(row) = self.spoilt(step, cond, Type::Pred) {
            self.warp_mut(step).taints.set((step.depth(), CONTROL), row.lanes, Some(row));
        }
    }

    fn forbid_taints(&mut self, step: &Step, operand: Operand, how: Use) {
        if let Some(row) = self.read_taints(step, operand) {
            row.lanes
                .iter()
                .for_each(|lane| self.report_undefined(step, lane, row.by_lane[lane].origin, how));
        }
    }

    /// Gives the results of a shuffle or a vote their taints.
    pub fn exchange_taints(&mut self, steps: &[Step], present: LaneMask, named: LaneMask) {
        let (mut offered, mut tainted) = (Taints::default(), LaneMask::NONE);
        let key = (0, CONTROL);
        for (step, inst) in steps.iter().filter_map(|step| Some((step, step.inst()?))) {
            if inst.op == Op::SyncWarp {
                return;
            } else if let Some(row) = self.read_taints(step, inst.args[0]) {
                tainted |= row.lanes;
                offered.set(key, row.lanes, Some(row));
            }
        }
        let offered = offered.0.remove(&key);
        for (step, inst) in steps.iter().filter_map(|step| Some((step, step.inst()?))) {
            let row = match inst.op {
                Op::Shuffle(..) => self.shuffled(step, inst, &offered, present),
                _ if (tainted & named).is_empty() => None,
                op => {
                    let bits = if op == Op::Vote(VoteMode::Ballot) { (tainted & named).0 } else { 1 };
                    let taint = Row::get(&offered, (tainted & named).lowest());
                    Row::of(step.active(), |_| Taint { bits, handling: Handling::Computed, ..taint })
                }
            };
            self.warp_mut(step).taints.set((step.depth(), inst.results[0]), step.active(), row);
        }
    }

    fn shuffled(
        &mut self,
        step: &Step,
        inst: &Inst,
        offered: &Option<Box<Row>>,
        present: LaneMask,
    ) -> Option<Box<Row>> {
        let (Op::Shuffle(mode, _), warp_size) = (inst.op, self.launch.profile.warp_size) else { return None };
        if offered.is_none() && present.count() == warp_size {
            return None;
        }
        let [operands, widths] = [1, 2].map(|index| step.read_lanes(inst.args[index]));
        let origin =
            Origin { cause: Cause::AbsentLane, read_at: self.span(step), declared_at: Span::NOWHERE };
        let absent = Taint {
            bits: u32::MAX.into(),
            origin: self.checker.origins.intern(origin, || None),
            ..Taint::default()
        };
        Row::of(step.active(), |lane| {
            let source = eval::shuffle_source(
                mode,
                lane as u32,
                operands[lane] as u32,
                widths[lane] as u32,
                warp_size,
            );
            if present.contains(source as usize) { Row::get(offered, source as usize) } else { absent }
        })
    }
}

/// How an instruction that is not pure uses an operand, or `None` if it only moves it.
fn use_of(inst: &Inst, index: usize) -> Option<Use> {
    Some(match (inst.op, index) {
        _ if index == inst.args.len() => Use::Branch,
        (Op::Store(_), 1..) | (Op::Shuffle(..) | Op::Vote(_), 0) => return None,
        (Op::Atomic(..), 1..) => Use::Atomic,
        (Op::Printf, _) => Use::Print,
        (Op::Fill { .. }, 1) => Use::Store,
        (Op::BarrierReduce(_), _) => Use::Branch,
        (Op::Shuffle(..) | Op::Vote(_) | Op::SyncWarp, _) => Use::Lanes,
        _ => Use::Address,
    })
}
