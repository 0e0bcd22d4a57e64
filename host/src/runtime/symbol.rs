//! Device variables, which host code names by the addresses of their shadows.

use super::copy::Direction;
use super::stream::Handle;
use super::{Address, Code, Out, Result, Runtime, call, put, warn, with_runtime};
use crate::registry;

/// Where a `__managed__` variable lives. Host code asks as it starts, and binds the variable's name to the answer.
#[unsafe(no_mangle)]
pub(super) extern "C" fn __minicuda_managed_address(shadow: Address) -> Address {
    with_runtime(|runtime| runtime.find_symbol(shadow)).and_then(Result::ok).map_or(0, |(address, _)| address)
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemcpyToSymbol(
    symbol: Address,
    from: Address,
    len: u64,
    offset: u64,
    direction: Direction,
) -> Code {
    call(|runtime| {
        runtime.flush_output();
        runtime.copy_to_symbol(symbol, from, len, offset, direction)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemcpyFromSymbol(
    to: Address,
    symbol: Address,
    len: u64,
    offset: u64,
    direction: Direction,
) -> Code {
    call(|runtime| {
        runtime.flush_output();
        runtime.copy_from_symbol(to, symbol, len, offset, direction)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemcpyToSymbolAsync(
    symbol: Address,
    from: Address,
    len: u64,
    offset: u64,
    direction: Direction,
    stream: Handle,
) -> Code {
    call(|runtime| {
        runtime.check_stream(stream)?;
        runtime.copy_to_symbol(symbol, from, len, offset, direction)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaMemcpyFromSymbolAsync(
    to: Address,
    symbol: Address,
    len: u64,
    offset: u64,
    direction: Direction,
    stream: Handle,
) -> Code {
    call(|runtime| {
        runtime.check_stream(stream)?;
        runtime.copy_from_symbol(to, symbol, len, offset, direction)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaGetSymbolAddress(pointer: Out<Address>, symbol: Address) -> Code {
    call(|runtime| put(pointer, runtime.find_symbol(symbol)?.0))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn cudaGetSymbolSize(size: Out<u64>, symbol: Address) -> Code {
    call(|runtime| put(size, runtime.find_symbol(symbol)?.1))
}

impl Runtime {
    fn copy_to_symbol(
        &mut self,
        symbol: Address,
        from: Address,
        len: u64,
        offset: u64,
        direction: Direction,
    ) -> Result {
        if ![Direction::HOST_TO_DEVICE, Direction::DEVICE_TO_DEVICE, Direction::DEFAULT].contains(&direction)
        {
            return Err(Code::INVALID_MEMCPY_DIRECTION);
        }
        let to = self.address_in_symbol(symbol, offset)?;
        self.copy(to, from, len, direction)
    }

    fn copy_from_symbol(
        &mut self,
        to: Address,
        symbol: Address,
        len: u64,
        offset: u64,
        direction: Direction,
    ) -> Result {
        if ![Direction::DEVICE_TO_HOST, Direction::DEVICE_TO_DEVICE, Direction::DEFAULT].contains(&direction)
        {
            return Err(Code::INVALID_MEMCPY_DIRECTION);
        }
        let from = self.address_in_symbol(symbol, offset)?;
        self.copy(to, from, len, direction)
    }

    fn address_in_symbol(&mut self, symbol: Address, offset: u64) -> Result<Address> {
        let (address, size) = self.find_symbol(symbol)?;
        if offset > size {
            let message = format!("offset {offset} is beyond the end of a variable of {size} bytes");
            return Err(warn(Code::INVALID_VALUE, "bad-copy", message, "the order is bytes, then offset"));
        }
        Ok(address + offset)
    }

    /// The variable's address on the device, and its size.
    fn find_symbol(&mut self, symbol: Address) -> Result<(Address, u64)> {
        let variable = registry::variable(symbol).ok_or_else(|| {
            let message = "the symbol is not a `__device__` or `__constant__` variable".into();
            warn(Code::INVALID_SYMBOL, "bad-copy", message, "pass the variable itself, without `&` or quotes")
        })?;
        let address = self.load(&variable)?.address_of(variable.id).ok_or(Code::INVALID_SYMBOL)?;
        Ok((address, variable.module.globals[variable.id].size))
    }
}
