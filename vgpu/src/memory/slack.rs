//! Slack: the unused bytes on both sides of an allocation.
//!
//! Hardware forgives a small overrun, and programs lean on that, so kernels may touch the slack. It holds a
//! known pattern, and a change in the pattern earns a warning when the host next copies or frees the buffer.
//!
//! The pattern is zero, which is what an over-read usually finds on hardware. That would hide the commonest
//! overrun of all, where `c[i] = a[i] + b[i]` without a guard stores 0 + 0. So the slack of a float buffer
//! that is a kernel's output holds -0.0: the same to arithmetic, but different bits.

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::Scalar;

use super::{ALIGNMENT, Allocation};

pub const BEFORE: u64 = ALIGNMENT;

/// The pattern for a buffer of floats, if `element` is a float.
pub fn negative_zeros(element: Scalar) -> Option<u64> {
    match element {
        Scalar::F32 => Some(0x8000_0000_8000_0000),
        Scalar::F64 => Some(0x8000_0000_0000_0000),
        _ => None,
    }
}

/// The bytes that an allocation of `size` takes up, slack included. A large one has room for a whole surplus
/// block of `double`s; the total also staggers power-of-two buffers over the host's cache sets.
pub fn footprint(size: u64) -> u64 {
    let rounded = size.next_multiple_of(ALIGNMENT);
    BEFORE + rounded + rounded.clamp(1024, 8192)
}

/// Lays the allocation's pattern around it. `footprint` is all of its bytes.
pub fn reset(allocation: &Allocation, footprint: &mut [u8]) {
    let (before, rest) = footprint.split_at_mut(BEFORE as usize);
    before.fill(0);
    let pattern = allocation.slack_pattern.to_le_bytes();
    let (odd_bytes, words) = rest[allocation.size as usize..].as_rchunks_mut();
    odd_bytes.copy_from_slice(&pattern[pattern.len() - odd_bytes.len()..]);
    words.fill(pattern);
}

/// A warning, if the pattern has changed.
pub fn check(allocation: &Allocation, footprint: &[u8]) -> Option<Diagnostic> {
    let (before, rest) = footprint.split_at(BEFORE as usize);
    let (odd_bytes, words) = rest[allocation.size as usize..].as_rchunks();
    // A fold, unlike a search, vectorises.
    let differ = |words: &[[u8; 8]], pattern: u64| {
        words.iter().fold(0, |changes, &word| changes | (u64::from_le_bytes(word) ^ pattern)) != 0
    };
    let pattern = allocation.slack_pattern;
    let (side, help) = if differ(words, pattern) || !pattern.to_le_bytes().ends_with(odd_bytes) {
        ("past the end", "guard the store with `if (i < n)`, and check that the size allocated is in bytes")
    } else if differ(before.as_chunks().0, 0) {
        ("before the start", "look for an index that can be negative, such as `i - 1` in the first thread")
    } else {
        return None;
    };
    let message = format!("memory {side} of {allocation} was written");
    Some(Diagnostic::warning("out-of-bounds", allocation.span, message).with_help(help))
}
