//! The observer: it keeps the state of the blocks in progress, and hands each event to the checks that it concerns.

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{BinaryOp, BlockId, FuncId, Inst, Op, Operand, Service, Terminator, Type, Value};
use minicuda_compiler::source::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bounds::{Anchors, Extent, Home, shared_extents};
use super::deadlock::{Activity, Window};
use super::findings::Mistake;
use super::notes::Note;
use super::races::{BlockOrder, Shadow, WarpOrder};
use super::undefined::{Carried, Definedness, Taints};
use super::{Checker, Notes};
use crate::launch::Launch;
use crate::{AccessKind, Dim3, Fault, LaneMask, MemoryAccess, Observer, Step};

pub struct Watcher<'a> {
    pub checker: &'a mut Checker,
    pub launch: &'a Launch<'a>,
    pub notes: &'a Notes,
    pub shared_extents: Vec<Extent>,
    pub block: Box<Block>,
    /// Those that have begun, and are not the one that runs now.
    pub waiting_blocks: FxHashMap<u64, Box<Block>>,
    pub window: Window,
    /// The undefined words of a copy, between its read and its write.
    pub carried: Vec<Carried>,
    pub steps: u64,
}

/// It is reused from block to block.
#[derive(Default)]
pub struct Block {
    pub index: u64,
    is_live: bool,
    pub warps: Vec<Warp>,
    pub order: BlockOrder,
    pub shared_definedness: Definedness,
    pub shared_shadow: Shadow,
}

#[derive(Default)]
pub struct Warp {
    pub anchors: Anchors,
    pub taints: Taints,
    /// By lane.
    pub local_definedness: Vec<Definedness>,
    pub order: WarpOrder,
    pub activity: Activity,
}

/// A value that moves unchanged into a phi, a parameter or a call's result: from where, and to which depth and value.
type Move = (Operand, (u32, Value));

impl<'a> Watcher<'a> {
    pub fn new(checker: &'a mut Checker, launch: &'a Launch<'a>, notes: &'a Notes) -> Self {
        let (block, waiting_blocks, window, carried) = Default::default();
        let shared_extents = shared_extents(launch);
        Self { checker, launch, notes, shared_extents, block, waiting_blocks, window, carried, steps: 0 }
    }

    #[inline]
    pub fn note(&self, step: &Step) -> Note {
        self.notes.steps[step.pc()]
    }

    #[inline]
    pub fn warp(&self, step: &Step) -> &Warp {
        &self.block.warps[step.warp() as usize]
    }

    #[inline]
    pub fn warp_mut(&mut self, step: &Step) -> &mut Warp {
        &mut self.block.warps[step.warp() as usize]
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.waiting_blocks.values().chain([&self.block]).map(|block| &**block).filter(|block| block.is_live)
    }

    /// The step's place in the user's code.
    pub fn span(&self, step: &Step) -> Span {
        self.launch.module.user_span(step.loc())
    }

    /// Counts a mistake of some lanes. `word` gets the first one's name, as in "thread 3 of block 0".
    pub fn report(
        &mut self,
        step: &Step,
        mistake: Mistake,
        lanes: LaneMask,
        word: impl FnOnce(&Self, String) -> Diagnostic,
    ) {
        let mut findings = std::mem::take(&mut self.checker.findings);
        findings.add(mistake, (self.block.order.begin, step.warp()), lanes, || {
            let who =
                super::wording::thread(self.launch.config, self.block.index, step.thread(lanes.lowest()));
            let diagnostic = word(self, who);
            let kernel = format!("in kernel `{}`", self.launch.func.source_name());
            Diagnostic { label: diagnostic.label.or(Some(kernel)), ..diagnostic }
        });
        self.checker.findings = findings;
    }

    fn inspect(&mut self, step: &Step, inst: &Inst) {
        match inst.op {
            Op::Call(callee) => return self.call(step, callee, inst),
            Op::Binary(BinaryOp::Div | BinaryOp::Rem, scalar) if scalar.is_integer() => {
                self.check_divisor(step, inst.args[1]);
            }
            Op::Select(Type::Ptr) => {
                let chosen = step.active().filter(|lane| step.read(inst.args[2], lane) != 0);
                for (operand, lanes) in [(inst.args[0], chosen), (inst.args[1], step.active() - chosen)] {
                    self.set_anchors(
                        step,
                        (step.depth(), inst.results[0]),
                        lanes,
                        &self.anchors_of(step, operand),
                    );
                }
            }
            Op::Fence(scope) => self.fence(step, scope),
            Op::Clock => self.window.has_progress = true,
            Op::Service(Service::Launch) => self.release_to_children(step),
            // The children then run on the spot, unwatched.
            Op::Service(Service::WaitForChildren) => self.admit_unwatched_children(step),
            _ => {}
        }
        self.spread_taints(step, inst);
    }

    fn check_divisor(&mut self, step: &Step, divisor: Operand) {
        let (values, undefined) = (step.read_lanes(divisor), self.tainted_lanes(step, divisor));
        let zeros = (step.active() - undefined).filter(|lane| values[lane] == 0);
        if !zeros.is_empty() {
            self.report_division_by_zero(step, zeros);
        }
    }

    fn call(&mut self, step: &Step, callee: FuncId, inst: &Inst) {
        let params = self.launch.module.functions[callee].params.iter();
        let moves = inst.args.iter().zip(params).map(|(&arg, param)| (arg, (step.depth() + 1, param.value)));
        self.pass(step, step.active(), &moves.collect::<SmallVec<[Move; 4]>>());
        self.begin_frame(step, callee, inst);
    }

