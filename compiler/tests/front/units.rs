//! What a source file offers to the host compiler and to other source files.

use minicuda_compiler::link::link;
use minicuda_compiler::{Compilation, Options, compile, compile_unit, ir};

use crate::loader;

fn with_instances(source: &str, epilogue: &str, instances: &[&str]) -> Compilation {
    let instances = instances.iter().map(|&name| name.to_owned()).collect();
    compile(
        "test.cu",
        &Options { instances, epilogue: epilogue.into(), ..Options::default() },
        &loader(source),
    )
}

#[test]
fn instances_are_found_by_their_demangled_names() {
    let source = "
        enum class Mode { Add, Sub };
        namespace { template <class T> struct Op { T x; }; }
        namespace ns { template <class T, unsigned N, class F> static __global__ void k(const T *p, F f) {} }
        template <Mode M, bool B, char C> __global__ void values(int *p) { static_assert(M == Mode::Sub && C == 'a'); }
        template <class T> __global__ void twin(T *p) {}
        template <class T> __global__ void twin(T *p, long n) {}
        template <> __global__ void twin<char>(char *special) {}
        extern template __global__ void twin<int>(int *);
        #define values 0";
    let names = [
        "void ns::k<float, 256u, (anonymous namespace)::Op<int> >(float const*, (anonymous namespace)::Op<int>)",
        "void values<(Mode)1, true, (char)97>(int*)",
        "void twin<Late>(Late*, long)",
        "void twin<char>(char*)",
    ];
    let compilation = with_instances(source, "struct Late { __device__ int f() { return 1; } };", &names);
    assert_eq!(compilation.diagnostics, []);
    let params = |kernel: &minicuda_compiler::interface::Kernel| {
        kernel
            .params
            .iter()
            .map(|param| format!("{} {}", param.ty, param.name))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let found: Vec<String> = compilation.interface.instances.iter().map(params).collect();
    assert_eq!(found, ["const float * p, Op<int> f", "int * p", "Late * p, long n", "char * special"]);
    assert!(compilation.interface.structs.iter().all(|layout| layout.name != "Late"));
    assert_eq!(
        (compilation.interface.kernels, compilation.interface.files),
        (vec![], vec!["test.cu".into()])
    );
}

#[test]
fn a_mistake_names_its_instance() {
    let source = "template <class T> __global__ void k(T *p) {\n p[0] %= 2; }";
    let errors = with_instances(source, "", &["void k<float>(float*)", "void k<Host>(Host*)"]).diagnostics;
    assert_eq!(errors.iter().map(|error| error.span.line).collect::<Vec<_>>(), [1, 2]);
    assert!(errors[0].message.contains("`Host` is not declared, in the launch of `void k<Host>"));
    assert!(errors[1].related[0].1.contains("`k<float>`"));
}

#[test]
fn units_use_each_others_functions_and_variables() {
    let header = "
        struct Pair { int a, b; __host__ __device__ Pair swapped() const; };
        extern __constant__ int table[4];
        template <class T> __device__ T twice(T);
        inline __device__ int shared_helper() { return 1; }
        static __device__ int own() { return 2; }
        namespace { __device__ int hidden() { return 3; } }
        __global__ void kernel(Pair *p);";
    let library = "
        __constant__ int table[4] = {1, 2, 3, 4};
        __host__ __device__ Pair Pair::swapped() const { return {b + shared_helper(), a + own() + hidden()}; }
        __host__ __device__ void for_the_host() { fopen(0, 0); }
        template <class T> __device__ T twice(T x) { return 2 * x; }
        template __device__ int twice<int>(int);";
    let user = "__global__ void kernel(Pair *p) {
        *p = p->swapped(); p->a += twice(table[p->b]) + shared_helper() + own() + hidden(); }";
    let options = Options { separate: true, ..Options::default() };
    let unit = |source| compile_unit("test.cu", &options, &loader(&format!("{header}\n{source}")));
    let linked = link(vec![unit(user), unit(library)], &options.passes);
    assert_eq!(linked.diagnostics, []);
    assert_eq!(ir::verify(&linked.module.unwrap()), []);

    let alone = link(vec![unit(user)], &options.passes).diagnostics;
    assert_eq!(alone.iter().map(|error| error.code).collect::<Vec<_>>(), ["undefined"; 3]);
}
