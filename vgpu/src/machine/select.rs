//! Instruction selection: from each piece's IR to machine instructions.
//!
//! Much IR needs no instruction of its own. In `a[i * n + j]` the product is part of a multiply-add, and the
//! widening and scaling are part of the pointer's addition. Such a value is a *wire*: whoever reads it waits for
//! what it was made from. An address reuses the register of an earlier one that is a constant away.

use minicuda_compiler::analysis::Flow;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BinaryOp, BlockId, Inst, Loc, Module, Op, Operand, Space, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::{Addresses, Effect, Fate, Known};
use super::forms::Terms;
use super::pieces::{Item, Piece};
use super::recipes::{self, Recipe};
use super::{Instruction, Kind, Registers, Request, SiteId};

/// How many earlier addresses with the same terms are looked at.
const BASES_TRIED: usize = 4;
/// A wire of a long library routine would otherwise collect every value that the routine reads.
const MOST_SOURCES: usize = 8;

/// One piece's instructions, and how each is to be ordered.
#[derive(Default)]
pub struct Draft {
    pub nodes: Vec<(Instruction, Effect)>,
    pub moves: Vec<(Value, Registers)>,
}

pub struct Selection {
    pub drafts: Vec<Draft>,
    /// The IR's values, and the temporaries after them.
    pub value_count: u32,
    /// The loads that are part of another instruction, and the value that each gives.
    pub absorbed: Vec<(SiteId, Option<Value>)>,
}

struct Selector<'a> {
    module: &'a Module,
    flow: &'a Flow,
    addresses: &'a Addresses<'a>,
    wires: Table<Value, Option<Registers>>,
    fused: FxHashSet<Value>,
    /// For each library call that has a recipe, the one instruction that pays for it.
    payers: FxHashMap<Loc, (Loc, Op)>,
    /// The addresses so far, with their piece's number and block.
    bases: FxHashMap<Terms, Vec<(usize, Option<BlockId>, Operand)>>,
    selection: Selection,
}

/// `pieces` are in reverse postorder, then come the unrolled ones.
pub fn select(module: &Module, flow: &Flow, addresses: &Addresses, pieces: &[Piece]) -> Selection {
    let func = addresses.func;
    let mut wires = Table::filled(func.values.len(), None);
    // A kernel's arguments are in constant memory, which any instruction can read.
    if func.is_kernel {
        func.params.iter().for_each(|param| wires[param.value] = Some(Registers::new()));
    }
    let selection = Selection { drafts: Vec::new(), value_count: wires.len() as u32, absorbed: Vec::new() };
    let (fused, payers) = (fused_products(pieces), payers(module, pieces));
    let mut selector =
        Selector { module, flow, addresses, wires, fused, payers, bases: FxHashMap::default(), selection };
    let mut known_after: FxHashMap<BlockId, Vec<Known>> = FxHashMap::default();
    for piece in pieces {
        let mut known = match flow.cfg.predecessors(piece.block) {
            [only] => known_after.get(only).cloned().unwrap_or_default(),
            _ => Vec::new(),
        };
        selector.piece(piece, &addresses.fates(piece, &mut known));
        known_after.insert(piece.block, known);
    }
    selector.selection
}

