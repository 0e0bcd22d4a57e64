//! What replaces a division by a constant gives the quotient that the instruction would have.

use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BinaryOp, Function, Op, Operand, Scalar, Value, eval};
use minicuda_compiler::passes;

#[test]
fn constant_divisors_agree_with_division() {
    let mut rng = fastrand::Rng::with_seed(1);
    let near_powers = (0..64).flat_map(|shift| [(1u64 << shift) - 1, 1 << shift, (1 << shift) + 1]);
    let numbers: Vec<u64> =
        (0..40).chain(near_powers).chain((0..40).map(|shift| rng.u64(..) >> shift)).collect();
    let numbers: Vec<u64> = numbers.iter().flat_map(|&n| [n, n.wrapping_neg()]).collect();
    for s in [Scalar::S32, Scalar::U32, Scalar::S64, Scalar::U64] {
        let cut = |bits| s.register().truncate(bits);
        // A mask tells the pass that the dividend is small, or not negative, which leads to other sequences.
        for mask in [u64::MAX, cut(u64::MAX) >> 1, 1023].map(cut) {
            for op in [BinaryOp::Div, BinaryOp::Rem] {
                for d in numbers.iter().map(|&d| cut(d)).filter(|&d| d != 0) {
                    let func = folded(op, s, mask, d);
                    assert!(func.insts().all(|inst| inst.op != Op::Binary(op, s)));
                    let last_multiple = mask / d * d;
                    let edges = [last_multiple, last_multiple.wrapping_sub(1), d, d - 1, mask, mask / 2 + 1];
                    for x in
                        edges.into_iter().chain((0..8).map(|_| numbers[rng.usize(..numbers.len())])).map(cut)
                    {
                        assert_eq!(
                            call(&func, x),
                            eval::binary(op, s, x & mask, d),
                            "{op}.{s} {x} & {mask}, {d}"
                        );
                    }
                }
            }
        }
    }
}

fn folded(op: BinaryOp, s: Scalar, mask: u64, d: u64) -> Function {
    let body = format!("bb0:\n%y = and.{s} %x, {mask}\n%z = {op}.{s} %y, {d}\nret %z");
    let module =
        crate::module(&format!(".version 1\n.func f({s} %x) returns {} {{\n{body}\n}}", s.register()));
    let mut func = module.functions.into_values().next().unwrap();
    passes::fold_constants(&mut func);
    func
}

fn call(func: &Function, x: u64) -> u64 {
    let mut values: Table<Value, u64> = Table::filled(func.values.len(), x);
    let read = |values: &Table<Value, u64>, operand: Operand| match operand {
        Operand::Value(value) => values[value],
        _ => operand.as_const().unwrap().bits,
    };
    for inst in func.insts() {
        let args: Vec<_> = inst.operands().map(|arg| read(&values, arg)).collect();
        values[inst.results[0]] = eval::pure(inst.op, &args).unwrap();
    }
    read(&values, func.blocks[Function::ENTRY].terminator.operand().unwrap())
}
