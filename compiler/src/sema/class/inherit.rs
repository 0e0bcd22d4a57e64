//! Base classes: finding them, and converting between a class and its bases.

use crate::diagnostic::Diagnostic;
use crate::ir::Op;
use crate::sema::Sema;
use crate::sema::names::Entity;
use crate::sema::template::Arg;
use crate::sema::tree::{ClassId, Expr, ExprKind};
use crate::sema::types::{Kind, Number, Type};
use crate::source::Span;
use crate::syntax::ast::{self, Path};
use crate::syntax::parser::unsupported;
use crate::syntax::path::split_list;
use crate::syntax::scopes::{ANYWHERE, Binding};
use crate::syntax::token::{Tokens, span_of};

/// Looking a name up visits every base, and a stack of diamonds doubles their number at each level.
const MAX_BASES: usize = 1024;

impl<'a> Sema<'a> {
    /// Gives a class that is being opened its bases, and the members that `using` brings in from them.
    pub fn inherit(&mut self, class: ClassId, syntax: &ast::Class<'a>, imports: &[&Path<'a>]) {
        let (scope, span) = (self.classes[class].scope, syntax.keyword.span);
        let outer = self.scopes.table[scope].parent.expect("a class is in a scope");
        for tokens in split_list(syntax.bases.map_or(&[], |bases| &bases[1..])) {
            let added = self.detached(outer, span, |sema| sema.attempt(|sema| sema.add_bases(class, tokens)));
            if let Some(Err(error)) = added {
                self.classes[class].base_error.get_or_insert(error);
            }
        }
        for path in imports {
            // What cannot be found may be the host's, and is reported if device code uses it.
            self.detached(scope, span, |sema| {
                sema.attempt(|sema| sema.try_expand(|sema| sema.import_member(class, path)))
            });
        }
    }

    /// One entry of the list after the `:`, which may be a pack.
    fn add_bases(&mut self, class: ClassId, tokens: Tokens<'a>) {
        if let Some(keyword) = tokens.iter().find(|tok| tok.text == "virtual") {
            return self.report(unsupported(keyword.span, "virtual base classes"));
        }
        let has_access = tokens.len() > 1 && matches!(tokens[0].text, "public" | "protected" | "private");
        let name = &tokens[usize::from(has_access)..];
        let is_dependent = self.mentions_template_parameter(name);
        for arg in self.arguments(&[name]) {
            match arg {
                Arg::Type(Type { kind: Kind::Class(base), .. })
                    if !self.with_bases(base).contains(&class) =>
                {
                    self.add_base(class, base, is_dependent, span_of(name))
                }
                _ => {
                    self.report(Diagnostic::error("bad-type", span_of(name), "a base must be another class"))
                }
            }
        }
    }

    fn add_base(&mut self, class: ClassId, base: ClassId, is_dependent: bool, span: Span) {
        self.classes[class].base_count += 1 + self.classes[base].base_count.min(MAX_BASES);
        if self.classes[class].base_count > MAX_BASES {
            let message = format!("this class has more than {MAX_BASES} bases, counting theirs");
            return self.report(Diagnostic::error("too-large", span, message));
        }
        let (scope, inner) = (self.classes[class].scope, self.classes[base].scope);
        self.classes[class].bases.push(base);
        self.scopes.table[scope].bases.push((inner, is_dependent));
    }

    fn mentions_template_parameter(&self, tokens: Tokens<'a>) -> bool {
        let scopes = self.scopes.chain(self.context.scope);
        let mut generic = scopes.take_while(|&scope| self.scopes.table[scope].in_template);
        generic.any(|scope| tokens.iter().any(|tok| !self.scopes.own(scope, tok.text).is_empty()))
    }

    /// `using Base::name;`, or `using Base::Base;` for its constructors.
    fn import_member(&mut self, class: ClassId, path: &Path<'a>) -> Option<()> {
        let from = self.qualifier_scope(path).ok()??;
        let (base, name) = (*self.class_of_scope.get(&from)?, path.last.name);
        if name == self.classes[base].name || name == path.qualifiers.last()?.name {
            self.classes[class].inherits.push(base);
            return Some(());
        }
        for binding in self.scopes.find_in(from, name, ANYWHERE) {
            self.scopes.bind_once(self.classes[class].scope, name, Binding { position: 0, ..binding });
        }
        Some(())
    }

    /// The class and all that it derives from, nearest first.
    pub fn with_bases(&mut self, class: ClassId) -> Vec<ClassId> {
        self.open_class(class);
        let (mut all, mut next) = (vec![class], 0);
        while let Some(&class) = all.get(next) {
            let new: Vec<ClassId> =
                self.classes[class].bases.iter().copied().filter(|base| !all.contains(base)).collect();
            all.extend(new);
            next += 1;
        }
        all
    }

    /// If `to` is a base of `from`, a number that grows with the steps between them.
    pub fn base_distance(&mut self, from: Type<'a>, to: Type<'a>) -> Option<usize> {
        let (from, to) = from.class().zip(to.class()).filter(|(from, to)| from != to)?;
        self.with_bases(from).iter().position(|&base| base == to)
    }

    fn base_offset(&self, class: ClassId, base: ClassId) -> Option<u64> {
        if class == base {
            return Some(0);
        }
        self.program
            .bases(class)
            .iter()
            .find_map(|&(inner, offset)| Some(offset + self.base_offset(inner, base)?))
    }

    /// What to add to the address of a `from` to get that of a `to`, if one derives from the other.
    pub fn class_offset(&mut self, from: Type<'a>, to: Type<'a>, span: Span) -> Option<i64> {
        let (sign, derived, base) = match self.base_distance(from, to) {
            Some(_) => (1, from, to),
            None => self.base_distance(to, from).map(|_| (-1, to, from))?,
        };
        self.require_complete(derived, span);
        Some(sign * self.base_offset(derived.class()?, base.class()?).unwrap_or(0) as i64)
    }

    /// The part of `object` that is a `base`. Any other object stays as it is.
    pub fn upcast(&mut self, object: Expr<'a>, base: Type<'a>) -> Expr<'a> {
        if self.base_distance(object.ty, base).is_none() {
            return object;
        }
        let (object, offset) = (self.materialize(object), self.class_offset(object.ty, base, object.span));
        self.part_of(object, offset.unwrap_or(0) as u64, base.unqualified())
    }

    pub fn part_of(&self, object: Expr<'a>, offset: u64, ty: Type<'a>) -> Expr<'a> {
        self.node(ExprKind::Field(object, offset), ty.with(object.ty.cv), object.category, object.span)
    }

    /// Converts a scalar as [`Self::convert_scalar`] does, but moves a pointer between a class and its base.
    pub fn convert_standard(&mut self, value: Expr<'a>, to: Type<'a>) -> Expr<'a> {
        let offset = value
            .ty
            .pointee()
            .zip(to.pointee())
            .and_then(|(from, to)| self.class_offset(from, to, value.span));
        let Some(offset) = offset.filter(|&offset| offset != 0) else {
            return self.convert_scalar(value, to);
        };
        if let ExprKind::AddressOf(_) = value.kind {
            return self.add_bytes(value, offset, to);
        }
        // Null stays null.
        let mut setup = Vec::new();
        let pointer = self.hidden_variable("pointer", value, &mut setup);
        let (test, pointer) = (self.truth(pointer), self.value(pointer));
        let null = self.prvalue(ExprKind::Constant(0), to, value.span);
        let moved = ExprKind::Conditional(test, self.add_bytes(pointer, offset, to), null);
        self.after(&setup, self.prvalue(moved, to, value.span))
    }

    pub fn add_bytes(&self, pointer: Expr<'a>, bytes: i64, ty: Type<'a>) -> Expr<'a> {
        let bytes = self.integer(bytes.into(), Number::Long, pointer.span);
        self.op(Op::PtrAdd, &[pointer, bytes], ty, pointer.span)
    }

    /// The object of `object.Base::name`. Naming the class also rules out a virtual call.
    pub fn qualified_object(&mut self, object: Expr<'a>, name: &Path<'a>) -> Expr<'a> {
        let Some(class) = object.ty.class().filter(|_| name.is_qualified()) else { return object };
        let is_member = name.qualifiers.first().is_some_and(|first| {
            let injected = self.members(self.classes[class].scope, first.name, ANYWHERE);
            matches!(injected.last(), Some(Entity::Type(_))) && first.args.is_none()
        });
        let scope = if is_member { self.classes[class].scope } else { self.context.scope };
        let Ok(Some(scope)) = self.in_scope(scope, |sema| sema.qualifier_scope(name)) else {
            return self.poison(name.span);
        };
        let base = self.class_of_scope.get(&scope).copied();
        match base.and_then(|base| Some((base, self.base_offset(class, base)?))) {
            Some((base, offset)) => self.part_of(self.materialize(object), offset, Type::of_class(base)),
            None => self.no_member(object.ty, &name.last),
        }
    }
}
