//! The order of whole operations, such as launches and copies, as vector clocks.
//!
//! Operations are strung on *chains*, in each of which every one comes after the last. A stream is usually one chain.
//! A [`Stamp`] then says how far along each chain everything is before it.

use std::sync::Arc;

/// An operation's place. The default one comes before all others.
#[derive(Clone, Debug, Default)]
pub struct Stamp {
    pub(super) chain: usize,
    /// For each chain, how many of its operations are this one or before it.
    seen: Arc<[u32]>,
}

/// Hands out stamps.
#[derive(Debug, Default)]
pub struct Timeline {
    lengths: Vec<u32>,
    /// What the host has waited for, and so comes before anything that it issues from now on.
    awaited: Vec<u32>,
}

impl Stamp {
    pub(super) fn seen(&self, chain: usize) -> u32 {
        self.seen.get(chain).copied().unwrap_or(0)
    }

    pub(super) fn precedes(&self, later: &Stamp) -> bool {
        self.seen(self.chain) <= later.seen(self.chain)
    }
}

impl Timeline {
    /// The stamp of a new operation that comes after these.
    pub fn add<'a>(&mut self, after: impl IntoIterator<Item = &'a Stamp>) -> Stamp {
        let mut seen = self.awaited.clone();
        after.into_iter().for_each(|earlier| join(&mut seen, earlier));
        let chain =
            seen.iter().zip(&self.lengths).position(|(seen, length)| seen == length).unwrap_or_else(|| {
                [&mut seen, &mut self.lengths, &mut self.awaited].into_iter().for_each(|clock| clock.push(0));
                seen.len() - 1
            });
        self.lengths[chain] += 1;
        seen[chain] += 1;
        Stamp { chain, seen: seen.into() }
    }

    pub fn wait_for(&mut self, operation: &Stamp) {
        join(&mut self.awaited, operation);
    }

    pub fn wait_for_all(&mut self) {
        self.awaited.clone_from(&self.lengths);
    }
}

fn join(clock: &mut [u32], stamp: &Stamp) {
    clock.iter_mut().zip(&*stamp.seen).for_each(|(own, &other)| *own = other.max(*own));
}
