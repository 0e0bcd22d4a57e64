//! cuRAND's host interface: generators that fill arrays on the device or on the host, with the same numbers.

mod distribution;
mod engine;
mod mrg;
mod mtgp;
mod philox;
mod xorwow;

use std::sync::{Arc, Mutex, PoisonError};

use self::distribution::Distribution;
use self::engine::{Engine, Kind};
use super::handles::{Handle, Handles};
use super::matrix::Type::{self, F32, F64, I32};
use super::{Address, Out, c_functions, check_range, open, refuse, warn};
use crate::runtime::{self, Stream};

/// `curandStatus_t`.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Status(i32);

type Result<T = ()> = std::result::Result<T, Status>;

impl Status {
    const NOT_INITIALIZED: Status = Status(101);
    const TYPE_ERROR: Status = Status(103);
    const OUT_OF_RANGE: Status = Status(104);
    const LENGTH_NOT_MULTIPLE: Status = Status(105);
    const LAUNCH_FAILURE: Status = Status(201);
    const PREEXISTING_FAILURE: Status = Status(202);

    fn of(call: impl FnOnce() -> Result) -> Status {
        call().err().unwrap_or(Status(0))
    }

    fn because(self, problem: &str) -> Status {
        warn(format!("this cuRAND call did nothing: {problem}"));
        self
    }
}

#[derive(Clone)]
struct Generator {
    kind: Kind,
    on_host: bool,
    seed: u64,
    offset: u64,
    stream: Stream,
    /// Made on first use. Work that waits in a stream keeps it, so a later change of seed does not reach back.
    engine: Option<Arc<Mutex<Box<dyn Engine>>>>,
}

static GENERATORS: Handles<Generator> = Handles::new();

c_functions! {
    fn curandCreateGenerator[on_host = false], curandCreateGeneratorHost[on_host = true]: (handle: Out<Handle>, kind: i32) {
        let (kind, handle) = (kind_numbered(kind)?, handle.ok_or(Status::NOT_INITIALIZED)?);
        handle.write(GENERATORS.add(Generator { kind, on_host, seed: 0, offset: 0, stream: Stream::default(), engine: None }));
        Ok(())
    }
    fn curandDestroyGenerator: (handle: Handle) {
        GENERATORS.remove(handle).map(drop).ok_or(Status::NOT_INITIALIZED)
    }
    fn curandGetVersion: (version: Out<i32>) {
        version.ok_or(Status::OUT_OF_RANGE)?.write(10_309);
        Ok(())
    }
    fn curandSetStream: (handle: Handle, stream: Stream) {
        with_generator(handle, |generator| generator.stream = stream)
    }
    fn curandSetPseudoRandomGeneratorSeed: (handle: Handle, seed: u64) {
        with_generator(handle, |generator| (generator.seed, generator.engine) = (seed, None))
    }
    fn curandSetGeneratorOffset: (handle: Handle, offset: u64) {
        if !with_generator(handle, |generator| generator.kind.can_skip())? {
            return Err(Status::TYPE_ERROR.because("a Mersenne Twister cannot skip ahead"));
        }
        with_generator(handle, |generator| (generator.offset, generator.engine) = (offset, None))
    }
    // An ordering trades speed for a particular arrangement of the numbers. We have only the default one.
    fn curandSetGeneratorOrdering: (handle: Handle, ordering: i32) {
        if !(100..=104).contains(&ordering) {
            return Err(Status::OUT_OF_RANGE.because("that is not an ordering of pseudorandom numbers"));
        }
        with_generator(handle, |generator| generator.engine = None)
    }
    fn curandGenerateSeeds: (handle: Handle) {
        with_generator(handle, |generator| drop(generator.engine()))
    }
    fn curandGenerate: (handle: Handle, output: Address, len: usize) {
        generate(handle, output, len, I32, Distribution::Bits)
    }
    fn curandGenerateUniform[ty = F32], curandGenerateUniformDouble[ty = F64]: (handle: Handle, output: Address, len: usize) {
        generate(handle, output, len, ty, Distribution::Uniform)
    }
    fn curandGenerateNormal[log = false], curandGenerateLogNormal[log = true]:
    (handle: Handle, output: Address, len: usize, mean: f32, deviation: f32) {
        generate(handle, output, len, F32, Distribution::Normal { mean: mean.into(), deviation: deviation.into(), log })
    }
    fn curandGenerateNormalDouble[log = false], curandGenerateLogNormalDouble[log = true]:
    (handle: Handle, output: Address, len: usize, mean: f64, deviation: f64) {
        generate(handle, output, len, F64, Distribution::Normal { mean, deviation, log })
    }
    fn curandGeneratePoisson: (handle: Handle, output: Address, len: usize, lambda: f64) {
        if !(lambda > 0.0 && lambda <= 400_000.0) {
            return Err(Status::OUT_OF_RANGE.because("`lambda` must be positive, and at most 400,000"));
        }
        generate(handle, output, len, I32, Distribution::poisson(lambda))
    }
}

fn kind_numbered(number: i32) -> Result<Kind> {
    match number {
        100 | 101 => Ok(Kind::Xorwow),
        121 => Ok(Kind::Mrg32k3a),
        141 => Ok(Kind::Mtgp32),
        142 => Ok(Kind::Mt19937),
        161 => Ok(Kind::Philox),
        200..=204 => {
            refuse("cuRAND's quasirandom (Sobol) generators");
            Err(Status::TYPE_ERROR)
        }
        _ => Err(Status::TYPE_ERROR.because("that is not a `curandRngType_t`")),
    }
}

fn with_generator<T>(handle: Handle, action: impl FnOnce(&mut Generator) -> T) -> Result<T> {
    let problem = "its generator was never created, or was destroyed";
    GENERATORS.with(handle, action).ok_or_else(|| Status::NOT_INITIALIZED.because(problem))
}

impl Generator {
    fn engine(&mut self) -> Arc<Mutex<Box<dyn Engine>>> {
        self.engine
            .get_or_insert_with(|| Arc::new(Mutex::new(self.kind.start(self.seed, self.offset))))
            .clone()
    }
}

fn generate(handle: Handle, output: Address, len: usize, ty: Type, distribution: Distribution) -> Result {
    let (engine, Generator { kind, on_host, stream, .. }) =
        with_generator(handle, |it| (it.engine(), it.clone()))?;
    if matches!(distribution, Distribution::Normal { .. }) && len % 2 == 1 && kind.can_skip() {
        return Err(
            Status::LENGTH_NOT_MULTIPLE.because("normal numbers come in pairs, so their count must be even")
        );
    }
    let bytes = (len as u64).saturating_mul(ty.size() as u64);
    let fill = move |output: &mut [u8]| {
        distribution.fill(&mut **engine.lock().unwrap_or_else(PoisonError::into_inner), ty, output)
    };
    if !on_host {
        check_range("output", output, bytes, stream).map_err(|_| Status::LAUNCH_FAILURE)?;
        let work = runtime::submit(stream, move |memory| open(memory, "output", output, bytes).map(&fill));
        return work.map_err(|_| Status::PREEXISTING_FAILURE);
    }
    if len > 0 && (output == 0 || !crate::os::is_mapped(output, bytes)) {
        return Err(Status::OUT_OF_RANGE.because("`output` is not that much host memory"));
    } else if len > 0 {
        // SAFETY: the range is mapped, and is the program's to offer. If it is the device's, the crash is explained.
        fill(unsafe { std::slice::from_raw_parts_mut(output as *mut u8, bytes as usize) });
    }
    Ok(())
}
