//! Builds lane IR, optimising as it goes.
//!
//! A pure instruction is simplified, expanded if the back ends lack it, looked up among those already made
//! (value numbering), and otherwise placed outside every loop that it does not depend on. The vectoriser can
//! therefore be naive: when four vectors of a strip ask for the same address, they get the same register.

use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BinaryOp, Comparison, Loc, Op, Scalar, Type, UnaryOp};
use rustc_hash::FxHashMap;

use super::{Block, Exit, Facts, Label, LaneOp, Node, Program, Reg, Target, Ty, cleanup};

pub struct Builder {
    pub program: Program,
    /// The source location that new instructions get.
    pub loc: Option<Loc>,
    pub(super) facts: Table<Reg, Facts>,
    /// Pure nodes, kept apart by whether they stand in cold code.
    numbered: FxHashMap<(Node, bool), Reg>,
    home: Table<Reg, Label>,
    places: Table<Label, Place>,
    /// The dominators of the current block, from the entry down to itself.
    path: Vec<Label>,
    /// The blocks before the loops that are being built, outermost first.
    preheaders: Vec<Label>,
}

/// A block's place in [`Program::order`] and in the dominator tree.
#[derive(Clone, Copy)]
struct Place {
    rank: usize,
    dominator: Label,
    depth: usize,
}

const ENTRY: Label = Label(0);

impl Builder {
    pub fn new(target: Target) -> Self {
        let (nodes, blocks, tables, locs) = Default::default();
        let mut builder = Self {
            program: Program { target, nodes, blocks, order: vec![ENTRY], tables, locs },
            loc: None,
            facts: Table::new(),
            numbered: FxHashMap::default(),
            home: Table::new(),
            places: Table::new(),
            path: vec![ENTRY],
            preheaders: Vec::new(),
        };
        builder.label();
        builder
    }

    pub fn finish(mut self) -> Program {
        cleanup::run(&mut self.program);
        self.program
    }

    pub fn ty(&self, reg: Reg) -> Ty {
        self.program.nodes[reg].ty
    }

    pub fn constant(&self, reg: Reg) -> Option<u64> {
        self.program.constant(reg)
    }

    pub fn int(&mut self, ty: Ty, value: i64) -> Reg {
        self.unplaced(LaneOp::Const(ty.element().truncate(value as u64)), ty)
    }

    /// A constant of the same type as `like`.
    pub fn int_like(&mut self, like: Reg, value: i64) -> Reg {
        self.int(self.ty(like), value)
    }

    /// A constant vector, given its element in each lane.
    pub fn table(&mut self, element: Type, in_lane: impl Fn(usize) -> u64) -> Reg {
        let values: Vec<u64> =
            (0..self.program.target.lanes).map(|lane| element.truncate(in_lane(lane))).collect();
        let op = match values[0] {
            first if values.iter().all(|&value| value == first) => LaneOp::Const(first),
            _ => LaneOp::Table(self.program.tables.insert_full(values).0),
        };
        self.unplaced(op, Ty::Vector(element))
    }

    pub fn workspace(&mut self) -> Reg {
        self.unplaced(LaneOp::Workspace, Ty::I64)
    }

    /// Any pure SIMT instruction, on operands that are all scalars or all vectors.
    pub fn pure(&mut self, op: Op, args: &[Reg]) -> Reg {
        self.simplify(op, args).or_else(|| self.expand(op, args)).unwrap_or_else(|| {
            let result = op.signature().expect("a pure instruction has a signature").results[0];
            self.compute(LaneOp::Pure(op), self.ty(args[0]).with(result), args)
        })
    }

    /// A binary operation that reads its operands as their register type says: integers are unsigned.
    pub fn binary(&mut self, op: BinaryOp, a: Reg, b: Reg) -> Reg {
        self.pure(Op::Binary(op, self.ty(a).element().scalar()), &[a, b])
    }

    pub fn binary_imm(&mut self, op: BinaryOp, a: Reg, value: i64) -> Reg {
        let b = self.int_like(a, value);
        self.binary(op, a, b)
    }

