//! The parser's view of tokens: keywords told from names, and brackets matched.
//!
//! Each opening bracket knows the length of its group, so skipping a function's body is one addition.

use super::brackets::match_brackets;
use super::misspelt::correct_qualifiers;
use crate::diagnostic::Diagnostic;
use crate::lex::{Token, TokenKind, spelt_out_operator};
use crate::source::Span;

/// How deeply brackets may nest.
pub const MAX_NESTING: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Keyword(Keyword),
    Number,
    Char,
    Str,
    Punct,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    /// Part of a built-in type's name: `unsigned`, `float`, `auto`.
    Type,
    /// Says something about a declaration without naming a type: `const`, `static`, `__shared__`.
    Qualifier,
    /// Takes arguments in parentheses: `__align__(16)`.
    Attribute,
    /// `struct`, `class`, `union` or `enum`.
    Tag,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Tok<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    /// Its index among all tokens, which orders declarations and uses.
    pub position: u32,
    /// The number of tokens from an opening bracket through its partner; 1 for any other token.
    pub group: usize,
    /// The first half of a `>>`, which is split because it may close two template argument lists.
    pub glued: bool,
    /// The limit that `#pragma pack` sets here on the alignment of fields.
    pub max_align: u32,
    /// The `#pragma unroll` just before it, if it may start a loop.
    pub unroll: Option<&'a Token>,
}

pub type Tokens<'a> = &'a [Tok<'a>];

impl<'a> Tok<'a> {
    /// Another word or punctuator in this one's place.
    pub fn respelt(&self, text: &'a str) -> Self {
        let kind = if text.starts_with(char::is_alphabetic) { classify_word(text).0 } else { Kind::Punct };
        Self { kind, text, group: 1, glued: false, ..*self }
    }
}

/// Replaces the text of a bracket that has no partner, so that its statement fails to parse and is skipped.
pub const UNBALANCED: &str = "(unbalanced bracket)";

/// Converts the preprocessor's output. With unbalanced braces there is no telling where a declaration ends,
/// so that is an error for the whole file. Mistakes that leave the rest readable go to `diagnostics`.
pub fn prepare<'a>(
    tokens: &'a [Token],
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Tok<'a>>, Box<Diagnostic>> {
    let (mut max_align, mut saved_aligns) = (u32::MAX, Vec::new());
    let mut pragma = None;
    let mut prepared: Vec<Tok> = Vec::with_capacity(tokens.len() + 64);
    for token in tokens {
        let (kind, text) = match token.kind {
            TokenKind::Ident => classify_word(&token.text),
            TokenKind::Number => (Kind::Number, &*token.text),
            TokenKind::Char => (Kind::Char, &*token.text),
            TokenKind::Str => (Kind::Str, &*token.text),
            TokenKind::Punct | TokenKind::Stray => (Kind::Punct, &*token.text),
            TokenKind::Pragma => {
                match token.text.strip_prefix("pack") {
                    Some(arguments) => max_align = pack(arguments, max_align, &mut saved_aligns),
                    None => pragma = Some(token),
                }
                continue;
            }
        };
        let position = prepared.len() as u32 + 1;
        let unroll = pragma.take().filter(|_| matches!(text, "for" | "while" | "do"));
        let tok = Tok { kind, text, span: token.span, position, group: 1, glued: false, max_align, unroll };
        if text == ">>" {
            prepared.push(Tok { text: ">", glued: true, ..tok });
            prepared.push(Tok { text: ">", position: position + 1, ..tok });
        } else {
            prepared.push(tok);
        }
    }
    correct_qualifiers(&mut prepared, diagnostics);
    match_brackets(&mut prepared, diagnostics)?;
    Ok(prepared)
}

/// The limit on alignment after `#pragma pack` with `(2)`, `()`, `(push, 1)` or `(pop)`.
fn pack(arguments: &str, mut limit: u32, saved: &mut Vec<u32>) -> u32 {
    for word in arguments.trim_matches([' ', '(', ')']).split(',').map(str::trim) {
        match word {
            "" | "0" => limit = u32::MAX,
            "push" => saved.push(limit),
            "pop" => limit = saved.pop().unwrap_or(limit),
            _ => limit = word.parse().ok().filter(|bytes: &u32| bytes.is_power_of_two()).unwrap_or(limit),
        }
    }
    limit
}

