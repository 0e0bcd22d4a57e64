//! IR to text.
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

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::*;
use crate::entity::Table;
use crate::source::{FileId, Span};

/// The column at which locations start, out of the way of the instructions.
const LOCATION_COLUMN: usize = 72;

/// The text of a module, which [`parse`](super::parse()) reads back.
pub fn print(module: &Module) -> String {
    Printer::new(module, true).module()
}

/// Like [`print()`], without source lines and locations.
pub fn print_bare(module: &Module) -> String {
    Printer::new(module, false).module()
}

/// The text of one function. `module` supplies its callees, globals and locations, and need not contain it.
pub fn print_function(module: &Module, func: &Function) -> String {
    let mut printer = Printer::new(module, true);
    printer.function(func);
    printer.text
}

/// For each block, the text of its phis, its instructions and its terminator, without locations.
pub fn print_blocks(module: &Module, func: &Function) -> Table<BlockId, Vec<String>> {
    let names = Names::new(module, func);
    let lines = |block: &Block| {
        let (phis, insts) =
            (block.phis.iter().map(|it| names.phi(it)), block.insts.iter().map(|it| names.inst(it)));
        phis.chain(insts).chain([names.terminator(&block.terminator)]).collect()
    };
    func.blocks.values().map(lines).collect()
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print(self))
    }
}

struct Printer<'m> {
    module: &'m Module,
    with_locations: bool,
    text: String,
    /// The files that locations have named so far.
    files: IndexSet<FileId>,
    lines: FxHashMap<FileId, Vec<&'m str>>,
    last_quoted: Option<(FileId, u32)>,
    /// The library calls so far, by place and name. Macros and unrolling put several in one place.
    calls: FxHashMap<(String, &'m str), IndexSet<Loc>>,
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module, with_locations: bool) -> Self {
        let (text, files, lines, calls) = Default::default();
        Self { module, with_locations, text, files, lines, last_quoted: None, calls }
    }

    fn module(mut self) -> String {
        let module = self.module;
        if !module.globals.is_empty() {
            self.text.push('\n');
        }
        module.globals.values().for_each(|global| self.line(&global_text(module, global), global.loc));
        for func in module.functions.values() {
            self.text.push('\n');
            self.function(func);
        }
        let files = self.files.iter().enumerate().map(|(number, &id)| {
            let file = &module.sources[id];
            let builtin = if file.builtin { " builtin" } else { "" };
            format!(".file {number} {}{builtin}\n", quote(file.name.as_bytes(), true))
        });
        format!(".version 1\n{}{}", files.collect::<String>(), self.text)
    }

    fn function(&mut self, func: &Function) {
        let names = Names::new(self.module, func);
        self.last_quoted = None;
        self.line(&names.header(), func.loc);
        for (id, slot) in func.slots.iter() {
            let name = &names.slots[id];
            self.line(&format!("    .local &{name} size {} align {}", slot.size, slot.align), slot.loc);
        }
        for (id, block) in func.blocks.iter() {
            self.text += &format!("{id:?}:\n");
            // A phi's location is its variable's declaration, which would only interrupt the source lines.
            block.phis.iter().for_each(|phi| self.line(&format!("    {}", names.phi(phi)), phi.loc));
            block.insts.iter().for_each(|inst| self.statement(&names.inst(inst), inst.loc));
            let terminator = names.terminator(&block.terminator);
            match block.terminator.operand() {
                Some(_) => self.statement(&terminator, block.terminator_loc),
                None => self.line(&format!("    {terminator}"), block.terminator_loc),
            }
        }
        self.text += "}\n";
    }

    fn statement(&mut self, text: &str, loc: Loc) {
        if self.with_locations {
            self.quote_source(self.module.user_span(loc));
        }
        self.line(&format!("    {text}"), loc);
    }

    fn quote_source(&mut self, span: Span) {
        if span.line == 0 || self.last_quoted.replace((span.file, span.line)) == Some((span.file, span.line))
        {
            return;
        }
        let file = &self.module.sources[span.file];
        // Hand-written IR is its own source, and quoting it would show every instruction twice.
        let text = file.text.as_deref().filter(|_| !file.name.ends_with(".simt")).unwrap_or_default();
        let lines = self.lines.entry(span.file).or_insert_with(|| text.lines().map(str::trim_end).collect());
        if let Some(&line) = lines.get(span.line as usize - 1).filter(|line| !line.is_empty()) {
            let place = self.place(span);
            self.text += &format!("    // {place} | {line}\n");
        }
    }

    fn line(&mut self, text: &str, loc: Loc) {
        self.text += text;
        if self.with_locations {
            let padding = LOCATION_COLUMN.saturating_sub(text.chars().count());
            let (chain, call) = (self.chain(loc), self.library_call(loc).unwrap_or_default());
            self.text += &format!("{:padding$} #{chain}{call}", "");
            match self.module.locations[loc].unroll {
                Some(Unroll::Fully) => self.text += " unroll",
                Some(Unroll::By(count)) => self.text += &format!(" unroll {count}"),
                None => {}
            }
        }
        self.text.push('\n');
    }

    fn chain(&mut self, loc: Loc) -> String {
        let module = self.module;
        module.inlining_chain(loc).map(|span| self.span(span)).collect::<Vec<_>>().join(" < ")
    }

    /// ` in sinf`, and ` in sinf 2` for the second call from the same place.
    fn library_call(&mut self, loc: Loc) -> Option<String> {
        let (call, name) = self.module.library_call(loc)?;
        let place = self.chain(call);
        Some(match self.calls.entry((place, name)).or_default().insert_full(call).0 {
            0 => format!(" in {}", symbol(name)),
            earlier => format!(" in {} {}", symbol(name), earlier + 1),
        })
    }

    fn span(&mut self, span: Span) -> String {
        if span.line == 0 {
            "0".to_owned()
        } else {
            format!("{}:{}+{}", self.place(span), span.column, span.len)
        }
    }

    /// `FILE/LINE`, or just `LINE` in the first file.
    fn place(&mut self, span: Span) -> String {
        match self.files.insert_full(span.file).0 {
            0 => span.line.to_string(),
            file => format!("{file}/{}", span.line),
        }
    }
}

