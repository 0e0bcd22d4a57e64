//! The hints that reach the optimised IR. Each is also read back from the IR's text.

use std::fmt::Debug;

use indexmap::IndexMap;
use minicuda_compiler::analysis::Flow;
use minicuda_compiler::ir::Unroll::{By, Fully};
use minicuda_compiler::ir::{self, Function, Module, Op, Unroll};
use minicuda_compiler::link::link;
use minicuda_compiler::{Options, compile, compile_unit};

use crate::loader;

fn optimized(source: &str, instances: &[&str]) -> Module {
    let instances = instances.iter().map(|&name| name.to_owned()).collect();
    let compilation = compile("test.cu", &Options { instances, ..Options::default() }, &loader(source));
    assert_eq!(compilation.diagnostics, []);
    compilation.module.unwrap()
}

/// What `read` finds in the kernels, which must be the same after printing and parsing.
fn facts<T: PartialEq + Debug>(module: &Module, read: impl Fn(&Module, &Function) -> Vec<T>) -> Vec<T> {
    let text = ir::print(module);
    let parsed = ir::parse("test.simt", &text).module.unwrap();
    assert_eq!(ir::print(&parsed), text);
    let all = |module: &Module| module.kernels().flat_map(|(_, func)| read(module, func)).collect::<Vec<_>>();
    assert_eq!(all(module), all(&parsed));
    all(module)
}

fn loop_hints(module: &Module, func: &Function) -> Vec<Option<Unroll>> {
    Flow::new(func).loops.iter().map(|(_, of)| module.unroll_hint(func, of)).collect()
}

/// The name of each distinct library call.
fn calls(module: &Module, func: &Function) -> Vec<String> {
    let calls: IndexMap<_, _> = func.insts().filter_map(|inst| module.library_call(inst.loc)).collect();
    calls.into_values().map(str::to_owned).collect()
}

fn kernel(before: &str, body: &str) -> Module {
    optimized(&format!("{before}\n__global__ void k(float *p, int n) {{\n{body}\n}}"), &[])
}

#[test]
fn launch_bounds_keep_their_second_argument() {
    let source = "
        int host();
        __global__ void __launch_bounds__(64) one() {}
        __global__ void __launch_bounds__(64, 1 + 2) two();
        __global__ void two() {}
        __global__ void __launch_bounds__(64, host()) unknown() {}
        template <int N> __global__ void __launch_bounds__(N, 1024 / N) generic() {}";
    let module = optimized(source, &["void generic<128>()"]);
    assert_eq!(facts(&module, |_, func| vec![func.min_blocks]), [None, Some(3), None, Some(8)]);
}

#[test]
fn only_the_parameter_itself_is_restrict() {
    let source = "
        #define IN(T) const T *__restrict
        __global__ void k(float *__restrict__ a, float *b, int *__restrict__ *c, void *const __restrict__ d) {}
        template <class T, class P> __global__ void generic(const T *, P, P);
        template <class T, class P> __global__ void generic(IN(T) a, P __restrict__ b, P c) {}";
    let module = optimized(source, &["void generic<int, float*>(int const*, float*, float*)"]);
    let found = facts(&module, |_, func| func.params.iter().map(|param| param.is_restrict).collect());
    assert_eq!(found, [true, false, false, true, true, true, false]);
}

#[test]
fn every_kind_of_loop_keeps_its_pragma() {
    let loops = [
        "for (int i = 0; i < n; i++) p[i] = 0;",
        "for (int i = 0; i < n && p[i] > 0; i++) { if (p[i] > 9) continue; p[i] = 0; }",
        "for (;;) if (p[n++]-- < 0) break;",
        "for (float &x : *(float (*)[4096])p) x = 0;",
        "while (n--) if (p[n] > 0) p[n] = 0;",
        "do p[n] = 0; while (n--);",
        "do p[n] = 0; while (n-- > 0 || p[9] > 0);",
        "do p[n] = 0; while (n-- > 0 && p[9] > 0);",
    ];
    for text in loops {
        assert_eq!(
            facts(&kernel("", &format!("#pragma unroll 4\n{text}")), loop_hints),
            [Some(By(4))],
            "{text}"
        );
    }
}

