//! The observer that counts.
//!
//! It does little for most instructions: a stretch always runs to its end, so counting the visits to each is
//! enough. The work is in memory accesses, which `requests` measures by the rules in `sectors` and `banks`,
//! and `memo` remembers; `anatomy` takes one apart to be drawn. On the side, `recorder` keeps traces for the
//! timing model, `footprint` surveys what blocks share, and `rehearsal` undoes a block that only ran to be watched.

mod anatomy;
mod banks;
mod footprint;
mod memo;
mod recorder;
mod rehearsal;
mod requests;
mod sectors;

use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{Op, Space};
use rustc_hash::FxHashMap;

pub use self::anatomy::Anatomy;
pub use self::footprint::Footprint;
use self::memo::Memo;
pub use self::recorder::{Recorder, Traces};
pub use self::rehearsal::Rehearsal;
use self::requests::Request;
pub use self::requests::{FIRST_LOCAL_LINE, pieces};
pub use self::sectors::{LINE_BYTES, SECTOR_BYTES, Touch};
use super::Traffic;
use super::tally::Tally;
use crate::interp::{self, MAX_LANES};
use crate::launch::Launch;
use crate::machine::{Machine, Site, SiteId, StretchId};
use crate::{AccessKind, Dim3, Fault, FaultKind, LaneMask, MemoryAccess, Observer, Step};

/// Progress is shown about once in this many instructions.
const STEPS_BETWEEN_REPORTS: u64 = 1 << 20;
/// No more of one copy than this is measured; the rest is taken to be alike.
const MOST_PIECES: u64 = 256;

/// What the watcher needs to know of each instruction that the interpreter has.
pub struct Marks(Vec<Mark>);

#[derive(Clone, Copy)]
struct Mark {
    stretch: StretchId,
    site: SiteId,
    is_start: bool,
    is_loop_test: bool,
}

pub struct Watcher<'a> {
    launch: &'a Launch<'a>,
    machine: &'a Machine,
    marks: &'a [Mark],
    /// By warp. Always 1, unless a rehearsal cuts a loop.
    weights: Vec<f64>,
    memos: Table<SiteId, Memo>,
    block: u64,
    next_report: u64,
    pub on_progress: Option<&'a dyn Fn(u64, u64)>,
    /// The instructions that have really run.
    pub steps: u64,
    /// A rehearsal ends when it passes this.
    pub limit: u64,
    pub tally: Tally,
    pub recorder: Recorder,
    pub footprint: Option<Footprint>,
    pub rehearsal: Option<Rehearsal>,
}

impl Marks {
    pub fn of(launch: &Launch) -> Self {
        let machine = launch.machine();
        let starts: FxHashMap<_, _> =
            machine.stretches.iter().map(|(id, stretch)| (stretch.start, id)).collect();
        let sites: FxHashMap<_, _> =
            machine.sites.iter().rev().map(|(id, site)| (site.position, id)).collect();
        let mut stretch = StretchId(0);
        let mark = |position| {
            let start = starts.get(&position);
            stretch = start.copied().unwrap_or(stretch);
            let counted = machine.stretches[stretch].branch.as_ref().and_then(|branch| branch.counted);
            let (site, (.., index)) = (sites.get(&position).copied().unwrap_or(SiteId(0)), position);
            Mark {
                stretch,
                site,
                is_start: start.is_some(),
                is_loop_test: counted.is_some_and(|it| it.test == index),
            }
        };
        Self(interp::positions(launch).map(mark).collect())
    }
}

impl<'a> Watcher<'a> {
    pub fn new(launch: &'a Launch<'a>, recorder: Recorder) -> Self {
        let machine = launch.machine();
        Self {
            launch,
            machine,
            marks: &launch.kernel.marks.get_or_init(|| Marks::of(launch)).0,
            weights: vec![1.0; launch.warps_per_block() as usize],
            memos: Table::filled(machine.sites.len(), Memo::default()),
            block: 0,
            next_report: STEPS_BETWEEN_REPORTS,
            on_progress: None,
            steps: 0,
            limit: u64::MAX,
            tally: Tally::new(machine),
            recorder,
            footprint: None,
            rehearsal: None,
        }
    }

    pub fn is_over_limit(&self) -> bool {
        self.steps > self.limit || self.rehearsal.as_ref().is_some_and(Rehearsal::is_full)
    }

    #[inline]
    fn enter(&mut self, step: &Step, id: StretchId) {
        let (warp, stretch) = (step.warp() as usize, &self.machine.stretches[id]);
        let (weight, visits) = (self.weights[warp], &mut self.tally.stretches[id]);
        visits.warps += weight;
        visits.lanes += weight * f64::from(step.active().count());
        self.steps += u64::from(stretch.length);
        self.recorder.visit(warp, id, stretch, weight);
    }

