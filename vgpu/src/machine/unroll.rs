//! Unrolling as nvcc does it: a counted loop with no branch inside gets a listing for several trips at once.
//!
//! That saves the tests in between. Far more important, it lets the loads of four trips be in flight together.
//! nvcc leaves a loop alone if its step is not a constant, so a grid-stride loop waits for each load in turn.

use minicuda_compiler::analysis::Loop;
use minicuda_compiler::ir::{BlockId, Function, Operand, Unroll, Value};
use rustc_hash::FxHashMap;

use super::loops::Count;
use super::pieces::Piece;

// In IR instructions, of which nvcc's code has about half as many.
const TINY_BODY: u64 = 10;
const SMALL_BODY: u64 = 120;
const LONGEST_UNROLLED: u64 = 6000;
/// Without a pragma, a longer loop is not unrolled fully.
const MOST_TRIPS: u64 = 64;

/// The numbers of trips that get a listing, most first.
pub fn factors(func: &Function, of: &Loop, count: &Count, hint: Option<Unroll>) -> Vec<u32> {
    let blocks = || of.blocks.iter().map(|&block| &func.blocks[block]);
    let is_straight = of
        .blocks
        .iter()
        .all(|&block| block == count.exiting || func.blocks[block].terminator.successors().len() == 1);
    if !is_straight || blocks().flat_map(|block| &block.insts).any(super::pieces::ends_stretch) {
        return Vec::new();
    }
    let size = blocks().map(|block| block.insts.len() as u64).sum::<u64>().max(1);
    let room = LONGEST_UNROLLED / size;
    let wanted = match (hint, count.trips) {
        (Some(Unroll::By(factor)), _) => vec![u64::from(factor).min(room)],
        (Some(Unroll::Fully), Some(trips)) => vec![trips.min(room), 4],
        (None, Some(trips)) if trips <= room.min(MOST_TRIPS) => vec![trips],
        _ if !count.has_constant_step || size > SMALL_BODY => Vec::new(),
        _ if size <= TINY_BODY && !count.is_wide => vec![16, 4],
        _ => vec![4],
    };
    let mut factors: Vec<u32> =
        wanted.into_iter().filter(|&n| n > 1 && n <= room).map(|n| n as u32).collect();
    factors.dedup_by(|later, earlier| later >= earlier);
    factors
}

/// One piece that does `copies` trips. `trip` is the loop's pieces in order, and new values are added to `func`.
pub fn repeat(func: &mut Function, trip: &[&Piece], exiting: BlockId, copies: u32) -> Piece {
    let mut unrolled = Piece { copies, items: Vec::new(), accesses: 0, ..trip[0].clone() };
    let mut names: FxHashMap<Value, Operand> = FxHashMap::default();
    let renamed = |names: &FxHashMap<Value, Operand>, operand: Operand| {
        operand.as_value().and_then(|value| names.get(&value).copied()).unwrap_or(operand)
    };
    for piece in (0..copies).flat_map(|_| trip) {
        for mut item in piece.items.iter().cloned() {
            item.inst.operands_mut().for_each(|operand| *operand = renamed(&names, *operand));
            for result in &mut item.inst.results {
                let copy = func.add_value(func.values[*result].ty);
                names.insert(std::mem::replace(result, copy), copy.into());
            }
            item.ordinal += unrolled.accesses;
            unrolled.items.push(item);
        }
        unrolled.accesses += piece.accesses;
        if piece.block == exiting {
            unrolled.ending = piece.ending.map(|mut ending| {
                ending.operand = ending.operand.map(|cond| renamed(&names, cond));
                ending
            });
        }
        unrolled.moves = piece.moves.iter().map(|&(phi, source)| (phi, renamed(&names, source))).collect();
        names.extend(unrolled.moves.iter().copied());
    }
    unrolled
}
