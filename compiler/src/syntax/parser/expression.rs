//! The grammar of expressions.

use chumsky::prelude::*;

use super::declaration::{allocated_type, direct_initializer};
use super::primary::primary;
use super::{
    Rule, State, comma_separated, expect, fail, guard, identifier, many, one_of, parenthesized, rule, scan,
    stored, token, token_in,
};
use crate::source::Span;
use crate::syntax::ast::{Argument, DESTRUCTOR, Expr, ExprKind, Initializer, New, Path};
use crate::syntax::path;
use crate::syntax::scopes::NameKind;
use crate::syntax::token::{Tokens, outermost, span_of, text_at};

pub type ExprRule<'a> = Rule<'a, Expr<'a>>;

/// `expression = assignment (',' assignment)*`
pub fn expression<'a>() -> ExprRule<'a> {
    let more = token(",").then(rule(|g| &g.assignment)).repeated();
    rule(|g| &g.assignment)
        .foldl_with(more, |left, (comma, right), extra| extra.state().binary(left, (",", comma.span), right))
        .boxed()
}

/// `assignment = binary ('?' expression ':' assignment | assignment-operator clause)?`
pub fn assignment<'a>() -> ExprRule<'a> {
    enum Tail<'a> {
        Choose(&'a Expr<'a>, &'a Expr<'a>),
        Assign(&'a str, &'a Expr<'a>),
    }
    let choose = token("?")
        .ignore_then(stored(rule(|g| &g.expression)))
        .then_ignore(expect(":"))
        .then(stored(rule(|g| &g.assignment)))
        .map(|(then, otherwise)| Tail::Choose(then, otherwise));
    let assign = token_in(&["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="])
        .then(stored(clause()))
        .map(|(op, value)| Tail::Assign(op.text, value));
    binary()
        .then(one_of([choose.boxed(), assign.boxed()]).or_not())
        .map_with(|(left, tail), extra| {
            let kind = match tail {
                None => return left,
                Some(Tail::Choose(a, b)) => ExprKind::Conditional(extra.state().alloc(left), a, b),
                Some(Tail::Assign(op, value)) => ExprKind::Assign(op, extra.state().alloc(left), value),
            };
            Expr { kind, span: left.span.to(last_span(extra.slice())) }
        })
        .boxed()
}

/// `clause = braced-list | assignment`
pub fn clause<'a>() -> ExprRule<'a> {
    one_of([rule(|g| &g.braced_list), rule(|g| &g.assignment)])
}

/// `element = clause '...'?`
fn element<'a>() -> ExprRule<'a> {
    let expanded = clause().then(token("...").or_not()).map_with(|(pattern, dots), extra| match dots {
        Some(_) => Expr { kind: ExprKind::Expansion(extra.state().alloc(pattern)), ..pattern },
        None => pattern,
    });
    expanded.boxed()
}

/// `braced-list = '{' (('.' name '=')? clause ','?)* '}'`
pub fn braced_list<'a>() -> ExprRule<'a> {
    let designated = token(".")
        .ignore_then(identifier())
        .then_ignore(token("=").or_not())
        .then(stored(clause()))
        .map(|(name, value)| ExprKind::Designated(name, value));
    let elements = comma_separated(one_of([node(designated.boxed()), element()]));
    let list = token("{").ignore_then(elements).then_ignore(token(",").or_not()).then_ignore(expect("}"));
    node(list.map(ExprKind::List).boxed())
}

/// `argument = type-name | expression`
pub fn argument<'a>() -> Rule<'a, Argument<'a>> {
    let ty = guard(|rest, state| state.starts_type(rest)).ignore_then(rule(|g| &g.type_name));
    one_of([ty.map(Argument::Type).boxed(), stored(rule(|g| &g.expression)).map(Argument::Value).boxed()])
}

/// A binary operator and where it is.
type Operator<'a> = (&'a str, Span);

fn precedence(op: &str) -> Option<u8> {
    Some(match op {
        ".*" | "->*" => 11,
        "*" | "/" | "%" => 10,
        "+" | "-" => 9,
        "<<" | ">>" => 8,
        "<" | "<=" | ">" | ">=" => 7,
        "==" | "!=" => 6,
        "&" => 5,
        "^" => 4,
        "|" => 3,
        "&&" => 2,
        "||" => 1,
        _ => return None,
    })
}

