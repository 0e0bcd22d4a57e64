//! Small modules for faults that have been found.

use minicuda_compiler::{ir, passes};
use minicuda_vgpu::{Device, Engine, LaunchConfig, LaunchError, Options, Profile};

#[test]
fn exponentially_many_ways_into_recursion_are_declined() {
    let calls = each(40, |i| format!(".func f{i}() {{; bb0:; call f{0}; call f{0}; ret; }}", i + 1));
    assert_declined(&format!("{calls}; .func f40() {{; bb0:; call f40; ret; }}"), "call f0", "too large");
}

#[test]
fn a_long_way_into_recursion_is_declined() {
    let calls = each(300, |i| format!(".func f{i}() {{; bb0:; call f{}; ret; }}", i + 1));
    assert_declined(&format!("{calls}; .func f300() {{; bb0:; call f300; ret; }}"), "call f0", "too large");
}

#[test]
fn vast_vector_code_is_declined() {
    // Volatile code runs a whole warp at once, which takes at least two vectors.
    let calls = each(8, |i| format!(".func f{i}() {{; bb0:; call f{0}; call f{0}; ret; }}", i + 1));
    let stores = each(800, |_| "st.volatile.global.u8 [null], 1".into());
    assert_declined(
        &format!("{calls}; .func f8() {{; bb0:; {stores}; ret; }}"),
        "call f0",
        "too long to compile",
    );
}

#[test]
fn vector_code_with_a_vast_number_of_blocks_is_declined() {
    // Each access is checked for several spaces, and has slow paths.
    let stores = each(1200, |i| format!("%p{i} = ld.volatile.ptr [%q]; st.u8 [%p{i}], 1"));
    let body = format!("%t = mov.u32 %tid.x; %w = cvt.u64.u32 %t; %q = add.ptr $g, %w; {stores}");
    assert_declined(".global $g size 8 align 8", &body, "too long to compile");
}

#[test]
fn alignments_cannot_make_shared_memory_vast() {
    let variables = each(100, |i| format!(".shared $s{i} size 1 align 65536"));
    let module = module(&variables, &each(100, |i| format!("st.u8 [$s{i}], 1")));
    let error = device(Engine::Interp).load(module).err().expect("it needs 6 MiB");
    assert_eq!(error.code, "too-much-memory");
}

#[test]
fn inlining_keeps_a_frame_within_a_thread() {
    let callee = ".global $g size 8 align 8; .func f() {; .local &a size 100000 align 4; bb0:; st.ptr [$g], &a; ret; }";
    let mut module = module(callee, &each(6, |_| "call f".into()));
    passes::run(&mut module, &passes::Options::default());
    launch(Engine::Interp, module).unwrap();
}

fn each(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join(";")
}

fn module(declarations: &str, body: &str) -> ir::Module {
    let text = format!(".version 1; {declarations}; .kernel k() {{; bb0:; {body}; ret; }}");
    let parsed = ir::parse("test.simt", &text.replace(';', "\n"));
    parsed.module.unwrap_or_else(|| panic!("{:#?}", parsed.diagnostics))
}

fn device(engine: Engine) -> Device {
    Device::new(Profile::default(), Options { engine, threads: 1, no_fallback: true, ..Options::default() })
        .unwrap()
}

fn launch(engine: Engine, module: ir::Module) -> Result<(), LaunchError> {
    let (kernel, mut device) = (module.kernels().next().unwrap().0, device(engine));
    let program = device.load(module).unwrap();
    device.launch(&program, kernel, &LaunchConfig::new(1, 32), &[])
}

fn assert_declined(declarations: &str, body: &str, reason: &str) {
    for engine in Engine::supported().into_iter().filter(|&engine| engine != Engine::Interp) {
        let error = launch(engine, module(declarations, body)).unwrap_err();
        assert!(matches!(error, LaunchError::Declined(_)) && error.to_string().contains(reason), "{error}");
    }
}
