//! `learn init`, `list`, `hint`, `check` and `watch`.
//!
//! Progress is not stored anywhere. An exercise is done if its file passes now.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::Args;
use minicuda_host::in_parallel;
use minicuda_host::report::{Format, Reported};

use super::{Answer, is_coloured, mark};
use crate::cli::{OrReport, print, watch};
use crate::learn::worker::judge_apart;
use crate::learn::{Audience, Course, Exercise, Status, Verdict, hand_out};
use crate::{Error, Result};

const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

#[derive(Args)]
pub struct Init {
    dir: PathBuf,
    /// `kernels`, `passes`, `all`, or a teacher's folder, whose solutions and private cases are left out
    #[arg(long, value_name = "NAME|DIR", default_value = "all")]
    course: PathBuf,
}

#[derive(Args)]
pub struct Choice {
    /// An exercise's name or number, or a folder of them [default: all under the current folder]
    #[arg(value_name = "EXERCISE")]
    name: Option<String>,
}

#[derive(Args)]
pub struct Hint {
    #[command(flatten)]
    choice: Choice,
    /// How many hints to show; each gives more away
    #[arg(long, value_name = "N", default_value_t = 1)]
    level: usize,
}

impl Init {
    pub fn execute(self) -> Answer {
        let course = Course::named(&self.course)?;
        if is_within(&self.dir, &course.root) {
            let error =
                Error::plain("learn", "a handout inside its course would be taken for more exercises");
            return Err(error.with_help("put it beside the course"));
        }
        let copy =
            |exercise: &Exercise| hand_out(exercise, &self.dir.join(&exercise.place), Audience::Student);
        let are_new = in_parallel(&course.exercises, None, copy).into_iter().collect::<Result<Vec<_>>>()?;
        let (dir, kept) = (self.dir.display(), are_new.iter().filter(|&&is_new| !is_new).count());
        let mut text =
            format!("`{dir}` has {} exercise{}.", are_new.len(), if are_new.len() == 1 { "" } else { "s" });
        if kept > 0 {
            text += &format!(" {kept} of them were there already, and are as you left them.");
        }
        Ok((format!("{text}\nTo start: cd {dir} && minicuda learn watch\n"), true))
    }
}

impl Choice {
    fn course(&self) -> Result<Course> {
        match self.name.as_deref() {
            Some(name) if Path::new(name).is_dir() => Course::open(Path::new(name)),
            Some(name) => {
                Course::open(Path::new(".")).and_then(|mut course| course.select(name).map(|()| course))
            }
            None => Course::open(Path::new(".")),
        }
    }

    pub fn list(&self) -> Answer {
        let work = judge_all(self.course()?)?;
        let width = work.iter().map(|(exercise, _)| exercise.file().as_os_str().len()).max().unwrap_or(0);
        let row = |(exercise, verdict): &(Exercise, Verdict)| {
            format!(
                "{} {:width$}  {}\n",
                mark(verdict.has_passed()),
                exercise.file().display(),
                exercise.manifest.title
            )
        };
        Ok((work.iter().map(row).collect::<String>() + &tally(&work), true))
    }

    pub fn check(&self) -> Answer {
        let course = self.course()?;
        let (count, work) = (course.exercises.len(), judge_up_to_failure(course)?);
        let done = work.iter().filter(|(_, verdict)| verdict.has_passed());
        let mut text: String =
            done.map(|(it, _)| format!("{} {}: {}\n", mark(true), it.name, it.manifest.title)).collect();
        let Some((exercise, verdict)) = work.last().filter(|(_, verdict)| !verdict.has_passed()) else {
            return Ok((text + &tally(&work), true));
        };
        text += &format!("{} {}: {}\n", mark(false), exercise.name, exercise.manifest.title);
        for check in &verdict.checks {
            let sign = if check.status == Status::Untried {
                "·".into()
            } else {
                mark(check.status == Status::Passed)
            };
            text += &format!("    {sign} {}\n", check.name);
        }
        let feedback = verdict.first_failure().map_or("", |check| &check.feedback);
        let (file, name, number) = (exercise.file(), &exercise.name, work.len());
        let place = if count > 1 { format!("This is exercise {number} of {count}. ") } else { String::new() };
        let next = format!("Edit {}, or ask for `minicuda learn hint {name}`.", file.display());
        Ok((
            format!(
                "{text}
{feedback}
{place}{next}
"
            ),
            false,
        ))
    }

