//! What a program can ask and say about a kernel without launching it: attributes and occupancy.

use std::sync::Arc;

use minicuda_compiler::ir::{FuncId, Function, Module, Space};

use super::gpu::{self, Loaded};
use super::{Address, Code, Out, Result, call, put, queue, require, state};
use crate::registry;

/// A kernel whose program is loaded.
pub(super) struct Kernel {
    pub stub: Address,
    pub program: Loaded,
    pub id: FuncId,
    module: Arc<Module>,
}

/// `cudaFuncAttributes`.
#[repr(C)]
struct Attributes {
    sharedSizeBytes: u64,
    constSizeBytes: u64,
    localSizeBytes: u64,
    maxThreadsPerBlock: u32,
    numRegs: u32,
    ptxVersion: u32,
    binaryVersion: u32,
    cacheModeCA: u32,
    maxDynamicSharedSizeBytes: u32,
    preferredShmemCarveout: i32,
}

impl Kernel {
    pub fn at(stub: Address) -> Result<Kernel> {
        let entry = registry::kernel(stub).ok_or(Code::INVALID_DEVICE_FUNCTION)?;
        Ok(Kernel { stub, program: gpu::load(&entry)?, id: entry.id, module: entry.module })
    }

    pub fn function(&self) -> &Function {
        &self.module.functions[self.id]
    }

    pub fn name(&self) -> String {
        self.function().source_name().to_string()
    }

    fn most_threads(&self) -> u32 {
        self.function().max_threads.unwrap_or(u32::MAX).min(gpu::profile().max_threads_per_block)
    }

    /// How many blocks one multiprocessor holds, or 0 if such a block could not be launched.
    fn resident_blocks(&self, threads: u32, dynamic_shared: u64) -> u32 {
        let program = self.program.read();
        if threads > self.most_threads() || dynamic_shared > program.max_dynamic_shared_bytes(self.id) {
            return 0;
        }
        let shared = program.static_shared_bytes(self.id) + dynamic_shared;
        // The count of registers is an estimate, which never stops a launch.
        gpu::profile().resident_blocks(threads, program.registers_per_thread(self.id), shared).max(1)
    }

    fn allow_dynamic_shared(&self, bytes: u64) -> Result {
        let allowed = self.program.read().max_dynamic_shared_bytes(self.id);
        if bytes < allowed {
            // Queued launches were accepted under the old limit.
            queue::wait_for_everything();
        }
        require(
            bytes == allowed || self.program.change(|program| program.allow_dynamic_shared(self.id, bytes)),
        )
    }
}

#[unsafe(no_mangle)]
extern "C" fn cudaFuncGetAttributes(attributes: Out<Attributes>, stub: Address) -> Code {
    call(|| {
        let kernel = Kernel::at(stub)?;
        let carveout = state().context.settings.carveouts.get(&stub).copied();
        let (program, version) = (kernel.program.read(), gpu::profile().cuda_arch() / 10);
        let constants = kernel.module.globals.values().filter(|global| global.space == Space::Const);
        let found = Attributes {
            sharedSizeBytes: program.static_shared_bytes(kernel.id),
            constSizeBytes: constants.map(|global| global.size).sum(),
            localSizeBytes: program.local_bytes(kernel.id),
            maxThreadsPerBlock: kernel.most_threads(),
            numRegs: program.registers_per_thread(kernel.id),
            ptxVersion: version,
            binaryVersion: version,
            cacheModeCA: 0,
            maxDynamicSharedSizeBytes: program.max_dynamic_shared_bytes(kernel.id) as u32,
            preferredShmemCarveout: carveout.unwrap_or(-1),
        };
        put(attributes, found)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaFuncSetAttribute(stub: Address, attribute: i32, value: i32) -> Code {
    const MAX_DYNAMIC_SHARED_MEMORY_SIZE: i32 = 8;
    const PREFERRED_SHARED_MEMORY_CARVEOUT: i32 = 9;
    call(|| {
        let kernel = Kernel::at(stub)?;
        match (attribute, value) {
            (MAX_DYNAMIC_SHARED_MEMORY_SIZE, 0..) => kernel.allow_dynamic_shared(value as u64),
            (PREFERRED_SHARED_MEMORY_CARVEOUT, -1..=100) => {
                state().context.settings.carveouts.insert(stub, value);
                Ok(())
            }
            _ => Err(Code::INVALID_VALUE),
        }
    })
}

/// Only a hint on hardware too, as is the next.
#[unsafe(no_mangle)]
extern "C" fn cudaFuncSetCacheConfig(stub: Address, _preference: i32) -> Code {
    call(|| Kernel::at(stub).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn cudaFuncSetSharedMemConfig(stub: Address, _bank_size: i32) -> Code {
    call(|| Kernel::at(stub).map(drop))
}

/// The search for the best block size is a template in `cuda_runtime.h`, on top of this.
#[unsafe(no_mangle)]
extern "C" fn cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<u32>,
    stub: Address,
    threads: i32,
    shared: u64,
) -> Code {
    call(|| {
        let kernel = Kernel::at(stub)?;
        require(threads > 0)?;
        put(blocks, kernel.resident_blocks(threads as u32, shared))
    })
}

/// The one flag concerns caches, which do not limit occupancy here.
#[unsafe(no_mangle)]
extern "C" fn cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    blocks: Out<u32>,
    stub: Address,
    threads: i32,
    shared: u64,
    _flags: u32,
) -> Code {
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, stub, threads, shared)
}

#[unsafe(no_mangle)]
extern "C" fn cudaOccupancyAvailableDynamicSMemPerBlock(
    bytes: Out<u64>,
    stub: Address,
    blocks: i32,
    threads: i32,
) -> Code {
    call(|| {
        let kernel = Kernel::at(stub)?;
        let fits = |shared| kernel.resident_blocks(threads as u32, shared) >= blocks as u32;
        require(blocks > 0 && threads > 0 && fits(0))?;
        let bits = (0..u32::BITS).rev().map(|bit| 1 << bit);
        put(bytes, bits.fold(0, |most, bit| if fits(most | bit) { most | bit } else { most }))
    })
}
