//! The grammar of device code, written with chumsky.
//!
//! Each rule is a function with its grammar above it. Rules refer to each other through [`rule`], which is
//! the one place that limits depth. Where C++ is ambiguous the parser decides by [`lookahead`] instead of
//! trying both readings, so its time is linear in the input.

mod declaration;
mod errors;
mod expression;
mod lookahead;
mod primary;
mod statement;

use std::rc::Rc;

use bumpalo::Bump;
use chumsky::input::{Checkpoint, Cursor, InputRef};
use chumsky::inspector::Inspector;
use chumsky::prelude::*;

use super::ast::{Argument, Body, Declaration, Declarator, Expr, Specifiers, Stmt, TypeName};
use super::index::Item;
use super::scopes::{Binding, NameKind, ScopeId, Scopes};
use super::token::{Kind, Tok, Tokens, span_of, text_at, too_deep};
use super::with_stack;
use crate::diagnostic::Diagnostic;
use errors::Failure;
pub use errors::{missing_semicolon, unsupported};

/// How many rules may be active at once. An `else if` takes one more.
const MAX_DEPTH: usize = 4096;
/// How many tokens one declaration or function body may have. The whole tree is built before any of it is checked.
const MAX_LENGTH: usize = 1_000_000;

/// The boxed rules, built once for a compilation.
pub struct Grammar<'a> {
    arena: &'a Bump,
    expression: Rule<'a, Expr<'a>>,
    assignment: Rule<'a, Expr<'a>>,
    unary: Rule<'a, Expr<'a>>,
    braced_list: Rule<'a, Expr<'a>>,
    argument: Rule<'a, Argument<'a>>,
    specifiers: Rule<'a, Specifiers<'a>>,
    named_declarator: Rule<'a, Declarator<'a>>,
    any_declarator: Rule<'a, Declarator<'a>>,
    type_name: Rule<'a, &'a TypeName<'a>>,
    declaration: Rule<'a, &'a Declaration<'a>>,
    statement: Rule<'a, Stmt<'a>>,
    body: Rule<'a, Body<'a>>,
}

/// Where a range of tokens is to be parsed, and where its errors go.
pub struct Site<'s, 'a> {
    pub scopes: &'s mut Scopes<'a>,
    pub scope: ScopeId,
    pub diagnostics: &'s mut Vec<Diagnostic>,
}

impl<'a> Grammar<'a> {
    pub fn new(arena: &'a Bump) -> Rc<Self> {
        Rc::new(Self {
            arena,
            expression: expression::expression(),
            assignment: expression::assignment(),
            unary: expression::unary(),
            braced_list: expression::braced_list(),
            argument: expression::argument(),
            specifiers: declaration::specifiers(),
            named_declarator: declaration::declarator(true),
            any_declarator: declaration::declarator(false),
            type_name: declaration::type_name(),
            declaration: declaration::declaration(),
            statement: statement::statement(),
            body: statement::body(),
        })
    }

    /// Parses a declaration apart from its function body.
    pub fn head(self: &Rc<Self>, item: &Item<'a>, site: Site<'_, 'a>) -> Option<&'a Declaration<'a>> {
        self.run(&self.declaration, item.head, item.function_name().map(|name| name.start), site)
    }

