//! Philox4x32-10, by Salmon and others: ten rounds scramble a counter into four words, so it has no state to advance.

use super::engine::Engine;

/// Each block of four words comes from the next of this many threads.
const THREADS: u64 = 65_536;

pub(super) struct Philox {
    seed: u64,
    position: u64,
    block: [u32; 4],
}

impl Philox {
    pub fn new(seed: u64, position: u64) -> Philox {
        Philox { seed, position, block: block(seed, position / 4) }
    }
}

impl Engine for Philox {
    fn bits(&mut self) -> u32 {
        let bits = self.block[(self.position % 4) as usize];
        self.position = self.position.wrapping_add(1);
        if self.position.is_multiple_of(4) {
            self.block = block(self.seed, self.position / 4);
        }
        bits
    }
}

fn block(seed: u64, number: u64) -> [u32; 4] {
    let halves = |wide: u64| [wide as u32, (wide >> 32) as u32];
    let ([low, high], mut key) = (halves(number / THREADS), halves(seed));
    let mut words = [low, high, (number % THREADS) as u32, 0];
    for _ in 0..10 {
        let [low0, high0] = halves(u64::from(words[0]) * 0xd251_1f53);
        let [low1, high1] = halves(u64::from(words[2]) * 0xcd9e_8d57);
        words = [high1 ^ words[1] ^ key[0], low1, high0 ^ words[3] ^ key[1], low0];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    words
}
