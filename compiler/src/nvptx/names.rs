//! Identifiers. PTX allows only letters, digits, `_` and `$`, so `ns::fill<float, 4>` becomes `ns_fill_float_4`.
//!
//! No name made here has a `$`. That is kept for the back end's own, such as `param$n` and `$bb1`, which
//! therefore cannot hide one of the program's.

use rustc_hash::FxHashMap;

use crate::entity::Table;
use crate::ir::{FuncId, GlobalId, Module};

/// Words that `ptxas` takes for its own, and the library functions that the output may declare.
const RESERVED: [&str; 8] =
    ["WARP_SZ", "A7", "function_name", "inlined_at", "vprintf", "malloc", "free", "__assertfail"];

/// What a module's functions and variables are called in PTX.
pub struct Symbols {
    pub functions: Table<FuncId, String>,
    pub globals: Table<GlobalId, String>,
}

impl Symbols {
    pub fn new(module: &Module) -> Self {
        let mut scope = Scope::without(&RESERVED);
        let mut functions = Table::filled(module.functions.len(), String::new());
        // The host looks kernels and variables up by name, so they choose first.
        module.kernels().for_each(|(id, kernel)| functions[id] = scope.name(&kernel.name));
        let globals = module.globals.values().map(|global| scope.name(&global.name)).collect();
        for (id, func) in module.functions.iter().filter(|(_, func)| !func.is_kernel) {
            functions[id] = scope.name(&func.name);
        }
        Self { functions, globals }
    }
}

/// Hands out distinct identifiers: `sum`, `sum_2`, `sum_3`. With each goes the last number tried after it.
#[derive(Default)]
pub struct Scope(FxHashMap<String, u32>);

impl Scope {
    pub fn without(reserved: &[&str]) -> Self {
        Self(reserved.iter().map(|&word| (word.to_owned(), 1)).collect())
    }

    pub fn name(&mut self, wish: &str) -> String {
        let stem = identifier(wish);
        let mut name = stem.clone();
        while self.0.contains_key(&name) {
            let count = self.0.entry(stem.clone()).or_default();
            *count += 1;
            name = format!("{stem}_{count}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}

fn identifier(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>().join("_") {
        name if name.is_empty() || name == "_" => "unnamed".to_owned(),
        // NVIDIA's own helper functions all start with `__cuda`.
        name if name.starts_with(|c: char| c.is_ascii_digit()) || name.starts_with("__cuda") => {
            format!("_{name}")
        }
        name => name,
    }
}

/// Text that is safe in a comment: `ptxas` rejects anything but ASCII, even there.
pub fn comment(text: &str) -> String {
    text.trim_end()
        .chars()
        .map(|c| if c.is_ascii_graphic() || c == ' ' || c == '\t' { c } else { '?' })
        .collect()
}
