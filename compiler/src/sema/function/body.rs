//! Checking a function's body, once something needs it.

use super::FunctionInfo;
use crate::diagnostic::Diagnostic;
use crate::sema::Sema;
use crate::sema::declaration::{function_parts, is_for_device};
use crate::sema::names::{Entity, ItemId};
use crate::sema::statement::Frame;
use crate::sema::tree::{Body, Expr, FunctionId, Role, Stmt, Storage, VariableId};
use crate::sema::types::Type;
use crate::source::Span;
use crate::syntax::ast;
use crate::syntax::print::Parsed;
use crate::syntax::scopes::{ANYWHERE, NameKind, ScopeId};
use crate::syntax::token::Tokens;

impl<'a> Sema<'a> {
    pub fn require_body(&mut self, id: FunctionId, needed_at: Span) {
        if self.functions[id].needed_at.is_none() {
            // Inside our own templates, blame the user's call that led there.
            let caller = self.context.frame.as_ref().filter(|_| self.is_builtin(needed_at));
            self.functions[id].needed_at =
                caller.and_then(|frame| self.functions[frame.function].needed_at).or(Some(needed_at));
            self.queue.push_back(id);
        }
    }

    /// Checks the function's body, once. It stays without one if it is wrong or never defined.
    pub fn check_body(&mut self, id: FunctionId) {
        if std::mem::replace(&mut self.functions[id].is_started, true) {
            return;
        }
        let (Some((home, name)), span) = (self.functions[id].home, self.program.functions[id].span) else {
            return;
        };
        let first_new = self.diagnostics.len();
        self.detached(home, span, |sema| {
            sema.find_definition(id, home, name);
            let FunctionInfo { source, is_defaulted, .. } = sema.functions[id];
            if source.is_some()
                || is_defaulted
                || matches!(sema.program.functions[id].role, Role::Intrinsic(_))
            {
                sema.context.scope = sema.scopes.open(source.map_or(home, |(_, scope)| scope));
                let body = sema.function_body(id, source.map(|(tokens, _)| tokens));
                let is_wrong = sema.diagnostics[first_new..].iter().any(Diagnostic::is_error)
                    || (sema.is_speculating && sema.context.is_poisoned.get());
                sema.program.functions[id].body = body.filter(|_| !is_wrong);
            }
        });
        self.blame_caller(id, first_new);
    }

    /// An error inside a template or our own library makes sense only with the call that led to it.
    fn blame_caller(&mut self, id: FunctionId, first_new: usize) {
        let Some(call) = self.functions[id].needed_at.filter(|&span| !self.is_builtin(span)) else {
            return self.blame_launch(id, first_new);
        };
        let is_generic =
            self.functions[id].source.is_some_and(|(_, scope)| self.scopes.table[scope].in_template);
        for index in first_new..self.diagnostics.len() {
            let note = format!("in `{}`, called from here", self.program.signature(id));
            if self.is_builtin(self.diagnostics[index].span) {
                self.diagnostics[index] =
                    Diagnostic { span: call, label: Some(note), ..self.diagnostics[index].clone() };
            } else if is_generic && self.diagnostics[index].related.len() < 3 {
                self.diagnostics[index].related.push((call, note));
            }
        }
    }

    /// The definition may come after the call, or outside the class, so look at everything by that name.
    fn find_definition(&mut self, id: FunctionId, home: ScopeId, name: &'a str) {
        if let Some(instance) = self.functions[id].instance {
            self.define_function_instance(id, instance);
        }
        let class = self.class_of_scope.get(&home).copied();
        let may_be_specialized =
            class.is_some() && (self.scopes.table[home].in_template || self.functions[id].instance.is_some());
        if (self.functions[id].source.is_some() && !may_be_specialized) || self.functions[id].is_defaulted {
            return;
        }
        if self.functions[id].source.is_none() {
            self.members(home, name, ANYWHERE);
        }
        let owner = class.map(|class| self.classes[class].name);
        for item in self.qualified_items.get(name).cloned().unwrap_or_default() {
            let Some(declared) = self.items[item].item.function_name() else { continue };
            let qualifier = declared.path.qualifiers.last().map(|segment| segment.name);
            let is_ours =
                owner.map_or(self.items[item].item.has("__device__"), |owner| qualifier == Some(owner));
            match (self.items[item].item.template, class) {
                (Some(_), Some(class)) if is_ours => self.define_member_of_instance(id, class, item),
                _ if !is_ours || self.functions[id].source.is_some() => {}
                (Some(_), None) => self.define_qualified_instance(id, item),
                // An unmarked definition may belong to a host overload, which is none of our business.
                _ => self.define_out_of_line(item),
            }
        }
    }

