//! A strip's atomics. Thousands of threads adding to one counter is a beginner's first reduction, so
//! neighbouring lanes with the same address are applied together, as one atomic on the host.

use minicuda_compiler::ir::{Access, AtomicOp, Scalar, Space, Type};
use smallvec::SmallVec;

use super::{Call, LaneFault};
use crate::AccessKind;
use crate::jit::layout::MAX_STRIP;
use crate::launch::{Place, Update, global_atomics, shared_atomic};

impl Call<'_> {
    pub(super) fn atomics(
        &mut self,
        op: AtomicOp,
        space: Space,
        scalar: Scalar,
        lanes: u32,
    ) -> Result<(), LaneFault> {
        // Naming the common cases gives each a copy of the loop with its own arithmetic.
        match (op, scalar) {
            (AtomicOp::Add, Scalar::F32) => self.each_address(AtomicOp::Add, space, Scalar::F32, lanes),
            (AtomicOp::Add, Scalar::F64) => self.each_address(AtomicOp::Add, space, Scalar::F64, lanes),
            (AtomicOp::Add, Scalar::S32 | Scalar::U32) => {
                self.each_address(AtomicOp::Add, space, Scalar::U32, lanes)
            }
            _ => self.each_address(op, space, scalar, lanes),
        }
    }

    #[inline(always)]
    fn each_address(
        &mut self,
        op: AtomicOp,
        space: Space,
        scalar: Scalar,
        lanes: u32,
    ) -> Result<(), LaneFault> {
        let (ty, access) = (scalar.register(), Access::plain(space, scalar));
        let last_operand = if op == AtomicOp::Cas { 3 } else { 2 };
        let mut group = Group::new();
        for lane in 0..lanes {
            if !self.is_active(lane) {
                continue;
            }
            let place = self.locate(AccessKind::Atomic, access, self.cell(1, Type::Ptr, lane));
            let (a, b) = (self.cell(2, ty, lane), self.cell(last_operand, ty, lane));
            match place.map_err(|kind| (lane, kind))? {
                // SAFETY: `locate` found the address aligned and in the arena, which outlasts the launch.
                Place::Global(pointer) if self.compiled.defers_atomics => unsafe {
                    self.deferred.add(op, scalar, pointer, a)
                },
                Place::Global(pointer) => {
                    if pointer != group.pointer {
                        self.apply(op, scalar, &mut group, last_operand + 1);
                    }
                    group.add(pointer, lane, Update { a, b, old: 0 });
                }
                Place::Shared(offset) => {
                    let memory = &mut self.workspace[self.compiled.workspace.shared as usize + offset..];
                    let old = shared_atomic(op, scalar, memory, a, b);
                    self.set_cell(last_operand + 1, ty, lane, old);
                }
                Place::Local(_) | Place::Param(_) => unreachable!("`locate` refuses atomics there"),
            }
        }
        self.apply(op, scalar, &mut group, last_operand + 1);
        Ok(())
    }

    /// Empties the group, and puts what each lane found into `result_row`.
    #[inline(always)]
    fn apply(&mut self, op: AtomicOp, scalar: Scalar, group: &mut Group, result_row: usize) {
        if !group.lanes.is_empty() {
            // SAFETY: the pointer came from `locate`.
            unsafe { global_atomics(op, scalar, group.pointer, &mut group.updates) };
            for (&lane, update) in group.lanes.iter().zip(&group.updates) {
                self.set_cell(result_row, scalar.register(), lane, update.old);
            }
            group.lanes.clear();
            group.updates.clear();
        }
    }
}

/// Neighbouring lanes with one address in global memory.
struct Group {
    pointer: *mut u8,
    lanes: SmallVec<[u32; MAX_STRIP as usize]>,
    updates: SmallVec<[Update; MAX_STRIP as usize]>,
}

impl Group {
    #[inline(always)]
    fn new() -> Self {
        Self { pointer: std::ptr::null_mut(), lanes: SmallVec::new(), updates: SmallVec::new() }
    }

    #[inline(always)]
    fn add(&mut self, pointer: *mut u8, lane: u32, update: Update) {
        self.pointer = pointer;
        self.lanes.push(lane);
        self.updates.push(update);
    }
}
