//! Loads, stores and atomics; and copies and fills, which PTX spells as a row of those or as a loop.

use super::arithmetic::untyped;
use super::pointers::reachable;
use super::registers::Class;
use super::writer::{Writer, data_type};
use crate::ir::{Access, AtomicOp, Inst, Operand, Scalar, Space};

/// A copy or a fill of more pieces than this is a loop.
const MAX_UNROLLED: u64 = 8;

/// Where a copy or a fill writes or reads: a register or a variable, within a space.
#[derive(Clone)]
pub struct Place {
    pub space: Space,
    pub base: String,
}

/// What a copy or a fill writes.
pub enum Source {
    Memory(Place),
    Pattern(String),
}

impl Writer<'_, '_> {
    pub fn load(&mut self, access: Access, inst: &Inst) {
        let access = Access { space: reachable(self.func, access.space), ..access };
        let (guard, address) = (self.guard(inst), self.address(inst.args[0], access.space));
        self.receive(&inst.results, |this, elements| {
            this.emit(format!("{guard}ld{} {}, {address}", suffixes(access), vector(elements)));
        });
    }

    pub fn store(&mut self, access: Access, inst: &Inst) {
        let (guard, address) = (self.guard(inst), self.address(inst.args[0], access.space));
        let elements: Vec<_> = inst.args[1..].iter().map(|&arg| self.as_data(arg)).collect();
        self.emit(format!("{guard}st{} {address}, {}", suffixes(access), vector(&elements)));
    }

    pub fn atomic(&mut self, op: AtomicOp, space: Space, s: Scalar, inst: &Inst) {
        use AtomicOp::*;
        match (op, s) {
            (Add, Scalar::F64) => self.require(60, "`atomicAdd` on a `double`"),
            (Cas, Scalar::U16) => self.require(70, "`atomicCAS` on 16 bits"),
            (Min | Max | And | Or | Xor, _) if s.bits() == 64 => {
                self.require(35, &format!("a 64-bit atomic `{op}`"))
            }
            _ => {}
        }
        let ty = match op {
            And | Or | Xor | Exch | Cas => untyped(s),
            Add if s == Scalar::S64 => "u64".to_owned(),
            Add | Min | Max | Inc | Dec => s.to_string(),
        };
        let mnemonic = format!("{}atom{}.{op}.{ty}", self.guard(inst), suffix(space));
        let address = self.address(inst.args[0], space);
        let args: Vec<_> = inst.args[1..].iter().map(|&arg| self.operand(arg)).collect();
        if s != Scalar::U16 {
            return self.finish(&mnemonic, &format!("{address}, {}", args.join(", ")), inst);
        }
        // Unlike `ld` and `st`, `atom` wants registers of exactly its size.
        let args: Vec<_> = args.iter().map(|arg| self.compute(Class::B16, "cvt.u16.u32", arg)).collect();
        let old = self.compute(Class::B16, &mnemonic, &format!("{address}, {}", args.join(", ")));
        self.finish("cvt.u32.u16", &old, inst);
    }

    pub fn copy(&mut self, to: Space, from: Space, align: u32, args: &[Operand]) {
        let (to, from) = (self.place(args[0], to), self.place(args[1], reachable(self.func, from)));
        self.transfer(&to, &Source::Memory(from), args[2], piece_size(align, args[2]));
    }

    pub fn fill(&mut self, to: Space, align: u32, args: &[Operand]) {
        let (width, pattern) = match args[1].as_const() {
            Some(byte) => {
                let width = piece_size(align, args[2]);
                let repeated = u64::from_le_bytes([byte.bits as u8; 8]) >> (64 - 8 * width);
                (width, self.operand(Operand::i64(repeated as i64)))
            }
            None => (1, self.operand(args[1])),
        };
        let to = self.place(args[0], to);
        self.transfer(&to, &Source::Pattern(pattern), args[2], width);
    }

