//! Choosing among a class's `operator T` functions.

use super::convert::Level;
use crate::sema::Sema;
use crate::sema::names::Entity;
use crate::sema::tree::{Expr, ExprKind, FunctionId};
use crate::sema::types::{Kind, Type};
use crate::source::Span;
use crate::syntax::ast::CONVERSION;

impl<'a> Sema<'a> {
    /// The one `operator T` that takes `value` closest to `to`.
    pub fn conversion_function(
        &mut self,
        value: Expr<'a>,
        to: Type<'a>,
        allow_explicit: bool,
    ) -> Option<(FunctionId, Level)> {
        let mut candidates = Vec::new();
        for id in self.conversion_functions(value, Some(to), allow_explicit) {
            let function = self.program.functions[id];
            let result = self.prvalue(ExprKind::Error, function.result.without_reference(), value.span);
            let level = self
                .standard_conversion(result, to)
                .filter(|&level| level == Level::Exact || !self.functions[id].is_explicit);
            let constness = function.object.map(|object| object.cv.count());
            let is_template = self.functions[id].instance.is_some();
            candidates.extend(level.map(|level| ((constness, level, is_template), id)));
        }
        candidates.sort();
        match candidates[..] {
            [(best, _), (next, _), ..] if best == next => None,
            _ => candidates.first().map(|&((_, level, _), id)| (id, level)),
        }
    }

    /// Calls an `operator T` on `value`, and converts what it gives the rest of the way.
    pub fn convert_by(
        &mut self,
        function: FunctionId,
        value: Expr<'a>,
        to: Type<'a>,
        span: Span,
    ) -> Expr<'a> {
        let result = self.finish_call(function, Some(value), &[], span);
        self.convert(result, to)
    }

    /// The operand of a built-in operator: a value, by way of a class's only conversion to a scalar if need be.
    pub fn operand(&mut self, value: Expr<'a>) -> Expr<'a> {
        let mut functions = self.conversion_functions(value, None, false);
        let result = |id: FunctionId| self.program.functions[id].result.without_reference();
        functions.retain(|&id| result(id).scalar().is_some());
        // A conversion that need not make the object `const` is better than one that does.
        let constness = |id: FunctionId| self.program.functions[id].object.map(|object| object.cv.count());
        let least = functions.iter().map(|&id| constness(id)).min();
        functions.retain(|&id| Some(constness(id)) == least);
        match functions[..] {
            [only] => {
                let converted = self.finish_call(only, Some(value), &[], value.span);
                self.value(converted)
            }
            _ => self.value(value),
        }
    }

    /// `value` as the condition of an `if`, where even an `explicit operator bool` applies.
    pub fn truth(&mut self, value: Expr<'a>) -> Expr<'a> {
        match self.conversion_function(value, Type::BOOL, true) {
            Some((function, _)) => self.convert_by(function, value, Type::BOOL, value.span),
            None if value.ty.kind == Kind::Null => self.convert_scalar(self.value(value), Type::BOOL),
            None => self.convert(value, Type::BOOL),
        }
    }

    /// The `operator T &` that gives an object to which a reference to `target` can bind.
    pub fn conversion_to_reference(&mut self, value: Expr<'a>, target: Type<'a>) -> Option<FunctionId> {
        self.conversion_functions(value, None, false).into_iter().find(|&id| {
            let result = self.program.functions[id].result.referent();
            result.is_some_and(|ty| ty.kind == target.kind && target.cv.includes(ty.cv))
        })
    }

    /// The `operator T`s that can be called on `value`. A template among them aims for `to`.
    fn conversion_functions(
        &mut self,
        value: Expr<'a>,
        to: Option<Type<'a>>,
        allow_explicit: bool,
    ) -> Vec<FunctionId> {
        let mut found: Vec<FunctionId> = Vec::new();
        for class in value.ty.class().map(|class| self.with_bases(class)).unwrap_or_default() {
            let derived = found.len();
            for entity in self.own_members(class, CONVERSION) {
                let function = match (entity, to) {
                    (Entity::Function(id), _) => Some(id),
                    (Entity::Template(id), Some(to)) => {
                        self.attempt(|sema| sema.deduce_conversion(id, to, value.span)).ok().flatten()
                    }
                    _ => None,
                };
                let result = |id: FunctionId| self.program.functions[id].result;
                found.extend(
                    function.filter(|&id| found[..derived].iter().all(|&other| result(other) != result(id))),
                );
            }
        }
        found.retain(|&id| {
            let is_callable =
                self.program.functions[id].object.is_some_and(|object| object.cv.includes(value.ty.cv));
            is_callable && (allow_explicit || !self.functions[id].is_explicit)
        });
        found
    }
}
