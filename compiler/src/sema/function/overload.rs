//! Overload resolution.
//!
//! Each argument's conversion to each candidate gets a [`Rank`]. The winner is at least as good as every other
//! candidate on every argument, and better on one. Ties go to a plain function over a template, then to the
//! more specialised template, then to the user's function over one of ours.

use std::cmp::{Ordering, Reverse};

use smallvec::SmallVec;

use crate::diagnostic::Diagnostic;
use crate::sema::Sema;
use crate::sema::expression::convert::{Level, Rank};
use crate::sema::names::Entity;
use crate::sema::template::Arg;
use crate::sema::tree::{Category, ClassId, Expr, FunctionId, Role};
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
                let named = self.with_category(object, Category::Lvalue);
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

    fn count_bases(&self, class: ClassId) -> usize {
        self.classes[class].bases.iter().map(|&base| 1 + self.count_bases(base)).sum()
    }

    pub fn takes_count(&self, id: FunctionId, count: usize) -> bool {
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
            let depth = function.object.and_then(Type::class).map(|class| Reverse(self.count_bases(class)));
            (weight, depth, self.is_builtin(function.span))
        };
        !orders().any(Ordering::is_gt) && (orders().any(Ordering::is_lt) || tie_break(a) < tie_break(b))
    }
}
