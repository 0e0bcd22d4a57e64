//! Loads a pattern that is known at compile time without a gather: as a few plain loads, blended together.
//!
//! The loads start wherever their wanted elements fall on places that the others leave free. At most one permute
//! then takes each element to its lane. For `a[4 * lane]`:
//!
//! ```text
//! load at  0:   0  .  .  .  4  .  .  .
//! load at  7:   .  8  .  .  . 12  .  .        blended:   0  8 16 24  4 12 20 28
//! load at 14:   .  . 16  .  .  . 20  .        permuted:  0  4  8 12 16 20 24 28
//! load at 21:   .  .  . 24  .  .  . 28
//! ```

use minicuda_compiler::ir::{Scalar, Type};

use crate::jit::lanes::{Builder, LaneOp, Memory, Reg, Ty};

/// More than this, and a gather is about as fast, and far shorter.
const MOST_PIECES: usize = 8;
/// In loads.
const COST_OF_PERMUTE: usize = 2;

/// One load, and the places of the blend that it fills.
struct Piece {
    offset: i64,
    /// It repeats one element, rather than reading consecutive ones.
    is_splat: bool,
    places: Vec<usize>,
}

impl Builder {
    /// The elements at `address + offsets[lane]`, unless they are too scattered. It may read a vector's length
    /// beyond them on either side.
    pub(super) fn load_in_pieces(
        &mut self,
        address: [Reg; 2],
        offsets: &[i64],
        scalar: Scalar,
    ) -> Option<Reg> {
        let size = i64::from(scalar.size());
        let direct = in_their_lanes(offsets, size);
        // Only 32-bit lanes can be permuted.
        let (pieces, sources) = match (size <= 4).then(|| in_any_place(offsets, size)) {
            Some((pieces, sources)) if pieces.len() + COST_OF_PERMUTE < direct.len() => (pieces, sources),
            _ => (direct, (0..offsets.len()).collect()),
        };
        (pieces.len() <= MOST_PIECES).then_some(())?;
        let blend = pieces.iter().fold(None, |blend, piece| {
            let memory = Memory { scalar, offset: piece.offset as i32 };
            let op = if piece.is_splat { LaneOp::LoadSplat(memory) } else { LaneOp::Load(memory) };
            let loaded = self.pinned(op, Ty::Vector(scalar.register()), &address);
            let wanted = self.table(Type::Pred, |place| piece.places.contains(&place).into());
            Some(blend.map_or(loaded, |blend| self.select(wanted, loaded, blend)))
        })?;
        let sources = self.table(Type::I32, |lane| sources[lane] as u64);
        Some(self.permute(blend, sources))
    }
}

/// Pieces that put every element straight into its lane.
fn in_their_lanes(offsets: &[i64], size: i64) -> Vec<Piece> {
    let (mut missing, mut pieces): (Vec<usize>, _) = ((0..offsets.len()).collect(), Vec::new());
    while let Some(&first) = missing.first() {
        let piece = |step: i64| {
            let start = |lane: usize| offsets[lane] - lane as i64 * step;
            let places = missing.iter().copied().filter(|&lane| start(lane) == start(first)).collect();
            Piece { offset: start(first), is_splat: step == 0, places }
        };
        let (run, copies) = (piece(size), piece(0));
        let best = if size >= 4 && copies.places.len() >= run.places.len() { copies } else { run };
        missing.retain(|lane| !best.places.contains(lane));
        pieces.push(best);
    }
    pieces
}

/// Pieces that put each distinct element somewhere, and for each lane where its own is.
fn in_any_place(offsets: &[i64], size: i64) -> (Vec<Piece>, Vec<usize>) {
    let mut held: Vec<Option<i64>> = vec![None; offsets.len()];
    let mut pieces = Vec::new();
    while let Some(&lowest) = offsets.iter().filter(|&&offset| !held.contains(&Some(offset))).min() {
        let free = || (0..held.len()).filter(|&place| held[place].is_none());
        let is_missing = |offset: i64| offsets.contains(&offset) && !held.contains(&Some(offset));
        let with_lowest_at = |place: usize| {
            let offset = lowest - place as i64 * size;
            let places = free().filter(|&place| is_missing(offset + place as i64 * size)).collect();
            Piece { offset, is_splat: false, places }
        };
        let best = free().rev().map(with_lowest_at).max_by_key(|piece| piece.places.len());
        let best = best.expect("there are as many places as lanes");
        best.places.iter().for_each(|&place| held[place] = Some(best.offset + place as i64 * size));
        pieces.push(best);
    }
    let place_of =
        |&offset: &i64| held.iter().position(|&other| other == Some(offset)).expect("all are held");
    (pieces, offsets.iter().map(place_of).collect())
}
