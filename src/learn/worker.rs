//! Judging in a process of its own, so that a file which takes too much memory or time fails alone.
//!
//! The worker is this same executable, given a word that no command has. It prints its verdict as JSON.

use std::ffi::OsString;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use minicuda_host::confine;

use super::course::Exercise;
use super::judge::judge;
use super::verdict::{Status, Verdict};
use crate::{Error, Result};

const ASKED: &str = "--judge-exercise";
const COLOURED: &str = "coloured";
const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(5);
const OUT_OF_MEMORY: i32 = 3;
/// Of what a student's pass wrote on its standard error, the end is kept. That is where a traceback is.
const LONGEST_LOG: u64 = 2000;

/// The exercise must have its results written down.
pub fn judge_apart(exercise: &Exercise, file: &Path, color: bool) -> Verdict {
    let fail = |code, why: String| Verdict::failure(&exercise.manifest, &Error::plain(code, why).draw(color));
    let limits = exercise.manifest.limits;
    let (mut verdict, log) = match start_and_wait(exercise, file, color) {
        Ok((Some((_, output)), log)) if let Ok(verdict) = serde_json::from_slice(&output) => (verdict, log),
        Ok((Some((status, _)), log)) if status.code() == Some(OUT_OF_MEMORY) => (
            fail("memory-limit", format!("this needs more than the limit of {} MiB", limits.memory_mib)),
            log,
        ),
        Ok((Some((status, _)), log)) => (fail("learn", format!("the judge failed, with {status}")), log),
        Ok((None, log)) => {
            (fail("time-limit", format!("this takes more than the limit of {} s", limits.seconds)), log)
        }
        Err(why) => (fail("learn", format!("cannot start the judge: {why}")), String::new()),
    };
    // The log is not sorted by case, and might quote a private one.
    let has_secrets = verdict.checks.iter().any(|check| check.is_private);
    let failures =
        verdict.checks.iter_mut().filter(|it| it.status == Status::Failed && (it.is_private || !has_secrets));
    failures.take(1).for_each(|check| check.feedback.insert_str(0, &log));
    verdict
}

type Ending = Option<(std::process::ExitStatus, Vec<u8>)>;

fn start_and_wait(exercise: &Exercise, file: &Path, color: bool) -> io::Result<(Ending, String)> {
    let mut log = tempfile::tempfile()?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args([ASKED, if color { COLOURED } else { "plain" }]).arg(Path::new(".").join(&exercise.folder));
    command.arg(file).stderr(log.try_clone()?);
    let ending =
        confine::output_within(&mut command, Duration::from_secs(exercise.manifest.limits.seconds.into()))?;
    let mut end = Vec::new();
    log.seek(io::SeekFrom::Start(log.metadata()?.len().saturating_sub(LONGEST_LOG)))?;
    log.take(LONGEST_LOG).read_to_end(&mut end)?;
    Ok((ending, String::from_utf8_lossy(&end).into()))
}

/// If this command line starts a worker, does its work and gives what it is to print.
pub fn serve_if_asked(words: &[OsString]) -> Option<Result<String>> {
    let [_, first, color, folder, file] = words else { return None };
    (first == ASKED).then(|| serve(folder.as_ref(), file.as_ref(), color == COLOURED))
}

fn serve(folder: &Path, file: &Path, color: bool) -> Result<String> {
    let exercise = Exercise::open(folder, folder)?;
    let limit = (exercise.manifest.limits.memory_mib as usize) << 20;
    // A limit on addresses would not do, since a device reserves far more than it uses.
    std::thread::spawn(move || {
        while memory_stats::memory_stats().is_none_or(|used| used.physical_mem <= limit) {
            std::thread::sleep(MEMORY_CHECK_INTERVAL);
        }
        std::process::exit(OUT_OF_MEMORY)
    });
    Ok(serde_json::to_string(&judge(&exercise, file, color)?).expect("a verdict is plain data"))
}
