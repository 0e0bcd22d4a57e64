//! Functions as values.
//!
//! A function's address is that of its *descriptor*, a constant that stands for it. A call through a pointer is a
//! call to a *dispatcher*, which the linker writes once it knows every function whose address is taken.

use super::FunctionInfo;
use super::misfit::host_function;
use crate::sema::Sema;
use crate::sema::constant::variable_at;
use crate::sema::names::{Entities, Entity};
use crate::sema::template::Arg;
use crate::sema::tree::{
    Expr, ExprKind, Function, FunctionId, Node, Parameter, Role, Storage, Variable, VariableId, Visibility,
};
use crate::sema::types::{Kind, Number, Qualifiers, Signature, Type};
use crate::source::Span;
use crate::syntax::ast::Path;

/// A name that may mean several functions.
#[derive(Clone)]
pub struct Overloads<'a> {
    entities: Entities<'a>,
    given: Option<Vec<Arg<'a>>>,
}

impl<'a> Sema<'a> {
    /// A function's name where it is not called. If it has several meanings, the type that is wanted decides later.
    pub fn function_value(&mut self, path: &Path<'a>) -> Expr<'a> {
        let (mut entities, span) = (self.find(path), path.span);
        let given = path.last.args.map(|written| self.arguments(written));
        if let Some(&Entity::HostFunction(declared)) =
            entities.last().filter(|_| entities.iter().all(|it| matches!(it, Entity::HostFunction(_))))
        {
            return self.reject(host_function(path.last.name, declared, span));
        }
        entities.retain(|entity| matches!(entity, Entity::Function(_) | Entity::Template(_)));
        let overloads = Overloads { entities, given };
        let is_open = overloads.given.is_none()
            && overloads.entities.iter().any(|it| matches!(it, Entity::Template(_)));
        match self.instances(&overloads, &[], span)[..] {
            [only] if !is_open => self.function_place(only, span),
            _ => {
                let id = self.overloads.push(overloads);
                self.prvalue(ExprKind::Overloads(id), Type::VOID, span)
            }
        }
    }

    /// The functions in the set, with each template's instance for `args`.
    fn instances(&mut self, overloads: &Overloads<'a>, args: &[Expr<'a>], span: Span) -> Vec<FunctionId> {
        let given = overloads.given.as_deref();
        let mut found: Vec<FunctionId> = overloads
            .entities
            .iter()
            .filter_map(|&entity| match entity {
                Entity::Function(id) => given.is_none().then_some(id),
                Entity::Template(id) if self.templates[id].is_function => {
                    self.attempt(|sema| sema.deduce_call(id, given.unwrap_or_default(), args, span)).ok()?
                }
                _ => None,
            })
            .collect();
        found.dedup();
        found
    }

    /// The function of type `to` that an overloaded name or a lambda with no captures can become.
    pub fn select_function(&mut self, value: Expr<'a>, to: Type<'a>) -> Option<FunctionId> {
        let wanted = match to.kind {
            Kind::Pointer(target) | Kind::Reference { to: target, .. } | Kind::MemberPointer(_, target) => {
                target.signature()?
            }
            _ => return None,
        };
        let closure = value
            .ty
            .class()
            .filter(|&class| self.classes[class].is_closure && self.program.fields(class).is_empty());
        let overloads = match (value.kind, closure) {
            (ExprKind::Overloads(id), _) => self.overloads[id].clone(),
            (_, Some(class)) => Overloads { entities: self.own_members(class, "operator()"), given: None },
            _ => return None,
        };
        let args: Vec<Expr> = wanted.params.iter().map(|&ty| self.example(ty, value.span)).collect();
        let mut fitting = self.instances(&overloads, &args, value.span);
        fitting.retain(|&id| {
            let own = self.signature_of(id, value.span);
            let is_method = self.program.functions[id].object.is_some() && closure.is_none();
            (own.params, own.result) == (wanted.params, wanted.result)
                && is_method == matches!(to.kind, Kind::MemberPointer(..))
                && (!is_method || own.cv == wanted.cv)
        });
        fitting.into_iter().min_by_key(|&id| {
            (self.functions[id].instance.is_some(), self.is_builtin(self.program.functions[id].span))
        })
    }

