//! The PTX back end: listings to read, and every instruction through NVIDIA's assembler where there is one.

use std::io::Write;
use std::process::Command;

use expect_test::{Expect, expect};
use minicuda_compiler::ir::*;
use minicuda_compiler::nvptx;
use strum::IntoEnumIterator;

use crate::module;

fn check(text: &str, expected: Expect) {
    let ptx = nvptx::print(&module(&format!(".version 1\n{text}")), 800).unwrap();
    expected.assert_eq(ptx.split_once(".address_size 64\n\n").unwrap().1);
}

#[test]
fn saxpy() {
    check(
        r#".file 0 "saxpy.cu"
        .kernel saxpy(s32 %n, f32 %a, f32* %x, f32* %y) { #1:1+1
        bb0:
            // 2 | int i = threadIdx.x; // é
            %i = mov.u32 %tid.x #2:1+1
            // 3 | if (i < n)
            %1 = setp.lt.s32 %i, %n #3:1+1
            bra %1, bb1, bb2 #3:1+1
        bb1:
            // 4 |     y[i] = a * x[i] + y[i];
            %2 = cvt.s64.s32 %i #4:1+1
            %3 = shl.s64 %2, 2 #4:1+1
            %4 = add.ptr %x, %3 #4:1+1
            %5 = ld.global.f32 [%4] #4:1+1
            %6 = add.ptr %y, %3 #4:1+1
            %7 = ld.global.f32 [%6] #4:1+1
            %8 = fma.f32 %a, %5, %7 #4:1+1
            st.global.f32 [%6], %8 #4:1+1
            bra bb2
        bb2:
            ret
        }"#,
        expect![[r#"
            .visible .entry saxpy(
                .param .s32 param$n,
                .param .f32 param$a,
                .param .u64 param$x,
                .param .u64 param$y)
            {
                .reg .pred %p<2>;
                .reg .b64 %rd<5>;
                .reg .f32 %f<4>;
                .reg .b32 %n, %i;
                .reg .b64 %x, %y;
                .reg .f32 %a;

                ld.param.s32 %n, [param$n];
                ld.param.f32 %a, [param$a];
                ld.param.u64 %x, [param$x];
                cvta.to.global.u64 %x, %x;
                ld.param.u64 %y, [param$y];
                cvta.to.global.u64 %y, %y;
                // 2 | int i = threadIdx.x; // ?
                mov.u32 %i, %tid.x;
                // 3 | if (i < n)
                setp.lt.s32 %p1, %i, %n;
                @!%p1 bra $bb2;
                // 4 |     y[i] = a * x[i] + y[i];
                cvt.s64.s32 %rd1, %i;
                shl.b64 %rd2, %rd1, 2;
                add.s64 %rd3, %x, %rd2;
                ld.global.f32 %f1, [%rd3];
                add.s64 %rd4, %y, %rd2;
                ld.global.f32 %f2, [%rd4];
                fma.rn.f32 %f3, %a, %f1, %f2;
                st.global.f32 [%rd4], %f3;
            $bb2:
                ret;
            }
        "#]],
    );
}

/// `a` and `b` swap. `i` can be counted in place, but the old `sum` is needed after the loop.
#[test]
fn phis_are_copied_at_once_and_on_their_edge() {
    check(
        ".func f(s32 %n) returns i32 {
        bb0:
            bra bb1
        bb1:
            %a = phi.i32 [bb0: 1], [bb1: %b]
            %b = phi.i32 [bb0: 2], [bb1: %a]
            %i = phi.i32 [bb0: 0], [bb1: %i.2]
            %sum = phi.i32 [bb0: undef], [bb1: %sum.2]
            %sum.2 = add.s32 %sum, %a
            %i.2 = add.s32 %i, 1
            %1 = setp.lt.s32 %i.2, %n
            bra %1, bb1, bb2
        bb2:
            ret %sum
        }",
        expect![[r#"
            .func (.param .u32 $result) f(
                .param .u32 param$n)
            {
                .reg .pred %p<2>;
                .reg .b32 %r<2>;
                .reg .b32 %n, %a, %b, %i, %sum, %sum_2;

                ld.param.u32 %n, [param$n];
                mov.b32 %a, 1;
                mov.b32 %b, 2;
                mov.b32 %i, 0;
                mov.b32 %sum, 0;
            $bb1:
                add.s32 %sum_2, %sum, %a;
                add.s32 %i, %i, 1;
                setp.lt.s32 %p1, %i, %n;
                @!%p1 bra $bb2;
                mov.b32 %sum, %sum_2;
                mov.b32 %r1, %a;
                mov.b32 %a, %b;
                mov.b32 %b, %r1;
                bra $bb1;
            $bb2:
                st.param.u32 [$result], %sum;
                ret;
            }
        "#]],
    );
}

#[test]
fn a_shared_address_is_generic_only_where_it_escapes() {
    check(
        ".shared $tile size 128 align 4
        .kernel k(s64 %offset, ptr %out) {
        bb0:
            %1 = add.ptr $tile, %offset
            st.shared.f32 [%1], 0.5
            bar.sync
            %tid = add.ptr $tile, 8
            %2 = ld.shared.f32 [%tid]
            %r1 = shfl.sync.down.f32 %2, 1, 16, -1
            %3 = add.ptr %out, 8
            st.global.f32 [%3], %r1
            st.global.ptr [%out], $tile
            ret
        }",
        expect![[r#"
            .shared .align 4 .b8 tile[128];

            .visible .entry k(
                .param .s64 param$offset,
                .param .u64 param$out)
            {
                .reg .b64 %rd<4>;
                .reg .f32 %f<2>;
                .reg .b64 %offset, %out;
                .reg .f32 %r1_2;

                ld.param.s64 %offset, [param$offset];
                ld.param.u64 %out, [param$out];
                cvta.to.global.u64 %out, %out;
                mov.u64 %rd1, tile;
                add.s64 %rd2, %rd1, %offset;
                st.shared.f32 [%rd2], 0f3F000000;  // 0.5
                bar.sync 0;
                ld.shared.f32 %f1, [tile+8];
                shfl.sync.down.b32 %r1_2, %f1, 1, 0x101f, 0xffffffff;
                st.global.f32 [%out+8], %r1_2;
                cvta.shared.u64 %rd3, tile;
                st.global.u64 [%out], %rd3;
                ret;
            }
        "#]],
    );
}

#[test]
fn printf_packs_its_arguments() {
    check(
        r#".global $next size 8 align 8 = {03} reloc 0 $str
        .const $str size 7 align 1 = "%d %f\n\00"
        .kernel "ns::say<int>"(s8 %c) {
        bb0:
            %1 = printf [$str], %c, f64 1.5
            ret
        }"#,
        expect![[r#"
            .extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 arguments);

            // "%d %f\n"
            .visible .const .align 1 .b8 str[7] = {37, 100, 32, 37, 102, 10, 0};
            .visible .global .align 8 .u64 next[1] = {generic(str)+3};

            // ns::say<int>
            .visible .entry ns_say_int(
                .param .s8 param$c)
            {
                .reg .b32 %r<2>;
                .reg .b64 %rd<3>;
                .reg .b32 %c;
                .local .align 8 .b8 $printf[16];

                ld.param.s8 %c, [param$c];
                st.local.u32 [$printf], %c;
                st.local.f64 [$printf+8], 0d3FF8000000000000;  // 1.5
                cvta.const.u64 %rd1, str;
                cvta.local.u64 %rd2, $printf;
                call (%r1), vprintf, (%rd1, %rd2);
                ret;
            }
        "#]],
    );
}

#[test]
fn what_has_no_ptx_is_refused_at_its_line() {
    let refusal = |line: &str, cuda_arch| {
        let text = format!(".version 1\n.kernel k() {{\nbb0:\n{line}\nret\n}}");
        let error = nvptx::print(&module(&text), cuda_arch).unwrap_err();
        assert_eq!((error.code, error.span.line), ("unsupported", 4));
        error.message
    };
    assert!(refusal("%1 = grid.counter", 800).contains("grid.sync()"));
    assert!(refusal("launch.wait", 800).contains("cudaDeviceSynchronize"));
    assert!(refusal("%1 = shfl.sync.up.i32 1, 1, 32, -1", 200).contains("shuffles"));
    assert!(refusal("%1 = atom.add.f64 [null], 1.0", 350).contains("atomicAdd"));
}

/// Clashing names, a packed pointer, a struct parameter that escapes, recursion, and a child defined later.
const AWKWARD: &str = r#".version 1
.global $WARP_SZ size 9 align 1 = {01fcffff ffffffff ff} reloc 1 $"malloc"
.const $malloc size 6 align 1 = "child\00"
.kernel parent(struct size 40 align 8 %config, pred %p) {
bb0:
    %r1 = malloc 8
    launch $malloc, %config, %r1
    %tid = call "f<é>", %p
    ret
}
.func "f<é>"(pred %p) returns pred {
bb0:
    %1 = call "f<è>", true
    ret %1
}
.func "f<è>"(pred %p) returns pred {
bb0:
    %1 = call "f<é>", %p
    ret false
}
.kernel child(u8 %n) {
bb0:
    ret
}"#;

#[test]
fn ptxas_accepts_every_instruction() {
    let ptxas = std::env::var_os("PTXAS").unwrap_or("ptxas".into());
    if Command::new(&ptxas).arg("--version").output().is_err() {
        assert!(std::env::var_os("PTXAS").is_none(), "PTXAS names no program");
        // The test harness would swallow `eprintln!`.
        return writeln!(std::io::stderr(), "skipped: no `ptxas` on PATH, and PTXAS is not set").unwrap();
    }
    let assemble = |name: &str, ptx: String, arch: &str| {
        let path = format!("{}/{name}.ptx", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, ptx).unwrap();
        let output =
            Command::new(&ptxas).args(["-c", arch, &path, "-o", &format!("{path}.o")]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    for (cuda_arch, arch) in [(200, "-arch=sm_60"), (350, "-arch=sm_60"), (800, "-arch=sm_80")] {
        let has_ptx = |&op: &Op| nvptx::print(&module_using(&[op]), cuda_arch).is_ok();
        let (ops, refused): (Vec<_>, Vec<_>) = every_op().into_iter().partition(has_ptx);
        assert!(cuda_arch < 800 || refused.len() == 2, "{refused:?}");
        assemble(&format!("ops{cuda_arch}"), nvptx::print(&module_using(&ops), cuda_arch).unwrap(), arch);
    }
    assemble("awkward", nvptx::print(&module(AWKWARD), 800).unwrap(), "-arch=sm_80");
    assemble(
        "everything",
        nvptx::print(&module(include_str!("everything.simt")), 800).unwrap(),
        "-arch=sm_80",
    );
}

/// A function for each op, which gives it registers, then constants, then `undef`.
fn module_using(ops: &[Op]) -> Module {
    let mut module = module(".version 1\n.global $g size 64 align 16\n.func f() {\nbb0:\nret\n}");
    let loc = module.functions[FuncId(0)].loc;
    for (index, &op) in ops.iter().enumerate() {
        let mut func = Function::new(format!("{op} {index}"), loc);
        // Only a kernel has a `param` space.
        func.is_kernel = op.to_string().contains("param");
        let types = op.signature().unwrap().args;
        for &ty in &types {
            let (value, kind) = (func.add_value(ty), ParamKind::Scalar(ty.scalar()));
            func.params.push(Param { value, kind, is_restrict: false, align: None });
        }
        let registers: Vec<_> = func.params.iter().map(|param| Operand::Value(param.value)).collect();
        let constant = |&ty: &Type| {
            if ty == Type::Ptr { Operand::Global(GlobalId(0)) } else { Operand::constant(ty, 17) }
        };
        let negative = types.iter().map(|&ty| Operand::constant(ty, -300_i64 as u64)).collect();
        let undefined = types.iter().map(|&ty| Operand::Undef(ty)).collect();
        let mut build = Builder::new(&mut func, Function::ENTRY, loc);
        for args in [registers, types.iter().map(constant).collect(), negative, undefined] {
            build.emit(op, &args);
        }
        module.functions.push(func);
    }
    assert_eq!(verify(&module), []);
    module
}

fn every_op() -> Vec<Op> {
    let mut ops = vec![Op::PtrAdd, Op::Barrier, Op::SyncWarp, Op::ActiveMask, Op::Printf, Op::AssertFail];
    ops.extend([Op::Trap, Op::Clock, Op::Special(Special::LaneId), Op::Special(Special::WarpSize)]);
    for special in [Special::ThreadIdx, Special::BlockDim, Special::BlockIdx, Special::GridDim] {
        ops.extend(Axis::iter().map(special).map(Op::Special));
    }
    ops.extend(FenceScope::iter().map(Op::Fence).chain(Reduction::iter().map(Op::BarrierReduce)));
    ops.extend(VoteMode::iter().map(Op::Vote).chain(Service::iter().map(Op::Service)));
    for ty in Type::iter() {
        ops.extend(Type::iter().map(|from| Op::Bitcast { to: ty, from }).chain([Op::Select(ty)]));
        ops.extend(ShuffleMode::iter().map(|mode| Op::Shuffle(mode, ty)));
    }
    for s in Scalar::iter() {
        ops.extend(UnaryOp::iter().map(|op| Op::Unary(op, s)).chain([Op::Fma(s)]));
        ops.extend(BinaryOp::iter().map(|op| Op::Binary(op, s)));
        ops.extend(Comparison::iter().map(|how| Op::Compare(how, s)));
        ops.extend(Scalar::iter().map(|from| Op::Convert { to: s, from }));
    }
    ops.extend(Space::iter().flat_map(memory_ops));
    ops.retain(|op| op.exists());
    ops
}

fn memory_ops(space: Space) -> Vec<Op> {
    let mut ops = Vec::new();
    for scalar in Scalar::iter() {
        ops.extend(AtomicOp::iter().map(|op| Op::Atomic(op, space, scalar)));
        for (count, volatile) in [1, 2, 4].into_iter().flat_map(|count| [(count, false), (count, true)]) {
            let access = Access { space, scalar, count, volatile };
            ops.extend([Op::Load(access), Op::Store(access)]);
        }
    }
    for align in [1, 16] {
        ops.extend(Space::iter().map(|from| Op::Copy { to: space, from, align }));
        ops.push(Op::Fill { to: space, align });
    }
    ops
}
