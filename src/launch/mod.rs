//! Running a file that has no `main`.
//!
//! A launch is written in CUDA's own syntax, in a `// launch:` comment or after `--launch`:
//!
//! ```text
//! saxpy<<<4, 256>>>(1000, 2.0, iota(1000), ones(1000))
//! ```
//!
//! `syntax` reads it, `arguments` gives it the types of the kernel's parameters, and the buffers that the
//! kernel changes are printed. No C++ compiler is involved, unless the launch calls a `host` function.
//! `docs/launch.md` is the user's guide.

mod arguments;
mod buffer;
#[allow(unsafe_code, reason = "it calls the user's native code")]
mod host;
mod kernel;
mod npy;
mod number;
mod plan;
mod results;
mod syntax;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::Path;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{FuncId, Module, ParamKind};
use minicuda_compiler::source::{Sources, Span};
use minicuda_host::{cannot_write, replace_file, watchdog};
use minicuda_vgpu::{Device, LaunchError, Program};

pub use self::arguments::parameters;
use self::buffer::Buffer;
pub use self::host::call_host;
use self::kernel::nothing_to_run;
pub use self::kernel::{example_arguments, find_kernel, launch_name};
pub use self::npy::Array;
pub use self::number::{Number, type_name};
pub use self::plan::{Needs, Plan};
pub use self::results::{Results, capture, interpreter, metered};
use self::syntax::Call;

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// The run has failed if any diagnostic is an error. The sources are the module's, and the launches.
pub type Report = minicuda_host::build::Messages;

/// Runs the launches in order, until one fails. Their `printf` output and changed buffers go to `out`.
pub fn run(module: Module, plan: &Plan, device: &mut Device, out: &mut dyn Write) -> Report {
    let mut sources = module.sources.clone();
    let mut session = Session::new(device, out);
    let result = session.run(module, plan, &mut sources);
    session.report(result.map(drop), sources)
}

