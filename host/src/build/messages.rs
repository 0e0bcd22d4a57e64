//! The host compiler's and the linker's messages, as our diagnostics.
//!
//! They describe rewritten code, so they are moved back to the user's columns, and those about our rewriting
//! or about CUDA are reworded. Warnings are dropped: they would come and go with the cache.

use std::process::Output;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::interface::Interface;
use minicuda_compiler::source::Span;

use super::explain::{explain_error, explain_kernel_call, explain_undefined, tidy};
use crate::os;
use crate::places::Places;
use crate::rewrite::{Rewritten, Unit, marker};

const MAX_ERRORS: usize = 20;
const MAX_NOTES: usize = 3;

/// The errors in `output`, apart from missing return values. `code` is what was compiled.
pub(super) fn translate(
    output: &Output,
    code: Option<&Rewritten>,
    interface: &Interface,
    places: &mut Places,
) -> Vec<Diagnostic> {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let messages = read_messages(&stderr);
    let mut translator = Translator { code, unit: None, interface, places };
    let mut errors: Vec<Diagnostic> = Vec::new();
    for error in messages.iter().filter_map(|message| translator.translate(message)).take(MAX_ERRORS) {
        // After a malformed launch, whatever else is said of its line is an echo.
        let is_echo = |seen: &Diagnostic| {
            let is_same_line = (seen.span.file, seen.span.line) == (error.span.file, error.span.line);
            (seen.message == error.message && seen.span == error.span)
                || (seen.code == "bad-launch" && is_same_line)
        };
        if !errors.iter().any(is_echo) {
            errors.push(error);
        }
    }
    if errors.is_empty() && !output.status.success() && !messages.iter().any(Message::lacks_return_value) {
        errors.push(failure(output));
    }
    errors
}

/// For a failure that we cannot put in our own words.
pub(super) fn failure(output: &Output) -> Diagnostic {
    let message =
        format!("the host compiler failed ({})\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    Diagnostic::error("host-build", Span::NOWHERE, message.trim_end())
}

pub(super) fn mentions_missing_return(output: &Output) -> bool {
    read_messages(&String::from_utf8_lossy(&output.stderr)).iter().any(Message::lacks_return_value)
}

#[derive(Clone, Copy)]
struct Place<'a> {
    file: &'a str,
    line: u32,
    column: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Error,
    Warning,
    UndefinedSymbol,
}

struct Message<'a> {
    kind: Kind,
    place: Option<Place<'a>>,
    text: &'a str,
    /// The template instantiations that led to it, and the notes that follow it.
    notes: Vec<(Place<'a>, &'a str)>,
}

impl Message<'_> {
    fn lacks_return_value(&self) -> bool {
        ["-Wreturn-type]", "return-statement with no value", "should return a value"]
            .iter()
            .any(|phrase| self.text.contains(phrase))
    }
}

fn read_messages(stderr: &str) -> Vec<Message<'_>> {
    let (mut messages, mut context) = (Vec::<Message>::new(), Vec::new());
    // Indented lines only quote the source.
    for line in stderr.lines().filter(|line| !line.starts_with(' ')) {
        let split = |word| line.split_once(word).map(|(place, text)| (read_place(place), text));
        let mut add = |kind, place, text| {
            messages.push(Message { kind, place, text, notes: std::mem::take(&mut context) })
        };
        if let Some((place, symbol)) = line.split_once("undefined reference to ") {
            let place = place.trim_end_matches(' ').trim_end_matches(": warning:").trim_end_matches(':');
            add(Kind::UndefinedSymbol, read_linker_place(place), symbol.trim_matches(['`', '\'']));
        } else if let Some((place @ Some(_), text)) = split(": fatal error: ").or_else(|| split(": error: "))
        {
            add(Kind::Error, place, text);
        } else if let Some((place, text)) = split(": warning: ") {
            add(Kind::Warning, place, text);
        } else if let Some((Some(place), _)) = split(":   required from ") {
            context.push((place, "needed here"));
        } else if let (Some((Some(place), text)), Some(last)) = (split(": note: "), messages.last_mut()) {
            last.notes.push((place, text.trim_start()));
        }
    }
    messages
}

