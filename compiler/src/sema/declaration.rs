//! Sorting a declaration by what it declares.

use super::Sema;
use super::names::{Entity, ItemId};
use super::tree::Stmt;
use super::types::{Kind, Type};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{self, Declaration, Derived, InitDeclarator, Specifier, Specifiers};
use crate::syntax::index::Item;
use crate::syntax::print::Parsed;
use crate::syntax::scopes::NameKind;
use crate::syntax::token::{Tokens, span_of, unquoted};

/// Without one of these, a function or a global variable belongs to the host.
const DEVICE_WORDS: [&str; 5] = ["__device__", "__global__", "__constant__", "__managed__", "__shared__"];

pub fn is_for_device(item: &Item) -> bool {
    let is_guide = item.function_name().is_some_and(|name| name.path.last.name.starts_with(ast::GUIDE));
    let has_no_code = matches!(item.head.last().map(|tok| tok.text), Some("default" | "delete"));
    is_guide || has_no_code || DEVICE_WORDS.iter().chain(&["constexpr"]).any(|word| item.has(word))
}

impl<'a> Sema<'a> {
    /// Checks a declaration outside any function, now that something needs it.
    pub(super) fn declare_item(&mut self, id: ItemId) {
        let item = self.items[id].item;
        let is_member_definition = item.names.iter().any(|declared| declared.path.is_qualified());
        if let Some(function) = item.function_name().filter(|_| !is_for_device(item) && !is_member_definition)
        {
            return self.bind(
                function.path.last.name,
                NameKind::Function,
                Entity::HostFunction(function.path.span),
            );
        }
        if item.template.is_some() {
            return self.declare_template(id);
        }
        let is_host_variable = !is_for_device(item)
            && !item.has("enum")
            && item.names.iter().all(|declared| declared.kind == NameKind::Value);
        if !is_host_variable {
            return self.declare_parsed(item);
        }
        // It may be a constant, or be wanted for its size. If we cannot read it, it is simply the host's.
        if self.attempt(|sema| sema.declare_parsed(item)).is_err() {
            for declared in item.names {
                self.bind(declared.path.last.name, NameKind::Value, Entity::HostVariable(declared.path.span));
            }
        }
    }

    fn declare_parsed(&mut self, item: &'a Item<'a>) {
        if let Some(declaration) = self.parse_head(item) {
            self.declaration(declaration, Some(item), &mut Vec::new());
        }
    }

    pub(super) fn parse_head(&mut self, item: &Item<'a>) -> Option<&'a Declaration<'a>> {
        let declaration = self.parse(|grammar, site| grammar.head(item, site))?;
        if !self.is_builtin(item.head[0].span) {
            self.parsed.push(Parsed::Head(item.head, declaration));
        }
        Some(declaration)
    }

    /// Declares its names in the current scope. What must happen at run time goes to `out`.
    pub(super) fn declaration(
        &mut self,
        declaration: &Declaration<'a>,
        item: Option<&'a Item<'a>>,
        out: &mut Vec<Stmt<'a>>,
    ) {
        match *declaration {
            Declaration::Import(import) => self.scopes.import(self.context.scope, import),
            Declaration::Alias(name, ty) => {
                let ty = self.type_name(ty);
                self.bind(name.text, NameKind::Alias, Entity::Type(ty));
            }
            Declaration::StaticAssert(test, message) => self.static_assertion(test, message),
            Declaration::Simple(specifiers, []) => self.declaration_of_nothing(specifiers, out),
            Declaration::Simple(specifiers, [only]) if is_function(only) && !specifiers.has("typedef") => {
                self.bind_function(specifiers, only, item)
            }
            Declaration::Simple(specifiers, declarators) => {
                let base = self.base_type(specifiers);
                for declarator in declarators {
                    if let Some(width) = declarator.width {
                        self.error(
                            "bad-declaration",
                            width.span,
                            "only a field of a struct can have a width",
                        );
                    }
                    if specifiers.has("typedef") {
                        self.declare_typedef(specifiers, base, declarator);
                    } else if is_function(declarator) {
                        self.bind_function(specifiers, declarator, item);
                    } else {
                        self.declare_variable(specifiers, base, declarator, out);
                    }
                }
            }
        }
    }

    fn bind_function(
        &mut self,
        specifiers: Specifiers<'a>,
        declarator: &InitDeclarator<'a>,
        item: Option<&'a Item<'a>>,
    ) {
        let entity =
            self.declare_function(specifiers, declarator, item, None).map_or(Entity::Error, Entity::Function);
        self.bind(declared_name(declarator, item), NameKind::Function, entity);
    }

