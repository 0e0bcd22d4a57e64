//! Variables: where each one lives, and how it gets its first value.

use super::Sema;
use super::constant::little_endian;
use super::expression::initialize::Initial;
use super::names::Entity;
use super::tree::{Category, Expr, ExprKind, Stmt, Storage, Variable, VariableId, Visibility};
use super::types::{Kind, Qualifiers, Type};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{Declaration, InitDeclarator, Initializer, Specifiers};
use crate::syntax::index::Item;
use crate::syntax::scopes::NameKind;

/// CUDA's limit on the local memory of one thread.
const MAX_LOCAL_SIZE: u64 = 512 * 1024;

impl<'a> Sema<'a> {
    pub(super) fn declare_variable(
        &mut self,
        specifiers: Specifiers<'a>,
        base: Type<'a>,
        declarator: &InitDeclarator<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) {
        let (name, span) = (declarator.name.last.name, declarator.name.span);
        let mut ty = self.derive(base, declarator.declarator.derived, span);
        if specifiers.has("constexpr") {
            ty = ty.with(Qualifiers::CONST);
        }
        let storage =
            if self.is_texture_reference(ty) { Storage::Device } else { self.storage(specifiers, span) };
        let id = self.add_variable(name, ty, storage, span);
        let is_definition = declarator.initializer.is_some()
            || !specifiers.has("extern")
            || storage == Storage::DynamicShared;
        self.program.variables[id].is_defined = is_definition;
        self.program.variables[id].visibility = self.variable_visibility(specifiers, declarator.name, id);
        let id = self.merge_with_earlier(id);
        if declarator.declarator.bindings.is_empty() {
            self.bind(name, NameKind::Value, Entity::Variable(id));
        }

        let initializer = declarator.initializer.or_else(|| self.outside_initializer(name, ty));
        let initial = initializer.map(|initializer| self.initial(initializer, span));
        let value = match initial {
            // `auto [a, b] = array;` copies the array.
            Some(Initial::Copy(array))
                if ty.kind == Kind::Auto
                    && array.ty.element().is_some()
                    && !declarator.declarator.bindings.is_empty() =>
            {
                self.program.variables[id].ty = array.ty.unqualified().with(ty.cv);
                Some(self.copy_object(array))
            }
            _ if is_definition => self.define_variable(id, initial),
            _ => None,
        };
        let asked = self.alignment(specifiers.attributes().chain(declarator.declarator.attributes));
        let ty = self.program.variables[id].ty;
        if !is_definition && ty.class().is_some() {
            self.require_complete(ty, span);
        }
        self.program.variables[id].align = asked.max(self.program.align_of(ty));
        if is_definition {
            self.evaluate_variable(id, value, specifiers.has("constexpr"));
        }
        if self.program.variables[id].storage == Storage::Automatic {
            self.reject_abstract(ty, span);
            self.require_destructor(ty, span);
            out.push(Stmt::Declare(id, value));
        }
        if !declarator.declarator.bindings.is_empty() {
            self.declare_bindings(declarator.declarator.bindings, id, out);
        }
    }

    /// For a class's `static const int size;`, the `= 4` of `const int Class::size = 4;`.
    fn outside_initializer(&mut self, name: &str, ty: Type<'a>) -> Option<Initializer<'a>> {
        let class = *self.class_of_scope.get(&self.context.scope).filter(|_| ty.cv.is_const)?;
        let mut items = self.qualified_items.get(name)?.iter().map(|&id| self.items[id].item);
        let owner = |item: &Item<'a>| Some(item.names.first()?.path.qualifiers.last()?.name);
        let item =
            items.find(|item| item.template.is_none() && owner(item) == Some(self.classes[class].name))?;
        let Declaration::Simple(_, [only]) = self.parse_head(item)? else { return None };
        only.initializer
    }

    /// A local variable that the compiler needs, so as to evaluate `value` only once.
    pub(super) fn hidden_variable(
        &mut self,
        name: &'a str,
        value: Expr<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Expr<'a> {
        let id = self.add_variable(name, value.ty, Storage::Automatic, value.span);
        out.push(Stmt::Declare(id, Some(value)));
        self.through_reference(self.variable_place(id, value.span))
    }

    /// `auto &&name = value;`
    pub(super) fn hidden_reference(
        &mut self,
        name: &'a str,
        value: Expr<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Expr<'a> {
        let address = self.convert(value, self.reference_to(value.ty, value.category != Category::Lvalue));
        self.hidden_variable(name, address, out)
    }

    pub(super) fn variable_place(&self, id: VariableId, span: Span) -> Expr<'a> {
        self.node(ExprKind::Variable(id), self.program.variables[id].ty, Category::Lvalue, span)
    }

