//! Marks each value of a listing as uniform or varying, and says why it varies.
//!
//! ```text
//! %4 = mov.u32 %tid.x           // varying: threadIdx.x differs from lane to lane
//! %i = add.u32 %3, %4           // varying: uses %4, which comes from threadIdx.x
//! ```

use rustc_hash::FxHashSet;

use crate::analysis::{Cause, Flow, LinearOrder, Scope, Uniformity};
use crate::entity::Table;
use crate::ir::listing::{Listing, Routine};
use crate::ir::{BlockId, Function, Inst, Module, Names, Op, Operand, Space, Special, Terminator, Value};

/// `listing` must be that of `module`.
pub fn note_uniformity(module: &Module, listing: &mut Listing) {
    for (func, routine) in module.functions.values().zip(&mut listing.functions) {
        routine.drop_locations();
        let flow = Flow::new(func);
        let Some(order) = LinearOrder::new(&flow) else {
            let note = "varying, to be safe: a loop of this function has two entries";
            let results = routine.lines_mut().filter(|line| !line.results.is_empty());
            results.for_each(|line| line.note = Some(note.into()));
            continue;
        };
        let uniformity = Uniformity::new(func, &flow, &order, |inst| Scope::Warp.verdict(func, inst));
        Explainer::new(func, &flow, &uniformity).annotate(routine);
    }
}

struct Explainer<'a> {
    func: &'a Function,
    flow: &'a Flow,
    uniformity: &'a Uniformity,
    names: Table<Value, String>,
    /// For each varying value, the one at the far end of its chain of causes, once that is known.
    roots: Table<Value, Option<Value>>,
    escaping: FxHashSet<Value>,
}

impl<'a> Explainer<'a> {
    fn new(func: &'a Function, flow: &'a Flow, uniformity: &'a Uniformity) -> Self {
        let roots = Table::filled(func.values.len(), None);
        Self {
            func,
            flow,
            uniformity,
            names: Names::default().all(func),
            roots,
            escaping: escaping(func, flow, uniformity),
        }
    }

    fn annotate(&mut self, routine: &mut Routine) {
        for ((id, block), section) in self.func.blocks.iter().zip(&mut routine.blocks) {
            let phis = block.phis.iter().map(|phi| Some(phi.result));
            let results = phis.chain(block.insts.iter().map(|inst| inst.results.first().copied()));
            let mut notes: Vec<_> = results.map(|result| Some(self.value(result?))).collect();
            notes.push(self.branch(id));
            section.insts.iter_mut().zip(notes).for_each(|(line, note)| line.note = note);
        }
    }

    fn value(&mut self, value: Value) -> String {
        let Some(cause) = self.uniformity.cause(value) else {
            let after =
                if self.escaping.contains(&value) { ", but not once lanes have left its loop" } else { "" };
            return format!("uniform{after}");
        };
        let why = match cause {
            Cause::Instruction(op) => format!("{} differs from lane to lane", source(op)),
            Cause::Parameter => "each lane passes its own".into(),
            Cause::Operand(operand) => format!("uses {}", self.traced(operand)),
            Cause::LoopExit(operand) => {
                format!("lanes leave the loop of {} at different times", self.names[operand])
            }
            Cause::Join(block) => format!("lanes arrive by different paths{}", self.split_before(block)),
        };
        format!("varying: {why}")
    }

    fn branch(&mut self, id: BlockId) -> Option<String> {
        let Terminator::Branch { cond, .. } = self.func.blocks[id].terminator else { return None };
        Some(match cond {
            Operand::Value(value) if self.uniformity.cause(value).is_some() => {
                format!("may diverge on {}", self.traced(value))
            }
            _ if self.uniformity.diverges(id) => "may diverge: lanes left a loop at different times".into(),
            _ => "the warp stays together".into(),
        })
    }

    /// "%i, which comes from threadIdx.x"
    fn traced(&mut self, value: Value) -> String {
        let root = self.root(value);
        let (name, root_name) = (&self.names[value], &self.names[root]);
        let origin = match self.uniformity.cause(root) {
            Some(Cause::Instruction(op)) => source(op),
            _ if root == value => return name.clone(),
            _ => root_name.clone(),
        };
        format!("{name}, which comes from {origin}")
    }

    fn root(&mut self, value: Value) -> Value {
        let mut root = value;
        while let Some(Cause::Operand(earlier)) = self.uniformity.cause(root) {
            root = self.roots[earlier].unwrap_or(earlier);
        }
        *self.roots[value].insert(root)
    }

    /// Names the branch that split them, in the usual case that it is the one just above the join.
    fn split_before(&self, join: BlockId) -> String {
        let split = self.flow.dominators.immediate(join).filter(|&block| self.uniformity.diverges(block));
        split.map(|block| format!(" from {block:?}")).unwrap_or_default()
    }
}

/// The values that are used after a loop which lanes leave at different times.
fn escaping(func: &Function, flow: &Flow, uniformity: &Uniformity) -> FxHashSet<Value> {
    let (homes, mut found) = (func.defining_blocks(), FxHashSet::default());
    for (user, block) in func.blocks.iter() {
        let operands = block.insts.iter().flat_map(Inst::operands).chain(func.operands_at_end(user));
        found.extend(operands.filter_map(Operand::as_value).filter(|&value| {
            flow.loops.left_between(homes[value], user).any(|id| !uniformity.early_exits(id).is_empty())
        }));
    }
    found
}

fn source(op: Op) -> String {
    match op {
        Op::Special(Special::ThreadIdx(axis)) => format!("threadIdx.{axis}"),
        Op::Special(_) => "the lane's number".into(),
        Op::Load(access) if access.volatile => "a volatile load".into(),
        Op::Load(access) if access.space == Space::Local => "local memory".into(),
        Op::Load(_) => "memory that may be local".into(),
        Op::Atomic(..) => "an atomic's result".into(),
        Op::Shuffle(..) => "a shuffle's result".into(),
        Op::Call(_) => "a call's result".into(),
        _ => format!("the result of `{op}`"),
    }
}
