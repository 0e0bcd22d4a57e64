//! Finding each student's files, and grading them all in parallel.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use minicuda_host::in_parallel;
use walkdir::{DirEntry, WalkDir};

use super::course::Exercise;
use super::file_error;
use super::verdict::Verdict;
use super::worker::judge_apart;
use crate::{Error, Result};

const DEEPEST_FILE: usize = 8;

pub struct Class {
    students: Vec<Student>,
    /// What is among the submissions and is none.
    pub skipped: Vec<PathBuf>,
}

struct Student {
    name: String,
    /// A folder, or one file if one exercise is graded.
    path: PathBuf,
}

pub struct Marks {
    pub student: String,
    /// For each exercise.
    pub verdicts: Vec<Verdict>,
    /// Why each file that could not be found could not.
    pub lost: Vec<String>,
}

impl Class {
    /// Each folder in `path` is a student, and so is each file of the right kind if there is one exercise.
    /// If it `is_one`, that is said of `path` itself.
    pub fn find(path: &Path, is_one: bool, exercises: &[Exercise]) -> Result<Self> {
        std::fs::metadata(path).map_err(file_error("read", path))?;
        let is_submission = |path: &PathBuf| match exercises {
            _ if path.is_dir() => is_one || !path.is_symlink(),
            [only] => path.extension() == Path::new(&only.manifest.file).extension() && !path.is_symlink(),
            _ => false,
        };
        let paths =
            if is_one { vec![path.into()] } else { entries(path, 1).map(DirEntry::into_path).collect() };
        let (submissions, skipped): (Vec<_>, _) = paths.into_iter().partition(is_submission);
        let (students, mut names): (Vec<_>, _) =
            (submissions.into_iter().map(Student::at).collect(), HashSet::new());
        if let Some(second) = students.iter().find(|student| !names.insert(&student.name)) {
            return Err(Error::plain("learn", format!("two submissions are called `{}`", second.name)));
        }
        if students.is_empty() {
            let error = Error::plain("learn", format!("there is no submission in `{}`", path.display()));
            return Err(error.with_help(
                "give a folder with a folder for each student, or one student's folder and `--one`",
            ));
        }
        Ok(Self { students, skipped })
    }

    /// `exercises` are some of `course`, with their results written down. With no number of `jobs`, there is one
    /// for each core.
    pub fn grade(&self, exercises: &[Exercise], course: &[Exercise], jobs: Option<usize>) -> Vec<Marks> {
        let work: Vec<_> =
            self.students.iter().flat_map(|student| exercises.iter().map(move |it| (student, it))).collect();
        let outcomes =
            in_parallel(&work, jobs, |(student, exercise)| match student.file_for(exercise, course) {
                Ok(file) => (judge_apart(exercise, &file, false), None),
                Err(why) => (
                    Verdict::failure(&exercise.manifest, &Error::plain("learn", &why).draw(false)),
                    Some(why),
                ),
            });
        let marks = |(student, outcomes): (&Student, &[(Verdict, Option<String>)])| Marks {
            student: student.name.clone(),
            verdicts: outcomes.iter().map(|(verdict, _)| verdict.clone()).collect(),
            lost: outcomes.iter().filter_map(|(_, why)| why.clone()).collect(),
        };
        self.students.iter().zip(outcomes.chunks(exercises.len())).map(marks).collect()
    }
}

impl Student {
    fn at(path: PathBuf) -> Self {
        let whole = path.canonicalize().ok().filter(|_| path.file_name().is_none()).unwrap_or(path.clone());
        let name = if path.is_dir() { whole.file_name() } else { whole.file_stem() };
        Self { name: name.unwrap_or_default().to_string_lossy().into(), path }
    }

    /// The file of the right name: in a folder of the exercise's name, or else anywhere if no other exercise could
    /// be meant. Of several, the one that is least deep. Links are not followed, since one could lead to the solution.
    fn file_for(&self, exercise: &Exercise, course: &[Exercise]) -> std::result::Result<PathBuf, String> {
        let name = &exercise.manifest.file;
        if self.path.is_file() {
            return Ok(self.path.clone());
        }
        let is_name_unique =
            course.iter().filter(|other| other.manifest.file.eq_ignore_ascii_case(name)).count() == 1;
        let is_loose =
            |file: &DirEntry| !file.path().parent().is_some_and(|folder| folder.ends_with(&exercise.name));
        let mut files: Vec<_> = entries(&self.path, DEEPEST_FILE)
            .filter(|it| it.file_type().is_file() && it.file_name().eq_ignore_ascii_case(name))
            .filter(|file| is_name_unique || !is_loose(file))
            .map(|file| ((is_loose(&file), file.depth()), file.into_path()))
            .collect();
        files.sort();
        match &files[..] {
            [] => Err(format!("`{name}` was not submitted")),
            [(best, _), (next, _), ..] if best == next => Err(format!("several files are called `{name}`")),
            [(_, path), ..] => Ok(path.clone()),
        }
    }
}

/// In order, and without what editors and archivers leave behind.
fn entries(folder: &Path, depth: usize) -> impl Iterator<Item = DirEntry> {
    let is_junk = |entry: &DirEntry| {
        entry.file_name().to_string_lossy().starts_with('.') || entry.file_name() == "__MACOSX"
    };
    let walk = WalkDir::new(folder).min_depth(1).max_depth(depth).sort_by_file_name();
    walk.into_iter().filter_entry(move |entry| !is_junk(entry)).flatten()
}

impl Marks {
    pub fn score(&self) -> f64 {
        self.verdicts.iter().map(Verdict::score).sum()
    }

    pub fn points(&self) -> f64 {
        self.verdicts.iter().map(Verdict::points).sum()
    }
}
