//! A preprocessed translation unit as tokens that know their source lines, with edits pending on them.
//!
//! A preprocessor says where its output came from in line markers such as `# 12 "kernels.cuh" 1`. Edits
//! replace tokens and leave the markers and line breaks alone.

use std::collections::{BTreeMap, HashSet};
use std::ops::{Range, RangeInclusive};

use minicuda_compiler::lex::{Lexeme, TokenKind, lex};
use minicuda_compiler::source::FileId;

pub(crate) struct Unit<'text> {
    source: &'text str,
    tokens: Vec<Token>,
    files: Vec<File>,
    /// Every name that a system header follows with `(`.
    library_functions: HashSet<&'text str>,
    /// By token.
    edits: BTreeMap<usize, Edit>,
}

#[derive(Default)]
struct Edit {
    prepended: String,
    replacement: Option<String>,
    appended: String,
}

struct Token {
    kind: TokenKind,
    range: Range<usize>,
    file: usize,
    line: u32,
    /// Of a bracket, the token that matches it.
    partner: Option<usize>,
}

struct File {
    name: String,
    is_system: bool,
}

impl<'text> Unit<'text> {
    pub fn new(source: &'text str) -> Self {
        let files = vec![File { name: String::new(), is_system: true }];
        let mut unit = Unit {
            source,
            tokens: Vec::new(),
            files,
            library_functions: HashSet::new(),
            edits: BTreeMap::new(),
        };
        // What to add to a line of the output to get its line in `file`.
        let (mut file, mut shift) = (0, 0u32);
        for lexemes in lex(source, FileId(0)).chunk_by(|a, b| a.token.span.line == b.token.span.line) {
            let output_line = lexemes[0].token.span.line;
            let line = output_line.wrapping_add(shift);
            if !lexemes[0].token.is("#") {
                for Lexeme { token, range, .. } in lexemes {
                    unit.tokens.push(Token {
                        kind: token.kind,
                        range: range.clone(),
                        file,
                        line,
                        partner: None,
                    });
                }
            } else if let Some((named, next_line)) = unit.read_marker(lexemes) {
                (file, shift) = (named, next_line.wrapping_sub(output_line + 1));
            } else {
                let range = lexemes[0].range.start..lexemes[lexemes.len() - 1].range.end;
                unit.tokens.push(Token { kind: TokenKind::Pragma, range, file, line, partner: None });
            }
        }
        unit.match_brackets();
        unit
    }

    /// Reads `# LINE "FILE" FLAGS`, in which flag 3 marks a system header.
    fn read_marker(&mut self, lexemes: &[Lexeme]) -> Option<(usize, u32)> {
        let [_, line, name, flags @ ..] = lexemes else { return None };
        let line = line.token.text.parse().ok()?;
        let name = unquote(&name.token.text)?;
        let file = self.files.iter().position(|file| file.name == name).unwrap_or_else(|| {
            let is_system = flags.iter().any(|flag| flag.token.text == "3");
            self.files.push(File { name, is_system });
            self.files.len() - 1
        });
        Some((file, line))
    }

    fn match_brackets(&mut self) {
        let mut open = Vec::new();
        for at in 0..self.len() {
            if self.text(at) == "(" && self.is_system(at) {
                self.library_functions.insert(self.before(at));
            }
            match self.text(at) {
                "(" | "[" | "{" => open.push(at),
                ")" | "]" | "}" => {
                    let Some(partner) = open.pop() else { continue };
                    self.tokens[at].partner = Some(partner);
                    self.tokens[partner].partner = Some(at);
                }
                _ => {}
            }
        }
    }

