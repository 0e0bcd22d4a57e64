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
mod host;
mod npy;
mod number;
mod syntax;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::Path;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{FuncId, Function, Module, ParamKind};
use minicuda_compiler::source::{SourceFile, Sources, Span};
use minicuda_vgpu::{Device, LaunchError, Program};

use self::buffer::Buffer;
pub use self::host::call_host;
use self::syntax::Call;

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// What the command line asks for.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// If there are none, the file's `// launch:` comments are used.
    pub launches: Vec<String>,
    /// Each is `NAME=FILE.npy`.
    pub saves: Vec<String>,
}

/// The run has failed if any diagnostic is an error.
#[derive(Debug)]
pub struct Report {
    pub diagnostics: Vec<Diagnostic>,
    /// The module's files, and one for each launch on the command line.
    pub sources: Sources,
}

/// Runs the launches in order, until one fails. Their `printf` output and changed buffers go to `out`.
pub fn run(module: Module, plan: &Plan, device: &mut Device, out: &mut dyn Write) -> Report {
    let mut sources = module.sources.clone();
    let mut session = Session { device, out, buffers: Vec::new(), diagnostics: Vec::new() };
    let result = session.run(module, plan, &mut sources);
    session.report(result, sources)
}

/// What must be compiled for a plan.
#[derive(Default)]
pub struct Needs {
    /// For [`Options::instances`](minicuda_compiler::Options::instances).
    pub instances: Vec<String>,
    /// If there are any, the plan is for [`call_host`].
    pub host_functions: Vec<String>,
}

impl Plan {
    /// `text` is the file's. A mistake in a launch is left for running it to report.
    pub fn needs(&self, text: &str) -> Needs {
        let file = SourceFile { name: String::new(), text: Some(text.into()), builtin: false };
        let calls = read_calls(self, &mut Sources::from_iter([file])).unwrap_or_default();
        if calls.iter().all(|call| call.config.is_none()) {
            return Needs {
                host_functions: calls.into_iter().map(|call| call.kernel).collect(),
                ..Needs::default()
            };
        }
        let templates = calls.iter().filter(|call| call.config.is_some() && call.kernel.contains('<'));
        Needs {
            instances: templates.map(|call| format!("void {}()", call.kernel)).collect(),
            ..Needs::default()
        }
    }
}

struct Session<'a> {
    device: &'a mut Device,
    out: &'a mut dyn Write,
    /// Oldest first. A name means the latest buffer that has it.
    buffers: Vec<Buffer>,
    diagnostics: Vec<Diagnostic>,
}

impl Session<'_> {
    fn run(&mut self, module: Module, plan: &Plan, sources: &mut Sources) -> Result<()> {
        let calls = read_calls(plan, sources)?;
        if calls.is_empty() {
            return Err(nothing_to_run(&module));
        }
        let kernels = calls.iter().map(|call| find_kernel(&module, call)).collect::<Result<Vec<_>>>()?;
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
        saves.into_iter().try_for_each(|(name, path)| self.save(name, path))
    }

    fn report(mut self, result: Result<()>, sources: Sources) -> Report {
        self.diagnostics.extend(result.err().map(|error| *error));
        Report { diagnostics: self.diagnostics, sources }
    }

    fn launch(&mut self, program: &Program, kernel: FuncId, call: &Call) -> Result<()> {
        let config = call.config.as_ref().expect("`find_kernel` saw to it");
        let bound = arguments::bind(program.module(), kernel, call, &self.buffers, self.device.memory_mut())?;
        let before: Vec<_> =
            bound.buffers.iter().map(|buffer| buffer.bytes(self.device.memory_mut()).to_vec()).collect();
        let result = self.device.launch(program, kernel, config, &bound.bytes);
        let mut text = self.device.take_output();
        for (buffer, before) in bound.buffers.iter().zip(before) {
            let after = buffer.bytes(self.device.memory_mut());
            if result.is_ok() && after != before {
                text.extend(buffer.show(after).bytes());
            }
        }
        self.buffers.extend(bound.buffers);
        self.diagnostics.extend(self.device.take_diagnostics());
        self.print(&text)?;
        if result.is_ok() && text.is_empty() {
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
        let written = npy::write(path, buffer.element, &buffer.shape, buffer.bytes(self.device.memory_mut()));
        Ok(written.map_err(|cause| problem(format!("{}: {cause}", path.display())))?)
    }
}

fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("launch", span, message)
}

/// The launches of the command line or, failing that, of the comments.
fn read_calls(plan: &Plan, sources: &mut Sources) -> Result<Vec<Call>> {
    let mut calls = Vec::new();
    for text in &plan.launches {
        let file = sources.push(SourceFile {
            name: "<--launch>".into(),
            text: Some(text[..].into()),
            builtin: false,
        });
        calls.extend(syntax::parse(text, Span { file, line: 1, column: 1, len: 1 }, Path::new(""))?);
    }
    for (file, source) in sources.iter().filter(|(_, source)| plan.launches.is_empty() && !source.builtin) {
        let folder = Path::new(&source.name).parent().unwrap_or(Path::new(""));
        for (line, whole) in (1..).zip(source.text.as_deref().unwrap_or_default().lines()) {
            let comment = whole.trim_start().strip_prefix("//");
            if let Some(text) = comment.and_then(|comment| comment.trim_start().strip_prefix("launch:")) {
                let column = (whole.chars().count() - text.chars().count()) as u32 + 1;
                calls.extend(syntax::parse(text, Span { file, line, column, len: 1 }, folder)?);
            }
        }
    }
    Ok(calls)
}

fn nothing_to_run(module: &Module) -> Box<Diagnostic> {
    let Some((_, kernel)) = module.kernels().next() else {
        let error = error(Span::NOWHERE, "there is nothing to run: the file has no `main` and no kernel");
        return error.with_help("a kernel is a function marked `__global__`").into();
    };
    let example = example_launch(kernel);
    error(module.user_span(kernel.loc), "there is nothing to run: the file has no `main` and no launch")
        .with_help(format!("add a line such as `// launch: {example}`, or give `--launch '{example}'`"))
        .into()
}

fn example_launch(kernel: &Function) -> String {
    let arguments = kernel.params.iter().map(|param| match param.kind {
        ParamKind::Scalar(scalar) if scalar.is_integer() => "32",
        ParamKind::Scalar(scalar) if scalar.is_float() => "1.0",
        ParamKind::Scalar(_) | ParamKind::Aggregate { .. } => "0",
        ParamKind::Buffer { .. } => "iota(32)",
    });
    format!("{}<<<1, 32>>>({})", kernel.source_name(), arguments.collect::<Vec<_>>().join(", "))
}

/// The kernel that a launch names. Overloads are told apart by their number of parameters.
fn find_kernel(module: &Module, call: &Call) -> Result<FuncId> {
    if call.config.is_none() {
        let error = error(call.kernel_span, format!("expected `<<<` after `{}`", call.kernel));
        return Err(error.with_help("one run either launches kernels or calls host functions").into());
    }
    let has_name = |func: &Function| {
        let with_template_arguments = func.name.split('(').next().unwrap_or_default().replace(' ', "");
        func.source_name() == call.kernel || with_template_arguments == call.kernel.replace(' ', "")
    };
    let named: Vec<_> = module.kernels().filter(|(_, func)| has_name(func)).collect();
    let fitting: Vec<_> =
        named.iter().filter(|(_, func)| func.params.len() == call.arguments.len()).collect();
    let declared = |func: &Function| module.user_span(func.loc);
    let name = &call.kernel;
    Err(Box::new(match (&named[..], &fitting[..]) {
        (_, [(id, _)]) => return Ok(*id),
        ([], _) => {
            let known = module.kernels().map(|(_, func)| func.source_name());
            error(call.kernel_span, format!("there is no kernel called `{name}`"))
                .with_help(choices("kernels", known))
        }
        ([(_, func), ..], []) => {
            let (wanted, given) = (func.params.len(), call.arguments.len());
            let plural = if wanted == 1 { "" } else { "s" };
            error(
                call.kernel_span,
                format!("`{name}` takes {wanted} argument{plural}, but the launch gives {given}"),
            )
            .with_related(declared(func), "it is defined here")
            .with_help(format!("a launch looks like `{}`", example_launch(func)))
        }
        _ => {
            let ambiguous = error(call.kernel_span, format!("several kernels are called `{name}`"));
            let ambiguous = ambiguous.with_help("give them different names, or launch one from a `main`");
            fitting
                .iter()
                .fold(ambiguous, |error, (_, func)| error.with_related(declared(func), "one is here"))
        }
    }))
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
