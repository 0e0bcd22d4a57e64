//! What the CPU's caches make of an access whose pattern is known.

use minicuda_compiler::ir::{Inst, Op, Operand, Space};
use rustc_hash::{FxHashMap, FxHashSet};

use super::address::{Pattern, Places};
use super::strip::Strip;
use crate::jit::lanes::Reg;

const LINE: i64 = 64;
/// Lines this far apart compete for the few ways of one set of the first-level cache.
const SET_PERIOD: i64 = 4096;
const WAYS: usize = 8;
/// An output this large will have left the cache before anything reads it.
const LARGER_THAN_CACHES: i64 = 32 << 20;

impl Strip<'_, '_> {
    /// In `a[row * 1024 + k]` each lane reads along its own line, and all those lines fall into one set. With more
    /// lanes than ways, every line is evicted before its next element is read, so this asks for a narrower strip.
    pub fn note_conflicts(&mut self, places: &Places) {
        let Places::Patterned(patterns) = places else { return };
        let mut lines: Vec<_> = patterns.iter().flat_map(lines_of).collect();
        lines.sort_unstable();
        lines.dedup();
        let mut sets = FxHashMap::default();
        lines
            .iter()
            .for_each(|&(index, line)| *sets.entry((index, line % (SET_PERIOD / LINE))).or_insert(0) += 1);
        let most_in_a_set = sets.into_values().max().unwrap_or(0);
        if most_in_a_set > WAYS && self.region.flow.loops.count() > 0 {
            // Other accesses need ways too.
            let most = (self.packs * WAYS / 2 / most_in_a_set).max(1);
            self.notes.most_packs = Some(self.notes.most_packs.map_or(most, |other| other.min(most)));
        }
    }

    /// Should a store bypass the caches? That saves reading each line before overwriting it. It must fill whole
    /// lines of a large buffer that the kernel does not read. Such stores are weakly ordered, so nothing in the kernel
    /// may signal to other threads.
    pub fn should_stream(&mut self, address: Operand, places: &Places, size: i64) -> bool {
        let Places::Patterned(patterns) = places else { return false };
        let root = self.root_of(address);
        size >= 4
            && self.fills_lines(patterns, size)
            && self.streamable.get_or_init(|| self.find_streamable()).contains(&root)
            && self.rely_on_alignment(root, &patterns[0], LARGER_THAN_CACHES, LINE)
    }

    /// The pointers that the region stores through and never loads through; none if the kernel signals.
    fn find_streamable(&self) -> FxHashSet<Operand> {
        if self.setting.plan.regions.iter().any(|region| region.func.insts().any(signals)) {
            return FxHashSet::default();
        }
        let roots = |is_wanted: fn(&Op) -> bool| -> FxHashSet<Operand> {
            let accesses = self.region.func.insts().filter(|inst| is_wanted(&inst.op));
            accesses.map(|inst| self.root_of(inst.args[0])).collect()
        };
        &roots(|op| matches!(op, Op::Store(_))) - &roots(|op| matches!(op, Op::Load(_)))
    }

    fn fills_lines(&self, patterns: &[Pattern], size: i64) -> bool {
        let bytes = size * self.lanes as i64;
        let fills = |packs: &[Pattern]| {
            let first = &packs[0];
            let follows = |(number, pack): (i64, &Pattern)| {
                pack.is_consecutive(size)
                    && (pack.index, pack.offsets[0]) == (first.index, first.offsets[0] + number * bytes)
            };
            packs.len() as i64 * bytes >= LINE
                && first.offsets[0] % LINE == 0
                && self.build.facts(first.index).low_zeros >= LINE.ilog2()
                && (0..).zip(packs).all(follows)
        };
        patterns.chunks((LINE / bytes).max(1) as usize).all(fills)
    }
}

fn signals(inst: &Inst) -> bool {
    match inst.op {
        Op::Load(access) | Op::Store(access) => access.volatile,
        Op::Atomic(_, space, _) => space != Space::Shared,
        op => !op.is_pure() && !op.is_collective(),
    }
}

fn lines_of(pattern: &Pattern) -> impl Iterator<Item = (Reg, i64)> {
    pattern.offsets.iter().map(|offset| (pattern.index, offset.div_euclid(LINE)))
}
