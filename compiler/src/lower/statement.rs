//! Functions and statements to blocks and branches.

use rustc_hash::FxHashMap;

use super::expression::Place;
use super::interface::kernel_param;
use super::{Lowering, Unit};
use crate::analysis::Cfg;
use crate::diagnostic::Diagnostic;
use crate::ir::{
    self, BlockId, Comparison, Location, Op, Operand, Param, ParamKind, Scalar, Space, Terminator, Unroll,
};
use crate::sema::tree::{
    Body, Expr, ExprKind, Function, FunctionId, Label, Loop, Role, Stmt, Switch, UnrollHint, VariableId,
};
use crate::sema::types::Type;
use crate::source::Span;
use crate::syntax::with_stack;

pub fn lower_function(unit: &mut Unit, id: FunctionId) -> ir::Function {
    let program = unit.program;
    let source = &program.functions[id];
    let name = format!("{}{}{}", source.prefix, source.name, source.template_args);
    let func = ir::Function {
        is_kernel: source.role == Role::Kernel,
        max_threads: source.max_threads,
        min_blocks: source.min_blocks.and_then(|hint| program.hints[hint]),
        result: source.result.scalar().map(Scalar::register),
        ..ir::Function::new(name, unit.loc(source.span))
    };

    let mut lowering = Lowering {
        unit,
        program,
        func,
        block: ir::Function::ENTRY,
        addresses: FxHashMap::default(),
        result: None,
        labels: FxHashMap::default(),
        breaks: Vec::new(),
        continues: Vec::new(),
        cleanups: Default::default(),
        named_result: source.body.and_then(|body| body.named_result),
        update: [Operand::i32(0); 2],
    };
    match source.body {
        Some(body) => lowering.body(source, body),
        None => lowering.prototype(source),
    }
    if lowering.func.is_kernel {
        let params = lowering.func.params.iter_mut().zip(source.params);
        for (param, declared) in params {
            let pointee = declared.ty.pointee().filter(|pointee| pointee.is_aggregate());
            param.align = pointee.map(|ty| lowering.program.align_of(ty)).filter(|&align| align >= 8);
            param.is_restrict = declared.is_restrict;
        }
    }
    lowering.func.remove_unreachable_blocks();
    lowering.func
}

impl<'a> Lowering<'_, '_, 'a> {
    /// A function that is defined elsewhere has only its parameters.
    fn prototype(&mut self, source: &Function<'a>) {
        let hidden = usize::from(source.result.is_aggregate()) + usize::from(source.object.is_some());
        (0..hidden).for_each(|_| _ = self.add_param(ParamKind::Scalar(Scalar::Ptr), ""));
        source.params.iter().for_each(|param| _ = self.add_param(self.param_kind(param.ty), param.name));
        self.terminate(Terminator::Return(self.func.result.map(Operand::Undef)), source.span);
    }

    fn param_kind(&self, ty: Type<'a>) -> ParamKind {
        match self.func.is_kernel {
            true => kernel_param(self.program, ty),
            false => ParamKind::Scalar(ty.scalar().unwrap_or(Scalar::Ptr)),
        }
    }

    fn body(&mut self, source: &Function<'a>, body: &Body<'a>) {
        if source.result.is_aggregate() {
            self.result = Some(self.add_param(ParamKind::Scalar(Scalar::Ptr), "result"));
        }
        body.params.iter().for_each(|&param| self.receive(param));
        self.statement(&Stmt::Block(body.statements));
        let last = self.block;
        self.terminate(Terminator::Return(self.func.result.map(Operand::Undef)), body.end);
        self.finish_gotos();
        if !source.result.is_void()
            && self.unit.is_users(source.span)
            && Cfg::new(&self.func).is_reachable(last)
        {
            let message = format!("`{}` can reach its end without returning a value", source.name);
            self.unit.diagnostics.push(
                Diagnostic::warning("missing-return", body.end, message).with_help("add a `return` here"),
            );
        }
    }

    fn add_param(&mut self, kind: ParamKind, name: &str) -> Operand {
        let value = self.func.add_value(kind.register());
        self.func.values[value].name = (!name.is_empty()).then(|| name.into());
        self.func.params.push(Param { value, kind, is_restrict: false, align: None });
        value.into()
    }

    /// Adds a parameter and gives it a home that the function may change.
    fn receive(&mut self, id: VariableId) {
        let variable = self.program.variables[id];
        let (ty, span) = (variable.ty.unqualified(), variable.span);
        let kind = self.param_kind(ty);
        let incoming = self.add_param(kind, variable.name);
        if ty.is_aggregate() && !self.func.is_kernel {
            self.addresses.insert(id, incoming);
            return;
        }
        let slot = self.declare(id);
        match kind {
            ParamKind::Aggregate { size, align } => {
                let copy = Op::Copy { to: Space::Local, from: Space::Param, align };
                self.emit(copy, &[slot, incoming, Operand::i64(size.into())], span);
            }
            _ => self.store(self.aligned(slot, ty), ty, incoming, span),
        }
    }

    fn declare(&mut self, id: VariableId) -> Operand {
        let variable = self.program.variables[id];
        let name = if variable.name.is_empty() { "unnamed" } else { variable.name };
        let slot = match self.result.filter(|_| self.named_result == Some(id)) {
            Some(result) => result,
            None => self.add_slot(name, variable.ty, variable.align, variable.span),
        };
        self.addresses.insert(id, slot);
        slot
    }

    fn statement(&mut self, statement: &Stmt<'a>) {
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
            Stmt::Loop(repeated) => self.repeat(repeated),
            Stmt::Switch(switch) => self.switch(switch),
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

    pub(super) fn terminate(&mut self, terminator: Terminator, span: Span) {
        ir::Builder::new(&mut self.func, self.block, self.unit.loc(span)).terminate(terminator);
    }

    /// Ends the current block with a jump to `next`, and goes on there.
    pub(super) fn fall_into(&mut self, next: BlockId, span: Span) {
        self.terminate(Terminator::Jump(next), span);
        self.block = next;
    }

    /// Ends the current block. What follows is unreachable, unless it has a label.
    pub(super) fn leave(&mut self, terminator: Terminator, span: Span) {
        self.terminate(terminator, span);
        self.block = self.func.add_block();
    }

    pub(super) fn add_blocks<const N: usize>(&mut self) -> [BlockId; N] {
        std::array::from_fn(|_| self.func.add_block())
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
            ExprKind::Op(Op::Unary(ir::UnaryOp::Not, _), &[inner]) => self.branch(inner, no, yes),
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

    fn repeat(&mut self, repeated: &Loop<'a>) {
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

    fn switch(&mut self, switch: &Switch<'a>) {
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
