//! Rewrites the uses of chosen values, for changes to the graph that SSA form cannot follow by itself.
//!
//! The usual trick is to turn a value back into a variable, change the graph freely, and let
//! `passes::promote_slots` place the phis again.

use minicuda_compiler::ir::{
    Access, BlockId, Builder, Function, Inst, Loc, Op, Operand, Slot, Space, Type, Value,
};
use rustc_hash::FxHashMap;

/// Offers every use of a value to `replace`, with a builder just before the use. A phi's use is at the end of
/// the predecessor that it names.
pub fn rewrite_uses(func: &mut Function, mut replace: impl FnMut(&mut Builder, Value) -> Option<Operand>) {
    let mut rewrite = |func: &mut Function, block: BlockId, loc: Loc, operand: Operand| {
        let replaced =
            operand.as_value().and_then(|value| replace(&mut Builder::new(func, block, loc), value));
        replaced.unwrap_or(operand)
    };
    for block in func.blocks.keys() {
        for mut inst in std::mem::take(&mut func.blocks[block].insts) {
            let loc = inst.loc;
            inst.operands_mut().for_each(|operand| *operand = rewrite(func, block, loc, *operand));
            func.blocks[block].insts.push(inst);
        }
        let mut terminator = func.blocks[block].terminator.clone();
        let loc = func.blocks[block].terminator_loc;
        terminator
            .operand_mut()
            .into_iter()
            .for_each(|operand| *operand = rewrite(func, block, loc, *operand));
        func.blocks[block].terminator = terminator;
    }
    for block in func.blocks.keys() {
        let mut phis = std::mem::take(&mut func.blocks[block].phis);
        for (from, operand) in phis.iter_mut().flat_map(|phi| &mut phi.incoming) {
            if func.blocks[*from].terminator.successors().contains(&block) {
                *operand = rewrite(func, *from, func.blocks[*from].terminator_loc, *operand);
            }
        }
        func.blocks[block].phis = phis;
    }
}

/// A place in memory for one value.
#[derive(Clone, Copy)]
pub struct Variable {
    address: Operand,
    access: Access,
}

impl Variable {
    pub fn at(address: Operand, ty: Type) -> Self {
        Self { address, access: Access::plain(Space::Local, ty.scalar()) }
    }

    /// A new slot that can hold `value`.
    pub fn like(func: &mut Function, value: Value) -> Self {
        let info = func.values[value].clone();
        let size = info.ty.scalar().size();
        let slot =
            func.slots.push(Slot { name: info.name.unwrap_or_default(), size, align: size, loc: func.loc });
        Self::at(Operand::Slot(slot), info.ty)
    }

    pub fn read(self, build: &mut Builder) -> Operand {
        build.load(self.access, self.address)
    }

    pub fn write(self, build: &mut Builder, value: Operand) {
        build.store(self.access, self.address, value);
    }

    /// Makes `value` the result of reading the variable at the start of `block`.
    pub fn define(self, func: &mut Function, block: BlockId, value: Value) {
        let load =
            Inst::new(Op::Load(self.access), &[self.address], &[value], func.blocks[block].terminator_loc);
        func.blocks[block].insts.insert(0, load);
    }

    pub fn assignment(self, value: Value, loc: Loc) -> Inst {
        Inst::new(Op::Store(self.access), &[self.address, value.into()], &[], loc)
    }
}

/// Makes each of these values go from its definition to its uses through its variable.
pub fn demote(func: &mut Function, variables: &FxHashMap<Value, Variable>) {
    rewrite_uses(func, |build, value| variables.get(&value).map(|variable| variable.read(build)));
    let assign =
        |value: Value, loc: Loc| variables.get(&value).map(|variable| variable.assignment(value, loc));
    for block in func.blocks.values_mut() {
        let mut insts: Vec<Inst> = block.phis.iter().filter_map(|phi| assign(phi.result, phi.loc)).collect();
        for inst in block.insts.drain(..) {
            let assignments: Vec<Inst> =
                inst.results.iter().filter_map(|&result| assign(result, inst.loc)).collect();
            insts.push(inst);
            insts.extend(assignments);
        }
        block.insts = insts;
    }
}
