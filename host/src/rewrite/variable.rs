//! Device variables keep a *shadow* on the host, whose address names them in `cudaMemcpyToSymbol`.
//!
//! Host code uses a `__managed__` variable directly, so its name becomes a reference into device memory.

use minicuda_compiler::lex::TokenKind;

use super::declaration::Declaration;
use super::kernel::RECORD;
use super::{Rewriter, layout, record, unqualified};

impl Rewriter<'_, '_> {
    pub(super) fn rewrite_variables(&mut self, declaration: &Declaration) {
        let Some(end) = self.end_of_declaration(declaration.specifier) else { return };
        let has = |word| declaration.has(&self.unit, word);
        let (is_managed, is_extern) = (has("__managed__"), has("extern"));
        let mut can_be_private = !["static", "extern", "inline", "template"].into_iter().any(has);
        let mut is_defined = false;
        for name in self.possible_names(declaration.specifier, end) {
            let index = self.claim_variable(name);
            let is_declared = is_extern && matches!(self.unit.text(name + 1), ";" | "," | "[");
            if index.is_none() && !is_declared {
                continue;
            }
            let text = self.unit.text(name);
            let is_first = !self.declared_extern.contains(text);
            if is_extern {
                self.declared_extern.insert(text);
            }
            can_be_private &= is_first && self.unit.before(name) != "::";
            let shadow =
                if is_managed { self.rename_managed(name, end, is_first) } else { self.qualified_text(name) };
            if let Some(index) = index {
                let variable = &self.interface.variables[index];
                let size = self.module.globals[variable.global].size;
                self.unit.append(end, &layout::check_size(&shadow, &format!("`{}`", variable.name), size));
                self.record(index, &shadow, end);
                is_defined = true;
            }
        }
        // Without separate compilation, each file that includes a variable's definition has its own.
        if is_defined && can_be_private && !self.separate {
            self.unit.replace(declaration.specifier, "static");
        }
    }

    /// `texture<float, 2> image;`
    pub(super) fn record_references(&mut self, start: usize) {
        let Some(end) = self.end_of_declaration(start) else { return };
        for name in self.possible_names(start, end) {
            if let Some(index) = self.claim_variable(name) {
                // The templates are kept out of the way of programs with a `texture` of their own.
                self.unit.replace(start, format!("::__minicuda_legacy::{}", self.unit.text(start)));
                self.record(index, self.unit.text(name), end);
            }
        }
    }

    fn end_of_declaration(&self, start: usize) -> Option<usize> {
        self.unit.siblings(start).find(|&at| self.unit.text(at) == ";")
    }

    fn record(&mut self, index: usize, shadow: &str, end: usize) {
        let name = format!("{}{index}_", record::VARIABLE);
        self.unit.append(
            end,
            &format!(" {RECORD} const volatile void *const {name} = __builtin_addressof({shadow}); "),
        );
    }

    /// Gives the shadow another name, which is returned. The file's first declaration makes the reference.
    fn rename_managed(&mut self, name: usize, end: usize, is_first: bool) -> String {
        let text = self.unit.text(name);
        let shadow = format!("__minicuda_managed_{text}");
        self.unit.replace(name, &shadow);
        if is_first {
            self.unit.append(end, &format!(" static auto &{text} = ::__minicuda_managed({shadow}); "));
        }
        shadow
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
