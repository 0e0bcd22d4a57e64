//! Choosing, describing, waiting for and resetting the device. There is one, and its number is 0.

use minicuda_compiler::ir::Space;
use minicuda_vgpu::AllocationKind;

use super::properties::Properties;
use super::{Address, Code, Out, Result, Runtime, call, put, query};

/// The limits that a program can set, and that constrain nothing here.
pub(super) struct Limits {
    stack: usize,
    heap: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { stack: 1024, heap: 8 << 20 }
    }
}

pub(super) fn check_device(device: i32) -> Result {
    if device == 0 { Ok(()) } else { Err(Code::INVALID_DEVICE) }
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaGetDeviceCount(count: Out<i32>) -> Code {
    query(|_| put(count, 1))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaGetDevice(device: Out<i32>) -> Code {
    query(|_| put(device, 0))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaSetDevice(device: i32) -> Code {
    query(|_| check_device(device))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaChooseDevice(device: Out<i32>, _wanted: Address) -> Code {
    cudaGetDevice(device)
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaGetDeviceProperties(properties: Out<Properties>, device: i32) -> Code {
    query(|runtime| {
        check_device(device)?;
        put(properties, Properties::of(runtime.device.profile()))
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaDeviceGetAttribute(value: Out<u32>, attribute: i32, device: i32) -> Code {
    query(|runtime| {
        check_device(device)?;
        put(value, Properties::of(runtime.device.profile()).attribute(attribute).ok_or(Code::INVALID_VALUE)?)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaDeviceCanAccessPeer(can: Out<i32>, device: i32, peer: i32) -> Code {
    query(|_| check_device(device).and(check_device(peer)).and_then(|()| put(can, 0)))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaRuntimeGetVersion(version: Out<i32>) -> Code {
    let header = minicuda_stdlib::header("common/version.h").expect("it is embedded");
    let number =
        header.text.lines().find_map(|line| line.strip_prefix("#define CUDART_VERSION ")?.parse().ok());
    query(|_| put(version, number.expect("the header defines it")))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaDriverGetVersion(version: Out<i32>) -> Code {
    cudaRuntimeGetVersion(version)
}

const STACK_SIZE: i32 = 0;
const PRINTF_FIFO_SIZE: i32 = 1;
const MALLOC_HEAP_SIZE: i32 = 2;

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaDeviceSetLimit(limit: i32, value: usize) -> Code {
    call(|runtime| {
        match limit {
            STACK_SIZE => runtime.limits.stack = value,
            PRINTF_FIFO_SIZE => runtime.device.set_printf_limit(value),
            MALLOC_HEAP_SIZE => runtime.limits.heap = value,
            _ => return Err(Code::UNSUPPORTED_LIMIT),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaDeviceGetLimit(value: Out<usize>, limit: i32) -> Code {
    call(|runtime| match limit {
        STACK_SIZE => put(value, runtime.limits.stack),
        PRINTF_FIFO_SIZE => put(value, runtime.device.printf_limit()),
        MALLOC_HEAP_SIZE => put(value, runtime.limits.heap),
        _ => Err(Code::UNSUPPORTED_LIMIT),
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaDeviceSynchronize() -> Code {
    call(|runtime| {
        runtime.flush_output();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaThreadSynchronize() -> Code {
    cudaDeviceSynchronize()
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaDeviceReset() -> Code {
    call(|runtime| {
        runtime.flush_output();
        runtime.streams.clear();
        runtime.events.clear();
        runtime.free_everything();
        runtime.reset_variables()
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaThreadExit() -> Code {
    cudaDeviceReset()
}

impl Runtime {
    fn free_everything(&mut self) {
        let memory = self.device.memory_mut();
        let buffers =
            memory.allocations().filter(|found| !matches!(found.kind, AllocationKind::Variable { .. }));
        for address in buffers.map(|buffer| buffer.address).collect::<Vec<_>>() {
            memory.free(address).expect("it is the start of a live buffer");
        }
    }

    /// Variables stay where they are, since host code holds references to the managed ones.
    fn reset_variables(&mut self) -> Result {
        for program in self.programs.values() {
            let address_of = |global| program.address_of(global).ok_or(Code::INVALID_SYMBOL);
            for (id, global) in
                program.module().globals.iter().filter(|(_, global)| global.space != Space::Shared)
            {
                let bytes = self.device.memory_mut().bytes_mut(address_of(id)?, global.size);
                let bytes = bytes.expect("each variable has an allocation of its size");
                bytes.fill(0);
                bytes[..global.init.len()].copy_from_slice(&global.init);
                for relocation in &global.relocations {
                    let Some(pointer) = bytes[relocation.offset as usize..].first_chunk_mut() else {
                        continue;
                    };
                    *pointer = u64::from_le_bytes(*pointer)
                        .wrapping_add(address_of(relocation.target)?)
                        .to_le_bytes();
                }
            }
        }
        Ok(())
    }
}

// The rest are only hints on hardware too.

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaSetDeviceFlags(_flags: u32) -> Code {
    call(|_| Ok(()))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaDeviceSetCacheConfig(_preference: i32) -> Code {
    call(|_| Ok(()))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaDeviceSetSharedMemConfig(_bank_size: i32) -> Code {
    call(|_| Ok(()))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaDeviceGetSharedMemConfig(bank_size: Out<i32>) -> Code {
    const FOUR_BYTES: i32 = 1;
    call(|_| put(bank_size, FOUR_BYTES))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaProfilerStart() -> Code {
    call(|_| Ok(()))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaProfilerStop() -> Code {
    call(|_| Ok(()))
}
