//! Rids a kernel of recursion, so that all its calls can be inlined.
//!
//! Much recursion never happens: a list's virtual `hit` calls `hit` on its elements, which could be lists but are
//! spheres. So the first levels become plain copies, which cost nothing once inlined. Only calls below those go to
//! a [`machine`]: a loop that keeps its own stack in local memory.
//!
//! ```text
//! kernel ─► hit (copy) ─► hit (copy) ─► machine for hit
//! ```

mod machine;

use minicuda_compiler::entity::{Entity, Table};
use minicuda_compiler::ir::{FuncId, Function, GlobalId, Module, Op, Operand, Slot};
use minicuda_compiler::passes::{self, InlineError};
use rustc_hash::FxHashMap;

use self::machine::Frames;

/// How often one function may be copied along a chain of calls.
const COPIES_IN_A_CHAIN: usize = 2;
/// Recursive functions are copied only up to this many instructions in all.
const COPY_BUDGET: usize = 3000;
/// The functions that lead to them are copied for each chain of calls, and there may be exponentially many.
const MOST_COPIED: usize = 400_000;
const LONGEST_CHAIN: usize = 256;

/// The kernel with every call inlined. It fails if a recursive function has a barrier or a warp operation, whose
/// threads the machine might not bring there together.
pub fn flatten(module: &Module, kernel: FuncId) -> Result<Function, InlineError> {
    match passes::inline_calls(module, kernel) {
        Err(InlineError::Recursive(_)) => {}
        flat => return flat,
    }
    let graph = CallGraph::new(module, kernel);
    let synchronizes = |&id: &FuncId| {
        module.functions[id].insts().any(|inst| inst.op.is_barrier() || inst.op.is_collective())
    };
    let recursive: Vec<FuncId> = module.functions.keys().filter(|&id| graph.is_recursive(id)).collect();
    if let Some(&id) = recursive.iter().find(|&&id| graph.reached[id].iter().any(synchronizes)) {
        return Err(InlineError::Recursive(id));
    }
    let members = recursive.iter().flat_map(|&id| graph.open_callees(id));
    // Until the kernel has a slot for it, the stack goes by the name of a global that does not exist.
    let stack = Operand::Global(GlobalId::new(module.globals.len()));
    let frames = Frames::new(module, members, stack);

    let mut copier =
        Copier { module: module.clone(), graph, frames, machines: Default::default(), spent: 0, copied: 0 };
    let root = copier.copy(kernel, &mut Vec::new())?;
    let mut func = passes::inline_calls(&copier.module, root)?;
    let slot = Slot { name: "stack".into(), size: copier.frames.stack_bytes(), align: 16, loc: func.loc };
    let slot = Operand::Slot(func.slots.push(slot));
    func.operands_mut().filter(|operand| **operand == stack).for_each(|operand| *operand = slot);
    Ok(func)
}

struct CallGraph {
    /// For each function that the kernel uses, those that it calls, directly or not.
    reached: Table<FuncId, Vec<FuncId>>,
}

impl CallGraph {
    fn new(module: &Module, kernel: FuncId) -> Self {
        let mut reached = Table::filled(module.functions.len(), Vec::new());
        for id in passes::callees_first(module, [kernel]) {
            reached[id] = passes::callees_first(module, module.functions[id].callees());
        }
        Self { reached }
    }

    fn is_recursive(&self, id: FuncId) -> bool {
        self.reached[id].contains(&id)
    }

    /// A function is *open* if a call to it can lead to recursion.
    fn is_open(&self, id: FuncId) -> bool {
        self.reached[id].iter().any(|&callee| self.is_recursive(callee))
    }

    fn open_callees(&self, id: FuncId) -> impl Iterator<Item = FuncId> {
        self.reached[id].iter().copied().filter(|&callee| self.is_open(callee))
    }
}

/// Adds copies and machines to a module, until the kernel's copy reaches no cycle.
struct Copier {
    module: Module,
    graph: CallGraph,
    frames: Frames,
    machines: FxHashMap<FuncId, FuncId>,
    /// The instructions copied from recursive functions, and from all.
    spent: usize,
    copied: usize,
}

impl Copier {
    /// `chain` holds the functions whose calls led here.
    fn copy(&mut self, id: FuncId, chain: &mut Vec<FuncId>) -> Result<FuncId, InlineError> {
        let mut func = self.module.functions[id].clone();
        self.copied += func.insts().count() + func.blocks.len();
        if self.copied > MOST_COPIED || chain.len() > LONGEST_CHAIN {
            return Err(InlineError::TooLarge);
        }
        chain.push(id);
        for inst in func.blocks.values_mut().flat_map(|block| &mut block.insts) {
            if let Op::Call(callee) = &mut inst.op
                && self.graph.is_open(*callee)
            {
                *callee = self.stand_in(*callee, chain)?;
            }
        }
        chain.pop();
        Ok(self.module.functions.push(func))
    }

    fn stand_in(&mut self, id: FuncId, chain: &mut Vec<FuncId>) -> Result<FuncId, InlineError> {
        if !self.graph.is_recursive(id) {
            return self.copy(id, chain);
        }
        self.spent += self.module.functions[id].insts().count();
        if self.spent <= COPY_BUDGET
            && chain.iter().filter(|&&caller| caller == id).count() < COPIES_IN_A_CHAIN
        {
            return self.copy(id, chain);
        }
        let Self { module, graph, frames, machines, .. } = self;
        Ok(*machines.entry(id).or_insert_with(|| frames.machine(module, id, graph.open_callees(id))))
    }
}
