//! How diagnostics are printed, and those about the command line itself.

use serde_json::json;

use crate::Folder;

const MISSPELT: &str = "int main() {\n\tint   count = 1;   return   cuont;\n}\n";

#[test]
fn host_errors_are_drawn_at_the_users_column_without_colour() {
    let outcome = Folder::with(&[("main.cu", MISSPELT)]).minicuda(&["run", "main.cu"]);
    outcome.assert_fails_saying(&[
        "error[unknown-name]: `cuont`",
        "main.cu:2:30",
        "return   cuont;",
        "did you mean `count`?",
    ]);
    assert!(!outcome.stderr.contains('\x1b'));
}

#[test]
fn json_is_one_line_per_diagnostic() {
    let folder = Folder::with(&[("main.cu", "void f(int);\nint main() { f(); }\n")]);
    let outcome = folder.minicuda(&["run", "--message-format", "json", "main.cu"]);
    let [error] = &outcome.diagnostics()[..] else { panic!("{outcome:?}") };
    assert_eq!(outcome.stderr.lines().count(), 1);
    let fields = ["severity", "code", "file", "line", "column", "help"].map(|key| error[key].clone());
    assert_eq!(json!(fields), json!(["error", "host-code", "main.cu", 2, 14, null]));
    assert_eq!((&error["related"][0]["file"], &error["related"][0]["line"]), (&json!("main.cu"), &json!(1)));
}

#[test]
fn our_rewriting_does_not_show() {
    let source = "__global__ void k(int *p) {}\nint main() {\n  k<<<1, 1>>>(1.5);\n  k<<<\"x\", 1>>>(0);\n  k<<<1, 1>>>();\n}";
    let outcome = Folder::with(&[("main.cu", source)]).minicuda(&["run", "main.cu"]);
    outcome.assert_fails_saying(&[
        "main.cu:3:15",
        "main.cu:4:",
        "too few arguments in this launch of `k`",
        "`k(int *p)`",
    ]);
    assert!(!outcome.stderr.contains("minicuda"), "{}", outcome.stderr);
}

#[test]
fn files_that_hold_no_program_get_a_diagnostic() {
    let folder = Folder::with(&[("empty.cu", " \n"), ("folder.cu/file", "")]);
    folder.write("binary.cu", (0..=255).cycle().take(4096).collect::<Vec<u8>>());
    for command in [&["run"][..], &["ir"], &["ir", "--emit", "tokens"]] {
        let try_file = |name| folder.minicuda(&[command, &[name]].concat());
        try_file("missing.cu").assert_fails_saying(&["cannot read `missing.cu`"]);
        try_file("folder.cu").assert_fails_saying(&["cannot read `folder.cu`"]);
        try_file("empty.cu").assert_fails_saying(&["`empty.cu` is empty"]);
        try_file("binary.cu").assert_fails_saying(&["`binary.cu` is not a text file"]);
    }
}

#[test]
fn a_wrong_command_line_exits_with_2() {
    let folder = Folder::with(&[("main.cu", "int main() {}")]);
    for args in
        [&[][..], &["run"], &["run", "main.cu", "--threads", "0"], &["run", "main.cu", "--engine", "gpu"]]
    {
        assert_eq!(folder.minicuda(args).status, Some(2), "{args:?}");
    }
}

#[test]
fn unknown_devices_are_refused() {
    let folder = Folder::with(&[("main.cu", "int main() {}"), ("mine.toml", "name = 3")]);
    folder.minicuda(&["run", "main.cu", "--device", "z80"]).assert_fails_saying(&["`z80`", "a100"]);
    folder
        .minicuda(&["run", "main.cu", "--device", "mine.toml"])
        .assert_fails_saying(&["`mine.toml`", "format"]);
}

#[test]
fn endless_files_are_refused() {
    let folder = Folder::with(&[("a.cu", "#include \"/dev/zero\"\nint main() {}")]);
    for command in [&["run"][..], &["ir"], &["ir", "--emit", "tokens"], &["cc"]] {
        folder.minicuda(&[command, &["a.cu"]].concat()).assert_fails_saying(&["not an ordinary file"]);
    }
    folder.minicuda(&["run", "/dev/zero"]).assert_fails_saying(&["at most 16 MiB"]);
}
