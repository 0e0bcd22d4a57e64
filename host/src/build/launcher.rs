//! What stands for an executable where there is no runtime library to link one against, as on macOS.
//!
//! It is one file, so that it can be moved like any other: a script that hands itself to `minicuda run`, a NUL,
//! and then the program as a loadable object.

use std::io::{self, Read};
use std::path::Path;
use std::{env, fs};

use super::Binary;
use crate::os;
use crate::toolkit::shell_word;

const START: &str = "#!/bin/sh\n# A program for minicuda, whose code follows the next line.\n";

/// Turns a loadable object into a launcher, in place.
pub(super) fn wrap(path: &Path) -> io::Result<()> {
    let script = format!("{START}exec {} run \"$0\" -- \"$@\"\n\0", shell_word(&env::current_exe()?));
    fs::write(path, [script.into_bytes(), fs::read(path)?].concat())?;
    os::make_executable(path)
}

pub fn is_launcher(path: &str) -> bool {
    let mut start = [0; START.len()];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == START.as_bytes()
}

/// The loader wants the object in a file of its own.
pub(super) fn unwrap(path: &str) -> io::Result<Binary> {
    let bytes = fs::read(path)?;
    let object = bytes.splitn(2, |&byte| byte == 0).nth(1).unwrap_or_default();
    let folder = tempfile::Builder::new().prefix("minicuda-").tempdir()?;
    let path = folder.path().join("program");
    fs::write(&path, object)?;
    Ok(Binary { path, is_executable: false, temporary: Some(folder) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launcher_gives_back_its_object() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("app");
        let name = path.to_str().unwrap();
        fs::write(&path, b"\0any\nbytes\0").unwrap();
        assert!(!is_launcher(name));
        wrap(&path).unwrap();
        assert!(is_launcher(name));
        assert_eq!(fs::read(&unwrap(name).unwrap().path).unwrap(), b"\0any\nbytes\0");
    }
}
