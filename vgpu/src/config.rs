//! What goes between `<<<` and `>>>`, and the limits that it must respect.

use std::fmt;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{Axis, Function};

use crate::program::Kernel;
use crate::{LaunchError, Profile, Program};

/// The shape of a grid or block, or a position in one. It is laid out like CUDA's `dim3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[repr(C)]
pub struct Dim3 {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaunchConfig {
    pub grid: Dim3,
    pub block: Dim3,
    /// The size of the `extern __shared__` array.
    pub shared_bytes: u64,
}

/// The limit that a rejected launch broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// A dimension is zero or too large, or the block has too many threads for the device.
    Shape,
    /// The block has more threads than the kernel's `__launch_bounds__`.
    LaunchBounds,
    SharedMemory,
    /// The argument bytes are not the size that the kernel takes.
    Arguments,
    /// A cooperative launch has more blocks than the device can hold at once.
    ResidentBlocks,
    /// A kernel has launched too many children.
    PendingLaunches,
    /// Global memory has no room for the heap.
    Memory,
}

impl Dim3 {
    pub const fn new(x: u32, y: u32, z: u32) -> Self {
        Self { x, y, z }
    }

    /// How many positions the shape has.
    pub fn count(self) -> u64 {
        (u64::from(self.x) * u64::from(self.y)).saturating_mul(u64::from(self.z))
    }

    /// The position with this index, counting along x first.
    #[inline]
    pub fn position(self, index: u64) -> Dim3 {
        let (width, height) = (u64::from(self.x), u64::from(self.y));
        Dim3::new((index % width) as u32, (index / width % height) as u32, (index / width / height) as u32)
    }

    /// The inverse of [`Dim3::position`].
    pub(crate) fn index_of(self, position: Dim3) -> u64 {
        let row = u64::from(position.z) * u64::from(self.y) + u64::from(position.y);
        row * u64::from(self.x) + u64::from(position.x)
    }

    #[inline]
    pub(crate) fn along(self, axis: Axis) -> u32 {
        [self.x, self.y, self.z][axis as usize]
    }
}

impl From<u32> for Dim3 {
    fn from(x: u32) -> Self {
        Self::new(x, 1, 1)
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({},{},{})", self.x, self.y, self.z)
    }
}

impl LaunchConfig {
    /// A launch with no dynamic shared memory.
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        Self { grid: grid.into(), block: block.into(), shared_bytes: 0 }
    }
}

/// A launch to be checked against its limits.
pub(crate) struct Request<'a> {
    pub profile: &'a Profile,
    pub func: &'a Function,
    pub kernel: &'a Kernel,
    pub program: &'a Program,
    pub config: &'a LaunchConfig,
}

impl Request<'_> {
    pub fn check(&self, arguments: &[u8]) -> Result<(), LaunchError> {
        self.check_config()?;
        let (given, wanted) = (arguments.len(), self.kernel.param_size as usize);
        if given != wanted {
            let problem = format!("it takes {wanted} bytes of arguments, but got {given}");
            return self.reject(
                Limit::Arguments,
                problem,
                "pass one argument of the declared type per parameter",
            );
        }
        Ok(())
    }

    pub fn check_config(&self) -> Result<(), LaunchError> {
        self.check_shape("grid", self.config.grid, self.profile.max_grid_dim)?;
        self.check_threads()?;
        self.check_shape("block", self.config.block, self.profile.max_block_dim)?;
        self.check_shared_memory()
    }

    /// The blocks of a cooperative launch must all run at once.
    pub fn check_residency(&self) -> Result<(), LaunchError> {
        let (blocks, most) = (self.config.grid.count(), self.resident_blocks());
        if blocks <= most {
            return Ok(());
        }
        let problem = format!("its {blocks} blocks must all run at once, but the device holds only {most}");
        let help =
            "size the grid with `cudaOccupancyMaxActiveBlocksPerMultiprocessor`, and loop over the data";
        self.reject(Limit::ResidentBlocks, problem, help)
    }

    /// How many of its blocks the whole device could hold at once.
    pub fn resident_blocks(&self) -> u64 {
        let (threads, registers) =
            (self.config.block.count() as u32, self.program.registers_per_thread(self.kernel.id));
        let shared = self.kernel.static_shared + self.config.shared_bytes;
        // The count of registers is an estimate, which should never be what stops a kernel.
        let per_multiprocessor = self.profile.resident_blocks(threads, registers, shared).max(1);
        u64::from(per_multiprocessor) * u64::from(self.profile.multiprocessors)
    }

    fn check_shape(&self, what: &str, shape: Dim3, limits: [u32; 3]) -> Result<(), LaunchError> {
        if shape.count() == 0 {
            let help =
                "every dimension must be at least 1; to round a division up, write `(n + size - 1) / size`";
            return self.reject(Limit::Shape, format!("the {what} {shape} is empty"), help);
        }
        for (axis, limit) in [Axis::X, Axis::Y, Axis::Z].into_iter().zip(limits) {
            if shape.along(axis) > limit {
                let problem =
                    format!("the {what} is {shape}, but its {axis} dimension may be at most {limit}");
                return self.reject(Limit::Shape, problem, "give each thread several elements, in a loop");
            }
        }
        Ok(())
    }

    fn check_threads(&self) -> Result<(), LaunchError> {
        let (threads, most) = (self.config.block.count(), self.profile.max_threads_per_block);
        let help = "use smaller blocks and more of them; the order is `<<<blocks, threads per block>>>`";
        if threads > u64::from(most) {
            let problem = format!("a block has {threads} threads, but the device allows at most {most}");
            return self.reject(Limit::Shape, problem, help);
        }
        match self.func.max_threads {
            Some(most) if threads > u64::from(most) => {
                let problem =
                    format!("a block has {threads} threads, but `__launch_bounds__` allows at most {most}");
                self.reject(Limit::LaunchBounds, problem, help)
            }
            _ => Ok(()),
        }
    }

    fn check_shared_memory(&self) -> Result<(), LaunchError> {
        let fixed = self.kernel.static_shared;
        let (wanted, most) =
            (self.config.shared_bytes.saturating_add(fixed), fixed + self.kernel.max_dynamic_shared);
        if wanted <= most {
            return Ok(());
        }
        let help = if wanted <= u64::from(self.profile.shared_memory_per_block_optin) {
            "ask for more first, with `cudaFuncSetAttribute` and `cudaFuncAttributeMaxDynamicSharedMemorySize`"
        } else {
            "use smaller tiles: the size in `<<<>>>` is for one block, not for the whole grid"
        };
        let problem = format!("a block needs {wanted} bytes of shared memory, but may have at most {most}");
        self.reject(Limit::SharedMemory, problem, help)
    }

    pub fn reject(&self, limit: Limit, problem: String, help: &str) -> Result<(), LaunchError> {
        let message = format!("`{}` was not launched: {problem}", self.func.source_name());
        let span = self.program.module().user_span(self.func.loc);
        let diagnostic = Diagnostic::error("launch-config", span, message).with_help(help);
        Err(LaunchError::Rejected(limit, diagnostic.into()))
    }
}
