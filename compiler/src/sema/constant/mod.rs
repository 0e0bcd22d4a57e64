//! Evaluating the typed tree at compile time, `constexpr` functions included.
//!
//! The [`machine`] runs an expression and gives the bytes of its value, with any pointer among them held as
//! [`address`] describes.

mod address;
mod machine;

use super::Sema;
use super::tree::Expr;
use super::types::Kind;
use crate::diagnostic::Diagnostic;
use machine::{Machine, Stop};

pub use address::{address_bits, little_endian, pointers_in, variable_at};

/// The work allowed for one constant: a step for each node visited and each 16 bytes written.
const MAX_STEPS: u64 = 8_000_000;
/// The work allowed where a constant is merely possible.
const TRIAL_STEPS: u64 = 100_000;

impl<'a> Sema<'a> {
    /// The value of an integer that must be known at compile time. `what` names it for the error.
    pub(super) fn constant_integer(&mut self, value: Expr<'a>, what: &str) -> Option<i128> {
        let value = self.operand(value);
        match value.ty.kind {
            Kind::Number(number) | Kind::Enum(_, number) if number.is_integer() => {
                Some(number.read(little_endian(self.constant_bytes(value, what)?)))
            }
            Kind::Error => None,
            _ => {
                let message = format!("{what} must be an integer, but this is {}", self.describe(value));
                self.error("type-mismatch", value.span, message);
                None
            }
        }
    }

    /// The first bytes of a value that must be known at compile time; the rest are zero.
    pub(super) fn constant_bytes(&mut self, value: Expr<'a>, what: &str) -> Option<&'a [u8]> {
        match Machine::run(self, value, MAX_STEPS) {
            Ok(bytes) => return Some(bytes),
            Err(Stop::Reported) => {}
            Err(Stop::Because(span, reason)) => {
                let message = format!("{what} must be known at compile time");
                let error = Diagnostic::error("not-constant", value.span, message);
                let is_here =
                    self.is_builtin(span) || (span.file, span.line) == (value.span.file, value.span.line);
                self.report(if is_here {
                    error.with_label(reason)
                } else {
                    error.with_related(span, reason)
                });
            }
        }
        None
    }

    pub(super) fn try_constant_bytes(&mut self, value: Expr<'a>) -> Option<&'a [u8]> {
        Machine::run(self, value, TRIAL_STEPS).ok()
    }
}
