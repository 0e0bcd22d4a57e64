//! The lexer.
//!
//! A backslash at the end of a line joins it to the next, even in the middle of a word. So these *splices*
//! are cut out first, `logos` scans what is left, and each token's place is mapped back to the real text.

use std::borrow::Cow;
use std::ops::Range;

use logos::{Lexer, Logos};

use super::stray::is_lookalike;
use super::{Token, TokenKind};
use crate::source::{FileId, Span};

/// How many tokens a program may have, in its files and from its macros.
pub const MAX_TOKENS: usize = 4_000_000;

/// A token and where it lies in the text.
#[derive(Clone, Debug, PartialEq)]
pub struct Lexeme {
    pub token: Token,
    /// The bytes that spell it.
    pub range: Range<usize>,
    /// No token comes before it on its line, so a `#` here begins a directive.
    pub starts_line: bool,
}

/// Cuts `text` into tokens, dropping white space and comments.
pub fn lex(text: &str, file: FileId) -> Vec<Lexeme> {
    lex_at_most(text, file, usize::MAX)
}

/// The tokens of a text that is in no file. They all get the one `span`.
pub fn tokens_at(text: &str, span: Span) -> Vec<Token> {
    lex(text, span.file).into_iter().map(|lexeme| Token { span, ..lexeme.token }).collect()
}

/// The first `most` tokens. A token takes far more memory than its text.
pub fn lex_at_most(text: &str, file: FileId, most: usize) -> Vec<Lexeme> {
    let (joined, mut splices) = remove_splices(text);
    let mut cursor = Cursor { text, offset: 0, line: 1, column: 1 };
    let mut lexemes = Vec::with_capacity(most.min(text.len() / 4));
    let (mut starts_line, mut previous_end) = (true, 0);

    for (piece, place) in Piece::lexer(&joined).spanned() {
        let kind = match piece {
            Ok(Piece::Token(kind)) => kind,
            Ok(Piece::Newline) => {
                starts_line = true;
                continue;
            }
            Ok(Piece::Comment(Closed::Yes)) => continue,
            Ok(Piece::Comment(Closed::No)) | Err(()) => TokenKind::Stray,
        };
        if lexemes.len() == most {
            break;
        }
        let range = splices.original(place.start)..splices.original(place.end - 1) + 1;
        let mut spelling = &joined[place.clone()];
        if kind == TokenKind::Str && is_raw_string(spelling) {
            spelling = &text[range.clone()];
        }
        let span = cursor.span(file, range.clone());
        let token = Token { kind, text: spelling.into(), span, spaced: place.start > previous_end };
        lexemes.push(Lexeme { token, range, starts_line });
        (starts_line, previous_end) = (false, place.end);
    }
    lexemes
}

fn is_raw_string(literal: &str) -> bool {
    literal.split_once('"').is_some_and(|(prefix, _)| prefix.ends_with('R'))
}

#[derive(Logos)]
#[logos(skip r"[ \t\r\x0b\x0c]+")]
enum Piece {
    #[token("\n")]
    Newline,

    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Comment(Closed),

    #[regex(r"[a-zA-Z_$][a-zA-Z0-9_$]*", rest_of_name)]
    #[regex(r"[^\x00-\x7f]", non_ascii)]
    #[regex(r"\.?[0-9]([0-9a-zA-Z_.]|[eEpP][+-]|'[0-9a-zA-Z_])*", |_| TokenKind::Number)]
    #[regex(r"(u8|u|U|L)?'", |lexer| quoted(lexer, b'\'', TokenKind::Char))]
    #[regex(r#"(u8|u|U|L)?""#, |lexer| quoted(lexer, b'"', TokenKind::Str))]
    #[regex(r#"(u8|u|U|L)?R""#, raw_string)]
    #[regex(r"[(){}\[\];,?~:.#]|[-+*/%^&|!=<>]=?", |_| TokenKind::Punct)]
    #[regex(r"<<=?|>>=?|\+\+|--|&&|\|\||->\*?|\.\*|::|\.\.\.|##", |_| TokenKind::Punct)]
    Token(TokenKind),
}

enum Closed {
    Yes,
    No,
}

fn line_comment(lexer: &mut Lexer<Piece>) -> Closed {
    let rest = lexer.remainder();
    lexer.bump(rest.find('\n').unwrap_or(rest.len()));
    Closed::Yes
}

