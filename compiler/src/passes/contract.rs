//! Contraction: `a * b + c` becomes one `fma`, rounded once, as nvcc has it by default.
//!
//! The product may come from an earlier statement. In `a * b + c * d` the left product is fused and the right one
//! rounded, which is nvcc's choice too.
//!
//! This is the only pass that changes results. It therefore runs once, at every level, before inlining and
//! folding could show it more or fewer products.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Changed;
use crate::ir::{BinaryOp, Builder, Function, Inst, Op, Operand, UnaryOp};

type Products = FxHashMap<Operand, [Operand; 2]>;

/// Fuses each floating-point addition or subtraction with a product that it reads.
pub fn contract_fma(func: &mut Function) -> Changed {
    let products: Products = func.insts().filter_map(product).collect();
    if products.is_empty() {
        return false;
    }
    let mut fused = FxHashSet::default();
    for block in func.blocks.keys() {
        for mut inst in std::mem::take(&mut func.blocks[block].insts) {
            fused.extend(fuse(&mut Builder::new(func, block, inst.loc), &mut inst, &products));
            func.blocks[block].insts.push(inst);
        }
    }
    let changed = !fused.is_empty();
    for still_used in func.operands() {
        fused.remove(&still_used);
    }
    // A variable stays, for those who look at its value.
    fused.retain(|product| product.as_value().is_some_and(|value| func.values[value].name.is_none()));
    for block in func.blocks.values_mut() {
        block.insts.retain(|inst| inst.results.first().is_none_or(|&result| !fused.contains(&result.into())));
    }
    changed
}

/// A product of two constants is a constant, rounded before anything is added to it.
fn product(inst: &Inst) -> Option<(Operand, [Operand; 2])> {
    let (Op::Binary(BinaryOp::Mul, s), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
    (s.is_float() && (a.as_const().is_none() || b.as_const().is_none()))
        .then(|| (inst.results[0].into(), [a, b]))
}

/// Turns `inst` into an `fma` if it can, and gives the product that it took in.
fn fuse(builder: &mut Builder, inst: &mut Inst, products: &Products) -> Option<Operand> {
    let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), s) = inst.op else { return None };
    let side = inst.args.iter().position(|arg| products.contains_key(arg))?;
    let (product, mut addend) = (inst.args[side], inst.args[1 - side]);
    let [mut a, b] = products[&product];
    if op == BinaryOp::Sub {
        let subtracted = if side == 0 { &mut addend } else { &mut a };
        *subtracted = builder.value(Op::Unary(UnaryOp::Neg, s), &[*subtracted]);
    }
    (inst.op, inst.args) = (Op::Fma(s), [a, b, addend].into());
    Some(product)
}
