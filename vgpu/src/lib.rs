//! The virtual GPU: from IR to results.
//!
//! A [`Device`] is a [`Profile`] (which GPU it imitates), its [`Memory`] and some worker threads. It loads a
//! module as a [`Program`] and launches that program's kernels, one at a time and to completion.
//!
//! Two engines run kernels. The interpreter defines what the IR means; the JIT gives the same results faster.
//! What they have in common, from checking an address to wording a [`Fault`], is in `launch`.
//!
//! A [`Checker`] can watch the interpreter, and find what is wrong with a kernel that seems to work.
//! The [`profiler`] watches it too, and finds what would make the kernel slow on a real GPU. A [`walk`] records
//! a few warps, step by step.
//!
//! Invariant: no kernel can read or write anything but device memory, and none can crash the process.
//!
//! Only these modules may have `unsafe` code:
//!
//! | Module | It needs to |
//! | --- | --- |
//! | `os` | Call the operating system |
//! | `memory::raw`, `launch::atomic`, `interp::memory` | Touch device memory, which all the workers share |
//! | `interp::rows` | Use vector instructions that not every host has |
//! | `launch::pool` | Lend a job on the caller's stack to other threads |
//! | `jit` | Run the code that it makes, and serve that code's requests |

#![deny(unsafe_code)]

mod check;
mod config;
mod device;
mod fault;
mod interp;
#[cfg(feature = "jit")]
#[allow(unsafe_code)]
mod jit;
mod launch;
mod machine;
mod memory;
mod meter;
mod occupancy;
mod options;
#[allow(unsafe_code)]
mod os;
mod profile;
pub mod profiler;
mod program;
mod sm;
pub mod walk;

pub use check::{CheckOptions, Checker, Stamp, Timeline};
pub use config::{Dim3, LaunchConfig, Limit};
pub use device::{Device, LaunchError};
pub use fault::{AccessKind, Fault, FaultKind};
pub use interp::{LaneMask, MemoryAccess, Observer, Step};
#[cfg(feature = "jit")]
pub use jit::Stage;
pub use memory::{Allocation, AllocationKind, Memory, MemoryError};
pub use meter::Meter;
pub use occupancy::{Occupancy, Resource};
pub use options::{Engine, Options, Simd};
pub use profile::{Core, HostLink, Latencies, MemorySystem, Profile, ProfileError, Scheduling};
pub use program::{Program, is_called};
