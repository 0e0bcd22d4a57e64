//! Sets of lanes.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

/// The most lanes that any device's warp has. This device's number is in its profile.
pub const MAX_LANES: usize = u64::BITS as usize;

/// A value for each lane.
pub type Lanes = [u64; MAX_LANES];

/// Some lanes of one warp: bit `n` is lane `n`. Subtraction is set difference.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct LaneMask(pub u64);

impl LaneMask {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(u64::MAX);

    /// Lanes `0..count`, where `count` is at least 1.
    pub(crate) fn below(count: u32) -> Self {
        Self(u64::MAX >> (u64::BITS - count))
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    #[inline]
    pub fn contains(self, lane: usize) -> bool {
        lane < MAX_LANES && self.0 >> lane & 1 != 0
    }

    /// The lanes, lowest first.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lane = (!self.is_empty()).then(|| self.lowest());
            self.0 &= self.0.wrapping_sub(1);
            lane
        })
    }

    /// Its lanes among the first `size`, then among the next, and so on, leaving out groups that have none.
    #[inline]
    pub(crate) fn in_groups_of(self, size: u32) -> impl Iterator<Item = LaneMask> {
        let first = Self::below(size.min(u64::BITS));
        let groups = (0..u64::BITS).step_by(size as usize).map(move |start| self & Self(first.0 << start));
        groups.filter(|group| !group.is_empty())
    }

    #[inline]
    pub(crate) fn lowest(self) -> usize {
        self.0.trailing_zeros() as usize
    }

    #[inline]
    pub(crate) fn filter(self, keep: impl Fn(usize) -> bool) -> Self {
        Self(self.iter().fold(0, |kept, lane| kept | u64::from(keep(lane)) << lane))
    }
}

impl BitAnd for LaneMask {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for LaneMask {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for LaneMask {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOrAssign for LaneMask {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl SubAssign for LaneMask {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// In hexadecimal, since JavaScript's numbers have too few bits.
impl serde::Serialize for LaneMask {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:x}", self.0))
    }
}

impl fmt::Debug for LaneMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#010x}", self.0)
    }
}