fn global_text(module: &Module, global: &Global) -> String {
    let kind = match global.kind {
        GlobalKind::Plain => "",
        GlobalKind::Managed => " managed",
        GlobalKind::Dynamic => " dynamic",
    };
    let Global { space, size, align, .. } = global;
    let mut text = format!(".{space}{kind} ${} size {size} align {align}", symbol(&global.name));
    if !global.init.is_empty() {
        text += &format!(" = {}", initialiser(&global.init));
    }
    for relocation in &global.relocations {
        text += &format!(" reloc {} ${}", relocation.offset, symbol(&module.globals[relocation.target].name));
    }
    text
}

/// A string if the bytes look like one; otherwise hexadecimal, in groups of four bytes.
fn initialiser(bytes: &[u8]) -> String {
    let text = bytes.strip_suffix(&[0]).unwrap_or(bytes);
    if !text.is_empty() && text.iter().all(|&byte| byte.is_ascii_graphic() || b" \t\n".contains(&byte)) {
        return quote(bytes, false);
    }
    let group = |group: &[u8]| group.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    format!("{{{}}}", bytes.chunks(4).map(group).collect::<Vec<_>>().join(" "))
}

/// The name of a function or a global, in quotes unless it is a plain word.
fn symbol(name: &str) -> String {
    let is_word = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    if is_word { name.to_owned() } else { quote(name.as_bytes(), true) }
}

fn quote(bytes: &[u8], keep_unicode: bool) -> String {
    let mut text = vec![b'"'];
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => text.extend([b'\\', byte]),
            b'\n' => text.extend(b"\\n"),
            b' '..=b'~' => text.push(byte),
            0x80.. if keep_unicode => text.push(byte),
            _ => text.extend(format!("\\{byte:02x}").bytes()),
        }
    }
    text.push(b'"');
    String::from_utf8_lossy(&text).into_owned()
}

/// What a function's registers and slots are called in its listing.
struct Names<'a> {
    module: &'a Module,
    func: &'a Function,
    values: Table<Value, String>,
    slots: Table<SlotId, String>,
}

/// Makes names unique: `sum`, `sum.2`, `sum.3`, and plain numbers for what has no name.
#[derive(Default)]
struct Numbering(FxHashMap<String, u32>);

impl Numbering {
    fn next(&mut self, name: &str) -> String {
        let mut name: String =
            name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        if name.starts_with(|c: char| c.is_ascii_digit()) {
            name.insert(0, '_');
        }
        let count = self.0.entry(name.clone()).or_default();
        *count += 1;
        match *count {
            count if name.is_empty() => count.to_string(),
            1 => name,
            count => format!("{name}.{count}"),
        }
    }
}

