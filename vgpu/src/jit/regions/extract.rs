//! Copies each region out of the kernel as a function of its own.
//!
//! ```text
//! restore saves ─► the region's blocks ─► store saves ─► waiting: which barrier? ─► done: barrier or 0 ─► return
//!                                      └► exits ──────────────────────────────────►┘
//! ```
//!
//! The phis in `waiting` and `done` record where each thread went. Whether they are uniform tells the plan how
//! much bookkeeping the block needs.

use minicuda_compiler::analysis::{Cfg, Liveness};
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{
    BlockId, Builder, Function, Inst, Loc, Op, Operand, Phi, Terminator, Type, Value,
};
use minicuda_compiler::passes;
use rustc_hash::FxHashMap;

use super::barriers::Barrier;
use super::variables::{Variable, demote};
use super::{Home, Save, SaveId};

pub struct Piece {
    pub func: Function,
    pub loc: Loc,
    pub successors: Vec<u32>,
}

/// A value that crosses a barrier: its variable within a region, and its save between regions.
#[derive(Clone, Copy)]
struct Crossing {
    variable: Variable,
    save: Variable,
}

struct Kernel<'a> {
    func: Function,
    barriers: &'a [Barrier],
    /// What crosses each barrier.
    crossings: Vec<Vec<Crossing>>,
}

pub fn regions(mut func: Function, barriers: &[Barrier], saves: &mut Table<SaveId, Save>) -> Vec<Piece> {
    let liveness = Liveness::new(&func, &Cfg::new(&func));
    let params: Vec<Value> = func.params.iter().map(|param| param.value).collect();
    let mut by_value: FxHashMap<Value, Crossing> = FxHashMap::default();
    let mut crossing = |&value: &Value| {
        *by_value.entry(value).or_insert_with(|| {
            let ty = func.values[value].ty;
            let save = Variable::at(saves.push(Save { ty, home: Home::Uniform }).address(), ty);
            Crossing { variable: Variable::like(&mut func, value), save }
        })
    };
    let at_barrier = |barrier: &Barrier| {
        liveness
            .live_in(barrier.after)
            .iter()
            .filter(|value| !params.contains(value))
            .map(&mut crossing)
            .collect()
    };
    let crossings = barriers.iter().map(at_barrier).collect();
    demote(&mut func, &by_value.iter().map(|(&value, crossing)| (value, crossing.variable)).collect());
    let kernel = Kernel { func, barriers, crossings };
    (0..=barriers.len()).map(|number| kernel.region(number)).collect()
}

impl Kernel<'_> {
    fn region(&self, number: usize) -> Piece {
        let mut func = self.func.clone();
        let loc = number.checked_sub(1).map_or(func.loc, |index| self.barriers[index].loc);
        if let Some(index) = number.checked_sub(1) {
            let mut build = Builder::new(&mut func, Function::ENTRY, loc);
            self.crossings[index]
                .iter()
                .for_each(|crossing| transfer(&mut build, crossing.save, crossing.variable));
        }
        let successors = self.redirect(&mut func, number);
        func.remove_unreachable_blocks();
        passes::promote_slots(&mut func);
        drop_unchanged_saves(&mut func);
        Piece { func, loc, successors }
    }

    /// Makes the function start after barrier `number` and stop at the next. Gives where it may stop.
    fn redirect(&self, func: &mut Function, number: usize) -> Vec<u32> {
        self.barriers
            .iter()
            .for_each(|barrier| func.blocks[barrier.before].terminator = Terminator::Return(None));
        if let Some(index) = number.checked_sub(1) {
            func.blocks[Function::ENTRY].terminator = Terminator::Jump(self.barriers[index].after);
        }
        let cfg = Cfg::new(func);
        let ends = cfg.reverse_postorder().iter().filter(|&&block| cfg.successors(block).is_empty());
        let number_at = |block: BlockId| {
            self.barriers.iter().position(|barrier| barrier.before == block).map_or(0, |index| index + 1)
        };
        let ends: Vec<(BlockId, usize)> = ends.map(|&block| (block, number_at(block))).collect();
        let (mut waiting, mut done) = (Vec::new(), Vec::new());
        for &(block, next) in &ends {
            if let Some(index) = next.checked_sub(1) {
                let mut build = Builder::new(func, block, self.barriers[index].loc);
                self.crossings[index]
                    .iter()
                    .for_each(|crossing| transfer(&mut build, crossing.variable, crossing.save));
            }
            if next == 0 { &mut done } else { &mut waiting }.push((block, Operand::i32(next as i32)));
        }
        if !waiting.is_empty() {
            done.push(record(func, waiting, SaveId::NEXT_OF_BLOCK));
        }
        if !self.barriers.is_empty() && !done.is_empty() {
            record(func, done, SaveId::NEXT_OF_THREAD);
        }
        let mut successors: Vec<u32> = ends.iter().map(|&(_, next)| next as u32).collect();
        successors.sort_unstable();
        successors.dedup();
        successors
    }
}

fn transfer(build: &mut Builder, from: Variable, to: Variable) {
    let value = from.read(build);
    to.write(build, value);
}

/// Joins some blocks in a new one, which stores the operand of the one that each thread came from.
fn record(func: &mut Function, incoming: Vec<(BlockId, Operand)>, save: SaveId) -> (BlockId, Operand) {
    let (join, loc) = (func.add_block(), func.loc);
    incoming.iter().for_each(|&(block, _)| func.blocks[block].terminator = Terminator::Jump(join));
    let merged = match incoming[..] {
        [(_, first), ..] if incoming.iter().all(|&(_, operand)| operand == first) => first,
        _ => {
            let result = func.add_value(Type::I32);
            func.blocks[join].phis.push(Phi { result, incoming, loc });
            result.into()
        }
    };
    Variable::at(save.address(), Type::I32).write(&mut Builder::new(func, join, loc), merged);
    (join, merged)
}

/// A value that only passes through a region is still in its save.
fn drop_unchanged_saves(func: &mut Function) {
    let loads = func.blocks[Function::ENTRY].insts.iter().filter(|inst| matches!(inst.op, Op::Load(_)));
    let restored: Vec<[Operand; 2]> = loads
        .filter(|load| SaveId::accessed_by(load).is_some())
        .map(|load| [load.args[0], load.results[0].into()])
        .collect();
    let is_unchanged = |inst: &Inst| {
        matches!(inst.op, Op::Store(_)) && restored.iter().any(|pair| inst.args[..] == pair[..])
    };
    func.blocks.values_mut().for_each(|block| block.insts.retain(|inst| !is_unchanged(inst)));
}
