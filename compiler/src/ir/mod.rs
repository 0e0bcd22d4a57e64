//! The SIMT IR: typed SSA over a control-flow graph, read like PTX.
//!
//! A function describes what *one thread* does. What makes it SIMT is that a warp runs it together: an
//! instruction may carry a guard that switches lanes off, and a branch that may split the warp names the
//! block where its lanes meet again.
//!
//! [`Op`] lists the instructions, and [`eval`] defines what the pure ones compute.

mod builder;
mod edit;
pub mod eval;
mod function;
mod json;
pub mod listing;
mod mnemonic;
mod module;
mod names;
mod op;
mod parse;
mod places;
mod print;
mod types;
mod verify;

pub use builder::Builder;
pub use function::*;
pub use json::{parse_json, print_json};
pub use mnemonic::UnknownMnemonic;
pub use module::*;
pub use names::Names;
pub use op::*;
pub use parse::{Parsed, parse};
pub use print::{print, print_bare, print_blocks};
pub use types::*;
pub(crate) use verify::function_problems;
pub use verify::verify;
