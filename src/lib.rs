//! A mini-CUDA compiler and virtual GPU.
//!
//! [`compile_file`] turns a `.cu` or `.simt` file into a [`Module`]. A [`Device`] loads that and launches its
//! kernels. The `minicuda` command adds host code and rendering on top.

#[doc(hidden)]
pub mod cli;
mod input;
pub mod launch;

pub use input::{compile_file, read_source};
pub use minicuda_compiler::diagnostic::{Diagnostic, Severity};
pub use minicuda_compiler::ir::Module;
pub use minicuda_compiler::source::{Sources, Span};
pub use minicuda_compiler::{Compilation, Options as CompileOptions};
pub use minicuda_vgpu::{
    AllocationKind, Device, Dim3, Engine, LaunchConfig, LaunchError, Options as DeviceOptions, Profile, Simd,
};
