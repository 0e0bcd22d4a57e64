//! Any text, as a launch, gives either an error or numbers that can meet any parameter.
//!
//! The syntax is private to the main crate, so this file stands in for `src/launch/mod.rs`, and for
//! the two types that it takes from the virtual GPU.

#![no_main]
#![allow(dead_code, reason = "the main crate uses the rest of the included files")]

extern crate self as minicuda_vgpu;

#[path = "../../src/launch/number.rs"]
mod number;
#[path = "../../src/launch/syntax.rs"]
mod syntax;

use std::path::Path;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::Scalar;
use minicuda_compiler::source::Span;
use number::Number;
use syntax::Argument;

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("launch", span, message)
}

struct Dim3([u32; 3]);

impl Dim3 {
    fn new(x: u32, y: u32, z: u32) -> Self {
        Self([x, y, z])
    }
}

impl From<u32> for Dim3 {
    fn from(x: u32) -> Self {
        Self::new(x, 1, 1)
    }
}

struct LaunchConfig {
    grid: Dim3,
    block: Dim3,
    shared_bytes: u64,
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let start = Span { line: 1, column: 1, ..Span::NOWHERE };
    let calls = syntax::parse(&String::from_utf8_lossy(bytes), start, Path::new(""));
    for (argument, _) in calls.into_iter().flatten().flat_map(|call| call.arguments) {
        match argument {
            Argument::Number(number) => encode(number),
            Argument::List(numbers) => numbers.into_iter().for_each(encode),
            _ => {}
        }
    }
});

fn encode(number: Number) {
    use Scalar::*;
    for format in [Pred, S8, U8, S16, U16, S32, U32, S64, U64, F32, F64, Ptr] {
        if let Some(bits) = number.encode(format) {
            let decoded = Number::decode(format, bits);
            assert_eq!(decoded.encode(format), Some(bits), "{}", decoded.spelt_as(format));
        }
    }
}
