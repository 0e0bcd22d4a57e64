//! Which names are declared where, and roughly what each one is.
//!
//! The parser needs no more than that. The type checker keeps the same table and hangs a full meaning on
//! each binding, through its [`SymbolId`].

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ast::{Import, Path, Segment};
use super::with_stack;
use crate::entity;
use crate::entity::Table;

entity!(pub struct ScopeId = "scope");
entity!(pub struct SymbolId = "symbol");

/// The position from which every name is visible, wherever it is declared.
pub const ANYWHERE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Value,
    Function,
    /// The name after `struct`, `class`, `union` or `enum`.
    Tag,
    /// Any other name of a type.
    Alias,
    /// A class or alias template.
    TypeTemplate,
    /// A function or variable template.
    ValueTemplate,
    Namespace(ScopeId),
}

impl NameKind {
    pub fn is_type(self) -> bool {
        matches!(self, NameKind::Tag | NameKind::Alias | NameKind::TypeTemplate)
    }

    pub fn is_template(self) -> bool {
        matches!(self, NameKind::TypeTemplate | NameKind::ValueTemplate)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub kind: NameKind,
    /// The token position from which it is visible.
    pub position: u32,
    /// `None` for a namespace, and in the scopes that the parser opens for itself.
    pub symbol: Option<SymbolId>,
}

pub type Bindings = SmallVec<[Binding; 2]>;

#[derive(Default)]
pub struct Scope<'a> {
    pub parent: Option<ScopeId>,
    /// What qualifies the names in it, such as `geo::`.
    pub prefix: &'a str,
    pub is_namespace: bool,
    /// It is, or is inside, the scope of a template's arguments.
    pub in_template: bool,
    names: FxHashMap<&'a str, Bindings>,
    /// The targets of its `using namespace` directives.
    imports: Vec<ScopeId>,
    /// A class's bases, each with whether it depends on a template's parameters.
    pub bases: Vec<(ScopeId, bool)>,
}

#[derive(Default)]
pub struct Scopes<'a> {
    pub table: Table<ScopeId, Scope<'a>>,
    /// What each spelling is as a member of some class. The parser cannot tell which class `A<T>::b` looks
    /// in, so it goes by this.
    members: FxHashMap<&'a str, SmallVec<[NameKind; 2]>>,
}

impl<'a> Scopes<'a> {
    pub const GLOBAL: ScopeId = ScopeId(0);

    pub fn with_global() -> Self {
        let mut scopes = Self::default();
        scopes.table.push(Scope { is_namespace: true, ..Scope::default() });
        scopes
    }

    pub fn open(&mut self, parent: ScopeId) -> ScopeId {
        let Scope { prefix, in_template, .. } = self.table[parent];
        self.table.push(Scope { parent: Some(parent), prefix, in_template, ..Scope::default() })
    }

    pub fn bind(&mut self, scope: ScopeId, name: &'a str, binding: Binding) {
        self.table[scope].names.entry(name).or_default().push(binding);
    }

    pub fn note_member(&mut self, name: &'a str, kind: NameKind) {
        let kinds = self.members.entry(name).or_default();
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }

    /// Applies a `using` or a namespace alias. One that names a host library has nothing to bring in.
    pub fn import(&mut self, scope: ScopeId, import: Import<'a>) {
        let (name, path) = match import {
            Import::All(path) => {
                let namespace =
                    self.namespace(scope, path.is_global, path.qualifiers.iter().chain([&path.last]));
                return self.table[scope].imports.extend(namespace);
            }
            Import::One(path) => (path.last.name, path),
            Import::Renamed(name, path) => (name.text, path),
        };
        for binding in self.find_path(scope, path).unwrap_or_default() {
            self.bind_once(scope, name, Binding { position: path.last.position, ..binding });
        }
    }

    /// For `using`. If repeats were kept, each `using` of a `using` could double them.
    pub fn bind_once(&mut self, scope: ScopeId, name: &'a str, binding: Binding) {
        let covers =
            |old: &Binding| Binding { position: old.position.max(binding.position), ..*old } == binding;
        if !self.own(scope, name).iter().any(covers) {
            self.bind(scope, name, binding);
        }
    }

