//! What compiled code asks of the runtime: the instructions that are rare, or whose quick check failed.
//!
//! These run lane by lane on the same rules as the interpreter, so they have the last word on what faults.

mod atomics;
mod deferred;

pub use deferred::{Deferred, can_defer_atomics};

use std::sync::atomic::{Ordering, fence};

use minicuda_compiler::ir::{Access, Loc, Op, Scalar, Space, Type};
use smallvec::SmallVec;

use super::Compiled;
use super::regions::SaveId;
use super::workspace::{Header, mailbox_row};
use crate::launch::{Caller, Launch, Output, Place, ThreadMemory};
use crate::memory::address::space_of;
use crate::{AccessKind, Dim3, Fault, FaultKind};

pub enum Request {
    /// Its mask and operands are in the mailbox, for a strip of `lanes`.
    Instruction { op: Op, args: Vec<Type>, loc: Loc, lanes: u32 },
    /// Sends each waiting thread on from its own barrier, and answers in `Header::request` whether there were any.
    ReleaseBarriers,
}

/// What a request may need, besides the workspace.
pub struct Services<'a> {
    pub launch: &'a Launch<'a>,
    pub compiled: &'a Compiled,
    pub output: &'a mut Output,
    pub deferred: Deferred,
    pub fault: Option<Fault>,
}

/// # Safety
/// `header` must start the workspace of the `Services` that it points to, and nothing else may be using either.
pub unsafe extern "C" fn serve(header: *mut Header) -> u32 {
    // SAFETY: the caller's promise. The header is read before the slice over it is made, and written after.
    unsafe {
        let Header { services, request, block_x, first_block: [_, y, z], first_slot, .. } = *header;
        let services = &mut *services.cast::<Services>();
        let (launch, compiled) = (services.launch, services.compiled);
        let workspace = std::slice::from_raw_parts_mut(header.cast::<u8>(), compiled.workspace.size);
        let block = launch.config.grid.index_of(Dim3::new(block_x, y, z));
        let mut call = Call {
            launch,
            compiled,
            workspace,
            output: services.output,
            deferred: &mut services.deferred,
            block,
            first_slot,
        };
        match &compiled.requests[request as usize] {
            Request::ReleaseBarriers => (*header).request = call.release_barriers().into(),
            Request::Instruction { op, args, loc, lanes } => {
                services.fault = call.instruction(*op, args, *loc, *lanes).err()
            }
        }
        services.fault.is_some().into()
    }
}

type LaneFault = (u32, FaultKind);

/// One request, being served.
struct Call<'a> {
    launch: &'a Launch<'a>,
    compiled: &'a Compiled,
    workspace: &'a mut [u8],
    output: &'a mut Output,
    deferred: &'a mut Deferred,
    block: u64,
    first_slot: u32,
}

