//! Divergence and reconvergence: where each lane of a warp is.
//!
//! Lanes that are at the same instruction and run together form a [`Path`]. A branch that splits one opens a
//! *scope*, which ends at the branch's reconvergence point; lanes that get there are parked until the rest
//! arrive. A call is a scope too, which ends just after the call.
//!
//! ```text
//! if (a) { if (b) x(); else y(); z(); }  w();        kernel ─ scope to w ─ scope to z ─ paths x and y
//! ```
//!
//! This is the textbook reconvergence stack, grown into a tree so that any path can be suspended. Parking is
//! only a courtesy: when a warp cannot go on otherwise, [`Paths::unpark`] lets parked lanes go ahead. So a
//! wrong reconvergence point costs speed and nothing else.

use super::code::Pc;
use super::lanes::LaneMask;
use super::registers::RowCount;

#[derive(Clone, Copy, Debug)]
pub struct Path {
    pub lanes: LaneMask,
    pub pc: Pc,
    scope: ScopeId,
}

/// One activation of a function.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub registers_start: RowCount,
    pub registers_end: RowCount,
    pub local_end: u64,
    /// How many calls are in progress.
    pub depth: u32,
    /// A hash of where those calls are, to tell one use of a function from another.
    pub call_sites: u32,
}

type ScopeId = u32;
const KERNEL: ScopeId = 0;

#[derive(Clone, Copy)]
struct Scope {
    /// Where its lanes meet, and go on in `parent`.
    end: Pc,
    parent: ScopeId,
    nesting: u32,
    is_call: bool,
    frame: Frame,
    on_their_way: LaneMask,
    parked: LaneMask,
}

#[derive(Default)]
pub struct Paths {
    /// The lanes that have not exited.
    pub live: LaneMask,
    /// Paths that can run. The last runs first.
    pub ready: Vec<Path>,
    /// Paths that have been spinning, and sit out the rest of the warp's turn.
    pub resting: Vec<Path>,
    /// Paths at a `_sync` operation that some named lane has yet to reach.
    pub at_collective: Vec<Path>,
    pub at_barrier: Vec<Path>,
    scopes: Vec<Scope>,
    unused_scopes: Vec<ScopeId>,
}

/// Why some lanes are not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Wait {
    /// They took another way at a branch, and run it later.
    Turn,
    /// They have reached the place where the others will join them.
    Reconvergence,
    Barrier,
    /// For the other lanes of a shuffle, vote or `__syncwarp`.
    Collective,
}

impl Path {
    pub fn with_lanes(self, lanes: LaneMask) -> Self {
        Self { lanes, ..self }
    }

    /// The same lanes at the next instruction.
    pub fn advanced(self) -> Self {
        Self { pc: self.pc + 1, ..self }
    }
}

impl Paths {
    /// Starts a kernel, in a warp that is new or whose lanes have all exited.
    pub fn start(&mut self, lanes: LaneMask, entry: Pc, frame: Frame) {
        let parked = LaneMask::NONE;
        self.live = lanes;
        self.unused_scopes.clear();
        self.scopes.clear();
        self.scopes.push(Scope {
            end: Pc::MAX,
            parent: KERNEL,
            nesting: 0,
            is_call: true,
            frame,
            on_their_way: lanes,
            parked,
        });
        self.ready.push(Path { lanes, pc: entry, scope: KERNEL });
    }

    #[inline]
    pub fn frame(&self, path: Path) -> &Frame {
        &self.scope(path.scope).frame
    }

    /// All but the path that is running.
    pub fn others(&self) -> impl Iterator<Item = (Path, Wait)> {
        let lists = [
            (&self.ready, Wait::Turn),
            (&self.resting, Wait::Turn),
            (&self.at_collective, Wait::Collective),
            (&self.at_barrier, Wait::Barrier),
        ];
        let stopped =
            lists.into_iter().flat_map(|(paths, why)| paths.iter().rev().map(move |&path| (path, why)));
        let parked = self.scopes.iter().filter(|scope| !scope.parked.is_empty());
        stopped.chain(
            parked.map(|it| (Path { lanes: it.parked, pc: it.end, scope: it.parent }, Wait::Reconvergence)),
        )
    }