/// `binary = unary (binary-operator unary)*`
///
/// Read as a flat list and grouped by precedence afterwards: one rule instead of one for each of ten levels.
fn binary<'a>() -> ExprRule<'a> {
    let operator = scan(|rest: Tokens<'a>, _| match rest {
        [first, _, ..] if first.glued => Some(((">>", first.span), 2)),
        [first, ..] => precedence(first.text).map(|_| ((first.text, first.span), 1)),
        [] => None,
    });
    rule(|g| &g.unary)
        .then(many(operator.then(rule(|g| &g.unary)).boxed()))
        .map_with(|(first, rest), extra| extra.state().group(first, rest))
        .boxed()
}

impl<'a> State<'a> {
    /// An operator waits on the stack until one that binds no tighter comes along.
    fn group(&self, first: Expr<'a>, rest: Vec<(Operator<'a>, Expr<'a>)>) -> Expr<'a> {
        let mut waiting: Vec<(Expr<'a>, Operator<'a>)> = Vec::new();
        let mut current = first;
        for (op, operand) in rest {
            while let Some((left, earlier)) =
                waiting.pop_if(|(_, earlier)| precedence(earlier.0) >= precedence(op.0))
            {
                current = self.binary(left, earlier, current);
            }
            waiting.push((std::mem::replace(&mut current, operand), op));
        }
        waiting.into_iter().rfold(current, |right, (left, op)| self.binary(left, op, right))
    }

    fn binary(&self, left: Expr<'a>, (op, at): Operator<'a>, right: Expr<'a>) -> Expr<'a> {
        // Spread over several lines, an operation belongs to the line of its operator.
        let start = if left.span.line == at.line { left.span } else { at };
        Expr {
            kind: ExprKind::Binary(op, self.alloc(left), self.alloc(right)),
            span: start.to(at).to(right.span),
        }
    }
}

/// ```text
/// unary = prefix-operator unary | ('sizeof' | 'alignof') ('(' type-name ')' | unary)
///       | 'sizeof' '...' '(' name ')' | '(' type-name ')' unary | allocation | postfix
/// ```
pub fn unary<'a>() -> ExprRule<'a> {
    let operand = || stored(rule(|g| &g.unary));
    let cast_type =
        || guard(|rest, state| state.starts_cast(rest)).ignore_then(parenthesized(rule(|g| &g.type_name)));
    let prefix = token_in(&["-", "+", "!", "~", "*", "&", "++", "--"])
        .then(operand())
        .map(|(op, operand)| ExprKind::Prefix(op.text, operand));
    let measured = one_of([cast_type().map(Argument::Type).boxed(), operand().map(Argument::Value).boxed()]);
    let measure =
        token_in(&["sizeof", "alignof"]).then(measured).map(|(op, of)| ExprKind::Measure(op.text, of));
    let cast =
        cast_type().then(one_of([stored(rule(|g| &g.braced_list)), operand()])).map(|(ty, operand)| {
            match operand.kind {
                ExprKind::List(_) => ExprKind::Construct(ty, Initializer::Braces(operand)),
                _ => ExprKind::Cast { keyword: None, ty, operand },
            }
        });
    let pack_size =
        token("sizeof").then(token("...")).ignore_then(parenthesized(identifier())).map(ExprKind::PackSize);
    one_of([
        node(one_of([prefix.boxed(), pack_size.boxed(), measure.boxed(), cast.boxed(), allocation()])),
        postfix(),
    ])
}

/// `allocation = '::'? ('new' arguments? allocated-type direct-initializer? | 'delete' ('[' ']')? unary)`
fn allocation<'a>() -> Rule<'a, ExprKind<'a>> {
    let keyword = |word: &'static str| {
        scan(move |rest: Tokens<'a>, _| {
            let is_global = text_at(rest, 0) == "::";
            (text_at(rest, usize::from(is_global)) == word).then_some((is_global, 1 + usize::from(is_global)))
        })
    };
    let placement = guard(|rest, state| text_at(rest, 0) == "(" && !state.starts_type(&rest[1..]))
        .ignore_then(arguments());
    let new =
        keyword("new").then(placement.or_not()).then(allocated_type()).then(direct_initializer().or_not());
    let new = new.map(|(((is_global, placement), ty), initializer)| New {
        is_global,
        placement: placement.unwrap_or_default(),
        ty,
        initializer,
    });
    let delete =
        keyword("delete").then(token("[").then(expect("]")).or_not()).then(stored(rule(|g| &g.unary)));
    let delete = delete.map(|((is_global, brackets), pointer)| ExprKind::Delete {
        is_global,
        is_array: brackets.is_some(),
        pointer,
    });
    one_of([stored(new.boxed()).map(ExprKind::New).boxed(), delete.boxed()])
}