impl<'a> Names<'a> {
    fn new(module: &'a Module, func: &'a Function) -> Self {
        let mut values = Table::filled(func.values.len(), "?".to_owned());
        let mut numbering = Numbering::default();
        let params = func.params.iter().map(|param| param.value);
        for value in params.chain(func.blocks.values().flat_map(Block::results)) {
            values[value] = numbering.next(func.values[value].name.as_deref().unwrap_or_default());
        }
        let mut numbering = Numbering::default();
        let slots = func.slots.values().map(|slot| numbering.next(&slot.name)).collect();
        Self { module, func, values, slots }
    }

    fn header(&self) -> String {
        let func = self.func;
        let params = func.params.iter().map(|param| {
            let kind = match param.kind {
                ParamKind::Scalar(scalar) => scalar.to_string(),
                ParamKind::Buffer { element, count: 1 } => format!("{element}*"),
                ParamKind::Buffer { element, count } => format!("{element}[{count}]*"),
                ParamKind::Aggregate { size, align } => format!("struct size {size} align {align}"),
            };
            let restrict = if param.is_restrict { " restrict" } else { "" };
            let align = param.align.map(|align| format!(" align {align}")).unwrap_or_default();
            format!("{kind}{restrict}{align} %{}", self.values[param.value])
        });
        let keyword = if func.is_kernel { ".kernel" } else { ".func" };
        let result = func.result.map(|ty| format!(" returns {ty}")).unwrap_or_default();
        let bound = func.max_threads.map(|count| format!(" maxntid {count}")).unwrap_or_default();
        let blocks = func.min_blocks.map(|count| format!(" minnctapersm {count}")).unwrap_or_default();
        format!("{keyword} {}({}){result}{bound}{blocks} {{", symbol(&func.name), join(params))
    }

    fn phi(&self, phi: &Phi) -> String {
        let ty = self.func.values[phi.result].ty;
        let entry = |&(from, operand)| format!("[{from:?}: {}]", self.operand(operand, Some(ty), false));
        format!("%{} = phi.{ty} {}", self.values[phi.result], join(phi.incoming.iter().map(entry)))
    }

    fn inst(&self, inst: &Inst) -> String {
        let mut text = String::new();
        if let Some(Guard { pred, negated }) = inst.guard {
            text += &format!(
                "@{}{} ",
                if negated { "!" } else { "" },
                self.operand(pred, Some(Type::Pred), false)
            );
        }
        if !inst.results.is_empty() {
            text += &join(inst.results.iter().map(|&result| format!("%{}", self.values[result])));
            text += " = ";
        }
        text += &inst.op.to_string();

        let types = self.module.signature(inst.op).args;
        let is_bits = inst.op.is_collective()
            || matches!(
                inst.op,
                Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::MulHi, _)
            );
        let args = inst.args.iter().enumerate().map(|(index, &arg)| {
            let text = self.operand(arg, types.get(index).copied(), is_bits);
            if index < address_count(inst.op) { format!("[{text}]") } else { text }
        });
        let callee =
            if let Op::Call(id) = inst.op { Some(symbol(&self.module.functions[id].name)) } else { None };
        format!("{text} {}", join(callee.into_iter().chain(args))).trim_end().to_owned()
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        match *terminator {
            Terminator::Jump(target) => format!("bra {target:?}"),
            Terminator::Branch { cond, targets: [yes, no], reconverge } => {
                let operands = format!("{}, {yes:?}, {no:?}", self.operand(cond, Some(Type::Pred), false));
                match reconverge {
                    Reconverge::Uniform => format!("bra.uni {operands}"),
                    Reconverge::At(block) => format!("bra {operands} reconverge {block:?}"),
                    Reconverge::AtReturn => format!("bra {operands}"),
                }
            }
            Terminator::Return(None) => "ret".to_owned(),
            Terminator::Return(Some(value)) => {
                format!("ret {}", self.operand(value, self.func.result, false))
            }
        }
    }

    /// A constant shows its type only where the reader cannot tell it from the instruction.
    fn operand(&self, operand: Operand, expected: Option<Type>, is_bits: bool) -> String {
        let typed = |ty: Type, text: &str| {
            if expected == Some(ty) { text.to_owned() } else { format!("{ty} {text}") }
        };
        match operand {
            Operand::Value(value) => format!("%{}", self.values[value]),
            Operand::Const(value) => typed(value.ty, &constant(value, is_bits)),
            Operand::Undef(ty) => typed(ty, "undef"),
            Operand::Global(id) => format!("${}", symbol(&self.module.globals[id].name)),
            Operand::Slot(id) => format!("&{}", self.slots[id]),
        }
    }
}

/// How many leading operands are addresses, written in brackets.
fn address_count(op: Op) -> usize {
    match op {
        Op::Copy { .. } => 2,
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Fill { .. } | Op::Printf | Op::AssertFail => 1,
        _ => 0,
    }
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

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
