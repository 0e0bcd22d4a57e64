//! Noticing that a file was saved.

use std::path::Path;
use std::time::{Duration, SystemTime};

const INTERVAL: Duration = Duration::from_millis(200);

/// Asking is more robust than being told, since editors save by replacing a file. A save during the run counts too.
pub fn until_changed(files: &[impl AsRef<Path>], started: SystemTime) {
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
