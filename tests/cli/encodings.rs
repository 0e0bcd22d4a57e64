//! Files as editors save them run like clean ones.

use crate::{Folder, PRINT_VALUE};

const HEADER: &str = "#define VALUE \\\n    7\n";

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[track_caller]
fn check(encode: impl Fn(&str) -> Vec<u8>) {
    let folder = Folder::with(&[]);
    folder.write("my src/main file.cu", encode(&PRINT_VALUE.replace("value.h", "../my headers/value.h")));
    folder.write("my headers/value.h", encode(HEADER));
    folder.minicuda(&["run", "my src/main file.cu"]).assert_prints("7 7\n");
}

#[test]
fn byte_order_mark_and_crlf() {
    check(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into());
}

#[test]
fn utf16_in_both_byte_orders() {
    check(|text| utf16(&format!("\u{feff}// größe\n{text}").replace('\n', "\r\n"), u16::to_le_bytes));
    check(|text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes));
}

#[test]
fn latin1_comments() {
    check(|text| [b"// gr\xf6\xdfe caf\xe9\n", text.as_bytes()].concat());
}

#[test]
fn a_gbk_comment_that_ends_in_half_a_backslash() {
    check(|text| [b"// \xcf\xf2\xc1\xbf\xbc\xd3\xb7\xa8\xd5\x5c\n", text.as_bytes()].concat());
}

#[test]
fn spaced_chevrons_and_no_final_newline() {
    check(|text| text.replace("<<<", "<< <").replace(">>>", ">> >").trim_end().into());
}

#[test]
fn windows_include_paths() {
    check(|text| text.replace("../my headers/", "..\\my headers\\").into());
}

#[test]
fn only_a_header_in_an_include_folder_is_utf16() {
    let folder = Folder::with(&[("main.cu", PRINT_VALUE)]);
    folder.write("inc/value.h", utf16(&format!("\u{feff}{HEADER}"), u16::to_le_bytes));
    folder.minicuda(&["run", "-Iinc", "main.cu"]).assert_prints("7 7\n");
}

#[test]
fn decoded_files_keep_their_names_and_lines() {
    let folder = Folder::with(&[]);
    let save = |text: &str| {
        folder.write("main.cu", utf16(&format!("\u{feff}#include <stdio.h>\n{text}"), u16::to_le_bytes))
    };
    save(r#"int main() { printf("%s:%d é", __FILE__, __LINE__); }"#);
    folder.minicuda(&["run", "main.cu"]).assert_prints("main.cu:2 é");
    save("int main() { return oops; }");
    folder.minicuda(&["run", "main.cu"]).assert_fails_saying(&["main.cu:2:21", "`oops`"]);
}

#[test]
fn pasted_characters_are_named() {
    let folder =
        Folder::with(&[("quote.cu", "int main() { puts(“hi”); }"), ("space.cu", "int\u{a0}main() {}")]);
    folder.minicuda(&["run", "quote.cu"]).assert_fails_saying(&["quote.cu:1:19", "curly"]);
    folder.minicuda(&["run", "space.cu"]).assert_fails_saying(&["space.cu:1:4", "no-break space"]);
}
