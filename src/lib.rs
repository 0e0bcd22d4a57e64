//! A mini-CUDA compiler and virtual GPU: compile kernels, then run, check and profile them with no GPU.
//!
//! ```
//! use minicuda::{Compiler, Device, Launch};
//!
//! let source = "__global__ void scale(float *x, float by) { x[threadIdx.x] *= by; }";
//! let module = Compiler::new().compile_source("scale.cu", source)?;
//! let mut device = Device::new()?;
//! let x = device.upload(&[1.0f32, 2.0, 3.0])?;
//! device.launch(&module, &Launch::new("scale", 1, 3), &[&x, &10])?;
//! assert_eq!(device.download(&x)?, [10.0, 20.0, 30.0]);
//! # Ok::<(), minicuda::Error>(())
//! ```
//!
//! A [`Compiler`] makes a [`Module`], and a [`Device`] launches its kernels on [`Buffer`]s. The device's [`Mode`]
//! says whether launches are checked or profiled too. Whatever goes wrong is an [`Error`]: nothing is printed, and
//! no host code is ever run.
//!
//! What this page lists keeps working in later releases. The `minicuda-*` crates behind it make no such promise.

#![deny(unsafe_code)]
#![warn(missing_docs)]

#[doc(hidden)]
pub mod cli;
mod compiler;
mod device;
mod diagnostic;
mod error;
mod launch;
mod learn;
mod module;
mod pipeline;

pub use compiler::Compiler;
pub use device::{
    Argument, Buffer, Device, DeviceOptions, Element, KernelProfile, Launch, Mode, Outcome, Shape,
};
pub use diagnostic::Diagnostic;
pub use error::{Error, Result};
pub use module::Module;
pub use pipeline::Validation;

/// The IR of a function, for [passes of your own](Module::with_pass). `docs/ir.md` describes the instructions.
///
/// Instructions and fields may be added, so end a `match` with `_`, and make an instruction with `Inst::new`.
pub mod ir {
    pub use minicuda_compiler::ir::{
        Access, AtomicOp, Axis, BinaryOp, Block, BlockId, Comparison, Const, Function, Guard, Inst, Op,
        Operand, Phi, Reconverge, Scalar, Space, Special, Terminator, Type, UnaryOp, Value,
    };
}
