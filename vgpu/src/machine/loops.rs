//! Counters, and the loops that they end.
//!
//! A *counter* is a phi that gains the same amount on every trip. If a loop's only exit compares sums of counters
//! and invariants, then the number of trips is known when the loop starts. Only such loops are unrolled, and
//! only they can be cut short when a launch is sampled.

use minicuda_compiler::analysis::{Flow, Loop, LoopId};
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BlockId, Function, Op, Operand, Terminator, Value};
use rustc_hash::FxHashMap;

use super::CountedLoop;
use super::forms::{Form, Forms};

pub struct Counter {
    pub header: BlockId,
    pub start: Form,
    pub step: Form,
}

pub struct Count {
    /// The block whose branch leaves the loop.
    pub exiting: BlockId,
    pub exit: CountedLoop,
    pub has_constant_step: bool,
    pub is_wide: bool,
    /// If it is known when compiling, give or take one.
    pub trips: Option<u64>,
    /// The headers of the outer loops whose counters decide how many trips it makes.
    pub shaped_by: Vec<BlockId>,
}

pub struct Counting {
    pub counters: FxHashMap<Value, Counter>,
    pub counts: FxHashMap<LoopId, Count>,
}

struct Study<'a> {
    func: &'a Function,
    flow: &'a Flow,
    forms: &'a Forms,
    defined_in: Table<Value, BlockId>,
}

impl Counting {
    pub fn new(func: &Function, flow: &Flow, forms: &Forms) -> Self {
        let study = Study { func, flow, forms, defined_in: func.defining_blocks() };
        let counters = flow.loops.iter().flat_map(|(id, of)| study.counters(id, of)).collect();
        let counts = flow.loops.iter().filter_map(|(id, _)| Some((id, study.count(id, &counters)?)));
        Self { counts: counts.collect(), counters }
    }

    /// In a triangular nest, early trips of the outer loop are nothing like the late ones.
    pub fn are_trips_alike(&self, header: BlockId) -> bool {
        self.counts.values().all(|count| !count.shaped_by.contains(&header))
    }

    pub fn counter(&self, operand: Operand) -> Option<&Counter> {
        self.counters.get(&operand.as_value()?)
    }
}

impl Study<'_> {
    fn counters(&self, id: LoopId, of: &Loop) -> Vec<(Value, Counter)> {
        let (&[entry, latch], [_]) = (self.flow.cfg.predecessors(of.header), &of.latches[..]) else {
            return Vec::new();
        };
        let phis = self.func.blocks[of.header].phis.iter().filter_map(|phi| {
            let step = self.forms.of(phi.operand_from(latch)).plus(&self.forms.of(phi.result.into()), -1);
            let is_steady = step.terms.iter().all(|&(operand, _)| self.is_invariant(id, operand));
            let start = self.forms.of(phi.operand_from(entry));
            is_steady.then_some((phi.result, Counter { header: of.header, start, step }))
        });
        phis.collect()
    }

    fn count(&self, id: LoopId, counters: &FxHashMap<Value, Counter>) -> Option<Count> {
        let Flow { cfg, dominators, loops } = self.flow;
        let (&[(exiting, beyond)], &[latch]) = (&loops.exits(id, cfg)[..], &loops[id].latches[..]) else {
            return None;
        };
        let block = &self.func.blocks[exiting];
        let Terminator::Branch { cond, targets, .. } = block.terminator else { return None };
        let test = block.insts.iter().position(|inst| inst.results.first().copied() == cond.as_value())?;
        let Op::Compare(_, scalar) = block.insts[test].op else { return None };
        if scalar.is_float() || loops.innermost(exiting) != Some(id) || !dominators.dominates(exiting, latch)
        {
            return None;
        }
        let args = &block.insts[test].args;
        let gap = self.forms.of(args[0]).plus(&self.forms.of(args[1]), -1);
        // The gap on the first trip, and what each trip adds to it.
        let (mut first, mut step) = (gap.clone(), Form::default());
        for &(operand, times) in gap.terms.iter().filter(|&&(operand, _)| !self.is_invariant(id, operand)) {
            let counter = counters.get(&operand.as_value()?).filter(|it| it.header == loops[id].header)?;
            first = first.plus(&self.forms.of(operand), times.wrapping_neg()).plus(&counter.start, times);
            step = step.plus(&counter.step, times);
        }
        let known = first.as_constant().zip(step.as_constant());
        (step.as_constant() != Some(0)).then(|| Count {
            exiting,
            shaped_by: first
                .terms
                .iter()
                .chain(&step.terms)
                .filter_map(|(operand, _)| Some(counters.get(&operand.as_value()?)?.header))
                .collect(),
            exit: CountedLoop { test, goes_on_if: targets[1] == beyond },
            has_constant_step: step.terms.is_empty(),
            is_wide: scalar.size() == 8,
            trips: known.map(|(first, step)| first.unsigned_abs().div_ceil(step.unsigned_abs())),
        })
    }

    fn is_invariant(&self, id: LoopId, operand: Operand) -> bool {
        operand.as_value().is_none_or(|value| !self.flow.loops.contains(id, self.defined_in[value]))
    }
}
