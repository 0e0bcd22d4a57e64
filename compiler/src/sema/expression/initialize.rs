//! Making the first value of an object: constructors, and what happens with no initialiser.

use crate::diagnostic::Diagnostic;
use crate::sema::Sema;
use crate::sema::function::overload::{Call, Form};
use crate::sema::names::{Entities, Entity};
use crate::sema::tree::{ClassId, Expr, ExprKind, FunctionId, Node, Role};
use crate::sema::types::{Kind, Type};
use crate::source::Span;
use crate::syntax::ast::{CONSTRUCTOR, Initializer};
use crate::syntax::with_stack;

/// A checked initialiser.
#[derive(Clone, Copy)]
pub enum Initial<'a> {
    /// `= value`, an argument or a returned value. It may be a braced list.
    Copy(Expr<'a>),
    /// `(a, b)`
    Direct(&'a [Expr<'a>]),
    /// `{a, b}` with no `=`.
    Braces(Expr<'a>),
}

impl<'a> Initial<'a> {
    /// The one value that it holds, from which `auto` takes its type.
    pub fn single(self) -> Option<Expr<'a>> {
        match self {
            Initial::Copy(value) | Initial::Direct(&[value]) => Some(value),
            Initial::Braces(list) if let ExprKind::List(&[value]) = list.kind => Some(value),
            _ => None,
        }
    }
}

impl<'a> Sema<'a> {
    pub fn initial(&mut self, syntax: Initializer<'a>, span: Span) -> Initial<'a> {
        match syntax {
            Initializer::Equals(value) => Initial::Copy(self.expression(value)),
            Initializer::Parens(args) => Initial::Direct(self.expressions(args)),
            Initializer::Braces(list) => Initial::Braces(self.expression(list)),
            Initializer::Defaulted | Initializer::Deleted => {
                Initial::Copy(self.error("syntax", span, "only a function can be `= default` or `= delete`"))
            }
        }
    }

    /// The value that an object of type `ty` starts with. An array's missing bound is in the result's type.
    pub fn initialize(&mut self, ty: Type<'a>, initial: Initial<'a>, span: Span) -> Expr<'a> {
        let ty = ty.unqualified();
        if ty.is_error() || (ty.class().is_some() && !self.require_complete(ty, span)) {
            return self.poison(span);
        }
        self.require_destructor(ty, span);
        match (initial, ty.kind) {
            (Initial::Copy(value) | Initial::Direct(&[value]), _) if value.is_error() => value,
            (Initial::Copy(value) | Initial::Braces(value), Kind::Reference { .. }) => {
                self.convert(initial.single().unwrap_or(value), ty)
            }
            (Initial::Copy(list) | Initial::Braces(list), _) if let ExprKind::List(items) = list.kind => {
                with_stack(|| self.list_initialize(ty, items, list.span))
            }
            (Initial::Copy(value) | Initial::Braces(value), Kind::Class(class)) => {
                self.convert_to_class(class, value)
            }
            (Initial::Direct(args), Kind::Class(class)) => self.direct_initialize(class, args, span),
            (Initial::Copy(value) | Initial::Direct(&[value]), Kind::Array(..)) => {
                self.string_initialize(ty, value).unwrap_or_else(|| {
                    let error = Diagnostic::error(
                        "bad-initializer",
                        value.span,
                        "an array is initialised from a braced list",
                    );
                    self.reject(error.with_help("write `= {1, 2, 3}`, or `= {}` for all zeros"))
                })
            }
            (Initial::Direct(&[value]), _) if value.ty.class().is_some() && ty.referent().is_none() => {
                self.cast(Some("static_cast"), ty, value, span)
            }
            (Initial::Copy(value) | Initial::Braces(value) | Initial::Direct(&[value]), _) => {
                self.convert(value, ty)
            }
            (Initial::Direct(_), _) => {
                self.error("bad-initializer", span, format!("`{}` is made from one value", self.spell(ty)))
            }
        }
    }

