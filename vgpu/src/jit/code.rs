//! Machine code: as a back end hands it over, and mapped so that it can run.

use memmap2::{Mmap, MmapMut};

use super::workspace::Header;

/// Position-independent code for `extern "C" fn(workspace)`.
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// Where the instructions start. Constants may come before.
    pub entry: usize,
}

pub struct Executable {
    pages: Mmap,
    entry: usize,
}

impl Executable {
    /// The pages are writable first and executable afterwards, never both.
    pub fn new(code: &MachineCode) -> std::io::Result<Self> {
        let mut pages = MmapMut::map_anon(code.bytes.len())?;
        pages.copy_from_slice(&code.bytes);
        let pages = pages.make_exec()?;
        crate::os::flush_instruction_cache(&pages);
        Ok(Self { pages, entry: code.entry })
    }

    /// # Safety
    /// The code must be for this host, and `workspace` laid out and filled in as it was compiled to expect.
    pub unsafe fn call(&self, workspace: *mut Header) {
        // SAFETY: both back ends emit a function of this type at `entry`; the rest is the caller's promise.
        unsafe {
            let function: extern "C" fn(*mut Header) = std::mem::transmute(self.pages[self.entry..].as_ptr());
            function(workspace);
        }
    }
}