    /// `scope` and the scopes around it, innermost first.
    pub fn chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.table[scope].parent)
    }

    /// `scope` if it is a namespace, or else the nearest one around it.
    pub fn namespace_around(&self, scope: ScopeId) -> ScopeId {
        self.chain(scope).find(|&scope| self.table[scope].is_namespace).unwrap_or(Self::GLOBAL)
    }

    /// The bindings in `scope` itself.
    pub fn own(&self, scope: ScopeId, name: &str) -> &[Binding] {
        self.table[scope].names.get(name).map_or(&[], |bindings| bindings)
    }

    /// Unqualified lookup: the bindings of the innermost scope that has any.
    ///
    /// C++ does not look in a base that depends on a template's parameters, so that is only the last resort.
    pub fn find(&self, scope: ScopeId, name: &str, position: u32) -> Bindings {
        // What a block imports behaves as if the namespace around the block declared it.
        let mut pending: SmallVec<[ScopeId; 4]> = SmallVec::new();
        for scope in self.chain(scope) {
            let mut found: Bindings = self.visible(scope, name, position).collect();
            if found.is_empty() {
                found = self.inherited(scope, name, false);
            }
            pending.extend_from_slice(&self.table[scope].imports);
            // Our `std` has names that the program may not have included, so only functions join its own.
            let are_functions =
                found.iter().all(|it| matches!(it.kind, NameKind::Function | NameKind::ValueTemplate));
            if self.table[scope].is_namespace && are_functions {
                let imported = self.imported(&std::mem::take(&mut pending), name, position).into_iter();
                let is_alone = found.is_empty();
                found.extend(imported.filter(|it| is_alone || !it.kind.is_type()));
            }
            if !found.is_empty() {
                return found;
            }
        }
        let mut in_dependent = self.chain(scope).map(|scope| self.inherited(scope, name, true));
        in_dependent.find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn inherited(&self, class: ScopeId, name: &str, with_dependent: bool) -> Bindings {
        let bases =
            self.table[class].bases.iter().filter(|(_, is_dependent)| with_dependent || !is_dependent);
        bases.flat_map(|&(base, _)| with_stack(|| self.find_in(base, name, ANYWHERE))).collect()
    }

    /// Qualified lookup: `scope::name`.
    pub fn find_in(&self, scope: ScopeId, name: &str, position: u32) -> Bindings {
        let found: Bindings = self.visible(scope, name, position).collect();
        match self.table[scope].is_namespace {
            _ if !found.is_empty() => found,
            true => self.imported(&self.table[scope].imports, name, position),
            false => self.inherited(scope, name, true),
        }
    }

    /// What `path` is, for the parser; `None` if nothing by that name is declared.
    pub fn classify(&self, scope: ScopeId, path: &Path) -> Option<NameKind> {
        let Some(bindings) = self.find_path(scope, path) else { return self.classify_member(path.last.name) };
        let template = bindings.iter().find(|binding| binding.kind.is_template());
        let hides_tag = || bindings.iter().rfind(|binding| binding.kind != NameKind::Tag);
        Some(template.or_else(hides_tag).or(bindings.first())?.kind)
    }

    /// What `name` is after a `.` or a class's `::`. If classes disagree it is read as a value.
    pub fn classify_member(&self, name: &str) -> Option<NameKind> {
        let kinds = self.members.get(name)?;
        let template = kinds.iter().find(|kind| kind.is_template());
        template.or(kinds.iter().find(|kind| !kind.is_type())).or(kinds.first()).copied()
    }

    /// The names declared in `scope` or imported into it, in no order.
    pub fn names(&self, scope: ScopeId) -> impl Iterator<Item = (&'a str, &Bindings)> {
        let scopes = self.table[scope].imports.iter().copied().chain([scope]);
        scopes.flat_map(|scope| self.table[scope].names.iter().map(|(&name, bindings)| (name, bindings)))
    }

    /// `None` if the path goes through anything but namespaces.
    fn find_path(&self, scope: ScopeId, path: &Path) -> Option<Bindings> {
        let Segment { name, position, .. } = path.last;
        if !path.is_qualified() {
            return Some(self.find(scope, name, position));
        }
        Some(self.find_in(self.namespace(scope, path.is_global, path.qualifiers.iter())?, name, position))
    }

    fn namespace<'s>(
        &self,
        scope: ScopeId,
        is_global: bool,
        segments: impl Iterator<Item = &'s Segment<'s>>,
    ) -> Option<ScopeId> {
        let mut within = is_global.then_some(Self::GLOBAL);
        for segment in segments {
            let bindings = match within {
                Some(namespace) => self.find_in(namespace, segment.name, ANYWHERE),
                None => self.find(scope, segment.name, ANYWHERE),
            };
            let NameKind::Namespace(inner) = bindings.first()?.kind else { return None };
            within = Some(inner);
        }
        within
    }

    fn visible(&self, scope: ScopeId, name: &str, position: u32) -> impl Iterator<Item = Binding> {
        self.own(scope, name).iter().copied().filter(move |binding| binding.position <= position)
    }

    fn imported(&self, namespaces: &[ScopeId], name: &str, position: u32) -> Bindings {
        let mut reached: SmallVec<[ScopeId; 4]> = SmallVec::new();
        let mut pending: SmallVec<[ScopeId; 4]> = namespaces.into();
        while let Some(namespace) = pending.pop() {
            if !reached.contains(&namespace) {
                reached.push(namespace);
                pending.extend_from_slice(&self.table[namespace].imports);
            }
        }
        reached.iter().flat_map(|&namespace| self.visible(namespace, name, position)).collect()
    }
}
