//! Device `printf`: C's formatting, on arguments that are register bits.
//!
//! The format comes from the kernel, so it never reaches the C library, where `%n` or a stray `%s` could
//! touch host memory. A conversion that C does not define, or that has no argument left, is printed as it is.

use super::{Output, ThreadMemory};
use crate::FaultKind;

/// More digits than any `double` has.
const MOST_DIGITS: usize = 1100;

/// Everything between the `%` and the conversion's letter.
#[derive(Default)]
struct Spec {
    left: bool,
    plus: bool,
    space: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    /// The width of an integer argument.
    bits: u32,
}

impl ThreadMemory<'_> {
    /// Prints the format at `format`. Each argument is a register's bits, and floats are `double`s.
    pub fn printf(&self, format: u64, args: &[u64], output: &mut Output) -> Result<(), FaultKind> {
        if format == 0 || output.is_full() {
            return Ok(());
        }
        let format = self.string(format, None)?;
        let mut args = args.iter().copied();
        let mut rest = &format[..];
        while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
            output.push(&rest[..percent]);
            let from_percent = &rest[percent..];
            rest = &from_percent[1..];
            let spec = Spec::parse(&mut rest, &mut args);
            match rest.split_off_first().copied() {
                Some(b'%') => output.push(b"%"),
                Some(letter)
                    if b"diuoxXpcsfFeEgGaA".contains(&letter)
                        && let Some(bits) = args.next() =>
                {
                    self.convert(&spec, letter, bits, output)?;
                }
                _ => output.push(&from_percent[..from_percent.len() - rest.len()]),
            }
        }
        output.push(rest);
        Ok(())
    }

    fn convert(&self, spec: &Spec, letter: u8, bits: u64, output: &mut Output) -> Result<(), FaultKind> {
        match letter {
            b'c' => spec.pad("", &[bits as u8], false, output),
            b's' if bits == 0 => spec.pad("", b"(null)", false, output),
            b's' => spec.pad("", &self.string(bits, spec.precision)?, false, output),
            b'p' if bits == 0 => spec.pad("", b"(nil)", false, output),
            b'p' => spec.pad("0x", format!("{bits:x}").as_bytes(), spec.zeros, output),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => spec.integer(letter, bits, output),
            _ => spec.float(letter, f64::from_bits(bits), output),
        }
        Ok(())
    }
}

impl Spec {
    fn parse(text: &mut &[u8], args: &mut impl Iterator<Item = u64>) -> Spec {
        let mut spec = Spec { bits: 32, ..Spec::default() };
        while let Some(flag) = eat(text, b"-+ #0") {
            *match flag {
                b'-' => &mut spec.left,
                b'+' => &mut spec.plus,
                b' ' => &mut spec.space,
                b'#' => &mut spec.alternate,
                _ => &mut spec.zeros,
            } = true;
        }
        let width = number(text, args);
        spec.left |= width < 0;
        spec.width = width.unsigned_abs() as usize;
        if eat(text, b".").is_some() {
            spec.precision = usize::try_from(number(text, args)).ok();
        }
        while let Some(length) = eat(text, b"hlLzjt") {
            spec.bits = if length == b'h' { (spec.bits / 2).max(8) } else { 64 };
        }
        spec
    }

    fn integer(&self, letter: u8, bits: u64, output: &mut Output) {
        let unused = 64 - self.bits;
        let (signed, unsigned) = ((bits << unused) as i64 >> unused, bits << unused >> unused);
        let marked = self.alternate && unsigned != 0;
        let (prefix, mut digits) = match letter {
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{}{unsigned:o}", if marked { "0" } else { "" })),
            b'x' => (if marked { "0x" } else { "" }, format!("{unsigned:x}")),
            b'X' => (if marked { "0X" } else { "" }, format!("{unsigned:X}")),
            _ => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
        };
        match self.precision {
            Some(0) if unsigned == 0 && !(self.alternate && letter == b'o') => digits.clear(),
            Some(least) => digits = format!("{digits:0>0$}", least.min(MOST_DIGITS)),
            None => {}
        }
        self.pad(prefix, digits.as_bytes(), self.zeros && self.precision.is_none(), output);
    }

