//! Implicit conversions: whether one exists and how good it is ([`Sema::rank`]), and making it
//! ([`Sema::convert`]).

use std::cmp::Ordering;

use super::initialize::Initial;
use crate::diagnostic::Diagnostic;
use crate::ir::{self, Comparison, Op, Scalar, eval};
use crate::sema::Sema;
use crate::sema::tree::{Category, Expr, ExprKind, FunctionId, Node, Storage, VariableId};
use crate::sema::types::{Kind, Number, Qualifiers, Type};
use crate::source::Span;
use crate::syntax::with_stack;

/// How far a conversion strays from its argument's own type. Less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Exact,
    /// `float *` to `const float *`.
    Qualification,
    Promotion,
    Conversion,
    PointerToBool,
    /// Through a constructor or an `operator T`.
    User,
    Ellipsis,
}

#[derive(Clone, Copy, Debug)]
pub struct Rank {
    pub level: Level,
    /// For a reference, what makes one binding worse than another: being an lvalue reference, then qualifiers.
    binding: Option<(bool, u8)>,
    /// The `operator T` that it uses, and the conversion after that.
    via: Option<(FunctionId, Level)>,
    /// How far up it goes from a class to a base. `void *` is furthest.
    distance: usize,
}

impl Rank {
    pub fn new(level: Level) -> Self {
        Self { level, binding: None, via: None, distance: 0 }
    }

    pub fn compare(self, other: Self) -> Ordering {
        let by_binding = self.binding.zip(other.binding).map_or(Ordering::Equal, |(a, b)| a.cmp(&b));
        let by_second_step = match (self.via, other.via) {
            (Some((f, a)), Some((g, b))) if f == g => a.cmp(&b),
            _ => Ordering::Equal,
        };
        self.level
            .cmp(&other.level)
            .then(self.distance.cmp(&other.distance))
            .then(by_second_step)
            .then(by_binding)
    }
}

impl<'a> Sema<'a> {
    /// How well `value` converts to `to`, if it does. At most one user-defined step is ever allowed.
    pub fn rank(&mut self, value: Expr<'a>, to: Type<'a>, allow_user: bool) -> Option<Rank> {
        if value.is_error() || to.is_error() {
            return Some(Rank::new(Level::Exact));
        }
        if self.select_function(value, to).is_some() {
            return Some(Rank::new(if value.ty.class().is_some() { Level::User } else { Level::Exact }));
        }
        if let Kind::Reference { to: &target, is_rvalue } = to.kind {
            let takes_temporaries = is_rvalue || target.cv == Qualifiers::CONST;
            let distance = self.base_distance(value.ty, target);
            let rank = if is_same_object_type(value.ty, target) || distance.is_some() {
                let fits = if value.category == Category::Lvalue {
                    !is_rvalue || target.signature().is_some()
                } else {
                    takes_temporaries
                };
                let level = if distance.is_some() { Level::Conversion } else { Level::Exact };
                (fits && target.cv.includes(value.ty.cv))
                    .then_some(Rank { distance: distance.unwrap_or(0), ..Rank::new(level) })?
            } else if allow_user && let Some(function) = self.conversion_to_reference(value, target) {
                Rank { via: Some((function, Level::Exact)), ..Rank::new(Level::User) }
            } else {
                self.rank(value, target.unqualified(), allow_user).filter(|_| takes_temporaries)?
            };
            return Some(Rank { binding: Some((!is_rvalue, target.cv.count())), ..rank });
        }
        if let ExprKind::List(items) = value.kind {
            return self.rank_list(value, items, to, allow_user);
        }
        if let Some(level) = self.standard_conversion(value, to) {
            let (from, target) = self.decayed(value.ty).pointee().zip(to.pointee()).unwrap_or((value.ty, to));
            let distance = if target.is_void() && from.class().is_some() {
                Some(usize::MAX)
            } else {
                self.base_distance(from, target)
            };
            return Some(Rank { distance: distance.unwrap_or(0), ..Rank::new(level) });
        }
        if !allow_user {
            return None;
        }
        let via = self.conversion_function(value, to, false);
        (via.is_some() || self.converts_by_constructor(value, to))
            .then_some(Rank { via, ..Rank::new(Level::User) })
    }

