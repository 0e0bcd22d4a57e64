//! The grammar of statements, and recovery from syntax errors one statement at a time.

use chumsky::prelude::*;

use super::declaration::direct_initializer;
use super::expression::clause;
use super::{
    Input, Rule, State, comma_separated, expect, guard, identifier, many, one_of, parenthesized, remaining,
    rule, scan, scoped, stored, token,
};
use crate::syntax::ast::{Body, Declaration, Expr, ExprKind, MemberInitializer, Stmt, StmtKind, Test};
use crate::syntax::token::{Kind, Tokens, kind_at, outermost, span_of, text_at};

type KindRule<'a> = Rule<'a, StmtKind<'a>>;

/// `body = (':' path direct-initializer (',' path direct-initializer)*)? block`
pub fn body<'a>() -> Rule<'a, Body<'a>> {
    let name =
        scan(|rest, state: &mut State<'a>| state.path(rest).map(|(path, len)| (state.alloc(path), len)));
    let member =
        name.then(direct_initializer()).then(token("...").or_not()).map(|((name, initializer), dots)| {
            MemberInitializer { name, initializer, is_expansion: dots.is_some() }
        });
    let members = token(":").ignore_then(comma_separated(member.boxed()));
    members
        .or_not()
        .then_ignore(expect("{"))
        .then(statements())
        .then(expect("}"))
        .map(|((members, statements), end)| Body {
            members: members.unwrap_or(&[]),
            statements,
            end: end.span,
        })
        .boxed()
}

/// Every statement up to the closing brace. One that does not parse is reported and skipped.
fn statements<'a>() -> Rule<'a, &'a [Stmt<'a>]> {
    let statement = one_of([label(), rule(|g| &g.statement)]);
    let recovering = custom(move |input: &mut Input<'a, '_>| {
        let (start, rest) = (input.save(), remaining(input));
        if matches!(text_at(rest, 0), "}" | "") {
            return Err(EmptyErr::default());
        }
        input.parse(&statement).or_else(|_| {
            input.rewind(start);
            let skipped = &rest[..statement_end(rest, input.state().report_failure(rest))];
            skipped.iter().for_each(|_| input.skip());
            Ok(Stmt::new(StmtKind::Error(skipped), span_of(skipped)))
        })
    });
    many(recovering.boxed()).map_with(|statements, extra| extra.state().slice(&statements)).boxed()
}

/// Where the statement that starts `tokens` ends, given that it includes the token at `mistake`.
fn statement_end(tokens: Tokens, mistake: usize) -> usize {
    for (index, tok) in outermost(tokens) {
        let end = index + tok.group;
        let goes_on = end <= mistake || matches!(text_at(tokens, end), "else" | "catch");
        match tok.text {
            "}" => return index,
            ";" | "{" if !goes_on => return end,
            _ => {}
        }
    }
    tokens.len()
}

/// `label = ('case' assignment | 'default' | name) ':'`
fn label<'a>() -> Rule<'a, Stmt<'a>> {
    let named = guard(|rest, _| kind_at(rest, 0) == Some(Kind::Name) && text_at(rest, 1) == ":");
    let head = one_of([
        token("case")
            .ignore_then(stored(rule(|g| &g.assignment)))
            .map(|value| StmtKind::Case(Some(value)))
            .boxed(),
        token("default").to(StmtKind::Case(None)).boxed(),
        named.ignore_then(identifier()).map(StmtKind::Label).boxed(),
    ]);
    node(head.then_ignore(expect(":")).boxed())
}

/// ```text
/// statement = '{' (label | statement)* '}' | if | 'switch' '(' test ')' substatement | loop | jump ';' | simple
/// ```
pub fn statement<'a>() -> Rule<'a, Stmt<'a>> {
    let block = token("{").ignore_then(scoped(statements())).then_ignore(expect("}")).map(StmtKind::Block);
    let switch = token("switch").ignore_then(scoped(parenthesized(test()).then(substatement()).boxed()));
    // `[[likely]]` and `__attribute__((fallthrough))` are only hints.
    let hint = scan(|rest: Tokens<'a>, _| {
        let (len, name) = match (text_at(rest, 0), text_at(rest, 1)) {
            ("[", "[") => (rest[0].group, text_at(rest, 2)),
            ("__attribute__", "(") => (1 + rest[1].group, text_at(rest, 3)),
            _ => return None,
        };
        matches!(name.trim_matches('_'), "likely" | "unlikely" | "fallthrough").then_some(((), len))
    });
    node(one_of([
        hint.ignore_then(rule(|g| &g.statement)).map(|hinted| hinted.kind).boxed(),
        block.boxed(),
        if_statement(),
        for_loop(),
        while_loops(),
        switch.map(|(test, body)| StmtKind::Switch(test, body)).boxed(),
        jump().then_ignore(semicolon()).boxed(),
        simple(),
    ]))
}

/// `substatement = label* statement`
fn substatement<'a>() -> Rule<'a, &'a Stmt<'a>> {
    let labelled = many(label()).then(rule(|g| &g.statement)).map_with(|(mut all, statement), extra| {
        if all.is_empty() {
            return statement;
        }
        all.push(statement);
        Stmt::new(StmtKind::Block(extra.state().slice(&all)), statement.span)
    });
    stored(labelled.boxed())
}

/// `simple = (declaration | expression)? ';'`
fn simple<'a>() -> KindRule<'a> {
    let starts_declaration = |rest, state: &mut State<'a>| {
        matches!(text_at(rest, 0), "using" | "namespace" | "static_assert") || state.starts_type(rest)
    };
    let declaration =
        guard(starts_declaration).ignore_then(rule(|g| &g.declaration)).map(StmtKind::Declaration);
    let phrase = one_of([declaration.boxed(), stored(rule(|g| &g.expression)).map(StmtKind::Expr).boxed()]);
    one_of([token(";").to(StmtKind::Block(&[])).boxed(), phrase.then_ignore(semicolon()).boxed()])
}