fn block_comment(lexer: &mut Lexer<Piece>) -> Closed {
    let rest = lexer.remainder();
    let end = rest.find("*/");
    lexer.bump(end.map_or(rest.len(), |end| end + 2));
    if end.is_some() { Closed::Yes } else { Closed::No }
}

/// Names may use any alphabet, but not the characters that only imitate ASCII.
fn is_name_char(c: char) -> bool {
    c == '_' || c == '$' || (c.is_alphanumeric() && !is_lookalike(c))
}

fn rest_of_name(lexer: &mut Lexer<Piece>) -> TokenKind {
    let rest = lexer.remainder();
    if rest.as_bytes().first().is_some_and(|byte| !byte.is_ascii()) {
        lexer.bump(rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()));
    }
    TokenKind::Ident
}

fn non_ascii(lexer: &mut Lexer<Piece>) -> TokenKind {
    let rest = lexer.remainder();
    if lexer.slice().starts_with(is_name_char) {
        lexer.bump(rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()));
        return TokenKind::Ident;
    }
    // A string in curly quotes is one mistake, whatever is in it.
    if lexer.slice().starts_with(['“', '”'])
        && let Some((end, quote)) = rest.match_indices(['“', '”', '"', '\n']).next()
        && quote != "\n"
    {
        lexer.bump(end + quote.len());
    }
    TokenKind::Stray
}

/// A literal with no closing quote is one stray token that takes the rest of its line.
fn quoted(lexer: &mut Lexer<Piece>, quote: u8, kind: TokenKind) -> TokenKind {
    let rest = lexer.remainder().as_bytes();
    let (mut len, mut escaped) = (0, false);
    for &byte in rest.iter().take_while(|&&byte| byte != b'\n') {
        len += 1;
        if byte == quote && !escaped {
            lexer.bump(len);
            return kind;
        }
        escaped = byte == b'\\' && !escaped;
    }
    lexer.bump(len);
    TokenKind::Stray
}

/// `R"tag(anything)tag"`
fn raw_string(lexer: &mut Lexer<Piece>) -> TokenKind {
    const LONGEST_TAG: usize = 16;
    let rest = lexer.remainder();
    let Some(open) = rest.bytes().take(LONGEST_TAG + 1).position(|byte| byte == b'(') else {
        return TokenKind::Stray;
    };
    let closer = format!("){}\"", &rest[..open]);
    let end = rest[open..].find(&closer);
    lexer.bump(end.map_or(rest.len(), |end| open + end + closer.len()));
    if end.is_some() { TokenKind::Str } else { TokenKind::Stray }
}

/// Maps offsets in the joined text back to the original. Offsets must come in order.
struct Splices {
    /// Last first: where a splice was in the joined text, and how many bytes it had.
    ahead: Vec<(usize, usize)>,
    removed: usize,
}

impl Splices {
    fn original(&mut self, offset: usize) -> usize {
        while let Some((_, len)) = self.ahead.pop_if(|(at, _)| *at <= offset) {
            self.removed += len;
        }
        offset + self.removed
    }
}

/// Like g++, we allow blanks between the backslash and the line's end, since nobody can see them.
fn remove_splices(text: &str) -> (Cow<'_, str>, Splices) {
    let (mut joined, mut ahead, mut copied) = (String::new(), Vec::new(), 0);
    for (backslash, _) in text.match_indices('\\') {
        if let Some(rest) = text[backslash + 1..].trim_start_matches([' ', '\t', '\r']).strip_prefix('\n') {
            joined += &text[copied..backslash];
            copied = text.len() - rest.len();
            ahead.push((joined.len(), copied - backslash));
        }
    }
    ahead.reverse();
    let joined = if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(joined + &text[copied..]) };
    (joined, Splices { ahead, removed: 0 })
}

/// Counts lines and columns as it moves forward through the text.
struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    line: u32,
    column: u32,
}

impl Cursor<'_> {
    /// The span of `range`, or of its first line if it has several.
    fn span(&mut self, file: FileId, range: Range<usize>) -> Span {
        let starts_char = |byte: u8| byte & 0xc0 != 0x80;
        let bytes = self.text.as_bytes();
        for &byte in &bytes[self.offset..range.start] {
            if byte == b'\n' {
                (self.line, self.column) = (self.line + 1, 1);
            } else {
                self.column += u32::from(starts_char(byte));
            }
        }
        self.offset = range.start;
        let first_line = bytes[range].iter().take_while(|&&byte| byte != b'\n');
        let len = first_line.filter(|&&byte| starts_char(byte)).count() as u32;
        Span { file, line: self.line, column: self.column, len }
    }
}
