//! Tokens and syntax trees as text, for `minicuda ir --emit tokens|ast`.
//!
//! A tree prints one node to a line, with its children indented below it.

use std::fmt::Write;

use super::ast::{
    Argument, Body, Declaration, Declarator, Derived, Expr, ExprKind, Import, Initializer, MemberInitializer,
    Path, Segment, Specifier, Specifiers, Stmt, StmtKind, Test, TypeName,
};
use super::token::Tokens;
use super::with_stack;
use crate::lex::Token;
use crate::source::Sources;

/// A range of tokens and what the parser made of it.
#[derive(Clone, Copy)]
pub enum Parsed<'a> {
    Head(Tokens<'a>, &'a Declaration<'a>),
    Body(Tokens<'a>, Body<'a>),
}

/// One line for each of the user's tokens: its place, its kind and its text.
pub fn tokens(tokens: &[Token], sources: &Sources) -> String {
    let mut text = String::new();
    for token in tokens.iter().filter(|token| !sources[token.span.file].builtin) {
        let place = format!("{}:{}:{}", sources[token.span.file].name, token.span.line, token.span.column);
        let _ =
            writeln!(text, "{place:<24} {:<7} {}", format!("{:?}", token.kind).to_lowercase(), token.text);
    }
    text
}

/// The trees in source order. A template appears once, however often it was parsed.
pub fn trees(mut parsed: Vec<Parsed>) -> String {
    let position = |(Parsed::Head(tokens, _) | Parsed::Body(tokens, _)): &Parsed| tokens[0].position;
    parsed.sort_by_key(position);
    parsed.dedup_by_key(|parsed| position(parsed));
    let mut printer = Printer::default();
    for tree in parsed {
        match tree {
            Parsed::Head(_, declaration) => printer.declaration(declaration),
            Parsed::Body(_, body) => printer.node("body", |printer| {
                for MemberInitializer { name, initializer, .. } in body.members {
                    printer
                        .node(&format!("member {}", path(name)), |printer| printer.initializer(initializer));
                }
                body.statements.iter().for_each(|statement| printer.statement(statement));
            }),
        }
    }
    printer.text
}

#[derive(Default)]
struct Printer {
    text: String,
    depth: usize,
}

impl Printer {
    /// Indentation stops here, so that a very deep tree does not take quadratic space.
    const MAX_INDENT: usize = 200;

    fn node(&mut self, label: &str, children: impl FnOnce(&mut Self)) {
        let _ = writeln!(self.text, "{:indent$}{label}", "", indent = (2 * self.depth).min(Self::MAX_INDENT));
        self.depth += 1;
        with_stack(|| children(self));
        self.depth -= 1;
    }

