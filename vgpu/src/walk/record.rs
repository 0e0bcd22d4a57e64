//! A recorded launch as plain data. The lab's page gets it as JSON: `lab/web/report.ts` has the same types.

use std::sync::Arc;

use minicuda_compiler::ir::Module;
use minicuda_compiler::source::Span;
use serde::Serialize;

use super::{Listing, Wait};
use crate::profiler::Anatomy;
use crate::{Dim3, LaneMask};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Walk {
    #[serde(skip)]
    pub module: Arc<Module>,
    pub kernel: String,
    pub signature: String,
    /// How many launches of the kernel came before.
    pub ordinal: u64,
    pub grid: Dim3,
    pub block: Dim3,
    pub warp_size: u32,
    pub listing: Listing,
    pub variables: Vec<Variable>,
    pub warps: Vec<WarpWalk>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Serialize, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Variable {
    pub name: String,
    pub function: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct WarpWalk {
    pub block: Dim3,
    pub warp: u32,
    /// Those that have a thread.
    pub lanes: LaneMask,
    /// How many of its steps came before those that were kept, and after.
    pub steps_before: u64,
    pub steps_after: u64,
    pub steps: Vec<WalkStep>,
}

/// Some lanes are about to run one instruction.
#[derive(Serialize)]
#[non_exhaustive]
pub struct WalkStep {
    /// In the listing. A step inside our library is at the user's call.
    pub row: u32,
    pub active: LaneMask,
    /// The other lanes that have not ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waiting: Vec<Waiting>,
    /// What variables have become since the step before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assigned: Vec<Assignment>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accesses: Vec<Access>,
    /// At a branch, the lanes whose condition holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub taken: Option<LaneMask>,
}

#[derive(Serialize)]
#[non_exhaustive]
pub struct Waiting {
    pub lanes: LaneMask,
    /// Where they will go on.
    pub row: u32,
    pub why: Wait,
}

#[derive(Serialize)]
#[non_exhaustive]
pub struct Assignment {
    pub variable: u32,
    pub lanes: LaneMask,
    /// One for each of those lanes, or one for them all.
    pub values: Vec<String>,
}

/// A request to global, shared or constant memory.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Access {
    pub kind: &'static str,
    pub space: String,
    /// The array that its first lane is in.
    pub name: String,
    /// Where that starts, counted like the offsets.
    pub start: i64,
    pub size: u64,
    /// A struct is copied in several requests like this first one.
    pub pieces: u64,
    pub lanes: LaneMask,
    /// For each of those, in bytes from the start of a cache line and of a row of banks.
    pub offsets: Vec<i64>,
    #[serde(flatten)]
    pub anatomy: Anatomy,
}

/// A step at which something turned up.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Mark {
    /// `break`, `nonfinite`, `fault`, or the code of a finding.
    pub code: &'static str,
    pub message: String,
    #[serde(skip)]
    pub span: Span,
    /// An index into the walk's warps, and one into that warp's steps.
    pub warp: usize,
    pub step: usize,
    pub lanes: LaneMask,
}

impl Assignment {
    pub fn by_lane(&self) -> impl Iterator<Item = (usize, &str)> {
        self.lanes.iter().zip(self.values.iter().map(String::as_str).cycle())
    }
}
