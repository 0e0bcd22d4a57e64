//! The interpreter's speed on one core, in warp instructions a second, and the cost of a launch.
//!
//! `cargo bench -p minicuda-vgpu --bench interpreter`

mod rig;

use std::time::Duration;

use minicuda_vgpu::{LaunchConfig, Observer, Profile, Step};
use rig::{Rig, best_time, kernels};

/// The side of the square matrices.
const N: u32 = 512;

fn main() {
    for optimize in [true, false] {
        let heading = if optimize { "optimised" } else { "-O0" };
        println!("{heading:16} warp instructions   million/s   observed");
        let mut bench = Rig::new(Profile::default(), N, optimize, 1);
        for (name, config) in kernels(N) {
            let mut counter = Counter(0);
            counter.watch(&mut bench, name, &config);
            let instructions = counter.0;
            let rate = |time: Duration| instructions as f64 / time.as_secs_f64() / 1e6;
            let plain = rate(best_time(|| bench.launch(name, &config)));
            let observed = rate(best_time(|| counter.watch(&mut bench, name, &config)));
            println!("{name:16} {instructions:17} {plain:11.1} {observed:10.1}");
        }
    }
    let mut bench = Rig::new(Profile::default(), N, true, 0);
    let thousand = best_time(|| (0..1000).for_each(|_| bench.launch("empty", &LaunchConfig::new(8, 32))));
    println!("an empty launch of 8 blocks on all cores: {:.2?}", thousand / 1000);
}

struct Counter(u64);

impl Observer for Counter {
    fn instruction(&mut self, _step: &Step) {
        self.0 += 1;
    }
}

impl Counter {
    fn watch(&mut self, rig: &mut Rig, name: &str, config: &LaunchConfig) {
        rig.device.launch_observed(&rig.program, rig.kernel(name), config, &rig.arguments, self).unwrap();
    }
}
