//! The device side of one `.cu` file, as an object file carries it.
//!
//! That is source, not IR: every file that the device compiler read, and its options. Compiling takes
//! milliseconds, and doing it when the program runs lets one executable imitate any device.
//!
//! A bundle is JSON text after a marker, so it can be found in an object, an archive or an executable of any format.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::SystemTime;

use minicuda_compiler::files::read_file;
use minicuda_compiler::interface::Interface;
use minicuda_compiler::lex::decode;
use minicuda_compiler::link::{self, Linked, Unit};
use minicuda_compiler::preprocess::{self, Loader};
use minicuda_compiler::source::Sources;
use minicuda_compiler::{Options, compile_unit, passes};
use serde::{Deserialize, Serialize};

use crate::with_big_stack;

const MARKER: &str = "minicuda bundle 1\n";
/// The name of the main file when there are `-include` options. It includes those, and then the real one.
const COMMAND_LINE: &str = "<command line>";

/// How to compile device code. Host code sees the same folders and macros.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceOptions {
    pub include_dirs: Vec<String>,
    /// Each as it would follow `-D`.
    pub defines: Vec<String>,
    /// Headers to read before the file.
    pub pre_includes: Vec<String>,
    pub optimize: bool,
    pub fmad: bool,
    /// May other files use this one's device functions and variables?
    pub separate: bool,
}

impl Default for DeviceOptions {
    fn default() -> Self {
        let (include_dirs, defines, pre_includes) = Default::default();
        Self { include_dirs, defines, pre_includes, optimize: true, fmad: true, separate: false }
    }
}

impl DeviceOptions {
    pub fn for_compiler(&self, cuda_arch: u32) -> Options {
        let preprocess = preprocess::Options {
            include_dirs: self.include_dirs.clone(),
            defines: self.defines.clone(),
            cuda_arch,
            unix_time: now(),
            whole_library: false,
        };
        Options { preprocess, passes: self.passes(), separate: self.separate, ..Options::default() }
    }

    fn passes(&self) -> passes::Options {
        passes::Options { optimize: self.optimize, fmad: self.fmad, ..Default::default() }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Bundle {
    pub path: String,
    pub options: DeviceOptions,
    /// When it was built, for `__DATE__`.
    unix_time: u64,
    /// The user's files, by the paths that the compiler asked for.
    pub files: BTreeMap<String, String>,
    /// System headers, of which the compiler only asked whether they exist.
    probed: BTreeSet<String>,
    pub instances: Vec<String>,
    pub epilogue: String,
    /// The kernels and variables, which host code knows by their numbers.
    symbols: Vec<String>,
}

/// A file's device code, fresh from the disk.
pub(crate) struct Gathered {
    pub bundle: Bundle,
    pub unit: Unit,
    /// Where the compiler looked for a header in vain. A file that appears there changes the program.
    pub absent: Vec<String>,
}

impl Bundle {
    /// Compiles the file at `path`, and keeps what that read.
    pub fn gather(path: &str, options: &DeviceOptions, cuda_arch: u32) -> Gathered {
        let (files, probed, instances, epilogue, symbols) = Default::default();
        let (path, options) = (path.to_owned(), options.clone());
        let mut bundle =
            Bundle { path, options, unix_time: now(), files, probed, instances, epilogue, symbols };
        let (unit, reads) = with_big_stack(|| {
            let reads = RefCell::new(BTreeMap::new());
            let unit = bundle.compile_with(cuda_arch, &|path: &str| {
                let bytes = read_file(path);
                reads.borrow_mut().insert(path.to_owned(), bytes.as_deref().ok().map(decode));
                bytes
            });
            (unit, reads.into_inner())
        });
        let mut absent = Vec::new();
        for (path, text) in reads {
            match text {
                Some(text) if unit.interface.files.contains(&path) => drop(bundle.files.insert(path, text)),
                Some(_) => drop(bundle.probed.insert(path)),
                None => absent.push(path),
            }
        }
        bundle.symbols = symbols_of(&unit.interface);
        Gathered { bundle, unit, absent }
    }

    pub fn compile(&self, cuda_arch: u32) -> Unit {
        let loader = |path: &str| match self.files.get(path) {
            Some(text) => Ok(text.clone().into_bytes()),
            None if self.probed.contains(path) => Ok(Vec::new()),
            None => Err(io::ErrorKind::NotFound.into()),
        };
        with_big_stack(|| self.compile_with(cuda_arch, &loader))
    }

    fn compile_with(&self, cuda_arch: u32, loader: &dyn Loader) -> Unit {
        let (instances, epilogue) = (self.instances.clone(), self.epilogue.clone());
        let mut options = Options { instances, epilogue, ..self.options.for_compiler(cuda_arch) };
        options.preprocess.unix_time = self.unix_time;
        if self.options.pre_includes.is_empty() {
            return compile_unit(&self.path, &options, loader);
        }
        let files = self.options.pre_includes.iter().chain([&self.path]);
        let main: String = files.map(|file| format!("#include \"{file}\"\n")).collect();
        let read =
            |path: &str| if path == COMMAND_LINE { Ok(main.clone().into_bytes()) } else { loader.read(path) };
        compile_unit(COMMAND_LINE, &options, &read)
    }

    /// Does host code that was built with this bundle fit that compilation of it?
    pub fn fits(&self, interface: &Interface) -> bool {
        self.symbols == symbols_of(interface)
    }

    /// A name that only this bundle's object defines.
    pub fn symbol(&self) -> String {
        format!("__minicuda_file_{}", &blake3::hash(&self.encode()).to_hex()[..16])
    }

    /// As a C string.
    pub fn encode(&self) -> Vec<u8> {
        let json = serde_json::to_string(self).expect("all keys are strings");
        format!("{MARKER}{json}\0").into_bytes()
    }

    /// The bundles among the bytes of a file, each once.
    pub fn find_all(bytes: &[u8]) -> Vec<Bundle> {
        let mut seen = BTreeSet::new();
        let starts = memchr::memmem::find_iter(bytes, MARKER).map(|at| &bytes[at + MARKER.len()..]);
        let texts = starts.map(|rest| &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())]);
        texts.filter(|&text| seen.insert(text)).filter_map(|text| serde_json::from_slice(text).ok()).collect()
    }
}

/// Enough to find the mistakes in a program.
pub(crate) const UNOPTIMISED: passes::Options =
    passes::Options { optimize: false, fmad: true, keep_assignments: false };

/// Compiles and joins bundles. The result's sources start with `known`, whose ids stay the same.
pub(crate) fn link_bundles(
    bundles: &[&Bundle],
    cuda_arch: u32,
    known: &Sources,
    limits: passes::Options,
) -> Linked {
    let options = bundles.iter().fold(limits, |limits, bundle| bundle.options.passes().within(limits));
    let mut linked = with_big_stack(|| {
        let (diagnostics, object, interface) = Default::default();
        let first = Unit { sources: known.clone(), diagnostics, object, interface };
        let units = bundles.iter().map(|bundle| bundle.compile(cuda_arch));
        link::link([first].into_iter().chain(units).collect(), &options)
    });
    linked.interfaces.remove(0);
    linked
}

fn symbols_of(interface: &Interface) -> Vec<String> {
    let kernels = interface.kernels.iter().map(|kernel| {
        let sizes: Vec<_> = kernel.params.iter().map(|param| param.size).collect();
        format!("{}{sizes:?}", kernel.name)
    });
    kernels.chain(interface.variables.iter().map(|variable| variable.name.clone())).collect()
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs())
}
