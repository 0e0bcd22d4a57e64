//! Graphs: work that is described once and launched many times.
//!
//! A [`Graph`] is built node by node ([`nodes`]) or by [`capture`] of streams. Instantiating it takes a snapshot,
//! the [`Executable`], and launching that puts every node in the queue with its edges as dependencies.
//! This file has the graph as a whole, and its edges.

mod capture;
mod dot;
mod executable;
mod nodes;
mod parameters;

use std::collections::BTreeMap;

pub(super) use self::capture::{CapturePoint, Captures};
pub(super) use self::executable::Executable;
use super::{Address, Code, Context, Handle, Out, Result, Work, call, given, put, require, state};

/// The nodes, in the order in which they were made.
#[derive(Clone, Default)]
pub(super) struct Graph(BTreeMap<Handle, Node>);

#[derive(Clone)]
struct Node {
    action: Action,
    after: Vec<Handle>,
    /// The node that this is a clone of.
    original: Handle,
    /// What `cudaGraphKernelNodeGetParams` hands out: a pointer to each of a kernel's arguments.
    argument_pointers: Vec<Address>,
}

#[derive(Clone)]
pub(super) enum Action {
    Work(Work),
    /// A graph that belongs to the node.
    Child(Handle),
    Record(Handle),
    Wait(Handle),
}

impl Action {
    /// `cudaGraphNodeType`.
    fn node_type(&self) -> i32 {
        match self {
            // A library call stands for the kernels that NVIDIA's would launch.
            Action::Work(Work::Kernel(_) | Work::Library(_)) => 0,
            Action::Work(Work::Copy(_)) => 1,
            Action::Work(Work::Fill(_)) => 2,
            Action::Work(Work::Host(_)) => 3,
            Action::Child(_) => 4,
            Action::Work(Work::Nothing | Work::Record(_)) => 5,
            Action::Wait(_) => 6,
            Action::Record(_) => 7,
            Action::Work(Work::Allocate(_)) => 10,
            Action::Work(Work::Free(_)) => 11,
        }
    }
}

impl Graph {
    fn add(&mut self, action: Action, after: Vec<Handle>) -> Result<Handle> {
        require(after.iter().all(|node| self.0.contains_key(node)))?;
        let handle = Handle::new();
        self.0.insert(handle, Node { action, after, original: Handle::NULL, argument_pointers: Vec::new() });
        Ok(handle)
    }

    fn edges(&self) -> impl Iterator<Item = (Handle, Handle)> {
        self.0.iter().flat_map(|(&to, node)| node.after.iter().map(move |&from| (from, to)))
    }
}

impl Context {
    fn graph(&mut self, graph: Handle) -> Result<&mut Graph> {
        given(self.graphs.0.get_mut(&graph))
    }

    fn graph_with(&mut self, node: Handle) -> Result<&mut Graph> {
        given(self.graphs.0.values_mut().rfind(|graph| graph.0.contains_key(&node)))
    }

    fn node(&mut self, node: Handle) -> Result<&mut Node> {
        given(self.graph_with(node)?.0.get_mut(&node))
    }

    fn clone_graph(&mut self, graph: Handle) -> Result<Handle> {
        let Graph(nodes) = self.graph(graph)?.clone();
        let twins: BTreeMap<_, _> = nodes.keys().map(|&node| (node, Handle::new())).collect();
        let mut clone = Graph::default();
        for (original, mut node) in nodes {
            if let Action::Child(child) = &mut node.action {
                *child = self.clone_graph(*child)?;
            }
            node.after.iter_mut().for_each(|earlier| *earlier = twins[earlier]);
            clone.0.insert(twins[&original], Node { original, ..node });
        }
        Ok(self.graphs.add(clone))
    }

    fn destroy_graph(&mut self, graph: Handle) {
        for node in self.graphs.remove(graph).unwrap_or_default().0.into_values() {
            if let Action::Child(child) = node.action {
                self.destroy_graph(child);
            }
        }
    }
}

/// An array of handles from the program.
///
/// # Safety
/// There must be `count` of them. The same goes for every function here that takes an array.
unsafe fn read_handles(handles: *const Handle, count: usize) -> Result<Vec<Handle>> {
    require(count == 0 || !handles.is_null())?;
    // SAFETY: the caller promises it.
    Ok((0..count).map(|index| unsafe { handles.add(index).read() }).collect())
}

