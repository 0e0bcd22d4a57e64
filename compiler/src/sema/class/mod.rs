//! Structs, classes and unions.
//!
//! A class comes to life in three steps, each taken only when needed: it is *declared* and can be pointed to,
//! *opened* so that its members can be looked up, and *completed* with a layout. Members are as lazy as
//! globals, so a method meant for the host costs nothing.

mod bit_field;
mod inherit;
mod layout;
mod member_pointer;
mod memberwise;
pub mod special;
mod vtable;

use super::Sema;
use super::names::{Entity, ItemId};
use super::template::Instance;
use super::tree::{Category, Class, ClassId, Expr, ExprKind, Field, FunctionId, Layout};
use super::types::Type;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{self, CONSTRUCTOR, Initializer};
use crate::syntax::index::{Declared, Enclosing, Entry, Item, index};
use crate::syntax::scopes::{ANYWHERE, NameKind, ScopeId};
use special::Specials;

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
    pub specials: Specials,
    pub bases: Vec<ClassId>,
    /// Its bases and theirs, each as often as it is reached.
    pub base_count: usize,
    /// Its bases and fields and theirs, once it is laid out. An array counts as one element.
    pub part_count: usize,
    /// Why a base is missing from those. It matters only if the layout is needed.
    pub base_error: Option<Box<Diagnostic>>,
    /// The bases whose constructors it inherits.
    pub inherits: Vec<ClassId>,
    /// The function behind each entry of its table of virtual functions, once that is known.
    pub slots: Option<&'a [FunctionId]>,
    pub is_closure: bool,
    /// The host compiler lets no derived class use its tail padding.
    pub is_plain: bool,
    /// The declarations of its methods, the host's too.
    pub methods: Vec<&'a Item<'a>>,
    /// Whether `T x;` has anything to do, once that is known.
    pub needs_construction: Option<bool>,
    /// It is declared in a function.
    pub is_local: bool,
    pub field_items: Vec<&'a Item<'a>>,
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