    pub fn is_system_file(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.is_system && file.name == name)
    }

    pub fn is_library_function(&self, name: &str) -> bool {
        self.library_functions.contains(name)
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The token's text before any edit; empty past the end.
    pub fn text(&self, at: usize) -> &'text str {
        self.tokens.get(at).map_or("", |token| &self.source[token.range.clone()])
    }

    pub fn before(&self, at: usize) -> &'text str {
        self.text(at.wrapping_sub(1))
    }

    pub fn is(&self, at: usize, kind: TokenKind) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == kind)
    }

    pub fn place(&self, at: usize) -> (&str, u32) {
        (&self.files[self.tokens[at].file].name, self.tokens[at].line)
    }

    pub fn is_system(&self, at: usize) -> bool {
        self.files[self.tokens[at].file].is_system
    }

    /// The token that starts at this byte of the output line that holds `file`'s `line`.
    pub fn token_at(&self, file: &str, line: u32, byte: usize) -> Option<usize> {
        (0..self.len()).filter(|&at| self.place(at) == (file, line)).find(|&at| {
            let Range { start, end } = self.tokens[at].range;
            let line_start = self.source[..start].rfind('\n').map_or(0, |newline| newline + 1);
            (start..end).contains(&(line_start + byte))
        })
    }

    /// The other bracket of a pair. Any other token is its own partner.
    pub fn partner(&self, at: usize) -> usize {
        self.tokens.get(at).and_then(|token| token.partner).unwrap_or(at)
    }

    /// The tokens from `start` on, with each bracketed group standing as just its opening bracket.
    pub fn siblings(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&at| Some(self.partner(at).max(at) + 1))
            .take_while(|&at| !matches!(self.text(at), "" | ")" | "]" | "}"))
    }

    /// The first token of the declaration or statement that contains `at`.
    pub fn declaration_start(&self, at: usize) -> usize {
        let is_boundary =
            |at| matches!(self.text(at), ";" | "{" | "}" | ":") || self.is(at, TokenKind::Pragma);
        (0..at).rev().find(|&at| is_boundary(at)).map_or(0, |boundary| boundary + 1)
    }

    pub fn is_replaced(&self, at: usize) -> bool {
        self.edits.get(&at).is_some_and(|edit| edit.replacement.is_some())
    }

    pub fn replace(&mut self, at: usize, text: impl Into<String>) {
        let edit = self.edits.entry(at).or_default();
        (edit.replacement, edit.appended) = (Some(text.into()), String::new());
    }

    pub fn erase(&mut self, tokens: RangeInclusive<usize>) {
        for at in tokens {
            self.replace(at, "\n".repeat(self.text(at).matches('\n').count()));
        }
    }

    /// Puts text in front of a token, whatever becomes of the token.
    pub fn prepend(&mut self, at: usize, text: &str) {
        self.edits.entry(at).or_default().prepended += text;
    }

    pub fn append(&mut self, at: usize, text: &str) {
        self.edits.entry(at).or_default().appended += text;
    }

    /// Replaces what is between the brace `open` and its partner. The new code goes on the brace's line.
    pub fn replace_body(&mut self, open: usize, code: &str) {
        self.erase(open..=self.partner(open));
        self.replace(open, format!("{{ {code} }}"));
    }

    pub fn edited_text(&self) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for (&at, edit) in &self.edits {
            let range = &self.tokens[at].range;
            text += &self.source[copied..range.start];
            text += &edit.prepended;
            text += edit.replacement.as_deref().unwrap_or(self.text(at));
            text += &edit.appended;
            copied = range.end;
        }
        text + &self.source[copied..]
    }
}

/// The names in the line markers of preprocessed text, which include a few such as `<built-in>` that are not files.
pub(crate) fn files_named_in(text: &[u8]) -> impl Iterator<Item = String> {
    let mut seen = HashSet::new();
    let markers =
        text.split(|&byte| byte == b'\n').filter_map(|line| str::from_utf8(line.strip_prefix(b"# ")?).ok());
    let literals = markers.filter_map(|marker| Some(&marker[marker.find('"')?..=marker.rfind('"')?]));
    literals.filter(move |&literal| seen.insert(literal)).filter_map(unquote)
}

/// Reads a file name from a line marker, where quotes and backslashes are escaped and odd bytes are in octal.
fn unquote(literal: &str) -> Option<String> {
    let mut rest = literal.strip_prefix('"')?.strip_suffix('"')?.as_bytes();
    let mut name = Vec::new();
    loop {
        let (byte, used) = match *rest {
            [] => return Some(String::from_utf8_lossy(&name).into_owned()),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        name.push(byte);
        rest = &rest[used..];
    }
}

/// Writes a file name for a line marker or a `#line`.
pub(crate) fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}
