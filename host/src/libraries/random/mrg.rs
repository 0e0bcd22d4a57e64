//! L'Ecuyer's MRG32k3a: the difference of two recurrences, each on its last three values.

use std::array::from_fn;

use super::engine::{Engine, Linear};

const MODULI: [u64; 2] = [4_294_967_087, 4_294_944_443];
const WEIGHTS: [[u64; 3]; 2] = [[MODULI[0] - 810_728, 1_403_580, 0], [MODULI[1] - 1_370_589, 0, 527_612]];

#[derive(Clone, Copy)]
pub(super) struct Mrg32k3a([[u64; 3]; 2]);

impl Mrg32k3a {
    pub fn new(seed: u64) -> Mrg32k3a {
        let (low, high) = (u64::from(seed as u32 ^ 0x5555_5555), (seed >> 32) ^ 0xaaaa_aaaa);
        let factors = if seed == 0 { [[1; 3]; 2] } else { [[low, high, low], [high, low, high]] };
        Mrg32k3a(from_fn(|half| factors[half].map(|factor| factor * 12_345 % MODULI[half])))
    }

    /// From 1 to the first modulus.
    fn step(&mut self) -> f64 {
        self.0 = from_fn(|half| [self.0[half][1], self.0[half][2], dot(WEIGHTS[half], self.0[half], half)]);
        let [[.., a], [.., b]] = self.0;
        (if a > b { a - b } else { a + MODULI[0] - b }) as f64
    }
}

impl Engine for Mrg32k3a {
    fn bits(&mut self) -> u32 {
        // Stretches the range to all 32 bits.
        (self.step() * 1.000_000_048_662) as u32
    }

    fn float(&mut self) -> f32 {
        self.double() as f32
    }

    fn double(&mut self) -> f64 {
        self.step() / (MODULI[0] + 1) as f64
    }
}

impl Linear for Mrg32k3a {
    /// A matrix for each recurrence.
    type Jump = [[[u64; 3]; 3]; 2];
    const THREADS: u64 = 81_920;
    const SPACING: u32 = 76;

    fn one_step() -> Self::Jump {
        WEIGHTS.map(|weights| [[0, 1, 0], [0, 0, 1], weights])
    }

    fn doubled(jump: &Self::Jump) -> Self::Jump {
        from_fn(|half| {
            jump[half].map(|row| from_fn(|column| dot(row, jump[half].map(|it| it[column]), half)))
        })
    }

    fn jumped(self, jump: &Self::Jump) -> Self {
        Mrg32k3a(from_fn(|half| jump[half].map(|row| dot(row, self.0[half], half))))
    }
}

fn dot(a: [u64; 3], b: [u64; 3], half: usize) -> u64 {
    (0..3).map(|i| a[i] * b[i] % MODULI[half]).sum::<u64>() % MODULI[half]
}
