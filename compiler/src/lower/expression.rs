//! Expressions to instructions.
//!
//! An expression is lowered in one of four ways, by what its parent wants: its [`place`](Lowering::place) in
//! memory, its [`value`](Lowering::value) in a register, [`build`](Lowering::build)ing it at an address, or
//! only its effects ([`discard`](Lowering::discard)).

use smallvec::SmallVec;

use super::Lowering;
use super::memory::Place;
use crate::ir::{self, BinaryOp, Op, Operand, Phi, Scalar, Space, Value};
use crate::sema::tree::{Expr, ExprKind, FunctionId, Node, Role};
use crate::source::Span;
use crate::syntax::parser::unsupported;
use crate::syntax::with_stack;

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn place(&mut self, expr: Expr<'a>) -> Place {
        with_stack(|| match expr.kind {
            ExprKind::Variable(id) => {
                let local = self.addresses.get(&id).copied();
                let address = local.unwrap_or_else(|| Operand::Global(self.unit.global(id, expr.span)));
                self.aligned(address, expr.ty)
            }
            ExprKind::Deref(pointer) => {
                let address = self.value(pointer);
                Place { address, align: self.alignment(expr) }
            }
            ExprKind::Field(object, offset) => {
                let object = self.place(object);
                self.offset(object, offset, expr.span)
            }
            ExprKind::Temporary(value) => self.temporary("temporary", value),
            ExprKind::Assign(..) | ExprKind::Update { .. } => self.assign(expr).0,
            ExprKind::Conditional(test, a, b) => {
                let address = self.choose(test, [a, b], |this, arm| Some(this.place(arm).address));
                Place { address: address.expect("both arms give an address"), align: self.alignment(expr) }
            }
            ExprKind::Comma(first, then) => {
                self.discard(first);
                self.place(then)
            }
            _ => Place { address: self.not_understood(expr), align: 1 },
        })
    }

    pub(super) fn value(&mut self, expr: Expr<'a>) -> Operand {
        let span = expr.span;
        with_stack(|| match (expr.kind, expr.ty.scalar()) {
            (ExprKind::Constant(bits), Some(scalar)) => Operand::constant(scalar.register(), bits),
            // `a = b = c` uses the value that was stored, and does not read `b` back.
            (ExprKind::Load(inner), _)
                if matches!(inner.kind, ExprKind::Assign(..) | ExprKind::Update { .. }) =>
            {
                self.assign(inner).1
            }
            (ExprKind::Update { .. }, _) => self.assign(expr).1,
            (ExprKind::Load(inner), _) => {
                let place = self.place(inner);
                self.load(place, inner.ty, span)
            }
            (ExprKind::AddressOf(place), _) => self.place(place).address,
            (ExprKind::Op(op, args), Some(_)) => self.operate(op, args, span)[0].into(),
            (ExprKind::Call(function, args), Some(_)) => {
                self.call(function, None, args, span).expect("a scalar call has a result")
            }
            (ExprKind::Conditional(test, a, b), _) => {
                self.choose(test, [a, b], |this, arm| Some(this.value(arm))).expect("both arms give a value")
            }
            (ExprKind::Comma(first, then), _) => {
                self.discard(first);
                self.value(then)
            }
            (ExprKind::Old, _) => self.update[0],
            (ExprKind::Operand, _) => self.update[1],
            _ => self.not_understood(expr),
        })
    }

    /// Initialises the object at `target`. `span` is for the instruction that writes it.
    pub(super) fn build(&mut self, expr: Expr<'a>, target: Place, span: Span) {
        let size = Operand::i64(self.program.data_size(expr.ty) as i64);
        with_stack(|| match expr.kind {
            ExprKind::Merge(bits) => {
                let args = [self.value(bits), self.load(target, expr.ty, span)];
                let scalar = if self.program.size_of(expr.ty) == 8 { Scalar::U64 } else { Scalar::U32 };
                let merged = self.compute(Op::Binary(BinaryOp::Or, scalar), &args, span);
                self.store(target, expr.ty, merged, span);
            }
            _ if !expr.ty.is_aggregate() => {
                let value = self.value(expr);
                self.store(target, expr.ty, value, span);
            }
            ExprKind::Load(source) => {
                let source = self.place(source);
                self.copy(target, source, size, span);
            }
            ExprKind::Aggregate { is_zeroed, parts } => {
                if is_zeroed && size != Operand::i64(0) {
                    let fill = Op::Fill { to: Space::Generic, align: target.align };
                    self.emit(fill, &[target.address, Operand::i32(0), size], span);
                }
                for &(offset, part) in parts {
                    let place = self.offset(target, offset, part.span);
                    self.build(part, place, part.span);
                }
            }
            ExprKind::Repeat(each) => self.each_element(expr.ty, each.ty, span, |this, offset| {
                let element = this.element_at(target, offset, each.ty, span);
                this.build(each, element, each.span);
            }),
            ExprKind::Call(function, args) => _ = self.call(function, Some(target.address), args, expr.span),
            ExprKind::Conditional(test, a, b) => {
                self.choose(test, [a, b], |this, arm| {
                    this.build(arm, target, span);
                    None
                });
            }
            ExprKind::Comma(first, then) => {
                self.discard(first);
                self.build(then, target, span);
            }
            _ => _ = self.not_understood(expr),
        });
    }

    pub(super) fn discard(&mut self, expr: Expr<'a>) {
        with_stack(|| match expr.kind {
            ExprKind::Variable(_) if !expr.ty.cv.is_volatile => {}
            ExprKind::Statements(statements) => {
                statements.iter().for_each(|inner| self.inner_statement(inner))
            }
            ExprKind::Discard(inner) | ExprKind::BitField(inner, _) => self.discard(inner),
            ExprKind::Comma(first, then) => [first, then].into_iter().for_each(|part| self.discard(part)),
            ExprKind::Conditional(test, a, b) => {
                self.choose(test, [a, b], |this, arm| {
                    this.discard(arm);
                    None
                });
            }
            ExprKind::Assign(..) | ExprKind::Update { .. } => _ = self.assign(expr),
            _ if expr.is_place() => {
                let place = self.place(expr);
                if expr.ty.cv.is_volatile && expr.ty.scalar().is_some() {
                    self.load(place, expr.ty, expr.span);
                }
            }
            _ if expr.ty.is_aggregate() => _ = self.temporary("temporary", expr),
            ExprKind::Op(op, args) => _ = self.operate(op, args, expr.span),
            ExprKind::Call(function, args) => _ = self.call(function, None, args, expr.span),
            ExprKind::Constant(_) => {}
            _ => _ = self.value(expr),
        });
    }

    /// Gives the place assigned to and, for a scalar, the expression's value. The right side goes first.
    fn assign(&mut self, expr: Expr<'a>) -> (Place, Operand) {
        match expr.kind {
            ExprKind::Assign(target, &Node { kind: ExprKind::Load(source), .. })
                if target.ty.is_aggregate() =>
            {
                let (source, place) = (self.place(source), self.place(target));
                self.copy(place, source, Operand::i64(self.program.data_size(target.ty) as i64), target.span);
                (place, place.address)
            }
            ExprKind::Assign(target, value) => {
                let (value, place) = (self.value(value), self.place(target));
                self.store(place, target.ty, value, target.span);
                (place, value)
            }
            ExprKind::Update { place: target, operand, value, gives_old } => {
                let (operand, place) = (self.value(operand), self.place(target));
                let old = self.load(place, target.ty, target.span);
                self.update = [old, operand];
                let new = self.value(value);
                self.store(place, target.ty, new, target.span);
                (place, if gives_old { old } else { new })
            }
            _ => unreachable!("not an assignment at {:?}", expr.span),
        }
    }

    /// Lowers each arm of a `?:` in a block of its own, and merges what they give.
    fn choose(
        &mut self,
        test: Expr<'a>,
        arms: [Expr<'a>; 2],
        lower: impl Fn(&mut Self, Expr<'a>) -> Option<Operand>,
    ) -> Option<Operand> {
        let [yes, no, after] = self.add_blocks();
        self.branch(test, yes, no);
        let mut incoming = Vec::new();
        for (block, arm) in [yes, no].into_iter().zip(arms) {
            self.block = block;
            let value = lower(self, arm);
            incoming.extend(value.map(|value| (self.block, value)));
            self.fall_into(after, arm.span);
        }
        let result = self.func.add_value(self.func.type_of(incoming.first()?.1));
        self.func.blocks[after].phis.push(Phi { result, incoming, loc: self.unit.loc(test.span) });
        Some(result.into())
    }

    fn operate(&mut self, op: Op, args: &[Expr<'a>], span: Span) -> SmallVec<[Value; 2]> {
        let args: SmallVec<[Operand; 4]> = args.iter().map(|arg| self.value(arg)).collect();
        self.emit(op, &args, span)
    }

    /// `target` is the object that a constructor builds, or that receives an aggregate result.
    fn call(
        &mut self,
        id: FunctionId,
        target: Option<Operand>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Option<Operand> {
        let callee = self.program.functions[id];
        let mut operands: Vec<Operand> = target.into_iter().collect();
        let names = callee.params.iter().rev().map(|param| param.name).chain(["this"]).take(args.len());
        for (arg, name) in args.iter().zip(names.collect::<Vec<_>>().into_iter().rev()) {
            let name = if name.is_empty() { "temporary" } else { name };
            operands.push(if arg.ty.is_aggregate() {
                self.temporary(name, arg).address
            } else {
                self.value(arg)
            });
        }
        // A dispatcher takes the callee's address first, even before the result's.
        if callee.role == Role::Dispatcher && target.is_some() {
            operands.swap(0, 1);
        }
        self.emit_call(id, &operands, span)
    }

    pub(super) fn emit_call(&mut self, id: FunctionId, operands: &[Operand], span: Span) -> Option<Operand> {
        let (callee, result) = (self.unit.function(id, span), self.program.functions[id].result.scalar());
        self.builder(span).call(callee, operands, result.map(Scalar::register))
    }

    fn temporary(&mut self, name: &str, value: Expr<'a>) -> Place {
        let place = self.add_local(name, value.ty, self.program.align_of(value.ty), value.span);
        self.build(value, place, value.span);
        self.schedule_temporary(place, value);
        place
    }

    /// The type checker let through something that has no meaning. Refusing it is better than guessing.
    fn not_understood(&mut self, expr: Expr<'a>) -> Operand {
        self.unit.diagnostics.push(unsupported(expr.span, "this expression"));
        Operand::Undef(ir::Type::Ptr)
    }
}
