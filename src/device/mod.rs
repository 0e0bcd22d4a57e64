//! The virtual GPU, as a Rust program sees it.

mod argument;
mod buffer;
mod launch;
mod options;

use std::io::Write;
use std::sync::Arc;

use minicuda_compiler::{ir, passes};
use minicuda_host::settings::Settings;
use minicuda_vgpu::{AllocationKind, Profile, Program};

pub use self::argument::Argument;
use self::buffer::Dropped;
pub use self::buffer::{Buffer, Element};
pub use self::launch::{KernelProfile, Launch, Outcome, Shape};
pub use self::options::{DeviceOptions, Mode};
use crate::launch::{Plan, Report};
use crate::{Error, Module, Result};

/// A GPU with its own memory. It runs one launch at a time, to its end.
///
/// Kernels can touch only that memory. A failed launch leaves the device usable, with whatever had been written.
pub struct Device {
    pub(crate) gpu: minicuda_vgpu::Device,
    settings: Settings,
    step_limit: Option<u64>,
    programs: Vec<Loaded>,
    dropped: Dropped,
}

/// A module stays loaded, so that its `__device__` variables and its compiled code last from launch to launch.
struct Loaded {
    lowered: Arc<ir::Module>,
    passes: passes::Options,
    program: Program,
}

impl Device {
    /// An A100 that runs kernels as fast as this machine can.
    pub fn new() -> Result<Self> {
        Self::with(DeviceOptions::new())
    }

    /// A device of your choosing.
    pub fn with(options: DeviceOptions) -> Result<Self> {
        let (settings, step_limit) = options.into_settings()?;
        let profile = settings.profile().map_err(Error::of)?;
        Ok(Self { step_limit, ..Self::from_settings(settings, profile)? })
    }

    pub(crate) fn from_settings(settings: Settings, profile: Profile) -> Result<Self> {
        let gpu = settings.new_device(profile).map_err(Error::of)?;
        Ok(Self { gpu, settings, step_limit: None, programs: Vec::new(), dropped: Dropped::default() })
    }

    /// A new buffer of `len` zeros.
    pub fn zeros<T: Element>(&mut self, len: usize) -> Result<Buffer<T>> {
        let memory = self.gpu.memory_mut();
        self.dropped.free_all(memory);
        let size = (len as u64).saturating_mul(size_of::<T>() as u64);
        let address = memory
            .allocate(size, AllocationKind::Device)
            .map_err(|why| Error::plain("out-of-memory", why.to_string()))?;
        memory.mark_initialized(address, size);
        Ok(Buffer::new(address, len, self.dropped.clone()))
    }

    /// A new buffer that holds a copy of `data`.
    pub fn upload<T: Element>(&mut self, data: &[T]) -> Result<Buffer<T>> {
        let buffer = self.zeros(data.len())?;
        self.write(&buffer, data).map(|()| buffer)
    }

    /// Replaces what a buffer holds by `data`, which must be as long.
    pub fn write<T: Element>(&mut self, buffer: &Buffer<T>, data: &[T]) -> Result<()> {
        if data.len() != buffer.len() {
            return Err(Error::plain(
                "bad-copy",
                format!("{} elements cannot replace {}", data.len(), buffer.len()),
            ));
        }
        let address = buffer.address_on(&self.dropped)?;
        let bytes = self
            .gpu
            .memory_mut()
            .bytes_mut(address, size_of_val(data) as u64)
            .expect("a buffer is allocated");
        bytes.copy_from_slice(bytemuck::cast_slice(data));
        Ok(())
    }

    /// A copy of what a buffer holds.
    pub fn download<T: Element>(&mut self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let (address, size) = (buffer.address_on(&self.dropped)?, buffer.len() * size_of::<T>());
        Ok(bytemuck::pod_collect_to_vec(
            self.gpu.memory_mut().bytes(address, size as u64).expect("a buffer is allocated"),
        ))
    }

    /// Runs a kernel of `module`. A fault is an error, and in [`Mode::Check`] so is any finding.
    pub fn launch(
        &mut self,
        module: &Module,
        launch: &Launch,
        arguments: &[&dyn Argument],
    ) -> Result<Outcome> {
        self.dropped.free_all(self.gpu.memory_mut());
        let index = self.load(module)?;
        let program = &self.programs[index].program;
        let code = program.module();
        let kernel = launch.find_kernel(code, arguments.len())?;
        let bytes = argument::pack(code, kernel, arguments, &self.dropped)?;
        self.step_limit.into_iter().for_each(|limit| self.gpu.start_metering(limit));
        let result = self.gpu.launch(program, kernel, &launch.config, &bytes);
        let said = self
            .gpu
            .take_diagnostics()
            .into_iter()
            .chain(result.err().map(|error| error.diagnostic().clone()));
        let said = said.filter_map(|diagnostic| self.settings.judge(&diagnostic)).collect();
        Outcome::new(self.gpu.take_output(), self.gpu.take_reports(), said, &code.sources)
    }

    /// Runs launches that are written as text, and prints the buffers that they change.
    pub(crate) fn run_plan(&mut self, module: &Module, plan: &Plan, out: &mut dyn Write) -> Report {
        crate::launch::run(self.code_of(module), plan, &mut self.gpu, out)
    }

    /// Gives its place among the programs.
    fn load(&mut self, module: &Module) -> Result<usize> {
        let is_same = |it: &Loaded| Arc::ptr_eq(&it.lowered, &module.lowered) && it.passes == module.passes;
        if let Some(index) = self.programs.iter().position(is_same) {
            return Ok(index);
        }
        let program = self
            .gpu
            .load(self.code_of(module))
            .map_err(|error| Error::new(vec![*error], module.lowered.sources.clone()))?;
        self.programs.push(Loaded { lowered: module.lowered.clone(), passes: module.passes, program });
        Ok(self.programs.len() - 1)
    }

    /// The sanitizer needs it unoptimised.
    fn code_of(&self, module: &Module) -> ir::Module {
        module.ir_within(self.settings.pass_limits())
    }
}
