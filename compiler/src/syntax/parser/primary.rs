//! The grammar of the expressions that operators work on.

use chumsky::prelude::*;

use super::declaration::{constructed_type, direct_initializer};
use super::expression::{ExprRule, node};
use super::{
    Rule, State, expect, fail, guard, one_of, parenthesized, rule, scan, stored, token, token_if, token_in,
};
use crate::syntax::ast::{ExprKind, Lambda, StmtKind};
use crate::syntax::path;
use crate::syntax::token::{Keyword, Kind, Tokens, kind_at, outermost, text_at};

/// ```text
/// primary = literal | string+ | 'this' | '(' expression ')' | cast-keyword '<' type-name '>' '(' expression ')'
///         | type (arguments | braced-list) | path | fold | lambda | '(' block ')'
/// ```
pub fn primary<'a>() -> ExprRule<'a> {
    let literal = token_if(|tok| {
        matches!(tok.kind, Kind::Number | Kind::Char) || matches!(tok.text, "true" | "false" | "nullptr")
    });
    let grouped = token("(").ignore_then(stored(rule(|g| &g.expression))).then_ignore(expect(")"));
    let cast = token_in(&["static_cast", "reinterpret_cast", "const_cast"])
        .then(rule(|g| &g.type_name).delimited_by(expect("<"), expect(">")))
        .then(parenthesized(stored(rule(|g| &g.expression))))
        .map(|((keyword, ty), operand)| ExprKind::Cast { keyword: Some(keyword.text), ty, operand });
    let name = scan(|rest: Tokens<'a>, state| {
        let (path, len) = state.path(rest)?;
        let is_constructed = text_at(rest, len) == "{" && state.names_type(&path);
        (!is_constructed).then(|| (ExprKind::Name(state.alloc(path)), len))
    });
    let construct =
        constructed_type().then(direct_initializer()).map(|(ty, init)| ExprKind::Construct(ty, init));
    node(one_of([
        name,
        literal.map(ExprKind::Literal).boxed(),
        fold(),
        statement_expression(),
        grouped.map(ExprKind::Parenthesized).boxed(),
        scan(lambda),
        strings().map(ExprKind::Str).boxed(),
        token("this").to(ExprKind::This).boxed(),
        cast.boxed(),
        construct.boxed(),
        fail("an expression"),
    ]))
}

/// `fold = '(' (unary operator)? '...' (operator unary)? ')'`
fn fold<'a>() -> Rule<'a, ExprKind<'a>> {
    let operand = || stored(rule(|g| &g.unary));
    let operator = || {
        scan(|rest: Tokens<'a>, _| match rest.first()? {
            tok if tok.glued => Some((">>", 2)),
            tok => (tok.kind == Kind::Punct && tok.text != ")").then_some((tok.text, 1)),
        })
    };
    let left = guard(|rest, _| text_at(rest, 0) != "...").ignore_then(operand().then(operator()));
    let whole = left.or_not().then_ignore(expect("...")).then(operator().then(operand()).or_not());
    let whole = whole.map(|(left, right)| {
        let op = left.map(|(_, op)| op).or(right.map(|(op, _)| op)).unwrap_or(",");
        ExprKind::Fold(left.map(|(operand, _)| operand), op, right.map(|(_, operand)| operand))
    });
    guard(|rest, state| state.starts_fold(rest)).ignore_then(parenthesized(whole.boxed())).boxed()
}

fn statement_expression<'a>() -> Rule<'a, ExprKind<'a>> {
    let block = guard(|rest, _| text_at(rest, 0) == "(" && text_at(rest, 1) == "{")
        .ignore_then(parenthesized(rule(|g| &g.statement)));
    block
        .map(|block| ExprKind::Statements(if let StmtKind::Block(inner) = block.kind { inner } else { &[] }))
        .boxed()
}

/// A lambda is only cut into its parts. They are parsed later, as a method of its closure.
fn lambda<'a>(tokens: Tokens<'a>, state: &mut State<'a>) -> Option<(ExprKind<'a>, usize)> {
    let (captures, mut rest) = tokens.split_at(tokens.first().filter(|tok| tok.text == "[")?.group);
    let mut take = |len: &dyn Fn(Tokens<'a>) -> Option<usize>| {
        let taken;
        (taken, rest) = rest.split_at(len(rest).unwrap_or(0));
        taken
    };
    let qualifiers = |rest: Tokens<'a>| {
        rest.iter().position(|tok| tok.kind != Kind::Keyword(Keyword::Qualifier) || tok.text == "mutable")
    };
    let group =
        |rest: Tokens<'a>, open: &str| rest.first().filter(|tok| tok.text == open).map(|tok| tok.group);
    take(&qualifiers);
    let template = take(&|rest| Some(path::template_arguments(group(rest, "<").map(|_| rest)?)?.1));
    take(&qualifiers);
    let params = take(&|rest| group(rest, "("));
    let trailer = take(&|rest| {
        outermost(rest).find(|(_, tok)| matches!(tok.text, "{" | ";" | "=" | ")")).map(|(at, _)| at)
    });
    let body = take(&|rest| group(rest, "{"));
    let lambda = Lambda { captures, template, params, trailer, body };
    (!body.is_empty()).then(|| (ExprKind::Lambda(state.alloc(lambda)), tokens.len() - rest.len()))
}

pub fn strings<'a>() -> Rule<'a, Tokens<'a>> {
    scan(|rest: Tokens<'a>, _| {
        let len = (0..).take_while(|&index| kind_at(rest, index) == Some(Kind::Str)).count();
        (len > 0).then(|| (&rest[..len], len))
    })
}
