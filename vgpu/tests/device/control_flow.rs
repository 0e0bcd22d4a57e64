//! Divergence, phis, guards, calls, and every arithmetic loop.

use minicuda_compiler::ir::{BinaryOp, Comparison, Op, Scalar, Type, UnaryOp, eval};
use minicuda_vgpu::Profile;
use strum::IntoEnumIterator;

use crate::{Rig, each, wide_warps};

/// Fibonacci of `%t % 12`, by a loop whose phis swap. The loop's branch ends with `annotation`.
fn fibonacci(annotation: &str) -> String {
    format!(
        "%n = rem.s32 %t, 12; bra bb1
        bb1:; %i = phi.i32 [bb0: 0], [bb2: %j]; %y = phi.i32 [bb0: 1], [bb2: %sum]; %x = phi.i32 [bb0: 0], [bb2: %y]
        %more = setp.lt.s32 %i, %n; {annotation}
        bb2:; %sum = add.s32 %x, %y; %j = add.s32 %i, 1; bra bb1
        bb3:; st.s32 [%mine], %x; ret"
    )
}

fn fib(n: i32) -> i32 {
    if n < 2 { n } else { fib(n - 1) + fib(n - 2) }
}

#[test]
fn no_annotation_changes_the_result() {
    let meetings = (0..4).map(|block| format!("bra %more, bb2, bb3 reconverge bb{block}"));
    for branch in meetings.chain(["bra %more, bb2, bb3".into(), "bra.uni %more, bb2, bb3".into()]) {
        for profile in [Profile::default(), wide_warps()] {
            assert_eq!(
                Rig::on(profile, 1, "", &fibonacci(&branch)).run(100),
                each(100, |t| fib(t % 12)),
                "{branch}"
            );
        }
    }
}

#[test]
fn lanes_meet_again_despite_an_early_return() {
    let body = "%low = setp.lt.s32 %t, 8; bra %low, bb1, bb3 reconverge bb3
        bb1:; %leaves = setp.lt.s32 %t, 4; bra %leaves, bb2, bb3 reconverge bb3
        bb2:; st.s32 [%mine], 7; ret
        bb3:; %mask = activemask; %word = cvt.u32.u64 %mask; st.s32 [%mine], %word; ret";
    assert_eq!(Rig::new("", body).run(32), each(32, |t| if t < 4 { 7 } else { !0xf }));
}

#[test]
fn lanes_that_fail_a_guard_touch_nothing_and_read_zero() {
    let body =
        "st.s32 [%mine], 5; %odd = and.u32 %t, 1; %p = setp.ne.s32 %odd, 0; %from = selp.ptr %mine, null, %p
        @%p %v = ld.s32 [%from]; %w = add.s32 %v, undef; @!%p st.s32 [%mine], %w; ret";
    assert_eq!(Rig::new("", body).run(40), each(40, |t| t % 2 * 5));
}

#[test]
fn recursion_keeps_registers_and_locals_apart() {
    let callee = ".func fib(s32 %n) returns i32 {; .local &kept size 4 align 4
        bb0:; %small = setp.lt.s32 %n, 2; bra %small, bb1, bb2
        bb1:; ret %n
        bb2:; %a = sub.s32 %n, 1; %x = call fib, %a; st.s32 [&kept], %x; %c = sub.s32 %n, 2; %y = call fib, %c
        %z = ld.local.s32 [&kept]; %sum = add.s32 %y, %z; ret %sum; }";
    let body = "st.s32 [&array], %t; %n = rem.s32 %t, 13; %f = call fib, %n; %u = ld.s32 [&array]
        %r = add.s32 %f, %u; st.s32 [%mine], %r; ret";
    for profile in [Profile::default(), wide_warps()] {
        assert_eq!(Rig::on(profile, 1, callee, body).run(70), each(70, |t| fib(t % 13) + t));
    }
}

#[test]
fn every_arithmetic_instruction_agrees_with_eval() {
    let mut ops: Vec<_> = Type::iter().map(Op::Select).collect();
    for s in Scalar::iter() {
        ops.extend(
            UnaryOp::iter().map(|op| Op::Unary(op, s)).chain(BinaryOp::iter().map(|op| Op::Binary(op, s))),
        );
        ops.extend(Comparison::iter().map(|how| Op::Compare(how, s)).chain([Op::Fma(s)]));
        ops.extend(Scalar::iter().map(|from| Op::Convert { to: s, from }));
    }
    let mut random = fastrand::Rng::with_seed(1);
    ops.into_iter().filter(|op| op.exists()).for_each(|op| check_against_eval(op, &mut random));
}

/// Each thread has four 8-byte cells: three operands and the result.
fn check_against_eval(op: Op, random: &mut fastrand::Rng) {
    let signature = op.signature().unwrap();
    let mut body = "%row = mul.u64 %wide, 32; %cells = add.ptr %out, %row;".to_owned();
    for (index, ty) in signature.args.iter().enumerate() {
        body += &format!(
            "%p{index} = add.ptr %cells, {}; %v{index} = ld.{} [%p{index}];",
            8 * index,
            ty.scalar()
        );
    }
    let args: Vec<_> = (0..signature.args.len()).map(|index| format!("%v{index}")).collect();
    let result = signature.results[0].scalar();
    body += &format!("%r = {op} {}; %to = add.ptr %cells, 24; st.{result} [%to], %r; ret", args.join(", "));

    let mut rig = Rig::new("", &body);
    let edges = [0, 1, 31, 32, 64, u64::MAX, 1 << 31, 1 << 63, 0x7fc0_0000, 0x4020_0000, 2.5f64.to_bits()];
    let mut operand = || if random.bool() { edges[random.usize(..edges.len())] } else { random.u64(..) };
    let cells: Vec<[u64; 4]> = (0..120).map(|_| [operand(), operand(), operand(), 0]).collect();
    let bytes: Vec<u8> = cells.as_flattened().iter().flat_map(|cell| cell.to_le_bytes()).collect();
    rig.device.memory_mut().bytes_mut(rig.out, bytes.len() as u64).unwrap().copy_from_slice(&bytes);
    rig.run(120);
    for (cells, words) in cells.iter().zip(rig.words(120 * 8).chunks(8)) {
        let args: Vec<_> =
            signature.args.iter().zip(cells).map(|(ty, &bits)| ty.scalar().loaded(bits)).collect();
        let (found, expected) =
            (u64::from(words[6] as u32) | (words[7] as u64) << 32, eval::pure(op, &args).unwrap());
        let is_nan = |bits| result.is_float() && eval::compare(Comparison::Ne, result, bits, bits);
        assert!(found == expected || (is_nan(found) && is_nan(expected)), "{op} {args:x?}: {found:x}");
    }
}
