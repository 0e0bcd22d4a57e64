//! The expression after `#if`.
//!
//! First `defined X` and `__has_include(...)` become numbers and macros are expanded. Any name that is left
//! counts as 0. Then precedence climbing evaluates the tokens as it reads them, in 64-bit arithmetic.

use super::expand::Item;
use super::macros::take_parenthesized;
use super::{Preprocessor, include};
use crate::diagnostic::Diagnostic;
use crate::lex::{Token, TokenKind, explain_stray, spelt_out_operator};

const MAX_NESTING: u32 = 256;

impl Preprocessor<'_> {
    /// The truth of `line`; false, with an error, if it is no expression.
    pub(super) fn evaluate(&mut self, directive: &Token, line: &[Token]) -> bool {
        let tokens =
            self.in_isolation(line.iter().cloned().map(Item::new).collect(), Self::next_in_condition);
        let mut evaluator = Evaluator { tokens: &tokens, last: tokens.last().unwrap_or(directive), depth: 0 };
        let result = match tokens.iter().find(|token| token.kind == TokenKind::Stray) {
            Some(stray) => Err(explain_stray(stray).into()),
            None => evaluator.whole(),
        };
        result.map_err(|error| self.report(*error)).is_ok_and(|value| value.bits != 0)
    }

    pub(super) fn is_defined(&self, name: &Token) -> bool {
        self.macros.contains_key(&name.text) || name.is("__has_include")
    }

    fn next_in_condition(&mut self) -> Option<Token> {
        let token = self.next_expanded()?.token;
        let truth = match token.text.as_str() {
            "defined" => self.defined_operand().map(|name| self.is_defined(&name)),
            "__has_include" => self.has_include(),
            _ => return Some(token),
        };
        if truth.is_none() {
            self.report(*invalid(&token, &format!("`{}` needs a name in parentheses", token.text)));
        }
        Some(Token {
            kind: TokenKind::Number,
            text: if truth == Some(true) { "1" } else { "0" }.into(),
            ..token
        })
    }

    /// `NAME` or `(NAME)`, which must not be expanded.
    fn defined_operand(&mut self) -> Option<Token> {
        let mut name = self.next_raw()?.token;
        if name.is("(") {
            name = self.next_raw()?.token;
            self.next_raw().filter(|close| close.token.is(")"))?;
        }
        (name.kind == TokenKind::Ident).then_some(name)
    }

    fn has_include(&mut self) -> Option<bool> {
        let open = self.next_raw().filter(|open| open.token.is("("))?;
        let tokens = std::iter::from_fn(|| self.next_raw()).map(|item| item.token);
        let operand: Vec<Token> = tokens.take_while(|token| !token.is(")")).collect();
        let name =
            include::header_name(&operand).or_else(|| include::header_name(&self.expand_line(&operand)))?;
        Some(self.header_exists(&name, open.token.span))
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Value { bits: truth.into(), unsigned: false }
    }
}

type Outcome = Result<Value, Box<Diagnostic>>;

/// Each method takes `live`, which is false in an operand that is skipped, where dividing by zero is harmless.
struct Evaluator<'a> {
    tokens: &'a [Token],
    /// Where to point when the line ends too soon.
    last: &'a Token,
    depth: u32,
}