#[test]
fn a_count_is_any_constant_and_anything_else_is_dropped() {
    let before = "
        #define TWO 2
        constexpr int twice(int x) { return 2 * x; }
        constexpr int broken(int x) { return undeclared(x); }
        const int for_the_host = sizeof(std::vector<int>);";
    let hint = |pragma: &str| {
        let body = format!("const int local = 3;\n{pragma}\nwhile (n--) p[n] = 0;");
        facts(&kernel(before, &body), loop_hints)[0]
    };
    assert_eq!(["", "#pragma unroll", "_Pragma(\"unroll\")"].map(hint), [None, Some(Fully), Some(Fully)]);
    for (text, count) in [(" 1", 1), ("(8)", 8), (" TWO * local", 6), (" twice(TWO)", 4), (" 64 >> 2", 16)] {
        assert_eq!(hint(&format!("#pragma unroll{text}")), Some(By(count)), "{text}");
    }
    for text in
        ["0", "-1", "1.5", "n", "int", "missing", "(4", "4 }", "4 4", "@", "broken(1)", "for_the_host"]
    {
        assert_eq!(hint(&format!("#pragma unroll {text}")), None, "{text}");
    }
}

#[test]
fn a_hint_hides_no_mistake() {
    let source =
        "constexpr int n = missing;\n__global__ void k(int *p) {\n#pragma unroll n\nwhile (*p) *p -= n; }";
    assert!(compile("test.cu", &Options::default(), &loader(source)).module.is_none());
}

#[test]
fn a_pragma_belongs_to_the_next_loop_alone() {
    let body = r#"
        _Pragma("unroll") p[0] = _Pragma("unroll 2") 1;
        for (int i = 0; i < n; i++) {
            _Pragma("unroll 3") for (int j = 0; j < n; j++) p[j] += i;
            _Pragma("unroll") for (int j = 0; j < 4; j++) p[j] += i;
        }
        do p[n] = 0; _Pragma("unroll") while (n--);
        _Pragma("unroll")"#;
    let mut found = facts(&kernel("#pragma unroll", body), loop_hints);
    found.sort_by_key(Option::is_some);
    assert_eq!(found, [None, None, Some(By(3))]);
}

#[test]
fn each_inlined_instance_has_its_own_count() {
    let clear = r#"template <int N> __device__ void clear(float *p, int n) {
        [=] { _Pragma("unroll N") for (int i = 0; i < n; i++) p[i] = 0; }(); }"#;
    let module = kernel(clear, "clear<2>(p, n); clear<5>(p, n);");
    assert_eq!(facts(&module, loop_hints), [Some(By(2)), Some(By(5))]);
}

#[test]
fn a_library_call_is_named_as_the_user_wrote_it() {
    let module = kernel("", "p[0] = __expf(p[0]); p[1] = exp((double)p[1]);");
    assert_eq!(facts(&module, calls), ["__expf", "exp"]);
    let (_, func) = module.kernels().next().unwrap();
    let mut stores = func.insts().filter(|inst| matches!(inst.op, Op::Store(_)));
    assert!(stores.all(|inst| module.library_call(inst.loc).is_none()));
}

#[test]
fn copies_of_a_library_call_are_told_apart() {
    let before = "__device__ void f(float *p) { *p = __expf(*p); }\n#define BOTH(g) g(p); g(p + 1);";
    for body in [
        "f(p); f(p + 1);",
        "BOTH(f)",
        "for (int i = 0; i < 2; i++) f(p + i);",
        "for (int i = 0; i < 2; i++) p[i] = __expf(p[i]);",
    ] {
        assert_eq!(facts(&kernel(before, body), calls), ["__expf"; 2], "{body}");
    }
}

#[test]
fn hints_survive_linking() {
    let user =
        "__device__ void f(float *, int); __global__ void k(float *p, int n) { *p = __expf(*p); f(p, n); }";
    let library =
        "__device__ void f(float *p, int n) {\n#pragma unroll 2\nwhile (n--) p[n] = __expf(p[n]); }";
    let options = Options { separate: true, ..Options::default() };
    let units = [user, library].map(|source| compile_unit("test.cu", &options, &loader(source)));
    let module = link(units.into(), &options.passes).module.unwrap();
    assert_eq!(facts(&module, loop_hints), [Some(By(2))]);
    assert_eq!(facts(&module, calls), ["__expf"; 2]);
}