    pub fn and(&mut self, a: Reg, b: Reg) -> Reg {
        self.binary(BinaryOp::And, a, b)
    }

    pub fn or(&mut self, a: Reg, b: Reg) -> Reg {
        self.binary(BinaryOp::Or, a, b)
    }

    pub fn add(&mut self, a: Reg, b: Reg) -> Reg {
        self.binary(BinaryOp::Add, a, b)
    }

    pub fn not(&mut self, a: Reg) -> Reg {
        self.pure(Op::Unary(UnaryOp::Not, self.ty(a).element().scalar()), &[a])
    }

    /// Integers are compared as unsigned.
    pub fn compare(&mut self, how: Comparison, a: Reg, b: Reg) -> Reg {
        self.pure(Op::Compare(how, self.ty(a).element().scalar()), &[a, b])
    }

    pub fn compare_imm(&mut self, how: Comparison, a: Reg, value: i64) -> Reg {
        let b = self.int_like(a, value);
        self.compare(how, a, b)
    }

    pub fn select(&mut self, cond: Reg, if_true: Reg, if_false: Reg) -> Reg {
        self.pure(Op::Select(self.ty(if_true).element()), &[if_true, if_false, cond])
    }

    pub fn convert(&mut self, to: Scalar, from: Scalar, a: Reg) -> Reg {
        self.pure(Op::Convert { to, from }, &[a])
    }

    pub fn bitcast(&mut self, to: Type, a: Reg) -> Reg {
        self.pure(Op::Bitcast { to, from: self.ty(a).element() }, &[a])
    }

    /// The register for a pure node: an earlier one that is still at hand, or a new one.
    pub(super) fn compute(&mut self, op: LaneOp, ty: Ty, args: &[Reg]) -> Reg {
        let node = Node { op, ty, args: args.into() };
        let facts = self.facts_of(&node);
        if let Some(value) = facts.only_value() {
            return self.int(ty, value);
        }
        // Sharing a value with a slow path would keep it in a register all through the fast one.
        let cold = self.program.blocks[self.current()].cold;
        let known = self.numbered.get(&(node.clone(), cold)).copied();
        if let Some(reg) = known.filter(|&reg| self.dominates_current(self.home[reg])) {
            return reg;
        }
        let latest_operand = args.iter().map(|&arg| self.places[self.home[arg]].rank).max().unwrap_or(0);
        let hoisted =
            self.preheaders.iter().find(|&&label| !cold && self.places[label].rank >= latest_operand);
        let home = hoisted.copied().unwrap_or(self.current());
        let reg = self.push(node.clone(), facts, home);
        self.program.blocks[home].insts.push(reg);
        self.numbered.insert((node, cold), reg);
        reg
    }

    /// Appends an instruction that touches memory, and so must stay where it is.
    pub fn pinned(&mut self, op: LaneOp, ty: Ty, args: &[Reg]) -> Reg {
        let node = Node { op, ty, args: args.into() };
        let current = self.current();
        let facts = self.facts_of(&node);
        let reg = self.push(node, facts, current);
        self.program.blocks[current].insts.push(reg);
        reg
    }

    fn unplaced(&mut self, op: LaneOp, ty: Ty) -> Reg {
        let node = Node { op, ty, args: Default::default() };
        self.numbered.get(&(node.clone(), false)).copied().unwrap_or_else(|| {
            let reg = self.push(node.clone(), self.facts_of(&node), ENTRY);
            self.numbered.insert((node, false), reg);
            reg
        })
    }

    fn push(&mut self, node: Node, facts: Facts, home: Label) -> Reg {
        self.facts.push(facts);
        self.home.push(home);
        self.program.locs.push(self.loc);
        self.program.nodes.push(node)
    }
}

/// Control flow. Blocks are begun in order, each after all its predecessors but a loop's latch.
impl Builder {
    pub fn current(&self) -> Label {
        *self.path.last().expect("the entry is always on the path")
    }

    pub fn label(&mut self) -> Label {
        self.places.push(Place { rank: 0, dominator: ENTRY, depth: 0 });
        let (predecessors, phis, insts) = Default::default();
        self.program.blocks.push(Block { predecessors, phis, insts, exit: Exit::Return, cold: false })
    }

