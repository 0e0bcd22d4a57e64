//! From regions of SIMT code to lane IR: one function that runs a row of blocks.
//!
//! ```text
//! for each block
//!     while the block has threads left
//!         for each region that its threads have reached
//!             for each strip of threads:  the region's code, on vectors
//! ```
//!
//! This file builds those loops. The innermost body is a [`Strip`]: `control` turns its branches into masks,
//! `affine` its values into scalars or vectors, and `address`, `load` and `store` its accesses into checked ones.

mod address;
mod affine;
mod affine_rules;
mod atomic;
mod clusters;
mod control;
mod counters;
mod each_lane;
mod formats;
mod global;
mod load;
mod local;
mod loops;
mod merge;
mod requests;
mod store;
mod strip;
mod terms;
mod warp;
mod width;

pub use global::ARENA_MARGIN;
pub use width::sees_warps;

use std::mem::offset_of;

use minicuda_compiler::ir::{Axis, Comparison, Function, Param, ParamKind, Scalar, Value};
use rustc_hash::FxHashMap;

use self::strip::Strip;
use super::Variant;
use super::lanes::{Builder, Facts, LaneOp, Memory, Program, Reg, Target, Ty};
use super::layout::BlockLayout;
use super::regions::{Home, Plan, Region, SaveId, Schedule};
use super::services::Request;
use super::workspace::{Header, WorkspaceLayout};
use crate::launch::Launch;
use crate::memory::address::PARAM_BASE;

/// What is fixed while one kernel is translated.
pub struct Setting<'a> {
    pub launch: &'a Launch<'a>,
    pub variant: Variant,
    pub plan: &'a Plan,
    pub block: BlockLayout,
    pub workspace: &'a WorkspaceLayout,
    pub target: Target,
}

/// The values that the loops around a strip provide.
struct Inputs {
    params: FxHashMap<Value, Reg>,
    grid: [Reg; 3],
    block: [Reg; 3],
    arena_origin: Reg,
    arena_span: Reg,
}

struct Kernel<'a> {
    setting: &'a Setting<'a>,
    build: Builder,
    inputs: Inputs,
    requests: Vec<Request>,
}

pub fn vectorize(setting: &Setting) -> (Program, Vec<Request>) {
    let mut build = Builder::new(setting.target);
    let inputs = read_inputs(&mut build, setting);
    let mut kernel = Kernel { setting, build, inputs, requests: Vec::new() };
    let end = read_index(&mut kernel.build, offset_of!(Header, end_x), setting.variant.most_blocks());
    let blocks = kernel.build.count(kernel.inputs.block[Axis::X as usize], end, 1);
    kernel.inputs.block[Axis::X as usize] = blocks.value;
    kernel.clear_shared_memory();
    kernel.run_block();
    kernel.build.end_count(blocks);
    (kernel.build.finish(), kernel.requests)
}

fn read_inputs(build: &mut Builder, setting: &Setting) -> Inputs {
    let most = setting.variant.most_blocks();
    let mut indices = |field: usize| std::array::from_fn(|axis| read_index(build, field + 4 * axis, most));
    let grid = indices(offset_of!(Header, grid));
    let block = indices(offset_of!(Header, first_block));
    let [arena_origin, arena_span] = [offset_of!(Header, arena_origin), offset_of!(Header, arena_span)]
        .map(|field| build.read_workspace(Ty::I64, Scalar::U64, field as i32));
    Inputs {
        params: read_params(build, setting, &setting.plan.regions[0].func),
        grid,
        block,
        arena_origin,
        arena_span,
    }
}

fn read_index(build: &mut Builder, field: usize, most: i64) -> Reg {
    let index = build.read_workspace(Ty::I32, Scalar::U32, field as i32);
    build.assume(index, Facts::between(0, most));
    index
}

fn read_params(build: &mut Builder, setting: &Setting, func: &Function) -> FxHashMap<Value, Reg> {
    let read = |(param, &offset): (&Param, &u32)| {
        let at = setting.workspace.arguments + offset as i32;
        let reg = match param.kind {
            ParamKind::Aggregate { .. } => build.int(Ty::I64, (PARAM_BASE + u64::from(offset)) as i64),
            ParamKind::Buffer { .. } => build.read_uniform(Scalar::Ptr, at),
            ParamKind::Scalar(scalar) => build.read_uniform(scalar, at),
        };
        (param.value, reg)
    };
    func.params.iter().zip(&setting.launch.kernel.param_offsets).map(read).collect()
}