struct Session<'a> {
    device: &'a mut Device,
    out: &'a mut dyn Write,
    /// Oldest first. A name means the latest buffer that has it.
    buffers: Vec<Buffer>,
    /// The addresses of those that a launch has changed.
    changed: Vec<u64>,
    /// Otherwise only what kernels print goes to `out`.
    shows_buffers: bool,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Session<'a> {
    fn new(device: &'a mut Device, out: &'a mut dyn Write) -> Self {
        let (buffers, changed, diagnostics) = Default::default();
        Self { device, out, buffers, changed, shows_buffers: true, diagnostics }
    }

    fn run(&mut self, module: Module, plan: &Plan, sources: &mut Sources) -> Result<Program> {
        let calls = plan.read(sources)?;
        if calls.is_empty() {
            return Err(nothing_to_run(&module));
        }
        let kernels = calls.iter().map(|call| kernel_of(&module, call)).collect::<Result<Vec<_>>>()?;
        let params = kernels.iter().flat_map(|&kernel| arguments::parameters(&module.functions[kernel]));
        let known: Vec<_> = params
            .filter(|(_, kind)| matches!(kind, ParamKind::Buffer { .. }))
            .map(|(name, _)| name)
            .collect();
        let saves = plan.saves.iter().map(|save| read_save(save, &known)).collect::<Result<Vec<_>>>()?;
        let program = self.device.load(module)?;
        for (call, kernel) in calls.iter().zip(kernels) {
            self.launch(&program, kernel, call)?;
        }
        saves.into_iter().try_for_each(|(name, path)| self.save(name, path))?;
        Ok(program)
    }

    fn report(mut self, result: Result<()>, sources: Sources) -> Report {
        self.diagnostics.extend(result.err().map(|error| *error));
        Report { diagnostics: self.diagnostics, sources }
    }

    fn launch(&mut self, program: &Program, kernel: FuncId, call: &Call) -> Result<()> {
        let config = call.config.as_ref().expect("`kernel_of` saw to it");
        let bound = arguments::bind(program.module(), kernel, call, &self.buffers, self.device.memory_mut())?;
        let before: Vec<_> =
            bound.buffers.iter().map(|buffer| buffer.bytes(self.device.memory_mut()).to_vec()).collect();
        let result = watchdog::during(program.module(), kernel, || {
            self.device.launch(program, kernel, config, &bound.bytes)
        });
        let mut text = self.device.take_output();
        for (buffer, before) in bound.buffers.iter().zip(before) {
            let after = buffer.bytes(self.device.memory_mut());
            if result.is_ok() && after != before {
                self.changed.push(buffer.address);
                if self.shows_buffers {
                    text.extend(buffer.show(after).bytes());
                }
            }
        }
        self.buffers.extend(bound.buffers);
        self.diagnostics.extend(self.device.take_diagnostics());
        self.print(&text)?;
        if result.is_ok() && text.is_empty() && self.shows_buffers {
            let message = format!("`{}` changed no buffer and printed nothing", call.kernel);
            self.diagnostics.push(Diagnostic::note("launch", call.kernel_span, message));
        }
        result.map_err(|error| match error {
            LaunchError::Rejected(_, diagnostic) => {
                Diagnostic { span: call.config_span, ..*diagnostic }.into()
            }
            error => error.diagnostic().clone().into(),
        })
    }

    fn print(&mut self, text: &[u8]) -> Result<()> {
        match self.out.write_all(text).and_then(|()| self.out.flush()) {
            // A reader such as `head` has seen all that it wants.
            Err(problem) if problem.kind() != io::ErrorKind::BrokenPipe => {
                Err(error(Span::NOWHERE, format!("cannot write the results: {problem}")).into())
            }
            _ => Ok(()),
        }
    }

    fn save(&mut self, name: &str, path: &Path) -> Result<()> {
        let problem = |problem: String| error(Span::NOWHERE, format!("cannot save `{name}`: {problem}"));
        let buffer = self.buffers.iter().rfind(|buffer| buffer.name == name);
        let buffer = buffer.ok_or_else(|| problem("it is a null pointer".into()))?;
        let bytes = buffer.bytes(self.device.memory_mut());
        let written = replace_file(path, |file| npy::write(file, buffer.element, &buffer.shape, bytes));
        Ok(written.map_err(|why| problem(cannot_write(path, &why).message))?)
    }
}

fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("launch", span, message)
}

fn kernel_of(module: &Module, call: &Call) -> Result<FuncId> {
    if call.config.is_none() {
        let error = error(call.kernel_span, format!("expected `<<<` after `{}`", call.kernel));
        return Err(error.with_help("one run either launches kernels or calls host functions").into());
    }
    find_kernel(module, &call.kernel, call.kernel_span, call.arguments.len())
}

/// Splits `NAME=FILE`, and checks the name before any time is spent on running.
fn read_save<'s>(save: &'s str, known: &[String]) -> Result<(&'s str, &'s Path)> {
    let Some((name, path)) = save.split_once('=').filter(|(_, path)| !path.is_empty()) else {
        let error = error(Span::NOWHERE, format!("`--save {save}` does not name a buffer and a file"));
        return Err(error.with_help("write `--save y=out.npy`").into());
    };
    if !known.iter().any(|known| known == name) {
        let error =
            error(Span::NOWHERE, format!("cannot save `{name}`: no launched kernel has such a buffer"));
        return Err(error.with_help(choices("buffers", known.iter().map(String::as_str))).into());
    }
    Ok((name, Path::new(path)))
}

/// "the kernels are `a`, `b`"
fn choices<'n>(what: &str, names: impl Iterator<Item = &'n str>) -> String {
    let mut names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    names.sort();
    names.dedup();
    if names.is_empty() {
        format!("there are no {what}")
    } else {
        format!("the {what} are {}", names.join(", "))
    }
}