/// `FILE:LINE:COLUMN` or `FILE:LINE`.
fn read_place(text: &str) -> Option<Place<'_>> {
    let (rest, last) = text.rsplit_once(':')?;
    let last: u32 = last.parse().ok()?;
    Some(match rest.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?))) {
        Some((file, line)) => Place { file, line, column: Some(last as usize) },
        None => Place { file: rest, line: last, column: None },
    })
}

/// `ld: FILE:LINE:(.text+0x1f)`, in which the first and last parts are optional.
fn read_linker_place(text: &str) -> Option<Place<'_>> {
    let text = text.split_once("ld: ").map_or(text, |(_, rest)| rest);
    read_place(text.rsplit_once(":(").map_or(text, |(place, _)| place))
}

struct Translator<'a> {
    code: Option<&'a Rewritten>,
    /// The tokens of `code`, once a message needs them.
    unit: Option<Unit<'a>>,
    interface: &'a Interface,
    places: &'a mut Places,
}

impl<'a> Translator<'a> {
    fn translate(&mut self, message: &Message) -> Option<Diagnostic> {
        let in_launch = message
            .place
            .zip(self.code)
            .is_some_and(|(place, code)| code.launch_lines.contains(&(place.file.to_owned(), place.line)));
        match message.kind {
            _ if message.lacks_return_value() => None,
            Kind::Error => Some(self.translate_error(message, in_launch)),
            Kind::Warning if message.text.contains(marker::KERNEL_CALL) && !in_launch => {
                Some(explain_kernel_call(message.text, self.span(message.place?)))
            }
            // In code that we load, the runtime's functions are left for the loader to find.
            Kind::UndefinedSymbol if !os::exports(message.text) => {
                let span = message
                    .place
                    .map_or(Span::NOWHERE, |place| self.places.linker_line(place.file, place.line));
                Some(explain_undefined(message.text, span))
            }
            _ => None,
        }
    }

    fn translate_error(&mut self, message: &Message, in_launch: bool) -> Diagnostic {
        let mut notes: Vec<_> = message.notes.iter().filter(|(place, _)| self.is_users(place)).collect();
        // An error inside a library template is the fault of the user's line that instantiated it.
        let place = match message.place {
            Some(place) if self.is_users(&place) || notes.is_empty() => Some(place),
            _ => Some(notes.remove(0).0),
        };
        let span = place.map_or(Span::NOWHERE, |place| self.span(place));
        let all_notes: Vec<_> = message.notes.iter().map(|(_, note)| *note).collect();
        let text = all_notes.iter().find(|note| note.contains(marker::CONFIGURE)).unwrap_or(&message.text);
        let mut error = explain_error(text, &all_notes, span, in_launch, self.interface);
        let related = notes.into_iter().map(|(place, text)| (self.span(*place), tidy(text)));
        // A note on the error's own line would only spell out the rewritten code.
        error
            .related
            .extend(related.filter(|(at, _)| (at.file, at.line) != (span.file, span.line)).take(MAX_NOTES));
        error
    }

    fn is_users(&mut self, place: &Place) -> bool {
        !self.unit().is_some_and(|unit| unit.is_system_file(place.file))
    }

    /// Columns shift in preprocessing and rewriting, so look for the same token in the user's line.
    fn span(&mut self, Place { file, line, column }: Place) -> Span {
        let token = column.zip(self.unit()).and_then(|(column, unit)| {
            let at = unit.token_at(file, line, column.saturating_sub(1))?;
            // A call's place is its `(`, but its name says more.
            let at = if unit.text(at) == "(" && at > 0 && unit.place(at - 1) == (file, line) {
                at - 1
            } else {
                at
            };
            let earlier = (0..at).rev().take_while(|&earlier| unit.place(earlier) == (file, line));
            Some((unit.text(at), earlier.filter(|&earlier| unit.text(earlier) == unit.text(at)).count()))
        });
        match token {
            Some((word, nth)) => self.places.word(file, line, word, nth),
            None => self.places.line(file, line),
        }
    }

    fn unit(&mut self) -> Option<&Unit<'a>> {
        let code = self.code?;
        Some(self.unit.get_or_insert_with(|| Unit::new(&code.text)))
    }
}
