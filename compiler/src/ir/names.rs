//! What registers are called in a listing: `%sum`, `%sum.2`, `%sum.3`, and plain numbers for what has no name.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Block, Function, Value};
use crate::entity::Table;

/// A register keeps the name that it was first given. So if one `Names` lists a function before and after a
/// pass, only the lines that the pass changed differ.
#[derive(Clone, Debug, Default)]
pub struct Names {
    known: FxHashMap<(Value, Option<SmolStr>), String>,
    numbering: Numbering,
}

impl Names {
    /// The name of each of a function's registers. New ones are numbered in order of definition.
    pub fn all(&mut self, func: &Function) -> Table<Value, String> {
        let mut names = Table::filled(func.values.len(), "%?".to_owned());
        let params = func.params.iter().map(|param| param.value);
        for value in params.chain(func.blocks.values().flat_map(Block::results)) {
            names[value] = self.of(func, value);
        }
        names
    }

    fn of(&mut self, func: &Function, value: Value) -> String {
        let source = func.values[value].name.clone();
        let new = |(_, source): &(Value, Option<SmolStr>)| {
            format!("%{}", self.numbering.next(source.as_deref().unwrap_or_default()))
        };
        self.known.entry((value, source)).or_insert_with_key(new).clone()
    }

    /// Keeps the spelling that a register had in parsed text.
    pub(super) fn set(&mut self, func: &Function, value: Value, spelling: &str) {
        self.known.insert((value, func.values[value].name.clone()), spelling.into());
    }
}

/// Makes names unique.
#[derive(Clone, Debug, Default)]
pub(super) struct Numbering(FxHashMap<String, u32>);

impl Numbering {
    pub fn next(&mut self, name: &str) -> String {
        let mut name: String =
            name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        if name.starts_with(|c: char| c.is_ascii_digit()) {
            name.insert(0, '_');
        }
        let count = self.0.entry(name.clone()).or_default();
        *count += 1;
        match *count {
            count if name.is_empty() => count.to_string(),
            1 => name,
            count => format!("{name}.{count}"),
        }
    }
}
