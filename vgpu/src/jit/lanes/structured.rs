//! `if`, counted loops and slow paths, on top of the builder's labels.

use minicuda_compiler::ir::{BinaryOp, Comparison};

use super::{Builder, Facts, Label, Reg};

/// The code between [`Builder::only_if`] and [`Builder::end_if`].
pub struct Conditional {
    /// Where the skipping path waits; `None` if the condition is known to hold.
    join: Option<Label>,
}

/// A loop that runs at least once, from [`Builder::count`] to [`Builder::end_count`].
pub struct Counter {
    pub value: Reg,
    /// `None` if the loop is known to run exactly once.
    header: Option<Label>,
    step: i64,
    end: Reg,
}

/// A loop over the set bits of a word, from [`Builder::each_bit`] to [`Builder::end_each_bit`].
pub struct EachBit {
    pub index: Reg,
    remaining: Reg,
    header: Label,
    any: Conditional,
}

impl Builder {
    /// Goes on if `cond` holds, and otherwise jumps to `elsewhere`.
    pub fn unless(&mut self, cond: Reg, elsewhere: Label) {
        self.leave_when(cond, false, elsewhere, Self::begin);
    }

    pub fn leave_if(&mut self, cond: Reg, elsewhere: Label) {
        self.leave_when(cond, true, elsewhere, Self::begin);
    }

    /// Like [`Self::unless`], for a condition that nearly always holds.
    pub fn require(&mut self, cond: Reg, elsewhere: Label) {
        self.leave_when(cond, false, elsewhere, Self::begin_cold);
    }

    /// Like [`Self::leave_if`], for a condition that hardly ever holds.
    pub fn forbid(&mut self, cond: Reg, elsewhere: Label) {
        self.leave_when(cond, true, elsewhere, Self::begin_cold);
    }

    fn leave_when(&mut self, cond: Reg, value: bool, elsewhere: Label, begin_exit: fn(&mut Self, Label)) {
        if self.constant(cond) != Some((!value).into()) {
            let sides = self.branch(cond);
            begin_exit(self, sides[usize::from(!value)]);
            self.jump(elsewhere);
            self.begin(sides[usize::from(value)]);
        }
    }

    pub fn is_targeted(&self, label: Label) -> bool {
        !self.program.blocks[label].predecessors.is_empty()
    }

    pub fn only_if(&mut self, cond: Reg) -> Conditional {
        let join = self.label();
        self.unless(cond, join);
        Conditional { join: self.is_targeted(join).then_some(join) }
    }

    pub fn end_if(&mut self, conditional: Conditional) {
        if let Some(join) = conditional.join {
            self.jump(join);
            self.begin(join);
        }
    }

    /// Ends the usual path and begins `other`. Gives the label at which [`Self::rejoin`] unites them.
    pub fn otherwise(&mut self, other: Label) -> Label {
        let join = self.label();
        self.jump(join);
        self.begin(other);
        join
    }

    /// Unites two paths, and merges what each computed.
    pub fn rejoin(&mut self, join: Label, first: &[Reg], second: &[Reg]) -> Vec<Reg> {
        self.jump(join);
        self.begin(join);
        first.iter().zip(second).map(|(&first, &second)| self.phi(&[first, second])).collect()
    }

    /// Counts from `start` up to `end`, which the steps must hit exactly.
    pub fn count(&mut self, start: Reg, end: Reg, step: i64) -> Counter {
        if self.signed(start).is_some_and(|start| self.signed(end) == Some(start + step)) {
            return Counter { value: start, header: None, step, end };
        }
        let first = self.facts(start);
        let last = self.facts(end).max - step;
        let (header, phis) = self.open_loop(&[start]);
        self.assume(
            phis[0],
            Facts { max: last, low_zeros: first.low_zeros.min(step.trailing_zeros()), ..first },
        );
        Counter { value: phis[0], header: Some(header), step, end }
    }

    pub fn end_count(&mut self, counter: Counter) {
        if let Some(header) = counter.header {
            let next = self.binary_imm(BinaryOp::Add, counter.value, counter.step);
            let more = self.compare(Comparison::Ne, next, counter.end);
            self.repeat_while(more, header, &[next]);
        }
    }

    /// Goes through the set bits of an `i32`, lowest first.
    pub fn each_bit(&mut self, bits: Reg) -> EachBit {
        let any = self.compare_imm(Comparison::Ne, bits, 0);
        let any = self.only_if(any);
        let (header, phis) = self.open_loop(&[bits]);
        EachBit { index: self.lowest_bit(phis[0]), remaining: phis[0], header, any }
    }

    pub fn end_each_bit(&mut self, each: EachBit) {
        let below = self.binary_imm(BinaryOp::Add, each.remaining, -1);
        let rest = self.and(each.remaining, below);
        let more = self.compare_imm(Comparison::Ne, rest, 0);
        self.repeat_while(more, each.header, &[rest]);
        self.end_if(each.any);
    }

    /// Closes a loop with its test at the bottom.
    pub fn repeat_while(&mut self, cond: Reg, header: Label, next: &[Reg]) {
        let [again, after] = self.branch(cond);
        self.begin(again);
        self.repeat_loop(header, next);
        self.close_loop();
        self.begin(after);
    }
}
