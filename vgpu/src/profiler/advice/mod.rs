//! From figures to what a student should change.
//!
//! `bottleneck` names what limits the launch. The rules in `lines` and `shape` then look for waste, and each
//! guesses what part of the time its change is worth, so that the advice that matters comes first.

mod bottleneck;
mod lines;
mod shape;

pub use self::bottleneck::{Bottleneck, Unit};
use super::LaunchReport;

/// Advice that is worth less of the time than this is not given.
const WORTH_SAYING: f64 = 0.05;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    pub code: &'static str,
    /// An index into [`LaunchReport::lines`], unless it concerns the launch as a whole.
    pub line: Option<usize>,
    /// Roughly the part of the time that could be saved.
    pub worth: f64,
    pub problem: String,
    pub remedy: String,
}

impl LaunchReport {
    /// At most one of each kind, the most valuable first.
    pub fn advice(&self) -> Vec<Advice> {
        let mut found = shape::advise(self);
        found.extend((0..self.lines.len()).flat_map(|line| lines::advise(self, line)));
        found.retain(|advice| advice.worth > 0.0);
        found.sort_by(|a, b| b.worth.total_cmp(&a.worth));
        // The worst line of a kind speaks for the others.
        let mut kinds: Vec<Advice> = Vec::new();
        for advice in found {
            match kinds.iter_mut().find(|worst| worst.code == advice.code) {
                Some(worst) => worst.worth = (worst.worth + advice.worth).min(0.99),
                None => kinds.push(advice),
            }
        }
        // No change to the kernel saves the time of launching it.
        let running = self.cycles / self.device.clock_ghz() / self.nanoseconds();
        let is_certain = |advice: &&mut Advice| advice.code == "too-many-registers";
        kinds.iter_mut().filter(|advice| !is_certain(advice)).for_each(|advice| advice.worth *= running);
        kinds.retain(|advice| advice.worth >= WORTH_SAYING);
        kinds.sort_by(|a, b| b.worth.total_cmp(&a.worth));
        kinds
    }
}
