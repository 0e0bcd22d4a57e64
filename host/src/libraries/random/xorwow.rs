//! Marsaglia's XORWOW: five words of shifts and exclusive ors, plus a counter.

use super::engine::{Engine, Linear};

const COUNTER_STEP: u32 = 362_437;

#[derive(Clone, Copy)]
pub(super) struct Xorwow {
    words: [u32; 5],
    counter: u32,
}

impl Xorwow {
    pub fn new(seed: u64) -> Xorwow {
        let low = (seed as u32 ^ 0xaad2_6b49).wrapping_mul(1_099_087_573);
        let high = ((seed >> 32) as u32 ^ 0xf7dc_efdd).wrapping_mul(2_591_861_531);
        Xorwow {
            words: [
                low.wrapping_add(123_456_789),
                low ^ 362_436_069,
                high.wrapping_add(521_288_629),
                high ^ 88_675_123,
                low.wrapping_add(5_783_321),
            ],
            counter: low.wrapping_add(high).wrapping_add(6_615_241),
        }
    }
}

impl Engine for Xorwow {
    fn bits(&mut self) -> u32 {
        self.words = shifted(self.words);
        self.counter = self.counter.wrapping_add(COUNTER_STEP);
        self.words[4].wrapping_add(self.counter)
    }
}

fn shifted([a, b, c, d, e]: [u32; 5]) -> [u32; 5] {
    let t = a ^ a >> 2;
    [b, c, d, e, e ^ e << 4 ^ t ^ t << 1]
}

/// What becomes of each of the 160 bits, and what is added to the counter.
#[derive(Clone)]
pub(super) struct Jump {
    images: Vec<[u32; 5]>,
    counter: u32,
}

impl Jump {
    fn image(&self, words: [u32; 5]) -> [u32; 5] {
        let set = self.images.iter().enumerate().filter(|(bit, _)| words[bit / 32] >> (bit % 32) & 1 == 1);
        set.fold([0; 5], |sum, (_, image)| std::array::from_fn(|word| sum[word] ^ image[word]))
    }
}

impl Linear for Xorwow {
    type Jump = Jump;
    const THREADS: u64 = 4096;
    const SPACING: u32 = 67;

    fn one_step() -> Jump {
        let only = |bit: usize| std::array::from_fn(|word| u32::from(word == bit / 32) << (bit % 32));
        Jump { images: (0..160).map(only).map(shifted).collect(), counter: COUNTER_STEP }
    }

    fn doubled(jump: &Jump) -> Jump {
        let images = jump.images.iter().map(|&image| jump.image(image)).collect();
        Jump { images, counter: jump.counter.wrapping_mul(2) }
    }

    fn jumped(self, jump: &Jump) -> Xorwow {
        Xorwow { words: jump.image(self.words), counter: self.counter.wrapping_add(jump.counter) }
    }
}
