//! Kernels that fail, and what is said about them.

use minicuda_vgpu::{Dim3, LaunchConfig, LaunchError, Profile};

use crate::Rig;

const DECLARATIONS: &str = ".shared $s size 64 align 4; .const $text size 6 align 1 = \"i < n\"
    .func forever() {; bb0:; call forever; ret; }";

#[test]
fn each_fault_is_put_in_words() {
    let on_the_host = 0u32;
    let host_store = format!("st.s32 [{:#x}], 1", &raw const on_the_host as u64);
    for (statement, deed) in [
        ("%v = ld.s32 [null]", "reads through a null pointer"),
        (&host_store, "writes through a host pointer"),
        ("%v = ld.s32 [0x123400000000000]", "reads through a wild pointer"),
        (
            "%p = add.ptr %out, 1016384; %v = atom.add.s32 [%p], 1",
            "atomically updates outside device memory, 1000000 bytes past the end of the nearest allocation, `out` (16384 bytes)",
        ),
        ("%p = add.ptr %out, 4; %x, %y = ld.v2.s32 [%p]", "which is not a multiple of 8"),
        (
            "%p = add.ptr $s, 4096; st.shared.s32 [%p], 1",
            "writes outside the block's 64 bytes of shared memory",
        ),
        ("%p = add.ptr &array, 16; %v = ld.s32 [%p]", "reads outside its local variables"),
        ("%p = add.ptr &array, -4; %v = ld.local.s32 [%p]", "reads outside its local variables"),
        ("%v = atom.add.s32 [&array], 1", "atomically updates local memory"),
        ("%v = ld.global.s32 [$s]", "reads shared memory"),
        ("%v = ld.shared.s32 [%out]", "reads global memory, which this operation cannot do"),
        ("copy.align1 [%out], [&array], 17", "reads outside its local variables"),
        ("fill.align1 [%out], 0, -1", "writes outside device memory"),
        ("%n = printf [0x10]", "reads through a null pointer"),
        ("assertfail [$text]", "fails the assertion `i < n`"),
        ("trap", "executes a trap"),
        ("call forever", "overflows its stack"),
    ] {
        let body = format!(
            "%late = setp.ge.s32 %t, 35; bra %late, bb1, bb3; bb1:; %first = setp.eq.s32 %b, 0; bra %first, bb3, bb2
            bb2:; {statement}; ret; bb3:; ret"
        );
        let message =
            Rig::new(DECLARATIONS, &body).launch(LaunchConfig::new(50, 64)).unwrap_err().to_string();
        assert!(
            message.starts_with("thread (35,0,0) of block (1,0,0) ") && message.contains(deed),
            "{message}"
        );
    }
}

#[test]
fn the_lowest_block_is_blamed_and_waiting_blocks_give_up() {
    // Block 0 waits for ever, block 1 is slow to fault, and the others fault at once or never end.
    let body = "%zero = setp.eq.s32 %b, 0; bra %zero, bb1, bb2
        bb1:; %v = ld.volatile.s32 [%out]; bra bb1
        bb2:; %i = phi.i32 [bb0: %b], [bb2: %j]; %j = add.s32 %i, %b; %more = setp.lt.s32 %j, 50000; bra %more, bb2, bb3
        bb3:; %spins = setp.eq.s32 %b, 2; bra %spins, bb4, bb5
        bb4:; bra bb4
        bb5:; trap; ret";
    let result = Rig::on(Profile::default(), 4, "", body).launch(LaunchConfig::new(4, 1));
    assert!(matches!(result, Err(LaunchError::Fault(fault, _)) if fault.block == Dim3::new(1, 0, 0)));
}

#[test]
fn small_overruns_are_forgiven() {
    let body = "%p = add.ptr $s, 0xfffffffc; %x = ld.s32 [%p]; %q = add.ptr $s, 128; st.shared.s32 [%q], 1
        %end = add.ptr %out, 16384; %y = ld.f32 [%end]; st.s32 [%end], 1; ret";
    let mut rig = Rig::new(DECLARATIONS, body);
    rig.run(1);
    assert_eq!(rig.warnings(), ["out-of-bounds"]);
    rig.run(1);
    assert!(rig.warnings().is_empty());
}
