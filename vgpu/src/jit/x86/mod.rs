//! The direct back ends: lane IR to AVX-512 or AVX2 machine code.
//!
//! Three steps, a file each: `select` picks instructions over unlimited virtual registers, `allocate` has
//! regalloc2 give those real ones, and `emit` has iced-x86 encode the result. The two instruction sets share
//! nearly everything. They differ in masks: AVX-512 has mask registers, where AVX2 uses vectors of 0 and -1.

mod allocate;
mod emit;
mod frame;
mod inst;
mod masks;
mod memory;
mod opcodes;
mod scalar;
mod select;
mod vector;

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use super::code::MachineCode;
use super::lanes::{MaskedStores, Program, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    Avx512,
    Avx2,
}

impl Isa {
    pub fn target(self) -> Target {
        match self {
            Isa::Avx512 => Target {
                lanes: 16,
                vector_registers: 32,
                has_mask_registers: true,
                masked_stores: MaskedStores::Free,
            },
            Isa::Avx2 => Target {
                lanes: 8,
                vector_registers: 16,
                has_mask_registers: false,
                masked_stores: MaskedStores::Slow,
            },
        }
    }

    #[cfg(target_arch = "x86_64")]
    pub fn is_on_host(self) -> bool {
        use std::arch::is_x86_feature_detected as has;
        let avx2 = has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2");
        avx2 && (self == Isa::Avx2 || (has!("avx512f") && has!("avx512dq") && has!("avx512vl")))
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn is_on_host(self) -> bool {
        false
    }

    fn vector_bytes(self) -> usize {
        self.target().lanes * 4
    }
}

pub fn compile(program: &Program, isa: Isa) -> Result<MachineCode, String> {
    let function = select::select(program, isa);
    let allocation = allocate::allocate(&function)?;
    emit::emit(&function, &allocation)
}

/// Intel syntax, with addresses counted from the start of the constants that precede the code.
pub fn disassemble(code: &MachineCode) -> String {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    let mut text = String::new();
    for instruction in
        Decoder::with_ip(64, &code.bytes[code.entry..], code.entry as u64, DecoderOptions::NONE)
    {
        write!(text, "{:#6x}:  ", instruction.ip()).expect("writing to a string cannot fail");
        formatter.format(&instruction, &mut text);
        text.push('\n');
    }
    text
}
