//! What a pass changed, as a unified diff of the listings before and after it.

use similar::TextDiff;

use crate::entity::Table;
use crate::ir::listing::Routine;
use crate::ir::{FuncId, Function, Module, Names};

const CONTEXT_LINES: usize = 2;

/// For a pass that rewrote `before` in place, so that values have kept their numbers.
pub fn diff_functions(pass: &str, module: &Module, before: &Function, after: &Function) -> String {
    let mut names = Names::default();
    let (old, new) = (text(module, before, &mut names), text(module, after, &mut names));
    diff(pass, &after.name, &old, &new)
}

/// For a pass that printed a new module, whose registers it spelt as in `names`.
pub fn diff_modules(pass: &str, before: &Module, after: &Module, names: &Table<FuncId, Names>) -> String {
    let old = |func| text(before, func, &mut Names::default());
    let mut diffs = String::new();
    for (id, func) in after.functions.iter().filter(|(_, func)| !after.is_builtin(func.loc)) {
        let earlier = before.functions.values().find(|earlier| earlier.name == func.name);
        let new = text(after, func, &mut names[id].clone());
        diffs += &diff(pass, &func.name, &earlier.map(old).unwrap_or_default(), &new);
    }
    let is_gone = |func: &&Function| after.functions.values().all(|later| later.name != func.name);
    for func in before.functions.values().filter(is_gone) {
        diffs += &diff(pass, &func.name, &old(func), "");
    }
    diffs
}

/// Quoted source lines come and go with the instructions under them, which would look like changes.
fn text(module: &Module, func: &Function, names: &mut Names) -> String {
    let mut routine = Routine::of(module, func, names);
    routine.make_bare();
    routine.to_string()
}

fn diff(pass: &str, name: &str, old: &str, new: &str) -> String {
    let (before, after) = (format!("{name}, before {pass}"), format!("{name}, after {pass}"));
    TextDiff::from_lines(old, new)
        .unified_diff()
        .context_radius(CONTEXT_LINES)
        .header(&before, &after)
        .to_string()
}
