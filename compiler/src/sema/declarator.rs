//! From specifiers and declarators to types.

use super::Sema;
use super::names::Entity;
use super::template::Arg;
use super::tree::{Category, Expr, ExprKind, Node};
use super::types::{Kind, Number, Qualifiers, Signature, Type};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{self, Attribute, Derived, Path, Specifier, Specifiers, TypeName};
use crate::syntax::token::{self, Keyword, MAX_NESTING, too_deep};

/// No object may be larger than this, which keeps every offset far from overflow.
pub const MAX_OBJECT_SIZE: u64 = 1 << 35;
/// A function's type can name another twice, and types are compared and spelt by walking all of them.
const MAX_COMPLEXITY: usize = 1024;

pub fn qualifiers(specifiers: Specifiers) -> Qualifiers {
    Qualifiers { is_const: specifiers.has("const"), is_volatile: specifiers.has("volatile") }
}

pub fn is_name(expr: &ast::Expr) -> bool {
    matches!(expr.kind, ast::ExprKind::Name(_) | ast::ExprKind::Member { .. })
}

/// Do the specifiers say anything about a type? A constructor's do not.
pub fn has_type(specifiers: Specifiers) -> bool {
    specifiers.list.iter().any(|specifier| match specifier {
        Specifier::Keyword(tok) => tok.kind == token::Kind::Keyword(Keyword::Type),
        Specifier::Attributes(_) => false,
        _ => true,
    })
}

