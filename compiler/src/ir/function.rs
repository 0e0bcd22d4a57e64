//! Functions, blocks and instructions.
//!
//! A block is its phis, then its instructions, then one terminator. Each [`Value`] is defined once, by a
//! parameter, a phi or an instruction, and that definition dominates all its uses.

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{Const, FuncId, GlobalId, Loc, Op, Scalar, Type};
use crate::entity;
use crate::entity::Table;

entity!(
    /// A virtual register.
    pub struct Value = "%"
);
entity!(pub struct BlockId = "bb");
entity!(pub struct SlotId = "slot");

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// Unique in the module. An overload or a template instance adds its types: `fill(int*, int)`.
    pub name: String,
    pub is_kernel: bool,
    /// The first argument of `__launch_bounds__`.
    pub max_threads: Option<u32>,
    /// Its second argument: how many blocks should fit on a multiprocessor. Only a hint.
    pub min_blocks: Option<u32>,
    pub params: Vec<Param>,
    /// An aggregate is returned through a pointer parameter instead.
    pub result: Option<Type>,
    pub slots: Table<SlotId, Slot>,
    pub values: Table<Value, ValueInfo>,
    /// Starts with [`Function::ENTRY`], which no block jumps to.
    pub blocks: Table<BlockId, Block>,
    /// The function's name in its definition.
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub value: Value,
    pub kind: ParamKind,
    /// It is a kernel's pointer, declared `__restrict__`. Only a hint: no pass trusts it.
    pub is_restrict: bool,
    /// For a kernel's pointer to a struct with an alignment of 8 or more, such as `float4`. Only a hint too.
    pub align: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    Scalar(Scalar),
    /// A pointer to elements that are each `count` numbers of one format, such as `float *` or `int4 *`.
    /// It is passed like any pointer; knowing the element lets a launch without host code make the buffer.
    Buffer {
        element: Scalar,
        count: u32,
    },
    /// A struct passed to a kernel by value. The parameter's register points at it, in `param` space.
    Aggregate {
        size: u32,
        align: u32,
    },
}

/// A variable in the thread's local memory. It starts undefined.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub name: SmolStr,
    pub size: u32,
    pub align: u32,
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ValueInfo {
    pub ty: Type,
    /// The source variable that it is a value of. Several values may share one.
    pub name: Option<SmolStr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub phis: Vec<Phi>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    pub terminator_loc: Loc,
}

/// Takes, in each lane, the operand listed for the block that the lane came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Phi {
    pub result: Value,
    /// One entry per predecessor.
    pub incoming: Vec<(BlockId, Operand)>,
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub args: SmallVec<[Operand; 3]>,
    pub results: SmallVec<[Value; 2]>,
    /// Lanes that fail the guard do nothing, and their results are undefined.
    /// Only loads, stores and atomics are guarded: a pure instruction can simply run in every lane.
    pub guard: Option<Guard>,
    pub loc: Loc,
}

/// `@%p` or `@!%p`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    pub pred: Operand,
    pub negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operand {
    Value(Value),
    Const(Const),
    /// An uninitialised variable's value. Passes may pick any value for it; the engines use zero.
    Undef(Type),
    /// The address of a global.
    Global(GlobalId),
    /// The address of a slot.
    Slot(SlotId),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Terminator {
    Jump(BlockId),
    /// To `targets[0]` where `cond` holds, else to `targets[1]`. The two differ.
    Branch {
        cond: Operand,
        targets: [BlockId; 2],
        reconverge: Reconverge,
    },
    /// In a kernel, this ends the thread.
    Return(Option<Operand>),
}

/// What becomes of a warp at a branch. It affects speed and `activemask`, never correctness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reconverge {
    /// `bra.uni`: all the lanes of a warp go the same way.
    Uniform,
    /// The lanes may split, and meet again at the start of this block.
    At(BlockId),
    /// The lanes may split until the function returns. Also the safe answer before analysis.
    AtReturn,
}

impl Function {
    pub const ENTRY: BlockId = BlockId(0);

