//! The thread that runs work which nobody is waiting for.
//!
//! A program may poll a stream, or watch a flag in mapped memory, so queued work has to make progress by itself.
//! Waking a thread for each launch would be slow. This one looks at the queue once a tick while the program is
//! issuing work, takes over what has stayed there since its last look, and dozes when nothing happens.

use std::thread::{self, Thread};
use std::time::Duration;

use super::{queue, state};

const TICK: Duration = Duration::from_millis(1);
/// It compiles and interprets kernels, as the main thread would.
const STACK_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Background {
    thread: Option<Thread>,
    is_ticking: bool,
}

impl Background {
    /// Something is ready to run. This is cheap unless the thread is dozing.
    pub fn notice_work(&mut self) {
        if std::mem::replace(&mut self.is_ticking, true) {
            return;
        }
        match &self.thread {
            Some(thread) => thread.unpark(),
            None => {
                // If the system has no thread to give, work still runs when it is waited for.
                let builder = thread::Builder::new().name("minicuda-queue".into()).stack_size(STACK_BYTES);
                self.thread = builder.spawn(watch).ok().map(|handle| handle.thread().clone());
            }
        }
    }
}

fn watch() {
    let mut seen = state().queue.newest();
    loop {
        thread::sleep(TICK);
        let mut locked = state();
        let mut next = locked.queue.runnable().next().filter(|&oldest| oldest <= seen);
        while let Some(id) = next {
            locked = queue::run(locked, id);
            // A thread that has come to wait takes over, so that only one of us uses a core.
            next = locked.queue.runnable().next().filter(|_| !locked.queue.has_sleepers());
        }
        let queue = &mut locked.queue;
        if queue.newest() == seen && queue.runnable().next().is_none() {
            queue.background.is_ticking = false;
            drop(locked);
            thread::park();
            locked = state();
        }
        seen = locked.queue.newest();
    }
}
