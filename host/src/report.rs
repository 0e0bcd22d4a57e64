//! Diagnostics on standard error: drawn over the source for people, or one line of JSON each for tools.

use std::io::{IsTerminal, Write};
use std::ops::Range;

use ariadne::{Color, Config, Fmt, Label, Report, ReportKind};
use clap::ValueEnum;
use minicuda_compiler::diagnostic::{Diagnostic, Severity};
use minicuda_compiler::source::{Sources, Span};

/// A command failed, and has already said why.
pub struct Reported;

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
}

impl Format {
    pub fn report(self, diagnostic: &Diagnostic, sources: &Sources) {
        let mut stderr = std::io::stderr();
        let text = match self {
            Format::Human => draw(diagnostic, sources, stderr.is_terminal() && allows_color()),
            Format::Json => json(diagnostic, sources),
        };
        // One write, so that threads do not interleave. If it fails there is nowhere left to say so.
        let _ = stderr.write_all(text.as_bytes());
    }

    /// Fails if any of them is an error.
    pub fn report_all(self, diagnostics: &[Diagnostic], sources: &Sources) -> Result<(), Reported> {
        diagnostics.iter().for_each(|diagnostic| self.report(diagnostic, sources));
        if diagnostics.iter().any(Diagnostic::is_error) { Err(Reported) } else { Ok(()) }
    }

    /// Reports an error that has no place in the source.
    pub fn fail(self, error: &Diagnostic) -> Reported {
        self.report(error, &Sources::new());
        Reported
    }
}

pub fn allows_color() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

struct Place<'a> {
    file: &'a str,
    line: u32,
    column: u32,
}

fn place(span: Span, sources: &Sources) -> Option<Place<'_>> {
    let file = sources.get(span.file).filter(|_| span.line > 0)?;
    Some(Place { file: &file.name, line: span.line, column: span.column })
}

fn json(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let located = |span, message: &str| {
        let place = place(span, sources);
        let (file, line, column) = place
            .map_or((None, None, None), |place| (Some(place.file), Some(place.line), Some(place.column)));
        serde_json::json!({ "message": message, "file": file, "line": line, "column": column })
    };
    let mut object = located(diagnostic.span, &diagnostic.message);
    object["severity"] = diagnostic.severity.to_string().into();
    object["code"] = diagnostic.code.into();
    object["label"] = diagnostic.label.clone().into();
    object["help"] = diagnostic.help.clone().into();
    object["related"] = diagnostic.related.iter().map(|(span, message)| located(*span, message)).collect();
    format!("{object}\n")
}

pub fn draw(diagnostic: &Diagnostic, sources: &Sources, color: bool) -> String {
    let tint = match diagnostic.severity {
        Severity::Error => Color::Red,
        Severity::Warning => Color::Yellow,
        Severity::Note => Color::Cyan,
    };
    let title = format!("{}[{}]", diagnostic.severity, diagnostic.code);
    let title = if color { title.fg(tint).to_string() } else { title };
    let mut text = format!("{title}: {}\n", diagnostic.message);

    let excerpt = excerpt(diagnostic, sources, tint, color);
    // What has no text to point into is still named.
    let is_drawn = |span| excerpt.is_some() && characters(span, sources).is_some();
    text += excerpt.as_deref().unwrap_or("");
    let label = (diagnostic.span, diagnostic.label.clone().unwrap_or_default());
    for (span, message) in
        [&label].into_iter().chain(&diagnostic.related).filter(|(span, _)| !is_drawn(*span))
    {
        match place(*span, sources) {
            Some(Place { file, line, column }) => {
                text += format!("  --> {file}:{line}:{column}  {message}").trim_end()
            }
            None if message.is_empty() => continue,
            None => text += &format!("  {message}"),
        }
        text.push('\n');
    }
    if let (None, Some(help)) = (&excerpt, &diagnostic.help) {
        text += &format!("  Help: {help}\n");
    }
    text
}

/// The source lines with their labels and the help, in a frame headed by `FILE:LINE:COLUMN`.
fn excerpt(diagnostic: &Diagnostic, sources: &Sources, tint: Color, color: bool) -> Option<String> {
    let main = characters(diagnostic.span, sources)?;
    let mut report = Report::build(ReportKind::Error, main).with_config(Config::new().with_color(color));
    let related = diagnostic.related.iter().map(|(span, message)| (*span, Color::Blue, message.as_str()));
    let mut labels = vec![(diagnostic.span, tint, diagnostic.label.as_deref().unwrap_or("here"))];
    labels.extend(related);
    // In this order, each file gets one frame.
    labels.sort_by_key(|&(span, ..)| (span.file != diagnostic.span.file, span));
    for &(span, tint, message) in &labels {
        let label = characters(span, sources).map(Label::new);
        report.add_labels(label.map(|label| label.with_color(tint).with_message(message)));
    }
    report.with_helps(&diagnostic.help);

    let files = labels.iter().filter_map(|(span, ..)| sources.get(span.file));
    // ariadne breaks lines at more characters than C++ does.
    let is_other_break = |c| matches!(c, '\x0b' | '\x0c' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let texts =
        files.filter_map(|file| Some((file.name.clone(), file.text.as_ref()?.replace(is_other_break, " "))));
    let mut drawn = Vec::new();
    report.finish().write(ariadne::sources(texts), &mut drawn).ok()?;
    // Its first line is a title, which `draw` writes in our own form.
    Some(String::from_utf8_lossy(&drawn).split_once('\n')?.1.into())
}

/// A span as ariadne wants it: the file's name, and character offsets from the file's start.
fn characters(span: Span, sources: &Sources) -> Option<(String, Range<usize>)> {
    const LONGEST_DRAWN_LINE: usize = 1000;
    let file = sources.get(span.file)?;
    let width = Some(file.line(span.line)?.chars().count()).filter(|&width| width <= LONGEST_DRAWN_LINE)?;
    let earlier = file.text.as_ref()?.split_inclusive('\n').take(span.line as usize - 1);
    let line_start: usize = earlier.map(|line| line.chars().count()).sum();
    let start = (span.column as usize).saturating_sub(1).min(width);
    let end = (start + span.len as usize).min(width).max(start + 1);
    Some((file.name.clone(), line_start + start..line_start + end))
}
