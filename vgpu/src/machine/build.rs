//! Takes each function of a kernel through the steps, and gathers the listings.

use minicuda_compiler::analysis::Flow;
use minicuda_compiler::ir::{FuncId, Function, Module, Operand, Space, Type, Value};
use rustc_hash::FxHashMap;

use super::accesses::Addresses;
use super::forms::Forms;
use super::loops::Counting;
use super::pieces::{Cut, Piece};
use super::registers::{self, Sizes};
use super::schedule::schedule;
use super::select::{Selection, select};
use super::{Instruction, Listing, Machine, Registers, unroll};
use crate::Profile;

/// The stack pointer and the like, which no instruction here names.
const HIDDEN_REGISTERS: u32 = 4;
/// To issue loads early, a compiler spends up to this many more than it needs...
const SPARE_REGISTERS: u32 = 16;
/// ...but does not pass the next of these counts, since that would cost resident warps.
const REGISTER_STEPS: [u32; 10] = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168];

impl Machine {
    /// `functions` is the kernel, then all that it can call.
    pub fn new(module: &Module, functions: &[FuncId], profile: &Profile) -> Self {
        let kernel = &module.functions[functions[0]];
        let most_registers = match kernel.max_threads {
            Some(threads) => profile.registers_allowing(threads, kernel.min_blocks.unwrap_or(1)),
            None => profile.max_registers_per_thread,
        };
        let mut machine = Machine::default();
        functions.iter().for_each(|&id| machine.add_function(module, id, profile, most_registers));
        machine
    }

    fn add_function(&mut self, module: &Module, id: FuncId, profile: &Profile, most_registers: u32) {
        let mut cut = Cut::new(module, id);
        let (flow, mut forms) = (Flow::new(&cut.func), Forms::default());
        forms.learn(flow.cfg.reverse_postorder().iter().flat_map(|&block| &cut.func.blocks[block].insts));
        let counting = Counting::new(&cut.func, &flow, &forms);
        let mut pieces = cut.pieces(module, &flow, &counting, self);
        let unrolled = self.unroll_loops(module, &mut cut.func, &flow, &counting, &pieces);
        forms.learn(unrolled.iter().flat_map(|piece| &piece.items).map(|item| &item.inst));
        pieces.extend(unrolled);

        let func = &cut.func;
        let mut selection =
            select(module, &flow, &Addresses { func, forms: &forms, counting: &counting }, &pieces);
        let is_needed = registers::sweep(&mut selection);
        for &(site, value) in &selection.absorbed {
            self.sites[site].is_issued |= value.is_none_or(|value| is_needed[value]);
        }
        let sizes = sizes(module, func, &forms, selection.value_count);
        self.add_listings(func, &flow, &pieces, selection, &sizes, (profile, most_registers));
    }

    fn unroll_loops(
        &mut self,
        module: &Module,
        func: &mut Function,
        flow: &Flow,
        counting: &Counting,
        pieces: &[Piece],
    ) -> Vec<Piece> {
        let mut unrolled = Vec::new();
        for (id, of) in flow.loops.iter() {
            let Some(count) = counting.counts.get(&id) else { continue };
            let trip: Vec<&Piece> =
                of.blocks.iter().map(|&block| &pieces[flow.cfg.rank(block) as usize]).collect();
            for copies in unroll::factors(func, of, count, module.unroll_hint(func, of)) {
                // Straight code has no trips to skip.
                let test = &mut self.stretches[pieces[flow.cfg.rank(count.exiting) as usize].stretch].branch;
                if let Some(test) = test
                    && count.trips == Some(copies.into())
                {
                    test.counted = None;
                }
                self.stretches[trip[0].stretch].trip = trip.iter().map(|piece| piece.stretch).collect();
                unrolled.push(unroll::repeat(func, &trip, count.exiting, copies));
            }
        }
        unrolled
    }

    fn add_listings(
        &mut self,
        func: &Function,
        flow: &Flow,
        pieces: &[Piece],
        Selection { drafts, mut value_count, .. }: Selection,
        sizes: &Sizes,
        (profile, most_registers): (&Profile, u32),
    ) {
        let phis =
            func.blocks.iter().flat_map(|(id, block)| block.phis.iter().map(move |phi| (phi.result, id)));
        let live_out = registers::live_out(&flow.cfg, &phis.collect::<FxHashMap<_, _>>(), pieces, &drafts);
        let need_of = |(draft, live)| {
            registers::pressures(draft, live, sizes).into_iter().max().unwrap_or(0) + HIDDEN_REGISTERS
        };
        let needs: Vec<u32> = drafts.iter().zip(&live_out).map(need_of).collect();
        let limit = register_limit(needs.iter().copied().max().unwrap_or(0)).min(most_registers);
        for (((piece, draft), live), need) in pieces.iter().zip(drafts).zip(&live_out).zip(needs) {
            let (ordered, used) =
                schedule(&draft, live, sizes, limit.saturating_sub(HIDDEN_REGISTERS), &profile.latency);
            let excess = need.saturating_sub(most_registers);
            self.registers = self.registers.max((used + HIDDEN_REGISTERS).min(limit));
            self.spilled = self.spilled.max(excess);
            let instructions = registers::spill(ordered, excess, || {
                value_count += 1;
                Value(value_count - 1)
            });
            self.add_listing(piece, instructions, draft.moves);
        }
        self.value_count += value_count;
    }

    fn add_listing(
        &mut self,
        piece: &Piece,
        instructions: Vec<Instruction>,
        mut moves: Vec<(Value, Registers)>,
    ) {
        // Each function's values are numbered from 0.
        let (start, first_value) = (self.instructions.len() as u32, self.value_count);
        let renumber = |value: &mut Value| value.0 += first_value;
        moves.iter_mut().flat_map(|(phi, sources)| sources.iter_mut().chain([phi])).for_each(renumber);
        for mut instruction in instructions {
            instruction.reads.iter_mut().chain(&mut instruction.writes).for_each(renumber);
            if let Some(request) = instruction.request {
                let site = &mut self.sites[request.site];
                site.is_issued = true;
                site.merged_bytes = site.merged_bytes.max(request.merged_bytes);
            }
            self.instructions.push(instruction);
        }
        let listing = Listing { instructions: start..self.instructions.len() as u32, moves };
        let stretch = &mut self.stretches[piece.stretch];
        if piece.copies == 1 {
            stretch.listing = listing
        } else {
            stretch.unrolled.push((piece.copies, listing))
        }
    }
}

fn register_limit(need: u32) -> u32 {
    let step = REGISTER_STEPS.into_iter().find(|&step| step >= need + HIDDEN_REGISTERS).unwrap_or(u32::MAX);
    step.min(need + SPARE_REGISTERS).max(REGISTER_STEPS[0])
}

/// Predicates have registers of their own, and an address in shared or local memory has only 32 bits.
fn sizes(module: &Module, func: &Function, forms: &Forms, count: u32) -> Sizes {
    let is_in_window = |&(operand, _): &(Operand, i64)| match operand {
        Operand::Global(global) => module.globals[global].space == Space::Shared,
        operand => matches!(operand, Operand::Slot(_)),
    };
    let size = |value: Value| match func.values.get(value).map(|info| info.ty) {
        Some(Type::Pred) => 0,
        Some(Type::Ptr) if forms.of(value.into()).terms.iter().any(is_in_window) => 1,
        Some(ty) => ty.scalar().size() / 4,
        None => 1,
    };
    (0..count).map(|number| size(Value(number))).collect()
}
