//! One warp's steps, as they are recorded.
//!
//! Only so many can be kept. Usually those are the first. But a search cannot know when it will succeed, so it also
//! keeps the latest, in two halves: when the newer half is full, it replaces the older. Each half starts by assigning
//! every variable, so that it makes sense without what came before.

use minicuda_compiler::ir::{Space, Type};
use minicuda_compiler::source::Span;
use smallvec::SmallVec;

use super::Wait;
use crate::{AccessKind, LaneMask};

pub struct Entry {
    pub row: u32,
    pub active: LaneMask,
    pub waiting: SmallVec<[(LaneMask, u32, Wait); 1]>,
    pub assigned: Vec<Values>,
    pub accesses: Vec<Addresses>,
    pub taken: Option<LaneMask>,
}

#[derive(Clone)]
pub struct Values {
    pub variable: u32,
    pub ty: Type,
    pub lanes: LaneMask,
    /// By lane.
    pub bits: Box<[u64]>,
}

impl Values {
    fn is_within(&self, other: &Self) -> bool {
        self.lanes.iter().all(|lane| other.lanes.contains(lane) && self.bits[lane] == other.bits[lane])
    }
}

pub struct Addresses {
    pub kind: AccessKind,
    pub space: Space,
    pub lanes: LaneMask,
    pub size: u64,
    pub pieces: u64,
    pub by_lane: Box<[u64]>,
}

pub struct Found {
    pub code: &'static str,
    pub message: String,
    pub span: Span,
    /// Counted from the warp's first.
    pub step: u64,
    pub lanes: LaneMask,
}

#[derive(Default)]
pub struct Log {
    /// How many steps the warp has taken.
    pub count: u64,
    /// Those that are being kept, and the number of the first.
    pub entries: Vec<Entry>,
    pub first: u64,
    /// The first steps, once a search has moved on from them.
    beginning: Option<Vec<Entry>>,
    /// The variables as they were when the newer half began.
    halfway: Vec<Values>,
    /// By variable.
    pub current: Vec<Option<Values>>,
    /// What has been assigned since the last step.
    pending: Vec<Values>,
    pub found: Vec<Found>,
}

impl Log {
    pub fn assign(&mut self, values: Values) {
        let index = values.variable as usize;
        self.current.resize(self.current.len().max(index + 1), None);
        match self.current[index].as_mut().filter(|held| held.ty == values.ty) {
            // A phi assigns again what its lanes already hold.
            Some(held) if values.is_within(held) => return,
            Some(held) => {
                values.lanes.iter().for_each(|lane| held.bits[lane] = values.bits[lane]);
                held.lanes |= values.lanes;
            }
            None => self.current[index] = Some(values.clone()),
        }
        self.pending.push(values);
    }

    /// Would another step be kept?
    pub fn has_room(&self, limit: usize, is_searching: bool) -> bool {
        let is_unbroken = self.first + self.entries.len() as u64 == self.count;
        // What follows a find matters too.
        let most = if self.found.is_empty() { limit } else { limit + limit / 4 + 1 };
        is_unbroken && (self.entries.len() < most || is_searching && self.found.is_empty())
    }

    /// There must be room.
    pub fn push(&mut self, mut entry: Entry, limit: usize) {
        let half = limit.div_ceil(2);
        if self.entries.len() >= limit && self.found.is_empty() {
            let mut newer = self.entries.split_off(half);
            let whole = std::mem::take(&mut self.halfway);
            newer.iter_mut().take(1).for_each(|first| first.assigned.clone_from(&whole));
            self.beginning.get_or_insert(std::mem::replace(&mut self.entries, newer));
            self.first += half as u64;
        }
        if self.entries.len() == half {
            self.halfway = self.current.iter().flatten().cloned().collect();
        }
        entry.assigned = std::mem::take(&mut self.pending);
        self.entries.push(entry);
        self.count += 1;
    }

    /// The step that the warp is at, if that is kept.
    pub fn last_mut(&mut self) -> Option<&mut Entry> {
        let is_current = self.first + self.entries.len() as u64 == self.count;
        self.entries.last_mut().filter(|_| is_current)
    }

    /// If the search found nothing here, the beginning is of more use than the end.
    pub fn settle(&mut self) {
        if let Some(beginning) = self.beginning.take().filter(|_| self.found.is_empty()) {
            (self.entries, self.first) = (beginning, 0);
        }
    }
}
