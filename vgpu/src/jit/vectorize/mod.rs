//! From regions of SIMT code to lane IR: one function that runs a row of blocks.
//!
//! ```text
//! for each block
//!     while the block has threads left
//!         for each region that its threads have reached
//!             for each strip of threads:  the region's code, on vectors
//! ```
//!
//! This file builds the outer loop, and `block` the others, which `interior` may ask for twice. The innermost body is a `strip`:
//!
//! | Its | Become | In |
//! | --- | --- | --- |
//! | branches and loops | masks | `control`, `loops`, `merge`, `solo` |
//! | values | scalars or vectors | `indices`, `affine`, `affine_rules` |
//! | addresses | checked places | `address`, `terms`, `global`, `reach`, `local` |
//! | accesses | vector loads and stores | `load`, `pieces`, `store`, `clusters`, `caches`, `atomic` |
//! | shuffles and votes | permutes and bit arithmetic | `warp` |
//! | other instructions | calls to the runtime | `requests` |

mod address;
mod affine;
mod affine_rules;
mod atomic;
mod block;
mod caches;
mod clusters;
mod control;
mod counters;
mod each_lane;
mod formats;
mod global;
mod indices;
mod interior;
mod load;
mod local;
mod loops;
mod merge;
mod pieces;
mod reach;
mod requests;
mod saves;
mod solo;
mod store;
mod strip;
mod terms;
mod warp;
mod width;

pub use global::ARENA_MARGIN;
pub use reach::Reach;
pub use width::sees_warps;

use std::mem::offset_of;

use minicuda_compiler::ir::{Axis, Function, Param, ParamKind, Scalar, Value};
use rustc_hash::FxHashMap;

use self::interior::Copies;
use super::lanes::{Builder, Facts, Program, Reg, Target, Ty};
use super::layout::BlockLayout;
use super::regions::Plan;
use super::services::Request;
use super::versions::Variant;
use super::workspace::{Header, WorkspaceLayout};
use crate::launch::Launch;
use crate::memory::address::PARAM_BASE;

/// What is fixed while one kernel is translated.
pub struct Setting<'a> {
    pub launch: &'a Launch<'a>,
    pub variant: &'a Variant,
    pub plan: &'a Plan,
    pub block: BlockLayout,
    pub workspace: &'a WorkspaceLayout,
    pub target: Target,
}

/// What running the code takes, besides the code.
#[derive(Default)]
pub struct Notes {
    pub requests: Vec<Request>,
    pub reaches: Vec<Reach>,
    /// The width of a strip, if the code would rather run one strip of many blocks than all of one block.
    pub sweep: Option<u32>,
    /// Strips should have had no more packs than this.
    most_packs: Option<usize>,
    /// Some test of indices might be settled if more were known of the block's place.
    has_open_tests: bool,
}

/// The values that the loops around a strip provide.
struct Inputs {
    params: FxHashMap<Value, Reg>,
    /// Where each pointer is among the arguments.
    pointer_offsets: FxHashMap<Reg, u32>,
    grid: [Reg; 3],
    block: [Reg; 3],
    block_size: [Reg; 3],
    shared_size: Reg,
    arena_origin: Reg,
    arena_span: Reg,
}

struct Kernel<'a> {
    setting: &'a Setting<'a>,
    build: Builder,
    inputs: Inputs,
    most_packs: usize,
    notes: Notes,
}

pub fn vectorize(setting: &Setting) -> (Program, Notes) {
    // Only the patterns of the accesses show that strips are too wide, and only translating finds those.
    let (mut program, mut notes) = translate(setting, usize::MAX, Copies::OneForAll);
    let most_packs = notes.most_packs.unwrap_or(usize::MAX);
    if notes.most_packs.is_some() {
        (program, notes) = translate(setting, most_packs, Copies::OneForAll);
    }
    let gets_a_copy = interior::may_pay(setting, &notes)
        && interior::pays(&program, &translate(setting, most_packs, Copies::InteriorAlone).0);
    if gets_a_copy { translate(setting, most_packs, Copies::InteriorAndEdges) } else { (program, notes) }
}

fn translate(setting: &Setting, most_packs: usize, copies: Copies) -> (Program, Notes) {
    let mut build = Builder::new(setting.target);
    let inputs = read_inputs(&mut build, setting);
    let mut kernel = Kernel { setting, build, inputs, most_packs, notes: Notes::default() };
    let most = setting.variant.most_blocks(Axis::X);
    let end = read_field(&mut kernel.build, offset_of!(Header, end_x), Facts::between(0, most));
    let slots = kernel.slots_to_run();
    let blocks = kernel.build.count(kernel.inputs.block[Axis::X as usize], end, 1);
    kernel.inputs.block[Axis::X as usize] = blocks.value;
    kernel.build.write_workspace(offset_of!(Header, block_x) as i32, blocks.value);
    kernel.clear_shared_memory();
    kernel.run_copies(copies, slots);
    kernel.build.end_count(blocks);
    (kernel.build.finish(), kernel.notes)
}

fn read_inputs(build: &mut Builder, setting: &Setting) -> Inputs {
    let Setting { launch, variant, .. } = *setting;
    let mut per_axis = |field: usize, facts: &dyn Fn(Axis) -> Facts| {
        [Axis::X, Axis::Y, Axis::Z].map(|axis| read_field(build, field + 4 * axis as usize, facts(axis)))
    };
    let grid = per_axis(offset_of!(Header, grid), &|axis| Facts::between(1, variant.most_blocks(axis)));
    let block =
        per_axis(offset_of!(Header, first_block), &|axis| Facts::between(0, variant.most_blocks(axis) - 1));
    let block_size = per_axis(offset_of!(Header, block_size), &|axis| {
        variant
            .block_size(axis)
            .map_or(Facts::between(1, setting.block.slots.into()), |size| Facts::exactly(size.into()))
    });
    let least_shared = variant.block().map_or(launch.kernel.shared_window(0), |_| variant.shared_size);
    let shared_size = Facts::between(least_shared as i64, variant.shared_size as i64);
    let shared_size = read_field(build, offset_of!(Header, shared_size), shared_size);
    let [arena_origin, arena_span] = [offset_of!(Header, arena_origin), offset_of!(Header, arena_span)]
        .map(|field| build.read_workspace(Ty::I64, Scalar::U64, field as i32));
    let func = &setting.plan.regions[0].func;
    let params = read_params(build, setting, func);
    let is_pointer = |(param, _): &(&Param, &u32)| {
        matches!(param.kind, ParamKind::Buffer { .. } | ParamKind::Scalar(Scalar::Ptr))
    };
    let pointers = func.params.iter().zip(&launch.kernel.param_offsets).filter(is_pointer);
    let pointer_offsets = pointers.map(|(param, &offset)| (params[&param.value], offset)).collect();
    Inputs { params, pointer_offsets, grid, block, block_size, shared_size, arena_origin, arena_span }
}

/// A 32-bit field of the header, unless the facts leave it only one value.
fn read_field(build: &mut Builder, field: usize, facts: Facts) -> Reg {
    if let Some(value) = facts.only_value() {
        return build.int(Ty::I32, value);
    }
    let value = build.read_workspace(Ty::I32, Scalar::U32, field as i32);
    build.assume(value, facts);
    value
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
