//! A pass of your own, in Rust: `cargo run --example own_pass`.
//!
//! It turns `x * 2.0` into `x + x`, which is exact for every float. The library verifies what the pass leaves,
//! and then runs the kernel before and after to see that the results are the same.

use minicuda::ir::{BinaryOp, Const, Function, Op, Operand, Type};
use minicuda::{Compiler, Module, Result};

const KERNEL: &str = "
// launch: perimeters<<<1, 32>>>(random(32), random(32), zeros(32))
__global__ void perimeters(const float *width, const float *height, float *out) {
    int i = threadIdx.x;
    out[i] = (width[i] + height[i]) * 2.0f;
}";

fn main() -> Result<()> {
    let before = compile()?;
    let after = before.with_pass(double_by_adding)?;
    println!("{after}\n{}", before.validate(&after, &[])?);
    Ok(())
}

fn compile() -> Result<Module> {
    Compiler::new().compile_source("perimeters.cu", KERNEL)
}

/// An instruction is changed in place, so it keeps its result and its source line.
fn double_by_adding(func: &mut Function) {
    for inst in func.blocks.values_mut().flat_map(|block| &mut block.insts) {
        if let Op::Binary(BinaryOp::Mul, format) = inst.op
            && let Some(two) = inst.args.iter().position(|&arg| is_two(arg))
        {
            inst.op = Op::Binary(BinaryOp::Add, format);
            inst.args[two] = inst.args[1 - two];
        }
    }
}

fn is_two(operand: Operand) -> bool {
    match operand.as_const() {
        Some(Const { ty: Type::F32, bits }) => f32::from_bits(bits as u32) == 2.0,
        Some(Const { ty: Type::F64, bits }) => f64::from_bits(bits) == 2.0,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_multiplication_goes_and_the_results_stay() {
        let before = compile().unwrap();
        let after = before.with_pass(double_by_adding).unwrap();
        assert!(before.to_string().contains("mul.f32") && !after.to_string().contains("mul.f32"));
        let seen = before.validate(&after, &[]).unwrap();
        assert_eq!((seen.launches.len(), seen.steps_after), (1, seen.steps_before));
    }

    #[test]
    fn a_pass_that_breaks_the_ir_is_told_so() {
        let error = compile().unwrap().with_pass(|func| _ = func.blocks[Function::ENTRY].insts.remove(0));
        assert!(error.unwrap_err().to_string().contains("is not defined on every path"));
    }

    #[test]
    fn a_pass_that_changes_the_results_is_told_so() {
        let before = compile().unwrap();
        let after = before.with_pass(|func| _ = func.blocks[Function::ENTRY].insts.pop()).unwrap();
        assert!(before.validate(&after, &[]).unwrap_err().to_string().contains("`out[0]` is 0.0"));
    }
}
