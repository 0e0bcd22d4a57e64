//! A function cut into stretches, in a form that can be copied and rearranged.

use minicuda_compiler::analysis::Flow;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{
    AtomicOp, BlockId, FuncId, Function, Inst, Loc, Module, Op, Operand, Terminator, Value,
};

use super::loops::Counting;
use super::{Branch, CountedLoop, Line, Listing, Machine, Nest, Site, SiteId, Stretch, StretchId, recipes};
use crate::interp::Position;

/// The IR behind one listing: a stretch, or several trips of a loop.
#[derive(Clone)]
pub struct Piece {
    /// For several trips, the loop's header.
    pub block: BlockId,
    pub stretch: StretchId,
    pub copies: u32,
    pub items: Vec<Item>,
    pub accesses: u32,
    /// `None` for a jump, which a compiler avoids by how it lays the blocks out.
    pub ending: Option<Ending>,
    /// The phis of its successors, and their operands.
    pub moves: Vec<(Value, Operand)>,
}

#[derive(Clone)]
pub struct Item {
    pub inst: Inst,
    pub line: Line,
    pub stretch: StretchId,
    /// If it is an access: which, and its place among those of the piece.
    pub site: SiteId,
    pub ordinal: u32,
}

#[derive(Clone, Copy)]
pub struct Ending {
    pub operand: Option<Operand>,
    pub loc: Loc,
    pub line: Line,
    pub stretch: StretchId,
}

/// A copy of a function in which each block is one stretch.
pub struct Cut {
    id: FuncId,
    pub func: Function,
    /// The block and the place that each came from, and whether it ends as that block did.
    origins: Table<BlockId, (BlockId, usize, bool)>,
}

/// May the interpreter turn to other lanes of the warp after this?
pub fn ends_stretch(inst: &Inst) -> bool {
    inst.op.is_barrier() || inst.op.is_collective() || matches!(inst.op, Op::Call(_))
}

impl Cut {
    pub fn new(module: &Module, id: FuncId) -> Self {
        let mut func = module.functions[id].clone();
        let mut origins: Table<_, _> = func.blocks.keys().map(|block| (block, 0, true)).collect();
        for (block, whole) in module.functions[id].blocks.iter() {
            let ends = (0..whole.insts.len()).rev().filter(|&index| ends_stretch(&whole.insts[index]));
            for index in ends {
                func.split_block(block, index + 1);
                let is_last = std::mem::replace(&mut origins[block].2, false);
                origins.push((block, index + 1, is_last));
            }
        }
        Self { id, func, origins }
    }

    /// Adds its stretches and sites to the machine, with empty listings. The pieces are in reverse postorder.
    pub fn pieces(
        &self,
        module: &Module,
        flow: &Flow,
        counting: &Counting,
        machine: &mut Machine,
    ) -> Vec<Piece> {
        let blocks = flow.cfg.reverse_postorder().iter();
        let piece_for = |&id: &BlockId| {
            let (block, (origin, start, is_last)) = (&self.func.blocks[id], self.origins[id]);
            let (stretch, first_site) =
                (StretchId(machine.stretches.len() as u32), machine.sites.len() as u32);
            let items = self.items(module, id, stretch, machine);
            let line = machine.line_of(module, block.terminator_loc);
            let own_loop =
                flow.loops.innermost(id).filter(|&of| counting.are_trips_alike(flow.loops[of].header));
            let count = own_loop.and_then(|of| counting.counts.get(&of));
            let counted = count.filter(|count| count.exiting == id && self.func.is_kernel);
            let counted = counted.map(|count| CountedLoop { test: start + count.exit.test, ..count.exit });
            let is_exit = flow.loops.depth(id) == 0 && self.leads_to_exit(&block.terminator);
            let outermost = flow.loops.around(id).last().map(|of| Nest::Loop(flow.loops[of].header));
            machine.stretches.push(Stretch {
                start: (self.id, origin, start),
                length: items.len() as u32 + u32::from(is_last),
                emulated: block
                    .insts
                    .iter()
                    .filter_map(|inst| module.library_call(inst.loc))
                    .filter(|(_, name)| recipes::is_emulated(name))
                    .count() as u32,
                listing: Listing::default(),
                sites: first_site..machine.sites.len() as u32,
                nest: if self.func.is_kernel { outermost.unwrap_or(Nest::Outside) } else { Nest::Callee },
                branch: (block.terminator.successors().len() == 2).then_some(Branch {
                    line,
                    is_exit,
                    counted,
                }),
                trip: Vec::new(),
                unrolled: Vec::new(),
            });
            let ending =
                Ending { operand: block.terminator.operand(), loc: block.terminator_loc, line, stretch };
            let phis = block.terminator.successors().iter().flat_map(|&next| &self.func.blocks[next].phis);
            Piece {
                block: id,
                stretch,
                copies: 1,
                items,
                accesses: machine.sites.len() as u32 - first_site,
                ending: (!matches!(block.terminator, Terminator::Jump(_))).then_some(ending),
                moves: phis.map(|phi| (phi.result, phi.operand_from(id))).collect(),
            }
        };
        blocks.map(piece_for).collect()
    }

    fn items(&self, module: &Module, block: BlockId, stretch: StretchId, machine: &mut Machine) -> Vec<Item> {
        let ((origin, start, _), first_site) = (self.origins[block], machine.sites.len() as u32);
        let item_for = |(index, inst): (usize, &Inst)| {
            let (line, site) = (machine.line_of(module, inst.loc), SiteId(machine.sites.len() as u32));
            let accesses = match inst.op {
                Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Fill { .. } => 1,
                Op::Copy { .. } => 2,
                _ => 0,
            };
            for _ in 0..accesses {
                machine.sites.push(Site::new(inst, (self.id, origin, start + index), line));
            }
            Item { inst: inst.clone(), line, stretch, site, ordinal: site.0 - first_site }
        };
        self.func.blocks[block].insts.iter().enumerate().map(item_for).collect()
    }

    fn leads_to_exit(&self, terminator: &Terminator) -> bool {
        let targets = terminator.successors().iter().map(|&target| &self.func.blocks[target]);
        let mut empty = targets.filter(|target| target.insts.is_empty());
        self.func.is_kernel && empty.any(|target| matches!(target.terminator, Terminator::Return(_)))
    }
}

impl Site {
    fn new(inst: &Inst, position: Position, line: Line) -> Self {
        Self {
            position,
            line,
            is_issued: false,
            is_guarded: inst.guard.is_some(),
            is_volatile: inst.op.is_volatile(),
            is_aggregated: recipes::is_aggregated(inst.op),
            is_increment: matches!(inst.op, Op::Atomic(AtomicOp::Add, ..)) && inst.args[1] == Operand::i32(1),
            copy_align: if let Op::Copy { align, .. } | Op::Fill { align, .. } = inst.op {
                Some(align)
            } else {
                None
            },
            merged_bytes: None,
        }
    }
}

impl Machine {
    fn line_of(&mut self, module: &Module, loc: Loc) -> Line {
        let span = module.user_span(loc);
        self.lines.insert_full((span.file, span.line)).0 as Line
    }
}
