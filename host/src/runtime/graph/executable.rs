//! Instantiating, updating and launching graphs.

use std::collections::{BTreeMap, BTreeSet};

use super::{Action, Graph};
use crate::runtime::queue::{self, OpId};
use crate::runtime::timing;
use crate::runtime::{
    Code, Context, Handle, Out, Result, State, Stream, Work, call, given, put, put_if_wanted, require, state,
    unsupported, warn,
};

/// A snapshot of a graph, with its children spliced in, and each step later than those that it comes after.
#[derive(Default)]
pub(crate) struct Executable {
    steps: Vec<Step>,
    /// Launches of one executable never overlap.
    last_launch: OpId,
}

#[derive(Clone)]
struct Step {
    node: Handle,
    /// A child graph's step only marks its end.
    action: Action,
    after: Vec<usize>,
    is_enabled: bool,
}

/// `cudaGraphExecUpdateResultInfo`.
#[repr(C)]
struct UpdateResult {
    result: i32,
    node: Handle,
    from_node: Handle,
}

impl Graph {
    /// The nodes, each after its dependencies and otherwise as they were made.
    fn sorted(&self) -> Result<Vec<Handle>> {
        let mut blockers: BTreeMap<_, _> =
            self.0.iter().map(|(&handle, node)| (handle, node.after.len())).collect();
        let mut dependents = BTreeMap::<_, Vec<_>>::new();
        self.edges().for_each(|(from, to)| dependents.entry(from).or_default().push(to));
        let mut ready: BTreeSet<_> =
            blockers.iter().filter(|(_, count)| **count == 0).map(|(&node, _)| node).collect();
        let mut order = Vec::new();
        while let Some(node) = ready.pop_first() {
            order.push(node);
            for dependent in dependents.remove(&node).unwrap_or_default() {
                if *blockers.entry(dependent).and_modify(|count| *count -= 1).or_default() == 0 {
                    ready.insert(dependent);
                }
            }
        }
        if order.len() < self.0.len() {
            let message = "the graph's dependencies form a cycle".into();
            return Err(warn(
                Code::INVALID_VALUE,
                "bad-call",
                message,
                "an edge goes from the earlier node to the later",
            ));
        }
        Ok(order)
    }
}

impl Context {
    /// Appends a graph's steps, whose roots come after the steps in `before`.
    fn flatten(&self, graph: Handle, before: &[usize], steps: &mut Vec<Step>) -> Result {
        let (graph, mut places) = (given(self.graphs.0.get(&graph))?, BTreeMap::new());
        for handle in graph.sorted()? {
            let node = &graph.0[&handle];
            let mut after: Vec<usize> = node.after.iter().map(|earlier| places[earlier]).collect();
            if after.is_empty() {
                after.extend(before);
            }
            if let Action::Child(child) = node.action {
                let first = steps.len();
                self.flatten(child, &after, steps)?;
                after.extend(first..steps.len());
            }
            after.sort_unstable();
            places.insert(handle, steps.len());
            steps.push(Step { node: handle, action: node.action.clone(), after, is_enabled: true });
        }
        Ok(())
    }

    fn steps_of(&self, graph: Handle) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        self.flatten(graph, &[], &mut steps).map(|()| steps)
    }

    fn executable(&mut self, executable: Handle) -> Result<&mut Executable> {
        given(self.executables.0.get_mut(&executable))
    }

    fn step(&mut self, executable: Handle, node: Handle) -> Result<&mut Step> {
        given(self.executable(executable)?.steps.iter_mut().find(|step| step.node == node))
    }
}

impl State {
    fn launch_graph(&mut self, executable: Handle, stream: Stream) -> Result<OpId> {
        let Executable { steps, last_launch } = self.context.executable(executable)?;
        let (steps, last_launch) = (steps.clone(), *last_launch);
        timing::charge_call();
        let start = self.append(stream, &[last_launch], Work::Nothing);
        let mut operations = Vec::with_capacity(steps.len());
        for step in steps {
            let mut after: Vec<OpId> =
                step.after.iter().map(|&earlier| operations[earlier]).chain([start]).collect();
            let (queue, events) = (&mut self.queue, &mut self.context.events);
            operations.push(match step.action {
                Action::Work(work) if step.is_enabled => queue.push(stream, after, work),
                Action::Work(_) | Action::Child(_) => queue.push(stream, after, Work::Nothing),
                Action::Record(event) => events.get(event)?.record(|work| queue.push(stream, after, work)),
                Action::Wait(event) => {
                    after.extend(events.get(event)?.operation());
                    queue.push(stream, after, Work::Nothing)
                }
            });
        }
        let end = self.append(stream, &operations, Work::Nothing);
        self.context.executable(executable)?.last_launch = end;
        Ok(end)
    }
}

