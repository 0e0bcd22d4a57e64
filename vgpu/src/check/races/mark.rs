//! What is remembered of one access, in 64 bits.

use super::Time;

pub const MOST_SITES: usize = (1 << SITE_BITS) - 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Read,
    /// The plain read that comes before a compare-and-swap or an atomic minimum, and may well be stale.
    OpeningRead,
    VolatileRead,
    /// A volatile read whose value is only compared, as a flag's is.
    Test,
    /// A volatile read that waits for another thread.
    Poll,
    Atomic,
    /// A write that tells another thread something: a volatile one after a fence, or one that frees a lock.
    Signal,
    VolatileWrite,
    Write,
}

const CLASSES: [Class; 9] = {
    use Class::*;
    [Read, OpeningRead, VolatileRead, Test, Poll, Atomic, Signal, VolatileWrite, Write]
};

/// A set, with a bit for each class.
pub type Classes = u16;

/// From the top: the time, the site, the class, a flag, and the thread's index in its block. Zero is no access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mark(pub(super) u64);

const THREAD_BITS: u32 = 11;
const CLASS_BITS: u32 = 4;
const SITE_BITS: u32 = 15;
/// Other lanes stored the same value with this one.
const UNANIMOUS: u64 = 1 << THREAD_BITS;
const CLASS_SHIFT: u32 = THREAD_BITS + 1;
const SITE_SHIFT: u32 = CLASS_SHIFT + CLASS_BITS;
const TIME_SHIFT: u32 = SITE_SHIFT + SITE_BITS;

impl Class {
    pub fn writes(self) -> bool {
        self as u8 >= Class::Atomic as u8
    }

    /// It is made for use by several threads at once.
    pub(super) fn is_synchronizing(self) -> bool {
        matches!(self, Class::Poll | Class::Atomic | Class::Signal)
    }

    /// It is how a flag is set or looked at.
    pub(super) fn is_flag(self) -> bool {
        matches!(self, Class::Test | Class::VolatileWrite)
    }

    /// It must be ordered with every other access.
    pub(super) fn is_exclusive(self) -> bool {
        matches!(self, Class::Write | Class::VolatileWrite)
    }

    pub(super) fn conflicts(self) -> Classes {
        CLASSES.iter().map(|&other| Classes::from(self.conflicts_with(other)) << other as u8).sum()
    }

    /// Do two such accesses race, if nothing orders them?
    pub(super) fn conflicts_with(self, other: Class) -> bool {
        let tolerates = |a: Class, b: Class| {
            a.is_synchronizing() && (b.is_synchronizing() || b.is_flag())
                || a == Class::Atomic && matches!(b, Class::OpeningRead | Class::VolatileRead)
        };
        (self.writes() || other.writes()) && !tolerates(self, other) && !tolerates(other, self)
    }
}

impl Mark {
    pub(super) fn new(time: Time, site: u32, class: Class) -> Self {
        Self(time << TIME_SHIFT | u64::from(site) << SITE_SHIFT | (class as u64) << CLASS_SHIFT)
    }

    #[inline]
    pub(super) fn by(self, thread: u32) -> Self {
        Self(self.0 | (u64::from(thread) % (1 << THREAD_BITS)))
    }

    pub(super) fn unanimous(self) -> Self {
        Self(self.0 | UNANIMOUS)
    }

    pub(super) fn is_unanimous(self) -> bool {
        self.0 & UNANIMOUS != 0
    }

    #[inline]
    pub fn time(self) -> Time {
        self.0 >> TIME_SHIFT
    }

    pub fn site(self) -> u32 {
        (self.0 >> SITE_SHIFT) as u32 % (1 << SITE_BITS)
    }

    pub fn class(self) -> Class {
        CLASSES[self.class_number()]
    }

    #[inline]
    pub(super) fn is_among(self, classes: Classes) -> bool {
        classes >> self.class_number() & 1 != 0
    }

    #[inline]
    fn class_number(self) -> usize {
        (self.0 >> CLASS_SHIFT) as usize % (1 << CLASS_BITS)
    }

    #[inline]
    pub fn thread(self) -> u32 {
        (self.0 % (1 << THREAD_BITS)) as u32
    }
}
