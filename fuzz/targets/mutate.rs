//! Mutations of whole tokens.
//!
//! Changing bytes at random mostly makes unknown names and unbalanced brackets, which stop early. Putting one
//! of a program's own tokens in place of another gives mistakes that only the later stages can find.

use std::ops::Range;

use fastrand::Rng;
use minicuda_compiler::lex::{Lexeme, TokenKind, lex};
use minicuda_compiler::source::FileId;

const AWKWARD_NUMBERS: [&str; 10] =
    ["0", "1", "-1", "3", "64", "65536", "2147483647", "4294967295", "9223372036854775807", "1e39"];

/// Changes the first `size` bytes of `data` to at most `room` bytes, and gives their number.
pub fn mutate(data: &mut [u8], size: usize, room: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok().filter(|_| random.u8(..4) > 0);
    match text.and_then(|text| change_tokens(text, &mut random)).filter(|text| text.len() <= room) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, room),
    }
}

fn change_tokens(text: &str, random: &mut Rng) -> Option<String> {
    let lexemes = lex(text, FileId(0));
    let (old, other) = (pick(&lexemes, random)?, pick(&lexemes, random)?);
    let kind = old[0].token.kind;
    let new = match random.u8(..8) {
        0 => "",
        1 => &text[bytes_of(other)],
        2 => &format!("{} {}", &text[bytes_of(other)], &text[bytes_of(old)]),
        _ if kind == TokenKind::Number => random.choice(AWKWARD_NUMBERS)?,
        _ => {
            let is_like = |it: &&Lexeme| it.token.kind == kind && depth_change(it) == depth_change(&old[0]);
            let alike: Vec<_> = lexemes.iter().filter(is_like).map(|it| it.range.start).collect();
            let start = random.choice(alike)?;
            &text[bytes_of(group(&lexemes[lexemes.partition_point(|it| it.range.start < start)..])?)]
        }
    };
    Some([&text[..bytes_of(old).start], new, &text[bytes_of(old).end..]].concat())
}

fn pick<'l>(lexemes: &'l [Lexeme], random: &mut Rng) -> Option<&'l [Lexeme]> {
    group(&lexemes[random.usize(..=lexemes.len())..])
}

/// The first token, and all up to its partner if it opens a bracket.
fn group(lexemes: &[Lexeme]) -> Option<&[Lexeme]> {
    let mut depth = 0;
    let last = lexemes.iter().position(|lexeme| {
        depth += depth_change(lexeme);
        depth <= 0
    })?;
    (depth == 0).then(|| &lexemes[..=last])
}

fn depth_change(lexeme: &Lexeme) -> i32 {
    match &*lexeme.token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

fn bytes_of(lexemes: &[Lexeme]) -> Range<usize> {
    lexemes[0].range.start..lexemes[lexemes.len() - 1].range.end
}
