//! Overload resolution.
//!
//! Each argument's conversion to each candidate gets a [`Rank`]. The winner is at least as good as every other
//! candidate on every argument, and better on one. Ties go to a plain function over a template, then to the
//! more specialised template, then to the user's function over one of ours.

use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::diagnostic::Diagnostic;
use crate::sema::Sema;
use crate::sema::expression::convert::{Level, Rank};
use crate::sema::names::Entity;
use crate::sema::template::Arg;
use crate::sema::tree::{Expr, FunctionId, Node, Role};
use crate::sema::types::Type;
use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Call<'c, 'a> {
    pub name: &'c str,
    pub form: Form<'a>,
    pub args: &'c [Expr<'a>],
    /// What is between `<` and `>`, if they are written.
    pub template_args: Option<&'c [Arg<'a>]>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum Form<'a> {
    /// `f(a)`, or `object.f(a)`.
    Plain(Option<Expr<'a>>),
    /// The first argument is the object if the candidate is a method.
    Operator,
    /// A constructor that makes an implicit conversion, so it may be neither `explicit` nor need another one.
    Converting,
}

pub enum Failure {
    /// With why the last template was ruled out.
    NoneFits(Option<Box<Diagnostic>>),
    Ambiguous(FunctionId, FunctionId),
}

struct Candidate {
    function: FunctionId,
    ranks: SmallVec<[Rank; 4]>,
}

impl<'c, 'a> Call<'c, 'a> {
    pub fn new(name: &'c str, form: Form<'a>, args: &'c [Expr<'a>], span: Span) -> Self {
        Self { name, form, args, template_args: None, span }
    }

    /// The object and the arguments, for a candidate that is or is not a method.
    pub fn split(&self, is_method: bool) -> (Option<Expr<'a>>, &'c [Expr<'a>]) {
        match self.form {
            Form::Plain(object) => (object, self.args),
            Form::Operator if is_method => (Some(self.args[0]), &self.args[1..]),
            Form::Operator | Form::Converting => (None, self.args),
        }
    }
}

impl<'a> Sema<'a> {
    pub fn resolve(&mut self, overloads: &[Entity<'a>], call: Call<'_, 'a>) -> Result<FunctionId, Failure> {
        if !self.spend_on_overloads(overloads.len(), 1, call.span) {
            return Err(Failure::NoneFits(None));
        }
        let mut viable: Vec<Candidate> = Vec::new();
        let mut ruled_out = None;
        for &entity in overloads {
            let function = match entity {
                Entity::Function(function) if call.template_args.is_none() => Some(function),
                Entity::Template(id) if self.templates[id].is_function => {
                    let (_, args) = call.split(self.class_of_scope.contains_key(&self.templates[id].scope));
                    let deduced = self.attempt(|sema| {
                        sema.deduce_call(id, call.template_args.unwrap_or_default(), args, call.span)
                    });
                    deduced.map_err(|reason| ruled_out = Some(reason)).ok().flatten()
                }
                _ => None,
            };
            if let Some(function) =
                function.filter(|&function| viable.iter().all(|other| other.function != function))
            {
                viable.extend(self.ranks(function, call).map(|ranks| Candidate { function, ranks }));
            }
        }
        let best = viable.iter().reduce(|best, next| if self.beats(next, best) { next } else { best });
        let best = best.ok_or(Failure::NoneFits(ruled_out))?;
        match viable.iter().find(|other| other.function != best.function && !self.beats(best, other)) {
            Some(rival) => Err(Failure::Ambiguous(best.function, rival.function)),
            None => Ok(best.function),
        }
    }

    /// How well the object and each argument fit; `None` if one does not.
    fn ranks(&mut self, id: FunctionId, call: Call<'_, 'a>) -> Option<SmallVec<[Rank; 4]>> {
        let function = self.program.functions[id];
        let (object, args) = call.split(function.object.is_some());
        let allow_user = !matches!(call.form, Form::Converting);
        if !self.takes_count(id, args.len()) || (!allow_user && self.functions[id].is_explicit) {
            return None;
        }
        let mut ranks = SmallVec::new();
        match (object, function.object) {
            (Some(object), Some(ty)) if let Some(is_rvalue) = self.functions[id].for_rvalues => {
                ranks.push(self.rank(
                    object,
                    self.reference_to(Type { cv: ty.cv, ..object.ty }, is_rvalue),
                    false,
                )?);
            }
            (Some(object), Some(ty)) => {
                // Whichever base a method comes from, it counts as the object's own.
                (object.ty.kind == ty.kind || self.base_distance(object.ty, ty).is_some()).then_some(())?;
                let ty = Type { cv: ty.cv, ..object.ty };
                // A method may be called on a temporary, so rank the object as if it had a name.
                let named = self.arena.alloc(Node { category: crate::sema::Category::Lvalue, ..*object });
                ranks.push(self.rank(named, self.reference_to(ty, false), false)?);
            }
            (Some(_), None) => ranks.push(Rank::new(Level::Exact)),
            (None, Some(_)) if function.role != Role::Constructor => return None,
            (None, _) => {}
        }
        for (index, arg) in args.iter().enumerate() {
            ranks.push(match function.params.get(index) {
                Some(param) => self.rank(arg, param.ty.unqualified(), allow_user)?,
                None => Rank::new(Level::Ellipsis),
            });
        }
        Some(ranks)
    }

    fn count_bases(&self, class: crate::sema::ClassId) -> usize {
        self.classes[class].bases.iter().map(|&base| 1 + self.count_bases(base)).sum()
    }

    fn takes_count(&self, id: FunctionId, count: usize) -> bool {
        match self.functions[id].defaults.get(count..) {
            Some(missing) => missing.iter().all(Option::is_some),
            None => self.program.functions[id].is_variadic,
        }
    }

    fn beats(&self, a: &Candidate, b: &Candidate) -> bool {
        let orders = || a.ranks.iter().zip(&b.ranks).map(|(a, b)| a.compare(*b));
        let tie_break = |candidate: &Candidate| {
            let weight =
                self.functions[candidate.function].instance.map(|instance| self.weight(instance.args));
            let function = &self.program.functions[candidate.function];
            // A class's own member hides the one that it brings in from a base.
            let depth =
                function.object.and_then(Type::class).map(|class| std::cmp::Reverse(self.count_bases(class)));
            (weight, depth, self.is_builtin(function.span))
        };
        !orders().any(Ordering::is_gt) && (orders().any(Ordering::is_lt) || tie_break(a) < tie_break(b))
    }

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
        let mut functions: Vec<FunctionId> = overloads
            .iter()
            .filter_map(|entity| if let Entity::Function(id) = entity { Some(*id) } else { None })
            .collect();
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
            .extend(self.span_of(Entity::Function(id)).map(|span| (span, "declared here".to_owned())));
        error
    }

    fn first_misfit(
        &mut self,
        id: FunctionId,
        call: Call<'_, 'a>,
    ) -> Option<(usize, Expr<'a>, crate::sema::Type<'a>)> {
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
