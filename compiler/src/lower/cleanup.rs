//! Running destructors.
//!
//! Each live object that has one is on a stack. Whatever leaves a scope, be it its end, a `break` or a `return`,
//! gets its own calls for the objects above the depth where it lands. A temporary made in one arm of a `?:` has
//! a flag that says whether it exists.

use rustc_hash::FxHashMap;

use super::Lowering;
use super::memory::Place;
use crate::ir::{self, BinaryOp, BlockId, Op, Operand, Scalar, Terminator};
use crate::sema::tree::{Expr, ExprKind};
use crate::sema::types::Type;
use crate::source::Span;

#[derive(Default)]
pub struct Cleanups<'a> {
    live: Vec<Cleanup<'a>>,
    /// The block in which the current full expression began. Any other may be skipped.
    expression_start: Option<BlockId>,
    /// The temporary that the reference being declared keeps alive.
    extended: Option<Expr<'a>>,
    label_depths: FxHashMap<BlockId, usize>,
    gotos: Vec<Goto<'a>>,
}

#[derive(Clone, Copy)]
struct Cleanup<'a> {
    object: Place,
    ty: Type<'a>,
    exists: Option<Place>,
    /// It is a temporary that lives to the end of the block.
    is_extended: bool,
    span: Span,
}

/// A `goto` whose label may not have been seen yet. It goes by way of a block that is filled in at the end.
struct Goto<'a> {
    by_way_of: BlockId,
    label: BlockId,
    live: Vec<Cleanup<'a>>,
    span: Span,
}