    fn float(&self, letter: u8, value: f64, output: &mut Output) {
        // Engines may give a NaN either sign, and hardware's own is positive.
        let mut prefix = self.sign(value.is_sign_negative() && !value.is_nan()).to_string();
        let (value, precision) = (value.abs(), self.precision.unwrap_or(6).min(MOST_DIGITS));
        let (mut digits, mut exponent) = match letter.to_ascii_lowercase() {
            _ if value.is_nan() => ("nan".into(), String::new()),
            _ if value.is_infinite() => ("inf".into(), String::new()),
            b'f' => (format!("{value:.precision$}"), String::new()),
            b'e' => {
                let (digits, exponent) = scientific(value, precision);
                (digits, format!("e{exponent:+03}"))
            }
            b'g' => self.shortest(value, precision.max(1)),
            _ => {
                prefix += "0x";
                hexadecimal(value, self.precision)
            }
        };
        if self.alternate && value.is_finite() && !digits.contains('.') {
            exponent.insert(0, '.');
        }
        digits += &exponent;
        if letter.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
            prefix.make_ascii_uppercase();
        }
        self.pad(&prefix, digits.as_bytes(), self.zeros && value.is_finite(), output);
    }

    /// `%g`: the digits and the exponent, if any.
    fn shortest(&self, value: f64, significant: usize) -> (String, String) {
        let (mut digits, suffix) = match scientific(value, significant - 1) {
            (_, exponent) if (-4..significant as i32).contains(&exponent) => {
                (format!("{value:.0$}", (significant as i32 - 1 - exponent) as usize), String::new())
            }
            (digits, exponent) => (digits, format!("e{exponent:+03}")),
        };
        if !self.alternate && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        (digits, suffix)
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.plus, self.space) {
            (true, _, _) => "-",
            (_, true, _) => "+",
            (_, _, true) => " ",
            _ => "",
        }
    }

    fn pad(&self, prefix: &str, body: &[u8], with_zeros: bool, output: &mut Output) {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let (before, between, after) = match (self.left, with_zeros) {
            (true, _) => (0, 0, missing),
            (_, true) => (0, missing, 0),
            _ => (missing, 0, 0),
        };
        output.repeat(b' ', before);
        output.push(prefix.as_bytes());
        output.repeat(b'0', between);
        output.push(body);
        output.repeat(b' ', after);
    }
}

/// Takes the next byte if it is one of `choices`.
fn eat(text: &mut &[u8], choices: &[u8]) -> Option<u8> {
    if choices.contains(text.first()?) { text.split_off_first().copied() } else { None }
}

/// A width or precision: digits, or `*` for the next argument.
fn number(text: &mut &[u8], args: &mut impl Iterator<Item = u64>) -> i32 {
    if eat(text, b"*").is_some() {
        return args.next().unwrap_or(0) as i32;
    }
    let digits = std::iter::from_fn(|| eat(text, b"0123456789"));
    digits.fold(0i32, |number, digit| number.saturating_mul(10).saturating_add((digit - b'0').into()))
}

fn scientific(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("a finite number has an exponent");
    (digits.into(), exponent.parse().expect("an exponent is an integer"))
}

/// `%a`, without its `0x`: the digits and the exponent.
fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let (biased, fraction) = ((value.to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
    let mut mantissa = u64::from(biased != 0) << 52 | fraction;
    let needed = DIGITS - (fraction.trailing_zeros() as usize / 4).min(DIGITS);
    let shown = precision.unwrap_or(needed).min(MOST_DIGITS);
    if shown < DIGITS {
        // Round to nearest, ties to even.
        let dropped = 4 * (DIGITS - shown);
        mantissa += (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
    }
    let all = format!("{mantissa:014x}");
    let point = if shown == 0 { "" } else { "." };
    (format!("{}{point}{:0<shown$.shown$}", &all[..1], &all[1..]), format!("p{exponent:+}"))
}
