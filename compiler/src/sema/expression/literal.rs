//! The values and types of numbers, characters and strings.

use std::num::IntErrorKind;

use crate::sema::Sema;
use crate::sema::tree::{Expr, ExprKind, Storage};
use crate::sema::types::{Kind, Number, Qualifiers, Type};
use crate::source::Span;
use crate::syntax::ast::Path;
use crate::syntax::token::{self, Tok, Tokens};

impl<'a> Sema<'a> {
    pub fn literal(&mut self, tok: &Tok<'a>) -> Expr<'a> {
        if let (token::Kind::Number, Some(at)) = (tok.kind, tok.text.find('_')) {
            let value = self.literal(&Tok { text: &tok.text[..at], ..*tok });
            return self.user_literal(&tok.text[at..], value, tok);
        }
        let parsed = match (tok.text, tok.kind) {
            ("nullptr", _) => return self.prvalue(ExprKind::Constant(0), Type::new(Kind::Null), tok.span),
            ("true" | "false", _) => Ok((u64::from(tok.text == "true"), Number::Bool)),
            (_, token::Kind::Char) => character(tok.text),
            _ => number(&tok.text.replace('\'', "").to_ascii_lowercase()),
        };
        match parsed {
            Ok((bits, number)) => {
                self.prvalue(ExprKind::Constant(number.scalar().loaded(bits)), Type::of(number), tok.span)
            }
            Err(problem) => self.error("bad-literal", tok.span, format!("`{}` {problem}", tok.text)),
        }
    }

    /// `90_deg` calls `operator""_deg`.
    fn user_literal(&mut self, suffix: &str, value: Expr<'a>, tok: &Tok<'a>) -> Expr<'a> {
        let path = Path::plain(self.text(format!("operator\"\"{suffix}")), tok.span, tok.position);
        let overloads = self.find(&path);
        if overloads.is_empty() {
            return self.error("bad-literal", tok.span, format!("`{}` {NOT_A_NUMBER}", tok.text));
        }
        let is_integer = matches!(value.ty.kind, Kind::Number(number) if number.is_integer());
        let widest = if is_integer { Number::ULongLong } else { Number::Double };
        self.call_overloads(
            &overloads,
            &path.last,
            None,
            &[self.convert_scalar(value, Type::of(widest))],
            tok.span,
        )
    }

    pub fn integer(&self, value: i128, number: Number, span: Span) -> Expr<'a> {
        self.prvalue(ExprKind::Constant(number.scalar().loaded(value as u64)), Type::of(number), span)
    }

    pub fn string(&mut self, tokens: Tokens<'a>, span: Span) -> Expr<'a> {
        match tokens.iter().map(|tok| string(tok.text)).collect::<Result<Vec<_>, _>>() {
            Ok(parts) => self.string_object(parts.concat(), span),
            Err(problem) => self.error("bad-literal", span, format!("this string {problem}")),
        }
    }

    /// A constant array that holds `bytes` and a final zero.
    pub fn string_object(&mut self, mut bytes: Vec<u8>, span: Span) -> Expr<'a> {
        bytes.push(0);
        let ty = self.array_of(Type::of(Number::Char).with(Qualifiers::CONST), Some(bytes.len() as u64));
        let id = self.add_variable("", ty, Storage::Literal, span);
        self.program.variables[id].value = Some(self.slice(&bytes));
        self.variable_place(id, span)
    }
}

/// The bits and the type, or the end of a sentence that says what is wrong.
type Parsed = Result<(u64, Number), &'static str>;

const NOT_A_NUMBER: &str = "is not a valid number";

fn number(text: &str) -> Parsed {
    match text.strip_prefix("0x") {
        Some(digits) if digits.contains('p') => hex_float(digits),
        Some(digits) => integer(digits, 16),
        None if text.contains(['.', 'e']) => decimal_float(text),
        None if let Some(digits) = text.strip_prefix("0b") => integer(digits, 2),
        None if text.ends_with('f') => Err("needs a decimal point to be a `float`, as in `1.0f`"),
        None => integer(text, if text.starts_with('0') { 8 } else { 10 }),
    }
}

