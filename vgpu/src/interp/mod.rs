//! The interpreter, which defines what the IR means.
//!
//! It works as the hardware does: one instruction at a time for a whole warp, under a mask of active lanes.
//! That is also what makes it fast, since decoding is paid once per warp and the lanes are a vector loop.
//!
//! From the outside in:
//! - [`residents`] starts further blocks when those that have started are waiting for them;
//! - [`block`] takes turns among a block's warps, and releases barriers;
//! - [`warp`] chooses which of a warp's [`paths`] runs, and notices when one [`spin`]s;
//! - [`execute`] runs a path's instructions, with [`arithmetic`], [`memory`] and [`collective`];
//! - [`decode`] turns the IR into the flat [`code`] that they read, over a file of [`registers`];
//! - [`spaces`] finds an address in the host's memory; [`lanes`] and [`rows`] are what every loop goes over.
//!
//! An [`Observer`] can watch all of this, and [`inspect`] each step. It can end a run, but change no result: only a
//! rehearsal, which is undone, may be steered.

mod arithmetic;
mod block;
mod code;
mod collective;
mod decode;
mod execute;
mod inspect;
mod lanes;
#[allow(unsafe_code)]
mod memory;
mod observer;
mod paths;
mod registers;
mod residents;
#[allow(unsafe_code)]
mod rows;
mod spaces;
mod spin;
mod warp;

use minicuda_compiler::diagnostic::Diagnostic;

pub use self::code::{Code, Position};
#[cfg(feature = "jit")]
pub use self::execute::DEEPEST_CALL;
pub use self::lanes::{LaneMask, Lanes, MAX_LANES};
pub use self::observer::{MemoryAccess, Observer, Step};
pub use self::paths::Wait;
use self::residents::Residents;
pub use self::rows::ROW;
use crate::Engine;
use crate::launch::{Launch, Outcome, Output, Pool, run_blocks, run_blocks_here};

pub fn run(launch: &Launch, pool: &mut Pool) -> Outcome {
    if launch.options.verbose && launch.options.engine == Engine::Interp {
        let message = format!("`{}` runs in the interpreter", launch.func.source_name());
        let note = Diagnostic::note("engine", launch.module.user_span(launch.func.loc), message);
        launch.progress.report(0, note.code, || note);
    }
    let code = code_of(launch);
    run_blocks(launch, pool, || {
        let mut runner = Residents::new(launch, code);
        move |blocks, output: &mut Output| runner.run(blocks, output, &mut ())
    })
}

/// Runs on one thread, so that the observer sees the same events in the same order every time.
pub fn run_observed(launch: &Launch, observer: &mut impl Observer) -> Outcome {
    let mut runner = Residents::new(launch, code_of(launch));
    run_blocks_here(launch, |blocks, output| runner.run(blocks, output, observer))
}

/// The [`Step::position`] of everything that a kernel can execute.
pub fn positions<'a>(launch: &Launch<'a>) -> impl Iterator<Item = Position> + use<'a> {
    code_of(launch).origins.iter().map(|origin| origin.position())
}

fn code_of<'a>(launch: &Launch<'a>) -> &'a Code {
    launch.kernel.code.get_or_init(|| decode::decode(launch.module, launch.kernel))
}
