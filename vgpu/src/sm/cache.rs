//! The tags of a sectored, set-associative cache. A line is found by its number, and holds any of its sectors.

use crate::profiler::LINE_BYTES;

const WAYS: usize = 8;

pub struct Cache {
    /// Each set is in order of use, the latest first.
    sets: Vec<[Line; WAYS]>,
}

#[derive(Clone, Copy)]
pub struct Line {
    number: u64,
    pub present: u8,
    pub dirty: u8,
    /// When the last sector that was fetched arrives.
    pub ready: f64,
}

impl Line {
    const EMPTY: Line = Line { number: u64::MAX, present: 0, dirty: 0, ready: 0.0 };
}

impl Cache {
    pub fn new(bytes: u64) -> Self {
        Self { sets: vec![[Line::EMPTY; WAYS]; (bytes / LINE_BYTES / WAYS as u64).max(1) as usize] }
    }

    /// The line with this number. If it is not here, it takes the place of the one that was used longest ago.
    pub fn line(&mut self, number: u64) -> &mut Line {
        let index = (u128::from(scatter(number)) * self.sets.len() as u128) >> u64::BITS;
        let set = &mut self.sets[index as usize];
        let way = set.iter().position(|line| line.number == number).unwrap_or_else(|| {
            set[WAYS - 1] = Line { number, ..Line::EMPTY };
            WAYS - 1
        });
        set[..=way].rotate_right(1);
        &mut set[0]
    }
}

/// Mixes a line's number into the high bits, as hardware does, so that a stride does not hit one set.
pub fn scatter(line: u64) -> u64 {
    let mixed = line.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}
