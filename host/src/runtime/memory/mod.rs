//! Allocating and freeing memory.

mod buffers;
mod managed;
mod pinned;
mod pool;

use minicuda_vgpu::{AllocationKind, Memory, MemoryError};

pub(super) use self::buffers::{Buffers, Kind, check_range};
pub(super) use self::pool::{Lease, Pools};
use super::copy::{Extent, PitchedPointer};
use super::{
    Address, Code, Out, Result, call, checking, device, given, gpu, put, put_if_wanted, queue, state, warn,
};

const PITCH_ALIGNMENT: u64 = 512;

/// `cudaPointerAttributes`.
#[repr(C)]
struct PointerAttributes {
    memory_type: i32,
    device: i32,
    device_pointer: Address,
    host_pointer: Address,
    /// Before CUDA 11, managed memory was device memory with this flag.
    old_memory_type: i32,
    is_managed: i32,
}

#[unsafe(no_mangle)]
extern "C" fn cudaMalloc(pointer: Out<Address>, size: u64) -> Code {
    call(|| allocate_into(pointer, size, Kind::Device).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMallocPitch(pointer: Out<Address>, pitch: Out<u64>, width: u64, height: u64) -> Code {
    call(|| {
        let row = *given(pitch)?.write(pitch_for(width)?);
        allocate_into(pointer, row.saturating_mul(height), Kind::Device).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaMalloc3D(pointer: Out<PitchedPointer>, extent: Extent) -> Code {
    call(|| {
        let (pointer, pitch) = (given(pointer)?, pitch_for(extent.width)?);
        state().context.forbid_any_capture("`cudaMalloc3D`")?;
        let address = allocate(Extent { width: pitch, ..extent }.count(), Kind::Device)?;
        pointer.write(PitchedPointer { address, pitch, width: extent.width, height: extent.height });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaFree(pointer: Address) -> Code {
    call(|| free("`cudaFree`", pointer, &[Kind::Device, Kind::Managed]))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemGetInfo(free: Out<u64>, total: Out<u64>) -> Code {
    call(|| {
        put_if_wanted(free, gpu::lock().memory().available());
        put_if_wanted(total, gpu::profile().global_memory);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaPointerGetAttributes(attributes: Out<PointerAttributes>, pointer: Address) -> Code {
    const UNREGISTERED: i32 = 0;
    const HOST: i32 = 1;
    const DEVICE: i32 = 2;
    const MANAGED: i32 = 3;
    const NO_DEVICE: i32 = -2;
    call(|| {
        let (memory_type, device_pointer, host_pointer) = match state().context.buffers.kind_at(pointer) {
            None => (UNREGISTERED, 0, pointer),
            Some(Kind::Registered) => (HOST, 0, pointer),
            Some(Kind::Pinned) => (HOST, pointer, pointer),
            Some(Kind::Device | Kind::Internal) => (DEVICE, pointer, 0),
            Some(Kind::Managed) => (MANAGED, pointer, pointer),
        };
        let device = if memory_type == UNREGISTERED { NO_DEVICE } else { 0 };
        let (old_memory_type, is_managed) = (memory_type.min(DEVICE), (memory_type == MANAGED).into());
        put(
            attributes,
            PointerAttributes {
                memory_type,
                device,
                device_pointer,
                host_pointer,
                old_memory_type,
                is_managed,
            },
        )
    })
}

fn pitch_for(width: u64) -> Result<u64> {
    width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Code::MEMORY_ALLOCATION)
}

/// Allocates for the program, whose pointer is null after a failure.
fn allocate_into(pointer: Out<Address>, size: u64, kind: Kind) -> Result<Address> {
    let pointer = given(pointer)?.write(0);
    state().context.forbid_any_capture("allocating memory")?;
    *pointer = allocate(size, kind)?;
    Ok(*pointer)
}

/// No bytes are at the null address.
pub(super) fn allocate(size: u64, kind: Kind) -> Result<Address> {
    if size == 0 {
        return Ok(0);
    }
    let attempt = || {
        let place = match kind {
            Kind::Managed => AllocationKind::Managed,
            Kind::Pinned => AllocationKind::Pinned,
            _ => AllocationKind::Device,
        };
        let mut device = gpu::lock();
        pool::reclaim(device.memory_mut());
        let address = device.memory_mut().allocate(size, place)?;
        if kind != Kind::Internal {
            checking::note_allocation(device.memory_mut(), address);
        }
        state().context.buffers.insert(address, size, kind);
        Ok(address)
    };
    // Streams may be about to free some.
    let result = attempt().or_else(|_: MemoryError| {
        queue::wait_for_everything();
        attempt()
    });
    result.map_err(|error| {
        let help = "check the size for overflow; device memory is limited by this machine's own";
        warn(Code::MEMORY_ALLOCATION, "out-of-memory", error.to_string(), help)
    })
}

/// Waits for the device, and then frees an allocation, which must be of one of these kinds.
pub(super) fn free(function: &str, pointer: Address, kinds: &[Kind]) -> Result {
    if pointer == 0 {
        return Ok(());
    }
    device::synchronize(function)?;
    let kind = state().context.buffers.kind_at(pointer);
    if kind.is_some_and(|kind| !kinds.contains(&kind)) {
        return Err(bad_free(function, "the memory came from another kind of allocator"));
    }
    let mut device = gpu::lock();
    checking::note_calling_line(device.memory_mut());
    release(device.memory_mut(), pointer).map_err(|error| bad_free(function, &error.to_string()))
}

/// Frees memory now. A graph's own keeps its address for the next launch.
pub(super) fn release(memory: &mut Memory, address: Address) -> std::result::Result<(), MemoryError> {
    if !state().context.pools.end_lease(address)? {
        memory.free(address)?;
        state().context.buffers.remove(address);
    }
    Ok(())
}

fn bad_free(function: &str, problem: &str) -> Code {
    let help = "free each allocation once: `cudaMalloc` with `cudaFree`, `cudaMallocHost` with `cudaFreeHost`, \
                `malloc` with `free`";
    warn(Code::INVALID_VALUE, "bad-free", format!("{function} failed: {problem}"), help)
}
