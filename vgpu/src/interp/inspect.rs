//! The closer look at a [`Step`] that our own observers take: its calls, its frames, and the memory that it can see.

use std::ops::Range;

use minicuda_compiler::ir::{FuncId, Inst, Op, Operand, SlotId, Terminator, Type};
use smallvec::SmallVec;

use super::code::Position;
use super::lanes::{LaneMask, Lanes, MAX_LANES};
use super::observer::Step;
use super::paths::{Path, Wait};

type Bytes = SmallVec<[u8; 16]>;

impl<'a> Step<'a> {
    /// Its place in [`positions`](super::positions).
    #[inline]
    pub(crate) fn pc(&self) -> usize {
        self.path.pc as usize
    }

    /// How many calls are in progress.
    #[inline]
    pub(crate) fn depth(&self) -> u32 {
        self.warp.paths.frame(self.path).depth
    }

    /// A lane's index among the block's threads.
    #[inline]
    pub(crate) fn thread(&self, lane: usize) -> u32 {
        self.warp.first_thread() + lane as u32
    }

    /// Where it is, and then where each call in progress is.
    pub(crate) fn places(&self) -> impl Iterator<Item = Position> {
        self.places_of(self.path)
    }

    /// The warp's other paths.
    pub(crate) fn others(&self) -> impl Iterator<Item = (LaneMask, impl Iterator<Item = Position>, Wait)> {
        self.warp.paths.others().map(|(path, why)| (path.lanes, self.places_of(path), why))
    }

    fn places_of(&self, path: Path) -> impl Iterator<Item = Position> {
        let pcs = std::iter::once(path.pc).chain(self.warp.paths.callers(path).map(|(pc, _)| pc));
        let origins = pcs.filter_map(|pc| self.warp.code.origins.get(pc as usize));
        origins.map(|origin| origin.position())
    }

    /// That of the step's block.
    pub(crate) fn terminator(&self) -> &'a Terminator {
        let (function, block, _) = self.position();
        &self.warp.launch.module.functions[function].blocks[block].terminator
    }

    pub(crate) fn type_of(&self, operand: Operand) -> Type {
        self.warp.launch.module.functions[self.position().0].type_of(operand)
    }

    /// The call that the step's function will return to.
    pub(crate) fn call(&self) -> Option<&'a Inst> {
        let origin = self.warp.code.origins[self.warp.paths.callers(self.path).next()?.0 as usize];
        self.warp.launch.module.functions[origin.function].blocks[origin.block]
            .insts
            .get(origin.index as usize)
    }

    /// Where in local memory a call from here would put its variables.
    pub(crate) fn frame_of(&self, callee: FuncId) -> Range<u64> {
        let start = self.warp.paths.frame(self.path).local_end;
        start..start + self.warp.code.routines[&callee].local_bytes
    }

    /// The variables in local memory, innermost call first: function, slot, offset and size.
    pub(crate) fn slots(&self) -> impl Iterator<Item = (FuncId, SlotId, u64, u64)> {
        let (warp, own) = (self.warp, (self.path.pc, self.warp.paths.frame(self.path)));
        std::iter::once(own).chain(warp.paths.callers(self.path)).flat_map(move |(pc, frame)| {
            let function = warp.code.origins[pc as usize].function;
            let routine = &warp.code.routines[&function];
            let start = frame.local_end - routine.local_bytes;
            let slots = warp.launch.module.functions[function].slots.iter().zip(&routine.slots);
            slots.map(move |((id, slot), &(_, offset))| (function, id, start + offset, slot.size.into()))
        })
    }

    /// As [`Step::read`], for every lane.
    #[inline]
    pub(crate) fn read_lanes(&self, operand: Operand) -> Lanes {
        match self.register(operand) {
            Ok(reg) => self.warp.registers.read_in(self.warp.paths.frame(self.path).registers_start, reg),
            Err(bits) => [bits; MAX_LANES],
        }
    }

    /// What a lane would read there, or nothing if it would fault.
    pub(crate) fn peek(&self, address: u64, lane: usize, len: u64) -> Bytes {
        self.warp.with_thread_memory(self.path, lane, self.shared, |memory| {
            (0..len).map_while(|index| memory.byte(address.wrapping_add(index)).ok()).collect()
        })
    }

    pub(crate) fn peek_word(&self, address: u64, lane: usize, len: u64) -> u64 {
        self.peek(address, lane, len).iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }

    /// What a store, copy or fill of `len` bytes is about to write in a lane.
    pub(crate) fn written_bytes(&self, lane: usize, len: u64) -> Bytes {
        let Some(Inst { op, args, .. }) = self.inst() else { return Bytes::new() };
        let source = self.read(args[1], lane);
        match op {
            Op::Store(access) => {
                let element =
                    |&arg| self.read(arg, lane).to_le_bytes().into_iter().take(access.scalar.size() as usize);
                args[1..].iter().flat_map(element).collect()
            }
            Op::Copy { .. } => self.peek(source, lane, len),
            _ => Bytes::from_elem(source as u8, len as usize),
        }
    }
}
