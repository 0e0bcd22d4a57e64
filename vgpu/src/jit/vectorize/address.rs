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
use crate::jit::workspace::SHARED_PADDING;
use BinaryOp::*;

/// Bounds the depth and the size of the sums that are taken apart.
const MAX_TERMS: usize = 16;

/// Where each pack's lanes access, in host memory.
pub enum Places {
    Patterned(Vec<Pattern>),
    Indexed(Vec<Indexed>),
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

/// `value * scale`, where a 32-bit value is first widened as `narrow` says.
pub struct Term {
    pub value: Lanes,
    pub scale: i64,
    pub narrow: Option<Scalar>,
}

impl Strip<'_, '_> {
    pub fn locate(&mut self, space: Space, address: Operand, query: Query) -> Places {
        let workspace = self.setting.workspace;
        let (start, size) = match space {
            Space::Shared => {
                (workspace.shared, self.setting.launch.shared_size + self.setting.plan.hidden_shared_bytes)
            }
            Space::Param => (workspace.arguments, self.setting.launch.params.len() as u64),
            _ => return self.locate_global(address, query),
        };
        let offset = self.window_offset(address);
        let padding = if space == Space::Shared { SHARED_PADDING / 2 } else { 0 };
        self.check_window(&offset, size as i64, padding.into(), query);
        let base = self.b.workspace();
        self.places_in_window(base, start.into(), &offset, size as i64, query.element)
    }

