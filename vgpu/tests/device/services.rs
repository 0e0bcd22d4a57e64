//! The heap, child launches, and blocks that wait for later ones.

use minicuda_vgpu::{Engine, FaultKind, LaunchConfig, LaunchError, Limit, Profile};

use crate::{Rig, each};

fn on_every_engine(declarations: &str, body: &str) -> impl Iterator<Item = Rig> {
    let rig = |engine| Rig::with_engine(engine, Profile::default(), 2, declarations, body);
    Engine::supported().into_iter().map(rig)
}

fn fault(result: Result<(), LaunchError>) -> (FaultKind, String) {
    let Err(LaunchError::Fault(fault, diagnostic)) = result else { panic!("{result:?} is no fault") };
    (fault.kind, diagnostic.label.unwrap())
}

#[test]
fn a_full_heap_gives_null_and_freeing_makes_room() {
    let body = "%p = malloc 1000; %got = setp.ne.ptr %p, null; %r = selp.i32 1, 0, %got; st.s32 [%mine], %r
        bar.sync; free %p; ret";
    for mut rig in on_every_engine("", body) {
        assert!(rig.device.set_heap_limit(10 * 1024));
        for _ in 0..2 {
            assert_eq!(rig.run(32).iter().sum::<i32>(), 10);
        }
        assert_eq!(rig.warnings(), ["heap-full"]);
        assert!(!rig.device.set_heap_limit(1 << 20));
    }
}

#[test]
fn freeing_twice_or_what_the_host_allocated_fails_the_launch() {
    for body in ["%p = malloc 8; free %p; free %p; ret", "free %out; ret"] {
        for mut rig in on_every_engine("", body) {
            assert!(matches!(fault(rig.launch(LaunchConfig::new(1, 1))).0, FaultKind::BadFree { .. }));
        }
    }
}

/// `spawn` launches `append`, which adds a digit to the first word, and then launches `again` more like itself.
const CHILDREN: &str = ".const $name size 7 align 1 = \"append\"
    .func spawn(ptr %out, s32 %digit, s32 %again, s32 %threads, s32 %stream) {
    .local &config size 40 align 8; .local &args size 16 align 16; bb0:
    st.v2.s32 [&config], 1, 1; %c8 = add.ptr &config, 8; st.v2.s32 [%c8], 1, %threads
    %c16 = add.ptr &config, 16; st.v2.s32 [%c16], 1, 1; %c24 = add.ptr &config, 24; st.v2.s32 [%c24], 0, 0
    %c32 = add.ptr &config, 32; st.v2.s32 [%c32], %stream, 0
    st.ptr [&args], %out; %a8 = add.ptr &args, 8; st.v2.s32 [%a8], %digit, %again
    launch $name, &config, &args; ret; }
    .kernel append(s32* %out, s32 %digit, s32 %again) {; bb0:
    %old = ld.s32 [%out]; %tens = mul.s32 %old, 10; %new = add.s32 %tens, %digit; st.s32 [%out], %new
    %more = setp.gt.s32 %again, 0; bra %more, bb1, bb2
    bb1:; %left = sub.s32 %again, 1; call spawn, %out, %digit, %left, 1, 0; bra bb2
    bb2:; ret; }";

#[test]
fn children_run_in_order_with_their_descendants_and_the_tail_last() {
    let body =
        "call spawn, %out, 9, 0, 1, 3; call spawn, %out, 1, 2, 1, 0; call spawn, %out, 2, 0, 1, 0; ret";
    for mut rig in on_every_engine(CHILDREN, body) {
        assert_eq!(rig.run(1), [11129]);
    }
}

#[test]
fn a_kernel_that_waits_sees_what_its_children_wrote() {
    let body = "call spawn, %out, 7, 1, 1, 0; launch.wait; %v = ld.s32 [%out]; %n = neg.s32 %v; st.s32 [%out], %n; ret";
    for mut rig in on_every_engine(CHILDREN, body) {
        assert_eq!(rig.run(1), [-77]);
    }
}

#[test]
fn a_fault_names_the_child_that_it_happened_in() {
    for ending in ["ret", "launch.wait; ret"] {
        for mut rig in on_every_engine(CHILDREN, &format!("call spawn, null, 1, 0, 1, 0; {ending}")) {
            let (kind, label) = fault(rig.launch(LaunchConfig::new(1, 1)));
            assert!(matches!(kind, FaultKind::IllegalAddress { address: 0, .. }));
            assert_eq!(label, "in kernel `append`");
        }
    }
}

#[test]
fn a_rejected_child_is_an_error_code_and_a_warning() {
    for (launch, code) in [("%out, 1, 0, 2000, 0", 9), ("&array, 1, 0, 1, 0", 1)] {
        let body = format!(
            "call spawn, {launch}; %e = launch.error true; %again = launch.error true; %r = add.s32 %e, %again
            st.s32 [%mine], %r; ret"
        );
        for mut rig in on_every_engine(CHILDREN, &body) {
            assert_eq!(rig.run(1), [code]);
            assert_eq!(rig.warnings(), ["launch-config"]);
        }
    }
}

/// Each block arrives at `%counter`, waits for all the others, and records how many it then sees.
const MEET: &str = "%blocks = mov.u32 %nctaid.x; %ticket = atom.add.u32 [%counter], 1; bra bb1
    bb1:; %seen = ld.volatile.u32 [%counter]; %early = setp.lt.u32 %seen, %blocks; bra %early, bb1, bb2
    bb2:; %index = cvt.u64.u32 %b; %bytes = mul.u64 %index, 4; %place = add.ptr %out, %bytes
    st.u32 [%place], %seen; ret";

#[test]
fn a_block_may_wait_for_later_ones_that_the_device_could_hold() {
    for threads in [1, 2] {
        let mut rig =
            Rig::on(Profile::default(), threads, "", &format!("%counter = add.ptr %out, 8000; {MEET}"));
        rig.launch(LaunchConfig::new(1000, 1)).unwrap();
        assert_eq!(rig.words(1000), each(1000, |_| 1000));
    }
}

#[test]
fn a_cooperative_launch_has_a_fresh_counter_and_must_fit() {
    let mut rig = Rig::new("", &format!("%counter = grid.counter; {MEET}"));
    let mut launch = |blocks: u32| {
        rig.device.launch_cooperative(
            &rig.program,
            rig.kernel,
            &LaunchConfig::new(blocks, 1),
            &rig.out.to_le_bytes(),
        )
    };
    launch(108 * 32).unwrap();
    launch(5).unwrap();
    assert!(matches!(launch(108 * 32 + 1), Err(LaunchError::Rejected(Limit::ResidentBlocks, _))));
    assert_eq!(rig.words(6), [5, 5, 5, 5, 5, 108 * 32]);
}
