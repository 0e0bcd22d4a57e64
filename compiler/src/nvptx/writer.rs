//! The state of printing one function, and how operands are spelt.
//!
//! Asking for an operand may itself print an instruction, such as the `cvta` that makes a variable's address.
//!
//! Invariant: what one IR instruction becomes reads all its operands before it writes a result, since the two
//! may share a register.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Unit;
use super::names::{self, Scope};
use super::pointers::Pointers;
use super::registers::{Class, Registers};
use crate::entity::Table;
use crate::ir::*;
use crate::source::FileId;

pub struct Writer<'u, 'm> {
    pub unit: &'u mut Unit<'m>,
    pub id: FuncId,
    pub func: &'m Function,
    pub registers: Registers<'m>,
    pub pointers: Pointers,
    pub params: Vec<String>,
    pub slots: Table<SlotId, String>,
    /// The addresses that have been converted on the way here, since the last label.
    pub converted: FxHashMap<(Operand, Space), String>,
    /// The blocks that some `bra` names.
    pub targets: FxHashSet<BlockId>,
    /// The most bytes of arguments that any `printf` has.
    pub printf_bytes: u32,
    pub text: String,
    /// Where the current instruction came from.
    pub loc: Loc,
    last_quoted: Option<(FileId, u32)>,
    labels: u32,
}

impl<'u, 'm> Writer<'u, 'm> {
    pub fn new(unit: &'u mut Unit<'m>, id: FuncId) -> Self {
        let func = &unit.module.functions[id];
        let mut scope = Scope::default();
        Self {
            unit,
            id,
            func,
            registers: Registers::new(func),
            pointers: Pointers::new(func),
            params: param_names(func),
            slots: func.slots.values().map(|slot| format!("local${}", scope.name(&slot.name))).collect(),
            converted: FxHashMap::default(),
            targets: FxHashSet::default(),
            printf_bytes: 0,
            text: String::new(),
            loc: func.loc,
            last_quoted: None,
            labels: 0,
        }
    }

    pub fn emit(&mut self, instruction: impl AsRef<str>) {
        let instruction = instruction.as_ref();
        let floats: Vec<_> = instruction.split([' ', ',', '{', '}', '(', ')']).filter_map(decimal).collect();
        let remark = if floats.is_empty() { String::new() } else { format!("  // {}", floats.join(", ")) };
        self.text += &format!("    {instruction};{remark}\n");
    }

    /// Prints `mnemonic %new, operands`, and gives the new register.
    pub fn compute(&mut self, class: Class, mnemonic: &str, operands: &str) -> String {
        let result = self.registers.fresh(class);
        self.emit(format!("{mnemonic} {result}, {operands}"));
        result
    }

    pub fn new_label(&mut self, purpose: &str) -> String {
        self.labels += 1;
        format!("${purpose}{}", self.labels)
    }

    pub fn place_label(&mut self, label: &str) {
        self.text += &format!("{label}:\n");
        self.converted.clear();
    }

    /// Moves on to the code from `loc`, quoting its line unless that was the last one quoted.
    pub fn locate(&mut self, loc: Loc) {
        self.loc = loc;
        let span = self.unit.module.user_span(loc);
        let place = (span.file, span.line);
        if span.is_nowhere() || self.last_quoted.replace(place) == Some(place) {
            return;
        }
        if let Some(line) = self.unit.lines[span.file].get(span.line as usize - 1).filter(|it| !it.is_empty())
        {
            self.text += &format!("    // {} | {}\n", span.line, names::comment(line));
        }
    }

    pub fn require(&mut self, sm: u32, what: &str) {
        self.unit.require(sm, what, self.loc);
    }

    /// Prints the instruction that writes `inst`'s result.
    pub fn finish(&mut self, mnemonic: &str, operands: &str, inst: &Inst) {
        let result = self.result(inst);
        self.emit(format!("{mnemonic} {result}, {operands}"));
    }

    pub fn result(&mut self, inst: &Inst) -> String {
        self.registers.of(inst.results[0])
    }

    /// A register or a constant. A pointer is generic.
    pub fn operand(&mut self, operand: Operand) -> String {
        self.operand_in(operand, Space::Generic)
    }

    /// For the places where PTX takes no constant.
    pub fn register(&mut self, operand: Operand) -> String {
        let (text, class) = (self.operand(operand), Class::of(self.func.type_of(operand)));
        if text.starts_with('%') { text } else { self.compute(class, &format!("mov.{class}"), &text) }
    }

