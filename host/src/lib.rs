//! Whole programs: everything in a `.cu` file that is not device code.
//!
//! [`build`] has the system's C++ compiler make objects of the host code, which `rewrite` has turned into plain
//! C++. Each object carries its device code as source, in a `bundle`. When the program starts, its objects
//! announce themselves to the `registry`, which compiles their device code as the `runtime` comes to need it.
//!
//! The `minicuda` executable is the library that such programs link against, so the runtime's C functions are
//! defined once, here.
//!
//! Unsafe code is denied but in these modules:
//!
//! | Module | Why it needs it |
//! | --- | --- |
//! | `os` | It calls the C library and the dynamic loader |
//! | `process`, `call` | They load a program's native code into this process, and call it |
//! | `runtime`, `libraries`, `registry` | They export C functions, and follow the pointers that a program passes |
//! | `profile::clock` | It exports C functions, which the lint counts, and has no `unsafe` block |

#![deny(unsafe_code)]

pub mod build;
mod bundle;
#[allow(unsafe_code)]
pub mod call;
pub mod check;
mod conclusion;
pub mod confine;
pub mod lab;
#[allow(unsafe_code)]
mod libraries;
#[allow(unsafe_code)]
mod os;
mod output;
mod places;
#[allow(unsafe_code)]
pub mod process;
pub mod profile;
mod progress;
#[allow(unsafe_code)]
mod registry;
pub mod report;
mod rewrite;
#[allow(unsafe_code)]
mod runtime;
pub mod settings;
mod threads;
pub mod toolkit;
pub mod walk;
pub mod watchdog;

pub use bundle::DeviceOptions;
pub use conclusion::Observed;
pub use os::{end_quietly_on_closed_pipe, outlive_closed_pipes};
pub use output::{cannot_write, check_replaceable, replace_file, replace_file_by};
pub use threads::{in_parallel, with_big_stack};
