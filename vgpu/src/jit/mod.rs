//! The JIT: compiles a kernel, when it is launched, to SIMD code for the host.
//!
//! One target-neutral middle does the thinking, and the back ends are thin:
//!
//! | Step | Gives |
//! | --- | --- |
//! | `prepare`, `recursion` | the kernel, inlined and specialised to the block's shape |
//! | `decline` | a reason to use the interpreter instead, if there is one |
//! | `regions` | a barrier-free function for each stretch between barriers |
//! | `vectorize` | `lanes`: loops over blocks and strips, with masks and checked accesses |
//! | `x86` or `cranelift` | machine code |
//! | `run`, `idle`, `services` | the results |
//!
//! Invariant: the results are the interpreter's, bit for bit, wherever those do not depend on scheduling.

mod code;
mod cranelift;
mod decline;
mod idle;
mod induction;
mod joins;
mod lanes;
mod layout;
mod prepare;
mod recursion;
mod regions;
mod run;
mod services;
mod vectorize;
mod windows;
mod workspace;
mod x86;

use std::sync::{Arc, Mutex, PoisonError};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::Loc;
use rustc_hash::FxHashMap;

use self::code::{Executable, MachineCode};
use self::decline::Declined;
use self::layout::BlockLayout;
use self::regions::Plan;
use self::services::Request;
use self::workspace::WorkspaceLayout;
use self::x86::Isa;
use crate::launch::{Launch, Outcome, Pool};
use crate::{Dim3, LaunchError, Simd, interp};

/// A stage of the JIT that can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    Lanes,
    Assembly,
}

/// The compiled forms of one kernel.
#[derive(Default)]
pub struct Cache(Mutex<FxHashMap<Variant, Arc<Result<Compiled, Declined>>>>);

/// What compiled code assumes about a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Variant {
    simd: Simd,
    block: Dim3,
    shared_size: u64,
    /// Thread indices along each axis of the grid may pass 2^30.
    huge_grid: bool,
    /// A 32-bit index that wraps could still land in the arena.
    huge_arena: bool,
}

struct Compiled {
    code: Executable,
    requests: Vec<Request>,
    block: BlockLayout,
    workspace: WorkspaceLayout,
    local_bytes: u32,
    region_locs: Vec<Loc>,
    /// Where each thread's lane of its pack's memory starts in the workspace.
    thread_memory: Vec<usize>,
}

pub fn is_on_host(simd: Simd) -> bool {
    isa(simd).map_or_else(cranelift::is_on_host, Isa::is_on_host)
}

/// Runs a launch on compiled code, or else on the interpreter if the options allow it.
pub fn run(launch: &Launch, pool: &mut Pool, simd: Simd) -> Result<Outcome, LaunchError> {
    let variant = Variant::of(launch, simd);
    let mut cache = launch.kernel.compiled.0.lock().unwrap_or_else(PoisonError::into_inner);
    let compiled = cache.entry(variant).or_insert_with(|| Arc::new(compile(launch, variant))).clone();
    drop(cache);
    match &*compiled {
        Ok(compiled) => Ok(run::run(compiled, launch, pool)),
        Err(declined) if launch.options.no_fallback => Err(refusal(declined, launch)),
        Err(declined) => {
            if launch.options.verbose {
                let message =
                    format!("`{}` runs on the interpreter: {}", launch.func.source_name(), declined.reason);
                launch.progress.report(0, "jit-declined", || {
                    Diagnostic::note("jit-declined", launch.module.user_span(declined.loc), message)
                });
            }
            Ok(interp::run(launch, pool))
        }
    }
}

/// The text of one stage of compiling for this launch.
pub fn listing(launch: &Launch, simd: Simd, stage: Stage) -> Result<String, LaunchError> {
    let text = translate(launch, Variant::of(launch, simd)).and_then(|Translation { program, .. }| {
        let text = match (stage, isa(simd)) {
            (Stage::Lanes, _) => Ok(program.listing(launch.module)),
            (Stage::Assembly, Some(isa)) => x86::compile(&program, isa).map(|code| x86::disassemble(&code)),
            (Stage::Assembly, None) => cranelift::assembly(&program),
        };
        text.map_err(|problem| back_end_failure(launch, &problem))
    });
    text.map_err(|declined| refusal(&declined, launch))
}