    /// `struct Point { ... };`, or an anonymous union among a function's variables.
    fn declaration_of_nothing(&mut self, specifiers: Specifiers<'a>, out: &mut Vec<Stmt<'a>>) {
        let ty = self.base_type(specifiers);
        match specifiers
            .list
            .iter()
            .find(|specifier| matches!(specifier, Specifier::Class(_) | Specifier::Enum(_)))
        {
            Some(Specifier::Class(ast::Class { name: None, .. })) if self.context.frame.is_some() => {
                self.declare_anonymous_union(ty, specifiers, out);
            }
            None if !ty.is_error() => {
                _ = self.error("syntax", specifiers.span, "this declaration has no name to declare")
            }
            _ => {}
        }
    }

    fn declare_typedef(
        &mut self,
        specifiers: Specifiers<'a>,
        base: Type<'a>,
        declarator: &InitDeclarator<'a>,
    ) {
        let name = declarator.name.last;
        let ty = self.derive(base, declarator.declarator.derived, name.span);
        let attributes = specifiers.attributes().chain(declarator.declarator.attributes);
        let asked = self.alignment(attributes);
        if asked > 1 && self.require_complete(ty, name.span) && asked != self.program.align_of(ty) {
            self.refuse(name.span, "a `typedef` that changes alignment (align the struct itself)");
        }
        let qualified = self.text(format!("{}{}", self.scopes.table[self.context.scope].prefix, name.name));
        match ty.kind {
            Kind::Class(class) if self.program.classes[class].name.is_empty() => {
                self.name_class(class, name.name)
            }
            Kind::Enum(id, _) if self.program.enums[id].name.is_empty() => {
                self.program.enums[id].name = qualified
            }
            _ => {}
        }
        self.bind(name.name, NameKind::Alias, Entity::Type(ty));
    }

    fn static_assertion(&mut self, test: &ast::Expr<'a>, message: Option<Tokens<'a>>) {
        let value = self.condition(test);
        if self.constant_integer(value, "the condition of `static_assert`") == Some(0) {
            let text = unquoted(message.unwrap_or_default());
            let message = format!("static assertion failed{}{text}", if text.is_empty() { "" } else { ": " });
            self.report(Diagnostic::error("static-assert", test.span, message).with_label("this is false"));
        }
    }

    /// Reports a second definition of a local name.
    pub(super) fn check_fresh(&mut self, name: &'a str, span: Span) {
        let bindings: Vec<_> = self.scopes.own(self.context.scope, name).to_vec();
        if let Some(&first @ Entity::Variable(_)) = self.entities(&bindings).first() {
            self.report_redefinition(name, span, first);
        }
    }

    pub(super) fn report_redefinition(&mut self, name: &str, span: Span, first: Entity<'a>) {
        let mut error = Diagnostic::error("redefinition", span, format!("`{name}` is defined twice"));
        error.related.extend(self.declared_at(first).map(|span| (span, "the first definition".to_owned())));
        self.report(error.with_help(match first {
            Entity::Variable(_) => "rename one of them, or leave out the type to assign to the first",
            _ => "rename or remove one of them",
        }));
    }
}

fn is_function(declarator: &InitDeclarator) -> bool {
    matches!(declarator.declarator.derived.last(), Some(Derived::Function(_)))
}

/// The name that a function is found by. Only the index knows that `Point(int x)` is a constructor.
pub fn declared_name<'a>(declarator: &InitDeclarator<'a>, item: Option<&Item<'a>>) -> &'a str {
    let functions =
        |item: &Item| item.names.iter().filter(|declared| declared.kind == NameKind::Function).count();
    let only = item.filter(|item| functions(item) == 1).and_then(Item::function_name);
    only.map_or(declarator.name, |declared| &declared.path).last.name
}

/// The one declarator of a function's declaration.
pub fn function_parts<'a>(declaration: &Declaration<'a>) -> Option<(Specifiers<'a>, &'a InitDeclarator<'a>)> {
    match *declaration {
        Declaration::Simple(specifiers, [only]) if is_function(only) => Some((specifiers, only)),
        _ => None,
    }
}

/// Where to point for a declaration: at its first name, if it has one.
pub fn item_span(item: &Item) -> Span {
    item.names.first().map_or(span_of(item.head), |declared| declared.path.span)
}
