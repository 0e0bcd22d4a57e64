//! Choosing, configuring, waiting for and resetting the device. There is one, and its number is 0.

use std::collections::BTreeMap;

use minicuda_vgpu::AllocationKind;

use super::stream::after_waiting;
use super::{Address, Code, Context, Out, Result, call, gpu, put, query, queue, require, state};
use crate::toolkit;

const PRINTF_FIFO_SIZE: i32 = 1;
const MALLOC_HEAP_SIZE: i32 = 2;

/// What a program can set and read back, but which changes nothing here.
pub(super) struct Settings {
    flags: u32,
    cache_preference: i32,
    /// By `cudaLimit`. Stacks and queues of child launches grow as they need to, and caches are not modelled.
    limits: BTreeMap<i32, u64>,
    /// By the kernel's stub.
    pub carveouts: BTreeMap<Address, i32>,
}

impl Default for Settings {
    fn default() -> Self {
        let (stack, sync_depth, pending_launches, l2_fetch, persisting_l2) = (0, 3, 4, 5, 6);
        let limits =
            [(stack, 1024), (sync_depth, 2), (pending_launches, 2048), (l2_fetch, 64), (persisting_l2, 0)];
        Self { flags: 0, cache_preference: 0, limits: limits.into(), carveouts: BTreeMap::new() }
    }
}

pub(super) fn check_device(device: i32) -> Result {
    if device == 0 { Ok(()) } else { Err(Code::INVALID_DEVICE) }
}

/// Waits for all the work of every stream, on behalf of the function named.
pub(super) fn synchronize(function: &str) -> Result {
    state().context.forbid_any_capture(function)?;
    queue::wait_for_everything();
    after_waiting()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetDeviceCount(count: Out<i32>) -> Code {
    query(|| put(count, 1))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetDevice(device: Out<i32>) -> Code {
    query(|| put(device, 0))
}

#[unsafe(no_mangle)]
extern "C" fn cudaSetDevice(device: i32) -> Code {
    query(|| check_device(device))
}

#[unsafe(no_mangle)]
extern "C" fn cudaChooseDevice(device: Out<i32>, _wanted: Address) -> Code {
    cudaGetDevice(device)
}

#[unsafe(no_mangle)]
extern "C" fn cudaRuntimeGetVersion(version: Out<u32>) -> Code {
    let (major, minor) = toolkit::cuda_version();
    query(|| put(version, 1000 * major + 10 * minor))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDriverGetVersion(version: Out<u32>) -> Code {
    cudaRuntimeGetVersion(version)
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceSetLimit(limit: i32, value: u64) -> Code {
    call(|| {
        synchronize("`cudaDeviceSetLimit`")?;
        match limit {
            PRINTF_FIFO_SIZE => gpu::lock().set_printf_limit(value as usize),
            MALLOC_HEAP_SIZE => require(gpu::lock().set_heap_limit(value))?,
            _ => *state().context.settings.limits.get_mut(&limit).ok_or(Code::UNSUPPORTED_LIMIT)? = value,
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceGetLimit(value: Out<u64>, limit: i32) -> Code {
    call(|| match limit {
        PRINTF_FIFO_SIZE => put(value, gpu::lock().printf_limit() as u64),
        MALLOC_HEAP_SIZE => put(value, gpu::lock().heap_limit()),
        _ => put(value, *state().context.settings.limits.get(&limit).ok_or(Code::UNSUPPORTED_LIMIT)?),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceSynchronize() -> Code {
    call(|| synchronize("`cudaDeviceSynchronize`"))
}

/// Variables stay where they are, since host code holds references to the managed ones.
#[unsafe(no_mangle)]
extern "C" fn cudaDeviceReset() -> Code {
    call(|| {
        queue::wait_for_everything();
        after_waiting()?;
        let mut device = gpu::lock();
        device.reset();
        let memory = device.memory_mut();
        let buffers =
            memory.allocations().filter(|found| !matches!(found.kind, AllocationKind::Variable { .. }));
        for address in buffers.map(|buffer| buffer.address).collect::<Vec<_>>() {
            memory.free(address).expect("it is the start of a live buffer");
        }
        let mut state = state();
        state.context = Context::default();
        state.context.buffers.note_variables(memory);
        state.programs.values().for_each(|program| device.reinitialize(&program.read()));
        Ok(())
    })
}

// The names from before CUDA 4.

#[unsafe(no_mangle)]
extern "C" fn cudaThreadSynchronize() -> Code {
    cudaDeviceSynchronize()
}

#[unsafe(no_mangle)]
extern "C" fn cudaThreadExit() -> Code {
    cudaDeviceReset()
}

// A device is not its own peer, and there is no other.

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceCanAccessPeer(can: Out<i32>, device: i32, peer: i32) -> Code {
    query(|| check_device(device).and(check_device(peer)).and_then(|()| put(can, 0)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceEnablePeerAccess(_peer: i32, _flags: u32) -> Code {
    call(|| Err(Code::INVALID_DEVICE))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceDisablePeerAccess(peer: i32) -> Code {
    call(|| check_device(peer).and(Err(Code::PEER_ACCESS_NOT_ENABLED)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceGetP2PAttribute(_value: Out<i32>, _attribute: i32, _from: i32, _to: i32) -> Code {
    query(|| Err(Code::INVALID_DEVICE))
}

// The rest are only hints on hardware too.

#[unsafe(no_mangle)]
extern "C" fn cudaSetDeviceFlags(flags: u32) -> Code {
    call(|| require(flags <= 0xff).map(|()| state().context.settings.flags = flags))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetDeviceFlags(flags: Out<u32>) -> Code {
    const MAP_HOST: u32 = 8;
    call(|| put(flags, state().context.settings.flags | MAP_HOST))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceSetCacheConfig(preference: i32) -> Code {
    call(|| {
        require((0..4).contains(&preference)).map(|()| state().context.settings.cache_preference = preference)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceGetCacheConfig(preference: Out<i32>) -> Code {
    call(|| put(preference, state().context.settings.cache_preference))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceSetSharedMemConfig(_bank_size: i32) -> Code {
    call(|| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceGetSharedMemConfig(bank_size: Out<i32>) -> Code {
    const FOUR_BYTES: i32 = 1;
    call(|| put(bank_size, FOUR_BYTES))
}

#[unsafe(no_mangle)]
extern "C" fn cudaCtxResetPersistingL2Cache() -> Code {
    call(|| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn cudaProfilerStart() -> Code {
    call(|| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn cudaProfilerStop() -> Code {
    call(|| Ok(()))
}
