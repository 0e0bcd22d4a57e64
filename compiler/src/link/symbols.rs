//! Gives each symbol one definition, and then keeps only what the program uses.

use rustc_hash::FxHashMap;

use super::{Linkage, Object};
use crate::diagnostic::Diagnostic;
use crate::entity::{Entity, Table};
use crate::interface::Interface;
use crate::ir::{FuncId, Function, GlobalId, Module, Op, Operand};
use crate::source::Span;

/// Points every use of a symbol at its definition. What has none stays as it is.
pub fn resolve(object: &mut Object, interfaces: &mut [Interface], errors: &mut Vec<Diagnostic>) {
    let module = &object.module;
    let function_span = |id: FuncId| module.user_span(module.functions[id].loc);
    let mut functions = definitions(&object.functions, function_span, errors);
    let global_span = |id: GlobalId| module.user_span(module.globals[id].loc);
    let globals = definitions(&object.globals, global_span, errors);

    for (id, chosen) in functions.iter_mut() {
        if module.signature(Op::Call(id)) != module.signature(Op::Call(*chosen)) {
            let name = module.functions[id].source_name();
            let message = format!("`{name}` has other types here than where it is defined");
            let error = Diagnostic::error("type-mismatch", function_span(id), message);
            let help = "declare it once, in a header that both files include";
            errors.push(error.with_related(function_span(*chosen), "defined here").with_help(help));
            *chosen = id;
        }
    }
    object.renumber(interfaces, |id| functions[id], |id| globals[id]);
}

/// For each entry, the one that defines its symbol: the exported one, or else the first weak one.
fn definitions<K: Entity>(
    linkages: &Table<K, Linkage>,
    span: impl Fn(K) -> Span,
    errors: &mut Vec<Diagnostic>,
) -> Table<K, K> {
    let mut defined: FxHashMap<&str, K> = FxHashMap::default();
    for (id, linkage) in linkages.iter() {
        if let Linkage::Exported(symbol) = linkage
            && let Some(first) = defined.insert(symbol, id)
        {
            let message = format!("`{symbol}` is defined in more than one source file");
            let error = Diagnostic::error("redefinition", span(id), message);
            let help = "define it in one file only, or mark it `inline` or `static`";
            errors.push(error.with_related(span(first), "also defined here").with_help(help));
        }
    }
    for (id, linkage) in linkages.iter() {
        if let Linkage::Weak(symbol) = linkage {
            defined.entry(symbol).or_insert(id);
        }
    }
    let definition = |(id, linkage): (K, &Linkage)| match linkage {
        Linkage::Internal => id,
        Linkage::Exported(symbol) | Linkage::Weak(symbol) | Linkage::Imported { symbol, .. } => {
            defined.get(symbol.as_str()).copied().unwrap_or(id)
        }
    };
    linkages.iter().map(definition).collect()
}

/// Drops what the host cannot reach through a kernel or variable, and reports what is left undefined.
pub fn keep_what_is_used(object: &mut Object, interfaces: &mut [Interface], errors: &mut Vec<Diagnostic>) {
    let Used { functions, globals } = Used::find(object, interfaces);
    let module = &object.module;
    for (id, func) in module.functions.iter().filter(|&(id, _)| functions[id]) {
        errors.extend(undefined(&object.functions[id], module.user_span(func.loc)));
    }
    for (id, global) in module.globals.iter().filter(|&(id, _)| globals[id]) {
        errors.extend(undefined(&object.globals[id], module.user_span(global.loc)));
    }

    object.targets.retain(|target| globals[target.descriptor]);
    object.dispatchers.clear();
    let function_ids = retain(&mut object.module.functions, &functions);
    let global_ids = retain(&mut object.module.globals, &globals);
    object.renumber(interfaces, |id| function_ids[id], |id| global_ids[id]);
}

fn undefined(linkage: &Linkage, declared: Span) -> Option<Diagnostic> {
    let Linkage::Imported { symbol, used_at } = linkage else { return None };
    let error = Diagnostic::error("undefined", *used_at, format!("`{symbol}` is declared but never defined"));
    let help = "define it, with the same types, or add the source file that does to the command";
    Some(error.with_related(declared, "declared here").with_help(help))
}

/// Removes the entries that are not `kept`, and gives the new id of each that is.
fn retain<K: Entity, V>(table: &mut Table<K, V>, kept: &Table<K, bool>) -> Table<K, K> {
    let entries = std::mem::take(table).into_values().zip(kept.values());
    entries.map(|(entry, &is_kept)| if is_kept { table.push(entry) } else { K::new(0) }).collect()
}

struct Used {
    functions: Table<FuncId, bool>,
    globals: Table<GlobalId, bool>,
}

#[derive(Clone, Copy)]
enum Item {
    Function(FuncId),
    Global(GlobalId),
}

impl Used {
    fn find(object: &Object, interfaces: &[Interface]) -> Self {
        let Module { functions, globals, .. } = &object.module;
        let described: FxHashMap<_, _> =
            object.targets.iter().map(|target| (target.descriptor, target.func)).collect();
        let mut used = Used {
            functions: Table::filled(functions.len(), false),
            globals: Table::filled(globals.len(), false),
        };
        let mut work = Vec::new();
        for interface in interfaces {
            let kernels = interface.kernels.iter().chain(&interface.instances);
            work.extend(kernels.map(|kernel| Item::Function(kernel.func)));
            work.extend(interface.variables.iter().map(|variable| Item::Global(variable.global)));
        }
        while let Some(item) = work.pop() {
            match item {
                Item::Function(id) if !std::mem::replace(&mut used.functions[id], true) => {
                    work.extend(mentioned_by(&functions[id]));
                }
                Item::Global(id) if !std::mem::replace(&mut used.globals[id], true) => {
                    work.extend(globals[id].relocations.iter().map(|to| Item::Global(to.target)));
                    work.extend(described.get(&id).copied().map(Item::Function));
                }
                _ => {}
            }
        }
        used
    }
}

fn mentioned_by(func: &Function) -> impl Iterator<Item = Item> {
    let globals = func.operands().filter_map(Operand::as_global).map(Item::Global);
    globals.chain(func.callees().map(Item::Function))
}
