//! Device variables, which host code names by the addresses of their shadows.

use super::copy::{Direction, Timing, Transfer};
use super::{Address, Code, Out, Result, Stream, call, gpu, put, warn};
use crate::registry;

/// Where a `__managed__` variable lives. Host code asks as it starts, and binds the variable's name to the answer.
#[unsafe(no_mangle)]
extern "C" fn __minicuda_managed_address(shadow: Address) -> Address {
    gpu::start().and_then(|()| find(shadow)).map_or(0, |(address, _)| address)
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpyToSymbol(
    symbol: Address,
    from: Address,
    len: u64,
    offset: u64,
    direction: Direction,
) -> Code {
    call(|| copy_to(symbol, from, len, offset, direction)?.issue(Timing::Blocking))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpyFromSymbol(
    to: Address,
    symbol: Address,
    len: u64,
    offset: u64,
    direction: Direction,
) -> Code {
    call(|| copy_from(to, symbol, len, offset, direction)?.issue(Timing::Blocking))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpyToSymbolAsync(
    symbol: Address,
    from: Address,
    len: u64,
    offset: u64,
    direction: Direction,
    stream: Stream,
) -> Code {
    call(|| copy_to(symbol, from, len, offset, direction)?.issue(Timing::Async(stream)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpyFromSymbolAsync(
    to: Address,
    symbol: Address,
    len: u64,
    offset: u64,
    direction: Direction,
    stream: Stream,
) -> Code {
    call(|| copy_from(to, symbol, len, offset, direction)?.issue(Timing::Async(stream)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetSymbolAddress(pointer: Out<Address>, symbol: Address) -> Code {
    call(|| put(pointer, find(symbol)?.0))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetSymbolSize(size: Out<u64>, symbol: Address) -> Code {
    call(|| put(size, find(symbol)?.1))
}

pub(super) fn copy_to(
    symbol: Address,
    from: Address,
    len: u64,
    offset: u64,
    direction: Direction,
) -> Result<Transfer> {
    Transfer::linear(address_in(symbol, offset)?, from, len, direction.to_device()?)
}

fn copy_from(to: Address, symbol: Address, len: u64, offset: u64, direction: Direction) -> Result<Transfer> {
    Transfer::linear(to, address_in(symbol, offset)?, len, direction.out_of_device()?)
}

fn address_in(symbol: Address, offset: u64) -> Result<Address> {
    let (address, size) = find(symbol)?;
    if offset > size {
        let message = format!("offset {offset} is beyond the end of a variable of {size} bytes");
        return Err(warn(Code::INVALID_VALUE, "bad-copy", message, "the order is bytes, then offset"));
    }
    Ok(address + offset)
}

/// The variable's address on the device, and its size.
fn find(symbol: Address) -> Result<(Address, u64)> {
    let variable = registry::variable(symbol).ok_or_else(|| {
        let message = "the symbol is not a `__device__` or `__constant__` variable".into();
        warn(Code::INVALID_SYMBOL, "bad-copy", message, "pass the variable itself, without `&` or quotes")
    })?;
    let address = gpu::load(&variable)?.read().address_of(variable.id).ok_or(Code::INVALID_SYMBOL)?;
    Ok((address, variable.module.globals[variable.id].size))
}
