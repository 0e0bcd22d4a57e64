//! Profiles, limits, loading, and observers.

use minicuda_vgpu::{
    Dim3, LaneMask, LaunchConfig, LaunchError, Limit, MemoryAccess, Observer, Profile, Step,
};

use crate::{Rig, each};

#[test]
fn a_bad_profile_says_what_is_wrong() {
    let a100 = include_str!("../../profiles/a100.toml");
    assert_eq!(Profile::from_toml(a100).unwrap().cuda_arch(), 800);
    for (from, to, complaint) in [
        ("format = 2", "", "starts with `format = 2`"),
        ("format = 2", "format = 3\nnew_key = 1", "has format 3"),
        ("warp_size = 32", "warp_size = 48", "must be 32 or 64"),
        ("warp_size = 32", "warp_sise = 32", "unknown field `warp_sise`"),
        ("warp_size = 32", "", "missing field `warp_size`"),
        ("multiprocessors = 108", "multiprocessors = 0", "`multiprocessors` is 0"),
    ] {
        let error = Profile::from_toml(&a100.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
    assert!(Profile::named("a10").unwrap_err().to_string().contains("choose gtx580, k20"));
}

#[test]
fn launches_are_held_to_the_limits() {
    let mut rig = Rig::new(".shared $s size 1024 align 4", "st.s32 [$s], 1; ret");
    let with_shared = |shared_bytes| LaunchConfig { shared_bytes, ..LaunchConfig::new(1, 1) };
    for (config, expected) in [
        (LaunchConfig::new(0, 1), Limit::Shape),
        (LaunchConfig::new(1, Dim3::new(32, 33, 1)), Limit::Shape),
        (LaunchConfig::new(1, Dim3::new(1, 1, 65)), Limit::Shape),
        (LaunchConfig::new(1, Dim3::new(u32::MAX, u32::MAX, u32::MAX)), Limit::Shape),
        (LaunchConfig::new(Dim3::new(1, 65536, 1), 1), Limit::Shape),
        (with_shared(47 * 1024 + 1), Limit::SharedMemory),
        (with_shared(u64::MAX), Limit::SharedMemory),
    ] {
        assert!(
            matches!(rig.launch(config), Err(LaunchError::Rejected(limit, _)) if limit == expected),
            "{config:?}"
        );
    }
    rig.launch(with_shared(47 * 1024)).unwrap();
    assert!(!rig.program.allow_dynamic_shared(rig.kernel, 163 * 1024));
    assert!(rig.program.allow_dynamic_shared(rig.kernel, 162 * 1024));
    rig.launch(with_shared(162 * 1024)).unwrap();
}

#[test]
fn every_thread_of_a_three_dimensional_grid_runs_once() {
    let mut body = "%n0 = add.s32 0, 0;".to_owned();
    let digits = [("ctaid.z", 2), ("ctaid.y", 3), ("ctaid.x", 4), ("tid.z", 3), ("tid.y", 5), ("tid.x", 7)];
    for (index, (register, base)) in digits.into_iter().enumerate() {
        let next = index + 1;
        body += &format!("%d{index} = mov.u32 %{register}; %m{index} = mul.s32 %n{index}, {base};");
        body += &format!("%n{next} = add.s32 %m{index}, %d{index};");
    }
    body += "%at = cvt.u64.u32 %n6; %bytes = mul.u64 %at, 4; %p = add.ptr %out, %bytes; %old = atom.add.s32 [%p], 1; ret";
    let mut rig = Rig::on(Profile::default(), 3, "", &body);
    for _ in 0..200 {
        rig.launch(LaunchConfig::new(Dim3::new(4, 3, 2), Dim3::new(7, 5, 3))).unwrap();
    }
    assert_eq!(rig.words(2521), each(2521, |word| if word < 2520 { 200 } else { 0 }));
}

#[test]
fn variables_are_initialised_relocated_and_laid_out() {
    let declarations = ".const $table size 8 align 4 = {05000000 06000000}
        .global $second size 8 align 8 = {04} reloc 0 $table
        .shared $unused size 40000 align 4; .shared $fixed size 20 align 4; .shared dynamic $extra size 0 align 4";
    let body =
        "%p = ld.ptr [$second]; %v = ld.const.s32 [%p]; st.s32 [$extra], %v; fill.align4 [$fixed], 1, 20
        copy.align4 [%out], [$extra], 4; ret";
    let mut rig = Rig::new(declarations, body);
    assert_eq!(rig.program.static_shared_bytes(rig.kernel), 20);
    rig.launch(LaunchConfig { shared_bytes: 4, ..LaunchConfig::new(1, 1) }).unwrap();
    assert_eq!(rig.words(1), [6]);
}

#[derive(Default)]
struct Log(Vec<String>);

impl Observer for Log {
    fn block_begin(&mut self, block: Dim3) {
        self.0.push(format!("block {block}"));
    }

    fn memory_access(&mut self, step: &Step, access: &MemoryAccess) {
        let (stride, stored) =
            (access.addresses[1] - access.addresses[0], step.read(step.inst().unwrap().args[1], 1));
        self.0.push(format!(
            "{:?} {} {:?} +{stride} {stored}",
            access.kind,
            access.space_of(0),
            access.lanes
        ));
    }

    fn branch(&mut self, step: &Step, taken: LaneMask) {
        self.0.push(format!("branch {taken:?} of {:?}", step.active()));
    }

    fn barrier_released(&mut self) {
        self.0.push("barrier".into());
    }
}

#[test]
fn an_observer_sees_warp_wide_events() {
    let body = "%p = setp.lt.s32 %t, 2; bra %p, bb1, bb2 reconverge bb2; bb1:; st.s32 [%mine], %t; bra bb2; bb2:; bar.sync; ret";
    let (mut rig, mut log) = (Rig::new("", body), Log::default());
    rig.device
        .launch_observed(&rig.program, rig.kernel, &LaunchConfig::new(2, 4), &rig.out.to_le_bytes(), &mut log)
        .unwrap();
    let block = |name| [name, "branch 0x00000003 of 0x0000000f", "Write global 0x00000003 +4 1", "barrier"];
    assert_eq!(log.0, [block("block (0,0,0)"), block("block (1,0,0)")].concat());
}