impl Selector<'_> {
    fn piece(&mut self, piece: &Piece, fates: &FxHashMap<usize, Fate>) {
        self.selection.drafts.push(Draft::default());
        for (index, item) in piece.items.iter().enumerate() {
            match fates.get(&index) {
                Some(Fate::Repeats(values)) => {
                    for (&result, &value) in item.inst.results.iter().zip(values) {
                        self.wires[result] = Some(self.sources([value]));
                    }
                }
                // Shared loads are still counted as they are written.
                Some(Fate::Follows(Space::Shared)) => {
                    self.selection.absorbed.push((item.site, Some(item.inst.results[0])))
                }
                Some(Fate::Follows(_)) => {}
                Some(Fate::Leads(bytes, others)) => self.merged(piece, item, *bytes, others),
                None => self.item(piece, item),
            }
        }
        if let Some(ending) = piece.ending {
            let (reads, writes) = (self.sources(ending.operand), Registers::new());
            let (line, stretch) = (ending.line, ending.stretch);
            let branch = Instruction {
                kind: Kind::Branch,
                reads,
                writes,
                line,
                stretch,
                flops: 0,
                divides: false,
                request: None,
                spill_slot: 0,
            };
            self.draft().nodes.push((branch, Effect::Unknown));
        }
        self.draft().moves = piece.moves.iter().map(|&(phi, source)| (phi, self.sources([source]))).collect();
    }

    fn merged(&mut self, piece: &Piece, leader: &Item, bytes: u32, others: &[usize]) {
        self.item(piece, leader);
        let others = others.iter().map(|&other| &piece.items[other].inst);
        let stored = self.sources(others.clone().flat_map(|inst| inst.args[1..].iter().copied()));
        let (access, _) = self.draft().nodes.last_mut().expect("an access is an instruction");
        access.writes.extend(others.flat_map(|inst| inst.results.clone()));
        let new: Registers = stored.into_iter().filter(|value| !access.reads.contains(value)).collect();
        access.reads.extend(new);
        access.request.iter_mut().for_each(|request| request.merged_bytes = Some(bytes));
    }

    fn item(&mut self, piece: &Piece, item: &Item) {
        let (inst, mut operands): (_, Vec<Operand>) = (&item.inst, item.inst.operands().collect());
        if matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..)) {
            operands[0] = self.base_for(piece, operands[0]);
        } else if let Some(origin) = self.shifted_from(inst) {
            operands = vec![origin];
        }
        let mut reads = self.sources(operands);
        let kinds: Vec<Kind> =
            self.recipe(inst, &reads).iter().flat_map(|&(kind, n)| vec![kind; n.into()]).collect();
        if kinds.is_empty() {
            inst.results.iter().for_each(|&result| self.wires[result] = Some(reads.clone()));
            self.selection.absorbed.extend(matches!(inst.op, Op::Load(_)).then_some((item.site, None)));
        }
        for (step, &kind) in kinds.iter().enumerate() {
            let is_last = step + 1 == kinds.len();
            let writes = if is_last { inst.results[..].into() } else { self.temporary() };
            let (site, ordinal) = (SiteId(item.site.0 + step as u32), item.ordinal + step as u32);
            let is_access = matches!(kind, Kind::Load | Kind::Store | Kind::Atomic);
            let instruction = Instruction {
                kind,
                reads: std::mem::replace(&mut reads, writes.clone()),
                writes,
                line: item.line,
                stretch: item.stretch,
                flops: if is_last { recipes::flops(inst.op) } else { 0 },
                divides: recipes::is_integer_division(inst.op),
                request: is_access.then_some(Request { site, ordinal, merged_bytes: None }),
                spill_slot: 0,
            };
            let effect = self.addresses.effect(inst);
            self.draft().nodes.push((instruction, effect));
        }
    }

    fn recipe(&self, inst: &Inst, reads: &Registers) -> Recipe {
        if inst.op.is_pure()
            && let Some((call, name)) = self.module.library_call(inst.loc)
            && let Some(recipe) = recipes::of_function(name)
        {
            return if self.payers.get(&call) == Some(&(inst.loc, inst.op)) { recipe } else { &[] };
        }
        let is_fused =
            |operand: &Operand| operand.as_value().is_some_and(|value| self.fused.contains(&value));
        match inst.op {
            Op::Load(access) if matches!(access.space, Space::Const | Space::Param) && reads.is_empty() => {
                &[]
            }
            Op::PtrAdd if inst.args[1].as_const().is_some() => &[],
            _ if inst.results.first().is_some_and(|result| self.fused.contains(result)) => &[],
            Op::Binary(_, scalar) if scalar.size() == 4 && inst.args.iter().any(is_fused) => {
                &[(Kind::IntMul, 1)]
            }
            op => recipes::of_operation(op),
        }
    }

    /// An unrolled loop adds 4 to its counter once, not 1 four times.
    fn shifted_from(&self, inst: &Inst) -> Option<Operand> {
        let Op::Binary(BinaryOp::Add | BinaryOp::Sub, _) = inst.op else { return None };
        match self.addresses.forms.of(inst.results[0].into()).terms[..] {
            [(origin, 1)] if origin != inst.results[0].into() => Some(origin),
            _ => None,
        }
    }

    fn base_for(&mut self, piece: &Piece, pointer: Operand) -> Operand {
        let (number, dominators) = (self.selection.drafts.len(), &self.flow.dominators);
        let bases = self.bases.entry(self.addresses.forms.of(pointer).terms).or_default();
        let comes_first = |block: BlockId| block != piece.block && dominators.dominates(block, piece.block);
        let mut recent = bases.iter().rev().take(BASES_TRIED);
        if let Some(&(_, _, base)) =
            recent.find(|&&(owner, block, _)| owner == number || block.is_some_and(comes_first))
        {
            return base;
        }
        bases.push((number, (piece.copies == 1).then_some(piece.block), pointer));
        pointer
    }

    /// The registers behind some operands.
    fn sources(&self, operands: impl IntoIterator<Item = Operand>) -> Registers {
        let mut sources = Registers::new();
        for value in operands.into_iter().filter_map(Operand::as_value) {
            sources.extend_from_slice(self.wires[value].as_deref().unwrap_or(&[value]));
        }
        sources.sort_unstable_by(|a, b| b.cmp(a));
        sources.dedup();
        sources.truncate(MOST_SOURCES);
        sources
    }

    fn temporary(&mut self) -> Registers {
        self.selection.value_count += 1;
        Registers::from_slice(&[Value(self.selection.value_count - 1)])
    }

    fn draft(&mut self) -> &mut Draft {
        self.selection.drafts.last_mut().expect("a piece is being selected")
    }
}

