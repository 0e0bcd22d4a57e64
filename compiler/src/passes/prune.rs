//! Cuts a module down to what some kernels need, to shorten a listing. What stays gets new ids.

use super::inline::callees_first;
use crate::entity::{Entity, Table};
use crate::ir::{FuncId, GlobalId, Module, Operand};

/// Drops the device functions that no kernel reaches, such as those that are inlined everywhere.
pub fn remove_uncalled_functions(module: &mut Module) {
    keep_functions(module, callees_first(module, module.kernels().map(|(id, _)| id)));
}

/// Keeps these kernels, and the functions, variables and child kernels that they use.
pub fn keep_kernels(module: &mut Module, mut kernels: Vec<FuncId>) {
    loop {
        let functions = callees_first(module, kernels.iter().copied());
        let globals = globals_of(module, &functions);
        // A child is launched by way of a constant that holds its name.
        let is_named = |name: &str| {
            globals
                .iter()
                .any(|&id| module.globals[id].init.split(|&byte| byte == 0).next() == Some(name.as_bytes()))
        };
        let Some((child, _)) =
            module.kernels().find(|(id, func)| !kernels.contains(id) && is_named(&func.name))
        else {
            keep_functions(module, functions);
            return keep_globals(module, globals);
        };
        kernels.push(child);
    }
}

fn globals_of(module: &Module, functions: &[FuncId]) -> Vec<GlobalId> {
    let operands = functions.iter().flat_map(|&id| module.functions[id].operands());
    let mut work: Vec<_> = operands.filter_map(Operand::as_global).collect();
    let mut is_used = Table::filled(module.globals.len(), false);
    while let Some(id) = work.pop() {
        if !std::mem::replace(&mut is_used[id], true) {
            work.extend(module.globals[id].relocations.iter().map(|relocation| relocation.target));
        }
    }
    module.globals.keys().filter(|&id| is_used[id]).collect()
}

fn keep_functions(module: &mut Module, kept: Vec<FuncId>) {
    let renumbered = keep(&mut module.functions, kept);
    module.renumber_calls(renumbered);
}

fn keep_globals(module: &mut Module, kept: Vec<GlobalId>) {
    let renumbered = keep(&mut module.globals, kept);
    module.renumber_globals(renumbered);
}

/// Gives the new id of each item that is kept.
fn keep<K: Entity + Ord, V>(table: &mut Table<K, V>, mut kept: Vec<K>) -> impl Fn(K) -> K + use<K, V> {
    kept.sort();
    let old = std::mem::take(table);
    let items = old.keys().zip(old.into_values());
    *table = items.filter(|(id, _)| kept.binary_search(id).is_ok()).map(|(_, item)| item).collect();
    move |old| K::new(kept.partition_point(|&id| id < old))
}
