//! Appends instructions to a function, making the registers for their results.

use smallvec::SmallVec;

use super::{
    Access, BinaryOp, BlockId, FuncId, Function, Inst, Loc, Op, Operand, Scalar, Terminator, Type, Value,
};

/// A position at the end of a block, and the source location that new instructions get.
pub struct Builder<'f> {
    pub func: &'f mut Function,
    pub block: BlockId,
    pub loc: Loc,
}

impl<'f> Builder<'f> {
    pub fn new(func: &'f mut Function, block: BlockId, loc: Loc) -> Self {
        Self { func, block, loc }
    }

    /// Appends any instruction but a call, and gives its results.
    pub fn emit(&mut self, op: Op, args: &[Operand]) -> SmallVec<[Value; 2]> {
        let signature = op.signature().expect("a call's types come from its callee");
        let results: SmallVec<_> = signature.results.iter().map(|&ty| self.func.add_value(ty)).collect();
        self.func.blocks[self.block].insts.push(Inst::new(op, args, &results, self.loc));
        results
    }

    /// Appends a call of a function whose result has this type.
    pub(crate) fn call(&mut self, callee: FuncId, args: &[Operand], result: Option<Type>) -> Option<Operand> {
        let result = result.map(|ty| self.func.add_value(ty));
        self.func.blocks[self.block].insts.push(Inst::new(
            Op::Call(callee),
            args,
            result.as_slice(),
            self.loc,
        ));
        result.map(Operand::from)
    }

    /// Appends an instruction that has one result.
    pub fn value(&mut self, op: Op, args: &[Operand]) -> Operand {
        self.emit(op, args)[0].into()
    }

    pub fn binary(&mut self, op: BinaryOp, scalar: Scalar, a: Operand, b: Operand) -> Operand {
        self.value(Op::Binary(op, scalar), &[a, b])
    }

    pub fn load(&mut self, access: Access, address: Operand) -> Operand {
        self.value(Op::Load(access), &[address])
    }

    pub fn store(&mut self, access: Access, address: Operand, value: Operand) {
        self.emit(Op::Store(access), &[address, value]);
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.func.blocks[self.block];
        block.terminator = terminator;
        block.terminator_loc = self.loc;
    }
}
