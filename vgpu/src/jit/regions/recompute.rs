//! Recomputes indices after a barrier instead of saving them.
//!
//! `blockIdx.x * 256 + threadIdx.x` read back from memory is just some numbers. Worked out again, it is known
//! to be consecutive and aligned, so the accesses that use it stay plain vector loads.

use minicuda_compiler::analysis::{Flow, LinearOrder, Liveness, Scope, Uniformity};
use minicuda_compiler::ir::{BinaryOp, BlockId, Builder, Function, Inst, Op, Operand, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::barriers::Barrier;
use super::variables::rewrite_uses;

/// The most instructions that one value is worth.
const MAX_COST: u32 = 32;

pub fn recompute_after_barriers(func: &mut Function, barriers: &[Barrier]) {
    if barriers.is_empty() {
        return;
    }
    let flow = Flow::new(func);
    let recipes = cheap_definitions(func, &flow);
    let liveness = Liveness::new(func, &flow.cfg);
    let crossing: FxHashSet<Value> =
        barriers.iter().flat_map(|barrier| liveness.live_in(barrier.after)).copied().collect();
    let mut copies = FxHashMap::default();
    rewrite_uses(func, |build, value| {
        crossing.contains(&value).then(|| copy(build, value.into(), &recipes, &mut copies))
    });
}

/// The integer instructions that need only thread indices and values that are uniform in the block.
fn cheap_definitions(func: &Function, flow: &Flow) -> FxHashMap<Value, Inst> {
    let order = LinearOrder::new(flow).expect("the function is reducible");
    let uniformity = Uniformity::new(func, flow, &order, |inst| Scope::Block.verdict(func, inst));
    let mut recipes = FxHashMap::default();
    let mut costs = FxHashMap::default();
    for inst in flow.cfg.reverse_postorder().iter().flat_map(|&block| &func.blocks[block].insts) {
        let cost_of = |&operand: &Operand| {
            let known = operand.as_value().and_then(|value| costs.get(&value).copied());
            known.or(uniformity.is_uniform(operand).then_some(0))
        };
        let cost = inst.args.iter().map(cost_of).sum::<Option<u32>>().filter(|&cost| cost < MAX_COST);
        if let Some(cost) = cost.filter(|_| is_index_arithmetic(func, inst)) {
            costs.insert(inst.results[0], cost + 1);
            recipes.insert(inst.results[0], inst.clone());
        }
    }
    recipes
}

fn is_index_arithmetic(func: &Function, inst: &Inst) -> bool {
    let mut operands = inst.args.iter().copied().chain(inst.results.iter().map(|&result| result.into()));
    let slow = matches!(inst.op, Op::Binary(BinaryOp::Div | BinaryOp::Rem, _));
    inst.op.is_pure() && !slow && operands.all(|operand| !func.type_of(operand).scalar().is_float())
}

/// `operand` as computed in the builder's block.
fn copy(
    build: &mut Builder,
    operand: Operand,
    recipes: &FxHashMap<Value, Inst>,
    copies: &mut FxHashMap<(BlockId, Operand), Operand>,
) -> Operand {
    let Some(recipe) = operand.as_value().and_then(|value| recipes.get(&value)) else { return operand };
    if let Some(&done) = copies.get(&(build.block, operand)) {
        return done;
    }
    let args: Vec<Operand> = recipe.args.iter().map(|&arg| copy(build, arg, recipes, copies)).collect();
    let result = Builder::new(build.func, build.block, recipe.loc).value(recipe.op, &args);
    copies.insert((build.block, operand), result);
    result
}
