//! The time that a profiled program sees.
//!
//! It runs with real time while the program's own code does. It stands still inside the runtime, where minicuda may
//! take minutes over a kernel, and jumps to the modelled end of whatever the program has waited for. So a program
//! that times a kernel with `std::chrono` prints what it would on the GPU, even if it forgets to wait.
//!
//! Each object that we compile has private stand-ins for the C and C++ clocks, which lead here.

use std::ffi::c_int;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{os, process};

/// The functions that programs call, and ours that take their place.
pub const STAND_INS: [(&str, &str); 8] = [
    ("clock_gettime", "__minicuda_clock_gettime"),
    ("gettimeofday", "__minicuda_gettimeofday"),
    ("clock", "__minicuda_clock"),
    ("time", "__minicuda_time"),
    ("omp_get_wtime", "__minicuda_seconds"),
    ("_ZNSt6chrono3_V212steady_clock3nowEv", "__minicuda_steady_now"),
    ("_ZNSt3__16chrono12steady_clock3nowEv", "__minicuda_steady_now"),
    ("_ZNSt6chrono3_V212system_clock3nowEv", "__minicuda_system_now"),
];
/// Less than this between two runtime calls is put down to our own stubs, so that events give steady times.
const NOISE: Duration = Duration::from_micros(50);
const SECOND: i64 = 1_000_000_000;

struct Clock {
    /// What it showed, in nanoseconds, and when that was.
    shown: f64,
    then: Instant,
    was_call: bool,
    /// The runtime calls in progress, and the stream callbacks, which are the program's own code again.
    calls: u32,
    callbacks: u32,
    /// The real clocks at its start: the calendar, and the one that never goes back.
    origins: [i64; 2],
}

/// Brings it up to date, for a runtime call or else for the program's own use.
fn clock(is_call: bool) -> MutexGuard<'static, Clock> {
    static CLOCK: LazyLock<Mutex<Clock>> = LazyLock::new(|| {
        let origins = [libc::CLOCK_REALTIME, libc::CLOCK_MONOTONIC].map(|id| os::read_clock(id).unwrap_or(0));
        Clock { shown: 0.0, then: Instant::now(), was_call: false, calls: 0, callbacks: 0, origins }.into()
    });
    let (mut clock, now) = (CLOCK.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
    let gap = now.saturating_duration_since(clock.then);
    let is_noise = is_call && clock.was_call && gap < NOISE;
    if (clock.calls == 0 || clock.callbacks > 0) && !is_noise {
        clock.shown += gap.as_nanos() as f64;
    }
    (clock.then, clock.was_call) = (now, is_call);
    clock
}

pub fn now() -> f64 {
    clock(true).shown
}

pub fn advance_to(nanoseconds: f64) {
    let mut clock = clock(true);
    clock.shown = clock.shown.max(nanoseconds);
}

/// Does the runtime's work, which takes no time.
pub fn stopped<T>(work: impl FnOnce() -> T) -> T {
    counted(|clock| &mut clock.calls, work)
}

/// Does the program's work, whatever else is going on.
pub fn running<T>(work: impl FnOnce() -> T) -> T {
    counted(|clock| &mut clock.callbacks, work)
}

fn counted<T>(count: fn(&mut Clock) -> &mut u32, work: impl FnOnce() -> T) -> T {
    if !process::is_profiling() {
        return work();
    }
    *count(&mut clock(true)) += 1;
    let result = work();
    *count(&mut clock(true)) -= 1;
    result
}

/// In nanoseconds. A host that waits for a GPU spins, so its processor time keeps pace with the wall.
fn read(id: libc::clockid_t) -> Option<i64> {
    let real = os::read_clock(id)?;
    if !process::is_profiling() {
        return Some(real);
    }
    let clock = clock(false);
    let origin = match id {
        libc::CLOCK_PROCESS_CPUTIME_ID | libc::CLOCK_THREAD_CPUTIME_ID => 0,
        _ => clock.origins.into_iter().min_by_key(|origin| origin.abs_diff(real))?,
    };
    Some(origin + clock.shown as i64)
}

#[unsafe(no_mangle)]
extern "C" fn __minicuda_clock_gettime(id: libc::clockid_t, out: Option<&mut libc::timespec>) -> c_int {
    let Some((out, now)) = out.zip(read(id)) else { return -1 };
    (out.tv_sec, out.tv_nsec) = ((now / SECOND) as _, (now % SECOND) as _);
    0
}

/// As in the C library, the obsolete time zone is zeros.
#[unsafe(no_mangle)]
extern "C" fn __minicuda_gettimeofday(
    out: Option<&mut libc::timeval>,
    zone: Option<&mut [c_int; 2]>,
) -> c_int {
    let now = __minicuda_system_now();
    out.into_iter()
        .for_each(|out| (out.tv_sec, out.tv_usec) = ((now / SECOND) as _, (now % SECOND / 1000) as _));
    zone.into_iter().for_each(|zone| zone.fill(0));
    0
}

#[unsafe(no_mangle)]
extern "C" fn __minicuda_clock() -> libc::clock_t {
    read(libc::CLOCK_PROCESS_CPUTIME_ID).map_or(-1, |now| now / 1000) as _
}

#[unsafe(no_mangle)]
extern "C" fn __minicuda_time(out: Option<&mut libc::time_t>) -> libc::time_t {
    let now = (__minicuda_system_now() / SECOND) as _;
    out.into_iter().for_each(|out| *out = now);
    now
}

#[unsafe(no_mangle)]
extern "C" fn __minicuda_seconds() -> f64 {
    __minicuda_steady_now() as f64 / SECOND as f64
}

#[unsafe(no_mangle)]
extern "C" fn __minicuda_steady_now() -> i64 {
    read(libc::CLOCK_MONOTONIC).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn __minicuda_system_now() -> i64 {
    read(libc::CLOCK_REALTIME).unwrap_or(0)
}
