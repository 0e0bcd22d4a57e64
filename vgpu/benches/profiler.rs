//! The profiler's speed on one core beside the plain interpreter's, and its memory as the grid grows.
//!
//! `cargo bench -p minicuda-vgpu --bench profiler`

mod rig;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use minicuda_vgpu::profiler::{self, LaunchReport};
use minicuda_vgpu::{LaunchConfig, Profile};
use rig::{Rig, best_time, kernels};

/// The sides of the square matrices. The first makes a launch long enough to time.
const SIDES: [u32; 2] = [512, 128];

fn main() {
    println!("million warp instructions a second");
    println!("                 interpreter   counters   SM model");
    for index in 0..kernels(0).len() {
        let (name, config) = kernels(SIDES[0])[index];
        let mut rig = Rig::new(Profile::default(), SIDES[0], true, 1);
        let plain = best_time(|| rig.launch(name, &config));
        let instructions = first_launch(&mut rig, name, &config).1.ir_instructions;
        let counters = rate(instructions, best_time(|| rig.launch(name, &config)));
        println!("{name:16} {:11.1} {counters:10.1} {:10.1}", rate(instructions, plain), model_rate(index));
    }
    println!("\npeak heap while `reduce_shared` is counted exactly");
    for side in [1024, 2048, 4096, 8192] {
        let (mut rig, (name, config)) = (Rig::new(Profile::default(), side, true, 1), kernels(side)[3]);
        let before = HELD.load(Relaxed);
        PEAK.store(before, Relaxed);
        first_launch(&mut rig, name, &config);
        println!("{:7} blocks {:6.1} MB", config.grid.count(), (PEAK.load(Relaxed) - before) as f64 / 1e6);
    }
}

/// A launch that counts the same as the one before is not modelled again, which sets the two costs apart.
/// With one SM, the model runs every block, so its part of the time is large.
fn model_rate(index: usize) -> f64 {
    let (mut profile, (name, config)) = (Profile::default(), kernels(SIDES[1])[index]);
    profile.multiprocessors = 1;
    let mut rig = Rig::new(profile, SIDES[1], true, 1);
    let tries = (0..50).map(|_| first_launch(&mut rig, name, &config));
    let (with_model, report) = tries.min_by_key(|&(time, _)| time).unwrap();
    rate(report.simulated_instructions as f64, with_model - best_time(|| rig.launch(name, &config)))
}

fn rate(instructions: f64, time: Duration) -> f64 {
    instructions / time.as_secs_f64() / 1e6
}

fn first_launch(rig: &mut Rig, name: &str, config: &LaunchConfig) -> (Duration, Arc<LaunchReport>) {
    let mut options = profiler::Options::default();
    options.exact = true;
    rig.device.start_profiling(options);
    let start = Instant::now();
    rig.launch(name, config);
    (start.elapsed(), rig.device.take_reports().remove(0))
}

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static HEAP: Measured = Measured;

struct Measured;

// SAFETY: it only counts, and leaves the work to the system's allocator.
unsafe impl GlobalAlloc for Measured {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: likewise.
        unsafe { System.dealloc(pointer, layout) }
    }
}
