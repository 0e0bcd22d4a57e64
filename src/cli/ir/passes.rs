//! The options of `minicuda ir` that choose, show and test the passes.

use clap::Args;
use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir;
use minicuda_compiler::passes::Pass;
use minicuda_compiler::source::{Sources, Span};
use minicuda_host::report::Format;
use minicuda_vgpu::Profile;
use strum::IntoEnumIterator;

use crate::launch::Plan;
use crate::pipeline::{SPECIAL_STEPS, Step, Steps, Validation, Validator};
use crate::{Error, Module, Result};

#[derive(Args)]
#[command(next_help_heading = "Passes")]
pub struct Passes {
    /// Run these in place of the optimiser, as in 'inline,fold,exec:./my_pass.py'
    #[arg(long, value_name = "LIST")]
    passes: Option<Steps>,
    /// Describe the passes and the pipeline
    #[arg(long)]
    pub list_passes: bool,
    /// Print what each pass changed, in place of the result
    #[arg(long, conflicts_with_all = ["emit", "uniformity"])]
    diff: bool,
    /// Run the kernels before and after each of the passes, and compare their results
    #[arg(long)]
    validate: bool,
    /// A launch to validate with [default: the file's `// launch:` comments, or else made-up ones]
    #[arg(long = "launch", value_name = "KERNEL<<<...>>>(...)")]
    launches: Vec<String>,
}

impl Passes {
    pub fn are_given(&self) -> bool {
        self.passes.is_some() || self.validate
    }

    pub fn plan(&self) -> Plan {
        Plan { launches: self.launches.clone(), ..Plan::default() }
    }

    /// The module after the passes, and the diff if that was asked for.
    pub fn run(
        &self,
        module: &Module,
        profile: &Profile,
        format: Format,
    ) -> Result<(ir::Module, Option<String>)> {
        let usual = Steps::usual(module);
        let steps = self.passes.as_ref().unwrap_or(&usual);
        if self.validate && steps.list.is_empty() {
            return Err(
                Error::plain("usage", "there is no pass to validate").with_help("list some with `--passes`")
            );
        }
        let mut progress = steps.begin(module, self.diff);
        let new_validator = || Validator::new(&progress.runnable(), self.plan(), profile.clone());
        let validator = self.validate.then(new_validator).transpose()?;
        let mut steps_so_far = None;
        for step in &steps.list {
            progress.take(step)?;
            if let Some(validator) = &validator {
                let mut seen = validator.compare(&progress.runnable(), &step.name())?;
                seen.steps_before = steps_so_far.replace(seen.steps_after).unwrap_or(seen.steps_before);
                format.report(&success(step, &seen), &Sources::new());
            }
        }
        for name in validator.iter().flat_map(|validator| &validator.untried) {
            let warning = Diagnostic::warning("validate", Span::NOWHERE, format!("`{name}` was not run"));
            format.report(&warning.with_help("give it a launch with `--launch`"), &Sources::new());
        }
        Ok(progress.finish())
    }
}

fn success(step: &Step, seen: &Validation) -> Diagnostic {
    let tried = match &seen.launches[..] {
        [launch] => format!("in `{launch}`"),
        launches => format!("in {} launches, such as `{}`", launches.len(), launches[0]),
    };
    Diagnostic::note("validate", Span::NOWHERE, format!("after {}, {seen}", step.name())).with_label(tried)
}

pub fn describe() -> String {
    let row = |name: &str, summary: &str| format!("  {name:<19}{summary}\n");
    let passes: String = Pass::iter().map(|pass| row(&pass.to_string(), pass.summary())).collect();
    let others: String = SPECIAL_STEPS.iter().map(|(name, summary)| row(name, summary)).collect();
    let pipeline = [
        row("always first", "promote, contract"),
        row("the optimiser", "inline, and then these until none changes anything:"),
        Pass::REPEATED.map(|pass| pass.to_string()).chunks(6).map(|some| row("", &some.join(", "))).collect(),
        row("always last", "spaces, reconvergence"),
    ];
    format!(
        "Passes:\n{passes}\nAlso in a list:\n{others}\nThe pipeline, where --passes replaces the optimiser:\n{}",
        pipeline.concat()
    )
}