    fn over<'e>(&mut self, label: &str, children: impl IntoIterator<Item = &'e Expr<'e>>) {
        self.node(label, |printer| children.into_iter().for_each(|child| printer.expression(child)));
    }

    fn leaf(&mut self, label: &str) {
        self.node(label, |_| {});
    }

    fn declaration(&mut self, declaration: &Declaration) {
        match *declaration {
            Declaration::Simple(shared, declarators) => {
                self.node(&format!("declare {}", specifiers(shared)), |printer| {
                    for declared in declarators {
                        printer.node(&path(declared.name), |printer| {
                            printer.declarator(&declared.declarator);
                            declared.initializer.inspect(|initializer| printer.initializer(initializer));
                        });
                    }
                })
            }
            Declaration::Alias(name, ty) => {
                self.node(&format!("alias {}", name.text), |printer| printer.type_name(ty))
            }
            Declaration::StaticAssert(test, _) => self.over("static_assert", [test]),
            Declaration::Import(Import::All(name)) => self.leaf(&format!("using namespace {}", path(name))),
            Declaration::Import(Import::One(name)) => self.leaf(&format!("using {}", path(name))),
            Declaration::Import(Import::Renamed(alias, name)) => {
                self.leaf(&format!("namespace {} = {}", alias.text, path(name)))
            }
        }
    }

    /// Reads as one says it: `*rows[4]` is an array of 4, of pointers.
    fn declarator(&mut self, declarator: &Declarator) {
        for derived in declarator.derived.iter().rev() {
            match *derived {
                Derived::Pointer(qualifiers) => {
                    self.leaf(format!("pointer {}", specifiers(qualifiers)).trim_end())
                }
                Derived::Reference { is_rvalue } => {
                    self.leaf(if is_rvalue { "rvalue reference" } else { "reference" })
                }
                Derived::MemberPointer(class, _) => {
                    self.leaf(&format!("pointer to member of {}", path(class)))
                }
                Derived::Array(bound) => self.over("array", bound),
                Derived::Function(signature) => self.node("function", |printer| {
                    for param in signature.params {
                        printer.type_name(param.ty);
                        param.default.inspect(|value| printer.over("default", [*value]));
                    }
                    signature
                        .result
                        .inspect(|result| printer.node("->", |printer| printer.type_name(result)));
                }),
            }
        }
    }

    fn type_name(&mut self, ty: &TypeName) {
        let name = ty.declarator.name.map_or("type".to_owned(), |name| format!("{}:", path(name)));
        self.node(&format!("{name} {}", specifiers(ty.specifiers)), |printer| {
            printer.declarator(&ty.declarator)
        });
    }

    fn initializer(&mut self, initializer: &Initializer) {
        match *initializer {
            Initializer::Equals(value) => self.over("=", [value]),
            Initializer::Parens(args) => self.over("arguments", args),
            Initializer::Braces(list) => self.expression(list),
            Initializer::Defaulted => self.leaf("= default"),
            Initializer::Deleted => self.leaf("= delete"),
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement.kind {
            StmtKind::Block(inner) => {
                self.node("block", |printer| inner.iter().for_each(|inner| printer.statement(inner)))
            }
            StmtKind::Expr(expr) => self.expression(expr),
            StmtKind::Declaration(declaration) => self.declaration(declaration),
            StmtKind::If { is_constexpr, test, then, otherwise } => {
                self.tested(if is_constexpr { "if constexpr" } else { "if" }, test, then);
                otherwise.inspect(|otherwise| self.node("else", |printer| printer.statement(otherwise)));
            }
            StmtKind::Switch(test, body) => self.tested("switch", test, body),
            StmtKind::While(test, body) => self.tested("while", test, body),
            StmtKind::DoWhile(body, test) => self.node("do", |printer| {
                printer.statement(body);
                printer.over("while", [test]);
            }),
            StmtKind::For { init, test, step, body } => self.node("for", |printer| {
                printer.statement(init);
                printer.node("while", |printer| test.into_iter().for_each(|test| printer.test(test)));
                printer.over("step", step);
                printer.statement(body);
            }),
            StmtKind::RangeFor { element, range, body } => self.node("for each", |printer| {
                printer.type_name(element);
                printer.over("in", [range]);
                printer.statement(body);
            }),
            StmtKind::Case(value) => self.over(if value.is_some() { "case" } else { "default" }, value),
            StmtKind::Label(name) => self.leaf(&format!("label {}", name.text)),
            StmtKind::Goto(name) => self.leaf(&format!("goto {}", name.text)),
            StmtKind::Break => self.leaf("break"),
            StmtKind::Continue => self.leaf("continue"),
            StmtKind::Return(value) => self.over("return", value),
            StmtKind::Error(_) => self.leaf("error"),
        }
    }

    fn tested(&mut self, label: &str, test: &Test, body: &Stmt) {
        self.node(label, |printer| {
            printer.test(test);
            printer.statement(body);
        });
    }

    fn test(&mut self, test: &Test) {
        test.setup.iter().for_each(|statement| self.statement(statement));
        self.expression(test.value);
    }

    fn expression(&mut self, expr: &Expr) {
        match expr.kind {
            ExprKind::Literal(token) => self.leaf(token.text),
            ExprKind::Str(tokens) => self.leaf(&joined(tokens)),
            ExprKind::This => self.leaf("this"),
            ExprKind::Name(name) => self.leaf(&path(name)),
            ExprKind::Parenthesized(inner) => self.expression(inner),
            ExprKind::Prefix(op, operand) => self.over(&format!("prefix {op}"), [operand]),
            ExprKind::Postfix(op, operand) => self.over(&format!("postfix {op}"), [operand]),
            ExprKind::Binary(op, left, right) | ExprKind::Assign(op, left, right) => {
                self.over(op, [left, right])
            }
            ExprKind::Conditional(test, then, otherwise) => self.over("?:", [test, then, otherwise]),
            ExprKind::Call(callee, args) => self.over("call", [callee].into_iter().chain(args)),
            ExprKind::Index(array, index) => self.over("[]", [array, index]),
            ExprKind::Member { object, arrow, name } => {
                self.over(&format!("{}{}", if arrow { "->" } else { "." }, path(name)), [object])
            }
            ExprKind::Cast { keyword, ty, operand } => self.node(keyword.unwrap_or("cast"), |printer| {
                printer.type_name(ty);
                printer.expression(operand);
            }),
            ExprKind::Construct(ty, initializer) => self.node("construct", |printer| {
                printer.type_name(ty);
                printer.initializer(&initializer);
            }),
            ExprKind::Measure(op, Argument::Type(ty)) => self.node(op, |printer| printer.type_name(ty)),
            ExprKind::Measure(op, Argument::Value(value)) => self.over(op, [value]),
            ExprKind::Expansion(pattern) => self.over("...", [pattern]),
            ExprKind::Fold(left, op, right) => {
                self.over(&format!("fold {op}"), left.into_iter().chain(right))
            }
            ExprKind::PackSize(name) => self.leaf(&format!("sizeof... {}", name.text)),
            ExprKind::Lambda(lambda) => self.leaf(&format!("lambda {}", joined(lambda.captures))),
            ExprKind::New(new) => self.node("new", |printer| {
                new.placement.iter().for_each(|arg| printer.expression(arg));
                printer.type_name(new.ty);
                new.initializer.inspect(|initializer| printer.initializer(initializer));
            }),
            ExprKind::Delete { is_array, pointer, .. } => {
                self.over(if is_array { "delete[]" } else { "delete" }, [pointer])
            }
            ExprKind::Launch { kernel, config, args } => {
                self.over(&format!("launch {}", joined(config)), [kernel].into_iter().chain(args))
            }
            ExprKind::Statements(inner) => self.statement(&Stmt::new(StmtKind::Block(inner), expr.span)),
            ExprKind::List(items) => self.over("{}", items),
            ExprKind::Designated(name, value) => self.over(&format!(".{} =", name.text), [value]),
        }
    }
}