    /// The address of the function that [`Self::select_function`] chose for `value`.
    pub fn selected_address(&mut self, mut id: FunctionId, value: Expr<'a>, to: Type<'a>) -> Expr<'a> {
        if value.ty.class().is_some() {
            // The same body once more, without the closure.
            let info = FunctionInfo {
                needed_at: None,
                is_started: false,
                descriptor: None,
                ..self.functions[id].clone()
            };
            id = self.add_function(Function { object: None, body: None, ..self.program.functions[id] }, info);
        }
        let place = self.function_place(id, value.span);
        self.prvalue(ExprKind::AddressOf(place), to, value.span)
    }

    /// `+lambda`
    pub fn lambda_pointer(&mut self, value: Expr<'a>) -> Option<Expr<'a>> {
        let class = value.ty.class().filter(|&class| self.classes[class].is_closure)?;
        let id = self.own_members(class, "operator()").pop()?.function()?;
        let signature = Signature { cv: Qualifiers::NONE, ..*self.signature_of(id, value.span) };
        Some(self.convert(value, self.pointer_to(Type::new(Kind::Function(self.arena.alloc(signature))))))
    }

    fn signature_of(&mut self, id: FunctionId, span: Span) -> &'a Signature<'a> {
        self.deduce_result(id, span);
        let function = self.program.functions[id];
        let params: Vec<Type> = function.params.iter().map(|param| param.ty.unqualified()).collect();
        self.arena.alloc(Signature {
            params: self.slice(&params),
            result: function.result,
            cv: function.object.map_or(Qualifiers::NONE, |it| it.cv),
        })
    }

    /// The function as an lvalue.
    pub fn function_place(&mut self, id: FunctionId, span: Span) -> Expr<'a> {
        let ty = Type::new(Kind::Function(self.signature_of(id, span)));
        let is_method = self.program.functions[id].object.is_some();
        if let Some(object) = self.program.functions[id].object
            && self.require_complete(object, span)
            && self.slot_of(id).is_some()
        {
            return self.refuse(span, "pointers to virtual functions");
        }
        let descriptor = self.descriptor(id, self.pointer_family(ty, is_method), span);
        self.program.variables[descriptor].ty = ty;
        self.variable_place(descriptor, span)
    }

    fn pointer_family(&self, function: Type<'a>, is_method: bool) -> &'a str {
        self.text(format!("{}{}", if is_method { "method " } else { "" }, self.spell(function)))
    }

    /// The function's descriptor, through which calls of the `family` may now reach it.
    pub fn descriptor(&mut self, id: FunctionId, family: &'a str, span: Span) -> VariableId {
        if !self.context.is_unevaluated {
            self.require_body(id, span);
        }
        let descriptor = self.functions[id].descriptor.unwrap_or_else(|| {
            let function = self.program.functions[id];
            self.program.variables.push(Variable {
                name: self.text(format!("&{}", self.program.signature(id))),
                prefix: "",
                ty: Type::of(Number::Char),
                storage: Storage::Literal,
                align: 1,
                owner: None,
                value: Some(&[]),
                is_defined: true,
                visibility: function.visibility.min(Visibility::Inline),
                span: function.span,
            })
        });
        self.functions[id].descriptor = Some(descriptor);
        let (_, families) = self.program.targets.entry(descriptor).or_insert((id, Vec::new()));
        families.extend((!families.contains(&family)).then_some(family));
        descriptor
    }

    /// The function that a pointer is known to point to.
    fn known_target(&mut self, pointer: Expr<'a>) -> Option<FunctionId> {
        let descriptor = match pointer.kind {
            ExprKind::AddressOf(&Node { kind: ExprKind::Variable(id), .. }) => id,
            ExprKind::AddressOf(&Node { kind: ExprKind::Deref(inner), .. }) => {
                return self.known_target(inner);
            }
            ExprKind::Load(&Node { kind: ExprKind::Variable(id), ty, .. }) if ty.cv.is_const => {
                variable_at(self.program.variables[id].value?)?
            }
            _ => return None,
        };
        Some(self.program.targets.get(&descriptor)?.0)
    }

    /// `pointer(args)`, or `(object.*pointer)(args)`.
    pub fn call_pointer(
        &mut self,
        pointer: Expr<'a>,
        signature: &'a Signature<'a>,
        object: Option<Expr<'a>>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        if args.len() != signature.params.len() {
            let message = format!(
                "`{}` takes {} arguments, but this call has {}",
                self.spell(pointer.ty),
                signature.params.len(),
                args.len()
            );
            return self.error("argument-count", span, message);
        } else if let Some(id) = self.known_target(pointer) {
            return self.finish_call(id, object, args, span);
        }
        let mut values = vec![pointer];
        values.extend(object.map(|object| self.address_of(self.materialize(object), span)));
        values.extend(args.iter().zip(signature.params).map(|(arg, &ty)| self.convert(arg, ty)));
        let result = signature.result;
        if values.iter().any(|value| value.is_error())
            || (result.class().is_some() && !self.require_complete(result, span))
        {
            return self.poison(span);
        }
        self.require_destructor(result, span);
        let family = self.pointer_family(Type::new(Kind::Function(signature)), object.is_some());
        let call = self.dispatch(family, result, &values, span);
        if result.referent().is_some() { self.deref(call, span) } else { call }
    }

    /// Calls the function of the `family` whose address is the first of `values`.
    pub fn dispatch(
        &mut self,
        family: &'a str,
        result: Type<'a>,
        values: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        let id = self.dispatchers.get(&(family, result)).copied().unwrap_or_else(|| {
            let params: Vec<Parameter> = values
                .iter()
                .map(|value| Parameter { name: "", ty: value.ty, is_restrict: false, span })
                .collect();
            let function = Function {
                name: family,
                prefix: "call of ",
                template_args: "",
                role: Role::Dispatcher,
                object: None,
                params: self.slice(&params),
                is_variadic: false,
                result,
                max_threads: None,
                min_blocks: None,
                visibility: Visibility::Internal,
                body: None,
                // Reports skip what has no place, and so point at the call.
                span: Span::NOWHERE,
            };
            self.add_function(function, FunctionInfo::default())
        });
        self.dispatchers.insert((family, result), id);
        self.prvalue(ExprKind::Call(id, self.slice(values)), result, span)
    }
}
