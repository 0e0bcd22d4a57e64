//! Compiled host code, kept by content so that an unchanged program starts without the host compiler.
//!
//! The *key* covers what is known beforehand: sources, options, the compiler and minicuda itself. Which system
//! headers a program reads is known only after preprocessing, so the key names a *manifest* that lists them
//! and the object, each with its hash. An entry is used only if every hash still holds. Files appear by
//! renaming, so concurrent runs never see half of one. Any failure here only means building again.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::os;

const KEEP_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// One program's place in the cache.
pub(super) struct Cache {
    folder: PathBuf,
    manifest: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    /// The object's hash, which is also its name.
    object: String,
    inputs: Vec<Stamp>,
}

/// A file, and what it held.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    path: PathBuf,
    hash: String,
}

impl Cache {
    /// `None` if there is no folder that only this user can write to: we run what we find there.
    pub fn open(key: &blake3::Hash) -> Option<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let root = variable("MINICUDA_CACHE_DIR")
            .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("minicuda")))
            .or_else(|| Some(variable("HOME")?.join(".cache/minicuda")))?;
        // The program may change its working folder.
        let folder = std::path::absolute(root.join("host-objects")).ok()?;
        os::make_private_folder(&folder)
            .then(|| Cache { manifest: folder.join(format!("{key}.json")), folder })
    }

    pub fn find(&self) -> Option<PathBuf> {
        let Manifest { object, inputs } = serde_json::from_slice(&fs::read(&self.manifest).ok()?).ok()?;
        let object = Stamp { path: self.object_path(&object), hash: object };
        (object.holds() && inputs.iter().all(Stamp::holds)).then_some(object.path)
    }

    pub fn store(&self, object: &Path, inputs: Vec<Stamp>) -> io::Result<PathBuf> {
        self.remove_old_files();
        let bytes = fs::read(object)?;
        let hash = blake3::hash(&bytes).to_string();
        let path = self.object_path(&hash);
        self.write(&path, &bytes)?;
        self.write(&self.manifest, &serde_json::to_vec(&Manifest { object: hash, inputs })?)?;
        Ok(path)
    }

    fn object_path(&self, hash: &str) -> PathBuf {
        self.folder.join(format!("{hash}.so"))
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    }

    fn remove_old_files(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let age =
                entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > KEEP_FOR) {
                // Another run may have been quicker.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        Some(Stamp { path: path.into(), hash: blake3::hash(&fs::read(path).ok()?).to_string() })
    }

    fn holds(&self) -> bool {
        Stamp::of(&self.path).as_ref() == Some(self)
    }
}

/// Tells apart the versions of a program that is too large to hash on every run.
pub(super) fn identity(program: &Path) -> Option<(PathBuf, u64, SystemTime)> {
    let path = program.canonicalize().ok()?;
    let file = fs::metadata(&path).ok()?;
    Some((path, file.len(), file.modified().ok()?))
}
