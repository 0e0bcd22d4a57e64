//! Streams: what each piece of work must come after.
//!
//! Work follows the last work of its own stream. The legacy default stream and the *blocking* streams (all but
//! those made with `cudaStreamNonBlocking`) also follow each other.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use super::graph::Action;
use super::queue::{self, OpId};
use super::{
    Code, Handle, Handles, Out, Result, State, Work, call, error, gpu, put, put_if_wanted, require, state,
    timing,
};

/// `cudaStream_t`.
pub(crate) type Stream = Handle;

pub(super) const LEGACY: Stream = Handle(1);
const PER_THREAD: Stream = Handle(2);
/// Stands for all the blocking streams that have been destroyed. No resolved stream is null.
const DESTROYED: Stream = Handle::NULL;
const NON_BLOCKING: u32 = 1;
const GREATEST_PRIORITY: i32 = -5;
const PRIORITY_ATTRIBUTE: i32 = 8;

/// `cudaStreamAttrValue`, a union.
type AttributeValue = [i32; 16];

#[derive(Default)]
pub(super) struct StreamState {
    flags: u32,
    /// As on hardware this is only a hint, and so are the other attributes.
    priority: i32,
    attributes: BTreeMap<i32, AttributeValue>,
    last: OpId,
}

pub(super) struct Streams {
    live: Handles<StreamState>,
    /// The last work of each blocking stream since the legacy stream's own.
    ahead_of_legacy: BTreeMap<Stream, OpId>,
}

static DEFAULT_IS_PER_THREAD: AtomicBool = AtomicBool::new(false);

thread_local! {
    static THIS_THREADS_STREAM: Cell<Stream> = const { Cell::new(Handle::NULL) };
}

impl Default for Streams {
    fn default() -> Self {
        Self { live: Handles([(LEGACY, StreamState::default())].into()), ahead_of_legacy: BTreeMap::new() }
    }
}

impl Streams {
    /// Checks a stream from the program, and spells out which one is meant by a default.
    pub fn resolve(&mut self, stream: Stream) -> Result<Stream> {
        match stream {
            Handle::NULL if !DEFAULT_IS_PER_THREAD.load(Ordering::Relaxed) => Ok(LEGACY),
            Handle::NULL | PER_THREAD => {
                if self.live.get(THIS_THREADS_STREAM.get()).is_err() {
                    THIS_THREADS_STREAM.set(self.live.add(StreamState::default()));
                }
                Ok(THIS_THREADS_STREAM.get())
            }
            _ => self.live.get(stream).map(|_| stream),
        }
    }

    pub fn is_blocking(&self, stream: Stream) -> bool {
        self.live.0.get(&stream).is_some_and(|stream| stream.flags & NON_BLOCKING == 0)
    }

    fn get(&mut self, stream: Stream) -> Result<&mut StreamState> {
        let stream = self.resolve(stream)?;
        self.live.get(stream)
    }

    /// The work that must be done for a resolved stream to be idle.
    fn outstanding(&self, stream: Stream) -> Vec<OpId> {
        let others = (stream == LEGACY).then(|| self.ahead_of_legacy.values());
        others.into_iter().flatten().copied().chain([self.live.0[&stream].last]).collect()
    }
}

impl State {
    /// Queues work at the end of a resolved stream that is not being captured, and after `also` too.
    pub(super) fn append(&mut self, stream: Stream, also: &[OpId], work: Work) -> OpId {
        if !matches!(work, Work::Nothing | Work::Record(_)) {
            timing::charge_call();
        }
        let streams = &mut self.context.streams;
        let mut after = streams.outstanding(stream);
        after.extend(also);
        if streams.is_blocking(stream) {
            after.push(streams.live.0[&LEGACY].last);
        }
        let id = self.queue.push(stream, after, work);
        if stream == LEGACY {
            streams.ahead_of_legacy.clear();
        } else if streams.is_blocking(stream) {
            streams.ahead_of_legacy.insert(stream, id);
        }
        streams.live.0.entry(stream).and_modify(|stream| stream.last = id);
        id
    }

    /// The legacy stream must still follow its work. So that a program can destroy any number of streams, one
    /// empty operation comes after the work of them all, and is remembered in their place.
    fn destroy_stream(&mut self, stream: Stream) -> Result {
        let Streams { live, ahead_of_legacy } = &mut self.context.streams;
        live.remove(stream)?;
        if let Some(last) = ahead_of_legacy.remove(&stream) {
            let all = ahead_of_legacy.entry(DESTROYED).or_default();
            *all = self.queue.push(stream, vec![*all, last], Work::Nothing);
        }
        self.context.abandon_capture(stream);
        Ok(())
    }
}

