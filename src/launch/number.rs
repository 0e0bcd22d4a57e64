//! The numbers of a launch, which have no type until they meet a parameter.

use std::fmt;

use minicuda_compiler::ir::Scalar;

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    /// A C literal. Its suffix is ignored.
    pub fn parse(text: &str) -> Option<Number> {
        let text = text.replace('\'', "").to_ascii_lowercase();
        let (digits, radix) = match text.as_bytes() {
            [b'0', b'x', ..] => (&text[2..], 16),
            [b'0', b'b', ..] => (&text[2..], 2),
            _ if text.contains(['.', 'e']) => {
                return text.trim_end_matches(['f', 'l']).parse().ok().map(Number::Float);
            }
            [b'0', ..] => (&text[..], 8),
            _ => (&text[..], 10),
        };
        u64::from_str_radix(digits.trim_end_matches(['u', 'l']), radix)
            .ok()
            .map(|value| Number::Integer(value.into()))
    }

    pub fn negated(self) -> Number {
        match self {
            Number::Integer(value) => Number::Integer(value.saturating_neg()),
            Number::Float(value) => Number::Float(-value),
        }
    }

    /// As in C, except that integers never wrap.
    pub fn apply(self, operator: &str, other: Number) -> Result<Number, String> {
        let (Number::Integer(a), Number::Integer(b)) = (self, other) else {
            let (a, b) = (self.as_float(), other.as_float());
            return Ok(Number::Float(match operator {
                "+" => a + b,
                "-" => a - b,
                "*" => a * b,
                "/" => a / b,
                _ => return Err(format!("`{operator}` needs integers")),
            }));
        };
        let count = u32::try_from(b).ok().filter(|&count| count < 64);
        let result = match operator {
            "/" | "%" if b == 0 => return Err("this divides by zero".into()),
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            "*" => a.checked_mul(b),
            "/" => a.checked_div(b),
            "%" => a.checked_rem(b),
            "<<" => count.and_then(|count| a.checked_mul(1 << count)),
            _ => count.map(|count| a >> count),
        };
        result.map(Number::Integer).ok_or_else(|| format!("{a} {operator} {b} is out of range"))
    }

    /// Its bits in a format. A float is rounded; for any other format, `None` unless the number is exact.
    pub fn encode(self, format: Scalar) -> Option<u64> {
        let integer = match (format, self) {
            (Scalar::F32, _) => return Some((self.as_float() as f32).to_bits().into()),
            (Scalar::F64, _) => return Some(self.as_float().to_bits()),
            (_, Number::Integer(value)) => value,
            (_, Number::Float(value)) => (value.fract() == 0.0).then_some(value as i128)?,
        };
        let bits = integer as u64;
        matches!(Number::decode(format, bits), Number::Integer(back) if back == integer).then_some(bits)
    }

    /// The number in the low bytes of `bits`.
    pub fn decode(format: Scalar, bits: u64) -> Number {
        match format {
            Scalar::F32 => Number::Float(f32::from_bits(bits as u32).into()),
            Scalar::F64 => Number::Float(f64::from_bits(bits)),
            Scalar::Pred => Number::Integer(format.loaded(bits).into()),
            _ if format.is_signed() => Number::Integer((format.extend(bits) as i64).into()),
            _ => Number::Integer(format.extend(bits).into()),
        }
    }

    pub fn is_near(self, expected: Number, tolerance: Option<f64>) -> bool {
        let (found, wanted) = (self.as_float(), expected.as_float());
        match (self, expected, tolerance) {
            (Number::Integer(found), Number::Integer(wanted), _) => found == wanted,
            (Number::Integer(_), ..) => found == wanted,
            _ if found.to_bits() == wanted.to_bits() || (found.is_nan() && wanted.is_nan()) => true,
            (.., Some(most)) => wanted.is_finite() && (found - wanted).abs() <= most * wanted.abs().max(1.0),
            (.., None) => false,
        }
    }

    pub fn spelt_as(self, format: Scalar) -> String {
        match format {
            // As a `double` it would need digits that a `float` does not have.
            Scalar::F32 => format!("{:?}", self.as_float() as f32),
            Scalar::Pred => (self.as_float() != 0.0).to_string(),
            _ => self.to_string(),
        }
    }

    fn as_float(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Float(value) => value,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Integer(value) => write!(f, "{value}"),
            Number::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// What C calls a format.
pub fn type_name(format: Scalar) -> &'static str {
    match format {
        Scalar::Pred => "bool",
        Scalar::S8 => "char",
        Scalar::U8 => "unsigned char",
        Scalar::S16 => "short",
        Scalar::U16 => "unsigned short",
        Scalar::S32 => "int",
        Scalar::U32 => "unsigned",
        Scalar::S64 => "long",
        Scalar::U64 => "unsigned long",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::Ptr => "void *",
    }
}

/// The bits of up to eight little-endian bytes.
pub fn bits_of(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
