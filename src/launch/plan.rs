//! Which launches to run: those that were given, or else those in the file's `// launch:` comments.

use std::path::{Path, PathBuf};

use minicuda_compiler::ir::{Function, Module};
use minicuda_compiler::source::{SourceFile, Sources, Span};

use super::Result;
use super::kernel::is_named;
use super::syntax::{self, Argument, Call};

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// If there are none, the file's comments are used.
    pub launches: Vec<String>,
    /// Where the files that they name are looked for.
    pub folder: PathBuf,
    /// Each is `NAME=FILE.npy`.
    pub saves: Vec<String>,
}

/// What must be compiled for a plan.
#[derive(Default)]
pub struct Needs {
    /// Template kernels, with their arguments.
    pub instances: Vec<String>,
    /// If there are any, the plan is for [`call_host`](super::call_host).
    pub host_functions: Vec<String>,
}

impl Plan {
    /// The launches in a module's comments, less those that need a kernel which it no longer has. One with a
    /// mistake in it stays, to be reported when it is run.
    pub fn of_comments(module: &Module) -> Self {
        let (mut plan, mut has_dropped_one) = (Plan::default(), false);
        for (start, text, folder) in comments(&module.sources) {
            let can_run = |call: &Call| {
                let reuses_buffer = call.arguments.iter().any(|(it, _)| matches!(it, Argument::Name(_)));
                module.kernels().any(|(_, kernel)| is_named(kernel, &call.kernel))
                    && !(reuses_buffer && has_dropped_one)
            };
            if syntax::parse(text, start, folder).unwrap_or_default().iter().all(can_run) {
                plan.launches.push(text.trim().into());
                plan.folder = folder.into();
            } else {
                has_dropped_one = true;
            }
        }
        plan
    }

    /// `text` is the file's. A mistake in a launch is left for running it to report.
    pub fn needs(&self, text: &str) -> Needs {
        let file = SourceFile { name: String::new(), text: Some(text.into()), builtin: false };
        let calls = self.read(&mut Sources::from_iter([file])).unwrap_or_default();
        if calls.iter().all(|call| call.config.is_none()) {
            return Needs {
                host_functions: calls.into_iter().map(|call| call.kernel).collect(),
                ..Needs::default()
            };
        }
        let templates = calls.into_iter().filter(|call| call.config.is_some() && call.kernel.contains('<'));
        Needs { instances: templates.map(|call| call.kernel).collect(), ..Needs::default() }
    }

    pub fn runs(&self, kernel: &Function) -> bool {
        self.read(&mut Sources::new())
            .is_ok_and(|calls| calls.iter().any(|call| is_named(kernel, &call.kernel)))
    }

    /// The `.npy` files that its launches read.
    pub fn files(&self) -> crate::Result<Vec<PathBuf>> {
        let mut sources = Sources::new();
        let calls = self.read(&mut sources).map_err(|error| crate::Error::new(vec![*error], sources))?;
        let arguments = calls.into_iter().flat_map(|call| call.arguments);
        Ok(arguments
            .filter_map(|(it, _)| if let Argument::File(path) = it { Some(path) } else { None })
            .collect())
    }

    /// Each launch that was given becomes one of the `sources`, so that a message can point into it.
    pub(super) fn read(&self, sources: &mut Sources) -> Result<Vec<Call>> {
        let mut calls = Vec::new();
        for text in &self.launches {
            let file = SourceFile { name: "<--launch>".into(), text: Some(text[..].into()), builtin: false };
            let start = Span { file: sources.push(file), line: 1, column: 1, len: 1 };
            calls.extend(syntax::parse(text, start, &self.folder)?);
        }
        for (start, text, folder) in comments(sources).into_iter().filter(|_| self.launches.is_empty()) {
            calls.extend(syntax::parse(text, start, folder)?);
        }
        Ok(calls)
    }
}

/// What follows each `// launch:`, where that starts, and the folder of its file.
fn comments(sources: &Sources) -> Vec<(Span, &str, &Path)> {
    let mut found = Vec::new();
    for (file, source) in sources.iter().filter(|(_, source)| !source.builtin) {
        let folder = Path::new(&source.name).parent().unwrap_or(Path::new(""));
        for (line, whole) in (1..).zip(source.text.as_deref().unwrap_or_default().lines()) {
            let comment = whole.trim_start().strip_prefix("//");
            if let Some(text) = comment.and_then(|comment| comment.trim_start().strip_prefix("launch:")) {
                let column = (whole.chars().count() - text.chars().count()) as u32 + 1;
                found.push((Span { file, line, column, len: 1 }, text, folder));
            }
        }
    }
    found
}
