//! From a name to what it means, checking its declaration on first use.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::Sema;
use super::template::TemplateId;
use super::tree::{ClassId, Expr, FunctionId, Role, VariableId};
use super::types::{Kind, Type};
use crate::diagnostic::Diagnostic;
use crate::entity;
use crate::ir::{Axis, Special};
use crate::source::Span;
use crate::syntax::ast::{Path, Segment};
use crate::syntax::index::{Entry, Item, index};
use crate::syntax::scopes::{ANYWHERE, Binding, NameKind, ScopeId, Scopes};
use crate::syntax::token::{MAX_NESTING, Tok, Tokens};

entity!(pub struct ItemId = "item");

#[derive(Clone, Copy, Debug)]
pub enum Entity<'a> {
    /// Its declaration is wrong, and that has been reported.
    Error,
    Variable(VariableId),
    /// An enumerator, or the value of a template parameter.
    Constant(Expr<'a>),
    Type(Type<'a>),
    Function(FunctionId),
    Template(TemplateId),
    Namespace(ScopeId),
    /// A data member of this class.
    Field(ClassId),
    /// What a lambda captures, by its closure and the number of its field there.
    Capture(ClassId, usize),
    /// A parameter pack.
    Pack(&'a [Entity<'a>]),
    /// A function without `__device__`, and where it is declared.
    HostFunction(Span),
    /// A host variable whose type we cannot read.
    HostVariable(Span),
    /// `threadIdx` or one of its kin, and the name of its type.
    Coordinates(fn(Axis) -> Special, &'static str),
    WarpSize,
}

pub type Entities<'a> = SmallVec<[Entity<'a>; 2]>;

pub enum Symbol<'a> {
    Known(Entity<'a>),
    /// One of the names of a declaration that may not have been checked yet.
    Lazy(ItemId, &'a str),
}

/// A declaration outside any function.
pub struct Lazy<'a> {
    pub item: &'a Item<'a>,
    pub scope: ScopeId,
    pub is_started: bool,
    /// What it has declared so far. While it is being checked, it can see its own earlier names.
    pub entities: Vec<(&'a str, NameKind, Entity<'a>)>,
}

impl<'a> Entity<'a> {
    pub fn function(self) -> Option<FunctionId> {
        if let Entity::Function(id) = self { Some(id) } else { None }
    }

    pub fn ty(self) -> Option<Type<'a>> {
        if let Entity::Type(ty) = self { Some(ty) } else { None }
    }

    pub fn is_callable(&self) -> bool {
        matches!(self, Entity::Function(_) | Entity::Template(_) | Entity::HostFunction(_))
    }
}

impl<'a> Sema<'a> {
    pub(super) fn declare_builtins(&mut self) {
        self.bind("threadIdx", NameKind::Value, Entity::Coordinates(Special::ThreadIdx, "uint3"));
        self.bind("blockIdx", NameKind::Value, Entity::Coordinates(Special::BlockIdx, "uint3"));
        self.bind("blockDim", NameKind::Value, Entity::Coordinates(Special::BlockDim, "dim3"));
        self.bind("gridDim", NameKind::Value, Entity::Coordinates(Special::GridDim, "dim3"));
        self.bind("warpSize", NameKind::Value, Entity::WarpSize);
    }

    /// Makes the names in a file or a namespace known, without parsing their declarations.
    pub(super) fn index_namespace(&mut self, tokens: Tokens<'a>, scope: ScopeId) {
        for entry in index(self.arena, tokens, None, &mut self.diagnostics) {
            match entry {
                Entry::Namespace { names, is_inline, body } => {
                    if let (true, [first, .., last]) = (names.is_empty(), body) {
                        self.unnamed_namespaces.push(first.position..last.position);
                    }
                    let path = names.iter().take(MAX_NESTING);
                    let inner = path.fold(scope, |outer, name| self.open_namespace(outer, name, is_inline));
                    self.index_namespace(body, inner);
                }
                Entry::Linked(body) => self.index_namespace(body, scope),
                Entry::Instantiation(item) => self.instantiations.push((item, scope)),
                Entry::Import(import) => self.scopes.import(scope, import),
                Entry::Item(item) => {
                    self.note_members(item);
                    self.add_item(item, scope);
                }
            }
        }
    }

