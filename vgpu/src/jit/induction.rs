//! Separates a loop variable into where it started and how far it has come.
//!
//! In `for (i = tid; i < n; i += stride)`, `i` differs between threads, so as a phi it would be a vector of
//! unrelated numbers. Written as `tid + done`, with `done` counting 0, `stride`, ..., the phi is uniform and `i`
//! is visibly consecutive across lanes, so `a[i]` needs no gather.

use minicuda_compiler::analysis::{Flow, LinearOrder, Scope, Uniformity};
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BinaryOp, BlockId, Builder, Function, Inst, Op, Operand, Phi, Type, Value};

/// The longest chain of additions that is followed.
const MAX_STEPS: usize = 8;

/// One of the additions or subtractions that take a loop variable to its next value.
pub type Stride = (BinaryOp, Operand);

pub fn separate_counters(func: &mut Function, flow: &Flow) {
    let order = LinearOrder::new(flow).expect("the function is reducible");
    let uniformity = Uniformity::new(func, flow, &order, |inst| Scope::Block.verdict(func, inst));
    let definitions = func.definitions();
    let mut found = Vec::new();
    for (_, each) in flow.loops.iter().filter(|(_, each)| flow.cfg.predecessors(each.header).len() == 2) {
        let entry = flow.cfg.predecessors(each.header)[0];
        let latch = each.latches[0];
        for (index, phi) in func.blocks[each.header].phis.iter().enumerate() {
            if !uniformity.is_uniform(phi.operand_from(entry))
                && let Some(strides) = strides(phi, latch, &definitions)
                && strides.iter().all(|&(_, amount)| uniformity.is_uniform(amount))
            {
                found.push(([entry, each.header, latch], index, strides));
            }
        }
    }
    found.into_iter().for_each(|(blocks, index, strides)| separate(func, blocks, index, &strides));
}

/// What one round of the loop adds to an integer or pointer phi, if that is all that happens to it.
pub fn strides(phi: &Phi, latch: BlockId, definitions: &Table<Value, Option<&Inst>>) -> Option<Vec<Stride>> {
    let mut strides = Vec::new();
    let mut value = phi.operand_from(latch);
    while value != phi.result.into() && strides.len() < MAX_STEPS {
        let inst = definitions[value.as_value()?]?;
        let op = match inst.op {
            Op::PtrAdd => BinaryOp::Add,
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), scalar) if scalar.is_integer() => op,
            _ => return None,
        };
        let base = usize::from(op == BinaryOp::Add && inst.args[1] == phi.result.into());
        strides.push((op, inst.args[1 - base]));
        value = inst.args[base];
    }
    (value == phi.result.into() && !strides.is_empty()).then_some(strides)
}

fn separate(func: &mut Function, [entry, header, latch]: [BlockId; 3], index: usize, strides: &[Stride]) {
    let phi = func.blocks[header].phis[index].clone();
    let (ty, add) = match func.values[phi.result].ty {
        Type::Ptr => (Type::I64, Op::PtrAdd),
        ty => (ty, Op::Binary(BinaryOp::Add, ty.scalar())),
    };
    let done = func.add_value(ty);
    let mut build = Builder::new(func, latch, phi.loc);
    let next =
        strides.iter().fold(done.into(), |sum, &(op, amount)| build.binary(op, ty.scalar(), sum, amount));
    let block = &mut func.blocks[header];
    block.insts.insert(0, Inst::new(add, &[phi.operand_from(entry), done.into()], &[phi.result], phi.loc));
    let incoming = vec![(entry, Operand::constant(ty, 0)), (latch, next)];
    block.phis[index] = Phi { result: done, incoming, loc: phi.loc };
}
