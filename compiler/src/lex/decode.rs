//! Whatever an editor saved, as UTF-8 with `\n` line ends.
//!
//! A line that is not UTF-8 is read as GBK or as Latin-1 (Windows-1252). That keeps comments legible, and stops
//! the second byte of a Chinese character from acting as a backslash. A program must still print the bytes that
//! its author typed, so in literals such characters become escapes: Latin-1 `"é"` turns into `"\351"`.

use std::ops::Range;

use encoding_rs::{Encoding, GBK, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::{MAX_TOKENS, TokenKind, lex_at_most};
use crate::source::FileId;

/// Decodes a source file. The text has the same lines, no byte-order mark, and ends in a newline unless empty.
pub fn decode(bytes: &[u8]) -> String {
    let (encoding, mark) =
        Encoding::for_bom(bytes).unwrap_or_else(|| (guess_utf16(bytes).unwrap_or(UTF_8), 0));
    let bytes = &bytes[mark..];
    let bytes = if encoding == UTF_8 {
        normalize_line_ends(bytes)
    } else {
        normalize_line_ends(encoding.decode_without_bom_handling(bytes).0.as_bytes())
    };
    String::from_utf8(bytes).unwrap_or_else(|error| decode_legacy(error.as_bytes()))
}

/// Source code is mostly ASCII, so in UTF-16 most characters have a zero byte, always on the same side.
fn guess_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let zeros = |side: usize| bytes.chunks_exact(2).filter(|unit| unit[side] == 0).count();
    if !bytes.contains(&0) {
        None
    } else if zeros(1) > bytes.len() / 8 && zeros(1) > zeros(0) {
        Some(UTF_16LE)
    } else {
        (zeros(0) > bytes.len() / 8).then_some(UTF_16BE)
    }
}

fn normalize_line_ends(bytes: &[u8]) -> Vec<u8> {
    const DOS_END_OF_FILE: &[u8] = b"\x1a";
    let mut pieces = bytes.strip_suffix(DOS_END_OF_FILE).unwrap_or(bytes).split(|&byte| byte == b'\r');
    let mut text = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        if !piece.starts_with(b"\n") {
            text.push(b'\n');
        }
        text.extend_from_slice(piece);
    }
    if text.last().is_some_and(|&byte| byte != b'\n') {
        text.push(b'\n');
    }
    text
}

fn decode_legacy(bytes: &[u8]) -> String {
    let lines = || bytes.split_inclusive(|&byte| byte == b'\n');
    let encoding = guess_legacy(lines().filter(|line| str::from_utf8(line).is_err()));
    let (mut text, mut converted) = (String::new(), Vec::new());
    for line in lines() {
        let start = text.len();
        if let Ok(line) = str::from_utf8(line) {
            text += line;
        } else {
            text += &encoding.decode_without_bom_handling(line).0;
            converted.push(start..text.len());
        }
    }
    escape_literals(&text, &converted, encoding)
}

/// A Chinese character is usually two high bytes, while an accented letter stands among ASCII ones.
fn guess_legacy<'a>(lines: impl Iterator<Item = &'a [u8]>) -> &'static Encoding {
    let (mut paired, mut alone) = (0, 0);
    for line in lines {
        if GBK.decode_without_bom_handling_and_without_replacement(line).is_none() {
            alone += 2;
        }
        for run in line.split(u8::is_ascii) {
            paired += run.len() / 2;
            alone += run.len() % 2;
        }
    }
    if paired >= alone { GBK } else { WINDOWS_1252 }
}

/// Spells out the original bytes of the narrow literals that lie on the `converted` lines.
fn escape_literals(text: &str, converted: &[Range<usize>], encoding: &'static Encoding) -> String {
    let was_converted = |offset: usize| {
        converted
            .get(converted.partition_point(|line| line.end <= offset))
            .is_some_and(|line| line.start <= offset)
    };
    let (mut escaped, mut copied) = (String::new(), 0);
    for pair in lex_at_most(text, FileId(0), MAX_TOKENS).windows(2) {
        let (before, literal, range) = (&pair[0].token, &pair[1].token, pair[1].range.clone());
        let narrow =
            matches!(literal.kind, TokenKind::Str | TokenKind::Char) && literal.text.starts_with(['"', '\'']);
        if !narrow || before.is("include") {
            continue;
        }
        for (index, c) in text[range.clone()].char_indices() {
            let offset = range.start + index;
            if !c.is_ascii() && c != char::REPLACEMENT_CHARACTER && was_converted(offset) {
                escaped += &text[copied..offset];
                copied = offset + c.len_utf8();
                escaped.extend(
                    encoding.encode(&text[offset..copied]).0.iter().map(|byte| format!("\\{byte:03o}")),
                );
            }
        }
    }
    escaped + &text[copied..]
}
