//! Holds one file against one exercise: first its results, then the sanitizer, then the budgets.
//!
//! Everything runs on the interpreter, whose runs repeat exactly. The meter comes first, so that the slower tools
//! see only launches that end.

use std::io;
use std::path::Path;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::{ir, passes};
use minicuda_host::DeviceOptions;
use minicuda_host::check::Checks;
use minicuda_vgpu::{CheckOptions, Profile, profiler};

use super::budget::{Budget, Counter, Counts};
use super::course::Exercise;
use super::file_error;
use super::manifest::{Case, Expected, PassSetting};
use super::verdict::{Kind, Status, Verdict};
use crate::compiler::read_source;
use crate::launch::{Array, Results, capture, interpreter, metered};
use crate::pipeline::{Filter, Step, Steps};
use crate::{Compiler, Error, Module, Result};

const MOST_FINDINGS: usize = 3;
const UNOPTIMISED: passes::Options = passes::Options { optimize: false, fmad: true, keep_assignments: false };

/// The exercise must have its results written down.
pub fn judge(exercise: &Exercise, file: &Path, color: bool) -> Result<Verdict> {
    let judge = Judge { exercise, profile: exercise.profile()?, color };
    let subjects = match judge.subjects(file) {
        Ok(subjects) => subjects,
        Err(error) => return Ok(Verdict::failure(&exercise.manifest, &error.draw(color))),
    };
    let mut verdict = Verdict::new(&exercise.manifest);
    let mut ended = Vec::new();
    for ((case, subject), check) in
        exercise.manifest.cases.iter().zip(&subjects).zip(verdict.of_kind(Kind::Results))
    {
        let outcome =
            subject.as_ref().map_err(|error| error.draw(color)).map(|subject| judge.run(case, subject));
        check.settle(match outcome {
            Ok(results) => {
                let results = results?;
                let is_endless = results.report.diagnostics.iter().any(|it| it.code == "step-limit");
                ended.extend(subject.as_ref().ok().filter(|_| !is_endless).map(|subject| (case, subject)));
                judge.complaint(case, results)?
            }
            Err(why) => Some(why),
        });
    }
    let are_right = verdict.of_kind(Kind::Results).all(|check| check.status == Status::Passed);
    let findings = judge.findings(&ended)?;
    let is_clean = findings.is_none();
    if are_right || !is_clean {
        verdict.of_kind(Kind::Sanitizer).for_each(|check| check.settle(findings.clone()));
    }
    if are_right && is_clean {
        let misses = judge.misses(&ended)?;
        verdict.of_kind(Kind::Budget).zip(misses).for_each(|(check, miss)| check.settle(miss));
    }
    Ok(verdict)
}

/// It may include the exercise's support files and no others, since the solution is on the same disk.
pub fn compile_kernel(exercise: &Exercise, file: &Path) -> Result<Module> {
    let headers = |path: &str| {
        let support =
            exercise.manifest.support.iter().find(|it| it.file_name() == Path::new(path).file_name());
        match support {
            Some(support) => std::fs::read(exercise.folder.join(support)),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    };
    let mut compiler = Compiler::with(&DeviceOptions::default(), &exercise.profile()?);
    for case in exercise
        .manifest
        .cases
        .iter()
        .filter(|case| case.program.as_ref().is_none_or(|it| file.ends_with(it)))
    {
        compiler = exercise
            .plan(case)
            .needs("")
            .instances
            .iter()
            .fold(compiler, |it, kernel| it.instantiate(kernel));
    }
    let name = file.to_string_lossy();
    compiler.compile_with_headers(&name, &read_source(&name)?, &headers).map_err(|mut error| {
        let helps = error.0.diagnostics.iter_mut().flat_map(|diagnostic| &mut diagnostic.help);
        helps
            .filter(|help| help.contains("-I "))
            .for_each(|help| *help = "an exercise can include only the headers that come with it".into());
        error
    })
}

/// What is run for a case.
#[derive(Clone)]
struct Subject {
    /// With all the source's mistakes still in it.
    plain: ir::Module,
    /// What is counted.
    optimised: ir::Module,
}

struct Judge<'a> {
    exercise: &'a Exercise,
    profile: Profile,
    color: bool,
}

