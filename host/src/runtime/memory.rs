//! Allocating and freeing device, managed and pinned memory.

use minicuda_vgpu::AllocationKind;

use super::device::check_device;
use super::stream::Handle;
use super::{Address, Code, Out, Result, Runtime, call, put, warn};

const PITCH_ALIGNMENT: u64 = 512;
const CPU_DEVICE_ID: i32 = -1;

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMalloc(pointer: Out<Address>, size: u64) -> Code {
    call(|runtime| runtime.allocate(pointer, size, AllocationKind::Device))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMallocPitch(
    pointer: Out<Address>,
    pitch: Out<u64>,
    width: u64,
    height: u64,
) -> Code {
    call(|runtime| {
        let row = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Code::MEMORY_ALLOCATION)?;
        put(pitch, row)?;
        runtime.allocate(pointer, row.saturating_mul(height), AllocationKind::Device)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMallocManaged(pointer: Out<Address>, size: u64, flags: u32) -> Code {
    const ATTACH_GLOBAL: u32 = 1;
    const ATTACH_HOST: u32 = 2;
    call(|runtime| match flags {
        ATTACH_GLOBAL | ATTACH_HOST => runtime.allocate(pointer, size, AllocationKind::Managed),
        _ => Err(Code::INVALID_VALUE),
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMallocHost(pointer: Out<Address>, size: u64) -> Code {
    cudaHostAlloc(pointer, size, 0)
}

/// All pinned memory is portable and mapped, as it is on any GPU with unified addressing.
#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaHostAlloc(pointer: Out<Address>, size: u64, _flags: u32) -> Code {
    call(|runtime| runtime.allocate(pointer, size, AllocationKind::Pinned))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaHostGetDevicePointer(device: Out<Address>, host: Address, _flags: u32) -> Code {
    call(|runtime| match runtime.kind_at(host) {
        Some(AllocationKind::Pinned) => put(device, host),
        _ => Err(Code::INVALID_VALUE),
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaFree(pointer: Address) -> Code {
    call(|runtime| runtime.free("cudaFree", pointer, false))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaFreeHost(pointer: Address) -> Code {
    call(|runtime| runtime.free("cudaFreeHost", pointer, true))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemGetInfo(free: Out<u64>, total: Out<u64>) -> Code {
    call(|runtime| {
        put(free, runtime.device.memory().available())?;
        put(total, runtime.device.profile().global_memory)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemPrefetchAsync(
    pointer: Address,
    _count: u64,
    device: i32,
    stream: Handle,
) -> Code {
    call(|runtime| runtime.check_stream(stream).and_then(|()| runtime.check_hint(pointer, device)))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemAdvise(pointer: Address, _count: u64, _advice: i32, device: i32) -> Code {
    call(|runtime| runtime.check_hint(pointer, device))
}

impl Runtime {
    fn allocate(&mut self, pointer: Out<Address>, size: u64, kind: AllocationKind) -> Result {
        let pointer = pointer.ok_or(Code::INVALID_VALUE)?.write(0);
        if size > 0 {
            *pointer = self.device.memory_mut().allocate(size, kind).map_err(|error| {
                let help = "check the size for overflow; device memory is limited by this machine's own";
                warn(Code::MEMORY_ALLOCATION, "out-of-memory", error.to_string(), help)
            })?;
        }
        Ok(())
    }

    fn free(&mut self, function: &str, pointer: Address, frees_pinned: bool) -> Result {
        // Freeing waits for the device.
        self.flush_output();
        if pointer == 0 {
            return Ok(());
        }
        let problem = match self.kind_at(pointer) {
            Some(kind) if (kind == AllocationKind::Pinned) != frees_pinned => {
                "the memory came from another kind of allocator".into()
            }
            _ => match self.device.memory_mut().free(pointer) {
                Ok(()) => return Ok(()),
                Err(error) => error.to_string(),
            },
        };
        let help = "free each allocation once: `cudaMalloc` with `cudaFree`, `cudaMallocHost` with `cudaFreeHost`, \
                    `malloc` with `free`";
        Err(warn(Code::INVALID_VALUE, "bad-free", format!("`{function}` failed: {problem}"), help))
    }

    /// Managed memory never moves here, so all that is left of a hint is checking it.
    fn check_hint(&self, pointer: Address, device: i32) -> Result {
        if device != CPU_DEVICE_ID {
            check_device(device)?;
        }
        match self.kind_at(pointer) {
            Some(AllocationKind::Managed | AllocationKind::Variable { managed: true }) => Ok(()),
            _ => Err(Code::INVALID_VALUE),
        }
    }

    fn kind_at(&self, pointer: Address) -> Option<AllocationKind> {
        self.device.memory().allocation(pointer).map(|allocation| allocation.kind)
    }
}
