//! Stream capture: work that is issued to a stream becomes a node, after the nodes that the stream has got to.
//!
//! Another stream joins a capture by waiting for an event that was recorded in it, and must be waited for in turn
//! before the capture ends. Anything that would need the captured work to have run *spoils* the capture.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::thread::{self, ThreadId};

use super::{Action, Graph, read_handles};
use crate::runtime::stream::LEGACY;
use crate::runtime::{
    Code, Context, Handle, Out, Result, Stream, call, given, put, put_if_wanted, require, state, warn,
};

// `cudaStreamCaptureMode`: whose captures a call like `cudaMalloc` spoils.
const GLOBAL: i32 = 0;
const RELAXED: i32 = 2;

#[derive(Default)]
pub(crate) struct Captures {
    /// By the graph that each is building.
    active: BTreeMap<Handle, Capture>,
    streams: BTreeMap<Stream, CapturePoint>,
}

struct Capture {
    origin: Stream,
    mode: i32,
    thread: ThreadId,
    is_spoilt: bool,
}

/// How far a stream has got in a graph.
#[derive(Clone)]
pub(crate) struct CapturePoint {
    pub graph: Handle,
    nodes: Vec<Handle>,
}

thread_local! {
    static THIS_THREADS_MODE: Cell<i32> = const { Cell::new(GLOBAL) };
}

impl Captures {
    /// Of a stream that is being captured.
    pub fn point(&self, stream: Stream) -> CapturePoint {
        self.streams[&stream].clone()
    }

    /// `cudaStreamCaptureStatus`: none, active or invalidated.
    fn status(&self, stream: Stream) -> i32 {
        self.streams.get(&stream).map_or(0, |point| 1 + i32::from(self.active[&point.graph].is_spoilt))
    }

    /// Ends a capture, and gives the last nodes of all its streams.
    fn end(&mut self, graph: Handle) -> Vec<Handle> {
        self.active.remove(&graph);
        self.streams
            .extract_if(.., |_, point| point.graph == graph)
            .flat_map(|(_, point)| point.nodes)
            .collect()
    }
}

impl CapturePoint {
    fn add(&mut self, nodes: Vec<Handle>) {
        self.nodes.extend(nodes);
        self.nodes.sort_unstable();
        self.nodes.dedup();
    }
}

impl Context {
    /// Does work for this resolved stream go to a graph? Fails if the stream can take none at all.
    pub(crate) fn is_capturing(&mut self, stream: Stream) -> Result<bool> {
        if stream == LEGACY
            && let Some((_, point)) =
                self.captures.streams.iter().find(|(other, _)| self.streams.is_blocking(**other))
        {
            return Err(self.spoil_capture(point.graph, Code::CAPTURE_IMPLICIT, "using the default stream"));
        }
        match self.captures.status(stream) {
            2 => Err(Code::CAPTURE_INVALIDATED),
            status => Ok(status == 1),
        }
    }

    /// The same for a stream as the program names it.
    pub(crate) fn will_capture(&mut self, stream: Stream) -> Result<bool> {
        let stream = self.streams.resolve(stream)?;
        self.is_capturing(stream)
    }

    pub(crate) fn capture(&mut self, stream: Stream, action: Action) -> Result {
        let CapturePoint { graph, nodes } = self.captures.point(stream);
        let node = self.graph(graph)?.add(action, nodes)?;
        self.captures.streams.insert(stream, CapturePoint { graph, nodes: vec![node] });
        Ok(())
    }

    /// Makes a stream wait for a point in a capture, which it thereby joins.
    pub(crate) fn join_capture(&mut self, stream: Stream, point: CapturePoint) -> Result {
        require(self.captures.active.contains_key(&point.graph))?;
        if stream == LEGACY {
            return Err(self.spoil_capture(point.graph, Code::CAPTURE_IMPLICIT, "using the default stream"));
        }
        let own = self.captures.streams.entry(stream).or_insert_with(|| point.clone());
        if own.graph != point.graph {
            let graph = own.graph;
            return Err(self.spoil_capture(
                graph,
                Code::CAPTURE_MERGE,
                "waiting for an event of another capture",
            ));
        }
        own.add(point.nodes);
        Ok(())
    }

    /// Resolves a stream for a `deed` that cannot be captured.
    pub(crate) fn forbid_capture_of(&mut self, stream: Stream, deed: &str) -> Result<Stream> {
        let stream = self.streams.resolve(stream)?;
        if self.is_capturing(stream)? {
            return Err(self.spoil_capture(
                self.captures.point(stream).graph,
                Code::CAPTURE_UNSUPPORTED,
                deed,
            ));
        }
        Ok(stream)
    }

    /// For a `deed` that happens now, though the program may well expect it to be part of the graph.
    pub(crate) fn forbid_any_capture(&mut self, deed: &str) -> Result {
        let own_mode = THIS_THREADS_MODE.get();
        let is_affected = |capture: &Capture| match capture.thread == thread::current().id() {
            true => capture.mode != RELAXED && own_mode != RELAXED,
            false => capture.mode == GLOBAL && own_mode == GLOBAL,
        };
        match self.captures.active.iter().find(|(_, capture)| is_affected(capture)) {
            Some((&graph, _)) => Err(self.spoil_capture(graph, Code::CAPTURE_UNSUPPORTED, deed)),
            None => Ok(()),
        }
    }