    /// What `T x;` does. `None` leaves the object undefined.
    pub fn default_initialize(&mut self, ty: Type<'a>, span: Span) -> Option<Expr<'a>> {
        match ty.kind {
            Kind::Array(element, _) => {
                let each = self.default_initialize(*element, span)?;
                Some(self.prvalue(ExprKind::Repeat(each), ty, span))
            }
            Kind::Class(class) if self.has_user_default(class) => {
                Some(self.call_constructor(class, Form::Plain(None), &[], span))
            }
            Kind::Class(class) if self.needs_construction(class) => {
                let constructor = self.implicit_member(class, CONSTRUCTOR, None);
                Some(self.finish_call(constructor, None, &[], span))
            }
            _ => None,
        }
    }

    /// What `T()` and `T{}` do: zero, unless the class's own constructor decides.
    pub fn value_initialize(&mut self, ty: Type<'a>, span: Span) -> Expr<'a> {
        if ty.referent().is_some() {
            return self.error("bad-initializer", span, "a reference needs an object to refer to");
        } else if !self.require_complete(ty, span) {
            return self.poison(span);
        } else if !ty.is_aggregate() {
            return self.prvalue(ExprKind::Constant(0), ty.unqualified(), span);
        }
        match self.default_initialize(ty, span) {
            Some(value) if ty.class().is_some_and(|class| self.has_user_default(class)) => value,
            value => self.aggregate(ty, true, value.map(|value| (0, value)).as_slice(), span),
        }
    }

    pub fn aggregate(
        &mut self,
        ty: Type<'a>,
        is_zeroed: bool,
        parts: &[(u64, Expr<'a>)],
        span: Span,
    ) -> Expr<'a> {
        if ty
            .class()
            .is_none_or(|class| self.classes[class].definition.is_some() || self.classes[class].is_closure)
        {
            self.require_destructor(ty, span);
        }
        self.prvalue(ExprKind::Aggregate { is_zeroed, parts: self.slice(parts) }, ty.unqualified(), span)
    }

    /// Those that the class declares or inherits.
    pub fn constructors(&mut self, class: ClassId) -> Entities<'a> {
        let mut found = self.own_members(class, CONSTRUCTOR);
        for base in self.classes[class].inherits.clone() {
            let inherited = self.constructors(base).into_iter();
            let takes_base = |id: FunctionId| match self.program.functions[id].params {
                [only] => only.ty.referent().and_then(Type::class) == Some(base),
                _ => false,
            };
            found.extend(
                inherited.filter(|entity| !matches!(*entity, Entity::Function(id) if takes_base(id))),
            );
        }
        found
    }

    /// Does `T x;` go through the constructors that the user wrote?
    fn has_user_default(&mut self, class: ClassId) -> bool {
        let constructors = self.own_members(class, CONSTRUCTOR);
        let is_defaulted = |entity: &Entity| {
            let Entity::Function(id) = *entity else { return false };
            self.functions[id].is_defaulted && self.program.functions[id].params.is_empty()
        };
        !constructors.is_empty() && !constructors.iter().any(is_defaulted)
    }

    /// Does some field have a default value or a constructor to run?
    fn needs_construction(&mut self, class: ClassId) -> bool {
        if let Some(known) = self.classes[class].needs_construction {
            return known;
        }
        let mut inner = self.program.parts(class).filter_map(|(_, ty)| ty.innermost_element().class());
        let needs = self.program.is_dynamic(class)
            || self.classes[class].defaults.iter().any(Option::is_some)
            || inner
                .any(|inner| self.has_user_default(inner) || with_stack(|| self.needs_construction(inner)));
        *self.classes[class].needs_construction.insert(needs)
    }

    /// The value after the `=` in a field's declaration.
    pub fn field_default(&mut self, class: ClassId, index: usize) -> Option<Expr<'a>> {
        let (syntax, field) = (self.classes[class].defaults[index]?, self.program.fields(class)[index]);
        let frame = self
            .context
            .frame
            .take_if(|frame| self.program.functions[frame.function].role == Role::Constructor);
        let (value, frame) = self.detached(self.classes[class].scope, field.span, |sema| {
            sema.context.frame = frame;
            let initial = sema.initial(syntax, field.span);
            (sema.initialize(field.ty, initial, field.span), sema.context.frame.take())
        })?;
        self.context.frame = self.context.frame.take().or(frame);
        Some(value)
    }

    pub fn call_constructor(
        &mut self,
        class: ClassId,
        form: Form<'a>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        if args.iter().any(|arg| arg.is_error()) {
            return self.poison(span);
        }
        let (mut constructors, ty) = (self.constructors(class), Type::of_class(class));
        if matches!(args, [only] if only.ty.kind == ty.kind) {
            constructors.extend(self.implicit_copies(class, CONSTRUCTOR));
        }
        let call = Call::new(self.program.classes[class].name, form, args, span);
        match self.resolve(&constructors, call) {
            Ok(id) if self.program.functions[id].object != Some(ty) => {
                let id = self.inheriting_constructor(class, id);
                self.finish_call(id, None, args, span)
            }
            Ok(id)
                if self.functions[id].is_defaulted
                    && !args.is_empty()
                    && self.is_trivial(ty, CONSTRUCTOR) =>
            {
                let source = self.convert(args[0], self.program.functions[id].params[0].ty);
                self.copy_of(self.deref(source, span))
            }
            // A copy constructor that takes its own class by value would call itself for ever.
            Ok(id)
                if self.program.functions[id]
                    .params
                    .first()
                    .is_some_and(|param| param.ty.class() == Some(class))
                    && args.len() == 1 =>
            {
                self.error("bad-declaration", span, "a copy constructor must take a reference")
            }
            Ok(id) => self.finish_call(id, None, args, span),
            Err(failure) => self.report_overloads(failure, &constructors, call),
        }
    }

