//! `learn grade` and `learn verify`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use minicuda_host::in_parallel;
use minicuda_host::{cannot_write, check_replaceable, replace_file};

use super::{Answer, is_coloured, mark};
use crate::learn::reports::{self, tidy};
use crate::learn::worker::judge_apart;
use crate::learn::{Class, Course, Exercise, Kind, Marks, Verdict};
use crate::{Error, Result};

#[derive(Args)]
pub struct Grade {
    /// Your folder of exercises, or `kernels`, `passes` or `all`
    course: PathBuf,
    /// A folder with a folder for each student
    submissions: PathBuf,
    /// SUBMISSIONS is one student's work, as in an autograder
    #[arg(long)]
    one: bool,
    /// Grade only this exercise, or this folder of them
    #[arg(long, value_name = "NAME")]
    exercise: Option<String>,
    /// Write a row of marks for each student
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write every check as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write Gradescope's JSON: a file with --one, and otherwise a folder with a file for each student
    #[arg(long, value_name = "PATH")]
    gradescope: Option<PathBuf>,
    /// How many files to judge at once [default: one per core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Args)]
pub struct Verify {
    /// Your folder of exercises, or `kernels`, `passes` or `all`
    #[arg(default_value = ".")]
    course: PathBuf,
}

impl Grade {
    pub fn execute(self) -> Answer {
        let mut course = Course::named(&self.course)?;
        let whole_course = course.exercises.clone();
        self.exercise.iter().try_for_each(|name| course.select(name))?;
        let exercises = course.with_results()?;
        let students = Class::find(&self.submissions, self.one, &exercises)?;
        self.check_outputs()?;
        let class = students.grade(&exercises, &whole_course, self.jobs.map(usize::from));
        self.write(&exercises, &class)?;
        let width = class.iter().map(|marks| marks.student.chars().count()).max().unwrap_or(0);
        let row = |marks: &Marks| {
            let name = marks.student.replace(char::is_control, "?");
            let lost = match &marks.lost[..] {
                [] => String::new(),
                [why] => format!("  ({why})"),
                [why, others @ ..] => format!("  ({why}, and {} more could not be found)", others.len()),
            };
            format!("{name:width$}  {} / {}{lost}\n", tidy(marks.score()), tidy(marks.points()))
        };
        let skipped = students
            .skipped
            .iter()
            .map(|path| format!("Skipped {path:?}, which is not a student's folder.\n"));
        Ok((class.iter().map(row).chain(skipped).collect(), true))
    }

    /// So that a long run does not end with nowhere to write.
    fn check_outputs(&self) -> Result<()> {
        for folder in self.gradescope.iter().filter(|_| !self.one) {
            std::fs::create_dir_all(folder).map_err(|why| Error::of(cannot_write(folder, &why)))?;
        }
        let mut files = self.csv.iter().chain(&self.junit).chain(self.gradescope.iter().filter(|_| self.one));
        files.try_for_each(|path| check_replaceable(path).map_err(|why| Error::of(cannot_write(path, &why))))
    }

    fn write(&self, exercises: &[Exercise], class: &[Marks]) -> Result<()> {
        self.csv.iter().try_for_each(|path| save(path, &reports::csv(exercises, class)))?;
        self.junit.iter().try_for_each(|path| save(path, &reports::junit(exercises, class)))?;
        let Some(path) = &self.gradescope else { return Ok(()) };
        class.iter().try_for_each(|marks| {
            let path = if self.one { path.clone() } else { path.join(format!("{}.json", marks.student)) };
            save(&path, &reports::gradescope(exercises, marks))
        })
    }
}

fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_file(path, |file| file.write_all(bytes)).map_err(|why| Error::of(cannot_write(path, &why)))
}

/// What one of a teacher's own files is meant to do.
#[derive(Clone, Copy)]
enum Role {
    Starter,
    Solution,
    Slow,
}

impl Verify {
    pub fn execute(self) -> Answer {
        let mut course = Course::named(&self.course)?;
        let prepared = course.with_results()?;
        let files = course.exercises.iter().zip(&prepared).flat_map(|(own, prepared)| {
            let solutions = own.manifest.reference.iter().map(|path| (Role::Solution, path));
            let others = solutions.chain(own.manifest.slow.iter().map(|path| (Role::Slow, path)));
            let files = [(Role::Starter, own.file())]
                .into_iter()
                .chain(others.map(|(role, path)| (role, own.folder.join(path))));
            files.map(move |(role, file)| (prepared, role, file))
        });
        let lines = in_parallel(&files.collect::<Vec<_>>(), None, |(exercise, role, file)| {
            let verdict = judge_apart(exercise, file, is_coloured());
            let (holds, claim) = role.test(&verdict);
            let why = verdict.first_failure().filter(|_| !holds).map_or("", |check| &check.feedback);
            let file = file.strip_prefix(&course.root).unwrap_or(file).display();
            (
                format!(
                    "{} {file} {}{claim}\n{why}",
                    mark(holds),
                    if holds { "" } else { "should be one that " }
                ),
                holds,
            )
        });
        Ok((lines.iter().map(|(line, _)| &line[..]).collect(), lines.iter().all(|&(_, holds)| holds)))
    }
}

impl Role {
    fn test(self, verdict: &Verdict) -> (bool, String) {
        match self {
            Role::Starter if verdict.score() > 0.0 && !verdict.has_passed() => (
                true,
                format!("fails, but earns {} of {} points", tidy(verdict.score()), tidy(verdict.points())),
            ),
            Role::Starter => (!verdict.has_passed(), "fails".into()),
            Role::Solution => (verdict.has_passed(), "passes".into()),
            Role::Slow => (
                verdict.first_failure().is_some_and(|check| check.kind == Kind::Budget),
                "is right, but misses a budget".into(),
            ),
        }
    }
}
