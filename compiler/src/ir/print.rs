//! IR to a [`Listing`], and so to text.
//!
//! ```text
//!     // 4 |     if (i < n) y[i] = a * x[i];
//!     %3 = setp.lt.s32 %i, %n                             #4:9+5
//!     @%3 st.global.f32 [%7], %6                          #4:16+15
//! ```
//!
//! Registers and files are numbered in order of appearance, so the text depends on what a module says and not
//! on how its tables are laid out. That is why printing a parsed listing gives the same listing.

use std::fmt;

use super::json::Arg;
use super::listing::{File, Line, Listing, Parameter, Routine, Section, Variable, symbol};
use super::names::{Names, Numbering};
use super::places::Places;
use super::*;
use crate::entity::Table;

const VERSION: u32 = 1;

/// The text of a module, which [`parse`](super::parse()) reads back.
pub fn print(module: &Module) -> String {
    Listing::of(module).to_string()
}

/// Like [`print()`], without source lines and locations.
pub fn print_bare(module: &Module) -> String {
    Listing::of(module).bare().to_string()
}

/// For each block, the text of its phis, its instructions and its terminator, without locations.
pub fn print_blocks(module: &Module, func: &Function) -> Table<BlockId, Vec<String>> {
    let blocks = Routine::of(module, func, &mut Names::default()).blocks;
    blocks.iter().map(|block| block.insts.iter().map(Line::to_string).collect()).collect()
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Listing::of(self).fmt(f)
    }
}

impl Listing {
    pub fn of(module: &Module) -> Self {
        let mut places = Places::new(module);
        let globals = module.globals.values().map(|global| list_global(global, &mut places)).collect();
        let list = |func| Printer::new(module, func, &mut Names::default()).routine(&mut places);
        let functions = module.functions.values().map(list).collect();
        let files = places.files.iter().map(|&id| &module.sources[id]);
        let files = files.map(|file| File { name: file.name.clone(), builtin: file.builtin }).collect();
        Listing { version: VERSION, files, globals, functions }
    }
}

impl Routine {
    /// `module` supplies the function's callees, globals and locations, and need not contain it.
    pub fn of(module: &Module, func: &Function, names: &mut Names) -> Self {
        Printer::new(module, func, names).routine(&mut Places::new(module))
    }
}

fn list_global(global: &Global, places: &mut Places) -> Variable {
    let kind = match global.kind {
        GlobalKind::Plain => None,
        GlobalKind::Managed => Some("managed".into()),
        GlobalKind::Dynamic => Some("dynamic".into()),
    };
    let spell = |it: &Relocation| (it.offset, global_name(&places.module.globals[it.target]));
    Variable {
        name: global_name(global),
        space: global.space.to_string(),
        kind,
        size: global.size,
        align: global.align,
        init: global.init.clone(),
        relocations: global.relocations.iter().map(spell).collect(),
        loc: Some(places.field(global.loc)),
    }
}

fn global_name(global: &Global) -> String {
    format!("${}", symbol(&global.name))
}

