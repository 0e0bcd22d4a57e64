//! Reading a source file without trusting it to end.
//!
//! The compiler never calls these: it is handed a [`Loader`](crate::preprocess::Loader). They are what a loader
//! should be made of, since a program chooses its own headers, and may choose `/dev/zero` or a pipe.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// The most that one file may hold, and a program together with its headers.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;

/// The contents of an ordinary file. Anything else is not even opened, which for a pipe could wait for ever.
pub fn read_file(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    match path.as_ref().metadata()? {
        found if found.is_file() || found.is_dir() => read_bounded(File::open(path)?),
        // Build scripts compile it to probe a compiler.
        _ if path.as_ref() == Path::new("/dev/null") => Ok(Vec::new()),
        _ => Err(io::Error::new(ErrorKind::Unsupported, "it is not an ordinary file")),
    }
}

/// All that `reader` gives, unless that is more than [`MAX_SOURCE_BYTES`].
pub fn read_bounded(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len()).map(|()| bytes)
}

pub(crate) fn check_size(bytes: usize) -> io::Result<()> {
    let message = || format!("a program may have at most {} MiB of source", MAX_SOURCE_BYTES >> 20);
    if bytes <= MAX_SOURCE_BYTES { Ok(()) } else { Err(io::Error::new(ErrorKind::FileTooLarge, message())) }
}