    /// Ends when everything passes.
    pub fn watch(&self, format: Format) -> std::result::Result<(), Reported> {
        let course = self.course().or_report(format)?;
        let files: Vec<_> = course.exercises.iter().map(Exercise::file).collect();
        loop {
            let started = SystemTime::now();
            let (text, has_passed) = self.check().or_report(format)?;
            print(
                &format!("{}{text}", if std::io::stdout().is_terminal() { CLEAR_SCREEN } else { "" }),
                format,
            )?;
            if has_passed {
                return Ok(());
            }
            print("Watching for changes; Ctrl-C stops.\n", format)?;
            watch::until_changed(&files, started);
        }
    }
}

impl Hint {
    pub fn execute(self) -> Answer {
        let course = self.choice.course()?;
        let exercise = match &course.exercises[..] {
            [only] => Some(only.clone()),
            _ => judge_up_to_failure(course)?
                .pop()
                .filter(|(_, verdict)| !verdict.has_passed())
                .map(|(it, _)| it),
        };
        let Some(Exercise { name, manifest, .. }) = exercise else {
            return Ok(("Every exercise passes. To see the hints of one, name it.\n".into(), true));
        };
        let hints = (1..=self.level.max(1)).zip(&manifest.hints);
        let hints: String = hints.map(|(number, hint)| format!("\n{number}. {}\n", hint.trim())).collect();
        let more = match manifest.hints.len() {
            0 => "\nIt has no hints.\n".into(),
            count if count <= self.level.max(1) => String::new(),
            _ => format!("\nFor another: minicuda learn hint {name} --level {}\n", self.level.max(1) + 1),
        };
        Ok((format!("{name}: {}\n{hints}{more}", manifest.title), true))
    }
}

/// `path` need not exist yet.
fn is_within(path: &Path, folder: &Path) -> bool {
    let existing = std::path::absolute(path)
        .ok()
        .and_then(|path| path.ancestors().find_map(|it| it.canonicalize().ok()));
    existing.zip(folder.canonicalize().ok()).is_some_and(|(path, folder)| path.starts_with(folder))
}

fn judge_all(mut course: Course) -> Result<Vec<(Exercise, Verdict)>> {
    let prepared = course.with_results()?;
    Ok(judge(&course.exercises, &prepared))
}

/// A student who is at the first exercise should not wait for the last.
fn judge_up_to_failure(mut course: Course) -> Result<Vec<(Exercise, Verdict)>> {
    const BATCH: usize = 4;
    let (prepared, mut work) = (course.with_results()?, Vec::new());
    let batches = course.exercises.chunks(BATCH).zip(prepared.chunks(BATCH));
    for (exercise, verdict) in batches.flat_map(|(own, prepared)| judge(own, prepared)) {
        let has_passed = verdict.has_passed();
        work.push((exercise, verdict));
        if !has_passed {
            break;
        }
    }
    Ok(work)
}

fn judge(exercises: &[Exercise], prepared: &[Exercise]) -> Vec<(Exercise, Verdict)> {
    let pairs: Vec<_> = exercises.iter().zip(prepared).collect();
    in_parallel(&pairs, None, |&(own, prepared)| {
        (own.clone(), judge_apart(prepared, &own.file(), is_coloured()))
    })
}

fn tally(work: &[(Exercise, Verdict)]) -> String {
    format!("{} of {} passed.\n", work.iter().filter(|(_, verdict)| verdict.has_passed()).count(), work.len())
}