impl<'a> Sema<'a> {
    /// The class that `struct Name` or `struct Name { ... }` means.
    pub fn declare_class(&mut self, syntax: &'a ast::Class<'a>) -> Type<'a> {
        let Some(path) = syntax.name else {
            let class = self.add_class("", self.context.scope, syntax.keyword.span);
            self.classes[class].definition = Some(syntax);
            return Type::of_class(class);
        };
        let name = path.last.name;
        if syntax.body.is_none() {
            let found = self.find(path);
            let named = found
                .iter()
                .rfind(|entity| matches!(entity, Entity::Type(_) | Entity::Template(_) | Entity::Error));
            if let Some(entity) = named.map(|&entity| self.specialize(entity, &path.last)) {
                let ty = entity.ty().unwrap_or(Type::ERROR);
                self.bind(name, NameKind::Tag, Entity::Type(ty));
                return ty;
            }
        }
        if path.is_qualified()
            && let Some(class) = self.named_type(path).class()
        {
            self.classes[class].definition = Some(syntax);
            return Type::of_class(class);
        }
        // `struct Node *next` in a class, with no `Node` in sight, declares one in the namespace around it.
        let is_nested = self.context.item.is_some_and(|id| self.items[id].item.head.len() == 2);
        let is_home =
            |scope: &ScopeId| syntax.body.is_some() || is_nested || self.scopes.table[*scope].is_namespace;
        let home = self.scopes.chain(self.context.scope).find(is_home);
        let home = home.expect("the global scope is a namespace");
        let mut earlier = self.declared.get(&(home, name)).into_iter().flatten();
        let earlier = earlier.find_map(|entity| entity.ty()?.class());
        let is_ours = |class: &ClassId| {
            self.is_builtin(self.program.classes[*class].span) == self.is_builtin(path.span)
        };
        let class = earlier.filter(is_ours).unwrap_or_else(|| self.add_class(name, home, path.span));
        let entity = Entity::Type(Type::of_class(class));
        self.declared.entry((home, name)).or_default().push(entity);
        let is_elsewhere = |first: &ast::Class| first.keyword.position != syntax.keyword.position;
        if syntax.body.is_some() && self.classes[class].definition.replace(syntax).is_some_and(is_elsewhere) {
            self.report_redefinition(name, path.span, entity);
        }
        self.bind(name, NameKind::Tag, entity);
        Type::of_class(class)
    }

    pub fn add_class(&mut self, name: &'a str, home: ScopeId, span: Span) -> ClassId {
        let scope = self.scopes.open(home);
        let friends = self.scopes.open(scope);
        self.program.classes.push(Class {
            name: "",
            is_union: false,
            is_nameable: false,
            layout: None,
            destructor: None,
            span,
        });
        let class = self.classes.push(ClassInfo {
            name,
            scope,
            friends,
            definition: None,
            instance: None,
            defaults: Vec::new(),
            specials: Specials::default(),
            bases: Vec::new(),
            base_count: 0,
            part_count: 0,
            base_error: None,
            inherits: Vec::new(),
            slots: None,
            is_closure: false,
            is_plain: false,
            methods: Vec::new(),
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

    pub fn name_class(&mut self, class: ClassId, name: &str) {
        let scope = self.classes[class].scope;
        let home = &self.scopes.table[self.scopes.table[scope].parent.expect("a class is in a scope")];
        let qualified = self.text(format!("{}{name}", home.prefix));
        self.program.classes[class].is_nameable = home.is_namespace;
        self.program.classes[class].name = qualified;
        self.scopes.table[scope].prefix = self.text(format!("{qualified}::"));
    }

    /// Makes the class's members visible in its scope, and gives that.
    pub fn open_class(&mut self, class: ClassId) -> ScopeId {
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
        let body = syntax.body.unwrap_or_default();
        self.spend(body.len() as u64 / 4, syntax.keyword.span);
        self.program.classes[class].is_union = syntax.keyword.text == "union";
        let own_name =
            if self.classes[class].instance.is_some() { NameKind::TypeTemplate } else { NameKind::Tag };
        self.bind_in(scope, name, own_name, Entity::Type(Type::of_class(class)));
        let enclosing = Enclosing { name, starts_public: syntax.keyword.text != "class" };
        let mut imports = Vec::new();
        for entry in index(self.arena, body, Some(enclosing), &mut self.diagnostics) {
            if let Entry::Import(ast::Import::One(path)) = entry {
                imports.push(path);
            }
            let Some(item) = entry.item() else { continue };
            if item.has("static_assert") {
                let id = self.add_item(item, scope);
                self.classes[class].assertions.push(id);
            } else if item.has("friend") {
                if item.body.is_some() {
                    self.add_item(item, friends);
                }
            } else if is_field(item) {
                self.add_field_item(class, item);
            } else {
                self.classes[class].methods.extend(item.function_name().map(|_| item));
                self.add_item(item, scope);
            }
        }
        self.inherit(class, syntax, &imports);
        scope
    }

    /// A complete class that the compiler makes up, with fields of the given names and types.
    pub fn add_record(
        &mut self,
        name: &str,
        home: ScopeId,
        members: &[(&'a str, Type<'a>)],
        span: Span,
    ) -> ClassId {
        let class = self.add_class("", home, span);
        self.name_class(class, name);
        let (mut end, mut align, mut fields) = (0u64, 1, Vec::new());
        for &(name, ty) in members {
            let offset = end.next_multiple_of(self.program.align_of(ty).into());
            (end, align) = (offset + self.program.size_of(ty), align.max(self.program.align_of(ty)));
            fields.push(Field { name, ty, offset, bits: None, is_public: false, is_mutable: false, span });
        }
        let size = end.max(1).next_multiple_of(align.into());
        let layout = Layout {
            size,
            align,
            data_size: end,
            is_dynamic: false,
            bases: &[],
            fields: self.slice(&fields),
        };
        self.program.classes[class] =
            Class { layout: Some(layout), is_nameable: false, ..self.program.classes[class] };
        let info = &mut self.classes[class];
        (info.stage, info.is_local, info.defaults) = (Stage::Complete, true, vec![None; members.len()]);
        class
    }

    fn add_field_item(&mut self, class: ClassId, item: &'a Item<'a>) {
        let scope = self.classes[class].scope;
        self.classes[class].field_items.push(item);
        // The class of `struct Inner { ... } field;` can be named before this one is laid out.
        if let (Some(_), [tag @ Declared { kind: NameKind::Tag, .. }, ..]) = (item.members, item.names) {
            let first_field =
                item.names.iter().find(|name| name.start > tag.start).map_or(ANYWHERE, |field| field.start);
            let before_field = item.head.iter().take_while(|tok| tok.position < first_field).count();
            let end = item.head[..before_field].iter().rposition(|tok| matches!(tok.text, "}" | ")"));
            let head = &item.head[..end.map_or(before_field, |last| last + 1)];
            self.add_item(self.arena.alloc(Item { head, names: std::slice::from_ref(tag), ..*item }), scope);
        }
        for declared in item.names.iter().filter(|declared| declared.kind == NameKind::Value) {
            self.bind_in(scope, declared.path.last.name, NameKind::Value, Entity::Field(class));
        }
    }

    /// A class may be mentioned before the declaration that defines it has been checked.
    fn find_class_definition(&mut self, class: ClassId) {
        let ClassInfo { name, scope, instance, .. } = self.classes[class];
        match (instance, self.scopes.table[scope].parent) {
            (Some(instance), _) => self.define_instance(class, instance),
            (None, Some(home)) => {
                self.members(home, name, ANYWHERE);
                // `struct Outer::Inner { ... };`
                for id in self.qualified_items.get(name).cloned().unwrap_or_default() {
                    if self.classes[class].definition.is_none() && self.items[id].item.members.is_some() {
                        self.resolve_item(id);
                    }
                }
            }
            (None, None) => {}
        }
    }

    /// Lays the class out. False, with the reason reported, if that cannot be done.
    pub fn complete_class(&mut self, class: ClassId, needed_at: Span) -> bool {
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

    /// The names of the fields, with those of anonymous members.
    pub fn field_names(&self, class: ClassId) -> Vec<&'a str> {
        let names = |field: &Field<'a>| match field.ty.class().filter(|_| field.name.is_empty()) {
            Some(inner) => self.field_names(inner),
            None => vec![field.name],
        };
        self.program.fields(class).iter().flat_map(names).collect()
    }

    /// `object.name`, if the object's complete class has such a field.
    pub fn field(&self, object: Expr<'a>, name: &str, span: Span) -> Option<Expr<'a>> {
        let object = self.materialize(object);
        self.program.fields(object.ty.class()?).iter().find_map(|field| match field.name {
            "" => self.field(self.field_place(object, field, span), name, span),
            _ => (field.name == name).then(|| self.through_reference(self.field_place(object, field, span))),
        })
    }

    pub fn field_place(&self, object: Expr<'a>, field: &Field<'a>, span: Span) -> Expr<'a> {
        let ty = if field.is_mutable { field.ty } else { field.ty.with(object.ty.cv) };
        if let Some(bits) = field.bits {
            return self.bit_field(object, field.offset, bits, ty, span);
        }
        let category = if field.ty.referent().is_some() { Category::Lvalue } else { object.category };
        self.node(ExprKind::Field(object, field.offset), ty, category, span)
    }

    /// Is it initialised field by field from a braced list?
    pub fn is_aggregate_class(&mut self, class: ClassId) -> bool {
        let constructors = self.items_named(self.classes[class].scope, CONSTRUCTOR);
        !constructors.iter().any(|&id| is_provided(self.items[id].item))
            && self.program.fields(class).iter().all(|field| field.is_public)
            && !self.program.is_dynamic(class)
            && self.classes[class].inherits.is_empty()
    }

    /// The class whose member the current scope is, or is inside of.
    pub fn enclosing_class(&self) -> Option<ClassId> {
        self.scopes.chain(self.context.scope).find_map(|scope| self.class_of_scope.get(&scope).copied())
    }
}

/// Is the function neither `= default` nor `= delete`?
fn is_provided(item: &Item) -> bool {
    !item.has("default") && !item.has("delete")
}

fn is_field(item: &Item) -> bool {
    let is_anonymous = item.members.is_some() && item.names.is_empty();
    let is_enumeration = item.has("enum") && item.head.last().is_some_and(|tok| tok.text == "}");
    let has_value = item.names.iter().any(|declared| declared.kind == NameKind::Value) && !is_enumeration;
    let is_padding = item.names.is_empty() && item.has(":") && !item.has("enum");
    (is_anonymous || has_value || is_padding)
        && !item.has("static")
        && !item.has("typedef")
        && !item.has("using")
        && item.template.is_none()
}
