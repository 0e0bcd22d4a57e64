//! The linker: joins the device code of several source files into one module.
//!
//! Each file is a [`Unit`], whose functions and variables carry a [`Linkage`]. Linking lays the units side by side,
//! points every use of a symbol at its one definition, and drops the functions that no kernel needs. The passes
//! run only afterwards, so a call into another file is inlined like any other.
//!
//! With the whole program in view, [`dispatch`] also turns calls through pointers into ordinary calls.

mod dispatch;
mod merge;
mod symbols;

use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::entity::Table;
use crate::interface::Interface;
use crate::ir::{FuncId, GlobalId, Module};
use crate::passes;
use crate::source::{Sources, Span};

/// One compiled source file.
#[derive(Clone, Debug)]
pub struct Unit {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if any of the diagnostics is an error.
    pub object: Option<Object>,
    pub interface: Interface,
}

/// Unoptimised IR, with what the linker must know about it.
#[derive(Clone, Debug, Default)]
pub struct Object {
    pub module: Module,
    pub functions: Table<FuncId, Linkage>,
    pub globals: Table<GlobalId, Linkage>,
    /// The functions whose addresses are taken.
    pub targets: Vec<Target>,
    /// The functions that stand for indirect calls, each with the family that it calls. Their first parameter is the
    /// callee's address, the rest are the callee's own, and their bodies are for the linker to write.
    pub dispatchers: Vec<(FuncId, String)>,
}

/// Who else may use a function or variable. Equal strings are the same symbol, and should read well in a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// This unit's alone.
    Internal,
    /// Defined here, and nowhere else.
    Exported(String),
    /// Defined here, and perhaps alike in other units: an inline function, a template's instance, a descriptor.
    Weak(String),
    /// Only declared here.
    Imported { symbol: String, used_at: Span },
}

/// A function that may be called, or a kernel that may be launched, through a pointer.
#[derive(Clone, Debug)]
pub struct Target {
    pub func: FuncId,
    /// The constant whose address is the function's. The linker fills it with the function's name.
    pub descriptor: GlobalId,
    /// Which indirect calls can reach it: its type, or its slot if it is virtual.
    pub family: String,
}

/// The device side of a whole program.
#[derive(Clone, Debug)]
pub struct Linked {
    pub sources: Sources,
    /// Those of every unit, then the linker's own.
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if any of the diagnostics is an error.
    pub module: Option<Module>,
    /// One for each unit, with the ids and spans of the joined module.
    pub interfaces: Vec<Interface>,
}

pub fn link(units: Vec<Unit>, options: &passes::Options) -> Linked {
    let mut linked = join(units);
    linked.module.iter_mut().for_each(|module| passes::run(module, options));
    linked
}

/// Links, and leaves the passes to the caller.
pub(crate) fn join(units: Vec<Unit>) -> Linked {
    let merge::Merged { mut object, mut diagnostics, mut interfaces } = merge::merge(units);
    let sources = object.module.sources.clone();
    let is_correct = |diagnostics: &[Diagnostic]| !diagnostics.iter().any(Diagnostic::is_error);
    if is_correct(&diagnostics) {
        symbols::resolve(&mut object, &mut interfaces, &mut diagnostics);
        dispatch::write_dispatchers(&mut object);
        symbols::keep_what_is_used(&mut object, &mut interfaces, &mut diagnostics);
    }
    let module = is_correct(&diagnostics).then(|| {
        number_repeats(object.module.functions.values_mut().map(|func| &mut func.name));
        number_repeats(object.module.globals.values_mut().map(|global| &mut global.name));
        dispatch::write_descriptors(&mut object);
        object.module
    });
    Linked { sources, diagnostics, module, interfaces }
}

/// Names in a module are unique, so the second `helper` becomes `helper.1`.
fn number_repeats<'n>(names: impl Iterator<Item = &'n mut String>) {
    let mut seen: FxHashMap<String, usize> = FxHashMap::default();
    for name in names {
        let count = seen.entry(name.clone()).or_default();
        if *count > 0 {
            *name = format!("{name}.{count}");
        }
        *count += 1;
    }
}
