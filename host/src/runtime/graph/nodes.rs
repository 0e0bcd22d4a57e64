//! Adding nodes to a graph, and reading and changing what they do.

use super::parameters::{FillParameters, HostParameters, KernelParameters, Parameters};
use super::{Action, executable, read_handles};
use crate::runtime::copy::{Direction, Parameters3D, Transfer};
use crate::runtime::memory::Lease;
use crate::runtime::{Address, Code, Handle, Out, Result, Work, call, given, put, require, state};

/// `cudaMemAllocNodeParams`. Its pool and its list of peers mean nothing with one device.
#[repr(C)]
struct AllocationParameters {
    pool_properties: [u64; 11],
    peers: Address,
    peer_count: u64,
    size: u64,
    address: Address,
}

/// Defines `cudaGraphAdd...Node(node, graph, dependencies, count, ...)` from the rest of its parameters and its action.
macro_rules! add_node {
    ($name:ident($($parameter:ident: $type:ty),*) => $action:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(node: Out<Handle>, graph: Handle, after: *const Handle, count: usize, $($parameter: $type),*) -> Code {
            call(|| {
                // SAFETY: the caller promises the count.
                let (after, action) = (unsafe { read_handles(after, count) }?, $action);
                put(node, state().context.graph(graph)?.add(action, after)?)
            })
        }
    };
}

/// Defines the functions that add a node, and that set its parameters in a graph and in an executable.
macro_rules! settable_node {
    ($add:ident, $set:ident, $set_in_executable:ident($($parameter:ident: $type:ty),*) => $action:expr) => {
        add_node!($add($($parameter: $type),*) => $action);

        #[unsafe(no_mangle)]
        extern "C" fn $set(node: Handle, $($parameter: $type),*) -> Code {
            call(|| set_action(node, $action))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $set_in_executable(executable: Handle, node: Handle, $($parameter: $type),*) -> Code {
            call(|| executable::set_action(executable, node, $action))
        }
    };
}

settable_node!(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams,
    cudaGraphExecKernelNodeSetParams(parameters: Option<&KernelParameters>) => given(parameters)?.action()?);
settable_node!(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams,
    cudaGraphExecMemcpyNodeSetParams(parameters: Option<&Parameters3D>) => given(parameters)?.action()?);
settable_node!(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D,
    cudaGraphExecMemcpyNodeSetParams1D(to: Address, from: Address, len: u64, direction: Direction)
        => Action::Work(Work::Copy(Transfer::linear(to, from, len, direction)?)));
settable_node!(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams,
    cudaGraphExecMemsetNodeSetParams(parameters: Option<&FillParameters>) => given(parameters)?.action()?);
settable_node!(cudaGraphAddHostNode, cudaGraphHostNodeSetParams,
    cudaGraphExecHostNodeSetParams(parameters: Option<&HostParameters>) => given(parameters)?.action()?);
settable_node!(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent,
    cudaGraphExecEventRecordNodeSetEvent(event: Handle) => Action::Record(live_event(event)?));
settable_node!(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent,
    cudaGraphExecEventWaitNodeSetEvent(event: Handle) => Action::Wait(live_event(event)?));

add_node!(cudaGraphAddEmptyNode() => Action::Work(Work::Nothing));
add_node!(cudaGraphAddChildGraphNode(child: Handle) => Action::Child(state().context.clone_graph(child)?));
add_node!(cudaGraphAddMemAllocNode(parameters: Option<&mut AllocationParameters>) => allocation(given(parameters)?)?);
add_node!(cudaGraphAddMemFreeNode(address: Address) => free(address)?);

fn live_event(event: Handle) -> Result<Handle> {
    state().context.events.get(event).map(|_| event)
}

fn allocation(parameters: &mut AllocationParameters) -> Result<Action> {
    let lease = Lease::new(parameters.size)?;
    parameters.address = lease.address;
    Ok(Action::Work(Work::Allocate(lease)))
}

fn free(address: Address) -> Result<Action> {
    require(state().context.pools.is_leased(address)).map(|()| Action::Work(Work::Free(address)))
}

fn set_action(node: Handle, action: Action) -> Result {
    let mut state = state();
    let node = state.context.node(node)?;
    require(node.action.node_type() == action.node_type()).map(|()| node.action = action)
}

fn get_parameters<T: Parameters>(node: Handle, parameters: Out<T>) -> Code {
    call(|| put(parameters, given(T::of_node(state().context.node(node)?))?))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphKernelNodeGetParams(node: Handle, parameters: Out<KernelParameters>) -> Code {
    get_parameters(node, parameters)
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphMemcpyNodeGetParams(node: Handle, parameters: Out<Parameters3D>) -> Code {
    get_parameters(node, parameters)
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphMemsetNodeGetParams(node: Handle, parameters: Out<FillParameters>) -> Code {
    get_parameters(node, parameters)
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphHostNodeGetParams(node: Handle, parameters: Out<HostParameters>) -> Code {
    get_parameters(node, parameters)
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphChildGraphNodeGetGraph(node: Handle, graph: Out<Handle>) -> Code {
    call(|| match state().context.node(node)?.action {
        Action::Child(child) => put(graph, child),
        _ => Err(Code::INVALID_VALUE),
    })
}
