//! Keeps the traces of the blocks that the timing model will run, and of the block that did most.
//!
//! A long loop is recorded only for its first trips. Recording starts again after the loop, so that every part of
//! a kernel is in the trace, and memory does not grow with the trips or with the grid.

use rustc_hash::FxHashMap;

use super::requests::Measured;
use crate::machine::{Nest, Stretch, StretchId};
use crate::sm::{Access, BlockTrace};

pub struct Recorder {
    /// Sorted.
    wanted: Vec<u64>,
    /// The IR instructions that a warp may record in one of the kernel's loops.
    allowance: u64,
    warps: usize,
    current: Option<Recording>,
    /// Blocks that wait for the current one.
    suspended: FxHashMap<u64, Recording>,
    spare: Option<BlockTrace>,
    pub traces: Traces,
}

#[derive(Default)]
pub struct Traces {
    pub wanted: Vec<BlockTrace>,
    pub heaviest: Option<BlockTrace>,
}

struct Recording {
    index: u64,
    trace: BlockTrace,
    /// For each warp.
    cursors: Vec<Cursor>,
}

#[derive(Clone)]
struct Cursor {
    nest: Nest,
    room: u64,
    /// The site of the current stretch's first access and that access's place in the trace, if it is recorded.
    accesses: Option<(u32, usize)>,
}

impl Recorder {
    pub fn new(wanted: Vec<u64>, allowance: u64, warps: usize) -> Self {
        let (current, suspended, spare, traces) = Default::default();
        Self { wanted, allowance, warps, current, suspended, spare, traces }
    }

    /// One that records nothing.
    pub fn idle() -> Self {
        Self::new(Vec::new(), 0, 0)
    }

    pub fn wanted(&self) -> &[u64] {
        &self.wanted
    }

    pub fn begin_block(&mut self, index: u64) {
        self.resume_block(index);
        if self.allowance > 0 && (self.suspended.is_empty() || self.wanted.binary_search(&index).is_ok()) {
            let trace = self.spare.take().unwrap_or_default().cleared(self.warps);
            let cursor = Cursor { nest: Nest::Outside, room: self.allowance, accesses: None };
            self.current = Some(Recording { index, trace, cursors: vec![cursor; self.warps] });
        }
    }

    pub fn resume_block(&mut self, index: u64) {
        self.suspended.extend(self.current.take().map(|recording| (recording.index, recording)));
        self.current = self.suspended.remove(&index);
    }

    pub fn end_block(&mut self) {
        let Some(Recording { index, trace, .. }) = self.current.take() else { return };
        let is_heaviest = self.traces.heaviest.as_ref().is_none_or(|known| trace.work > known.work);
        if self.wanted.binary_search(&index).is_ok() {
            self.traces.wanted.push(trace.clone());
        }
        self.spare = if is_heaviest { self.traces.heaviest.replace(trace) } else { Some(trace) };
    }

    #[inline]
    pub fn visit(&mut self, warp: usize, id: StretchId, stretch: &Stretch, weight: f64) {
        let Some(Recording { trace, cursors, .. }) = &mut self.current else { return };
        let (cursor, own) = (&mut cursors[warp], &mut trace.warps[warp]);
        trace.work += f64::from(stretch.length) * weight;
        // Lanes that leave a loop early and end must not earn the others a new allowance each time.
        if matches!(stretch.nest, Nest::Loop(_)) && stretch.nest != cursor.nest {
            (cursor.nest, cursor.room) = (stretch.nest, self.allowance);
        }
        cursor.accesses = None;
        if cursor.room > 0 || stretch.nest == Nest::Outside {
            cursor.room = cursor.room.saturating_sub(stretch.length.into());
            cursor.accesses = Some((stretch.sites.start, own.accesses.len()));
            own.visits.push(id);
            own.accesses.resize(own.accesses.len() + stretch.sites.len(), Access::default());
        }
    }

    /// Adds a request to the record of a site in the warp's current stretch.
    #[inline]
    pub fn access(&mut self, warp: usize, site: u32, Measured { touches, demand, .. }: &Measured) {
        let Some(Recording { trace, cursors, .. }) = &mut self.current else { return };
        let (cursor, own) = (&mut cursors[warp], &mut trace.warps[warp]);
        let Some((first_site, first)) = cursor.accesses else { return };
        let access = &mut own.accesses[first + (site - first_site) as usize];
        access.demand.add(demand);
        if touches.is_empty() {
            return;
        }
        if access.touches.is_empty() {
            access.touches = own.touches.len() as u32..own.touches.len() as u32;
        }
        if access.touches.end as usize == own.touches.len() {
            own.touches.extend(touches.iter().copied());
            access.touches.end = own.touches.len() as u32;
        }
        // A scattered access is as much work for the model as many instructions.
        cursor.room = cursor.room.saturating_sub(touches.len() as u64 / 4);
    }
}
