//! Where each thread of a block sits among the host's vector lanes.
//!
//! Threads are numbered into *slots*, and a *strip* is a run of slots that the compiled code handles at once:
//! several hardware vectors, here called *packs*. Rows are padded to whole packs where that is cheap, so that
//! within a pack `threadIdx.y` is uniform and `threadIdx.x` counts up, which makes addresses contiguous.
//!
//! ```text
//! a 20 x 2 block, 16 lanes:   | 0 .. 15 | 16 .. 19, idle | 20 .. 35 | 36 .. 39, idle |
//! ```

use crate::Dim3;

/// The widest strip, in lanes and in packs. A whole warp may take more packs than this.
pub const MAX_STRIP: u32 = 128;
const MAX_PACKS: u32 = 8;
const NARROWEST_GENERAL_STRIP: u32 = 32;

#[derive(Clone, Copy, Debug)]
pub struct BlockLayout {
    pub shape: Dim3,
    /// Slots per row of the block.
    pub row: u32,
    pub slots: u32,
    is_general: bool,
    /// The widest strip that divides the slots. Narrower powers of two do too.
    pub widest_strip: u32,
}

impl BlockLayout {
    /// `sees_warps` says that the kernel can tell which threads share a warp.
    pub fn new(shape: Dim3, lanes: u32, warp_size: u32, sees_warps: bool) -> Self {
        let rows = shape.y * shape.z;
        let pad_rows = rows > 1 && !sees_warps && 2 * shape.x >= lanes;
        let row = if pad_rows { shape.x.next_multiple_of(lanes) } else { shape.x };
        let narrowest = if sees_warps { warp_size } else { lanes };
        let needed = (row * rows).next_multiple_of(narrowest);
        let widths = std::iter::successors(Some(narrowest), |width| Some(width * 2));
        let wastes_little = |&width: &u32| needed.next_multiple_of(width) - needed <= needed / 8;
        let allowed = widths.take_while(|&width| width <= (MAX_PACKS * lanes).clamp(warp_size, MAX_STRIP));
        let widest_strip = allowed.filter(wastes_little).last().unwrap_or(narrowest);
        Self { shape, row, slots: needed.next_multiple_of(widest_strip), is_general: false, widest_strip }
    }

    /// One row that has room for any block. How much of it is used is known only at run time.
    pub fn for_any_shape(most_threads: u32, warp_size: u32) -> Self {
        let widest_strip = warp_size.max(NARROWEST_GENERAL_STRIP);
        let slots = most_threads.next_multiple_of(widest_strip);
        Self { shape: slots.into(), row: slots, slots, is_general: true, widest_strip }
    }

    /// How many slots a launch uses.
    pub fn slots_for(&self, threads: u32) -> u32 {
        if self.is_general { threads.next_multiple_of(self.widest_strip) } else { self.slots }
    }

    /// The thread in a slot, counted along x first; `None` for padding.
    pub fn thread(&self, slot: u32) -> Option<u32> {
        let (x, row) = (slot % self.row, slot / self.row);
        (x < self.shape.x && row < self.shape.y * self.shape.z).then(|| row * self.shape.x + x)
    }
}
