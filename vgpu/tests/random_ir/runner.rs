//! Takes one module through every level, engine and tool.

use std::panic::{AssertUnwindSafe, catch_unwind};

use minicuda_compiler::ir::{self, Module};
use minicuda_compiler::passes;
use minicuda_vgpu::{
    AllocationKind, CheckOptions, Device, Dim3, Engine, LaunchConfig, Options, Profile, Program, profiler,
    walk,
};

use crate::memory::HOME_BYTES;
use crate::program::Mode;

/// What the kernel `k` takes first. `%host` is the address of the canary.
pub const PARAMS: &str = "u32* %out, u64 %host, s32 %n, struct size 64 align 16 %s";
pub const MAX_THREADS: u32 = 96;
const MAX_BLOCKS: u32 = 3;
/// Where the threads' homes in `%out` end, and their cells start.
pub const HOMES_END: u32 = MAX_BLOCKS * MAX_THREADS * HOME_BYTES;
const OUT_BYTES: u64 = (HOMES_END + MAX_BLOCKS * MAX_THREADS * 8) as u64;
/// Fills host memory that no kernel may read or write.
const CANARY: u32 = 0xc5a7_e19b;
/// Whether each optimises. Only the first keeps `bra.uni` and `reconverge` as they were written.
const LEVELS: [(&str, Option<bool>); 3] =
    [("as written", None), ("-O0", Some(false)), ("optimised", Some(true))];

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub mode: Mode,
    pub config: LaunchConfig,
    pub device: &'static str,
    /// With none, the JIT assumes almost nothing about the launch.
    pub specialised_versions: usize,
    /// The interpreter runs every level, but each other tool only one, since more kernels find more. This picks it.
    pub rotation: usize,
}

#[derive(Debug)]
pub struct Failure {
    pub culprit: String,
    pub detail: String,
}

#[derive(Clone, Copy, Debug)]
enum Tool {
    Engine(Engine),
    Checker,
    Profiler,
    Recorder,
}

/// The output buffer after each launch, or its fault.
type Outcome = Vec<Result<Vec<u8>, String>>;

impl Setup {
    pub fn random(mode: Mode, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(!seed);
        let (x, y) =
            rng.choice([(1, 1), (5, 1), (32, 1), (33, 1), (64, 1), (96, 1), (8, 4), (3, 7)]).unwrap();
        let mut config = LaunchConfig::new(rng.u32(1..=MAX_BLOCKS), Dim3::new(x, y, 1));
        config.shared_bytes = rng.choice([0, 0, 5, 256]).unwrap();
        let device = rng.choice(["a100", "a100", "gtx580", "mi210"]).unwrap();
        Self {
            mode,
            config,
            device,
            specialised_versions: rng.choice([0, 4, 4]).unwrap(),
            rotation: rng.usize(..LEVELS.len()),
        }
    }
}

/// `text` may separate its lines by `;`.
pub fn check(text: &str, setup: Setup) -> Result<(), Failure> {
    let written = parse(&text.replace(';', "\n"))?;
    let mut expected = None;
    for (turn, (level, optimize)) in LEVELS.into_iter().enumerate() {
        let module = guarded(level, || compile(&written, optimize))??;
        // The optimiser may drop a shared variable, which moves the end of the window.
        expected.take_if(|_| setup.mode == Mode::Strays);
        for tool in tools(turn + setup.rotation) {
            let culprit = format!("{tool:?}, {level}");
            let outcome = guarded(&culprit, || run(&module, setup, tool))?;
            let mut launches = expected.get_or_insert_with(|| outcome.clone()).iter().zip(&outcome);
            launches
                .try_for_each(|(expected, found)| match setup.mode {
                    Mode::RaceFree => compare(expected.as_ref()?, found.as_ref()?),
                    Mode::Strays if expected.is_ok() != found.is_ok() => {
                        Err(format!("{:?}, not {:?}", found.as_ref().err(), expected.as_ref().err()))
                    }
                    _ => Ok(()),
                })
                .map_err(|detail| Failure { culprit, detail })?;
        }
    }
    Ok(())
}

fn tools(turn: usize) -> impl Iterator<Item = Tool> {
    let back_ends = Engine::supported().into_iter().filter(|&engine| engine != Engine::Interp);
    let others = back_ends.map(Tool::Engine).chain([Tool::Checker, Tool::Profiler, Tool::Recorder]);
    std::iter::once(Tool::Engine(Engine::Interp))
        .chain(others.skip(turn % LEVELS.len()).step_by(LEVELS.len()))
}