/// Answers in CUDA's way: with only the count if `array` is null, and otherwise with as many as fit.
///
/// # Safety
/// `array` must be null, or have room for `count` handles.
unsafe fn write_handles(
    array: *mut Handle,
    count: Option<&mut usize>,
    handles: impl Iterator<Item = Handle>,
) -> Result {
    let (count, handles) = (given(count)?, handles.collect::<Vec<_>>());
    if array.is_null() {
        *count = handles.len();
    } else {
        for index in 0..*count {
            // SAFETY: the caller promises the room.
            unsafe { array.add(index).write(handles.get(index).copied().unwrap_or_default()) };
        }
        *count = handles.len().min(*count);
    }
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphCreate(graph: Out<Handle>, flags: u32) -> Code {
    call(|| require(flags == 0).and_then(|()| state().context.graphs.create(graph, Graph::default())))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphDestroy(graph: Handle) -> Code {
    call(|| {
        let context = &mut state().context;
        context.graph(graph)?;
        context.destroy_graph(graph);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphClone(clone: Out<Handle>, graph: Handle) -> Code {
    call(|| put(clone, state().context.clone_graph(graph)?))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphNodeFindInClone(twin: Out<Handle>, original: Handle, clone: Handle) -> Code {
    call(|| {
        put(
            twin,
            *given(state().context.graph(clone)?.0.iter().find(|(_, node)| node.original == original))?.0,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphNodeGetType(node: Handle, node_type: Out<i32>) -> Code {
    call(|| put(node_type, state().context.node(node)?.action.node_type()))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphDestroyNode(node: Handle) -> Code {
    call(|| {
        let context = &mut state().context;
        let Graph(nodes) = context.graph_with(node)?;
        nodes.values_mut().for_each(|other| other.after.retain(|&earlier| earlier != node));
        if let Some(Node { action: Action::Child(child), .. }) = nodes.remove(&node) {
            context.destroy_graph(child);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaGraphGetNodes(graph: Handle, nodes: *mut Handle, count: Option<&mut usize>) -> Code {
    // SAFETY: the caller promises the room.
    call(|| unsafe { write_handles(nodes, count, state().context.graph(graph)?.0.keys().copied()) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaGraphGetRootNodes(
    graph: Handle,
    nodes: *mut Handle,
    count: Option<&mut usize>,
) -> Code {
    call(|| {
        let mut state = state();
        let roots = state.context.graph(graph)?.0.iter().filter(|(_, node)| node.after.is_empty());
        // SAFETY: the caller promises the room.
        unsafe { write_handles(nodes, count, roots.map(|(&root, _)| root)) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaGraphGetEdges(
    graph: Handle,
    from: *mut Handle,
    to: *mut Handle,
    count: Option<&mut usize>,
) -> Code {
    call(|| {
        let mut state = state();
        let (graph, mut room) = (state.context.graph(graph)?, count.as_deref().copied());
        // SAFETY: the caller promises the room in both.
        unsafe {
            write_handles(from, room.as_mut(), graph.edges().map(|(from, _)| from))?;
            write_handles(to, count, graph.edges().map(|(_, to)| to))
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaGraphNodeGetDependencies(
    node: Handle,
    nodes: *mut Handle,
    count: Option<&mut usize>,
) -> Code {
    // SAFETY: the caller promises the room.
    call(|| unsafe { write_handles(nodes, count, state().context.node(node)?.after.iter().copied()) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaGraphNodeGetDependentNodes(
    node: Handle,
    nodes: *mut Handle,
    count: Option<&mut usize>,
) -> Code {
    call(|| {
        let mut state = state();
        let edges = state.context.graph_with(node)?.edges();
        // SAFETY: the caller promises the room.
        unsafe { write_handles(nodes, count, edges.filter_map(|(from, to)| (from == node).then_some(to))) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaGraphAddDependencies(
    graph: Handle,
    from: *const Handle,
    to: *const Handle,
    count: usize,
) -> Code {
    // SAFETY: the caller promises the count.
    call(|| unsafe { set_edges(graph, read_handles(from, count)?, read_handles(to, count)?, true) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaGraphRemoveDependencies(
    graph: Handle,
    from: *const Handle,
    to: *const Handle,
    count: usize,
) -> Code {
    // SAFETY: the caller promises the count.
    call(|| unsafe { set_edges(graph, read_handles(from, count)?, read_handles(to, count)?, false) })
}

/// Adding an edge twice is an error, as is removing one that is not there. A cycle is found at instantiation.
fn set_edges(graph: Handle, from: Vec<Handle>, to: Vec<Handle>, present: bool) -> Result {
    let mut state = state();
    let Graph(nodes) = state.context.graph(graph)?;
    for (from, to) in from.into_iter().zip(to) {
        require(from != to && nodes.contains_key(&from))?;
        let after = &mut given(nodes.get_mut(&to))?.after;
        require(after.contains(&from) != present)?;
        if present { after.push(from) } else { after.retain(|&earlier| earlier != from) }
    }
    Ok(())
}
