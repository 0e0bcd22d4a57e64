//! Whole programs: everything in a `.cu` file that is not device code.
//!
//! [`build`] has the system's C++ compiler turn the host code into a shared object, with kernels and launches
//! rewritten as plain C++. [`run`] loads that object into this process and calls its `main`. The CUDA runtime
//! that it calls is `runtime`, whose C functions the executable must export (link it with `-rdynamic`).

mod build;
mod os;
mod places;
mod process;
mod registry;
mod rewrite;
mod runtime;

pub use build::{BuildError, BuildOptions, HostObject, build};
pub use os::end_quietly_on_closed_pipe;
pub use process::{Reporter, WholeProgram, run};