    /// The address as a sum: the pointer that it started from, then the terms that were added to it.
    pub fn terms(&mut self, address: Operand) -> (Lanes, Vec<Term>) {
        let (mut root, mut offsets) = (address, Vec::new());
        while let Some(inst) =
            root.as_value().and_then(|value| self.definitions[value]).filter(|inst| inst.op == Op::PtrAdd)
            && offsets.len() < MAX_TERMS
        {
            offsets.push((inst.args[1], 1));
            root = inst.args[0];
        }
        let mut terms = Vec::new();
        for budget in (0..).map(|step| step < 4 * MAX_TERMS) {
            let Some((operand, scale)) = offsets.pop() else { break };
            let value = self.operand(operand);
            let inst = operand
                .as_value()
                .and_then(|value| self.definitions[value])
                .filter(|_| budget && matches!(value, Lanes::Vectors(_)));
            let constant =
                inst.and_then(|inst| inst.args.get(1)?.as_const()).map(|constant| constant.signed());
            match (inst.map(|inst| (inst.op, &inst.args[..])), constant) {
                (Some((Op::Binary(Add, _), &[a, b])), _) => offsets.extend([(b, scale), (a, scale)]),
                (Some((Op::Binary(Sub, _), &[a, b])), _) => {
                    offsets.extend([(b, i64::wrapping_neg(scale)), (a, scale)])
                }
                (Some((Op::Binary(Mul, _), &[a, _])), Some(factor)) => {
                    offsets.push((a, scale.wrapping_mul(factor)))
                }
                (Some((Op::Binary(Shl, _), &[a, _])), Some(count @ 0..64)) => {
                    offsets.push((a, scale << count))
                }
                (Some((Op::Convert { from: from @ (Scalar::S32 | Scalar::U32), .. }, &[a])), _) => {
                    terms.push(Term { value: self.operand(a), scale, narrow: Some(from) });
                }
                _ => terms.push(Term { value, scale, narrow: None }),
            }
        }
        (self.operand(root), terms)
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
    /// must be within `reach` of that range too.
    pub fn check_window(&mut self, offset: &Lanes, size: i64, reach: i64, query: Query) {
        let Lanes::Affine(affine) = offset else { return self.check_lanes(offset, size, query) };
        let aligned = self.is_aligned(affine, query.size);
        self.b.require(aligned, query.slow);
        let idle_lanes_stray = if reach > 0 { self.b.label() } else { query.slow };
        self.require_within(affine, 0, size - query.size, idle_lanes_stray);
        if reach > 0 && self.b.is_targeted(idle_lanes_stray) {
            // In `if (t >= 4) x = s[t - 4]` only idle lanes are outside, and they are still in the padding.
            let join = self.b.otherwise(idle_lanes_stray);
            self.require_within(affine, -reach, size + reach, query.slow);
            self.check_lanes(offset, size, query);
            self.b.rejoin(join, &[], &[]);
        }
    }

    pub fn is_aligned(&mut self, affine: &Affine, size: i64) -> Reg {
        let offsets_are = self.b.int(Ty::BOOL, affine.offsets.iter().all(|offset| offset % size == 0).into());
        distinct(&affine.bases).into_iter().fold(offsets_are, |all, base| {
            let excess = self.b.binary_imm(And, base, size - 1);
            let aligned = self.b.compare_imm(Comparison::Eq, excess, 0);
            self.b.and(all, aligned)
        })
    }

    /// Requires the offsets of all lanes, idle or not, to lie from `least` to `most`.
    fn require_within(&mut self, affine: &Affine, least: i64, most: i64, otherwise: Label) {
        for base in distinct(&affine.bases) {
            let packs =
                affine.offsets.chunks(self.lanes).zip(&affine.bases).filter(|&(_, &other)| other == base);
            let (low, high) =
                extremes(&packs.flat_map(|(offsets, _)| offsets).copied().collect::<Vec<i64>>());
            let first = self.b.binary_imm(Add, base, low - least);
            let inside = self.b.compare_imm(Comparison::Lt, first, (most - least - (high - low) + 1).max(0));
            self.b.require(inside, otherwise);
        }
    }

    fn check_lanes(&mut self, offset: &Lanes, size: i64, query: Query) {
        let offsets = self.vectors(offset);
        let limits = vec![self.b.int(Ty::I32, (size - query.size + 1).max(0)); self.packs];
        self.require_lanes(&offsets, &limits, query.size, query);
    }

    /// Requires every active lane's value to be below its pack's limit, unsigned, and a multiple of `multiple`.
    pub fn require_lanes(&mut self, values: &[Reg], limits: &[Reg], multiple: i64, query: Query) {
        let bad_lanes = |pack: usize| {
            let (limit, excess) =
                (self.b.splat(limits[pack]), self.b.binary_imm(And, values[pack], multiple - 1));
            let (outside, misaligned) = (
                self.b.compare(Comparison::Ge, values[pack], limit),
                self.b.compare_imm(Comparison::Ne, excess, 0),
            );
            let bad = self.b.or(outside, misaligned);
            self.b.and(query.mask.packs[pack], bad)
        };
        let bad: Packs = (0..values.len()).map(bad_lanes).collect();
        let any_bad = self.any(&bad);
        self.b.forbid(any_bad, query.slow);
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
            let pattern = |(&scalar, offsets): (&Reg, &[i64])| {
                // The checked sums are small. So is the scalar without its constant, unless that is huge.
                let constant = self.b.split_constant(scalar).1;
                let moved = if (constant + offsets[0]).abs() < 1 << 30 { -constant } else { offsets[0] };
                let index = self.b.binary_imm(Add, scalar, moved);
                let index = self.b.convert(Scalar::S64, Scalar::S32, index);
                Pattern {
                    base,
                    index,
                    offsets: offsets.iter().map(|offset| start + (offset - moved) as i32 as i64).collect(),
                }
            };
            return Places::Patterned(
                affine
                    .bases
                    .iter()
                    .zip(affine.offsets.chunks(self.setting.target.lanes))
                    .map(pattern)
                    .collect(),
            );
        }
        let (base, lowest, count) = (
            self.b.binary_imm(Add, base, start),
            self.b.int(Ty::I32, 0),
            self.b.int(Ty::I32, size / element),
        );
        let indices = self
            .vectors(offset)
            .into_iter()
            .map(|offsets| self.b.binary_imm(Shr, offsets, element.ilog2().into()));
        Places::Indexed(indices.map(|indices| Indexed { base, indices, lowest, count }).collect())
    }
}

fn distinct(regs: &[Reg]) -> Packs {
    regs.iter()
        .enumerate()
        .filter(|&(index, reg)| !regs[..index].contains(reg))
        .map(|(_, &reg)| reg)
        .collect()
}