    fn rank_list(
        &mut self,
        list: Expr<'a>,
        items: &[Expr<'a>],
        to: Type<'a>,
        allow_user: bool,
    ) -> Option<Rank> {
        match items {
            _ if let Some(element) = self.list_element(to) => {
                let ranks: Option<Vec<Rank>> =
                    items.iter().map(|item| self.rank(item, element, true)).collect();
                Some(Rank::new(ranks?.iter().map(|rank| rank.level).max().unwrap_or(Level::Exact)))
            }
            _ if to.is_aggregate() => {
                let fits = allow_user
                    && self.attempt(|sema| sema.unevaluated(|sema| sema.convert(list, to))).is_ok();
                fits.then_some(Rank::new(Level::User))
            }
            [] => Some(Rank::new(Level::Exact)),
            [only] => self.rank(only, to, allow_user),
            _ => None,
        }
    }

    pub fn standard_conversion(&mut self, value: Expr<'a>, to: Type<'a>) -> Option<Level> {
        let from = self.decayed(value.ty);
        Some(match (from.kind, to.kind) {
            (Kind::Void, _) => return None,
            (a, b) if a == b => Level::Exact,
            (Kind::Class(_), Kind::Class(_)) => self.base_distance(from, to).map(|_| Level::Conversion)?,
            (Kind::Enum(id, _), _) if self.program.enums[id].is_scoped => return None,
            (Kind::Enum(_, a), Kind::Number(b)) if a == b => Level::Promotion,
            (Kind::Number(Number::Float), Kind::Number(Number::Double)) => Level::Promotion,
            (Kind::Number(a) | Kind::Enum(_, a), Kind::Number(Number::Int)) if a < Number::Int => {
                Level::Promotion
            }
            (_, Kind::Pointer(_) | Kind::Null | Kind::MemberPointer(..)) if is_null(value) => {
                Level::Conversion
            }
            (Kind::Number(_) | Kind::Enum(..), Kind::Number(_)) => Level::Conversion,
            (Kind::MemberPointer(x, a), Kind::MemberPointer(y, b))
                if x == y && only_adds_qualifiers(*a, *b) =>
            {
                Level::Qualification
            }
            (Kind::Pointer(_) | Kind::MemberPointer(..), Kind::Number(Number::Bool)) => Level::PointerToBool,
            (Kind::Pointer(&a), Kind::Pointer(&b)) if only_adds_qualifiers(a, b) => Level::Qualification,
            (Kind::Pointer(a), Kind::Pointer(b)) if b.is_void() && b.cv.includes(a.cv) => Level::Conversion,
            (Kind::Pointer(&a), Kind::Pointer(&b))
                if b.cv.includes(a.cv) && self.base_distance(a, b).is_some() =>
            {
                Level::Conversion
            }
            // Old code passes string literals as `char *`, and compilers let it.
            (Kind::Pointer(a), Kind::Pointer(b)) if a.kind == b.kind && self.is_string(value) => {
                Level::Conversion
            }
            _ => return None,
        })
    }

    pub fn is_string(&self, value: Expr<'a>) -> bool {
        value.ty.element().is_some()
            && matches!(value.kind, ExprKind::Variable(id) if self.program.variables[id].name.is_empty())
    }

    /// Initialises a `to` from `value` as `T x = value;` does. For a reference it gives the address to hold.
    pub fn convert(&mut self, value: Expr<'a>, to: Type<'a>) -> Expr<'a> {
        let span = value.span;
        if value.is_error() || to.is_error() {
            return self.poison(span);
        }
        if let Some(function) = self.select_function(value, to) {
            return self.selected_address(function, value, to);
        } else if let Some(target) = to.referent() {
            return self.bind_reference(value, to, target);
        }
        if to.is_aggregate() || matches!(value.kind, ExprKind::List(_)) {
            return self.initialize(to, Initial::Copy(value), span);
        }
        match self.rank(value, to, true) {
            Some(Rank { via: Some((function, _)), .. }) => self.convert_by(function, value, to, span),
            Some(_) => self.convert_standard(self.value(value), to),
            None => self.mismatch(value, to),
        }
    }

