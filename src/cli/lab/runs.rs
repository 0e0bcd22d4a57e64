//! The lab's two runs of a program, each a process of its own.
//!
//! The first is the one that the user sees: it gets their input, and its output is shown as well as kept. The second
//! is silent, and gets the same input again.

use std::io::{self, Read, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use serde_json::Value;

use super::Part;

/// How much of a program's output the page shows.
const MOST_OUTPUT: usize = 64 << 10;

type Kept = Arc<Mutex<Vec<u8>>>;

pub struct Runner {
    /// `None` until the first run has started.
    input: Option<Kept>,
}

pub struct Ran {
    /// `None` if the program did not compile, or did not get to its end.
    pub part: Option<Value>,
    pub output: String,
    pub has_succeeded: bool,
}

impl Runner {
    pub fn new() -> Self {
        minicuda_host::outlive_closed_pipes();
        Self { input: None }
    }

    pub fn run(&mut self, part: Part) -> io::Result<Ran> {
        let file = tempfile::NamedTempFile::new()?;
        let is_seen = part == Part::Walks;
        let outlet = || if is_seen { Stdio::piped() } else { Stdio::null() };
        let mut words: Vec<_> = std::env::args_os().skip(1).collect();
        let after_command = words.iter().position(|word| word == "lab").map_or(0, |place| place + 1);
        let own = [
            "--part".into(),
            if is_seen { "walks" } else { "figures" }.into(),
            "--part-file".into(),
            file.path().into(),
        ];
        words.splice(after_command..after_command, own);
        let mut command = Command::new(std::env::current_exe()?);
        let mut child =
            command.args(words).stdin(Stdio::piped()).stdout(outlet()).stderr(outlet()).spawn()?;
        self.feed(child.stdin.take().expect("it is piped"));

        let output = Kept::default();
        thread::scope(|scope| {
            child.stdout.take().map(|from| scope.spawn(|| tee(from, io::stdout(), &output, MOST_OUTPUT + 1)));
            child.stderr.take().map(|from| scope.spawn(|| tee(from, io::stderr(), &output, MOST_OUTPUT + 1)));
        });
        let has_succeeded = child.wait()?.success();
        let (bytes, part) = (lock(&output), serde_json::from_slice(&std::fs::read(&file)?).ok());
        let rest = if bytes.len() > MOST_OUTPUT { "\n... the rest is left out" } else { "" };
        Ok(Ran { part, output: format!("{}{rest}", String::from_utf8_lossy(&bytes)), has_succeeded })
    }

    /// The thread is not waited for, since the input may never end.
    fn feed(&mut self, mut to: ChildStdin) {
        match self.input.clone() {
            Some(kept) => thread::spawn(move || {
                let bytes = lock(&kept).clone();
                _ = to.write_all(&bytes);
            }),
            None => {
                let kept = self.input.insert(Kept::default()).clone();
                thread::spawn(move || tee(io::stdin(), to, &kept, usize::MAX))
            }
        };
    }
}

/// Copies until either end closes, and keeps up to `most` bytes.
fn tee(mut from: impl Read, mut to: impl Write, kept: &Kept, most: usize) {
    let mut buffer = [0; 8192];
    while let Ok(len @ 1..) = from.read(&mut buffer) {
        let mut kept = lock(kept);
        let room = most.saturating_sub(kept.len());
        kept.extend_from_slice(&buffer[..len.min(room)]);
        drop(kept);
        if to.write_all(&buffer[..len]).and_then(|()| to.flush()).is_err() {
            return;
        }
    }
}

fn lock(kept: &Kept) -> MutexGuard<'_, Vec<u8>> {
    kept.lock().unwrap_or_else(PoisonError::into_inner)
}
