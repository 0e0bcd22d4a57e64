//! Which compiled version of a kernel a launch gets.
//!
//! The more a version assumes, the faster it is: with `n` and the grid known, `i < n` is always true and `a[i]` needs
//! no check. But each version costs a compilation. So the first assumes everything about its launch, and later ones
//! give up what they have seen change. After four comes a *general* version, which takes any block and any arguments.
//!
//! ```text
//! step<<<g, 256>>>(a, n, 0)    version 1:  blocks of 256, this grid, this n, time = 0
//! step<<<g, 256>>>(a, n, 1)    version 2:  blocks of 256, this grid, this n
//! step<<<g, 256>>>(b, n, 2)    version 2 again, if b is as far from the end of memory as a had to be
//! ```

use std::fmt::{self, Display, Formatter};
use std::sync::{Arc, Mutex, PoisonError};

use minicuda_compiler::ir::{Axis, Operand};

use super::decline::Declined;
use super::{Compiled, target};
use crate::launch::Launch;
use crate::{Dim3, Simd};

/// Only a kernel that has no general version comes near this.
const MOST_KEPT: usize = 64;

/// The compiled versions of one kernel, those that assume most first.
#[derive(Default)]
pub struct Cache(Mutex<Vec<Arc<Version>>>);

pub(super) struct Version {
    variant: Variant,
    pub code: Result<Compiled, Declined>,
}

/// What compiled code assumes about a launch.
#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub simd: Simd,
    pub shape: Shape,
    /// The size of the shared window. In a general version, the most that it may be.
    pub shared_size: u64,
    pub grid: Option<Dim3>,
    /// For each parameter, its value if it is an integer and assumed.
    pub arguments: Vec<Option<Operand>>,
    /// Accesses may go unchecked if the launch's pointers are checked instead; see `vectorize::reach`.
    pub trusts_pointers: bool,
    /// Thread indices along each axis of the grid may pass 2^30.
    pub huge_grid: bool,
    /// A 32-bit index that wraps could still land in the arena.
    pub huge_arena: bool,
}

/// What is known of the block's dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Exactly(Dim3),
    AnyLine,
    /// Several rows, each a whole number of packs long.
    AnyWholePacks,
    Any,
}

impl Cache {
    /// A version that suits the launch, which `compile` makes if there is none yet.
    pub(super) fn version_for(
        &self,
        launch: &Launch,
        simd: Simd,
        compile: impl Fn(&Variant) -> Result<Compiled, Declined>,
    ) -> Arc<Version> {
        let mut versions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let mut suitable = versions.iter().filter(|version| version.suits(launch, simd));
            if let Some(version) = suitable.clone().find(|version| !version.is_declined_for_generality()) {
                return version.clone();
            }
            let exact = Variant::exact(launch, simd);
            let variant =
                if suitable.next().is_some() { exact.shape_alone() } else { exact.after(&versions, launch) };
            if versions.len() >= MOST_KEPT {
                versions.remove(MOST_KEPT / 2);
            }
            versions.push(Arc::new(Version { code: compile(&variant), variant }));
        }
    }
}

impl Version {
    /// Without the block's shape some waits cannot be ruled out. Such a kernel is compiled for each shape after all.
    fn is_declined_for_generality(&self) -> bool {
        self.code.is_err() && self.variant.block().is_none()
    }

    fn suits(&self, launch: &Launch, simd: Simd) -> bool {
        let reaches = self.code.as_ref().map_or(&[][..], |compiled| &compiled.reaches);
        self.variant.simd == simd
            && self.variant.covers(launch)
            && reaches.iter().all(|reach| reach.holds(launch))
    }
}

impl Variant {
    /// Assumes all that there is to know.
    pub fn exact(launch: &Launch, simd: Simd) -> Self {
        let mut variant = Self {
            simd,
            shape: Shape::Exactly(launch.config.block),
            shared_size: launch.shared_size,
            grid: Some(launch.config.grid),
            arguments: launch.integer_arguments().collect(),
            trusts_pointers: true,
            huge_grid: false,
            huge_arena: has_huge_arena(launch),
        };
        variant.huge_grid = !variant.has_room_for(launch.config.grid);
        variant
    }

    pub fn shape_alone(self) -> Self {
        Self { grid: None, arguments: vec![None; self.arguments.len()], trusts_pointers: false, ..self }
    }

