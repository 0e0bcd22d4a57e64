//! Statements to blocks and branches.

use super::Lowering;
use super::memory::Place;
use crate::ir::{BlockId, Comparison, Location, Op, Operand, Terminator, UnaryOp, Unroll};
use crate::sema::tree::{Expr, ExprKind, Label, Loop, Stmt, Switch, UnrollHint, VariableId};
use crate::source::Span;
use crate::syntax::with_stack;

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn statement(&mut self, statement: &Stmt<'a>) {
        with_stack(|| match *statement {
            Stmt::Block(statements) => {
                self.scope(|this| statements.iter().for_each(|inner| this.statement(inner)))
            }
            Stmt::Declare(id, value) => {
                let place = self.full_expression(|this| this.define(id, value));
                self.schedule(place, self.program.variables[id].ty, self.program.variables[id].span);
            }
            Stmt::Expr(_) | Stmt::Initialize(..) => {
                self.full_expression(|this| this.inner_statement(statement))
            }
            Stmt::Destroy(object) => {
                let place = self.place(object);
                self.destroy(place, object.ty, object.span);
            }
            Stmt::DestroyLater(object) => {
                let place = self.place(object);
                self.schedule(place, object.ty, object.span);
            }
            Stmt::If(test, then, otherwise) => self.if_statement(test, then, otherwise),
            Stmt::Loop(repeated) => self.loop_statement(repeated),
            Stmt::Switch(switch) => self.switch_statement(switch),
            Stmt::Label(label, span) => {
                let block = self.label(label);
                self.note_label(block);
                self.fall_into(block, span);
            }
            Stmt::Goto(label, span) => {
                let block = self.label(label);
                let block = self.goto_target(block, span);
                self.leave(Terminator::Jump(block), span);
            }
            Stmt::Break(span) => self.exit(self.breaks[self.breaks.len() - 1], span),
            Stmt::Continue(span) => self.exit(self.continues[self.continues.len() - 1], span),
            Stmt::Return(value, span) => self.return_statement(value, span),
        });
    }

    /// A statement inside an expression, whose temporaries are the whole expression's.
    pub(super) fn inner_statement(&mut self, statement: &Stmt<'a>) {
        match *statement {
            Stmt::Expr(expr) => self.discard(expr),
            Stmt::Declare(id, value) => {
                let (place, variable) = (self.define(id, value), self.program.variables[id]);
                self.schedule_in_expression(place, variable.ty, variable.span);
            }
            Stmt::Initialize(place, value) => {
                let place = self.place(place);
                self.build(value, place, value.span);
            }
            _ => self.statement(statement),
        }
    }

    fn define(&mut self, id: VariableId, value: Option<Expr<'a>>) -> Place {
        let (slot, variable) = (self.declare(id), self.program.variables[id]);
        let place = self.aligned(slot, variable.ty);
        if let Some(value) = value {
            self.extend_lifetime(value);
            self.build(value, place, variable.span.to(value.span));
        }
        place
    }

    fn return_statement(&mut self, value: Option<Expr<'a>>, span: Span) {
        let value = self.full_expression(|this| match (value, this.result) {
            _ if this.named_result.is_some() => None,
            (Some(value), Some(address)) => {
                this.build(value, this.aligned(address, value.ty), span);
                None
            }
            (value, _) => value.map(|value| this.value(value)),
        });
        self.unwind_for_return();
        self.leave(Terminator::Return(value), span);
    }

    fn label(&mut self, label: Label) -> BlockId {
        *self.labels.entry(label).or_insert_with(|| self.func.add_block())
    }

    /// Ends the current block by going to `yes` or `no`. `a && b` becomes two branches and no value.
    pub(super) fn branch(&mut self, test: Expr<'a>, yes: BlockId, no: BlockId) {
        with_stack(|| match test.kind {
            ExprKind::Constant(bits) => {
                self.terminate(Terminator::Jump(if bits != 0 { yes } else { no }), test.span)
            }
            ExprKind::Op(Op::Unary(UnaryOp::Not, _), &[inner]) => self.branch(inner, no, yes),
            ExprKind::Conditional(first, a, b) if is_constant(a) != is_constant(b) => {
                let (rest, settled) = if is_constant(a) { (b, a) } else { (a, b) };
                let shortcut = if matches!(settled.kind, ExprKind::Constant(0)) { no } else { yes };
                let [next] = self.add_blocks();
                if is_constant(a) {
                    self.branch(first, shortcut, next)
                } else {
                    self.branch(first, next, shortcut)
                }
                self.block = next;
                self.branch(rest, yes, no);
            }
            _ => {
                let value = self.value(test);
                self.terminate(Terminator::branch(value, yes, no), test.span);
            }
        });
    }

    fn if_statement(&mut self, test: Expr<'a>, then: &Stmt<'a>, otherwise: Option<&Stmt<'a>>) {
        let [yes, after] = self.add_blocks();
        let no = if otherwise.is_some() { self.func.add_block() } else { after };
        self.full_branch(test, yes, no, self.depth());
        for (block, arm) in [(yes, then)].into_iter().chain(otherwise.map(|arm| (no, arm))) {
            self.block = block;
            self.statement(arm);
            self.fall_into(after, test.span);
        }
    }

    fn loop_statement(&mut self, repeated: &Loop<'a>) {
        let [test, body, step, after] = self.add_blocks();
        let span = repeated.test.span;
        let header = if repeated.tests_first { test } else { body };
        self.terminate(Terminator::Jump(header), span);

        self.block = test;
        let exit = self.exit_to(after);
        repeated.setup.iter().for_each(|statement| self.statement(statement));
        self.full_branch(repeated.test, body, after, exit.depth);

        self.block = body;
        self.breaks.push(exit);
        self.continues.push(self.exit_to(step));
        self.statement(&repeated.body);
        self.breaks.pop();
        self.continues.pop();

        self.fall_into(step, span);
        repeated.step.inspect(|step| self.statement(&Stmt::Expr(step)));
        self.end_scope(exit.depth);
        self.terminate(Terminator::Jump(test), span);
        self.block = after;
        if let Some(unroll) = repeated.unroll.and_then(|hint| self.unroll(hint)) {
            self.mark_back_edges(test, header, unroll);
        }
    }

    fn unroll(&self, hint: UnrollHint) -> Option<Unroll> {
        match hint {
            UnrollHint::Fully => Some(Unroll::Fully),
            UnrollHint::By(count) => self.program.hints[count].map(Unroll::By),
        }
    }

    /// Hints each jump to `header` from block `first` on. The location is new: a template's instances share spans.
    fn mark_back_edges(&mut self, first: BlockId, header: BlockId, unroll: Unroll) {
        let locations = &mut self.unit.module.locations;
        for block in self.func.blocks.values_mut().skip(first.0 as usize) {
            if block.terminator.successors().contains(&header) {
                let hinted = Location { unroll: Some(unroll), ..locations[block.terminator_loc].clone() };
                block.terminator_loc = locations.push(hinted);
            }
        }
    }

    fn switch_statement(&mut self, switch: &Switch<'a>) {
        let value = self.full_expression(|this| this.value(switch.value));
        let [before_first_case, after] = self.add_blocks();
        let default = switch.default.map_or(after, |label| self.label(label));
        self.search(switch.value, value, switch.cases, default);
        self.block = before_first_case;
        self.breaks.push(self.exit_to(after));
        self.statement(&switch.body);
        self.breaks.pop();
        self.fall_into(after, switch.value.span);
    }

    /// A binary search through sorted cases, which ends in a few tests for equality.
    fn search(&mut self, source: Expr<'a>, value: Operand, cases: &[(i128, Label)], default: BlockId) {
        let scalar = source.ty.scalar().expect("a switch tests an integer");
        let test = |this: &mut Self, comparison, case: i128, yes, no| {
            let args = [value, Operand::constant(scalar.register(), case as u64)];
            let holds = this.compute(Op::Compare(comparison, scalar), &args, source.span);
            this.terminate(Terminator::branch(holds, yes, no), source.span);
            this.block = no;
        };
        if cases.len() <= 3 {
            for &(case, label) in cases {
                let (target, next) = (self.label(label), self.func.add_block());
                test(self, Comparison::Eq, case, target, next);
            }
            return self.terminate(Terminator::Jump(default), source.span);
        }
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let [below, above] = self.add_blocks();
        test(self, Comparison::Lt, upper[0].0, below, above);
        self.search(source, value, upper, default);
        self.block = below;
        self.search(source, value, lower, default);
    }
}

fn is_constant(expr: Expr) -> bool {
    matches!(expr.kind, ExprKind::Constant(_))
}
