//! Sorting arrays of numbers, for Thrust and CUB. As in a radix sort, each key maps to an unsigned integer that
//! orders the same way, so one routine serves every type and direction.

use minicuda_vgpu::Memory;

use super::{Address, check_range, open};
use crate::runtime::{self, Code, Stream};

/// See `thrust/detail/number_sort.h`.
#[unsafe(no_mangle)]
extern "C" fn __minicuda_sort(
    keys: Address,
    kind: u8,
    key_size: usize,
    values: Address,
    value_size: usize,
    len: usize,
    descending: bool,
    first_bit: u32,
    last_bit: u32,
    stream: Stream,
) -> Code {
    let bits = 8 * key_size as u32;
    if !matches!(key_size, 1 | 2 | 4 | 8) || first_bit > last_bit || last_bit > bits {
        return Code::INVALID_VALUE;
    }
    let key_bytes = len.saturating_mul(key_size) as u64;
    let value_bytes = if values == 0 { 0 } else { len.saturating_mul(value_size) as u64 };
    let mask = ((1u128 << last_bit) - (1u128 << first_bit)) as u64;
    let order = Order { kind, sign: 1 << (bits - 1), descending, mask };
    let sort = move |memory: &mut Memory| {
        let keys = open(memory, "keys", keys, key_bytes)?;
        if key_size == 4 && value_bytes == 0 && last_bit - first_bit == bits {
            sort_words(keys.as_chunks_mut().0, order);
            return Ok(());
        }
        let mut ranked: Vec<_> = keys.chunks(key_size).map(|key| order.rank(key)).zip(0..len).collect();
        ranked.sort_unstable();
        permute(keys, key_size, &ranked);
        permute(open(memory, "values", values, value_bytes)?, value_size, &ranked);
        Ok(())
    };
    check_range("keys", keys, key_bytes, stream)
        .and_then(|()| check_range("values", values, value_bytes, stream))
        .and_then(|()| runtime::submit(stream, sort))
        .err()
        .unwrap_or(Code::SUCCESS)
}

#[derive(Clone, Copy)]
struct Order {
    kind: u8,
    sign: u64,
    descending: bool,
    /// The bits that count.
    mask: u64,
}

impl Order {
    fn rank(self, key: &[u8]) -> u64 {
        let bits = key.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let is_negative_zero = self.kind == b'f' && bits == self.sign;
        self.encode(if is_negative_zero { 0 } else { bits }) & self.mask
    }

    /// Floats are a sign and a size, so the negative ones run backwards.
    fn encode(self, bits: u64) -> u64 {
        bits ^ self.flips(bits & self.sign != 0)
    }

    fn decode(self, rank: u64) -> u64 {
        rank ^ self.flips((rank & self.sign == 0) != self.descending)
    }

    fn flips(self, is_negative: bool) -> u64 {
        let flips = match self.kind {
            b'f' if is_negative => !0,
            b'f' | b'i' => self.sign,
            _ => 0,
        };
        if self.descending { !flips } else { flips }
    }
}

/// The commonest case needs no second array.
fn sort_words(keys: &mut [[u8; 4]], order: Order) {
    let word = |key: &[u8; 4]| u32::from_le_bytes(*key);
    keys.iter_mut().for_each(|key| *key = (order.encode(word(key).into()) as u32).to_le_bytes());
    keys.sort_unstable_by_key(word);
    keys.iter_mut().for_each(|key| *key = (order.decode(word(key).into()) as u32).to_le_bytes());
}

fn permute(array: &mut [u8], size: usize, ranked: &[(u64, usize)]) {
    let before = array.to_vec();
    for (element, &(_, from)) in array.chunks_mut(size.max(1)).zip(ranked) {
        element.copy_from_slice(&before[from * size..][..size]);
    }
}
