//! The work that has been issued and is not yet done, and who does it.
//!
//! Streams, events and graphs all come down to one thing here: an operation comes after some earlier ones.
//! Handing each to another thread would cost more than a small kernel does, so a thread that waits for an
//! operation runs it itself, along with what it depends on and nothing else. Work that nobody waits for is
//! left to the [background](super::background) thread. The device does one operation at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Condvar, LazyLock, MutexGuard, PoisonError};
use std::time::Instant;

use minicuda_vgpu::profiler::LaunchReport;

use super::background::Background;
use super::checking::{Issue, Order};
use super::timing::Timing;
use super::{State, Stream, Work, state};

/// With this much pending, issuing more waits, as it does when a GPU's launch queue is full.
const CAPACITY: usize = 4096;

/// Counts up in the order of issue. An operation that is not pending is done.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OpId(u64);

impl OpId {
    /// How many were issued before it. The default one never was.
    pub fn index(self) -> Option<usize> {
        (self.0 as usize).checked_sub(1)
    }
}

struct Operation {
    /// The stream as the program named it, with the default one spelt out.
    stream: Stream,
    work: Work,
    issue: Option<Issue>,
    after: Vec<OpId>,
    /// How many of those are pending.
    blockers: usize,
    dependents: Vec<OpId>,
    /// Once it has run, under `profile`.
    grids: Vec<Arc<LaunchReport>>,
}

#[derive(Default)]
pub(super) struct Queue {
    pending: BTreeMap<OpId, Operation>,
    /// The operations that lack only the device.
    ready: BTreeSet<OpId>,
    newest: OpId,
    device_is_busy: bool,
    /// How many threads are waiting for an operation that they cannot run.
    sleepers: usize,
    pub background: Background,
    pub order: Order,
    pub timing: Timing,
}

type Locked = MutexGuard<'static, State>;

static FINISHED: Condvar = Condvar::new();
/// What events count from.
static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

impl Queue {
    pub fn push(&mut self, stream: Stream, mut after: Vec<OpId>, work: Work) -> OpId {
        self.newest.0 += 1;
        let id = self.newest;
        after.sort_unstable();
        after.dedup();
        let mut blockers = 0;
        for earlier in &after {
            if let Some(earlier) = self.pending.get_mut(earlier) {
                earlier.dependents.push(id);
                blockers += 1;
            }
        }
        let issue = self.order.add(&after, &work);
        let (dependents, grids) = Default::default();
        self.timing.issue();
        self.pending.insert(id, Operation { stream, work, issue, after, blockers, dependents, grids });
        if blockers == 0 && self.start(id) {
            self.finish(id);
        }
        id
    }

    /// Marks an operation as done, and starts those that it held up.
    pub fn finish(&mut self, id: OpId) {
        let (mut next, mut done) = (Some(id), Vec::new());
        while let Some(id) = next {
            let Operation { stream, work, after, dependents, grids, .. } =
                self.pending.remove(&id).expect("it finishes once");
            let modelled = self.timing.finish(id, stream, &after, &work, grids);
            if let Work::Record(moment) = work {
                moment.get_or_init(|| modelled.unwrap_or_else(|| EPOCH.elapsed().as_nanos() as f64));
            }
            for dependent in dependents {
                let blockers = &mut self.pending.get_mut(&dependent).expect("it was held up").blockers;
                *blockers -= 1;
                if *blockers == 0 && self.start(dependent) {
                    done.push(dependent);
                }
            }
            next = done.pop();
        }
        if self.sleepers > 0 {
            FINISHED.notify_all();
        }
    }

    /// Starts an operation that nothing holds up any more. Returns whether that was all there was to do.
    fn start(&mut self, id: OpId) -> bool {
        let operation = &self.pending[&id];
        match &operation.work {
            Work::Nothing | Work::Record(_) => return true,
            Work::Host(call) => {
                // It may tell the rest of the program, by means that we cannot see.
                self.order.wait_for(&[id]);
                return !call.spawn(operation.stream, id);
            }
            _ => self.ready.insert(id),
        };
        self.background.notice_work();
        false
    }

    pub fn is_done(&self, id: OpId) -> bool {
        !self.pending.contains_key(&id)
    }

    /// Are they all done? If so, the program now knows it.
    pub fn query(&mut self, operations: &[OpId]) -> bool {
        let are_done = operations.iter().all(|&id| self.is_done(id));
        if are_done {
            self.order.wait_for(operations);
            self.timing.wait_for(operations);
        }
        are_done
    }

    pub fn newest(&self) -> OpId {
        self.newest
    }

    pub fn has_device_work(&self) -> bool {
        self.device_is_busy || !self.ready.is_empty()
    }

    pub fn has_sleepers(&self) -> bool {
        self.sleepers > 0
    }

    /// What the device could start now, oldest first.
    pub fn runnable(&self) -> impl Iterator<Item = OpId> {
        self.ready.iter().copied().take_while(|_| !self.device_is_busy)
    }

    /// The pending operations among `targets` and all that they come after.
    fn needed_for(&self, targets: &[OpId]) -> BTreeSet<OpId> {
        let (mut needed, mut unvisited) = (BTreeSet::new(), targets.to_vec());
        while let Some(id) = unvisited.pop() {
            if let Some(operation) = self.pending.get(&id)
                && needed.insert(id)
            {
                unvisited.extend(&operation.after);
            }
        }
        needed
    }
}

/// Runs one of the runnable operations on this thread, with the state unlocked meanwhile.
pub(super) fn run(mut locked: Locked, id: OpId) -> Locked {
    let queue = &mut locked.queue;
    queue.ready.remove(&id);
    queue.device_is_busy = true;
    let (work, issue) = (queue.pending[&id].work.clone(), queue.pending[&id].issue.clone());
    drop(locked);
    let grids = work.execute(issue);
    let mut locked = state();
    let queue = &mut locked.queue;
    queue.device_is_busy = false;
    queue.pending.entry(id).and_modify(|operation| operation.grids = grids);
    queue.finish(id);
    if !queue.ready.is_empty() {
        queue.background.notice_work();
    }
    locked
}

pub(super) fn wait_for(locked: Locked, targets: &[OpId]) {
    run_until_done(locked, targets).queue.timing.wait_for(targets);
}

fn run_until_done(mut locked: Locked, targets: &[OpId]) -> Locked {
    locked.queue.order.wait_for(targets);
    let needed = locked.queue.needed_for(targets);
    for &target in targets {
        while !locked.queue.is_done(target) {
            let next = locked.queue.runnable().find(|id| needed.contains(id));
            locked = match next {
                Some(id) => run(locked, id),
                None => sleep(locked),
            };
        }
    }
    locked
}

pub(super) fn wait_for_everything() {
    let mut locked = state();
    locked.queue.order.wait_for_all();
    let everything: Vec<OpId> = locked.queue.pending.keys().copied().collect();
    run_until_done(locked, &everything).queue.timing.wait_for_all();
}

/// Waits for the operation that was just issued if the queue is full.
pub(super) fn keep_short(locked: Locked, issued: OpId) {
    if locked.queue.pending.len() > CAPACITY {
        wait_for(locked, &[issued]);
    }
}

fn sleep(mut locked: Locked) -> Locked {
    locked.queue.sleepers += 1;
    locked = FINISHED.wait(locked).unwrap_or_else(PoisonError::into_inner);
    locked.queue.sleepers -= 1;
    locked
}
