//! One budget for all the work of checking a program.
//!
//! Templates, packs, default arguments and constants can each double the work with every line, and a limit on
//! each would still let them multiply. So they all draw on one count. Once it is spent, every further expression
//! and template argument is an error, which unwinds the checker as any mistake does.

use std::cell::{Cell, OnceCell};

use super::Sema;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// The unit is about what one node of the typed tree costs.
const MAX_WORK: u64 = 2_000_000;
/// Looking through this many functions of one name costs nothing, so that libraries can overload freely.
const FREE_OVERLOADS: usize = 128;

#[derive(Default)]
pub struct Budget {
    spent: Cell<u64>,
    /// Where in the user's code the latest work was done.
    place: Cell<Span>,
    /// How many diagnostics there were when it ran out.
    ran_out: OnceCell<usize>,
}

impl Sema<'_> {
    /// Counts `work`, and says whether the checker may go on.
    pub(super) fn spend(&self, work: u64, span: Span) -> bool {
        let Budget { spent, place, ran_out } = &self.budget;
        if ran_out.get().is_some() {
            return false;
        }
        if !self.is_builtin(span) {
            place.set(span);
        }
        spent.set(spent.get() + work);
        if spent.get() > MAX_WORK {
            ran_out.get_or_init(|| self.diagnostics.len());
        }
        ran_out.get().is_none()
    }

    /// Counts a look at each of `count` overloads, `per_unit` of which make a unit of work.
    pub(super) fn spend_on_overloads(&self, count: usize, per_unit: usize, span: Span) -> bool {
        self.spend((count.saturating_sub(FREE_OVERLOADS) / per_unit) as u64, span)
    }

    /// Puts one error in place of all that followed from running out.
    pub(super) fn report_overspending(&mut self) {
        let Some(&earlier) = self.budget.ran_out.get() else { return };
        let message = "the device code grows too large to compile here";
        let help = "look for templates, default arguments or constants that each repeat the one before, or a vast set of overloads";
        self.diagnostics.truncate(earlier);
        self.diagnostics
            .push(Diagnostic::error("too-large", self.budget.place.get(), message).with_help(help));
    }
}
