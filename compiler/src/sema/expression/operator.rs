//! The built-in operators. Each one first gives an overloaded operator its chance.

use super::convert::is_null;
use crate::diagnostic::Diagnostic;
use crate::ir::{BinaryOp, Comparison, Op, Scalar, UnaryOp};
use crate::sema::Sema;
use crate::sema::class::special::ASSIGNMENT;
use crate::sema::names::Entity;
use crate::sema::tree::{Category, Expr, ExprKind, Node, Storage};
use crate::sema::types::{Kind, Number, Type};
use crate::source::Span;

impl<'a> Sema<'a> {
    pub fn prefix(&mut self, op: &str, operand: Expr<'a>, span: Span) -> Expr<'a> {
        if let Some(call) = self.overloaded(op, &[operand], span) {
            return call;
        }
        match op {
            "++" | "--" => self.update(&op[1..], operand, self.integer(1, Number::Int, span), false, span),
            "&" if matches!(operand.kind, ExprKind::BitField(..)) => {
                self.error("bad-operands", span, "a bit-field has no address")
            }
            "&" if matches!(operand.kind, ExprKind::Overloads(_)) => operand,
            "+" if let Some(pointer) = self.lambda_pointer(operand) => pointer,
            "&" if operand.category == Category::Lvalue => self.address_of(operand, span),
            "&" => self.error(
                "not-assignable",
                span,
                "`&` needs a variable or an element: this value has no address",
            ),
            "!" => {
                let test = self.truth(operand);
                self.op(Op::Unary(UnaryOp::Not, Scalar::Pred), &[test], test.ty, span)
            }
            _ => {
                let value = self.operand(operand);
                match (op, self.number_of(value).map(Number::promoted)) {
                    ("*", _) if value.ty.pointee().is_some_and(|to| !to.is_void()) => self.deref(value, span),
                    ("+", None) if value.ty.pointee().is_some() => value,
                    ("+", Some(number)) => self.convert_scalar(value, Type::of(number)),
                    ("-", Some(number)) => self.unary(UnaryOp::Neg, value, number, span),
                    ("~", Some(number)) if number.is_integer() => {
                        self.unary(UnaryOp::Not, value, number, span)
                    }
                    _ => self.bad_operands(op, &[value], span),
                }
            }
        }
    }

    fn unary(&self, op: UnaryOp, value: Expr<'a>, number: Number, span: Span) -> Expr<'a> {
        let ty = Type::of(number);
        self.op(Op::Unary(op, number.scalar()), &[self.convert_scalar(value, ty)], ty, span)
    }

    pub fn postfix(&mut self, op: &str, operand: Expr<'a>, span: Span) -> Expr<'a> {
        let overloaded = self.overloaded(op, &[operand, self.integer(0, Number::Int, span)], span);
        overloaded
            .unwrap_or_else(|| self.update(&op[1..], operand, self.integer(1, Number::Int, span), true, span))
    }

    pub fn binary(&mut self, op: &str, left: Expr<'a>, right: Expr<'a>, span: Span) -> Expr<'a> {
        if let Some(call) = self.overloaded(op, &[left, right], span) {
            return call;
        }
        match op {
            "," => self.comma(left, right, span),
            "&&" | "||" => {
                let (left, right) = (self.truth(left), self.truth(right));
                let settled = self.integer((op == "||").into(), Number::Bool, span);
                let (then, otherwise) = if op == "&&" { (right, settled) } else { (settled, right) };
                self.prvalue(ExprKind::Conditional(left, then, otherwise), Type::BOOL, span)
            }
            _ => {
                let (left, right) = (self.operand(left), self.operand(right));
                self.arithmetic(op, left, right, span)
                    .unwrap_or_else(|| self.bad_operands(op, &[left, right], span))
            }
        }
    }

    pub fn comma(&self, first: Expr<'a>, then: Expr<'a>, span: Span) -> Expr<'a> {
        self.node(ExprKind::Comma(first, then), then.ty, then.category, span)
    }

    /// The arithmetic type that a value counts as.
    pub fn number_of(&self, value: Expr<'a>) -> Option<Number> {
        match value.ty.kind {
            Kind::Number(number) => Some(number),
            Kind::Enum(id, number) if !self.program.enums[id].is_scoped => Some(number),
            _ => None,
        }
    }

    /// A binary operator on two values; `None` if it does not apply to their types.
    fn arithmetic(&mut self, op: &str, left: Expr<'a>, right: Expr<'a>, span: Span) -> Option<Expr<'a>> {
        if let Some(comparison) = comparison(op) {
            let ty = self.common_type(left, right)?;
            let ty = if let Kind::Number(number) | Kind::Enum(_, number) = ty.kind {
                Type::of(number.promoted())
            } else {
                ty
            };
            let args = [left, right].map(|value| self.convert_standard(value, ty));
            return Some(self.op(Op::Compare(comparison, ty.scalar()?), &args, Type::BOOL, span));
        }
        let (Some(a), Some(b)) = (self.number_of(left), self.number_of(right)) else {
            return self.pointer_arithmetic(op, left, right, span);
        };
        let op = binary_op(op)?;
        let needs_integers = !matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div);
        if needs_integers && !(a.is_integer() && b.is_integer()) {
            return None;
        }
        let (number, second) = match op {
            BinaryOp::Shl | BinaryOp::Shr => (a.promoted(), Number::UInt),
            _ => (a.common(b), a.common(b)),
        };
        let args =
            [self.convert_scalar(left, Type::of(number)), self.convert_scalar(right, Type::of(second))];
        Some(self.op(Op::Binary(op, number.scalar()), &args, Type::of(number), span))
    }

    fn pointer_arithmetic(
        &mut self,
        op: &str,
        left: Expr<'a>,
        right: Expr<'a>,
        span: Span,
    ) -> Option<Expr<'a>> {
        let (pointer, other) =
            if op == "+" && left.ty.pointee().is_none() { (right, left) } else { (left, right) };
        let element = pointer.ty.pointee().filter(|element| matches!(op, "+" | "-") && !element.is_void())?;
        if !self.require_complete(element, span) {
            return Some(self.poison(span));
        }
        let size = i128::from(self.program.size_of(element));
        let long = |op, a, b| {
            self.op(Op::Binary(op, Scalar::S64), &[self.convert_scalar(a, Type::LONG), b], Type::LONG, span)
        };
        if op == "-" && other.ty.pointee().is_some_and(|to| to.kind == element.kind) {
            let bytes = long(BinaryOp::Sub, pointer, self.convert_scalar(other, Type::LONG));
            return Some(long(BinaryOp::Div, bytes, self.integer(size.max(1), Number::Long, span)));
        }
        self.number_of(other).filter(|number| number.is_integer())?;
        let bytes = long(
            BinaryOp::Mul,
            other,
            self.integer(if op == "-" { -size } else { size }, Number::Long, span),
        );
        Some(self.op(Op::PtrAdd, &[pointer, bytes], pointer.ty, span))
    }

    /// The type in which two scalar values are compared, or chosen between.
    fn common_type(&mut self, a: Expr<'a>, b: Expr<'a>) -> Option<Type<'a>> {
        match (a.ty.kind, b.ty.kind) {
            (x, y) if x == y => a.ty.scalar().map(|_| a.ty),
            (Kind::Pointer(_) | Kind::Null | Kind::MemberPointer(..), _)
                if is_null(b) && a.ty.kind != Kind::Null =>
            {
                Some(a.ty)
            }
            (_, Kind::Pointer(_) | Kind::Null | Kind::MemberPointer(..)) if is_null(a) => Some(b.ty),
            (Kind::Pointer(&x), Kind::Pointer(&y)) if self.base_distance(x, y).is_some() => {
                Some(self.pointer_to(y.with(x.cv)))
            }
            (Kind::Pointer(&x), Kind::Pointer(&y)) if self.base_distance(y, x).is_some() => {
                Some(self.pointer_to(x.with(y.cv)))
            }
            (Kind::Pointer(x), Kind::Pointer(y)) if x.kind == y.kind || x.is_void() || y.is_void() => {
                Some(self.pointer_to(if x.is_void() { x.with(y.cv) } else { y.with(x.cv) }))
            }
            _ => Some(Type::of(self.number_of(a)?.common(self.number_of(b)?))),
        }
    }

    pub fn subscript(&mut self, array: Expr<'a>, index: Expr<'a>, span: Span) -> Expr<'a> {
        if let Some(call) = self.overloaded("[]", &[array, index], span) {
            return call;
        }
        let (array, index) = (self.operand(array), self.operand(index));
        if let Some(address) = self.pointer_arithmetic("+", array, index, span) {
            return self.deref(address, span);
        }
        let error = match array.ty.pointee() {
            _ if array.is_error() || index.is_error() => return self.poison(span),
            Some(to) if to.is_void() => return self.bad_operands("[]", &[array], span),
            Some(_) => Diagnostic::error(
                "bad-operands",
                index.span,
                format!("an index must be an integer, but this is {}", self.describe(index)),
            )
            .with_help("cast it, as in `(int)x`, or keep it in an `int`"),
            None => Diagnostic::error(
                "bad-operands",
                span,
                format!("{} is not an array or a pointer, so it cannot be indexed", self.describe(array)),
            )
            .with_help("a flat array takes one index, as in `a[row * width + col]`"),
        };
        self.reject(error)
    }

    pub fn conditional(&mut self, test: Expr<'a>, a: Expr<'a>, b: Expr<'a>, span: Span) -> Expr<'a> {
        if test.is_error() || a.is_error() || b.is_error() {
            return self.poison(span);
        }
        let choose = |sema: &Self, a, b, ty, category| {
            sema.node(ExprKind::Conditional(test, a, b), ty, category, span)
        };
        let [a, b] =
            [a, b].map(|arm| if let ExprKind::BitField(..) = arm.kind { self.value(arm) } else { arm });
        let (a, b) = (self.upcast(a, b.ty), self.upcast(b, a.ty));
        if a.ty.kind == b.ty.kind
            && a.category == b.category
            && a.ty.signature().is_none()
            && !matches!(a.kind, ExprKind::Overloads(_))
            && (a.is_place() || a.ty.is_void())
        {
            return choose(self, a, b, a.ty.with(b.ty.cv), a.category);
        }
        let (a, b) = (self.value(a), self.value(b));
        let ty = match (a.ty.class(), b.ty.class()) {
            (None, None) => self.common_type(a, b),
            _ if self.rank(b, a.ty.unqualified(), true).is_some() => Some(a.ty),
            _ => self.rank(a, b.ty.unqualified(), true).map(|_| b.ty),
        };
        let Some(ty) = ty.map(Type::unqualified) else { return self.bad_operands("?:", &[a, b], span) };
        let (a, b) = (self.convert(a, ty), self.convert(b, ty));
        choose(self, a, b, ty, Category::Prvalue)
    }

    pub fn assignment(&mut self, op: &str, place: Expr<'a>, value: Expr<'a>, span: Span) -> Expr<'a> {
        if place.ty.class().is_some() && !self.require_complete(place.ty, span) {
            return self.poison(span);
        }
        let is_bytewise = op == "=" && self.is_trivial(place.ty, ASSIGNMENT);
        if (!is_bytewise || value.ty.kind != place.ty.kind || value.is_error())
            && let Some(call) = self.overloaded(op, &[place, value], span)
        {
            return call;
        } else if op == "=" && !is_bytewise && place.ty.class().is_some() {
            return self.bad_operands(op, &[place, value], span);
        }
        // A class's `operator=` is a method, which a temporary has too.
        let is_temporary = place.ty.class().is_some() && place.category != Category::Lvalue;
        let place =
            if is_temporary { self.with_category(self.materialize(place), Category::Lvalue) } else { place };
        let value = self.upcast(value, place.ty);
        if op != "=" {
            return self.update(&op[..op.len() - 1], place, value, false, span);
        }
        if !self.check_assignable(place) {
            return self.poison(span);
        }
        let value = match value.ty.class() {
            // No copy constructor runs in an assignment.
            Some(_) if value.ty.kind == place.ty.kind => value,
            _ => self.convert(value, place.ty.unqualified()),
        };
        if let ExprKind::BitField(unit, bits) = place.kind {
            return self.assign_bits(unit, bits, value);
        }
        // The new value may read the old, as in `p = {p.y, p.x}`, so a struct is built elsewhere first.
        let value = if value.ty.is_aggregate() { self.copy_of(value) } else { value };
        self.node(ExprKind::Assign(place, value), place.ty, Category::Lvalue, span)
    }

    /// A byte-for-byte copy of an aggregate.
    pub fn copy_of(&self, value: Expr<'a>) -> Expr<'a> {
        self.prvalue(ExprKind::Load(self.materialize(value)), value.ty.unqualified(), value.span)
    }

    /// `place op= operand`, which is also what `++` and `--` are.
    fn update(
        &mut self,
        op: &str,
        place: Expr<'a>,
        operand: Expr<'a>,
        gives_old: bool,
        span: Span,
    ) -> Expr<'a> {
        let operand = self.operand(operand);
        if operand.is_error() || (place.ty.class().is_none() && !self.check_assignable(place)) {
            return self.poison(span);
        }
        let ty = place.ty.unqualified();
        let old = match place.kind {
            ExprKind::BitField(unit, bits) => self.extract_bits(self.old_unit(unit), bits, ty),
            _ => self.prvalue(ExprKind::Old, ty, place.span),
        };
        let is_constant = matches!(operand.kind, ExprKind::Constant(_));
        let second =
            if is_constant { operand } else { self.prvalue(ExprKind::Operand, operand.ty, operand.span) };
        let Some(result) = self.arithmetic(op, old, second, span) else {
            return self.bad_operands(&format!("{op}="), &[place, operand], span);
        };
        let value = self.convert(result, ty);
        if let ExprKind::BitField(unit, bits) = place.kind {
            return self.update_bits(unit, bits, operand, value, gives_old);
        }
        let kind = ExprKind::Update { place, operand, value, gives_old };
        if gives_old {
            self.prvalue(kind, old.ty, span)
        } else {
            self.node(kind, place.ty, Category::Lvalue, span)
        }
    }

    fn check_assignable(&mut self, place: Expr<'a>) -> bool {
        let root = root_of(place);
        let variable =
            if let ExprKind::Variable(id) = root.kind { Some(self.program.variables[id]) } else { None };
        let (message, help) = match variable {
            _ if place.is_error() => return false,
            _ if matches!(place.kind, ExprKind::Op(Op::Special(_), _)) => (
                "the built-in indices and sizes are read-only".to_owned(),
                "copy the value into a variable of your own",
            ),
            _ if place.category != Category::Lvalue => (
                "this is a value, not a variable, so it cannot be assigned to".to_owned(),
                "to compare, write `==`",
            ),
            Some(variable) if variable.storage == Storage::Constant => (
                format!("`{}` is in `__constant__` memory, which device code can only read", variable.name),
                "set it from the host with `cudaMemcpyToSymbol`, or declare it `__device__`",
            ),
            _ if place.ty.signature().is_some() => {
                ("a function cannot be assigned to".to_owned(), "use a pointer to it")
            }
            _ if place.ty.element().is_some() => {
                ("an array cannot be assigned to".to_owned(), "assign its elements in a loop")
            }
            _ if !place.ty.cv.is_const => return true,
            Some(variable) if !variable.name.is_empty() => (
                format!("`{}` is `const`, so it cannot be changed", variable.name),
                "remove `const` from its declaration if it is meant to change",
            ),
            _ => (
                format!("this `{}` cannot be changed", self.spell(place.ty)),
                "it is reached through a pointer or reference to `const`: swap the sides, or remove `const`",
            ),
        };
        let mut error = Diagnostic::error("not-assignable", place.span, message).with_help(help);
        error.related.extend(self.declaration_behind(root).map(|span| (span, "declared here".to_owned())));
        self.report(error);
        false
    }

    /// Where the variable is declared that `root` is, or that holds the pointer that `root` is.
    fn declaration_behind(&self, root: Expr<'a>) -> Option<Span> {
        let (ExprKind::Variable(id) | ExprKind::Load(&Node { kind: ExprKind::Variable(id), .. })) = root.kind
        else {
            return None;
        };
        self.declared_at(Entity::Variable(id))
    }

    pub fn bad_operands(&mut self, op: &str, operands: &[Expr<'a>], span: Span) -> Expr<'a> {
        if operands.iter().any(|operand| operand.is_error()) {
            return self.poison(span);
        }
        let types: Vec<String> = operands.iter().map(|operand| self.describe(operand)).collect();
        let any = |test: fn(Type) -> bool| operands.iter().any(|operand| test(operand.ty));
        let help = match op.trim_end_matches('=') {
            _ if any(|ty| ty.class().is_some()) => {
                Some(format!("work on its fields one by one, or define a `__device__ operator{op}` for it"))
            }
            _ if any(|ty| ty.pointee().is_some_and(Type::is_void)) => {
                Some("cast the `void *` to the type of its data first".into())
            }
            _ if any(|ty| ty.pointee().is_some()) => {
                Some("a pointer is an address: reach its data with `[index]` or `*`".into())
            }
            "%" => Some("`%` is for integers; use `fmodf` or `fmod`".into()),
            "^" => Some("`^` is exclusive or; for a power, use `powf` or multiply".into()),
            _ => None,
        };
        let message = format!("`{op}` cannot be applied to {}", types.join(" and "));
        self.reject(Diagnostic { help, ..Diagnostic::error("bad-operands", span, message) })
    }
}

/// What a place is part of: a variable, or the pointer that it is reached through.
fn root_of(mut place: Expr) -> Expr {
    while let ExprKind::Field(inner, _)
    | ExprKind::BitField(inner, _)
    | ExprKind::Deref(inner)
    | ExprKind::AddressOf(inner)
    | ExprKind::Op(Op::PtrAdd, &[inner, _]) = place.kind
    {
        place = inner;
    }
    place
}

fn comparison(op: &str) -> Option<Comparison> {
    Some(match op {
        "==" => Comparison::Eq,
        "!=" => Comparison::Ne,
        "<" => Comparison::Lt,
        "<=" => Comparison::Le,
        ">" => Comparison::Gt,
        ">=" => Comparison::Ge,
        _ => return None,
    })
}

fn binary_op(op: &str) -> Option<BinaryOp> {
    Some(match op {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Sub,
        "*" => BinaryOp::Mul,
        "/" => BinaryOp::Div,
        "%" => BinaryOp::Rem,
        "&" => BinaryOp::And,
        "|" => BinaryOp::Or,
        "^" => BinaryOp::Xor,
        "<<" => BinaryOp::Shl,
        ">>" => BinaryOp::Shr,
        _ => return None,
    })
}
