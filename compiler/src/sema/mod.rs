//! Type checking: syntax trees to the typed [`tree`].
//!
//! The work is driven by need. [`check`] starts from the user's kernels, `__device__` functions and device
//! variables; looking up a name parses and checks the declaration behind it, and calling a function queues its
//! body. Host code and the unused part of the built-in library are never parsed.
//!
//! All of it is methods of one [`Sema`], a folder or a file for each topic. A mistake is reported once and gives
//! the error type, which every rule accepts in silence.

mod ambiguity;
mod budget;
mod class;
mod constant;
mod declaration;
mod declarator;
mod enumeration;
mod expression;
mod function;
mod hint;
mod names;
mod roots;
mod statement;
mod suggest;
mod template;
pub mod tree;
pub mod types;
mod variable;

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Diagnostic;
use crate::entity::Table;
use crate::lex::Token;
use crate::source::{Sources, Span};
use crate::syntax::index::Item;
use crate::syntax::parser::{Grammar, Site, unsupported};
use crate::syntax::print::Parsed;
use crate::syntax::scopes::{ScopeId, Scopes, SymbolId};
use crate::syntax::token::Tokens;
use crate::syntax::with_stack;
use budget::Budget;
use class::ClassInfo;
pub use constant::pointers_in;
use function::FunctionInfo;
use function::pointer::Overloads;
use names::{Entity, ItemId, Lazy, Symbol};
use statement::Frame;
use template::pack::Expansion;
use template::{Template, TemplateId};
use tree::{Category, ClassId, EnumId, Expr, ExprKind, FunctionId, Node, OverloadsId, Program, Stmt};
use types::{Kind, Type};

/// How many declarations and instantiations may wait on one another.
const MAX_DEPTH: usize = 512;

pub struct Checked<'a> {
    pub program: Program<'a>,
    /// The user's declarations and bodies that were parsed, in the order in which they were needed.
    pub parsed: Vec<Parsed<'a>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// `instances` are the template kernels that host code launches. If `is_separate`, other units may use this one.
pub fn check<'a>(
    arena: &'a Bump,
    tokens: Tokens<'a>,
    sources: &'a Sources,
    instances: &'a [Vec<Token>],
    is_separate: bool,
) -> Checked<'a> {
    let mut sema = Sema::new(arena, sources);
    sema.declare_builtins();
    sema.index_namespace(tokens, Scopes::GLOBAL);
    sema.check_roots();
    instances.iter().for_each(|name| sema.require_instance(name));
    sema.check_queue();
    if is_separate {
        sema.check_exports();
    }
    sema.evaluate_hints();
    sema.report_overspending();
    Checked { program: sema.program, parsed: sema.parsed, diagnostics: sema.diagnostics }
}

/// Is `main` defined? This checks nothing.
pub fn has_main<'a>(arena: &'a Bump, tokens: Tokens<'a>, sources: &'a Sources) -> bool {
    let mut sema = Sema::new(arena, sources);
    sema.index_namespace(tokens, Scopes::GLOBAL);
    sema.has_main()
}

struct Sema<'a> {
    arena: &'a Bump,
    sources: &'a Sources,
    grammar: Rc<Grammar<'a>>,
    program: Program<'a>,

    scopes: Scopes<'a>,
    symbols: Table<SymbolId, Symbol<'a>>,
    items: Table<ItemId, Lazy<'a>>,
    /// Definitions such as `void Point::move() {}`, by their last name.
    qualified_items: FxHashMap<&'a str, Vec<ItemId>>,
    /// Everything declared so far outside blocks, so that a second declaration finds the first.
    declared: FxHashMap<(ScopeId, &'a str), Vec<Entity<'a>>>,

    /// What the checker knows of each function and class beyond what is in `program`.
    functions: Table<FunctionId, FunctionInfo<'a>>,
    classes: Table<ClassId, ClassInfo<'a>>,
    class_of_scope: FxHashMap<ScopeId, ClassId>,
    enum_scopes: Table<EnumId, ScopeId>,
    templates: Table<TemplateId, Template<'a>>,
    overloads: Table<OverloadsId, Overloads<'a>>,
    /// By family and result.
    dispatchers: FxHashMap<(&'a str, Type<'a>), FunctionId>,

    /// The positions of the tokens in each unnamed namespace.
    unnamed_namespaces: Vec<Range<u32>>,
    /// The explicit instantiations, each with its namespace.
    instantiations: Vec<(&'a Item<'a>, ScopeId)>,
    /// Mistakes are not being reported: they only keep a function from being exported.
    is_speculating: bool,

    /// The functions whose bodies are needed and not yet checked.
    queue: VecDeque<FunctionId>,
    pending_hints: Vec<hint::Pending<'a>>,
    context: Context<'a>,
    depth: usize,
    /// How many expressions are being checked, each inside the last.
    open_expressions: usize,
    budget: Budget,
    /// Names in statements that did not parse, which may have been declared there.
    forgiven: FxHashSet<&'a str>,
    parsed: Vec<Parsed<'a>>,
    diagnostics: Vec<Diagnostic>,
}

