//! The CUDA headers and the device library, embedded in the binary.
//!
//! | Folder under `include/` | Read by |
//! | --- | --- |
//! | `device/` | our compiler: `prelude.h` comes before every program, `parts.txt` lists what is read on demand, and `system/NAME` answers `#include <NAME>` |
//! | `host/` | the host's C++ compiler, in place of the CUDA toolkit's headers |
//! | `library/` | both: `NAME` answers `#include <NAME>`, and `__MINICUDA_DEVICE__` tells who is reading |
//! | `common/` | both, so that they agree on layouts and versions |

#![forbid(unsafe_code)]

/// One embedded file.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// Relative to `include/`, such as `common/vector_types.h`.
    pub path: &'static str,
    pub text: &'static str,
}

/// Every header, sorted by path.
pub static HEADERS: &[Header] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

/// The header at `path`, which is relative to `include/`.
pub fn header(path: &str) -> Option<Header> {
    HEADERS.binary_search_by_key(&path, |header| header.path).ok().map(|index| HEADERS[index])
}
