//! Barriers, warp collectives, atomics, and threads that wait for each other.

use minicuda_vgpu::{LaunchConfig, Profile};

use crate::{Rig, each, wide_warps};

#[test]
fn a_barrier_ignores_threads_that_exit() {
    let body = "%in = setp.lt.s32 %t, 41; bra %in, bb1, bb2 reconverge bb2
        bb1:; %own = add.ptr $s, %offset; st.shared.s32 [%own], %t; %odd = and.u32 %t, 1; %p = setp.ne.s32 %odd, 0
        %count = bar.red.popc %p; %back = sub.s64 160, %offset; %other = add.ptr $s, %back; %v = ld.s32 [%other]
        %r = add.s32 %v, %count; st.s32 [%mine], %r; bra bb2
        bb2:; ret";
    let mut rig = Rig::new(".shared $s size 384 align 4", body);
    assert_eq!(rig.run(96), each(96, |t| if t < 41 { 40 - t + 20 } else { 0 }));
    assert!(rig.warnings().is_empty());
}

#[test]
fn different_barriers_open_together_with_one_warning() {
    let body = "%p = setp.lt.s32 %t, 5; bra %p, bb1, bb2 reconverge bb3
        bb1:; call wait; bra bb3
        bb2:; st.s32 [$s], 9; call wait; bra bb3
        bb3:; %v = ld.s32 [$s]; st.s32 [%mine], %v; ret";
    let mut rig = Rig::new(".shared $s size 4 align 4; .func wait() {; bb0:; bar.sync; ret; }", body);
    assert_eq!(rig.run(64), [9; 64]);
    rig.launch(LaunchConfig::new(8, 64)).unwrap();
    assert_eq!(rig.warnings(), ["barrier-divergence"]);
}

#[test]
fn a_shuffle_pairs_lanes_in_different_branches() {
    let body = "%p = setp.lt.s32 %t, 16; bra %p, bb1, bb2 reconverge bb3
        bb1:; %x = shfl.sync.bfly.i32 %t, 16, 32, -1; bra bb3
        bb2:; %n = neg.s32 %t; %y = shfl.sync.bfly.i32 %n, 16, 32, -1; bra bb3
        bb3:; %v = phi.i32 [bb1: %x], [bb2: %y]; st.s32 [%mine], %v; ret";
    assert_eq!(Rig::new("", body).run(32), each(32, |t| if t < 16 { -(t + 16) } else { t - 16 }));
}

#[test]
fn a_shuffle_goes_on_without_lanes_that_never_come() {
    let body = "%p = setp.lt.s32 %t, 16; bra %p, bb1, bb2 reconverge bb2
        bb1:; %x = shfl.sync.down.i32 %t, 4, 32, -1; st.s32 [%mine], %x; bra bb2
        bb2:; bar.sync; ret";
    let mut rig = Rig::new("", body);
    assert_eq!(rig.run(32), each(32, |t| if t < 12 { t + 4 } else { 0 }));
    assert!(rig.warnings().is_empty());
}

#[test]
fn each_mask_has_its_own_vote() {
    let body = "%group = and.u32 %t, 48; %mask = shl.u64 0xffff, %group; %third = rem.s32 %t, 3; %p = setp.eq.s32 %third, 0
        %ballot = vote.sync.ballot %p, %mask; %own = shr.u64 %ballot, %group; %v = cvt.u32.u64 %own; st.s32 [%mine], %v; ret";
    let ballot = |t: i32| (0..16).filter(|lane| (t / 16 * 16 + lane) % 3 == 0).map(|lane| 1 << lane).sum();
    assert_eq!(Rig::on(wide_warps(), 1, "", body).run(64), each(64, ballot));
}

#[test]
fn the_lanes_of_an_atomic_go_in_order() {
    let body = "%old = atom.add.s32 [$s], 2; st.s32 [%mine], %old; ret";
    assert_eq!(Rig::new(".shared $s size 4 align 4", body).run(70), each(70, |t| 2 * t));
}

#[test]
fn float_atomics_flush_denormals_in_global_memory_only() {
    let body = "%x = atom.add.f32 [%out], 0f00000001; %y = atom.add.f32 [$s], 0f00000001
        %v = ld.s32 [$s]; %next = add.ptr %out, 4; st.s32 [%next], %v; ret";
    assert_eq!(Rig::new(".shared $s size 4 align 4", body).run(2), [0, 2]);
}

#[test]
fn a_lock_is_passed_within_warps_and_between_blocks() {
    let body = "bra bb1
        bb1:; %old = atom.cas.s32 [$lock], 0, 1; %held = setp.ne.s32 %old, 0; bra %held, bb1, bb2 reconverge bb2
        bb2:; %v = ld.volatile.s32 [%out]; %w = add.s32 %v, 1; st.volatile.s32 [%out], %w; membar.gl
        %was = atom.exch.s32 [$lock], 0; bar.warp.sync -1; %mask = activemask; %all = cvt.u32.u64 %mask
        %next = add.ptr %out, 4; %seen = atom.max.s32 [%next], %all; %also = atom.min.s32 [%next], %all; ret";
    let mut rig = Rig::new(".global $lock size 4 align 4", body);
    rig.launch(LaunchConfig::new(6, 96)).unwrap();
    assert_eq!(rig.words(2), [6 * 96, -1]);
}

#[test]
fn a_warp_can_wait_for_a_later_one() {
    // The second kernel's poll finds a new value every time, so only the time slice stops it.
    let polls = ["%flag = ld.volatile.s32 [$s]", "%n = atom.add.s32 [$s], 2; %flag = and.u32 %n, 1"];
    for (poll, independent_scheduling) in [(polls[0], true), (polls[0], false), (polls[1], true)] {
        let body = format!(
            "%first = setp.eq.s32 %t, 0; bra %first, bb1, bb2 reconverge bb3
            bb1:; {poll}; %clear = setp.eq.s32 %flag, 0; bra %clear, bb1, bb3 reconverge bb3
            bb2:; %last = setp.eq.s32 %t, 63; @%last st.volatile.s32 [$s], 1; bra bb3
            bb3:; st.s32 [%mine], 1; ret"
        );
        let mut profile = Profile::default();
        profile.independent_scheduling = independent_scheduling;
        assert_eq!(Rig::on(profile, 1, ".shared $s size 4 align 4", &body).run(64), [1; 64]);
    }
}

#[test]
fn a_block_can_wait_for_an_earlier_one() {
    let body = "bra bb1
        bb1:; %turn = ld.volatile.s32 [%out]; %early = setp.ne.s32 %turn, %b; bra %early, bb1, bb2 reconverge bb2
        bb2:; %next = add.s32 %b, 1; st.volatile.s32 [%out], %next; ret";
    let mut rig = Rig::on(Profile::default(), 4, "", body);
    rig.launch(LaunchConfig::new(200, 1)).unwrap();
    assert_eq!(rig.words(1), [200]);
}
