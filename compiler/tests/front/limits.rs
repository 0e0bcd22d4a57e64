//! Huge, deep and mangled programs get a module or a diagnostic, and never a crash.

use crate::compile_unoptimized;

pub fn codes(source: &str) -> Vec<&'static str> {
    let compilation = compile_unoptimized(source);
    let errors = compilation.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let codes: Vec<_> = errors.map(|error| error.code).collect();
    assert_eq!(codes.is_empty(), compilation.module.is_some(), "{source}");
    codes
}

pub fn kernel(body: &str) -> String {
    format!("__global__ void k(int *p, int n) {{ {body} }}")
}

#[test]
fn long_chains_compile() {
    let arms: String = (0..1000).map(|case| format!("if (n == {case}) *p = {case}; else ")).collect();
    let cases: String = (0..3000).map(|case| format!("case {case}: ")).collect();
    let nested = format!("*p = {}n{};", "(int)(".repeat(200), ")".repeat(200));
    let sum = format!("*p = n{};", " + n".repeat(20_000));
    for body in [sum, format!("{arms} *p = -1;"), format!("switch (n) {{ {cases} *p = 1; }}"), nested] {
        assert_eq!(codes(&kernel(&body)), [""; 0]);
    }
}

#[test]
fn endless_nesting_is_refused() {
    let sources = [
        kernel(&format!("*p = {}n{};", "(".repeat(50_000), ")".repeat(50_000))),
        kernel(&format!("*p = {}n;", "- ".repeat(50_000))),
        kernel(&format!("int {}q;", "*".repeat(50_000))),
        "template <int N> struct A { static const int v = A<N + 1>::v; };".to_owned()
            + &kernel("*p = A<0>::v;"),
        "template <int N> __device__ int f() { return f<N + 1>(); }".to_owned() + &kernel("*p = f<0>();"),
        "template <class T> __device__ int f(T a) { return f(&a); }".to_owned() + &kernel("*p = f(n);"),
    ];
    for source in sources {
        assert_eq!(codes(&source).first(), Some(&"too-deep"), "{}", &source[..80]);
    }
}

#[test]
fn endless_constants_are_refused() {
    for function in ["constexpr int f() { for (;;) {} }", "constexpr int f() { return f(); }"] {
        assert_eq!(codes(&(function.to_owned() + &kernel("int a[f()];"))), ["not-constant"]);
    }
}

/// Deleting, repeating and exchanging words turns good programs into every kind of beginner's mistake.
#[test]
fn mangled_programs_get_diagnostics() {
    let programs = [
        include_str!("accepted/classes.cu"),
        include_str!("accepted/constants.cu"),
        include_str!("accepted/declarations.cu"),
        include_str!("accepted/templates.cu"),
    ];
    let rounds = std::env::var("MINICUDA_MANGLINGS").map_or(200, |rounds| rounds.parse().unwrap());
    let mut rejected = 0;
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let program = random.choice(programs).unwrap();
        let mut words: Vec<&str> = program.split_inclusive([' ', '(', ')', ',', ';', '<', '>']).collect();
        let movable: Vec<usize> =
            (0..words.len()).filter(|&at| !words[at].contains(['(', ')', '{', '}', '[', ']'])).collect();
        for _ in 0..random.usize(1..4) {
            let [a, b] = [(); 2].map(|()| *random.choice(&movable).unwrap());
            words[a] = if random.bool() { "" } else { words[b] };
        }
        let source = words.concat();
        let outcome = std::panic::catch_unwind(|| codes(&source));
        rejected += u64::from(!outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{source}")).is_empty());
    }
    assert!(rejected > rounds / 3, "only {rejected} of {rounds} were rejected");
}

#[test]
fn a_stray_name_before_a_nested_class_is_an_error() {
    assert_ne!(
        codes("struct Outer { T struct Inner { int y; }; }; __global__ void k(Outer outer) {}"),
        [""; 0]
    );
}
