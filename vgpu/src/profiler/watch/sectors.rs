//! Coalescing: the 32-byte sectors that one request touches.
//!
//! Memory moves in sectors, four to a 128-byte cache line. The order of the lanes does not matter, only how many
//! sectors they fall in: 4 for 32 neighbouring floats, and 32 if each lane is in a sector of its own.

pub const SECTOR_BYTES: u64 = 32;
pub const LINE_BYTES: u64 = 128;

/// Some sectors of one cache line: its number, and a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch(u64);

impl Touch {
    fn of(address: u64) -> Self {
        Self((address / LINE_BYTES) << 4 | 1 << (address / SECTOR_BYTES % 4))
    }

    /// The whole of a line.
    pub fn whole(line: u64) -> Self {
        Self(line << 4 | 0b1111)
    }

    pub fn moved(self, lines: u64) -> Self {
        Self(self.0.wrapping_add(lines << 4))
    }

    pub fn line(self) -> u64 {
        self.0 >> 4
    }

    pub fn sectors(self) -> u8 {
        self.0 as u8 & 0b1111
    }

    /// What moves if memory is read in aligned pieces of so many bytes.
    pub fn widened(self, bytes: u32) -> Self {
        match bytes {
            32 => self,
            64 => Self(self.0 | (self.0 & 0b0101) << 1 | (self.0 & 0b1010) >> 1),
            _ => Self::whole(self.line()),
        }
    }
}

/// Appends the lines that aligned accesses of up to 32 bytes touch, and says how many of the addresses differ.
pub fn coalesce(addresses: &mut [u64], touches: &mut Vec<Touch>) -> u32 {
    if !addresses.is_sorted() {
        addresses.sort_unstable();
    }
    let (mut distinct, mut current) = (1, Touch::of(addresses[0]));
    for pair in addresses.windows(2) {
        distinct += u32::from(pair[0] != pair[1]);
        let next = Touch::of(pair[1]);
        if next.line() == current.line() {
            current.0 |= next.0;
        } else {
            touches.push(std::mem::replace(&mut current, next));
        }
    }
    touches.push(current);
    distinct
}

/// How many of some sorted addresses are alike, at most: the turns that atomics on them take.
pub fn longest_queue(addresses: &[u64]) -> u32 {
    addresses.chunk_by(|a, b| a == b).map(<[u64]>::len).max().unwrap_or(0) as u32
}
