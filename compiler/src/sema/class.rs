//! Structs, classes and unions, laid out as the host compiler does (the Itanium ABI on x86-64).
//!
//! A class comes to life in three steps, each taken only when needed: it is *declared* and can be pointed to,
//! *opened* so that its members can be looked up, and *completed* with a layout. Members are as lazy as
//! globals, so a method meant for the host costs nothing.

use super::Sema;
use super::declaration::{is_for_device, item_span};
use super::declarator::MAX_OBJECT_SIZE;
use super::names::{Entity, ItemId};
use super::template::Instance;
use super::tree::{Bits, Category, Class, ClassId, Expr, ExprKind, Field, FunctionId, Layout};
use super::types::{Kind, Type};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{
    self, Attribute, CONSTRUCTOR, DESTRUCTOR, Declaration, Derived, Initializer, Specifiers,
};
use crate::syntax::index::{Declared, Enclosing, Item};
use crate::syntax::scopes::{ANYWHERE, NameKind, ScopeId};
use crate::syntax::token::{Tok, span_of};

#[derive(Clone)]
pub struct ClassInfo<'a> {
    /// Without qualifiers or template arguments.
    pub name: &'a str,
    /// Holds its members.
    pub scope: ScopeId,
    /// Holds the friend functions that it defines, which only argument-dependent lookup finds.
    pub friends: ScopeId,
    pub definition: Option<&'a ast::Class<'a>>,
    pub instance: Option<Instance<'a>>,
    /// The `= 0` of `int n = 0;`, for each field.
    pub defaults: Vec<Option<Initializer<'a>>>,
    /// The constructor that the compiler writes, once it has been needed.
    pub implicit_constructor: Option<FunctionId>,
    pub needs_construction: Option<bool>,
    /// It is declared in a function.
    pub is_local: bool,
    field_items: Vec<&'a Item<'a>>,
    assertions: Vec<ItemId>,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Declared,
    Open,
    Completing,
    Complete,
    /// Something in it is wrong, and that has been reported.
    Broken,
}

/// A field and the alignment that its attributes ask for.
struct Unplaced<'a> {
    field: Field<'a>,
    align: u32,
    is_packed: bool,
    default: Option<Initializer<'a>>,
}

