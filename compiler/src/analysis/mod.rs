//! Facts about a function. Only [`annotate_reconvergence`] writes its facts into the function.
//!
//! Each analysis is a snapshot: after a change to the control-flow graph, compute it again. Blocks that the
//! entry cannot reach are left out of all of them.

mod cfg;
mod dominators;
mod linear_order;
mod liveness;
mod loops;
mod reconvergence;
mod uniformity;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use linear_order::{LinearOrder, Position, Step};
pub use liveness::Liveness;
pub(crate) use loops::check_loop_depth;
pub use loops::{Loop, LoopId, Loops};
pub use reconvergence::annotate_reconvergence;
pub use uniformity::{Cause, Scope, Uniformity, Verdict};

use crate::ir::Function;

/// The three analyses of control flow that most others build on.
pub struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        Self { cfg, dominators, loops }
    }
}
