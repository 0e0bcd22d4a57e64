//! Statements.

mod bindings;
mod range;

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::Sema;
use super::declarator::is_name;
use super::suggest::closest;
use super::tree::{
    Category, Expr, ExprKind, Function, FunctionId, Label, Loop, Role, Stmt, Storage, Switch, UnrollHint,
    VariableId,
};
use super::types::{Kind, Number, Type};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{self, StmtKind as Syntax, Test};
use crate::syntax::token::{MAX_NESTING, Tok, too_deep};
use crate::syntax::with_stack;

/// What the checker tracks inside one function's body.
pub struct Frame<'a> {
    pub function: FunctionId,
    pub this: Option<VariableId>,
    /// For each `return` so far, the variable that it gives if that could live where the result goes.
    pub returned: Vec<Option<VariableId>>,
    /// How many loops are around the current statement.
    loops: usize,
    /// The `switch`es around it, innermost last.
    switches: Vec<Cases<'a>>,
    named_labels: IndexMap<&'a str, NamedLabel>,
    label_count: u32,
}

struct Cases<'a> {
    ty: Type<'a>,
    /// By value, with `None` for `default`.
    labels: BTreeMap<Option<i128>, (Label, Span)>,
}

struct NamedLabel {
    label: Label,
    first_mention: Span,
    is_defined: bool,
}

impl<'a> Frame<'a> {
    pub fn new(function: FunctionId) -> Self {
        Self {
            function,
            this: None,
            returned: Vec::new(),
            loops: 0,
            switches: Vec::new(),
            named_labels: IndexMap::new(),
            label_count: 0,
        }
    }

    fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count)
    }

    fn named_label(&mut self, name: &Tok<'a>) -> &mut NamedLabel {
        let label = self.new_label();
        self.named_labels.entry(name.text).or_insert(NamedLabel {
            label,
            first_mention: name.span,
            is_defined: false,
        })
    }
}

