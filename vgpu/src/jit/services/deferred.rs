//! Atomics that nobody is waiting for.
//!
//! A histogram's threads all add to the same few cache lines, and cores that take turns with a line are slower than
//! one core alone. If a thread ignores the result and is done with global memory, its update may as well happen
//! later. So each worker adds up its own in a small table, and applies the totals when its run of blocks ends.
//!
//! Only integer updates that combine exactly are deferred. Floats must be added one at a time, to round as on a GPU.

use minicuda_compiler::analysis::Cfg;
use minicuda_compiler::ir::{AtomicOp, Function, Inst, Op, Scalar, Space, eval};
use rustc_hash::FxHashSet;

use crate::launch::global_atomic;

const ENTRIES: usize = 1024;

/// Can every atomic on global memory in this kernel be deferred?
pub fn can_defer_atomics(func: &Function) -> bool {
    let is_global_atomic = |inst: &Inst| matches!(inst.op, Op::Atomic(_, space, _) if space != Space::Shared);
    if !func.insts().any(is_global_atomic) {
        return false;
    }
    let used: FxHashSet<_> = func.operands().collect();
    let may_follow = |inst: &Inst| match inst.op {
        Op::Atomic(op, space, scalar) if space != Space::Shared => {
            combines(op, scalar) && !used.contains(&inst.results[0].into())
        }
        Op::Atomic(..) => true,
        Op::Load(access) | Op::Store(access) => {
            matches!(access.space, Space::Shared | Space::Local | Space::Param)
        }
        op => op.is_pure() || op.is_collective() || op.is_barrier(),
    };
    let cfg = Cfg::new(func);
    let (mut later, mut seen) = (Vec::new(), FxHashSet::default());
    for &id in cfg.reverse_postorder() {
        let insts = &func.blocks[id].insts;
        later.extend(insts.iter().position(is_global_atomic).map(|first| (id, first)));
    }
    while let Some((id, first)) = later.pop() {
        if !func.blocks[id].insts[first..].iter().all(may_follow) {
            return false;
        }
        later.extend(cfg.successors(id).iter().filter(|&&next| seen.insert(next)).map(|&next| (next, 0)));
    }
    true
}

fn combines(op: AtomicOp, scalar: Scalar) -> bool {
    use AtomicOp::*;
    // Other sizes might overlap without having the same address.
    scalar.is_integer() && scalar.size() == 4 && matches!(op, Add | Min | Max | And | Or | Xor)
}

/// The updates that one worker has not applied yet. It applies them when it is dropped.
#[derive(Default)]
pub struct Deferred(Vec<Option<Update>>);

#[derive(Clone, Copy)]
struct Update {
    op: AtomicOp,
    scalar: Scalar,
    pointer: *mut u8,
    operand: u64,
}

impl Deferred {
    /// # Safety
    /// `pointer` must be aligned for `scalar`, and point into the arena for as long as `self` lives.
    #[inline(always)]
    pub unsafe fn add(&mut self, op: AtomicOp, scalar: Scalar, pointer: *mut u8, operand: u64) {
        if self.0.is_empty() {
            self.0 = vec![None; ENTRIES];
        }
        match &mut self.0[pointer.addr() / 4 % ENTRIES] {
            Some(known) if (known.pointer, known.op, known.scalar) == (pointer, op, scalar) => {
                known.operand = eval::atomic(op, scalar, known.operand, operand, 0);
            }
            entry => {
                entry.replace(Update { op, scalar, pointer, operand }).into_iter().for_each(Update::apply)
            }
        }
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        self.0.drain(..).flatten().for_each(Update::apply);
    }
}

impl Update {
    #[inline(always)]
    fn apply(self) {
        // SAFETY: the promise of whoever added it.
        unsafe { global_atomic(self.op, self.scalar, self.pointer, self.operand, 0) };
    }
}
