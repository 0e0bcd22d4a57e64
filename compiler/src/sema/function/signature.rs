//! Reading a function's declaration: its parameters, its result and its attributes, and the rules for a kernel's.

use std::ops::Range;

use super::{FunctionInfo, Packs, same_params};
use crate::diagnostic::Diagnostic;
use crate::ir::Op;
use crate::sema::Sema;
use crate::sema::declarator::{has_type, qualifiers};
use crate::sema::names::Entity;
use crate::sema::template::Arg;
use crate::sema::tree::{Function, Parameter, Role, Storage, Visibility};
use crate::sema::types::{Kind, Number, Type};
use crate::syntax::ast::{
    self, Attribute, CONSTRUCTOR, DESTRUCTOR, Derived, InitDeclarator, Initializer, Specifiers,
};
use crate::syntax::scopes::{ANYWHERE, NameKind, ScopeId};
use crate::syntax::token::unquoted;

/// The most bytes of arguments that a launch can carry.
const MAX_KERNEL_ARGUMENTS: u64 = 32764;

impl<'a> Sema<'a> {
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
            || (declarator.name.is_qualified()
                && class.is_some()
                && self.is_static_member(home, name, &params))
            || name.starts_with("operatornew")
            || name.starts_with("operatordelete");
        let object = class
            .filter(|_| !is_static)
            .map(|class| Type::of_class(class).with(qualifiers(signature.qualifiers)));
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

    /// `static` is written in the class only, not on the definition outside it. An overload of the same name may
    /// well be an ordinary method.
    fn is_static_member(&mut self, class: ScopeId, name: &str, params: &[Parameter<'a>]) -> bool {
        let items = self.items_named(class, name).into_iter().map(|id| self.items[id].item);
        let statics: Vec<_> = items.filter(|item| item.has("static")).collect();
        // An instance of a static template may have just the parameters of a method.
        if statics.is_empty() || statics.iter().any(|item| item.template.is_some()) {
            return !statics.is_empty();
        }
        !self.members(class, name, ANYWHERE).into_iter().filter_map(Entity::function).any(|id| {
            let declared = &self.program.functions[id];
            declared.object.is_some() && same_params(declared.params, params)
        })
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
                    let is_pack = ty.declarator.is_pack;
                    let entity = if is_pack { Entity::Pack(sema.slice(&variables)) } else { variables[0] };
                    sema.bind(name, NameKind::Value, entity);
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
            Type::of(Number::Double)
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
                let mnemonic = unquoted(strings);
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

/// Are the function's parameters and result the instruction's?
fn fits(op: Op, function: &Function) -> bool {
    let register = |ty: Type| ty.scalar().map(|scalar| scalar.register());
    op.signature().is_some_and(|signature| {
        let params = function.params.iter().map(|param| register(param.ty));
        function.object.is_none()
            && params.eq(signature.args.iter().copied().map(Some))
            && (function.result.is_void()
                || register(function.result).is_some_and(|ty| signature.results[..] == [ty]))
    })
}
