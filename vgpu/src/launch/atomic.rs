//! Atomics. Blocks on different host threads share global memory, so there they are the host's own atomics.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};

use minicuda_compiler::ir::{AtomicOp, Scalar, eval};

/// One lane's atomic: its operands (only `cas` reads `b`), and afterwards the value that it found.
#[derive(Clone, Copy, Default)]
pub struct Update {
    pub a: u64,
    pub b: u64,
    pub old: u64,
}

/// Applies several lanes' atomics to one address in global memory, in order, with nothing in between.
///
/// # Safety
/// `pointer` must be aligned for `scalar` and point into the arena.
#[inline(always)]
pub unsafe fn global_atomics(op: AtomicOp, scalar: Scalar, pointer: *mut u8, updates: &mut [Update]) {
    macro_rules! update {
        ($atomic:ty, $word:ty) => {{
            // SAFETY: the caller promises that the pointer is aligned and in the arena, which outlasts `cell`.
            // Only a kernel with a race makes plain accesses to it meanwhile; see `interp::memory`.
            let cell = unsafe { <$atomic>::from_ptr(pointer.cast()) };
            if op == AtomicOp::Add && scalar.is_integer() {
                let total = updates.iter().fold(0u64, |total, update| total.wrapping_add(update.a));
                apply_all(op, scalar, cell.fetch_add(total as _, SeqCst).into(), updates);
            } else {
                // An update that changes nothing, like most of `atomicMax`, need not own the cache line.
                let change = |old: $word| {
                    Some(apply_all(op, scalar, old.into(), updates) as _).filter(|&new| new != old)
                };
                _ = cell.fetch_update(SeqCst, SeqCst, change);
            }
        }};
    }
    match scalar.size() {
        2 => update!(AtomicU16, u16),
        4 => update!(AtomicU32, u32),
        _ => update!(AtomicU64, u64),
    }
}

/// What global memory holds after the updates, given what it held before.
#[inline(always)]
fn apply_all(op: AtomicOp, scalar: Scalar, mut value: u64, updates: &mut [Update]) -> u64 {
    for update in updates {
        update.old = value;
        value = match (op, scalar) {
            // The adder in the memory system has no denormals; the one for shared memory does.
            (AtomicOp::Add, Scalar::F32) => flush(eval::atomic(op, scalar, flush(value), flush(update.a), 0)),
            _ => eval::atomic(op, scalar, value, update.a, update.b),
        };
    }
    value
}

/// Updates global memory for one lane, and gives the old value.
///
/// # Safety
/// As for [`global_atomics`].
#[inline]
pub unsafe fn global_atomic(op: AtomicOp, scalar: Scalar, pointer: *mut u8, a: u64, b: u64) -> u64 {
    let mut update = [Update { a, b, old: 0 }];
    // SAFETY: the caller makes the same promise.
    unsafe { global_atomics(op, scalar, pointer, &mut update) };
    update[0].old
}

/// Updates the first bytes of `memory`, which no other host thread can see, and gives the old value.
#[inline(always)]
pub fn shared_atomic(op: AtomicOp, scalar: Scalar, memory: &mut [u8], a: u64, b: u64) -> u64 {
    #[inline(always)]
    fn update<const N: usize>(memory: &mut [u8], updated: impl Fn(u64) -> u64) -> u64 {
        let mut old = [0; 8];
        old[..N].copy_from_slice(&memory[..N]);
        let old = u64::from_le_bytes(old);
        memory[..N].copy_from_slice(&updated(old).to_le_bytes()[..N]);
        old
    }
    let updated = |old| eval::atomic(op, scalar, old, a, b);
    match scalar.size() {
        2 => update::<2>(memory, updated),
        4 => update::<4>(memory, updated),
        _ => update::<8>(memory, updated),
    }
}

/// Turns a denormal `f32` into a zero of the same sign.
#[inline]
fn flush(bits: u64) -> u64 {
    if bits & 0x7f80_0000 == 0 {
        std::hint::cold_path();
        return bits & 0x8000_0000;
    }
    bits
}