    /// What is still worth assuming once none of the `earlier` versions has suited the launch.
    fn after(self, earlier: &[Arc<Version>], launch: &Launch) -> Self {
        let versions_left = launch.options.specialised_versions.saturating_sub(earlier.len());
        // A small warm-up or test often comes before the launch that matters.
        let follows_warm_up = matches!(earlier, [only] if only.variant.grid != self.grid);
        if versions_left == 0 {
            return self.general(launch);
        } else if versions_left == 1 {
            return self.shape_alone();
        } else if follows_warm_up {
            return self;
        }
        let shape = self.shape;
        let alike = earlier.iter().map(|version| &version.variant).filter(|variant| variant.shape == shape);
        let common = alike.clone().fold(self, Self::in_common_with);
        // If nothing else has changed, it was a pointer that did not suit.
        let trusts_pointers = common.trusts_pointers && !alike.into_iter().any(|variant| *variant == common);
        Self { trusts_pointers, ..common }
    }

    fn in_common_with(self, other: &Self) -> Self {
        let arguments = self.arguments.iter().zip(&other.arguments);
        Self {
            grid: self.grid.filter(|_| self.grid == other.grid),
            arguments: arguments.map(|(ours, theirs)| ours.filter(|_| ours == theirs)).collect(),
            trusts_pointers: other.trusts_pointers && self.trusts_pointers,
            ..self
        }
    }

    fn general(self, launch: &Launch) -> Self {
        let shared_size = launch.kernel.shared_window(launch.profile.shared_memory_per_block_optin.into());
        let shape = Shape::class_of(launch.config.block, self.simd);
        let general = Self { shape, shared_size, huge_grid: false, ..self.shape_alone() };
        Self { huge_grid: !general.has_room_for(launch.config.grid), ..general }
    }

    fn covers(&self, launch: &Launch) -> bool {
        let config = launch.config;
        let shape_fits = match self.shape {
            Shape::Exactly(block) => block == config.block && launch.shared_size == self.shared_size,
            class => {
                class == Shape::class_of(config.block, self.simd) && launch.shared_size <= self.shared_size
            }
        };
        let mut arguments = self.arguments.iter().zip(launch.integer_arguments());
        shape_fits
            && self.grid.map_or_else(|| self.has_room_for(config.grid), |grid| grid == config.grid)
            && (self.huge_arena || !has_huge_arena(launch))
            && arguments.all(|(&assumed, actual)| assumed.is_none() || assumed == actual)
    }

    pub fn block(&self) -> Option<Dim3> {
        if let Shape::Exactly(block) = self.shape { Some(block) } else { None }
    }

    pub fn block_size(&self, axis: Axis) -> Option<u32> {
        let is_absent = self.shape == Shape::AnyLine && axis != Axis::X;
        self.block().map(|block| block.along(axis)).or(is_absent.then_some(1))
    }

    /// A bound on a dimension of the grid, so that index arithmetic is known not to overflow.
    pub fn most_blocks(&self, axis: Axis) -> i64 {
        self.grid.map_or_else(|| self.widest_grid(), |grid| grid.along(axis).into())
    }

    fn widest_grid(&self) -> i64 {
        let widest = self.block().map_or(1024, |block| block.x.max(block.y).max(block.z).next_power_of_two());
        if self.huge_grid { i32::MAX.into() } else { (1 << 30) / i64::from(widest) }
    }

    fn has_room_for(&self, grid: Dim3) -> bool {
        self.huge_grid || i64::from(grid.x.max(grid.y).max(grid.z)) <= self.widest_grid()
    }
}

impl Shape {
    fn class_of(block: Dim3, simd: Simd) -> Self {
        match block {
            Dim3 { y: 1, z: 1, .. } => Shape::AnyLine,
            Dim3 { x, .. } if (x as usize).is_multiple_of(target(simd).lanes) => Shape::AnyWholePacks,
            _ => Shape::Any,
        }
    }
}

fn has_huge_arena(launch: &Launch) -> bool {
    launch.arena.limit >= 1 << 31
}

/// Completes "compiled for ...".
impl Display for Variant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(block) = self.block() else { return f.write_str("any launch") };
        write!(f, "blocks of {block}")?;
        if let Some(grid) = self.grid {
            write!(f, ", a grid of {grid}")?;
        }
        match self.arguments.iter().flatten().count() {
            0 => Ok(()),
            count => write!(f, ", {count} of its arguments"),
        }
    }
}
