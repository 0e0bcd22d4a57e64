//! The tokens that the preprocessor and the parser share.

use smol_str::SmolStr;

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// A name or a keyword: to the preprocessor they are the same.
    Ident,
    /// A preprocessing number such as `1'000u` or `0x1p-3f`, not yet checked.
    Number,
    /// A character literal, with its prefix and quotes.
    Char,
    /// A string literal, with its prefix and quotes.
    Str,
    /// The longest C++ punctuator that fits. `<<<` is not one: it arrives as `<<` and `<`.
    Punct,
    /// What follows `#pragma`, for the two that later stages act on: `pack`, and `unroll` with its macros expanded.
    Pragma,
    /// A character that starts no token. It is an error only in code that is compiled.
    Stray,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub kind: TokenKind,
    pub text: SmolStr,
    /// Where the user would look: a token from a macro's body has the span of the macro's use.
    pub span: Span,
    /// White space or a comment comes just before it.
    pub spaced: bool,
}

impl Token {
    /// Is this the keyword, name or punctuator `text`?
    pub fn is(&self, text: &str) -> bool {
        self.text == text && matches!(self.kind, TokenKind::Ident | TokenKind::Punct)
    }
}

/// The operator that a word such as `and` stands for.
pub fn spelt_out_operator(word: &str) -> Option<&'static str> {
    Some(match word {
        "and" => "&&",
        "or" => "||",
        "not" => "!",
        "xor" => "^",
        "bitand" => "&",
        "bitor" => "|",
        "compl" => "~",
        "not_eq" => "!=",
        "and_eq" => "&=",
        "or_eq" => "|=",
        "xor_eq" => "^=",
        _ => return None,
    })
}
