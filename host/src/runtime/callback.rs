//! Host functions in streams. Each runs on a thread of its own, so one that blocks holds up only its stream.

use std::cell::Cell;
use std::thread;
use std::time::Instant;

use super::queue::OpId;
use super::{Address, Code, Stream, Work, call, error, given, gpu, require, state, stream};
use crate::profile::clock;

pub(super) type HostFunction = extern "C" fn(Address);
type Callback = extern "C" fn(Stream, Code, Address);

/// As much as the C library gives a thread.
const STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
pub(super) enum HostCall {
    /// It is skipped after a fault.
    Function(HostFunction, Address),
    /// The older kind is told of the fault instead.
    Callback(Callback, Address),
}

thread_local! {
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn is_running_here() -> bool {
    IS_RUNNING.get()
}

#[unsafe(no_mangle)]
extern "C" fn cudaLaunchHostFunc(stream: Stream, function: Option<HostFunction>, data: Address) -> Code {
    call(|| stream::issue(stream, Work::Host(HostCall::Function(given(function)?, data))))
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamAddCallback(
    stream: Stream,
    callback: Option<Callback>,
    data: Address,
    flags: u32,
) -> Code {
    call(|| {
        require(flags == 0)?;
        state().context.forbid_capture_of(stream, "`cudaStreamAddCallback`")?;
        stream::issue(stream, Work::Host(HostCall::Callback(given(callback)?, data)))
    })
}

impl HostCall {
    /// Starts the call, which finishes the operation `id` when it returns. False if it could not start.
    pub fn spawn(self, stream: Stream, id: OpId) -> bool {
        let run = move || {
            IS_RUNNING.set(true);
            gpu::flush_output();
            let start = Instant::now();
            clock::running(|| match (self, error::check_fault()) {
                (Self::Function(function, data), Ok(())) => function(data),
                (Self::Function(..), Err(_)) => {}
                (Self::Callback(callback, data), status) => {
                    callback(stream, status.err().unwrap_or(Code::SUCCESS), data)
                }
            });
            let queue = &mut state().queue;
            queue.timing.note_callback(id, start.elapsed());
            queue.finish(id);
        };
        let builder = thread::Builder::new().name("minicuda-callback".into()).stack_size(STACK_BYTES);
        builder.spawn(run).map_err(|_| error::set_fault(Code::OPERATING_SYSTEM)).is_ok()
    }
}