    fn bind_reference(&mut self, value: Expr<'a>, to: Type<'a>, target: Type<'a>) -> Expr<'a> {
        if !matches!(value.kind, ExprKind::List(_)) && self.rank(value, to, true).is_none() {
            return self.mismatch(value, to);
        }
        let is_bit_field = matches!(value.kind, ExprKind::BitField(..));
        if is_bit_field && !target.cv.is_const {
            return self.error(
                "type-mismatch",
                value.span,
                "only a `const` reference can be made from a bit-field",
            );
        }
        let value = self.upcast(value, target);
        let object = if is_same_object_type(value.ty, target) && !is_bit_field {
            value
        } else if let Some(function) = self.conversion_to_reference(value, target) {
            self.finish_call(function, Some(value), &[], value.span)
        } else {
            self.convert(value, target.unqualified())
        };
        if object.is_error() {
            object
        } else {
            self.prvalue(ExprKind::AddressOf(self.materialize(object)), to, value.span)
        }
    }

    pub fn mismatch(&mut self, value: Expr<'a>, to: Type<'a>) -> Expr<'a> {
        if value.ty.is_void()
            && !matches!(value.kind, ExprKind::List(_) | ExprKind::Designated(..) | ExprKind::Overloads(_))
        {
            return self.error(
                "type-mismatch",
                value.span,
                "this expression has no value: its type is `void`",
            );
        }
        let message = format!("cannot convert {} to `{}`", self.describe(value), self.spell(to));
        let help = self.conversion_help(value, to).map(str::to_owned);
        self.reject(Diagnostic { help, ..Diagnostic::error("type-mismatch", value.span, message) })
    }

