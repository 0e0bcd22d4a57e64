//! Loops with a counter, which the optimiser unrolls and the JIT finds ranges for. The counter often wraps.

use minicuda_compiler::ir::{Scalar, Type};

use crate::program::{Generator, Kind};

impl Generator {
    /// It ends, since every comparison that is used fails once the counter equals its bound.
    pub fn counted_loop(&mut self) {
        let format = self.pick(&[Scalar::S32, Scalar::U32, Scalar::S64, Scalar::U64]);
        let (ty, carried_ty): (Type, Type) = (format.register(), self.any());
        let start = if self.one_in(2) { self.constant(ty) } else { self.operand(ty) };
        let step =
            if self.one_in(3) { self.operand(ty) } else { self.pick(&["1", "1", "-1", "4", "32"]).into() };
        let (bound, first) = (self.bound(format, &start, &step), self.operand(carried_ty));
        let [counter, next, carried, last] = [(); 4].map(|()| self.fresh());
        let [before, head, body, latch, after] =
            ["before", "head", "body", "latch", "after"].map(|part| format!("{part}{}", &counter[1..]));
        (self.is_split, self.is_converged) = (true, false);

        self.fall_into(&before);
        self.fall_into(&head);
        self.emit(format!("{counter} = phi.{ty} [{before}: {start}], [{latch}: {next}]"));
        self.emit(format!("{carried} = phi.{carried_ty} [{before}: {first}], [{latch}: {last}]"));
        self.visible.extend([(Kind::Data(carried_ty), carried), (Kind::Data(ty), counter.clone())]);
        let (outside, how) = (self.visible.len(), self.pick(&["lt", "lt", "gt", "ne"]));
        let more = self.value(format!("setp.{how}.{format} {counter}, {bound}"));
        self.emit(format!("bra {more}, {body}, {after}"));
        self.label(&body);
        (0..self.rng.usize(..5)).for_each(|_| self.any_statement());
        self.fall_into(&latch);
        let latest = self.operand(carried_ty);
        self.emit(format!("{last} = selp.{carried_ty} {latest}, undef, true"));
        self.emit(format!("{next} = add.{format} {counter}, {step}"));
        self.emit(format!("bra {head}"));
        self.label(&after);
        self.visible.truncate(outside);
    }

    fn bound(&mut self, format: Scalar, start: &str, step: &str) -> String {
        let any = self.operand(format.register());
        let trips = if self.one_in(2) {
            self.value(format!("and.{format} {any}, 3"))
        } else {
            self.rng.u8(..6).to_string()
        };
        let distance = self.value(format!("mul.{format} {trips}, {step}"));
        self.value(format!("add.{format} {start}, {distance}"))
    }
}