    /// A device function whose only block returns.
    pub fn new(name: impl Into<String>, loc: Loc) -> Self {
        let mut func = Self {
            name: name.into(),
            is_kernel: false,
            max_threads: None,
            min_blocks: None,
            params: Vec::new(),
            result: None,
            slots: Table::new(),
            values: Table::new(),
            blocks: Table::new(),
            loc,
        };
        func.add_block();
        func
    }

    /// The qualified name without template arguments or parameter types, as a launch spells it.
    pub fn source_name(&self) -> &str {
        self.name.split(['<', '(']).next().unwrap_or_default()
    }

    /// Adds an empty block that returns.
    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::empty(self.loc))
    }

    pub fn add_value(&mut self, ty: Type) -> Value {
        self.values.push(ValueInfo { ty, name: None })
    }

    pub fn type_of(&self, operand: Operand) -> Type {
        match operand {
            Operand::Value(value) => self.values[value].ty,
            Operand::Const(Const { ty, .. }) | Operand::Undef(ty) => ty,
            Operand::Global(_) | Operand::Slot(_) => Type::Ptr,
        }
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    pub(crate) fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.values_mut().flat_map(|block| &mut block.insts)
    }

    /// The instruction that defines each value; `None` for parameters, phis and unused numbers.
    pub fn definitions(&self) -> Table<Value, Option<&Inst>> {
        let mut definitions = Table::filled(self.values.len(), None);
        for inst in self.insts() {
            inst.results.iter().for_each(|&result| definitions[result] = Some(inst));
        }
        definitions
    }

    /// The block that defines each value. Parameters belong to the entry.
    pub fn defining_blocks(&self) -> Table<Value, BlockId> {
        let mut blocks = Table::filled(self.values.len(), Self::ENTRY);
        for (id, block) in self.blocks.iter() {
            block.results().for_each(|result| blocks[result] = id);
        }
        blocks
    }

    /// The function that each of its calls names.
    pub fn callees(&self) -> impl Iterator<Item = FuncId> {
        self.insts().filter_map(|inst| if let Op::Call(callee) = inst.op { Some(callee) } else { None })
    }

    /// Every operand of every phi, instruction and terminator.
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        self.blocks.values().flat_map(|block| {
            let of_phis = block.phis.iter().flat_map(|phi| phi.incoming.iter().map(|&(_, operand)| operand));
            of_phis.chain(block.insts.iter().flat_map(Inst::operands)).chain(block.terminator.operand())
        })
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.blocks.values_mut().flat_map(Block::operands_mut)
    }

    /// Where each argument lies in a kernel's argument bytes, and their total size.
    pub fn param_offsets(&self) -> (Vec<u32>, u32) {
        let mut end = 0u32;
        let place = |param: &Param| {
            let offset = end.next_multiple_of(param.kind.align());
            end = offset + param.kind.size();
            offset
        };
        (self.params.iter().map(place).collect(), end)
    }
}

impl ParamKind {
    pub fn register(self) -> Type {
        match self {
            ParamKind::Scalar(scalar) => scalar.register(),
            ParamKind::Buffer { .. } | ParamKind::Aggregate { .. } => Type::Ptr,
        }
    }

    pub fn size(self) -> u32 {
        match self {
            ParamKind::Scalar(scalar) => scalar.size(),
            ParamKind::Buffer { .. } => Scalar::Ptr.size(),
            ParamKind::Aggregate { size, .. } => size,
        }
    }

    pub fn align(self) -> u32 {
        match self {
            ParamKind::Aggregate { align, .. } => align,
            _ => self.size(),
        }
    }
}

impl Block {
    /// A block that only returns.
    pub(crate) fn empty(loc: Loc) -> Self {
        Self {
            phis: Vec::new(),
            insts: Vec::new(),
            terminator: Terminator::Return(None),
            terminator_loc: loc,
        }
    }

    /// The locations of its phis, its instructions and its terminator.
    pub fn locs_mut(&mut self) -> impl Iterator<Item = &mut Loc> {
        let of_phis = self.phis.iter_mut().map(|phi| &mut phi.loc);
        of_phis.chain(self.insts.iter_mut().map(|inst| &mut inst.loc)).chain([&mut self.terminator_loc])
    }

