//! A strip's atomics. Thousands of threads adding to one counter is a beginner's first reduction, so
//! neighbouring lanes with the same address are applied together, as one atomic on the host.

use minicuda_compiler::ir::{Access, AtomicOp, Scalar, Space, Type};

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
        let ty = scalar.register();
        let last_operand = if op == AtomicOp::Cas { 3 } else { 2 };
        let mut active = [(0, 0); MAX_STRIP as usize];
        let mut updates = [Update::default(); MAX_STRIP as usize];
        let mut count = 0;
        for lane in 0..lanes {
            active[count] = (lane, self.cell(1, Type::Ptr, lane));
            updates[count] =
                Update { a: self.cell(2, ty, lane), b: self.cell(last_operand, ty, lane), old: 0 };
            count += self.cell(0, Type::Pred, lane) as usize;
        }
        let mut rest = &mut updates[..count];
        for group in active[..count].chunk_by(|a, b| a.1 == b.1) {
            let (lane, address) = group[0];
            let updates = rest.split_off_mut(..group.len()).unwrap_or_default();
            match self
                .locate(AccessKind::Atomic, Access::plain(space, scalar), address)
                .map_err(|kind| (lane, kind))?
            {
                // SAFETY: `locate` found the address aligned and in the arena.
                Place::Global(pointer) => unsafe { global_atomics(op, scalar, pointer, updates) },
                Place::Shared(offset) => {
                    let memory = &mut self.workspace[self.compiled.workspace.shared as usize + offset..];
                    updates.iter_mut().for_each(|update| {
                        update.old = shared_atomic(op, scalar, memory, update.a, update.b)
                    });
                }
                Place::Local(_) | Place::Param(_) => unreachable!("`locate` refuses atomics there"),
            }
        }
        for (&(lane, _), update) in active[..count].iter().zip(&updates) {
            self.set_cell(last_operand + 1, ty, lane, update.old);
        }
        Ok(())
    }
}
