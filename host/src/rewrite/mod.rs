//! From CUDA to plain C++: what the host compiler is given in place of the user's file.
//!
//! ```text
//! __global__ void fill(int *out) { ... }     void fill(int *arg0) { launch(&fill, arg0) }
//! __device__ int twice(int x) { ... }        int twice(int x) { trap }
//! __constant__ float taps[8];                float taps[8]; record: variable 0 is at &taps
//! fill<<<4, 256>>>(data);                    (configure(4, 256), fill(data));
//! ```
//!
//! The input is the host compiler's own preprocessed output, so headers and macros are already dealt with.
//! Nothing here understands C++ beyond brackets and a few keywords: overloads, conversions and default
//! arguments stay the host compiler's job. Every token keeps its line, so its errors name the user's lines.

mod declaration;
mod function;
mod kernel;
mod lambda;
mod launch;
mod layout;
mod locals;
mod unit;
mod variable;

use std::collections::HashSet;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::interface::Interface;
use minicuda_compiler::ir::Module;
use minicuda_compiler::lex::TokenKind;

use self::declaration::Declaration;
pub(crate) use self::unit::{Unit, files_named_in, quote};
use crate::places::Places;

/// Rewritten code makes the host compiler do some checks for us. Its message then contains one of these.
pub(crate) mod marker {
    /// An error where host code calls a `__device__` function.
    pub const DEVICE_CALL: &str = "minicuda:device-call";
    /// A warning wherever a kernel's stub is called, which is a mistake unless the call was a launch.
    pub const KERNEL_CALL: &str = "minicuda:kernel-call";
    /// The function that takes what is between `<<<` and `>>>`.
    pub const CONFIGURE: &str = "__minicuda_configure";
    /// A failed `static_assert`. What differs between host and device follows the marker.
    pub const LAYOUT: &str = "minicuda:layout ";
}

/// The names that rewritten code leaves in the assembly text, for `build::records` to find.
pub(crate) mod record {
    /// These two are followed by a number and `_`.
    pub const KERNEL: &str = "__minicuda_kernel_";
    pub const VARIABLE: &str = "__minicuda_variable_";
    pub const INSTANCE: &str = "__minicuda_instance";
    /// Follows the sizes in an instance's record. No parameter is so large.
    pub const END_OF_SIZES: u64 = 1 << 30;
    /// Declared in `minicuda_prelude.h`.
    pub const TABLE: &str = "__minicuda_table";
}

pub(crate) const DEVICE_BUILTINS: [&str; 5] = ["threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"];

#[derive(Default)]
pub(crate) struct Rewritten {
    pub text: String,
    /// Device code to compile after the file.
    pub epilogue: String,
    /// The file and line of every line that is part of a launch.
    pub launch_lines: HashSet<(String, u32)>,
}

pub(crate) fn rewrite(
    unit: Unit,
    interface: &Interface,
    module: &Module,
    separate: bool,
    places: &mut Places,
) -> Result<Rewritten, Vec<Diagnostic>> {
    let mut rewriter = Rewriter {
        unit,
        interface,
        module,
        separate,
        declared_extern: HashSet::new(),
        epilogue: String::new(),
        places,
        defined_kernels: HashSet::new(),
        defined_variables: HashSet::new(),
        launch_lines: HashSet::new(),
        errors: Vec::new(),
    };
    let checks = layout::check_structs(&rewriter.unit, interface, module);
    rewriter.walk();
    if !rewriter.errors.is_empty() {
        return Err(rewriter.errors);
    }
    Ok(Rewritten {
        text: rewriter.unit.edited_text() + &checks,
        epilogue: rewriter.epilogue,
        launch_lines: rewriter.launch_lines,
    })
}

struct Rewriter<'a, 'text> {
    unit: Unit<'text>,
    interface: &'a Interface,
    module: &'a Module,
    /// May other files use this one's device variables?
    separate: bool,
    /// The device variables that have had an `extern` declaration.
    declared_extern: HashSet<&'text str>,
    epilogue: String,
    places: &'a mut Places,
    /// Indices into the interface's lists, of the entries that have met their host definitions.
    defined_kernels: HashSet<usize>,
    defined_variables: HashSet<usize>,
    launch_lines: HashSet<(String, u32)>,
    errors: Vec<Diagnostic>,
}

impl Rewriter<'_, '_> {
    fn walk(&mut self) {
        // For each open brace: is it a namespace's, or that of `extern "C"`?
        let mut braces = Vec::new();
        // Where the current declaration in a namespace starts.
        let (mut at, mut outer) = (0, 0);
        while at < self.unit.len() {
            let in_namespace = braces.last().copied().unwrap_or(true);
            if in_namespace
                && (matches!(self.unit.before(at), ";" | "{" | "}")
                    || self.unit.is(at.wrapping_sub(1), TokenKind::Pragma))
            {
                outer = at;
            }
            match self.unit.text(at) {
                _ if self.unit.is_replaced(at) => {}
                "{" => braces.push(self.opens_namespace(at)),
                "}" => drop(braces.pop()),
                "<<" if self.unit.text(at + 1) == "<" => self.rewrite_launch(at),
                // The standard library uses this word as an attribute, so it cannot be a macro.
                "__noinline__" if !matches!(self.unit.text(at + 1), ")" | ",") => self.unit.erase(at..=at),
                // Texture and surface references are device variables with no keyword.
                "texture" | "surface" if self.unit.text(at + 1) == "<" && in_namespace => {
                    self.record_references(at);
                }
                word if declaration::SPECIFIERS.contains(&word) => {
                    self.rewrite_declaration(at, in_namespace, outer);
                }
                _ => {}
            }
            at += 1;
        }
    }

    fn opens_namespace(&self, brace: usize) -> bool {
        let head = self.unit.declaration_start(brace)..brace;
        self.unit.before(brace).starts_with('"')
            || head.into_iter().any(|at| self.unit.text(at) == "namespace")
    }

    /// `specifier` is the first of the declaration's CUDA keywords.
    fn rewrite_declaration(&mut self, specifier: usize, in_namespace: bool, outer: usize) {
        let declaration = Declaration::read(&self.unit, specifier);
        for at in declaration.head.clone() {
            if declaration::SPECIFIERS.contains(&self.unit.text(at)) {
                self.unit.erase(at..=at);
            }
        }
        let has = |word| declaration.has(&self.unit, word);
        match &declaration.function {
            Some(function) if has("__global__") => self.rewrite_kernel(&declaration, function),
            Some(function)
                if has("__device__") && function.name.is_none() && function.is_defined(&self.unit) =>
            {
                self.rewrite_lambda(&declaration, function, outer);
            }
            Some(function) if has("__device__") && !has("__host__") => {
                function::remove_device_code(&mut self.unit, &declaration, function, in_namespace);
            }
            Some(function) if has("__device__") => function::declare_builtins(&mut self.unit, function),
            None if in_namespace => self.rewrite_variables(&declaration),
            _ => {}
        }
    }

    fn error(&mut self, at: usize, code: &'static str, message: String, help: &str) {
        let (file, line) = self.unit.place(at);
        let span = self.places.word(file, line, self.unit.text(at), 0);
        self.errors.push(Diagnostic::error(code, span, message).with_help(help));
    }
}

/// The last part of a qualified name.
fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}
