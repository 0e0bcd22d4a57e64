//! Checking and recording at once, so that each finding is tied to the step at which it was made.

use minicuda_compiler::ir::Service;

use super::watcher::Watcher;
use crate::walk::Recorder;
use crate::{Dim3, Fault, LaneMask, MemoryAccess, Observer, Step};

pub struct Escort<'e, 'w, 'r> {
    watcher: &'e mut Watcher<'w>,
    recorder: &'e mut Recorder<'r>,
}

impl<'e, 'w, 'r> Escort<'e, 'w, 'r> {
    pub fn new(watcher: &'e mut Watcher<'w>, recorder: &'e mut Recorder<'r>) -> Self {
        recorder.is_checked = true;
        // What the host's own copies did wrong is at no step.
        while watcher.checker.findings.take_fresh().is_some() {}
        Self { watcher, recorder }
    }

    fn mark_findings(&mut self) {
        while let Some((found, warp, lanes)) = self.watcher.checker.findings.take_fresh() {
            self.recorder.mark(warp, lanes, found.code, found.span, found.message.clone());
        }
    }
}

/// Hands each of these events to both.
macro_rules! forward {
    ($($event:ident($($name:ident: $type:ty),*);)*) => {$(
        fn $event(&mut self, $($name: $type),*) {
            self.recorder.$event($($name),*);
            self.watcher.$event($($name),*);
            self.mark_findings();
        }
    )*};
}

impl Observer for Escort<'_, '_, '_> {
    forward! {
        block_begin(block: Dim3);
        block_resume(block: Dim3);
        block_end(block: Dim3);
        instruction(step: &Step);
        memory_access(step: &Step, access: &MemoryAccess);
        branch(step: &Step, taken: LaneMask);
        atomic_done(step: &Step, lanes: LaneMask);
        served(step: &Step, service: Service, lane: usize, result: u64);
        lanes_synchronized(steps: &[Step], named: LaneMask);
        barrier_released();
    }

    fn verdict(&mut self) -> Option<Fault> {
        let verdict = self.watcher.verdict();
        self.mark_findings();
        verdict
    }
}
