//! Which launches can be sampled by rehearsing blocks. The others have their first blocks watched instead.

use minicuda_compiler::ir::{AtomicOp, FenceScope, GlobalKind, Op, Space};

use crate::launch::Launch;
use crate::machine::{Kind, Nest};

/// Would a block that is run alone do what it does among the others, and can that be undone unseen?
pub fn can_rehearse(launch: &Launch) -> bool {
    let insts = || launch.kernel.functions.iter().flat_map(|&id| launch.module.functions[id].insts());
    let is_forbidden = |op: Op| match op {
        Op::Store(access) => access.volatile && access.space != Space::Shared,
        _ => matches!(op, Op::Service(_) | Op::Fence(FenceScope::System)),
    };
    // The host may be watching pinned memory, or a flag in managed memory.
    let words = || launch.params.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    let signals = insts().any(|inst| matches!(inst.op, Op::Fence(_) | Op::Atomic(AtomicOp::Exch, ..)));
    let has_managed = words().any(|word| launch.arena.is_host_address(word))
        || launch.module.globals.values().any(|it| it.kind == GlobalKind::Managed);
    let is_watched = words().any(|word| launch.is_pinned(word)) || signals && has_managed;
    !(is_watched || insts().any(|inst| is_forbidden(inst.op)) || takes_tickets(launch))
}

/// A block that draws its work from a counter would, if it were alone, draw it all.
fn takes_tickets(launch: &Launch) -> bool {
    let machine = launch.machine();
    let drawing = machine.instructions.iter().filter(|it| it.kind == Kind::Atomic && !it.writes.is_empty());
    let in_loops = drawing.filter(|it| machine.stretches[it.stretch].nest != Nest::Outside);
    in_loops.filter_map(|it| it.request).any(|request| {
        let (function, block, index) = machine.sites[request.site].position;
        let op = launch.module.functions[function].blocks[block].insts[index].op;
        matches!(op, Op::Atomic(AtomicOp::Add | AtomicOp::Inc, space, _) if space != Space::Shared)
    })
}
