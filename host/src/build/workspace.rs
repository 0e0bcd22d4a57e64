//! The temporary folder of one build: our headers, intermediate files, and sometimes a *mirror*.
//!
//! Host compilers cannot read UTF-16 or Windows paths, and take half of some GBK characters for a backslash. If
//! any of the user's files is like that, all are decoded into a tree of the same shape, where relative
//! `#include`s still work. Each copy starts with a `#line`, so messages and `__FILE__` name the original.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use minicuda_compiler::lex::decode;
use tempfile::TempDir;

use crate::rewrite::quote;

pub(super) struct Workspace {
    folder: TempDir,
    main_file: PathBuf,
    search_flags: Vec<OsString>,
}

impl Workspace {
    /// `files` are the main file, and then those of the user's that it is known to read.
    pub fn new(files: &[&str], include_dirs: &[String]) -> io::Result<Self> {
        let main_file = files[0];
        let folder = tempfile::Builder::new().prefix("minicuda-").tempdir()?;
        // Otherwise it would be read as an option.
        let main_file = Path::new(if main_file.starts_with('-') { "." } else { "" }).join(main_file);
        let mut workspace = Workspace { folder, main_file, search_flags: Vec::new() };

        install_headers(workspace.folder.path())?;
        let contents = files.iter().map(fs::read).collect::<io::Result<Vec<_>>>()?;
        let mirrored = !contents.iter().all(|bytes| is_clean(bytes));
        if mirrored {
            workspace.mirror_files(files, &contents)?;
        }
        for dir in include_dirs.iter().map(Path::new).filter(|dir| dir.is_dir()) {
            if mirrored {
                workspace.search("-I", &workspace.mirror_folder(dir)?);
            }
            workspace.search("-I", dir);
        }
        workspace.search("-isystem", &workspace.path("host"));
        workspace.search("-isystem", &workspace.path("library"));
        Ok(workspace)
    }

    fn mirror_files(&mut self, files: &[&str], contents: &[Vec<u8>]) -> io::Result<()> {
        for (name, bytes) in files.iter().zip(contents) {
            let path = Path::new(".").join(name);
            let (Some(folder), Some(file)) = (path.parent(), path.file_name()) else { continue };
            let copy = self.mirror_folder(folder)?.join(file);
            write(&copy, &format!("#line 1 {}\n{}", quote(name), fix_includes(&decode(bytes))))?;
            // For headers that only host code includes, which are not among `files`.
            self.search("-idirafter", folder);
            if name == &files[0] {
                self.main_file = copy;
            }
        }
        Ok(())
    }

    fn mirror_folder(&self, folder: &Path) -> io::Result<PathBuf> {
        let real = folder.canonicalize()?;
        let mirror = self.path("mirror").join(real.components().skip(1).collect::<PathBuf>());
        fs::create_dir_all(&mirror)?;
        Ok(mirror)
    }

    fn search(&mut self, flag: &str, folder: &Path) {
        self.search_flags.extend([flag.into(), folder.into()]);
    }

    pub fn main_file(&self) -> &Path {
        &self.main_file
    }

    pub fn search_flags(&self) -> &[OsString] {
        &self.search_flags
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn contains(&self, path: &Path) -> bool {
        path.starts_with(self.folder.path())
    }
}

/// Writes out the headers that the host compiler reads.
pub(crate) fn install_headers(folder: &Path) -> io::Result<()> {
    let mut headers = minicuda_stdlib::HEADERS.iter().filter(|header| !header.path.starts_with("device/"));
    headers.try_for_each(|header| write(&folder.join(header.path), header.text))
}

/// Would any compiler read it as we do? They all know CRLF and UTF-8's byte-order mark.
fn is_clean(bytes: &[u8]) -> bool {
    const DOS_END_OF_FILE: u8 = 0x1a;
    let has_windows_path = |text: &str| text.lines().any(is_windows_include);
    str::from_utf8(bytes).is_ok_and(|text| !has_windows_path(text))
        && !bytes.contains(&0)
        && !bytes.contains(&DOS_END_OF_FILE)
}

/// `#include "..\common\book.h"`
fn is_windows_include(line: &str) -> bool {
    let directive = line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix('#').unwrap_or("").trim();
    directive.starts_with("include") && directive.contains('\\') && !directive.ends_with('\\')
}

fn fix_includes(text: &str) -> String {
    let fix = |line: &str| if is_windows_include(line) { line.replace('\\', "/") } else { line.into() };
    text.split_inclusive('\n').map(fix).collect()
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, text)
}
