//! Copies and fills become loops. The optimiser has already turned the small ones into loads and stores.

use minicuda_compiler::ir::{
    Access, BinaryOp, BlockId, Builder, Comparison, Function, Inst, Op, Operand, Phi, Scalar, Space,
    Terminator, Type,
};

pub fn expand_copies(func: &mut Function) {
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
