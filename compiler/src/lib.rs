//! The compiler: CUDA source text in, verified SIMT IR out.
//!
//! A file goes through [`lex`], [`preprocess`], `ptx` (which reads inline assembly), `syntax`, `sema`, `lower`,
//! [`link`] and [`passes`]. The result is an [`ir::Module`], which [`nvptx`] can write out as PTX.
//!
//! It reads files only through its caller's loader, and knows nothing of execution. A wrong program gives
//! [`diagnostic::Diagnostic`]s; a panic is our own bug.

#![forbid(unsafe_code)]

pub mod analysis;
mod compile;
pub mod diagnostic;
mod dump;
pub mod entity;
pub mod files;
pub mod interface;
pub mod ir;
pub mod lex;
pub mod link;
mod lower;
pub mod nvptx;
pub mod passes;
pub mod preprocess;
mod ptx;
mod sema;
pub mod source;
mod syntax;
pub mod views;

pub use compile::{Compilation, Options, compile, compile_unit, compile_without_passes, has_main};
pub use dump::{Dump, dump_ast, dump_tokens, unknown_kernel};
