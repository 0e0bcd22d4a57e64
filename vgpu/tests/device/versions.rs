//! How many versions of a kernel the JIT compiles, and what they report.

use minicuda_vgpu::{Dim3, Engine, LaunchConfig, Profile};

use crate::Rig;

fn back_ends() -> impl Iterator<Item = Engine> {
    Engine::supported().into_iter().filter(|&engine| engine != Engine::Interp)
}

#[test]
fn four_specialised_versions_are_followed_by_a_general_one() {
    for engine in back_ends() {
        let mut rig = Rig::with_engine(engine, Profile::default(), 1, "", "st.s32 [%mine], %t; ret");
        for threads in 1..=200 {
            assert_eq!(rig.run(threads), crate::each(threads as i32, |t| t));
        }
        assert_eq!(rig.compiled_versions(), 5);
    }
}

#[test]
fn a_grid_that_keeps_changing_is_soon_not_assumed() {
    for engine in back_ends() {
        let mut rig = Rig::with_engine(engine, Profile::default(), 1, "", "st.s32 [%mine], %t; ret");
        (1..50).for_each(|blocks| rig.launch(LaunchConfig::new(blocks, 64)).unwrap());
        assert_eq!(rig.compiled_versions(), 3);
    }
}

/// Block 5 faults in its first row, and block 2 only in its last, which a sweep comes to later.
#[test]
fn a_sweep_reports_the_lowest_block_that_faults() {
    let body = "%y = mov.u32 %tid.y; %row = mul.u32 %b, 16; %place = add.u32 %row, %y
        %early = setp.eq.u32 %place, 80; %late = setp.eq.u32 %place, 47; %wild = or.pred %early, %late
        %far = selp.i64 1073741824, 0, %wild; %p = add.ptr %mine, %far; st.s32 [%p], 1; ret";
    for engine in Engine::supported() {
        let mut rig = Rig::with_engine(engine, Profile::default(), 1, "", body);
        let message = rig.launch(LaunchConfig::new(8, Dim3::new(16, 16, 1))).unwrap_err().to_string();
        assert!(message.starts_with("thread (0,15,0) of block (2,0,0) "), "{engine}: {message}");
    }
}
