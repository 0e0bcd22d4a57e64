//! What to launch, and what comes of it.

use std::sync::Arc;

use minicuda_compiler::diagnostic::Diagnostic as Found;
use minicuda_compiler::ir::{FuncId, Module};
use minicuda_compiler::source::{Sources, Span};
use minicuda_vgpu::profiler::LaunchReport;
use minicuda_vgpu::{Dim3, LaunchConfig};

use crate::launch::find_kernel;
use crate::{Diagnostic, Error, Result};

/// A kernel's name, and what goes between `<<<` and `>>>`.
#[derive(Clone, Debug)]
pub struct Launch {
    kernel: String,
    pub(super) config: LaunchConfig,
}

/// The size of a grid or a block. It is made from a number, or from a tuple of two or three.
#[derive(Clone, Copy, Debug)]
pub struct Shape(Dim3);

/// What a launch that succeeded has to tell.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// What its kernels printed.
    pub output: String,
    /// Warnings and notes that the device has not given before.
    pub warnings: Vec<Diagnostic>,
    /// In [`Mode::Profile`](crate::Mode::Profile): one for the kernel, and then one for each child that it launched.
    pub profiles: Vec<KernelProfile>,
}

/// The counters and modelled times of one grid, by the names that `minicuda profile --json` gives them.
#[derive(Clone, Debug)]
pub struct KernelProfile(Arc<LaunchReport>);

impl Launch {
    /// As `kernel<<<grid, block>>>`. A template's name has its arguments, as it was [instantiated](crate::Compiler::instantiate).
    pub fn new(kernel: &str, grid: impl Into<Shape>, block: impl Into<Shape>) -> Self {
        Self { kernel: kernel.into(), config: LaunchConfig::new(grid.into().0, block.into().0) }
    }

    /// The size of the `extern __shared__` array.
    pub fn shared_bytes(mut self, bytes: u64) -> Self {
        self.config.shared_bytes = bytes;
        self
    }

    pub(super) fn find_kernel(&self, module: &Module, arguments: usize) -> Result<FuncId> {
        find_kernel(module, &self.kernel, Span::NOWHERE, arguments)
            .map_err(|error| Error::new(vec![*error], module.sources.clone()))
    }
}

impl From<u32> for Shape {
    fn from(x: u32) -> Self {
        Self(x.into())
    }
}

impl From<(u32, u32)> for Shape {
    fn from((x, y): (u32, u32)) -> Self {
        Self(Dim3::new(x, y, 1))
    }
}

impl From<(u32, u32, u32)> for Shape {
    fn from((x, y, z): (u32, u32, u32)) -> Self {
        Self(Dim3::new(x, y, z))
    }
}

impl Outcome {
    pub(super) fn new(
        output: Vec<u8>,
        reports: Vec<Arc<LaunchReport>>,
        said: Vec<Found>,
        sources: &Sources,
    ) -> Result<Self> {
        if said.iter().any(Found::is_error) {
            return Err(Error::new(said, sources.clone()));
        }
        Ok(Self {
            output: String::from_utf8_lossy(&output).into(),
            warnings: Diagnostic::all(&said, sources),
            profiles: reports.into_iter().map(KernelProfile).collect(),
        })
    }
}

impl KernelProfile {
    /// The kernel's name.
    pub fn kernel(&self) -> &str {
        &self.0.kernel
    }

    /// A figure of the whole grid, such as `gpu__time_duration.sum`. `None` if there is none of that name.
    pub fn metric(&self, name: &str) -> Option<f64> {
        find(self.0.metrics(), name)
    }

    /// A figure of each source line that ran, with the line's file and number.
    pub fn metric_by_line(&self, name: &str) -> Vec<(&str, u32, f64)> {
        let lines = self.0.lines.iter();
        lines
            .filter_map(|line| Some((&line.file[..], line.line, find(self.0.line_metrics(line), name)?)))
            .collect()
    }

    /// Every figure, with the bottleneck and the advice: one entry of the `launches` of `minicuda profile --json`.
    pub fn to_json(&self) -> String {
        minicuda_host::profile::launch_as_json(&self.0)
    }
}

fn find(metrics: Vec<(String, f64)>, name: &str) -> Option<f64> {
    metrics.into_iter().find(|(known, _)| known == name).map(|(_, value)| value)
}
