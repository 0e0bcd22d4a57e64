//! The device code in this process, found by the host addresses that stand for it.
//!
//! Each object made from a `.cu` file registers its bundle and its addresses as its executable or library is
//! loaded, ahead of all ordinary static constructors. So by the time anything asks for a kernel, every file that
//! it might be linked with is known. Device code is compiled at that first question.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::interface::Interface;
use minicuda_compiler::ir::{FuncId, GlobalId, Module};
use minicuda_compiler::source::Span;

use crate::bundle::{Bundle, link_bundles};
use crate::process;

/// A kernel or a variable in one of the process's programs.
#[derive(Clone)]
pub(crate) struct Entry<Id> {
    /// Counts from 0. A program is one file, or all the separately compiled files of an executable or library.
    pub program: usize,
    pub module: Arc<Module>,
    pub id: Id,
}

/// The kernel whose stub is at this address.
pub(crate) fn kernel(stub: u64) -> Option<Entry<FuncId>> {
    registry().find(stub, |interface, symbol| match symbol.kind {
        Kind::Kernel => Some(interface.kernels[symbol.index].func),
        Kind::Instance => Some(interface.instances[symbol.index].func),
        Kind::Variable => None,
    })
}

/// The device variable whose shadow is at this address.
pub(crate) fn variable(shadow: u64) -> Option<Entry<GlobalId>> {
    registry().find(shadow, |interface, symbol| {
        (symbol.kind == Kind::Variable).then(|| interface.variables[symbol.index].global)
    })
}

/// Which of an interface's lists a number is in.
#[derive(Clone, Copy, PartialEq)]
#[repr(u64)]
pub(crate) enum Kind {
    Kernel,
    Instance,
    Variable,
}

/// A row of the table that `build::records` adds to an object.
#[repr(C)]
struct Row {
    kind: Kind,
    index: usize,
    /// An instance's own address; for the others, where their address is kept.
    address: *const u64,
}

#[repr(C)]
struct Table {
    bundle: *const c_char,
    rows: *const Row,
    count: usize,
}

/// `binary` is an address in the executable or library that holds the object, the same for all its objects.
///
/// # Safety
/// `table` must be one that `build::records` wrote.
#[unsafe(no_mangle)]
unsafe extern "C" fn __minicuda_register(binary: u64, table: &Table) {
    // SAFETY: the table points to a C string, and to that many rows.
    let (text, rows) =
        unsafe { (CStr::from_ptr(table.bundle), std::slice::from_raw_parts(table.rows, table.count)) };
    process::adopt(binary);
    let Some(bundle) = Bundle::find_all(text.to_bytes()).pop() else {
        process::fail(&stale("this program was built by another version of minicuda".into()))
    };
    process::add_sources(&bundle.files);
    let mut registry = registry();
    let unit = registry.units.len();
    registry.units.push(Unit { binary, bundle, linked: None });
    for &Row { kind, index, address } in rows {
        // SAFETY: such a row points to a constant that holds an address.
        let address = if kind == Kind::Instance { address as u64 } else { unsafe { *address } };
        registry.symbols.insert(address, Symbol { unit, kind, index });
    }
}

/// Makes `address`, which host code uses for a `__managed__` variable, name the variable as its shadow does.
#[unsafe(no_mangle)]
extern "C" fn __minicuda_alias(shadow: u64, address: u64) -> u64 {
    let symbols = &mut registry().symbols;
    if let Some(&symbol) = symbols.get(&shadow) {
        symbols.insert(address, symbol);
    }
    address
}

struct Registry {
    units: Vec<Unit>,
    modules: Vec<Arc<Module>>,
    symbols: BTreeMap<u64, Symbol>,
}

struct Unit {
    binary: u64,
    bundle: Bundle,
    /// Its program's number, and its part of that program.
    linked: Option<(usize, Interface)>,
}

#[derive(Clone, Copy)]
struct Symbol {
    unit: usize,
    kind: Kind,
    index: usize,
}

fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> =
        Mutex::new(Registry { units: Vec::new(), modules: Vec::new(), symbols: BTreeMap::new() });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Registry {
    fn find<Id>(&mut self, address: u64, pick: fn(&Interface, Symbol) -> Option<Id>) -> Option<Entry<Id>> {
        let symbol = *self.symbols.get(&address)?;
        if self.units[symbol.unit].linked.is_none() {
            self.link(symbol.unit);
        }
        let (program, interface) = self.units[symbol.unit].linked.as_ref()?;
        Some(Entry {
            program: *program,
            module: self.modules[*program].clone(),
            id: pick(interface, symbol)?,
        })
    }

    /// Compiles the program that a unit is part of. A failure ends the process, since nvcc would have built none.
    fn link(&mut self, wanted: usize) {
        let family =
            |unit: &Unit| (unit.bundle.options.separate && unit.linked.is_none()).then_some(unit.binary);
        let own = family(&self.units[wanted]);
        let members = self.units.iter_mut().enumerate();
        let members: Vec<_> = members
            .filter_map(|(index, unit)| {
                (index == wanted || own.is_some() && family(unit) == own).then_some(unit)
            })
            .collect();
        let bundles: Vec<_> = members.iter().map(|unit| &unit.bundle).collect();
        let (module, interfaces) = process::link_device_code(|cuda_arch, sources| {
            link_bundles(&bundles, cuda_arch, sources, process::pass_limits())
        });
        for (unit, interface) in members.into_iter().zip(interfaces) {
            if !unit.bundle.fits(&interface) {
                let path = &unit.bundle.path;
                process::fail(&stale(format!(
                    "`{path}` has other kernels or variables than when it was built"
                )));
            }
            unit.linked = Some((self.modules.len(), interface));
        }
        self.modules.push(Arc::new(module));
    }
}

fn stale(message: String) -> Diagnostic {
    Diagnostic::error("stale-program", Span::NOWHERE, message).with_help("build it again, for this device")
}