/// Where a `break` or a `continue` goes, and how many objects are alive there.
#[derive(Clone, Copy)]
pub struct Exit {
    block: BlockId,
    pub depth: usize,
}

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn scope(&mut self, lower: impl FnOnce(&mut Self)) {
        let depth = self.depth();
        lower(self);
        self.end_scope(depth);
    }

    pub(super) fn end_scope(&mut self, depth: usize) {
        let ended = self.cleanups.live.split_off(depth);
        self.run_cleanups(&ended);
    }

    pub(super) fn depth(&self) -> usize {
        self.cleanups.live.len()
    }

    /// Lowers an expression that is part of no other, and then destroys its temporaries.
    pub(super) fn full_expression<R>(&mut self, lower: impl FnOnce(&mut Self) -> R) -> R {
        let (result, temporaries) = self.collect_temporaries(lower);
        let (extended, ended): (Vec<_>, Vec<_>) = temporaries.into_iter().partition(|it| it.is_extended);
        self.run_cleanups(&ended);
        self.cleanups.live.extend(extended);
        result
    }

    /// Branches on a full expression. The way to `no` also ends the objects above `depth_at_no`.
    pub(super) fn full_branch(&mut self, test: Expr<'a>, yes: BlockId, no: BlockId, depth_at_no: usize) {
        if self.program.classes.values().all(|class| class.destructor.is_none()) {
            return self.branch(test, yes, no);
        }
        let [to_yes, to_no] = self.add_blocks();
        let ((), temporaries) = self.collect_temporaries(|this| this.branch(test, to_yes, to_no));
        for (block, next, depth) in [(to_yes, yes, self.depth()), (to_no, no, depth_at_no)] {
            self.block = block;
            self.run_cleanups(&[&self.cleanups.live[depth..], &temporaries[..]].concat());
            self.terminate(Terminator::Jump(next), test.span);
        }
    }

    fn collect_temporaries<R>(&mut self, lower: impl FnOnce(&mut Self) -> R) -> (R, Vec<Cleanup<'a>>) {
        let (depth, outer) = (self.depth(), self.cleanups.expression_start.replace(self.block));
        let result = lower(self);
        self.cleanups.expression_start = outer;
        (result, self.cleanups.live.split_off(depth))
    }

    /// Has the object destroyed at the end of the current scope.
    pub(super) fn schedule(&mut self, object: Place, ty: Type<'a>, span: Span) {
        if self.program.destructor(ty).is_some() {
            self.cleanups.live.push(Cleanup { object, ty, exists: None, is_extended: false, span });
        }
    }

    pub(super) fn schedule_temporary(&mut self, object: Place, value: Expr<'a>) {
        let depth = self.depth();
        self.schedule_in_expression(object, value.ty, value.span);
        if let Some(cleanup) = self.cleanups.live.get_mut(depth) {
            cleanup.is_extended =
                self.cleanups.extended.is_some_and(|extended| std::ptr::eq(extended, value));
        }
    }

    pub(super) fn schedule_in_expression(&mut self, object: Place, ty: Type<'a>, span: Span) {
        if self.program.destructor(ty).is_some() {
            let exists = (self.cleanups.expression_start != Some(self.block)).then(|| self.raise_flag(span));
            self.cleanups.live.push(Cleanup { object, ty, exists, is_extended: false, span });
        }
    }

    /// A new flag that is false on entry to the function, and true from here.
    fn raise_flag(&mut self, span: Span) -> Place {
        let flag = self.add_local("exists", Type::BOOL, 1, span);
        let here = std::mem::replace(&mut self.block, ir::Function::ENTRY);
        self.set_flag(flag, false, span);
        self.block = here;
        self.set_flag(flag, true, span);
        flag
    }

    fn set_flag(&mut self, flag: Place, value: bool, span: Span) {
        self.store(flag, Type::BOOL, Operand::pred(value), span);
    }

    /// If a variable's first `value` is a reference to a temporary, or to a part of one, keeps that alive.
    pub(super) fn extend_lifetime(&mut self, value: Expr<'a>) {
        let mut part = value;
        while let ExprKind::AddressOf(inner)
        | ExprKind::Deref(inner)
        | ExprKind::Field(inner, _)
        | ExprKind::Comma(_, inner) = part.kind
        {
            part = inner;
        }
        if let (ExprKind::Temporary(temporary), Some(_)) = (part.kind, value.ty.referent()) {
            self.cleanups.extended = Some(temporary);
        }
    }

    pub(super) fn exit_to(&self, block: BlockId) -> Exit {
        Exit { block, depth: self.depth() }
    }

    pub(super) fn exit(&mut self, exit: Exit, span: Span) {
        let ended = self.cleanups.live[exit.depth..].to_vec();
        self.run_cleanups(&ended);
        self.leave(Terminator::Jump(exit.block), span);
    }

    /// Ends every object but the one that is being returned in place.
    pub(super) fn unwind_for_return(&mut self) {
        let mut ended = self.cleanups.live.clone();
        ended.retain(|cleanup| Some(cleanup.object.address) != self.result);
        self.run_cleanups(&ended);
    }

    pub(super) fn note_label(&mut self, label: BlockId) {
        self.cleanups.label_depths.insert(label, self.depth());
    }

    pub(super) fn goto_target(&mut self, label: BlockId, span: Span) -> BlockId {
        if self.depth() == 0 {
            return label;
        }
        let [by_way_of] = self.add_blocks();
        self.cleanups.gotos.push(Goto { by_way_of, label, live: self.cleanups.live.clone(), span });
        by_way_of
    }

    pub(super) fn finish_gotos(&mut self) {
        for Goto { by_way_of, label, live, span } in std::mem::take(&mut self.cleanups.gotos) {
            self.block = by_way_of;
            self.run_cleanups(live.get(self.cleanups.label_depths[&label]..).unwrap_or_default());
            self.terminate(Terminator::Jump(label), span);
        }
    }

    fn run_cleanups(&mut self, cleanups: &[Cleanup<'a>]) {
        for &Cleanup { object, ty, exists, span, .. } in cleanups.iter().rev() {
            let Some(flag) = exists else {
                self.destroy(object, ty, span);
                continue;
            };
            let ([yes, after], exists) = (self.add_blocks(), self.load(flag, Type::BOOL, span));
            self.terminate(Terminator::branch(exists, yes, after), span);
            self.block = yes;
            self.destroy(object, ty, span);
            self.set_flag(flag, false, span);
            self.fall_into(after, span);
        }
    }

    /// An array's elements end last to first.
    pub(super) fn destroy(&mut self, object: Place, ty: Type<'a>, span: Span) {
        let Some(destructor) = self.program.destructor(ty) else { return };
        if ty.element().is_none() {
            self.emit_call(destructor, &[object.address], span);
            return;
        }
        let element = ty.innermost_element();
        let last = Operand::i64(self.program.size_of(ty) as i64 - self.program.size_of(element) as i64);
        self.each_element(ty, element, span, |this, offset| {
            let offset = this.compute(Op::Binary(BinaryOp::Sub, Scalar::S64), &[last, offset], span);
            let place = this.element_at(object, offset, element, span);
            this.destroy(place, element, span);
        });
    }
}
