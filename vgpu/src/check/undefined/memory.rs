//! Taints into and out of memory.

use minicuda_compiler::ir::AtomicOp::Exch;
use minicuda_compiler::ir::{Access, Inst, Op, Scalar};

use super::registers::Row;
use super::{Cause, Definedness, Handling, Origin, Taint};
use crate::check::bounds::{Home, Landing};
use crate::check::watcher::Watcher;
use crate::check::wording::Use;
use crate::{AccessKind, LaneMask, MemoryAccess, Step};

/// A word of a copy that is not wholly defined.
#[derive(Clone, Copy)]
pub struct Carried {
    pub lane: usize,
    /// From the start of the copy.
    offset: u64,
    len: u64,
    taint: Taint,
}

impl Watcher<'_> {
    pub fn track_definedness(&mut self, step: &Step, access: &MemoryAccess, landing: &Landing) {
        let Some(inst) = step.inst().filter(|_| landing.extent.home != Home::Arguments) else { return };
        let may_set_flag = matches!(inst.op, Op::Store(Access { volatile: true, .. }) | Op::Atomic(Exch, ..));
        if may_set_flag && !matches!(landing.extent.home, Home::Local(..)) {
            for lane in self.lanes_with_gaps(step, landing, access.size).iter() {
                self.note_first_write(step, lane, access.addresses[lane]);
            }
        }
        if access.kind == AccessKind::Write {
            self.for_lanes(step, landing, |memory, _, offset| memory.define(offset, access.size));
            return match inst.op {
                Op::Store(shape) => self.store_taints(step, inst, shape, landing),
                _ => self.put_down(step, landing),
            };
        }
        let doubtful = self.lanes_with_gaps(step, landing, access.size);
        let landing = &Landing { lanes: doubtful, ..*landing };
        match inst.op {
            _ if doubtful.is_empty() => {}
            Op::Load(shape) => self.load_taints(step, inst, shape, landing),
            Op::Atomic(..) => self.update_undefined(step, inst, access.size, landing),
            _ => self.pick_up(step, access.size, landing),
        }
    }

    #[inline]
    fn lanes_with_gaps(&mut self, step: &Step, landing: &Landing, len: u64) -> LaneMask {
        let mut lanes = LaneMask::NONE;
        self.for_lanes(step, landing, |memory, lane, offset| {
            lanes.0 |= u64::from(memory.has_gaps(offset, len)) << lane
        });
        lanes
    }

    /// Visits each lane with its memory and its offset there, unless all of that memory is defined.
    #[inline]
    fn for_lanes(
        &mut self,
        step: &Step,
        landing: &Landing,
        mut visit: impl FnMut(&mut Definedness, usize, u64),
    ) {
        if let Home::Local(..) = landing.extent.home {
            let stacks = &mut self.warp_mut(step).local_definedness;
            return landing
                .lanes
                .iter()
                .for_each(|lane| visit(&mut stacks[lane], lane, landing.offsets[lane]));
        }
        let memory = self.definedness(step, landing, 0);
        if !memory.is_all_defined() {
            landing.lanes.iter().for_each(|lane| visit(memory, lane, landing.offsets[lane]));
        }
    }

    fn definedness(&mut self, step: &Step, landing: &Landing, lane: usize) -> &mut Definedness {
        match landing.extent.home {
            Home::Global => &mut self.checker.objects.starting_at(landing.extent.start).definedness,
            Home::Shared(_) => &mut self.block.shared_definedness,
            Home::Local(..) | Home::Arguments => &mut self.warp_mut(step).local_definedness[lane],
        }
    }

    /// The taint of `len` bytes, `at` bytes into a lane's access.
    fn taint_at(&mut self, step: &Step, landing: &Landing, lane: usize, at: u64, len: u64) -> Taint {
        let (memory, offset) = (self.definedness(step, landing, lane), landing.offsets[lane] + at);
        let bits = memory.undefined_bits(offset, len);
        if bits == 0 {
            return Taint::default();
        } else if let Some((origin, handling)) = memory.history(offset + u64::from(bits.trailing_zeros() / 8))
        {
            return Taint { bits, origin, handling };
        }
        let cause = match landing.extent.home {
            Home::Global => Cause::GlobalMemory,
            Home::Shared(_) => Cause::SharedMemory,
            Home::Local(..) | Home::Arguments => Cause::LocalMemory,
        };
        let (name, declared_at) = self.identify(landing.extent);
        let origin =
            self.checker.origins.intern(Origin { cause, read_at: self.span(step), declared_at }, || name);
        Taint { bits, origin, handling: Handling::Copied }
    }

    fn load_taints(&mut self, step: &Step, inst: &Inst, shape: Access, landing: &Landing) {
        let size = u64::from(shape.scalar.size());
        for (element, &result) in (0..).zip(&inst.results) {
            let row = Row::of(landing.lanes, |lane| {
                let taint = self.taint_at(step, landing, lane, element * size, size);
                Taint { bits: shape.scalar.loaded(taint.bits), ..taint }
            });
            self.warp_mut(step).taints.set((step.depth(), result), landing.lanes, row);
        }
    }

    fn store_taints(&mut self, step: &Step, inst: &Inst, shape: Access, landing: &Landing) {
        let size = u64::from(shape.scalar.size());
        for (element, &source) in (0..).zip(&inst.args[1..]) {
            let row = self.read_taints(step, source);
            for lane in row.iter().flat_map(|row| (row.lanes & landing.lanes).iter()) {
                let mut taint = Row::get(&row, lane);
                taint.bits = if shape.scalar == Scalar::Pred {
                    0xff
                } else {
                    taint.bits & u64::MAX >> (64 - 8 * size)
                };
                // A variable with no value has no business in a kernel's output, even unchanged.
                let cause = self.checker.origins.get(taint.origin).0.cause;
                let is_output = matches!(cause, Cause::Variable | Cause::AbsentLane);
                self.store_taint(
                    step,
                    landing,
                    Carried { lane, offset: element * size, len: size, taint },
                    is_output,
                );
            }
        }
    }

    fn store_taint(&mut self, step: &Step, landing: &Landing, word: Carried, is_forbidden: bool) {
        let Carried { lane, offset, len, taint } = word;
        if taint.is_defined() {
            return;
        }
        // Local and shared memory are scratch space, like registers. A scan may fill its unused end with rubbish.
        let is_global = landing.extent.home == Home::Global;
        if is_global && (is_forbidden || taint.handling == Handling::Computed) {
            self.report_undefined(step, lane, taint.origin, Use::Store);
        } else {
            self.definedness(step, landing, lane).store(landing.offsets[lane] + offset, len, taint);
        }
    }

    fn update_undefined(&mut self, step: &Step, inst: &Inst, size: u64, landing: &Landing) {
        let row = Row::of(landing.lanes, |lane| {
            let taint = self.taint_at(step, landing, lane, 0, size);
            self.definedness(step, landing, lane).define(landing.offsets[lane], size);
            taint
        });
        match (inst.op, row) {
            // An exchange only replaces what was there.
            (Op::Atomic(Exch, ..), row) => {
                self.warp_mut(step).taints.set((step.depth(), inst.results[0]), landing.lanes, row)
            }
            (_, row) => {
                for lane in row.iter().flat_map(|row| row.lanes.iter()) {
                    self.report_undefined(step, lane, Row::get(&row, lane).origin, Use::Atomic);
                }
            }
        }
    }

    /// The reading half of a copy.
    fn pick_up(&mut self, step: &Step, size: u64, landing: &Landing) {
        for (lane, offset) in
            landing.lanes.iter().flat_map(|lane| (0..size).step_by(4).map(move |at| (lane, at)))
        {
            let len = 4.min(size - offset);
            let taint = self.taint_at(step, landing, lane, offset, len);
            self.carried.extend((!taint.is_defined()).then_some(Carried { lane, offset, len, taint }));
        }
    }

    fn put_down(&mut self, step: &Step, landing: &Landing) {
        for index in 0..self.carried.len() {
            if landing.lanes.contains(self.carried[index].lane) {
                self.store_taint(step, landing, self.carried[index], false);
            }
        }
    }
}
