//! Loops: what goes round, and how lanes leave.
//!
//! A loop that all its lanes leave together is an ordinary loop. Otherwise it runs while any lane is left in it,
//! and the lanes that have gone wait at its exits with the values that they had then. The header's phis
//! therefore carry three things:
//!
//! ```text
//! the loop's own phis │ the lanes still inside │ for each early exit: its lanes, its phi operands
//! ```

use minicuda_compiler::analysis::{LoopId, Position};

use super::control::Walk;
use super::merge::{Arrival, Waiting};
use super::strip::Mask;
use crate::jit::lanes::{Reg, Ty};

impl Walk<'_, '_, '_> {
    /// Begins a loop, replacing whatever it carries by the header's phis.
    pub fn open_loop(&mut self, id: LoopId, arrival: &mut Arrival, waiting: &mut Waiting) {
        let initial = self.carried(id, arrival, waiting);
        let (label, phis) = self.strip.build.open_loop(&initial);
        self.headers.insert(id, label);
        let (region, mut phis) = (self.strip.region, phis.into_iter());
        let header = &self.func.blocks[region.flow.loops[id].header];
        let start =
            std::mem::replace(&mut arrival.values, self.strip.unflatten_values(&header.phis, &mut phis));
        for ((phi, start), value) in header.phis.iter().zip(&start).zip(&arrival.values) {
            self.strip.bound_counter(id, phi, start, value);
        }
        if !self.strip.uniformity.early_exits(id).is_empty() {
            arrival.mask.packs = phis.by_ref().take(self.strip.packs).collect();
        }
        for &exit in self.strip.uniformity.early_exits(id) {
            let mask = Mask { packs: phis.by_ref().take(self.strip.packs).collect(), occupied: false };
            let values = self.strip.unflatten_values(region.phis_at(exit), &mut phis);
            waiting.insert(exit, Arrival { mask, values });
        }
    }

    /// Ends a loop, which goes round again if any lane has come to its end.
    pub fn repeat(&mut self, id: LoopId, position: Position, waiting: Option<Waiting>) {
        if let Some(mut waiting) = waiting {
            let mut arrival =
                waiting.remove(&position).expect("code jumps here because lanes may be waiting");
            self.skip_unless_occupied(&mut arrival.mask, &waiting);
            if self.jumps.is_empty() {
                // The loop is endless, but the code after it needs a way in, however imaginary.
                let always = self.strip.build.int(Ty::BOOL, 1);
                self.skip_unless(always, &waiting);
            }
            let next = self.carried(id, &arrival, &waiting);
            self.strip.build.repeat_loop(self.headers[&id], &next);
        }
        if self.headers.contains_key(&id) {
            self.strip.build.close_loop();
        }
    }

    /// The registers that go round a loop, in the order that [`Self::open_loop`] reads them.
    fn carried(&mut self, id: LoopId, arrival: &Arrival, waiting: &Waiting) -> Vec<Reg> {
        let region = self.strip.region;
        let mut regs =
            self.strip.flatten_values(&self.func.blocks[region.flow.loops[id].header].phis, &arrival.values);
        if !self.strip.uniformity.early_exits(id).is_empty() {
            regs.extend(&arrival.mask.packs);
        }
        for exit in self.strip.uniformity.early_exits(id) {
            let phis = region.phis_at(*exit);
            let left = waiting.get(exit).cloned().unwrap_or_else(|| self.strip.nobody(phis));
            regs.extend(&left.mask.packs);
            regs.extend(self.strip.flatten_values(phis, &left.values));
        }
        regs
    }
}
