//! Sources of random bits.
//!
//! On a GPU, thousands of threads each run the generator from a different, distant point, and the output takes one
//! number from each in turn. [`Interleaved`] does the same, so that the numbers are the ones that a GPU gives.

use super::mrg::Mrg32k3a;
use super::mtgp::Mtgp32;
use super::philox::Philox;
use super::xorwow::Xorwow;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Xorwow,
    Mrg32k3a,
    Philox,
    Mtgp32,
    Mt19937,
}

impl Kind {
    pub fn can_skip(self) -> bool {
        !matches!(self, Kind::Mtgp32 | Kind::Mt19937)
    }

    pub fn start(self, seed: u64, offset: u64) -> Box<dyn Engine> {
        let folded = (seed ^ seed >> 32) as u32;
        match self {
            Kind::Xorwow => Box::new(Interleaved::new(Xorwow::new(seed), offset)),
            Kind::Mrg32k3a => Box::new(Interleaved::new(Mrg32k3a::new(seed), offset)),
            Kind::Philox => Box::new(Philox::new(seed, offset)),
            Kind::Mtgp32 => Box::new(Mtgp32::new(folded)),
            Kind::Mt19937 => Box::new(rand_mt::Mt::new(folded)),
        }
    }
}

pub(super) trait Engine: Send {
    fn bits(&mut self) -> u32;

    /// Above 0, and at most 1.
    fn float(&mut self) -> f32 {
        const UNIT: f32 = 1.0 / (1u64 << 32) as f32;
        self.bits() as f32 * UNIT + UNIT / 2.0
    }

    fn double(&mut self) -> f64 {
        const UNIT: f64 = 1.0 / (1u64 << 53) as f64;
        (u64::from(self.bits()) ^ u64::from(self.bits()) << 21) as f64 * UNIT + UNIT / 2.0
    }
}

impl Engine for rand_mt::Mt {
    fn bits(&mut self) -> u32 {
        self.next_u32()
    }
}

/// An engine whose step is a linear map, so that a power of its matrix takes many steps at once.
pub(super) trait Linear: Engine + Copy {
    type Jump: Clone;
    /// How many threads a GPU runs, and the logarithm of the distance between them.
    const THREADS: u64;
    const SPACING: u32;

    fn one_step() -> Self::Jump;
    fn doubled(jump: &Self::Jump) -> Self::Jump;
    fn jumped(self, jump: &Self::Jump) -> Self;
}

struct Interleaved<E> {
    threads: Vec<E>,
    next: usize,
}

impl<E: Linear> Interleaved<E> {
    fn new(mut first: E, offset: u64) -> Self {
        let (rounds, next) = (offset / E::THREADS, (offset % E::THREADS) as usize);
        let mut jump = E::one_step();
        for bit in 0..E::SPACING {
            if rounds.checked_shr(bit).is_some_and(|rest| rest & 1 == 1) {
                first = first.jumped(&jump);
            }
            jump = E::doubled(&jump);
        }
        let all = std::iter::successors(Some(first), |thread| Some(thread.jumped(&jump)));
        let mut threads: Vec<E> = all.take(E::THREADS as usize).collect();
        for thread in &mut threads[..next] {
            thread.bits();
        }
        Interleaved { threads, next }
    }

    fn take_turn(&mut self) -> &mut E {
        let turn = self.next;
        self.next = if turn + 1 == self.threads.len() { 0 } else { turn + 1 };
        &mut self.threads[turn]
    }
}

impl<E: Linear> Engine for Interleaved<E> {
    fn bits(&mut self) -> u32 {
        self.take_turn().bits()
    }

    fn float(&mut self) -> f32 {
        self.take_turn().float()
    }

    fn double(&mut self) -> f64 {
        self.take_turn().double()
    }
}
