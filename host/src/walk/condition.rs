//! The expression after `--when`: C's operators on a thread's variables, with 64-bit integers and doubles.

use chumsky::pratt::{infix, left, prefix};
use chumsky::prelude::*;
use minicuda_vgpu::walk::Number::{self, Float, Int};

/// It bounds how deeply the parser can recurse.
const LONGEST: usize = 400;
const FUNCTIONS: [&str; 6] = ["isnan", "isinf", "isfinite", "abs", "fabs", "fabsf"];

#[derive(Clone, Debug)]
pub enum Expression {
    Number(Number),
    Name(String),
    /// An operator or a function.
    Unary(&'static str, Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
}

type Read<'a> = &'a dyn Fn(&str) -> Option<Number>;

impl Expression {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.len() > LONGEST {
            return Err(format!("it may have at most {LONGEST} characters"));
        }
        parser().parse(text).into_result().map_err(|errors| {
            let rest = &text[errors[0].span().start..];
            let place =
                if rest.is_empty() { "it ends too soon".into() } else { format!("cannot read `{rest}`") };
            format!(
                "{place}; use variables, numbers, `threadIdx.x` and its kin, C's operators, and {}",
                FUNCTIONS.join(", ")
            )
        })
    }

    /// It does not if it reads a variable that has no value yet, or divides by zero.
    pub fn holds(&self, read: Read) -> bool {
        self.value(read).is_some_and(is_true)
    }

    pub fn names(&self) -> Vec<String> {
        match self {
            Expression::Number(_) => Vec::new(),
            Expression::Name(name) => vec![name.clone()],
            Expression::Unary(_, operand) => operand.names(),
            Expression::Binary(_, operands) => operands.iter().flat_map(Expression::names).collect(),
        }
    }

    fn value(&self, read: Read) -> Option<Number> {
        match self {
            Expression::Number(number) => Some(*number),
            Expression::Name(name) => read(name),
            Expression::Unary(op, operand) => unary(op, operand.value(read)?),
            Expression::Binary("&&", sides) => Some(truth(sides[0].holds(read) && sides[1].holds(read))),
            Expression::Binary("||", sides) => Some(truth(sides[0].holds(read) || sides[1].holds(read))),
            Expression::Binary(op, sides) => match (sides[0].value(read)?, sides[1].value(read)?) {
                (Int(a), Int(b)) => compare(op, a, b).or_else(|| on_integers(op, a, b)),
                // A `float` must equal the decimal that it was printed as.
                (a, b) => {
                    compare(op, narrowed(a, b), narrowed(b, a)).or_else(|| on_floats(op, real(a), real(b)))
                }
            },
        }
    }
}

/// Is it one of `threadIdx.x` and its kin?
pub fn is_position(name: &str) -> bool {
    let is_known = |(vector, axis)| {
        ["threadIdx", "blockIdx", "blockDim", "gridDim"].contains(&vector) && ["x", "y", "z"].contains(&axis)
    };
    name.split_once('.').is_some_and(is_known)
}

fn parser<'a>() -> impl Parser<'a, &'a str, Expression, extra::Err<Simple<'a, char>>> {
    recursive(|expression| {
        let digit_like = any().filter(|c: &char| c.is_ascii_alphanumeric() || *c == '.').ignored();
        let exponent = one_of("eE").then(one_of("+-")).ignored();
        let number = one_of("0123456789.").then(exponent.or(digit_like).repeated()).to_slice();
        let number = number
            .try_map(|text, span| read_number(text).ok_or(Simple::new(None, span)))
            .map(Expression::Number);
        let part = just('.')
            .then(text::ascii::ident())
            .ignored()
            .or(text::int(10).delimited_by(just('['), just(']')).ignored());
        let name = text::ascii::ident()
            .then(part.or_not())
            .to_slice()
            .map(|name: &str| Expression::Name(name.into()));
        let inner = expression.delimited_by(just('('), just(')'));
        let function = choice(FUNCTIONS.map(|name| text::ascii::keyword(name).to(name))).padded();
        let call =
            function.then(inner.clone()).map(|(name, operand)| Expression::Unary(name, Box::new(operand)));
        let operators = |names: &'static [&'static str]| {
            choice(names.iter().map(|&name| just(name).to(name)).collect::<Vec<_>>()).padded()
        };
        let binary = |level, names| {
            infix(left(level), operators(names), |a, op, b, _| Expression::Binary(op, Box::new([a, b])))
        };
        // `&` must not take the first half of `&&`.
        let single = |level, name: &'static str| {
            infix(left(level), just(name).to(name).then_ignore(just(name).not()).padded(), |a, op, b, _| {
                Expression::Binary(op, Box::new([a, b]))
            })
        };
        choice((number, call, name, inner)).padded().pratt((
            prefix(11, operators(&["!", "-", "~"]), |op, operand, _| {
                Expression::Unary(op, Box::new(operand))
            }),
            binary(10, &["*", "/", "%"]),
            binary(9, &["+", "-"]),
            binary(8, &["<<", ">>"]),
            binary(7, &["<=", ">=", "<", ">"]),
            binary(6, &["==", "!="]),
            single(5, "&"),
            single(4, "^"),
            single(3, "|"),
            binary(2, &["&&"]),
            binary(1, &["||"]),
        ))
    })
}