impl Evaluator<'_> {
    fn whole(&mut self) -> Outcome {
        let value = self.binary(0, true)?;
        match self.tokens.first() {
            Some(extra) if extra.is("=") => Err(invalid(extra, "to compare in a condition, write `==`")),
            Some(extra) => Err(invalid(extra, &format!("expected an operator before `{}`", extra.text))),
            None => Ok(value),
        }
    }

    /// Reads operands joined by operators that bind at least as tightly as `min_level`.
    fn binary(&mut self, min_level: u8, live: bool) -> Outcome {
        self.depth += 1;
        let mut left = self.unary(live)?;
        while let Some(token) = self.tokens.first()
            && let Some(level) = precedence(operator(token)).filter(|&level| level >= min_level)
        {
            self.tokens = &self.tokens[1..];
            let truth = left.bits != 0;
            left = match operator(token) {
                "?" => {
                    let yes = self.binary(0, live && truth)?;
                    self.expect(":")?;
                    let no = self.binary(level, live && !truth)?;
                    Value {
                        bits: if truth { yes.bits } else { no.bits },
                        unsigned: yes.unsigned || no.unsigned,
                    }
                }
                "&&" => (self.binary(level + 1, live && truth)?.bits != 0 && truth).into(),
                "||" => (self.binary(level + 1, live && !truth)?.bits != 0 || truth).into(),
                op => match apply(op, left, self.binary(level + 1, live)?) {
                    None if live => return Err(invalid(token, "the condition divides by zero")),
                    result => result.unwrap_or(left),
                },
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Outcome {
        let Some(token) = self.tokens.split_off_first() else {
            return Err(invalid(self.last, "the condition ends where a value should follow"));
        };
        if self.depth > MAX_NESTING {
            return Err(invalid(token, "the condition is nested too deeply"));
        }
        match (token.kind, operator(token)) {
            (_, "(") => {
                let value = self.binary(0, live)?;
                self.expect(")").map(|()| value)
            }
            (_, op @ ("+" | "-" | "~" | "!")) => {
                let value = self.binary(u8::MAX, live)?;
                Ok(match op {
                    "+" => value,
                    "-" => Value { bits: value.bits.wrapping_neg(), ..value },
                    "~" => Value { bits: !value.bits, ..value },
                    _ => (value.bits == 0).into(),
                })
            }
            (TokenKind::Ident, name) => {
                // A call such as `__GLIBC_PREREQ(2, 17)` is a macro of some system header that we do not read.
                take_parenthesized(&mut self.tokens);
                Ok((name == "true").into())
            }
            (kind, text) => {
                let value = if kind == TokenKind::Char { character(text) } else { integer(text) };
                value.ok_or_else(|| {
                    invalid(token, &format!("a condition needs an integer here, not `{text}`"))
                })
            }
        }
    }

    fn expect(&mut self, text: &str) -> Result<(), Box<Diagnostic>> {
        match self.tokens.split_off_first() {
            Some(token) if token.is(text) => Ok(()),
            other => Err(invalid(other.unwrap_or(self.last), &format!("the condition lacks a `{text}`"))),
        }
    }
}

/// The token's text, with C++'s spelt-out operators replaced by their symbols.
fn operator(token: &Token) -> &str {
    spelt_out_operator(&token.text).unwrap_or(&token.text)
}

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "," => 0,
        "?" => 1,
        "||" => 2,
        "&&" => 3,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "==" | "!=" => 7,
        "<" | ">" | "<=" | ">=" => 8,
        "<<" | ">>" => 9,
        "+" | "-" => 10,
        "*" | "/" | "%" => 11,
        _ => return None,
    })
}

/// `None` for a division by zero.
fn apply(operator: &str, left: Value, right: Value) -> Option<Value> {
    // 128 bits hold the signed and the unsigned reading alike, so one set of operators serves both.
    let widen = |bits: u64, unsigned| if unsigned { i128::from(bits) } else { i128::from(bits as i64) };
    let is_shift = matches!(operator, "<<" | ">>");
    let unsigned = left.unsigned || (right.unsigned && !is_shift);
    let (a, b) = (widen(left.bits, unsigned), widen(right.bits, unsigned));
    let result = match operator {
        "," => return Some(right),
        "==" => return Some((a == b).into()),
        "!=" => return Some((a != b).into()),
        "<" => return Some((a < b).into()),
        ">" => return Some((a > b).into()),
        "<=" => return Some((a <= b).into()),
        ">=" => return Some((a >= b).into()),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "<<" => a << right.bits.min(64),
        ">>" => a >> right.bits.min(64),
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    };
    Some(Value { bits: result as u64, unsigned })
}

fn integer(text: &str) -> Option<Value> {
    let text = text.to_ascii_lowercase().replace('\'', "");
    let number = text.trim_end_matches(['u', 'l']);
    let (digits, radix) = match number.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (number, if number.starts_with('0') { 8 } else { 10 }),
    };
    let bits = u64::from_str_radix(digits, radix).ok()?;
    Some(Value { bits, unsigned: text.contains('u') || bits > i64::MAX as u64 })
}

fn character(literal: &str) -> Option<Value> {
    let (prefix, text) = literal.strip_suffix('\'')?.split_once('\'')?;
    let code = match text.chars().collect::<Vec<_>>()[..] {
        [c] => c.into(),
        ['\\', 'x', ..] => u32::from_str_radix(&text[2..], 16).ok()?,
        ['\\', '0'..='7', ..] => u32::from_str_radix(&text[1..], 8).ok()?,
        // These escapes have the codes 7 to 13.
        ['\\', c] => "abtnvfr".find(c).map_or(c.into(), |index| 7 + index as u32),
        _ => return None,
    };
    let bits = if prefix.is_empty() { code as i8 as u64 } else { code.into() };
    Some(Value { bits, unsigned: false })
}

fn invalid(token: &Token, message: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("invalid-condition", token.span, message))
}
