//! Lays out a folder that build systems take for a CUDA toolkit.
//!
//! Every library in it is a linker script that names the `minicuda` executable. So a program has one runtime
//! however many of them it links, and finds it without `LD_LIBRARY_PATH`. Where the executable is no library,
//! there are none, and only `nvcc` can link.

use std::path::Path;
use std::{fs, io};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;

use crate::build::{CUDA_LIBRARIES, install_headers};
use crate::os;

/// Where the headers really are. It also marks a folder as ours to overwrite.
const HEADERS: &str = "share/minicuda";

/// The version of CUDA that we stand in for, as major and minor.
pub fn cuda_version() -> (u32, u32) {
    let header = minicuda_stdlib::header("common/version.h").expect("it is embedded").text;
    let version =
        header.lines().find_map(|line| line.strip_prefix("#define CUDA_VERSION ")?.parse::<u32>().ok());
    let version = version.expect("the header defines it");
    (version / 1000, version % 1000 / 10)
}

pub fn install(folder: &Path) -> Result<(), Box<Diagnostic>> {
    let error = |message| Diagnostic::error("toolkit", Span::NOWHERE, message);
    let is_empty = fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none());
    if !is_empty && !folder.join(HEADERS).is_dir() {
        let message = format!("`{}` already holds something else", folder.display());
        return Err(error(message).with_help("name a new or empty folder").into());
    }
    lay_out(folder).map_err(|why| error(format!("cannot write to `{}`: {why}", folder.display())).into())
}

fn lay_out(folder: &Path) -> io::Result<()> {
    let minicuda = &std::env::current_exe()?;
    // CMake wants to see the last of these.
    for part in ["bin", "include", "lib64", "nvvm/libdevice"] {
        fs::create_dir_all(folder.join(part))?;
    }
    let folder = folder.canonicalize()?;
    write_headers(&folder)?;
    if os::IS_OWN_LIBRARY {
        write_libraries(&folder.join("lib64"), minicuda)?;
    }
    let (root, nvcc) = (shell_word(&folder), folder.join("bin/nvcc"));
    fs::write(&nvcc, format!("#!/bin/sh\nexec {} cc --toolkit={root} \"$@\"\n", shell_word(minicuda)))?;
    os::make_executable(&nvcc)?;
    fs::write(folder.join("env.sh"), environment(&root))
}

/// `include/` has one line for each header, which leads to the folders that the headers expect to be in.
fn write_headers(folder: &Path) -> io::Result<()> {
    install_headers(&folder.join(HEADERS))?;
    for header in minicuda_stdlib::HEADERS {
        let Some(("host" | "library", name)) = header.path.split_once('/') else { continue };
        let path = folder.join("include").join(name);
        let up = "../".repeat(name.split('/').count());
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, format!("#pragma GCC system_header\n#include \"{up}{HEADERS}/{}\"\n", header.path))?;
    }
    Ok(())
}

fn write_libraries(folder: &Path, minicuda: &Path) -> io::Result<()> {
    let script = format!("/* GNU ld script */\nINPUT(\"{}\")\n", minicuda.display());
    for name in CUDA_LIBRARIES {
        // CMake prefers the first. It would link the second after `-Bstatic`, where the script cannot work.
        for extension in ["so", "a"] {
            fs::write(folder.join(format!("lib{name}.{extension}")), &script)?;
        }
    }
    // `dlopen` reads no scripts.
    os::replace_link(&folder.join(format!("libcudart.so.{}", cuda_version().0)), minicuda)
}

fn environment(root: &str) -> String {
    let mut text = format!(
        "# Makes minicuda this shell's CUDA toolkit. Read it with `. env.sh`.\nexport CUDA_HOME={root}\n"
    );
    text +=
        "export CUDA_PATH=\"$CUDA_HOME\" CUDAToolkit_ROOT=\"$CUDA_HOME\" CUDACXX=\"$CUDA_HOME/bin/nvcc\"\n";
    for (list, part) in [
        ("PATH", "bin"),
        ("C_INCLUDE_PATH", "include"),
        ("CPLUS_INCLUDE_PATH", "include"),
        ("LIBRARY_PATH", "lib64"),
    ] {
        text += &format!("export {list}=\"$CUDA_HOME/{part}${{{list}:+:${list}}}\"\n");
    }
    text
}

pub(crate) fn shell_word(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).expect("a path has no NUL").into()
}