/// `test = simple? (declaration | expression)`
fn test<'a>() -> Rule<'a, &'a Test<'a>> {
    let has_setup = guard(|rest, _| {
        outermost(rest).map(|(_, tok)| tok.text).find(|text| matches!(*text, ";" | ")")) == Some(";")
    });
    let setup = has_setup.ignore_then(node(simple())).or_not();
    let test = setup.then(condition()).map_with(|(setup, test), extra| {
        let setup: Vec<Stmt> = setup.iter().chain(test.setup).copied().collect();
        Test { setup: extra.state().slice(&setup), ..test }
    });
    stored(test.boxed())
}

/// `condition = declaration | expression`
fn condition<'a>() -> Rule<'a, Test<'a>> {
    let declared = guard(|rest, state| state.starts_type(rest)).ignore_then(rule(|g| &g.declaration));
    let declared = declared.try_map_with(|declaration, extra| {
        let Declaration::Simple(_, [only]) = declaration else { return Err(EmptyErr::default()) };
        let span = span_of(extra.slice());
        let setup = extra.state().slice(&[Stmt::new(StmtKind::Declaration(declaration), span)]);
        Ok(Test { setup, value: extra.state().alloc(Expr { kind: ExprKind::Name(only.name), span }) })
    });
    one_of([
        declared.boxed(),
        stored(rule(|g| &g.expression)).map(|value| Test { setup: &[], value }).boxed(),
    ])
}

/// `if = 'if' 'constexpr'? '(' test ')' substatement ('else' substatement)?`
fn if_statement<'a>() -> KindRule<'a> {
    // An `else` commits: backing out of a broken one would parse each `else if` of a chain again.
    let no_else = guard(|rest, _| text_at(rest, 0) != "else").to(None);
    let otherwise = one_of([token("else").ignore_then(substatement()).map(Some).boxed(), no_else.boxed()]);
    let rest = token("constexpr").or_not().then(parenthesized(test())).then(substatement()).then(otherwise);
    let rest = rest.map(|(((constexpr, test), then), otherwise)| StmtKind::If {
        is_constexpr: constexpr.is_some(),
        test,
        then,
        otherwise,
    });
    token("if").ignore_then(scoped(rest.boxed())).boxed()
}

/// `'while' '(' condition ')' substatement | 'do' substatement 'while' '(' expression ')' ';'`
fn while_loops<'a>() -> KindRule<'a> {
    let test_first = scoped(parenthesized(stored(condition())).then(substatement()).boxed());
    let test_last = substatement()
        .then_ignore(expect("while"))
        .then(parenthesized(stored(rule(|g| &g.expression))))
        .then_ignore(semicolon());
    one_of([
        token("while").ignore_then(test_first).map(|(test, body)| StmtKind::While(test, body)).boxed(),
        token("do").ignore_then(test_last).map(|(body, test)| StmtKind::DoWhile(body, test)).boxed(),
    ])
}

/// `'for' '(' (simple condition? ';' expression? | type-name ':' clause) ')' substatement`
fn for_loop<'a>() -> KindRule<'a> {
    let is_range = guard(|rest, _| {
        let mut marks =
            outermost(rest).map(|(_, tok)| tok.text).filter(|text| matches!(*text, ";" | ":" | "?" | ")"));
        marks.next() == Some(":")
    });
    let element = rule(|g| &g.type_name).validate(|element, extra, _| {
        extra.state().declare_value(element);
        element
    });
    let range = is_range.ignore_then(element).then_ignore(expect(":")).then(stored(clause()));
    let range = parenthesized(range.boxed()).then(substatement());
    let header = stored(node(simple()))
        .then(stored(condition()).or_not())
        .then_ignore(expect(";"))
        .then(stored(rule(|g| &g.expression)).or_not());
    let counted = parenthesized(header.boxed()).then(substatement());
    let either = one_of([
        range.map(|((element, range), body)| StmtKind::RangeFor { element, range, body }).boxed(),
        counted.map(|(((init, test), step), body)| StmtKind::For { init, test, step, body }).boxed(),
    ]);
    token("for").ignore_then(scoped(either)).boxed()
}

/// `jump = 'break' | 'continue' | 'goto' name | 'return' (braced-list | expression)?`
fn jump<'a>() -> KindRule<'a> {
    let value = stored(one_of([rule(|g| &g.braced_list), rule(|g| &g.expression)]));
    one_of([
        token("break").to(StmtKind::Break).boxed(),
        token("continue").to(StmtKind::Continue).boxed(),
        token("goto").ignore_then(identifier()).map(StmtKind::Goto).boxed(),
        token("return").ignore_then(value.or_not()).map(StmtKind::Return).boxed(),
    ])
}

fn semicolon<'a>() -> Rule<'a, ()> {
    scan(|rest, state: &mut State<'a>| match text_at(rest, 0) {
        ";" => Some(((), 1)),
        _ => (state.assume_semicolon(rest) || state.expected(rest, ";")).then_some(((), 0)),
    })
}

fn node<'a>(kind: KindRule<'a>) -> Rule<'a, Stmt<'a>> {
    let statement = |kind, tokens: Tokens<'a>| Stmt {
        kind,
        span: span_of(tokens),
        hinted: tokens.first().filter(|tok| tok.unroll.is_some()),
    };
    kind.map_with(move |kind, extra| statement(kind, extra.slice())).boxed()
}