fn specifiers(specifiers: Specifiers) -> String {
    let named = |keyword: &str, name: Option<&Path>| {
        name.map_or(keyword.to_owned(), |name| format!("{keyword} {}", path(name)))
    };
    let words = specifiers.list.iter().flat_map(|specifier| match *specifier {
        Specifier::Keyword(token) => vec![token.text.to_owned()],
        Specifier::Attributes(attributes) => {
            attributes.iter().map(|it| format!("[{}({})]", it.name, arguments(it.args))).collect()
        }
        Specifier::Named(name) => vec![path(name)],
        Specifier::Decltype(_) => vec!["decltype(...)".to_owned()],
        Specifier::Class(class) => vec![named(class.keyword.text, class.name)],
        Specifier::Enum(declaration) => vec![named("enum", declaration.name)],
    });
    words.collect::<Vec<_>>().join(" ")
}

fn path(path: &Path) -> String {
    let segments: Vec<String> = path.qualifiers.iter().chain([&path.last]).map(segment).collect();
    format!("{}{}", if path.is_global { "::" } else { "" }, segments.join("::"))
}

fn segment(segment: &Segment) -> String {
    format!("{}{}", segment.name, segment.args.map_or(String::new(), |args| format!("<{}>", arguments(args))))
}

fn arguments(args: &[Tokens]) -> String {
    args.iter().map(|tokens| joined(tokens)).collect::<Vec<_>>().join(", ")
}

fn joined(tokens: Tokens) -> String {
    tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
}
