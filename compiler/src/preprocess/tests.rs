use std::collections::BTreeSet;
use std::io::ErrorKind;

use super::*;
use crate::syntax::index::{Entry, index};
use crate::syntax::token::prepare;

/// Preprocesses the first of `files`.
fn run(files: &[(&str, &str)], options: &Options) -> Preprocessed {
    let loader = |path: &str| match files.iter().find(|file| file.0 == path) {
        Some((_, text)) => Ok(text.as_bytes().to_vec()),
        None => Err(ErrorKind::NotFound.into()),
    };
    preprocess_with_epilogue(files[0].0, "", options, &loader)
}

fn user_tokens(output: &Preprocessed) -> Vec<&Token> {
    output.tokens.iter().filter(|token| !output.sources[token.span.file].builtin).collect()
}

fn text(output: &Preprocessed) -> String {
    assert_eq!(output.diagnostics, []);
    user_tokens(output).iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check(source: &str, expected: &str) {
    assert_eq!(text(&run(&[("a.cu", source)], &Options::default())), expected);
}

#[track_caller]
fn check_error(source: &str, code: &str, line: u32, words: &str) {
    let output = run(&[("a.cu", source)], &Options::default());
    let [error] = &output.diagnostics[..] else { panic!("{:#?}", output.diagnostics) };
    assert_eq!((error.code, error.span.line), (code, line));
    assert!(format!("{} {:?}", error.message, error.help).contains(words), "{error:#?}");
}

#[test]
fn macros_are_rescanned_but_never_recur() {
    check("#define ping 1 + pong\n#define pong 2 + ping\nping", "1 + 2 + ping");
    check("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g");
    check("#define z z[0]\n#define id(x) x\nid(id(z))", "z [ 0 ]");
    check("#define f(x) [x]\n#define g f\nf + g\n(1) f(f(2))", "f + [ 1 ] [ [ 2 ] ]");
    check("#define N (4)\n#define f() 1\nN f() f( )", "( 4 ) 1 1");
}

#[test]
fn the_rescanning_example_of_the_c_standard() {
    let source = "#define x 3\n#define f(a) f(x * (a))\n#undef x\n#define x 2\n#define g f\n#define z z[0]\n\
        #define h g(~\n#define m(a) a(w)\n#define w 0,1\n#define t(a) a\n\
        f(y+1) + f(f(z)) % t(t(g)(0) + t)(1);\ng(x+(3,4)-w) | h 5) & m\n(f)^m(m);";
    let expected =
        "f(2*(y+1))+f(2*(f(2*(z[0]))))%f(2*(0))+t(1);f(2*(2+(3,4)-0,1))|f(2*(~5))&f(2*(0,1))^m(0,1);";
    assert_eq!(text(&run(&[("a.cu", source)], &Options::default())).replace(' ', ""), expected);
}

#[test]
fn deferred_calls_iterate() {
    let source = "#define PARENS ()\n#define SCAN(...) AGAIN(AGAIN(__VA_ARGS__))\n#define AGAIN(...) __VA_ARGS__\n\
        #define EACH(a, ...) [a] __VA_OPT__(NEXT PARENS (__VA_ARGS__))\n#define NEXT() EACH\nSCAN(EACH(1, 2, 3))";
    check(source, "[ 1 ] [ 2 ] [ 3 ]");
}

#[test]
fn stringifying_and_pasting() {
    check("#define s(x) #x\ns( a  +\n\"b\\n\" '\"' ) s()", r#""a + \"b\\n\" '\"'" """#);
    check("#define s(x) #x\n#define xs(x) s(x)\n#define N 4\ns(N) xs(a N+N)", r#""N" "a 4+4""#);
    check("#define t(x,y,z) x##y##z\nt(1,2,3) t(,4,5) t(6,,7) t(8,9,) t(,,) t(<,<,=)", "123 45 67 89 <<=");
    check("#define c(a,b) k a##b\n#define xy 7\n#define x 1\nc(x,y) c(,y) c(p q,r s)", "k 7 k y k p qr s");
}

#[test]
fn variadic_macros() {
    check("#define p(f, ...) g(f, ##__VA_ARGS__)\np(1) p(1,2,3)", "g ( 1 ) g ( 1 , 2 , 3 )");
    check("#define p(args...) [args]\np() p((1,2),3)", "[ ] [ ( 1 , 2 ) , 3 ]");
    check(
        "#define E\n#define p(...) 0 __VA_OPT__(, __VA_ARGS__) #__VA_OPT__(y)\np(E) p(1)",
        r#"0 "" 0 , 1 "y""#,
    );
}

#[test]
fn conditions() {
    let truths = [
        "1 + 2 * 3 == 7 && (1 << 40) >> 39 == 2 && -7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4",
        "-1 < 0 && -1 > 0u && (0 ? 1u : -1) > 0 && ~0u == 0xffffffffffffffff",
        "(0 && 1 / 0) == 0 && (1 || 1 / 0) && (1 ? 2 : 1 / 0) == 2 && (0 ? 1 : 0 ? 2 : 3) == 3",
        "010 == 8 && 0b11 == 3 && 1'000ULL == 1000 && 'a' == 97 && '\\n' == 10 && '\\377' < 0",
        "defined __CUDACC__ and defined(__LINE__) and not defined(NOPE) and NOPE == 0 and true",
        "__CUDA_ARCH__ == 800 && CUDART_VERSION >= 12000 && __cplusplus >= 201703L && INT_MAX > 1 << 30",
        "__has_include(<stdio.h>) && __has_include(\"a.cu\") && !__has_include(<cufft.h>)",
        "!__has_include(<nope.h>) && !__has_feature(x)",
    ];
    for truth in truths {
        check(&format!("#if {truth}\nyes\n#endif\n#if !({truth})\nno\n#endif"), "yes");
    }
    check(
        "#if 0\n#if (\n#else\nit's @\n#bogus\n#endif\n#elifdef NULL\na\n#elif 1 / 0\nb\n#else\nc\n#endif",
        "a",
    );
    check("#define f(x) [x]\nf(\n#ifdef NOPE\n1\n#else\n2\n#endif\n)", "[ 2 ]");
}

#[test]
fn dynamic_macros_and_pragmas() {
    check(
        "#define L __LINE__\nL __FILE__ __COUNTER__ __COUNTER__\n#line 70 \"b\"\nL __FILE__",
        r#"2 "a.cu" 0 1 70 "b""#,
    );
    check(
        "#define N 4\n#pragma unroll N\n#pragma omp for\n#define U _Pragma(\"unroll\") x\nU",
        "unroll 4 unroll x",
    );
    check("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1");
    let options = Options { unix_time: 1_709_251_199, ..Options::default() };
    assert_eq!(text(&run(&[("a.cu", "__DATE__ __TIME__")], &options)), r#""Feb 29 2024" "23:59:59""#);
}

#[test]
fn defines_come_after_the_prelude() {
    let defines = ["x=5", "ON", "twice(a)=2*a", "NDEBUG"].map(String::from).to_vec();
    let output = run(&[("a.cu", "x ON twice(3) assert(0)")], &Options { defines, ..Options::default() });
    assert_eq!(text(&output), "5 1 2 * 3 ( ( void ) 0 )");
    assert!(output.tokens.iter().any(|token| token.is("x")));
}

#[test]
fn arguments_keep_their_spans_and_bodies_take_the_call() {
    let output = run(&[("a.cu", "#define neg(x) -x\n  neg(\nvalue)")], &Options::default());
    let places: Vec<_> =
        user_tokens(&output).iter().map(|t| (t.span.line, t.span.column, t.span.len)).collect();
    assert_eq!(places, [(2, 3, 3), (3, 1, 5)]);
}

#[test]
fn headers_are_found() {
    let main = "#include \"b.h\"\n#include \"./b.h\"\n#define H <c.h>\n#include H\n#include \"..\\up\\d.h\"\n\
        #include \"stdio.h\"\n#include <GL/glut.h>\n#include <cuda_runtime.h>";
    let files = [
        ("src/a.cu", main),
        ("src/b.h", "#pragma once\nb"),
        ("inc/c.h", "c\n#include \"b.h\""),
        ("inc/b.h", "other"),
        ("src/../up/d.h", "d"),
        ("inc/cuda_runtime.h", "toolkit"),
    ];
    let output = run(&files, &Options { include_dirs: vec!["inc".into()], ..Options::default() });
    assert_eq!(text(&output), "b c other d");
    assert!(output.files_read().eq(files[..5].iter().map(|file| file.0)));
}

#[test]
fn mistakes_are_explained() {
    check_error("\n#include \"nope.h\"\n@", "missing-header", 2, "nope.h");
    check_error("#include <thrust/async/sort.h>", "unsupported", 1, "Thrust");
    check_error("#include stdio.h", "invalid-directive", 1, "<name.h>");
    check_error("#include “a.h”", "stray-character", 1, "curly quote");
    check_error("#inlcude <a.h>", "unknown-directive", 1, "#include");
    check_error("#ifdef A\n", "unterminated-if", 1, "#endif");
    check_error("#endif", "misplaced-directive", 1, "no `#if`");
    check_error("#if 1\n#else\n#else\n#endif", "misplaced-directive", 3, "after `#else`");
    check_error("#if A = 1\n#endif", "invalid-condition", 1, "==");
    check_error("#if 1.5\n#endif", "invalid-condition", 1, "integer");
    check_error("#if 1 % 0\n#endif", "invalid-condition", 1, "zero");
    check_error("#error don't go", "error-directive", 1, "don't go");
    check_error("#define f(int x) x", "invalid-macro", 1, "no type");
    check_error("#define f(x) #pragma unroll", "invalid-macro", 1, "_Pragma");
    check_error("#define f(x) x\nf(1, 2)", "macro-arguments", 2, "takes 1 argument, but gets 2");
    check_error("#define f(x) x\nf(1;\n\n", "macro-arguments", 2, "no closing");
    check_error("#define f(x) x##+\nf(1)", "invalid-paste", 2, "`1` and `+`");
    check_error("int\u{a0}x;", "stray-character", 1, "no-break space");
    check_error("printf(“it's %d\\n”, 1);", "stray-character", 1, "curly quote");
    check_error("x = a – b;", "stray-character", 1, "long dash");
    check_error("x = a\u{200b}b;", "stray-character", 1, "zero-width space");
    check_error("x = 1；", "stray-character", 1, "plain `;`");
    check_error("puts(\"hi”);", "unterminated-literal", 1, "curly quote");
    check_error("\n/* x", "unterminated-comment", 2, "*/");
}

#[test]
fn runaway_input_ends_in_an_error() {
    check_error("#include \"a.cu\"", "include-depth", 1, "#pragma once");
    let nested = |open: &str| format!("{}1{}", open.repeat(2000), ")".repeat(2000));
    check_error(&format!("#define f(x) x\n{}", nested("f(")), "expansion-limit", 2, "nested");
    check_error(&format!("#if {}\n#endif", nested("-(")), "invalid-condition", 1, "nested");
    let doubling: String = (0..40).map(|n| format!("#define m{n} m{0} m{0}\n", n + 1)).collect();
    check_error(&format!("{doubling}#define m40\nm0"), "expansion-limit", 42, "grows");
}

#[test]
fn the_library_leaves_none_of_its_working_macros() {
    let source = minicuda_stdlib::HEADERS.iter().filter(|header| header.path.starts_with("device/"));
    let names: Vec<&str> = source
        .filter(|header| !["device/libc.h", "device/predefined.h"].contains(&header.path))
        .filter(|header| !header.path.starts_with("device/system/"))
        .flat_map(|header| header.text.lines())
        .filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next())
        .collect();
    assert!(!names.is_empty());
    let tests: String = names.iter().map(|name| format!("#ifdef {name}\n\"{name}\"\n#endif\n")).collect();
    check(&format!("asm\n{tests}"), "asm");
}

#[test]
fn a_part_of_the_library_is_read_only_if_it_is_mentioned() {
    let reads = |source: &str, part: &str| {
        run(&[("a.cu", source)], &Options::default()).sources.values().any(|file| file.name.ends_with(part))
    };
    assert!(!reads("threadIdx.x * 2", "exp.h"));
    assert!(reads("#define F(x) x##f\nF(exp)", "exp.h") && reads("expf", "polynomial.h"));
    assert!(!reads("expf", "std.h") && reads("using namespace std;", "std.h"));
}

/// `UPDATE_EXPECT=1 cargo test` writes the index anew. A new part needs a line there first.
#[test]
fn the_index_of_the_library_lists_what_each_part_declares() {
    let whole = run(&[("a.cu", "")], &Options { whole_library: true, ..Options::default() });
    let mut index = String::new();
    for (part, _) in library::parts() {
        let is_in_part = |token: &&Token| {
            let name = &whole.sources[token.span.file].name;
            name.ends_with(&format!("device/{part}")) || (part == "std.h" && name.contains("/std/"))
        };
        let tokens: Vec<Token> = whole.tokens.iter().filter(is_in_part).cloned().collect();
        let mut names = declared_names(&tokens);
        if part == "std.h" {
            names.extend(["std", "new", "delete"].map(String::from));
        }
        for line in Vec::from_iter(names).chunks(6) {
            index += &format!("{part}: {}\n", line.join(" "));
        }
    }
    expect_test::expect_file![format!("../../../stdlib/include/{}", library::INDEX)].assert_eq(&index);
}

fn declared_names(tokens: &[Token]) -> BTreeSet<String> {
    let (arena, tokens) = (bumpalo::Bump::new(), prepare(tokens, &mut Vec::new()).unwrap());
    let names_in = |entry: Entry| match entry {
        Entry::Item(item) => item.names.iter().map(|declared| declared.path.last.name.to_owned()).collect(),
        Entry::Namespace { names, .. } if names[0].text == "std" => Vec::new(),
        _ => panic!("the index has no rule for a declaration of this kind"),
    };
    let names = index(&arena, &tokens, None, &mut Vec::new()).into_iter().flat_map(names_in);
    names.filter(|name| !name.contains(' ')).collect()
}