impl Kernel<'_> {
    /// The interpreter's blocks start with zeros, so a program that forgets to initialise behaves alike here.
    fn clear_shared_memory(&mut self) {
        let step = 4 * self.setting.target.lanes as i64;
        let variables = crate::program::Kernel::shared_variables(self.setting.variant.shared_size);
        if variables.is_empty() {
            return;
        }
        let [start, end] =
            [variables.start, variables.end].map(|offset| self.build.int(Ty::I64, offset as i64));
        let workspace = self.build.workspace();
        let zero = self.build.int(Ty::INTS, 0);
        let offset = self.build.count(start, end, 2 * step);
        for part in [0, step as i32] {
            let memory = Memory { scalar: Scalar::U32, offset: self.setting.workspace.shared + part };
            self.build.pinned(LaneOp::Store(memory), Ty::Nothing, &[workspace, offset.value, zero]);
        }
        self.build.end_count(offset);
    }

    fn run_block(&mut self) {
        let plan = self.setting.plan;
        let next = self.run_region(0);
        if plan.schedule == Schedule::Scattered {
            return self.run_scattered_rounds();
        }
        let goes_back = |(number, region): (usize, &Region)| {
            region.successors.iter().any(|&next| (1..=number).contains(&(next as usize)))
        };
        if !plan.regions.iter().enumerate().any(goes_back) {
            self.run_round(next);
            return;
        }
        let (header, phis) = self.build.open_loop(&[next]);
        let next = self.run_round(phis[0]);
        let more = self.build.compare_imm(Comparison::Ne, next, 0);
        self.build.repeat_while(more, header, &[next]);
    }

    /// Tries each region in turn, running it if it is the `next` one. Gives the one that is next after that.
    fn run_round(&mut self, mut next: Reg) -> Reg {
        for number in 1..self.setting.plan.regions.len() {
            let due = self.build.compare_imm(Comparison::Eq, next, number as i64);
            let skipped = self.build.label();
            self.build.unless(due, skipped);
            let after = self.run_region(number);
            next = if self.build.is_targeted(skipped) {
                let join = self.build.otherwise(skipped);
                self.build.rejoin(join, &[after], &[next])[0]
            } else {
                after
            };
        }
        next
    }

    fn run_scattered_rounds(&mut self) {
        let (header, _) = self.build.open_loop(&[]);
        self.requests.push(Request::ReleaseBarriers);
        requests::call(&mut self.build, self.requests.len() - 1, self.inputs.block[Axis::X as usize]);
        let waiting = self.build.read_workspace(Ty::I32, Scalar::U32, offset_of!(Header, request) as i32);
        let any = self.build.compare_imm(Comparison::Ne, waiting, 0);
        let round = self.build.only_if(any);
        (1..self.setting.plan.regions.len()).for_each(|number| _ = self.run_region(number));
        self.build.end_if(round);
        self.build.repeat_while(any, header, &[]);
    }

    /// Runs one region for the whole block. Gives the region that its threads go on to, or 0.
    fn run_region(&mut self, number: usize) -> Reg {
        let Setting { plan, workspace, block, target, .. } = *self.setting;
        let (region, next_save) = (&plan.regions[number], workspace.saves[SaveId::NEXT_OF_BLOCK]);
        // Uniform saves are read before the first strip overwrites them.
        let restored = region.func.blocks[Function::ENTRY].insts.iter().filter_map(SaveId::accessed_by);
        let restored = restored.filter(|&save| plan.saves[save].home == Home::Uniform);
        let restored = restored
            .map(|save| (save, self.build.read_uniform(plan.saves[save].ty.scalar(), workspace.saves[save])));
        let restored: FxHashMap<SaveId, Reg> = restored.collect();
        let zero = self.build.int(Ty::I32, 0);
        let has_choice = region.successors.len() > 1 && plan.schedule != Schedule::Scattered;
        if has_choice {
            self.build.write_workspace(next_save, zero);
        }

        let width = width::choose(region, self.setting);
        let end = self.build.int(Ty::I32, block.slots.into());
        let strips = self.build.count(zero, end, width.into());
        Strip::new(self, region, width as usize / target.lanes, strips.value, restored).run(number);
        self.build.loc = None;
        self.build.end_count(strips);

        match region.successors[..] {
            _ if has_choice => self.build.read_workspace(Ty::I32, Scalar::U32, next_save),
            [only] => self.build.int(Ty::I32, only.into()),
            _ => zero,
        }
    }
}