    fn leave_block(&mut self, step: &Step) {
        match *step.terminator() {
            Terminator::Jump(target) => self.cross(step, step.active(), target),
            Terminator::Return(value) => {
                let result = step.call().and_then(|call| call.results.first());
                if let (Some(value), Some(&result)) = (value, result) {
                    self.pass(step, step.active(), &[(value, (step.depth() - 1, result))]);
                }
                self.end_frame(step, result.copied());
            }
            // It needs to know which way each lane goes.
            Terminator::Branch { .. } => {}
        }
    }

    fn cross(&mut self, step: &Step, lanes: LaneMask, target: BlockId) {
        let (function, from, _) = step.position();
        let phis = &self.launch.module.functions[function].blocks[target].phis;
        if !lanes.is_empty() && !phis.is_empty() {
            let moves = phis.iter().map(|phi| (phi.operand_from(from), (step.depth(), phi.result)));
            self.pass(step, lanes, &moves.collect::<SmallVec<[Move; 4]>>());
        }
    }

    /// Takes anchors and taints along with their values. As with phis, all are read before any is written.
    fn pass(&mut self, step: &Step, lanes: LaneMask, moves: &[Move]) {
        let func = &self.launch.module.functions[step.position().0];
        let pointers = moves.iter().filter(|&&(source, _)| func.type_of(source) == Type::Ptr);
        let anchors: SmallVec<[_; 2]> =
            pointers.map(|&(source, to)| (to, self.anchors_of(step, source))).collect();
        anchors.iter().for_each(|(to, anchors)| self.set_anchors(step, *to, lanes, anchors));
        self.move_taints(step, lanes, moves);
    }

    #[inline]
    fn needs_a_look(&self, step: &Step) -> bool {
        self.note(step).is_notable || !self.warp(step).taints.is_empty()
    }

    fn switch_to(&mut self, block: Box<Block>) {
        let previous = std::mem::replace(&mut self.block, block);
        if previous.is_live {
            self.waiting_blocks.insert(previous.index, previous);
        }
    }
}

impl Observer for Watcher<'_> {
    fn block_begin(&mut self, position: Dim3) {
        if self.block.is_live {
            self.switch_to(Box::default());
        }
        let block = &mut self.block;
        (block.index, block.is_live) = (self.launch.config.grid.index_of(position), true);
        block.warps.resize_with(self.launch.warps_per_block() as usize, Warp::default);

        self.window.has_progress = true;
        self.begin_taints();
        self.begin_order();
        self.checker.show_progress(self.launch, self.block.index);
    }

    fn block_resume(&mut self, position: Dim3) {
        if let Some(block) = self.waiting_blocks.remove(&self.launch.config.grid.index_of(position)) {
            self.switch_to(block);
            self.resume_order();
        }
    }

    fn block_end(&mut self, _position: Dim3) {
        self.block.is_live = false;
    }

    #[inline]
    fn instruction(&mut self, step: &Step) {
        self.steps += 1;
        if self.needs_a_look(step) {
            match step.inst() {
                Some(inst) => self.inspect(step, inst),
                None => self.leave_block(step),
            }
        }
    }

    fn branch(&mut self, step: &Step, taken: LaneMask) {
        self.note_branch(step, taken);
        if self.needs_a_look(step)
            && let Terminator::Branch { cond, targets, .. } = *step.terminator()
        {
            self.check_condition(step, cond);
            self.cross(step, taken, targets[0]);
            self.cross(step, step.active() - taken, targets[1]);
        }
    }

    fn memory_access(&mut self, step: &Step, access: &MemoryAccess) {
        if access.size == 0 {
            return;
        }
        self.land(step, access, |watcher, landing| {
            let is_local = matches!(landing.extent.home, Home::Local(..));
            if access.kind == AccessKind::Write {
                watcher.window.has_local_progress |= is_local;
                watcher.window.has_progress |= !is_local;
            }
            if matches!(landing.extent.home, Home::Global | Home::Shared(_)) {
                watcher.check_races(step, access, landing);
            }
            watcher.track_definedness(step, access, landing);
        });
        if access.kind == AccessKind::Write {
            self.carried.retain(|word| !access.lanes.contains(word.lane));
        }
    }

    fn atomic_done(&mut self, step: &Step, lanes: LaneMask) {
        self.synchronize_atomically(step, lanes);
    }

    fn served(&mut self, step: &Step, service: Service, lane: usize, result: u64) {
        let operand = || step.read(step.inst().expect("a service is an instruction").args[0], lane);
        let (span, objects) = (self.span(step), &mut self.checker.objects);
        match service {
            Service::Malloc if result != 0 => objects.add_heap_piece(result, operand(), span),
            Service::Free => objects.free(operand(), 0, span),
            _ => {}
        }
    }

    fn lanes_synchronized(&mut self, steps: &[Step], named: LaneMask) {
        let present = steps.iter().fold(LaneMask::NONE, |all, step| all | step.active());
        let absent = (named & steps[0].live()) - present;
        for step in steps.iter().filter(|step| !(step.active() - named).is_empty() || !absent.is_empty()) {
            self.report_wrong_mask(step, named, absent);
        }
        self.order_lanes(&steps[0], present);
        self.exchange_taints(steps, present, named);
    }

    fn barrier_released(&mut self) {
        self.order_block();
    }

    fn verdict(&mut self) -> Option<Fault> {
        self.find_deadlock()
    }
}