    /// The values that its phis and instructions define.
    pub fn results(&self) -> impl Iterator<Item = Value> {
        let of_insts = self.insts.iter().flat_map(|inst| inst.results.iter().copied());
        self.phis.iter().map(|phi| phi.result).chain(of_insts)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let of_phis =
            self.phis.iter_mut().flat_map(|phi| phi.incoming.iter_mut().map(|(_, operand)| operand));
        of_phis.chain(self.insts.iter_mut().flat_map(Inst::operands_mut)).chain(self.terminator.operand_mut())
    }

    /// Makes the phis expect from `new` what they expected from `old`.
    pub fn rename_predecessor(&mut self, old: BlockId, new: BlockId) {
        let entries = self.phis.iter_mut().flat_map(|phi| &mut phi.incoming);
        entries.filter(|(from, _)| *from == old).for_each(|(from, _)| *from = new);
    }
}

impl Phi {
    pub fn operand_from(&self, predecessor: BlockId) -> Operand {
        // The entries need not be in order, but the thousands that end a large `switch` usually are.
        let guess = self.incoming.binary_search_by_key(&predecessor, |&(from, _)| from).ok();
        let index = guess.or_else(|| self.incoming.iter().position(|&(from, _)| from == predecessor));
        self.incoming[index.expect("a verified phi lists every predecessor")].1
    }
}

impl Inst {
    pub fn new(op: Op, args: &[Operand], results: &[Value], loc: Loc) -> Self {
        Self { op, args: args.into(), results: results.into(), guard: None, loc }
    }

    /// The arguments, then the guard's predicate.
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        self.args.iter().copied().chain(self.guard.map(|guard| guard.pred))
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.args.iter_mut().chain(self.guard.as_mut().map(|guard| &mut guard.pred))
    }
}

impl Terminator {
    pub fn branch(cond: Operand, if_true: BlockId, if_false: BlockId) -> Self {
        Terminator::Branch { cond, targets: [if_true, if_false], reconverge: Reconverge::AtReturn }
    }

    pub fn successors(&self) -> &[BlockId] {
        match self {
            Terminator::Jump(target) => std::slice::from_ref(target),
            Terminator::Branch { targets, .. } => targets,
            Terminator::Return(_) => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [BlockId] {
        match self {
            Terminator::Jump(target) => std::slice::from_mut(target),
            Terminator::Branch { targets, .. } => targets,
            Terminator::Return(_) => &mut [],
        }
    }

    /// Goes to `new` wherever it went to `old`. The phis there are the caller's to mend.
    pub(crate) fn retarget(&mut self, old: BlockId, new: BlockId) {
        self.successors_mut().iter_mut().filter(|to| **to == old).for_each(|to| *to = new);
    }

    pub fn operand(&self) -> Option<Operand> {
        match *self {
            Terminator::Jump(_) => None,
            Terminator::Branch { cond, .. } => Some(cond),
            Terminator::Return(value) => value,
        }
    }

    pub fn operand_mut(&mut self) -> Option<&mut Operand> {
        match self {
            Terminator::Jump(_) => None,
            Terminator::Branch { cond, .. } => Some(cond),
            Terminator::Return(value) => value.as_mut(),
        }
    }
}

impl Operand {
    pub fn constant(ty: Type, bits: u64) -> Self {
        Operand::Const(Const::new(ty, bits))
    }

    pub fn pred(value: bool) -> Self {
        Self::constant(Type::Pred, value.into())
    }

    pub fn i32(value: i32) -> Self {
        Self::constant(Type::I32, value as u64)
    }

    pub fn i64(value: i64) -> Self {
        Self::constant(Type::I64, value as u64)
    }

    pub fn as_value(self) -> Option<Value> {
        if let Operand::Value(value) = self { Some(value) } else { None }
    }

    pub(crate) fn as_global(self) -> Option<GlobalId> {
        if let Operand::Global(id) = self { Some(id) } else { None }
    }

    pub fn as_const(self) -> Option<Const> {
        if let Operand::Const(constant) = self { Some(constant) } else { None }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Operand::Value(value)
    }
}
