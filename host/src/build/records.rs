//! Reads from the host compiler's assembly text which stubs and shadows it made, and lists them for the registry.
//!
//! Only the host compiler knows which instances of a template kernel a program launches. Each stub has a static
//! variable, its *record*, whose mangled name spells out the function around it:
//!
//! ```text
//! _ZZ4fillIfLi4EEvPT_E19__minicuda_instance     the record, which holds the sizes of the parameters
//!  _Z4fillIfLi4EEvPT_                           the stub: void fill<float, 4>(float*)
//! ```
//!
//! Ordinary kernels and variables have records too, named after their numbers, which hold their addresses.
//! Assembly can name all of these, even the private ones, so the table needs no code to fill it in.

use std::collections::HashSet;
use std::fmt::Write;
use std::io;
use std::path::Path;
use std::process::Command;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::interface::Interface;

use crate::os;
use crate::profile::clock::STAND_INS;
use crate::registry::Kind;
use crate::rewrite::{quote, record};

#[derive(Default)]
pub(super) struct Records<'a> {
    /// The records of ordinary kernels and of variables, with their numbers.
    numbered: Vec<(Kind, usize, &'a str)>,
    instances: Vec<Instance<'a>>,
    labels: HashSet<&'a str>,
}

struct Instance<'a> {
    record: &'a str,
    stub: String,
    sizes: Vec<u64>,
}

impl<'a> Records<'a> {
    pub fn read(assembly: &'a str) -> Self {
        let (mut records, mut labels, mut lines) = (Records::default(), HashSet::new(), assembly.lines());
        while let Some(line) = lines.next() {
            let Some((label, _)) = line.split_once(':').filter(|_| !line.starts_with(['\t', ' ', '.', '#']))
            else {
                continue;
            };
            labels.insert(label);
            if let Some(stub) = stub_of(label) {
                let values = lines.clone().map_while(|line| line.split_whitespace().nth(1)?.parse().ok());
                let sizes = values.take_while(|&size| size != record::END_OF_SIZES).collect();
                records.instances.push(Instance { record: label, stub, sizes });
            }
            for (kind, name) in [(Kind::Kernel, record::KERNEL), (Kind::Variable, record::VARIABLE)] {
                let number =
                    label.rsplit_once(name).and_then(|(_, rest)| rest.split('_').next()?.parse().ok());
                records.numbered.extend(number.map(|number| (kind, number, label)));
            }
        }
        // A stub that nothing uses may be dropped while its record stays.
        records.instances.retain(|instance| labels.contains(instance.stub.as_str()));
        Records { labels, ..records }
    }

    /// The instances as C++ text. The demangler that comes with the compiler knows all that it can mangle.
    pub fn instance_names(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        // A command line has only so much room.
        for instances in self.instances.chunks(50) {
            let stubs: Vec<_> = instances.iter().map(|instance| instance.stub.as_str()).collect();
            names.extend(demangle(&stubs)?.lines().map(String::from));
        }
        if names.len() == self.instances.len() {
            Ok(names)
        } else {
            Err(io::Error::other("`c++filt` failed"))
        }
    }

    /// Both sides must agree on the bytes that a launch hands over.
    pub fn check_sizes(&self, interface: &Interface) -> impl Iterator<Item = Diagnostic> {
        self.instances.iter().zip(&interface.instances).filter_map(|(Instance { sizes: host, .. }, kernel)| {
            let device: Vec<_> = kernel.params.iter().map(|param| param.size).collect();
            let name = &kernel.name;
            let message = format!("the parameters of `{name}` take {host:?} bytes in host code, but {device:?} in device code");
            let help = "both sides must see one definition of each type; look for `#ifdef __CUDA_ARCH__`";
            (*host != device).then(|| Diagnostic::error("layout-mismatch", kernel.span, message).with_help(help))
        })
    }

    /// Assembly text for the object's `registry::Table`, the symbol by which a link asks for it, and its clocks.
    pub fn table(&self, bundle: &Path, symbol: &str) -> String {
        // A template's stub cannot name itself, so it launches by its record's address.
        let instances = self.instances.iter().enumerate().flat_map(|(index, instance)| {
            [instance.record, &instance.stub].map(|label| (Kind::Instance, index, label))
        });
        let rows: Vec<_> = self.numbered.iter().copied().chain(instances).collect();
        let (table, count) = (record::TABLE, rows.len());
        let clocks = STAND_INS.iter().filter(|(name, _)| !self.labels.contains(&*os::label(name)));
        let mut text: String = clocks.map(|(name, ours)| os::stand_in(name, ours)).collect();
        text += &format!(
            "\n.data\n.p2align 3\n{table}:\n.quad {table}_bundle, {table}_rows, {count}\n{table}_rows:\n"
        );
        for (kind, index, label) in rows {
            writeln!(text, ".quad {}, {index}, {label}", kind as u64).expect("a String takes any text");
        }
        // A byte of its own, since Mach-O's linker moves and drops what lies between labels.
        text += &(os::define_weakly(symbol) + ".byte 0\n");
        text + &format!("{table}_bundle:\n.incbin {}\n", quote(&bundle.to_string_lossy()))
    }
}

/// A line for each label.
fn demangle(labels: &[&str]) -> io::Result<String> {
    // Demanglers disagree on whether to expect Mach-O's extra `_`, so they get none, and `-n` says so.
    let symbols: Vec<_> = labels.iter().map(|label| format!("_{}", label.trim_start_matches('_'))).collect();
    let run = |flags: &[&str]| {
        let output = Command::new("c++filt").args(flags).args(&symbols).output();
        output.map_err(|why| io::Error::other(format!("cannot run `c++filt`: {why}")))
    };
    // GNU's leaves long names alone without this option, which LLVM's refuses.
    let output = run(&["-n", "--no-recurse-limit"])?;
    let output = if output.status.success() { output } else { run(&["-n"])? };
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The symbol of the function around an instance's record.
fn stub_of(label: &str) -> Option<String> {
    let function = label.strip_suffix(&format!("E{}{}", record::INSTANCE.len(), record::INSTANCE))?;
    Some(function.replacen("_ZZ", "_Z", 1))
}
