//! The device code in this process, found by the host addresses that stand for it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use minicuda_compiler::interface::Interface;
use minicuda_compiler::ir::{FuncId, GlobalId, Module};

/// A kernel or a variable in one of the process's programs.
#[derive(Clone)]
pub(crate) struct Entry<Id> {
    /// Counts from 0. An executable and each shared library are programs of their own.
    pub program: usize,
    pub module: Arc<Module>,
    pub id: Id,
}

/// The kernel whose stub is at this address.
pub(crate) fn kernel(stub: u64) -> Option<Entry<FuncId>> {
    let (module, interface) = PROGRAM.get()?;
    let id = interface.kernels[*lock(&STUBS).get(&stub)?].func;
    Some(Entry { program: 0, module: module.clone(), id })
}

/// The device variable whose shadow is at this address.
pub(crate) fn variable(shadow: u64) -> Option<Entry<GlobalId>> {
    let (module, interface) = PROGRAM.get()?;
    let id = interface.variables[*lock(&SHADOWS).get(&shadow)?].global;
    Some(Entry { program: 0, module: module.clone(), id })
}

static PROGRAM: OnceLock<(Arc<Module>, Interface)> = OnceLock::new();
static STUBS: Mutex<BTreeMap<u64, usize>> = Mutex::new(BTreeMap::new());
static SHADOWS: Mutex<BTreeMap<u64, usize>> = Mutex::new(BTreeMap::new());

pub(crate) fn install(module: Arc<Module>, interface: Interface) {
    PROGRAM.get_or_init(|| (module, interface));
}

#[unsafe(no_mangle)]
extern "C" fn __minicuda_register_kernel(kernel: u32, stub: u64) -> bool {
    lock(&STUBS).insert(stub, kernel as usize).is_none()
}

#[unsafe(no_mangle)]
extern "C" fn __minicuda_register_variable(variable: u32, shadow: u64) -> bool {
    lock(&SHADOWS).insert(shadow, variable as usize).is_none()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
