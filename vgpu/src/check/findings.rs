//! One report for each mistake, however many threads make it.

use indexmap::IndexMap;
use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::{FileId, Span};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::races::Time;
use crate::LaneMask;

type Line = (FileId, u32);

/// A kind of mistake and its lines. Only a race has two different ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mistake {
    code: &'static str,
    lines: [Line; 2],
}

/// A warp of any launch: when its block began, and its number there.
pub type WarpId = (Time, u32);

#[derive(Default)]
pub struct Findings {
    /// Those of the launch in progress, as they were found.
    open: IndexMap<Mistake, Finding, FxBuildHasher>,
    reported: FxHashSet<Mistake>,
    notes: Vec<Diagnostic>,
    /// The first warp to make each mistake, until somebody asks.
    fresh: Vec<(Mistake, WarpId)>,
}

struct Finding {
    diagnostic: Diagnostic,
    threads: FxHashMap<WarpId, LaneMask>,
}

impl Mistake {
    pub fn new(code: &'static str, span: Span) -> Self {
        Self::between(code, span, span)
    }

    pub fn between(code: &'static str, first: Span, second: Span) -> Self {
        let mut lines = [first, second].map(|span| (span.file, span.line));
        lines.sort_unstable();
        Self { code, lines }
    }
}

impl Findings {
    /// Counts `lanes` among those that make a mistake. `word` is called only the first time that it is made.
    pub fn add(
        &mut self,
        mistake: Mistake,
        warp: WarpId,
        lanes: LaneMask,
        word: impl FnOnce() -> Diagnostic,
    ) {
        if !self.reported.contains(&mistake) {
            if !self.open.contains_key(&mistake) {
                self.fresh.push((mistake, warp));
            }
            let first = || Finding { diagnostic: word(), threads: FxHashMap::default() };
            *self.open.entry(mistake).or_insert_with(first).threads.entry(warp).or_default() |= lanes;
        }
    }

    /// A mistake that has been made for the first time, with the warp's number and its lanes at fault.
    #[inline]
    pub fn take_fresh(&mut self) -> Option<(&Diagnostic, u32, LaneMask)> {
        let (mistake, warp) = self.fresh.pop()?;
        let finding = &self.open[&mistake];
        Some((&finding.diagnostic, warp.1, finding.threads[&warp]))
    }

    pub fn add_note(&mut self, note: Diagnostic) {
        self.notes.push(note);
    }

    pub fn take(&mut self) -> Vec<Diagnostic> {
        let open = std::mem::take(&mut self.open);
        self.fresh.clear();
        self.reported.extend(open.keys());
        // A read that comes too early finds nothing there, but its cause is the race.
        let is_racing =
            |line| self.reported.iter().any(|race| race.code == "race" && race.lines.contains(&line));
        let causes = open
            .into_iter()
            .filter(|(mistake, _)| mistake.code != "uninitialized" || !is_racing(mistake.lines[0]));
        causes.map(|(_, finding)| finding.counted()).chain(self.notes.drain(..)).collect()
    }
}

impl Finding {
    fn counted(mut self) -> Diagnostic {
        let threads: u64 = self.threads.values().map(|lanes| u64::from(lanes.count())).sum();
        if let (Some(label), 2..) = (&mut self.diagnostic.label, threads) {
            *label += &format!("; {threads} threads do this");
        }
        self.diagnostic
    }
}
