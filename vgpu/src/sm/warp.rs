//! A warp in the model: its place in its trace, its scoreboard, and the account of its cycles.
//!
//! A warp does not stall at a load. It goes on until an instruction reads the result, and the *scoreboard* is
//! what remembers, for each value, the cycle at which it will be there.

use minicuda_compiler::ir::Value;

use super::schedule::HORIZON;
use super::trace::WarpTrace;
use super::{Access, Cost, Setting, Span, Stall};
use crate::machine::{Instruction, Listing, Machine};
use crate::profiler::Touch;

/// Something that a warp may have to wait for.
#[derive(Clone, Copy, Default)]
pub struct Pending {
    pub until: u64,
    /// The instruction to blame.
    pub cause: u32,
    pub stall: Stall,
}

pub struct Warp<'a> {
    machine: &'a Machine,
    trace: &'a WarpTrace,
    /// The first visit and access after the current listing's.
    next: (usize, usize),
    first_access: usize,
    listing: Option<&'a Listing>,
    pub pc: u32,
    scoreboard: Vec<Pending>,
    /// Its cycles are accounted for up to here, and it cannot issue sooner.
    pub clock: u64,
    /// What it and the earlier warps in its slot have done, if that is being kept.
    pub spans: Option<Vec<Span>>,
    pub last_store: Pending,
    /// At a barrier, what it must also wait for afterwards.
    pub after_barrier: Pending,
}

impl<'a> Warp<'a> {
    /// An earlier warp's scoreboard will do, since all that is on it is past.
    pub fn new(setting: &Setting<'a>, trace: &'a WarpTrace, now: u64, earlier: Option<Warp>) -> Self {
        let machine = setting.machine;
        let fresh = || {
            (vec![Pending::default(); machine.value_count as usize], setting.keeps_schedule.then(Vec::new))
        };
        let (scoreboard, spans) = earlier.map_or_else(fresh, |it| (it.scoreboard, it.spans));
        let (next, last_store, after_barrier) = Default::default();
        let mut warp = Self {
            machine,
            trace,
            next,
            first_access: 0,
            listing: None,
            pc: 0,
            scoreboard,
            spans,
            clock: now,
            last_store,
            after_barrier,
        };
        warp.find_instruction();
        warp
    }

    /// `None` once it has ended.
    pub fn instruction(&self) -> Option<&'a Instruction> {
        self.listing.map(|_| &self.machine.instructions[self.pc as usize])
    }

    pub fn access(&self, ordinal: u32) -> (&'a Access, &'a [Touch]) {
        let access = &self.trace.accesses[self.first_access + ordinal as usize];
        (access, &self.trace.touches[access.touches.start as usize..access.touches.end as usize])
    }

    /// Puts the cycles up to `pending` down to it.
    pub fn wait_for(&mut self, pending: Pending, costs: &mut [Cost]) {
        if pending.until > self.clock {
            costs[pending.cause as usize].stalls[pending.stall as usize] +=
                (pending.until - self.clock) as f64;
            if self.spans.is_some() && self.clock < HORIZON {
                self.keep(pending);
            }
            self.clock = pending.until;
        }
    }

    #[cold]
    fn keep(&mut self, Pending { until, cause, stall }: Pending) {
        let (_, line) = self.machine.lines[self.machine.instructions[cause as usize].line as usize];
        let spans = self.spans.get_or_insert_default();
        match spans.last_mut() {
            Some(last) if (last.1, last.2, last.3) == (self.clock, stall, line) => last.1 = until,
            _ => spans.push(Span(self.clock, until, stall, line)),
        }
    }

    /// Notes when the current instruction's results arrive, and moves on. Gives what the next one waits for.
    pub fn advance(&mut self, result: Pending) -> Pending {
        self.machine.instructions[self.pc as usize]
            .writes
            .iter()
            .for_each(|value| self.scoreboard[value.0 as usize] = result);
        self.pc += 1;
        self.find_instruction();
        self.instruction().map_or(self.last_store, |next| self.latest(&next.reads))
    }

    fn latest(&self, values: &[Value]) -> Pending {
        values
            .iter()
            .map(|value| self.scoreboard[value.0 as usize])
            .max_by_key(|it| it.until)
            .unwrap_or_default()
    }

    fn find_instruction(&mut self) {
        while self.listing.is_none_or(|listing| self.pc == listing.instructions.end) {
            for (phi, sources) in self.listing.iter().flat_map(|listing| &listing.moves) {
                self.scoreboard[phi.0 as usize] = self.latest(sources);
            }
            self.listing = self.next_listing();
            let Some(listing) = self.listing else { return };
            self.pc = listing.instructions.start;
        }
    }

    /// Takes an unrolled listing if the trace goes round its loop often enough.
    fn next_listing(&mut self) -> Option<&'a Listing> {
        let (machine, ahead) = (self.machine, &self.trace.visits[self.next.0..]);
        let stretch = &machine.stretches[*ahead.first()?];
        let unrolled = stretch.unrolled.iter().find_map(|(copies, listing)| {
            let visits = ahead.get(..*copies as usize * stretch.trip.len())?;
            visits.chunks(stretch.trip.len()).all(|trip| trip == stretch.trip).then_some((visits, listing))
        });
        let (visits, listing) = unrolled.unwrap_or((&ahead[..1], &stretch.listing));
        let accesses: usize = visits.iter().map(|&id| machine.stretches[id].sites.len()).sum();
        self.first_access = self.next.1;
        self.next = (self.next.0 + visits.len(), self.next.1 + accesses);
        Some(listing)
    }
}
