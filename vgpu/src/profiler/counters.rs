//! The counters of a line or a launch. They are floats because a sample is scaled up; otherwise they are whole.

use minicuda_compiler::ir::Space;
use strum::{Display, EnumCount, EnumIter, IntoEnumIterator};

use crate::AccessKind;
use crate::machine::Kind;

const ACCESS_KINDS: [AccessKind; 3] = [AccessKind::Read, AccessKind::Write, AccessKind::Atomic];

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Counters {
    /// Warp-wide machine instructions, by [`Class`].
    pub instructions: [f64; Class::COUNT],
    /// Summed over those instructions.
    pub active_lanes: f64,
    /// Likewise, less the lanes that a predicate switches off.
    pub working_lanes: f64,
    /// The instructions that are steps of an integer division.
    pub dividing: f64,
    pub branches: f64,
    pub divergent_branches: f64,
    /// In single precision, and in double.
    pub flops: [f64; 2],
    traffic: [[Traffic; ACCESS_KINDS.len()]; Memory::COUNT],
}

/// The requests of one kind to one memory: what they took, and the least that the same bytes could have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Traffic {
    pub requests: f64,
    pub lanes: f64,
    /// Bytes that several lanes want count once.
    pub bytes: f64,
    pub sectors: f64,
    pub ideal_sectors: f64,
    /// Over the banks. For constant memory and global atomics, the turns that lanes take.
    pub passes: f64,
    pub ideal_passes: f64,
    /// The cycles that L1 spends finding cache lines.
    pub lookups: f64,
    /// The sectors that are in pinned memory, across the link to the host.
    pub host_sectors: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumCount, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Memory {
    Global,
    Shared,
    Local,
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumCount, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    Integer,
    Fp32,
    Fp64,
    Special,
    Memory,
    Control,
}

impl Counters {
    pub fn warp_instructions(&self) -> f64 {
        self.instructions.iter().sum()
    }

    pub fn traffic(&self, memory: Memory, kind: AccessKind) -> &Traffic {
        &self.traffic[memory as usize][kind as usize]
    }

    /// Loads and stores together, without atomics.
    pub fn plain_traffic(&self, memory: Memory) -> Traffic {
        let mut total = *self.traffic(memory, AccessKind::Read);
        total.add(self.traffic(memory, AccessKind::Write), 1.0);
        total
    }

    pub(crate) fn traffic_mut(&mut self, memory: Memory, kind: AccessKind) -> &mut Traffic {
        &mut self.traffic[memory as usize][kind as usize]
    }

    pub(crate) fn add(&mut self, other: &Counters) {
        let pairs = self
            .instructions
            .iter_mut()
            .zip(other.instructions)
            .chain(self.flops.iter_mut().zip(other.flops));
        pairs.for_each(|(sum, more)| *sum += more);
        self.active_lanes += other.active_lanes;
        self.working_lanes += other.working_lanes;
        self.dividing += other.dividing;
        self.branches += other.branches;
        self.divergent_branches += other.divergent_branches;
        for (memory, kind) in Memory::iter().flat_map(|memory| ACCESS_KINDS.map(|kind| (memory, kind))) {
            self.traffic_mut(memory, kind).add(other.traffic(memory, kind), 1.0);
        }
    }
}

impl Traffic {
    /// For shared memory, the bank conflicts.
    pub fn extra_passes(&self) -> f64 {
        self.passes - self.ideal_passes
    }

    #[inline]
    pub(crate) fn add(&mut self, other: &Traffic, weight: f64) {
        self.requests += other.requests * weight;
        self.lanes += other.lanes * weight;
        self.bytes += other.bytes * weight;
        self.sectors += other.sectors * weight;
        self.ideal_sectors += other.ideal_sectors * weight;
        self.passes += other.passes * weight;
        self.ideal_passes += other.ideal_passes * weight;
        self.host_sectors += other.host_sectors * weight;
        self.lookups += other.lookups * weight;
    }

    /// L2 updates a sector's different words at once, and one word once at a time.
    pub(crate) fn atomic_turns(&self) -> f64 {
        self.sectors + self.extra_passes()
    }

    /// One register of a whole warp.
    pub(crate) fn of_spill(warp_size: u32) -> Self {
        let (lanes, sectors) = (f64::from(warp_size), f64::from(warp_size / 8));
        Self {
            requests: 1.0,
            lanes,
            bytes: lanes * 4.0,
            sectors,
            ideal_sectors: sectors,
            passes: 1.0,
            ideal_passes: 1.0,
            lookups: 1.0,
            host_sectors: 0.0,
        }
    }
}

impl Memory {
    /// A kernel's arguments are not counted.
    pub(crate) fn of(space: Space) -> Option<Self> {
        match space {
            Space::Global | Space::Generic => Some(Memory::Global),
            Space::Shared => Some(Memory::Shared),
            Space::Local => Some(Memory::Local),
            Space::Const => Some(Memory::Constant),
            Space::Param => None,
        }
    }
}

impl Class {
    pub(crate) fn of(kind: Kind) -> Self {
        match kind {
            Kind::Int | Kind::IntMul | Kind::Position => Class::Integer,
            Kind::Fp32 => Class::Fp32,
            Kind::Fp64 => Class::Fp64,
            Kind::Sfu => Class::Special,
            Kind::Load | Kind::Store | Kind::Atomic | Kind::Reload | Kind::Spill | Kind::Shuffle => {
                Class::Memory
            }
            Kind::Branch | Kind::Barrier | Kind::Fence | Kind::Service => Class::Control,
        }
    }
}
