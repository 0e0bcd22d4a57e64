//! Page-locked host memory, which copies can use without making the host wait.
//!
//! What we allocate lies in the device's arena, so it is always mapped and portable, as on any GPU with unified
//! addressing. What the program registers stays where it is, and there no kernel can go.

use super::{Kind, allocate_into, free};
use crate::os;
use crate::runtime::{Address, Code, Out, call, device, given, put, require, state, unsupported};

#[unsafe(no_mangle)]
extern "C" fn cudaMallocHost(pointer: Out<Address>, size: u64) -> Code {
    cudaHostAlloc(pointer, size, 0)
}

#[unsafe(no_mangle)]
extern "C" fn cudaHostAlloc(pointer: Out<Address>, size: u64, flags: u32) -> Code {
    call(|| {
        require(flags < 8)?;
        let address = allocate_into(pointer, size, Kind::Pinned)?;
        if let Some(buffer) = state().context.buffers.starting_at(address, Kind::Pinned) {
            buffer.flags = flags;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaFreeHost(pointer: Address) -> Code {
    call(|| free("`cudaFreeHost`", pointer, &[Kind::Pinned]))
}

#[unsafe(no_mangle)]
extern "C" fn cudaHostGetDevicePointer(device: Out<Address>, host: Address, _flags: u32) -> Code {
    call(|| {
        let kind = state().context.buffers.kind_at(host);
        match kind {
            Some(Kind::Pinned) => put(device, host),
            Some(Kind::Registered) => Err(unsupported(
                "mapping memory from `cudaHostRegister` into the device",
                "allocate it with `cudaHostAlloc(&pointer, bytes, cudaHostAllocMapped)` instead",
            )),
            _ => Err(Code::INVALID_VALUE),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaHostGetFlags(flags: Out<u32>, host: Address) -> Code {
    const MAPPED: u32 = 2;
    call(|| {
        let mut state = state();
        let buffer = given(state.context.buffers.holding(host, 1))?;
        match buffer.kind {
            Kind::Pinned => put(flags, buffer.flags | MAPPED),
            Kind::Registered => put(flags, buffer.flags),
            _ => Err(Code::INVALID_VALUE),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaHostRegister(host: Address, size: u64, flags: u32) -> Code {
    call(|| {
        require(size > 0 && flags < 16 && os::is_mapped(host, size))?;
        let buffers = &mut state().context.buffers;
        if buffers.overlaps(host, size) {
            return Err(Code::HOST_MEMORY_ALREADY_REGISTERED);
        }
        buffers.insert(host, size, Kind::Registered).flags = flags;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaHostUnregister(host: Address) -> Code {
    call(|| {
        // Queued copies may be using it.
        device::synchronize("`cudaHostUnregister`")?;
        let buffers = &mut state().context.buffers;
        buffers.starting_at(host, Kind::Registered).ok_or(Code::HOST_MEMORY_NOT_REGISTERED)?;
        buffers.remove(host);
        Ok(())
    })
}
