//! Tokens to syntax trees, on demand.
//!
//! Most of a `.cu` file is host code that we need not understand, and most of the built-in library goes
//! unused. So nothing is parsed up front: [`token`] matches the brackets, [`index`] cuts the file into
//! declarations and finds the names that each declares, and the [`parser`] runs on one declaration or one
//! function body when the type checker asks for it.
//!
//! `a * b;` declares `b` if `a` is a type and multiplies otherwise, so the parser consults [`scopes`].

pub mod ast;
mod brackets;
pub mod demangled;
pub mod index;
mod misspelt;
pub mod outline;
pub mod parser;
pub mod path;
pub mod print;
pub mod scopes;
pub mod token;

/// Runs `work` with room on the stack. Every recursion over a tree goes through here, because a chain such
/// as `a + b + ...` makes a tree as deep as the chain is long.
pub fn with_stack<R>(work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(128 * 1024, 2 * 1024 * 1024, work)
}
