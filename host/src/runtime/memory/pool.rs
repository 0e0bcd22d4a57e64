//! Allocation in stream order, and the memory that graphs own.
//!
//! Memory is taken at the call, which is never too late, and given back when the stream gets to the free. A pool
//! keeps nothing in reserve, so it is only a name under which allocations are counted.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use minicuda_compiler::source::Span;
use minicuda_vgpu::{Memory, MemoryError};

use super::{Kind, allocate, bad_free};
use crate::runtime::device::check_device;
use crate::runtime::{
    Address, Code, Handle, Handles, Out, Result, Stream, Work, call, given, gpu, put, require, state, stream,
    unsupported,
};

// `cudaMemPoolAttr`: first three `int` switches for reuse, and then sizes.
const RELEASE_THRESHOLD: i32 = 4;
const RESERVED_NOW: i32 = 5;
const RESERVED_HIGH: i32 = 6;
const USED_NOW: i32 = 7;
const USED_HIGH: i32 = 8;

pub(crate) struct Pools {
    live: Handles<Pool>,
    default: Handle,
    current: Handle,
    leases: BTreeMap<Address, Arc<Lease>>,
    most_leased: u64,
}

#[derive(Default)]
struct Pool {
    hints: BTreeMap<i32, u64>,
    most_used: u64,
}

/// The start of `cudaMemPoolProps`.
#[repr(C)]
struct PoolProperties {
    allocation_type: i32,
    handle_types: i32,
    location_type: i32,
    device: i32,
}

/// The memory of a graph's allocation node. Its address is the same in every launch, so it is reserved for as long
/// as a graph has the node, and is only *live* between the node and a free.
pub(crate) struct Lease {
    pub address: Address,
    pub size: u64,
    is_live: AtomicBool,
}

impl Default for Pools {
    fn default() -> Self {
        let mut live = Handles::default();
        let default = live.add(Pool::default());
        Self { live, default, current: default, leases: BTreeMap::new(), most_leased: 0 }
    }
}

impl Pools {
    /// Frees the memory at `address` if it is a graph's, and says whether it is.
    pub(super) fn end_lease(&mut self, address: Address) -> std::result::Result<bool, MemoryError> {
        match self.leases.get(&address) {
            Some(lease) if !lease.is_live.swap(false, Ordering::Relaxed) => Err(MemoryError::Freed(address)),
            lease => Ok(lease.is_some()),
        }
    }

    pub fn is_leased(&self, address: Address) -> bool {
        self.leases.contains_key(&address)
    }

    fn leased_bytes(&self) -> u64 {
        self.leases.values().map(|lease| lease.size).sum()
    }
}

impl Lease {
    pub fn new(size: u64) -> Result<Arc<Lease>> {
        require(size > 0)?;
        let lease = Arc::new(Lease { address: allocate(size, Kind::Device)?, size, is_live: false.into() });
        // The graph owns it, so it is no line's leak.
        gpu::lock().memory_mut().set_origin(lease.address, Span::NOWHERE, None);
        let pools = &mut state().context.pools;
        pools.leases.insert(lease.address, lease.clone());
        pools.most_leased = pools.most_leased.max(pools.leased_bytes());
        Ok(lease)
    }

    pub fn begin(&self) -> Result {
        self.is_live.store(true, Ordering::Relaxed);
        Ok(())
    }
}

/// Gives back the memory of leases that are neither live nor in any graph.
pub(super) fn reclaim(memory: &mut Memory) {
    let context = &mut state().context;
    context.pools.leases.retain(|&address, lease| {
        let is_needed = Arc::strong_count(lease) > 1 || lease.is_live.load(Ordering::Relaxed);
        if !is_needed {
            memory.free(address).expect("only this frees a lease");
            context.buffers.remove(address);
        }
        is_needed
    });
}

#[unsafe(no_mangle)]
extern "C" fn cudaMallocAsync(pointer: Out<Address>, size: u64, stream: Stream) -> Code {
    let pool = state().context.pools.current;
    cudaMallocFromPoolAsync(pointer, size, pool, stream)
}

