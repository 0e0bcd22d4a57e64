//! From regions of SIMT code to lane IR: one function that runs a row of blocks.
//!
//! ```text
//! for each block
//!     while the block has threads left
//!         for each region that its threads have reached
//!             for each strip of threads:  the region's code, on vectors
//! ```
//!
//! This file builds the outer loop, and `block` the others. The innermost body is a `strip`:
//!
//! | Its | Become | In |
//! | --- | --- | --- |
//! | branches and loops | masks | `control`, `loops`, `merge` |
//! | values | scalars or vectors | `affine`, `affine_rules` |
//! | addresses | checked places | `address`, `terms`, `global`, `local` |
//! | accesses | vector loads and stores | `load`, `store`, `clusters`, `atomic` |
//! | shuffles and votes | permutes and bit arithmetic | `warp` |
//! | other instructions | calls to the runtime | `requests` |

mod address;
mod affine;
mod affine_rules;
mod atomic;
mod block;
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
mod saves;
mod store;
mod strip;
mod terms;
mod warp;
mod width;

pub use global::ARENA_MARGIN;
pub use width::sees_warps;

use std::mem::offset_of;

use minicuda_compiler::ir::{Axis, Function, Param, ParamKind, Scalar, Value};
use rustc_hash::FxHashMap;

use super::Variant;
use super::lanes::{Builder, Facts, Program, Reg, Target, Ty};
use super::layout::BlockLayout;
use super::regions::Plan;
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
