//! From the host's call stack to a line of the user's source, by way of the program's line tables.

use minicuda_compiler::source::Span;

use super::{Process, lock};
use crate::build::Language;
use crate::places::{Places, find_line};

/// The innermost line of the user's host code on this thread's stack. It is slow, and meant for reports.
pub(crate) fn calling_line() -> Span {
    let mut found = None;
    backtrace::trace(|frame| {
        backtrace::resolve_frame(frame, |symbol| found = found.or_else(|| users_line(symbol)));
        found.is_none()
    });
    found.unwrap_or(Span::NOWHERE)
}

/// As [`calling_line`], but quick when it is asked again from the same place.
pub(crate) fn remembered_calling_line() -> Span {
    const DEEPEST: usize = 32;
    let mut stack = Vec::new();
    backtrace::trace(|frame| {
        stack.push(frame.ip() as usize);
        stack.len() < DEEPEST
    });
    *lock(&Process::get().calling_lines).entry(stack).or_insert_with_key(|stack| line_among(stack))
}

pub(crate) fn text_of_line(span: Span) -> Option<String> {
    lock(&Process::get().sources).get(span.file)?.line(span.line).map(String::from)
}

/// As [`calling_line`], for a stack that was saved earlier.
pub(crate) fn line_among(return_addresses: &[usize]) -> Span {
    let line_at = |&address: &usize| {
        let mut found = None;
        backtrace::resolve(address as *mut _, |symbol| found = found.or_else(|| users_line(symbol)));
        found
    };
    return_addresses.iter().find_map(line_at).unwrap_or(Span::NOWHERE)
}

/// The user's files are those that device code was made of, and any C or C++ source file that is still there.
fn users_line(symbol: &backtrace::Symbol) -> Option<Span> {
    let (path, line) = (symbol.filename()?, symbol.lineno()?);
    let name = path.to_string_lossy();
    let mut sources = lock(&Process::get().sources);
    find_line(&sources, &name, line).or_else(|| {
        Language::of(&name).filter(|_| path.is_file())?;
        let mut places = Places { sources: std::mem::take(&mut *sources) };
        let span = places.linker_line(&name, line);
        *sources = places.sources;
        Some(span)
    })
}
