//! Atomics. Blocks on different host threads share global memory, so there they are the host's own atomics.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};

use minicuda_compiler::ir::{AtomicOp, Scalar, eval};

/// Updates global memory and gives the old value. Only `cas` reads `b`.
///
/// # Safety
/// `pointer` must be aligned for `scalar` and point into the arena.
#[inline]
pub unsafe fn global_atomic(op: AtomicOp, scalar: Scalar, pointer: *mut u8, a: u64, b: u64) -> u64 {
    let updated = |old: u64| match (op, scalar) {
        // The adder in the memory system has no denormals; the one for shared memory does.
        (AtomicOp::Add, Scalar::F32) => flush(eval::atomic(op, scalar, flush(old), flush(a), b)),
        _ => eval::atomic(op, scalar, old, a, b),
    };
    macro_rules! update {
        ($atomic:ty) => {{
            // SAFETY: the caller's promise.
            let cell = unsafe { <$atomic>::from_ptr(pointer.cast()) };
            u64::from(match op {
                AtomicOp::Add if scalar.is_integer() => cell.fetch_add(a as _, SeqCst),
                AtomicOp::Exch => cell.swap(a as _, SeqCst),
                _ => {
                    // An update that changes nothing, like most of `atomicMax`, need not own the cache line.
                    let change = |old| Some(updated(u64::from(old)) as _).filter(|&new| new != old);
                    cell.fetch_update(SeqCst, SeqCst, change).unwrap_or_else(|old| old)
                }
            })
        }};
    }
    match scalar.size() {
        2 => update!(AtomicU16),
        4 => update!(AtomicU32),
        _ => update!(AtomicU64),
    }
}

/// Updates the first bytes of `memory`, which no other host thread can see, and gives the old value.
#[inline]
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
    if bits & 0x7f80_0000 == 0 { bits & 0x8000_0000 } else { bits }
}
