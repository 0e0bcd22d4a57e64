//! Compiles a program at both levels, runs it on every engine, and compares the memory that each leaves.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use minicuda_compiler::ir::{self, Module, ParamKind, Scalar, eval};
use minicuda_compiler::passes;
use minicuda_vgpu::{AllocationKind, Device, Engine, LaunchConfig, Options, Profile};

use crate::program::Program;

/// The number of elements in every buffer.
pub const BUFFER_LEN: usize = 8192;

pub struct Failure {
    /// The level, engine or stage that went wrong.
    pub culprit: String,
    pub detail: String,
}

/// A kernel's parameter: the format of its elements, and its bytes.
#[derive(Clone)]
pub struct Argument {
    name: String,
    element: Option<Scalar>,
    pub bytes: Vec<u8>,
}

pub struct Runner {
    interpreter: Device,
    /// For each engine, a device for each of [`VERSIONS`].
    engines: Vec<(Engine, [Device; 4])>,
}

/// The seeds take turns with these limits on specialised versions, so that a kernel's first launch gets one that
/// assumes everything, one that knows only the block's shape, or the general one.
const VERSIONS: [usize; 4] = [4, 1, 4, 0];

impl Runner {
    pub fn new() -> Self {
        let device = |engine, threads, specialised_versions| {
            let options =
                Options { engine, threads, specialised_versions, no_fallback: true, verbose: false };
            Device::new(Profile::default(), options).unwrap()
        };
        let devices = |engine| (engine, VERSIONS.map(|versions| device(engine, 2, versions)));
        let engines = Engine::supported().into_iter().rev().map(devices).collect();
        Self { interpreter: device(Engine::Interp, 1, 0), engines }
    }

    pub fn check(&mut self, program: &Program) -> Result<(), Failure> {
        let source = program.to_string();
        let _watchdog = watchdog(format!("seed {} does not end:\n{source}", program.seed));
        let compiled = |optimize| {
            compile(&source, passes::Options { optimize, fmad: program.fmad, ..Default::default() })
        };
        let plain = blame("compiling at -O0", || compiled(false))?;
        let optimised = blame("optimising", || compiled(true))?;
        blame("printing and parsing", || round_trip(&optimised))?;

        let arguments = arguments(&plain, program.seed, &program.scalars());
        let launch = |device: &mut Device, module| run(device, module, &program.launch, &arguments);
        let expected = blame("interp at -O0", || launch(&mut self.interpreter, &plain))?;
        for (engine, devices) in &mut self.engines {
            let device = &mut devices[program.seed as usize % VERSIONS.len()];
            blame(&engine.to_string(), || compare(&launch(device, &optimised)?, &expected))?;
            // The JIT inlines and tidies unoptimised code itself, which is another path through it.
            if *engine != Engine::Interp && program.seed.is_multiple_of(5) {
                blame(&format!("{engine} at -O0"), || compare(&launch(device, &plain)?, &expected))?;
            }
        }
        Ok(())
    }

    /// Every argument after one run in the interpreter.
    pub fn interpret(
        &mut self,
        module: &Arc<Module>,
        launch: &LaunchConfig,
        arguments: &[Argument],
    ) -> Vec<Argument> {
        run(&mut self.interpreter, module, launch, arguments).unwrap()
    }
}

/// A miscompiled loop may never end. Unless the result is dropped within minutes, this reports it and stops the tests.
fn watchdog(report: String) -> Sender<()> {
    let (alive, watched) = mpsc::channel();
    std::thread::spawn(move || {
        if watched.recv_timeout(Duration::from_secs(120)) == Err(RecvTimeoutError::Timeout) {
            // The test harness would capture `eprintln!`, and never show it.
            std::io::stderr().write_all(report.as_bytes()).unwrap();
            std::process::exit(1);
        }
    });
    alive
}

fn blame<T>(culprit: &str, step: impl FnOnce() -> Result<T, String>) -> Result<T, Failure> {
    let outcome = catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| Err("it panicked".to_owned()));
    outcome.map_err(|detail| Failure { culprit: culprit.to_owned(), detail })
}

pub fn compile(source: &str, passes: passes::Options) -> Result<Arc<Module>, String> {
    let loader = |path: &str| match path {
        "random.cu" => Ok(source.as_bytes().to_vec()),
        _ => Err(std::io::ErrorKind::NotFound.into()),
    };
    let options = minicuda_compiler::Options { passes, ..Default::default() };
    let compilation = minicuda_compiler::compile("random.cu", &options, &loader);
    let errors = compilation.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let module = compilation.module.ok_or_else(|| format!("{:?}", errors.collect::<Vec<_>>()))?;
    match ir::verify(&module).first() {
        Some(problem) => Err(format!("{problem:?}")),
        None => Ok(Arc::new(module)),
    }
}

