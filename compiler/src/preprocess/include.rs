//! `#include`: finding headers and opening files.
//!
//! | The header | What happens |
//! | --- | --- |
//! | is in quotes and beside the including file | it is read |
//! | belongs to CUDA's runtime | nothing: the prelude has its device side |
//! | belongs to a CUDA library that we lack | an error names the library |
//! | is in an `-I` folder | it is read |
//! | is a system header, or any other in `<>` | nothing: it is the host compiler's business |
//! | is any other in quotes | an error says where we looked |

use std::io::ErrorKind::{FileTooLarge, PermissionDenied, Unsupported};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::input::OpenFile;
use super::{Preprocessor, headers, predefined, spell, unquote, weight};
use crate::diagnostic::Diagnostic;
use crate::entity::Table;
use crate::files::check_size;
use crate::lex::{Lexeme, MAX_TOKENS, Token, TokenKind, decode, explain_stray, lex_at_most};
use crate::source::{FileId, SourceFile, Sources, Span};

const MAX_INCLUDE_DEPTH: usize = 200;
/// Looking for a header takes as long as reading this many tokens.
const SEARCH_COST: usize = 50;
/// How the names of our own headers begin, in messages.
const BUILTIN_ROOT: &str = "<minicuda>/";
pub(crate) const EPILOGUE: &str = "<epilogue>";
const SYSTEM_DIRS: [&str; 2] = ["/usr/include", "/usr/local/include"];

/// Every file that has been read. Each is lexed once, however often it is included.
#[derive(Default)]
pub(super) struct Files {
    pub sources: Sources,
    lexemes: Table<FileId, Rc<Vec<Lexeme>>>,
    by_path: FxHashMap<String, FileId>,
    by_text: FxHashMap<Arc<str>, FileId>,
    /// The first file with the same text, since one file has many paths.
    originals: Table<FileId, FileId>,
    /// The originals that said `#pragma once`.
    once: FxHashSet<FileId>,
    /// How much the loader has given.
    bytes: usize,
}

impl Files {
    pub fn is_builtin(&self, file: FileId) -> bool {
        self.sources[file].builtin
    }

    pub fn mark_once(&mut self, file: FileId) {
        self.once.insert(self.originals[file]);
    }

    fn add(&mut self, name: &str, text: &str, builtin: bool) -> FileId {
        let text: Arc<str> = text.into();
        let file = self.sources.push(SourceFile { name: name.to_owned(), text: Some(text.clone()), builtin });
        // One more than fits, so that opening it is refused.
        self.lexemes.push(Rc::new(lex_at_most(&text, file, MAX_TOKENS + 1)));
        self.originals.push(*self.by_text.entry(text).or_insert(file));
        self.by_path.insert(normalize(name), file);
        file
    }

    /// One of our own headers, by its path in the `stdlib` crate.
    fn builtin(&mut self, path: &str) -> Option<FileId> {
        let header = minicuda_stdlib::header(&normalize(path))?;
        let name = format!("{BUILTIN_ROOT}{}", header.path);
        Some(self.by_path.get(&name).copied().unwrap_or_else(|| self.add(&name, header.text, true)))
    }

    /// The header of ours that answers `#include <path>`.
    fn installed(&mut self, path: &str) -> Option<FileId> {
        ["device/system", "library"].into_iter().find_map(|folder| self.builtin(&join(folder, path)))
    }
}

pub(super) struct HeaderName {
    path: String,
    quoted: bool,
}

/// `"path"` or `<path>`. Windows programs write `..\common\book.h`.
pub(super) fn header_name(tokens: &[Token]) -> Option<HeaderName> {
    let (first, rest) = tokens.split_first()?;
    let path = match unquote(first) {
        Some(path) => path.to_owned(),
        None if first.is("<") => spell(&rest[..rest.iter().position(|token| token.is(">"))?]),
        None => return None,
    };
    let path = path.replace("\\\\", "/").replace('\\', "/");
    (!path.is_empty()).then(|| HeaderName { path, quoted: !first.is("<") })
}

enum Found {
    File(FileId),
    /// It exists, but device code needs nothing from it.
    HostOnly,
    Unsupported(&'static str),
    Unreadable(String, std::io::Error),
    Nowhere,
}

impl Preprocessor<'_> {
    /// The tokens of the prelude, the library and the program, in that order.
    pub(super) fn read_program(&mut self, path: &str, epilogue: &str) -> Vec<Token> {
        let main = match self.load(path) {
            Ok(main) => main,
            Err(error) => {
                self.files.sources.push(SourceFile { name: path.to_owned(), text: None, builtin: false });
                self.give_up(unreadable(path, &error, Span::NOWHERE));
                return Vec::new();
            }
        };
        self.open_text("target", &predefined::target_text(self.options));
        let mut tokens = self.run();
        let macros = self.macros.clone();
        if !epilogue.is_empty() {
            let epilogue = self.files.add(EPILOGUE, epilogue, false);
            self.open_file(epilogue, Span::NOWHERE);
        }
        self.open_file(main, Span { file: main, line: 1, column: 1, len: 0 });
        self.open_text("command line", &predefined::command_line_text(self.options));
        let program = self.run();
        tokens.extend(self.read_library_for(&program, macros));
        tokens.extend(program);
        tokens
    }

    fn open_text(&mut self, name: &str, text: &str) {
        let file = self.files.add(&format!("{BUILTIN_ROOT}{name}"), text, true);
        self.open_file(file, Span::NOWHERE);
    }

