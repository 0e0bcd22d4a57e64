//! `--watch`: telling the page that it is out of date.
//!
//! A page that was opened from disk can fetch nothing, but it can load a script. So it keeps loading a one-line
//! *stamp* that lies beside it, and reloads itself when that changes.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use minicuda_lab::Watch;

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
