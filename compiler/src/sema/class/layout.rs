//! Laying a class out as the host compiler does (the Itanium ABI on x86-64).
//!
//! First comes the pointer to the virtual functions, or the first base that has one; then the other bases, then
//! the fields. An empty base takes no room, unless two objects of one type would share an address. The padding at
//! the end of a base is used again, unless the base is a plain C struct.

use std::collections::BTreeSet;

use super::is_provided;
use super::special::ASSIGNMENT;
use crate::diagnostic::Diagnostic;
use crate::sema::Sema;
use crate::sema::declarator::MAX_OBJECT_SIZE;
use crate::sema::names::Entity;
use crate::sema::tree::{Bits, Class, ClassId, Field, Layout};
use crate::sema::types::{Kind, Type};
use crate::source::Span;
use crate::syntax::ast::{
    self, Attribute, CONSTRUCTOR, DESTRUCTOR, Declaration, Derived, Initializer, Specifiers,
};
use crate::syntax::index::Item;
use crate::syntax::scopes::NameKind;

/// Initialising an object visits every part, and classes that each hold the last one twice double their number.
const MAX_PARTS: usize = 100_000;

/// A field and the alignment that its attributes ask for.
struct Unplaced<'a> {
    field: Field<'a>,
    align: u32,
    is_packed: bool,
    default: Option<Initializer<'a>>,
}

/// A layout so far.
#[derive(Default)]
struct Placed {
    /// Where the next part may go. It is in bits, for the sake of bit-fields.
    end: u64,
    /// Where the last empty base ends, which may be further.
    size: u64,
    align: u32,
    /// The empty objects in the bases, each with its offset.
    empties: BTreeSet<(u64, ClassId)>,
}

