//! Events. Recording one marks a point in a stream; waiting for it means waiting for its latest such point.

use super::graph::{Action, CapturePoint};
use super::queue::{self, OpId};
use super::stream::{after_waiting, poll};
use super::work::Moment;
use super::{Code, Context, Handle, Out, Result, Stream, Work, call, put, require, state, unsupported};

const DISABLE_TIMING: u32 = 2;
const INTERPROCESS: u32 = 4;
/// In a captured stream, the record or wait becomes a node rather than a dependency.
const EXTERNAL: u32 = 1;

pub(super) struct Event {
    is_timed: bool,
    mark: Mark,
}

#[derive(Clone)]
enum Mark {
    Unrecorded,
    Queued(OpId, Moment),
    Captured(CapturePoint),
}

impl Event {
    /// Moves the event to the operation that `queue` makes of the work that it is given.
    pub fn record(&mut self, queue: impl FnOnce(Work) -> OpId) -> OpId {
        let moment = Moment::default();
        let id = queue(Work::Record(moment.clone()));
        self.mark = Mark::Queued(id, moment);
        id
    }

    pub fn operation(&self) -> Option<OpId> {
        if let Mark::Queued(id, _) = self.mark { Some(id) } else { None }
    }
}

impl Context {
    /// The event, for a use that makes no sense if it only marks a place in a graph.
    fn uncaptured_event(&mut self, event: Handle) -> Result<&mut Event> {
        if let Mark::Captured(point) = self.events.get(event)?.mark.clone() {
            return Err(self.spoil_capture(
                point.graph,
                Code::CAPTURED_EVENT,
                "the host's use of a captured event",
            ));
        }
        self.events.get(event)
    }
}

#[unsafe(no_mangle)]
extern "C" fn cudaEventCreate(event: Out<Handle>) -> Code {
    cudaEventCreateWithFlags(event, 0)
}

#[unsafe(no_mangle)]
extern "C" fn cudaEventCreateWithFlags(event: Out<Handle>, flags: u32) -> Code {
    call(|| {
        require(flags < 2 * INTERPROCESS)?;
        if flags & INTERPROCESS != 0 {
            return Err(unsupported("`cudaEventInterprocess`", "each process has a virtual GPU of its own"));
        }
        state()
            .context
            .events
            .create(event, Event { is_timed: flags & DISABLE_TIMING == 0, mark: Mark::Unrecorded })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaEventDestroy(event: Handle) -> Code {
    call(|| state().context.events.remove(event).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn cudaEventRecord(event: Handle, stream: Stream) -> Code {
    cudaEventRecordWithFlags(event, stream, 0)
}

#[unsafe(no_mangle)]
extern "C" fn cudaEventRecordWithFlags(event: Handle, stream: Stream, flags: u32) -> Code {
    call(|| {
        let mut state = state();
        let stream = state.context.streams.resolve(stream)?;
        state.context.events.get(event)?;
        let mark = match (state.context.is_capturing(stream)?, flags) {
            (false, 0) => {
                let moment = Moment::default();
                Mark::Queued(state.append(stream, &[], Work::Record(moment.clone())), moment)
            }
            (true, 0) => Mark::Captured(state.context.captures.point(stream)),
            (true, EXTERNAL) => return state.context.capture(stream, Action::Record(event)),
            (false, EXTERNAL) => return Err(Code::ILLEGAL_STATE),
            _ => return Err(Code::INVALID_VALUE),
        };
        state.context.events.get(event)?.mark = mark;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamWaitEvent(stream: Stream, event: Handle, flags: u32) -> Code {
    call(|| {
        require(flags <= EXTERNAL)?;
        let mut state = state();
        let stream = state.context.streams.resolve(stream)?;
        let mark = state.context.events.get(event)?.mark.clone();
        match (mark, state.context.is_capturing(stream)?) {
            (_, true) if flags == EXTERNAL => state.context.capture(stream, Action::Wait(event)),
            (Mark::Unrecorded, _) => Ok(()),
            (Mark::Captured(point), _) => state.context.join_capture(stream, point),
            (Mark::Queued(..), true) => {
                let graph = state.context.captures.point(stream).graph;
                let deed = "waiting for an event from outside the capture";
                Err(state.context.spoil_capture(graph, Code::CAPTURE_ISOLATION, deed))
            }
            (Mark::Queued(id, _), false) => {
                state.append(stream, &[id], Work::Nothing);
                Ok(())
            }
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaEventQuery(event: Handle) -> Code {
    call(|| {
        let mut state = state();
        let operation = state.context.uncaptured_event(event)?.operation();
        drop(state);
        poll(operation.as_slice())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaEventSynchronize(event: Handle) -> Code {
    call(|| {
        let mut state = state();
        let operation = state.context.uncaptured_event(event)?.operation();
        queue::wait_for(state, operation.as_slice());
        after_waiting()
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaEventElapsedTime(milliseconds: Out<f32>, start: Handle, end: Handle) -> Code {
    call(|| {
        let moment_of = |event| match state().context.uncaptured_event(event)? {
            Event { is_timed: true, mark: Mark::Queued(_, moment) } => Ok(moment.get().copied()),
            _ => Err(Code::INVALID_RESOURCE_HANDLE),
        };
        let (Some(start), Some(end)) = (moment_of(start)?, moment_of(end)?) else {
            let message =
                "there is no elapsed time yet, because the device has not reached both events".into();
            let help = "call `cudaEventSynchronize` on the later event first";
            return Err(super::warn(Code::NOT_READY, "bad-call", message, help));
        };
        put(milliseconds, ((end - start) / 1e6) as f32)
    })
}
