//! Takes a block through a grid-stride loop together.
//!
//! In `for (i = first; i < n; i += gridDim.x * blockDim.x)`, a strip that runs the whole loop by itself touches a
//! cache line or two and then leaps far ahead, which no prefetcher follows. With a barrier after each round, the
//! block reads a stretch as long as itself before it leaps:
//!
//! ```text
//! for (done = 0; done < n; done += stride) { if (first + done < n) body;  __syncthreads(); }
//! ```
//!
//! That is the same loop only if `first + done` cannot wrap, so `n` and the grid must be known.

use minicuda_compiler::analysis::{Flow, LoopId};
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{
    BinaryOp, BlockId, Builder, Comparison, Function, Inst, Op, Operand, Phi, Scalar, Special, Terminator,
    Type, Value,
};

use super::induction::strides;
use super::lanes::{Facts, Ty};
use super::versions::Variant;

/// Fewer elements than this stay in the cache, whatever the order.
const FEWEST_ELEMENTS: i64 = 1 << 18;
const FEWEST_ROUNDS: i64 = 4;
/// The prefetcher follows shorter leaps.
const SHORTEST_STRIDE: i64 = 2048;
/// A smaller block is hardly more than one strip.
const FEWEST_THREADS: u64 = 128;
/// Three numbers of this size add up without wrapping.
const LARGEST: i64 = 1 << 29;
/// How far back the first index is followed.
const MAX_DEPTH: usize = 8;

struct StrideLoop {
    header: BlockId,
    latch: BlockId,
    /// The header's phi that `induction` made, and its value in the last round that any thread runs.
    done: Value,
    last: i64,
    stride: i64,
}

pub fn pace_stride_loops(func: &mut Function, variant: &Variant) {
    if variant.grid.is_none() || variant.block().is_none_or(|block| block.count() < FEWEST_THREADS) {
        return;
    }
    let search = Search { func, flow: Flow::new(func), definitions: func.definitions(), variant };
    let found: Vec<_> = search.flow.loops.iter().filter_map(|(id, _)| search.stride_loop(id)).collect();
    found.iter().for_each(|each| pace(func, each));
}

struct Search<'a> {
    func: &'a Function,
    flow: Flow,
    definitions: Table<Value, Option<&'a Inst>>,
    variant: &'a Variant,
}

impl Search<'_> {
    fn stride_loop(&self, id: LoopId) -> Option<StrideLoop> {
        let (header, &[latch]) = (self.flow.loops[id].header, &self.flow.loops[id].latches[..]) else {
            return None;
        };
        let (first, done, limit) = self.test_of(id)?;
        let phis = &self.func.blocks[header].phis;
        let counter = phis.iter().find(|phi| phi.result == done)?;
        let [(BinaryOp::Add, Operand::Const(stride))] = strides(counter, latch, &self.definitions)?[..]
        else {
            return None;
        };
        let (stride, first) = (stride.signed(), self.range(first, MAX_DEPTH)?);
        let starts_at_zero = |&(from, value): &(BlockId, Operand)| {
            from == latch || value.as_const().is_some_and(|start| start.bits == 0)
        };
        let suits = latch != header
            && counter.incoming.iter().all(starts_at_zero)
            && first.is_within(Facts::between(0, LARGEST.min(limit - 1)))
            && (FEWEST_ELEMENTS..=LARGEST).contains(&limit)
            && (SHORTEST_STRIDE..=limit / FEWEST_ROUNDS).contains(&stride)
            && phis.iter().all(|phi| phi.result == done || !self.steps_evenly(phi, latch))
            && self.may_have_a_barrier(id)
            && self.keeps_its_index(id, done);
        suits.then(|| StrideLoop {
            header,
            latch,
            done,
            last: (limit - 1 - first.min) / stride * stride,
            stride,
        })
    }

    /// The parts of `first + done < limit`, if that is the loop's only way out.
    fn test_of(&self, id: LoopId) -> Option<(Operand, Value, i64)> {
        let header = self.flow.loops[id].header;
        let Terminator::Branch { cond, targets, .. } = self.func.blocks[header].terminator else {
            return None;
        };
        (self.flow.loops.exits(id, &self.flow.cfg) == [(header, targets[1])]).then_some(())?;
        let test = self.definition(cond).filter(|test| matches!(test.op, Op::Compare(Comparison::Lt, _)))?;
        let mut index = self.definition(test.args[0])?;
        if matches!(index.op, Op::Convert { to: Scalar::S64 | Scalar::U64, from: Scalar::S32 | Scalar::U32 })
        {
            index = self.definition(index.args[0])?;
        }
        matches!(index.op, Op::Binary(BinaryOp::Add, scalar) if scalar.is_integer()).then_some(())?;
        Some((index.args[0], index.args[1].as_value()?, test.args[1].as_const()?.signed()))
    }

    /// Another counter would no longer look regular once it was stepped under a condition.
    fn steps_evenly(&self, phi: &Phi, latch: BlockId) -> bool {
        let steps = strides(phi, latch, &self.definitions);
        steps.is_some_and(|steps| steps.iter().all(|(_, amount)| amount.as_const().is_some()))
    }

    /// Does every thread come to the loop once, past the same barriers, and heed no other thread inside it?
    fn may_have_a_barrier(&self, id: LoopId) -> bool {
        let Flow { loops, dominators, cfg, .. } = &self.flow;
        let header = loops[id].header;
        let is_solitary = |inst: &Inst| match inst.op {
            Op::Load(access) | Op::Store(access) => !access.volatile,
            op => op.is_pure() || matches!(op, Op::Atomic(..)),
        };
        let is_fine = |&block: &BlockId| {
            let mut insts = self.func.blocks[block].insts.iter();
            let is_always_passed = dominators.dominates(block, header) && loops.depth(block) == 0;
            if loops.contains(id, block) {
                insts.all(is_solitary)
            } else {
                dominators.dominates(header, block)
                    || is_always_passed
                    || !(cfg.successors(block).is_empty() || insts.any(|inst| inst.op.is_barrier()))
            }
        };
        loops[id].depth == 1 && cfg.reverse_postorder().iter().all(is_fine)
    }

    /// Threads will count on past their own last round, so the header must do nothing else, and nothing after the
    /// loop may use the count.
    fn keeps_its_index(&self, id: LoopId, done: Value) -> bool {
        let header = &self.func.blocks[self.flow.loops[id].header];
        let counted: Vec<Value> = header.insts.iter().flat_map(|inst| &inst.results).copied().collect();
        let is_counted =
            |operand: Operand| operand.as_value().is_some_and(|v| v == done || counted.contains(&v));
        let uses_count = |&block: &BlockId| {
            let outside = &self.func.blocks[block];
            let in_phis = outside.phis.iter().flat_map(|phi| &phi.incoming).map(|&(_, operand)| operand);
            let in_insts = outside.insts.iter().flat_map(Inst::operands);
            !self.flow.loops.contains(id, block)
                && in_phis.chain(in_insts).chain(outside.terminator.operand()).any(is_counted)
        };
        header.insts.iter().all(|inst| inst.op.is_pure())
            && !self.flow.cfg.reverse_postorder().iter().any(uses_count)
    }

    /// The range of a number that comes from thread and block indices alone.
    fn range(&self, operand: Operand, depth: usize) -> Option<Facts> {
        if let Operand::Const(constant) = operand {
            return Some(Facts::exactly(constant.signed()));
        }
        let inst = self.definition(operand).filter(|_| depth > 0)?;
        match inst.op {
            Op::Special(Special::ThreadIdx(axis)) => {
                Some(Facts::between(0, i64::from(self.variant.block_size(axis)?) - 1))
            }
            Op::Special(Special::BlockIdx(axis)) => {
                Some(Facts::between(0, self.variant.most_blocks(axis) - 1))
            }
            Op::Binary(..) | Op::Convert { .. } => {
                let args: Option<Vec<Facts>> =
                    inst.args.iter().map(|&arg| self.range(arg, depth - 1)).collect();
                Some(Facts::of_pure(inst.op, Ty::Scalar(self.func.type_of(operand)), &args?))
            }
            _ => None,
        }
    }

    fn definition(&self, operand: Operand) -> Option<&Inst> {
        self.definitions[operand.as_value()?]
    }
}