/// An integer has the first type that can hold it. Only a suffix or another base allows an unsigned one.
fn integer(text: &str, radix: u32) -> Parsed {
    use Number::{Int, Long, LongLong, UInt, ULong, ULongLong};
    let digits = text.trim_end_matches(['u', 'l']);
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        IntErrorKind::PosOverflow => "is too large for any integer type",
        _ if radix == 8 && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            "starts with 0, so it is octal and has no 8 or 9"
        }
        _ => NOT_A_NUMBER,
    })?;
    let candidates: &[Number] = match &text[digits.len()..] {
        "" if radix == 10 => &[Int, Long, ULong],
        "" => &[Int, UInt, Long, ULong],
        "u" => &[UInt, ULong],
        "l" => &[Long, ULong],
        "ul" | "lu" => &[ULong],
        "ll" => &[LongLong, ULongLong],
        "ull" | "llu" => &[ULongLong],
        _ => &[],
    };
    candidates
        .iter()
        .find(|number| number.holds(value.into()))
        .map(|&number| (value, number))
        .ok_or(NOT_A_NUMBER)
}

/// Device code has no `long double`, so an `L` gives a `double`.
fn decimal_float(text: &str) -> Parsed {
    let parsed = match text.strip_suffix('f') {
        Some(digits) => digits.parse().map(|value: f32| (value.to_bits().into(), Number::Float)),
        None => {
            text.strip_suffix('l').unwrap_or(text).parse().map(|value: f64| (value.to_bits(), Number::Double))
        }
    };
    parsed.map_err(|_| NOT_A_NUMBER)
}

/// `1.8p3`, after its `0x`.
fn hex_float(text: &str) -> Parsed {
    let (digits, exponent) = text.split_once('p').ok_or(NOT_A_NUMBER)?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let fraction = fraction.trim_end_matches('0');
    let mantissa = u128::from_str_radix(&format!("0{whole}{fraction}"), 16).map_err(|_| NOT_A_NUMBER)?;
    let power: i16 =
        exponent.strip_suffix(['f', 'l']).unwrap_or(exponent).parse().map_err(|_| NOT_A_NUMBER)?;
    let power = i32::from(power) - 4 * fraction.len() as i32;
    // In two steps, since the power of two alone may be out of range when the product is not.
    let value = mantissa as f64 * 2f64.powi(power / 2) * 2f64.powi(power - power / 2);
    Ok(if exponent.ends_with('f') {
        ((value as f32).to_bits().into(), Number::Float)
    } else {
        (value.to_bits(), Number::Double)
    })
}

const WIDE: &str = "has wide characters, which minicuda does not support in device code";

fn character(text: &str) -> Parsed {
    let body = text.trim_start_matches("u8").strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    match unescape(body.ok_or(WIDE)?)?[..] {
        [byte] => Ok((byte.into(), Number::Char)),
        ref bytes @ [_, _, ..] if bytes.len() <= 4 => {
            Ok((bytes.iter().fold(0, |all, &byte| all << 8 | u64::from(byte)), Number::Int))
        }
        _ => Err("is not one character; a string goes in double quotes"),
    }
}

fn string(text: &str) -> Result<Vec<u8>, &'static str> {
    let (prefix, rest) = text.split_once('"').ok_or(WIDE)?;
    let body =
        rest.strip_suffix('"').ok_or("has a suffix, which minicuda does not support in device code")?;
    match prefix.trim_start_matches("u8") {
        "" => unescape(body),
        "R" => {
            let inner = body.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')'));
            Ok(inner.map_or("", |(inner, _)| inner).into())
        }
        _ => Err(WIDE),
    }
}

fn unescape(text: &str) -> Result<Vec<u8>, &'static str> {
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let first = escape.chars().next().ok_or("ends in the middle of an escape")?;
        let (digits, radix, most) = match first {
            '0'..='7' => (escape, 8, 3),
            'x' => (&escape[1..], 16, 8),
            'u' => (&escape[1..], 16, 4),
            'U' => (&escape[1..], 16, 8),
            _ => {
                let control = "abtnvfr".find(first).map(|index| char::from(7 + index as u8));
                let escaped = if first == 'e' { '\x1b' } else { control.unwrap_or(first) };
                bytes.extend(escaped.encode_utf8(&mut [0; 4]).bytes());
                rest = &escape[first.len_utf8()..];
                continue;
            }
        };
        let len = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let code = u32::from_str_radix(&digits[..len], radix).map_err(|_| "has an escape with no digits")?;
        match first {
            'u' | 'U' => bytes
                .extend(char::from_u32(code).ok_or("names no character")?.encode_utf8(&mut [0; 4]).bytes()),
            _ => bytes.push(code as u8),
        }
        rest = &digits[len..];
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}
