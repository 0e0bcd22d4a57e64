//! Inlining chains for copied code.
//!
//! The instructions of one inlined call share the link that stands for the call, and no other instruction does.
//! That is how [`Module::library_call`] tells calls apart, so whoever copies code copies those links too, once each.

use rustc_hash::FxHashMap;

use crate::entity::Table;
use crate::ir::{Function, Loc, Location, Module, Op};

pub type Locations = Table<Loc, Location>;

/// Gives each call a location of its own, since those from one macro share a span, and names built-in callees.
pub fn mark_calls(module: &mut Module, func: &mut Function) {
    for inst in func.insts_mut() {
        let Op::Call(id) = inst.op else { continue };
        let callee = &module.functions[id];
        // The linker calls a second unit's copy `sinf.1`.
        let name = callee.source_name().split('.').next().filter(|_| module.is_builtin(callee.loc));
        let call = Location { callee: name.map(Into::into), ..module.locations[inst.loc].clone() };
        inst.loc = module.locations.push(call);
    }
}

/// The links copied so far, by original and by the call that they lead to.
#[derive(Default)]
pub struct Copies(FxHashMap<(Loc, Option<Loc>), Loc>);

impl Copies {
    /// A location like `loc`, whose inlining chain goes on to `call` if there is one.
    pub fn of(&mut self, locations: &mut Locations, loc: Loc, call: Option<Loc>) -> Loc {
        let chain = std::iter::successors(Some(loc), |&loc| locations[loc].inlined_at);
        let missing: Vec<_> = chain.take_while(|&link| !self.0.contains_key(&(link, call))).collect();
        for link in missing.into_iter().rev() {
            let inlined_at = locations[link].inlined_at.map(|caller| self.0[&(caller, call)]).or(call);
            self.0.insert((link, call), locations.push(Location { inlined_at, ..locations[link].clone() }));
        }
        self.0[&(loc, call)]
    }
}
