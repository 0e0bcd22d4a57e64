//! A module: the device side of one program.

use smol_str::SmolStr;

use super::{Function, Op, Operand, Signature, Space};
use crate::analysis::Loop;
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
///
/// Hints ride on locations, since every pass keeps those and none reads them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub span: Span,
    pub inlined_at: Option<Loc>,
    /// On a call of a built-in function, its name. See [`Module::library_call`].
    pub callee: Option<SmolStr>,
    /// On a loop's back edge, its pragma. See [`Module::unroll_hint`].
    pub unroll: Option<Unroll>,
}

impl Location {
    pub fn new(span: Span, inlined_at: Option<Loc>) -> Self {
        Self { span, inlined_at, callee: None, unroll: None }
    }
}

/// What `#pragma unroll` asks of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unroll {
    Fully,
    /// This many copies of the body, at least one. `By(1)` forbids unrolling.
    By(u32),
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

    /// Changes the callee of every call, but not the table of functions.
    pub(crate) fn renumber_calls(&mut self, new: impl Fn(FuncId) -> FuncId) {
        for inst in self.functions.values_mut().flat_map(Function::insts_mut) {
            if let Op::Call(callee) = &mut inst.op {
                *callee = new(*callee);
            }
        }
    }

    /// Changes every operand and relocation that names a global, but not the table of globals.
    pub(crate) fn renumber_globals(&mut self, new: impl Fn(GlobalId) -> GlobalId) {
        for operand in self.functions.values_mut().flat_map(Function::operands_mut) {
            if let Operand::Global(id) = operand {
                *id = new(*id);
            }
        }
        for relocation in self.globals.values_mut().flat_map(|global| &mut global.relocations) {
            relocation.target = new(relocation.target);
        }
    }

    pub fn add_location(&mut self, span: Span) -> Loc {
        self.locations.push(Location::new(span, None))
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

    /// Is the place itself in one of our headers, wherever it was inlined?
    pub fn is_builtin(&self, loc: Loc) -> bool {
        let span = self.locations[loc].span;
        !span.is_nowhere() && self.sources.get(span.file).is_some_and(|file| file.builtin)
    }

    /// For code inlined from our headers, the call by which the user's code entered them, and the name it called.
    /// Each call has a location of its own, as has each copy of it that inlining or unrolling made.
    pub fn library_call(&self, loc: Loc) -> Option<(Loc, &str)> {
        let call = self.library_entry(loc)?;
        Some((call, self.locations[call].callee.as_deref()?))
    }

    /// The link of the inlining chain that follows its leading run of built-in places, or else its last.
    pub(super) fn library_entry(&self, loc: Loc) -> Option<Loc> {
        let caller = |&loc: &Loc| self.locations[loc].inlined_at.filter(|_| self.is_builtin(loc));
        std::iter::successors(caller(&loc), caller).last()
    }

    /// What the `#pragma unroll` before a loop of `func` asked for.
    pub fn unroll_hint(&self, func: &Function, of: &Loop) -> Option<Unroll> {
        of.latches.iter().find_map(|&latch| self.locations[func.blocks[latch].terminator_loc].unroll)
    }
}
