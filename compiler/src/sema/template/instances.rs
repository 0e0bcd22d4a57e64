//! The instances of template kernels that host code launches.
//!
//! Only the host compiler can tell which those are, so they arrive by name.

use super::Arg;
use crate::diagnostic::Diagnostic;
use crate::lex::Token;
use crate::preprocess::spell;
use crate::sema::Sema;
use crate::sema::declaration::item_span;
use crate::sema::names::Entity;
use crate::sema::tree::FunctionId;
use crate::source::Span;
use crate::syntax::demangled::{self, Demangled};
use crate::syntax::token::Tokens;

impl<'a> Sema<'a> {
    pub fn require_instance(&mut self, name: &'a [Token]) {
        let first_new = self.diagnostics.len();
        let demangled = demangled::read(self.arena, name);
        if let Some(id) = demangled.as_ref().and_then(|demangled| self.find_instance(demangled)) {
            self.program.instances.push(id);
            return self.require_body(id, Span::NOWHERE);
        }
        // The name is in no source file, so a complaint about it goes to the template.
        let text = spell(name);
        let template =
            demangled.and_then(|demangled| self.template_span(&demangled)).unwrap_or(Span::NOWHERE);
        if self.diagnostics.len() == first_new {
            self.report(Diagnostic::error("template-arguments", template, "no kernel template fits"));
        }
        for diagnostic in &mut self.diagnostics[first_new..] {
            diagnostic.span = if diagnostic.span.line == 0 { template } else { diagnostic.span };
            diagnostic.message += &format!(", in the launch of `{text}`");
        }
    }

    /// Of overloaded templates that all take the arguments, the one whose parameters match best.
    fn find_instance(&mut self, Demangled { name, params }: &Demangled<'a>) -> Option<FunctionId> {
        let overloads = self.lookup(name);
        let given = self.arguments(name.last.args?);
        let (mut fitting, mut reason) = (Vec::new(), None);
        for entity in overloads {
            let Entity::Template(template) = entity else { continue };
            match self.attempt(|sema| sema.deduce_call(template, &given, &[], name.span)) {
                Ok(function) => fitting.extend(function.filter(|&id| self.is_kernel(id))),
                Err(error) => reason = Some(*error),
            }
        }
        if fitting.is_empty() {
            self.diagnostics.extend(reason);
        } else if fitting.len() > 1 {
            fitting.sort_by_cached_key(|&id| self.count_misfits(id, params));
        }
        fitting.first().copied()
    }

    /// A type that cannot be read says nothing either way.
    fn count_misfits(&mut self, id: FunctionId, written: &[Tokens<'a>]) -> usize {
        let params = self.program.functions[id].params;
        let differing = params.iter().zip(written).filter(|(param, tokens)| {
            matches!(self.attempt(|sema| sema.argument(tokens)), Ok(Arg::Type(ty)) if ty.kind != param.ty.kind)
        });
        differing.count() + params.len().abs_diff(written.len())
    }

    fn template_span(&mut self, demangled: &Demangled<'a>) -> Option<Span> {
        let &Entity::Template(id) = self.attempt(|sema| sema.find(&demangled.name)).ok()?.last()? else {
            return None;
        };
        Some(item_span(self.templates[id].item))
    }

    /// Says which instance of a kernel the new errors are in.
    pub fn blame_launch(&mut self, id: FunctionId, first_new: usize) {
        let function = self.program.functions[id];
        if self.is_kernel(id) && !function.template_args.is_empty() {
            let note = format!("in `{}{}`, which host code launches", function.name, function.template_args);
            for diagnostic in &mut self.diagnostics[first_new..] {
                diagnostic.related.push((function.span, note.clone()));
            }
        }
    }
}
