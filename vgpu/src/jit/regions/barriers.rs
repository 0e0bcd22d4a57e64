//! Brings every barrier into one form: a plain one, on an edge of its own.

use minicuda_compiler::analysis::Cfg;
use minicuda_compiler::ir::{
    Access, AtomicOp, BinaryOp, BlockId, Builder, Comparison, Function, Inst, Loc, Op, Operand, Reduction,
    Scalar, Space, Type, UnaryOp,
};

use crate::memory::address::SHARED_BASE;

/// The edge from `before` to `after`, which are each other's only neighbours on that side.
pub struct Barrier {
    pub before: BlockId,
    pub after: BlockId,
    pub loc: Loc,
}

/// Takes the barrier instructions out, and lists the edges that stand for them in program order.
pub fn isolate(func: &mut Function) -> Vec<Barrier> {
    // Each region rewrites the entry block for itself, so that must hold none of the kernel's work.
    func.split_block(Function::ENTRY, 0);
    let mut barriers = Vec::new();
    for &first in Cfg::new(func).reverse_postorder() {
        let mut before = first;
        while let Some(index) = func.blocks[before].insts.iter().position(|inst| inst.op == Op::Barrier) {
            let after = func.split_block(before, index + 1);
            let loc = func.blocks[before].insts.pop().expect("the barrier ends the block").loc;
            barriers.push(Barrier { before, after, loc });
            before = after;
        }
    }
    barriers
}

/// The address of the counter for counting barriers: in the padding after a shared window of this size.
pub fn barrier_counter(shared_size: u64) -> Operand {
    Operand::constant(Type::Ptr, SHARED_BASE + shared_size)
}

/// Rewrites counting barriers as plain ones around an atomic.
pub fn lower_reductions(func: &mut Function, counter: Operand) {
    for block in func.blocks.keys() {
        for inst in std::mem::take(&mut func.blocks[block].insts) {
            match inst.op {
                Op::BarrierReduce(reduction) => {
                    count_at_barrier(&mut Builder::new(func, block, inst.loc), reduction, &inst, counter)
                }
                _ => func.blocks[block].insts.push(inst),
            }
        }
    }
}

/// The counter is never reset: the answer is how far it moves between two barriers.
fn count_at_barrier(build: &mut Builder, reduction: Reduction, inst: &Inst, counter: Operand) {
    let word = Access::plain(Space::Shared, Scalar::U32);
    let counted = match reduction {
        Reduction::And => build.value(Op::Unary(UnaryOp::Not, Scalar::Pred), &inst.args),
        Reduction::Popc | Reduction::Or => inst.args[0],
    };
    let before = build.load(word, counter);
    build.emit(Op::Barrier, &[]);
    let share = build.value(Op::Select(Type::I32), &[Operand::i32(1), Operand::i32(0), counted]);
    build.emit(Op::Atomic(AtomicOp::Add, Space::Shared, Scalar::U32), &[counter, share]);
    build.emit(Op::Barrier, &[]);
    let after = build.load(word, counter);
    let answer = match reduction {
        Reduction::Popc => Op::Binary(BinaryOp::Sub, Scalar::U32),
        Reduction::And => Op::Compare(Comparison::Eq, Scalar::U32),
        Reduction::Or => Op::Compare(Comparison::Ne, Scalar::U32),
    };
    build.func.blocks[build.block].insts.push(Inst::new(answer, &[after, before], &inst.results, inst.loc));
}