impl<'a> Sema<'a> {
    /// The class that `struct Name` or `struct Name { ... }` means.
    pub(super) fn declare_class(&mut self, syntax: &'a ast::Class<'a>) -> Type<'a> {
        let Some(path) = syntax.name else {
            let class = self.add_class("", self.context.scope, syntax.keyword.span);
            self.classes[class].definition = Some(syntax);
            return Type::new(Kind::Class(class));
        };
        let name = path.last.name;
        if syntax.body.is_none() {
            let found = self.find(path);
            let named = found
                .iter()
                .rfind(|entity| matches!(entity, Entity::Type(_) | Entity::Template(_) | Entity::Error));
            if let Some(entity) = named.map(|&entity| self.specialize(entity, &path.last)) {
                let ty = if let Entity::Type(ty) = entity { ty } else { Type::ERROR };
                self.bind(name, NameKind::Tag, Entity::Type(ty));
                return ty;
            }
        }
        // `struct Node *next` in a class, with no `Node` in sight, declares one in the namespace around it.
        let is_home = |scope: &ScopeId| syntax.body.is_some() || self.scopes.table[*scope].is_namespace;
        let home = self.scopes.chain(self.context.scope).find(is_home);
        let home = home.expect("the global scope is a namespace");
        let mut earlier = self.declared.get(&(home, name)).into_iter().flatten();
        let earlier =
            earlier.find_map(|entity| if let Entity::Type(ty) = entity { ty.class() } else { None });
        let is_ours = |class: &ClassId| {
            self.is_builtin(self.program.classes[*class].span) == self.is_builtin(path.span)
        };
        let class = earlier.filter(is_ours).unwrap_or_else(|| self.add_class(name, home, path.span));
        let entity = Entity::Type(Type::new(Kind::Class(class)));
        self.declared.entry((home, name)).or_default().push(entity);
        let is_elsewhere = |first: &ast::Class| first.keyword.position != syntax.keyword.position;
        if syntax.body.is_some() && self.classes[class].definition.replace(syntax).is_some_and(is_elsewhere) {
            self.report_redefinition(name, path.span, entity);
        }
        self.bind(name, NameKind::Tag, entity);
        Type::new(Kind::Class(class))
    }

    pub(super) fn add_class(&mut self, name: &'a str, home: ScopeId, span: Span) -> ClassId {
        let scope = self.scopes.open(home);
        let friends = self.scopes.open(scope);
        self.program.classes.push(Class {
            name: "",
            is_union: false,
            is_nameable: false,
            layout: None,
            span,
        });
        let class = self.classes.push(ClassInfo {
            name,
            scope,
            friends,
            definition: None,
            instance: None,
            defaults: Vec::new(),
            implicit_constructor: None,
            needs_construction: None,
            is_local: self.context.frame.is_some(),
            field_items: Vec::new(),
            assertions: Vec::new(),
            stage: Stage::Declared,
        });
        self.class_of_scope.insert(scope, class);
        if !name.is_empty() {
            self.name_class(class, name);
        }
        class
    }

    pub(super) fn name_class(&mut self, class: ClassId, name: &str) {
        let scope = self.classes[class].scope;
        let home = &self.scopes.table[self.scopes.table[scope].parent.expect("a class is in a scope")];
        let qualified = self.text(format!("{}{name}", home.prefix));
        self.program.classes[class].is_nameable = home.is_namespace;
        self.program.classes[class].name = qualified;
        self.scopes.table[scope].prefix = self.text(format!("{qualified}::"));
    }

    /// Makes the class's members visible in its scope, and gives that.
    pub(super) fn open_class(&mut self, class: ClassId) -> ScopeId {
        let ClassInfo { name, scope, friends, .. } = self.classes[class];
        if self.classes[class].stage != Stage::Declared {
            return scope;
        }
        if self.classes[class].definition.is_none() {
            self.find_class_definition(class);
        }
        let Some(syntax) =
            self.classes[class].definition.filter(|_| self.classes[class].stage == Stage::Declared)
        else {
            return scope;
        };
        self.classes[class].stage = Stage::Open;
        self.program.classes[class].is_union = syntax.keyword.text == "union";
        let own_name =
            if self.classes[class].instance.is_some() { NameKind::TypeTemplate } else { NameKind::Tag };
        self.bind_in(scope, name, own_name, Entity::Type(Type::new(Kind::Class(class))));
        if let Some(bases) = syntax.bases {
            self.break_class(class, span_of(bases), "inheritance");
        }
        let enclosing = Enclosing { name, starts_public: syntax.keyword.text != "class" };
        for item in self.index_members(syntax.body.unwrap_or_default(), enclosing) {
            if item.has("virtual") {
                self.break_class(class, item_span(item), "virtual functions");
            } else if is_destructor_with_effects(item) {
                self.break_class(class, item_span(item), "destructors");
            } else if item.has("static_assert") {
                let id = self.add_item(item, scope, scope, 0);
                self.classes[class].assertions.push(id);
            } else if item.has("friend") {
                item.body.inspect(|_| _ = self.add_item(item, friends, friends, 0));
            } else if is_field(item) {
                self.add_field_item(class, item);
            } else {
                self.add_item(item, scope, scope, 0);
            }
        }
        scope
    }

    fn add_field_item(&mut self, class: ClassId, item: &'a Item<'a>) {
        let scope = self.classes[class].scope;
        self.classes[class].field_items.push(item);
        // The class of `struct Inner { ... } field;` can be named before this one is laid out.
        if let (Some(_), [tag @ Declared { kind: NameKind::Tag, .. }, ..]) = (item.members, item.names) {
            let first_field = item.names.get(1).map_or(ANYWHERE, |field| field.start);
            let before_field = item.head.iter().take_while(|tok| tok.position < first_field).count();
            let end = item.head[..before_field].iter().rposition(|tok| matches!(tok.text, "}" | ")"));
            let head = &item.head[..end.map_or(before_field, |last| last + 1)];
            self.add_item(
                self.arena.alloc(Item { head, names: std::slice::from_ref(tag), ..*item }),
                scope,
                scope,
                0,
            );
        }
        for declared in item.names.iter().filter(|declared| declared.kind == NameKind::Value) {
            self.bind_in(scope, declared.path.last.name, NameKind::Value, Entity::Field(class));
        }
    }

    fn break_class(&mut self, class: ClassId, span: Span, features: &str) {
        if std::mem::replace(&mut self.classes[class].stage, Stage::Broken) != Stage::Broken {
            self.diagnostics.push(crate::syntax::parser::unsupported(span, features));
        }
    }

    /// A class may be mentioned before the declaration that defines it has been checked.
    fn find_class_definition(&mut self, class: ClassId) {
        let ClassInfo { name, scope, instance, .. } = self.classes[class];
        match (instance, self.scopes.table[scope].parent) {
            (Some(instance), _) => self.define_instance(class, instance),
            (None, Some(home)) => _ = self.members(home, name, ANYWHERE),
            (None, None) => {}
        }
    }

    /// Lays the class out. False, with the reason reported, if that cannot be done.
    pub(super) fn complete_class(&mut self, class: ClassId, needed_at: Span) -> bool {
        let scope = self.open_class(class);
        let Class { name, span, .. } = self.program.classes[class];
        let problem = match self.classes[class].stage {
            Stage::Complete => return true,
            Stage::Broken => return false,
            Stage::Declared => "is declared but not defined, so its size is not known",
            Stage::Completing => "cannot contain itself; use a pointer to it",
            Stage::Open => {
                self.classes[class].stage = Stage::Completing;
                let layout = self.detached(scope, span, |sema| sema.lay_out(class)).flatten();
                self.program.classes[class].layout = layout;
                self.classes[class].stage = if layout.is_some() { Stage::Complete } else { Stage::Broken };
                self.classes[class].assertions.clone().into_iter().for_each(|item| self.resolve_item(item));
                return layout.is_some();
            }
        };
        self.error("incomplete-type", needed_at, format!("`{name}` {problem}"));
        false
    }

    fn lay_out(&mut self, class: ClassId) -> Option<Layout<'a>> {
        let syntax = self.classes[class].definition?;
        let mut unplaced = Vec::new();
        for item in self.classes[class].field_items.clone() {
            let &Declaration::Simple(specifiers, declarators) = self.parse_head(item)? else { continue };
            self.read_fields(class, item, specifiers, declarators, &mut unplaced)?;
        }
        // Positions are in bits, for the sake of bit-fields.
        let (mut end, mut align) = (0u64, self.alignment(syntax.attributes.iter()));
        let mut fields = Vec::new();
        for Unplaced { mut field, align: asked, is_packed, default } in unplaced {
            let is_packed = is_packed || has_packed(syntax.attributes.iter());
            let natural = self.program.align_of(field.ty);
            let field_align = asked.max(if is_packed { 1 } else { natural }).min(syntax.keyword.max_align);
            if field.bits.is_some()
                && (field_align != natural || syntax.keyword.max_align != u32::MAX || is_packed)
            {
                self.refuse(field.span, "packed or aligned bit-fields");
                return None;
            }
            let start = if self.program.classes[class].is_union { 0 } else { end };
            let size = self.program.size_of(field.ty);
            end = end.max(place_field(&mut field, start, size, field_align));
            // A bit-field with no name is only padding.
            if field.bits.is_none() || !field.name.is_empty() {
                align = align.max(field_align);
                fields.push(field);
                self.classes[class].defaults.push(default);
            }
        }
        let size = end.div_ceil(8);
        if size > MAX_OBJECT_SIZE {
            self.error(
                "too-large",
                syntax.keyword.span,
                format!("this type takes {size} bytes, which is too many"),
            );
            return None;
        }
        // Distinct objects have distinct addresses, so even an empty class takes a byte.
        Some(Layout { size: size.max(1).next_multiple_of(align.into()), align, fields: self.slice(&fields) })
    }

    fn read_fields(
        &mut self,
        class: ClassId,
        item: &Item<'a>,
        specifiers: Specifiers<'a>,
        declarators: &'a [ast::InitDeclarator<'a>],
        out: &mut Vec<Unplaced<'a>>,
    ) -> Option<()> {
        let field = |name, ty, span| Field {
            name,
            ty,
            offset: 0,
            bits: None,
            is_public: item.is_public,
            is_mutable: specifiers.has("mutable"),
            span,
        };
        let base = self.attempt(|sema| sema.base_type(specifiers));
        if let ([], Ok(base)) = (declarators, &base) {
            self.require_complete(*base, specifiers.span).then_some(())?;
            for name in self.field_names(base.class()?) {
                self.bind(name, NameKind::Value, Entity::Field(class));
            }
            out.push(Unplaced {
                field: field("", *base, specifiers.span),
                align: 1,
                is_packed: false,
                default: None,
            });
        }
        for declarator in declarators {
            let (derived, span) = (declarator.declarator.derived, declarator.name.span);
            let ty = match &base {
                Ok(base) => self.derive(*base, derived, span),
                // A pointer to a host type, such as `FILE *`, takes eight bytes like any other.
                Err(_) if matches!(derived.first(), Some(Derived::Pointer(_))) => {
                    self.derive(Type::VOID, derived, span)
                }
                Err(error) => self.reject(self.needed_for_layout(class, (**error).clone())).ty,
            };
            let is_flexible = matches!(ty.kind, Kind::Array(_, None)) && !out.is_empty();
            (is_flexible || self.require_complete(ty, span)).then_some(())?;
            let attributes = || specifiers.attributes().chain(declarator.declarator.attributes);
            let (align, is_packed) = (self.alignment(attributes()), has_packed(attributes()));
            let name = declarator.name.last.name;
            let bits = match declarator.width {
                Some(width) => Some(Bits { shift: 0, width: self.bit_width(ty, width, !name.is_empty())? }),
                None => None,
            };
            out.push(Unplaced {
                field: Field { bits, ..field(name, ty, span) },
                align,
                is_packed,
                default: declarator.initializer,
            });
        }
        Some(())
    }

    fn needed_for_layout(&self, class: ClassId, error: Diagnostic) -> Diagnostic {
        let Class { name, span, .. } = self.program.classes[class];
        error.with_related(span, format!("device code uses `{name}`, so it needs the type of every field"))
    }

    /// The names of the fields, with those of anonymous members.
    pub(super) fn field_names(&self, class: ClassId) -> Vec<&'a str> {
        let names = |field: &Field<'a>| match field.ty.class().filter(|_| field.name.is_empty()) {
            Some(inner) => self.field_names(inner),
            None => vec![field.name],
        };
        self.program.fields(class).iter().flat_map(names).collect()
    }

    /// `object.name`, if the object's complete class has such a field.
    pub(super) fn field(&self, object: Expr<'a>, name: &str, span: Span) -> Option<Expr<'a>> {
        let object = self.materialize(object);
        self.program.fields(object.ty.class()?).iter().find_map(|field| match field.name {
            "" => self.field(self.field_place(object, field, span), name, span),
            _ => (field.name == name).then(|| self.through_reference(self.field_place(object, field, span))),
        })
    }

    pub(super) fn field_place(&self, object: Expr<'a>, field: &Field<'a>, span: Span) -> Expr<'a> {
        let ty = if field.is_mutable { field.ty } else { field.ty.with(object.ty.cv) };
        if let Some(bits) = field.bits {
            return self.bit_field(object, field.offset, bits, ty, span);
        }
        let category = if field.ty.referent().is_some() { Category::Lvalue } else { object.category };
        self.node(ExprKind::Field(object, field.offset), ty, category, span)
    }

    /// Is it initialised field by field from a braced list?
    pub(super) fn is_aggregate_class(&mut self, class: ClassId) -> bool {
        let constructors = self.items_named(self.classes[class].scope, CONSTRUCTOR);
        let is_provided = |item: &Item| !item.has("default") && !item.has("delete");
        !constructors.iter().any(|&id| is_provided(self.items[id].item))
            && self.program.fields(class).iter().all(|field| field.is_public)
    }

    /// Does the class itself declare a `name` (a constructor or `operator=`) that copies it, with a body?
    pub(super) fn declares_copy(&mut self, class: ClassId, name: &str) -> bool {
        let members = self.members(self.classes[class].scope, name, ANYWHERE);
        members.iter().any(|member| {
            let &Entity::Function(function) = member else { return false };
            let params = self.program.functions[function].params;
            matches!(params, [only] if only.ty.referent().unwrap_or(only.ty).class() == Some(class))
                && !self.functions[function].is_defaulted
        })
    }

    /// Would copying its bytes skip a field's own copy constructor or `operator=`?
    pub(super) fn field_declares_copy(&mut self, class: ClassId, name: &str) -> bool {
        let inner =
            self.program.fields(class).iter().filter_map(|field| field.ty.innermost_element().class());
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending: Vec<ClassId> = inner.collect();
        while let Some(class) = pending.pop() {
            if seen.insert(class) {
                if self.declares_copy(class, name) {
                    return true;
                }
                pending.extend(
                    self.program
                        .fields(class)
                        .iter()
                        .filter_map(|field| field.ty.innermost_element().class()),
                );
            }
        }
        false
    }

    /// The class whose member the current scope is, or is inside of.
    pub(super) fn enclosing_class(&self) -> Option<ClassId> {
        self.scopes.chain(self.context.scope).find_map(|scope| self.class_of_scope.get(&scope).copied())
    }
}

