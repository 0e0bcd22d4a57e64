//! Calls: finding the candidates, and passing the arguments to the one that wins.

use super::overload::{Call, Failure, Form};
use crate::diagnostic::Diagnostic;
use crate::ir::Op;
use crate::sema::Sema;
use crate::sema::class::special::ASSIGNMENT;
use crate::sema::expression::initialize::Initial;
use crate::sema::names::{Entities, Entity};
use crate::sema::template::args::flatten;
use crate::sema::template::{Arg, Binding};
use crate::sema::tree::{ClassId, Expr, ExprKind, FunctionId, Node, Parameter, Role};
use crate::sema::types::{Kind, Type};
use crate::source::Span;
use crate::syntax::ast::{self, Path, Segment};
use crate::syntax::scopes::ANYWHERE;
use crate::syntax::with_stack;

impl<'a> Sema<'a> {
    pub fn call(&mut self, callee: &ast::Expr<'a>, args: &[ast::Expr<'a>], span: Span) -> Expr<'a> {
        match callee.kind {
            ast::ExprKind::Name(path) => self.call_by_name(path, args, span),
            ast::ExprKind::Parenthesized(inner) => with_stack(|| self.call(inner, args, span)),
            ast::ExprKind::Member { object, arrow, name } => {
                let (object, args) = (self.member_object(object, arrow, name), self.expressions(args));
                let name = &name.last;
                if name.name == ast::DESTRUCTOR && !object.is_error() {
                    return self.call_destructor(object);
                }
                let Some(class) = object.ty.class() else { return self.poison(span) };
                let members = self.callable_members(class, name.name);
                if members.iter().any(Entity::is_callable) {
                    return self.call_overloads(&members, name, Some(object), args, span);
                }
                let member = self.member(object, name, callee.span);
                self.call_object(member, args, span)
            }
            ast::ExprKind::Binary(op @ (".*" | "->*"), left, right) => {
                let (left, right, args) =
                    (self.expression(left), self.expression(right), self.expressions(args));
                self.apply_member_pointer(op, left, right, Some(args), span)
            }
            _ => {
                let (callee, args) = (self.expression(callee), self.expressions(args));
                self.call_object(callee, args, span)
            }
        }
    }

    fn call_by_name(&mut self, path: &Path<'a>, args: &[ast::Expr<'a>], span: Span) -> Expr<'a> {
        if let Some(result) = self.builtin_call(path, args, span) {
            return result;
        }
        let args = self.expressions(args);
        let mut found = self.find(path);
        if path.last.name == ASSIGNMENT
            && let Ok(Some(scope)) = self.qualifier_scope(path)
            && let Some(&class) = self.class_of_scope.get(&scope)
        {
            found = self.callable_members(class, ASSIGNMENT);
        }
        if !path.is_qualified() && found.iter().all(|entity| entity.is_callable() && !self.is_member(*entity))
        {
            found.extend(self.associated(path.last.name, args, path.last.position));
        }
        let Some(&last) = found.last() else {
            // An argument that is already wrong might have led to the function's namespace.
            if path.is_qualified() || !args.iter().any(|arg| arg.is_error()) {
                self.lookup(path);
            }
            return self.poison(span);
        };
        match self.specialize(last, &path.last) {
            Entity::Type(ty) => self.construct(ty, Initial::Direct(args), span),
            Entity::Template(id) if !self.templates[id].is_function => {
                self.construct(Type::new(Kind::Template(id)), Initial::Direct(args), span)
            }
            entity if entity.is_callable() => {
                let object = self.implicit_object(span).filter(|_| self.is_member(entity));
                // Naming the class rules out a virtual call.
                let exact = |object: Expr<'a>| self.part_of(object, 0, object.ty);
                let object = if path.is_qualified() { object.map(exact) } else { object };
                self.call_overloads(&found, &path.last, object, args, span)
            }
            entity => {
                let callee = self.use_entity(entity, path);
                self.call_object(callee, args, span)
            }
        }
    }

    fn is_member(&self, entity: Entity<'a>) -> bool {
        let scope = match entity {
            Entity::Function(id) => self.functions[id].home.map(|(scope, _)| scope),
            Entity::Template(id) => Some(self.templates[id].scope),
            _ => None,
        };
        scope.is_some_and(|scope| self.class_of_scope.contains_key(&scope))
    }

    /// A class's own `operator=`, written or not, hides those of its bases.
    fn callable_members(&mut self, class: ClassId, name: &str) -> Entities<'a> {
        let scope = self.open_class(class);
        if name != ASSIGNMENT {
            return self.members(scope, name, ANYWHERE);
        }
        let mut members = self.own_members(class, name);
        members.extend(self.implicit_copies(class, ASSIGNMENT));
        members
    }

    /// Argument-dependent lookup: the functions called `name` that are declared beside the arguments' classes.
    pub fn associated(&mut self, name: &str, args: &[Expr<'a>], position: u32) -> Entities<'a> {
        let position = if self.scopes.table[self.context.scope].in_template { ANYWHERE } else { position };
        let mut types: Vec<Type> = args.iter().map(|arg| arg.ty).collect();
        let (mut scopes, mut homes) = (Vec::new(), Vec::new());
        while let Some(ty) = types.pop() {
            match ty.layers().last().map(|ty| ty.kind) {
                Some(Kind::Class(class)) if !homes.contains(&self.classes[class].scope) => {
                    let args = self.classes[class]
                        .instance
                        .map(|instance| flatten(instance.args))
                        .unwrap_or_default();
                    types.extend(
                        args.into_iter()
                            .filter_map(|arg| if let Binding::Type(ty) = arg { Some(ty) } else { None }),
                    );
                    for class in self.with_bases(class) {
                        scopes.push(self.classes[class].friends);
                        homes.push(self.classes[class].scope);
                    }
                }
                Some(Kind::Enum(id, _)) => homes.push(self.enum_scopes[id]),
                _ => {}
            }
        }
        scopes.extend(homes.into_iter().map(|home| self.scopes.namespace_around(home)));
        scopes.sort_unstable();
        scopes.dedup();
        let found = scopes.into_iter().flat_map(|scope| self.members(scope, name, position));
        found.filter(Entity::is_callable).collect()
    }

    pub fn call_overloads(
        &mut self,
        overloads: &[Entity<'a>],
        name: &Segment<'a>,
        object: Option<Expr<'a>>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        let given = name.args.map(|written| self.arguments(written));
        self.call_best(
            overloads,
            Call { template_args: given.as_deref(), ..Call::new(name.name, Form::Plain(object), args, span) },
        )
    }

    pub fn call_best(&mut self, overloads: &[Entity<'a>], call: Call<'_, 'a>) -> Expr<'a> {
        if call.args.iter().any(|arg| arg.is_error())
            || call.template_args.unwrap_or_default().iter().any(Arg::is_error)
        {
            return self.poison(call.span);
        }
        match self.resolve(overloads, call) {
            Ok(function) => self.finish_call(function, call.split(false).0, call.args, call.span),
            Err(failure) => self.report_overloads(failure, overloads, call),
        }
    }

    /// `object.name()` if its class has such a member, and otherwise `name(object)`.
    pub fn call_member_or_free(
        &mut self,
        name: &str,
        given: Option<&[Arg<'a>]>,
        object: Expr<'a>,
    ) -> Expr<'a> {
        let (span, args) = (object.span, [object]);
        let members = object
            .ty
            .class()
            .map(|class| self.open_class(class))
            .map(|scope| self.members(scope, name, ANYWHERE));
        let (overloads, receiver, args) = match members.filter(|members| !members.is_empty()) {
            Some(members) => (members, Some(object), &[][..]),
            None => (self.associated(name, &args, ANYWHERE), None, &args[..]),
        };
        if object.is_error() {
            return object;
        } else if overloads.is_empty() {
            return self.error(
                "no-member",
                span,
                format!("{} has no `{name}`, and is not an array of known size", self.describe(object)),
            );
        }
        self.call_best(
            &overloads,
            Call { template_args: given, ..Call::new(name, Form::Plain(receiver), args, span) },
        )
    }

    pub fn call_object(&mut self, callee: Expr<'a>, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        if let Some(signature) = self.decayed(callee.ty).pointee().and_then(Type::signature) {
            return self.call_pointer(self.value(callee), signature, None, args, span);
        }
        self.overloaded("()", &[&[callee], args].concat(), span).unwrap_or_else(|| {
            let error = Diagnostic::error(
                "not-callable",
                callee.span,
                format!("this is {}, not a function", self.describe(callee)),
            );
            let is_array = self.decayed(callee.ty).pointee().is_some();
            self.reject(error.with_help(if is_array {
                "index it with `[ ]`"
            } else {
                "is a `*` or a `;` missing before the `(`?"
            }))
        })
    }

    /// The call of a user-defined operator, if one applies, or the error if an operand is already wrong.
    pub fn overloaded(&mut self, op: &str, args: &[Expr<'a>], span: Span) -> Option<Expr<'a>> {
        if args.iter().any(|arg| arg.is_error()) {
            return Some(self.poison(span));
        }
        let has_class = args.iter().any(|arg| arg.ty.class().is_some());
        if !has_class && !args.iter().any(|arg| matches!(arg.ty.kind, Kind::Enum(..))) {
            return None;
        }
        let name = format!("operator{op}");
        let mut overloads = Entities::new();
        if let Some(class) = args[0].ty.class() {
            overloads.extend(self.callable_members(class, &name));
        }
        if !matches!(op, "=" | "[]" | "()" | "->") {
            let here = self.context.scope;
            let scope =
                if self.enclosing_class().is_some() { self.scopes.namespace_around(here) } else { here };
            let bindings = self.scopes.find(scope, &name, ANYWHERE);
            overloads.extend(self.entities(&bindings));
            overloads.extend(self.associated(&name, args, ANYWHERE));
        }
        let call = Call::new(&name, Form::Operator, args, span);
        match self.resolve(&overloads, call) {
            Ok(id)
                if op == "="
                    && self.functions[id].is_defaulted
                    && self.is_trivial(args[0].ty, ASSIGNMENT) =>
            {
                None
            }
            Ok(id) if self.prefers_builtin(op, id, args) => None,
            Ok(id) => {
                let function = self.program.functions[id];
                // On enums alone, the built-in operator beats one that would convert them.
                let is_exact = |(arg, param): (&Expr<'a>, &Parameter<'a>)| {
                    matches!(arg.ty.kind, Kind::Enum(..)) && param.ty.without_reference().kind == arg.ty.kind
                };
                let (object, rest) = call.split(function.object.is_some());
                (has_class || args.iter().zip(function.params).any(is_exact))
                    .then(|| self.finish_call(id, object, rest, span))
            }
            Err(failure @ Failure::Ambiguous(..)) if has_class => {
                Some(self.report_overloads(failure, &overloads, call))
            }
            Err(failure) => {
                let is_telling = |entity: &Entity| matches!(entity, Entity::HostFunction(_) | Entity::Error);
                if op == "()" && !overloads.is_empty() {
                    return Some(self.report_overloads(failure, &overloads, call));
                }
                let has_fallback = !has_class
                    || matches!(op, "=" | "&" | ",")
                    || args.iter().all(|arg| self.operand(arg).ty.class().is_none());
                (!has_fallback && overloads.iter().any(is_telling))
                    .then(|| self.report_overloads(failure, &overloads, call))
            }
        }
    }

    /// In `half + 1.0f`, the built-in `+` takes the `float` as it is, and so beats one that would convert both.
    fn prefers_builtin(&mut self, op: &str, id: FunctionId, args: &[Expr<'a>]) -> bool {
        let function = self.program.functions[id];
        let converts_all = function.object.is_none()
            && args
                .iter()
                .zip(function.params)
                .all(|(arg, param)| self.rank(arg, param.ty.unqualified(), false).is_none());
        converts_all
            && op != ","
            && self.unevaluated(|sema| args.iter().all(|arg| sema.operand(arg).ty.class().is_none()))
    }

    /// Converts the arguments, adds the default ones, and makes the call.
    pub fn finish_call(
        &mut self,
        id: FunctionId,
        object: Option<Expr<'a>>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        self.deduce_result(id, span);
        let function = self.program.functions[id];
        if let Some(error) = self.why_not_callable(id, span) {
            return self.reject(error);
        }
        let mut values = Vec::new();
        let mut slot = None;
        if let Some((object, class)) = object.zip(function.object) {
            slot = self.slot_for_call(id, object);
            let object = self.upcast(object, class);
            values.push(self.address_of(self.materialize(object), object.span));
        }
        for (index, param) in function.params.iter().enumerate() {
            let arg = args.get(index).copied().unwrap_or_else(|| self.default_argument(id, index, span));
            values.push(self.convert(arg, param.ty.unqualified()));
        }
        for arg in args.iter().skip(function.params.len()) {
            values.push(if self.context.is_unevaluated { arg } else { self.variadic_argument(arg) });
        }
        let ty = function.object.filter(|_| function.role == Role::Constructor).unwrap_or(function.result);
        if values.iter().any(|value| value.is_error())
            || (ty.class().is_some() && !self.require_complete(ty, span))
        {
            return self.poison(span);
        }
        self.require_destructor(ty, span);
        let call = match function.role {
            _ if let Some(slot) = slot => self.virtual_call(id, slot, &values, span),
            Role::Intrinsic(op) => self.op(op, &values, ty, span),
            _ => {
                if !self.context.is_unevaluated {
                    self.require_body(id, span);
                }
                self.prvalue(ExprKind::Call(id, self.slice(&values)), ty, span)
            }
        };
        if function.role == Role::Intrinsic(Op::Printf) {
            self.check_format(args, &values[1..]);
        }
        if ty.referent().is_some() { self.deref(call, span) } else { call }
    }

    fn why_not_callable(&self, id: FunctionId, span: Span) -> Option<Diagnostic> {
        let name = self.program.functions[id].name;
        if self.is_kernel(id) {
            let message = format!("`{name}` is a kernel, so it cannot be called like a function");
            let help = "declare it `__device__` instead of `__global__` to call it from device code";
            Some(Diagnostic::error("kernel-call", span, message).with_help(help))
        } else if self.functions[id].is_deleted {
            Some(Diagnostic::error(
                "no-overload",
                span,
                format!("`{}` is deleted", self.program.signature(id)),
            ))
        } else {
            let message =
                format!("the return type of `{name}` is not known here; write it out instead of `auto`");
            self.program.functions[id].result.has_auto().then(|| Diagnostic::error("bad-type", span, message))
        }
    }

    pub fn default_argument(&mut self, id: FunctionId, index: usize, span: Span) -> Expr<'a> {
        let Some((syntax, scope)) = self.functions[id].defaults[index] else { return self.poison(span) };
        let value = self.detached(scope, span, |sema| sema.expression(syntax));
        value.map_or(self.poison(span), |value| self.arena.alloc(Node { span, ..*value }))
    }
}
