//! One warp: its state, and the choice of which path runs next.
//!
//! A warp is resumable. [`Warp::take_turn`] runs it until every lane has exited or reached a barrier, or
//! until others deserve a turn.

use minicuda_compiler::ir::{Loc, ParamKind};

use super::block::Block;
use super::code::{Code, Routine};
use super::lanes::LaneMask;
use super::observer::Observer;
use super::paths::{Frame, Path, Paths};
use super::registers::Registers;
use super::spaces::LocalMemory;
use super::spin::{Pause, SpinDetector};
use crate::Fault;
use crate::launch::{Launch, Output};
use crate::memory::address::{LOCAL_BASE, PARAM_BASE};

pub struct Warp<'a> {
    pub launch: &'a Launch<'a>,
    pub code: &'a Code,
    kernel: &'a Routine,
    /// Its number in the block.
    pub index: u32,
    pub registers: Registers<'a>,
    pub local: LocalMemory,
    pub paths: Paths,
    pub spin: SpinDetector,
}

/// Why a warp's turn ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Exited,
    AtBarrier,
    Paused(Pause),
}

impl<'a> Warp<'a> {
    /// A warp with the kernel's arguments in its registers. It can be started any number of times.
    pub fn new(launch: &'a Launch, code: &'a Code) -> Self {
        let (kernel, warp_size) = (&code.routines[&launch.kernel.id], launch.profile.warp_size);
        let mut registers = Registers::new(&code.constants, warp_size);
        registers.reserve(kernel.rows);
        for ((param, &offset), &reg) in
            launch.func.params.iter().zip(&launch.kernel.param_offsets).zip(&kernel.params)
        {
            registers.broadcast(reg, LaneMask::ALL, argument(launch, param.kind, offset));
        }
        for &(reg, offset) in &kernel.slots {
            registers.broadcast(reg, LaneMask::ALL, LOCAL_BASE + offset);
        }
        let local = LocalMemory::new(warp_size);
        Self {
            launch,
            code,
            kernel,
            index: 0,
            registers,
            local,
            paths: Paths::default(),
            spin: SpinDetector::default(),
        }
    }

    pub fn start(&mut self, index: u32) {
        self.index = index;
        let threads_left = self.launch.config.block.count() as u32 - self.first_thread();
        let lanes = LaneMask::below(threads_left.min(self.launch.profile.warp_size));
        let frame =
            Frame { registers_end: self.kernel.rows, local_end: self.kernel.local_bytes, ..Frame::default() };
        self.local.push_frame(lanes, 0..frame.local_end);
        self.paths.start(lanes, self.kernel.entry, frame);
        self.spin.reset();
    }

    pub fn take_turn(
        &mut self,
        block: &mut Block,
        output: &mut Output,
        observer: &mut impl Observer,
    ) -> Result<Status, Fault> {
        loop {
            while let Some(path) = self.paths.ready.pop() {
                match self.spin.take_pause() {
                    None => self.execute(path, block, output, observer)?,
                    Some(Pause::Waiting) if self.launch.profile.independent_scheduling => {
                        self.paths.resting.push(path)
                    }
                    Some(pause) => {
                        self.paths.ready.push(path);
                        return Ok(Status::Paused(pause));
                    }
                }
            }
            if self.paths.live.is_empty() {
                return Ok(Status::Exited);
            } else if let Some(status) = self.find_work(observer) {
                return Ok(status);
            }
        }
    }

    /// With no path ready, makes one ready, giving up as little reconvergence as possible; or says why not.
    fn find_work(&mut self, observer: &mut impl Observer) -> Option<Status> {
        if self.finish_complete_collective(observer) {
            return None;
        }
        // A barrier or a spinning lane may be waiting for any lane. A collective names those that it needs.
        let needs_all = !self.paths.at_barrier.is_empty() || !self.paths.resting.is_empty();
        let needed = self.lanes_named_by_collectives();
        if self.paths.unpark(needed) || (needs_all && self.paths.unpark(LaneMask::ALL)) {
            None
        } else if !self.paths.resting.is_empty() {
            std::mem::swap(&mut self.paths.ready, &mut self.paths.resting);
            Some(Status::Paused(Pause::Waiting))
        } else if self.finish_incomplete_collective(observer) {
            None
        } else {
            Some(Status::AtBarrier)
        }
    }

    /// The index in the block of lane 0's thread.
    #[inline]
    pub fn first_thread(&self) -> u32 {
        self.index * self.launch.profile.warp_size
    }

    /// Points the registers at the function that `path` is in.
    #[inline]
    pub fn switch_to(&mut self, path: Path) {
        self.registers.base = self.paths.frame(path).registers_start;
    }

    /// Where `path` is in the user's code: inside one of our headers, that is the call which led there.
    pub fn user_loc(&self, path: Path) -> Loc {
        let module = self.launch.module;
        let is_users =
            |&loc: &Loc| module.sources.get(module.user_span(loc).file).is_some_and(|file| !file.builtin);
        let loc_of = |pc| self.code.origins[pc as usize].loc;
        let calls = self.paths.callers(path).map(|(pc, _)| loc_of(pc));
        std::iter::once(loc_of(path.pc)).chain(calls).find(is_users).unwrap_or(loc_of(path.pc))
    }
}

/// The register that a kernel's parameter starts with.
fn argument(launch: &Launch, kind: ParamKind, offset: u32) -> u64 {
    match kind {
        ParamKind::Aggregate { .. } => PARAM_BASE + u64::from(offset),
        ParamKind::Buffer { .. } => launch.argument_bits(offset, kind.size()),
        ParamKind::Scalar(scalar) => scalar.loaded(launch.argument_bits(offset, kind.size())),
    }
}
