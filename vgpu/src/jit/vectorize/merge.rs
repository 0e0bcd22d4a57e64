//! The two ways in which values come together.
//!
//! When different *lanes* arrive at a block one group after another, their values are blended by mask. When
//! different paths of the *generated code* lead to one place, their waiting lists are merged by lane-IR phis.

use std::collections::{BTreeMap, BTreeSet};

use minicuda_compiler::analysis::Position;
use minicuda_compiler::ir::Phi;
use smallvec::smallvec;

use super::affine::{Affine, Lanes, Packs};
use super::strip::{Mask, Strip};
use crate::jit::lanes::{Label, Reg, Ty};

/// The lanes that wait at each later step.
pub type Waiting = BTreeMap<Position, Arrival>;

#[derive(Clone)]
pub struct Arrival {
    pub mask: Mask,
    /// One for each phi of the block.
    pub values: Vec<Lanes>,
}

impl Strip<'_, '_> {
    /// Two groups of lanes at one step, as one group.
    pub fn join(&mut self, earlier: Arrival, later: Arrival) -> Arrival {
        let blend = |(old, new): (Lanes, &Lanes)| {
            if old == *new {
                return old;
            }
            let (old, new) = (self.vectors(&old), self.vectors(new));
            Lanes::Vectors(
                (0..self.packs)
                    .map(|pack| self.build.select(later.mask.packs[pack], new[pack], old[pack]))
                    .collect(),
            )
        };
        let values = earlier.values.into_iter().zip(&later.values).map(blend).collect();
        let packs =
            earlier.mask.packs.iter().zip(&later.mask.packs).map(|(&a, &b)| self.build.or(a, b)).collect();
        Arrival { mask: Mask { packs, occupied: earlier.mask.occupied || later.mask.occupied }, values }
    }

    /// An arrival of no lanes.
    pub fn nobody(&mut self, phis: &[Phi]) -> Arrival {
        let values = phis.iter().map(|phi| self.int(self.region.func.values[phi.result].ty, 0)).collect();
        Arrival { mask: self.no_lanes(), values }
    }

    fn no_lanes(&mut self) -> Mask {
        Mask { packs: smallvec![self.build.int(Ty::MASK, 0); self.packs], occupied: false }
    }

    /// Begins a block that all these unfinished blocks jump to, and gives the waiting list there.
    pub fn merge(&mut self, mut jumps: Vec<(Label, Waiting)>) -> Waiting {
        if let [(only, waiting)] = &mut jumps[..]
            && *only == self.build.current()
        {
            return std::mem::take(waiting);
        }
        let positions: BTreeSet<Position> =
            jumps.iter().flat_map(|(_, waiting)| waiting.keys().copied()).collect();
        positions.iter().for_each(|&position| self.give_same_forms(&mut jumps, position));
        let label = self.build.label();
        for &(from, _) in &jumps {
            self.build.resume(from);
            self.build.jump(label);
        }
        self.build.begin(label);
        let at =
            |position: Position| jumps.iter().map(|(_, waiting)| waiting.get(&position)).collect::<Vec<_>>();
        positions.into_iter().map(|position| (position, self.merge_arrivals(&at(position)))).collect()
    }

    /// A value stays affine only if it has the same offsets on every path.
    fn give_same_forms(&mut self, jumps: &mut [(Label, Waiting)], position: Position) {
        let mut arrivals: Vec<(Label, &mut Arrival)> = jumps
            .iter_mut()
            .filter_map(|(from, waiting)| Some((*from, waiting.get_mut(&position)?)))
            .collect();
        for index in 0..arrivals[0].1.values.len() {
            let form = |arrival: &Arrival| match &arrival.values[index] {
                Lanes::Affine(affine) => Some(affine.offsets.clone()),
                Lanes::Vectors(_) => None,
            };
            if arrivals.iter().any(|(_, arrival)| form(arrival) != form(arrivals[0].1)) {
                for (from, arrival) in &mut arrivals {
                    self.build.resume(*from);
                    arrival.values[index] = Lanes::Vectors(self.vectors(&arrival.values[index]));
                }
            }
        }
    }

    /// On a path with no arrival, no lanes wait and their values do not matter.
    fn merge_arrivals(&mut self, arrivals: &[Option<&Arrival>]) -> Arrival {
        let example = arrivals.iter().flatten().next().expect("lanes wait here on some path");
        let masks: Vec<_> =
            arrivals.iter().map(|arrival| arrival.map(|arrival| &arrival.mask.packs)).collect();
        let occupied = arrivals.iter().all(|arrival| arrival.is_some_and(|arrival| arrival.mask.occupied));
        let mask = Mask { packs: self.merge_packs(&masks), occupied };
        let merge_value = |(index, example): (usize, &Lanes)| {
            let regs: Vec<_> = arrivals
                .iter()
                .map(|arrival| arrival.map(|arrival| arrival.values[index].registers()))
                .collect();
            match example {
                Lanes::Affine(affine) => {
                    Lanes::Affine(Affine { bases: self.merge_packs(&regs), ..affine.clone() })
                }
                Lanes::Vectors(_) => Lanes::Vectors(self.merge_packs(&regs)),
            }
        };
        Arrival { mask, values: example.values.iter().enumerate().map(merge_value).collect() }
    }

    fn merge_packs(&mut self, paths: &[Option<&Packs>]) -> Packs {
        let example = paths.iter().flatten().next().expect("some path has the value");
        let zero = self.build.int_like(example[0], 0);
        let phi = |pack: usize| {
            self.build.phi(&paths.iter().map(|path| path.map_or(zero, |regs| regs[pack])).collect::<Vec<_>>())
        };
        (0..example.len()).map(phi).collect()
    }

    /// Values in the fixed form that a loop's header needs: one register if uniform, else a vector per pack.
    pub fn flatten_values(&mut self, phis: &[Phi], values: &[Lanes]) -> Vec<Reg> {
        let flatten = |(phi, value): (&Phi, &Lanes)| match self.uniformity.is_uniform(phi.result.into()) {
            true => smallvec![self.as_uniform(value)],
            false => self.vectors(value),
        };
        phis.iter().zip(values).flat_map(flatten).collect()
    }

    /// The inverse of [`Self::flatten_values`].
    pub fn unflatten_values(&self, phis: &[Phi], regs: &mut impl Iterator<Item = Reg>) -> Vec<Lanes> {
        let unflatten = |phi: &Phi| {
            let copies = if self.uniformity.is_uniform(phi.result.into()) { self.packs } else { 1 };
            self.per_pack(
                regs.take(self.packs / copies).flat_map(|reg| std::iter::repeat_n(reg, copies)).collect(),
            )
        };
        phis.iter().map(unflatten).collect()
    }
}