    pub fn copy_initialize(&mut self, class: ClassId, value: Expr<'a>) -> Expr<'a> {
        if !value.is_place() {
            self.arena.alloc(Node { ty: value.ty.unqualified(), ..*value })
        } else if self.is_trivial(value.ty, CONSTRUCTOR) {
            self.copy_of(value)
        } else {
            self.call_constructor(class, Form::Plain(None), &[value], value.span)
        }
    }

    pub fn converts_by_constructor(&mut self, value: Expr<'a>, to: Type<'a>) -> bool {
        let Some(class) = to.class() else { return false };
        let constructors = self.constructors(class);
        self.resolve(&constructors, Call::new("", Form::Converting, &[value], value.span)).is_ok()
    }

    fn has_constructor_for(&mut self, class: ClassId, args: &[Expr<'a>], span: Span) -> bool {
        let constructors = self.constructors(class);
        self.resolve(&constructors, Call::new("", Form::Plain(None), args, span)).is_ok()
    }

    fn convert_to_class(&mut self, class: ClassId, value: Expr<'a>) -> Expr<'a> {
        let ty = Type::of_class(class);
        let value = self.upcast(value, ty);
        if value.ty.kind == ty.kind {
            self.copy_initialize(class, value)
        } else if self.converts_by_constructor(value, ty) {
            self.call_constructor(class, Form::Converting, &[value], value.span)
        } else if let Some((function, _)) = self.conversion_function(value, ty, false) {
            self.convert_by(function, value, ty, value.span)
        } else {
            self.mismatch(value, ty)
        }
    }

    pub fn direct_initialize(&mut self, class: ClassId, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        let ty = Type::of_class(class);
        match *args {
            [] => self.value_initialize(ty, span),
            [only] if only.ty.kind == ty.kind => self.copy_initialize(class, only),
            [only] if self.rank(only, ty, true).is_some() && !self.has_constructor_for(class, args, span) => {
                self.convert(only, ty)
            }
            [only]
                if !self.has_constructor_for(class, args, span)
                    && let Some((function, _)) = self.conversion_function(only, ty, true) =>
            {
                self.convert_by(function, only, ty, span)
            }
            _ if self.constructors(class).is_empty() => {
                let name = self.spell(ty);
                let help = if self.is_builtin(self.program.classes[class].span) {
                    format!("use `make_{name}(...)`")
                } else {
                    format!("use braces: `{name}{{...}}`")
                };
                self.reject(
                    Diagnostic::error("no-overload", span, format!("`{name}` has no constructor"))
                        .with_help(help),
                )
            }
            _ => self.call_constructor(class, Form::Plain(None), args, span),
        }
    }
}
