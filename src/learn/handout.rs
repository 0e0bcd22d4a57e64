//! A copy of an exercise that needs no solution: the reference is run, and its results are written down.
//!
//! Invariant: nothing that a student might have edited is ever changed.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::course::Exercise;
use super::file_error;
use super::manifest::{Case, Expected, MANIFEST, Manifest, is_inside, place_of_support};
use super::subject::compile_kernel;
use crate::launch::{Results, metered};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// Gets nothing of the private cases.
    Student,
    Judge,
}

/// False if the student's file was there already.
pub fn hand_out(exercise: &Exercise, to: &Path, audience: Audience) -> Result<bool> {
    let copier = Copier { exercise, to };
    let is_new = copier.copy(Path::new(&exercise.manifest.file))?;
    if !to.join(MANIFEST).exists() {
        // Last, so that running again finishes a copy that was interrupted.
        copier.create(Path::new(MANIFEST), copier.copy_the_rest(audience)?.to_toml().as_bytes())?;
    }
    Ok(is_new)
}

struct Copier<'a> {
    exercise: &'a Exercise,
    to: &'a Path,
}

impl Copier<'_> {
    /// Gives the copy's manifest.
    fn copy_the_rest(&self, audience: Audience) -> Result<Manifest> {
        let mut manifest = self.exercise.manifest.clone();
        (manifest.reference, manifest.slow) = (None, Vec::new());
        manifest.cases.retain(|case| !case.private || audience == Audience::Judge);
        manifest.budgets.retain(|budget| manifest.cases.iter().any(|case| budget.applies_to(case)));
        if manifest.cases.is_empty() {
            return Err(self.error("has only private cases, so a student could check nothing"));
        }
        for path in &mut manifest.support {
            let name = PathBuf::from(place_of_support(path));
            self.create(&name, &self.read(path)?)?;
            *path = name;
        }
        let mut device = manifest.device.iter().filter(|name| name.ends_with(".toml"));
        device.try_for_each(|name| self.copy(Path::new(name)).map(drop))?;
        (1..).zip(&mut manifest.cases).try_for_each(|(number, case)| self.copy_case(number, case))?;
        Ok(manifest)
    }

    fn copy_case(&self, number: usize, case: &mut Case) -> Result<()> {
        let inputs = case.input_files()?;
        let given = case
            .expect
            .values()
            .filter_map(|it| if let Expected::File(path) = it { Some(path) } else { None });
        inputs.iter().chain(given).chain(&case.program).try_for_each(|path| self.copy(path).map(drop))?;
        if !case.needs_reference() {
            return Ok(());
        }
        let results = self.run_reference(case)?;
        let names = match std::mem::take(&mut case.outputs) {
            names if names.is_empty() => results
                .changed_buffers()
                .map_err(|why| self.error(&format!("has a case, `{}`, that {why}", case.name)))?,
            names => names,
        };
        for name in names {
            let buffer =
                results.buffer(&name).ok_or_else(|| self.error(&format!("has no buffer called `{name}`")))?;
            let path = Path::new("expected").join(format!("{number}-{name}.npy"));
            // Results that an earlier manifest left may not be those of this one.
            let _ = fs::remove_file(self.to.join(&path));
            self.create(&path, &buffer.array.to_npy())?;
            case.expect.insert(name, Expected::File(path));
        }
        Ok(())
    }

    /// A pass must keep what its program does, so the program is the reference.
    fn run_reference(&self, case: &Case) -> Result<Results> {
        let Exercise { folder, manifest, .. } = self.exercise;
        let source = case.program.as_ref().or(manifest.reference.as_ref()).expect("the manifest was checked");
        let module = compile_kernel(self.exercise, &folder.join(source))?.ir();
        metered(&module, &self.exercise.plan(case), &self.exercise.profile()?, manifest.limits.steps)?
            .0
            .into_success()
    }

    fn copy(&self, path: &Path) -> Result<bool> {
        if !is_inside(path) {
            return Err(self.error(&format!("uses `{}`, which is outside its folder", path.display())));
        }
        self.create(path, &self.read(path)?)
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let path = self.exercise.folder.join(path);
        fs::read(&path).map_err(file_error("read", &path))
    }

    fn create(&self, path: &Path, bytes: &[u8]) -> Result<bool> {
        let path = self.to.join(path);
        create_new(&path, bytes).map_err(file_error("write", &path))
    }

    fn error(&self, problem: &str) -> Error {
        Error::plain("manifest", format!("the exercise `{}` {problem}", self.exercise.name))
    }
}

/// False if there is such a file already.
fn create_new(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match fs::File::create_new(path) {
        // Half a file would never be mended.
        Ok(mut file) => file.write_all(bytes).inspect_err(|_| _ = fs::remove_file(path)).map(|()| true),
        Err(why) if why.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(why) => Err(why),
    }
}