impl Judge<'_> {
    /// One for each case. A pass may fail on some programs and not on others.
    fn subjects(&self, file: &Path) -> Result<Vec<Result<Subject>>> {
        let Exercise { manifest, folder, .. } = self.exercise;
        let Some(pass) = &manifest.pass else {
            let module = compile_kernel(self.exercise, file)?;
            let subject = Subject { plain: module.ir_within(UNOPTIMISED), optimised: module.ir() };
            return Ok(manifest.cases.iter().map(|_| Ok(subject.clone())).collect());
        };
        let stage = tempfile::tempdir().map_err(file_error("write in", &std::env::temp_dir()))?;
        let steps = self.steps(pass, file, stage.path())?;
        let transform = |program| {
            let module = steps.run(&compile_kernel(self.exercise, &folder.join(program))?)?;
            Ok(Subject { plain: module.clone(), optimised: module })
        };
        Ok(manifest.cases.iter().flat_map(|case| &case.program).map(transform).collect())
    }

    /// The student's pass is run in `stage`, beside the exercise's own support files.
    fn steps(&self, pass: &PassSetting, file: &Path, stage: &Path) -> Result<Steps> {
        let Exercise { manifest, folder, .. } = self.exercise;
        let staged = stage.join(&manifest.file);
        let support = manifest
            .support
            .iter()
            .map(|it| (folder.join(it), stage.join(it.file_name().unwrap_or_default())));
        for (from, to) in support.chain([(file.into(), staged.clone())]) {
            std::fs::copy(&from, to).map_err(file_error("read", &from))?;
        }
        let mistake = |problem| Error::plain("manifest", problem);
        let mut filter = Filter::new(&pass.command, pass.form).map_err(mistake)?;
        filter.words.push(staged.to_string_lossy().into());
        (filter.name, filter.memory_limit) =
            (manifest.file.clone(), Some(u64::from(manifest.limits.memory_mib) << 20));
        let mut steps: Steps = pass.before.parse().map_err(mistake)?;
        steps.list.push(Step::Filter(filter));
        steps.list.extend(pass.after.parse::<Steps>().map_err(mistake)?.list);
        Ok(steps)
    }

    fn run(&self, case: &Case, subject: &Subject) -> Result<Results> {
        Ok(metered(
            &subject.plain,
            &self.exercise.plan(case),
            &self.profile,
            self.exercise.manifest.limits.steps,
        )?
        .0)
    }

    fn complaint(&self, case: &Case, results: Results) -> Result<Option<String>> {
        let results = match results.into_success() {
            Ok(results) => results,
            Err(error) => return Ok(Some(error.draw(self.color))),
        };
        let Exercise { manifest, folder, .. } = self.exercise;
        for (name, expected) in &case.expect {
            let expected = match expected {
                Expected::Numbers(numbers) => Array::of_floats(numbers),
                Expected::File(path) => Array::read(&folder.join(path)).map_err(file_error("read", path))?,
            };
            let problem = match results.buffer(name) {
                Some(buffer) => buffer.array.difference(&expected, name, Some(manifest.tolerance)),
                None => Some(format!("no parameter is called `{name}`: keep the names that the starter has")),
            };
            if let Some(problem) = problem {
                let error = Diagnostic::error("wrong-result", Default::default(), problem);
                return Ok(Some(
                    Error::of(error.with_label(format!("after `{}`", case.launch))).draw(self.color),
                ));
            }
        }
        Ok(None)
    }

    /// Those of the first case that has any.
    fn findings(&self, cases: &[(&Case, &Subject)]) -> Result<Option<String>> {
        let mut options = CheckOptions::default();
        options.exact = true;
        for (case, subject) in cases {
            let mut device = interpreter(&self.profile)?;
            device.start_checking(options);
            let mut report = capture(&subject.plain, &self.exercise.plan(case), &mut device).report;
            let judged = report.diagnostics.iter().filter_map(|found| Checks::default().judge(found));
            report.diagnostics =
                judged.filter(|it| it.is_error() && self.counts_against(it)).take(MOST_FINDINGS).collect();
            if !report.diagnostics.is_empty() {
                return Ok(Some(self.in_case(case, Error(report))));
            }
        }
        Ok(None)
    }

    fn counts_against(&self, finding: &Diagnostic) -> bool {
        match finding.code {
            // It has been reported with the results.
            "launch" => false,
            // In the IR a division cannot fault, so a pass may move one to where its divisor is zero.
            "divide-by-zero" => self.exercise.manifest.pass.is_none(),
            _ => true,
        }
    }

    /// For each budget, its first miss.
    fn misses(&self, cases: &[(&Case, &Subject)]) -> Result<Vec<Option<String>>> {
        let budgets = &self.exercise.manifest.budgets;
        let mut misses = vec![None; budgets.len()];
        for (case, subject) in cases {
            let applying: Vec<_> = budgets.iter().filter(|budget| budget.applies_to(case)).collect();
            let counts = self.count(case, &subject.optimised, &applying)?;
            for (budget, miss) in
                budgets.iter().zip(&mut misses).filter(|(it, miss)| it.applies_to(case) && miss.is_none())
            {
                let word =
                    |error| self.in_case(case, Error::new(vec![error], subject.optimised.sources.clone()));
                *miss = budget.miss(&counts).map(word);
            }
        }
        Ok(misses)
    }

    fn count<'m>(&self, case: &Case, module: &'m ir::Module, budgets: &[&Budget]) -> Result<Counts<'m>> {
        let (plan, mut counts) =
            (self.exercise.plan(case), Counts { module, reports: Vec::new(), meter: Default::default() });
        if budgets.iter().any(|budget| budget.counter == Counter::IrInstructions) {
            counts.meter = metered(module, &plan, &self.profile, u64::MAX)?.1;
        }
        if budgets.iter().any(|budget| budget.counter != Counter::IrInstructions) {
            let (mut device, mut options) = (interpreter(&self.profile)?, profiler::Options::default());
            options.exact = true;
            device.start_profiling(options);
            capture(module, &plan, &mut device).into_success()?;
            counts.reports = device.take_reports();
        }
        Ok(counts)
    }

    /// Students may be shown this, so of a private case it tells only the kind of mistake.
    fn in_case(&self, case: &Case, error: Error) -> String {
        match error.0.diagnostics.first().filter(|_| case.private) {
            Some(first) if first.code == "budget" => {
                format!("error[budget]: {}, in a private case\n", first.message)
            }
            Some(first) => format!("error[{}], in a private case\n", first.code),
            None => format!("{}  in `{}`\n", error.draw(self.color), case.launch),
        }
    }
}
