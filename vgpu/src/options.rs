//! How a device runs its kernels. No option changes what a correct program computes.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub engine: Engine,
    /// How many threads run blocks, the caller's included. 0 means one per core, and 1 spawns none.
    pub threads: usize,
    /// Fail a launch that the JIT would hand to the interpreter.
    pub no_fallback: bool,
    /// How many versions of a kernel the JIT may specialise to their launches before it makes a general one.
    pub specialised_versions: usize,
    /// Add notes on how each kernel is run to the device's diagnostics.
    pub verbose: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    Interp,
    Jit(Simd),
}

/// The JIT's back ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Simd {
    Avx512,
    Avx2,
    /// 128-bit vectors on any host, through Cranelift.
    Portable,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            engine: Engine::best(),
            threads: 0,
            no_fallback: false,
            specialised_versions: 4,
            verbose: false,
        }
    }
}

impl Engine {
    /// The engines that this build can run on this host, fastest first.
    pub fn supported() -> Vec<Engine> {
        #[cfg(feature = "jit")]
        let back_ends = [Simd::Avx512, Simd::Avx2, Simd::Portable]
            .into_iter()
            .filter(|&simd| crate::jit::is_on_host(simd));
        #[cfg(not(feature = "jit"))]
        let back_ends = std::iter::empty();
        back_ends.map(Engine::Jit).chain([Engine::Interp]).collect()
    }

    pub fn best() -> Engine {
        Self::supported()[0]
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Engine::Interp => f.write_str("interp"),
            Engine::Jit(simd) => write!(f, "jit ({simd})"),
        }
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Simd::Avx512 => "avx512",
            Simd::Avx2 => "avx2",
            Simd::Portable => "portable",
        })
    }
}
