//! Finding each student's files, and grading them all in parallel.

use std::path::{Path, PathBuf};

use minicuda_host::build::in_parallel;
use walkdir::{DirEntry, WalkDir};

use super::course::Exercise;
use super::file_error;
use super::verdict::Verdict;
use super::worker::judge_apart;
use crate::{Error, Result};

const DEEPEST_FILE: usize = 8;

pub struct Student {
    pub name: String,
    /// A folder, or one file if the course has one exercise.
    path: PathBuf,
}

pub struct Marks {
    pub student: String,
    /// For each exercise.
    pub verdicts: Vec<Verdict>,
}

impl Student {
    pub fn at(path: &Path) -> Self {
        let whole =
            path.canonicalize().ok().filter(|_| path.file_name().is_none()).unwrap_or_else(|| path.into());
        let name = if path.is_dir() { whole.file_name() } else { whole.file_stem() };
        Self { name: name.unwrap_or_default().to_string_lossy().into(), path: path.into() }
    }

    /// Each folder is a student, and so is each file of the right kind if there is one exercise.
    pub fn all_in(folder: &Path, exercises: &[Exercise]) -> Result<Vec<Self>> {
        std::fs::read_dir(folder).map_err(file_error("read", folder))?;
        let is_submission = |entry: &DirEntry| match exercises {
            _ if entry.file_type().is_dir() => true,
            [only] => entry.path().extension() == Path::new(&only.manifest.file).extension(),
            _ => false,
        };
        let students: Vec<_> =
            entries(folder, 1).filter(is_submission).map(|entry| Self::at(entry.path())).collect();
        if students.is_empty() {
            let error = Error::plain("learn", format!("there is no submission in `{}`", folder.display()));
            return Err(
                error.with_help("give each student a folder in it, or say `--one` if it is one student's")
            );
        }
        Ok(students)
    }

    /// The file of the right name, in a folder of the exercise's name if there could be any doubt.
    /// Links are not followed, since one could lead to the solution.
    fn file_for(&self, exercise: &Exercise, all: &[Exercise]) -> std::result::Result<PathBuf, String> {
        let name = &exercise.manifest.file;
        if all.len() == 1 && self.path.symlink_metadata().is_ok_and(|found| found.is_file()) {
            return Ok(self.path.clone());
        }
        let files = entries(&self.path, DEEPEST_FILE)
            .filter(|it| it.file_type().is_file() && it.file_name() == &name[..]);
        let (placed, loose): (Vec<_>, Vec<_>) = files
            .map(DirEntry::into_path)
            .partition(|path| path.ends_with(Path::new(&exercise.name).join(name)));
        let is_name_unique = all.iter().filter(|other| other.manifest.file == *name).count() == 1;
        let mut candidates = if placed.is_empty() && is_name_unique { loose } else { placed };
        if candidates.len() > 1 && candidates.iter().any(|path| path.ends_with(exercise.place.join(name))) {
            candidates.retain(|path| path.ends_with(exercise.place.join(name)));
        }
        match &candidates[..] {
            [only] => Ok(only.clone()),
            [] => Err(format!("`{name}` was not submitted")),
            several => Err(format!("{} files are called `{name}`", several.len())),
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

/// The exercises must have their results written down. With no number of `jobs`, there is one for each core.
pub fn grade(exercises: &[Exercise], students: &[Student], jobs: Option<usize>) -> Vec<Marks> {
    let work: Vec<_> =
        students.iter().flat_map(|student| exercises.iter().map(move |it| (student, it))).collect();
    let verdicts =
        in_parallel(&work, jobs, |(student, exercise)| match student.file_for(exercise, exercises) {
            Ok(file) => judge_apart(exercise, &file, false),
            Err(why) => Verdict::failure(&exercise.manifest, &Error::plain("learn", why).draw(false)),
        });
    let marks = |(student, verdicts): (&Student, &[Verdict])| Marks {
        student: student.name.clone(),
        verdicts: verdicts.into(),
    };
    students.iter().zip(verdicts.chunks(exercises.len())).map(marks).collect()
}

impl Marks {
    pub fn score(&self) -> f64 {
        self.verdicts.iter().map(Verdict::score).sum()
    }

    pub fn points(&self) -> f64 {
        self.verdicts.iter().map(Verdict::points).sum()
    }
}
