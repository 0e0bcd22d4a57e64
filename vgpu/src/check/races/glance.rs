//! The quick pass over an access: it leaves the lanes' marks, and picks out the earlier ones that need a full test.
//!
//! Almost every mark is plainly harmless: it is from an earlier launch, from before a barrier, or the thread's own.

use super::mark::Classes;
use super::shadow::{FIRST_SHARER, LAST_WRITE, Page, SECOND_SHARER};
use super::{Mark, Shadow, Time};
use crate::check::bounds::Landing;

/// A mark that may race with a lane's access.
pub type Suspect = (usize, Mark);

/// What it takes to see at a glance that a mark is ordered before an access.
pub struct Glance {
    /// The access's own, but for its thread.
    pub mark: Mark,
    pub first_thread: u32,
    pub conflicts: Classes,
    pub horizon: Time,
    pub grid_start: Time,
    /// The marks from this time on are the block's own.
    pub resumed: Time,
    pub last_barrier: Time,
}

impl Glance {
    /// `shadow` is that of `size` bytes, and each lane accesses `len` of them.
    pub fn leave_marks(
        &self,
        shadow: &mut Shadow,
        size: u64,
        landing: &Landing,
        len: u64,
        suspects: &mut Vec<Suspect>,
    ) {
        let Some((page, first_offset)) = shadow.page_of(landing.offsets_in_use(), len, size) else {
            for lane in landing.lanes.iter() {
                shadow.visit(landing.offsets[lane], len, size, |page, cell| {
                    self.touch(page, cell, lane, suspects)
                });
            }
            return;
        };
        let (shift, only_reads) = (len.trailing_zeros(), !self.mark.class().writes());
        let first_lane = landing.lanes.lowest();
        let first_cell = (landing.offsets[first_lane] - first_offset) as usize >> shift;
        if landing.is_consecutive(len)
            && self.sweep(page, first_cell, first_lane, landing.lanes.count() as usize)
        {
            return;
        }
        let mut recent = [usize::MAX; 2];
        for lane in landing.lanes.iter() {
            let cell = (landing.offsets[lane] - first_offset) as usize >> shift;
            // A cell keeps only two readers, so a broadcast need not leave more.
            if !(only_reads && recent == [cell; 2] && suspects.is_empty()) {
                self.touch(page, cell, lane, suspects);
                recent = [recent[1], cell];
            }
        }
    }

    /// Touches a row of cells with a row of lanes, if every mark there is settled. That is the commonest case by far.
    fn sweep(&self, page: &mut Page, first_cell: usize, first_lane: usize, count: usize) -> bool {
        let (cells, threads) = (first_cell..first_cell + count, self.first_thread + first_lane as u32..);
        let is_settled = |plane| {
            let marks = page.row(plane, cells.clone()).iter().zip(threads.clone());
            marks.fold(true, |all, (&earlier, thread)| all & self.is_before(Mark(earlier), thread))
        };
        let are_settled = [LAST_WRITE, FIRST_SHARER, SECOND_SHARER].into_iter().all(is_settled);
        if are_settled {
            let plane = if self.mark.class().is_exclusive() { LAST_WRITE } else { FIRST_SHARER };
            page.row_mut(plane, cells)
                .iter_mut()
                .zip(threads)
                .for_each(|(cell, thread)| *cell = self.mark.by(thread).0);
        }
        are_settled
    }

    #[inline(always)]
    fn is_before(&self, earlier: Mark, thread: u32) -> bool {
        let time = earlier.time();
        time < self.horizon
            || time >= self.resumed && (time < self.last_barrier || earlier.thread() == thread)
    }

    #[inline(always)]
    fn touch(&self, page: &mut Page, cell: usize, lane: usize, suspects: &mut Vec<Suspect>) {
        let thread = self.first_thread + lane as u32;
        let mut look = |plane| {
            let earlier = page.get(plane, cell);
            let is_settled = self.is_before(earlier, thread);
            if !is_settled && earlier.is_among(self.conflicts) {
                suspects.push((lane, earlier));
            }
            (earlier, is_settled)
        };
        let (_, (first, is_first_settled), (second, is_second_settled)) =
            (look(LAST_WRITE), look(FIRST_SHARER), look(SECOND_SHARER));
        let mark = self.mark.by(thread);
        if self.mark.class().is_exclusive() {
            page.set(LAST_WRITE, cell, mark);
        } else if is_first_settled {
            page.set(FIRST_SHARER, cell, mark);
        } else {
            // The two should come from this grid if they can, since those are the likeliest to race.
            if !is_second_settled && first.time() < self.grid_start {
                page.set(FIRST_SHARER, cell, second);
            }
            page.set(SECOND_SHARER, cell, mark);
        }
    }
}
