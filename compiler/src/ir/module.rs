//! A module: the device side of one program.

use super::{Function, Op, Signature, Space};
use crate::entity;
use crate::entity::Table;
use crate::source::{Sources, Span};

entity!(pub struct FuncId = "func");
entity!(pub struct GlobalId = "global");
entity!(
    /// An index into [`Module::locations`].
    pub struct Loc = "loc"
);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub functions: Table<FuncId, Function>,
    pub globals: Table<GlobalId, Global>,
    pub locations: Table<Loc, Location>,
    pub sources: Sources,
}

/// Where an instruction came from. Inlined code also remembers the call that it replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub span: Span,
    pub inlined_at: Option<Loc>,
}

/// A variable that outlives a thread: `__device__`, `__managed__`, `__constant__`, `__shared__`, or a literal.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    /// Unique in the module. For a variable at namespace scope, its qualified name.
    pub name: String,
    /// `Global`, `Const` or `Shared`.
    pub space: Space,
    pub kind: GlobalKind,
    pub size: u64,
    pub align: u32,
    /// The first bytes of its initial value; the rest are zero. Empty for shared memory.
    pub init: Vec<u8>,
    pub relocations: Vec<Relocation>,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    Plain,
    /// `__managed__`: the host uses the same address.
    Managed,
    /// `extern __shared__`: all of these start at the same address, and the launch gives their size.
    Dynamic,
}

/// An address in an initial value: at load, `target`'s address is added to the 8 bytes at `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
}

impl Module {
    pub fn kernels(&self) -> impl Iterator<Item = (FuncId, &Function)> {
        self.functions.iter().filter(|(_, func)| func.is_kernel)
    }

    /// Like [`Op::signature`], for calls too.
    pub fn signature(&self, op: Op) -> Signature {
        let Op::Call(callee) = op else { return op.signature().expect("only a call's types vary") };
        let callee = &self.functions[callee];
        let args = callee.params.iter().map(|param| param.kind.register()).collect();
        Signature { args, results: callee.result.into_iter().collect() }
    }

    pub fn add_location(&mut self, span: Span) -> Loc {
        self.locations.push(Location { span, inlined_at: None })
    }

    /// The span of `loc`, then those of the calls that it was inlined through, innermost first.
    pub fn inlining_chain(&self, loc: Loc) -> impl Iterator<Item = Span> {
        std::iter::successors(Some(loc), |&loc| self.locations[loc].inlined_at)
            .map(|loc| self.locations[loc].span)
    }

    /// The innermost place in the user's own code, rather than in one of our headers.
    pub fn user_span(&self, loc: Loc) -> Span {
        let is_users = |span: &Span| self.sources.get(span.file).is_some_and(|file| !file.builtin);
        self.inlining_chain(loc).find(is_users).unwrap_or(self.locations[loc].span)
    }
}
