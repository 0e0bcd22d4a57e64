//! Builds a whole program for `minicuda run`. The cache holds each object, and the linked result.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use super::cache::{self, Cache, Entry, Stamp};
use super::link::device_messages;
use super::{Binary, Builder, Language, Messages, Options, Output, Result, is_linker_input};
use crate::bundle::Bundle;
use crate::in_parallel;

pub struct Built {
    pub binary: Binary,
    pub warnings: Messages,
}

/// The program that an earlier [`Builder::program`] made of these files, if nothing has changed since.
pub fn cached_program(files: &[String], kind: Output, options: &Options) -> Option<Built> {
    let builder = Builder::new(options.clone()).ok()?;
    let entry = builder.cache(&(files, kind))?.find()?;
    Some(builder.finish(entry, kind, None))
}

impl Builder {
    /// `files` are sources, and inputs for the linker. A file of no known kind is taken for CUDA.
    pub fn program(mut self, files: &[String], kind: Output) -> Result<Built> {
        let cache = self.cache(&(files, kind));
        let folder = tempfile::Builder::new().prefix("minicuda-").tempdir()?;
        // Unless a file turns out to use another's device code, each keeps its names to itself, as without `-rdc`.
        // Two may then have a `__constant__` variable of the same name.
        let objects = match self.objects(files, folder.path()) {
            Err(errors)
                if files.len() > 1 && errors.diagnostics.iter().any(|error| error.code == "undefined") =>
            {
                self.options.device.separate = true;
                self.objects(files, folder.path())
            }
            objects => objects,
        }?;

        let path = folder.path().join("program");
        self.link(&objects.iter().map(|object| object.path.clone()).collect::<Vec<_>>(), kind, &path, None)?;
        let has_warnings = objects.iter().any(|object| object.has_warnings);
        let libraries = self.named_libraries().map(|library| Stamp::of(&library));
        let mut inputs: Vec<_> =
            objects.into_iter().flat_map(|object| object.inputs).chain(libraries).collect();
        inputs.sort();
        inputs.dedup();
        let entry = Entry { path, inputs, has_warnings };
        Ok(match cache.and_then(|cache| cache.store(&entry).ok()) {
            Some(path) => self.finish(Entry { path, ..entry }, kind, None),
            None => self.finish(entry, kind, Some(folder)),
        })
    }

    /// What only the host compiler can tell about a `.cu` file: the template kernels that it launches, and the text
    /// that its lambdas add to the device code.
    pub fn instances(&self, file: &str) -> Result<(Vec<String>, String)> {
        let folder = tempfile::Builder::new().prefix("minicuda-").tempdir()?;
        let object = self.object(file, &folder.path().join("object.o"))?;
        let bundle = Bundle::find_all(&fs::read(object.path)?).pop();
        Ok(bundle.map(|bundle| (bundle.instances, bundle.epilogue)).unwrap_or_default())
    }

    fn objects(&self, files: &[String], scratch: &Path) -> Result<Vec<Entry>> {
        let numbered: Vec<_> = files.iter().enumerate().collect();
        in_parallel(&numbered, None, |(number, file)| self.object(file, &scratch.join(format!("{number}.o"))))
            .into_iter()
            .collect()
    }

    /// A file as the linker takes it. If it has to be compiled, that is to `scratch`.
    fn object(&self, file: &str, scratch: &Path) -> Result<Entry> {
        let Some(language) = language(file) else {
            let path = std::path::absolute(file)?;
            return Ok(Entry { inputs: vec![Stamp::of(&path)], path, has_warnings: false });
        };
        let cache = self.cache(&file);
        if let Some(entry) = cache.as_ref().and_then(Cache::find) {
            return Ok(entry);
        }
        let started = SystemTime::now();
        let compiled = self.compile(file, language, scratch)?;
        let rivals = self.rivals(file, &compiled.inputs);
        let inputs = compiled
            .inputs
            .iter()
            .chain(&compiled.absent)
            .chain(&rivals)
            .map(|path| Stamp::after_build(path, started));
        let has_warnings = !compiled.warnings.diagnostics.is_empty();
        let entry = Entry { path: scratch.into(), inputs: inputs.collect(), has_warnings };
        // Without the cache, the next run only builds again. With it, its copy is the one to link: on macOS line
        // tables stay in the objects, which must outlast the build.
        let kept = cache.and_then(|cache| cache.store(&entry).ok());
        Ok(Entry { path: kept.unwrap_or(entry.path), ..entry })
    }

    /// The places where a new file would be found before a header from an `-I` folder.
    fn rivals(&self, source: &str, inputs: &[PathBuf]) -> Vec<PathBuf> {
        let folders: Vec<_> = self.options.device.include_dirs.iter().map(Path::new).collect();
        let mut rivals = Vec::new();
        for (index, folder) in folders.iter().enumerate() {
            for name in inputs.iter().filter_map(|input| input.strip_prefix(folder).ok()) {
                let earlier = Path::new(source).parent().into_iter().chain(folders[..index].iter().copied());
                rivals.extend(earlier.map(|earlier| earlier.join(name)));
            }
        }
        rivals
    }

    /// Warnings must not come and go with the cache, so they are found again from the program's bundles.
    fn finish(
        &self,
        Entry { path, has_warnings, .. }: Entry,
        kind: Output,
        temporary: Option<tempfile::TempDir>,
    ) -> Built {
        let bytes = if has_warnings { fs::read(&path).unwrap_or_default() } else { Vec::new() };
        let mut warnings = device_messages(&Bundle::find_all(&bytes), self.options.cuda_arch);
        warnings.diagnostics.retain(|diagnostic| !diagnostic.is_error());
        Built { binary: Binary { path, is_executable: kind == Output::Executable, temporary }, warnings }
    }

    /// The key is everything that decides the result, apart from what files hold.
    fn cache(&self, what: &dyn std::fmt::Debug) -> Option<Cache> {
        let minicuda = env::current_exe().ok().and_then(|path| cache::identity(&path));
        let folder: Option<PathBuf> = env::current_dir().ok();
        let key = format!("{:?}", (minicuda, self.compiler.identity(), folder, &self.options, what));
        Cache::open(&blake3::hash(key.as_bytes()))
    }
}

fn language(file: &str) -> Option<Language> {
    (!is_linker_input(file)).then(|| Language::of(file).unwrap_or(Language::Cuda))
}
