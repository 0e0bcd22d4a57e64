//! A mini-CUDA compiler and virtual GPU.
//!
//! A [`Compiler`] turns a `.cu` or `.simt` file into a [`Module`]. The `minicuda` command adds host code and
//! rendering on top.

#[doc(hidden)]
pub mod cli;
mod compiler;
mod error;
mod launch;
mod learn;
mod module;
mod pipeline;

pub use compiler::Compiler;
pub use error::{Error, Result};
pub use module::Module;
pub use pipeline::Validation;

/// The IR of a function, for [passes of your own](Module::with_pass). `docs/ir.md` describes the instructions.
pub mod ir {
    pub use minicuda_compiler::ir::{
        Access, AtomicOp, Axis, BinaryOp, Block, BlockId, Comparison, Const, Function, Guard, Inst, Op,
        Operand, Phi, Reconverge, Scalar, Space, Special, Terminator, Type, UnaryOp, Value,
    };
}