    pub fn body(self: &Rc<Self>, tokens: Tokens<'a>, site: Site<'_, 'a>) -> Option<Body<'a>> {
        self.run(&self.body, tokens, None, site)
    }

    pub fn argument(self: &Rc<Self>, tokens: Tokens<'a>, site: Site<'_, 'a>) -> Option<Argument<'a>> {
        self.run(&self.argument, tokens, None, site)
    }

    pub fn type_name(self: &Rc<Self>, tokens: Tokens<'a>, site: Site<'_, 'a>) -> Option<&'a TypeName<'a>> {
        self.run(&self.type_name, tokens, None, site)
    }

    fn run<O>(
        self: &Rc<Self>,
        rule: &Rule<'a, O>,
        tokens: Tokens<'a>,
        function_name: Option<u32>,
        site: Site<'_, 'a>,
    ) -> Option<O> {
        if tokens.len() > MAX_LENGTH {
            let message = format!("this declaration or function has more than {MAX_LENGTH} tokens");
            let help = "split it up, or copy a large table to the device with `cudaMemcpy`";
            site.diagnostics.push(Diagnostic::error("too-large", tokens[0].span, message).with_help(help));
            return None;
        }
        let mut state = State {
            grammar: Rc::clone(self),
            arena: self.arena,
            tokens,
            scope: site.scopes.open(site.scope),
            scopes: std::mem::take(site.scopes),
            function_name,
            depth: 0,
            failure: Failure::default(),
            diagnostics: Vec::new(),
        };
        let whole = rule.then_ignore(guard(|rest, state| rest.is_empty() || state.expected(rest, ";")));
        let output = whole.parse_with_state(tokens, &mut state).into_output();
        if output.is_none() {
            state.report_failure(tokens);
        }
        *site.scopes = state.scopes;
        site.diagnostics.append(&mut state.diagnostics);
        output
    }
}

struct State<'a> {
    grammar: Rc<Grammar<'a>>,
    arena: &'a Bump,
    /// The whole input.
    tokens: Tokens<'a>,
    scopes: Scopes<'a>,
    scope: ScopeId,
    /// Where the index found a function's name. It keeps `Point(int x)` from being read as a type.
    function_name: Option<u32>,
    depth: usize,
    /// Kept here rather than in chumsky's errors, which then cost nothing on the many rules that fail.
    failure: Failure,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> State<'a> {
    fn alloc<T>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    fn slice<T: Copy>(&self, nodes: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(nodes)
    }

    fn declare(&mut self, name: &'a str, kind: NameKind) {
        self.scopes.bind(self.scope, name, Binding { kind, position: 0, symbol: None });
    }

    /// Declares a parameter or a loop's element, if it has a name.
    fn declare_value(&mut self, ty: &TypeName<'a>) {
        if let Some(name) = ty.declarator.name {
            self.declare(name.last.name, NameKind::Value);
        }
    }
}

/// Rules declare names only once they are sure to succeed, so there is nothing to undo on a rewind.
impl<'a> Inspector<'a, Tokens<'a>> for State<'a> {
    type Checkpoint = ();

    fn on_token(&mut self, _: &Tok<'a>) {}
    fn on_save<'p>(&self, _: &Cursor<'a, 'p, Tokens<'a>>) {}
    fn on_rewind<'p>(&mut self, _: &Checkpoint<'a, 'p, Tokens<'a>, ()>) {}
}

type Extra<'a> = extra::Full<EmptyErr, State<'a>, ()>;
type Rule<'a, O> = Boxed<'a, 'a, Tokens<'a>, O, Extra<'a>>;
type Input<'a, 'p> = InputRef<'a, 'p, Tokens<'a>, Extra<'a>>;

fn remaining<'a>(input: &mut Input<'a, '_>) -> Tokens<'a> {
    let here = input.cursor();
    input.slice_from(&here..)
}

