//! Device variables keep a *shadow* on the host, whose address names them in `cudaMemcpyToSymbol`.
//!
//! Host code uses a `__managed__` variable directly, so its name becomes a reference into device memory.

use minicuda_compiler::ir::GlobalKind;
use minicuda_compiler::lex::TokenKind;

use super::declaration::Declaration;
use super::{Rewriter, layout, unqualified};

impl Rewriter<'_, '_> {
    pub(super) fn rewrite_variables(&mut self, declaration: &Declaration) {
        let Some(end) = self.unit.siblings(declaration.specifier).find(|&at| self.unit.text(at) == ";")
        else {
            return;
        };
        for name in self.possible_names(declaration.specifier, end) {
            let Some(index) = self.claim_variable(name) else { continue };
            let variable = &self.interface.variables[index];
            let global = &self.module.globals[variable.global];
            let text = self.qualified_text(name);
            if global.kind == GlobalKind::Managed {
                let model = format!("__minicuda_managed{index}");
                self.unit.replace(name, &model);
                let register = format!("::__minicuda_register_variable({index}, (const void *)&{model})");
                let address = format!(
                    "(decltype({model}) *)({register}, ::__minicuda_managed_address((const void *)&{model}))"
                );
                self.unit.append(end, &format!(" static auto &{text} = *{address};"));
            }
            let shadow = format!("(const void *)__builtin_addressof({text})");
            let register = format!("::__minicuda_register_variable({index}, {shadow})");
            self.unit.append(end, &format!(" static const bool __minicuda_variable{index} = {register}; "));
            self.unit.append(end, &layout::check_size(&text, &format!("`{}`", variable.name), global.size));
        }
    }

    /// The identifiers that might be declared here: those outside initialisers, array bounds and struct bodies.
    fn possible_names(&self, start: usize, end: usize) -> Vec<usize> {
        let (mut names, mut in_initializer) = (Vec::new(), false);
        for at in self.unit.siblings(start).take_while(|&at| at < end) {
            match self.unit.text(at) {
                "=" => in_initializer = true,
                "," => in_initializer = false,
                _ if in_initializer => {}
                "(" => names.extend(at..self.unit.partner(at)),
                _ => names.push(at),
            }
        }
        names.retain(|&at| self.unit.is(at, TokenKind::Ident));
        names
    }

    /// Finds the device compiler's variable whose definition has its name on this token's line.
    fn claim_variable(&mut self, name: usize) -> Option<usize> {
        let (text, (_, line)) = (self.unit.text(name), self.unit.place(name));
        let index = (self.interface.variables.iter().enumerate()).position(|(index, variable)| {
            unqualified(&variable.name) == text
                && variable.span.line == line
                && !self.defined_variables.contains(&index)
        })?;
        self.defined_variables.insert(index);
        Some(index)
    }

    fn qualified_text(&self, name: usize) -> String {
        let mut start = name;
        while self.unit.before(start) == "::" && self.unit.is(start.wrapping_sub(2), TokenKind::Ident) {
            start -= 2;
        }
        (start..=name).map(|at| self.unit.text(at)).collect()
    }
}