impl<'a> Sema<'a> {
    pub fn frame(&mut self) -> &mut Frame<'a> {
        self.context.frame.as_mut().expect("statements occur only in a function's body")
    }

    pub fn statement(&mut self, syntax: &ast::Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        let (span, unroll) = (syntax.span, syntax.hinted.and_then(|keyword| self.unroll_hint(keyword)));
        let statement = with_stack(|| match syntax.kind {
            Syntax::Block(statements) => {
                Some(self.block(|sema, out| statements.iter().for_each(|inner| sema.statement(inner, out))))
            }
            Syntax::Expr(expr) => Some(Stmt::Expr(self.effect(expr))),
            Syntax::Declaration(declaration) => {
                self.declaration(declaration, None, out);
                None
            }
            Syntax::If { is_constexpr, test, then, otherwise } => {
                Some(self.block(|sema, out| sema.if_statement(is_constexpr, test, then, otherwise, out)))
            }
            Syntax::Switch(test, body) => Some(self.block(|sema, out| sema.switch(test, body, out))),
            Syntax::While(test, body) => {
                Some(self.in_new_scope(|sema| sema.test_first_loop(Some(test), None, body, unroll, span)))
            }
            Syntax::For { init, test, step, body } => Some(self.block(|sema, out| {
                sema.statement(init, out);
                out.push(sema.test_first_loop(test, step, body, unroll, span));
            })),
            Syntax::DoWhile(body, test) => {
                let (body, test) = (self.loop_body(body), self.condition(test));
                Some(Stmt::Loop(self.arena.alloc(Loop {
                    setup: &[],
                    test,
                    tests_first: false,
                    body,
                    step: None,
                    unroll,
                })))
            }
            Syntax::RangeFor { element, range, body } => {
                Some(self.block(|sema, out| sema.range_loop(element, range, body, unroll, out)))
            }
            Syntax::Case(value) => self.case(value, span),
            Syntax::Label(name) => Some(self.define_label(name)),
            Syntax::Goto(name) => Some(Stmt::Goto(self.frame().named_label(name).label, span)),
            Syntax::Break if self.frame().loops + self.frame().switches.len() > 0 => Some(Stmt::Break(span)),
            Syntax::Break => self.misplaced_jump(span, "`break` is only allowed in a loop or a `switch`"),
            Syntax::Continue if self.frame().loops > 0 => Some(Stmt::Continue(span)),
            Syntax::Continue => self.misplaced_jump(span, "`continue` is only allowed in a loop"),
            Syntax::Return(value) => Some(self.return_statement(value, span)),
            Syntax::Error(tokens) => {
                self.forgiven.extend(tokens.iter().map(|tok| tok.text));
                None
            }
        });
        out.extend(statement);
    }

    /// An expression whose value is not used.
    fn effect(&mut self, syntax: &ast::Expr<'a>) -> Expr<'a> {
        let value = self.expression(syntax);
        if matches!(value.kind, ExprKind::Overloads(_)) || value.ty.signature().is_some() {
            let error =
                Diagnostic::error("not-a-value", value.span, "this names a function but does not call it");
            return self.reject(error.with_help("to call it, write `(...)` after its name"));
        }
        value
    }

    pub fn block(&mut self, fill: impl FnOnce(&mut Self, &mut Vec<Stmt<'a>>)) -> Stmt<'a> {
        let mut statements = Vec::new();
        self.in_new_scope(|sema| fill(sema, &mut statements));
        match statements[..] {
            [only @ (Stmt::Block(_) | Stmt::If(..) | Stmt::Loop(_) | Stmt::Expr(_))] => only,
            _ => Stmt::Block(self.slice(&statements)),
        }
    }

    fn substatement(&mut self, syntax: &ast::Stmt<'a>) -> Stmt<'a> {
        self.block(|sema, out| sema.statement(syntax, out))
    }

    fn misplaced_jump(&mut self, span: Span, message: &str) -> Option<Stmt<'a>> {
        let help = "to end the thread or the function, use `return`";
        self.report(Diagnostic::error("misplaced", span, message).with_help(help));
        None
    }

    fn if_statement(
        &mut self,
        is_constexpr: bool,
        test: &Test<'a>,
        then: &ast::Stmt<'a>,
        otherwise: Option<&ast::Stmt<'a>>,
        out: &mut Vec<Stmt<'a>>,
    ) {
        test.setup.iter().for_each(|statement| self.statement(statement, out));
        let value = self.condition(test.value);
        if is_constexpr {
            let chosen = self.constant_integer(value, "the condition of `if constexpr`");
            let branch = chosen.and_then(|chosen| if chosen != 0 { Some(then) } else { otherwise });
            return out.extend(branch.map(|branch| self.substatement(branch)));
        }
        let then = self.arena.alloc(self.substatement(then));
        let otherwise = otherwise.map(|branch| &*self.arena.alloc(self.substatement(branch)));
        out.push(Stmt::If(value, then, otherwise));
    }

    fn test_first_loop(
        &mut self,
        test: Option<&Test<'a>>,
        step: Option<&ast::Expr<'a>>,
        body: &ast::Stmt<'a>,
        unroll: Option<UnrollHint>,
        span: Span,
    ) -> Stmt<'a> {
        let mut setup = Vec::new();
        test.iter().flat_map(|test| test.setup).for_each(|statement| self.statement(statement, &mut setup));
        let test = test.map_or(self.integer(1, Number::Bool, span), |test| self.condition(test.value));
        let (step, body) = (step.map(|step| self.expression(step)), self.loop_body(body));
        Stmt::Loop(self.arena.alloc(Loop {
            setup: self.slice(&setup),
            test,
            tests_first: true,
            body,
            step,
            unroll,
        }))
    }

    pub fn loop_body(&mut self, body: &ast::Stmt<'a>) -> Stmt<'a> {
        if self.frame().loops == MAX_NESTING {
            return Stmt::Expr(self.reject(too_deep(body.span)));
        }
        self.frame().loops += 1;
        let body = self.substatement(body);
        self.frame().loops -= 1;
        body
    }

    /// GNU's `({ a; b; })`, which has the value of its last statement.
    pub fn statement_expression(&mut self, statements: &[ast::Stmt<'a>], span: Span) -> Expr<'a> {
        if self.context.frame.is_none() {
            return self.error("misplaced", span, "statements are only allowed in a function");
        }
        self.in_new_scope(|sema| {
            let mut out = Vec::new();
            statements.iter().for_each(|statement| sema.statement(statement, &mut out));
            let ends_in_value = matches!(statements.last(), Some(ast::Stmt { kind: Syntax::Expr(_), .. }));
            match out.split_last() {
                Some((&Stmt::Expr(last), before)) if ends_in_value && !last.ty.is_void() => {
                    let value = sema.convert(last, sema.decayed(last.ty));
                    sema.after(before, value)
                }
                _ => sema.effects(&out, span),
            }
        })
    }

    /// A local object that is returned is about to expire, so it may be moved from, or built in the caller.
    fn returned_value(&mut self, value: Expr<'a>, result: Type<'a>) -> Expr<'a> {
        let local = match value.kind {
            ExprKind::Variable(id)
                if self.program.variables[id].storage == Storage::Automatic && result.class().is_some() =>
            {
                Some(id)
            }
            _ => None,
        };
        let is_costly = local.is_some()
            && !(self.is_trivial(result, ast::CONSTRUCTOR) && self.is_trivial(result, ast::DESTRUCTOR));
        self.frame().returned.push(local.filter(|_| is_costly && value.ty.kind == result.kind));
        let moved = local.and_then(|_| {
            self.attempt(|sema| sema.convert(sema.with_category(value, Category::Xvalue), result)).ok()
        });
        moved.unwrap_or_else(|| self.convert(value, result))
    }

    fn switch(&mut self, test: &Test<'a>, body: &ast::Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        test.setup.iter().for_each(|statement| self.statement(statement, out));
        let value = self.expression(test.value);
        let value = self.operand(value);
        let value = match value.ty.kind {
            Kind::Number(number) | Kind::Enum(_, number) if number.is_integer() => {
                self.convert_scalar(value, Type::of(number.promoted()))
            }
            Kind::Error => value,
            _ => self.error(
                "type-mismatch",
                value.span,
                format!("`switch` needs an integer, but this is {}", self.describe(value)),
            ),
        };
        self.frame().switches.push(Cases { ty: value.ty, labels: BTreeMap::new() });
        let body = self.substatement(body);
        let labels = self.frame().switches.pop().map(|cases| cases.labels).unwrap_or_default();
        let cases: Vec<(i128, Label)> =
            labels.iter().filter_map(|(&value, &(label, _))| Some((value?, label))).collect();
        let default = labels.get(&None).map(|&(label, _)| label);
        out.push(Stmt::Switch(self.arena.alloc(Switch { value, cases: self.slice(&cases), default, body })));
    }

    fn case(&mut self, value: Option<&ast::Expr<'a>>, span: Span) -> Option<Stmt<'a>> {
        let Some(ty) = self.frame().switches.last().map(|cases| cases.ty) else {
            self.error("misplaced", span, "`case` and `default` are only allowed in a `switch`");
            return None;
        };
        let mut key = None;
        if let Some(value) = value {
            let value = self.expression(value);
            let Kind::Number(number) = ty.kind else { return None };
            key = Some(number.read(self.constant_integer(value, "a `case` label")? as u64));
        }
        let label = self.frame().new_label();
        if let Some((_, first)) = self.frame().switches.last_mut()?.labels.insert(key, (label, span)) {
            let error = Diagnostic::error("redefinition", span, "this `switch` already has this label");
            self.report(error.with_related(first, "the first one"));
        }
        Some(Stmt::Label(label, span))
    }

    fn define_label(&mut self, name: &Tok<'a>) -> Stmt<'a> {
        let entry = self.frame().named_label(name);
        let label = entry.label;
        if std::mem::replace(&mut entry.is_defined, true) {
            self.error("redefinition", name.span, format!("the label `{}` is defined twice", name.text));
        }
        Stmt::Label(label, name.span)
    }

    pub fn check_labels(&mut self) {
        let labels = std::mem::take(&mut self.frame().named_labels);
        for (name, entry) in labels.iter().filter(|(_, entry)| !entry.is_defined) {
            let defined = labels.iter().filter(|(_, entry)| entry.is_defined).map(|(&name, _)| name);
            let help = closest(name, defined).map(|other| format!("did you mean `{other}`?"));
            let error = Diagnostic::error(
                "unknown-name",
                entry.first_mention,
                format!("this function has no label `{name}`"),
            );
            self.report(Diagnostic { help, ..error });
        }
    }

    fn return_statement(&mut self, value: Option<&ast::Expr<'a>>, span: Span) -> Stmt<'a> {
        let id = self.frame().function;
        let is_name = value.is_some_and(is_name);
        let value = value.map(|value| self.expression(value));
        let declared = self.program.functions[id].result;
        if declared.has_auto() {
            self.program.functions[id].result = value.map_or(Type::VOID, |value| match declared.kind {
                Kind::DecltypeAuto => self.declared_type(value, is_name),
                _ => self.deduce_auto(declared, value),
            });
        }
        let Function { name, role, result, .. } = self.program.functions[id];
        let is_nothing = |value: Expr| {
            value.is_error()
                || (value.ty.is_void() && !matches!(value.kind, ExprKind::List(_) | ExprKind::Overloads(_)))
        };
        let error = match value {
            None if result.is_void() || result.is_error() => return Stmt::Return(None, span),
            Some(value) if !result.is_void() => {
                return Stmt::Return(Some(self.returned_value(value, result)), span);
            }
            Some(value) if is_nothing(value) => {
                return Stmt::Block(self.slice(&[Stmt::Expr(value), Stmt::Return(None, span)]));
            }
            None => Diagnostic::error(
                "bad-return",
                span,
                format!("`{name}` must return a value of type `{}`", self.spell(result)),
            ),
            Some(_) if role == Role::Kernel => {
                Diagnostic::error("bad-return", span, "a kernel cannot return a value").with_help(
                    "write the result through a pointer parameter, and copy it back with `cudaMemcpy`",
                )
            }
            Some(_) => Diagnostic::error(
                "bad-return",
                span,
                format!("`{name}` is declared `void`, so it cannot return a value"),
            ),
        };
        Stmt::Expr(self.reject(error))
    }
}
