//! `--watch`: noticing that a file was saved, and telling the page.
//!
//! A page that was opened from disk can fetch nothing, but it can load a script. So it keeps loading a one-line
//! *stamp* that lies beside it, and reloads itself when that changes.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use minicuda_lab::Watch;

const INTERVAL: Duration = Duration::from_millis(200);

pub struct Stamp {
    path: PathBuf,
    version: u128,
}

impl Stamp {
    pub fn beside(page: &Path) -> Self {
        let version = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        Self { path: page.with_extension("stamp.js"), version }
    }

    pub fn watch(&self) -> Watch {
        Watch {
            stamp: self.path.file_name().unwrap_or_default().to_string_lossy().into(),
            version: self.version,
        }
    }

    pub fn write(&self) -> io::Result<()> {
        minicuda_host::replace_file(&self.path, |file| file.write_all(self.watch().script().as_bytes()))
    }
}

/// Asking is more robust than being told, since editors save by replacing a file. A save during the run counts too.
pub fn until_changed<'a>(files: impl Iterator<Item = &'a str>, started: SystemTime) {
    let files: Vec<_> = files.collect();
    let times = || {
        files.iter().map(|file| std::fs::metadata(file).and_then(|it| it.modified()).ok()).collect::<Vec<_>>()
    };
    let (before, during_run) = (times(), started..=SystemTime::now());
    while times() == before && !before.iter().flatten().any(|time| during_run.contains(time)) {
        std::thread::sleep(INTERVAL);
    }
    // The editor may still be writing.
    std::thread::sleep(INTERVAL);
}
