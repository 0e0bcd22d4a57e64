//! Watching a kernel run.
//!
//! Events are warp-wide, like the instructions that cause them, and mostly come *before* their effect. Blocks run
//! one at a time and start in index order. An event belongs to the block that last began or resumed.

use minicuda_compiler::ir::{BlockId, FuncId, Inst, Loc, Operand, Service, Space};

use super::code::Origin;
use super::lanes::LaneMask;
use super::paths::Path;
use super::registers::Reg;
use super::warp::Warp;
use crate::{AccessKind, Dim3, Fault};

/// A tool that watches a launch; see [`Device::launch_observed`](crate::Device::launch_observed).
pub trait Observer {
    /// False lets the interpreter skip preparing the events, as it does for `()`.
    const ENABLED: bool = true;

    fn block_begin(&mut self, _block: Dim3) {}

    /// A block goes on after others have run, which happens only if blocks wait for each other.
    fn block_resume(&mut self, _block: Dim3) {}

    /// Not sent for a block that faults.
    fn block_end(&mut self, _block: Dim3) {}

    /// False spares the `instruction` event of the step with this number, which only this crate can tell.
    #[doc(hidden)]
    #[inline]
    fn wants(&self, _pc: usize) -> bool {
        true
    }

    /// Asked before each instruction. True ends the launch there.
    #[inline]
    fn is_spent(&self) -> bool {
        false
    }

    /// Every instruction and terminator. Phis are not instructions.
    fn instruction(&mut self, _step: &Step) {}

    /// Sent before the addresses are checked, and only if some lane passes the guard.
    fn memory_access(&mut self, _step: &Step, _access: &MemoryAccess) {}

    /// The condition holds in `taken`. The warp diverges if that is some of the active lanes but not all.
    fn branch(&mut self, _step: &Step, _taken: LaneMask) {}

    /// Gives the lanes that are to take a branch. It is asked only in the profiler's rehearsals, which are undone.
    #[doc(hidden)]
    fn steer(&mut self, _step: &Step, taken: LaneMask) -> LaneMask {
        taken
    }

    /// Sent after an atomic, when its results can be read.
    fn atomic_done(&mut self, _step: &Step, _lanes: LaneMask) {}

    /// Sent after one lane has been served.
    fn served(&mut self, _step: &Step, _service: Service, _lane: usize, _result: u64) {}

    /// Lanes meet in a shuffle, vote or `__syncwarp` whose mask is `named`. They may be at several instructions.
    fn lanes_synchronized(&mut self, _steps: &[Step], _named: LaneMask) {}

    /// Every thread of the block has reached a barrier or exited, and they all go on.
    fn barrier_released(&mut self) {}

    /// Asked between turns. A fault ends a run that never would end.
    fn verdict(&mut self) -> Option<Fault> {
        None
    }
}

impl Observer for () {
    const ENABLED: bool = false;
}

/// Some lanes of a warp, about to execute one instruction.
pub struct Step<'a> {
    pub(super) warp: &'a Warp<'a>,
    pub(super) path: Path,
    /// Empty unless the step is an access.
    pub(super) shared: &'a [u8],
}

/// One range of bytes per lane. A copy is a read and a write for each length among its lanes.
#[non_exhaustive]
pub struct MemoryAccess<'a> {
    pub kind: AccessKind,
    /// As the instruction names it, which may be `Generic`.
    pub space: Space,
    /// The active lanes that pass the guard.
    pub lanes: LaneMask,
    pub pointer: Operand,
    /// By lane. Those of other lanes mean nothing.
    pub addresses: &'a [u64],
    pub size: u64,
}

impl<'a> Step<'a> {
    #[inline]
    pub(super) fn new(warp: &'a Warp<'a>, path: Path) -> Self {
        Self { warp, path, shared: &[] }
    }

    /// The warp's number in its block.
    #[inline]
    pub fn warp(&self) -> u32 {
        self.warp.index
    }

    #[inline]
    pub fn active(&self) -> LaneMask {
        self.path.lanes
    }

    /// The lanes of the warp that have not exited.
    #[inline]
    pub fn live(&self) -> LaneMask {
        self.warp.paths.live
    }

    /// The function, the block, and the place among its instructions. The terminator comes after them all.
    #[inline]
    pub fn position(&self) -> (FuncId, BlockId, usize) {
        self.origin().position()
    }

    /// `None` for a terminator.
    #[inline]
    pub fn inst(&self) -> Option<&'a Inst> {
        let (function, block, index) = self.position();
        self.warp.launch.module.functions[function].blocks[block].insts.get(index)
    }

    /// The instruction's location or, inside one of our headers, that of the user's call.
    pub fn loc(&self) -> Loc {
        self.warp.user_loc(self.path)
    }

    /// An operand's bits in one lane. A value that the lane will never read again may have been overwritten.
    pub fn read(&self, operand: Operand, lane: usize) -> u64 {
        let base = self.warp.paths.frame(self.path).registers_start;
        self.register(operand).map_or_else(|bits| bits, |reg| self.warp.registers.get_in(base, reg, lane))
    }

    /// Where an operand is, or else its bits, which are the same in every lane.
    #[inline]
    pub(super) fn register(&self, operand: Operand) -> Result<Reg, u64> {
        let routine = || &self.warp.code.routines[&self.origin().function];
        match operand {
            Operand::Value(value) => Ok(routine().registers[value]),
            Operand::Slot(slot) => Ok(routine().slots[slot.0 as usize].0),
            Operand::Global(global) => Err(self.warp.launch.kernel.addresses[global]),
            Operand::Const(constant) => Err(constant.bits),
            Operand::Undef(_) => Err(0),
        }
    }

    #[inline]
    fn origin(&self) -> Origin {
        self.warp.code.origins[self.path.pc as usize]
    }
}

impl MemoryAccess<'_> {
    /// The space that a lane's address is really in.
    pub fn space_of(&self, lane: usize) -> Space {
        if self.space == Space::Generic {
            crate::memory::address::space_of(self.addresses[lane])
        } else {
            self.space
        }
    }
}
