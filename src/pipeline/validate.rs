//! Did a pass keep the program's meaning? Run the kernels before and after it, and compare all that they leave.
//!
//! This is a test and no proof: it knows only the launches that it tries. Runs are on the metered interpreter,
//! so they repeat exactly, and a pass that makes a loop endless is caught too.

use std::fmt::{self, Display, Formatter};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{Function, Module};
use minicuda_compiler::source::Span;
use minicuda_vgpu::Profile;

use crate::launch::{Plan, Results, example_arguments, launch_name, metered};
use crate::{Error, Result};

/// A changed kernel that takes this many times the steps is taken never to end.
const PATIENCE: u64 = 1000;
/// About half a minute.
const GIVEN_STEPS: u64 = 1_000_000_000;
/// A launch that we make up may well be one that never ends.
const MADE_UP_STEPS: u64 = 20_000_000;
/// The shapes of made-up launches, each with the value to give to every integer.
const MADE_UP: [(&str, u32); 4] = [("2, 64", 100), ("dim3(2, 2), dim3(8, 8)", 16), ("1, 32", 5), ("1, 1", 1)];
const MADE_UP_SHARED_BYTES: u32 = 4096;
const MADE_UP_ELEMENTS: u32 = 1 << 15;

/// What a successful validation saw. It prints as a sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Validation {
    /// The launches that were compared.
    pub launches: Vec<String>,
    /// The warp instructions that they ran in the first module.
    pub steps_before: u64,
    /// Those that they ran in the second.
    pub steps_after: u64,
}

impl Display for Validation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the results are the same, in {} warp instructions instead of {}",
            self.steps_after, self.steps_before
        )
    }
}

pub struct Validator {
    profile: Profile,
    /// Each plan, with what it does to the original module.
    trials: Vec<(Plan, Results, u64)>,
    /// The kernels that no launch runs.
    pub untried: Vec<String>,
}

impl Validator {
    /// A plan without launches stands for those in the source's comments, or else for some that we make up.
    pub fn new(original: &Module, plan: Plan, profile: Profile) -> Result<Self> {
        let plan = if plan.launches.is_empty() { Plan::of_comments(original) } else { plan };
        let (plans, limit) = match plan.launches.is_empty() {
            true => (original.kernels().flat_map(|(_, kernel)| made_up(kernel)).collect(), MADE_UP_STEPS),
            false => (vec![plan], GIVEN_STEPS),
        };
        let (mut trials, mut first_failure) = (Vec::new(), None);
        for plan in plans {
            let (results, meter) = metered(original, &plan, &profile, limit)?;
            match results.into_success() {
                Ok(results) => trials.push((plan, results, meter.steps)),
                Err(error) => _ = first_failure.get_or_insert(error),
            }
        }
        if trials.is_empty() {
            let mut error = Error::plain("validate", "there is no launch that works before the passes")
                .with_help("give one with `--launch`, or in a `// launch:` comment");
            if let Some(Error(failure)) = first_failure {
                error.0.diagnostics.extend(failure.diagnostics);
                error.0.sources = failure.sources;
            }
            return Err(error);
        }
        let is_tried = |kernel: &Function| trials.iter().any(|(plan, ..)| plan.runs(kernel));
        let untried = original
            .kernels()
            .filter(|(_, kernel)| !is_tried(kernel))
            .map(|(_, it)| it.name.clone())
            .collect();
        Ok(Self { profile, trials, untried })
    }

    /// `culprit` is what made `changed` of the original.
    pub fn compare(&self, changed: &Module, culprit: &str) -> Result<Validation> {
        let mut seen = Validation { launches: Vec::new(), steps_before: 0, steps_after: 0 };
        for (plan, expected, steps) in &self.trials {
            let (results, meter) =
                metered(changed, plan, &self.profile, steps.saturating_mul(PATIENCE).min(2 * GIVEN_STEPS))?;
            let blame = |problem: &str| {
                let error =
                    Diagnostic::error("validate", Span::NOWHERE, format!("after {culprit}, {problem}"));
                error.with_label(format!("in `{}`", plan.launches.join("; ")))
            };
            let results = results.into_success().map_err(|mut error| {
                error.0.diagnostics.insert(0, blame("a launch fails that did not before"));
                error
            })?;
            if let Some(difference) = results.difference_from(expected) {
                return Err(Error::of(blame(&difference)));
            }
            seen.launches.extend(plan.launches.iter().cloned());
            seen.steps_before += steps;
            seen.steps_after += meter.steps;
        }
        Ok(seen)
    }
}

fn made_up(kernel: &Function) -> impl Iterator<Item = Plan> {
    MADE_UP.into_iter().map(|(shape, integer)| {
        let arguments = example_arguments(kernel, integer, &format!("random({MADE_UP_ELEMENTS})"));
        let name = launch_name(kernel);
        Plan {
            launches: vec![format!("{name}<<<{shape}, {MADE_UP_SHARED_BYTES}>>>({arguments})")],
            ..Plan::default()
        }
    })
}
