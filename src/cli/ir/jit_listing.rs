//! `minicuda ir --emit lanes|asm`: the JIT compiles for one shape of block, so these stages need one.

use clap::Args;
use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{Axis, FuncId, Function, Module, Op, Special};
use minicuda_host::settings::SimdName;
use minicuda_vgpu::{Dim3, Engine, LaunchConfig, Profile, Simd, Stage};

use crate::Error;
use crate::launch::interpreter;

#[derive(Args)]
#[command(next_help_heading = "For lanes and asm")]
pub struct JitListing {
    /// The block to compile for [default: 256, or 16,16 if the kernel reads threadIdx.y]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_shape)]
    block_dim: Option<Dim3>,
    /// The bytes of dynamic shared memory to compile for
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared_bytes: u64,
    /// The back end, which this machine need not have [default: the best that it has]
    #[arg(long, value_enum)]
    simd: Option<SimdName>,
}

impl JitListing {
    pub fn print(&self, module: &Module, profile: &Profile, stage: Stage) -> crate::Result<String> {
        let fail = |error: &Diagnostic| Error::new(vec![error.clone()], module.sources.clone());
        let simd = match (self.simd, Engine::best()) {
            (Some(name), _) => name.into(),
            (None, Engine::Jit(best)) => best,
            (None, Engine::Interp) => Simd::Portable,
        };
        let mut device = interpreter(profile)?;
        let program = device.load(module.clone()).map_err(|error| fail(&error))?;
        let listing = |(kernel, func): (FuncId, &Function)| {
            let block = self.block_dim.unwrap_or_else(|| usual_shape(func));
            let config = LaunchConfig { grid: 1.into(), block, shared_bytes: self.shared_bytes };
            let text = device.jit_listing(&program, kernel, &config, simd, stage);
            Ok(format!(
                "// {}, for blocks of {block}, on {simd}\n{}",
                func.name,
                text.map_err(|error| fail(error.diagnostic()))?
            ))
        };
        Ok(module.kernels().map(listing).collect::<crate::Result<Vec<_>>>()?.join("\n"))
    }
}

fn usual_shape(func: &Function) -> Dim3 {
    let has_rows = func.insts().any(|inst| inst.op == Op::Special(Special::ThreadIdx(Axis::Y)));
    if has_rows { Dim3::new(16, 16, 1) } else { func.max_threads.map_or(256, |most| most.min(256)).into() }
}

fn parse_shape(text: &str) -> Result<Dim3, String> {
    let sizes: Result<Vec<u32>, _> = text.split(',').map(|size| size.trim().parse()).collect();
    match sizes.as_deref() {
        Ok(&[x]) => Ok(Dim3::new(x, 1, 1)),
        Ok(&[x, y]) => Ok(Dim3::new(x, y, 1)),
        Ok(&[x, y, z]) => Ok(Dim3::new(x, y, z)),
        _ => Err("give one to three numbers, such as 256 or 16,16".into()),
    }
}
