//! Lists every file under `include/`, so that adding a header takes no Rust.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=include");
    let mut paths = Vec::new();
    collect(Path::new("include"), "", &mut paths)?;
    paths.sort();

    let mut table = String::from("&[\n");
    for path in paths {
        let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/include/\", {path:?}))");
        writeln!(table, "Header {{ path: {path:?}, text: {text} }},").expect("a String takes any text");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("headers.rs"), table + "]")
}

fn collect(dir: &Path, prefix: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() {
            collect(&entry.path(), &format!("{prefix}{name}/"), paths)?;
        } else if !name.starts_with('.') {
            paths.push(format!("{prefix}{name}"));
        }
    }
    Ok(())
}
