//! Functions: their signatures, matching declarations with definitions, and checking a body when it is needed.

use super::Sema;
use super::declaration::{declared_name, function_parts, is_for_device};
use super::declarator::{has_type, qualifiers};
use super::initialize::Initial;
use super::names::Entity;
use super::statement::Frame;
use super::template::{Arg, Instance};
use super::tree::Visibility;
use super::tree::{Body, ClassId, Function, FunctionId, Parameter, Role, Stmt, Storage};
use super::types::{Kind, Type};
use crate::diagnostic::Diagnostic;
use crate::ir::Op;
use crate::source::Span;
use crate::syntax::ast::{
    self, Attribute, CONSTRUCTOR, DESTRUCTOR, Derived, InitDeclarator, Initializer, Specifiers,
};
use crate::syntax::index::Item;
use crate::syntax::print::Parsed;
use crate::syntax::scopes::{ANYWHERE, NameKind, ScopeId};
use crate::syntax::token::Tokens;

/// The most bytes of arguments that a launch can carry.
const MAX_KERNEL_ARGUMENTS: u64 = 32764;

#[derive(Clone, Default)]
pub struct FunctionInfo<'a> {
    /// The class or namespace that it is a member of, and the name that it has there.
    pub home: Option<(ScopeId, &'a str)>,
    /// Its body, and the scope that the body sees.
    pub source: Option<(Tokens<'a>, ScopeId)>,
    /// Each parameter's default argument, and the scope that it sees.
    pub defaults: Vec<Option<(&'a ast::Expr<'a>, ScopeId)>>,
    pub instance: Option<Instance<'a>>,
    pub is_constexpr: bool,
    pub is_explicit: bool,
    pub is_defaulted: bool,
    pub is_deleted: bool,
    /// The first call to it.
    needed_at: Option<Span>,
    is_started: bool,
}

impl<'a> Sema<'a> {
    /// Declares a function, or adds to an earlier declaration of it. `None` if its signature is wrong.
    pub(super) fn declare_function(
        &mut self,
        specifiers: Specifiers<'a>,
        declarator: &InitDeclarator<'a>,
        item: Option<&'a Item<'a>>,
        instance: Option<Instance<'a>>,
    ) -> Option<FunctionId> {
        let name = declared_name(declarator, item);
        let home = self.function_home(declarator, item.is_some())?;
        let scope =
            if declarator.name.is_qualified() && instance.is_none() { home } else { self.context.scope };
        let (function, mut info) =
            self.in_scope(scope, |sema| sema.signature(name, home, specifiers, declarator))?;
        info.source = item.and_then(|item| item.body).map(|body| (body, scope));
        info.instance = instance;
        let function = Function {
            template_args: instance.map_or("", |instance| self.spell_args(instance.args)),
            visibility: self.function_visibility(specifiers, declarator.name, &info),
            ..function
        };
        if let Some(earlier) = self.earlier_declaration(home, name, &function, &info) {
            return self.redeclare(earlier, function, info).then_some(earlier);
        }
        if declarator.name.is_qualified() && self.class_of_scope.contains_key(&home) {
            let message =
                format!("no `__device__` declaration in the class matches this `{}`", function.name);
            self.error("redefinition", function.span, message);
            return None;
        }
        self.functions.push(info);
        let id = self.program.functions.push(function);
        self.declared.entry((home, name)).or_default().push(Entity::Function(id));
        Some(id)
    }

    fn function_home(&mut self, declarator: &InitDeclarator<'a>, is_item: bool) -> Option<ScopeId> {
        if let Some(scope) = self.qualifier_scope(declarator.name).ok()? {
            return Some(scope);
        }
        let is_friends =
            |scope: ScopeId| self.enclosing_class().is_some_and(|class| self.classes[class].friends == scope);
        let is_class =
            |scope: ScopeId| is_item && (self.class_of_scope.contains_key(&scope) || is_friends(scope));
        self.scopes
            .chain(self.context.scope)
            .find(|&scope| self.scopes.table[scope].is_namespace || is_class(scope))
    }

    /// Reads a function's declaration, without recording it.
    pub(super) fn signature(
        &mut self,
        name: &'a str,
        home: ScopeId,
        specifiers: Specifiers<'a>,
        declarator: &InitDeclarator<'a>,
    ) -> Option<(Function<'a>, FunctionInfo<'a>)> {
        let span = declarator.name.last.span;
        let (Derived::Function(signature), outer) = declarator.declarator.derived.split_last()? else {
            return None;
        };
        let class = self.class_of_scope.get(&home).copied();
        let (params, trailing) = self.in_new_scope(|sema| {
            let params: Vec<Parameter> =
                signature.params.iter().map(|param| sema.parameter(param.ty)).collect();
            (params, signature.result.map(|result| sema.type_name(result)))
        });
        let result = match (trailing, declarator.declarator.converts_to) {
            (Some(result), _) => result,
            (_, Some(target)) => self.type_name(target),
            _ if matches!(name, CONSTRUCTOR | DESTRUCTOR) && !has_type(specifiers) => Type::VOID,
            _ => {
                let base = self.base_type(specifiers);
                self.derive(base, outer, span)
            }
        };
        if result.is_error() || params.iter().any(|param| param.ty.is_error()) {
            return None;
        }
        let is_static =
            specifiers.has("static") || (declarator.name.is_qualified() && self.is_static_member(home, name));
        let object = class
            .filter(|_| !is_static)
            .map(|class| Type::new(Kind::Class(class)).with(qualifiers(signature.qualifiers)));
        let role = match name {
            _ if specifiers.has("__global__") => Role::Kernel,
            CONSTRUCTOR if class.is_some() => Role::Constructor,
            _ => Role::Plain,
        };
        let mut function = Function {
            name: match (class, declarator.declarator.converts_to) {
                (Some(class), _) if role == Role::Constructor => self.classes[class].name,
                (_, Some(_)) => self.text(format!("operator {}", self.spell(result))),
                _ => name,
            },
            prefix: self.scopes.table[home].prefix,
            template_args: "",
            role,
            object,
            params: self.slice(&params),
            is_variadic: signature.is_variadic,
            result: if result.scalar().is_some() { result.unqualified() } else { result },
            max_threads: None,
            visibility: Visibility::Internal,
            body: None,
            span,
        };
        let attributes = specifiers
            .attributes()
            .chain(signature.qualifiers.attributes())
            .chain(declarator.declarator.attributes);
        attributes.for_each(|attribute| self.apply_attribute(&mut function, attribute));
        self.check_signature(&mut function);
        let info = FunctionInfo {
            home: Some((home, name)),
            defaults: signature
                .params
                .iter()
                .map(|param| Some((param.default?, self.context.scope)))
                .collect(),
            is_constexpr: specifiers.has("constexpr"),
            is_explicit: specifiers.has("explicit"),
            is_defaulted: matches!(declarator.initializer, Some(Initializer::Defaulted)),
            is_deleted: matches!(declarator.initializer, Some(Initializer::Deleted)),
            ..FunctionInfo::default()
        };
        Some((function, info))
    }

    /// `static` is written in the class only, not on the definition outside it.
    fn is_static_member(&self, class: ScopeId, name: &str) -> bool {
        self.items_named(class, name).iter().any(|&id| self.items[id].item.has("static"))
    }

    /// Also declares its name, for the `decltype`s after it.
    fn parameter(&mut self, syntax: &ast::TypeName<'a>) -> Parameter<'a> {
        let (name, span) =
            syntax.declarator.name.map_or(("", syntax.span), |path| (path.last.name, path.span));
        let base = self.base_type(syntax.specifiers);
        let ty = match syntax.declarator.derived {
            // The bound of an array parameter means nothing, so it need not be a constant.
            [inner @ .., Derived::Array(_)] => {
                let element = self.derive(base, inner, span);
                self.pointer_to(element)
            }
            derived => self.derive(base, derived, span),
        };
        let ty = match ty.kind {
            _ if ty.has_auto() => self.refuse(span, "`auto` parameters").ty,
            Kind::Void => self.error("bad-type", span, "a parameter cannot be `void`").ty,
            Kind::Array(..) => self.decayed(ty),
            _ => ty,
        };
        if !name.is_empty() {
            let variable = self.add_variable(name, ty, Storage::Automatic, span);
            self.check_fresh(name, span);
            self.bind(name, NameKind::Value, Entity::Variable(variable));
        }
        Parameter { name, ty, span }
    }

    fn apply_attribute(&mut self, function: &mut Function<'a>, attribute: &Attribute<'a>) {
        match (attribute.name, attribute.args) {
            ("launch_bounds", [threads, ..]) => {
                if let Arg::Value(value) = self.argument(threads) {
                    let threads = self.constant_integer(value, "the first argument of `__launch_bounds__`");
                    function.max_threads =
                        threads.and_then(|threads| threads.try_into().ok()).filter(|&threads| threads > 0);
                }
            }
            ("intrinsic", [strings]) => {
                let mnemonic: String = strings.iter().map(|tok| tok.text.trim_matches('"')).collect();
                match mnemonic.parse::<Op>().ok().filter(|&op| op.exists() && fits(op, function)) {
                    Some(op) => function.role = Role::Intrinsic(op),
                    None => {
                        _ = self.error(
                            "bad-declaration",
                            attribute.span,
                            format!("`{mnemonic}` is not an instruction with these types"),
                        )
                    }
                }
            }
            _ => {}
        }
    }

    fn check_signature(&mut self, function: &mut Function<'a>) {
        let (name, span) = (function.name, function.span);
        if function.is_variadic && function.role != Role::Intrinsic(Op::Printf) {
            self.refuse(span, "functions that take `...`");
        }
        if function.result.element().is_some() {
            function.result = self.error("bad-type", span, "a function cannot return an array").ty;
        }
        if function.role != Role::Kernel {
            return;
        }
        if !function.result.is_void() && function.result.kind != Kind::Auto {
            let message = format!(
                "the kernel `{name}` returns `{}`, but a kernel must return `void`",
                self.spell(function.result)
            );
            let help = "write the result through a pointer parameter, and copy it back with `cudaMemcpy`";
            self.report(Diagnostic::error("kernel-signature", span, message).with_help(help));
        }
        if function.object.is_some() {
            self.error("kernel-signature", span, "a kernel cannot be a method; define it outside the class");
        }
        let mut bytes = 0;
        for param in function.params {
            // A launch with no host code builds a `float4 *` buffer from the layout of `float4`.
            let pointee = param.ty.pointee().and_then(Type::class);
            if let Some(class) = pointee.filter(|&class| self.is_builtin(self.program.classes[class].span)) {
                _ = self.attempt(|sema| sema.complete_class(class, param.span));
            }
            if self.require_complete(param.ty, param.span) {
                bytes += self.program.size_of(param.ty);
            }
        }
        if bytes > MAX_KERNEL_ARGUMENTS {
            let message = format!(
                "the parameters of `{name}` take {bytes} bytes, but the limit is {MAX_KERNEL_ARGUMENTS}"
            );
            self.report(
                Diagnostic::error("too-large", span, message)
                    .with_help("pass a pointer to device memory instead"),
            );
        }
    }

    fn earlier_declaration(
        &mut self,
        home: ScopeId,
        name: &'a str,
        new: &Function<'a>,
        info: &FunctionInfo<'a>,
    ) -> Option<FunctionId> {
        if let Some((body, _)) = info.source.filter(|_| info.instance.is_none() && !self.is_builtin(new.span))
        {
            self.members(home, name, body[0].position);
        }
        self.declared.get(&(home, name))?.iter().find_map(|entity| {
            let &Entity::Function(id) = entity else { return None };
            let old = &self.program.functions[id];
            // Two templates may give instances that look alike, and the user's function hides one of ours.
            let are_rivals =
                info.instance.is_some() && info.source.is_some() && self.functions[id].source.is_some();
            let is_same = (old.name, old.template_args, old.object)
                == (new.name, new.template_args, new.object)
                && same_params(old, new)
                && self.is_builtin(old.span) == self.is_builtin(new.span);
            (is_same && !are_rivals).then_some(id)
        })
    }

    fn redeclare(&mut self, id: FunctionId, new: Function<'a>, info: FunctionInfo<'a>) -> bool {
        let old = self.program.functions[id];
        if info.source.is_some() && self.functions[id].source.is_some() {
            self.report_redefinition(new.name, new.span, Entity::Function(id));
            return false;
        }
        if (old.result != new.result && !new.result.has_auto())
            || self.is_kernel(id) != (new.role == Role::Kernel)
        {
            let error = Diagnostic::error(
                "redefinition",
                new.span,
                format!("this declaration of `{}` disagrees with another", new.name),
            );
            self.report(
                error
                    .with_related(old.span, "the other one")
                    .with_help("give both the same return type and markers"),
            );
            return false;
        }
        let known = &mut self.functions[id];
        known.defaults.iter_mut().zip(info.defaults).for_each(|(known, new)| *known = known.or(new));
        if info.source.is_some() {
            known.source = info.source;
            self.program.functions[id] = new;
        }
        self.program.functions[id].max_threads = old.max_threads.or(new.max_threads);
        self.program.functions[id].visibility = old.visibility.min(new.visibility);
        true
    }

    /// The default constructor that the compiler writes.
    pub(super) fn implicit_constructor(&mut self, class: ClassId) -> FunctionId {
        if let Some(id) = self.classes[class].implicit_constructor {
            return id;
        }
        let (name, scope) = (self.classes[class].name, self.classes[class].scope);
        let home = Some((scope, CONSTRUCTOR));
        self.functions.push(FunctionInfo {
            home,
            is_constexpr: true,
            is_defaulted: true,
            ..FunctionInfo::default()
        });
        let id = self.program.functions.push(Function {
            name: if name.is_empty() { "constructor" } else { name },
            prefix: self.scopes.table[scope].prefix,
            template_args: "",
            role: Role::Constructor,
            object: Some(Type::new(Kind::Class(class))),
            params: &[],
            is_variadic: false,
            result: Type::VOID,
            max_threads: None,
            visibility: Visibility::Internal,
            body: None,
            span: self.program.classes[class].span,
        });
        self.classes[class].implicit_constructor = Some(id);
        id
    }

    pub(super) fn require_body(&mut self, id: FunctionId, needed_at: Span) {
        if self.functions[id].needed_at.is_none() {
            // Inside our own templates, blame the user's call that led there.
            let caller = self.context.frame.as_ref().filter(|_| self.is_builtin(needed_at));
            self.functions[id].needed_at =
                caller.and_then(|frame| self.functions[frame.function].needed_at).or(Some(needed_at));
            self.queue.push_back(id);
        }
    }

    /// Checks the function's body, once. It stays without one if it is wrong or never defined.
    pub(super) fn check_body(&mut self, id: FunctionId) {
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
            if source.is_some() || is_defaulted {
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
        if self.functions[id].source.is_some() || self.functions[id].is_defaulted {
            return;
        }
        self.members(home, name, ANYWHERE);
        let class = self.class_of_scope.get(&home).copied();
        let owner = class.map(|class| self.classes[class].name);
        for item in self.qualified_items.get(name).cloned().unwrap_or_default() {
            let Some(declared) = self.items[item].item.function_name() else { continue };
            let qualifier = declared.path.qualifiers.last().map(|segment| segment.name);
            let is_ours =
                owner.map_or(self.items[item].item.has("__device__"), |owner| qualifier == Some(owner));
            match (self.items[item].item.template, class) {
                _ if !is_ours || self.functions[id].source.is_some() => {}
                (Some(_), Some(class)) => self.define_member_of_instance(id, class, item),
                // An unmarked definition may belong to a host overload, which is none of our business.
                _ => _ = self.define_out_of_line(item),
            }
        }
    }

    fn define_out_of_line(&mut self, id: super::ItemId) -> bool {
        let (item, scope) = (self.items[id].item, self.items[id].scope);
        if is_for_device(item) {
            self.resolve_item(id);
            return true;
        }
        let define = |sema: &mut Self| {
            let (specifiers, declarator) = function_parts(sema.parse_head(item)?)?;
            sema.declare_function(specifiers, declarator, Some(item), None)
        };
        self.in_scope(scope, |sema| sema.attempt(define)).is_ok()
    }

    fn function_body(&mut self, id: FunctionId, tokens: Option<Tokens<'a>>) -> Option<&'a Body<'a>> {
        let function = self.program.functions[id];
        self.scopes.table[self.context.scope].prefix =
            self.text(format!("{}{}::", function.prefix, function.name));
        self.context.frame = Some(Frame::new(id));
        let mut params = Vec::new();
        if let Some(object) = function.object {
            self.require_complete(object, function.span).then_some(())?;
            params.push(self.add_variable(
                "this",
                self.pointer_to(object),
                Storage::Automatic,
                function.span,
            ));
            self.frame().this = params.first().copied();
        }
        for param in function.params {
            let ty = if self.require_complete(param.ty, param.span) { param.ty } else { Type::ERROR };
            params.push(self.add_variable(param.name, ty, Storage::Automatic, param.span));
            self.bind(param.name, NameKind::Value, Entity::Variable(params[params.len() - 1]));
        }
        if function.result.class().is_some() {
            self.require_complete(function.result, function.span);
        }
        let syntax = match tokens {
            Some(tokens) => {
                let body = self.parse(|grammar, site| grammar.body(tokens, site))?;
                self.parsed.extend((!self.is_builtin(function.span)).then_some(Parsed::Body(tokens, body)));
                body
            }
            None => ast::Body { members: &[], statements: &[], end: function.span },
        };
        let outer_forgiven = std::mem::take(&mut self.forgiven);
        let mut statements = Vec::new();
        if function.role == Role::Constructor {
            self.member_initializers(syntax.members, function.span, &mut statements);
        }
        syntax.statements.iter().for_each(|statement| self.statement(statement, &mut statements));
        self.check_labels();
        self.forgiven = outer_forgiven;
        if self.program.functions[id].result.has_auto() {
            self.program.functions[id].result = Type::VOID;
        }
        Some(self.arena.alloc(Body {
            params: self.slice(&params),
            statements: self.slice(&statements),
            end: syntax.end,
        }))
    }

    /// Fields are initialised in the order of their declaration, whatever the order after the `:`.
    fn member_initializers(
        &mut self,
        written: &[(&ast::Path<'a>, Initializer<'a>)],
        span: Span,
        out: &mut Vec<Stmt<'a>>,
    ) {
        let object = self.this_object(span);
        let Some(class) = object.ty.class() else { return };
        let names = self.field_names(class);
        for &(path, initializer) in written {
            if path.last.name == self.classes[class].name {
                let initial = self.initial(initializer, path.span);
                return out.push(Stmt::Initialize(object, self.initialize(object.ty, initial, path.span)));
            } else if !names.contains(&path.last.name) {
                self.no_member(object.ty, &path.last);
            }
        }
        self.initialize_fields(object, class, written, out);
    }

    fn initialize_fields(
        &mut self,
        object: super::Expr<'a>,
        class: ClassId,
        written: &[(&ast::Path<'a>, Initializer<'a>)],
        out: &mut Vec<Stmt<'a>>,
    ) {
        let names = self.field_names(class);
        let is_union = self.program.classes[class].is_union;
        let has_chosen = is_union && written.iter().any(|(path, _)| names.contains(&path.last.name));
        for (index, field) in self.program.fields(class).iter().enumerate() {
            let place = self.field_place(object, field, field.span);
            if let Some(inner) = field.ty.class().filter(|_| field.name.is_empty()) {
                self.initialize_fields(place, inner, written, out);
                continue;
            }
            let value = match written.iter().find(|(path, _)| path.last.name == field.name) {
                Some(&(path, initializer)) => Some(match self.initial(initializer, path.span) {
                    Initial::Direct([]) => self.value_initialize(field.ty, path.span),
                    initial => self.initialize(field.ty, initial, path.span),
                }),
                None if has_chosen => None,
                None => self
                    .field_default(class, index)
                    .or_else(|| (!is_union).then(|| self.default_initialize(field.ty, object.span))?),
            };
            out.extend(value.map(|value| match place.kind {
                super::ExprKind::BitField(unit, bits) => Stmt::Expr(self.assign_bits(unit, bits, value)),
                _ => Stmt::Initialize(place, value),
            }));
        }
    }
}

pub fn same_params(a: &Function, b: &Function) -> bool {
    a.params.len() == b.params.len() && a.params.iter().zip(b.params).all(|(a, b)| a.ty.kind == b.ty.kind)
}

/// Are the function's parameters and result the instruction's?
fn fits(op: Op, function: &Function) -> bool {
    let register = |ty: Type| ty.scalar().map(|scalar| scalar.register());
    op.signature().is_some_and(|signature| {
        function.object.is_none()
            && function.params.iter().map(|param| register(param.ty)).eq(signature
                .args
                .iter()
                .copied()
                .map(Some))
            && (function.result.is_void()
                || register(function.result).is_some_and(|ty| signature.results[..] == [ty]))
    })
}