    /// Like [`Self::operand`], but a pointer is an address within `space`.
    pub fn operand_in(&mut self, operand: Operand, space: Space) -> String {
        if let Some(register) = self.converted.get(&(operand, space)) {
            return register.clone();
        }
        let (mnemonic, source) = match (self.symbol(operand), operand) {
            (Some((name, home)), _) if space == home => ("mov.u64".to_owned(), name),
            (Some((name, home)), _) if space == Space::Generic => (self.cvta("cvta", home), name),
            (None, Operand::Value(value)) if space == self.pointers.space(value) => {
                return self.registers.of(value);
            }
            (None, Operand::Const(value)) if space == Space::Generic => return constant(value),
            (None, Operand::Undef(ty)) => return constant(Const::new(ty, 0)),
            _ => (self.cvta("cvta.to", space), self.register(operand)),
        };
        let register = self.compute(Class::B64, &mnemonic, &source);
        self.converted.insert((operand, space), register.clone());
        register
    }

    /// Every instruction but pointer arithmetic gives a generic pointer, which its uses may not want.
    pub fn settle(&mut self, value: Value) {
        let space = self.pointers.space(value);
        if space != Space::Generic {
            let (mnemonic, register) = (self.cvta("cvta.to", space), self.registers.of(value));
            self.emit(format!("{mnemonic} {register}, {register}"));
        }
    }

    fn cvta(&mut self, direction: &str, space: Space) -> String {
        if space == Space::Param {
            self.require(70, "generic pointers to a kernel's parameters");
        }
        format!("{direction}.{space}.u64")
    }

    /// The variable whose address `operand` is, and its space.
    pub fn symbol(&self, operand: Operand) -> Option<(String, Space)> {
        match operand {
            Operand::Global(id) => {
                Some((self.unit.symbols.globals[id].clone(), self.unit.module.globals[id].space))
            }
            Operand::Slot(id) => Some((self.slots[id].clone(), Space::Local)),
            Operand::Value(value) => {
                let is_it = |it: &Param| it.value == value && matches!(it.kind, ParamKind::Aggregate { .. });
                Some((self.params[self.func.params.iter().position(is_it)?].clone(), Space::Param))
            }
            Operand::Const(_) | Operand::Undef(_) => None,
        }
    }

    /// The name of a function, which will need a prototype if it is defined further down.
    pub fn function_name(&mut self, id: FuncId) -> String {
        if id > self.id {
            self.unit.used_early.insert(id);
        }
        self.unit.symbols.functions[id].clone()
    }

    /// Outside predicate registers, a `pred` is the number 0 or 1.
    pub fn as_data(&mut self, operand: Operand) -> String {
        let text = self.operand(operand);
        let is_pred = operand.as_value().is_some() && self.func.type_of(operand) == Type::Pred;
        if is_pred { self.compute(Class::B32, "selp.u32", &format!("1, 0, {text}")) } else { text }
    }

    /// The reverse: lets `write` print an instruction that fills a register for each of `results`.
    pub fn receive(&mut self, results: &[Value], write: impl FnOnce(&mut Self, &[String])) {
        let func = self.func;
        let is_pred = |value: Value| func.values[value].ty == Type::Pred;
        let mut register =
            |&it: &Value| if is_pred(it) { self.registers.fresh(Class::B32) } else { self.registers.of(it) };
        let registers: Vec<_> = results.iter().map(&mut register).collect();
        write(self, &registers);
        for (&value, number) in results.iter().zip(registers).filter(|&(&value, _)| is_pred(value)) {
            let pred = self.registers.of(value);
            self.emit(format!("setp.ne.u32 {pred}, {number}, 0"));
        }
    }
}

pub fn param_names(func: &Function) -> Vec<String> {
    let mut scope = Scope::default();
    let variables =
        func.params.iter().map(|param| func.values[param.value].name.as_deref().unwrap_or_default());
    variables.map(|variable| format!("param${}", scope.name(variable))).collect()
}

/// The PTX type that reads data of this format.
pub fn data_type(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Pred => Scalar::U8,
        Scalar::Ptr => Scalar::U64,
        _ => scalar,
    }
}

/// A float is written as its bits, since PTX reads any decimal as a double.
fn constant(value: Const) -> String {
    match value.ty {
        Type::F32 => format!("0f{:08X}", value.bits),
        Type::F64 => format!("0d{:016X}", value.bits),
        _ if value.signed().unsigned_abs() >= 1 << 24 => format!("{:#x}", value.bits),
        _ => value.signed().to_string(),
    }
}

/// What a float constant says, for people.
fn decimal(word: &str) -> Option<String> {
    match word.split_at_checked(2)? {
        ("0f", bits) => Some(format!("{:?}", f32::from_bits(u32::from_str_radix(bits, 16).ok()?))),
        ("0d", bits) => Some(format!("{:?}", f64::from_bits(u64::from_str_radix(bits, 16).ok()?))),
        _ => None,
    }
}
