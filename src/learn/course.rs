//! A course: every folder with an `exercise.toml` under one root, in the order of their paths.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use minicuda_host::settings::Settings;
use minicuda_vgpu::Profile;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::file_error;
use super::handout::{Audience, hand_out};
use super::manifest::{Case, MANIFEST, Manifest};
use crate::launch::Plan;
use crate::{Error, Result};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/exercises");
/// Enough for tracks and weeks, and little enough not to search a whole home folder.
const DEEPEST_EXERCISE: usize = 3;

pub struct Course {
    pub root: PathBuf,
    pub exercises: Vec<Exercise>,
    /// What must outlive it.
    temporaries: Vec<TempDir>,
}

#[derive(Clone)]
pub struct Exercise {
    pub name: String,
    pub folder: PathBuf,
    /// The folder, from the course's root.
    pub place: PathBuf,
    pub manifest: Manifest,
}

impl Course {
    /// A folder, or else a built-in course: `all`, `kernels` or `passes`.
    pub fn named(name: &Path) -> Result<Self> {
        let is_all = name == Path::new("all");
        if (!is_all && BUILT_IN.get_dir(name).is_none()) || Self::open(name).is_ok() {
            return Self::open(name);
        }
        let unpacked = temporary()?;
        BUILT_IN.extract(unpacked.path()).map_err(file_error("write", unpacked.path()))?;
        let mut course = Self::open(unpacked.path())?;
        course.exercises.retain(|exercise| is_all || exercise.place.starts_with(name));
        Ok(Self { temporaries: vec![unpacked], ..course })
    }

    pub fn open(root: &Path) -> Result<Self> {
        let mut folders = WalkDir::new(root).max_depth(DEEPEST_EXERCISE).sort_by_file_name().into_iter();
        let mut exercises: Vec<Exercise> = Vec::new();
        while let Some(entry) = folders.next() {
            let Some(folder) = entry.ok().filter(|it| it.path().join(MANIFEST).is_file()) else { continue };
            let exercise = Exercise::open(folder.path(), root)?;
            if let Some(other) = exercises.iter().find(|other| other.name == exercise.name) {
                let (first, second) = (other.folder.display(), exercise.folder.display());
                let error = Error::plain(
                    "learn",
                    format!("two exercises have the same name: `{first}` and `{second}`"),
                );
                return Err(error.with_help("rename one, or name a folder that has only one course in it"));
            }
            exercises.push(exercise);
            if folder.file_type().is_dir() {
                folders.skip_current_dir();
            }
        }
        if exercises.is_empty() {
            let error = Error::plain("learn", format!("there is no exercise in `{}`", root.display()));
            return Err(error.with_help("`minicuda learn init DIR` makes a folder of them; then `cd DIR`"));
        }
        Ok(Self { root: root.into(), exercises, temporaries: Vec::new() })
    }

    /// Keeps those that are called `name`, with or without their number, or that are in a folder of that name.
    pub fn select(&mut self, name: &str) -> Result<()> {
        let path = Path::new(name);
        let is_meant = |it: &Exercise| {
            let (number, rest) = it.name.split_once('-').unwrap_or_default();
            [&it.name, &it.manifest.file, rest, number].contains(&name)
                || (number.parse::<u32>().is_ok() && number.parse::<u32>() == name.parse())
                || it.place.starts_with(path)
                || it.place.join(&it.manifest.file) == path
        };
        let names: Vec<_> = self.exercises.iter().map(|exercise| exercise.name.clone()).collect();
        self.exercises.retain(is_meant);
        if self.exercises.is_empty() {
            let error = Error::plain("learn", format!("there is no exercise called `{name}`"));
            return Err(error.with_help(format!("there are {}", names.join(", "))));
        }
        Ok(())
    }

    /// Each exercise as the judge needs it, with the right results of all its cases written down.
    pub fn with_results(&mut self) -> Result<Vec<Exercise>> {
        let scratch = temporary()?;
        let prepare = |exercise: &Exercise| {
            if !exercise.manifest.cases.iter().any(Case::needs_reference) {
                return Ok(exercise.clone());
            }
            let folder = scratch.path().join(&exercise.place);
            hand_out(exercise, &folder, Audience::Judge)?;
            Ok(Exercise { manifest: Manifest::read(&folder.join(MANIFEST))?, folder, ..exercise.clone() })
        };
        let prepared = self.exercises.iter().map(prepare).collect();
        self.temporaries.push(scratch);
        prepared
    }
}

impl Exercise {
    pub fn open(folder: &Path, root: &Path) -> Result<Self> {
        let whole = folder.canonicalize().map_err(file_error("read", folder))?;
        Ok(Self {
            name: whole.file_name().unwrap_or_default().to_string_lossy().into(),
            folder: folder.strip_prefix(".").unwrap_or(folder).into(),
            place: folder.strip_prefix(root).unwrap_or(folder).into(),
            manifest: Manifest::read(&folder.join(MANIFEST))?,
        })
    }

    /// The file that the student edits.
    pub fn file(&self) -> PathBuf {
        self.folder.join(&self.manifest.file)
    }

    pub fn plan(&self, case: &Case) -> Plan {
        Plan { launches: vec![case.launch.clone()], folder: self.folder.clone(), ..Plan::default() }
    }

    pub fn profile(&self) -> Result<Profile> {
        let in_folder = |name: &String| match name.ends_with(".toml") {
            true => self.folder.join(name).to_string_lossy().into(),
            false => name.clone(),
        };
        Settings { device: self.manifest.device.as_ref().map(in_folder), ..Settings::default() }
            .profile()
            .map_err(Error::of)
    }
}

fn temporary() -> Result<TempDir> {
    tempfile::Builder::new()
        .prefix("minicuda-")
        .tempdir()
        .map_err(file_error("write in", &std::env::temp_dir()))
}
