//! Inline PTX: each `asm` statement becomes a block of plain device code, before anything is parsed.
//!
//! ```text
//! asm("mad.lo.u32 %0, %1, %1, 7;" : "=r"(y) : "r"(x));
//!
//! { auto &out0 = (y); unsigned r0, r1 = (x);
//!   { unsigned a = r1, b = r1, c = 7; r0 = a * b + c; }
//!   out0 = r0; }
//! ```
//!
//! So PTX is checked, optimised and run like any other code. What cannot be translated becomes a call of
//! `__builtin_unsupported`, which is an error only in a function that device code uses: the host's own assembly passes.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`statement`] | Finds an `asm` statement's text and operands in the tokens |
//! | [`parse`] | Cuts the text into declarations, labels and instructions |
//! | [`registers`], [`types`] | Spell operands and their types in C++ |
//! | [`block`] | Builds the C++ block |
//! | [`arithmetic`], [`convert`], [`memory`], [`warp`] | Say what each instruction does |

mod arithmetic;
mod block;
mod convert;
mod memory;
mod parse;
mod registers;
mod statement;
mod types;
mod warp;

use crate::lex::{Token, lex};
use crate::preprocess::Preprocessed;
use crate::source::SourceFile;
use block::Context;
use statement::Statement;

/// The error names what is not supported.
type Translated<T> = Result<T, String>;

const SUPPORT_HEADER: &str = "device/ptx.h";

/// Replaces every `asm` statement in the program.
pub fn expand(mut input: Preprocessed) -> Preprocessed {
    let statements = statement::find_all(&input.tokens);
    if statements.is_empty() {
        return input;
    }
    let context = Context {
        has_narrow_floats: input.tokens.iter().any(|token| token.is("__mc_narrow_float")),
        shares_carry: statements.iter().any(|statement| block::needs_earlier_carry(&statement.text)),
    };
    let mut tokens = Vec::with_capacity(input.tokens.len());
    let mut done = 0;
    for statement in &statements {
        tokens.extend_from_slice(&input.tokens[done..statement.range.start]);
        tokens.extend(replacement(statement, context, &input.tokens));
        done = statement.range.end;
    }
    tokens.extend_from_slice(&input.tokens[done..]);
    input.tokens = tokens;
    add_support_header(&mut input);
    input
}

/// The new tokens have the span of the `asm`, apart from the user's own expressions.
fn replacement(statement: &Statement, context: Context, all: &[Token]) -> Vec<Token> {
    let span = all[statement.range.start].span;
    let code = block::translate(statement, context).unwrap_or_else(|what| {
        let what: String =
            what.chars().filter(|c| (c.is_ascii_graphic() || *c == ' ') && !"\"\\".contains(*c)).collect();
        format!("{{ __builtin_unsupported(\"{what}\"); }}")
    });
    let mut tokens = Vec::new();
    for lexeme in lex(&code, span.file) {
        let number =
            lexeme.token.text.strip_prefix(block::EXPRESSION).and_then(|digits| digits.parse::<usize>().ok());
        match number.and_then(|number| statement.operands.get(number)) {
            Some(operand) => tokens.extend_from_slice(operand.expression),
            None => tokens.push(Token { span, ..lexeme.token }),
        }
    }
    tokens
}

/// Puts the functions that translations call after the rest of the device library.
fn add_support_header(input: &mut Preprocessed) {
    let text = minicuda_stdlib::header(SUPPORT_HEADER).expect("the header is embedded").text;
    let name = format!("<minicuda>/{SUPPORT_HEADER}");
    let file = input.sources.push(SourceFile { name, text: Some(text.into()), builtin: true });
    let library = input.tokens.iter().take_while(|token| input.sources[token.span.file].builtin).count();
    input.tokens.splice(library..library, lex(text, file).into_iter().map(|lexeme| lexeme.token));
}
