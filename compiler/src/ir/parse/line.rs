//! One line of IR text as tokens, and the small things that a line is made of.

use std::str::FromStr;

use logos::Logos;

use crate::diagnostic::Diagnostic;
use crate::ir::{Const, Type};
use crate::source::{FileId, Span};

pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// The IR text is the first file of the module parsed from it.
const OWN_FILE: FileId = FileId(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\r\u{feff}]+")]
pub enum Token {
    /// A keyword, a mnemonic, a label or a number.
    #[regex(r"[A-Za-z0-9_.+-]+")]
    Word,
    #[regex(r"%[A-Za-z0-9_.]+")]
    Register,
    #[regex(r"&[A-Za-z0-9_.]+")]
    Slot,
    #[regex(r#""([^"\\]|\\.)*""#)]
    Text,
    #[regex(r"#[0-9]+([/:+][0-9]+| *< *[0-9]+)*")]
    Location,
    #[regex(r"[$@!=,:*(){}\[\]]")]
    Punctuation,
    #[token("//")]
    Comment,
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Lexeme<'t> {
    pub token: Token,
    pub text: &'t str,
    pub span: Span,
}

pub struct Line<'t> {
    lexemes: Vec<Lexeme<'t>>,
    position: usize,
    /// The code on the line, without its location and its comment.
    pub span: Span,
    /// The `#` field, and the hints after it.
    location: Vec<Lexeme<'t>>,
    /// What follows `//`.
    pub comment: Option<&'t str>,
}

pub fn error(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("ir-syntax", span, message))
}

impl<'t> Line<'t> {
    pub fn new(number: u32, text: &'t str) -> Self {
        let (mut lexemes, mut comment) = (Vec::new(), None);
        let (mut offset, mut column) = (0, 1);
        for (token, range) in Token::lexer(text).spanned() {
            if token == Ok(Token::Comment) {
                comment = Some(&text[range.end..]);
                break;
            }
            column += text[offset..range.start].chars().count() as u32;
            offset = range.start;
            let text = &text[range];
            let span = Span { file: OWN_FILE, line: number, column, len: text.chars().count() as u32 };
            lexemes.push(Lexeme { token: token.unwrap_or(Token::Unknown), text, span });
        }
        let field = lexemes.iter().position(|lexeme| lexeme.token == Token::Location);
        let location = lexemes.split_off(field.unwrap_or(lexemes.len()));
        let span = match (lexemes.first(), lexemes.last()) {
            (Some(first), Some(last)) => first.span.to(last.span),
            _ => Span { file: OWN_FILE, line: number, column: 1, len: 1 },
        };
        Self { lexemes, position: 0, span, location, comment }
    }

    /// The location and its hints, as a line of their own.
    pub fn location_field(&self) -> Option<Self> {
        let (span, lexemes) = (self.location.first()?.span, self.location.clone());
        Some(Self { lexemes, position: 0, span, location: Vec::new(), comment: None })
    }

    /// The text of the token `ahead` places on, or nothing past the end.
    pub fn peek(&self, ahead: usize) -> &'t str {
        self.lexemes.get(self.position + ahead).map_or("", |lexeme| lexeme.text)
    }

    pub fn is_at_end(&self) -> bool {
        self.peek(0).is_empty()
    }

    pub fn is_at(&self, token: Token) -> bool {
        self.lexemes.get(self.position).is_some_and(|lexeme| lexeme.token == token)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek(0) == text;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    fn expected(&self, what: &str) -> Box<Diagnostic> {
        match self.lexemes.get(self.position) {
            Some(found) => error(found.span, format!("expected {what}, found `{}`", found.text)),
            None => error(self.span, format!("expected {what} before the end of the line")),
        }
    }

    pub fn take(&mut self, token: Token, what: &str) -> Result<Lexeme<'t>> {
        if !self.is_at(token) {
            return Err(self.expected(what));
        }
        self.position += 1;
        Ok(self.lexemes[self.position - 1])
    }

    /// A word that `read` understands.
    pub fn word_as<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let value = read(self.peek(0)).ok_or_else(|| self.expected(what))?;
        self.take(Token::Word, what).map(|_| value)
    }

    pub fn word<T: FromStr>(&mut self, what: &str) -> Result<T> {
        self.word_as(what, |text| text.parse().ok())
    }

    /// `KEYWORD NUMBER`, as in `align 4`.
    pub fn attribute<T: FromStr>(&mut self, keyword: &str) -> Result<T> {
        self.expect(keyword)?;
        self.word("a number in range")
    }

    pub fn optional_attribute<T: FromStr>(&mut self, keyword: &str) -> Result<Option<T>> {
        (self.peek(0) == keyword).then(|| self.attribute(keyword)).transpose()
    }

    /// The name of a function, a global or a file: a word, or anything in quotes.
    pub fn symbol(&mut self) -> Result<(String, Span)> {
        if self.is_at(Token::Text) {
            let span = self.lexemes[self.position].span;
            return Ok((String::from_utf8_lossy(&self.string()?).into_owned(), span));
        }
        self.take(Token::Word, "a name").map(|word| (word.text.to_owned(), word.span))
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        let Lexeme { text, span, .. } = self.take(Token::Text, "a string")?;
        unescape(&text.as_bytes()[1..text.len() - 1]).ok_or_else(|| {
            error(span, r#"the escapes are `\n`, `\"`, `\\`, and `\` with two hexadecimal digits"#)
        })
    }

    pub fn constant(&mut self, ty: Type) -> Result<Const> {
        self.word_as(&format!("an operand of type {ty}"), |text| {
            Some(Const::new(ty, constant_bits(text, ty)?))
        })
    }
}

fn unescape(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', byte @ (b'"' | b'\\'), ..] => (byte, 2),
            [b'\\', ..] => (hex_byte(rest.get(1..3)?)?, 3),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some(bytes)
}

pub fn hex_byte(digits: &[u8]) -> Option<u8> {
    let digit = |index: usize| char::from(*digits.get(index)?).to_digit(16);
    Some((digit(0)? * 16 + digit(1)?) as u8)
}

fn constant_bits(text: &str, ty: Type) -> Option<u64> {
    let hex_after = |prefix: &str| u64::from_str_radix(text.strip_prefix(prefix)?, 16).ok();
    match ty {
        Type::Pred => text.parse::<bool>().ok().map(u64::from),
        Type::F32 => hex_after("0f").or_else(|| Some(text.parse::<f32>().ok()?.to_bits().into())),
        Type::F64 => hex_after("0d").or_else(|| Some(text.parse::<f64>().ok()?.to_bits())),
        Type::Ptr if text == "null" => Some(0),
        Type::I32 => {
            text.parse::<i32>().map(|n| u64::from(n as u32)).or(text.parse()).ok().or(hex_after("0x"))
        }
        Type::I64 | Type::Ptr => {
            text.parse::<i64>().map(|n| n as u64).or(text.parse()).ok().or(hex_after("0x"))
        }
    }
    .filter(|&bits| ty.truncate(bits) == bits)
}
