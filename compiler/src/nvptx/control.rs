//! Branches, and the way out of SSA form.
//!
//! A phi becomes a `mov` on each edge into its block. On the edge, not before the branch: the other way out may
//! still need the old value. And the phis of a block all read before any writes, so when they trade values one
//! is set aside first:
//!
//! ```text
//! %a = phi.i32 [bb1: %b], ...            mov.b32 %r1, %a;
//! %b = phi.i32 [bb1: %a], ...            mov.b32 %a, %b;
//!                                        mov.b32 %b, %r1;
//! ```
//!
//! Reconvergence points are left out, since `ptxas` finds its own. So is `.uni`, a promise that we have proved
//! only for the way that our own warps reconverge.

use super::function::passed_as;
use super::registers::Class;
use super::writer::Writer;
use crate::ir::{BlockId, Operand, Phi, Terminator};

struct Move {
    class: Class,
    to: String,
    from: String,
}

impl<'m> Writer<'_, 'm> {
    pub fn terminator(&mut self, id: BlockId) {
        let block = &self.func.blocks[id];
        if block.terminator.operand().is_some() {
            self.locate(block.terminator_loc);
        }
        match block.terminator {
            Terminator::Jump(target) => self.leave(id, target),
            Terminator::Branch { cond, targets, .. } => self.branch(id, cond, targets),
            Terminator::Return(value) => {
                if let Some(value) = value {
                    let (ty, data) = (passed_as(self.func.type_of(value)), self.as_data(value));
                    self.emit(format!("st.param.{ty} [$result], {data}"));
                }
                self.emit("ret");
            }
        }
    }

    /// One edge is a guarded `bra`, and the other is what follows it.
    fn branch(&mut self, from: BlockId, cond: Operand, [yes, no]: [BlockId; 2]) {
        let cond = self.register(cond);
        // An edge with copies has to follow; failing that, the edge to the next block should.
        let need_to_follow = |to| (self.copies(from, to).next().is_some(), is_next(from, to));
        let (not, taken, other) =
            if need_to_follow(yes) > need_to_follow(no) { ("!", no, yes) } else { ("", yes, no) };
        if self.copies(from, taken).next().is_none() {
            self.jump(&format!("@{not}{cond} "), taken);
            return self.leave(from, other);
        }
        // Both have copies. The edge to the next block goes last, where it can fall through.
        let (not, first, last) = if is_next(from, yes) { ("", no, yes) } else { ("!", yes, no) };
        let edge = self.new_label("edge");
        self.emit(format!("@{not}{cond} bra {edge}"));
        self.assign_phis(from, first);
        self.jump("", first);
        self.place_label(&edge);
        self.leave(from, last);
    }

    fn leave(&mut self, from: BlockId, to: BlockId) {
        self.assign_phis(from, to);
        if !is_next(from, to) {
            self.jump("", to);
        }
    }

    fn jump(&mut self, guard: &str, to: BlockId) {
        self.targets.insert(to);
        self.emit(format!("{guard}bra ${to:?}"));
    }

    /// The phis of `to` whose registers do not already hold their operands.
    fn copies(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = &'m Phi> {
        self.func.blocks[to].phis.iter().filter(move |phi| {
            phi.operand_from(from).as_value().is_none_or(|value| self.registers.owner(value) != phi.result)
        })
    }

    fn assign_phis(&mut self, from: BlockId, to: BlockId) {
        let phis: Vec<_> = self.copies(from, to).collect();
        let moves = phis.into_iter().map(|phi| Move {
            class: Class::of(self.func.values[phi.result].ty),
            from: self.operand_in(phi.operand_from(from), self.pointers.space(phi.result)),
            to: self.registers.of(phi.result),
        });
        let moves = moves.collect();
        self.parallel_copy(moves);
    }

    fn parallel_copy(&mut self, mut moves: Vec<Move>) {
        while !moves.is_empty() {
            if let Some(free) = moves.iter().position(|it| moves.iter().all(|other| other.from != it.to)) {
                let Move { class, to, from } = moves.remove(free);
                self.emit(format!("mov.{class} {to}, {from}"));
            } else {
                // Every target is still to be read, so only cycles are left.
                let (class, old) = (moves[0].class, moves[0].to.clone());
                let saved = self.compute(class, &format!("mov.{class}"), &old);
                moves.iter_mut().filter(|it| it.from == old).for_each(|it| it.from = saved.clone());
            }
        }
    }
}

fn is_next(block: BlockId, other: BlockId) -> bool {
    other.0 == block.0 + 1
}