    pub fn conversion_help(&self, value: Expr<'a>, to: Type<'a>) -> Option<&'static str> {
        let from = self.decayed(value.ty);
        Some(match (from.pointee(), to.pointee()) {
            (Some(a), Some(b)) if a.kind == b.kind && a.cv.is_const => {
                "the data is `const`, so the pointer to it must be too"
            }
            (Some(a), Some(b)) if a.kind == b.kind => {
                "the data is `volatile`, so the pointer to it must be too"
            }
            (Some(a), Some(_)) if a.element().is_some() => {
                "this is an array of arrays; `&name[0][0]` points to its first number"
            }
            (Some(_), Some(_)) => "use a cast if you mean to read the same bytes as another type",
            (None, Some(b)) if b.kind == from.kind && value.is_place() => {
                "a pointer is needed: take the address with `&`"
            }
            (Some(_), None) if to.scalar().is_some() => {
                "this is a pointer: reach its data with `[index]` or `*`"
            }
            _ if to.scalar().is_some() && matches!(self.spell(from).as_str(), "uint3" | "dim3") => {
                "it has three parts: choose one, as in `threadIdx.x`"
            }
            _ if to.referent().is_some() => {
                "a reference that is not `const` needs a changeable variable of exactly that type"
            }
            _ => return None,
        })
    }

    /// Spells a conversion between any two scalar types as instructions.
    pub fn convert_scalar(&self, value: Expr<'a>, ty: Type<'a>) -> Expr<'a> {
        let (span, ty) = (value.span, ty.unqualified());
        let (Some(from), Some(to)) = (value.ty.scalar(), ty.scalar()) else { return self.poison(span) };
        let constant = |bits| self.prvalue(ExprKind::Constant(bits), ty, span);
        let address = Type::of(Number::ULong);
        match (from, to) {
            _ if keeps_bits(from, to) => self.retyped(value, ty),
            (_, Scalar::Pred) => {
                let zero = self.prvalue(ExprKind::Constant(0), value.ty, span);
                let compared = if from.size() < 4 { Scalar::S32 } else { from };
                self.op(Op::Compare(Comparison::Ne, compared), &[value, zero], ty, span)
            }
            (Scalar::U64 | Scalar::S64, Scalar::Ptr) | (Scalar::Ptr, Scalar::U64 | Scalar::S64) => {
                self.op(Op::Bitcast { to: to.register(), from: from.register() }, &[value], ty, span)
            }
            (_, Scalar::Ptr) | (Scalar::Ptr, _) => {
                self.convert_scalar(self.convert_scalar(value, address), ty)
            }
            (Scalar::Pred, _) => {
                let one = constant(eval::convert(to, Scalar::S32, 1));
                self.op(Op::Select(to.register()), &[one, constant(0), value], ty, span)
            }
            _ => self.op(Op::Convert { to, from }, &[value], ty, span),
        }
    }

    /// The same register under another type.
    fn retyped(&self, value: Expr<'a>, ty: Type<'a>) -> Expr<'a> {
        if value.ty == ty { value } else { self.arena.alloc(Node { ty, ..*value }) }
    }

    pub fn with_category(&self, place: Expr<'a>, category: Category) -> Expr<'a> {
        self.arena.alloc(Node { category, ..*place })
    }

    /// An instruction, folded if it is pure and its operands are constants.
    pub fn op(&self, op: Op, args: &[Expr<'a>], ty: Type<'a>, span: Span) -> Expr<'a> {
        let bits = |arg: &Expr| if let ExprKind::Constant(bits) = arg.kind { Some(bits) } else { None };
        let constants: Option<Vec<u64>> = args.iter().map(bits).collect();
        match constants.filter(|args| !divides_by_zero(op, args)).and_then(|args| eval::pure(op, &args)) {
            Some(bits) => self.prvalue(ExprKind::Constant(bits), ty, span),
            None => self.prvalue(ExprKind::Op(op, self.slice(args)), ty, span),
        }
    }

    /// Reads a scalar from its place, and turns an array into a pointer to its first element.
    pub fn value(&self, expr: Expr<'a>) -> Expr<'a> {
        let kind = match expr.kind {
            _ if expr.ty.element().is_some() || expr.ty.signature().is_some() => {
                ExprKind::AddressOf(self.materialize(expr))
            }
            _ if !expr.is_place() || expr.ty.scalar().is_none() => return expr,
            ExprKind::Variable(id) if let Some(bits) = self.literal_scalar(id) => ExprKind::Constant(bits),
            ExprKind::BitField(unit, bits) => return self.extract_bits(self.value(unit), bits, expr.ty),
            ExprKind::Comma(first, then)
                if matches!(then.kind, ExprKind::BitField(..) | ExprKind::Variable(_)) =>
            {
                return self.comma(first, self.value(then), expr.span);
            }
            // `c ? a : b` on two variables is a place, but reading it need not take their addresses.
            ExprKind::Conditional(test, a, b) => {
                with_stack(|| ExprKind::Conditional(test, self.value(a), self.value(b)))
            }
            _ => ExprKind::Load(expr),
        };
        self.prvalue(kind, self.decayed(expr.ty), expr.span)
    }

    fn literal_scalar(&self, id: VariableId) -> Option<u64> {
        self.known_scalar(id).filter(|_| self.program.variables[id].storage == Storage::Literal)
    }

    /// Gives a value a place in memory, if it has none.
    pub fn materialize(&self, value: Expr<'a>) -> Expr<'a> {
        if value.is_place() {
            value
        } else {
            self.node(ExprKind::Temporary(value), value.ty, Category::Xvalue, value.span)
        }
    }

    pub fn deref(&self, pointer: Expr<'a>, span: Span) -> Expr<'a> {
        match pointer.ty.kind {
            Kind::Pointer(&to) | Kind::Reference { to: &to, is_rvalue: false } => {
                self.node(ExprKind::Deref(pointer), to, Category::Lvalue, span)
            }
            Kind::Reference { to: &to, .. } => {
                self.node(ExprKind::Deref(pointer), to, Category::Xvalue, span)
            }
            _ => self.poison(span),
        }
    }

    pub fn address_of(&self, place: Expr<'a>, span: Span) -> Expr<'a> {
        self.prvalue(ExprKind::AddressOf(place), self.pointer_to(place.ty), span)
    }

    /// If `place` holds a reference, the object that it refers to. A named rvalue reference is an lvalue.
    pub fn through_reference(&self, place: Expr<'a>) -> Expr<'a> {
        let Some(to) = place.ty.referent() else { return place };
        self.node(
            ExprKind::Deref(self.prvalue(ExprKind::Load(place), place.ty, place.span)),
            to,
            Category::Lvalue,
            place.span,
        )
    }
}

pub fn divides_by_zero(op: Op, args: &[u64]) -> bool {
    matches!(op, Op::Binary(ir::BinaryOp::Div | ir::BinaryOp::Rem, scalar) if scalar.is_integer())
        && args[1] == 0
}

/// Is every value of one format the same register in the other? Narrow integers are held extended.
fn keeps_bits(from: Scalar, to: Scalar) -> bool {
    let is_contained = from.size() < to.size() && (to.is_signed() || !from.is_signed());
    from == to || (from.is_integer() && from.register() == to.register() && (to.size() >= 4 || is_contained))
}

pub fn is_null(value: Expr) -> bool {
    let is_integer =
        matches!(value.ty.kind, Kind::Number(number) if number.is_integer() && number != Number::Bool);
    value.ty.kind == Kind::Null || (is_integer && matches!(value.kind, ExprKind::Constant(0)))
}

fn is_same_object_type(a: Type, b: Type) -> bool {
    a.kind == b.kind && !a.is_void()
}

/// May a pointer to `from` become a pointer to `to`? Below the first level, only behind `const`.
fn only_adds_qualifiers(from: Type, to: Type) -> bool {
    let inner = || from.pointee().zip(to.pointee()).is_some_and(|(from, to)| only_adds_qualifiers(from, to));
    to.cv.includes(from.cv) && (from.kind == to.kind || (to.cv.is_const && inner()))
}