    pub(crate) fn spoil_capture(&mut self, graph: Handle, code: Code, deed: &str) -> Code {
        let Some(capture) = self.captures.active.get_mut(&graph) else { return code };
        capture.is_spoilt = true;
        let message =
            format!("{deed} is not allowed while a stream is being captured, so the capture has failed");
        warn(
            code,
            "bad-capture",
            message,
            "between beginning and ending a capture, use only `Async` calls and launches on its streams",
        )
    }

    /// The stream has been destroyed, and so has a capture that began on it.
    pub(crate) fn abandon_capture(&mut self, stream: Stream) {
        if let Some((&graph, _)) = self.captures.active.iter().find(|(_, capture)| capture.origin == stream) {
            self.captures.end(graph);
            self.destroy_graph(graph);
        }
    }

    fn begin_capture(&mut self, stream: Stream, point: CapturePoint, mode: i32) -> Result {
        require((GLOBAL..=RELAXED).contains(&mode))?;
        let origin = self.streams.resolve(stream)?;
        if origin == LEGACY {
            let message = "the default stream cannot be captured".into();
            return Err(warn(
                Code::CAPTURE_UNSUPPORTED,
                "bad-capture",
                message,
                "make one with `cudaStreamCreate`",
            ));
        } else if self.captures.streams.contains_key(&origin)
            || self.captures.active.contains_key(&point.graph)
        {
            return Err(Code::ILLEGAL_STATE);
        }
        self.captures
            .active
            .insert(point.graph, Capture { origin, mode, thread: thread::current().id(), is_spoilt: false });
        self.captures.streams.insert(origin, point);
        Ok(())
    }

    fn end_capture(&mut self, stream: Stream) -> Result<Handle> {
        let stream = self.streams.resolve(stream)?;
        let CapturePoint { graph, nodes } =
            self.captures.streams.get(&stream).ok_or(Code::ILLEGAL_STATE)?.clone();
        let Capture { origin, mode, thread, is_spoilt } = self.captures.active[&graph];
        if origin != stream {
            return Err(self.spoil_capture(graph, Code::CAPTURE_UNMATCHED, "ending on another stream"));
        } else if mode != RELAXED && thread != thread::current().id() {
            return Err(Code::CAPTURE_WRONG_THREAD);
        }
        let ends = self.captures.end(graph);
        let joined = self.graph(graph)?.with_ancestors(nodes);
        if !is_spoilt && ends.iter().all(|node| joined.contains(node)) {
            return Ok(graph);
        }
        self.destroy_graph(graph);
        if is_spoilt {
            return Err(Code::CAPTURE_INVALIDATED);
        }
        let message = "the capture has failed, because a stream that forked from it was never joined".into();
        let help = "record an event at the end of that stream, and make the first stream wait for it";
        Err(warn(Code::CAPTURE_UNJOINED, "bad-capture", message, help))
    }
}

impl Graph {
    fn with_ancestors(&self, mut unvisited: Vec<Handle>) -> BTreeSet<Handle> {
        let mut found = BTreeSet::new();
        while let Some(node) = unvisited.pop() {
            if found.insert(node) {
                unvisited.extend(self.0.get(&node).iter().flat_map(|node| &node.after));
            }
        }
        found
    }
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamBeginCapture(stream: Stream, mode: i32) -> Code {
    call(|| {
        let context = &mut state().context;
        let graph = context.graphs.add(Graph::default());
        let point = CapturePoint { graph, nodes: Vec::new() };
        context.begin_capture(stream, point, mode).inspect_err(|_| context.destroy_graph(graph))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaStreamBeginCaptureToGraph(
    stream: Stream,
    graph: Handle,
    after: *const Handle,
    edge_data: usize,
    count: usize,
    mode: i32,
) -> Code {
    call(|| {
        require(edge_data == 0)?;
        let context = &mut state().context;
        context.graph(graph)?;
        // SAFETY: the caller promises the count.
        let nodes = unsafe { read_handles(after, count) }?;
        context.begin_capture(stream, CapturePoint { graph, nodes }, mode)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamEndCapture(stream: Stream, graph: Out<Handle>) -> Code {
    call(|| {
        let ended = state().context.end_capture(stream);
        put_if_wanted(graph, ended.unwrap_or_default());
        ended.map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamIsCapturing(stream: Stream, status: Out<i32>) -> Code {
    cudaStreamGetCaptureInfo(stream, status, None, None, None, None)
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamGetCaptureInfo(
    stream: Stream,
    status: Out<i32>,
    id: Out<Handle>,
    graph: Out<Handle>,
    after: Out<*const Handle>,
    count: Out<usize>,
) -> Code {
    call(|| {
        let context = &mut state().context;
        let stream = context.streams.resolve(stream)?;
        if let Some(point) = context.captures.streams.get(&stream) {
            put_if_wanted(id, point.graph);
            put_if_wanted(graph, point.graph);
            put_if_wanted(after, point.nodes.as_ptr());
            put_if_wanted(count, point.nodes.len());
        }
        put(status, context.captures.status(stream))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaStreamUpdateCaptureDependencies(
    stream: Stream,
    after: *const Handle,
    count: usize,
    replace: u32,
) -> Code {
    call(|| {
        // SAFETY: the caller promises the count.
        let (nodes, context) = (unsafe { read_handles(after, count) }?, &mut state().context);
        let stream = context.streams.resolve(stream)?;
        let point = context.captures.streams.get_mut(&stream).ok_or(Code::ILLEGAL_STATE)?;
        if replace != 0 {
            point.nodes.clear();
        }
        point.add(nodes);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaThreadExchangeStreamCaptureMode(mode: Option<&mut i32>) -> Code {
    call(|| given(mode).map(|mode| *mode = THIS_THREADS_MODE.replace(*mode)))
}