fn read_number(text: &str) -> Option<Number> {
    let whole = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let int =
        whole.strip_prefix("0x").map_or_else(|| whole.parse(), |digits| i64::from_str_radix(digits, 16));
    int.map(Int).ok().or_else(|| text.trim_end_matches('f').parse().map(Float).ok())
}

fn unary(op: &str, operand: Number) -> Option<Number> {
    Some(match (op, operand) {
        ("!", _) => truth(!is_true(operand)),
        ("-", Int(value)) => Int(value.wrapping_neg()),
        ("-", Float(value)) => Float(-value),
        ("~", Int(value)) => Int(!value),
        ("~", Float(_)) => return None,
        ("isnan", _) => truth(real(operand).is_nan()),
        ("isinf", _) => truth(real(operand).is_infinite()),
        ("isfinite", _) => truth(real(operand).is_finite()),
        (_, Int(value)) => Int(value.wrapping_abs()),
        (_, Float(value)) => Float(value.abs()),
    })
}

fn compare<T: PartialOrd>(op: &str, a: T, b: T) -> Option<Number> {
    let answers =
        [("==", a == b), ("!=", a != b), ("<", a < b), ("<=", a <= b), (">", a > b), (">=", a >= b)];
    answers.into_iter().find(|(name, _)| *name == op).map(|(_, holds)| truth(holds))
}

fn on_integers(op: &str, a: i64, b: i64) -> Option<Number> {
    Some(Int(match op {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        ">>" => a.checked_shr(b.try_into().ok()?)?,
        "&" => a & b,
        "|" => a | b,
        _ => a ^ b,
    }))
}

fn on_floats(op: &str, a: f64, b: f64) -> Option<Number> {
    [("+", a + b), ("-", a - b), ("*", a * b), ("/", a / b)]
        .into_iter()
        .find(|(name, _)| *name == op)
        .map(|(_, value)| Float(value))
}

/// `value`, rounded to a `float` if `other` is one.
fn narrowed(value: Number, other: Number) -> f64 {
    let is_single = matches!(other, Float(other) if f64::from(other as f32) == other && other.fract() != 0.0);
    if is_single { f64::from(real(value) as f32) } else { real(value) }
}

fn real(number: Number) -> f64 {
    match number {
        Int(value) => value as f64,
        Float(value) => value,
    }
}

fn is_true(number: Number) -> bool {
    real(number) != 0.0
}

fn truth(holds: bool) -> Number {
    Int(holds.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_mean_what_they_do_in_c() {
        let read = |name: &str| match name {
            "i" | "threadIdx.x" | "own[2]" => Some(Int(7)),
            "x" => Some(Float(0.1f32.into())),
            "isnan_count" => Some(Float(f64::NAN)),
            _ => None,
        };
        let true_ones = [
            "i / 2 == 3",
            "1 + 2 * 3 == i",
            "i & 1 && i < 8",
            "(i ^ 2 | 8) == 0xd",
            "1 << 3 > i",
            " - i == ~6 ",
            "x == 0.1f",
            "x > 1e-2",
            "isnan(isnan_count)",
            "threadIdx.x == own[2]",
            "unset || i",
        ];
        for text in true_ones {
            assert!(Expression::parse(text).unwrap().holds(&read), "{text}");
        }
        for text in ["i / 0", "unset == 0", "!i", "abs(-x) > 1"] {
            assert!(!Expression::parse(text).unwrap().holds(&read), "{text}");
        }
        for text in ["i = 3", "a[i] > 0", "i +", "", "1x", "sqrt(x)"] {
            assert!(Expression::parse(text).is_err(), "{text}");
        }
    }
}
