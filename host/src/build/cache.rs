//! Compiled host code, kept by content so that an unchanged program starts without the host compiler.
//!
//! The *key* covers what is known beforehand: names, options, the compiler and minicuda itself. Which headers a
//! program reads is known only after preprocessing, so the key names a *manifest* that lists the inputs and the
//! result, each with its hash. An entry is used only if every hash still holds. Files appear by renaming, so
//! concurrent runs never see half of one. Any failure here only means building again.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::os;

const KEEP_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);
const MOST_BYTES: u64 = 512 << 20;
/// Another run may have found a file this recently, and be about to link or start it.
const MAY_BE_IN_USE: Duration = Duration::from_secs(120);

/// The place of one object or program in the cache.
pub(super) struct Cache {
    folder: PathBuf,
    manifest: PathBuf,
}

/// A file that was built, and what from.
pub(super) struct Entry {
    pub path: PathBuf,
    pub inputs: Vec<Stamp>,
    pub has_warnings: bool,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    /// The result's hash, which is also its name.
    result: String,
    inputs: Vec<Stamp>,
    has_warnings: bool,
}

/// A file, and what it held, if it existed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stamp {
    path: PathBuf,
    hash: Option<String>,
}

impl Cache {
    pub fn open(key: &blake3::Hash) -> Option<Self> {
        cache_folder().map(|folder| Cache { manifest: folder.join(format!("{key}.json")), folder })
    }

    pub fn find(&self) -> Option<Entry> {
        let Manifest { result, inputs, has_warnings } =
            serde_json::from_slice(&fs::read(&self.manifest).ok()?).ok()?;
        let result = Stamp { path: self.folder.join(&result), hash: Some(result) };
        if !result.holds() || !inputs.iter().all(Stamp::holds) {
            return None;
        }
        // The cache may be read-only.
        let _ =
            [&self.manifest, &result.path].map(|path| fs::File::open(path)?.set_modified(SystemTime::now()));
        Some(Entry { path: result.path, inputs, has_warnings })
    }

    /// Returns where the cache keeps its copy.
    pub fn store(&self, entry: &Entry) -> io::Result<PathBuf> {
        self.remove_old_files();
        let bytes = fs::read(&entry.path)?;
        let result = blake3::hash(&bytes).to_string();
        let path = self.folder.join(&result);
        self.write(&path, &bytes)?;
        let manifest = Manifest { result, inputs: entry.inputs.clone(), has_warnings: entry.has_warnings };
        self.write(&self.manifest, &serde_json::to_vec(&manifest)?)?;
        Ok(path)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        // A file that is open for writing cannot be run.
        let file = file.into_temp_path();
        os::make_executable(&file)?;
        file.persist(path)?;
        Ok(())
    }

    /// Keeps what was used last, as far as there is room.
    fn remove_old_files(&self) {
        let describe = |entry: fs::DirEntry| {
            let file = entry.metadata().ok()?;
            Some((file.modified().ok()?.elapsed().unwrap_or_default(), file.len(), entry.path()))
        };
        let mut files: Vec<_> =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(describe).collect();
        files.sort();
        let mut total = 0;
        for (age, size, path) in files {
            total += size;
            if age > KEEP_FOR || (total > MOST_BYTES && age > MAY_BE_IN_USE) {
                // Another run may have been quicker.
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// `None` if there is no folder that only this user can write to: we run what we find there.
pub fn cache_folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let root = variable("MINICUDA_CACHE_DIR")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("minicuda")))
        .or_else(|| Some(variable("HOME")?.join(".cache/minicuda")))?;
    // The program may change its working folder.
    std::path::absolute(root.join("host-objects")).ok().filter(|folder| os::make_private_folder(folder))
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Stamp { path: path.into(), hash: fs::read(path).ok().map(|bytes| blake3::hash(&bytes).to_string()) }
    }

    /// For a file that a build has read. If it has been saved since the build `started`, there is no telling
    /// what was read, so the stamp never holds.
    pub fn after_build(path: &Path, started: SystemTime) -> Self {
        let stamp = Stamp::of(path);
        let saved = fs::metadata(path).and_then(|file| file.modified());
        let is_unsure = saved.is_ok_and(|saved| (started..=SystemTime::now()).contains(&saved));
        if is_unsure { Stamp { hash: Some(String::new()), ..stamp } } else { stamp }
    }

    fn holds(&self) -> bool {
        Stamp::of(&self.path) == *self
    }
}

/// Tells apart the versions of a program that is too large to hash on every run.
pub(super) fn identity(program: &Path) -> Option<(PathBuf, u64, SystemTime)> {
    let path = program.canonicalize().ok()?;
    let file = fs::metadata(&path).ok()?;
    Some((path, file.len(), file.modified().ok()?))
}
