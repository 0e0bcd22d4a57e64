//! What this machine can do at best, on all its cores: the yardsticks for the benchmarks' times.
//!
//! `RUSTFLAGS='-C target-cpu=native' cargo bench --bench machine --target-dir target/native`

use std::hint::black_box;
use std::time::Instant;

/// Each thread's arrays are far larger than any cache.
const ELEMENTS: usize = 32 << 20;
/// Twelve of the widest vectors: enough sums at once to hide the time that each takes, and all in registers.
const SUMS: usize = 12 * if cfg!(target_feature = "avx512f") { 16 } else { 8 };
const ROUNDS: usize = 10_000_000;

fn main() {
    let mut arrays: Vec<[Vec<f32>; 2]> =
        (0..threads()).map(|_| [vec![1.0; ELEMENTS], vec![2.0; ELEMENTS]]).collect();
    let bandwidth =
        best_rate(&mut arrays, 12 * ELEMENTS, |[x, y]| y.iter_mut().zip(x).for_each(|(y, x)| *y += *x));
    println!("memory, as y[i] += x[i]: {bandwidth:.1} GB/s");
    if cfg!(any(target_feature = "fma", target_arch = "aarch64")) {
        println!(
            "float multiply-adds:     {:.1} GFLOP/s",
            best_rate(&mut arrays, 2 * SUMS * ROUNDS, |_| multiply_add())
        );
    } else {
        println!("float multiply-adds:     build with `-C target-cpu=native` to measure these");
    }
}

fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Billions of units a second, where each thread does `units` of work on its own input.
fn best_rate<T: Send>(inputs: &mut [T], units: usize, work: impl Fn(&mut T) + Sync) -> f64 {
    let once = |_| {
        let start = Instant::now();
        std::thread::scope(|scope| inputs.iter_mut().for_each(|input| _ = scope.spawn(|| work(input))));
        (threads() * units) as f64 / start.elapsed().as_secs_f64() / 1e9
    };
    (0..20).map(once).fold(0.0, f64::max)
}

fn multiply_add() {
    let (mut sums, factor) = black_box(([1f32; SUMS], 0.5));
    for _ in 0..ROUNDS {
        sums.iter_mut().for_each(|sum| *sum = sum.mul_add(factor, factor));
    }
    black_box(sums);
}
