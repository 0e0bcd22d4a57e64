//! Whole programs: everything in a `.cu` file that is not device code.
//!
//! [`build`] has the system's C++ compiler make objects of the host code, which `rewrite` has turned into plain
//! C++. Each object carries its device code as source, in a `bundle`. When the program starts, its objects
//! announce themselves to the `registry`, which compiles their device code as the `runtime` comes to need it.
//!
//! The `minicuda` executable is the library that such programs link against, so the runtime's C functions are
//! defined once, here.

pub mod build;
mod bundle;
pub mod call;
pub mod check;
mod conclusion;
pub mod confine;
pub mod lab;
mod libraries;
mod os;
mod output;
mod places;
pub mod process;
pub mod profile;
mod progress;
mod registry;
pub mod report;
mod rewrite;
mod runtime;
pub mod settings;
pub mod toolkit;
pub mod walk;
pub mod watchdog;

pub use bundle::{DeviceOptions, with_big_stack};
pub use conclusion::Observed;
pub use os::{end_quietly_on_closed_pipe, outlive_closed_pipes};
pub use output::{cannot_write, check_replaceable, replace_file};
