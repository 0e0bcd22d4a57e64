//! Bytes to text, and text to tokens.
//!
//! [`decode`] makes clean UTF-8 of whatever an editor saved. [`lex`] cuts it into C++ preprocessing tokens and
//! cannot fail: what starts no token becomes a [`TokenKind::Stray`], since it may sit harmlessly under
//! `#if 0`. If it does reach the compiler, [`explain_stray`] says what it is.

mod decode;
mod scan;
mod stray;
#[cfg(test)]
mod tests;
mod token;

pub use decode::decode;
pub use scan::{Lexeme, lex};
pub(crate) use scan::{MAX_TOKENS, lex_at_most, tokens_at};
pub use stray::explain_stray;
pub(crate) use token::spelt_out_operator;
pub use token::{Token, TokenKind};
