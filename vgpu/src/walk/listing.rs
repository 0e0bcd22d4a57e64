//! The IR of a kernel and of the user's functions that it calls, as numbered rows and a graph of blocks.

use minicuda_compiler::analysis::Cfg;
use minicuda_compiler::ir::{self, BlockId, FuncId, Loc, Module, Reconverge, Terminator};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::interp::Position;

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Listing {
    pub rows: Vec<Row>,
    pub blocks: Vec<ListingBlock>,
    /// The row of each block's first instruction.
    #[serde(skip)]
    places: FxHashMap<(FuncId, BlockId), u32>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Row {
    pub text: String,
    pub file: String,
    pub line: u32,
    pub block: u32,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ListingBlock {
    pub label: String,
    pub function: String,
    /// For a branch, where its condition holds comes first.
    pub successors: Vec<u32>,
    /// Where lanes that its branch splits meet again.
    pub meets_at: Option<u32>,
}

impl Listing {
    /// `functions` starts with the kernel.
    pub(crate) fn new(module: &Module, functions: &[FuncId]) -> Self {
        let mut listing = Self::default();
        for &id in functions.iter().filter(|&&id| id == functions[0] || is_users(module, id)) {
            listing.add_function(module, id);
        }
        listing
    }

    /// `None` inside our library.
    pub(crate) fn row_of(&self, (function, block, index): Position) -> Option<u32> {
        self.places.get(&(function, block)).map(|first| first + index as u32)
    }

    fn add_function(&mut self, module: &Module, id: FuncId) {
        let func = &module.functions[id];
        let (texts, cfg, first) = (ir::print_blocks(module, func), Cfg::new(func), self.blocks.len() as u32);
        // In the order of `minicuda ir`.
        let order: Vec<BlockId> = func.blocks.keys().filter(|&block| cfg.is_reachable(block)).collect();
        let number = |block: &BlockId| order.binary_search(block).ok().map(|place| first + place as u32);
        for (place, &block_id) in (first..).zip(&order) {
            let block = &func.blocks[block_id];
            self.places.insert((id, block_id), (self.rows.len() + block.phis.len()) as u32);
            let locs = block.phis.iter().map(|phi| phi.loc).chain(block.insts.iter().map(|inst| inst.loc));
            let rows = texts[block_id].iter().zip(locs.chain([block.terminator_loc]));
            self.rows.extend(rows.map(|(text, loc)| Row::new(module, text, loc, place)));
            if matches!(block.terminator.successors(), &[next] if next > block_id) {
                self.end_arm_in_place();
            }
            self.blocks.push(ListingBlock {
                label: format!("{block_id:?}"),
                function: func.name.clone(),
                successors: block.terminator.successors().iter().filter_map(number).collect(),
                meets_at: match block.terminator {
                    Terminator::Branch { reconverge: Reconverge::At(meeting), .. } => number(&meeting),
                    _ => None,
                },
            });
        }
    }

    /// The jump that ends an arm has the line of its `if`, and a reader would think that the lanes had gone back there.
    fn end_arm_in_place(&mut self) {
        if let [.., before, jump] = &mut self.rows[..]
            && before.file == jump.file
            && self.blocks.get(before.block as usize).is_none_or(|block| !block.successors.is_empty())
        {
            jump.line = jump.line.max(before.line);
        }
    }
}

impl Row {
    fn new(module: &Module, text: &str, loc: Loc, block: u32) -> Self {
        let span = module.user_span(loc);
        let file = module.sources.get(span.file).map(|file| file.name.clone()).unwrap_or_default();
        Self { text: text.into(), file, line: span.line, block }
    }
}

pub(super) fn is_users(module: &Module, function: FuncId) -> bool {
    !module.is_builtin(module.functions[function].loc)
}
