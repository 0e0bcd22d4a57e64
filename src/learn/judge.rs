//! Holds one file against one exercise: first its results, then the sanitizer, then the budgets.
//!
//! Everything runs on the interpreter, whose runs repeat exactly. The meter comes first, so that the slower tools
//! see only launches that end.

use std::path::Path;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir;
use minicuda_host::check::Checks;
use minicuda_vgpu::{CheckOptions, Profile, profiler};

use super::budget::{Budget, Counter, Counts};
use super::course::Exercise;
use super::file_error;
use super::manifest::{Case, Expected};
use super::subject::Subject;
use super::verdict::{Kind, Status, Verdict};
use crate::launch::{Array, Results, capture, interpreter, metered};
use crate::{Error, Result};

const MOST_FINDINGS: usize = 3;

/// The exercise must have its results written down.
pub fn judge(exercise: &Exercise, file: &Path, color: bool) -> Result<Verdict> {
    let judge = Judge { exercise, profile: exercise.profile()?, color };
    let subjects = match Subject::for_each_case(exercise, file) {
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

struct Judge<'a> {
    exercise: &'a Exercise,
    profile: Profile,
    color: bool,
}

impl Judge<'_> {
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
