//! Functions: their signatures, and matching declarations with definitions.

pub mod body;
pub mod call;
pub mod closure;
pub mod launch;
pub mod linkage;
pub mod overload;
pub mod pointer;
pub mod printf;

use super::Sema;
use super::declaration::declared_name;
use super::declarator::{has_type, qualifiers};
use std::ops::Range;

use super::names::Entity;

use super::template::{Arg, Instance};
use super::tree::Visibility;
use super::tree::{Function, FunctionId, Parameter, Role, Storage, VariableId};
use super::types::{Kind, Type};
use crate::diagnostic::Diagnostic;
use crate::ir::Op;
use crate::source::Span;
use crate::syntax::ast::{
    self, Attribute, CONSTRUCTOR, DESTRUCTOR, Derived, InitDeclarator, Initializer, Specifiers,
};
use crate::syntax::index::Item;

use crate::syntax::scopes::{NameKind, ScopeId};
use crate::syntax::token::Tokens;

/// The most bytes of arguments that a launch can carry.
const MAX_KERNEL_ARGUMENTS: u64 = 32764;

/// The name of each parameter pack, and which of the parameters it became.
type Packs<'a> = Vec<(&'a str, Range<usize>)>;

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
    pub needed_at: Option<Span>,
    pub is_started: bool,
    pub packs: Packs<'a>,
    /// For a method marked `&` or `&&`, whether it is for rvalues.
    pub for_rvalues: Option<bool>,
    pub is_pure: bool,
    pub is_final: bool,
    /// The base's constructor that this one forwards to.
    pub inherited: Option<FunctionId>,
    /// The constant whose address is the function's.
    pub descriptor: Option<VariableId>,
}

impl<'a> Sema<'a> {
    /// Declares a function, or adds to an earlier declaration of it. `None` if its signature is wrong.
    pub fn declare_function(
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
        if !self.spend_on_overloads(
            self.declared.get(&(home, name)).map_or(0, |all| all.len()),
            8,
            function.span,
        ) {
            return None;
        }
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
    pub fn signature(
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
        let (params, packs, trailing) = self.parameters(signature);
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
        let is_static = specifiers.has("static")
            || (declarator.name.is_qualified() && self.is_static_member(home, name))
            || name.starts_with("operatornew")
            || name.starts_with("operatordelete");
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
                (Some(class), _) if name == DESTRUCTOR => self.text(format!("~{}", self.classes[class].name)),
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
            min_blocks: None,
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
            defaults: (0..params.len())
                .map(|index| Some((written_at(signature, &packs, index)?.default?, self.context.scope)))
                .collect(),
            packs,
            for_rvalues: ["&", "&&"].iter().position(|mark| signature.qualifiers.has(mark)).map(|at| at == 1),
            is_pure: matches!(declarator.initializer, Some(Initializer::Equals(_))),
            is_final: signature.qualifiers.has("final"),
            is_constexpr: specifiers.has("constexpr"),
            is_explicit: specifiers.has("explicit"),
            is_defaulted: matches!(declarator.initializer, Some(Initializer::Defaulted)),
            is_deleted: matches!(declarator.initializer, Some(Initializer::Deleted)),
            ..FunctionInfo::default()
        };
        Some((function, info))
    }

    /// Adds a function that the compiler writes.
    pub fn add_function(&mut self, function: Function<'a>, info: FunctionInfo<'a>) -> FunctionId {
        self.functions.push(FunctionInfo { defaults: vec![None; function.params.len()], ..info });
        self.program.functions.push(function)
    }

    /// `static` is written in the class only, not on the definition outside it.
    fn is_static_member(&self, class: ScopeId, name: &str) -> bool {
        self.items_named(class, name).iter().any(|&id| self.items[id].item.has("static"))
    }

