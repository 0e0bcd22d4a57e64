//! What the runtime tells the checker, and what it keeps for it. None of this happens under `minicuda run`.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use minicuda_compiler::diagnostic::{Diagnostic, Severity};
use minicuda_compiler::source::Span;
use minicuda_vgpu::{Memory, Stamp, Timeline};

use super::queue::OpId;
use super::{Address, Work};
use crate::process;

/// The order that the program has asked for, which is looser than the one in which its operations really run.
#[derive(Default)]
pub(super) struct Order {
    timeline: Timeline,
    /// Of every operation so far.
    stamps: Vec<Stamp>,
}

/// An operation's place in the [`Order`], and the line that issued it.
pub(super) type Issue = (Stamp, Span);

impl Order {
    pub fn add(&mut self, after: &[OpId], work: &Work) -> Option<Issue> {
        process::is_checking().then(|| {
            let stamp = self.timeline.add(after.iter().filter_map(|id| self.stamps.get(id.index()?)));
            self.stamps.push(stamp.clone());
            let needs_line = !matches!(work, Work::Nothing | Work::Record(_) | Work::Host(_));
            (stamp, if needs_line { process::remembered_calling_line() } else { Span::NOWHERE })
        })
    }

    /// The host has learnt that these operations are done.
    pub fn wait_for(&mut self, operations: &[OpId]) {
        let stamps = operations.iter().filter_map(|id| self.stamps.get(id.index()?));
        stamps.for_each(|stamp| self.timeline.wait_for(stamp));
    }

    pub fn wait_for_all(&mut self) {
        self.timeline.wait_for_all();
    }
}

/// Notes which line has made an allocation, and the name of the pointer that it went into.
pub(super) fn note_allocation(memory: &mut Memory, address: Address) {
    if process::is_checking() {
        let span = process::remembered_calling_line();
        memory.set_origin(address, span, process::text_of_line(span).as_deref().and_then(allocated_name));
    }
}

pub(super) fn note_calling_line(memory: &mut Memory) {
    if process::is_checking() {
        memory.set_calling_line(process::remembered_calling_line());
    }
}

/// Finds `d_c` in `cudaMalloc((void **)&d_c, bytes)`, if it is the line's only allocation.
fn allocated_name(line: &str) -> Option<&str> {
    let mut calls = line.match_indices("cudaMalloc").chain(line.match_indices("cudaHostAlloc"));
    let (start, _) = calls.next().filter(|_| calls.next().is_none())?;
    let (_, pointer) = line[start..].split_once(',')?.0.split_once('&')?;
    Some(pointer.trim_matches(['(', ')', ' ', '\t']))
        .filter(|name| !name.is_empty() && !name.contains(['(', ')']))
}

/// Rejected launches, until it is known whether their threads ask for the error.
fn rejections() -> MutexGuard<'static, Vec<(ThreadId, Diagnostic)>> {
    static REJECTIONS: Mutex<Vec<(ThreadId, Diagnostic)>> = Mutex::new(Vec::new());
    REJECTIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn report_rejection(error: Diagnostic) {
    if !process::is_checking() {
        return process::report(&error);
    }
    let (mut rejections, thread) = (rejections(), thread::current().id());
    if !rejections.iter().any(|(owner, known)| (*owner, known.span) == (thread, error.span)) {
        rejections.push((thread, error));
    }
}

/// This thread has been told of its rejected launches, so they may be on purpose.
pub(super) fn excuse_rejections() {
    if process::is_checking() {
        let mut rejections = rejections();
        for (_, error) in rejections.extract_if(.., |(owner, _)| *owner == thread::current().id()) {
            process::report(&Diagnostic { severity: Severity::Note, ..error });
        }
    }
}

pub(super) fn report_unfetched_rejections() {
    rejections().drain(..).for_each(|(_, error)| process::report(&error));
}

#[cfg(test)]
mod tests {
    use super::allocated_name;

    #[test]
    fn names_the_pointer_only_where_the_line_shows_it() {
        assert_eq!(allocated_name("CHECK(cudaMalloc((void **)&d_c, n));"), Some("d_c"));
        assert_eq!(allocated_name("cudaMallocManaged(&(grid.cells), n);"), Some("grid.cells"));
        assert_eq!(allocated_name("cudaMalloc(&a, n); cudaMalloc(&b, n);"), None);
        assert_eq!(allocated_name("cudaMalloc(out, n & ~3);"), None);
    }
}