/// Refers to one of the grammar's rules.
fn rule<'a, O: 'a>(select: for<'g> fn(&'g Grammar<'a>) -> &'g Rule<'a, O>) -> Rule<'a, O> {
    custom(move |input: &mut Input<'a, '_>| {
        let grammar = Rc::clone(&input.state().grammar);
        if input.state().depth == MAX_DEPTH {
            let span = span_of(remaining(input));
            input.state().failure.cause = Some(too_deep(span));
            return Err(EmptyErr::default());
        }
        input.state().depth += 1;
        let result = with_stack(|| input.parse(select(&grammar)));
        input.state().depth -= 1;
        result
    })
    .boxed()
}

/// A terminal: `read` looks at the remaining tokens, and gives an output and the number that it used.
fn scan<'a, O: 'a>(read: impl Fn(Tokens<'a>, &mut State<'a>) -> Option<(O, usize)> + 'a) -> Rule<'a, O> {
    type Read<'a, O> = Box<dyn Fn(Tokens<'a>, &mut State<'a>) -> Option<(O, usize)> + 'a>;
    // Erasing the closure's type first means that chumsky's code is compiled once for each `O`.
    fn erased<'a, O: 'a>(read: Read<'a, O>) -> Rule<'a, O> {
        custom(move |input: &mut Input<'a, '_>| {
            let (output, len) = read(remaining(input), input.state()).ok_or_else(EmptyErr::default)?;
            (0..len).for_each(|_| input.skip());
            Ok(output)
        })
        .boxed()
    }
    erased(Box::new(read))
}

/// Succeeds, using no tokens, if `test` holds.
fn guard<'a>(test: impl Fn(Tokens<'a>, &mut State<'a>) -> bool + 'a) -> Rule<'a, ()> {
    scan(move |rest, state| test(rest, state).then_some(((), 0)))
}

fn token_if<'a>(test: impl Fn(&Tok<'a>) -> bool + 'a) -> Rule<'a, &'a Tok<'a>> {
    scan(move |rest, _| rest.first().filter(|tok| test(tok)).map(|tok| (tok, 1)))
}

/// A token that starts something optional, so its absence is not worth a message.
fn token<'a>(text: &'static str) -> Rule<'a, &'a Tok<'a>> {
    token_if(move |tok| tok.text == text)
}

fn token_in<'a>(texts: &'static [&'static str]) -> Rule<'a, &'a Tok<'a>> {
    token_if(move |tok| texts.contains(&tok.text))
}

/// A token that must come next.
fn expect<'a>(text: &'static str) -> Rule<'a, &'a Tok<'a>> {
    scan(move |rest, state| (text_at(rest, 0) == text || state.expected(rest, text)).then(|| (&rest[0], 1)))
}

fn identifier<'a>() -> Rule<'a, &'a Tok<'a>> {
    scan(|rest, state| {
        let is_name = rest.first().is_some_and(|tok| tok.kind == Kind::Name);
        (is_name || state.expected(rest, "a name")).then(|| (&rest[0], 1))
    })
}

/// Fails, saying what should have been here.
fn fail<'a, O: 'a>(wanted: &'static str) -> Rule<'a, O> {
    scan(move |rest, state| {
        state.expected(rest, wanted);
        None
    })
}

/// Moves a rule's output into the arena.
fn stored<'a, O: 'a>(inner: Rule<'a, O>) -> Rule<'a, &'a O> {
    inner.map_with(|node, extra| extra.state().alloc(node)).boxed()
}

/// `item (',' item)*`, or nothing.
fn comma_separated<'a, O: Copy + 'a>(item: Rule<'a, O>) -> Rule<'a, &'a [O]> {
    let items = item.separated_by(token(",")).collect::<Vec<_>>();
    items.map_with(|items, extra| extra.state().slice(&items)).boxed()
}

/// `item*`
fn many<'a, O: 'a>(item: Rule<'a, O>) -> Rule<'a, Vec<O>> {
    item.repeated().collect().boxed()
}

/// `'(' inner ')'`
fn parenthesized<'a, O: 'a>(inner: Rule<'a, O>) -> Rule<'a, O> {
    inner.delimited_by(expect("("), expect(")")).boxed()
}

/// The first alternative that matches.
fn one_of<'a, O: 'a>(alternatives: impl Into<Vec<Rule<'a, O>>>) -> Rule<'a, O> {
    choice(alternatives.into()).boxed()
}

/// Forgets the names that `inner` declares when it ends.
fn scoped<'a, O: 'a>(inner: Rule<'a, O>) -> Rule<'a, O> {
    custom(move |input: &mut Input<'a, '_>| {
        let state = input.state();
        let outer = state.scope;
        state.scope = state.scopes.open(outer);
        let result = input.parse(&inner);
        input.state().scope = outer;
        result
    })
    .boxed()
}