    /// A copy is as many requests as it has aligned pieces.
    fn copy(&mut self, step: &Step, site: SiteId, access: &MemoryAccess, align: u32) {
        let is_second = access.kind == AccessKind::Write
            && step.inst().is_some_and(|inst| matches!(inst.op, Op::Copy { .. }));
        let site = SiteId(site.0 + u32::from(is_second));
        let ((size, pieces), mut addresses) = (pieces(access.size, align), [0; MAX_LANES]);
        for piece in 0..pieces.min(MOST_PIECES) {
            addresses
                .iter_mut()
                .zip(access.addresses)
                .for_each(|(to, from)| *to = from.wrapping_add(piece * size));
            let times = pieces as f64 / pieces.min(MOST_PIECES) as f64;
            self.split_by_space(step, site, &MemoryAccess { addresses: &addresses, size, ..*access }, times);
        }
    }

    #[inline]
    fn split_by_space(&mut self, step: &Step, site: SiteId, access: &MemoryAccess, times: f64) {
        let (&MemoryAccess { kind, addresses, size, .. }, mut rest) = (access, access.lanes);
        while !rest.is_empty() {
            let space = access.space_of(rest.lowest());
            let lanes =
                if access.space == space { rest } else { rest.filter(|lane| access.space_of(lane) == space) };
            self.request(step.warp() as usize, site, &Request { kind, space, lanes, addresses, size }, times);
            rest -= lanes;
        }
    }

    #[inline]
    fn request(&mut self, warp: usize, site: SiteId, request: &Request, times: f64) {
        let weight = self.weights[warp] * times;
        let measured = self.memos[site].measure(request, &self.machine.sites[site], self.launch);
        self.tally.sites[site].add(request.kind, request.space, &measured.traffic, weight);
        if let (Some(footprint), Space::Global) = (&mut self.footprint, request.space) {
            footprint.touch(site, request.kind, &measured.touches, measured.demand.turns.into(), weight);
        }
        if request.space == Space::Global && self.launch.is_pinned(request.addresses[request.lanes.lowest()])
        {
            let traffic = Traffic { host_sectors: measured.traffic.sectors, ..Traffic::default() };
            self.tally.sites[site].add(request.kind, request.space, &traffic, weight);
        }
        self.recorder.access(warp, site.0, measured);
    }
}

impl Observer for Watcher<'_> {
    fn block_begin(&mut self, block: Dim3) {
        self.block = self.launch.config.grid.index_of(block);
        self.weights.fill(1.0);
        self.recorder.begin_block(self.block);
        self.footprint.iter_mut().for_each(Footprint::begin_block);
    }

    fn block_resume(&mut self, block: Dim3) {
        self.recorder.resume_block(self.launch.config.grid.index_of(block));
    }

    fn block_end(&mut self, _block: Dim3) {
        self.recorder.end_block();
    }

    #[inline]
    fn wants(&self, pc: usize) -> bool {
        self.marks[pc].is_start | self.marks[pc].is_loop_test
    }

    fn instruction(&mut self, step: &Step) {
        let mark = self.marks[step.pc()];
        if mark.is_start {
            self.enter(step, mark.stretch);
            if let Some(show) = self.on_progress.filter(|_| self.steps > self.next_report) {
                self.next_report = self.steps + STEPS_BETWEEN_REPORTS;
                show(self.block, self.steps);
            }
        }
        if let (true, Some(rehearsal)) = (mark.is_loop_test, &mut self.rehearsal) {
            rehearsal.test(step, mark.stretch);
        }
    }

    fn memory_access(&mut self, step: &Step, access: &MemoryAccess) {
        if let Some(rehearsal) = self.rehearsal.as_mut().filter(|_| access.kind != AccessKind::Read) {
            rehearsal.save(access);
        }
        let site = self.marks[step.pc()].site;
        match self.machine.sites[site] {
            Site { is_issued: false, .. } => {}
            Site { copy_align: None, .. } => self.split_by_space(step, site, access, 1.0),
            Site { copy_align: Some(align), .. } => self.copy(step, site, access, align),
        }
    }

    fn branch(&mut self, step: &Step, taken: LaneMask) {
        if !taken.is_empty() && taken != step.active() {
            self.tally.stretches[self.marks[step.pc()].stretch].divergent +=
                self.weights[step.warp() as usize];
        }
    }

    fn steer(&mut self, step: &Step, taken: LaneMask) -> LaneMask {
        let (id, warp) = (self.marks[step.pc()].stretch, step.warp() as usize);
        let counted = self.machine.stretches[id].branch.as_ref().and_then(|branch| branch.counted);
        let (Some(rehearsal), Some(counted)) = (&mut self.rehearsal, counted) else { return taken };
        // From the lanes that take the branch to those that stay in the loop, and back.
        let turned = |lanes: LaneMask| if counted.goes_on_if { lanes } else { step.active() - lanes };
        let leaves = rehearsal.leaves(warp, id, turned(taken));
        self.weights[warp] = rehearsal.weight(warp);
        if leaves { turned(LaneMask::NONE) } else { taken }
    }

    fn verdict(&mut self) -> Option<Fault> {
        self.is_over_limit().then(|| self.launch.fault(FaultKind::Trap, self.launch.func.loc, self.block, 0))
    }
}
