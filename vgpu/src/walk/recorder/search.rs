//! Finding the thread: the first that reaches a line with a condition true, or that computes a NaN or an infinity.

use minicuda_compiler::ir::{Axis, Inst, Type};

use super::Recorder;
use crate::walk::variables::float_text;
use crate::walk::{Condition, Number, Search};
use crate::{LaneMask, Step};

impl Recorder<'_> {
    /// The condition is tried at each step of the line and just after, so it sees what the line itself assigns.
    pub(super) fn look_at_line(&mut self, step: &Step, row: u32) {
        let Some(Search::Line { when, .. }) = self.search else { return };
        let follows_line = step.position().2 > 0 && self.is_on_line[row as usize - 1];
        if !(self.is_on_line[row as usize] || follows_line) || !self.is_searched_block() {
            return;
        }
        let lanes =
            step.active().filter(|lane| when.as_ref().is_none_or(|when| self.holds(when, step, lane)));
        if !lanes.is_empty() {
            let message = format!("{} stops at the breakpoint", self.who(step, lanes));
            self.mark(step.warp(), lanes, "break", self.launch.module.user_span(step.loc()), message);
            self.search = None;
        }
    }

    /// `inst` is the one that the step's lanes have just run.
    pub(super) fn look_for_nonfinite(&mut self, step: &Step, inst: &Inst) {
        if !self.is_searched_block() {
            return;
        }
        for &result in &inst.results {
            let (ty, bits) = (step.type_of(result.into()), step.read_lanes(result.into()));
            let value = |lane: usize| match ty {
                Type::F32 => f32::from_bits(bits[lane] as u32).into(),
                Type::F64 => f64::from_bits(bits[lane]),
                _ => 0.0,
            };
            let lanes = step.active().filter(|lane| !value(lane).is_finite());
            if !lanes.is_empty() {
                let message = format!(
                    "{} is the first to get {}",
                    self.who(step, lanes),
                    float_text(value(lanes.lowest()))
                );
                self.mark(step.warp(), lanes, "nonfinite", self.launch.module.user_span(inst.loc), message);
                self.move_mark_back(step);
                self.search = None;
                return;
            }
        }
    }

    /// The instruction before a step may have been a call, with many steps of its own.
    fn move_mark_back(&mut self, step: &Step) {
        let (row, log) = (self.listing.row_of(step.position()), &mut self.current[step.warp() as usize]);
        if let Some(index) = log.entries.iter().rposition(|entry| Some(entry.row + 1) == row) {
            log.found.last_mut().expect("it was just marked").step = log.first + index as u64;
        }
    }

    fn is_searched_block(&self) -> bool {
        let grid = self.launch.config.grid;
        self.options.blocks.is_empty()
            || self.options.blocks.iter().any(|&it| grid.index_of(it) == self.block)
    }

    fn who(&self, step: &Step, lanes: LaneMask) -> String {
        crate::check::name_thread(self.launch.config, self.block, step.thread(lanes.lowest()))
    }

    fn holds(&self, when: &Condition, step: &Step, lane: usize) -> bool {
        when(&|name: &str| {
            self.position_named(name, step, lane).or_else(|| self.variable_named(name, step, lane))
        })
    }

    /// The step's own function is looked in first.
    fn variable_named(&self, name: &str, step: &Step, lane: usize) -> Option<Number> {
        let function = &self.launch.module.functions[step.position().0].name;
        let held = self.current[step.warp() as usize].current.iter().flatten();
        let named = held
            .filter(|it| it.lanes.contains(lane) && self.variables.all[it.variable as usize].name == name);
        let values = named.max_by_key(|it| self.variables.all[it.variable as usize].function == *function)?;
        Some(self.variables.number(values.variable, values.ty, values.bits[lane]))
    }

    fn position_named(&self, name: &str, step: &Step, lane: usize) -> Option<Number> {
        let ((vector, axis), config) = (name.split_once('.')?, self.launch.config);
        let vector = match vector {
            "threadIdx" => config.block.position(step.thread(lane).into()),
            "blockIdx" => config.grid.position(self.block),
            "blockDim" => config.block,
            "gridDim" => config.grid,
            _ => return None,
        };
        Some(Number::Int(vector.along(axis.parse::<Axis>().ok()?).into()))
    }
}