/// Puts `field` at bit `start` or as soon after as it may go, and gives the bit at which it ends.
fn place_field(field: &mut Field, start: u64, size: u64, align: u32) -> u64 {
    let unit = u64::from(align) * 8;
    let width = field.bits.map_or(size * 8, |bits| bits.width.into());
    let shares_unit = field.bits.is_some() && width > 0 && start % unit + width <= unit;
    let start = if shares_unit { start } else { start.next_multiple_of(unit) };
    field.offset = start / unit * u64::from(align);
    field.bits = field.bits.map(|bits| Bits { shift: (start % unit) as u32, ..bits });
    start + width
}

fn has_packed<'a>(mut attributes: impl Iterator<Item = &'a Attribute<'a>>) -> bool {
    attributes.any(|attribute| attribute.name == "packed")
}

fn is_field(item: &Item) -> bool {
    let is_anonymous = item.members.is_some() && item.names.is_empty();
    let is_enumeration = item.has("enum") && item.head.last().is_some_and(|tok: &Tok| tok.text == "}");
    let has_value = item.names.iter().any(|declared| declared.kind == NameKind::Value) && !is_enumeration;
    let is_padding = item.names.is_empty() && item.has(":") && !item.has("enum");
    (is_anonymous || has_value || is_padding)
        && !item.has("static")
        && !item.has("typedef")
        && item.template.is_none()
}

/// A destructor that would run on the device and do something.
fn is_destructor_with_effects(item: &Item) -> bool {
    item.function_name().is_some_and(|declared| declared.path.last.name == DESTRUCTOR)
        && is_for_device(item)
        && item.body.map_or(!item.has("default"), |body| body.len() > 2)
}
