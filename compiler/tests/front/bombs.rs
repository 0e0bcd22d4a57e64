//! Short programs that stand for an endless amount of work. `docs/limits.md` says what stops each kind.

use minicuda_compiler::files::{MAX_SOURCE_BYTES, read_bounded, read_file};
use minicuda_compiler::{Options, compile, ir};

use crate::limits::{codes, kernel};

/// `count` lines, in which `THIS` counts from 1 and `LAST` is one less.
fn ladder(count: usize, line: &str) -> String {
    let rung = |last: usize| line.replace("LAST", &last.to_string()).replace("THIS", &(last + 1).to_string());
    (0..count).map(|last| rung(last) + "\n").collect()
}

#[track_caller]
fn check_refused(code: &str, declarations: &str, body: &str) {
    let codes = codes(&format!("{declarations}\n{}", kernel(body)));
    assert!(codes.contains(&code), "{codes:?}");
}

#[test]
fn macros_that_double() {
    let doubling = ladder(40, "#define MTHIS MLAST MLAST");
    let long_chain = ladder(1000, "#define CTHIS CLAST");
    let long_string = "x".repeat(100_000);
    check_refused("expansion-limit", &format!("{doubling}#define M0\n{long_chain}#define C0 M40"), "C1000");
    check_refused("expansion-limit", &format!("{doubling}#define M0 \"{long_string}\""), "M18;");
    check_refused("expansion-limit", "#define D(x) x x", &format!("{}n{}", "D(".repeat(40), ")".repeat(40)));
}

#[test]
fn a_header_that_includes_itself_twice() {
    let level = "#elif !defined LTHIS\n#define LTHIS\n#include __FILE__\n#include __FILE__\n#undef LTHIS";
    let comment = "x".repeat(2_000_000);
    check_refused("expansion-limit", &format!("// {comment}\n#if 0\n{}#endif", ladder(40, level)), "");
}

#[test]
fn too_much_source() {
    check_refused("unreadable-file", &" ".repeat(MAX_SOURCE_BYTES), "");
    check_refused("expansion-limit", &";".repeat(5_000_000), "");
    check_refused("too-large", "", &"n++;".repeat(400_000));
    for text in [" ".repeat(MAX_SOURCE_BYTES + 1), "a\n".repeat(2_000_000)] {
        assert_eq!(ir::parse("big.simt", &text).diagnostics[0].code, "too-large");
    }
    let mistakes = format!(".version 1\n{}", "a\n".repeat(1000));
    assert_eq!(ir::parse("wrong.simt", &mistakes).diagnostics.len(), 100);
}

#[test]
fn endless_files() {
    let loader = |path: &str| match path {
        "test.cu" => Ok("#include \"endless.h\"".into()),
        _ => read_bounded(std::io::repeat(b' ')),
    };
    let diagnostics = compile("test.cu", &Options::default(), &loader).diagnostics;
    assert_eq!(
        diagnostics[0].message,
        "cannot read `endless.h`: a program may have at most 16 MiB of source"
    );
    assert!(read_file("/dev/zero").is_err());
    assert_eq!(read_file("/dev/null").unwrap(), b"");
}

#[test]
fn templates_that_multiply() {
    let sfinae = "template <class T> __device__ auto f(T a) -> decltype(f(&a) + f(&a)) { return 1; }";
    check_refused("too-large", sfinae, "*p = f(n);");
    let growing = "template <class... T> __device__ int f(T... a) { return f(a..., 1); }";
    check_refused("too-large", growing, "*p = f(n);");
    let defaults = ladder(40, "template <class T, class = ALAST<T>, class = ALAST<T>> struct ATHIS {};");
    check_refused("too-deep", &format!("template <class T> struct A0 {{}};\n{defaults}"), "A40<int> a;");
}

#[test]
fn default_arguments_that_double() {
    let defaults = ladder(40, "__device__ int fTHIS(int a = fLAST() + fLAST()) { return a; }");
    check_refused("too-large", &format!("__device__ int f0() {{ return 1; }}\n{defaults}"), "*p = f40();");
}

#[test]
fn types_that_double() {
    let functions = ladder(40, "typedef void (*TTHIS)(TLAST, TLAST);");
    check_refused("too-deep", &format!("typedef int T0;\n{functions}"), "T40 t = 0; *p = t;");
    let fields = ladder(30, "struct STHIS { SLAST a, b; };");
    check_refused("too-large", &format!("struct S0 {{ int x = 1; }};\n{fields}"), "*p = sizeof(S30);");
    let diamonds =
        ladder(30, "struct LTHIS : SLAST {}; struct RTHIS : SLAST {}; struct STHIS : LTHIS, RTHIS {};");
    check_refused("too-large", &format!("struct S0 {{}};\n{diamonds}"), "S30 *a = 0; *p = a->x;");
}

#[test]
fn repeated_using_declarations() {
    let repeats = ladder(40, "namespace nTHIS { using nLAST::f; using nLAST::f; }");
    let source = format!("namespace n0 {{ __device__ void f() {{}} }}\n{repeats}{}", kernel("n40::f();"));
    assert_eq!(codes(&source), [""; 0]);
}

#[test]
fn many_slow_constants() {
    let slow = "constexpr int f() { for (int i = 0; i < 500000; i++) {} return 1; }";
    check_refused("too-large", slow, &ladder(300, "int aTHIS[f()];"));
}

#[test]
fn chains_without_brackets() {
    for (link, end) in [("n + ", "n;"), ("n = ", "n;"), ("n ? 1 : ", "n;"), ("(int)", "n;"), ("if (n) ", ";")]
    {
        check_refused("too-deep", "", &(link.repeat(40_000) + end));
    }
    check_refused("too-deep", "", &("while (n) ".repeat(300) + ";"));
    check_refused("too-deep", "", &format!("int a{};", "[1]".repeat(40_000)));
}

#[test]
fn many_and_long_misspellings() {
    check_refused("unknown-name", "", &ladder(20_000, "int vTHIS = wTHIS;"));
    check_refused("unknown-name", "", &format!("int {0}a; {0}b = 1;", "x".repeat(200_000)));
}

#[test]
fn a_vast_set_of_overloads() {
    let overloads = |count| ladder(count, "struct STHIS {}; __device__ int f(STHIS) { return THIS; }");
    check_refused("too-large", &overloads(10_000), "");
    check_refused("too-large", &overloads(2000), &ladder(2000, "n += f(STHIS{});"));
}

#[test]
fn loops_nested_by_jumps() {
    check_refused("too-deep", "", &format!("l0:;{}", ladder(2000, "lTHIS: if (n == THIS) goto lLAST;")));
    let rungs = (2..2000).map(|at| format!("bb{at}:\nbra %p, bb{}, bb{}\n", at - 1, at + 1));
    let text = format!(
        ".version 1\n.kernel k(pred %p) {{\nbb0:\nbra bb1\nbb1:\nbra bb2\n{}bb2000:\nret\n}}",
        rungs.collect::<String>()
    );
    assert_eq!(ir::parse("deep.simt", &text).diagnostics[0].code, "too-deep");
}
