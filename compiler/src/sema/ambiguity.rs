//! Names that two bases, or two namespaces, both declare. C++ refuses to choose between them.

use super::Sema;
use super::names::{Entity, Symbol};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::Segment;
use crate::syntax::scopes::{Binding, NameKind, ScopeId};

impl Sema<'_> {
    /// Reports `name` if the bindings found for it are data from two places. Functions overload instead.
    pub(super) fn refuse_ambiguity(&mut self, bindings: &[Binding], name: &Segment) {
        let mut homes = bindings.iter().filter_map(|binding| self.home_of_data(binding));
        let first = homes.next();
        if homes.any(|other| Some(other) != first) {
            let message =
                format!("`{}` is declared in two bases or namespaces, and could mean either", name.name);
            let help = format!("say which, as in `Name::{}`", name.name);
            self.report(Diagnostic::error("ambiguous-name", name.span, message).with_help(help));
        }
    }

    /// The scope that defines a field or a variable of the user's.
    fn home_of_data(&self, binding: &Binding) -> Option<ScopeId> {
        match self.symbols[binding.symbol.filter(|_| binding.kind == NameKind::Value)?] {
            Symbol::Known(Entity::Field(class)) => Some(self.classes[class].scope),
            Symbol::Known(_) => None,
            Symbol::Lazy(id, _) => {
                let item = self.items[id].item;
                // `extern "C"` declarations in two namespaces are one variable.
                (!item.has("extern") && !self.is_builtin(item.head[0].span)).then_some(self.items[id].scope)
            }
        }
    }
}
