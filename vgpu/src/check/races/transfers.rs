//! Races with the host's copies and fills. These are long, so they are kept as ranges rather than in the shadow.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Class, Mark, Shadow, Time};
use crate::check::findings::Mistake;
use crate::check::{Checker, wording};
use crate::{AccessKind, LaneMask};

const MOST_TRANSFERS: usize = 64;

/// What has touched one object in global memory.
#[derive(Default)]
pub struct Accesses {
    shadow: Shadow,
    /// When a kernel last did.
    last_marked: Time,
    /// The latest ones, oldest first.
    transfers: VecDeque<Transfer>,
}

pub(super) struct Transfer {
    range: Range<u64>,
    pub mark: Mark,
}

impl Transfer {
    pub fn overlaps(&self, offset: u64, len: u64) -> bool {
        offset < self.range.end && self.range.start < offset + len
    }
}

impl Accesses {
    pub(super) fn shadow_at(&mut self, now: Time) -> &mut Shadow {
        self.last_marked = now;
        &mut self.shadow
    }

    pub(super) fn transfers_since(&self, time: Time) -> impl Iterator<Item = &Transfer> {
        self.transfers.iter().rev().take_while(move |transfer| transfer.mark.time() >= time)
    }
}

impl Checker {
    pub(in crate::check) fn check_transfer(&mut self, kind: AccessKind, address: u64, len: u64) {
        let Some((object, offset)) = self.objects.holding(address, len) else { return };
        let history = &mut self.history;
        history.begin_transfer();
        let (span, class) =
            (history.grid().issued_at(), if kind == AccessKind::Read { Class::Read } else { Class::Write });
        let mark = Mark::new(history.now, history.site(span), class);

        let accesses = &object.accesses;
        let marked = if accesses.last_marked >= history.horizon { offset..offset + len } else { 0..0 };
        // Two copies into one place are usually a benchmark's, with the same data.
        let transfers = accesses.transfers_since(history.horizon).filter(|other| {
            other.overlaps(offset, len) && other.mark.class() != class && other.mark.time() != mark.time()
        });
        let transfers = transfers.map(|other| (other.range.start.max(offset), other.mark));
        // Neighbouring marks are mostly of one block, so one verdict serves for many.
        let mut cleared = 0;
        let race = accesses.shadow.marks(marked).chain(transfers).find(|&(_, earlier)| {
            let time = earlier.time();
            time >= history.horizon
                && class.conflicts_with(earlier.class())
                && std::mem::replace(&mut cleared, time) != time
                && !history.follows(history.at(time).1)
        });
        if let Some((at, earlier)) = race {
            let mistake = Mistake::between("race", span, history.span_of(earlier.site()));
            let word = || wording::transfer_race(history, object, at, class, earlier);
            self.findings.add(mistake, (0, 0), LaneMask(1), word);
        }

        let transfers = &mut object.accesses.transfers;
        if transfers.len() == MOST_TRANSFERS {
            transfers.pop_front();
        }
        transfers.push_back(Transfer { range: offset..offset + len, mark });
    }
}
