//! Explaining a call for which [overload resolution](super::overload) found no winner.

use super::overload::{Call, Failure};
use crate::diagnostic::Diagnostic;
use crate::sema::Sema;
use crate::sema::names::Entity;
use crate::sema::tree::{Expr, FunctionId, Role};
use crate::sema::types::Type;
use crate::source::Span;

impl<'a> Sema<'a> {
    pub fn report_overloads(
        &mut self,
        failure: Failure,
        overloads: &[Entity<'a>],
        call: Call<'_, 'a>,
    ) -> Expr<'a> {
        let Call { name, span, .. } = call;
        if overloads.iter().any(|entity| matches!(entity, Entity::Error)) {
            return self.poison(span);
        }
        let types: Vec<String> = call.args.iter().map(|arg| self.describe(arg).replace('`', "")).collect();
        let types = types.join(", ");
        let mut functions: Vec<FunctionId> =
            overloads.iter().filter_map(|entity| entity.function()).collect();
        functions.dedup();
        let host = overloads
            .iter()
            .find_map(|entity| if let Entity::HostFunction(span) = entity { Some(*span) } else { None });
        let error = match (failure, host, &functions[..]) {
            (Failure::Ambiguous(a, b), ..) => {
                let [a, b] = [a, b].map(|id| self.program.signature(id));
                let message = format!("the call `{name}({types})` fits both `{a}` and `{b}` equally well");
                Diagnostic::error("ambiguous-call", span, message).with_help(
                    "cast an argument so that one fits best; `1.0f` is a `float`, `1.0` a `double`",
                )
            }
            (_, Some(declared), _) => host_function(name, declared, span),
            (Failure::NoneFits(Some(reason)), _, [])
                if matches!(reason.code, "unsupported" | "too-deep") || reason.span == span =>
            {
                *reason
            }
            (Failure::NoneFits(None), _, &[only]) => self.explain_only(only, call),
            (Failure::NoneFits(reason), ..) => {
                let mut error = Diagnostic::error(
                    "no-overload",
                    span,
                    format!("no version of `{name}` takes `({types})`"),
                );
                error.related.extend(
                    reason
                        .filter(|reason| !self.is_builtin(reason.span))
                        .map(|reason| (reason.span, reason.message)),
                );
                let listed: Vec<String> =
                    functions.iter().take(8).map(|&id| format!("`{}`", self.program.signature(id))).collect();
                let hint = functions.iter().find_map(|&id| {
                    let (_, arg, ty) = self.first_misfit(id, call)?;
                    // Among many versions, one that wants a pointer to something else says nothing useful.
                    let given = self.decayed(arg.ty);
                    let is_near =
                        ty.pointee().is_none_or(|to| to.kind == given.pointee().unwrap_or(given).kind);
                    self.conversion_help(arg, ty).filter(|_| is_near)
                });
                error.label = hint.map(str::to_owned);
                Diagnostic {
                    help: (!listed.is_empty()).then(|| format!("there are {}", listed.join(", "))),
                    ..error
                }
            }
        };
        self.reject(error)
    }

    /// With one candidate, we can say exactly what is wrong.
    fn explain_only(&mut self, id: FunctionId, call: Call<'_, 'a>) -> Diagnostic {
        let function = self.program.functions[id];
        let (name, (object, args)) = (function.name, call.split(function.object.is_some()));
        let mut error = if !self.takes_count(id, args.len()) {
            let plural = if function.params.len() == 1 { "" } else { "s" };
            let message = format!(
                "`{name}` takes {} argument{plural}, but this call has {}",
                function.params.len(),
                args.len()
            );
            Diagnostic::error("argument-count", call.span, message)
                .with_help(format!("it is `{}`", self.program.signature(id)))
        } else if let Some((index, arg, ty)) = self.first_misfit(id, call) {
            let message = format!(
                "argument {} of `{name}` must be `{}`, but this is {}",
                index + 1,
                self.spell(ty),
                self.describe(arg)
            );
            Diagnostic {
                help: self.conversion_help(arg, ty).map(str::to_owned),
                ..Diagnostic::error("type-mismatch", arg.span, message)
            }
        } else {
            let problem = match object {
                _ if call.template_args.is_some() => "is not a template",
                _ if function.role == Role::Constructor => {
                    "has no constructor that may make this conversion implicitly"
                }
                Some(_) => "is not a `const` method, so it cannot be called on a `const` object",
                None => "is a method, so it needs an object",
            };
            Diagnostic::error("no-overload", call.span, format!("`{name}` {problem}"))
        };
        error
            .related
            .extend(self.declared_at(Entity::Function(id)).map(|span| (span, "declared here".to_owned())));
        error
    }

    fn first_misfit(&mut self, id: FunctionId, call: Call<'_, 'a>) -> Option<(usize, Expr<'a>, Type<'a>)> {
        let function = self.program.functions[id];
        let pairs = call.split(function.object.is_some()).1.iter().zip(function.params).enumerate();
        let mut pairs = pairs.map(|(index, (&arg, param))| (index, arg, param.ty.unqualified()));
        pairs.find(|&(_, arg, ty)| self.rank(arg, ty, true).is_none())
    }
}

pub fn host_function(name: &str, declared: Span, call: Span) -> Diagnostic {
    Diagnostic::error(
        "host-function",
        call,
        format!("`{name}` is a host function, so device code cannot call it"),
    )
    .with_related(declared, "it is declared without `__device__`")
    .with_help("write `__device__` before it, or `__host__ __device__` to call it from both sides")
}
