//! Spells the locations in a listing, and quotes the source lines that they name.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::listing::symbol;
use super::{Loc, Module, Unroll};
use crate::source::{FileId, Span};

pub struct Places<'m> {
    pub module: &'m Module,
    /// The files that locations have named so far.
    pub files: IndexSet<FileId>,
    lines: FxHashMap<FileId, Vec<&'m str>>,
    pub last_quoted: Option<(FileId, u32)>,
    /// The library calls so far, by place and name. Macros and unrolling put several in one place.
    calls: FxHashMap<(String, &'m str), IndexSet<Loc>>,
}

impl<'m> Places<'m> {
    pub fn new(module: &'m Module) -> Self {
        let (files, lines, calls) = Default::default();
        Self { module, files, lines, last_quoted: None, calls }
    }

    /// What follows the `#`.
    pub fn field(&mut self, loc: Loc) -> String {
        let (chain, call) = (self.chain(loc), self.library_call(loc).unwrap_or_default());
        match self.module.locations[loc].unroll {
            Some(Unroll::Fully) => format!("{chain}{call} unroll"),
            Some(Unroll::By(count)) => format!("{chain}{call} unroll {count}"),
            None => chain + &call,
        }
    }

    /// The user's line, unless it was the last to be quoted.
    pub fn quote(&mut self, loc: Loc) -> Option<String> {
        let span = self.module.user_span(loc);
        let place = (span.file, span.line);
        if span.is_nowhere() || self.last_quoted.replace(place) == Some(place) {
            return None;
        }
        let file = &self.module.sources[span.file];
        let lines = self.lines.entry(span.file).or_insert_with(|| file.quotable_lines());
        let line = lines.get(span.line as usize - 1).copied()?.trim_end();
        (!line.is_empty()).then(|| format!("{} | {line}", self.place(span)))
    }

    fn chain(&mut self, loc: Loc) -> String {
        let module = self.module;
        module.inlining_chain(loc).map(|span| self.span(span)).collect::<Vec<_>>().join(" < ")
    }

    /// ` in sinf`, and ` in sinf 2` for the second call from the same place.
    fn library_call(&mut self, loc: Loc) -> Option<String> {
        let (call, name) = self.module.library_call(loc)?;
        let place = self.chain(call);
        Some(match self.calls.entry((place, name)).or_default().insert_full(call).0 {
            0 => format!(" in {}", symbol(name)),
            earlier => format!(" in {} {}", symbol(name), earlier + 1),
        })
    }

    fn span(&mut self, span: Span) -> String {
        if span.is_nowhere() {
            "0".to_owned()
        } else {
            format!("{}:{}+{}", self.place(span), span.column, span.len)
        }
    }

    /// `FILE/LINE`, or just `LINE` in the first file.
    fn place(&mut self, span: Span) -> String {
        match self.files.insert_full(span.file).0 {
            0 => span.line.to_string(),
            file => format!("{file}/{}", span.line),
        }
    }
}