    /// An inline namespace is another name for the one around it.
    fn open_namespace(&mut self, outer: ScopeId, name: &Tok<'a>, is_inline: bool) -> ScopeId {
        if let Some(Binding { kind: NameKind::Namespace(inner), .. }) =
            self.scopes.own(outer, name.text).first()
        {
            return *inner;
        }
        let inner = if is_inline { outer } else { self.scopes.open(outer) };
        if !is_inline {
            self.scopes.table[inner].is_namespace = true;
            self.scopes.table[inner].prefix =
                self.text(format!("{}{}::", self.scopes.table[outer].prefix, name.text));
        }
        let binding = Binding { kind: NameKind::Namespace(inner), position: 0, symbol: None };
        self.scopes.bind(outer, name.text, binding);
        inner
    }

    /// Tells the parser which member names are types or templates.
    fn note_members(&mut self, class: &Item<'a>) {
        for entry in index(self.arena, class.members.unwrap_or_default(), None, &mut Vec::new()) {
            let Entry::Item(member) = entry else { continue };
            for declared in member.names {
                self.scopes.note_member(declared.path.last.name, kind_in(member, declared.kind));
            }
            self.note_members(member);
        }
    }

    /// Binds the names of `item` in `scope`. It is checked when one of them is used.
    pub(super) fn add_item(&mut self, item: &'a Item<'a>, scope: ScopeId) -> ItemId {
        let id = self.items.push(Lazy { item, scope, is_started: false, entities: Vec::new() });
        for declared in item.names {
            let name = declared.path.last.name;
            if declared.path.is_qualified() {
                self.qualified_items.entry(name).or_default().push(id);
            } else {
                let symbol = Some(self.symbols.push(Symbol::Lazy(id, name)));
                // A class's members see each other, whatever their order.
                let position = if self.scopes.table[scope].is_namespace { declared.start } else { 0 };
                self.scopes.bind(
                    scope,
                    name,
                    Binding { kind: kind_in(item, declared.kind), position, symbol },
                );
            }
        }
        id
    }

    pub(super) fn items_named(&self, scope: ScopeId, name: &str) -> Vec<ItemId> {
        let symbols = self.scopes.own(scope, name).iter().filter_map(|binding| binding.symbol);
        symbols
            .filter_map(|id| if let Symbol::Lazy(item, _) = self.symbols[id] { Some(item) } else { None })
            .collect()
    }

    pub(super) fn resolve_item(&mut self, id: ItemId) {
        let Lazy { item, scope, is_started, .. } = self.items[id];
        if is_started {
            return;
        }
        self.items[id].is_started = true;
        self.detached(scope, item.head[0].span, |sema| {
            sema.context.item = Some(id);
            sema.declare_item(id);
        });
        let entities = &mut self.items[id].entities;
        if entities.len() < item.names.len() {
            let known: FxHashSet<&str> = entities.iter().map(|(name, ..)| *name).collect();
            let failed = item.names.iter().filter(|declared| !known.contains(declared.path.last.name));
            entities.extend(failed.map(|declared| (declared.path.last.name, declared.kind, Entity::Error)));
        }
    }

    /// Gives `name` a meaning in the current scope.
    pub(super) fn bind(&mut self, name: &'a str, kind: NameKind, entity: Entity<'a>) {
        let scope = self.context.scope;
        match self.context.item.filter(|&item| self.items[item].scope == scope) {
            Some(item) => self.items[item].entities.push((name, kind, entity)),
            None => self.bind_in(scope, name, kind, entity),
        }
    }

    pub(super) fn bind_in(&mut self, scope: ScopeId, name: &'a str, kind: NameKind, entity: Entity<'a>) {
        let symbol = Some(self.symbols.push(Symbol::Known(entity)));
        self.scopes.bind(scope, name, Binding { kind, position: 0, symbol });
    }

