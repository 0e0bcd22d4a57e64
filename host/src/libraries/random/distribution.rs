//! From random bits to numbers of a distribution.

use super::Type;
use super::engine::Engine;

pub(super) enum Distribution {
    Bits,
    /// Above 0, and at most 1.
    Uniform,
    Normal {
        mean: f64,
        deviation: f64,
        log: bool,
    },
    /// The running totals of the weights of `lowest`, `lowest + 1` and so on.
    Table {
        lowest: usize,
        totals: Vec<f64>,
    },
}

impl Distribution {
    /// Each weight follows from its neighbour's. Those outside the table are below the precision of a draw.
    pub fn poisson(lambda: f64) -> Distribution {
        let reach = 9.0 * lambda.sqrt() + 20.0;
        let lowest = (lambda - reach).max(0.0) as usize;
        let totals = (lowest..=(lambda + reach) as usize).scan((1.0, 0.0), |(weight, total), k| {
            *total += *weight;
            *weight *= lambda / (k + 1) as f64;
            Some(*total)
        });
        Distribution::Table { lowest, totals: totals.collect() }
    }

    /// The elements are `float`s, `double`s, or else unsigned words.
    pub fn fill(&self, engine: &mut dyn Engine, ty: Type, output: &mut [u8]) {
        let mut spare = None;
        for element in output.chunks_exact_mut(ty.size() as usize) {
            let mut uniform = || if ty == Type::F32 { engine.float().into() } else { engine.double() };
            let value = match *self {
                Distribution::Bits => engine.bits().into(),
                Distribution::Uniform => uniform(),
                Distribution::Normal { mean, deviation, log } => {
                    let standard = spare.take().unwrap_or_else(|| {
                        let (first, second) = box_muller(uniform(), uniform());
                        spare = Some(second);
                        first
                    });
                    let value = mean + deviation * standard;
                    if log { value.exp() } else { value }
                }
                Distribution::Table { lowest, ref totals } => {
                    let draw = uniform() * totals[totals.len() - 1];
                    (lowest + totals.partition_point(|&total| total < draw)) as f64
                }
            };
            match ty {
                Type::F32 => element.copy_from_slice(&(value as f32).to_le_bytes()),
                Type::F64 => element.copy_from_slice(&value.to_le_bytes()),
                _ => element.copy_from_slice(&(value as u32).to_le_bytes()),
            }
        }
    }
}

/// Two independent standard normal numbers from two uniform ones.
fn box_muller(u: f64, v: f64) -> (f64, f64) {
    let (radius, (sin, cos)) = ((-2.0 * u.ln()).sqrt(), (std::f64::consts::TAU * v).sin_cos());
    (radius * sin, radius * cos)
}