/// Where the checker is. Needing another declaration sets this aside and starts a fresh one.
struct Context<'a> {
    scope: ScopeId,
    /// The lazy declaration whose names are being declared.
    item: Option<ItemId>,
    /// The function whose body is being checked.
    frame: Option<Frame<'a>>,
    /// Inside `sizeof` or `decltype`, where nothing runs.
    is_unevaluated: bool,
    /// Collects the errors of an attempt that is allowed to fail.
    trial: Option<Vec<Diagnostic>>,
    /// An expression has had the error type, perhaps for a mistake that was reported long ago.
    is_poisoned: Cell<bool>,
    /// The innermost `...` whose pattern is being checked.
    expansion: Option<Expansion>,
}

impl<'a> Context<'a> {
    fn new(scope: ScopeId) -> Self {
        Self {
            scope,
            item: None,
            frame: None,
            is_unevaluated: false,
            trial: None,
            is_poisoned: Cell::new(false),
            expansion: None,
        }
    }
}

impl<'a> Sema<'a> {
    fn new(arena: &'a Bump, sources: &'a Sources) -> Self {
        Self {
            arena,
            sources,
            grammar: Grammar::new(arena),
            program: Program::default(),
            scopes: Scopes::with_global(),
            symbols: Table::new(),
            items: Table::new(),
            qualified_items: FxHashMap::default(),
            declared: FxHashMap::default(),
            functions: Table::new(),
            classes: Table::new(),
            class_of_scope: FxHashMap::default(),
            enum_scopes: Table::new(),
            templates: Table::new(),
            overloads: Table::new(),
            dispatchers: FxHashMap::default(),
            unnamed_namespaces: Vec::new(),
            instantiations: Vec::new(),
            is_speculating: false,
            queue: VecDeque::new(),
            pending_hints: Vec::new(),
            context: Context::new(Scopes::GLOBAL),
            depth: 0,
            open_expressions: 0,
            budget: Budget::default(),
            forgiven: FxHashSet::default(),
            parsed: Vec::new(),
            diagnostics: Vec::new(),
        }
    }

    fn check_queue(&mut self) {
        while let Some(function) = self.queue.pop_front() {
            self.check_body(function);
        }
    }

    /// Does work whose result is remembered, and so must not depend on who asked first. `None` if too many
    /// such jobs are waiting on one another.
    fn detached<R>(&mut self, scope: ScopeId, span: Span, work: impl FnOnce(&mut Self) -> R) -> Option<R> {
        if self.depth >= MAX_DEPTH {
            let message = format!("more than {MAX_DEPTH} declarations depend on one another here");
            let help = "if a template uses itself, give it a specialisation that ends the recursion";
            self.diagnostics.push(Diagnostic::error("too-deep", span, message).with_help(help));
            return None;
        }
        let outer = std::mem::replace(&mut self.context, Context::new(scope));
        self.depth += 1;
        let result = with_stack(|| work(self));
        self.depth -= 1;
        self.context = outer;
        Some(result)
    }