/// The header now asks whether the block has a round left, and its old test only whether this thread takes part.
fn pace(func: &mut Function, each: &StrideLoop) {
    let (header, latch, loc) = (each.header, each.latch, func.blocks[each.header].terminator_loc);
    let Terminator::Branch { cond, targets: [body, exit], .. } = func.blocks[header].terminator else {
        unreachable!("the header tests the index")
    };
    let [test, round_end] = [func.add_block(), func.add_block()];
    func.blocks[body].rename_predecessor(header, test);
    func.blocks[test].insts = std::mem::take(&mut func.blocks[header].insts);
    Builder::new(func, test, loc).terminate(Terminator::branch(cond, body, round_end));
    for target in
        func.blocks[latch].terminator.successors_mut().iter_mut().filter(|target| **target == header)
    {
        *target = round_end;
    }

    let ty = func.values[each.done].ty;
    let number = |value: i64| Operand::constant(ty, value as u64);
    let count = func.add_value(ty);
    let mut build = Builder::new(func, header, loc);
    let more = build.value(Op::Compare(Comparison::Le, ty.scalar()), &[count.into(), number(each.last)]);
    restate_range(&mut build, count, each);
    build.terminate(Terminator::branch(more, test, exit));
    build.block = round_end;
    let next_count = build.binary(BinaryOp::Add, ty.scalar(), count.into(), number(each.stride));
    build.emit(Op::Barrier, &[]);
    build.terminate(Terminator::Jump(header));

    let mut phis = std::mem::take(&mut func.blocks[header].phis);
    for phi in &mut phis {
        let (from, next) = phi.incoming.iter_mut().find(|(from, _)| *from == latch).expect("it goes round");
        *from = round_end;
        if phi.result == each.done {
            (phi.result, *next) = (count, next_count);
        } else {
            let result = func.values.push(func.values[phi.result].clone());
            let incoming = vec![(test, phi.result.into()), (latch, std::mem::replace(next, result.into()))];
            func.blocks[round_end].phis.push(Phi { result, incoming, loc });
        }
    }
    func.blocks[header].phis = phis;
}

/// Facts do not cross a barrier. This defines `done` as the count, in steps that show its range and alignment.
fn restate_range(build: &mut Builder, count: Value, each: &StrideLoop) {
    let ty = build.func.values[count].ty;
    let number = |value: i64| Operand::constant(ty, value as u64);
    let signed = if ty == Type::I64 { Scalar::S64 } else { Scalar::S32 };
    let aligned = number((2 * LARGEST - 1) & (-1 << each.stride.trailing_zeros()));
    let aligned = build.binary(BinaryOp::And, ty.scalar(), count.into(), aligned);
    let limit =
        Inst::new(Op::Binary(BinaryOp::Min, signed), &[aligned, number(each.last)], &[each.done], build.loc);
    build.func.blocks[build.block].insts.push(limit);
}