    /// Fills in what a type leaves to its initialiser.
    pub(super) fn deduce_from(&mut self, ty: Type<'a>, initial: Option<Initial<'a>>, span: Span) -> Type<'a> {
        match (ty.kind, initial.and_then(Initial::single)) {
            _ if !ty.has_auto() => ty,
            (Kind::Template(template), _) => self.deduce_class(template, initial, span).with(ty.cv),
            (_, Some(value)) => self.deduce_auto(ty, value),
            (_, None) => {
                self.error("bad-type", span, "`auto` needs one initial value to take its type from").ty
            }
        }
    }

    pub(super) fn add_variable(
        &mut self,
        name: &'a str,
        ty: Type<'a>,
        storage: Storage,
        span: Span,
    ) -> VariableId {
        let owner = self.current_function();
        let (prefix, align) = (self.scopes.table[self.context.scope].prefix, self.program.align_of(ty));
        self.program.variables.push(Variable {
            name,
            prefix,
            ty,
            storage,
            align,
            owner,
            value: None,
            is_defined: true,
            visibility: Visibility::Internal,
            span,
        })
    }

    /// The `texture<float, 2> image;` of old CUDA is a device variable without saying so.
    fn is_texture_reference(&self, ty: Type<'a>) -> bool {
        self.context.frame.is_none()
            && ty.class().is_some_and(|class| {
                matches!(self.classes[class].name, "texture" | "surface")
                    && self.is_builtin(self.program.classes[class].span)
            })
    }

    fn storage(&mut self, specifiers: Specifiers<'a>, span: Span) -> Storage {
        let marks = [
            ("__shared__", Storage::Shared),
            ("__constant__", Storage::Constant),
            ("__managed__", Storage::Managed),
            ("__device__", Storage::Device),
        ];
        let is_local = self.context.frame.is_some();
        if specifiers.has("__global__") {
            self.error(
                "bad-declaration",
                span,
                "`__global__` marks a kernel; a variable in global memory is `__device__`",
            );
        }
        match marks.into_iter().find(|(word, _)| specifiers.has(word)) {
            Some((_, Storage::Shared)) if specifiers.has("extern") => Storage::DynamicShared,
            Some((word, storage)) => {
                if is_local && storage != Storage::Shared && !specifiers.has("static") {
                    let message = format!("a `{word}` variable cannot be declared inside a function");
                    self.report(
                        Diagnostic::error("bad-declaration", span, message)
                            .with_help("move it above the function"),
                    );
                }
                storage
            }
            None if !is_local || specifiers.has("extern") => Storage::Host,
            None if specifiers.has("static") => Storage::Device,
            None => Storage::Automatic,
        }
    }

    /// `extern int n;` and `int n = 1;` are one variable. Gives the one that stands for both.
    fn merge_with_earlier(&mut self, id: VariableId) -> VariableId {
        let new = self.program.variables[id];
        if new.owner.is_some() {
            if new.storage != Storage::DynamicShared {
                self.check_fresh(new.name, new.span);
            }
            return id;
        }
        let declared = self.declared.entry((self.context.scope, new.name)).or_default();
        let first = declared
            .iter()
            .find_map(|entity| if let Entity::Variable(id) = entity { Some(*id) } else { None });
        let Some(first) = first.filter(|_| new.storage != Storage::DynamicShared) else {
            declared.push(Entity::Variable(id));
            return id;
        };
        let old = self.program.variables[first];
        if old.is_defined && new.is_defined && !self.is_builtin(old.span) {
            self.report_redefinition(new.name, new.span, Entity::Variable(first));
        }
        if old.is_defined && new.is_defined {
            return id;
        }
        if new.is_defined {
            self.program.variables[first] =
                Variable { visibility: old.visibility.max(new.visibility), ..new };
        }
        self.program.variables[id].is_defined = false;
        first
    }

    /// Settles the variable's type, which may depend on its initialiser, and gives its first value.
    pub(super) fn define_variable(
        &mut self,
        id: VariableId,
        initial: Option<Initial<'a>>,
    ) -> Option<Expr<'a>> {
        let Variable { name, mut ty, storage, span, .. } = self.program.variables[id];
        ty = self.deduce_from(ty, initial, span);
        let is_shared = matches!(storage, Storage::Shared | Storage::DynamicShared);
        let is_unsized = matches!(ty.kind, Kind::Array(_, None));
        let gets_size = is_unsized && (initial.is_some() || storage == Storage::DynamicShared);
        let value = match initial {
            _ if !gets_size && !self.require_complete(ty, span) => {
                ty = Type::ERROR;
                None
            }
            Some(_) if is_shared => {
                let error = Diagnostic::error(
                    "shared-initializer",
                    span,
                    "a `__shared__` variable cannot have an initial value",
                );
                let help = format!(
                    "let one thread set it: `if (threadIdx.x == 0) {name} = ...;`, then call `__syncthreads();`"
                );
                self.report(error.with_label("every thread of the block shares this").with_help(help));
                None
            }
            Some(initial) => Some(self.initialize(ty, initial, span)),
            None if is_shared || storage == Storage::Host => None,
            None if storage == Storage::Automatic
                && ty.scalar().is_some()
                && (ty.cv.is_const || ty.referent().is_some()) =>
            {
                Some(self.error(
                    "bad-initializer",
                    span,
                    format!("`{name}` needs an initial value, since it cannot be set later"),
                ))
            }
            None => self.default_initialize(ty, span),
        };
        if let Some(value) = value.filter(|_| is_unsized) {
            ty = value.ty.with(ty.cv);
        }
        if storage == Storage::DynamicShared && !is_unsized && !ty.is_error() {
            let error = Diagnostic::error(
                "bad-declaration",
                span,
                "an `extern __shared__` variable must be an array with no size",
            );
            self.report(
                error.with_help(format!(
                    "write `{name}[]` and give the size in the launch, or remove `extern`"
                )),
            );
        }
        let size = self.program.size_of(ty);
        if storage == Storage::Automatic && size > MAX_LOCAL_SIZE {
            let message = format!(
                "`{name}` takes {size} bytes, but a thread has at most {MAX_LOCAL_SIZE} of local memory"
            );
            self.report(
                Diagnostic::error("too-large", span, message)
                    .with_help("allocate it with `cudaMalloc` and pass a pointer"),
            );
        }
        let align = self.program.align_of(ty);
        let variable = &mut self.program.variables[id];
        (variable.ty, variable.align) = (ty, align);
        value
    }

    /// Works out the initial value at compile time, where that is required or may be useful.
    fn evaluate_variable(&mut self, id: VariableId, value: Option<Expr<'a>>, is_constexpr: bool) {
        let Variable { name, ty, storage, .. } = self.program.variables[id];
        let is_required =
            is_constexpr || matches!(storage, Storage::Device | Storage::Managed | Storage::Constant);
        let may_be_constant = (ty.cv == Qualifiers::CONST
            && (storage == Storage::Host || ty.scalar().is_some()))
            || (storage == Storage::Host && ty.class().is_some_and(|class| self.classes[class].is_closure));
        let bytes = match value {
            None => is_required.then_some(&[][..]),
            Some(value) if is_required => {
                self.constant_bytes(value, &format!("the initial value of `{name}`"))
            }
            Some(value) if may_be_constant => self.try_constant_bytes(value),
            Some(_) => None,
        };
        let variable = &mut self.program.variables[id];
        variable.value = bytes;
        if is_constexpr && bytes.is_none() {
            variable.ty = Type::ERROR;
        }
        // A constant that the host cannot change by its symbol is part of the code, not built by each thread.
        let is_literal = match storage {
            Storage::Host => true,
            Storage::Automatic => is_constexpr,
            Storage::Device => variable.owner.is_some() && ty.cv == Qualifiers::CONST,
            _ => false,
        };
        if is_literal && bytes.is_some() {
            variable.storage = Storage::Literal;
        }
    }

    /// `union { int i; float f; };` in a block declares `i` and `f` as two views of one variable.
    pub(super) fn declare_anonymous_union(
        &mut self,
        ty: Type<'a>,
        specifiers: Specifiers<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) {
        let span = specifiers.span;
        let Some(class) = ty.class().filter(|_| self.require_complete(ty, span)) else { return };
        let storage = self.storage(specifiers, span);
        let id = self.add_variable("union", ty, storage, span);
        if storage == Storage::Automatic {
            out.push(Stmt::Declare(id, None));
        }
        let whole = self.variable_place(id, span);
        for name in self.field_names(class) {
            let part = self.field(whole, name, span).expect("the name is one of its fields");
            self.bind(name, NameKind::Value, Entity::Constant(part));
        }
    }

    /// The expression for a use of a variable's name.
    pub(super) fn use_variable(&mut self, id: VariableId, span: Span) -> Expr<'a> {
        let variable = self.program.variables[id];
        let current = self.current_function();
        let place = self.variable_place(id, span);
        match variable.storage {
            _ if variable.ty.has_auto() => {
                self.error("bad-type", span, format!("`{}` is used in its own initial value", variable.name))
            }
            _ if self.context.is_unevaluated || variable.ty.is_error() => self.through_reference(place),
            Storage::Host => self.host_variable(variable.name, variable.span, span),
            Storage::Automatic if variable.owner != current => match self.known_scalar(id) {
                Some(bits) => self.prvalue(ExprKind::Constant(bits), variable.ty.unqualified(), span),
                None if self.current_class().is_some_and(|class| self.classes[class].is_closure) => {
                    self.not_captured(variable.name, span)
                }
                None => self.error(
                    "unknown-name",
                    span,
                    format!("`{}` is a local variable of another function", variable.name),
                ),
            },
            _ => self.through_reference(place),
        }
    }

    /// The bits of a number that is `const` and has a known value.
    pub(super) fn known_scalar(&self, id: VariableId) -> Option<u64> {
        let Variable { ty, value, .. } = self.program.variables[id];
        let (Kind::Number(number) | Kind::Enum(_, number)) = ty.kind else { return None };
        let bits = little_endian(value?);
        (ty.cv == Qualifiers::CONST).then(|| number.scalar().loaded(bits))
    }

    pub(super) fn host_variable(&mut self, name: &str, declared: Span, span: Span) -> Expr<'a> {
        let message = format!("`{name}` is a host variable, so device code cannot use it");
        let help =
            "pass it to the kernel as an argument, or declare it `__device__`, `__constant__` or `constexpr`";
        let error = Diagnostic::error("host-variable", span, message).with_help(help);
        self.reject(error.with_related(declared, "it lives in the host's memory"))
    }
}
