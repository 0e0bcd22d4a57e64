//! Streams and events.
//!
//! Work is done when it is issued, so a stream is always idle and an event is just the time of its recording.

use std::time::Instant;

use super::{Code, Out, Result, Runtime, call, put};

/// A `cudaStream_t` or `cudaEvent_t`: a number that is never reused, so a stale one is noticed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(super) struct Handle(u64);

/// The null, legacy and per-thread streams always exist.
const BUILT_IN_STREAMS: u64 = 3;
const DISABLE_TIMING: u32 = 2;

pub(super) struct Event {
    is_timed: bool,
    recorded: Option<Instant>,
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaStreamCreate(stream: Out<Handle>) -> Code {
    cudaStreamCreateWithFlags(stream, 0)
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaStreamCreateWithFlags(stream: Out<Handle>, _flags: u32) -> Code {
    call(|runtime| {
        let handle = runtime.new_handle(stream)?;
        runtime.streams.insert(handle);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaStreamDestroy(stream: Handle) -> Code {
    call(|runtime| runtime.streams.take(&stream).map(drop).ok_or(Code::INVALID_RESOURCE_HANDLE))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaStreamQuery(stream: Handle) -> Code {
    call(|runtime| runtime.check_stream(stream))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaStreamSynchronize(stream: Handle) -> Code {
    call(|runtime| {
        runtime.flush_output();
        runtime.check_stream(stream)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaStreamWaitEvent(stream: Handle, event: Handle, _flags: u32) -> Code {
    call(|runtime| runtime.check_stream(stream).and(runtime.event(event).map(drop)))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaEventCreate(event: Out<Handle>) -> Code {
    cudaEventCreateWithFlags(event, 0)
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaEventCreateWithFlags(event: Out<Handle>, flags: u32) -> Code {
    call(|runtime| {
        let handle = runtime.new_handle(event)?;
        runtime.events.insert(handle, Event { is_timed: flags & DISABLE_TIMING == 0, recorded: None });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaEventDestroy(event: Handle) -> Code {
    call(|runtime| runtime.events.remove(&event).map(drop).ok_or(Code::INVALID_RESOURCE_HANDLE))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaEventRecord(event: Handle, stream: Handle) -> Code {
    call(|runtime| {
        runtime.check_stream(stream)?;
        runtime.event(event)?.recorded = Some(Instant::now());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaEventQuery(event: Handle) -> Code {
    call(|runtime| runtime.event(event).map(drop))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaEventSynchronize(event: Handle) -> Code {
    call(|runtime| {
        runtime.flush_output();
        runtime.event(event).map(drop)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaEventElapsedTime(milliseconds: Out<f32>, start: Handle, end: Handle) -> Code {
    call(|runtime| {
        let mut time_of = |handle| {
            let event = runtime.event(handle)?;
            event.recorded.filter(|_| event.is_timed).ok_or(Code::INVALID_RESOURCE_HANDLE)
        };
        let (start, end) = (time_of(start)?, time_of(end)?);
        // One of the two differences is zero.
        let seconds = (end - start).as_secs_f64() - (start - end).as_secs_f64();
        put(milliseconds, (seconds * 1000.0) as f32)
    })
}

impl Runtime {
    pub(super) fn check_stream(&self, stream: Handle) -> Result {
        let exists = stream.0 < BUILT_IN_STREAMS || self.streams.contains(&stream);
        if exists { Ok(()) } else { Err(Code::INVALID_RESOURCE_HANDLE) }
    }

    fn event(&mut self, event: Handle) -> Result<&mut Event> {
        self.events.get_mut(&event).ok_or(Code::INVALID_RESOURCE_HANDLE)
    }

    fn new_handle(&mut self, out: Out<Handle>) -> Result<Handle> {
        let handle = Handle(BUILT_IN_STREAMS + self.handles_made);
        self.handles_made += 1;
        put(out, handle).map(|()| handle)
    }
}
