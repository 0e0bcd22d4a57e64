use minicuda_compiler::ir::{self, Scalar};
use minicuda_vgpu::{Options, Profile};

use super::*;

const KERNELS: &str = "\
.version 1
.kernel saxpy(s32 %n, f32 %a, f32* %x, f32* %y) {
bb0:
    %t = mov.u32 %tid.x
    %b = mov.u32 %ctaid.x
    %d = mov.u32 %ntid.x
    %1 = mul.s32 %b, %d
    %i = add.s32 %1, %t
    %p = setp.lt.s32 %i, %n
    %2 = cvt.s64.s32 %i
    %o = mul.s64 %2, 4
    %px = add.ptr %x, %o
    %py = add.ptr %y, %o
    @%p %3 = ld.global.f32 [%px]
    @%p %4 = ld.global.f32 [%py]
    %5 = fma.f32 %a, %3, %4
    @%p st.global.f32 [%py], %5
    ret
}
.kernel shape(u32[2]* %out, u8 %tag) {
bb0:
    %x = mov.u32 %nctaid.y
    st.global.v2.u32 [%out], %x, %tag
    ret
}
";

/// What is printed, then each diagnostic as `LINE:COLUMN message`.
fn run_file(comments: &str, launches: &[&str], saves: &[&str]) -> String {
    let parsed = ir::parse("test.simt", &format!("{comments}{KERNELS}"));
    let owned = |texts: &[&str]| texts.iter().map(|&text| text.into()).collect();
    let plan = Plan { launches: owned(launches), saves: owned(saves), ..Plan::default() };
    let mut device = Device::new(Profile::default(), Options::default()).unwrap();
    let mut out = Vec::new();
    let report = run(
        parsed.module.unwrap_or_else(|| panic!("{:?}", parsed.diagnostics)),
        &plan,
        &mut device,
        &mut out,
    );
    for Diagnostic { span, message, .. } in report.diagnostics {
        writeln!(out, "{}:{} {message}", span.line, span.column).unwrap();
    }
    String::from_utf8(out).unwrap().trim_end().into()
}

fn launch(text: &str) -> String {
    run_file("", &[text], &[])
}

#[test]
fn changed_buffers_are_printed() {
    assert_eq!(launch("saxpy<<<1, 4>>>(3, 0.5f, [1, -2, 0.2], ones(3));"), "y = [1.5, 0.0, 1.1]");
    assert_eq!(
        launch(
            "saxpy<<<(1000 + 255) / 256, 1 << 8, 4 * sizeof(float), 0>>>(1'000, 2, iota(1000), ones(1000))"
        ),
        "y = [1.0, 3.0, 5.0, 7.0, 9.0, 11.0, ..., 1989.0, 1991.0, 1993.0, 1995.0, 1997.0, 1999.0] (1000 elements)"
    );
    assert_eq!(launch("shape<<<dim3(2, 0x10 >> 1), dim3(1)>>>(iota(2), 'A')"), "out = [(8, 65), (2, 3)]");
    assert_eq!(
        launch("saxpy<<<1, 1>>>(0, 1, nullptr, [])"),
        "1:1 `saxpy` changed no buffer and printed nothing"
    );
}

#[test]
fn comments_run_in_order_and_share_buffers() {
    let comments =
        "// launch: saxpy<<<1, 2>>>(2, 1, iota(2), ones(2))\n  //launch: saxpy<<<1, 2>>>(2, 10, y, x)\n";
    assert_eq!(run_file(comments, &[], &[]), "y = [1.0, 2.0]\ny = [10.0, 21.0]");
    assert_eq!(run_file(comments, &["shape<<<1, 1>>>(zeros(1), 7)"], &[]), "out = [(1, 7)]");
    assert_eq!(
        run_file("\n// launch: saxy<<<1, 1>>>()\n", &[], &[]),
        "2:12 there is no kernel called `saxy`"
    );
    assert!(run_file("", &[], &[]).ends_with("the file has no `main` and no launch"));
}

#[test]
fn random_buffers_differ_but_repeat() {
    let difference = || launch("saxpy<<<1, 2>>>(2, -1, random(2), random(2))");
    assert_eq!(difference(), difference());
    assert!(difference().starts_with("y = [") && difference() != "y = [0.0, 0.0]");
}

#[test]
fn a_fault_is_reported() {
    assert!(launch("saxpy<<<1, 1>>>(1, 1, 0, ones(1))").ends_with("reads through a null pointer"));
}