impl Call<'_> {
    fn instruction(&mut self, op: Op, args: &[Type], loc: Loc, lanes: u32) -> Result<(), Fault> {
        let outcome = match op {
            Op::Atomic(op, space, scalar) => self.atomics(op, space, scalar, lanes),
            _ => self.each_lane(op, args, loc, lanes),
        };
        outcome.map_err(|(lane, kind)| self.launch.fault(kind, loc, self.block, self.thread(lane)))
    }

    fn thread(&self, lane: u32) -> u32 {
        self.compiled.block.thread(self.first_slot + lane).expect("padding is never active")
    }

    fn each_lane(&mut self, op: Op, args: &[Type], loc: Loc, lanes: u32) -> Result<(), LaneFault> {
        let mut operands: SmallVec<[u64; 8]> = SmallVec::from_elem(0, args.len());
        for lane in 0..lanes {
            let active = self.is_active(lane);
            // Idle lanes load too where they can: compiled code may take any lane's copy of a shared address.
            if active || matches!(op, Op::Load(_)) {
                for (index, &ty) in args.iter().enumerate() {
                    operands[index] = self.cell(1 + index, ty, lane);
                }
                let owner = if active { lane } else { self.active_twin(lane, lanes) };
                if let (Err(kind), true) = (self.in_lane(op, &operands, loc, lane, owner), active) {
                    return Err((lane, kind));
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn is_active(&self, lane: u32) -> bool {
        self.cell(0, Type::Pred, lane) != 0
    }

    /// For an idle lane with a local address, an active one with the same, whose variable that address names.
    fn active_twin(&self, idle: u32, lanes: u32) -> u32 {
        let address = self.cell(1, Type::Ptr, idle);
        let mut twins =
            (0..lanes).filter(|&lane| self.is_active(lane) && self.cell(1, Type::Ptr, lane) == address);
        if space_of(address) == Space::Local { twins.next().unwrap_or(idle) } else { idle }
    }

    /// A load reads the local memory of `owner`.
    fn in_lane(
        &mut self,
        op: Op,
        operands: &[u64],
        loc: Loc,
        lane: u32,
        owner: u32,
    ) -> Result<(), FaultKind> {
        let results = 1 + operands.len();
        match op {
            Op::Load(access) => {
                let place = self.locate(AccessKind::Read, access, operands[0]);
                for element in 0..usize::from(access.count) {
                    let bits =
                        place.as_ref().map_or(0, |&place| self.read(place, access.scalar, element, owner));
                    self.set_cell(
                        results + element,
                        access.scalar.register(),
                        lane,
                        access.scalar.loaded(bits),
                    );
                }
                place?;
            }
            Op::Store(access) => {
                let place = self.locate(AccessKind::Write, access, operands[0])?;
                for (element, &bits) in operands[1..].iter().enumerate() {
                    self.write(place, access.scalar, element, lane, bits);
                }
            }
            Op::Printf => {
                self.with_thread_memory(lane, |memory, output| {
                    memory.printf(operands[0], &operands[1..], output)
                })?;
                self.set_cell(results, Type::I32, lane, operands.len() as u64 - 1);
            }
            Op::AssertFail => {
                return Err(self.with_thread_memory(lane, |memory, _| memory.failed_assertion(operands[0])));
            }
            Op::Service(service) => {
                let caller = Caller { block: self.block, thread: self.thread(lane), loc };
                let result = self.with_thread_memory(lane, |memory, output| {
                    memory.serve(service, operands, caller, output)
                })?;
                if let Some(&ty) = self.launch.module.signature(op).results.first() {
                    self.set_cell(results, ty, lane, result);
                }
            }
            Op::Trap => return Err(FaultKind::Trap),
            Op::Clock => self.set_cell(results, Type::I64, lane, self.launch.clock.cycles()),
            Op::Fence(_) => fence(Ordering::SeqCst),
            _ => unreachable!("`{op}` is compiled inline"),
        }
        Ok(())
    }

    #[inline(always)]
    fn locate(&self, kind: AccessKind, access: Access, address: u64) -> Result<Place, FaultKind> {
        let extent = (access.size().into(), access.size());
        self.launch.locate(kind, access.space, address, extent, self.compiled.local_bytes.into())
    }

    /// The host address of a byte of an access.
    fn byte(&mut self, place: Place, byte: usize, lane: u32) -> *mut u8 {
        let layout = &self.compiled.workspace;
        let index = match place {
            Place::Global(pointer) => return pointer.wrapping_add(byte),
            Place::Shared(offset) => layout.shared as usize + offset + byte,
            Place::Param(offset) => layout.arguments as usize + offset + byte,
            Place::Local(offset) => layout.local_byte(self.first_slot, self.first_slot + lane, offset + byte),
        };
        self.workspace[index..].as_mut_ptr()
    }

    /// Goes a word at a time, since local memory is contiguous no further.
    fn read(&mut self, place: Place, scalar: Scalar, element: usize, lane: u32) -> u64 {
        let (size, mut bytes) = (scalar.size() as usize, [0; 8]);
        for (word, chunk) in bytes[..size].chunks_mut(4).enumerate() {
            let from = self.byte(place, element * size + 4 * word, lane);
            // SAFETY: `locate` found the whole access in the arena or in a window of the workspace.
            unsafe { from.copy_to_nonoverlapping(chunk.as_mut_ptr(), chunk.len()) };
        }
        u64::from_le_bytes(bytes)
    }

    fn write(&mut self, place: Place, scalar: Scalar, element: usize, lane: u32, bits: u64) {
        let size = scalar.size() as usize;
        for (word, chunk) in bits.to_le_bytes()[..size].chunks(4).enumerate() {
            let to = self.byte(place, element * size + 4 * word, lane);
            // SAFETY: as in `read`.
            unsafe { to.copy_from_nonoverlapping(chunk.as_ptr(), chunk.len()) };
        }
    }

    fn with_thread_memory<T>(&mut self, lane: u32, action: impl FnOnce(ThreadMemory, &mut Output) -> T) -> T {
        let layout = &self.compiled.workspace;
        let (workspace, first_slot) = (&*self.workspace, self.first_slot);
        let local = &|offset: usize| workspace[layout.local_byte(first_slot, first_slot + lane, offset)];
        let local_size = self.compiled.local_bytes.into();
        let shared = &self.workspace[layout.shared as usize..][..self.launch.shared_size as usize];
        action(ThreadMemory { launch: self.launch, shared, local_size, local }, self.output)
    }

    fn release_barriers(&mut self) -> bool {
        let compiled = self.compiled;
        let mut barriers = SmallVec::<[usize; 2]>::new();
        let [next, current] = [SaveId::NEXT_OF_THREAD, SaveId::CURRENT_OF_THREAD]
            .map(|save| compiled.workspace.saves[save] as usize);
        for &thread in &compiled.thread_memory[..self.launch.config.block.count() as usize] {
            let barrier = self.word(thread + next);
            self.workspace[thread + current..][..4].copy_from_slice(&barrier.to_le_bytes());
            if barrier != 0 && barriers.len() < 2 && barriers.first() != Some(&(barrier as usize)) {
                barriers.push(barrier as usize);
            }
        }
        if let [first, second, ..] = barriers[..] {
            self.launch.warn_of_different_barriers(
                self.block,
                compiled.region_locs[first],
                compiled.region_locs[second],
            );
        }
        !barriers.is_empty()
    }

    #[inline(always)]
    fn word(&self, index: usize) -> u32 {
        u32::from_le_bytes(*self.workspace[index..].first_chunk().expect("the workspace ends in padding"))
    }

    #[inline(always)]
    fn cell(&self, row: usize, ty: Type, lane: u32) -> u64 {
        let (index, wide) = cell_index(row, ty, lane);
        u64::from(self.word(index)) | if wide { u64::from(self.word(index + 4)) << 32 } else { 0 }
    }

    #[inline(always)]
    fn set_cell(&mut self, row: usize, ty: Type, lane: u32, bits: u64) {
        match cell_index(row, ty, lane) {
            (index, true) => self.workspace[index..index + 8].copy_from_slice(&bits.to_le_bytes()),
            (index, false) => self.workspace[index..index + 4].copy_from_slice(&(bits as u32).to_le_bytes()),
        }
    }
}

/// Where a lane's value is in a row of the mailbox, and whether it takes 8 bytes rather than 4.
#[inline(always)]
fn cell_index(row: usize, ty: Type, lane: u32) -> (usize, bool) {
    let size = ty.scalar().size().max(4);
    (mailbox_row(row) as usize + (lane * size) as usize, size == 8)
}
