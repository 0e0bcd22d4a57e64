//! What the watcher has counted, and how that becomes the counters of each source line.

use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::Space;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::counters::{Class, Counters, Memory, Traffic};
use crate::AccessKind;
use crate::machine::{Instruction, Kind, Line, Listing, Machine, SiteId, Stretch, StretchId};

#[derive(Clone, Default, PartialEq)]
pub struct Tally {
    pub stretches: Table<StretchId, Visits>,
    pub sites: Table<SiteId, Requests>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Visits {
    pub warps: f64,
    pub lanes: f64,
    /// How often its branch split a warp.
    pub divergent: f64,
}

/// A generic pointer may lead to several spaces.
#[derive(Clone, Default, PartialEq)]
pub struct Requests(SmallVec<[(AccessKind, Space, Traffic); 1]>);

impl Requests {
    #[inline]
    pub fn add(&mut self, kind: AccessKind, space: Space, traffic: &Traffic, weight: f64) {
        let index = self.0.iter().position(|&(_, known, _)| known == space).unwrap_or_else(|| {
            self.0.push((kind, space, Traffic::default()));
            self.0.len() - 1
        });
        self.0[index].2.add(traffic, weight);
    }
}

impl Tally {
    pub fn new(machine: &Machine) -> Self {
        let stretches = Table::filled(machine.stretches.len(), Visits::default());
        Self { stretches, sites: Table::filled(machine.sites.len(), Requests::default()) }
    }

    pub fn add(&mut self, other: &Tally, weight: f64) {
        for (visits, more) in self.stretches.values_mut().zip(other.stretches.values()) {
            visits.warps += more.warps * weight;
            visits.lanes += more.lanes * weight;
            visits.divergent += more.divergent * weight;
        }
        for (requests, more) in self.sites.values_mut().zip(other.sites.values()) {
            more.0.iter().for_each(|(kind, space, traffic)| requests.add(*kind, *space, traffic, weight));
        }
    }

    /// The warp instructions of the IR.
    pub fn work(&self, machine: &Machine) -> f64 {
        self.stretches.iter().map(|(id, visits)| visits.warps * f64::from(machine.stretches[id].length)).sum()
    }

    pub fn emulated_work(&self, machine: &Machine) -> f64 {
        self.stretches
            .iter()
            .map(|(id, visits)| visits.warps * f64::from(machine.stretches[id].emulated))
            .sum()
    }

    /// Indexed by [`Line`].
    pub fn by_line(&self, machine: &Machine, warp_size: u32) -> Vec<Counters> {
        let mut lines = vec![Counters::default(); machine.lines.len()];
        for (site, requests) in machine.sites.values().zip(self.sites.values()) {
            for (kind, space, traffic) in &requests.0 {
                if let Some(memory) = Memory::of(*space) {
                    lines[site.line as usize].traffic_mut(memory, *kind).add(traffic, 1.0);
                }
            }
        }
        let mut is_unrolled = Table::filled(machine.stretches.len(), false);
        for (id, stretch) in machine.stretches.iter() {
            // A loop's header comes before the rest of it.
            if let Some((copies, listing)) = self.usual_listing(stretch) {
                stretch.trip.iter().for_each(|&part| is_unrolled[part] = true);
                self.count(machine, machine.listed(listing), 1.0 / f64::from(*copies), warp_size, &mut lines);
            } else if !is_unrolled[id] {
                self.count(machine, machine.listed(&stretch.listing), 1.0, warp_size, &mut lines);
            }
            if let Some(branch) = stretch.branch.as_ref().filter(|branch| !branch.is_exit) {
                lines[branch.line as usize].branches += self.stretches[id].warps;
                lines[branch.line as usize].divergent_branches += self.stretches[id].divergent;
            }
        }
        lines
    }

    /// The longest unrolled listing that a loop's average number of trips is enough for.
    fn usual_listing<'m>(&self, header: &'m Stretch) -> Option<&'m (u32, Listing)> {
        let [tests, trips] = [header.trip.first()?, header.trip.last()?].map(|&id| self.stretches[id].warps);
        header.unrolled.iter().find(|(copies, _)| trips >= (tests - trips) * f64::from(*copies))
    }

    /// Adds instructions that each run `share` times for a visit to their stretch.
    fn count(
        &self,
        machine: &Machine,
        instructions: &[Instruction],
        share: f64,
        warp_size: u32,
        lines: &mut [Counters],
    ) {
        let mut predicated = FxHashMap::default();
        for instruction in instructions {
            let (visits, counters) =
                (self.stretches[instruction.stretch], &mut lines[instruction.line as usize]);
            let key = (instruction.stretch, instruction.line);
            let working = *predicated.entry(key).or_insert_with(|| self.working_lanes(machine, key)) * share;
            counters.instructions[Class::of(instruction.kind) as usize] += visits.warps * share;
            counters.dividing += if instruction.divides { visits.warps * share } else { 0.0 };
            counters.active_lanes += visits.lanes * share;
            counters.working_lanes += working;
            counters.flops[usize::from(instruction.kind == Kind::Fp64)] +=
                working * f64::from(instruction.flops);
            let kind = match instruction.kind {
                Kind::Reload => AccessKind::Read,
                Kind::Spill => AccessKind::Write,
                _ => continue,
            };
            counters
                .traffic_mut(Memory::Local, kind)
                .add(&Traffic::of_spill(warp_size), visits.warps * share);
        }
    }

    /// Where our compiler guards only a line's accesses, nvcc predicates the whole of it.
    fn working_lanes(&self, machine: &Machine, (stretch, line): (StretchId, Line)) -> f64 {
        let sites = machine.stretches[stretch].sites.clone().map(SiteId);
        let on_line = sites.filter(|&site| machine.sites[site].line == line && machine.sites[site].is_issued);
        let lanes_of = |site: SiteId| match machine.sites[site].is_guarded {
            true => self.sites[site].0.iter().map(|(.., traffic)| traffic.lanes).sum(),
            false => self.stretches[stretch].lanes,
        };
        on_line.map(lanes_of).reduce(f64::max).unwrap_or(self.stretches[stretch].lanes)
    }
}
