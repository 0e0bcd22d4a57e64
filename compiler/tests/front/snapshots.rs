//! Whole outputs: tokens, trees, IR and the interface. Run with `UPDATE_EXPECT=1` to accept a change.

use expect_test::expect;
use minicuda_compiler::{Options, dump_ast, dump_tokens, ir};

use crate::{compile_unoptimized, loader};

#[test]
fn tokens_leave_out_the_library() {
    let dump = dump_tokens("test.cu", &Options::default(), &loader("#define N 4\nint a[N];"), None);
    expect![[r#"
        test.cu:2:1              ident   int
        test.cu:2:5              ident   a
        test.cu:2:6              punct   [
        test.cu:2:7              number  4
        test.cu:2:8              punct   ]
        test.cu:2:9              punct   ;
    "#]]
    .assert_eq(&dump.text);
}

#[test]
fn trees_show_precedence_and_leave_out_host_code() {
    let source = "
        int host() { return 1; }
        __global__ void k(const float *in, float (*out)[4]) {
            for (int i = 0; i < 4; i++)
                if (in) out[0][i] = 1 + 2 * (float)in[i] - -3;
        }";
    expect![[r#"
        declare __global__ void
          k
            function
              in: const float
                pointer
              out: float
                pointer
                array
                  4
        body
          for
            declare int
              i
                =
                  0
            while
              <
                i
                4
            step
              postfix ++
                i
            if
              in
              =
                []
                  []
                    out
                    0
                  i
                -
                  +
                    1
                    *
                      2
                      cast
                        type float
                        []
                          in
                          i
                  prefix -
                    3
    "#]]
    .assert_eq(&dump_ast("test.cu", &Options::default(), &loader(source), None).text);
}

#[test]
fn narrow_integers_and_pointers() {
    let source = "__global__ void k(short *p, unsigned i, bool b) { p[i] += b && p[0] > 'a'; }";
    expect![[r#"
        .version 1

        .kernel k(s16* %p, u32 %i, pred %b) {
        bb0:
            bra.uni %b, bb1, bb2
        bb1:
            %1 = add.ptr %p, 0
            %2 = ld.global.s16 [%1]
            %3 = setp.gt.s32 %2, 97
            bra bb3
        bb2:
            bra bb3
        bb3:
            %4 = phi.pred [bb1: %3], [bb2: false]
            %5 = cvt.s64.u32 %i
            %6 = mul.s64 %5, 2
            %7 = add.ptr %p, %6
            %8 = ld.global.s16 [%7]
            %9 = selp.i32 1, 0, %4
            %10 = add.s32 %8, %9
            %11 = cvt.s16.s32 %10
            st.global.s16 [%7], %11
            ret
        }
    "#]]
    .assert_eq(&ir::print_bare(&compile_unoptimized(source).module.unwrap()));
}

#[test]
fn interface() {
    let source = "
        typedef struct { char tag; double weight; } Item;
        namespace geo {
        __constant__ int table[2] = {1, 2};
        __device__ const int *cursor = table + 1;
        __global__ void store(float4 *p) {}
        __global__ void store(const Item *const *p, Item item, int rows[][3]) {}
        }
        int main() {}";
    let compilation = compile_unoptimized(source);
    let (module, interface) = (compilation.module.unwrap(), compilation.interface);
    let mut lines = vec![format!("files: {:?}", interface.files)];
    for kernel in &interface.kernels {
        let func = &module.functions[kernel.func];
        lines.push(format!("{} is {}", kernel.name, func.name));
        let params = kernel.params.iter().zip(&func.params);
        lines.extend(params.map(|(param, ir)| format!("  {}: {}, {:?}", param.name, param.ty, ir.kind)));
    }
    for variable in &interface.variables {
        let global = &module.globals[variable.global];
        lines.push(format!("{} = {:?} {:?}", variable.name, global.init, global.relocations));
    }
    lines.extend(
        interface.structs.iter().map(|it| format!("{}: {} {} {:?}", it.name, it.size, it.align, it.fields)),
    );
    expect![[r#"
        files: ["test.cu"]
        geo::store is geo::store(float4 *)
          p: float4 *, Buffer { element: F32, count: 4 }
        geo::store is geo::store(const Item *const *, Item, int (*)[3])
          p: const Item *const *, Scalar(Ptr)
          item: Item, Aggregate { size: 16, align: 8 }
          rows: int (*)[3], Buffer { element: S32, count: 3 }
        geo::table = [1, 0, 0, 0, 2, 0, 0, 0] []
        geo::cursor = [4, 0, 0, 0, 0, 0, 0, 0] [Relocation { offset: 0, target: global0 }]
        Item: 16 8 [("tag", 0), ("weight", 8)]"#]]
    .assert_eq(&lines.join("\n"));
}

#[test]
fn main_is_found_whatever_else_is_wrong() {
    for (source, expected) in [
        ("__global__ void k() { wrong; } int main() {}", true),
        ("#include <missing.h>\nint main() {}", true),
        ("int main();", false),
        ("namespace inner { int main() {} }", false),
        ("#if 0\nint main() {}\n#endif", false),
    ] {
        let loader = |path: &str| {
            if path == "a.cu" { Ok(source.into()) } else { Err(std::io::ErrorKind::NotFound.into()) }
        };
        assert_eq!(minicuda_compiler::has_main("a.cu", &Default::default(), &loader), expected, "{source}");
    }
}