    pub(super) fn read_builtin(&mut self, path: &str) -> Vec<Token> {
        let file = self.files.builtin(path).expect("the library has all its parts");
        self.open_file(file, Span::NOWHERE);
        self.run()
    }

    pub(super) fn include(&mut self, directive: &Token, rest: &[Token]) {
        let Some(name) = header_name(rest).or_else(|| header_name(&self.expand_line(rest))) else {
            let error =
                Diagnostic::error("invalid-directive", directive.span, "`#include` needs a file name");
            let error = error.with_help("write `#include <name.h>` or `#include \"name.h\"`");
            let stray = rest.iter().find(|token| token.kind == TokenKind::Stray);
            return self.report(stray.map_or(error, explain_stray));
        };
        let span = rest[0].span.to(rest[rest.len() - 1].span);
        self.spend(SEARCH_COST, span);
        match self.find(&name, directive.is("include_next")) {
            Found::File(file) => self.open_file(file, span),
            Found::Unsupported(library) => self.report(headers::unsupported(&name.path, library, span)),
            Found::Unreadable(path, error) => self.give_up(unreadable(&path, &error, span)),
            Found::Nowhere if name.quoted => self.give_up(self.not_found(&name, span)),
            Found::HostOnly | Found::Nowhere => {}
        }
    }

    pub(super) fn header_exists(&mut self, name: &HeaderName, span: Span) -> bool {
        self.spend(SEARCH_COST, span);
        matches!(self.find(name, false), Found::File(_) | Found::HostOnly)
    }

    fn open_file(&mut self, file: FileId, span: Span) {
        if self.files.once.contains(&self.files.originals[file]) {
            return;
        }
        if self.open.len() > MAX_INCLUDE_DEPTH {
            let message =
                format!("`{}` is included {MAX_INCLUDE_DEPTH} levels deep", self.files.sources[file].name);
            let help = "headers that include each other need `#pragma once` on their first line";
            return self.give_up(Diagnostic::error("include-depth", span, message).with_help(help));
        }
        let lexemes = Rc::clone(&self.files.lexemes[file]);
        self.spend(lexemes.iter().map(|lexeme| weight(&lexeme.token)).sum(), span);
        self.open.push(OpenFile::new(file, lexemes));
    }

    /// `next` is for `#include_next`, which must not find the including file again.
    fn find(&mut self, name: &HeaderName, next: bool) -> Found {
        let (path, includer) = (name.path.as_str(), self.current_file().file);
        let includer_name = self.files.sources[includer].name.clone();
        if let Some(includer) = includer_name.strip_prefix(BUILTIN_ROOT) {
            let beside = if name.quoted { self.files.builtin(&join(folder(includer), path)) } else { None };
            return beside.or_else(|| self.files.installed(path)).map_or(Found::HostOnly, Found::File);
        }
        if name.quoted
            && !next
            && let Some(found) = self.try_path(join(folder(&includer_name), path))
        {
            return found;
        }
        // These come before `-I`, because Makefiles point it at the real toolkit's headers.
        if let Some(file) = self.files.installed(path) {
            return Found::File(file);
        } else if headers::is_cuda_runtime(path) {
            return Found::HostOnly;
        } else if let Some(library) = headers::missing_library(path) {
            return Found::Unsupported(library);
        }
        for dir in
            self.options.include_dirs.iter().filter(|dir| !SYSTEM_DIRS.contains(&normalize(dir).as_str()))
        {
            match self.try_path(join(dir, path)) {
                Some(Found::File(file)) if next && self.open.iter().any(|open| open.file == file) => {}
                Some(found) => return found,
                None => {}
            }
        }
        let is_on_host = || SYSTEM_DIRS.iter().any(|dir| self.loader.read(&join(dir, path)).is_ok());
        if headers::is_system(path) || is_on_host() { Found::HostOnly } else { Found::Nowhere }
    }

    fn try_path(&mut self, path: String) -> Option<Found> {
        match self.load(&path) {
            Ok(file) => Some(Found::File(file)),
            Err(error) => {
                let exists = matches!(error.kind(), PermissionDenied | FileTooLarge | Unsupported);
                exists.then_some(Found::Unreadable(path, error))
            }
        }
    }

    fn load(&mut self, path: &str) -> std::io::Result<FileId> {
        if let Some(&file) = self.files.by_path.get(&normalize(path)) {
            return Ok(file);
        }
        let bytes = self.loader.read(path)?;
        self.files.bytes += bytes.len();
        check_size(self.files.bytes)?;
        Ok(self.files.add(path, &decode(&bytes), false))
    }

    fn not_found(&self, name: &HeaderName, span: Span) -> Diagnostic {
        let beside = folder(&self.files.sources[span.file].name);
        let mut dirs = vec![if beside.is_empty() { "." } else { beside }];
        dirs.extend(self.options.include_dirs.iter().map(String::as_str));
        Diagnostic::error("missing-header", span, format!("cannot find the header `{}`", name.path))
            .with_label(format!("not in `{}`", dirs.join("` or `")))
            .with_help("check the spelling, or name its folder with `-I FOLDER`")
    }
}

fn unreadable(path: &str, error: &std::io::Error, span: Span) -> Diagnostic {
    Diagnostic::error("unreadable-file", span, format!("cannot read `{path}`: {error}"))
}

/// The path up to and including its last slash.
fn folder(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

fn join(dir: &str, path: &str) -> String {
    if dir.is_empty() || path.starts_with('/') {
        path.to_owned()
    } else {
        format!("{}/{path}", dir.trim_end_matches('/'))
    }
}

/// Removes `.`, doubled slashes and each `folder/..`.
fn normalize(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}