/// Queues work on a stream, or adds it to the graph that the stream is being captured into.
pub(super) fn issue(stream: Stream, work: Work) -> Result {
    let mut state = state();
    let stream = state.context.streams.resolve(stream)?;
    if state.context.is_capturing(stream)? {
        return state.context.capture(stream, Action::Work(work));
    }
    let id = state.append(stream, &[], work);
    queue::keep_short(state, id);
    Ok(())
}

/// Queues work, and waits until it is done.
pub(super) fn issue_and_wait(stream: Stream, work: Work) -> Result {
    let mut state = state();
    let stream = state.context.forbid_capture_of(stream, "a call that waits")?;
    let id = state.append(stream, &[], work);
    queue::wait_for(state, &[id]);
    after_waiting()
}

pub(crate) fn synchronize(stream: Stream) -> Result {
    let mut state = state();
    let stream = state.context.forbid_capture_of(stream, "waiting for the stream")?;
    let outstanding = state.context.streams.outstanding(stream);
    queue::wait_for(state, &outstanding);
    after_waiting()
}

/// The host has seen work end, so now it gets that work's output and fault.
pub(super) fn after_waiting() -> Result {
    gpu::flush_output();
    error::check_fault()
}

pub(super) fn poll(operations: &[OpId]) -> Result {
    if timing::poll(operations) { after_waiting() } else { Err(Code::NOT_READY) }
}

/// Called as a program starts, if it was compiled with `--default-stream per-thread`.
#[unsafe(no_mangle)]
extern "C" fn __minicuda_use_per_thread_streams() {
    DEFAULT_IS_PER_THREAD.store(true, Ordering::Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamCreate(stream: Out<Stream>) -> Code {
    cudaStreamCreateWithPriority(stream, 0, 0)
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamCreateWithFlags(stream: Out<Stream>, flags: u32) -> Code {
    cudaStreamCreateWithPriority(stream, flags, 0)
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamCreateWithPriority(stream: Out<Stream>, flags: u32, priority: i32) -> Code {
    call(|| {
        require(flags <= NON_BLOCKING)?;
        let priority = priority.clamp(GREATEST_PRIORITY, 0);
        state().context.streams.live.create(stream, StreamState { flags, priority, ..Default::default() })
    })
}

/// Work that is already queued still runs.
#[unsafe(no_mangle)]
extern "C" fn cudaStreamDestroy(stream: Stream) -> Code {
    call(
        || if stream == LEGACY { Err(Code::INVALID_RESOURCE_HANDLE) } else { state().destroy_stream(stream) },
    )
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamQuery(stream: Stream) -> Code {
    call(|| {
        let mut state = state();
        let stream = state.context.forbid_capture_of(stream, "`cudaStreamQuery`")?;
        let outstanding = state.context.streams.outstanding(stream);
        drop(state);
        poll(&outstanding)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamSynchronize(stream: Stream) -> Code {
    call(|| synchronize(stream))
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamGetFlags(stream: Stream, flags: Out<u32>) -> Code {
    call(|| put(flags, state().context.streams.get(stream)?.flags))
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamGetPriority(stream: Stream, priority: Out<i32>) -> Code {
    call(|| put(priority, state().context.streams.get(stream)?.priority))
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamGetId(stream: Stream, id: Out<u64>) -> Code {
    call(|| put(id, state().context.streams.resolve(stream)?.0))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) -> Code {
    call(|| {
        put_if_wanted(least, 0);
        put_if_wanted(greatest, GREATEST_PRIORITY);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamSetAttribute(stream: Stream, attribute: i32, value: Option<&AttributeValue>) -> Code {
    call(|| {
        let (value, mut state) = (*super::given(value)?, state());
        let stream = state.context.streams.get(stream)?;
        if attribute == PRIORITY_ATTRIBUTE {
            stream.priority = value[0].clamp(GREATEST_PRIORITY, 0);
        }
        stream.attributes.insert(attribute, value);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamGetAttribute(stream: Stream, attribute: i32, out: Out<AttributeValue>) -> Code {
    call(|| {
        let mut state = state();
        let stream = state.context.streams.get(stream)?;
        let mut value = stream.attributes.get(&attribute).copied().unwrap_or_default();
        if attribute == PRIORITY_ATTRIBUTE {
            value[0] = stream.priority;
        }
        put(out, value)
    })
}