struct Translation {
    program: lanes::Program,
    requests: Vec<Request>,
    plan: Plan,
    block: BlockLayout,
    workspace: WorkspaceLayout,
}

/// The target-neutral middle.
fn translate(launch: &Launch, variant: Variant) -> Result<Translation, Declined> {
    let target = isa(variant.simd).map_or(cranelift::TARGET, Isa::target);
    let warp_size = launch.profile.warp_size;
    let prepared = prepare::prepare(launch)?;
    decline::check(&prepared.func, variant.block, warp_size)?;
    let sees_warps = prepared.func.insts().any(vectorize::sees_warps);
    let block = BlockLayout::new(variant.block, target.lanes as u32, warp_size, sees_warps);
    let plan = Plan::new(prepared, variant.shared_size);
    let workspace =
        WorkspaceLayout::new(&plan, &block, target.lanes, launch.kernel.param_size, variant.shared_size);
    let setting = vectorize::Setting { launch, variant, plan: &plan, block, workspace: &workspace, target };
    let (program, requests) = vectorize::vectorize(&setting);
    Ok(Translation { program, requests, plan, block, workspace })
}

fn compile(launch: &Launch, variant: Variant) -> Result<Compiled, Declined> {
    let Translation { program, requests, plan, block, workspace } = translate(launch, variant)?;
    let code: Result<MachineCode, String> = match isa(variant.simd) {
        Some(isa) => x86::compile(&program, isa),
        None => cranelift::compile(&program),
    };
    let code = code.and_then(|code| Executable::new(&code).map_err(|error| error.to_string()));
    let threads = (0..block.slots).filter(|&slot| block.thread(slot).is_some());
    Ok(Compiled {
        code: code.map_err(|problem| back_end_failure(launch, &problem))?,
        requests,
        thread_memory: threads.map(|slot| workspace.lane_word(0, slot, 0)).collect(),
        block,
        workspace,
        local_bytes: plan.local_bytes,
        region_locs: plan.regions.iter().map(|region| region.loc).collect(),
    })
}

fn isa(simd: Simd) -> Option<Isa> {
    match simd {
        Simd::Avx512 => Some(Isa::Avx512),
        Simd::Avx2 => Some(Isa::Avx2),
        Simd::Portable => None,
    }
}

fn back_end_failure(launch: &Launch, problem: &str) -> Declined {
    Declined::new(launch.func.loc, format!("no machine code could be made ({problem})"))
}

fn refusal(declined: &Declined, launch: &Launch) -> LaunchError {
    let message = format!("the JIT cannot run `{}`: {}", launch.func.source_name(), declined.reason);
    let error = Diagnostic::error("jit-declined", launch.module.user_span(declined.loc), message);
    LaunchError::Declined(
        error.with_help("the interpreter can run it, and does unless `--no-fallback` is given").into(),
    )
}

impl Variant {
    fn of(launch: &Launch, simd: Simd) -> Self {
        let (grid, block) = (launch.config.grid, launch.config.block);
        let ordinary = Self {
            simd,
            block,
            shared_size: launch.shared_size,
            huge_grid: false,
            huge_arena: launch.arena.limit >= 1 << 31,
        };
        Self { huge_grid: i64::from(grid.x.max(grid.y).max(grid.z)) > ordinary.most_blocks(), ..ordinary }
    }

    /// A bound on each dimension of the grid, so that index arithmetic is known not to overflow.
    fn most_blocks(self) -> i64 {
        let widest = self.block.x.max(self.block.y).max(self.block.z).next_power_of_two();
        if self.huge_grid { i32::MAX.into() } else { (1 << 30) / i64::from(widest) }
    }
}