    pub fn jump(&mut self, target: Label) {
        self.terminate(Exit::Jump(target));
    }

    /// Ends the block, and gives the two new blocks that follow it.
    pub fn branch(&mut self, cond: Reg) -> [Label; 2] {
        let targets = [self.label(), self.label()];
        self.terminate(Exit::Branch(cond, targets));
        targets
    }

    fn terminate(&mut self, exit: Exit) {
        let current = self.current();
        exit.successors().iter().for_each(|&next| self.program.blocks[next].predecessors.push(current));
        self.program.blocks[current].exit = exit;
    }

    pub fn begin(&mut self, label: Label) {
        let predecessors = &self.program.blocks[label].predecessors;
        let dominator = predecessors.iter().rev().copied().reduce(|a, b| self.common_dominator(a, b));
        let dominator = dominator.expect("a block is begun only if something jumps to it");
        let cold = predecessors.iter().all(|&predecessor| self.program.blocks[predecessor].cold);
        self.program.blocks[label].cold |= cold;
        self.places[label] =
            Place { rank: self.program.order.len(), dominator, depth: self.places[dominator].depth + 1 };
        self.program.order.push(label);
        self.resume(label);
    }

    pub fn begin_cold(&mut self, label: Label) {
        self.program.blocks[label].cold = true;
        self.begin(label);
    }

    /// Goes back to the end of a block that was begun earlier.
    pub fn resume(&mut self, label: Label) {
        let dominators = std::iter::successors(Some(label), |&label| Some(self.places[label].dominator));
        let missing: Vec<Label> = dominators.take_while(|&label| !self.dominates_current(label)).collect();
        self.path.truncate(self.places[label].depth + 1 - missing.len());
        self.path.extend(missing.iter().rev());
    }

    /// Merges one value per predecessor of the current block.
    pub fn phi(&mut self, args: &[Reg]) -> Reg {
        if args.iter().all(|&arg| arg == args[0]) {
            return args[0];
        }
        let node = Node { op: LaneOp::Phi, ty: self.ty(args[0]), args: args.into() };
        let existing = self
            .numbered
            .get(&(node.clone(), false))
            .copied()
            .filter(|&reg| self.home[reg] == self.current());
        existing.unwrap_or_else(|| {
            let facts =
                args.iter().map(|&arg| self.facts[arg]).reduce(Facts::union).expect("there are operands");
            let reg = self.push_phi(node.clone(), facts);
            self.numbered.insert((node, false), reg);
            reg
        })
    }

    /// Begins a loop's header, with one phi for each initial value.
    pub fn open_loop(&mut self, initial: &[Reg]) -> (Label, Vec<Reg>) {
        let header = self.label();
        self.preheaders.push(self.current());
        self.jump(header);
        self.begin(header);
        let mut phi = |&first: &Reg| {
            let ty = self.ty(first);
            self.push_phi(Node { op: LaneOp::Phi, ty, args: [first][..].into() }, Facts::any(ty))
        };
        (header, initial.iter().map(&mut phi).collect())
    }

    /// Jumps back to a header, with the next value for each of its phis.
    pub fn repeat_loop(&mut self, header: Label, next: &[Reg]) {
        for (&phi, &value) in self.program.blocks[header].phis.iter().zip(next) {
            self.program.nodes[phi].args.push(value);
        }
        self.jump(header);
    }

    /// The blocks begun from now on are outside the innermost open loop.
    pub fn close_loop(&mut self) {
        self.preheaders.pop();
    }

    fn push_phi(&mut self, node: Node, facts: Facts) -> Reg {
        let current = self.current();
        let reg = self.push(node, facts, current);
        self.program.blocks[current].phis.push(reg);
        reg
    }

    fn dominates_current(&self, label: Label) -> bool {
        self.path.get(self.places[label].depth) == Some(&label)
    }

    fn common_dominator(&self, mut a: Label, mut b: Label) -> Label {
        while a != b {
            let later = if self.places[a].rank > self.places[b].rank { &mut a } else { &mut b };
            *later = self.places[*later].dominator;
        }
        a
    }
}
