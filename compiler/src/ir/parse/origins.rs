//! The way back from IR text to the CUDA source: `.file` lines, `#` fields and quoted source lines.
//!
//! The quoted lines are gathered into a text for each file, blank where nothing is quoted, so that a report
//! about a parsed module still shows its source line.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::line::{Line, Result, Token, error};
use crate::diagnostic::Diagnostic;
use crate::ir::{Loc, Location, Module, Unroll};
use crate::source::{FileId, SourceFile, Span};

/// How many blank lines may be made up in all, so that a wild line number costs no memory.
const MAX_BLANK_LINES: u32 = 1 << 24;

#[derive(Default)]
pub struct Origins<'t> {
    files: FxHashMap<u32, FileId>,
    fields: Vec<(Loc, Line<'t>)>,
    /// The library calls, by place, name and number. The lines of one call share its location.
    calls: FxHashMap<(Vec<Span>, String, u32), Loc>,
    /// By file number and line.
    quoted: BTreeMap<(u32, u32), &'t str>,
}

impl<'t> Origins<'t> {
    /// `.file NUMBER "NAME" [builtin]`
    pub fn declare_file(&mut self, line: &mut Line, module: &mut Module) -> Result<()> {
        let number = line.attribute(".file")?;
        let file = SourceFile { name: line.symbol()?.0, text: None, builtin: line.eat("builtin") };
        match self.files.insert(number, module.sources.push(file)) {
            Some(_) => Err(error(line.span, format!("file {number} is declared twice"))),
            None => Ok(()),
        }
    }

    pub fn note_location(&mut self, loc: Loc, field: Option<Line<'t>>) {
        self.fields.extend(field.map(|field| (loc, field)));
    }

    /// Keeps a comment of the form `// PLACE | TEXT`.
    pub fn note_comment(&mut self, comment: &'t str) {
        if let Some((before, text)) = comment.split_once(" | ")
            && let Some(place) = place(before.trim())
        {
            self.quoted.insert(place, text);
        }
    }

    pub fn apply(mut self, module: &mut Module) -> Vec<Diagnostic> {
        self.restore_texts(module);
        let fields = std::mem::take(&mut self.fields).into_iter();
        fields.filter_map(|(loc, mut field)| Some(*self.locate(module, loc, &mut field).err()?)).collect()
    }

    /// `#SPAN (< SPAN)* [in NAME [NUMBER]] [unroll [COUNT]]`
    fn locate(&mut self, module: &mut Module, loc: Loc, field: &mut Line) -> Result<()> {
        let chain = field.take(Token::Location, "a location")?.text;
        let spans: Option<Vec<_>> = chain[1..].split('<').map(|text| self.span(text.trim())).collect();
        let Some([span, callers @ ..]) = spans.as_deref() else {
            let message =
                "a location is `#LINE:COLUMN+LENGTH`, in file 0 or after another `.file`'s `NUMBER/`";
            return Err(error(field.span, message));
        };
        let add_caller = |inlined_at, &span| Some(module.locations.push(Location::new(span, inlined_at)));
        let inlined_at = callers.iter().rev().fold(None, add_caller);
        module.locations[loc] = Location::new(*span, inlined_at);
        if field.eat("in") {
            self.join_call(module, loc, field)?;
        }
        if field.eat("unroll") {
            module.locations[loc].unroll = Some(count(field)?.map_or(Unroll::Fully, Unroll::By));
        }
        field.expect_end()
    }

    /// Leads the chain of `loc` through the library call that `field` names next.
    fn join_call(&mut self, module: &mut Module, mut loc: Loc, field: &mut Line) -> Result<()> {
        let ((name, span), number) = (field.symbol()?, count(field)?.unwrap_or(1));
        let message = "only code inlined from a `builtin` file is `in` a function";
        let own = module.library_entry(loc).ok_or_else(|| error(span, message))?;
        module.locations[own].callee = Some(name.as_str().into());
        let shared = *self.calls.entry((module.inlining_chain(own).collect(), name, number)).or_insert(own);
        while let Some(caller) = module.locations[loc].inlined_at.filter(|&caller| caller != own) {
            loc = caller;
        }
        module.locations[loc].inlined_at = Some(shared);
        Ok(())
    }

    fn restore_texts(&self, module: &mut Module) {
        let mut texts: FxHashMap<FileId, (String, u32)> = FxHashMap::default();
        let mut budget = MAX_BLANK_LINES;
        for (&(number, line), quoted) in &self.quoted {
            let Some(&file) = self.files.get(&number) else { continue };
            let (text, last_line) = texts.entry(file).or_default();
            if let Some(blank) = line.checked_sub(*last_line + 1).filter(|&blank| blank <= budget) {
                *text += &format!("{}{quoted}\n", "\n".repeat(blank as usize));
                (*last_line, budget) = (line, budget - blank);
            }
        }
        texts.into_iter().for_each(|(file, (text, _))| module.sources[file].text = Some(text.into()));
    }

    /// `PLACE:COLUMN+LENGTH`, or `0` for nowhere.
    fn span(&self, text: &str) -> Option<Span> {
        if text == "0" {
            return Some(Span::NOWHERE);
        }
        let (before, after) = text.split_once(':')?;
        let ((file, line), (column, len)) = (place(before)?, after.split_once('+')?);
        Some(Span {
            file: *self.files.get(&file)?,
            line,
            column: column.parse().ok()?,
            len: len.parse().ok()?,
        })
    }
}

/// The number that comes next, if one does.
fn count(field: &mut Line) -> Result<Option<u32>> {
    let is_number = field.peek(0).starts_with(|c: char| c.is_ascii_digit());
    let read = |word: &str| word.parse().ok().filter(|&count| count > 0);
    is_number.then(|| field.word_as("a positive number in range", read)).transpose()
}

/// `[FILE/]LINE`
fn place(text: &str) -> Option<(u32, u32)> {
    let (file, line) = text.split_once('/').unwrap_or(("0", text));
    Some((file.parse().ok()?, line.parse().ok()?))
}
