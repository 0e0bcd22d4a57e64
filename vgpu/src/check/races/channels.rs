//! What threads learn from each other through memory.
//!
//! A location that is used to synchronise is a *channel*: a log of facts such as "all that block 3 did before time
//! 90 has happened". A release appends to the log. An acquire learns the log as far as it goes then, which takes
//! just a [`Receipt`]. A fact may be that the releasing thread held a receipt itself, which makes order transitive.
//!
//! So a counter that a million blocks pass costs one look-up to consult, where vector clocks would have a million
//! entries to copy.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Mark, Time};

/// A search that is still going after this many channels gives the benefit of the doubt.
const LONGEST_SEARCH: usize = 64;
/// A warp that has more receipts gets one for all of them.
const MOST_RECEIPTS: usize = 16;

pub type ChannelId = u32;
/// A channel, and how many releases of it have been seen.
pub type Receipt = (ChannelId, u32);
/// The newest is last.
pub type Receipts = SmallVec<[Receipt; 2]>;

/// Entries, each with the release that it was part of.
type Log<T> = SmallVec<[(u32, T); 1]>;

/// Some threads of a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Party {
    Block,
    Warp(u32),
    Thread(u32),
}

/// The time before which a party's accesses have happened: as its own block sees it, and as the device does.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub in_block: Time,
    pub on_device: Time,
}

#[derive(Default)]
pub struct Channels {
    /// Each has a number that is never used again.
    lengths: Vec<u32>,
    /// By channel, the time at which a block began, and party.
    facts: FxHashMap<(ChannelId, Time, Party), Log<Reach>>,
    /// For each channel, the receipts that its releases passed on: the number seen, by their channel.
    passed_on: FxHashMap<ChannelId, FxHashMap<ChannelId, Log<u32>>>,
    /// By the block whose shared memory it is, or else 0, and by address.
    pub by_location: FxHashMap<(Time, u64), ChannelId>,
    /// Likewise, the writes that gave flags their first values.
    pub first_writes: FxHashMap<(Time, u64), Mark>,
    /// What the current operation's threads had done when they launched children.
    pub launches: ChannelId,
}

impl Channels {
    /// If everything so far is ordered before the operation anyway, the facts are of no more use.
    pub fn begin_operation(&mut self, follows_all: bool) {
        if follows_all {
            *self = Self::default();
        }
        self.launches = self.add();
    }

    pub fn add(&mut self) -> ChannelId {
        self.lengths.push(0);
        self.lengths.len() as ChannelId - 1
    }

    pub fn release(
        &mut self,
        channel: ChannelId,
        block: Time,
        facts: impl Iterator<Item = (Party, Reach)>,
        receipts: &[Receipt],
    ) {
        self.lengths[channel as usize] += 1;
        let release = self.lengths[channel as usize];
        for (party, reach) in facts.filter(|(_, reach)| reach.in_block > block) {
            let log = self.facts.entry((channel, block, party)).or_default();
            let known = log.last().map_or(Reach::default(), |&(_, known)| known);
            let (in_block, on_device) =
                (reach.in_block.max(known.in_block), reach.on_device.max(known.on_device));
            if in_block > known.in_block || on_device > known.on_device {
                log.push((release, Reach { in_block, on_device }));
            }
        }
        for &(other, seen) in receipts.iter().filter(|&&(other, _)| other != channel) {
            let log = self.passed_on.entry(channel).or_default().entry(other).or_default();
            if log.last().is_none_or(|&(_, known)| known < seen) {
                log.push((release, seen));
            }
        }
    }

    pub fn acquire(&mut self, channel: ChannelId, receipts: &mut Receipts) {
        self.learn((channel, self.lengths[channel as usize]), receipts);
    }

    pub fn learn(&mut self, (channel, mut seen): Receipt, receipts: &mut Receipts) {
        if let Some(index) = receipts.iter().position(|&(known, _)| known == channel) {
            seen = seen.max(receipts.remove(index).1);
        } else if receipts.len() == MOST_RECEIPTS {
            let bundle = self.add();
            self.release(bundle, 0, std::iter::empty(), &std::mem::take(receipts));
            receipts.push((bundle, 1));
        }
        receipts.push((channel, seen));
    }

    /// Does some channel that these receipts lead to pass `test`? It is also told if the receipt is one of them.
    pub fn search(&self, receipts: &[Receipt], test: impl Fn(Receipt, bool) -> bool) -> bool {
        if receipts.iter().rev().any(|&receipt| test(receipt, true)) {
            return true;
        }
        let (mut work, mut visited, mut steps) = (receipts.to_vec(), FxHashSet::default(), 0);
        while let Some((channel, seen)) = work.pop() {
            for (&other, log) in self.passed_on.get(&channel).into_iter().flatten() {
                steps += 1;
                let receipt =
                    latest(log, seen).map(|seen| (other, seen)).filter(|&receipt| visited.insert(receipt));
                if steps > LONGEST_SEARCH || receipt.is_some_and(|receipt| test(receipt, false)) {
                    return true;
                }
                work.extend(receipt);
            }
        }
        false
    }

    pub fn reach(&self, (channel, seen): Receipt, block: Time, party: Party) -> Reach {
        self.facts.get(&(channel, block, party)).and_then(|log| latest(log, seen)).unwrap_or_default()
    }
}

/// The last entry of a log among its first `seen` releases.
fn latest<T: Copy>(log: &[(u32, T)], seen: u32) -> Option<T> {
    log[..log.partition_point(|&(release, _)| release <= seen)].last().map(|&(_, entry)| entry)
}
