//! The JIT: compiles a kernel, when it is launched, to SIMD code for the host.
//!
//! One target-neutral middle does the thinking, and the back ends are thin:
//!
//! | Step | Gives |
//! | --- | --- |
//! | `versions` | what may be assumed about the launch |
//! | `prepare`, `recursion` | the kernel, inlined and specialised to those assumptions |
//! | `decline` | a reason to use the interpreter instead, if there is one |
//! | `rounds`, `regions` | a barrier-free function for each stretch between barriers |
//! | `vectorize` | `lanes`: loops over blocks and strips, with masks and checked accesses |
//! | `x86` or `cranelift` | machine code |
//! | `run`, `idle`, `services` | the results |
//!
//! Invariant: the results are the interpreter's, bit for bit, wherever those do not depend on scheduling.

mod code;
mod copies;
mod cranelift;
mod decline;
mod idle;
mod induction;
mod invariant_loads;
mod joins;
mod lanes;
mod layout;
mod prepare;
mod recursion;
mod regions;
mod rounds;
mod run;
mod services;
mod vectorize;
mod versions;
mod windows;
mod workspace;
mod x86;

use std::time::Instant;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::Loc;
use minicuda_compiler::source::Span;

use self::code::{Executable, MachineCode};
use self::decline::Declined;
use self::lanes::Target;
use self::layout::BlockLayout;
use self::regions::Plan;
use self::services::Request;
use self::vectorize::{Notes, Reach};
pub use self::versions::Cache;
use self::versions::Variant;
use self::workspace::WorkspaceLayout;
use self::x86::Isa;
use crate::launch::{Launch, Outcome, Pool};
use crate::{LaunchError, Simd, interp};

/// A stage of the JIT that can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    Lanes,
    Assembly,
}

struct Compiled {
    code: Executable,
    requests: Vec<Request>,
    reaches: Vec<Reach>,
    defers_atomics: bool,
    /// The width of a strip, if each is to be run across a whole row of blocks before the next.
    sweep: Option<u32>,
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
    let version = launch.kernel.compiled.version_for(launch, simd, |variant| compile_aloud(launch, variant));
    match &version.code {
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

/// The text of one stage of compiling for blocks like this launch's.
pub fn listing(launch: &Launch, simd: Simd, stage: Stage) -> Result<String, LaunchError> {
    let variant = Variant::exact(launch, simd).shape_alone();
    let text = translate(launch, &variant).and_then(|Translation { program, .. }| {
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
    notes: Notes,
    defers_atomics: bool,
    plan: Plan,
    block: BlockLayout,
    workspace: WorkspaceLayout,
}

/// The target-neutral middle.
fn translate(launch: &Launch, variant: &Variant) -> Result<Translation, Declined> {
    let (target, warp_size) = (target(variant.simd), launch.profile.warp_size);
    let mut prepared = prepare::prepare(launch, variant)?;
    decline::check(&prepared.func, variant.block(), warp_size)?;
    let sees_warps = prepared.func.insts().any(vectorize::sees_warps);
    let block = match variant.block() {
        Some(shape) => BlockLayout::new(shape, target.lanes as u32, warp_size, sees_warps),
        None => BlockLayout::for_any_shape(launch.profile.max_threads_per_block, warp_size),
    };
    let defers_atomics = services::can_defer_atomics(&prepared.func);
    rounds::pace_stride_loops(&mut prepared.func, variant);
    let plan = Plan::new(prepared, variant.shared_size);
    let packs = if sees_warps { warp_size as usize / target.lanes } else { 1 };
    let instructions: usize = plan.regions.iter().map(|region| region.func.insts().count()).sum();
    decline::check_size(instructions * packs, launch.func.loc)?;
    let workspace =
        WorkspaceLayout::new(&plan, &block, target.lanes, launch.kernel.param_size, variant.shared_size);
    let setting = vectorize::Setting { launch, variant, plan: &plan, block, workspace: &workspace, target };
    let (program, notes) = vectorize::vectorize(&setting);
    decline::check_program(&program, launch.func.loc)?;
    Ok(Translation { program, notes, defers_atomics, plan, block, workspace })
}

/// Compiles, and says so if the options ask.
fn compile_aloud(launch: &Launch, variant: &Variant) -> Result<Compiled, Declined> {
    let start = Instant::now();
    let compiled = compile(launch, variant)?;
    if launch.options.verbose {
        let (name, milliseconds) = (launch.func.source_name(), start.elapsed().as_secs_f64() * 1e3);
        let message = format!("`{name}` was compiled in {milliseconds:.2} ms for {variant}");
        launch
            .progress
            .report(0, "jit-compiled", || Diagnostic::note("jit-compiled", Span::NOWHERE, message));
    }
    Ok(compiled)
}

fn compile(launch: &Launch, variant: &Variant) -> Result<Compiled, Declined> {
    let Translation { program, notes, defers_atomics, plan, block, workspace } = translate(launch, variant)?;
    let code: Result<MachineCode, String> = match isa(variant.simd) {
        Some(isa) => x86::compile(&program, isa),
        None => cranelift::compile(&program),
    };
    let code = code.and_then(|code| Executable::new(&code).map_err(|error| error.to_string()));
    let threads = (0..block.slots).filter(|&slot| block.thread(slot).is_some());
    Ok(Compiled {
        code: code.map_err(|problem| back_end_failure(launch, &problem))?,
        requests: notes.requests,
        reaches: notes.reaches,
        defers_atomics,
        sweep: notes.sweep,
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

fn target(simd: Simd) -> Target {
    isa(simd).map_or(cranelift::TARGET, Isa::target)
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
