//! Lowering: the typed tree to IR.
//!
//! It is deliberately naive. Every variable is a slot that is loaded and stored, every address is generic, and
//! every `&&` is a branch; the passes clean up. A struct is passed as the address of a copy that the caller
//! makes, and returned through an address that is passed first.
//!
//! The module gets the kernels, whatever they reach, and all of the user's device variables.

mod cleanup;
mod expression;
mod function;
mod interface;
mod memory;
mod statement;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use self::cleanup::{Cleanups, Exit};
use self::function::lower_function;
use crate::analysis::check_loop_depth;
use crate::diagnostic::Diagnostic;
use crate::entity::Entity;
use crate::interface::Interface;
use crate::ir::{
    self, BlockId, FuncId, Global, GlobalId, GlobalKind, Loc, Module, Operand, Relocation, Space,
};
use crate::link::{Linkage, Object, Target};
use crate::sema::pointers_in;
use crate::sema::tree::{FunctionId, Label, Program, Role, Storage, VariableId, Visibility};
use crate::source::{Sources, Span};

/// The bytes of `__constant__` memory, which are the same on every CUDA device.
const CONSTANT_MEMORY: u64 = 64 * 1024;

pub struct Lowered {
    pub object: Object,
    pub interface: Interface,
    pub diagnostics: Vec<Diagnostic>,
}

/// Lowers a program that has no errors so far. What is used but never defined is found here.
pub fn lower(program: &Program, sources: Sources, is_separate: bool) -> Lowered {
    let mut unit = Unit {
        program,
        is_separate,
        linkages: Object::default(),
        module: Module { sources, ..Module::default() },
        functions: IndexSet::new(),
        globals: IndexSet::new(),
        locations: FxHashMap::default(),
        diagnostics: Vec::new(),
    };
    unit.add_roots();
    while unit.lower_next() {}
    unit.check_constant_memory();
    unit.diagnostics.extend(check_loop_depth(&unit.module));
    unit.make_names_unique();
    let interface = interface::describe(&unit);
    let object = Object { module: unit.module, ..unit.linkages };
    Lowered { object, interface, diagnostics: unit.diagnostics }
}

/// The module being built.
struct Unit<'p, 'a> {
    program: &'p Program<'a>,
    /// May other units use this one's functions and variables, and define those that it lacks?
    is_separate: bool,
    /// All of the object but its module.
    linkages: Object,
    module: Module,
    /// What the module needs so far. A position in these sets is an id in the module.
    functions: IndexSet<FunctionId>,
    globals: IndexSet<VariableId>,
    locations: FxHashMap<Span, Loc>,
    diagnostics: Vec<Diagnostic>,
}

/// The function being built.
struct Lowering<'u, 'p, 'a> {
    unit: &'u mut Unit<'p, 'a>,
    program: &'p Program<'a>,
    func: ir::Function,
    /// Where instructions go.
    block: BlockId,
    /// The address of each local variable.
    addresses: FxHashMap<VariableId, Operand>,
    /// Where an aggregate result is built.
    result: Option<Operand>,
    labels: FxHashMap<Label, BlockId>,
    /// The targets of `break` and of `continue`, innermost last.
    breaks: Vec<Exit>,
    continues: Vec<Exit>,
    cleanups: Cleanups<'a>,
    /// The variable that every `return` gives, which therefore lives at `result`.
    named_result: Option<VariableId>,
    /// In `x += y`, the old `x` and the `y`, for which `ExprKind::Old` and `ExprKind::Operand` stand.
    update: [Operand; 2],
}

impl Unit<'_, '_> {
    /// A function may need variables, and a variable may hold the addresses of functions. False when all is done.
    fn lower_next(&mut self) -> bool {
        if let Some(&id) = self.functions.get_index(self.module.functions.len()) {
            let function = lower_function(self, id);
            self.module.functions.push(function);
        } else if let Some(&id) = self.globals.get_index(self.module.globals.len()) {
            let global = self.lower_global(id);
            self.module.globals.push(global);
        } else {
            return false;
        }
        true
    }

    fn add_roots(&mut self) {
        let functions = self.program.functions.iter();
        let kernels = functions.filter(|(_, function)| {
            function.role == Role::Kernel && function.body.is_some() && function.template_args.is_empty()
        });
        let mut kernels: Vec<_> = kernels.map(|(id, function)| (function.span, id)).collect();
        kernels.sort_unstable();
        let others = self.program.instances.iter().chain(&self.program.exports).copied();
        for id in kernels.into_iter().map(|(_, id)| id).chain(others) {
            self.function(id, self.program.functions[id].span);
        }

        let variables = self.program.variables.iter().filter(|&(id, _)| self.is_host_visible(id));
        let mut variables: Vec<_> = variables.map(|(id, variable)| (variable.span, id)).collect();
        variables.sort_unstable();
        variables.into_iter().for_each(|(span, id)| _ = self.global(id, span));
    }

    /// Is it a device variable that host code can name?
    fn is_host_visible(&self, id: VariableId) -> bool {
        let variable = &self.program.variables[id];
        matches!(variable.storage, Storage::Device | Storage::Managed | Storage::Constant)
            && variable.owner.is_none()
            && variable.is_defined
            && self.is_users(variable.span)
    }

    fn is_users(&self, span: Span) -> bool {
        !span.is_nowhere() && !self.module.sources[span.file].builtin
    }

