//! Initialising an object from a braced list, or an array of characters from a string.

use crate::sema::Sema;
use crate::sema::function::overload::{Call, Form};
use crate::sema::tree::{ClassId, Expr, ExprKind, Field, Node};
use crate::sema::types::{Kind, Number, Type};
use crate::source::Span;
use crate::syntax::ast::Segment;
use crate::syntax::index::Item;
use crate::syntax::with_stack;

type Parts<'a> = Vec<(u64, Expr<'a>)>;

impl<'a> Sema<'a> {
    pub fn list_initialize(&mut self, ty: Type<'a>, items: &'a [Expr<'a>], span: Span) -> Expr<'a> {
        match (ty.kind, items) {
            (Kind::Class(class), &[only]) if only.ty.kind == ty.kind => self.copy_initialize(class, only),
            _ if let Some(element) = self.list_element(ty) => self.make_list(ty, element, items, span),
            (Kind::Class(class), _) if !self.is_aggregate_class(class) => self
                .construct_from_list(class, items, span)
                .unwrap_or_else(|| self.direct_initialize(class, items, span)),
            (Kind::Array(..), &[only]) if let Some(text) = self.string_initialize(ty, only) => text,
            (Kind::Class(_) | Kind::Array(..), _) => {
                let mut rest = items;
                let value = self.take_aggregate(ty, &mut rest, span);
                let Some(extra) = rest.first().filter(|_| !value.is_error()) else { return value };
                self.error("bad-initializer", extra.span, format!("too many values for `{}`", self.spell(ty)))
            }
            (_, []) => self.value_initialize(ty, span),
            (_, &[only]) => self.convert(only, ty),
            (_, [_, extra, ..]) => {
                self.error("bad-initializer", extra.span, format!("too many values for `{}`", self.spell(ty)))
            }
        }
    }

    /// `char name[8] = "abc"`
    pub fn string_initialize(&mut self, ty: Type<'a>, value: Expr<'a>) -> Option<Expr<'a>> {
        let Kind::Array(element, bound) = ty.kind else { return None };
        if !matches!(element.kind, Kind::Number(Number::Char | Number::SChar | Number::UChar))
            || !self.is_string(value)
        {
            return None;
        }
        let len = self.program.size_of(value.ty);
        let bound = bound.unwrap_or(len);
        if bound < len {
            return Some(self.error(
                "bad-initializer",
                value.span,
                format!("this string needs {len} characters, counting its final zero"),
            ));
        }
        Some(self.aggregate(
            self.array_of(*element, Some(bound)),
            bound > len,
            &[(0, self.copy_of(value))],
            value.span,
        ))
    }

    /// Builds an aggregate from as many of `items` as it has room for.
    fn take_aggregate(&mut self, ty: Type<'a>, items: &mut &'a [Expr<'a>], span: Span) -> Expr<'a> {
        let mut parts = Parts::new();
        let (ty, is_whole) = match ty.kind {
            Kind::Array(element, bound) => self.take_elements(*element, bound, items, &mut parts, span),
            Kind::Class(class) => (ty, self.take_fields(class, items, &mut parts, span)),
            _ => unreachable!("only arrays and classes are aggregates"),
        };
        if parts.iter().any(|(_, part)| part.is_error()) {
            self.poison(span)
        } else {
            self.aggregate(ty, !is_whole, &parts, span)
        }
    }

    /// Gives the array's type, and whether `parts` cover it.
    fn take_elements(
        &mut self,
        element: Type<'a>,
        bound: Option<u64>,
        items: &mut &'a [Expr<'a>],
        parts: &mut Parts<'a>,
        span: Span,
    ) -> (Type<'a>, bool) {
        let size = self.program.size_of(element);
        while !items.is_empty() && Some(parts.len() as u64) != bound {
            let part = self.take_one(element, items);
            parts.push((parts.len() as u64 * size, part));
        }
        let given = parts.len() as u64;
        let len = bound.unwrap_or(given);
        if given < len {
            let rest = self.default_initialize(self.array_of(element, Some(len - given)), span);
            parts.extend(rest.map(|rest| (given * size, rest)));
        }
        (self.array_of(element, Some(len)), given == len)
    }

    /// Says whether `parts` cover the class.
    fn take_fields(
        &mut self,
        class: ClassId,
        items: &mut &'a [Expr<'a>],
        parts: &mut Parts<'a>,
        span: Span,
    ) -> bool {
        let fields = self.program.fields(class);
        let is_union = self.program.classes[class].is_union;
        let mut is_whole = !is_union;
        for &(base, offset) in self.program.bases(class) {
            let ty = Type::of_class(base);
            let is_given = items.first().is_some_and(|item| !matches!(item.kind, ExprKind::Designated(..)));
            is_whole &= is_given;
            let value =
                if is_given { Some(self.take_one(ty, items)) } else { self.default_initialize(ty, span) };
            parts.extend(value.map(|value| (offset, value)));
        }
        for (index, field) in fields.iter().enumerate() {
            let value = match items.first().map(|item| item.kind) {
                _ if is_union && !parts.is_empty() => break,
                Some(ExprKind::Designated(name, value)) if name == field.name => {
                    *items = &items[1..];
                    Some(self.convert(value, field.ty))
                }
                Some(ExprKind::Designated(name, _)) if !self.holds_field(field, name) => None,
                Some(_) if self.program.size_of(field.ty) > 0 => Some(self.take_one(field.ty, items)),
                _ => None,
            };
            is_whole &= value.is_some() && field.bits.is_none();
            let may_default = !is_union || items.is_empty();
            let value = value.or_else(|| may_default.then(|| self.omitted_field(class, index, span))?);
            parts.extend(value.map(|value| (field.offset, self.field_part(field, value))));
        }
        let is_anonymous = self.program.classes[class].name.is_empty();
        if let Some(&&Node { kind: ExprKind::Designated(name, _), span, .. }) =
            items.first().filter(|_| !is_anonymous)
        {
            let error = if self.field_names(class).contains(&name) {
                let message =
                    format!("`.{name}` is out of order: name the fields in the order of their declaration");
                self.error("bad-initializer", span, message)
            } else {
                self.no_member(Type::of_class(class), &Segment::plain(name, span, 0))
            };
            parts.push((0, error));
        }
        is_whole
    }

    fn field_part(&self, field: &Field<'a>, value: Expr<'a>) -> Expr<'a> {
        let Some(bits) = field.bits else { return value };
        let unit = self.position_bits(value, bits);
        self.prvalue(ExprKind::Merge(unit), unit.ty, value.span)
    }

