//! One line of the terminal that says how far a long launch has got.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(500);
const WIPE: &str = "\r\x1b[K";

static IS_SHOWN: AtomicBool = AtomicBool::new(false);

/// Replaces the line, unless it was changed a moment ago.
pub fn show(text: impl FnOnce() -> String) {
    static LAST_SHOWN: LazyLock<Mutex<Instant>> = LazyLock::new(|| Instant::now().into());
    let mut last_shown = LAST_SHOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if last_shown.elapsed() > INTERVAL {
        *last_shown = Instant::now();
        IS_SHOWN.store(true, Ordering::Relaxed);
        _ = write!(std::io::stderr(), "{WIPE}{}", text());
    }
}

/// Wipes the line when all are done.
pub fn show_blocks(deed: &str, kernel: &str, done: u64, blocks: u64) {
    if done == blocks { wipe() } else { show(|| format!("{deed} `{kernel}`: block {done} of {blocks}")) }
}

pub fn wipe() {
    if IS_SHOWN.swap(false, Ordering::Relaxed) {
        _ = write!(std::io::stderr(), "{WIPE}");
    }
}
