//! Expressions: the dispatch on syntax, and what a name means as a value.

mod allocate;
mod cast;
mod conversion_function;
pub mod convert;
pub mod initialize;
mod initializer_list;
mod list;
mod literal;
mod member;
mod operator;
mod traits;

use super::Sema;
use super::names::Entity;
use super::template::Arg;
use super::tree::{Expr, ExprKind, Node};
use super::types::{Kind, Number, Qualifiers, Type};
use crate::ir::{Axis, Op, Special};
use crate::source::Span;
use crate::syntax::ast::{self, Argument, ExprKind as Syntax, Path};
use crate::syntax::scopes::{ANYWHERE, Scopes};
use crate::syntax::token::{Tokens, too_deep};
use crate::syntax::with_stack;

/// `a + b + c` is flat to the parser, but a level of the tree for each operator, and every later stage recurses on it.
const MAX_OPEN_EXPRESSIONS: usize = 30_000;

impl<'a> Sema<'a> {
    pub fn expression(&mut self, syntax: &ast::Expr<'a>) -> Expr<'a> {
        if !self.spend(0, syntax.span) {
            return self.poison(syntax.span);
        } else if self.open_expressions == MAX_OPEN_EXPRESSIONS {
            return self.reject(too_deep(syntax.span));
        }
        self.open_expressions += 1;
        let value = self.expression_by_kind(syntax);
        self.open_expressions -= 1;
        value
    }

    fn expression_by_kind(&mut self, syntax: &ast::Expr<'a>) -> Expr<'a> {
        let span = syntax.span;
        with_stack(|| match syntax.kind {
            Syntax::Literal(token) => self.literal(token),
            Syntax::Str(tokens) => self.string(tokens, span),
            Syntax::This => {
                let object = self.this_object(span);
                self.address_of(object, span)
            }
            Syntax::Name(path) => self.name(path),
            Syntax::Parenthesized(inner) => self.expression(inner),
            Syntax::Prefix("&", ast::Expr { kind: Syntax::Name(path), .. })
                if !path.qualifiers.is_empty()
                    && let Some(address) = self.member_address(path, span) =>
            {
                address
            }
            Syntax::Prefix(op, operand) => {
                let operand = self.expression(operand);
                self.prefix(op, operand, span)
            }
            Syntax::Postfix(op, operand) => {
                let operand = self.expression(operand);
                self.postfix(op, operand, span)
            }
            Syntax::Binary(op @ (".*" | "->*"), left, right) => {
                let (left, right) = (self.expression(left), self.expression(right));
                self.apply_member_pointer(op, left, right, None, span)
            }
            Syntax::Binary(op, left, right) => {
                let (left, right) = (self.expression(left), self.expression(right));
                self.binary(op, left, right, span)
            }
            Syntax::Assign(op, place, value) => {
                let (place, value) = (self.expression(place), self.expression(value));
                self.assignment(op, place, value, span)
            }
            Syntax::Conditional(test, then, otherwise) => {
                let (test, then, otherwise) =
                    (self.condition(test), self.expression(then), self.expression(otherwise));
                self.conditional(test, then, otherwise, span)
            }
            Syntax::Index(array, index) => {
                let (array, index) = (self.expression(array), self.expression(index));
                self.subscript(array, index, span)
            }
            Syntax::Call(callee, args) => self.call(callee, args, span),
            Syntax::Member { object, arrow, name } => {
                let object = self.member_object(object, arrow, name);
                self.member(object, &name.last, span)
            }
            Syntax::Cast { keyword, ty, operand } => {
                let (ty, operand) = (self.type_name(ty), self.expression(operand));
                self.cast(keyword, ty, operand, span)
            }
            Syntax::Construct(ty, initializer) => {
                let (ty, initial) = (self.placeholder_or_type(ty), self.initial(initializer, span));
                self.construct(ty, initial, span)
            }
            Syntax::Expansion(_) => self.error("syntax", span, "`...` cannot be used here"),
            Syntax::Fold(left, op, right) => self.fold(left, op, right, span),
            Syntax::PackSize(name) => self.pack_size(name, span),
            Syntax::Lambda(lambda) => self.lambda(lambda),
            Syntax::New(new) => self.new_expression(new, span),
            Syntax::Delete { is_global, is_array, pointer } => {
                let pointer = self.expression(pointer);
                self.delete_expression(is_global, is_array, pointer, span)
            }
            Syntax::Launch { kernel, config, args } => self.launch(kernel, config, args, span),
            Syntax::Statements(statements) => self.statement_expression(statements, span),
            Syntax::Measure(op, operand) => self.measure(op, operand, span),
            Syntax::List(items) => {
                let items = self.expressions(items);
                self.prvalue(ExprKind::List(items), Type::VOID, span)
            }
            Syntax::Designated(name, value) => {
                let value = self.expression(value);
                self.prvalue(ExprKind::Designated(name.text, value), Type::VOID, span)
            }
        })
    }

    pub fn expressions(&mut self, syntax: &[ast::Expr<'a>]) -> &'a [Expr<'a>] {
        let mut values = Vec::new();
        for expr in syntax {
            match expr.kind {
                Syntax::Expansion(pattern) => {
                    values.extend(self.expand(expr.span, |sema| sema.expression(pattern)))
                }
                _ => values.push(self.expression(expr)),
            }
        }
        self.slice(&values)
    }

    /// Parses and checks an expression.
    pub fn value_from(&mut self, tokens: Tokens<'a>, span: Span) -> Expr<'a> {
        match Some(tokens).filter(|tokens| !tokens.is_empty()).map(|tokens| self.argument(tokens)) {
            Some(Arg::Value(value)) => value,
            _ => self.error("not-a-value", span, "a value is needed here"),
        }
    }

    pub fn condition(&mut self, syntax: &ast::Expr<'a>) -> Expr<'a> {
        let value = self.expression(syntax);
        self.truth(value)
    }

    pub fn name(&mut self, path: &Path<'a>) -> Expr<'a> {
        if let ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(frame)) =
            (path.last.name, &self.context.frame)
        {
            let text = match path.last.name {
                "__PRETTY_FUNCTION__" => self.program.signature(frame.function),
                _ => self.program.functions[frame.function].name.to_owned(),
            };
            return self.string_object(text.into_bytes(), path.span);
        }
        let entity = self.lookup_one(path);
        self.use_entity(entity, path)
    }

    pub fn use_entity(&mut self, entity: Entity<'a>, path: &Path<'a>) -> Expr<'a> {
        let (name, span) = (path.last.name, path.span);
        match entity {
            Entity::Error | Entity::Pack(_) | Entity::Type(Type { kind: Kind::Error, .. }) => {
                self.poison(span)
            }
            Entity::Variable(id) => self.use_variable(id, span),
            Entity::Constant(value) => self.arena.alloc(Node { span, ..*value }),
            Entity::Field(class) => self.implicit_field(class, &path.last, span),
            Entity::HostVariable(declared) => self.host_variable(name, declared, span),
            Entity::WarpSize => self.op(Op::Special(Special::WarpSize), &[], Type::INT, span),
            Entity::Coordinates(register, type_name) => self.coordinates(register, type_name, span),
            Entity::Capture(class, index) => self.captured(class, index, span),
            Entity::Template(id) if !self.templates[id].is_function => self.error(
                "template-arguments",
                span,
                format!("`{name}` is a template, so it needs arguments between `<` and `>`"),
            ),
            Entity::Function(_) | Entity::Template(_) | Entity::HostFunction(_) => self.function_value(path),
            Entity::Type(_) => {
                self.error("not-a-value", span, format!("`{name}` is a type, but a value is needed here"))
            }
            Entity::Namespace(_) => self.error(
                "not-a-value",
                span,
                format!("`{name}` is a namespace, but a value is needed here"),
            ),
        }
    }

    /// `threadIdx` and its kin are structs made from three special registers.
    fn coordinates(&mut self, register: fn(Axis) -> Special, type_name: &str, span: Span) -> Expr<'a> {
        let Some(&Entity::Type(ty)) = self.members(Scopes::GLOBAL, type_name, ANYWHERE).first() else {
            return self.error("unknown-name", span, format!("the built-in type `{type_name}` is missing"));
        };
        self.require_complete(ty, span);
        let read = |axis| self.op(Op::Special(register(axis)), &[], Type::of(Number::UInt), span);
        let parts = self.slice(&[(0, read(Axis::X)), (4, read(Axis::Y)), (8, read(Axis::Z))]);
        self.prvalue(ExprKind::Aggregate { is_zeroed: false, parts }, ty.with(Qualifiers::CONST), span)
    }

    /// `sizeof` and `alignof`.
    fn measure(&mut self, op: &str, operand: Argument<'a>, span: Span) -> Expr<'a> {
        let (ty, declared_align) = match self.unevaluated(|sema| sema.type_or_value(operand)) {
            Arg::Type(ty) => (ty.without_reference(), 1),
            Arg::Value(&Node { kind: ExprKind::Variable(id), ty, .. }) => {
                (ty, self.program.variables[id].align)
            }
            Arg::Value(value) => (value.ty, 1),
            Arg::Template(_) => (self.error("not-a-type", span, "a template has no size").ty, 1),
        };
        if !self.require_complete(ty, span) {
            return self.poison(span);
        }
        let bytes = if op == "sizeof" {
            self.program.size_of(ty)
        } else {
            self.program.align_of(ty).max(declared_align).into()
        };
        self.integer(bytes.into(), Number::ULong, span)
    }

    /// Words for an expression in a message.
    pub fn describe(&self, value: Expr<'a>) -> String {
        match value.kind {
            ExprKind::List(_) | ExprKind::Designated(..) => "a braced list".to_owned(),
            ExprKind::Overloads(_) => "an overloaded function".to_owned(),
            _ => format!(
                "`{}`",
                self.spell(if value.ty.scalar().is_some() { value.ty.unqualified() } else { value.ty })
            ),
        }
    }
}
