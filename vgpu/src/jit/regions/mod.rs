//! Splits a kernel at its barriers, so that a block can run as plain loops over its threads.
//!
//! A *region* is everything that a thread can reach from one barrier (or from the start) before the next.
//! Running a region for every thread, then the next region for every thread, is all that a barrier asks.
//!
//! ```text
//! A; for (k..) { B; __syncthreads(); C; }  D;        region 0: A, then B or D
//!                                                    region 1: C, then B or D
//! ```
//!
//! Each region is a barrier-free function of its own. A value that crosses a barrier is recomputed if that is
//! cheap, and otherwise *saved*: once for the block if it is uniform, else per lane. In region functions a
//! save's address is an `Operand::Global`; real globals have become constants by now.

mod barriers;
mod extract;
mod loop_exits;
mod recompute;
mod reducible;
mod solo_loops;
mod variables;

pub use barriers::barrier_counter;
pub use reducible::make_reducible;
pub use solo_loops::SoloLoop;
pub use variables::{Variable, demote};

use std::cell::OnceCell;

use minicuda_compiler::analysis::{Flow, LinearOrder, LoopId, Position, Scope, Step, Uniformity, Verdict};
use minicuda_compiler::entity;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{Function, GlobalId, Inst, Loc, Op, Operand, Phi, Type};

use super::prepare::Prepared;

entity!(pub struct SaveId = "save");

pub struct Plan {
    /// Region 0 starts the kernel; region `n` follows barrier `n`.
    pub regions: Vec<Region>,
    pub saves: Table<SaveId, Save>,
    pub schedule: Schedule,
    pub local_bytes: u32,
}

pub struct Region {
    pub func: Function,
    pub flow: Flow,
    pub order: LinearOrder,
    /// Over the whole block.
    pub uniformity: Uniformity,
    all_uniform: OnceCell<Uniformity>,
    pub solo_loops: Vec<SoloLoop>,
    /// The barrier that it follows.
    pub loc: Loc,
    /// The regions that may come next, with 0 for the end of the kernel.
    pub successors: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Save {
    pub ty: Type,
    pub home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Uniform,
    PerLane,
    /// Not needed under this schedule, so stores to it are dropped.
    Nowhere,
}

/// How much bookkeeping a block needs between regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// All threads go to the same barrier, or all exit.
    Together,
    /// Some threads may exit while the rest go to one barrier.
    WithExits,
    /// Threads may wait at different barriers. Each round, every region runs for the threads that are at it.
    Scattered,
}

impl SaveId {
    /// The barrier at which the block's threads wait.
    pub const NEXT_OF_BLOCK: SaveId = SaveId(0);
    /// The barrier at which this thread waits, or 0 once it has exited.
    pub const NEXT_OF_THREAD: SaveId = SaveId(1);
    /// Under [`Schedule::Scattered`], the region that this thread runs in this round.
    pub const CURRENT_OF_THREAD: SaveId = SaveId(2);

    /// The save that an instruction loads or stores, if it does.
    pub fn accessed_by(inst: &Inst) -> Option<SaveId> {
        if let Some(&Operand::Global(GlobalId(index))) = inst.args.first() {
            Some(SaveId(index))
        } else {
            None
        }
    }

    fn address(self) -> Operand {
        Operand::Global(GlobalId(self.0))
    }
}

impl Plan {
    pub fn new(Prepared { mut func, local_bytes }: Prepared, shared_bytes: u64) -> Self {
        barriers::lower_reductions(&mut func, barrier_counter(shared_bytes));
        let barriers = barriers::isolate(&mut func);
        recompute::recompute_after_barriers(&mut func, &barriers);
        let bookkeeping =
            [Home::Uniform, Home::Uniform, Home::Nowhere].map(|home| Save { ty: Type::I32, home });
        let mut saves = bookkeeping.into_iter().collect();
        let pieces = extract::regions(func, &barriers, &mut saves);
        let regions = pieces.into_iter().map(|piece| Region::new(piece, &saves)).collect();
        let mut plan = Self { regions, saves, schedule: Schedule::Together, local_bytes };
        plan.find_varying_saves();
        plan.choose_schedule();
        plan.regions.iter_mut().for_each(|region| region.solo_loops = solo_loops::find(region));
        plan
    }

