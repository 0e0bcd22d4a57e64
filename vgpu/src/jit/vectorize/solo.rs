//! Runs a [solo loop](crate::jit::regions::SoloLoop) for one active lane after another.
//!
//! With one thread, every value is uniform and every branch is a real one. So the loop is translated by the same code
//! as any other, in a strip whose lanes all stand for that thread, and whose mask lets only the first store.
//! Values go in and out through the workspace's *stash*, a row each.

use minicuda_compiler::analysis::{Position, Step};
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{BinaryOp, Scalar, Type, Value};
use smallvec::smallvec;

use super::affine::Lanes;
use super::control::Walk;
use super::formats::{element_of, saved_as};
use super::merge::{Arrival, Waiting};
use super::strip::{Mask, Strip};
use crate::jit::lanes::{LaneOp, Reg, Ty};
use crate::jit::regions::SoloLoop;

/// A mask's bits are gone through in words of this many.
const WORD: usize = 32;

/// Where a lane finds one of the loop's inputs.
#[derive(Clone, Copy)]
enum Input {
    Uniform(Reg),
    Stashed(Row),
}

#[derive(Clone, Copy)]
struct Row {
    offset: i32,
    ty: Type,
}

impl<'a> Strip<'_, 'a> {
    /// Takes the lanes that arrive at the loop's header, and gives them as they arrive at its exit.
    pub fn run_solo(&mut self, solo: &SoloLoop, arrival: Arrival) -> Arrival {
        let (region, workspace) = (self.region, self.setting.workspace);
        let header = region.flow.loops[solo.id].header;
        let starts = region.func.blocks[header].phis.iter().map(|phi| phi.result).zip(arrival.values);
        let before: Vec<_> = solo.inputs.iter().map(|&value| (value, self.operand(value.into()))).collect();
        let mut offsets = workspace.stash_rows();
        let mut row_for = |value: Value| Row {
            offset: offsets.next().expect("the stash has a row for every value"),
            ty: element_of(region.func.values[value].ty),
        };
        let stash = |(value, lanes): (Value, Lanes)| self.stash(value, &lanes, row_for(value));
        let inputs: Vec<Input> = before.into_iter().chain(starts).map(stash).collect();
        let outputs: Vec<Row> = region.phis_at(solo.exit).iter().map(|phi| row_for(phi.result)).collect();
        for (word, packs) in arrival.mask.packs.chunks(WORD / self.lanes).enumerate() {
            let bits = self.mask_word(packs);
            let active = self.build.each_bit(bits);
            let lane = self.build.binary_imm(BinaryOp::Add, active.index, (word * WORD) as i64);
            self.alone(solo, lane).run_loop(solo, &inputs, &outputs, lane);
            self.build.end_each_bit(active);
        }
        self.announce_strip();
        Arrival { mask: arrival.mask, values: outputs.iter().map(|&row| self.unstash(row)).collect() }
    }

    /// A strip for the thread in `lane`, which knows nothing of what came before the loop.
    fn alone(&mut self, solo: &SoloLoop, lane: Reg) -> Strip<'_, 'a> {
        let func = &self.region.func;
        let mut definitions = Table::filled(func.values.len(), None);
        for inst in self.region.insts_in(solo.id) {
            inst.results.iter().for_each(|&result| definitions[result] = Some(inst));
        }
        Strip {
            first_slot: self.build.add(self.first_slot, lane),
            build: self.build,
            notes: self.notes,
            uniformity: self.region.all_uniform(),
            is_solo: true,
            packs: 1,
            zeros: vec![0; self.lanes].into(),
            values: Table::filled(func.values.len(), None),
            definitions,
            used: self.used.clone(),
            restored: Default::default(),
            streamable: self.streamable.clone(),
            ..*self
        }
    }

    fn run_loop(mut self, solo: &SoloLoop, inputs: &[Input], outputs: &[Row], lane: Reg) {
        self.announce_strip();
        let mut values: Vec<Lanes> = inputs.iter().map(|&input| self.pick_up(input, lane)).collect();
        let starts = values.split_off(solo.inputs.len());
        solo.inputs.iter().zip(values).for_each(|(&value, lanes)| self.values[value] = Some(lanes));
        let first_lane = self.build.table(Type::Pred, |lane| (lane == 0).into());
        let arrival = Arrival { mask: Mask { packs: smallvec![first_lane], occupied: true }, values: starts };

        let order = &self.region.order;
        let header = order.position(self.region.flow.loops[solo.id].header);
        let is_last = |&(_, step): &(Position, &Step)| *step == Step::Repeat(solo.id);
        let (last, _) = order.steps.iter().find(is_last).expect("every loop has its step");
        let mut walk = Walk::new(&mut self);
        walk.go_on(Waiting::from([(header, arrival)]));
        let mut left = walk.run_steps(header..=last);
        // A constant may have cut off the exit, and then there is nothing to hand on.
        let results = left.remove(&solo.exit).map_or(Vec::new(), |arrival| arrival.values);
        outputs.iter().zip(results).for_each(|(&row, value)| self.put_down(row, lane, &value));
    }

    fn stash(&mut self, value: Value, lanes: &Lanes, row: Row) -> Input {
        if self.uniformity.is_uniform(value.into()) {
            return Input::Uniform(self.as_uniform(lanes));
        }
        let vectors = self.vectors(lanes);
        self.write_row(row.offset, &vectors);
        Input::Stashed(row)
    }

    fn pick_up(&mut self, input: Input, lane: Reg) -> Lanes {
        let reg = match input {
            Input::Uniform(reg) => reg,
            Input::Stashed(row) => {
                let (memory, [base, index]) = self.build.cell(row.offset, row.format().register(), lane);
                let number = self.build.load_one(memory, base, index);
                self.build.as_loaded(row.ty.scalar(), number)
            }
        };
        self.uniform(reg)
    }

    fn put_down(&mut self, row: Row, lane: Reg, value: &Lanes) {
        let value = self.as_uniform(value);
        let number = self.build.as_number(value);
        let bits = self.build.float_bits(number);
        let bits = if self.build.ty(bits).is_vector() { self.build.first_lane(bits) } else { bits };
        let (memory, [base, index]) = self.build.cell(row.offset, self.build.ty(bits).element(), lane);
        self.build.pinned(LaneOp::Store(memory), Ty::Nothing, &[base, index, bits]);
    }

    fn unstash(&mut self, row: Row) -> Lanes {
        let (format, bytes) = (row.format(), self.lanes * row.format().size() as usize);
        let read = |pack: usize| {
            let offset = row.offset + (pack * bytes) as i32;
            let numbers = self.build.read_workspace(Ty::Vector(format.register()), format, offset);
            self.build.as_loaded(row.ty.scalar(), numbers)
        };
        Lanes::Vectors((0..self.packs).map(read).collect())
    }
}

impl Row {
    fn format(self) -> Scalar {
        saved_as(self.ty)
    }
}
