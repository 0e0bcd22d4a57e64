//! One function: its parameters, its end, and the block that its instructions are appended to.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cleanup::Cleanups;
use super::interface::kernel_param;
use super::{Lowering, Unit};
use crate::analysis::Cfg;
use crate::diagnostic::Diagnostic;
use crate::ir::{self, BlockId, Builder, Op, Operand, Param, ParamKind, Scalar, Space, Terminator, Value};
use crate::sema::tree::{Body, Function, FunctionId, Role, Stmt, VariableId};
use crate::sema::types::Type;
use crate::source::Span;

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
        cleanups: Cleanups::default(),
        named_result: source.body.and_then(|body| body.named_result),
        update: [Operand::i32(0); 2],
    };
    match source.body {
        Some(body) => lowering.body(source, body),
        None => lowering.prototype(source),
    }
    if lowering.func.is_kernel {
        for (param, declared) in lowering.func.params.iter_mut().zip(source.params) {
            let pointee = declared.ty.pointee().filter(|pointee| pointee.is_aggregate());
            param.align = pointee.map(|ty| program.align_of(ty)).filter(|&align| align >= 8);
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

    pub(super) fn declare(&mut self, id: VariableId) -> Operand {
        let variable = self.program.variables[id];
        let name = if variable.name.is_empty() { "unnamed" } else { variable.name };
        let slot = match self.result.filter(|_| self.named_result == Some(id)) {
            Some(result) => result,
            None => self.add_slot(name, variable.ty, variable.align, variable.span),
        };
        self.addresses.insert(id, slot);
        slot
    }

    pub(super) fn builder(&mut self, span: Span) -> Builder<'_> {
        Builder::new(&mut self.func, self.block, self.unit.loc(span))
    }

    pub(super) fn emit(&mut self, op: Op, args: &[Operand], span: Span) -> SmallVec<[Value; 2]> {
        self.builder(span).emit(op, args)
    }

    pub(super) fn compute(&mut self, op: Op, args: &[Operand], span: Span) -> Operand {
        self.emit(op, args, span)[0].into()
    }

    pub(super) fn terminate(&mut self, terminator: Terminator, span: Span) {
        self.builder(span).terminate(terminator);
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
}