#[test]
fn storing_zero_past_the_end_is_an_overrun_too() {
    assert!(
        launch("saxpy<<<1, 4>>>(4, 1, ones(3), zeros(3))")
            .ends_with("past the end of `y` (12 bytes) was written")
    );
    assert!(launch("saxpy<<<1, 4>>>(4, 2, ones(3), ones(3))").ends_with("was written"));
    assert_eq!(launch("saxpy<<<1, 4>>>(3, 1, ones(3), zeros(3))"), "y = [1.0, 1.0, 1.0]");
}

#[test]
fn mistakes_are_named() {
    let deep = format!("saxpy<<<{}1", "(".repeat(10_000));
    for (text, expected) in [
        ("", "1:1 expected a kernel's name, found the end of the launch"),
        ("saxpy(1)", "1:1 expected `<<<` after `saxpy`"),
        ("saxpy<<<1, 1>>>(1 2)", "1:19 expected `,` or `)`, found `2`"),
        ("saxpy<<<1, N>>>()", "1:12 expected a number, found `N`"),
        ("saxpy<<<1 / 0, 1>>>()", "1:11 this divides by zero"),
        ("saxpy<<<-1, 1>>>()", "1:9 this is a size, but -1 is negative"),
        ("saxpy<<<dim3(), 1>>>()", "1:9 `dim3` takes one, two or three numbers"),
        (&deep, "1:72 this expression is nested too deeply"),
        ("saxpy<<<1, 1>>>(1)", "1:1 `saxpy` takes 4 arguments, but the launch gives 1"),
        ("saxpy<<<1, 1>>>(1.5, 1, 0, 0)", "1:17 `n` needs `int`, which cannot hold 1.5"),
        ("shape<<<1, 1>>>(0, 256)", "1:20 `tag` needs `unsigned char`, which cannot hold 256"),
        ("shape<<<1, 1>>>(0, ones(1))", "1:20 `tag` has type `unsigned char`, so it needs a number"),
        ("shape<<<1, 1>>>(4, 0)", "1:17 `out` is a pointer, so it needs a buffer, not the number 4"),
        ("shape<<<1, 1>>>(zero(4), 0)", "1:17 there is no kind of buffer called `zero`"),
        ("shape<<<1, 1>>>([1, 2, 3], 0)", "1:17 `out` needs 2 numbers for each element, but gets 3"),
        ("shape<<<1, 1>>>(y, 0)", "1:17 no earlier launch has a buffer called `y`"),
        ("shape<<<1, 1>>>(zeros(1 << 62), 0)", "1:17 cannot allocate"),
        ("shape<<<1, 2048>>>(0, 0)", "1:6 `shape` was not launched: a block has 2048 threads"),
    ] {
        assert!(launch(text).starts_with(expected), "{text}: {}", launch(text));
    }
}

#[test]
fn npy_files_are_converted_and_keep_their_shape() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["in.npy", "out.npy"].map(|name| folder.path().join(name));
    npy::write(
        &mut std::fs::File::create(&input).unwrap(),
        Scalar::S16,
        &[2, 2],
        &[1, 0, 2, 0, 3, 0, 255, 255],
    )
    .unwrap();
    let text = format!("saxpy<<<1, 4>>>(4, 0.5, ones(4), file(\"{}\"))", input.display());
    assert_eq!(run_file("", &[&text], &[&format!("y={}", output.display())]), "y = [1.5, 2.5, 3.5, -0.5]");
    let saved = npyz::NpyFile::new(std::fs::File::open(&output).unwrap()).unwrap();
    assert_eq!(saved.shape(), [2, 2]);
    assert_eq!(saved.into_vec::<f32>().unwrap(), [1.5, 2.5, 3.5, -0.5]);

    assert_eq!(
        run_file("", &[&text], &["z=out.npy"]),
        "0:0 cannot save `z`: no launched kernel has such a buffer"
    );
    let bytes = std::fs::read(&input).unwrap();
    let with_header = |old: &str, new: &str| {
        let at = memchr::memmem::find(&bytes, old.as_bytes()).unwrap();
        std::fs::write(&input, [&bytes[..at], new.as_bytes(), &bytes[at + new.len()..]].concat()).unwrap();
        launch(&text)
    };
    assert_eq!(with_header("<i2", ">i2"), "y = [256.5, 512.5, 768.5, -0.5]");
    assert!(with_header("<i2", "<f2").ends_with("its type '<f2' is not one that a kernel has"));
    assert!(with_header("False", "True ").contains("it is in column (Fortran) order"));
    std::fs::write(&input, &bytes[..bytes.len() - 1]).unwrap();
    assert!(launch(&text).ends_with("it is cut short"));
    std::fs::write(&input, "not an array").unwrap();
    assert!(launch(&text).contains("cannot read"));
}
