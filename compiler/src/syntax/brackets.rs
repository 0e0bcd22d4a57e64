//! Matching brackets, and guessing which one is to blame when they do not match.

use super::token::{MAX_NESTING, Tok, UNBALANCED, too_deep};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// Sets each opening bracket's `group`.
///
/// A missing `}` shows only at the end of the file, far from the mistake. Indentation says where to look: at
/// the first `{` whose `}` stands further left than its own statement does.
pub fn match_brackets(tokens: &mut [Tok], diagnostics: &mut Vec<Diagnostic>) -> Result<(), Box<Diagnostic>> {
    let mut open: Vec<Open> = Vec::new();
    let (mut closed_late, mut closed_early) = (Vec::new(), None);
    let mut indent = 1;
    for index in 0..tokens.len() {
        let tok = tokens[index];
        let starts_line = index == 0 || tokens[index - 1].span.line != tok.span.line;
        if starts_line {
            indent = tok.span.column;
        }
        match tok.text {
            "(" | "[" | "{" if open.len() == MAX_NESTING => return Err(too_deep(tok.span).into()),
            "(" | "[" | "{" => open.push(Open { index, indent }),
            ")" | "]" | "}" if set_aside_unbalanced(tokens, index, &mut open, diagnostics) => {}
            ")" | "]" | "}" => {
                let Some(partner) = open.pop() else { return Err(unopened(&tok, closed_early)) };
                let opener = &mut tokens[partner.index];
                if closer_of(opener) != tok.text {
                    let is_extra = opener.text == "{";
                    return Err(if is_extra { unopened(&tok, None) } else { unclosed(opener) });
                }
                opener.group = index - partner.index + 1;
                if tok.text == "}" && starts_line && indent < partner.indent {
                    closed_late.push(partner.index);
                } else if tok.text == "}" && starts_line && indent > partner.indent {
                    closed_early = Some(tok.span);
                }
                indent = partner.indent;
            }
            _ => {}
        }
    }
    let Some(last) = open.last() else { return Ok(()) };
    let suspect = closed_late.into_iter().find(|&index| index > open[0].index);
    Err(unclosed(&tokens[suspect.filter(|_| tokens[last.index].text == "{").unwrap_or(last.index)]))
}

/// A bracket that is still open, and the indentation of the statement that it is in.
#[derive(Clone, Copy)]
struct Open {
    index: usize,
    indent: u32,
}

/// Inside braces, a stray `(`, `)`, `[` or `]` spoils only its own statement. Takes out those that stand between
/// the `closer` and its partner or, giving true, the closer itself if it has none.
fn set_aside_unbalanced(
    tokens: &mut [Tok],
    closer: usize,
    open: &mut Vec<Open>,
    diagnostics: &mut Vec<Diagnostic>,
) -> bool {
    let Some(brace) = open.iter().rposition(|open| tokens[open.index].text == "{") else { return false };
    let partner = (brace..open.len()).rfind(|&at| closer_of(&tokens[open[at].index]) == tokens[closer].text);
    let strays = partner.map_or(vec![closer], |at| open.drain(at + 1..).map(|open| open.index).collect());
    for index in strays {
        let tok = &mut tokens[index];
        let line = |span: Span| (span.file, span.line);
        if diagnostics.last().is_none_or(|last| line(last.span) != line(tok.span)) {
            diagnostics.push(*if index == closer { unopened(tok, None) } else { unclosed(tok) });
        }
        tok.text = UNBALANCED;
    }
    partner.is_none()
}

fn closer_of(opener: &Tok) -> &'static str {
    match opener.text {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

fn unclosed(opener: &Tok) -> Box<Diagnostic> {
    Diagnostic::error("unbalanced-bracket", opener.span, format!("this `{}` is never closed", opener.text))
        .with_label("opened here")
        .with_help(format!("add the missing `{}`", closer_of(opener)))
        .into()
}

fn unopened(closer: &Tok, suspect: Option<Span>) -> Box<Diagnostic> {
    let message = format!("this `{}` closes nothing", closer.text);
    let error = Diagnostic::error("unbalanced-bracket", closer.span, message)
        .with_help("remove it, or add the opening bracket that it belongs to");
    Box::new(match suspect.filter(|_| closer.text == "}") {
        Some(span) => error.with_related(span, "by its indentation, this `}` may be the one without a `{`"),
        None => error,
    })
}
