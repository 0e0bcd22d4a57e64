//! Saito and Matsumoto's Mersenne Twister for graphics processors, of period 2^11213 - 1.
//!
//! A GPU runs one of its published parameter sets in each block. We run the first alone.

use std::collections::VecDeque;

use super::engine::Engine;

const WORDS: usize = 351;
const MIDDLE: usize = 88;
const MASK: u32 = 0xfff8_0000;
/// The rows of the two matrices that four bits of a word select from.
const TWIST: [u32; 4] = [0xaba4_d62c, 0xbb07_6f87, 0x2200_0000, 0x0000_95ba];
const TEMPER: [u32; 4] = [0x0610_0000, 0x25d8_0000, 0x282c_0000, 0x3302_de00];

pub(super) struct Mtgp32(VecDeque<u32>);

impl Mtgp32 {
    pub fn new(seed: u32) -> Mtgp32 {
        let hidden = TWIST[2] ^ TWIST[3] << 16;
        let folded = hidden.wrapping_add(hidden >> 16);
        let mut words = [u32::from(folded.wrapping_add(folded >> 8) as u8) * 0x0101_0101; WORDS];
        (words[0], words[1]) = (seed.wrapping_add(1), hidden);
        for i in 1..WORDS {
            words[i] ^=
                (words[i - 1] ^ words[i - 1] >> 30).wrapping_mul(1_812_433_253).wrapping_add(i as u32);
        }
        Mtgp32(words.into())
    }
}

impl Engine for Mtgp32 {
    fn bits(&mut self) -> u32 {
        let words = &mut self.0;
        let x = words[0] & MASK ^ words[1];
        let y = x ^ x << 19 ^ words[MIDDLE] >> 5;
        let next = y ^ times(TWIST, y);
        let t = words[MIDDLE - 1] ^ words[MIDDLE - 1] >> 16;
        words.pop_front();
        words.push_back(next);
        next ^ times(TEMPER, t ^ t >> 8)
    }
}

fn times(rows: [u32; 4], bits: u32) -> u32 {
    (0..4).fold(0, |sum, bit| sum ^ (rows[bit] * (bits >> bit & 1)))
}