impl<'a> Sema<'a> {
    pub(super) fn type_name(&mut self, name: &TypeName<'a>) -> Type<'a> {
        let ty = self.placeholder_or_type(name);
        if let Some(Kind::Template(id)) = ty.layers().last().map(|ty| ty.kind) {
            let message = format!(
                "`{}` is a template, so it needs arguments between `<` and `>`",
                self.templates[id].name
            );
            self.error("template-arguments", name.span, message).ty
        } else if ty.has_auto() {
            self.error("bad-type", name.span, "`auto` needs an initial value to take its type from").ty
        } else {
            ty
        }
    }

    /// A type that may still have to be deduced.
    pub(super) fn placeholder_or_type(&mut self, name: &TypeName<'a>) -> Type<'a> {
        let base = self.base_type(name.specifiers);
        self.derive(base, name.declarator.derived, name.span)
    }

    /// The type that the specifiers name, with their qualifiers. Declares any class or enum among them.
    pub(super) fn base_type(&mut self, specifiers: Specifiers<'a>) -> Type<'a> {
        let mut words = Vec::new();
        let mut named = None;
        for specifier in specifiers.list {
            match *specifier {
                Specifier::Keyword(tok) if tok.kind == token::Kind::Keyword(Keyword::Type) => {
                    words.push(tok.text)
                }
                Specifier::Keyword(tok) if tok.text == "thread_local" => {
                    return self.refuse(tok.span, "`thread_local`").ty;
                }
                Specifier::Keyword(_) | Specifier::Attributes(_) => {}
                Specifier::Named(path) => named = Some(self.named_type(path)),
                Specifier::Decltype(expr) => {
                    named = Some(expr.map_or(Type::new(Kind::DecltypeAuto), |expr| self.decltype(expr)))
                }
                Specifier::Class(class) => named = Some(self.declare_class(class)),
                Specifier::Enum(declaration) => named = Some(self.declare_enum(declaration)),
            }
        }
        let ty = match named {
            Some(ty) if words.is_empty() || ty.is_error() => ty,
            Some(_) => {
                self.error("bad-type", specifiers.span, "this names two types at once; is a `;` missing?").ty
            }
            None => self.builtin_type(words, specifiers.span),
        };
        ty.with(qualifiers(specifiers))
    }

    fn builtin_type(&mut self, mut words: Vec<&str>, span: Span) -> Type<'a> {
        let spelling = words.join(" ");
        let mut take =
            |word: &str| words.iter().position(|other| *other == word).map(|at| words.remove(at)).is_some();
        let (is_unsigned, is_signed, has_int) = (take("unsigned"), take("signed"), take("int"));
        let is_plain = !is_unsigned && !is_signed && !has_int;
        let integer = |signed, unsigned| Type::of(if is_unsigned { unsigned } else { signed });
        words.sort_unstable();
        match words[..] {
            [] if is_plain => {
                let error = Diagnostic::error("bad-type", span, "this declaration has no type");
                self.reject(error.with_help("write the type before the name; a kernel's is `void`")).ty
            }
            _ if is_unsigned && is_signed => {
                self.error("bad-type", span, format!("`{spelling}` is not a type")).ty
            }
            [] => integer(Number::Int, Number::UInt),
            ["short"] => integer(Number::Short, Number::UShort),
            ["long"] => integer(Number::Long, Number::ULong),
            ["long", "long"] => integer(Number::LongLong, Number::ULongLong),
            ["char"] if is_plain => Type::of(Number::Char),
            ["char"] if !has_int => integer(Number::SChar, Number::UChar),
            ["bool"] if is_plain => Type::BOOL,
            ["float"] if is_plain => Type::of(Number::Float),
            ["double"] if is_plain => Type::of(Number::Double),
            ["void"] if is_plain => Type::VOID,
            ["auto"] if is_plain => Type::new(Kind::Auto),
            ["double", "long"] | ["wchar_t" | "char16_t" | "char32_t" | "__int128"] => {
                self.refuse(span, &format!("`{spelling}`")).ty
            }
            _ => self.error("bad-type", span, format!("`{spelling}` is not a type")).ty,
        }
    }

    pub(super) fn named_type(&mut self, path: &Path<'a>) -> Type<'a> {
        match self.lookup_one(path) {
            Entity::Type(ty) => ty,
            Entity::Error => Type::ERROR,
            Entity::Template(id) if !self.templates[id].is_function => Type::new(Kind::Template(id)),
            _ => {
                let error =
                    Diagnostic::error("not-a-type", path.span, format!("`{}` is not a type", path.last.name));
                self.reject(error.with_help("is an operator or a `;` missing after it?")).ty
            }
        }
    }

    fn decltype(&mut self, expr: &ast::Expr<'a>) -> Type<'a> {
        let value = self.unevaluated(|sema| sema.expression(expr));
        self.declared_type(value, is_name(expr))
    }

    /// What `decltype` gives. A name has the type that it was declared with.
    pub(super) fn declared_type(&self, value: Expr<'a>, is_name: bool) -> Type<'a> {
        match (is_name, value.kind, value.category) {
            // A reference's declared type is that of the pointer that holds it.
            (true, ExprKind::Deref(&Node { kind: ExprKind::Load(holder), .. }), _) => holder.ty,
            (true, ExprKind::Field(object, _), _) => {
                Type { cv: value.ty.cv.without(object.ty.cv), ..value.ty }
            }
            (true, ..) | (.., Category::Prvalue) => value.ty,
            (.., category) => self.reference_to(value.ty, category == Category::Xvalue),
        }
    }

    /// Applies a declarator's pointers, references and array bounds to `base`.
    pub(super) fn derive(&mut self, base: Type<'a>, derived: &[Derived<'a>], span: Span) -> Type<'a> {
        if base.layers().count() + derived.len() > MAX_NESTING {
            return self.reject(too_deep(span)).ty;
        }
        derived.iter().fold(base, |ty, layer| match *layer {
            _ if ty.is_error() => ty,
            _ if ty.complexity() > MAX_COMPLEXITY => self.reject(too_deep(span)).ty,
            Derived::Pointer(_) | Derived::Array(_) if ty.referent().is_some() => {
                self.error("bad-type", span, "there are no pointers to references or arrays of them").ty
            }
            Derived::Reference { .. } if ty.is_void() => {
                self.error("bad-type", span, "there are no references to `void`").ty
            }
            Derived::Pointer(specifiers) => self.pointer_to(ty).with(qualifiers(specifiers)),
            Derived::Reference { is_rvalue } => self.reference_to(ty, is_rvalue),
            Derived::Array(bound) => self.array_type(ty, bound, span),
            Derived::MemberPointer(class, specifiers) => {
                self.member_pointer_type(class, ty).with(qualifiers(specifiers))
            }
            Derived::Function(signature) => self.function_type(ty, signature, span),
        })
    }

    fn function_type(&mut self, result: Type<'a>, syntax: &ast::Signature<'a>, span: Span) -> Type<'a> {
        let (params, _, trailing) = self.parameters(syntax);
        let params: Vec<Type> = params.iter().map(|param| param.ty.unqualified()).collect();
        let result = trailing.unwrap_or(result);
        if syntax.is_variadic {
            return self.refuse(span, "functions that take `...`").ty;
        } else if params.iter().chain([&result]).any(|ty| ty.is_error()) {
            return Type::ERROR;
        }
        let signature = Signature { params: self.slice(&params), result, cv: qualifiers(syntax.qualifiers) };
        Type::new(Kind::Function(self.arena.alloc(signature)))
    }

    fn array_type(&mut self, element: Type<'a>, bound: Option<&ast::Expr<'a>>, span: Span) -> Type<'a> {
        if !self.require_complete(element, span) {
            return Type::ERROR;
        }
        let Some(bound) = bound else { return self.array_of(element, None) };
        let value = self.expression(bound);
        let len = match self.attempt(|sema| sema.constant_integer(value, "the size of an array")) {
            Ok(Some(len)) => len,
            Ok(None) => return Type::ERROR,
            Err(error) if error.code != "not-constant" => return self.reject(*error).ty,
            Err(error) => {
                let help = "use a `constexpr` or `#define`d size; for shared memory sized at run time, declare \
                            `extern __shared__ T name[];` and pass the bytes as the launch's third argument";
                return self.reject(error.with_help(help)).ty;
            }
        };
        if len < 0 || len * i128::from(self.program.size_of(element)) > MAX_OBJECT_SIZE.into() {
            return self.error("bad-type", bound.span, format!("an array cannot have {len} elements")).ty;
        }
        self.array_of(element, Some(len as u64))
    }

    /// Makes sure that the size of `ty` is known, and reports it otherwise.
    pub(super) fn require_complete(&mut self, ty: Type<'a>, span: Span) -> bool {
        let problem = match ty.kind {
            Kind::Error => return false,
            Kind::Class(class) => return self.complete_class(class, span),
            Kind::Void | Kind::Auto | Kind::DecltypeAuto | Kind::Template(_) | Kind::Function(_) => {
                "has no size"
            }
            Kind::Array(_, None) => "needs a size between its brackets",
            _ => return true,
        };
        self.error("incomplete-type", span, format!("`{}` {problem}", self.spell(ty)));
        false
    }

    /// The alignment that some attributes ask for; 1 if they ask for none.
    pub(super) fn alignment(&mut self, attributes: impl Iterator<Item = &'a Attribute<'a>>) -> u32 {
        let mut most = 1;
        for attribute in attributes {
            let asked = match (attribute.name, attribute.args) {
                ("vector_size" | "ext_vector_type" | "mode" | "cleanup", _) => {
                    self.refuse(attribute.span, &format!("the `{}` attribute", attribute.name));
                    continue;
                }
                ("aligned", []) => 16,
                ("aligned", [tokens, ..]) => match self.argument(tokens) {
                    Arg::Type(ty) if self.require_complete(ty, attribute.span) => {
                        self.program.align_of(ty).into()
                    }
                    Arg::Type(_) | Arg::Template(_) => continue,
                    Arg::Value(value) => self.constant_integer(value, "an alignment").unwrap_or(1),
                },
                _ => continue,
            };
            match u32::try_from(asked) {
                Ok(align) if align == 0 || (align.is_power_of_two() && align <= 4096) => {
                    most = most.max(align)
                }
                _ => {
                    _ = self.error(
                        "bad-type",
                        attribute.span,
                        "an alignment must be a power of two, at most 4096",
                    )
                }
            }
        }
        most
    }
}
