//! Loads, stores, atomics and copies.
//!
//! Each has two steps: [`Resolver`] turns the lanes' addresses into host pointers, or a fault; then the data
//! moves, in lane order. Only the first step knows about address spaces.
//!
//! Blocks on other host threads may race with these accesses, as they would on a GPU. We keep no reference
//! into the arena and assume nothing about what we read there, so a race affects only the kernel's own values.

use minicuda_compiler::ir::{Access, AtomicOp, Op, Scalar, Space};

use super::code::Instruction;
use super::execute::LaneFault;
use super::lanes::LaneMask;
use super::observer::{MemoryAccess, Observer, Step};
use super::paths::Path;
use super::registers::{Reg, Registers, Word};
use super::rows::{ROW, for_lanes, row_mask};
use super::spaces::Resolver;
use super::warp::Warp;
use crate::AccessKind;
use crate::launch::{Place, global_atomic, shared_atomic};

impl Warp<'_> {
    #[inline]
    pub fn access_memory<O: Observer>(
        &mut self,
        op: Op,
        instruction: &Instruction,
        path: &Path,
        shared: &mut [u8],
        observer: &mut O,
    ) -> Result<(), LaneFault> {
        let lanes = self.apply_guard(op, instruction, path.lanes);
        if lanes.is_empty() {
            return Ok(());
        }
        if O::ENABLED {
            self.announce(op, instruction, &Step { warp: self, path: *path, shared }, lanes, observer);
        }
        let resolver = Resolver::new(self.launch, shared, &mut self.local, self.paths.frame(*path).local_end);
        let mut transfer = Transfer { resolver, registers: &mut self.registers, instruction, lanes };
        match op {
            Op::Load(access) => transfer.load(access)?,
            Op::Store(access) => transfer.store(access)?,
            Op::Atomic(op, space, scalar) => transfer.atomic(op, space, scalar)?,
            Op::Copy { to, from, align } => transfer.copy_or_fill(to, Some(from), align)?,
            Op::Fill { to, align } => transfer.copy_or_fill(to, None, align)?,
            _ => unreachable!("{op} does not access memory"),
        }
        if O::ENABLED && matches!(op, Op::Atomic(..)) {
            observer.atomic_done(&Step { warp: self, path: *path, shared }, lanes);
        }
        if matches!(op, Op::Atomic(..) | Op::Load(Access { volatile: true, .. })) {
            let [address, value] = [instruction.args[0], instruction.results[0]]
                .map(|reg| self.registers.get(reg, lanes.lowest()));
            self.spin.poll(path.pc, lanes, address, value);
        }
        Ok(())
    }

    /// The lanes that pass the guard. The others get zero for their results.
    #[inline]
    fn apply_guard(&mut self, op: Op, instruction: &Instruction, active: LaneMask) -> LaneMask {
        let Some((pred, negated)) = instruction.guard else { return active };
        let holds = self.registers.true_lanes(pred);
        let passing = if negated { active - holds } else { active & holds };
        let results = match op {
            _ if passing == active => 0,
            Op::Load(access) => access.count.into(),
            Op::Atomic(..) => 1,
            _ => 0,
        };
        for &result in &instruction.results[..results] {
            self.registers.broadcast(result, self.writable(active), 0);
        }
        passing
    }

    fn announce(
        &self,
        op: Op,
        instruction: &Instruction,
        step: &Step,
        lanes: LaneMask,
        observer: &mut impl Observer,
    ) {
        let args = &step.inst().expect("an access is an instruction").args;
        let mut announce = |kind, space, operand: usize, lanes, size| {
            let copy;
            let pointer = instruction.args[operand];
            // A warp of one row needs no copy.
            let addresses: &[u64] = if self.registers.rows().len() == 1 {
                self.registers.row(pointer, 0)
            } else {
                copy = self.registers.read(pointer);
                &copy
            };
            observer.memory_access(
                step,
                &MemoryAccess { kind, space, lanes, pointer: args[operand], addresses, size },
            );
        };
        match op {
            Op::Load(access) => announce(AccessKind::Read, access.space, 0, lanes, access.size().into()),
            Op::Store(access) => announce(AccessKind::Write, access.space, 0, lanes, access.size().into()),
            Op::Atomic(_, space, scalar) => {
                announce(AccessKind::Atomic, space, 0, lanes, scalar.size().into())
            }
            Op::Copy { to, .. } | Op::Fill { to, .. } => {
                let (sizes, mut rest) = (self.registers.read(instruction.args[2]), lanes);
                while !rest.is_empty() {
                    let size = sizes[rest.lowest()];
                    let alike = rest.filter(|lane| sizes[lane] == size);
                    if let Op::Copy { from, .. } = op {
                        announce(AccessKind::Read, from, 1, alike, size);
                    }
                    announce(AccessKind::Write, to, 0, alike, size);
                    rest -= alike;
                }
            }
            _ => {}
        }
    }
}

/// One memory instruction, for the lanes that take part.
struct Transfer<'t, 'a> {
    resolver: Resolver<'t>,
    registers: &'t mut Registers<'a>,
    instruction: &'t Instruction,
    lanes: LaneMask,
}