    /// The parameters with their packs expanded, where those are, and the type after `->`.
    pub fn parameters(
        &mut self,
        syntax: &ast::Signature<'a>,
    ) -> (Vec<Parameter<'a>>, Packs<'a>, Option<Type<'a>>) {
        self.in_new_scope(|sema| {
            let (mut params, mut packs) = (Vec::new(), Vec::new());
            for ast::Parameter { ty, .. } in syntax.params {
                let (start, name) = (params.len(), ty.declarator.name.map_or("", |path| path.last.name));
                match ty.declarator.is_pack {
                    true => params.extend(sema.expand(ty.span, |sema| sema.parameter(ty))),
                    false => params.push(sema.parameter(ty)),
                }
                packs.extend(ty.declarator.is_pack.then_some((name, start..params.len())));
                // The name is for the `decltype`s after it.
                if !name.is_empty() {
                    let declare = |param: &Parameter<'a>| {
                        Entity::Variable(sema.add_variable(name, param.ty, Storage::Automatic, param.span))
                    };
                    let variables: Vec<Entity> = params[start..].iter().map(declare).collect();
                    sema.check_fresh(name, ty.declarator.name.map_or(ty.span, |path| path.span));
                    sema.bind(
                        name,
                        NameKind::Value,
                        if ty.declarator.is_pack {
                            Entity::Pack(sema.slice(&variables))
                        } else {
                            variables[0]
                        },
                    );
                }
            }
            (params, packs, syntax.result.map(|result| sema.placeholder_or_type(result)))
        })
    }

    fn parameter(&mut self, syntax: &ast::TypeName<'a>) -> Parameter<'a> {
        let (name, span) =
            syntax.declarator.name.map_or(("", syntax.span), |path| (path.last.name, path.span));
        // C++ gives a floating literal to its `operator""` as a `long double`, which nothing else here may use.
        let is_literal = self
            .context
            .item
            .and_then(|id| self.items[id].item.function_name())
            .is_some_and(|it| it.path.last.name.starts_with("operator\""));
        let base = if is_literal && syntax.specifiers.has("double") {
            Type::of(super::types::Number::Double)
        } else {
            self.base_type(syntax.specifiers)
        };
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
            Kind::Array(..) | Kind::Function(_) => self.decayed(ty),
            _ => ty,
        };
        let outermost = match syntax.declarator.derived {
            [] => Some(syntax.specifiers),
            [.., Derived::Pointer(qualifiers)] => Some(*qualifiers),
            _ => None,
        };
        let is_restrict = ty.pointee().is_some() && outermost.is_some_and(|it| it.has("__restrict__"));
        Parameter { name, ty, is_restrict, span }
    }

    fn apply_attribute(&mut self, function: &mut Function<'a>, attribute: &Attribute<'a>) {
        match (attribute.name, attribute.args) {
            ("launch_bounds", [threads, rest @ ..]) => {
                function.min_blocks = rest.first().map(|blocks| self.defer_hint(blocks));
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
            if matches!(param.ty.kind, Kind::MemberPointer(..)) {
                self.refuse(param.span, "pointers to members as a kernel's parameters");
            } else if self.require_complete(param.ty, param.span) {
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
            let are_rivals = info.instance.is_some()
                && (info.source.is_some() == self.functions[id].source.is_some() || old.result != new.result);
            let is_same = same_params(old, new)
                && (old.name, old.template_args, old.object) == (new.name, new.template_args, new.object)
                && self.functions[id].for_rvalues == info.for_rvalues
                && old.is_variadic == new.is_variadic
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
        known.is_defaulted |= info.is_defaulted;
        if info.source.is_some() {
            (known.source, known.packs) = (info.source, info.packs);
            self.program.functions[id] = new;
        }
        self.program.functions[id].max_threads = old.max_threads.or(new.max_threads);
        self.program.functions[id].min_blocks = old.min_blocks.or(new.min_blocks);
        self.program.functions[id].visibility = old.visibility.min(new.visibility);
        true
    }
}

/// The parameter that is written for the one at `index`, unless that comes from a pack.
fn written_at<'a>(
    signature: &ast::Signature<'a>,
    packs: &[(&str, Range<usize>)],
    index: usize,
) -> Option<&'a ast::Parameter<'a>> {
    let before = packs.iter().filter(|(_, range)| range.end <= index);
    let (count, elements) =
        before.fold((0, 0), |(count, elements), (_, range)| (count + 1, elements + range.len()));
    signature
        .params
        .get(index + count - elements)
        .filter(|_| packs.iter().all(|(_, range)| !range.contains(&index)))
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