    fn transfer(&mut self, to: &Place, source: &Source, bytes: Operand, width: u64) {
        if let Some(bytes) = bytes.as_const().filter(|bytes| bytes.bits <= MAX_UNROLLED * width) {
            for offset in (0..bytes.bits as i32).step_by(width as usize) {
                self.move_piece(to, source, width, |_, base| displaced(base, offset));
            }
        } else {
            let bytes = self.operand(bytes);
            self.transfer_loop(to, source, &bytes, width);
        }
    }

    pub fn transfer_loop(&mut self, to: &Place, source: &Source, bytes: &str, width: u64) {
        let (again, done) = (self.new_label("loop"), self.new_label("done"));
        let offset = self.compute(Class::B64, "mov.u64", "0");
        self.place_label(&again);
        let is_done = self.compute(Class::Pred, "setp.ge.u64", &format!("{offset}, {bytes}"));
        self.emit(format!("@{is_done} bra {done}"));
        self.move_piece(to, source, width, |this, base| {
            let base = if base.starts_with('%') { base } else { &this.compute(Class::B64, "mov.u64", base) };
            displaced(&this.compute(Class::B64, "add.s64", &format!("{base}, {offset}")), 0)
        });
        self.emit(format!("add.s64 {offset}, {offset}, {width}"));
        self.emit(format!("bra {again}"));
        self.place_label(&done);
    }

    /// `within` gives the piece's address from that of the whole.
    fn move_piece(
        &mut self,
        to: &Place,
        source: &Source,
        width: u64,
        within: impl Fn(&mut Self, &str) -> String,
    ) {
        let (bits, class) = (8 * width, if width == 8 { Class::B64 } else { Class::B32 });
        let piece = match source {
            Source::Pattern(pattern) => pattern.clone(),
            Source::Memory(from) => {
                let address = within(self, &from.base);
                self.compute(class, &format!("ld{}.u{bits}", suffix(from.space)), &address)
            }
        };
        let address = within(self, &to.base);
        self.emit(format!("st{}.u{bits} {address}, {piece}", suffix(to.space)));
    }

    fn guard(&mut self, inst: &Inst) -> String {
        let Some(guard) = inst.guard else { return String::new() };
        format!("@{}{} ", if guard.negated { "!" } else { "" }, self.register(guard.pred))
    }

    /// `[%rd1]`, `[%rd1+8]` or `[tile+8]`.
    fn address(&mut self, pointer: Operand, space: Space) -> String {
        let folded = pointer.as_value().and_then(|sum| self.pointers.folded(sum));
        let (base, offset) = folded.unwrap_or((pointer, 0));
        displaced(&self.place(base, space).base, offset)
    }

    pub fn place(&mut self, pointer: Operand, space: Space) -> Place {
        let base = match (self.symbol(pointer), pointer) {
            (Some((name, home)), _) if home == space => name,
            (_, Operand::Undef(_)) => self.register(pointer),
            _ if space == Space::Generic => self.register(pointer),
            _ => self.operand_in(pointer, space),
        };
        Place { space, base }
    }
}

/// The widest access that is aligned, and that `bytes` is known to be a multiple of.
fn piece_size(align: u32, bytes: Operand) -> u64 {
    bytes.as_const().map_or(1, |bytes| 1 << (bytes.bits | u64::from(align) | 8).trailing_zeros())
}

pub fn displaced(base: &str, offset: i32) -> String {
    if offset == 0 { format!("[{base}]") } else { format!("[{base}+{offset}]") }
}

fn suffix(space: Space) -> String {
    if space == Space::Generic { String::new() } else { format!(".{space}") }
}

fn suffixes(access: Access) -> String {
    // PTX has `volatile` only for memory that another thread could change.
    let is_private = matches!(access.space, Space::Local | Space::Const | Space::Param);
    let volatile = if access.volatile && !is_private { ".volatile" } else { "" };
    let count = if access.count > 1 { format!(".v{}", access.count) } else { String::new() };
    format!("{volatile}{}{count}.{}", suffix(access.space), data_type(access.scalar))
}

fn vector(elements: &[String]) -> String {
    if let [only] = elements { only.clone() } else { format!("{{{}}}", elements.join(", ")) }
}
