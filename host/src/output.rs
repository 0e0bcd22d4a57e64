//! Writing a file so that a reader never sees half of it.

use std::io::{self, Write};
use std::path::Path;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;
use tempfile::NamedTempFile;

use crate::os;

pub fn replace_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    match temporary_for(path)? {
        Some(mut file) => write(&mut file).and_then(|()| Ok(file.persist(path).map(drop)?)),
        None => write(&mut std::fs::File::create(path)?),
    }
}

/// For a file that another program writes: `make` is told where, and only its finished work gets the real name.
pub fn replace_file_by<T, E: From<io::Error>>(
    path: &Path,
    make: impl FnOnce(&Path) -> Result<T, E>,
) -> Result<T, E> {
    // If nothing can be written there, that program says why.
    let Ok(Some(file)) = temporary_for(path) else { return make(path) };
    let temporary = file.into_temp_path();
    let made = make(&temporary)?;
    temporary.persist(path).map_err(io::Error::from)?;
    Ok(made)
}

/// So that a long run does not end with nowhere to write.
pub fn check_replaceable(path: &Path) -> io::Result<()> {
    temporary_for(path).map(drop)
}

/// The error's own text would name the temporary file.
pub fn cannot_write(path: &Path, why: &io::Error) -> Diagnostic {
    let why = match why.kind() {
        io::ErrorKind::NotFound => "its folder does not exist".into(),
        kind => kind.to_string(),
    };
    Diagnostic::error("output", Span::NOWHERE, format!("cannot write `{}`: {why}", path.display()))
}

/// A pipe, a device or a link must not be replaced, and is written to.
fn temporary_for(path: &Path) -> io::Result<Option<NamedTempFile>> {
    match std::fs::symlink_metadata(path) {
        _ if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => Ok(None),
        _ => os::temporary_beside(&std::path::absolute(path)?).map(Some),
    }
}