    fn holds_field(&self, field: &Field<'a>, name: &str) -> bool {
        field.name.is_empty() && field.ty.class().is_some_and(|inner| self.field_names(inner).contains(&name))
    }

    /// What a field that the list leaves out needs on top of being zeroed.
    fn omitted_field(&mut self, class: ClassId, index: usize, span: Span) -> Option<Expr<'a>> {
        let outer = self.context.frame.take();
        let default = self.field_default(class, index);
        self.context.frame = outer;
        match self.program.fields(class)[index].ty {
            ty if default.is_none() && ty.referent().is_some() => Some(self.value_initialize(ty, span)),
            ty => default.or_else(|| self.default_initialize(ty, span)),
        }
    }

    /// Uses the next item for one part. If the part is an aggregate whose braces are left out, it uses several.
    fn take_one(&mut self, ty: Type<'a>, items: &mut &'a [Expr<'a>]) -> Expr<'a> {
        let first = items[0];
        let has_own_braces = matches!(first.kind, ExprKind::List(_));
        let is_spread = !has_own_braces
            && !first.is_error()
            && self.program.size_of(ty) > 0
            && match ty.kind {
                Kind::Array(element, _) => {
                    !(self.is_string(first)
                        && self.program.size_of(*element) == 1
                        && element.scalar().is_some())
                }
                Kind::Class(class) => {
                    self.is_aggregate_class(class) && self.rank(first, ty.unqualified(), true).is_none()
                }
                _ => false,
            };
        if is_spread {
            let before = items.len();
            let value = with_stack(|| self.take_aggregate(ty, items, first.span));
            if items.len() < before {
                return value;
            }
        }
        *items = &items[1..];
        self.convert(first, ty)
    }

    /// A constructor that takes an `initializer_list` has the first claim on a braced list.
    fn construct_from_list(&mut self, class: ClassId, items: &'a [Expr<'a>], span: Span) -> Option<Expr<'a>> {
        let mentions_list = |item: &&Item| item.head.iter().any(|tok| tok.text == "initializer_list");
        if items.is_empty()
            || !self
                .with_bases(class)
                .iter()
                .any(|&class| self.classes[class].methods.iter().any(mentions_list))
        {
            return None;
        }
        let (list, constructors) =
            ([self.prvalue(ExprKind::List(items), Type::VOID, span)], self.constructors(class));
        let id = self.resolve(&constructors, Call::new("", Form::Plain(None), &list, span)).ok()?;
        let first = self.program.functions[id].params.first()?.ty;
        self.list_element(first.without_reference())?;
        Some(self.call_constructor(class, Form::Plain(None), &list, span))
    }
}
