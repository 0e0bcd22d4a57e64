//! Calls: finding the candidates, and passing the arguments to the one that wins.

use super::Sema;
use super::initialize::Initial;
use super::names::{Entities, Entity};
use super::overload::{Call, Failure, Form};
use super::template::Arg;
use super::tree::{Expr, ExprKind, FunctionId, Node, Role};
use super::types::{Kind, Number, Type};
use crate::diagnostic::Diagnostic;
use crate::ir::Op;
use crate::source::Span;
use crate::syntax::ast::{self, Path, Segment};
use crate::syntax::scopes::ANYWHERE;

impl<'a> Sema<'a> {
    pub(super) fn call(&mut self, callee: &ast::Expr<'a>, args: &[ast::Expr<'a>], span: Span) -> Expr<'a> {
        match callee.kind {
            ast::ExprKind::Name(path) => self.call_by_name(path, args, span),
            ast::ExprKind::Parenthesized(inner) => crate::syntax::with_stack(|| self.call(inner, args, span)),
            ast::ExprKind::Member { object, arrow, name } => {
                let (object, args) = (self.member_object(object, arrow, name), self.expressions(args));
                let Some(class) = object.ty.class() else { return self.poison(span) };
                let members = self.members(self.classes[class].scope, name.name, ANYWHERE);
                if members.iter().any(Entity::is_callable) {
                    return self.call_overloads(&members, name, Some(object), args, span);
                }
                let member = self.member(object, name, callee.span);
                self.call_object(member, args, span)
            }
            _ => {
                let (callee, args) = (self.expression(callee), self.expressions(args));
                self.call_object(callee, args, span)
            }
        }
    }

    fn call_by_name(&mut self, path: &Path<'a>, args: &[ast::Expr<'a>], span: Span) -> Expr<'a> {
        if let ("__builtin_unsupported", [ast::Expr { kind: ast::ExprKind::Str(tokens), .. }]) =
            (path.last.name, args)
        {
            return self.refuse_by_request(tokens, span);
        }
        let args = self.expressions(args);
        let mut found = self.find(path);
        if !path.is_qualified() && found.iter().all(Entity::is_callable) {
            found.extend(self.associated(path.last.name, args, path.last.position));
        }
        let Some(&last) = found.last() else {
            self.lookup(path);
            return self.poison(span);
        };
        match self.specialize(last, &path.last) {
            Entity::Type(ty) => self.construct(ty, Initial::Direct(args), span),
            Entity::Template(id) if !self.templates[id].is_function => {
                self.refuse(span, "deducing a class's template arguments")
            }
            entity if entity.is_callable() => {
                let has_this = self.context.frame.as_ref().is_some_and(|frame| frame.this.is_some());
                let object = has_this.then(|| self.this_object(span));
                self.call_overloads(&found, &path.last, object, args, span)
            }
            entity => {
                let callee = self.use_entity(entity, path);
                self.call_object(callee, args, span)
            }
        }
    }

    /// `__builtin_unsupported("text")`, with which our headers mark what they lack.
    fn refuse_by_request(&mut self, strings: crate::syntax::token::Tokens<'a>, span: Span) -> Expr<'a> {
        let text: String = strings.iter().map(|tok| tok.text.trim_matches('"')).collect();
        let is_sentence = text.contains("support") || text.contains("minicuda");
        if is_sentence { self.error("unsupported", span, text) } else { self.refuse(span, &text) }
    }

    /// Argument-dependent lookup: the functions called `name` that are declared beside the arguments' classes.
    fn associated(&mut self, name: &str, args: &[Expr<'a>], position: u32) -> Entities<'a> {
        let position = if self.scopes.table[self.context.scope].in_template { ANYWHERE } else { position };
        let mut scopes = Vec::new();
        for ty in args.iter().filter_map(|arg| arg.ty.layers().last()) {
            let inner = match ty.kind {
                Kind::Class(class) => {
                    scopes.push(self.classes[class].friends);
                    self.open_class(class)
                }
                Kind::Enum(id, _) => self.enum_scopes[id],
                _ => continue,
            };
            scopes.extend(self.scopes.chain(inner).find(|&scope| self.scopes.table[scope].is_namespace));
        }
        scopes.sort_unstable();
        scopes.dedup();
        let found = scopes.into_iter().flat_map(|scope| self.members(scope, name, position));
        found.filter(Entity::is_callable).collect()
    }

    fn call_overloads(
        &mut self,
        overloads: &[Entity<'a>],
        name: &Segment<'a>,
        object: Option<Expr<'a>>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        let given: Option<Vec<Arg>> =
            name.args.map(|written| written.iter().map(|tokens| self.argument(tokens)).collect());
        let is_wrong =
            |arg: &Arg| matches!(arg, Arg::Type(ty) | Arg::Value(Node { ty, .. }) if ty.is_error());
        if args.iter().any(|arg| arg.is_error()) || given.iter().flatten().any(is_wrong) {
            return self.poison(span);
        }
        let call =
            Call { template_args: given.as_deref(), ..Call::new(name.name, Form::Plain(object), args, span) };
        match self.resolve(overloads, call) {
            Ok(function) => self.finish_call(function, object, args, span),
            Err(failure) => self.report_overloads(failure, overloads, call),
        }
    }

    fn call_object(&mut self, callee: Expr<'a>, args: &[Expr<'a>], span: Span) -> Expr<'a> {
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
    pub(super) fn overloaded(&mut self, op: &str, args: &[Expr<'a>], span: Span) -> Option<Expr<'a>> {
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
            let scope = self.open_class(class);
            overloads.extend(self.members(scope, &name, ANYWHERE));
        }
        if !matches!(op, "=" | "[]" | "()" | "->") {
            let namespace =
                self.scopes.chain(self.context.scope).find(|&scope| self.scopes.table[scope].is_namespace)?;
            let bindings = self.scopes.find(namespace, &name, ANYWHERE);
            overloads.extend(self.entities(&bindings));
            overloads.extend(self.associated(&name, args, ANYWHERE));
        }
        let call = Call::new(&name, Form::Operator, args, span);
        match self.resolve(&overloads, call) {
            Ok(id) => {
                let function = self.program.functions[id];
                // On enums alone, the built-in operator beats one that would convert them.
                let is_exact = |(arg, param): (&Expr<'a>, &super::tree::Parameter<'a>)| {
                    matches!(arg.ty.kind, Kind::Enum(..))
                        && param.ty.referent().unwrap_or(param.ty).kind == arg.ty.kind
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
                let has_fallback = !has_class
                    || matches!(op, "=" | "&" | ",")
                    || args.iter().all(|arg| self.operand(arg).ty.class().is_none());
                (!has_fallback && overloads.iter().any(is_telling))
                    .then(|| self.report_overloads(failure, &overloads, call))
            }
        }
    }

    /// Converts the arguments, adds the default ones, and makes the call.
    pub(super) fn finish_call(
        &mut self,
        id: FunctionId,
        object: Option<Expr<'a>>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        if self.program.functions[id].result.has_auto() {
            self.require_body(id, span);
            self.check_body(id);
        }
        let function = self.program.functions[id];
        if let Some(error) = self.why_not_callable(id, span) {
            return self.reject(error);
        }
        let mut values = Vec::new();
        if let Some(object) = object.filter(|_| function.object.is_some()) {
            values.push(self.address_of(self.materialize(object), object.span));
        }
        for (index, param) in function.params.iter().enumerate() {
            let arg = args.get(index).copied().unwrap_or_else(|| self.default_argument(id, index, span));
            values.push(self.convert(arg, param.ty.unqualified()));
        }
        for arg in args.iter().skip(function.params.len()) {
            values.push(self.variadic_argument(arg));
        }
        let ty = function.object.filter(|_| function.role == Role::Constructor).unwrap_or(function.result);
        if values.iter().any(|value| value.is_error())
            || (ty.class().is_some() && !self.require_complete(ty, span))
        {
            return self.poison(span);
        }
        let call = match function.role {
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
            let error = Diagnostic::error(
                "kernel-call",
                span,
                format!("`{name}` is a kernel, so it cannot be called like a function"),
            );
            Some(
                error
                    .with_help("declare it `__device__` instead of `__global__` to call it from device code"),
            )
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

    fn default_argument(&mut self, id: FunctionId, index: usize, span: Span) -> Expr<'a> {
        let Some((syntax, scope)) = self.functions[id].defaults[index] else { return self.poison(span) };
        let value = self.detached(scope, span, |sema| sema.expression(syntax));
        value.map_or(self.poison(span), |value| self.arena.alloc(Node { span, ..*value }))
    }

    /// C's promotions for the `...` of `printf`.
    fn variadic_argument(&mut self, arg: Expr<'a>) -> Expr<'a> {
        let value = self.value(arg);
        match value.ty.kind {
            Kind::Number(Number::Float) => self.convert_scalar(value, Type::of(Number::Double)),
            Kind::Number(number) | Kind::Enum(_, number) => {
                self.convert_scalar(value, Type::of(number.promoted()))
            }
            Kind::Pointer(_) | Kind::Null => value,
            _ => {
                let error = Diagnostic::error(
                    "type-mismatch",
                    arg.span,
                    format!("`printf` cannot print {}", self.describe(arg)),
                );
                self.reject(
                    error.with_help("print numbers, strings and pointers; pass a struct's fields one by one"),
                )
            }
        }
    }

    /// Warns where a literal format and its arguments disagree, which prints garbage without failing.
    fn check_format(&mut self, written: &[Expr<'a>], values: &[Expr<'a>]) {
        let ExprKind::Variable(id) = written[0].kind else { return };
        let Some(format) = self.program.variables[id].value.filter(|_| self.is_string(written[0])) else {
            return;
        };
        let wanted = conversions(format);
        let misfit = wanted.iter().zip(values).zip(&written[1..]).find(|((letter, value), _)| {
            value.ty.scalar().is_some_and(|scalar| scalar.is_float()) != b"aAeEfFgG".contains(letter)
        });
        let warning = match misfit {
            Some(((&letter, _), arg)) => {
                let message = format!("`%{}` does not print {}", char::from(letter), self.describe(arg));
                Diagnostic::warning("printf-format", arg.span, message)
                    .with_help("use `%d` for an `int`, and `%f` for a `float` or a `double`")
            }
            None if wanted.len() > values.len() => {
                let message =
                    format!("this format needs {} values, but the call gives {}", wanted.len(), values.len());
                Diagnostic::warning("printf-format", written[0].span, message)
            }
            None => return,
        };
        self.report(warning);
    }
}

/// The letter of each conversion in a `printf` format. A `*` takes an `int`, so it counts as a `d`.
fn conversions(format: &[u8]) -> Vec<u8> {
    let mut letters = Vec::new();
    let mut bytes = format.iter();
    while bytes.any(|&byte| byte == b'%') {
        for &byte in bytes.by_ref() {
            match byte {
                b'*' => letters.push(b'd'),
                b'%' | 0 => break,
                _ if byte.is_ascii_alphabetic() && !b"hlLzjt".contains(&byte) => {
                    letters.push(byte);
                    break;
                }
                _ => {}
            }
        }
    }
    letters
}
