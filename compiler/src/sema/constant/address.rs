//! Pointers inside constants.
//!
//! An address is an object's number and an offset in it, so a pointer is stored like any other eight bytes and
//! every access can be checked against its object.

use crate::sema::declarator::MAX_OBJECT_SIZE;
use crate::sema::tree::{Program, VariableId};
use crate::sema::types::{Kind, Type};

/// The top bits of an address say which table its object is in; the low ones are the offset.
pub const VARIABLE: u64 = 0b11 << 62;
pub const SCRATCH: u64 = 0b10 << 62;
pub const OFFSET_BITS: u32 = MAX_OBJECT_SIZE.ilog2() + 1;

/// The table that an address is in, the number of its object there, and the offset in that.
pub fn decode(address: u64) -> (u64, usize, u64) {
    (address & VARIABLE, ((address & !VARIABLE) >> OFFSET_BITS) as usize, address & ((1 << OFFSET_BITS) - 1))
}

/// How a constant holds the address of a variable.
pub fn address_bits(id: VariableId) -> u64 {
    VARIABLE | u64::from(id.0) << OFFSET_BITS
}

/// The variable that starts at an address held in a constant.
pub fn variable_at(bytes: &[u8]) -> Option<VariableId> {
    let (table, index, offset) = decode(little_endian(bytes));
    (table == VARIABLE && offset == 0).then_some(VariableId(index as u32))
}

/// Each pointer to a variable in a constant of type `ty`: where it is, its variable, and the offset in that.
pub fn pointers_in<'a>(program: &Program<'a>, ty: Type<'a>, bytes: &[u8]) -> Vec<(u64, VariableId, u64)> {
    let pointers = stored_pointers(program, ty, bytes).into_iter().map(|(at, address)| (at, decode(address)));
    let to_variables =
        pointers.filter(|&(_, (table, index, _))| table == VARIABLE && index < program.variables.len());
    to_variables.map(|(at, (_, index, offset))| (at, VariableId(index as u32), offset)).collect()
}

/// The offset and the value of each pointer in a constant of type `ty`.
pub fn stored_pointers<'a>(program: &Program<'a>, ty: Type<'a>, bytes: &[u8]) -> Vec<(u64, u64)> {
    let mut found = Vec::new();
    let mut pending = vec![(0, ty)];
    while let Some((at, ty)) = pending.pop() {
        match ty.kind {
            _ if at >= bytes.len() as u64 => {}
            Kind::Pointer(_) | Kind::Reference { .. } | Kind::MemberPointer(..) => {
                found.push((at, little_endian(&bytes[at as usize..])))
            }
            Kind::Class(class) => {
                if program.is_dynamic(class) {
                    found.push((at, little_endian(&bytes[at as usize..])));
                }
                pending.extend(program.parts(class).map(|(offset, ty)| (at + offset, ty)));
            }
            Kind::Array(&element, len) if !matches!(element.kind, Kind::Number(_)) => {
                let offsets = (0..len.unwrap_or(0)).map(|index| at + index * program.size_of(element));
                pending.extend(
                    offsets
                        .take_while(|&at| at < bytes.len() as u64)
                        .take(bytes.len())
                        .map(|at| (at, element)),
                );
            }
            _ => {}
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The number in the first eight bytes. Any that are missing are zero.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
