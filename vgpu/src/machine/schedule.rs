//! List scheduling: the order of a piece's instructions.
//!
//! A warp issues in order, and stops at the first instruction whose operand has not arrived. So a compiler moves
//! loads, and the arithmetic of their addresses, ahead of earlier work. We keep a clock, and always take the
//! instruction that can start soonest; among those, the one with the longest way still to go.
//!
//! Each value that is computed early takes a register for longer, which is what limits this.

use minicuda_compiler::ir::{Space, Value};
use rustc_hash::FxHashMap;

use super::accesses::Effect;
use super::registers::{Live, Sizes, pressures};
use super::select::Draft;
use super::{Instruction, Kind};
use crate::profile::Latencies;

/// No instruction moves ahead of more than this many others.
const WINDOW: usize = 192;

#[derive(Default)]
struct Node {
    /// Those that must come later, and by how many cycles.
    followers: Vec<(usize, u32)>,
    blockers: usize,
    earliest: u32,
    /// The cycles from its issue to the end of the piece.
    height: u32,
    is_placed: bool,
}

/// The registers in use as instructions are placed.
struct Pressure<'a> {
    now: u32,
    unread: FxHashMap<Value, u32>,
    live_out: &'a Live,
    sizes: &'a Sizes,
}

/// Gives the instructions in their new order, and the most registers that they use.
pub fn schedule(
    draft: &Draft,
    live_out: &Live,
    sizes: &Sizes,
    limit: u32,
    latency: &Latencies,
) -> (Vec<Instruction>, u32) {
    let in_order = pressures(draft, live_out, sizes);
    let mut nodes = graph(draft, latency);
    let mut pressure = Pressure { now: in_order[0], unread: FxHashMap::default(), live_out, sizes };
    draft
        .nodes
        .iter()
        .flat_map(|(it, _)| &it.reads)
        .for_each(|&value| *pressure.unread.entry(value).or_default() += 1);
    let (mut placed, mut peak, mut clock, mut first) = (Vec::new(), pressure.now, 0, 0);
    while first < nodes.len() {
        let rank = |index: usize| (nodes[index].earliest.max(clock), u32::MAX - nodes[index].height);
        // The first can always go. Another may if those that it overtakes will still have room.
        let (mut best, mut overtaken) = (first, 0);
        for index in first + 1..nodes.len().min(first + WINDOW) {
            overtaken = overtaken.max(in_order[index].saturating_sub(in_order[first]));
            if !nodes[index].is_placed && nodes[index].blockers == 0 && rank(index) < rank(best) {
                let after = pressure.after(&draft.nodes[index].0);
                if after <= pressure.now || after + overtaken <= limit {
                    best = index;
                }
            }
        }
        clock = rank(best).0 + 1;
        release(&mut nodes, best, clock - 1);
        pressure.place(&draft.nodes[best].0);
        placed.push(draft.nodes[best].0.clone());
        peak = peak.max(pressure.now);
        first += nodes[first..].iter().take_while(|node| node.is_placed).count();
    }
    (placed, peak)
}

fn graph(draft: &Draft, latency: &Latencies) -> Vec<Node> {
    let mut nodes: Vec<Node> = draft.nodes.iter().map(|_| Node::default()).collect();
    let mut writers: FxHashMap<Value, usize> = FxHashMap::default();
    let delay = |index: usize| expected_latency(&draft.nodes[index], latency);
    for (index, (instruction, effect)) in draft.nodes.iter().enumerate() {
        let data =
            instruction.reads.iter().filter_map(|value| writers.get(value)).map(|&from| (from, delay(from)));
        let is_last = matches!(instruction.kind, Kind::Branch | Kind::Barrier);
        let order = (index.saturating_sub(WINDOW)..index)
            .filter(|&earlier| is_last || effect.conflicts_with(&draft.nodes[earlier].1));
        for (from, cycles) in data.chain(order.map(|earlier| (earlier, 0))) {
            nodes[from].followers.push((index, cycles));
            nodes[index].blockers += 1;
        }
        writers.extend(instruction.writes.iter().map(|&value| (value, index)));
    }
    for index in (0..nodes.len()).rev() {
        let ways = nodes[index].followers.iter().map(|&(next, cycles)| nodes[next].height + cycles);
        nodes[index].height = ways.fold(delay(index), u32::max);
    }
    nodes
}

fn release(nodes: &mut [Node], placed: usize, clock: u32) {
    nodes[placed].is_placed = true;
    for (next, cycles) in std::mem::take(&mut nodes[placed].followers) {
        nodes[next].blockers -= 1;
        nodes[next].earliest = nodes[next].earliest.max(clock + cycles);
    }
}

/// What the compiler must assume, not knowing what will hit in a cache.
fn expected_latency((instruction, effect): &(Instruction, Effect), latency: &Latencies) -> u32 {
    match (instruction.kind, effect) {
        (Kind::Load | Kind::Atomic, Effect::Reads(place) | Effect::Writes(place))
            if place.space != Space::Shared =>
        {
            latency.l2
        }
        (Kind::Load | Kind::Atomic | Kind::Shuffle, _) => latency.shared,
        (Kind::Sfu | Kind::Position, _) => latency.sfu,
        (Kind::Fp64, _) => latency.fp64,
        _ => latency.arithmetic,
    }
}

impl Pressure<'_> {
    fn after(&self, instruction: &Instruction) -> u32 {
        let is_last_read = |value: &&Value| self.unread[value] == 1 && !self.live_out.contains(value);
        let freed: u32 = instruction.reads.iter().filter(is_last_read).map(|&value| self.sizes[value]).sum();
        (self.now + instruction.writes.iter().map(|&value| self.sizes[value]).sum::<u32>())
            .saturating_sub(freed)
    }

    fn place(&mut self, instruction: &Instruction) {
        self.now = self.after(instruction);
        instruction.reads.iter().for_each(|&value| *self.unread.entry(value).or_insert(1) -= 1);
    }
}
