//! Turns a kernel into the simple, launch-specific function that the rest of the JIT expects.
//!
//! Afterwards it has no calls, copies or irreducible loops; what its version assumes and the addresses of
//! variables are constants; and the optimiser has had a second look with that knowledge.

use minicuda_compiler::analysis::Flow;
use minicuda_compiler::ir::{
    Access, BinaryOp, BlockId, Builder, Comparison, Function, Inst, Op, Operand, Phi, Scalar, Space, Special,
    Terminator, Type,
};
use minicuda_compiler::passes::{self, InlineError, Pass};
use rustc_hash::FxHashMap;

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

/// The optimiser has turned the small copies and fills into loads and stores. The rest become loops.
fn expand_copies(func: &mut Function) {
    for block in func.blocks.keys() {
        let is_copy = |inst: &Inst| matches!(inst.op, Op::Copy { .. } | Op::Fill { .. });
        while let Some(index) = func.blocks[block].insts.iter().rposition(is_copy) {
            let after = func.split_block(block, index + 1);
            let copy = func.blocks[block].insts.pop().expect("the copy ends the block");
            build_copy_loop(func, &copy, block, after);
        }
    }
}

fn build_copy_loop(func: &mut Function, copy: &Inst, before: BlockId, after: BlockId) {
    let (Op::Copy { to, align, .. } | Op::Fill { to, align }) = copy.op else {
        unreachable!("it is a copy or a fill")
    };
    let unit = |space: Space| copy_unit(space, align, copy.args[2]);
    let header = func.add_block();
    let body = func.add_block();
    let done = func.add_value(Type::I64);
    func.blocks[before].terminator = Terminator::Jump(header);

    let mut build = Builder::new(func, header, copy.loc);
    let more = build.value(Op::Compare(Comparison::Lt, Scalar::U64), &[done.into(), copy.args[2]]);
    build.terminate(Terminator::branch(more, body, after));
    build.block = body;
    let values: Vec<Operand> = if let Op::Copy { from, .. } = copy.op {
        let source = build.value(Op::PtrAdd, &[copy.args[1], done.into()]);
        build.emit(Op::Load(unit(from)), &[source]).into_iter().map(Operand::from).collect()
    } else {
        let byte = build.binary(BinaryOp::And, Scalar::U32, copy.args[1], Operand::i32(0xff));
        vec![build.binary(BinaryOp::Mul, Scalar::U32, byte, Operand::i32(0x0101_0101)); unit(to).count.into()]
    };
    let target = build.value(Op::PtrAdd, &[copy.args[0], done.into()]);
    build.emit(Op::Store(unit(to)), &[&[target], &values[..]].concat());
    let next = build.binary(BinaryOp::Add, Scalar::U64, done.into(), Operand::i64(unit(to).size().into()));
    build.terminate(Terminator::Jump(header));
    let incoming = vec![(before, Operand::i64(0)), (body, next)];
    func.blocks[header].phis.push(Phi { result: done, incoming, loc: copy.loc });
}

/// The widest access that the alignment and the length allow, so that a misaligned copy faults as it should.
fn copy_unit(space: Space, align: u32, length: Operand) -> Access {
    let size =
        length.as_const().map_or(1, |length| 1 << (length.bits | u64::from(align) | 16).trailing_zeros());
    match size {
        1 => Access::plain(space, Scalar::U8),
        2 => Access::plain(space, Scalar::U16),
        _ => Access { count: size / 4, ..Access::plain(space, Scalar::U32) },
    }
}
