//! Addresses: finds the shape of an access across the lanes, and checks it.
//!
//! An affine address needs one scalar comparison for the whole strip, or none if the facts prove it. Any other
//! is checked lane by lane in vectors. The checks here are cautious rather than exact: when one fails, the
//! access goes to its *slow path*, where the runtime decides lane by lane what is legal.
//!
//! Invariant: whatever passes may be loaded in whole vectors, idle lanes included, since the arena and the
//! workspace have margins. Only active lanes may be stored.

use minicuda_compiler::ir::{BinaryOp, Comparison, Op, Operand, Scalar, Space};

use super::affine::{Affine, Lanes, Packs, extremes};
use super::strip::{Mask, Strip};
use crate::jit::lanes::{Label, Reg, Ty};
use crate::jit::regions::barrier_counter;
use crate::jit::workspace::SHARED_PADDING;
use BinaryOp::*;

/// Where each pack's lanes access, in host memory.
pub enum Places {
    Patterned(Vec<Pattern>),
    Indexed(Vec<Indexed>),
}

impl Places {
    /// Does each pack stay within a few vectors' worth of bytes?
    pub fn are_compact(&self) -> bool {
        let is_compact = |pattern: &Pattern| {
            let (low, high) = extremes(&pattern.offsets);
            high - low < 16 * pattern.offsets.len() as i64
        };
        matches!(self, Places::Patterned(patterns) if patterns.iter().all(is_compact))
    }
}

/// Lane `l` is at `base + index + offsets[l]`.
#[derive(Clone, PartialEq)]
pub struct Pattern {
    pub base: Reg,
    pub index: Reg,
    pub offsets: Vec<i64>,
}

/// Lane `l` is at element `indices[l]` of an array at `base`. Elements `lowest..lowest + count` exist.
#[derive(Clone, Copy, PartialEq)]
pub struct Indexed {
    pub base: Reg,
    pub indices: Reg,
    pub lowest: Reg,
    pub count: Reg,
}

/// One access that is being located.
#[derive(Clone, Copy)]
pub struct Query<'m> {
    /// The size of an element, and that of the whole access, which is also its alignment.
    pub element: i64,
    pub size: i64,
    pub mask: &'m Mask,
    pub slow: Label,
}

impl Strip<'_, '_> {
    pub fn locate(&mut self, space: Space, address: Operand, query: Query) -> Places {
        let workspace = self.setting.workspace;
        let shared_size = self.setting.variant.shared_size;
        let mut fixed = |size: u64| self.build.int(Ty::I32, size as i64);
        let (start, size) = match space {
            // The counter lies just beyond the window, where the kernel's own accesses cannot reach it.
            Space::Shared if address == barrier_counter(shared_size) => {
                (workspace.shared, fixed(shared_size + 4))
            }
            Space::Shared => (workspace.shared, self.inputs.shared_size),
            Space::Param => (workspace.arguments, fixed(self.setting.launch.params.len() as u64)),
            _ => return self.locate_global(address, query),
        };
        let offset = self.window_offset(address);
        let padding = if space == Space::Shared { SHARED_PADDING / 2 } else { 0 };
        self.check_window(&offset, size, padding.into(), query);
        let (base, capacity) = (self.build.workspace(), self.build.facts(size).max);
        self.places_in_window(base, start.into(), &offset, capacity, query.element)
    }

    /// The low 32 bits of an address, which are all that count in shared, local and param memory.
    pub fn window_offset(&mut self, address: Operand) -> Lanes {
        let (root, terms) = self.terms(address);
        let root = self.convert(Scalar::U32, Scalar::U64, &root);
        terms.into_iter().fold(root, |sum, term| {
            let value = self.convert(Scalar::U32, term.narrow.unwrap_or(Scalar::U64), &term.value);
            let scaled = self.binary_imm(Mul, Scalar::U32, &value, term.scale);
            self.binary(Add, Scalar::U32, &sum, &scaled)
        })
    }

    /// Requires every active lane's offset to be aligned and below `size`. If the offset is affine, idle lanes
    /// must be within `leeway` of that range too.
    pub fn check_window(&mut self, offset: &Lanes, size: Reg, leeway: i64, query: Query) {
        let Lanes::Affine(affine) = offset else { return self.check_lanes(offset, size, query) };
        let aligned = self.is_aligned(affine, query.size);
        self.build.require(aligned, query.slow);
        let idle_lanes_stray = if leeway > 0 { self.build.label() } else { query.slow };
        self.require_within(affine, size, [0, -query.size], idle_lanes_stray);
        if leeway > 0 && self.build.is_targeted(idle_lanes_stray) {
            // In `if (t >= 4) x = s[t - 4]` only idle lanes are outside, and they are still in the padding.
            let join = self.build.otherwise(idle_lanes_stray);
            self.require_within(affine, size, [-leeway, leeway], query.slow);
            self.check_lanes(offset, size, query);
            self.build.rejoin(join, &[], &[]);
        }
    }

