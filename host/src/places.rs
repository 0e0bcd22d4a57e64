//! From the host compiler's file names and line numbers to spans.

use std::path::{Component, Path};

use minicuda_compiler::files::read_file;
use minicuda_compiler::lex::{decode, lex};
use minicuda_compiler::source::{FileId, SourceFile, Sources, Span};

/// The device compiler's sources, plus any file that only the host compiler read and a message points into.
pub(crate) struct Places {
    pub sources: Sources,
}

impl Places {
    /// The span of the `nth` token that reads `word` on a line, or else of the whole line.
    pub fn word(&mut self, file: &str, line: u32, word: &str, nth: usize) -> Span {
        let file = self.file(file);
        let tokens = lex(self.sources[file].line(line).unwrap_or(""), file);
        let found = tokens.iter().filter(|lexeme| lexeme.token.text == word).nth(nth);
        found.map_or_else(
            || whole_line(&self.sources, file, line),
            |lexeme| Span { line, ..lexeme.token.span },
        )
    }

    pub fn line(&mut self, file: &str, line: u32) -> Span {
        let file = self.file(file);
        whole_line(&self.sources, file, line)
    }

    /// As [`Places::line`], for a name from the line tables, which puts the build's folder in front.
    pub fn linker_line(&mut self, file: &str, line: u32) -> Span {
        let folder = std::env::current_dir().unwrap_or_default();
        let as_typed = Path::new(file).strip_prefix(folder).ok().and_then(Path::to_str).unwrap_or(file);
        find_line(&self.sources, file, line).unwrap_or_else(|| self.line(as_typed, line))
    }

    fn file(&mut self, name: &str) -> FileId {
        let known =
            self.sources.iter().find(|(_, file)| !file.builtin && Path::new(&file.name) == Path::new(name));
        known.map(|(id, _)| id).unwrap_or_else(|| {
            let text = read_file(name).ok().map(|bytes| decode(&bytes).into());
            self.sources.push(SourceFile { name: name.into(), text, builtin: false })
        })
    }
}

/// A line of whichever of the user's files best fits `path`.
pub(crate) fn find_line(sources: &Sources, path: &str, line: u32) -> Option<Span> {
    let candidates = sources.iter().filter(|(_, file)| !file.builtin && same_file(path, &file.name));
    let (file, _) = candidates.max_by_key(|(_, file)| file.name.len())?;
    Some(whole_line(sources, file, line))
}

/// From the first token of a line to its last.
fn whole_line(sources: &Sources, file: FileId, line: u32) -> Span {
    let tokens = lex(sources[file].line(line).unwrap_or(""), file);
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => Span { line, ..first.token.span.to(last.token.span) },
        _ => Span { file, line, column: 1, len: 0 },
    }
}

/// Might these paths name one file? Tools differ in the folder that they start from, so only the ends count.
pub(crate) fn same_file(a: &str, b: &str) -> bool {
    fn tail(path: &str) -> impl Iterator<Item = Component<'_>> {
        Path::new(path).components().rev().take_while(|part| matches!(part, Component::Normal(_)))
    }
    tail(a).zip(tail(b)).all(|(a, b)| a == b)
}
