//! When each copy and kernel would start and end on a GPU.
//!
//! Work starts when it has been issued, what it must follow has ended, and its engine has room. Copies to and from
//! the host have engines of their own, which is why a kernel in one stream can overlap a copy in another. Kernels
//! overlap each other only if together they fit in the device. Times are in nanoseconds.

use std::sync::Arc;

use minicuda_vgpu::Profile;
use minicuda_vgpu::profiler::LaunchReport;

/// At most 128 kernels run at once.
const LEAST_SHARE: f64 = 1.0 / 128.0;

#[derive(Clone)]
pub enum Task {
    /// A grid, then those that it launched.
    Kernel(Vec<Arc<LaunchReport>>),
    Copy {
        route: Route,
        bytes: u64,
        is_pageable: bool,
    },
    Fill {
        bytes: u64,
    },
    /// Work of cuBLAS or the like. There is no model of it, so it takes no time.
    Library,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Route {
    #[strum(to_string = "host to device")]
    In,
    #[strum(to_string = "device to host")]
    Out,
    #[strum(to_string = "device to device")]
    Within,
    #[strum(to_string = "host to host")]
    Outside,
}

#[derive(Clone)]
pub struct Activity {
    pub task: Task,
    /// Its place in the order of issue.
    pub number: usize,
    pub stream: u64,
    pub start: f64,
    pub end: f64,
}

#[derive(Default)]
pub struct Timeline {
    pub activities: Vec<Activity>,
    /// The multiprocessors, and the two copy engines.
    engines: [Engine; 3],
}

/// What it has been booked for, in order of ending.
#[derive(Default)]
struct Engine(Vec<Booking>);

struct Booking {
    start: f64,
    end: f64,
    /// The part of the engine that it takes.
    share: f64,
}

impl Timeline {
    /// Finds a place for a task that could start at `ready`, and gives its end.
    pub fn place(&mut self, device: &Profile, task: Task, number: usize, stream: u64, ready: f64) -> f64 {
        let engine = match (&task, device.copy_engines) {
            (Task::Copy { route: Route::Out, .. }, 2..) => 2,
            (Task::Copy { route: Route::In | Route::Out, .. }, 1..) => 1,
            _ => 0,
        };
        let duration = task.nanoseconds(device);
        let start = self.engines[engine].book(ready, duration, task.share());
        self.activities.push(Activity { task, number, stream, start, end: start + duration });
        start + duration
    }
}

impl Task {
    fn nanoseconds(&self, device: &Profile) -> f64 {
        let host = &device.host;
        let in_dram = |bytes: u64| {
            f64::from(host.kernel_ns)
                + bytes as f64 / (device.peak_gb_per_s() * device.memory.dram_efficiency)
        };
        match *self {
            Task::Kernel(ref grids) => {
                // Children follow their parent, side by side as far as they fit.
                let children = || grids.iter().skip(1);
                let longest = children().map(|grid| grid.nanoseconds()).fold(0.0, f64::max);
                let packed: f64 = children().map(|grid| grid.nanoseconds() * share_of(grid)).sum();
                grids.first().map_or(0.0, |parent| parent.nanoseconds()) + longest.max(packed)
            }
            Task::Copy { route: Route::Within, bytes, .. } => in_dram(2 * bytes),
            Task::Copy { bytes, is_pageable, .. } => {
                f64::from(host.copy_ns)
                    + bytes as f64 / if is_pageable { host.pageable_gb_per_s } else { host.pinned_gb_per_s }
            }
            Task::Fill { bytes } => in_dram(bytes),
            Task::Library => 0.0,
        }
    }

    fn share(&self) -> f64 {
        let Task::Kernel(grids) = self else { return 1.0 };
        grids.iter().map(|grid| share_of(grid)).sum::<f64>().min(1.0)
    }
}

/// The part of the device that a grid takes while it runs.
fn share_of(grid: &LaunchReport) -> f64 {
    let units = grid.busiest_units().into_iter().map(|unit| grid.utilization(unit));
    units.fold(grid.waves(), f64::max).clamp(LEAST_SHARE, 1.0)
}

impl Engine {
    /// Takes the first gap from `ready` on. Work is not always done in the order in which it would start.
    fn book(&mut self, ready: f64, duration: f64, share: f64) -> f64 {
        let later = |time: f64| &self.0[self.0.partition_point(|booking| booking.end <= time)..];
        let fits = |&start: &f64| {
            let rivals = || later(start).iter().filter(move |booking| booking.start < start + duration);
            let load_at = |time: f64| {
                rivals().filter(|it| (it.start..it.end).contains(&time)).map(|it| it.share).sum::<f64>()
            };
            rivals().all(|rival| rival.share + share <= 1.0 && load_at(rival.start.max(start)) + share <= 1.0)
        };
        let mut starts = std::iter::once(ready).chain(later(ready).iter().map(|booking| booking.end));
        let start = starts.find(fits).expect("nothing comes after the last booking");
        let place = self.0.partition_point(|booking| booking.end <= start + duration);
        self.0.insert(place, Booking { start, end: start + duration, share });
        start
    }
}

#[cfg(test)]
mod tests {
    use super::Engine;

    #[test]
    fn work_takes_the_first_gap_that_is_long_and_wide_enough() {
        let mut engine = Engine::default();
        assert_eq!(engine.book(10.0, 10.0, 1.0), 10.0);
        assert_eq!(engine.book(0.0, 15.0, 0.5), 20.0);
        assert_eq!(engine.book(0.0, 10.0, 1.0), 0.0);
        assert_eq!(engine.book(0.0, 5.0, 0.5), 20.0);
        assert_eq!(engine.book(0.0, 5.0, 0.25), 25.0);
        assert_eq!(engine.book(0.0, 1.0, 0.75), 35.0);
    }
}
