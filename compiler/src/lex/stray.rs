//! What to say about text that is no token.
//!
//! Most of it is pasted from slides, web pages and chat, where quotes curl and spaces stop breaking. Such a
//! character looks right on the screen, so the message has to name it.

use super::Token;
use crate::diagnostic::Diagnostic;

/// The error for a [`TokenKind::Stray`](super::TokenKind::Stray) in code that is compiled.
pub fn explain_stray(token: &Token) -> Diagnostic {
    let error =
        |code, message: &str, help: &str| Diagnostic::error(code, token.span, message).with_help(help);
    let text = token.text.as_str();
    if text.starts_with("/*") {
        return error("unterminated-comment", "this comment never ends", "close it with `*/`");
    }
    if let Some(quote) = text.chars().take_while(char::is_ascii).find(|&c| c == '"' || c == '\'') {
        let what = if quote == '"' { "string" } else { "character literal" };
        let imitation = text.chars().find_map(|c| {
            let (name, plain) = lookalike(c)?;
            plain.starts_with(quote).then_some((c, name))
        });
        let help = match imitation {
            Some((c, name)) => format!("`{c}` is a {name}: type a plain `{quote}` instead"),
            None if text.contains("R\"") => "a raw string has the form `R\"(text)\"`".to_owned(),
            None => format!("add the closing `{quote}` before the end of the line"),
        };
        return error("unterminated-literal", &format!("this {what} has no closing quote"), &help);
    }

    let c = text.chars().next().unwrap_or_default();
    let code_point = format!("U+{:04X}", u32::from(c));
    let (message, help) = match lookalike(c) {
        Some((name, plain)) if plain.is_empty() => (
            format!("an invisible {name} ({code_point}) is in the code"),
            "delete it, or retype the line".to_owned(),
        ),
        Some((name, plain)) if plain == " " => (
            format!("a {name} ({code_point}) is in the code"),
            "replace it with an ordinary space".to_owned(),
        ),
        Some((name, plain)) => {
            (format!("`{c}` is a {name} ({code_point})"), format!("type a plain `{plain}` instead"))
        }
        None if c == '\\' => (
            "stray `\\` in the code".to_owned(),
            "to continue a line, make `\\` its last character".to_owned(),
        ),
        None if c.is_control() => {
            (format!("a control character ({code_point}) is in the code"), "delete it".to_owned())
        }
        None => (
            format!("stray `{c}` in the code"),
            "delete it, or move it into a comment or a string".to_owned(),
        ),
    };
    error("stray-character", &message, &help)
}

pub(super) fn is_lookalike(c: char) -> bool {
    lookalike(c).is_some()
}

/// The name of a character that passes for ASCII, and what was meant.
fn lookalike(c: char) -> Option<(&'static str, String)> {
    let (name, plain) = match c {
        '“' | '”' | '„' | '‟' | '″' => ("curly quote", "\""),
        '‘' | '’' | '‚' | '‛' | '′' | '´' => ("curly quote", "'"),
        '\u{a0}' | '\u{202f}' | '\u{2007}' => ("no-break space", " "),
        '\u{3000}' => ("full-width space", " "),
        '\u{2000}'..='\u{200a}' | '\u{205f}' | '\u{2028}' | '\u{2029}' => ("typographic space", " "),
        '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' => ("zero-width space", ""),
        '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            ("text direction mark", "")
        }
        '\u{ad}' => ("soft hyphen", ""),
        '‐'..='―' => ("long dash", "-"),
        '−' => ("typographic minus sign", "-"),
        '×' | '∗' => ("multiplication sign", "*"),
        '÷' | '∕' | '⁄' => ("division sign", "/"),
        '≤' => ("mathematical sign", "<="),
        '≥' => ("mathematical sign", ">="),
        '≠' => ("mathematical sign", "!="),
        '→' => ("typographic arrow", "->"),
        '…' => ("typographic ellipsis", "..."),
        '«' | '≪' | '《' => ("double angle bracket", "<<"),
        '»' | '≫' | '》' => ("double angle bracket", ">>"),
        '⋘' => ("triple angle bracket", "<<<"),
        '⋙' => ("triple angle bracket", ">>>"),
        '\u{37e}' => ("Greek question mark", ";"),
        '。' => ("full-width full stop", "."),
        '、' => ("full-width comma", ","),
        '【' => ("full-width bracket", "["),
        '】' => ("full-width bracket", "]"),
        // This block repeats ASCII in order.
        '！'..='～' => {
            let plain = char::from_u32(u32::from(c) - u32::from('！') + u32::from('!'))?;
            return Some(("full-width character", plain.to_string()));
        }
        _ => return None,
    };
    Some((name, plain.to_owned()))
}
