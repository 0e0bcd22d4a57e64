//! What kind of device to make.

use std::num::NonZeroU16;

use minicuda_host::settings::{EngineName, Settings};

use crate::{Error, Result};

/// What a device does with a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Runs it, as `minicuda run` does.
    #[default]
    Run,
    /// Runs every block under the sanitizer, as `minicuda check --exact` does. The device reports each mistake once.
    Check,
    /// Counts every block and models its time, as `minicuda profile --exact` does.
    Profile,
}

/// The choices for [`Device::with`](crate::Device::with). Environment variables have no say in them.
#[derive(Clone, Debug, Default)]
pub struct DeviceOptions {
    gpu: Option<String>,
    mode: Mode,
    is_interpreted: bool,
    threads: u16,
    step_limit: Option<u64>,
}

impl DeviceOptions {
    /// Those of [`Device::new`](crate::Device::new).
    pub fn new() -> Self {
        Self::default()
    }

    /// The GPU to imitate: a name that `minicuda devices` lists, or the path of a `.toml` file.
    pub fn gpu(self, name: &str) -> Self {
        Self { gpu: Some(name.into()), ..self }
    }

    /// Whether launches are only run, or checked or profiled too.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// True has the interpreter run kernels in place of the JIT. The results are the same.
    pub fn interpret(self, is_interpreted: bool) -> Self {
        Self { is_interpreted, ..self }
    }

    /// How many threads run blocks. The default, 0, is one for each core.
    pub fn threads(self, threads: u16) -> Self {
        Self { threads, ..self }
    }

    /// Fails a launch after so many warp instructions, so that a test of an endless kernel ends. Launches are then
    /// interpreted on one thread. It goes only with [`Mode::Run`].
    pub fn step_limit(self, steps: u64) -> Self {
        Self { step_limit: Some(steps), ..self }
    }

    /// And the step limit.
    pub(super) fn into_settings(self) -> Result<(Settings, Option<u64>)> {
        if self.step_limit.is_some() && self.mode != Mode::Run {
            return Err(Error::plain("usage", "a step limit goes only with `Mode::Run`"));
        }
        let (check, profile) = (self.mode == Mode::Check, self.mode == Mode::Profile);
        let mut settings =
            Settings { device: self.gpu, check, profile, hides_progress: true, ..Settings::default() };
        settings.checks.exact = true;
        settings.execution.engine = self.is_interpreted.then_some(EngineName::Interp);
        settings.execution.threads = NonZeroU16::new(self.threads);
        Ok((settings, self.step_limit))
    }
}