/// Changes what a node does in later launches. It must stay the same type of node.
pub(super) fn set_action(executable: Handle, node: Handle, action: Action) -> Result {
    let mut state = state();
    let step = state.context.step(executable, node)?;
    require(step.action.node_type() == action.node_type()).map(|()| step.action = action)
}

/// The older form, with a log, is in the header.
#[unsafe(no_mangle)]
extern "C" fn cudaGraphInstantiate(executable: Out<Handle>, graph: Handle, flags: u64) -> Code {
    cudaGraphInstantiateWithFlags(executable, graph, flags)
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphInstantiateWithFlags(executable: Out<Handle>, graph: Handle, flags: u64) -> Code {
    const DEVICE_LAUNCH: u64 = 4;
    call(|| {
        require(flags < 16)?;
        if flags & DEVICE_LAUNCH != 0 {
            return Err(unsupported("launching a graph from a kernel", "launch it from the host"));
        }
        let context = &mut state().context;
        let steps = context.steps_of(graph)?;
        context.executables.create(executable, Executable { steps, ..Executable::default() })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphExecDestroy(executable: Handle) -> Code {
    call(|| given(state().context.executables.0.remove(&executable)).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphLaunch(executable: Handle, stream: Stream) -> Code {
    call(|| {
        let mut state = state();
        let stream = state.context.forbid_capture_of(stream, "launching a graph")?;
        let end = state.launch_graph(executable, stream)?;
        queue::keep_short(state, end);
        Ok(())
    })
}

/// A hint that the graph will soon be launched.
#[unsafe(no_mangle)]
extern "C" fn cudaGraphUpload(executable: Handle, stream: Stream) -> Code {
    call(|| {
        let context = &mut state().context;
        context.streams.resolve(stream).and(context.executable(executable)).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphExecUpdate(executable: Handle, graph: Handle, outcome: Out<UpdateResult>) -> Code {
    const TOPOLOGY_CHANGED: i32 = 2;
    const NODE_TYPE_CHANGED: i32 = 3;
    call(|| {
        let context = &mut state().context;
        let (new, old) = (context.steps_of(graph)?, &mut context.executable(executable)?.steps);
        let difference = |(old, new): (&Step, &Step)| match old.after == new.after {
            true => {
                (old.action.node_type() != new.action.node_type()).then_some((NODE_TYPE_CHANGED, new.node))
            }
            false => Some((TOPOLOGY_CHANGED, new.node)),
        };
        let (result, node) = match old.len() == new.len() {
            true => old.iter().zip(&new).find_map(difference).unwrap_or_default(),
            false => (TOPOLOGY_CHANGED, Handle::NULL),
        };
        put_if_wanted(outcome, UpdateResult { result, node, from_node: Handle::NULL });
        if result != 0 {
            return Err(Code::GRAPH_EXEC_UPDATE_FAILURE);
        }
        old.iter_mut().zip(new).for_each(|(old, new)| old.action = new.action);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphNodeSetEnabled(executable: Handle, node: Handle, is_enabled: u32) -> Code {
    call(|| {
        let mut state = state();
        let step = state.context.step(executable, node)?;
        let can_be_disabled =
            matches!(step.action, Action::Work(Work::Kernel(_) | Work::Copy(_) | Work::Fill(_)));
        require(can_be_disabled).map(|()| step.is_enabled = is_enabled != 0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphNodeGetEnabled(executable: Handle, node: Handle, is_enabled: Out<u32>) -> Code {
    call(|| put(is_enabled, state().context.step(executable, node)?.is_enabled.into()))
}
