use super::*;
use crate::source::FileId;

#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let lexemes = lex(text, FileId(0));
    assert_eq!(lexemes.iter().map(|lexeme| lexeme.token.text.as_str()).collect::<Vec<_>>(), expected);
}

#[test]
fn the_longest_token_wins() {
    check("k<<<a->*b>>>=...c..d", &["k", "<<", "<", "a", "->*", "b", ">>", ">=", "...", "c", ".", ".", "d"]);
    check("1'000u+0x1p-3f-.5e+2 1'", &["1'000u", "+", "0x1p-3f", "-", ".5e+2", "1", "'"]);
    check("größe 变量1 a；b", &["größe", "变量1", "a", "；", "b"]);
}

#[test]
fn literals_and_comments_hide_each_other() {
    check(r#"u8"a\"//" '\'' /* " */ L'x' // '"#, &[r#"u8"a\"//""#, r"'\''", "L'x'"]);
    check("R\"x(a)\"\\\n)x\" FOOR\"b\"", &["R\"x(a)\"\\\n)x\"", "FOOR", "\"b\""]);
    check("a/**/b/*/ */c", &["a", "b", "c"]);
}

#[test]
fn splices_join_lines_but_places_stay_true() {
    let text = "é ab\\\ncd \\  \n+ // x\\\ny\n/*\n*/ #";
    let place = |l: &Lexeme| (&text[l.range.clone()], l.token.span.line, l.token.span.column, l.starts_line);
    let places: Vec<_> = lex(text, FileId(0)).iter().map(place).collect();
    assert_eq!(places, [("é", 1, 1, true), ("ab\\\ncd", 1, 3, false), ("+", 3, 1, false), ("#", 6, 4, true)]);
    check(text, &["é", "abcd", "+", "#"]);
}

#[test]
fn marks_and_line_ends_are_cleaned() {
    assert_eq!(decode(b"\xef\xbb\xbfa\\\r\nb\rc\r\r\nd"), "a\\\nb\nc\n\nd\n");
    assert_eq!(decode(b""), "");
    for text in ["\u{feff}int é; // 中\r\n", "int é; // 中\r\n"] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(decode(&text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>()), "int é; // 中\n");
        }
    }
}

#[test]
fn legacy_comments_are_legible_and_literals_keep_their_bytes() {
    assert_eq!(
        decode(b"f(\"caf\xe9\\n\"); // \xe9t\xe9\n\"\xc3\xa9\""),
        "f(\"caf\\351\\n\"); // été\n\"é\"\n"
    );
    // The second byte of the last character is a backslash.
    assert_eq!(
        decode(b"// \xd6\xd0\xd5\x5c\nf(\"\xd6\xd0\xd5\x5c\");"),
        "// 中誠\nf(\"\\326\\320\\325\\134\");\n"
    );
}

#[test]
fn any_bytes_lex() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let alphabet = b"\\\\\n\r\"'/*R()a1 #\0\xd6\xc3\xa9\xff";
        let bytes: Vec<u8> =
            (0..random.usize(..24)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
        let text = decode(&bytes);
        for lexeme in lex(&text, FileId(0)) {
            assert_eq!(text[lexeme.range].chars().next(), lexeme.token.text.chars().next(), "{text:?}");
        }
    }
}
