//! Turns a kernel into the simple, launch-specific function that the rest of the JIT expects.
//!
//! Afterwards it has no calls, copies or irreducible loops; what its version assumes and the addresses of
//! variables are constants; and the optimiser has had a second look with that knowledge.

use minicuda_compiler::analysis::Flow;
use minicuda_compiler::ir::{Function, Inst, Op, Operand, Special, Type};
use minicuda_compiler::passes::{self, InlineError, Pass};
use rustc_hash::FxHashMap;

use super::copies::expand_copies;
use super::decline::Declined;
use super::induction::separate_counters;
use super::invariant_loads::hoist_invariant_loads;
use super::joins::separate_joins;
use super::recursion;
use super::regions::make_reducible;
use super::versions::Variant;
use super::windows::separate_windows;
use crate::launch::Launch;
use crate::memory::address::LOCAL_BASE;
use crate::program::FrameLayout;

pub struct Prepared {
    pub func: Function,
    /// The size of each thread's local memory.
    pub local_bytes: u32,
}

pub fn prepare(launch: &Launch, variant: &Variant) -> Result<Prepared, Declined> {
    let mut func =
        recursion::flatten(launch.module, launch.kernel.id).map_err(|error| declined(error, launch))?;
    substitute_assumptions(&mut func, variant, launch.profile.warp_size);
    optimize(&mut func);
    hoist_invariant_loads(&mut func);
    passes::infer_spaces(&mut func, &launch.module.globals);
    expand_copies(&mut func);
    separate_windows(&mut func, &launch.module.globals);
    let local_bytes = substitute_addresses(&mut func, launch)?;
    make_reducible(&mut func);
    separate_joins(&mut func);
    let flow = Flow::new(&func);
    separate_counters(&mut func, &flow);
    Ok(Prepared { func, local_bytes })
}

fn optimize(func: &mut Function) {
    func.remove_unreachable_blocks();
    passes::repeat(|pass| {
        if pass == Pass::Fold { passes::fold_keeping_divisions(func) } else { pass.run_alone(func) }
    });
}

fn declined(error: InlineError, launch: &Launch) -> Declined {
    match error {
        InlineError::Recursive(id) => {
            let func = &launch.module.functions[id];
            Declined::new(
                func.loc,
                format!("`{}` is recursive, and has a barrier or a warp operation", func.source_name()),
            )
        }
        InlineError::TooLarge => Declined::new(launch.func.loc, "it is too large with its calls inlined"),
    }
}

fn substitute_assumptions(func: &mut Function, variant: &Variant, warp_size: u32) {
    let grid_size = |axis| variant.grid.map(|grid| grid.along(axis));
    let known = |inst: &Inst| {
        let value = match inst.op {
            Op::Special(Special::BlockDim(axis)) => variant.block_size(axis)?,
            Op::Special(Special::GridDim(axis)) => grid_size(axis)?,
            Op::Special(Special::ThreadIdx(axis)) if variant.block_size(axis) == Some(1) => 0,
            Op::Special(Special::BlockIdx(axis)) if grid_size(axis) == Some(1) => 0,
            Op::Special(Special::WarpSize) => warp_size,
            _ => return None,
        };
        Some((inst.results[0], Operand::i32(value as i32)))
    };
    let arguments = func.params.iter().zip(&variant.arguments);
    let arguments = arguments.filter_map(|(param, &value)| Some((param.value, value?)));
    let constants: FxHashMap<_, _> = func.insts().filter_map(known).chain(arguments).collect();
    func.substitute(&constants);
    for block in func.blocks.values_mut() {
        block.insts.retain(|inst| !inst.results.iter().any(|result| constants.contains_key(result)));
    }
}

/// Gives the size of the local variables.
fn substitute_addresses(func: &mut Function, launch: &Launch) -> Result<u32, Declined> {
    let frame = FrameLayout::of(func);
    if frame.size > launch.profile.local_memory_per_thread.into() {
        return Err(Declined::new(func.loc, "its inlined functions need too much local memory"));
    }
    for operand in func.operands_mut() {
        match *operand {
            Operand::Global(global) => {
                *operand = Operand::constant(Type::Ptr, launch.kernel.addresses[global])
            }
            Operand::Slot(slot) => *operand = Operand::constant(Type::Ptr, LOCAL_BASE + frame.offsets[slot]),
            _ => {}
        }
    }
    func.slots = Default::default();
    Ok(frame.size as u32)
}
