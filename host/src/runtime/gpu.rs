//! The virtual device behind its lock, the programs on it, and what its kernels print.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use minicuda_vgpu::{Device, Profile, Program};

use super::{Code, Result, error, state};
use crate::registry::Entry;
use crate::{os, process};

/// More output than this is printed without waiting for the host to synchronise.
const MOST_HELD_OUTPUT: usize = 1 << 20;

struct Gpu {
    device: Mutex<Device>,
    /// Copies that can be read while a kernel runs.
    profile: Profile,
    addresses: [Range<u64>; 2],
}

/// Made by the first call. `None` if the device could not be.
static GPU: OnceLock<Option<Gpu>> = OnceLock::new();

pub(super) fn start() -> Result {
    let make = || {
        let device = process::new_device()?;
        let addresses = [device.memory().device_addresses(), device.memory().host_addresses()];
        Some(Gpu { profile: device.profile().clone(), addresses, device: device.into() })
    };
    GPU.get_or_init(make).as_ref().map(drop).ok_or(Code::INITIALIZATION_ERROR)
}

pub(super) fn has_started() -> bool {
    matches!(GPU.get(), Some(Some(_)))
}

fn gpu() -> &'static Gpu {
    GPU.get().and_then(Option::as_ref).expect("every call starts the device first")
}

pub(super) fn profile() -> &'static Profile {
    &gpu().profile
}

/// Is this a device, managed or pinned address, whether or not it is allocated now?
pub(super) fn has_address(address: u64) -> bool {
    gpu().addresses.iter().any(|range| range.contains(&address))
}

/// Waits for the kernel that is running, if any. The caller must not hold the [`state`].
pub(super) fn lock() -> Locked {
    Locked(gpu().device.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The device. Its warnings are printed when it is let go.
pub(super) struct Locked(MutexGuard<'static, Device>);

impl Deref for Locked {
    type Target = Device;
    fn deref(&self) -> &Device {
        &self.0
    }
}

impl DerefMut for Locked {
    fn deref_mut(&mut self) -> &mut Device {
        &mut self.0
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        self.take_diagnostics().iter().for_each(process::report);
    }
}

/// The programs that have been used, by their numbers in the registry.
pub(super) type Programs = BTreeMap<usize, Loaded>;

/// A program on the device. One launch can be checked against it while another runs.
#[derive(Clone)]
pub(super) struct Loaded(Arc<RwLock<Program>>);

impl Loaded {
    pub fn read(&self) -> RwLockReadGuard<'_, Program> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut Program) -> T) -> T {
        change(&mut self.0.write().unwrap_or_else(PoisonError::into_inner))
    }
}

/// The program that holds a kernel or variable. It is loaded when it is first needed.
pub(super) fn load<Id>(entry: &Entry<Id>) -> Result<Loaded> {
    let find = || state().programs.get(&entry.program).cloned();
    if let Some(program) = find() {
        return Ok(program);
    }
    let mut device = lock();
    // Another thread may have loaded it while this one waited.
    if let Some(program) = find() {
        return Ok(program);
    }
    let program = device.load(entry.module.clone()).map_err(|error| {
        error::count_failure();
        process::report(&error);
        Code::INITIALIZATION_ERROR
    })?;
    let (program, mut state) = (Loaded(Arc::new(program.into())), state());
    state.context.buffers.note_variables(device.memory());
    state.programs.insert(entry.program, program.clone());
    Ok(program)
}

/// Keeps what a kernel has printed. As on hardware, it appears when the host next waits for the device.
pub(super) fn hold_output(device: &mut Device) {
    let output = device.take_output();
    if !output.is_empty() {
        let mut state = state();
        state.output.extend(output);
        if state.output.len() > MOST_HELD_OUTPUT {
            drop(state);
            flush_output();
        }
    }
}

/// Prints what kernels have printed, and says whether there was any.
pub(super) fn flush_output() -> bool {
    let output = std::mem::take(&mut state().output);
    if !output.is_empty() {
        os::write_c_stdout(&output);
    }
    !output.is_empty()
}
