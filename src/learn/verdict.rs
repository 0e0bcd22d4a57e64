//! How one file did in one exercise.

use serde::{Deserialize, Serialize};

use super::manifest::Manifest;

#[derive(Clone, Serialize, Deserialize)]
pub struct Verdict {
    /// The cases, then the sanitizer, then the budgets.
    pub checks: Vec<Check>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub kind: Kind,
    pub points: f64,
    pub is_private: bool,
    pub status: Status,
    /// Why it failed, or why it was not tried.
    pub feedback: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    /// First, since its findings tend to explain wrong results.
    Sanitizer,
    Results,
    Budget,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Status {
    Passed,
    Failed,
    /// It waits for the checks before it. Otherwise an empty kernel would earn points for being clean and cheap.
    Untried,
}

impl Verdict {
    /// With every check still to be tried.
    pub fn new(manifest: &Manifest) -> Self {
        let check = |name, kind, points, is_private, feedback: &str| Check {
            name,
            kind,
            points,
            is_private,
            status: Status::Untried,
            feedback: feedback.into(),
        };
        let cases = manifest
            .cases
            .iter()
            .map(|it| check(format!("results of `{}`", it.name), Kind::Results, it.points, it.private, ""));
        let when = "This counts once every result is right.\n";
        let sanitizer =
            check("a clean sanitizer run".into(), Kind::Sanitizer, manifest.sanitizer_points, false, when);
        let when = "This counts once every result is right and the sanitizer finds nothing.\n";
        let budgets = manifest.budgets.iter().map(|budget| {
            let is_private = manifest.cases.iter().all(|case| case.private || !budget.applies_to(case));
            check(budget.name(), Kind::Budget, budget.points, is_private, when)
        });
        Self { checks: cases.chain([sanitizer]).chain(budgets).collect() }
    }

    /// For a file that could not be run at all.
    pub fn failure(manifest: &Manifest, why: &str) -> Self {
        let mut verdict = Self::new(manifest);
        verdict.of_kind(Kind::Results).for_each(|check| check.settle(Some(why.into())));
        verdict
    }

    pub fn of_kind(&mut self, kind: Kind) -> impl Iterator<Item = &mut Check> {
        self.checks.iter_mut().filter(move |check| check.kind == kind)
    }

    pub fn has_passed(&self) -> bool {
        self.checks.iter().all(|check| check.status == Status::Passed)
    }

    pub fn score(&self) -> f64 {
        self.checks.iter().map(Check::score).sum()
    }

    pub fn points(&self) -> f64 {
        self.checks.iter().map(|check| check.points).sum()
    }

    /// The failure to look at first.
    pub fn first_failure(&self) -> Option<&Check> {
        self.checks.iter().filter(|check| check.status == Status::Failed).min_by_key(|check| check.kind)
    }
}

impl Check {
    /// It has passed unless there is a complaint.
    pub fn settle(&mut self, complaint: Option<String>) {
        self.status = if complaint.is_some() { Status::Failed } else { Status::Passed };
        self.feedback = complaint.unwrap_or_default();
    }

    pub fn score(&self) -> f64 {
        if self.status == Status::Passed { self.points } else { 0.0 }
    }
}