    /// The meanings of some bindings, in order of declaration.
    pub(super) fn entities(&mut self, bindings: &[Binding]) -> Entities<'a> {
        let mut entities = Entities::new();
        for binding in bindings {
            match (binding.kind, binding.symbol.map(|symbol| &self.symbols[symbol])) {
                (NameKind::Namespace(scope), _) => entities.push(Entity::Namespace(scope)),
                (_, Some(&Symbol::Known(entity))) => entities.push(entity),
                (kind, Some(&Symbol::Lazy(item, name))) => {
                    self.resolve_item(item);
                    let named = || self.items[item].entities.iter().filter(move |entry| entry.0 == name);
                    let same_kind =
                        named().rfind(|entry| (entry.1 == NameKind::Tag) == (kind == NameKind::Tag));
                    entities.extend(same_kind.or(named().next_back()).map(|entry| entry.2));
                }
                (_, None) => {}
            }
        }
        entities
    }

    /// The members of a class or namespace by that name.
    pub(super) fn members(&mut self, scope: ScopeId, name: &str, position: u32) -> Entities<'a> {
        let bindings = self.scopes.find_in(scope, name, position);
        self.entities(&bindings)
    }

    /// What `path` means here; nothing if its last name is not declared.
    pub(super) fn find(&mut self, path: &Path<'a>) -> Entities<'a> {
        let Ok(within) = self.qualifier_scope(path) else { return smallvec![Entity::Error] };
        self.find_segment(within, &path.last)
    }

    /// Like [`Self::find`], but an undeclared name is an error. Never empty.
    pub(super) fn lookup(&mut self, path: &Path<'a>) -> Entities<'a> {
        let Ok(within) = self.qualifier_scope(path) else { return smallvec![Entity::Error] };
        let found = self.find_segment(within, &path.last);
        if found.is_empty() {
            self.report_unknown(path, &path.last, within);
            return smallvec![Entity::Error];
        }
        found
    }

    /// The one meaning of a name that is not overloaded. A later declaration completes or hides an earlier one.
    pub(super) fn lookup_one(&mut self, path: &Path<'a>) -> Entity<'a> {
        let found = self.lookup(path);
        self.specialize(found[found.len() - 1], &path.last)
    }

    fn find_segment(&mut self, within: Option<ScopeId>, segment: &Segment<'a>) -> Entities<'a> {
        let scope = self.context.scope;
        let find = |position| match within {
            Some(within) => self.scopes.find_in(within, segment.name, position),
            None => self.scopes.find(scope, segment.name, position),
        };
        let mut bindings = find(segment.position);
        // A template is checked where it is used, by which time more has been declared.
        if bindings.is_empty() && self.scopes.table[scope].in_template {
            bindings = find(ANYWHERE);
        }
        self.refuse_ambiguity(&bindings, segment);
        let mut found = self.entities(&bindings);
        if let Some(&Entity::Pack(elements)) = found.last() {
            found = smallvec![self.current_element(elements, segment)];
        }
        found
    }

    /// The members by that name that a class declares itself.
    pub(super) fn own_members(&mut self, class: ClassId, name: &str) -> Entities<'a> {
        let scope = self.open_class(class);
        let bindings = self.scopes.own(scope, name).to_vec();
        self.entities(&bindings)
    }

    /// The scope that `a::b::` names, or `None` for an unqualified path. `Err` means reported.
    pub(super) fn qualifier_scope(&mut self, path: &Path<'a>) -> Result<Option<ScopeId>, ()> {
        let mut within = path.is_global.then_some(Scopes::GLOBAL);
        for segment in path.qualifiers {
            let entity = match (segment.name, segment.args) {
                ("decltype", Some(&[tokens])) => Entity::Type(self.type_argument(tokens)),
                _ => {
                    let found = self.find_segment(within, segment);
                    let is_scope =
                        |entity: &&Entity| matches!(entity, Entity::Type(_) | Entity::Namespace(_));
                    let Some(&entity) = found.iter().rfind(is_scope).or(found.last()) else {
                        self.report_unknown(path, segment, within);
                        return Err(());
                    };
                    self.specialize(entity, segment)
                }
            };
            within = Some(match entity {
                Entity::Namespace(scope) => scope,
                Entity::Type(Type { kind: Kind::Enum(id, _), .. }) => self.enum_scopes[id],
                Entity::Type(Type { kind: Kind::Class(class), .. }) => self.open_class(class),
                Entity::Error | Entity::Type(Type { kind: Kind::Error, .. }) => return Err(()),
                _ => {
                    let message =
                        format!("`{}` is not a namespace or a class, so `::` cannot follow it", segment.name);
                    self.report(Diagnostic::error("not-a-type", segment.span, message));
                    return Err(());
                }
            });
        }
        Ok(within)
    }

    /// Where the user declared it, if it has such a place.
    pub(super) fn declared_at(&self, entity: Entity<'a>) -> Option<Span> {
        let span = match entity {
            Entity::Variable(id) => self.program.variables[id].span,
            Entity::Function(id) => self.program.functions[id].span,
            Entity::HostFunction(span) | Entity::HostVariable(span) => span,
            _ => return None,
        };
        (!self.is_builtin(span)).then_some(span)
    }

    pub(super) fn is_kernel(&self, function: FunctionId) -> bool {
        self.program.functions[function].role == Role::Kernel
    }
}

fn kind_in(item: &Item, kind: NameKind) -> NameKind {
    match item.template {
        Some(_) if kind.is_type() => NameKind::TypeTemplate,
        Some(_) => NameKind::ValueTemplate,
        None => kind,
    }
}
