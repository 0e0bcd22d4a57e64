//! The arguments of `printf`.

use crate::diagnostic::Diagnostic;
use crate::sema::Sema;
use crate::sema::tree::{Expr, ExprKind};
use crate::sema::types::{Kind, Number, Type};

impl<'a> Sema<'a> {
    /// C's promotions for the `...` of `printf`.
    pub fn variadic_argument(&mut self, arg: Expr<'a>) -> Expr<'a> {
        let value = self.value(arg);
        match value.ty.kind {
            Kind::Number(Number::Float) => self.convert_scalar(value, Type::of(Number::Double)),
            Kind::Number(number) | Kind::Enum(_, number) => {
                self.convert_scalar(value, Type::of(number.promoted()))
            }
            Kind::Pointer(_) | Kind::Null => value,
            _ => {
                let error = Diagnostic::error(
                    "type-mismatch",
                    arg.span,
                    format!("`printf` cannot print {}", self.describe(arg)),
                );
                self.reject(
                    error.with_help("print numbers, strings and pointers; pass a struct's fields one by one"),
                )
            }
        }
    }

    /// Warns where a literal format and its arguments disagree, which prints garbage without failing.
    pub fn check_format(&mut self, written: &[Expr<'a>], values: &[Expr<'a>]) {
        let ExprKind::Variable(id) = written[0].kind else { return };
        let Some(format) = self.program.variables[id].value.filter(|_| self.is_string(written[0])) else {
            return;
        };
        let wanted = conversions(format);
        let misfit = wanted.iter().zip(values).zip(&written[1..]).find(|((letter, value), _)| {
            value.ty.scalar().is_some_and(|scalar| scalar.is_float()) != b"aAeEfFgG".contains(letter)
        });
        let warning = match misfit {
            Some(((&letter, _), arg)) => {
                let message = format!("`%{}` does not print {}", char::from(letter), self.describe(arg));
                Diagnostic::warning("printf-format", arg.span, message)
                    .with_help("use `%d` for an `int`, and `%f` for a `float` or a `double`")
            }
            None if wanted.len() > values.len() => {
                let message =
                    format!("this format needs {} values, but the call gives {}", wanted.len(), values.len());
                Diagnostic::warning("printf-format", written[0].span, message)
            }
            None => return,
        };
        self.report(warning);
    }
}

/// The letter of each conversion in a `printf` format. A `*` takes an `int`, so it counts as a `d`.
fn conversions(format: &[u8]) -> Vec<u8> {
    let mut letters = Vec::new();
    let mut bytes = format.iter();
    while bytes.any(|&byte| byte == b'%') {
        for &byte in bytes.by_ref() {
            match byte {
                b'*' => letters.push(b'd'),
                b'%' | 0 => break,
                _ if byte.is_ascii_alphabetic() && !b"hlLzjt".contains(&byte) => {
                    letters.push(byte);
                    break;
                }
                _ => {}
            }
        }
    }
    letters
}
