//! Every call to the operating system, for Linux and macOS.

use std::io;

/// Pages are given back in units of this size: a huge page, and a multiple of every ordinary page size.
const RELEASE_UNIT: usize = 2 << 20;

/// A range of addresses that costs no memory until it is touched. It starts as zeros.
#[derive(Debug)]
pub struct Mapping {
    start: usize,
    len: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protection {
    None,
    ReadWrite,
}

impl Mapping {
    /// Maps `len` bytes at exactly `start`. `Ok(None)` means that something else is there.
    pub fn at(start: usize, len: usize, protection: Protection) -> io::Result<Option<Mapping>> {
        let bits = match protection {
            Protection::None => libc::PROT_NONE,
            Protection::ReadWrite => libc::PROT_READ | libc::PROT_WRITE,
        };
        // SAFETY: without MAP_FIXED the address is only a hint, so no existing mapping is replaced.
        let mapping = Mapping { start: unsafe { map(start, len, bits, 0) }?, len };
        if protection == Protection::ReadWrite {
            advise_huge_pages(mapping.start, len);
        }
        Ok((mapping.start == start).then_some(mapping))
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Zeroes part of a read-write mapping, giving whole huge pages back to the system.
    pub fn clear(&mut self, offset: usize, len: usize) {
        assert!(offset <= self.len && len <= self.len - offset);
        let (start, end) = (self.start + offset, self.start + offset + len);
        let (first, last) = (start.next_multiple_of(RELEASE_UNIT), end - end % RELEASE_UNIT);
        // SAFETY: every range lies in this mapping, which `&mut self` borrows exclusively.
        unsafe {
            let zero = |from: usize, to: usize| (from as *mut u8).write_bytes(0, to - from);
            if first < last && release(first, last - first) {
                zero(start, first);
                zero(last, end);
            } else {
                zero(start, end);
            }
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this value's own, and nothing borrows it any more.
        unsafe { libc::munmap(self.start as *mut _, self.len) };
    }
}

/// # Safety
/// With `MAP_FIXED`, the caller must own the range.
unsafe fn map(start: usize, len: usize, protection: i32, flags: i32) -> io::Result<usize> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE;
    // SAFETY: an anonymous mapping affects only the range that the caller vouches for.
    let address = unsafe { libc::mmap(start as *mut _, len, protection, flags, -1, 0) };
    if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address as usize) }
}

/// Replaces pages by fresh zero pages, and says whether that worked.
///
/// # Safety
/// The caller must own the range.
unsafe fn release(start: usize, len: usize) -> bool {
    // SAFETY: the caller's promise. Only Linux guarantees zeros after `madvise`; elsewhere we map afresh.
    unsafe {
        if cfg!(target_os = "linux") {
            libc::madvise(start as *mut _, len, libc::MADV_DONTNEED) == 0
        } else {
            map(start, len, libc::PROT_READ | libc::PROT_WRITE, libc::MAP_FIXED).is_ok()
        }
    }
}

#[cfg(target_os = "linux")]
fn advise_huge_pages(start: usize, len: usize) {
    // SAFETY: the advice changes no contents, and a refusal only costs speed.
    unsafe { libc::madvise(start as *mut _, len, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_start: usize, _len: usize) {}

/// How much memory this process can hope to use: the machine's, or its container's if that is less.
pub fn host_memory() -> u64 {
    // SAFETY: `sysconf` only reads.
    let (pages, page_size) =
        unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    let machine = if pages > 0 && page_size > 0 { pages as u64 * page_size as u64 } else { u64::MAX };
    let container = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok();
    machine.min(container.and_then(|text| text.trim().parse().ok()).unwrap_or(u64::MAX))
}

/// Makes newly written code visible to the processor. x86 needs no telling, and Linux does it in `mprotect`.
#[cfg(feature = "jit")]
pub fn flush_instruction_cache(_code: &[u8]) {
    #[cfg(target_os = "macos")]
    {
        unsafe extern "C" {
            fn sys_icache_invalidate(start: *const u8, len: usize);
        }
        // SAFETY: the range is mapped, and the call changes none of it.
        unsafe { sys_icache_invalidate(_code.as_ptr(), _code.len()) };
    }
}
