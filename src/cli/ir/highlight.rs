//! Colour for the listings. They are alike enough for one small lexer to serve them all.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use logos::Logos;

const COMMENT: Style = Style::new().dimmed();
const HEADING: Style = Style::new().bold();
const OPERATION: Style = AnsiColor::Blue.on_default().bold();
const NAME: Style = AnsiColor::Cyan.on_default();
const LITERAL: Style = AnsiColor::Magenta.on_default();
const LABEL: Style = AnsiColor::Yellow.on_default();
const ADDED: Style = AnsiColor::Green.on_default();
const REMOVED: Style = AnsiColor::Red.on_default();

#[derive(Clone, Copy, PartialEq, Logos)]
enum Piece {
    #[regex(r"//|#[0-9]")]
    Comment,
    #[regex(r"[%$&][A-Za-z0-9_.$]+")]
    Name,
    #[regex(r#"-?[0-9][0-9A-Za-z_.]*|"([^"\\]|\\.)*""#)]
    Literal,
    #[regex(r"(bb|L)[0-9]+", priority = 5)]
    Label,
    #[regex(r"[.A-Za-z_][A-Za-z0-9_.]*")]
    Word,
    #[token("=")]
    Equals,
}

/// IR, PTX, machine code, a syntax tree or a graph.
pub fn listing(text: &str) -> String {
    text.lines().map(|line| instruction(line) + "\n").collect()
}

pub fn tokens(text: &str) -> String {
    let line = |line: &str| {
        let kinds = [(" ident ", NAME), (" punct ", Style::new()), (" pragma ", LABEL)];
        let literals = [" number ", " str ", " char "].map(|kind| (kind, LITERAL));
        let found = kinds
            .into_iter()
            .chain(literals)
            .filter_map(|(kind, style)| Some((line.find(kind)? + kind.len(), style)));
        let (end, style) = found.min_by_key(|&(end, _)| end).unwrap_or_default();
        paint(&line[..end], COMMENT) + &paint(&line[end..], style) + "\n"
    };
    text.lines().map(line).collect()
}

pub fn diff(text: &str) -> String {
    let style = |line: &str| match line.as_bytes() {
        [b'-', b'-', b'-', ..] | [b'+', b'+', b'+', ..] => HEADING,
        [b'+', ..] => ADDED,
        [b'-', ..] => REMOVED,
        [b'@', ..] => NAME,
        _ => Style::new(),
    };
    text.lines().map(|line| paint(line, style(line)) + "\n").collect()
}

/// The operation is the first word after the `=`, or else the first of all.
fn instruction(line: &str) -> String {
    let pieces: Vec<_> = Piece::lexer(line).spanned().map(|(piece, range)| (piece.ok(), range)).collect();
    let comment = pieces.iter().position(|(piece, _)| *piece == Some(Piece::Comment));
    let (code, rest) = pieces.split_at(comment.unwrap_or(pieces.len()));
    let equals = code.iter().position(|(piece, _)| *piece == Some(Piece::Equals)).unwrap_or(0);
    let operation = (equals..code.len()).find(|&index| code[index].0 == Some(Piece::Word));
    let mut text = String::new();
    for (index, (piece, range)) in code.iter().enumerate() {
        let style = match piece {
            Some(Piece::Word) if operation == Some(index) => OPERATION,
            Some(Piece::Name) => NAME,
            Some(Piece::Literal) => LITERAL,
            Some(Piece::Label) => LABEL,
            _ => Style::new(),
        };
        let _ = write!(text, "{style}{}{style:#}", &line[range.clone()]);
    }
    let remark = rest.first().map_or("", |(_, range)| &line[range.start..]);
    let varies = remark.starts_with("// varying") || remark.starts_with("// may diverge");
    text + &paint(remark, if varies { REMOVED } else { COMMENT })
}

fn paint(text: &str, style: Style) -> String {
    if text.is_empty() { String::new() } else { format!("{style}{text}{style:#}") }
}
