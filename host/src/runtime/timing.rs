//! The modelled time of each operation in the queue. None of this happens under `minicuda run`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use minicuda_vgpu::profiler::LaunchReport;

use super::queue::OpId;
use super::{Stream, Work, gpu, state};
use crate::process;
use crate::profile::clock;
use crate::profile::timeline::{Activity, Task, Timeline};

/// A program that polls would run its own clock on for as long as we take over a kernel. So a query waits a while.
const POLLS: u32 = 1000;
const POLL_PAUSE: Duration = Duration::from_micros(100);

#[derive(Default)]
pub(super) struct Timing {
    timeline: Timeline,
    /// By operation: when it was issued or, once it is done, when it ended.
    times: Vec<f64>,
    latest_end: f64,
    /// How long each host function took, until it is finished.
    callbacks: BTreeMap<OpId, f64>,
    /// Numbered as they are first used, after the default stream.
    streams: BTreeMap<Stream, u64>,
}

impl Timing {
    pub fn issue(&mut self) {
        self.times.extend(process::is_profiling().then(clock::now));
    }

    /// Gives the operation's end. `grids` are those that it ran.
    pub fn finish(
        &mut self,
        id: OpId,
        stream: Stream,
        after: &[OpId],
        work: &Work,
        grids: Vec<Arc<LaunchReport>>,
    ) -> Option<f64> {
        let number = id.index().filter(|_| process::is_profiling())?;
        let ready = self.end_of(after).max(self.times[number]);
        let task = match work {
            Work::Kernel(_) => (!grids.is_empty()).then_some(Task::Kernel(grids)),
            Work::Copy(transfer) => transfer.task(),
            Work::Fill(fill) => Some(Task::Fill { bytes: fill.extent.count() }),
            Work::Library(_) => Some(Task::Library),
            Work::Nothing | Work::Record(_) | Work::Host(_) | Work::Allocate(_) | Work::Free(_) => None,
        };
        let end = match task {
            Some(task) => {
                let stream = self.number_of(stream);
                self.timeline.place(gpu::profile(), task, number, stream, ready)
            }
            None => ready + self.callbacks.remove(&id).unwrap_or(0.0),
        };
        (self.times[number], self.latest_end) = (end, self.latest_end.max(end));
        Some(end)
    }

    pub fn note_callback(&mut self, id: OpId, duration: Duration) {
        self.callbacks.extend(process::is_profiling().then_some((id, duration.as_nanos() as f64)));
    }

    /// The host has seen these operations end.
    pub fn wait_for(&self, operations: &[OpId]) {
        catch_up(self.end_of(operations));
    }

    pub fn wait_for_all(&self) {
        catch_up(self.latest_end);
    }

    /// In the order of issue.
    pub fn take_activities(&mut self) -> Vec<Activity> {
        let mut activities = std::mem::take(&mut self.timeline.activities);
        activities.sort_by_key(|activity| activity.number);
        activities
    }

    fn end_of(&self, operations: &[OpId]) -> f64 {
        operations.iter().filter_map(|id| self.times.get(id.index()?)).copied().fold(0.0, f64::max)
    }

    fn number_of(&mut self, stream: Stream) -> u64 {
        let next = self.streams.len() as u64 + 1;
        if stream == super::stream::LEGACY { 0 } else { *self.streams.entry(stream).or_insert(next) }
    }
}

/// A call that gives the device work takes the host some time. A whole graph takes as much as one launch.
pub(super) fn charge_call() {
    if process::is_profiling() {
        clock::advance_to(clock::now() + f64::from(gpu::profile().host.call_ns));
    }
}

/// Are they all done? If so, the program now knows it.
pub(super) fn poll(operations: &[OpId]) -> bool {
    let is_waiting = || {
        let queue = &state().queue;
        queue.has_device_work() && !operations.iter().all(|&id| queue.is_done(id))
    };
    let pauses = if process::is_profiling() { POLLS } else { 0 };
    (0..pauses).take_while(|_| is_waiting()).for_each(|_| std::thread::sleep(POLL_PAUSE));
    state().queue.query(operations)
}

fn catch_up(end: f64) {
    if process::is_profiling() && end > clock::now() {
        clock::advance_to(end + f64::from(gpu::profile().host.wait_ns));
    }
}