    /// Lets a path run again, as one with any other that is in the same place.
    pub fn resume(&mut self, path: Path) {
        match self.ready.iter_mut().find(|other| (other.pc, other.scope) == (path.pc, path.scope)) {
            Some(other) => other.lanes |= path.lanes,
            None => self.ready.push(path),
        }
    }

    /// Notes that the lanes of `path`, which are about to split, should meet again at `meeting`.
    pub fn diverge(&mut self, path: &mut Path, meeting: Pc) {
        // The lanes that leave a loop one by one all meet in one scope.
        if self.scope(path.scope).end != meeting {
            path.scope = self.open(*path, meeting, false, *self.frame(*path));
        }
    }

    /// Parks `path` if it has reached the end of its scope, and says whether it has.
    #[inline]
    pub fn park_if_arrived(&mut self, path: Path) -> bool {
        let arrived = self.scope(path.scope).end == path.pc;
        if arrived {
            self.leave(path.scope, path.lanes, true);
        }
        arrived
    }

    /// Takes `path` from a call instruction to the callee's `entry`.
    pub fn call(&mut self, path: &mut Path, entry: Pc, frame: Frame) {
        // Lanes that wait inside this very call, say for `__syncwarp()`, come out together with these.
        let mut waiting = self.at_collective.iter().chain(&self.at_barrier).map(|other| other.scope);
        let place = (path.pc + 1, path.scope);
        path.scope = match waiting.find(|&id| (self.scope(id).end, self.scope(id).parent) == place) {
            Some(id) => {
                self.scopes[id as usize].on_their_way |= path.lanes;
                id
            }
            None => self.open(*path, path.pc + 1, true, frame),
        };
        path.pc = entry;
    }

    /// The calls that `path` is inside, innermost first, each with its caller's frame.
    pub fn callers(&self, path: Path) -> impl Iterator<Item = (Pc, &Frame)> {
        let outwards = std::iter::successors(Some(path.scope), |&id| Some(self.scope(id).parent));
        let calls =
            outwards.take_while(|&id| id != KERNEL).map(|id| self.scope(id)).filter(|scope| scope.is_call);
        calls.map(|scope| (scope.end - 1, &self.scope(scope.parent).frame))
    }

    /// Returns from the current function. The meetings inside it no longer wait for these lanes.
    pub fn return_from(&mut self, path: Path) {
        let mut id = path.scope;
        while !self.scope(id).is_call {
            self.leave(id, path.lanes, false);
            id = self.scope(id).parent;
        }
        if id == KERNEL { self.live -= path.lanes } else { self.leave(id, path.lanes, true) }
    }

    /// Lets the innermost parked group with any of the `wanted` lanes go ahead alone. False if there is none.
    pub fn unpark(&mut self, wanted: LaneMask) -> bool {
        let candidates = self.scopes.iter_mut().filter(|scope| !(scope.parked & wanted).is_empty());
        let Some(scope) = candidates.max_by_key(|scope| scope.nesting) else { return false };
        let path = Path { lanes: std::mem::take(&mut scope.parked), pc: scope.end, scope: scope.parent };
        self.resume(path);
        true
    }

    fn open(&mut self, path: Path, end: Pc, is_call: bool, frame: Frame) -> ScopeId {
        let (parent, nesting) = (path.scope, self.scope(path.scope).nesting + 1);
        let scope =
            Scope { end, parent, nesting, is_call, frame, on_their_way: path.lanes, parked: LaneMask::NONE };
        if let Some(id) = self.unused_scopes.pop() {
            self.scopes[id as usize] = scope;
            return id;
        }
        self.scopes.push(scope);
        self.scopes.len() as ScopeId - 1
    }

    /// Stops waiting for `lanes`, and closes the scope if they were the last.
    fn leave(&mut self, id: ScopeId, lanes: LaneMask, park: bool) {
        let scope = &mut self.scopes[id as usize];
        scope.on_their_way -= lanes;
        if park {
            scope.parked |= lanes;
        }
        if scope.on_their_way.is_empty() {
            let path = Path { lanes: std::mem::take(&mut scope.parked), pc: scope.end, scope: scope.parent };
            self.unused_scopes.push(id);
            if !path.lanes.is_empty() {
                self.resume(path);
            }
        }
    }

    #[inline]
    fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id as usize]
    }
}
