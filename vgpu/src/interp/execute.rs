//! Runs one path, instruction by instruction, until it splits off, waits, or returns.

use std::sync::atomic::{Ordering, fence};

use minicuda_compiler::ir::{FenceScope, Op, Service, Special};
use smallvec::SmallVec;

use super::block::Block;
use super::code::{Action, Edge, Instruction, Pc, Routine};
use super::lanes::LaneMask;
use super::observer::{Observer, Step};
use super::paths::{Frame, Path};
use super::registers::{Reg, RowCount};
use super::rows::ROW;
use super::warp::Warp;
use crate::launch::{Caller, Output, ThreadMemory};
use crate::memory::address::LOCAL_BASE;
use crate::{Fault, FaultKind};

/// Far more than fits in a GPU's default stack of 1 KiB.
pub const DEEPEST_CALL: u32 = 4096;

/// A fault, and the lane that it happened in.
pub type LaneFault = (FaultKind, usize);

impl Warp<'_> {
    pub fn execute(
        &mut self,
        mut path: Path,
        block: &mut Block,
        output: &mut Output,
        observer: &mut impl Observer,
    ) -> Result<(), Fault> {
        self.switch_to(path);
        self.run_until_stopped(&mut path, block, output, observer).map_err(|(kind, lane)| {
            self.launch.fault(kind, self.user_loc(path), block.index, self.first_thread() + lane as u32)
        })
    }

    /// On success, the lanes have been handed back to `self.paths`.
    #[inline]
    fn run_until_stopped<O: Observer>(
        &mut self,
        path: &mut Path,
        block: &mut Block,
        output: &mut Output,
        observer: &mut O,
    ) -> Result<(), LaneFault> {
        let instructions = &self.code.instructions[..];
        loop {
            let instruction = &instructions[path.pc as usize];
            if observer.is_spent() {
                return Err((FaultKind::StepLimit, path.lanes.lowest()));
            }
            if O::ENABLED && observer.wants(path.pc as usize) {
                observer.instruction(&Step::new(self, *path));
            }
            let goes_on = match &instruction.action {
                Action::Arithmetic(run) => {
                    let lanes = self.writable(path.lanes);
                    run(&mut self.registers, instruction, lanes);
                    path.pc += 1;
                    true
                }
                Action::Plain(op) => {
                    let goes_on = self.plain(op, instruction, path, block, observer)?;
                    path.pc += 1;
                    goes_on
                }
                Action::Printf(args) => {
                    self.printf(args, instruction.results[0], *path, block, output)?;
                    path.pc += 1;
                    true
                }
                Action::Service(service) => {
                    self.serve(*service, instruction, *path, block, output, observer)?;
                    path.pc += 1;
                    true
                }
                Action::Call { callee, args, .. } => {
                    self.call(&self.code.routines[callee], args, path)?;
                    true
                }
                Action::Jump(edge) => self.follow(edge, path),
                Action::Branch { edges, meeting } => {
                    self.branch(instruction.args[0], edges, *meeting, path, observer)
                }
                Action::Return { has_value } => {
                    self.return_from(has_value.then_some(instruction.args[0]), *path);
                    false
                }
            };
            if !goes_on {
                return Ok(());
            }
        }
    }

    /// `lanes`, and those that do not exist or have exited. Writing these too often makes a write unmasked.
    #[inline]
    pub fn writable(&self, lanes: LaneMask) -> LaneMask {
        lanes | (LaneMask::ALL - self.paths.live)
    }

    /// False if the path has to wait.
    #[inline]
    fn plain(
        &mut self,
        op: &Op,
        instruction: &Instruction,
        path: &Path,
        block: &mut Block,
        observer: &mut impl Observer,
    ) -> Result<bool, LaneFault> {
        let (result, first) = (instruction.results[0], path.lanes.lowest());
        match *op {
            Op::Special(special) => self.special(special, result, self.writable(path.lanes), block),
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Copy { .. } | Op::Fill { .. } => {
                self.access_memory(*op, instruction, path, &mut block.shared, observer)?;
            }
            Op::Fence(scope) => {
                // A block runs on one host thread, where its accesses are in order already.
                if scope != FenceScope::Block {
                    fence(Ordering::SeqCst);
                }
                self.spin.fence();
            }
            Op::Barrier | Op::BarrierReduce(_) => {
                self.paths.at_barrier.push(*path);
                return Ok(false);
            }
            Op::SyncWarp | Op::Shuffle(..) | Op::Vote(_) => return Ok(self.reach_collective(*path, observer)),
            Op::ActiveMask => self.registers.broadcast(result, path.lanes, path.lanes.0),
            Op::Clock => self.registers.broadcast(result, path.lanes, self.launch.clock.cycles()),
            Op::AssertFail => {
                let text = self.registers.get(instruction.args[0], first);
                let fault = self
                    .with_thread_memory(*path, first, &block.shared, |memory| memory.failed_assertion(text));
                return Err((fault, first));
            }
            Op::Trap => return Err((FaultKind::Trap, first)),
            _ => unreachable!("{op} is decoded as another action"),
        }
        Ok(true)
    }

    fn special(&mut self, special: Special, result: Reg, lanes: LaneMask, block: &Block) {
        let config = &self.launch.config;
        let value = match special {
            Special::ThreadIdx(axis) => {
                let (rows, _) =
                    block.thread_positions[axis as usize][self.first_thread() as usize..].as_chunks::<ROW>();
                for row in self.registers.rows() {
                    self.registers.write_row(result, row, lanes, rows[row]);
                }
                return;
            }
            Special::LaneId => return self.registers.write(result, lanes, |lane| lane as u64),
            Special::BlockDim(axis) => config.block.along(axis),
            Special::BlockIdx(axis) => block.position.along(axis),
            Special::GridDim(axis) => config.grid.along(axis),
            Special::WarpSize => self.launch.profile.warp_size,
        };
        self.registers.broadcast(result, lanes, value.into());
    }

    fn printf(
        &mut self,
        args: &[Reg],
        result: Reg,
        path: Path,
        block: &Block,
        output: &mut Output,
    ) -> Result<(), LaneFault> {
        for lane in path.lanes.iter() {
            let values: SmallVec<[u64; 8]> = args.iter().map(|&arg| self.registers.get(arg, lane)).collect();
            self.with_thread_memory(path, lane, &block.shared, |memory| {
                memory.printf(values[0], &values[1..], output)
            })
            .map_err(|fault| (fault, lane))?;
        }
        self.registers.broadcast(result, path.lanes, args.len() as u64 - 1);
        Ok(())
    }

    fn serve(
        &mut self,
        service: Service,
        instruction: &Instruction,
        path: Path,
        block: &Block,
        output: &mut Output,
        observer: &mut impl Observer,
    ) -> Result<(), LaneFault> {
        let (signature, loc) = (self.launch.module.signature(Op::Service(service)), self.user_loc(path));
        for lane in path.lanes.iter() {
            let args = instruction.args[..signature.args.len()].iter();
            let values: SmallVec<[u64; 3]> = args.map(|&arg| self.registers.get(arg, lane)).collect();
            let caller = Caller { block: block.index, thread: self.first_thread() + lane as u32, loc };
            let result = self.with_thread_memory(path, lane, &block.shared, |memory| {
                memory.serve(service, &values, caller, output)
            });
            let result = result.map_err(|fault| (fault, lane))?;
            observer.served(&Step::new(self, path), service, lane, result);
            if !signature.results.is_empty() {
                self.registers.broadcast(instruction.results[0], LaneMask(1 << lane), result);
            }
        }
        Ok(())
    }

    /// Lends `action` all the memory that one lane can see.
    #[inline]
    pub fn with_thread_memory<T>(
        &self,
        path: Path,
        lane: usize,
        shared: &[u8],
        action: impl FnOnce(ThreadMemory) -> T,
    ) -> T {
        let bytes = self.local.of_lane(lane, self.paths.frame(path).local_end);
        let (local_size, local) = (bytes.len() as u64, &|offset: usize| bytes[offset]);
        action(ThreadMemory { launch: self.launch, shared, local_size, local })
    }

    /// Takes `path` along an edge. False if it stops there.
    #[inline]
    fn follow(&mut self, edge: &Edge, path: &mut Path) -> bool {
        if !self.cross(edge, path) {
            return false;
        }
        let pauses = self.spin.pause_is_due();
        if pauses {
            self.paths.ready.push(*path);
        }
        !pauses
    }

    /// Moves `path` to the edge's target. False if it is parked there.
    #[inline]
    fn cross(&mut self, edge: &Edge, path: &mut Path) -> bool {
        if !edge.moves.is_empty() {
            self.registers.copy(&edge.moves, self.writable(path.lanes));
        }
        if edge.target <= path.pc {
            self.spin.iterate();
        }
        path.pc = edge.target;
        !self.paths.park_if_arrived(*path)
    }

    /// If the lanes disagree, those for which the condition holds go first.
    #[inline]
    fn branch<O: Observer>(
        &mut self,
        cond: Reg,
        edges: &[Edge; 2],
        meeting: Option<Pc>,
        path: &mut Path,
        observer: &mut O,
    ) -> bool {
        let mut taken = self.registers.true_lanes(cond) & path.lanes;
        if O::ENABLED {
            if self.launch.is_rehearsal {
                taken = observer.steer(&Step::new(self, *path), taken);
            }
            observer.branch(&Step::new(self, *path), taken);
        }
        if taken.is_empty() {
            return self.follow(&edges[1], path);
        }
        if taken != path.lanes {
            if let Some(meeting) = meeting {
                self.paths.diverge(path, meeting);
            }
            let mut others = path.with_lanes(path.lanes - taken);
            if self.cross(&edges[1], &mut others) {
                self.paths.resume(others);
            }
            path.lanes = taken;
        }
        self.follow(&edges[0], path)
    }

    fn call(&mut self, callee: &Routine, args: &[Reg], path: &mut Path) -> Result<(), LaneFault> {
        let caller = *self.paths.frame(*path);
        let start = caller.registers_end;
        let frame = Frame {
            registers_start: start,
            registers_end: RowCount {
                narrow: start.narrow + callee.rows.narrow,
                wide: start.wide + callee.rows.wide,
            },
            local_end: caller.local_end + callee.local_bytes,
            depth: caller.depth + 1,
            call_sites: (caller.call_sites ^ (path.pc + 1)).wrapping_mul(0x9e37_79b1),
        };
        if frame.depth > DEEPEST_CALL || frame.local_end > self.launch.profile.local_memory_per_thread.into()
        {
            return Err((FaultKind::StackOverflow, path.lanes.lowest()));
        }
        self.registers.reserve(frame.registers_end);
        self.local.push_frame(path.lanes, caller.local_end..frame.local_end);
        for (&param, &arg) in callee.params.iter().zip(args) {
            self.pass(arg, caller.registers_start, param, start, path.lanes);
        }
        self.registers.base = start;
        for &(reg, offset) in &callee.slots {
            self.registers.broadcast(reg, self.writable(path.lanes), LOCAL_BASE + caller.local_end + offset);
        }
        self.paths.call(path, callee.entry, frame);
        Ok(())
    }

    fn return_from(&mut self, value: Option<Reg>, path: Path) {
        let caller = self.paths.callers(path).next().map(|(pc, frame)| (pc, frame.registers_start));
        if let Some((pc, base)) = caller
            && let Instruction { action: Action::Call { has_result: true, .. }, results, .. } =
                self.code.instructions[pc as usize]
            && let Some(value) = value
        {
            self.pass(value, self.registers.base, results[0], base, path.lanes);
        }
        self.paths.return_from(path);
    }

    /// Copies a register of one frame to a register of another.
    fn pass(&mut self, from: Reg, from_base: RowCount, to: Reg, to_base: RowCount, lanes: LaneMask) {
        self.registers.base = RowCount::default();
        self.registers.copy(&[(to.in_frame(to_base), from.in_frame(from_base))], self.writable(lanes));
    }
}
