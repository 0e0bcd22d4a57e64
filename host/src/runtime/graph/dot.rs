//! A graph as a Graphviz file.

use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;

use super::Action;
use crate::runtime::{Code, Context, Handle, Result, Work, call, given, require, state};

/// # Safety
/// `path` must be a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn cudaGraphDebugDotPrint(graph: Handle, path: *const c_char, _detail: u32) -> Code {
    call(|| {
        require(!path.is_null())?;
        let text = format!("digraph dot {{\n{}}}\n", state().context.cluster(graph)?);
        // SAFETY: the caller promises it.
        let path = OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes());
        std::fs::write(path, text).map_err(|_| Code::OPERATING_SYSTEM)
    })
}

impl Context {
    fn cluster(&self, handle: Handle) -> Result<String> {
        let graph = given(self.graphs.0.get(&handle))?;
        let mut text = format!("subgraph cluster_{0} {{\nlabel=\"graph {0}\";\n", handle.0);
        for (handle, node) in &graph.0 {
            text += &format!("node_{} [shape=box label={:?}];\n", handle.0, label(&node.action));
            if let Action::Child(child) = node.action {
                text += &self.cluster(child)?;
            }
        }
        text.extend(graph.edges().map(|(from, to)| format!("node_{} -> node_{};\n", from.0, to.0)));
        Ok(text + "}\n")
    }
}

fn label(action: &Action) -> String {
    match action {
        Action::Work(Work::Kernel(launch)) => {
            format!("{}<<<{}, {}>>>", launch.kernel.name(), launch.config.grid, launch.config.block)
        }
        Action::Work(Work::Copy(transfer)) => format!("copy {} bytes", transfer.extent.count()),
        Action::Work(Work::Fill(fill)) => format!("fill {} bytes", fill.extent.count()),
        Action::Work(Work::Allocate(lease)) => format!("allocate {} bytes", lease.size),
        Action::Work(Work::Free(_)) => "free".into(),
        Action::Work(Work::Host(_)) => "host function".into(),
        Action::Work(Work::Library(_)) => "library call".into(),
        Action::Work(Work::Nothing | Work::Record(_)) => "empty".into(),
        Action::Child(child) => format!("graph {}", child.0),
        Action::Record(event) => format!("record event {}", event.0),
        Action::Wait(event) => format!("wait for event {}", event.0),
    }
}
