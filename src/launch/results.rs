//! Running launches for their results rather than to print them, and comparing those.

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{Module, Space};
use minicuda_vgpu::{Device, Engine, Memory, Meter, Options, Profile, Program};

use super::npy::Array;
use super::number::bits_of;
use super::{Plan, Report, Session};
use crate::{Error, Result};

/// All that some launches left behind.
pub struct Results {
    /// In the order that they were passed.
    buffers: Vec<Contents>,
    /// The bytes of each `__device__` variable.
    variables: Vec<(String, Vec<u8>)>,
    output: Vec<u8>,
    pub report: Report,
}

pub struct Contents {
    name: String,
    pub array: Array,
    address: u64,
    is_changed: bool,
}

/// A device on which every run is the same.
pub fn interpreter(profile: &Profile) -> Result<Device> {
    let options = Options { engine: Engine::Interp, threads: 1, ..Options::default() };
    Device::new(profile.clone(), options).map_err(Error::of)
}

/// Runs on a new device, for at most `limit` warp instructions.
pub fn metered(module: &Module, plan: &Plan, profile: &Profile, limit: u64) -> Result<(Results, Meter)> {
    let mut device = interpreter(profile)?;
    device.start_metering(limit);
    Ok((capture(module, plan, &mut device), device.stop_metering()))
}

pub fn capture(module: &Module, plan: &Plan, device: &mut Device) -> Results {
    let (mut sources, mut output) = (module.sources.clone(), Vec::new());
    let mut session = Session { shows_buffers: false, ..Session::new(device, &mut output) };
    let program = session.run(module.clone(), plan, &mut sources);
    let memory = session.device.memory_mut();
    let contents = |buffer: &super::Buffer| Contents {
        name: buffer.name.clone(),
        array: Array {
            shape: buffer.shape.clone(),
            format: buffer.element,
            bytes: buffer.bytes(memory).into(),
        },
        address: buffer.address,
        is_changed: session.changed.contains(&buffer.address),
    };
    let buffers = session.buffers.iter().map(contents).collect();
    let variables = program.as_ref().map(|program| variables(program, memory)).unwrap_or_default();
    let report = session.report(program.map(drop), sources);
    Results { buffers, variables, output, report }
}

fn variables(program: &Program, memory: &mut Memory) -> Vec<(String, Vec<u8>)> {
    let mut found = Vec::new();
    for (id, global) in program.module().globals.iter().filter(|(_, global)| global.space == Space::Global) {
        let address = program.address_of(id).expect("it is not shared");
        let mut bytes = memory.bytes(address, global.size).expect("it is never freed").to_vec();
        // Addresses differ from one device to the next.
        bytes
            .chunks_mut(8)
            .filter(|word| memory.allocation(bits_of(word)).is_some())
            .for_each(|word| word.fill(1));
        found.push((global.name.clone(), bytes));
    }
    found
}

impl Results {
    pub fn is_success(&self) -> bool {
        !self.report.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn into_success(mut self) -> Result<Self> {
        if self.is_success() {
            return Ok(self);
        }
        self.report.diagnostics.retain(Diagnostic::is_error);
        Err(Error(self.report))
    }

    /// The last buffer that was passed under this name.
    pub fn buffer(&self, name: &str) -> Option<&Contents> {
        self.buffers.iter().rfind(|buffer| buffer.name == name)
    }

    /// A name for each buffer that was changed, or else what is wrong with the launches.
    pub fn changed_buffers(&self) -> std::result::Result<Vec<String>, String> {
        let mut names: Vec<String> = Vec::new();
        for changed in self.buffers.iter().filter(|buffer| buffer.is_changed) {
            let finds_it =
                |name: &&String| self.buffer(name).is_some_and(|found| found.address == changed.address);
            let Some(name) = self.buffers.iter().map(|buffer| &buffer.name).find(finds_it) else {
                return Err(format!(
                    "passes a new `{}` after changing one: split it, or name its `outputs`",
                    changed.name
                ));
            };
            names.extend((!names.contains(name)).then(|| name.clone()));
        }
        if names.is_empty() { Err("changes no buffer: name its `outputs`".into()) } else { Ok(names) }
    }

    /// The first way in which these are not exactly the `expected` results of the same launches.
    pub fn difference_from(&self, expected: &Results) -> Option<String> {
        let mut buffers = self.buffers.iter().zip(&expected.buffers);
        let in_variable = |(name, old): &(String, Vec<u8>)| {
            let (_, new) = self.variables.iter().find(|(other, _)| other == name)?;
            let (byte, (new, old)) = new.iter().zip(old).enumerate().find(|(_, (new, old))| new != old)?;
            Some(format!("byte {byte} of the variable `{name}` is {new:#04x}, but should be {old:#04x}"))
        };
        (buffers.find_map(|(new, old)| new.array.difference(&old.array, &old.name, None)))
            .or_else(|| expected.variables.iter().find_map(in_variable))
            .or_else(|| (self.lines() != expected.lines()).then(|| "`printf` prints other lines".into()))
    }

    /// Sorted, since threads may print in any order.
    fn lines(&self) -> Vec<&[u8]> {
        let mut lines: Vec<_> = self.output.split(|&byte| byte == b'\n').collect();
        lines.sort();
        lines
    }
}

impl Array {
    /// Says where it first differs. A float may be off by `tolerance`, relative to its expected value or to 1 if
    /// that is more. With no tolerance even the sign of a zero counts. Any NaN equals any NaN.
    pub fn difference(&self, expected: &Array, name: &str, tolerance: Option<f64>) -> Option<String> {
        let (count, wanted) = (self.count(), expected.count());
        if count != wanted {
            return Some(format!("`{name}` has {count} numbers, but should have {wanted}"));
        }
        let pairs = self.numbers().zip(expected.numbers()).enumerate();
        let mut wrong = pairs.filter(|&(_, (found, wanted))| !found.is_near(wanted, tolerance));
        let (index, (found, wanted)) = wrong.next()?;
        let (found, wanted) = (found.spelt_as(self.format), wanted.spelt_as(expected.format));
        let others = match wrong.count() {
            0 => String::new(),
            more => format!("; {} of its {count} numbers are wrong", more + 1),
        };
        Some(format!("`{name}[{index}]` is {found}, but should be {wanted}{others}"))
    }
}