/// The integer products that are only added to, in their own piece. A pointer absorbs a scaled index anywhere.
fn fused_products(pieces: &[Piece]) -> FxHashSet<Value> {
    let mut products = FxHashMap::default();
    for (number, piece) in pieces.iter().enumerate() {
        for inst in piece.items.iter().map(|item| &item.inst) {
            for value in inst.operands().filter_map(Operand::as_value) {
                let adds = matches!(inst.op, Op::Binary(BinaryOp::Add | BinaryOp::Sub, _));
                if inst.op != Op::PtrAdd && !(adds && products.get(&value) == Some(&number)) {
                    products.remove(&value);
                }
            }
            let is_product = match inst.op {
                Op::Binary(BinaryOp::Mul, scalar) => scalar.is_integer(),
                Op::Binary(BinaryOp::Shl, _) => inst.args[1].as_const().is_some(),
                _ => false,
            };
            products.extend(is_product.then(|| (inst.results[0], number)));
        }
        for value in piece.moves.iter().filter_map(|(_, source)| source.as_value()) {
            products.remove(&value);
        }
    }
    products.into_keys().collect()
}

/// A call is paid for by its last instruction before it first branches, since that is sure to run.
fn payers(module: &Module, pieces: &[Piece]) -> FxHashMap<Loc, (Loc, Op)> {
    let (mut payers, mut branched) = (FxHashMap::default(), FxHashSet::default());
    let call_of = |loc: Loc| module.library_call(loc).map(|(call, _)| call);
    for piece in pieces.iter().filter(|piece| piece.copies == 1) {
        for inst in piece.items.iter().map(|item| &item.inst).filter(|inst| inst.op.is_pure()) {
            if let Some(call) = call_of(inst.loc).filter(|call| !branched.contains(call)) {
                payers.insert(call, (inst.loc, inst.op));
            }
        }
        branched.extend(piece.ending.and_then(|ending| call_of(ending.loc)));
    }
    payers
}
