//! Source files and places in them.
//!
//! A [`Span`] is a line and a column rather than a byte offset, so it still means something when the text is
//! not at hand: in IR read back from a file, or in a message from the host compiler.

use std::sync::Arc;

use crate::entity;
use crate::entity::Table;

entity!(pub struct FileId = "file");

/// A run of characters. Lines and columns start at 1 and count characters; line 0 means "nowhere".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    pub len: u32,
}

impl Default for Span {
    fn default() -> Self {
        Span::NOWHERE
    }
}

impl Span {
    pub const NOWHERE: Span = Span { file: FileId(0), line: 0, column: 0, len: 0 };

    pub(crate) fn is_nowhere(self) -> bool {
        self.line == 0
    }

    /// From the start of `self` to the end of `last`, or just `self` if they are not on one line.
    pub fn to(self, last: Span) -> Span {
        let follows = (self.file, self.line) == (last.file, last.line) && self.column <= last.column;
        if follows { Span { len: self.len.max(last.column - self.column + last.len), ..self } } else { self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SourceFile {
    /// The path as the user or the `#include` spelt it.
    pub name: String,
    /// Decoded to UTF-8 with `\n` line ends; `None` when only the name is known.
    pub text: Option<Arc<str>>,
    /// One of our own headers. Reports point at the user's call instead of into these.
    pub builtin: bool,
}

impl SourceFile {
    pub fn line(&self, line: u32) -> Option<&str> {
        self.text.as_deref()?.lines().nth(line.checked_sub(1)? as usize)
    }

    /// The lines to quote above the instructions of a listing. Hand-written IR has none: it is its own source.
    pub(crate) fn quotable_lines(&self) -> Vec<&str> {
        let text = self.text.as_deref().filter(|_| !self.name.ends_with(".simt"));
        text.unwrap_or_default().lines().collect()
    }
}

/// Every file that a compilation read.
pub type Sources = Table<FileId, SourceFile>;
