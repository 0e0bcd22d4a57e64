//! Lays units side by side in one object, renumbering all that they refer to by index.

use super::{Linkage, Object, Unit};
use crate::diagnostic::Diagnostic;
use crate::entity::Table;
use crate::interface::Interface;
use crate::ir::{Block, FuncId, Function, GlobalId, Loc};
use crate::source::{FileId, SourceFile, Sources, Span};

#[derive(Default)]
pub struct Merged {
    pub object: Object,
    pub diagnostics: Vec<Diagnostic>,
    pub interfaces: Vec<Interface>,
}

pub fn merge(units: Vec<Unit>) -> Merged {
    let mut merged = Merged::default();
    units.into_iter().for_each(|unit| merged.add(unit));
    merged
}

impl Merged {
    fn add(&mut self, Unit { sources, diagnostics, object, mut interface }: Unit) {
        let all = &mut self.object.module;
        let files: Table<FileId, FileId> =
            sources.into_values().map(|file| add_file(&mut all.sources, file)).collect();
        let move_span = |span: &mut Span| {
            if !span.is_nowhere() {
                span.file = files[span.file];
            }
        };
        for mut diagnostic in diagnostics {
            move_span(&mut diagnostic.span);
            diagnostic.related.iter_mut().for_each(|(span, _)| move_span(span));
            // A mistake in a header is found by every unit that includes it.
            if !self.diagnostics.contains(&diagnostic) {
                self.diagnostics.push(diagnostic);
            }
        }
        interface.spans_mut().for_each(move_span);
        if let Some(mut object) = object {
            let (functions, globals) = (all.functions.len() as u32, all.globals.len() as u32);
            move_places(&mut object, all.locations.len() as u32, move_span);
            let interfaces = std::slice::from_mut(&mut interface);
            object.renumber(interfaces, |id| FuncId(functions + id.0), |id| GlobalId(globals + id.0));
            self.object.append(object);
        }
        self.interfaces.push(interface);
    }
}

fn add_file(sources: &mut Sources, file: SourceFile) -> FileId {
    let known = sources.iter().find(|(_, known)| **known == file).map(|(id, _)| id);
    known.unwrap_or_else(|| sources.push(file))
}

/// Makes room for `before` locations of other units, and points the spans at the joined list of files.
fn move_places(object: &mut Object, before: u32, move_span: impl Fn(&mut Span)) {
    let module = &mut object.module;
    for location in module.locations.values_mut() {
        move_span(&mut location.span);
    }
    let of_functions = module.functions.values_mut().flat_map(locs_mut);
    let of_globals = module.globals.values_mut().map(|global| &mut global.loc);
    let of_calls = module.locations.values_mut().filter_map(|location| location.inlined_at.as_mut());
    of_functions.chain(of_globals).chain(of_calls).for_each(|loc| loc.0 += before);
    for linkage in object.functions.values_mut().chain(object.globals.values_mut()) {
        if let Linkage::Imported { used_at, .. } = linkage {
            move_span(used_at);
        }
    }
}

fn locs_mut(func: &mut Function) -> impl Iterator<Item = &mut Loc> {
    let of_blocks = func.blocks.values_mut().flat_map(Block::locs_mut);
    of_blocks.chain(func.slots.values_mut().map(|slot| &mut slot.loc)).chain([&mut func.loc])
}

impl Object {
    /// Changes every mention of a function or variable, but not the tables that define them.
    pub(super) fn renumber(
        &mut self,
        interfaces: &mut [Interface],
        function: impl Fn(FuncId) -> FuncId,
        global: impl Fn(GlobalId) -> GlobalId,
    ) {
        self.module.renumber_calls(&function);
        self.module.renumber_globals(&global);
        for target in &mut self.targets {
            (target.func, target.descriptor) = (function(target.func), global(target.descriptor));
        }
        self.dispatchers.iter_mut().for_each(|(id, _)| *id = function(*id));
        for interface in interfaces {
            interface.kernels_mut().for_each(|kernel| kernel.func = function(kernel.func));
            interface.variables.iter_mut().for_each(|variable| variable.global = global(variable.global));
        }
    }

    fn append(&mut self, other: Object) {
        self.module.functions.extend(other.module.functions.into_values());
        self.module.globals.extend(other.module.globals.into_values());
        self.module.locations.extend(other.module.locations.into_values());
        self.functions.extend(other.functions.into_values());
        self.globals.extend(other.globals.into_values());
        self.targets.extend(other.targets);
        self.dispatchers.extend(other.dispatchers);
    }
}
