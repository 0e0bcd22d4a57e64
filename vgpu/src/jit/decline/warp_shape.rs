//! Warp uniformity once the block's shape is known: `threadIdx.x / 32` and `threadIdx.x < 64` split no warp.
//!
//! A value that depends only on thread indices and constants is simply worked out for every thread.

use minicuda_compiler::analysis::{Flow, Scope, Verdict};
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{
    Axis, BinaryOp, Function, Inst, Op, Operand, ShuffleMode, Space, Special, Value, eval,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Dim3;

#[derive(Clone, Copy)]
pub struct WarpShape {
    /// `None` if it may be any.
    pub block: Option<Dim3>,
    pub warp_size: u32,
}

impl WarpShape {
    pub fn verdicts<'f>(self, func: &'f Function, flow: &Flow) -> impl Fn(&Inst) -> Verdict + use<'f> {
        let tables = self.tabulate(func, flow);
        let definitions = func.definitions();
        let agree = move |warp: &[u64]| warp.iter().all(|&value| value == warp[0]);
        move |inst| {
            let table = inst.results.first().and_then(|result| tables.get(result));
            let constant = |index: usize| inst.args[index].as_const().map(|constant| constant.bits);
            match inst.op {
                _ if table.is_some_and(|table| table.chunks(self.warp_size as usize).all(agree)) => {
                    Verdict::Uniform
                }
                Op::Binary(BinaryOp::Shr, _)
                    if constant(1) >= Some(self.warp_size.ilog2().into())
                        && self.is_global_index(inst.args[0], &definitions) =>
                {
                    Verdict::Uniform
                }
                Op::Shuffle(ShuffleMode::Idx, _) if constant(2) == Some(self.warp_size.into()) => {
                    Verdict::Pooled
                }
                // Local variables have become plain addresses, so any generic one might be such.
                Op::Load(access) if access.space == Space::Generic => Verdict::Varying,
                _ => Scope::Warp.verdict(func, inst),
            }
        }
    }

    /// Each thread's value, for the values that depend on nothing but its position.
    fn tabulate(self, func: &Function, flow: &Flow) -> FxHashMap<Value, Vec<u64>> {
        let mut tables: FxHashMap<Value, Vec<u64>> = FxHashMap::default();
        let Some(shape) = self.block else { return tables };
        let insts = flow.cfg.reverse_postorder().iter().flat_map(|&block| &func.blocks[block].insts);
        for inst in insts.filter(|inst| inst.op.is_pure()) {
            let in_thread = |thread: u64| {
                let operand = |&operand: &Operand| match operand {
                    Operand::Value(value) => Some(tables.get(&value)?[thread as usize]),
                    _ => Some(operand.as_const()?.bits),
                };
                match inst.op {
                    Op::Special(Special::ThreadIdx(axis)) => Some(shape.position(thread).along(axis).into()),
                    Op::Special(Special::LaneId) => Some(thread % u64::from(self.warp_size)),
                    op => eval::pure(
                        op,
                        &inst.args.iter().map(operand).collect::<Option<SmallVec<[u64; 3]>>>()?,
                    ),
                }
            };
            if let Some(table) = (0..shape.count()).map(in_thread).collect() {
                tables.insert(inst.results[0], table);
            }
        }
        tables
    }

    /// Is this `blockIdx.x * blockDim.x + threadIdx.x`, with rows of whole warps?
    fn is_global_index(self, operand: Operand, definitions: &Table<Value, Option<&Inst>>) -> bool {
        let definition = |operand: Operand| definitions[operand.as_value()?];
        let is_lane = |inst: &Inst| inst.op == Op::Special(Special::ThreadIdx(Axis::X));
        let is_start = |inst: &Inst| {
            let factor = match (inst.op, inst.args.get(1).and_then(|arg| arg.as_const())) {
                (Op::Binary(BinaryOp::Mul, _), Some(factor)) => factor.bits,
                (Op::Binary(BinaryOp::Shl, _), Some(count)) => 1 << count.bits.min(32),
                _ => return false,
            };
            let of_block = definition(inst.args[0])
                .is_some_and(|index| matches!(index.op, Op::Special(Special::BlockIdx(_))));
            of_block && factor.is_multiple_of(self.warp_size.into())
        };
        let sum = definition(operand).filter(|inst| matches!(inst.op, Op::Binary(BinaryOp::Add, _)));
        let parts: Vec<&Inst> =
            sum.iter().flat_map(|sum| &sum.args).filter_map(|&arg| definition(arg)).collect();
        self.block.is_some_and(|block| block.x.is_multiple_of(self.warp_size))
            && parts.iter().any(|part| is_lane(part))
            && parts.iter().any(|part| is_start(part))
    }
}