fn parse(text: &str) -> Result<Module, Failure> {
    let parsed = ir::parse("random.simt", text);
    parsed
        .module
        .ok_or_else(|| Failure { culprit: "the text".into(), detail: format!("{:?}", parsed.diagnostics) })
}

/// Also goes through the text, which verifies the result.
fn compile(written: &Module, optimize: Option<bool>) -> Result<Module, Failure> {
    let mut module = written.clone();
    if let Some(optimize) = optimize {
        passes::run(&mut module, &passes::Options { optimize, fmad: false, ..Default::default() });
    }
    parse(&ir::print(&module))
        .map_err(|failure| Failure { culprit: "the printed text".into(), ..failure })?;
    Ok(module)
}

fn guarded<T>(culprit: &str, work: impl FnOnce() -> T) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Failure { culprit: format!("a panic in {culprit}"), detail: message.unwrap_or_default().into() }
    })
}

fn compare(expected: &[u8], found: &[u8]) -> Result<(), String> {
    let Some(at) = expected.iter().zip(found).position(|(a, b)| a != b) else { return Ok(()) };
    let (thread, byte) = (at / HOME_BYTES as usize, at % HOME_BYTES as usize);
    Err(format!("byte {byte} of thread {thread} is {:#x}, not {:#x}", found[at], expected[at]))
}

fn run(module: &Module, setup: Setup, tool: Tool) -> Outcome {
    let mut device = device(setup, tool);
    let program = device.load(module.clone()).unwrap();
    // The second buffer is at the end of device memory, where code that was compiled for the first may not be safe.
    let buffers = [(); 2].map(|()| device.memory_mut().allocate(OUT_BYTES, AllocationKind::Device).unwrap());
    let used = if setup.mode.is_wild() { 2 } else { 1 };
    let outcome =
        buffers[..used].iter().map(|&out| launch(&mut device, &program, &setup.config, out)).collect();
    device.stop_recording();
    device.take_diagnostics();
    for report in device.take_reports() {
        report.metrics();
        report.advice();
    }
    outcome
}

fn launch(
    device: &mut Device,
    program: &Program,
    config: &LaunchConfig,
    out: u64,
) -> Result<Vec<u8>, String> {
    let (kernel, func) = program.module().kernels().find(|(_, func)| func.name == "k").unwrap();
    let canary = vec![CANARY; 1 << 12];
    let host = canary[canary.len() / 2..].as_ptr().expose_provenance() as u64;
    let given = [out, host, 9].into_iter().flat_map(u64::to_le_bytes);
    let arguments: Vec<u8> = given.chain((0..=255).cycle()).take(func.param_offsets().1 as usize).collect();

    let result = device.launch(program, kernel, config, &arguments);
    let (printed, results) =
        (device.take_output(), device.memory_mut().bytes(out, OUT_BYTES).unwrap().to_vec());
    assert!(
        std::hint::black_box(&canary).iter().all(|&word| word == CANARY),
        "the host's memory was written"
    );
    let has_canary = |bytes: &[u8]| bytes.windows(4).any(|word| word == CANARY.to_le_bytes());
    assert!(!has_canary(&results) && !has_canary(&printed), "the host's memory was read");
    result.map(|()| results).map_err(|error| error.to_string())
}

fn device(setup: Setup, tool: Tool) -> Device {
    let engine = if let Tool::Engine(engine) = tool { engine } else { Engine::Interp };
    let options = Options {
        engine,
        threads: 1,
        specialised_versions: setup.specialised_versions,
        ..Options::default()
    };
    let mut device = Device::new(Profile::named(setup.device).unwrap(), options).unwrap();
    // An endless copy runs to the end of device memory, so keep that near.
    device.set_heap_limit(4096);
    device.set_printf_limit(4096);
    match tool {
        Tool::Engine(_) => {}
        Tool::Checker => device.start_checking(CheckOptions::default()),
        Tool::Profiler => {
            let mut options = profiler::Options::default();
            options.draws = true;
            device.start_profiling(options);
        }
        Tool::Recorder => {
            let mut options = walk::Options::default();
            (options.launches, options.steps) = (1, 100);
            device.start_recording(options);
        }
    }
    device
}
