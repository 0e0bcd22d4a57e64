//! The worker threads.
//!
//! A launch may take only microseconds, less than waking a thread does. So the caller never waits for help:
//! it opens a job, starts on it, and closes it when no work is left. Workers join if they arrive in time, and
//! the caller waits only for those that did. Between jobs they spin for a moment, then sleep.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};

const SPIN_TIME: Duration = Duration::from_micros(100);
const MOST_THREADS: usize = 1024;

// The fields of `Board::state`.
const JOINED: u64 = (1 << 16) - 1;
const OPEN: u64 = 1 << 16;
const SHUT_DOWN: u64 = 1 << 17;
const JOB_NUMBER: u64 = 1 << 18;

pub struct Pool {
    threads: usize,
    /// Spawned when first needed.
    workers: Vec<JoinHandle<()>>,
    board: Arc<Board>,
}

/// Where jobs are posted.
#[derive(Default)]
struct Board {
    state: AtomicU64,
    /// A `Job` on the caller's stack, valid while the job is open or has workers in it.
    job: AtomicPtr<()>,
}

struct Job<'a> {
    work: &'a (dyn Fn() + Sync),
    caller: Thread,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Pool {
    /// `threads` counts the caller; 0 means one per core.
    pub fn new(threads: usize) -> Self {
        let threads =
            if threads == 0 { thread::available_parallelism().map_or(1, usize::from) } else { threads };
        Self { threads: threads.min(MOST_THREADS), workers: Vec::new(), board: Arc::default() }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Calls `work` on this thread, and on any workers that turn up before that call returns. It wakes enough
    /// of them to make `threads` in all.
    pub fn run(&mut self, threads: usize, work: &(dyn Fn() + Sync)) {
        if threads <= 1 {
            return work();
        }
        self.spawn(threads - 1);
        let job = Job { work, caller: thread::current(), panic: Mutex::new(None) };
        let Board { state, job: posted } = &*self.board;
        posted.store(std::ptr::from_ref(&job).cast_mut().cast(), Relaxed);
        state.fetch_add(JOB_NUMBER + OPEN, Release);
        self.workers.iter().take(threads - 1).for_each(|worker| worker.thread().unpark());
        job.take_part();
        state.fetch_and(!OPEN, AcqRel);
        wait_until(|| state.load(Acquire) & JOINED == 0);
        if let Some(payload) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            panic::resume_unwind(payload);
        }
    }

    fn spawn(&mut self, wanted: usize) {
        while self.workers.len() < wanted {
            let board = Arc::clone(&self.board);
            match thread::Builder::new().name("minicuda-worker".into()).spawn(move || board.serve()) {
                Ok(worker) => self.workers.push(worker),
                // The system has no more threads for us, so make do with these.
                Err(_) => {
                    self.threads = self.workers.len() + 1;
                    return;
                }
            }
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.board.state.fetch_or(SHUT_DOWN, Release);
        for worker in self.workers.drain(..) {
            worker.thread().unpark();
            worker.join().expect("workers hand their panics to the caller");
        }
    }
}

impl Board {
    fn serve(&self) {
        let mut last_job = 0;
        loop {
            let is_new = move |state: u64| state & OPEN != 0 && state / JOB_NUMBER != last_job;
            wait_until(|| {
                let state = self.state.load(Relaxed);
                is_new(state) || state & SHUT_DOWN != 0
            });
            match self.state.fetch_update(Acquire, Relaxed, |state| is_new(state).then_some(state + 1)) {
                Ok(state) => last_job = state / JOB_NUMBER,
                Err(state) if state & SHUT_DOWN != 0 => return,
                Err(_) => continue,
            }
            // SAFETY: we joined while the job was open. That acquired the pointer, which `run` stored before
            // opening it, and `run` keeps the job alive until we leave, below.
            let job = unsafe { &*self.job.load(Relaxed).cast::<Job>() };
            job.take_part();
            let caller = job.caller.clone();
            if self.state.fetch_sub(1, Release) & (OPEN | JOINED) == 1 {
                caller.unpark();
            }
        }
    }
}

impl Job<'_> {
    /// A panic must not unwind past the job while other threads use it, so it is kept for later.
    fn take_part(&self) {
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(self.work)) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
        }
    }
}

/// Spins, then sleeps. Whoever makes `ready` true must unpark this thread afterwards.
fn wait_until(ready: impl Fn() -> bool) {
    let mut spinning_since = None;
    while !ready() {
        if spinning_since.get_or_insert_with(Instant::now).elapsed() < SPIN_TIME {
            std::hint::spin_loop();
        } else {
            thread::park();
            spinning_since = None;
        }
    }
}