fn round_trip(module: &Module) -> Result<(), String> {
    let text = ir::print(module);
    let parsed = ir::parse("random.simt", &text);
    let again = ir::print(&parsed.module.ok_or_else(|| format!("{:?}", parsed.diagnostics))?);
    let difference = || format!("{:?}", text.lines().zip(again.lines()).find(|(a, b)| a != b));
    if again == text { Ok(()) } else { Err(difference()) }
}

/// Random contents for each buffer of the module's kernel. Its other parameters take `scalars` in turn.
pub fn arguments(module: &Module, seed: u64, scalars: &[Vec<u8>]) -> Vec<Argument> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut scalars = scalars.iter();
    let (_, kernel) = module.kernels().next().unwrap();
    let argument = |param: &ir::Param| {
        let name = kernel.values[param.value].name.as_deref().unwrap_or_default().to_owned();
        let ParamKind::Buffer { element, .. } = param.kind else {
            return Argument { name, element: None, bytes: scalars.next().unwrap().clone() };
        };
        // Floats that atomics add to start as whole numbers, so that the order of the additions cannot matter.
        let number = |_| if name == "sums" { 0 } else { random_bits(&mut rng, element) };
        let bytes = (0..BUFFER_LEN)
            .map(number)
            .flat_map(|bits| bits.to_le_bytes().into_iter().take(element.size() as usize));
        Argument { element: Some(element), bytes: bytes.collect(), name }
    };
    kernel.params.iter().map(argument).collect()
}

fn random_bits(rng: &mut fastrand::Rng, format: Scalar) -> u64 {
    if format.is_float() {
        let odd = [0.0, -0.0, 1.0, 0.5, -2.5, 1e-40, 3e9, -1e30, f64::INFINITY, f64::NAN];
        let value = if rng.u8(..) < 12 { odd[rng.usize(..odd.len())] } else { (rng.f64() - 0.5) * 40.0 };
        return eval::convert(format, Scalar::F64, value.to_bits());
    }
    match rng.u8(..8) {
        0..3 => rng.i64(-4..12) as u64,
        3 => (1u64 << (format.bits() - 1)).wrapping_sub(rng.u64(..2)),
        _ => rng.u64(..) >> rng.u32(..40),
    }
}

fn run(
    device: &mut Device,
    module: &Arc<Module>,
    launch: &LaunchConfig,
    arguments: &[Argument],
) -> Result<Vec<Argument>, String> {
    let program = device.load(module.clone()).map_err(|error| error.message)?;
    let (id, kernel) = module.kernels().next().unwrap();
    let (offsets, size) = kernel.param_offsets();
    let mut packed = vec![0; size as usize];
    let mut buffers = Vec::new();
    for (argument, offset) in arguments.iter().zip(offsets) {
        let mut bytes = argument.bytes.clone();
        if argument.element.is_some() {
            let address = device.memory_mut().allocate(bytes.len() as u64, AllocationKind::Device).unwrap();
            device.memory_mut().bytes_mut(address, bytes.len() as u64).unwrap().copy_from_slice(&bytes);
            buffers.push((argument, address));
            bytes = address.to_le_bytes().into();
        }
        packed[offset as usize..][..bytes.len()].copy_from_slice(&bytes);
    }
    let outcome = device.launch(&program, id, launch, &packed);
    let collect = |(argument, address): (&Argument, u64)| {
        let bytes = device.memory_mut().bytes(address, argument.bytes.len() as u64).unwrap().to_vec();
        device.memory_mut().free(address).unwrap();
        Argument { name: argument.name.clone(), element: argument.element, bytes }
    };
    let results = buffers.into_iter().map(collect).collect();
    let warning = device.take_diagnostics().pop();
    match outcome.as_ref().err().map(|error| error.diagnostic()).or(warning.as_ref()) {
        Some(problem) => Err(format!("line {}: {}", problem.span.line, problem.message)),
        None => Ok(results),
    }
}

/// Any NaN equals any NaN.
pub fn compare(found: &[Argument], expected: &[Argument]) -> Result<(), String> {
    for (found, expected) in found.iter().zip(expected).filter(|(a, b)| a.bytes != b.bytes) {
        let format = expected.element.unwrap();
        let is_nan = |bits| format.is_float() && eval::compare(ir::Comparison::Ne, format, bits, bits);
        for (index, (a, b)) in elements(found).zip(elements(expected)).enumerate() {
            if a != b && !(is_nan(a) && is_nan(b)) {
                return Err(format!("{}[{index}] is {a:#x}, not {b:#x}", expected.name));
            }
        }
    }
    Ok(())
}

fn elements(buffer: &Argument) -> impl Iterator<Item = u64> {
    let chunks = buffer.bytes.chunks(buffer.element.unwrap().size() as usize);
    chunks.map(|bytes| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
}
