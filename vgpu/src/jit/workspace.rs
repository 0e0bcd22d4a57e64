//! The workspace: one worker's private memory, which compiled code reaches through a single register.
//!
//! ```text
//! header │ mailbox │ stash │ arguments │ uniform saves │ padding, shared memory, padding │ per-lane memory
//! ```
//!
//! Per-lane memory (local variables, and values saved across a barrier) is interleaved as on a GPU: word `w`
//! of all the lanes of a pack lies in one vector, so an access at a uniform index is a plain vector access.

use std::mem::offset_of;

use minicuda_compiler::entity::Table;

use super::layout::{BlockLayout, MAX_STRIP};
use super::regions::{Home, Plan, SaveId};

/// Vector code may reach this far outside shared memory on behalf of idle lanes.
pub const SHARED_PADDING: i32 = 2048;
/// The mailbox has one row per operand, with room for a strip of 64-bit values.
const ROW: i32 = MAX_STRIP as i32 * 8;
/// Room for one vector of doubles.
const UNIFORM_SAVE: i32 = 128;
const MAILBOX: i32 = 128;

#[repr(C)]
pub struct Header {
    /// Gives 0 if the request succeeded.
    pub service_function: unsafe extern "C" fn(*mut Header) -> u32,
    /// The `Services` that the function is to call.
    pub services: *mut (),
    /// The part of the arena that fast paths accept starts here, and is `arena_span` bytes long.
    pub arena_origin: u64,
    pub arena_span: u64,
    pub grid: [u32; 3],
    pub block_size: [u32; 3],
    pub shared_size: u32,
    /// One call runs the blocks from here up to `end_x`, along x, and in each the slots from `first_slot` to `end_slot`.
    pub first_block: [u32; 3],
    pub end_x: u32,
    pub end_slot: u32,
    /// Which service is wanted, and for which block and strip. The code keeps `first_slot` up to date as it goes.
    pub request: u32,
    pub block_x: u32,
    pub first_slot: u32,
}

const _: () = assert!(size_of::<Header>() <= MAILBOX as usize);
pub const SERVICE_FUNCTION: i32 = offset_of!(Header, service_function) as i32;

/// Byte offsets into the workspace of one compiled kernel.
pub struct WorkspaceLayout {
    stash: i32,
    pub arguments: i32,
    pub shared: i32,
    pub per_lane: i32,
    /// The size of one pack's per-lane memory.
    pub pack_bytes: i32,
    /// Without barriers no strip outlives the next, so all can use the same per-lane memory.
    pub packs_persist: bool,
    /// A uniform save's place in the workspace, or a per-lane one's in its pack's memory.
    pub saves: Table<SaveId, i32>,
    pub size: usize,
    lanes: i32,
}

impl WorkspaceLayout {
    pub fn new(
        plan: &Plan,
        block: &BlockLayout,
        lanes: usize,
        argument_bytes: u32,
        shared_bytes: u64,
    ) -> Self {
        let lanes = lanes as i32;
        // A request has a row for the mask, for each operand and for each result.
        let insts = plan.regions.iter().flat_map(|region| region.func.insts());
        let rows = insts.map(|inst| 1 + inst.args.len() + inst.results.len()).fold(5, usize::max);
        let stashed =
            plan.regions.iter().flat_map(|region| region.solo_loops.iter().map(|solo| solo.values(region)));
        let (stash, arguments) = (mailbox_row(rows), mailbox_row(rows + stashed.max().unwrap_or(0)));
        let mut end = arguments + argument_bytes.next_multiple_of(64) as i32;
        let mut pack_bytes = plan.local_bytes as i32 * lanes;
        let reserve = |end: &mut i32, bytes: i32| std::mem::replace(end, *end + bytes);
        let saves = plan.saves.values().map(|save| match save.home {
            Home::Uniform => reserve(&mut end, UNIFORM_SAVE),
            Home::PerLane => reserve(&mut pack_bytes, save.ty.scalar().size().max(4) as i32 * lanes),
            Home::Nowhere => 0,
        });
        let saves = saves.collect();
        let shared = end + SHARED_PADDING;
        let per_lane = shared + shared_bytes as i32 + SHARED_PADDING;
        // A solo loop tells the runtime only its thread's slot, which must then be enough to find its local memory.
        let has_solo_locals =
            plan.local_bytes > 0 && plan.regions.iter().any(|region| !region.solo_loops.is_empty());
        let packs_persist = plan.regions.len() > 1 || has_solo_locals;
        let packs = if packs_persist { block.slots } else { block.widest_strip } as usize / lanes as usize;
        let size = per_lane as usize + packs * pack_bytes as usize + SHARED_PADDING as usize;
        Self { stash, arguments, shared, per_lane, pack_bytes, packs_persist, saves, size, lanes }
    }

    /// The rows in which values wait while a loop runs for one thread at a time.
    pub fn stash_rows(&self) -> impl Iterator<Item = i32> + use<> {
        (self.stash..self.arguments).step_by(ROW as usize)
    }

    /// Where a slot's lane of the vector at `offset` in its pack's memory is. `strip_start` is its strip's slot.
    pub fn lane_word(&self, strip_start: u32, slot: u32, offset: usize) -> usize {
        let index = if self.packs_persist { slot } else { slot - strip_start } as usize;
        let lanes = self.lanes as usize;
        self.per_lane as usize + index / lanes * self.pack_bytes as usize + offset + index % lanes * 4
    }

    /// Where byte `offset` of a slot's local memory is.
    pub fn local_byte(&self, strip_start: u32, slot: u32, offset: usize) -> usize {
        self.lane_word(strip_start, slot, (offset & !3) * self.lanes as usize) + (offset & 3)
    }
}

pub fn mailbox_row(row: usize) -> i32 {
    MAILBOX + row as i32 * ROW
}