/// Spells one function.
struct Printer<'a> {
    module: &'a Module,
    func: &'a Function,
    values: Table<Value, String>,
    slots: Table<SlotId, String>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, func: &'a Function, names: &mut Names) -> Self {
        let mut numbering = Numbering::default();
        let slots = func.slots.values().map(|slot| format!("&{}", numbering.next(&slot.name))).collect();
        Self { module, func, values: names.all(func), slots }
    }

    fn routine(&self, places: &mut Places) -> Routine {
        let func = self.func;
        places.last_quoted = None;
        Routine {
            name: func.name.clone(),
            kernel: func.is_kernel,
            params: func.params.iter().map(|param| self.parameter(param)).collect(),
            returns: func.result.map(|ty| ty.to_string()),
            maxntid: func.max_threads,
            minnctapersm: func.min_blocks,
            loc: Some(places.field(func.loc)),
            slots: func.slots.keys().map(|id| self.slot(id, places)).collect(),
            blocks: func.blocks.keys().map(|id| self.block(id, places)).collect(),
        }
    }

    fn parameter(&self, param: &Param) -> Parameter {
        let kind = match param.kind {
            ParamKind::Scalar(scalar) => scalar.to_string(),
            ParamKind::Buffer { element, count: 1 } => format!("{element}*"),
            ParamKind::Buffer { element, count } => format!("{element}[{count}]*"),
            ParamKind::Aggregate { size, align } => format!("struct size {size} align {align}"),
        };
        let restrict = if param.is_restrict { " restrict" } else { "" };
        let align = param.align.map(|align| format!(" align {align}")).unwrap_or_default();
        Parameter { name: self.values[param.value].clone(), ty: format!("{kind}{restrict}{align}") }
    }

    fn slot(&self, id: SlotId, places: &mut Places) -> Variable {
        let Slot { size, align, loc, .. } = self.func.slots[id];
        let (name, space, loc) = (self.slots[id].clone(), Space::Local.to_string(), Some(places.field(loc)));
        Variable { name, space, size: size.into(), align, loc, ..Variable::default() }
    }

    fn block(&self, id: BlockId, places: &mut Places) -> Section {
        let block = &self.func.blocks[id];
        // A phi's location is its variable's declaration, and quoting that would only interrupt the source lines.
        let phis = block.phis.iter().map(|phi| (self.phi(phi), phi.loc, false));
        let insts = block.insts.iter().map(|inst| (self.inst(inst), inst.loc, true));
        let end =
            (self.terminator(&block.terminator), block.terminator_loc, block.terminator.operand().is_some());
        let locate = |(line, loc, quotes): (Line, Loc, bool)| {
            let source = if quotes { places.quote(loc) } else { None };
            Line { source, loc: Some(places.field(loc)), ..line }
        };
        Section { label: label(id), insts: phis.chain(insts).chain([end]).map(locate).collect() }
    }

    fn phi(&self, phi: &Phi) -> Line {
        let ty = self.func.values[phi.result].ty;
        let entry = |&(from, operand)| (label(from), self.operand(operand, Some(ty), false));
        let (labels, args) = phi.incoming.iter().map(entry).unzip();
        let results = vec![self.values[phi.result].clone()];
        Line { op: format!("phi.{ty}"), results, args, labels, ..Line::default() }
    }

    fn inst(&self, inst: &Inst) -> Line {
        let types = self.module.signature(inst.op).args;
        let is_bits = inst.op.is_collective()
            || matches!(
                inst.op,
                Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::MulHi, _)
            );
        let arg = |(index, &arg): (usize, &Operand)| self.operand(arg, types.get(index).copied(), is_bits);
        let guard = |Guard { pred, negated }| {
            format!("{}{}", if negated { "!" } else { "" }, self.operand(pred, Some(Type::Pred), false))
        };
        Line {
            op: inst.op.to_string(),
            results: inst.results.iter().map(|&result| self.values[result].clone()).collect(),
            args: inst.args.iter().enumerate().map(arg).collect(),
            guard: inst.guard.map(guard),
            callee: if let Op::Call(id) = inst.op {
                Some(self.module.functions[id].name.clone())
            } else {
                None
            },
            ..Line::default()
        }
    }

    fn terminator(&self, terminator: &Terminator) -> Line {
        let (op, ty, meeting) = match *terminator {
            Terminator::Return(_) => ("ret", self.func.result, None),
            Terminator::Branch { reconverge: Reconverge::Uniform, .. } => ("bra.uni", Some(Type::Pred), None),
            Terminator::Branch { reconverge: Reconverge::At(block), .. } => {
                ("bra", Some(Type::Pred), Some(block))
            }
            Terminator::Branch { .. } | Terminator::Jump(_) => ("bra", Some(Type::Pred), None),
        };
        Line {
            op: op.into(),
            args: terminator.operand().map(|operand| self.operand(operand, ty, false)).into_iter().collect(),
            labels: terminator.successors().iter().copied().map(label).collect(),
            reconverge: meeting.map(label),
            ..Line::default()
        }
    }

    /// A constant shows its type only where the reader cannot tell it from the instruction.
    fn operand(&self, operand: Operand, expected: Option<Type>, is_bits: bool) -> Arg {
        let typed = |ty: Type, text: &str| {
            if expected == Some(ty) { text.to_owned() } else { format!("{ty} {text}") }
        };
        let text = match operand {
            Operand::Value(value) => self.values[value].clone(),
            Operand::Const(value) => typed(value.ty, &constant(value, is_bits)),
            Operand::Undef(ty) => typed(ty, "undef"),
            Operand::Global(id) => global_name(&self.module.globals[id]),
            Operand::Slot(id) => self.slots[id].clone(),
        };
        Arg { text, constant: operand.as_const().filter(|value| expected == Some(value.ty)) }
    }
}

fn label(block: BlockId) -> String {
    format!("{block:?}")
}

/// A float is the shortest decimal that reads back as the same bits. A NaN has none, and is spelt as in PTX.
fn constant(value: Const, is_bits: bool) -> String {
    let (bits, single, double) = (value.bits, f32::from_bits(value.bits as u32), f64::from_bits(value.bits));
    match value.ty {
        Type::Pred => (bits != 0).to_string(),
        Type::F32 if single.is_nan() => format!("0f{bits:08X}"),
        Type::F32 => format!("{single:?}"),
        Type::F64 if double.is_nan() => format!("0d{bits:016X}"),
        Type::F64 => format!("{double:?}"),
        Type::Ptr if bits == 0 => "null".to_owned(),
        Type::Ptr => format!("{bits:#x}"),
        _ if is_bits && value.signed().unsigned_abs() > 255 => format!("{bits:#x}"),
        _ => value.signed().to_string(),
    }
}