impl Transfer<'_, '_> {
    fn load(&mut self, access: Access) -> Result<(), LaneFault> {
        match access.scalar {
            Scalar::Pred => self.load_as(access, |byte: u8| u32::from(byte != 0)),
            Scalar::S8 => self.load_as(access, |value: i8| value as u32),
            Scalar::U8 => self.load_as(access, |value: u8| u32::from(value)),
            Scalar::S16 => self.load_as(access, |value: i16| value as u32),
            Scalar::U16 => self.load_as(access, |value: u16| u32::from(value)),
            Scalar::S32 | Scalar::U32 | Scalar::F32 => self.load_as(access, |bits: u32| bits),
            Scalar::S64 | Scalar::U64 | Scalar::F64 | Scalar::Ptr => self.load_as(access, |bits: u64| bits),
        }
    }

    fn store(&mut self, access: Access) -> Result<(), LaneFault> {
        match access.scalar.size() {
            1 => self.store_as(access, |bits: u32| bits as u8),
            2 => self.store_as(access, |bits: u32| bits as u16),
            4 => self.store_as(access, |bits: u32| bits),
            _ => self.store_as(access, |bits: u64| bits),
        }
    }

    /// `M` is an integer as large as the access's scalar.
    fn load_as<M, W: Word>(&mut self, access: Access, widen: impl Fn(M) -> W) -> Result<(), LaneFault> {
        let mut pointers = [0; ROW];
        for row in self.registers.rows() {
            let mask = self.resolve(AccessKind::Read, access, row, &mut pointers)?;
            for (element, &result) in self.instruction.results[..access.count.into()].iter().enumerate() {
                let values = self.registers.row_mut::<W>(result, row);
                for_lanes(mask, |lane| {
                    // SAFETY: `resolve` checked the whole access of each lane in `mask` against the bounds of its
                    // space. `M` is an integer of one element's size, so any bits are valid.
                    values[lane] =
                        widen(unsafe { (pointers[lane] as *const M).add(element).read_unaligned() });
                });
            }
        }
        Ok(())
    }

    fn store_as<M, W: Word>(&mut self, access: Access, narrow: impl Fn(W) -> M) -> Result<(), LaneFault> {
        let mut pointers = [0; ROW];
        for row in self.registers.rows() {
            let mask = self.resolve(AccessKind::Write, access, row, &mut pointers)?;
            for (element, &source) in self.instruction.args[1..][..access.count.into()].iter().enumerate() {
                let values = self.registers.row::<W>(source, row);
                for_lanes(mask, |lane| {
                    // SAFETY: as in `load_as`. `resolve` refuses a write to the arguments, which are only
                    // borrowed for reading.
                    unsafe { (pointers[lane] as *mut M).add(element).write_unaligned(narrow(values[lane])) };
                });
            }
        }
        Ok(())
    }

    /// Finds the host addresses of one row's active lanes, and says which lanes those are.
    #[inline]
    fn resolve(
        &self,
        kind: AccessKind,
        access: Access,
        row: usize,
        pointers: &mut [u64; ROW],
    ) -> Result<u32, LaneFault> {
        let (mask, addresses) =
            (row_mask(self.lanes, row), self.registers.row(self.instruction.args[0], row));
        if mask != 0 && !self.resolver.quickly(kind, access, addresses, mask, row, pointers) {
            for index in LaneMask(mask.into()).iter() {
                let (lane, extent) = (row * ROW + index, (access.size().into(), access.size()));
                let place = self.resolver.place(kind, access.space, addresses[index], extent, lane)?;
                pointers[index] = self.resolver.pointer(place, lane) as u64;
            }
        }
        Ok(mask)
    }

    fn atomic(&mut self, op: AtomicOp, space: Space, scalar: Scalar) -> Result<(), LaneFault> {
        let [address, a, b, ..] = self.instruction.args;
        let b = if op == AtomicOp::Cas { b } else { a };
        for lane in self.lanes.iter() {
            let [address, a, b] = [address, a, b].map(|reg| self.registers.get(reg, lane));
            let extent = (scalar.size().into(), scalar.size());
            let place = self.resolver.place(AccessKind::Atomic, space, address, extent, lane)?;
            let pointer = self.resolver.pointer(place, lane);
            // SAFETY: `place` checked bounds and alignment, and lets atomics into the arena and shared memory
            // only. The resolver has borrowed the latter exclusively, so the slice is its only reference.
            let old = unsafe {
                match place {
                    Place::Global(_) => global_atomic(op, scalar, pointer, a, b),
                    _ => shared_atomic(
                        op,
                        scalar,
                        std::slice::from_raw_parts_mut(pointer, extent.0 as usize),
                        a,
                        b,
                    ),
                }
            };
            self.registers.set(self.instruction.results[0], lane, old);
        }
        Ok(())
    }

    /// Copies from the second operand if it is in a space `from`; otherwise that operand is the byte to fill with.
    fn copy_or_fill(&mut self, to: Space, from: Option<Space>, align: u32) -> Result<(), LaneFault> {
        let operands: [Reg; 3] = std::array::from_fn(|index| self.instruction.args[index]);
        for lane in self.lanes.iter() {
            let [target, source, len] = operands.map(|reg| self.registers.get(reg, lane));
            if len == 0 {
                continue;
            }
            let resolve = |kind, space, address| {
                let place = self.resolver.place(kind, space, address, (len, align), lane)?;
                Ok(self.resolver.pointer(place, lane))
            };
            let copied = from.map(|from| resolve(AccessKind::Read, from, source)).transpose()?;
            let target = resolve(AccessKind::Write, to, target)?;
            // SAFETY: `place` checked `len` bytes at both pointers, and that the target may be written.
            // `copy_from` lets them overlap.
            unsafe {
                match copied {
                    Some(source) => target.copy_from(source, len as usize),
                    None => target.write_bytes(source as u8, len as usize),
                }
            }
        }
        Ok(())
    }
}
