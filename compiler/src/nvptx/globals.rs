//! The declarations of variables that outlive a thread.
//!
//! The IR has forgotten their types, so each is an array of bytes, or of words if it holds addresses:
//!
//! ```text
//! .visible .global .align 8 .u64 cursor[1] = {generic(table)+4};
//! ```

use super::{Unit, names};
use crate::entity::{Table, postorder};
use crate::ir::{Global, GlobalId, GlobalKind, Relocation, Space};

const ITEMS_PER_LINE: usize = 24;

/// Declares every variable, after those whose addresses it holds.
pub fn declare(unit: &mut Unit) -> String {
    let globals = &unit.module.globals;
    let mut text = String::new();
    let mut is_declared = Table::filled(globals.len(), false);
    let targets = |id: GlobalId| globals[id].relocations.iter().map(|relocation| relocation.target);
    for id in postorder(globals.len(), globals.keys().rev(), targets) {
        // Only a cycle, as in a circular list, leaves a target undeclared.
        for &Relocation { target, .. } in &globals[id].relocations {
            if !std::mem::replace(&mut is_declared[target], true) {
                text += &format!(".extern {};\n", variable(unit, target).0);
            }
        }
        text += &definition(unit, id);
        is_declared[id] = true;
    }
    text
}

/// Declares the strings that functions asked for, as `$text0` and so on.
pub fn declare_texts(unit: &Unit) -> String {
    let declare = |(index, text): (usize, &&str)| {
        let items: Vec<_> = text.bytes().map(|byte| byte.to_string()).collect();
        let quoted = quote(text.as_bytes()).unwrap_or_default();
        format!("{quoted}.global .b8 $text{index}[{}]{};\n", text.len() + 1, initialiser(&items))
    };
    unit.texts.iter().enumerate().map(declare).collect()
}

fn definition(unit: &mut Unit, id: GlobalId) -> String {
    let globals = &unit.module.globals;
    let global = &globals[id];
    if global.kind == GlobalKind::Dynamic {
        // With one alignment, they all get one address.
        let aligns = globals.values().filter(|it| it.kind == GlobalKind::Dynamic).map(|it| it.align);
        let align = aligns.fold(global.align, u32::max);
        return format!(".extern .shared .align {align} .b8 {}[];\n", unit.symbols.globals[id]);
    }
    let (variable, items) = variable(unit, id);
    let linkage = if global.space == Space::Shared { "" } else { ".visible " };
    let quoted = global.init.strip_suffix(&[0]).filter(|_| global.align == 1).and_then(quote);
    format!("{}{linkage}{variable}{};\n", quoted.unwrap_or_default(), initialiser(&items))
}

/// Its space, type and name, and the items of its initial value.
fn variable(unit: &mut Unit, id: GlobalId) -> (String, Vec<String>) {
    let global = &unit.module.globals[id];
    let mut space = format!(".{}", global.space);
    if global.kind == GlobalKind::Managed {
        unit.require(30, "managed memory", global.loc);
        space += " .attribute(.managed)";
    }
    let is_whole_words =
        global.size.is_multiple_of(8) && global.relocations.iter().all(|it| it.offset.is_multiple_of(8));
    let (ty, count, align, items) = if global.relocations.is_empty() {
        ("b8", global.size.max(1), global.align, bytes(unit, global))
    } else if is_whole_words {
        ("u64", global.size / 8, global.align.max(8), words(unit, global))
    } else {
        unit.require(30, "addresses in packed initial values", global.loc);
        ("u8", global.size, global.align, bytes(unit, global))
    };
    (format!("{space} .align {align} .{ty} {}[{count}]", unit.symbols.globals[id]), items)
}

fn bytes(unit: &Unit, global: &Global) -> Vec<String> {
    let mut items: Vec<_> = global.init.iter().map(u8::to_string).collect();
    for relocation in &global.relocations {
        // `0xff00(address)` is PTX for the address's second byte.
        for byte in 0..8 {
            let item = format!("{:#x}({})", 0xff_u64 << (8 * byte), address(unit, global, relocation));
            set(&mut items, relocation.offset + byte, item);
        }
    }
    items
}

fn words(unit: &Unit, global: &Global) -> Vec<String> {
    let offsets = (0..global.init.len() as u64).step_by(8);
    let mut items: Vec<_> = offsets.map(|offset| word_at(global, offset).to_string()).collect();
    global.relocations.iter().for_each(|it| set(&mut items, it.offset / 8, address(unit, global, it)));
    items
}

fn set(items: &mut Vec<String>, index: u64, item: String) {
    items.resize(items.len().max(index as usize + 1), "0".to_owned());
    items[index as usize] = item;
}

fn word_at(global: &Global, offset: u64) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|at| global.init.get(offset as usize + at).copied().unwrap_or(0)))
}

fn address(unit: &Unit, global: &Global, relocation: &Relocation) -> String {
    let target = &unit.symbols.globals[relocation.target];
    match word_at(global, relocation.offset) as i64 {
        0 => format!("generic({target})"),
        addend => format!("generic({target})+{addend}"),
    }
}

fn initialiser(items: &[String]) -> String {
    let lines: Vec<_> = items.chunks(ITEMS_PER_LINE).map(|line| line.join(", ")).collect();
    match &lines[..] {
        [] => String::new(),
        [line] => format!(" = {{{line}}}"),
        _ => format!(" = {{\n    {}\n}}", lines.join(",\n    ")),
    }
}

/// A comment that shows the bytes as a string, if they look like one.
fn quote(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.is_empty() && !text.contains('\0'))?;
    Some(format!("// {}\n", names::comment(&format!("{text:?}"))))
}
