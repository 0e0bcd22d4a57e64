//! The library, as another crate would use it.

use minicuda::{Argument, Compiler, Device, DeviceOptions, Launch, Mode, Module, Result};

const KERNELS: &str = r#"
__device__ int launches;
struct Pair { int first; float second; };
__global__ void count(int *out) { *out = ++launches; printf("launch %d\n", launches); }
__global__ void mix(Pair *out, float2 v, unsigned char tag, bool flag) { *out = {tag + flag, v.x * v.y}; }
__global__ void poke(int *x, long at) { x[at] = 1; }
__global__ void spin(int *x) { while (*x == 0) {} }
__global__ void race(int *x) { *x = threadIdx.x; }
template <int N> __global__ void places(int2 *out) {
    extern __shared__ int row[];
    row[threadIdx.x] = threadIdx.x * N * GAIN;
    out[blockIdx.y * blockDim.x + threadIdx.x] = {row[threadIdx.x], __CUDA_ARCH__};
}"#;

fn module() -> Module {
    Compiler::new().define("GAIN", 10).compile_source("k.cu", KERNELS).unwrap()
}

fn one(kernel: &str) -> Launch {
    Launch::new(kernel, 1, 1)
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, code: &str, words: &str) {
    let error = result.err().expect("it fails");
    assert!(error.diagnostics()[0].code == code && error.to_string().contains(words), "{error}");
}

#[test]
fn variables_last_from_launch_to_launch_in_every_mode() -> Result<()> {
    let modes = [Mode::Run, Mode::Check, Mode::Profile].map(|mode| DeviceOptions::new().mode(mode));
    for options in modes.into_iter().chain([DeviceOptions::new().interpret(true).threads(1)]) {
        let (module, mut device) = (module(), Device::with(options)?);
        let out = device.zeros::<i32>(1)?;
        device.launch(&module, &one("count"), &[&out])?;
        assert_eq!(device.launch(&module.clone(), &one("count"), &[&out])?.output, "launch 2\n");
        assert_eq!(device.download(&out)?, [2]);
    }
    Ok(())
}

#[test]
fn templates_vectors_and_shapes() -> Result<()> {
    let mut device = Device::with(DeviceOptions::new().gpu("t4"))?;
    let compiler = Compiler::new().target(&device).define("GAIN", 10).instantiate("places<3>");
    let out = device.zeros::<[i32; 2]>(4)?;
    let launch = Launch::new("places<3>", (1, 2), 2).shared_bytes(8);
    device.launch(&compiler.compile_source("k.cu", KERNELS)?, &launch, &[&out])?;
    assert_eq!(device.download(&out)?, [[0, 750], [30, 750], [0, 750], [30, 750]]);
    Ok(())
}

#[test]
fn arguments_are_checked_against_parameters() -> Result<()> {
    let (module, mut device) = (module(), Device::new()?);
    let (words, floats) = (device.zeros::<u32>(2)?, device.zeros::<f32>(1)?);
    device.launch(&module, &one("mix"), &[&words, &[1.5f32, 4.0], &200, &true])?;
    assert_eq!(device.download(&words)?, [201, 6f32.to_bits()]);

    let foreign = Device::new()?.zeros::<i32>(1)?;
    let mistakes: [(&str, &[&dyn Argument], &str); 7] = [
        ("mix", &[&words, &[1.5f32], &0, &0], "`v` is a struct, so it needs an array of 8 bytes"),
        ("mix", &[&words, &[0f32; 2], &300, &0], "cannot hold 300"),
        ("mix", &[&words, &[0f32; 2], &words, &0], "`tag` needs a number"),
        ("count", &[&floats], "points to `int`, but the buffer holds `float`"),
        ("count", &[&7], "needs a buffer"),
        ("count", &[], "takes 1 argument"),
        ("cuont", &[], "there is no kernel called `cuont`"),
    ];
    mistakes.iter().for_each(|(name, arguments, words)| {
        assert_fails(device.launch(&module, &one(name), arguments), "launch", words)
    });
    assert_fails(device.launch(&module, &one("count"), &[&foreign]), "usage", "another device");
    assert_fails(device.write(&words, &[1]), "bad-copy", "1 elements cannot replace 2");
    Ok(())
}

#[test]
fn failures_are_values_and_leave_the_device_usable() -> Result<()> {
    assert_fails(
        Compiler::new().compile_source("a.cu", "__global__ void k() { y = 1; }"),
        "unknown-name",
        "a.cu:1:23",
    );
    assert_fails(Compiler::new().compile_file("missing.cu"), "unreadable-file", "missing.cu");
    assert_fails(Device::with(DeviceOptions::new().gpu("a1000")), "device", "a100");
    let (module, mut device) = (module(), Device::with(DeviceOptions::new().step_limit(1000))?);
    assert_fails(device.zeros::<f64>(usize::MAX), "out-of-memory", "cannot allocate");
    let (x, empty) = (device.zeros::<i32>(1)?, device.upload::<i32>(&[])?);
    assert_fails(device.launch(&module, &one("poke"), &[&x, &(1i64 << 33)]), "out-of-bounds", "k.cu:6");
    assert_fails(
        device.launch(&module, &Launch::new("count", 1, 4096), &[&x]),
        "launch-config",
        "at most 1024",
    );
    assert_fails(device.launch(&module, &one("spin"), &[&x]), "step-limit", "k.cu:7");
    device.launch(&module, &one("poke"), &[&x, &0])?;
    assert_eq!((device.download(&x)?, device.download(&empty)?), (vec![1], vec![]));
    Ok(())
}

#[test]
fn only_a_checking_device_minds_a_race() -> Result<()> {
    let try_on = |mode| {
        let mut device = Device::with(DeviceOptions::new().mode(mode))?;
        let x = device.zeros::<i32>(1)?;
        device.launch(&module(), &Launch::new("race", 1, 64), &[&x])
    };
    assert_fails(try_on(Mode::Check), "race", "k.cu:8");
    let profile = try_on(Mode::Profile)?.profiles.remove(0);
    assert!(
        profile.metric_by_line("l1tex__t_requests_pipe_lsu_mem_global_op_st.sum").contains(&("k.cu", 8, 2.0))
    );
    let json: serde_json::Value = serde_json::from_str(&profile.to_json()).unwrap();
    assert_eq!(
        (&json["format"], &json["kernel"], profile.metric("no such")),
        (&1.into(), &"race".into(), None)
    );
    Ok(())
}

#[test]
fn dropped_buffers_are_freed() -> Result<()> {
    let mut device = Device::with(DeviceOptions::new().gpu("gtx580"))?;
    // Together they are far more than its memory.
    (0..100).try_for_each(|_| device.zeros::<u8>(256 << 20).map(drop))
}
