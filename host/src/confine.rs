//! Limits on a child process that runs a student's code, so that it can fail alone.
//!
//! They contain accidents, such as a loop that never ends. They are no defence against code that means harm.

use std::io::{self, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::os::{self, Resource};

/// Of its output, and of any one file, which includes a standard error that was sent to one.
const LARGEST_FILE: u64 = 64 << 20;

pub fn limit_memory(command: &mut Command, bytes: u64) {
    os::limit(command, Resource::Memory, bytes);
}

/// How it ended and what it printed, or `None` if its time ran out. Whatever it started is stopped too.
pub fn output_within(command: &mut Command, time: Duration) -> io::Result<Option<(ExitStatus, Vec<u8>)>> {
    // This one still holds if we are interrupted ourselves.
    os::limit(command, Resource::ProcessorSeconds, time.as_secs() + 2);
    os::limit(command, Resource::FileSize, LARGEST_FILE);
    let mut child = os::spawn_as_group(command.stdin(Stdio::null()).stdout(Stdio::piped()))?;
    let (stdout, (sender, receiver)) = (child.stdout.take().expect("it is piped"), mpsc::channel());
    std::thread::spawn(move || {
        let mut output = Vec::new();
        sender.send(stdout.take(LARGEST_FILE).read_to_end(&mut output).map(|_| output))
    });
    let output = receiver.recv_timeout(time).ok();
    os::kill_group(&child);
    let status = child.wait()?;
    Ok(output.transpose()?.map(|output| (status, output)))
}