    fn define_out_of_line(&mut self, id: ItemId) {
        let (item, scope) = (self.items[id].item, self.items[id].scope);
        if is_for_device(item) {
            return self.resolve_item(id);
        }
        let define = |sema: &mut Self| {
            let (specifiers, declarator) = function_parts(sema.parse_head(item)?)?;
            sema.declare_function(specifiers, declarator, Some(item), None)
        };
        _ = self.in_scope(scope, |sema| sema.attempt(define));
    }

    fn function_body(&mut self, id: FunctionId, tokens: Option<Tokens<'a>>) -> Option<&'a Body<'a>> {
        let function = self.program.functions[id];
        self.scopes.table[self.context.scope].prefix =
            self.text(format!("{}{}::", function.prefix, function.name));
        self.context.frame = Some(Frame::new(id));
        let params = self.receive_parameters(id)?;
        let syntax = match tokens {
            Some(tokens) => {
                // Statements need not make nodes, and a template's are parsed anew for each instance.
                self.spend(tokens.len() as u64 / 2, function.span).then_some(())?;
                let body = self.parse(|grammar, site| grammar.body(tokens, site))?;
                self.parsed.extend((!self.is_builtin(function.span)).then_some(Parsed::Body(tokens, body)));
                body
            }
            None => ast::Body { members: &[], statements: &[], end: function.span },
        };
        let outer_forgiven = std::mem::take(&mut self.forgiven);
        let mut statements = Vec::new();
        let own = &params[usize::from(function.object.is_some())..];
        let args: Vec<Expr> = own.iter().map(|&param| self.forwarded(param)).collect();
        match function.role {
            Role::Intrinsic(op) => {
                let args: Vec<Expr> = args.iter().map(|arg| self.value(arg)).collect();
                let value = self.op(op, &args, function.result, function.span);
                statements.push(if value.ty.is_void() {
                    Stmt::Expr(value)
                } else {
                    Stmt::Return(Some(value), value.span)
                });
            }
            _ => self.special_prologue(id, syntax.members, &args, &mut statements),
        }
        syntax.statements.iter().for_each(|statement| self.statement(statement, &mut statements));
        self.check_labels();
        self.forgiven = outer_forgiven;
        if self.program.functions[id].result.has_auto() {
            self.program.functions[id].result = Type::VOID;
        }
        let returned = std::mem::take(&mut self.frame().returned);
        let named_result =
            returned.first().copied().flatten().filter(|first| {
                !params.contains(first) && returned.iter().all(|&other| other == Some(*first))
            });
        Some(self.arena.alloc(Body {
            params: self.slice(&params),
            statements: self.slice(&statements),
            named_result,
            end: syntax.end,
        }))
    }

    /// Declares `this` and the parameters.
    fn receive_parameters(&mut self, id: FunctionId) -> Option<Vec<VariableId>> {
        let function = self.program.functions[id];
        if function.is_variadic {
            self.refuse(function.span, "functions that take `...`");
        }
        if let Some(object) = function.object {
            self.require_complete(object, function.span).then_some(())?;
            self.frame().this =
                Some(self.add_variable("this", self.pointer_to(object), Storage::Automatic, function.span));
        }
        let mut params = Vec::new();
        let packs = self.functions[id].packs.clone();
        for (index, param) in function.params.iter().enumerate() {
            let ty = if self.require_complete(param.ty, param.span) { param.ty } else { Type::ERROR };
            params.push(self.add_variable(param.name, ty, Storage::Automatic, param.span));
            // The elements of a pack share its name, and each use would look at them all.
            if !packs.iter().any(|(_, range)| range.contains(&index)) {
                self.bind(param.name, NameKind::Value, Entity::Variable(params[index]));
            }
        }
        for (name, range) in packs {
            let elements: Vec<Entity> = params[range].iter().map(|&id| Entity::Variable(id)).collect();
            self.bind(name, NameKind::Value, Entity::Pack(self.slice(&elements)));
        }
        if function.result.class().is_some() {
            self.require_complete(function.result, function.span);
        }
        Some(self.frame().this.into_iter().chain(params).collect())
    }

    /// A parameter as `std::forward` would pass it on.
    fn forwarded(&self, param: VariableId) -> Expr<'a> {
        let variable = self.program.variables[param];
        let place = self.through_reference(self.variable_place(param, variable.span));
        self.with_category(place, self.example(variable.ty, variable.span).category)
    }

    /// A call to a function whose result is `auto` needs its body now.
    pub fn deduce_result(&mut self, id: FunctionId, span: Span) {
        if self.program.functions[id].result.has_auto() {
            self.require_body(id, span);
            self.check_body(id);
        }
    }
}
