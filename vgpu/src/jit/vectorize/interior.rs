//! A second copy of the code, for blocks that are not at the edge of the grid.
//!
//! A stencil clamps, wraps or guards its neighbours' indices, but only at the edges does that do anything. In a
//! copy that knows its block to be inside, the facts settle `max(x - 1, 0)`, `(x + 1) % width` and `x + 1 < width`,
//! and what is left are plain vector loads.

use minicuda_compiler::ir::{Axis, BinaryOp, Comparison, Op, Scalar};

use super::affine::Lanes;
use super::strip::Strip;
use super::{Kernel, Notes, Setting};
use crate::jit::lanes::{Program, Reg, Ty};

/// Along a shorter axis, too few blocks are inside.
const FEWEST_BLOCKS: u32 = 8;
/// In instructions. Above this, a second copy takes too long to compile.
const LARGEST_COPY: usize = 2500;
/// The edges have the longer code and the fewer blocks, so they get narrow strips, which compile faster.
const MOST_PACKS_AT_EDGES: usize = 2;
/// The copy must save one instruction in this many.
const LEAST_SAVING: usize = 6;

/// The blocks that a translation has code for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Copies {
    OneForAll,
    /// Never run: it shows what a copy would save.
    InteriorAlone,
    InteriorAndEdges,
}

/// Is it worth finding out what a copy would save?
pub fn may_pay(setting: &Setting, notes: &Notes) -> bool {
    notes.has_open_tests && long_axes(setting).next().is_some()
}

pub fn pays(general: &Program, interior: &Program) -> bool {
    let size = usual_size(general);
    usual_size(interior) <= LARGEST_COPY.min(size - size / LEAST_SAVING)
}

fn usual_size(program: &Program) -> usize {
    let blocks = program.order.iter().map(|&label| &program.blocks[label]);
    blocks.filter(|block| !block.cold).map(|block| block.insts.len()).sum()
}

/// Each with its number of blocks.
fn long_axes(setting: &Setting) -> impl Iterator<Item = (Axis, u32)> + use<> {
    let grid = setting.variant.grid;
    let axes = [Axis::X, Axis::Y, Axis::Z].into_iter();
    axes.filter_map(move |axis| Some((axis, grid?.along(axis))))
        .filter(|&(_, blocks)| blocks >= FEWEST_BLOCKS)
}

impl Kernel<'_> {
    pub fn run_copies(&mut self, copies: Copies, slots: [Reg; 2]) {
        if copies == Copies::OneForAll {
            return self.run_block(slots);
        }
        let (anywhere, at_edge) = (self.inputs.block, self.build.label());
        for (axis, blocks) in long_axes(self.setting) {
            // Inside, clamping changes nothing. But it gives a register of which more is known.
            let index = anywhere[axis as usize];
            let [first, last] = [1, blocks - 2].map(|bound| self.build.int(Ty::I32, bound.into()));
            let raised = self.build.pure(Op::Binary(BinaryOp::Max, Scalar::S32), &[index, first]);
            let clamped = self.build.pure(Op::Binary(BinaryOp::Min, Scalar::S32), &[raised, last]);
            let is_inside = self.build.compare(Comparison::Eq, index, clamped);
            self.build.unless(is_inside, at_edge);
            self.inputs.block[axis as usize] = clamped;
        }
        self.run_block(slots);
        self.inputs.block = anywhere;
        let join = self.build.otherwise(at_edge);
        if copies == Copies::InteriorAndEdges {
            self.most_packs = self.most_packs.min(MOST_PACKS_AT_EDGES);
            // Whether to sweep is for the many blocks inside to say.
            let sweep = self.notes.sweep;
            self.run_block(slots);
            self.notes.sweep = sweep;
        }
        self.build.rejoin(join, &[], &[]);
    }
}

impl Strip<'_, '_> {
    /// Notes a test, clamp or remainder of indices that the facts have not settled.
    pub fn note_open_test(&mut self, op: Op, args: &[Lanes], result: &Lanes) {
        let is_test =
            matches!(op, Op::Compare(..) | Op::Binary(BinaryOp::Min | BinaryOp::Max | BinaryOp::Rem, _));
        self.notes.has_open_tests |=
            is_test && result.as_affine().is_none() && args.iter().all(|arg| arg.as_affine().is_some());
    }
}
