//! Loops over lanes that the host's vector unit can run.
//!
//! Each goes over one *row*, whose length is a constant so that the Rust compiler can vectorise it. A wider warp
//! has more rows.

use super::lanes::LaneMask;

/// The lanes that one vector loop handles. Every warp size is a multiple of it.
pub const ROW: usize = u32::BITS as usize;

/// Runs `body`, which must be inlined, with the host's vector, FMA and rounding instructions switched on.
#[inline(always)]
pub fn vectorized<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: the test above found both of the features that `with_avx2` is compiled for.
        return unsafe { with_avx2(body) };
    }
    // Out of line, so that the test above needs no stack frame.
    #[inline(never)]
    fn with_baseline<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    with_baseline(body)
}

/// The row whose lane `n` is `value(n)`.
#[inline(always)]
pub fn make_row<T: Copy + Default>(mut value: impl FnMut(usize) -> T) -> [T; ROW] {
    let mut row = [T::default(); ROW];
    for (lane, slot) in row.iter_mut().enumerate() {
        *slot = value(lane);
    }
    row
}

/// Visits the lanes of a row that are in `mask`, in order.
#[inline(always)]
pub fn for_lanes(mask: u32, mut visit: impl FnMut(usize)) {
    if mask == u32::MAX {
        (0..ROW).for_each(visit);
    } else {
        LaneMask(mask.into()).iter().for_each(|lane| visit(lane % ROW));
    }
}

/// The part of a mask that concerns one row.
#[inline(always)]
pub fn row_mask(lanes: LaneMask, row: usize) -> u32 {
    (lanes.0 >> (row * ROW)) as u32
}
