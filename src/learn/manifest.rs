//! `exercise.toml`: what a student edits, and how it is graded. Paths are relative to the manifest.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::lex::decode;
use minicuda_compiler::source::{FileId, SourceFile, Sources, Span};
use serde::{Deserialize, Serialize};

use super::budget::Budget;
use super::file_error;
use crate::launch::Plan;
use crate::pipeline::{Form, Steps};
use crate::{Error, Result};

pub const MANIFEST: &str = "exercise.toml";
const FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    format: u32,
    pub title: String,
    /// The starter, which the student edits.
    pub file: String,
    /// A solution.
    pub reference: Option<PathBuf>,
    /// Solutions that are right, but should miss a budget.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slow: Vec<PathBuf>,
    /// What the student's file may include or import.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub support: Vec<PathBuf>,
    #[serde(default)]
    pub hints: Vec<String>,
    pub device: Option<String>,
    #[serde(default = "usual_tolerance")]
    pub tolerance: f64,
    #[serde(default = "one_point")]
    pub sanitizer_points: f64,
    /// If the student's file is a compiler pass rather than a kernel.
    pub pass: Option<PassSetting>,
    #[serde(default)]
    pub limits: Limits,
    #[serde(rename = "case")]
    pub cases: Vec<Case>,
    #[serde(default, rename = "budget", skip_serializing_if = "Vec::is_empty")]
    pub budgets: Vec<Budget>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PassSetting {
    /// The student's file is its last argument.
    pub command: String,
    #[serde(default)]
    pub form: Form,
    /// Lists as after `--passes`.
    #[serde(default)]
    pub before: String,
    #[serde(default)]
    pub after: String,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Warp instructions, in each case.
    pub steps: u64,
    pub memory_mib: u32,
    /// For the whole exercise. It catches what steps cannot count.
    pub seconds: u32,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// What a pass is tried on.
    pub program: Option<PathBuf>,
    pub launch: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
    #[serde(default = "one_point")]
    pub points: f64,
    /// The buffers whose right contents come from the reference. If none are named, all that it changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<String>,
    /// Right contents that are given outright.
    #[serde(default)]
    pub expect: BTreeMap<String, Expected>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "a list of numbers, or the path of a .npy file")]
pub enum Expected {
    Numbers(Vec<f64>),
    File(PathBuf),
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 5_000_000, memory_mib: 512, seconds: 30 }
    }
}

pub fn one_point() -> f64 {
    1.0
}

fn usual_tolerance() -> f64 {
    1e-5
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        let text = decode(&std::fs::read(path).map_err(file_error("read", path))?);
        let error = |offset: usize, message: &str| {
            let before = text.get(..offset).unwrap_or_default();
            let (line, column) =
                (before.matches('\n').count(), before.chars().rev().take_while(|&c| c != '\n').count());
            let span = Span { file: FileId(0), line: line as u32 + 1, column: column as u32 + 1, len: 1 };
            let file =
                SourceFile { name: path.display().to_string(), text: Some(text[..].into()), builtin: false };
            Error::new(vec![Diagnostic::error("manifest", span, message)], Sources::from_iter([file]))
        };
        let misread = |why: toml::de::Error| error(why.span().map_or(0, |span| span.start), why.message());
        let format = toml::from_str::<toml::Table>(&text)
            .map_err(misread)?
            .get("format")
            .and_then(toml::Value::as_integer);
        if format != Some(FORMAT.into()) {
            let start = text.find("format").unwrap_or(0);
            return Err(error(
                start,
                &format!("this minicuda reads exercises that start with `format = {FORMAT}`"),
            ));
        }
        let manifest: Self = toml::from_str(&text).map_err(misread)?;
        match manifest.problem() {
            Some(problem) => Err(Error::plain("manifest", format!("in `{}`, {problem}", path.display()))),
            None => Ok(manifest),
        }
    }

    pub fn to_toml(&self) -> String {
        toml::to_string_pretty(self).expect("a manifest that was read can be written")
    }

    fn problem(&self) -> Option<String> {
        let budgets = self.budgets.iter().map(|budget| budget.points);
        let mut amounts = self
            .cases
            .iter()
            .map(|case| case.points)
            .chain(budgets)
            .chain([self.sanitizer_points, self.tolerance]);
        let Limits { steps, memory_mib, seconds } = self.limits;
        let rules = [
            (
                Path::new(&self.file).file_name() == Some(self.file.as_ref()),
                "`file` must be a name with no folder",
            ),
            (!self.cases.is_empty(), "there must be a `[[case]]`"),
            (
                amounts.all(|it| it.is_finite() && it >= 0.0),
                "points and the tolerance must be numbers from 0 up",
            ),
            (steps > 0 && memory_mib > 0 && seconds > 0, "every limit must be at least 1"),
            (
                self.reference.as_deref() != Some(Path::new(&self.file)),
                "the reference must not be the starter",
            ),
            (
                self.reference.as_ref().is_none_or(|it| !self.support.contains(it)),
                "`support` would give the reference away",
            ),
        ];
        let lists = self.pass.iter().flat_map(|pass| [&pass.before, &pass.after]);
        (rules.into_iter().filter(|(holds, _)| !holds).map(|(_, rule)| rule.to_owned()))
            .chain(lists.filter_map(|list| list.parse::<Steps>().err()))
            .chain(
                self.cases.iter().filter_map(|case| {
                    Some(format!("the case `{}` {}", case.name, self.problem_with(case)?))
                }),
            )
            .chain(self.budgets.iter().filter_map(|budget| budget.problem(&self.cases)))
            .next()
    }

    fn problem_with(&self, case: &Case) -> Option<String> {
        let has_source_of_results = self.reference.is_some() || self.pass.is_some();
        let rules = [
            (self.cases.iter().filter(|other| other.name == case.name).count() == 1, "is there twice"),
            (
                case.program.is_some() == self.pass.is_some(),
                "needs a `program` exactly if there is a `[pass]`",
            ),
            (
                has_source_of_results || !case.needs_reference(),
                "needs `expect`, since there is no `reference`",
            ),
            (
                case.outputs.iter().all(|name| !case.expect.contains_key(name)),
                "has a buffer in both `expect` and `outputs`",
            ),
        ];
        let slip = case
            .input_files()
            .err()
            .map(|error| format!("has a wrong launch: {}", error.0.diagnostics[0].message));
        rules.into_iter().find(|(holds, _)| !holds).map(|(_, rule)| rule.into()).or(slip)
    }
}

/// Where a support file is, seen from the student's: in its own place, or else beside it if that is outside the folder.
pub fn place_of_support(path: &Path) -> &Path {
    if is_inside(path) {
        path.strip_prefix(".").unwrap_or(path)
    } else {
        Path::new(path.file_name().unwrap_or_default())
    }
}

pub fn is_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

impl Case {
    pub fn input_files(&self) -> Result<Vec<PathBuf>> {
        Plan { launches: vec![self.launch.clone()], ..Plan::default() }.files()
    }

    pub fn needs_reference(&self) -> bool {
        self.expect.is_empty() || !self.outputs.is_empty()
    }
}
