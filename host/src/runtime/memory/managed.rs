//! Managed memory. It never moves here, so prefetching and advice are checked and remembered, and no more.

use std::ops::Range;

use super::{Kind, allocate_into};
use crate::runtime::device::check_device;
use crate::runtime::{Address, Code, Out, Result, Stream, call, given, require, state};

const ATTACH_GLOBAL: u32 = 1;
const ATTACH_HOST: u32 = 2;
const ATTACH_SINGLE: u32 = 4;
const CPU: i32 = -1;
const NO_DEVICE: i32 = -2;

/// One hint about a range, which overrides earlier ones on the same subject.
pub(crate) struct Advice {
    range: Range<Address>,
    subject: Subject,
    /// A device, or `NO_DEVICE` where the hint is withdrawn.
    value: i32,
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    ReadMostly,
    PreferredLocation,
    AccessedBy(i32),
    LastPrefetch,
}

#[unsafe(no_mangle)]
extern "C" fn cudaMallocManaged(pointer: Out<Address>, size: u64, flags: u32) -> Code {
    call(|| {
        require(matches!(flags, ATTACH_GLOBAL | ATTACH_HOST))?;
        allocate_into(pointer, size, Kind::Managed).map(drop)
    })
}

/// The device has concurrent managed access, which makes attaching a hint.
#[unsafe(no_mangle)]
extern "C" fn cudaStreamAttachMemAsync(stream: Stream, pointer: Address, size: u64, flags: u32) -> Code {
    call(|| {
        let context = &mut state().context;
        context.streams.resolve(stream)?;
        let buffer = given(context.buffers.starting_at(pointer, Kind::Managed))?;
        require(
            matches!(flags, ATTACH_GLOBAL | ATTACH_HOST | ATTACH_SINGLE) && [0, buffer.size].contains(&size),
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemPrefetchAsync(pointer: Address, len: u64, device: i32, stream: Stream) -> Code {
    call(|| {
        state().context.streams.resolve(stream)?;
        advise(pointer, len, Subject::LastPrefetch, location(device)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemAdvise(pointer: Address, len: u64, advice: i32, device: i32) -> Code {
    call(|| {
        // In `cudaMemoryAdvise`, each subject is set and then unset.
        let (subject, value) = match advice {
            1 => (Subject::ReadMostly, 0),
            2 => (Subject::ReadMostly, NO_DEVICE),
            3 => (Subject::PreferredLocation, location(device)?),
            4 => (Subject::PreferredLocation, NO_DEVICE),
            5 => (Subject::AccessedBy(location(device)?), device),
            6 => (Subject::AccessedBy(location(device)?), NO_DEVICE),
            _ => return Err(Code::INVALID_VALUE),
        };
        advise(pointer, len, subject, value)
    })
}

/// # Safety
/// `data` must have room for `size` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn cudaMemRangeGetAttribute(
    data: *mut i32,
    size: usize,
    attribute: i32,
    pointer: Address,
    len: u64,
) -> Code {
    const ACCESSED_BY: i32 = 3;
    call(|| {
        require(
            !data.is_null() && (size == 4 || attribute == ACCESSED_BY && size > 0 && size.is_multiple_of(4)),
        )?;
        let values = with_advice(pointer, len, |advice| {
            let value = |subject| common_value(advice, pointer..pointer + len, subject);
            Ok(match attribute {
                1 => vec![(value(Subject::ReadMostly) != NO_DEVICE).into()],
                2 => vec![value(Subject::PreferredLocation)],
                ACCESSED_BY => {
                    [0, CPU].into_iter().filter(|&by| value(Subject::AccessedBy(by)) == by).collect()
                }
                4 => vec![value(Subject::LastPrefetch)],
                _ => return Err(Code::INVALID_VALUE),
            })
        })?;
        for index in 0..size / 4 {
            // SAFETY: the caller promises the room.
            unsafe { data.add(index).write_unaligned(values.get(index).copied().unwrap_or(NO_DEVICE)) };
        }
        Ok(())
    })
}

fn location(device: i32) -> Result<i32> {
    if device == CPU { Ok(CPU) } else { check_device(device).map(|()| device) }
}

fn advise(pointer: Address, len: u64, subject: Subject, value: i32) -> Result {
    with_advice(pointer, len, |advice| {
        let range = pointer..pointer + len;
        advice.retain(|old| {
            old.subject != subject || old.range.start < range.start || old.range.end > range.end
        });
        advice.push(Advice { range, subject, value });
        Ok(())
    })
}

fn with_advice<T>(pointer: Address, len: u64, work: impl FnOnce(&mut Vec<Advice>) -> Result<T>) -> Result<T> {
    let mut state = state();
    let buffer = state.context.buffers.holding(pointer, len).filter(|buffer| buffer.kind == Kind::Managed);
    work(&mut given(buffer)?.advice)
}

/// What has been said of every byte of the range alike, or else `NO_DEVICE`.
fn common_value(advice: &[Advice], range: Range<Address>, subject: Subject) -> i32 {
    let hints = || advice.iter().filter(|hint| hint.subject == subject);
    let value_at =
        |address| hints().rfind(|hint| hint.range.contains(&address)).map_or(NO_DEVICE, |hint| hint.value);
    let mut edges =
        hints().flat_map(|hint| [hint.range.start, hint.range.end]).filter(|edge| range.contains(edge));
    let first = value_at(range.start);
    if edges.all(|edge| value_at(edge) == first) { first } else { NO_DEVICE }
}