/// A word's kind and its usual spelling.
fn classify_word(word: &str) -> (Kind, &str) {
    let word = match word {
        "__restrict" => "__restrict__",
        "__inline" | "__inline__" => "inline",
        "__volatile__" => "volatile",
        "__asm" | "__asm__" => "asm",
        "__alignof" | "__alignof__" => "alignof",
        "_Static_assert" => "static_assert",
        "__null" => "nullptr",
        _ if let Some(symbol) = spelt_out_operator(word) => return (Kind::Punct, symbol),
        _ => word,
    };
    let keyword = match word {
        "void" | "bool" | "char" | "short" | "int" | "long" | "signed" | "unsigned" | "float" | "double"
        | "auto" | "wchar_t" | "char16_t" | "char32_t" | "__int128" => Keyword::Type,
        "const" | "volatile" | "static" | "extern" | "typedef" | "inline" | "constexpr" | "register"
        | "mutable" | "explicit" | "friend" | "virtual" | "thread_local" | "__restrict__" | "__global__"
        | "__device__" | "__host__" | "__shared__" | "__constant__" | "__managed__" | "__forceinline__"
        | "__noinline__" | "__grid_constant__" | "__extension__" => Keyword::Qualifier,
        "__attribute__" | "__declspec" | "alignas" | "__align__" | "__launch_bounds__" | "__maxnreg__"
        | "__intrinsic__" => Keyword::Attribute,
        "struct" | "class" | "union" | "enum" => Keyword::Tag,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break" | "continue"
        | "return" | "goto" | "sizeof" | "alignof" | "decltype" | "typename" | "template" | "namespace"
        | "using" | "operator" | "this" | "true" | "false" | "nullptr" | "static_assert" | "static_cast"
        | "const_cast" | "reinterpret_cast" | "dynamic_cast" | "new" | "delete" | "throw" | "try"
        | "catch" | "typeid" | "asm" | "noexcept" | "public" | "private" | "protected" => Keyword::Other,
        _ => return (Kind::Name, word),
    };
    (Kind::Keyword(keyword), word)
}

/// The text of the token at `index`, or `""` past the end.
pub fn text_at<'a>(tokens: &[Tok<'a>], index: usize) -> &'a str {
    tokens.get(index).map_or("", |tok| tok.text)
}

pub fn kind_at(tokens: Tokens, index: usize) -> Option<Kind> {
    tokens.get(index).map(|tok| tok.kind)
}

/// What lies between the bracket that starts `tokens` and its partner.
pub fn inside<'a>(tokens: Tokens<'a>) -> Tokens<'a> {
    &tokens[1..tokens[0].group - 1]
}

/// The tokens that are outside all brackets, and the opening brackets themselves, with their indices.
pub fn outermost<'a>(tokens: Tokens<'a>) -> impl Iterator<Item = (usize, &'a Tok<'a>)> {
    let at = |index: usize| Some((index, tokens.get(index)?));
    std::iter::successors(at(0), move |(index, tok)| at(index + tok.group))
}

/// Cuts at each comma that is outside all brackets.
pub fn split_at_commas<'a>(tokens: Tokens<'a>) -> Vec<Tokens<'a>> {
    let commas = outermost(tokens).filter(|(_, tok)| tok.text == ",").map(|(index, _)| index);
    let mut start = 0;
    let cut = |end| &tokens[std::mem::replace(&mut start, end + 1)..end];
    commas.chain([tokens.len()]).map(cut).filter(|part| !part.is_empty()).collect()
}

/// What adjacent string literals say, escapes untouched.
pub fn unquoted(strings: Tokens) -> String {
    strings.iter().map(|tok| tok.text.trim_matches('"')).collect()
}

pub fn span_of(tokens: Tokens) -> Span {
    tokens.first().zip(tokens.last()).map_or(Span::NOWHERE, |(first, last)| first.span.to(last.span))
}

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error("too-deep", span, "this code is nested too deeply")
        .with_help("move the inner parts into variables or functions of their own")
}