    /// Every save starts uniform. One that is given a varying value varies, and may make others vary.
    fn find_varying_saves(&mut self) {
        loop {
            let stored = self.regions.iter().flat_map(|region| {
                let stores = region.func.insts().filter(|inst| matches!(inst.op, Op::Store(_)));
                stores
                    .filter(|store| !region.uniformity.is_uniform(store.args[1]))
                    .filter_map(SaveId::accessed_by)
            });
            let varying: Vec<SaveId> =
                stored.filter(|&save| self.saves[save].home == Home::Uniform).collect();
            if varying.is_empty() {
                return;
            }
            varying.into_iter().for_each(|save| self.saves[save].home = Home::PerLane);
            self.analyse_again();
        }
    }

    fn choose_schedule(&mut self) {
        if self.saves[SaveId::NEXT_OF_BLOCK].home == Home::PerLane {
            // Threads may now meet at a barrier in different rounds of a loop, so nothing stays uniform.
            self.schedule = Schedule::Scattered;
            self.saves.values_mut().for_each(|save| save.home = Home::PerLane);
            self.saves[SaveId::NEXT_OF_BLOCK].home = Home::Nowhere;
            self.analyse_again();
        } else if self.saves[SaveId::NEXT_OF_THREAD].home == Home::PerLane {
            self.schedule = Schedule::WithExits;
        } else {
            self.saves[SaveId::NEXT_OF_THREAD].home = Home::Nowhere;
        }
    }

    fn analyse_again(&mut self) {
        for region in &mut self.regions {
            region.uniformity = uniformity(&region.func, &region.flow, &region.order, &self.saves);
        }
    }
}

impl Region {
    fn new(piece: extract::Piece, saves: &Table<SaveId, Save>) -> Self {
        let extract::Piece { mut func, loc, successors } = piece;
        // Starting in the middle of a loop can give what remains of it two entries.
        make_reducible(&mut func);
        loop_exits::close_loops(&mut func);
        let flow = Flow::new(&func);
        let order = LinearOrder::new(&flow).expect("the region is reducible");
        let uniformity = uniformity(&func, &flow, &order, saves);
        Self {
            func,
            flow,
            order,
            uniformity,
            all_uniform: OnceCell::new(),
            solo_loops: Vec::new(),
            loc,
            successors,
        }
    }

    /// Uniformity as one thread on its own sees it.
    pub fn all_uniform(&self) -> &Uniformity {
        self.all_uniform
            .get_or_init(|| Uniformity::new(&self.func, &self.flow, &self.order, |_| Verdict::Uniform))
    }

    pub fn insts_in(&self, id: LoopId) -> impl Iterator<Item = &Inst> {
        self.flow.loops[id].blocks.iter().flat_map(|&block| &self.func.blocks[block].insts)
    }

    /// The phis that lanes bring operands for when they go to a step.
    pub fn phis_at(&self, position: Position) -> &[Phi] {
        let block = match self.order.steps[position] {
            Step::Block(block) => block,
            Step::Repeat(id) => self.flow.loops[id].header,
        };
        &self.func.blocks[block].phis
    }
}

fn uniformity(func: &Function, flow: &Flow, order: &LinearOrder, saves: &Table<SaveId, Save>) -> Uniformity {
    Uniformity::new(func, flow, order, |inst| match SaveId::accessed_by(inst) {
        Some(save) if saves[save].home == Home::Uniform => Verdict::Uniform,
        _ => Scope::Block.verdict(func, inst),
    })
}