    fn loc(&mut self, span: Span) -> Loc {
        *self.locations.entry(span).or_insert_with(|| self.module.add_location(span))
    }

    fn function(&mut self, id: FunctionId, used_at: Span) -> FuncId {
        let (index, is_new) = self.functions.insert_full(id);
        let function = &self.program.functions[id];
        if is_new && function.role == Role::Dispatcher {
            self.linkages.functions.push(Linkage::Internal);
            self.linkages.dispatchers.push((FuncId::new(index), function.name.to_owned()));
        } else if is_new {
            let symbol = self.program.signature(id);
            let linkage =
                self.linkage(symbol, function.visibility, function.body.is_some(), [function.span, used_at]);
            self.linkages.functions.push(linkage);
        }
        FuncId::new(index)
    }

    fn global(&mut self, id: VariableId, used_at: Span) -> GlobalId {
        let (index, is_new) = self.globals.insert_full(id);
        let variable = &self.program.variables[id];
        if is_new {
            let is_defined =
                variable.is_defined && !matches!(variable.storage, Storage::Host | Storage::Automatic);
            let symbol = format!("{}{}", variable.prefix, variable.name);
            let linkage = self.linkage(symbol, variable.visibility, is_defined, [variable.span, used_at]);
            self.linkages.globals.push(linkage);
            self.add_targets(id, GlobalId::new(index), used_at);
        }
        GlobalId::new(index)
    }

    /// If the variable is a function's descriptor, tells the linker which calls may reach that function.
    fn add_targets(&mut self, id: VariableId, descriptor: GlobalId, used_at: Span) {
        let Some((function, families)) = self.program.targets.get(&id) else { return };
        let func = self.function(*function, used_at);
        let targets = families.iter().map(|&family| Target { func, descriptor, family: family.to_owned() });
        self.linkages.targets.extend(targets);
    }

    fn linkage(
        &mut self,
        symbol: String,
        visibility: Visibility,
        is_defined: bool,
        [declared, used_at]: [Span; 2],
    ) -> Linkage {
        match visibility {
            _ if !is_defined && !self.is_separate => {
                self.report_undefined(&symbol, declared, used_at);
                Linkage::Internal
            }
            _ if !is_defined => Linkage::Imported { symbol, used_at },
            Visibility::External if self.is_separate => Linkage::Exported(symbol),
            Visibility::Inline if self.is_separate => Linkage::Weak(symbol),
            _ => Linkage::Internal,
        }
    }

    fn report_undefined(&mut self, name: &str, declared: Span, used_at: Span) {
        let error =
            Diagnostic::error("undefined", used_at, format!("`{name}` is declared but never defined"));
        let help = "define it, with the same types, in this file or in one that it includes";
        self.diagnostics.push(error.with_related(declared, "declared here").with_help(help));
    }

    fn lower_global(&mut self, id: VariableId) -> Global {
        let variable = self.program.variables[id];
        let (space, kind) = match variable.storage {
            Storage::Device | Storage::Host | Storage::Automatic => (Space::Global, GlobalKind::Plain),
            Storage::Managed => (Space::Global, GlobalKind::Managed),
            Storage::Constant | Storage::Literal => (Space::Const, GlobalKind::Plain),
            Storage::Shared => (Space::Shared, GlobalKind::Plain),
            Storage::DynamicShared => (Space::Shared, GlobalKind::Dynamic),
        };
        let mut init = variable.value.unwrap_or_default().to_vec();
        let mut relocations = Vec::new();
        for (offset, target, addend) in pointers_in(self.program, variable.ty, &init) {
            init[offset as usize..][..8].copy_from_slice(&addend.to_le_bytes());
            relocations.push(Relocation { offset, target: self.global(target, variable.span) });
        }
        // A function's own variable keeps its plain name, which is what a message about it should say.
        let name = match variable.name {
            "" => "$str".to_owned(),
            name if variable.owner.is_some() => name.to_owned(),
            name => format!("{}{name}", variable.prefix),
        };
        let (size, loc) = (self.program.size_of(variable.ty), self.loc(variable.span));
        Global { name, space, kind, size, align: variable.align, init, relocations, loc }
    }

    fn check_constant_memory(&mut self) {
        let mut used = 0u64;
        let variables = self.globals.iter().map(|&id| &self.program.variables[id]);
        for variable in variables.filter(|variable| variable.storage == Storage::Constant) {
            used = used.next_multiple_of(variable.align.max(1).into()) + self.program.size_of(variable.ty);
            if used > CONSTANT_MEMORY {
                let message = format!(
                    "`{}` brings `__constant__` memory to {used} bytes, but the limit is {CONSTANT_MEMORY}",
                    variable.name
                );
                let help = "declare it `__device__`, or pass a buffer from `cudaMalloc`";
                self.diagnostics.push(Diagnostic::error("too-large", variable.span, message).with_help(help));
                return;
            }
        }
    }

    /// Overloads add their parameter types. The linker numbers whatever still clashes.
    fn make_names_unique(&mut self) {
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        self.module.functions.values().for_each(|func| *uses.entry(func.name.clone()).or_default() += 1);
        for (func, &id) in self.module.functions.values_mut().zip(&self.functions) {
            if uses[&func.name] > 1 {
                func.name = self.program.signature(id);
            }
        }
    }
}