impl<'a> Sema<'a> {
    pub fn lay_out(&mut self, class: ClassId) -> Option<Layout<'a>> {
        let syntax = self.classes[class].definition?;
        if let Some(error) = self.classes[class].base_error.take() {
            self.report(*error);
            return None;
        }
        let bases = self.classes[class].bases.clone();
        bases.iter().all(|&base| self.complete_class(base, syntax.keyword.span)).then_some(())?;
        let mut unplaced = Vec::new();
        for item in self.classes[class].field_items.clone() {
            let &Declaration::Simple(specifiers, declarators) = self.parse_head(item)? else { continue };
            self.read_fields(class, item, specifiers, declarators, &mut unplaced)?;
        }
        self.count_parts(class, &unplaced, syntax.keyword.span)?;
        let primary = bases.iter().position(|&base| self.program.is_dynamic(base));
        let is_dynamic =
            primary.is_some() || self.classes[class].methods.iter().any(|item| item.has("virtual"));
        let mut placed = Placed { align: self.alignment(syntax.attributes.iter()), ..Placed::default() };
        if is_dynamic && primary.is_none() {
            (placed.end, placed.align) = (64, placed.align.max(8.min(syntax.keyword.max_align)));
        }
        let mut bases: Vec<(ClassId, u64)> = bases.into_iter().map(|base| (base, 0)).collect();
        for index in primary.into_iter().chain((0..bases.len()).filter(|&index| Some(index) != primary)) {
            bases[index].1 = self.place_base(&mut placed, bases[index].0, syntax.keyword.max_align);
        }
        let fields = self.place_fields(class, syntax, unplaced, &mut placed)?;
        let used = placed.end.div_ceil(8).max(placed.size);
        if used > MAX_OBJECT_SIZE {
            let message = format!("this type takes {used} bytes, which is too many");
            self.error("too-large", syntax.keyword.span, message);
            return None;
        }
        // Distinct objects have distinct addresses, so even an empty class takes a byte.
        let size = used.max(1).next_multiple_of(placed.align.into());
        self.classes[class].is_plain = !is_dynamic && self.is_plain(class, fields);
        let data_size = match placed.end {
            0 => 0,
            _ if self.classes[class].is_plain => size,
            _ => used,
        };
        Some(Layout { size, align: placed.align, data_size, is_dynamic, bases: self.slice(&bases), fields })
    }

    fn count_parts(&mut self, class: ClassId, fields: &[Unplaced<'a>], span: Span) -> Option<()> {
        let fields = fields.iter().map(|it| it.field.ty.innermost_element().class());
        let parts = self.classes[class].bases.iter().copied().map(Some).chain(fields);
        let count = parts.map(|part| 1 + part.map_or(0, |inner| self.classes[inner].part_count)).sum();
        self.classes[class].part_count = count;
        if count > MAX_PARTS {
            self.error(
                "too-large",
                span,
                format!("this type has more than {MAX_PARTS} members, counting theirs"),
            );
        }
        (count <= MAX_PARTS).then_some(())
    }

    fn place_base(&self, placed: &mut Placed, base: ClassId, max_align: u32) -> u64 {
        let ty = Type::of_class(base);
        let (align, data_size) = (self.program.align_of(ty).min(max_align), self.program.data_size(ty));
        let first = placed.end.div_ceil(8).next_multiple_of(align.into());
        let mut offsets = (data_size == 0).then_some(0).into_iter().chain((first..).step_by(align as usize));
        let offset = offsets.find(|&offset| !self.clashes(placed, ty, offset)).unwrap_or(first);
        match data_size {
            0 => placed.size = placed.size.max(offset + self.program.size_of(ty)),
            _ => placed.end = (offset + data_size) * 8,
        }
        placed.align = placed.align.max(align);
        placed.empties.extend(self.empty_parts(ty, offset, u64::MAX));
        offset
    }

    /// Would an object at `offset` put an empty class where another of its type is?
    fn clashes(&self, placed: &Placed, ty: Type<'a>, offset: u64) -> bool {
        placed.empties.last().is_some_and(|&(last, _)| {
            self.empty_parts(ty, offset, last).iter().any(|part| placed.empties.contains(part))
        })
    }

    /// The empty objects in one at `offset`, as far as `limit`.
    fn empty_parts(&self, ty: Type<'a>, offset: u64, limit: u64) -> Vec<(u64, ClassId)> {
        let (mut found, mut pending) = (Vec::new(), vec![(offset, ty)]);
        while let Some((at, ty)) = pending.pop() {
            let ty = ty.innermost_element();
            let Some(class) = ty.class().filter(|_| at <= limit) else { continue };
            found.extend((self.program.data_size(ty) == 0).then_some((at, class)));
            pending.extend(self.program.parts(class).map(|(offset, ty)| (at + offset, ty)));
        }
        found
    }

    fn place_fields(
        &mut self,
        class: ClassId,
        syntax: &ast::Class<'a>,
        unplaced: Vec<Unplaced<'a>>,
        placed: &mut Placed,
    ) -> Option<&'a [Field<'a>]> {
        let mut fields = Vec::new();
        for Unplaced { mut field, align: asked, is_packed, default } in unplaced {
            let is_packed = is_packed || has_packed(syntax.attributes.iter());
            let natural = self.program.align_of(field.ty);
            let align = asked.max(if is_packed { 1 } else { natural }).min(syntax.keyword.max_align);
            if field.bits.is_some() && (align != natural || syntax.keyword.max_align != u32::MAX || is_packed)
            {
                self.refuse(field.span, "packed or aligned bit-fields");
                return None;
            }
            let size = self.program.size_of(field.ty);
            let start = if self.program.classes[class].is_union { 0 } else { placed.end };
            let mut end = place_field(&mut field, start, size, align);
            while self.clashes(placed, field.ty, field.offset) {
                let next = field.offset * 8 + 1;
                end = place_field(&mut field, next, size, align);
            }
            placed.end = placed.end.max(end);
            // A bit-field with no name is only padding.
            if field.bits.is_none() || !field.name.is_empty() {
                placed.align = placed.align.max(align);
                fields.push(field);
                self.classes[class].defaults.push(default);
            }
        }
        Some(self.slice(&fields))
    }

    /// Is it a POD as C++03 defines that?
    fn is_plain(&self, class: ClassId, fields: &[Field<'a>]) -> bool {
        let info = &self.classes[class];
        let is_special = |item: &&Item| match item.function_name().map(|declared| declared.path.last.name) {
            Some(CONSTRUCTOR) => is_provided(item) || item.has("explicit"),
            Some(DESTRUCTOR) => is_provided(item),
            Some(ASSIGNMENT) => {
                let mut params = item.head.iter().skip_while(|tok| tok.text != "(");
                is_provided(item)
                    && item.template.is_none()
                    && !params.clone().any(|tok| tok.text == "&&")
                    && params.any(|tok| tok.text == info.name)
            }
            _ => false,
        };
        let is_plain_field = |field: &Field<'a>| {
            let inner = field.ty.innermost_element().class();
            field.is_public
                && field.ty.referent().is_none()
                && inner.is_none_or(|inner| self.classes[inner].is_plain)
        };
        info.bases.is_empty()
            && !info.methods.iter().any(is_special)
            && info.defaults.iter().all(Option::is_none)
            && fields.iter().all(is_plain_field)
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
