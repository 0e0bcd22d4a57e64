//! How many registers a thread needs: the most values that are live at any one point.
//!
//! That is measured on the machine instructions that something reads, so addresses which became offsets take none.

use minicuda_compiler::analysis::Cfg;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BlockId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::Effect;
use super::pieces::Piece;
use super::select::{Draft, Selection};
use super::{Instruction, Kind, Registers};

pub type Live = FxHashSet<Value>;
/// In 32-bit registers.
pub type Sizes = Table<Value, u32>;

/// Drops the instructions and results that nothing needs, and says which values are left.
pub fn sweep(selection: &mut Selection) -> Table<Value, bool> {
    let must_stay = |(instruction, effect): &(Instruction, Effect)| {
        matches!(effect, Effect::Writes(_) | Effect::Unknown) || instruction.kind == Kind::Shuffle
    };
    let mut inputs: Table<Value, Registers> = Table::filled(selection.value_count as usize, Registers::new());
    let mut wanted = Vec::new();
    for draft in &selection.drafts {
        for node in &draft.nodes {
            node.0.writes.iter().for_each(|&value| inputs[value].extend_from_slice(&node.0.reads));
            wanted.extend(node.0.reads.iter().filter(|_| must_stay(node)));
        }
        draft.moves.iter().for_each(|(phi, sources)| inputs[*phi].extend_from_slice(sources));
    }
    let mut is_needed = Table::filled(inputs.len(), false);
    while let Some(value) = wanted.pop() {
        if !std::mem::replace(&mut is_needed[value], true) {
            wanted.extend(&inputs[value]);
        }
    }
    for draft in &mut selection.drafts {
        draft
            .nodes
            .iter_mut()
            .for_each(|(instruction, _)| instruction.writes.retain(|value| is_needed[*value]));
        draft.nodes.retain(|node| must_stay(node) || !node.0.writes.is_empty());
        draft.moves.retain(|(phi, _)| is_needed[*phi]);
    }
    is_needed
}

/// What is live at the end of each piece. From each read, we walk back until we meet the definition.
pub fn live_out(
    cfg: &Cfg,
    phis: &FxHashMap<Value, BlockId>,
    pieces: &[Piece],
    drafts: &[Draft],
) -> Vec<Live> {
    let rolled = || pieces.iter().zip(drafts).filter(|(piece, _)| piece.copies == 1);
    let mut homes = phis.clone();
    for (piece, draft) in rolled() {
        homes.extend(draft.nodes.iter().flat_map(|(it, _)| &it.writes).map(|&value| (value, piece.block)));
    }
    let mut live_in: Table<BlockId, Live> = Table::filled(cfg.block_count(), Live::default());
    for (piece, draft) in rolled() {
        for value in draft.nodes.iter().flat_map(|(it, _)| &it.reads).copied().chain(moved(draft)) {
            let mut blocks = vec![piece.block];
            while let Some(block) = blocks.pop() {
                if homes.get(&value) != Some(&block) && live_in[block].insert(value) {
                    blocks.extend(cfg.predecessors(block));
                }
            }
        }
    }
    let after = |(piece, draft): (&Piece, &Draft)| {
        let next =
            if piece.copies == 1 { cfg.successors(piece.block) } else { std::slice::from_ref(&piece.block) };
        next.iter().flat_map(|&block| &live_in[block]).copied().chain(moved(draft)).collect()
    };
    pieces.iter().zip(drafts).map(after).collect()
}

/// The registers in use before each instruction, and after the last.
pub fn pressures(draft: &Draft, live_out: &Live, sizes: &Sizes) -> Vec<u32> {
    let mut live = live_out.clone();
    let mut pressures = vec![live.iter().map(|&value| sizes[value]).sum::<u32>()];
    for (instruction, _) in draft.nodes.iter().rev() {
        let born: u32 =
            instruction.writes.iter().filter(|value| live.remove(value)).map(|&it| sizes[it]).sum();
        let read: u32 =
            instruction.reads.iter().filter(|&&value| live.insert(value)).map(|&it| sizes[it]).sum();
        pressures.push(pressures[pressures.len() - 1] - born + read);
    }
    pressures.reverse();
    pressures
}

/// Keeps `excess` registers' worth in local memory: each is stored once and fetched once, spread over the piece.
pub fn spill(
    instructions: Vec<Instruction>,
    excess: u32,
    mut new_value: impl FnMut() -> Value,
) -> Vec<Instruction> {
    let (count, excess) = (instructions.len(), excess as usize);
    let mut spilled = Vec::new();
    for (index, mut instruction) in instructions.into_iter().enumerate() {
        for slot in index * excess / count..(index + 1) * excess / count {
            let blank = Instruction {
                reads: Registers::new(),
                writes: Registers::new(),
                flops: 0,
                divides: false,
                request: None,
                spill_slot: slot as u16,
                ..instruction
            };
            let writes = Registers::from_slice(&[new_value()]);
            instruction.reads.extend_from_slice(&writes);
            spilled.push(Instruction { kind: Kind::Spill, ..blank.clone() });
            spilled.push(Instruction { kind: Kind::Reload, writes, ..blank });
        }
        spilled.push(instruction);
    }
    spilled
}

fn moved(draft: &Draft) -> impl Iterator<Item = Value> {
    draft.moves.iter().flat_map(|(_, sources)| sources.iter().copied())
}