/// `launch-config = '<<<' ... '>>>'`
fn launch_config<'a>() -> Rule<'a, Tokens<'a>> {
    scan(|rest: Tokens<'a>, _| {
        (text_at(rest, 0) == "<<" && text_at(rest, 1) == "<").then_some(())?;
        let closes = |at: usize| [0, 1, 2, 3].map(|ahead| text_at(rest, at + ahead)) == [">", ">", ">", "("];
        let (end, _) = outermost(rest).take_while(|(_, tok)| tok.text != ";").find(|&(at, _)| closes(at))?;
        Some((&rest[2..end], end + 3))
    })
}

/// `postfix = primary ('[' expression ']' | launch-config? arguments | ('.' | '->') name | '++' | '--')*`
fn postfix<'a>() -> ExprRule<'a> {
    enum Suffix<'a> {
        Index(&'a Expr<'a>),
        Call(&'a [Expr<'a>]),
        Launch(Tokens<'a>, &'a [Expr<'a>]),
        Member(bool, &'a Path<'a>),
        Step(&'a str),
    }
    let index = token("[").ignore_then(stored(rule(|g| &g.expression))).then_ignore(expect("]"));
    let member = token_in(&[".", "->"]).then(member_name());
    let suffix = one_of([
        index.map(Suffix::Index).boxed(),
        arguments().map(Suffix::Call).boxed(),
        launch_config().then(arguments()).map(|(config, args)| Suffix::Launch(config, args)).boxed(),
        member.map(|(op, name)| Suffix::Member(op.text == "->", name)).boxed(),
        token_in(&["++", "--"]).map(|op| Suffix::Step(op.text)).boxed(),
    ]);
    let suffixes = suffix.map_with(|suffix, extra| (suffix, last_span(extra.slice()))).repeated();
    primary()
        .foldl_with(suffixes, |operand, (suffix, end), extra| {
            let object = extra.state().alloc(operand);
            let kind = match suffix {
                Suffix::Index(index) => ExprKind::Index(object, index),
                Suffix::Call(args) => ExprKind::Call(object, args),
                Suffix::Member(arrow, name) => ExprKind::Member { object, arrow, name },
                Suffix::Launch(config, args) => ExprKind::Launch { kernel: object, config, args },
                Suffix::Step(op) => ExprKind::Postfix(op, object),
            };
            Expr { kind, span: operand.span.to(end) }
        })
        .boxed()
}

/// `arguments = '(' (element (',' element)*)? ')'`
pub fn arguments<'a>() -> Rule<'a, &'a [Expr<'a>]> {
    token("(").ignore_then(comma_separated(element())).then_ignore(expect(")")).boxed()
}

fn member_name<'a>() -> Rule<'a, &'a Path<'a>> {
    let name = scan(|rest: Tokens<'a>, state| {
        let marked = usize::from(text_at(rest, 0) == "template");
        let (path, len) = path::scan(state.arena, &rest[marked..], &|path, after| {
            let is_called = || {
                path::template_arguments(after)
                    .is_some_and(|(_, len)| matches!(text_at(after, len), "(" | "::"))
            };
            marked == 1
                || path.last.name == DESTRUCTOR
                || (state.names_type(path) && is_called())
                || (state.scopes.classify_member(path.last.name).is_some_and(NameKind::is_template)
                    && is_called())
        })?;
        Some((state.alloc(path), marked + len))
    });
    one_of([name, fail("a name")])
}

/// Gives an expression the span of the tokens that it was read from.
pub fn node<'a>(kind: Rule<'a, ExprKind<'a>>) -> ExprRule<'a> {
    kind.map_with(|kind, extra| Expr { kind, span: span_of(extra.slice()) }).boxed()
}

fn last_span(tokens: Tokens) -> Span {
    tokens.last().map_or(Span::NOWHERE, |tok| tok.span)
}
