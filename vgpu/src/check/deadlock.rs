//! Deadlock: every thread that still runs is waiting for memory to change, and none of them changes any.
//!
//! The run is cut into *windows* of many branches, long enough for every warp to have had a turn. A window is
//! hopeless if nothing happened in it but waiting. One is not enough, since a wait may have ended within it.

use std::time::{Duration, Instant};

use minicuda_compiler::ir::Loc;

use super::findings::Mistake;
use super::watcher::Watcher;
use super::wording;
use crate::{Fault, FaultKind, LaneMask, Step};

/// Several of the interpreter's time slices.
const BRANCHES_PER_WARP: usize = 1 << 17;
/// Where there are many warps, those that wait end their turns early.
const MOST_BRANCHES: usize = 1 << 22;
/// How long host code gets to change memory that a kernel is waiting on.
const PATIENCE_WITH_HOST: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Window {
    branches_left: usize,
    /// Global or shared memory changed, a block began, or the program looked at the clock.
    pub has_progress: bool,
    /// Local memory changed, which may be a loop's counter.
    pub has_local_progress: bool,
    pub reads_host_memory: bool,
    hopeless_since: Option<Instant>,
}

/// What the lanes of one warp have done in this window.
#[derive(Default)]
pub struct Activity {
    branched: LaneMask,
    waited: LaneMask,
    /// Their waits ended, though they may have begun others.
    escaped: LaneMask,
    /// With an atomic or a volatile load.
    pub polled: LaneMask,
    /// Where the first of them waited.
    wait: Option<(Loc, LaneMask)>,
}

impl Watcher<'_> {
    pub fn note_branch(&mut self, step: &Step, taken: LaneMask) {
        self.window.branches_left = self.window.branches_left.saturating_sub(1);
        let ends_wait_if = self.note(step).ends_wait_if;
        let activity = &mut self.warp_mut(step).activity;
        activity.branched |= step.active();
        if let Some(condition) = ends_wait_if {
            activity.waited |= step.active();
            activity.escaped |= if condition { taken } else { step.active() - taken };
            activity.wait.get_or_insert((step.loc(), step.active()));
        }
    }

    pub fn find_deadlock(&mut self) -> Option<Fault> {
        if self.window.branches_left > 0 {
            return None;
        }
        // One block may take long enough to need a sign of life.
        self.checker.show_progress(self.launch, self.block.index);
        let window = std::mem::take(&mut self.window);
        let warps: usize = self.blocks().map(|block| block.warps.len()).sum();
        self.window.branches_left = (warps * BRANCHES_PER_WARP).min(MOST_BRANCHES);
        let only_waits = |activity: &Activity| {
            let waited =
                if window.has_local_progress { activity.waited & activity.polled } else { activity.waited };
            (activity.branched - waited).is_empty() && activity.escaped.is_empty()
        };
        if !window.has_progress
            && self.blocks().flat_map(|block| &block.warps).all(|warp| only_waits(&warp.activity))
        {
            self.window.hopeless_since = window.hopeless_since.or_else(|| Some(Instant::now()));
            let has_lasted =
                |since: Instant| !window.reads_host_memory || since.elapsed() > PATIENCE_WITH_HOST;
            if window.hopeless_since.is_some_and(has_lasted) {
                return self.report_deadlock();
            }
        }
        let blocks = self.waiting_blocks.values_mut().chain([&mut self.block]);
        blocks.flat_map(|block| &mut block.warps).for_each(|warp| warp.activity = Activity::default());
        None
    }

    /// Reports each line at which threads wait, since any of them may hold what the others are waiting for.
    fn report_deadlock(&mut self) -> Option<Fault> {
        let mut waits = Vec::new();
        for block in self.blocks() {
            let warps =
                (0..).zip(&block.warps).filter_map(|(number, warp)| Some((number, warp.activity.wait?)));
            waits.extend(warps.map(|(number, wait)| (block.index, block.order.begin, number, wait)));
        }
        waits.sort_unstable_by_key(|&(block, _, warp, _)| (block, warp));
        let (launch, mut first) = (self.launch, None);
        for (block, begin, warp, (loc, lanes)) in waits {
            let thread = warp * launch.profile.warp_size + lanes.lowest() as u32;
            let span = launch.module.user_span(loc);
            let word = || wording::deadlock(launch, block, thread, span);
            self.checker.findings.add(Mistake::new("deadlock", span), (begin, warp), lanes, word);
            first.get_or_insert_with(|| launch.fault(FaultKind::Deadlock, loc, block, thread));
        }
        first
    }
}
