//! A pipeline of the user's choosing, as in `--passes inline,fold,exec:./my_pass.py`.
//!
//! The list takes the optimiser's place: it starts from the IR of `-O0`, and the steps that the engines need
//! still follow it. A step is one of our passes, or a [`Filter`]. After each, a [`Validator`] can run the kernels.

mod filter;
mod validate;

use std::str::FromStr;

use minicuda_compiler::ir::{self, Function};
use minicuda_compiler::passes::{Pass, Pipeline};
use minicuda_compiler::views::{diff_functions, diff_modules};
use strum::IntoEnumIterator;

pub use self::filter::{Filter, Form};
pub use self::validate::{Validation, Validator};
use crate::{Module, Result};

/// The words of a list that are not passes, and what they mean.
pub const SPECIAL_STEPS: [(&str, &str); 5] = [
    ("default", "The whole optimiser"),
    ("none", "Nothing, which leaves the IR of -O0"),
    ("raw", "First in a list: start before promote and contract, with every variable in memory"),
    ("exec:COMMAND", "Your own pass, which reads IR text and prints IR text"),
    ("exec-json:COMMAND", "Your own pass, which reads the IR as JSON and prints it"),
];

#[derive(Clone)]
pub struct Steps {
    is_raw: bool,
    is_usual: bool,
    pub list: Vec<Step>,
}

#[derive(Clone)]
pub enum Step {
    Pass(Pass),
    Optimizer,
    Filter(Filter),
}

impl FromStr for Steps {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let mut words =
            split_list(text).map(str::trim).filter(|word| !["", "none"].contains(word)).peekable();
        let is_raw = words.next_if_eq(&"raw").is_some();
        Ok(Self {
            is_raw,
            is_usual: false,
            list: words.map(str::parse).collect::<std::result::Result<_, _>>()?,
        })
    }
}

/// At the commas that are not in quotes.
fn split_list(text: &str) -> impl Iterator<Item = &str> {
    let mut open_quote = None;
    text.split(move |character| {
        match open_quote {
            Some(quote) if character == quote => open_quote = None,
            None if matches!(character, '"' | '\'') => open_quote = Some(character),
            _ => {}
        }
        character == ',' && open_quote.is_none()
    })
}

impl FromStr for Step {
    type Err = String;

    fn from_str(word: &str) -> std::result::Result<Self, String> {
        match word.split_once(':') {
            Some(("exec", command)) => Filter::new(command, Form::Text).map(Step::Filter),
            Some(("exec-json", command)) => Filter::new(command, Form::Json).map(Step::Filter),
            _ if word == "default" => Ok(Step::Optimizer),
            _ if word == "raw" => Err("`raw` must come first".into()),
            _ => word.parse().map(Step::Pass).map_err(|_| {
                let names: Vec<_> = Pass::iter().map(|pass| pass.to_string()).collect();
                format!(
                    "there is no pass called `{word}`; there are {}, and `exec:COMMAND`",
                    names.join(", ")
                )
            }),
        }
    }
}

impl Step {
    pub fn name(&self) -> String {
        match self {
            Step::Pass(pass) => format!("`{pass}`"),
            Step::Optimizer => "the optimiser".into(),
            Step::Filter(filter) => format!("`{}`", filter.name),
        }
    }
}

/// A module on its way through some steps.
pub struct Progress {
    module: ir::Module,
    /// What each pass has changed so far, if that is wanted.
    diff: Option<String>,
    /// Does the diff leave out the passes that run whatever the list is?
    shows_only_listed: bool,
}

impl Steps {
    /// What a module is given when there is no list.
    pub fn usual(module: &Module) -> Self {
        Self {
            is_raw: false,
            is_usual: true,
            list: Vec::from_iter(module.passes.optimize.then_some(Step::Optimizer)),
        }
    }

    /// Runs them all.
    pub fn run(&self, module: &Module) -> Result<ir::Module> {
        let mut progress = self.begin(module, false);
        self.list.iter().try_for_each(|step| progress.take(step))?;
        Ok(progress.finish().0)
    }

    /// Goes as far as the first step.
    pub fn begin(&self, module: &Module, keeps_diff: bool) -> Progress {
        let mut progress = Progress {
            module: (*module.lowered).clone(),
            diff: keeps_diff.then(String::new),
            shows_only_listed: !self.is_usual,
        };
        progress.unlisted(|pipeline| {
            if !self.is_raw {
                pipeline.begin(&module.passes);
            }
        });
        progress
    }
}

impl Progress {
    pub fn take(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Pass(pass) => self.builtin(|pipeline| pipeline.run(*pass)),
            Step::Optimizer => self.builtin(|pipeline| pipeline.optimize()),
            Step::Filter(filter) => {
                // It is given what `minicuda ir` would print at this point.
                self.unlisted(|pipeline| pipeline.finish());
                minicuda_compiler::passes::remove_uncalled_functions(&mut self.module);
                let (module, names) = filter.run(&self.module)?;
                self.diff
                    .iter_mut()
                    .for_each(|diff| *diff += &diff_modules(&filter.name, &self.module, &module, &names));
                self.module = module;
            }
        }
        Ok(())
    }

    /// The module as it would be if the pipeline ended here.
    pub fn runnable(&self) -> ir::Module {
        Progress { module: self.module.clone(), diff: None, ..*self }.finish().0
    }

    pub fn finish(mut self) -> (ir::Module, Option<String>) {
        self.unlisted(|pipeline| pipeline.finish());
        (self.module, self.diff)
    }

    fn unlisted(&mut self, work: impl FnOnce(&mut Pipeline)) {
        if self.shows_only_listed {
            work(&mut Pipeline::new(&mut self.module, None))
        } else {
            self.builtin(work)
        }
    }

    fn builtin(&mut self, work: impl FnOnce(&mut Pipeline)) {
        let Some(diff) = &mut self.diff else { return work(&mut Pipeline::new(&mut self.module, None)) };
        let mut watcher = |pass: Pass, module: &ir::Module, before: &Function, after: &Function| {
            if !module.is_builtin(after.loc) {
                *diff += &diff_functions(&pass.to_string(), module, before, after);
            }
        };
        work(&mut Pipeline::new(&mut self.module, Some(&mut watcher)));
    }
}