    pub fn is_aligned(&mut self, affine: &Affine, size: i64) -> Reg {
        let offsets_are =
            self.build.int(Ty::BOOL, affine.offsets.iter().all(|offset| offset % size == 0).into());
        distinct(&affine.bases).into_iter().fold(offsets_are, |all, base| {
            let excess = self.build.binary_imm(And, base, size - 1);
            let aligned = self.build.compare_imm(Comparison::Eq, excess, 0);
            self.build.and(all, aligned)
        })
    }

    /// Requires the offsets of all lanes, idle or not, to lie from `least` to `size + beyond`.
    fn require_within(&mut self, affine: &Affine, size: Reg, [least, beyond]: [i64; 2], otherwise: Label) {
        for base in distinct(&affine.bases) {
            let sharing = affine.packs().filter(|&(other, _)| other == base);
            let offsets: Vec<i64> = sharing.flat_map(|(_, offsets)| offsets).copied().collect();
            let (low, high) = extremes(&offsets);
            let first = self.build.binary_imm(Add, base, low - least);
            let limit = self.plus_but_not_negative(size, beyond - least - (high - low) + 1);
            let inside = self.build.compare(Comparison::Lt, first, limit);
            self.build.require(inside, otherwise);
        }
    }

    fn plus_but_not_negative(&mut self, size: Reg, amount: i64) -> Reg {
        let [sum, zero] =
            [self.build.binary_imm(Add, size, amount.max(i32::MIN.into())), self.build.int(Ty::I32, 0)];
        self.build.pure(Op::Binary(Max, Scalar::S32), &[sum, zero])
    }

    fn check_lanes(&mut self, offset: &Lanes, size: Reg, query: Query) {
        let offsets = self.vectors(offset);
        let limits = vec![self.plus_but_not_negative(size, 1 - query.size); self.packs];
        self.require_lanes(&offsets, &limits, query.size, query);
    }

    /// Requires every active lane's value to be below its pack's limit, unsigned, and a multiple of `multiple`.
    pub fn require_lanes(&mut self, values: &[Reg], limits: &[Reg], multiple: i64, query: Query) {
        let bad_lanes = |pack: usize| {
            let limit = self.build.splat(limits[pack]);
            let excess = self.build.binary_imm(And, values[pack], multiple - 1);
            let outside = self.build.compare(Comparison::Ge, values[pack], limit);
            let misaligned = self.build.compare_imm(Comparison::Ne, excess, 0);
            let bad = self.build.or(outside, misaligned);
            self.build.and(query.mask.packs[pack], bad)
        };
        let bad: Packs = (0..values.len()).map(bad_lanes).collect();
        let any_bad = self.any(&bad);
        self.build.forbid(any_bad, query.slow);
    }

    /// The places of checked 32-bit offsets into `size` bytes at `base + start`.
    pub fn places_in_window(
        &mut self,
        base: Reg,
        start: i64,
        offset: &Lanes,
        size: i64,
        element: i64,
    ) -> Places {
        if let Lanes::Affine(affine) = offset {
            let pattern = |(scalar, offsets)| self.pattern_in_window(base, start, scalar, offsets);
            return Places::Patterned(affine.packs().map(pattern).collect());
        }
        let base = self.build.binary_imm(Add, base, start);
        let [lowest, count] = [0, size / element].map(|number| self.build.int(Ty::I32, number));
        let vectors = self.vectors(offset);
        let place = |offsets: Reg| Indexed {
            base,
            indices: self.build.binary_imm(Div, offsets, element),
            lowest,
            count,
        };
        Places::Indexed(vectors.into_iter().map(place).collect())
    }

    /// For `s[t - 4]`, the scalar is `4 * first - 16`, and the `-16` is better off in the instruction. But only the
    /// wrapped 32-bit sums were checked, so a constant large enough to wrap must be added before widening.
    fn pattern_in_window(&mut self, base: Reg, start: i64, scalar: Reg, offsets: &[i64]) -> Pattern {
        let constant = self.build.split_constant(scalar).1;
        let cannot_wrap = (constant + offsets[0]).abs() < 1 << 30;
        let moved = if cannot_wrap { -constant } else { offsets[0] };
        let index = self.build.binary_imm(Add, scalar, moved);
        let index = self.build.convert(Scalar::S64, Scalar::S32, index);
        let offsets = offsets.iter().map(|offset| start + i64::from((offset - moved) as i32));
        Pattern { base, index, offsets: offsets.collect() }
    }
}

fn distinct(regs: &[Reg]) -> Packs {
    let is_first = |&index: &usize| !regs[..index].contains(&regs[index]);
    (0..regs.len()).filter(is_first).map(|index| regs[index]).collect()
}
