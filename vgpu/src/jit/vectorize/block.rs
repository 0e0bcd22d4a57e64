//! Running one block: its regions in the order that its barriers dictate, each as a loop over strips.
//!
//! Regions may follow each other in any order, so they stand in one loop, each behind a test of whether it is
//! next. Where the next region is known at compile time, the tests and the loop fold away.

use std::mem::offset_of;

use minicuda_compiler::ir::{BinaryOp, Comparison, Function, Inst, Op, Scalar};
use rustc_hash::FxHashMap;

use super::strip::Strip;
use super::{Kernel, Setting, read_field, requests, width};
use crate::jit::lanes::{Facts, LaneOp, Memory, Reg, Ty};
use crate::jit::regions::{Home, Region, SaveId, Schedule};
use crate::jit::services::Request;
use crate::jit::workspace::Header;
use crate::program;

impl Kernel<'_> {
    /// The interpreter's blocks start with zeros, so a program that forgets to initialise behaves alike here.
    pub fn clear_shared_memory(&mut self) {
        let step = 4 * self.setting.target.lanes as i64;
        let variables = program::Kernel::shared_variables(self.setting.variant.shared_size);
        if variables.is_empty() {
            return;
        }
        let slack = self.setting.variant.shared_size - variables.end;
        let size = self.build.convert(Scalar::S64, Scalar::S32, self.inputs.shared_size);
        let start = self.build.int(Ty::I64, variables.start as i64);
        let end = self.build.binary_imm(BinaryOp::Sub, size, slack as i64);
        let has_any = self.build.pure(Op::Compare(Comparison::Lt, Scalar::S64), &[start, end]);
        let some = self.build.only_if(has_any);
        let workspace = self.build.workspace();
        let zero = self.build.int(Ty::INTS, 0);
        let offset = self.build.count(start, end, 2 * step);
        for part in [0, step as i32] {
            let memory = Memory { scalar: Scalar::U32, offset: self.setting.workspace.shared + part };
            self.build.pinned(LaneOp::Store(memory), Ty::Nothing, &[workspace, offset.value, zero]);
        }
        self.build.end_count(offset);
        self.build.end_if(some);
    }

    /// The first slot and the end. They come from the header in a general version, and for a sweep. If an
    /// access calls the sweep off later, the header spans the whole block, which fits the same facts.
    pub fn slots_to_run(&mut self) -> [Reg; 2] {
        let Setting { plan, block, variant, .. } = *self.setting;
        let width = width::choose(&plan.regions[0], self.setting, self.most_packs);
        self.notes.sweep = self.may_sweep().then_some(width);
        let multiples =
            |min: u32, max: u32| Facts { min: min.into(), max: max.into(), low_zeros: width.ilog2() };
        let (first, end) = match (self.notes.sweep, variant.block()) {
            (Some(_), _) => (multiples(0, block.slots - width), multiples(width, block.slots)),
            (None, Some(_)) => (Facts::exactly(0), Facts::exactly(block.slots.into())),
            (None, None) => (Facts::exactly(0), multiples(width, block.slots)),
        };
        [(offset_of!(Header, first_slot), first), (offset_of!(Header, end_slot), end)]
            .map(|(field, facts)| read_field(&mut self.build, field, facts))
    }

    /// A 16 x 16 block of a stencil touches one cache line in each of many rows, which no prefetcher follows. If
    /// nothing ties a block's threads together, a few rows can be *swept* across all the blocks side by side instead.
    /// A kernel with loops is left alone, since it probably reads the same data in every row of a block.
    fn may_sweep(&self) -> bool {
        let Setting { plan, block, variant, .. } = *self.setting;
        let is_plain = |inst: &Inst| inst.op.is_pure() || matches!(inst.op, Op::Load(_) | Op::Store(_));
        let [region] = &plan.regions[..] else { return false };
        block.shape.y * block.shape.z > 1
            && variant.shared_size == 0
            && region.flow.loops.count() == 0
            && region.func.insts().all(is_plain)
    }

    pub fn run_block(&mut self, slots: [Reg; 2]) {
        let plan = self.setting.plan;
        let next = self.run_region(0, slots);
        if plan.schedule == Schedule::Scattered {
            return self.run_scattered_rounds(slots);
        }
        let goes_back = |(number, region): (usize, &Region)| {
            region.successors.iter().any(|&next| (1..=number).contains(&(next as usize)))
        };
        if !plan.regions.iter().enumerate().any(goes_back) {
            self.run_round(next, slots);
            return;
        }
        let (header, phis) = self.build.open_loop(&[next]);
        let next = self.run_round(phis[0], slots);
        let more = self.build.compare_imm(Comparison::Ne, next, 0);
        self.build.repeat_while(more, header, &[next]);
    }

    /// Tries each region in turn, running it if it is the `next` one. Gives the one that is next after that.
    fn run_round(&mut self, mut next: Reg, slots: [Reg; 2]) -> Reg {
        for number in 1..self.setting.plan.regions.len() {
            let due = self.build.compare_imm(Comparison::Eq, next, number as i64);
            let skipped = self.build.label();
            self.build.unless(due, skipped);
            let after = self.run_region(number, slots);
            next = if self.build.is_targeted(skipped) {
                let join = self.build.otherwise(skipped);
                self.build.rejoin(join, &[after], &[next])[0]
            } else {
                after
            };
        }
        next
    }

    /// In each round the runtime releases all the barriers, and every region runs for the threads that were at its own.
    fn run_scattered_rounds(&mut self, slots: [Reg; 2]) {
        let (header, _) = self.build.open_loop(&[]);
        self.notes.requests.push(Request::ReleaseBarriers);
        requests::call(&mut self.build, self.notes.requests.len() - 1);
        let waiting = self.build.read_workspace(Ty::I32, Scalar::U32, offset_of!(Header, request) as i32);
        let any = self.build.compare_imm(Comparison::Ne, waiting, 0);
        let round = self.build.only_if(any);
        for number in 1..self.setting.plan.regions.len() {
            self.run_region(number, slots);
        }
        self.build.end_if(round);
        self.build.repeat_while(any, header, &[]);
    }

    /// Runs one region for the whole block. Gives the region that its threads go on to, or 0.
    fn run_region(&mut self, number: usize, [first, end]: [Reg; 2]) -> Reg {
        let Setting { plan, workspace, target, .. } = *self.setting;
        let (region, next_save) = (&plan.regions[number], workspace.saves[SaveId::NEXT_OF_BLOCK]);
        let restored = self.restore_uniform_saves(region);
        let zero = self.build.int(Ty::I32, 0);
        let has_choice = region.successors.len() > 1 && plan.schedule != Schedule::Scattered;
        if has_choice {
            self.build.write_workspace(next_save, zero);
        }

        let width = width::choose(region, self.setting, self.most_packs);
        let strips = self.build.count(first, end, width.into());
        Strip::new(self, region, width as usize / target.lanes, strips.value, restored).run(number);
        self.build.loc = None;
        self.build.end_count(strips);

        match region.successors[..] {
            _ if has_choice => self.build.read_workspace(Ty::I32, Scalar::U32, next_save),
            [only] => self.build.int(Ty::I32, only.into()),
            _ => zero,
        }
    }

    /// Uniform saves are read before the first strip overwrites them.
    fn restore_uniform_saves(&mut self, region: &Region) -> FxHashMap<SaveId, Reg> {
        let Setting { plan, workspace, .. } = *self.setting;
        let saves = region.func.blocks[Function::ENTRY].insts.iter().filter_map(SaveId::accessed_by);
        let read = |save: SaveId| {
            (save, self.build.read_uniform(plan.saves[save].ty.scalar(), workspace.saves[save]))
        };
        saves.filter(|&save| plan.saves[save].home == Home::Uniform).map(read).collect()
    }
}