#[unsafe(no_mangle)]
extern "C" fn cudaMallocFromPoolAsync(
    pointer: Out<Address>,
    size: u64,
    pool: Handle,
    stream: Stream,
) -> Code {
    call(|| {
        let pointer = given(pointer)?.write(0);
        state().context.pools.live.get(pool)?;
        let is_captured = state().context.will_capture(stream)?;
        if is_captured && size > 0 {
            let lease = Lease::new(size)?;
            *pointer = lease.address;
            return stream::issue(stream, Work::Allocate(lease));
        }
        *pointer = allocate(size, Kind::Device)?;
        let context = &mut state().context;
        context.buffers.add_to_pool(*pointer, pool);
        let most_used = &mut context.pools.live.get(pool)?.most_used;
        *most_used = context.buffers.bytes_in_pool(pool).max(*most_used);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaFreeAsync(pointer: Address, stream: Stream) -> Code {
    call(|| {
        if pointer == 0 {
            return Ok(());
        }
        let mut state = state();
        let context = &mut state.context;
        if context.buffers.starting_at(pointer, Kind::Device).is_none() {
            return Err(bad_free("`cudaFreeAsync`", "this is not the start of a live device allocation"));
        } else if context.will_capture(stream)? && !context.pools.is_leased(pointer) {
            return Err(bad_free("`cudaFreeAsync`", "a graph can free only what a graph allocates"));
        }
        drop(state);
        stream::issue(stream, Work::Free(pointer))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceGetDefaultMemPool(pool: Out<Handle>, device: i32) -> Code {
    call(|| check_device(device).and_then(|()| put(pool, state().context.pools.default)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceGetMemPool(pool: Out<Handle>, device: i32) -> Code {
    call(|| check_device(device).and_then(|()| put(pool, state().context.pools.current)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceSetMemPool(device: i32, pool: Handle) -> Code {
    call(|| {
        check_device(device)?;
        let pools = &mut state().context.pools;
        pools.live.get(pool)?;
        pools.current = pool;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemPoolCreate(pool: Out<Handle>, properties: Option<&PoolProperties>) -> Code {
    const ON_A_DEVICE: i32 = 1;
    call(|| {
        let properties = given(properties)?;
        if properties.handle_types != 0 || properties.location_type != ON_A_DEVICE {
            return Err(unsupported(
                "a memory pool that is shared or on the host",
                "use the device's default pool",
            ));
        }
        check_device(properties.device)?;
        state().context.pools.live.create(pool, Pool::default())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemPoolDestroy(pool: Handle) -> Code {
    call(|| {
        let pools = &mut state().context.pools;
        require(pool != pools.default)?;
        if pool == pools.current {
            pools.current = pools.default;
        }
        pools.live.remove(pool).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemPoolTrimTo(pool: Handle, _bytes_to_keep: u64) -> Code {
    call(|| state().context.pools.live.get(pool).map(drop))
}

/// # Safety
/// `value` must point to the attribute's type, here and below.
#[unsafe(no_mangle)]
unsafe extern "C" fn cudaMemPoolSetAttribute(pool: Handle, attribute: i32, value: *const u8) -> Code {
    call(|| {
        require(!value.is_null())?;
        let mut state = state();
        let (pool, mut bytes) = (state.context.pools.live.get(pool)?, [0; 8]);
        // SAFETY: the caller promises it.
        unsafe { value.copy_to(bytes.as_mut_ptr(), attribute_size(attribute)) };
        match (attribute, u64::from_le_bytes(bytes)) {
            (1..=RELEASE_THRESHOLD, value) => drop(pool.hints.insert(attribute, value)),
            (RESERVED_HIGH | USED_HIGH, 0) => pool.most_used = 0,
            _ => return Err(Code::INVALID_VALUE),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaMemPoolGetAttribute(pool: Handle, attribute: i32, value: *mut u8) -> Code {
    call(|| {
        require(!value.is_null())?;
        let context = &mut state().context;
        let (used, pool) = (context.buffers.bytes_in_pool(pool), context.pools.live.get(pool)?);
        let found = match attribute {
            1..=RELEASE_THRESHOLD => {
                pool.hints.get(&attribute).copied().unwrap_or((attribute != RELEASE_THRESHOLD).into())
            }
            RESERVED_NOW | USED_NOW => used,
            RESERVED_HIGH | USED_HIGH => pool.most_used,
            _ => return Err(Code::INVALID_VALUE),
        };
        // SAFETY: the caller promises it.
        unsafe { value.copy_from(found.to_le_bytes().as_ptr(), attribute_size(attribute)) };
        Ok(())
    })
}

fn attribute_size(attribute: i32) -> usize {
    if attribute < RELEASE_THRESHOLD { 4 } else { 8 }
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceGraphMemTrim(device: i32) -> Code {
    call(|| check_device(device).map(|()| reclaim(gpu::lock().memory_mut())))
}

/// The attributes are the bytes in use, now and at most, and then the same two for the bytes reserved.
#[unsafe(no_mangle)]
extern "C" fn cudaDeviceGetGraphMemAttribute(device: i32, attribute: i32, value: Out<u64>) -> Code {
    call(|| {
        check_device(device)?;
        let pools = &state().context.pools;
        match attribute {
            0 | 2 => put(value, pools.leased_bytes()),
            1 | 3 => put(value, pools.most_leased),
            _ => Err(Code::INVALID_VALUE),
        }
    })
}