    fn in_scope<R>(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.context.scope, scope);
        let result = work(self);
        self.context.scope = outer;
        result
    }

    fn in_new_scope<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let scope = self.scopes.open(self.context.scope);
        self.in_scope(scope, work)
    }

    fn unevaluated<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.context.is_unevaluated, true);
        let result = work(self);
        self.context.is_unevaluated = outer;
        result
    }

    /// Tries `work`, and hands back its first error instead of reporting it.
    fn attempt<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> Result<R, Box<Diagnostic>> {
        let (outer, was_poisoned) = (self.context.trial.replace(Vec::new()), self.context.is_poisoned.get());
        let result = work(self);
        self.context.is_poisoned.set(was_poisoned);
        let reported = std::mem::replace(&mut self.context.trial, outer);
        reported
            .into_iter()
            .flatten()
            .find(Diagnostic::is_error)
            .map_or(Ok(result), |error| Err(error.into()))
    }

    fn parse<R>(&mut self, rule: impl FnOnce(&Rc<Grammar<'a>>, Site<'_, 'a>) -> R) -> R {
        let diagnostics = self.context.trial.as_mut().unwrap_or(&mut self.diagnostics);
        rule(&self.grammar, Site { scopes: &mut self.scopes, scope: self.context.scope, diagnostics })
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.context.trial.as_mut().unwrap_or(&mut self.diagnostics).push(diagnostic);
    }

    /// Reports an error, and gives the expression that stands for it.
    fn reject(&mut self, diagnostic: Diagnostic) -> Expr<'a> {
        let span = diagnostic.span;
        self.report(diagnostic);
        self.poison(span)
    }

    fn error(&mut self, code: &'static str, span: Span, message: impl Into<String>) -> Expr<'a> {
        self.reject(Diagnostic::error(code, span, message))
    }

    /// Like [`Self::error`], for valid C++ that minicuda does not support.
    fn refuse(&mut self, span: Span, features: &str) -> Expr<'a> {
        self.reject(unsupported(span, features))
    }

    /// Stands for an expression whose error has been reported.
    fn poison(&self, span: Span) -> Expr<'a> {
        self.node(ExprKind::Error, Type::ERROR, Category::Lvalue, span)
    }

    /// The function whose body is being checked.
    fn current_function(&self) -> Option<FunctionId> {
        self.context.frame.as_ref().map(|frame| frame.function)
    }

    /// Is this in our own headers, or in no file at all?
    fn is_builtin(&self, span: Span) -> bool {
        span.line == 0 || self.sources[span.file].builtin
    }

    fn spell(&self, ty: Type<'a>) -> String {
        self.program.spell(ty)
    }

    fn text(&self, text: String) -> &'a str {
        self.arena.alloc_str(&text)
    }

    fn slice<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    fn node(&self, kind: ExprKind<'a>, ty: Type<'a>, category: Category, span: Span) -> Expr<'a> {
        self.context.is_poisoned.set(self.context.is_poisoned.get() || ty.is_error());
        self.spend(1, span);
        self.arena.alloc(Node { kind, ty, category, span })
    }

    fn prvalue(&self, kind: ExprKind<'a>, ty: Type<'a>, span: Span) -> Expr<'a> {
        self.node(kind, ty, Category::Prvalue, span)
    }

    fn pointer_to(&self, ty: Type<'a>) -> Type<'a> {
        if ty.is_error() { ty } else { Type::new(Kind::Pointer(self.arena.alloc(ty))) }
    }

    /// A reference to a reference collapses, and is an rvalue reference only if both are.
    fn reference_to(&self, ty: Type<'a>, is_rvalue: bool) -> Type<'a> {
        match ty.kind {
            Kind::Error => ty,
            Kind::Reference { to, is_rvalue: inner } => {
                Type::new(Kind::Reference { to, is_rvalue: is_rvalue && inner })
            }
            _ => Type::new(Kind::Reference { to: self.arena.alloc(ty), is_rvalue }),
        }
    }

    fn array_of(&self, element: Type<'a>, len: Option<u64>) -> Type<'a> {
        Type { kind: Kind::Array(self.arena.alloc(element.unqualified()), len), cv: element.cv }
    }

    /// The type of a copy: an array or a function becomes a pointer, and `const` goes.
    fn decayed(&self, ty: Type<'a>) -> Type<'a> {
        ty.element().or(ty.signature().map(|_| ty)).map_or(ty.unqualified(), |target| self.pointer_to(target))
    }

    /// Stands for an argument of a type, where only its type matters.
    fn example(&self, ty: Type<'a>, span: Span) -> Expr<'a> {
        let category = if matches!(ty.kind, Kind::Reference { is_rvalue: false, .. }) {
            Category::Lvalue
        } else {
            Category::Xvalue
        };
        self.node(ExprKind::Error, ty.without_reference(), category, span)
    }

    /// Runs `statements`, and then gives `value`.
    fn after(&self, statements: &[Stmt<'a>], value: Expr<'a>) -> Expr<'a> {
        self.comma(self.effects(statements, value.span), value, value.span)
    }

    fn effects(&self, statements: &[Stmt<'a>], span: Span) -> Expr<'a> {
        self.prvalue(ExprKind::Statements(self.slice(statements)), Type::VOID, span)
    }
}
