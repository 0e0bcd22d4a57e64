//! Gives a launch's arguments the types of the kernel's parameters, and makes its buffers.

use std::path::Path;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{FuncId, Function, Module, ParamKind, Scalar};
use minicuda_vgpu::{AllocationKind, Memory};

use super::buffer::Buffer;
use super::number::{Number, type_name};
use super::syntax::{Argument, Call, Filler};
use super::{Array, Result, choices, error};

/// `random` gives integers below this: they fit every type, and sums of many do not overflow.
const RANDOM_INTEGERS: u64 = 100;

/// Arguments that are ready for the device.
pub struct Bound {
    pub bytes: Vec<u8>,
    pub buffers: Vec<Buffer>,
}

/// An error says what is wrong with an argument, and perhaps what to write instead.
type Checked<T> = std::result::Result<T, (String, Option<String>)>;

/// `call` has one argument for each of the kernel's parameters.
pub fn bind(
    module: &Module,
    kernel: FuncId,
    call: &Call,
    earlier: &[Buffer],
    memory: &mut Memory,
) -> Result<Bound> {
    let func = &module.functions[kernel];
    let (offsets, size) = func.param_offsets();
    let mut bytes = vec![0; size as usize];
    let (values, buffers) = bind_each(&parameters(func), call, earlier, memory)
        .map_err(|error| error.with_related(module.user_span(func.loc), "the kernel is defined here"))?;
    for ((param, offset), bits) in func.params.iter().zip(offsets).zip(values) {
        let size = param.kind.size() as usize;
        bytes[offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
    Ok(Bound { bytes, buffers })
}

/// The bits to pass for each parameter, and the buffers that they point to.
pub fn bind_each(
    params: &[(String, ParamKind)],
    call: &Call,
    earlier: &[Buffer],
    memory: &mut Memory,
) -> Result<(Vec<u64>, Vec<Buffer>)> {
    let mut binder = Binder { memory, earlier, buffers: Vec::new() };
    let bind = |((name, kind), (argument, span)): (&(String, ParamKind), &(Argument, _))| {
        binder
            .bind(name.clone(), *kind, argument)
            .map_err(|(message, help)| Box::new(Diagnostic { help, ..error(*span, message) }))
    };
    let values = params.iter().zip(&call.arguments).map(bind).collect::<Result<_>>()?;
    Ok((values, binder.buffers))
}

pub fn parameters(func: &Function) -> Vec<(String, ParamKind)> {
    func.params.iter().enumerate().map(|(index, param)| (parameter_name(func, index), param.kind)).collect()
}

/// A parameter with no name goes by its number, from 1.
fn parameter_name(func: &Function, index: usize) -> String {
    func.values[func.params[index].value]
        .name
        .as_deref()
        .map_or_else(|| format!("arg{}", index + 1), String::from)
}

struct Binder<'a> {
    memory: &'a mut Memory,
    earlier: &'a [Buffer],
    buffers: Vec<Buffer>,
}

impl Binder<'_> {
    /// The bits to pass.
    fn bind(&mut self, name: String, kind: ParamKind, argument: &Argument) -> Checked<u64> {
        let use_main = || Some("launch this kernel from a `main`, or pass plain numbers and arrays".into());
        match (kind, argument) {
            (ParamKind::Aggregate { .. }, _) => {
                Err((format!("`{name}` is a struct, which a launch cannot make"), use_main()))
            }
            (
                ParamKind::Buffer { .. } | ParamKind::Scalar(Scalar::Ptr),
                Argument::Number(Number::Integer(0)),
            ) => Ok(0),
            (ParamKind::Buffer { element: Scalar::Ptr, .. } | ParamKind::Scalar(Scalar::Ptr), _) => Err((
                format!("`{name}` does not point to numbers, so a launch cannot make its buffer"),
                use_main(),
            )),
            (ParamKind::Scalar(scalar), Argument::Number(number)) => encode(*number, scalar, &name),
            (ParamKind::Scalar(scalar), _) => Err((
                format!("`{name}` has type `{}`, so it needs a number", type_name(scalar)),
                Some("write the number itself: a launch cannot use the file's names".into()),
            )),
            (ParamKind::Buffer { element, count }, _) => {
                let mut buffer = Buffer { name, address: 0, element, group: count, shape: Vec::new() };
                self.make(&mut buffer, argument)?;
                let address = buffer.address;
                self.buffers.push(buffer);
                Ok(address)
            }
        }
    }

    /// Gives `buffer` its shape, address and contents.
    fn make(&mut self, buffer: &mut Buffer, argument: &Argument) -> Checked<()> {
        match argument {
            Argument::Number(number) => Err((
                format!("`{}` is a pointer, so it needs a buffer, not the number {number}", buffer.name),
                Some(
                    "write `zeros(N)`, `ones(N)`, `iota(N)`, `random(N)` or a list such as `[1, 2, 3]`"
                        .into(),
                ),
            )),
            Argument::Filled(filler, items) => self.fill(buffer, *filler, *items),
            Argument::List(numbers) => {
                self.store(buffer, vec![numbers.len() as u64], numbers.iter().copied())
            }
            Argument::File(path) => self.load(buffer, path),
            Argument::Name(name) => self.reuse(buffer, name),
        }
    }

    fn fill(&mut self, buffer: &mut Buffer, filler: Filler, items: u64) -> Checked<()> {
        // Each buffer has its own random numbers, the same in every run.
        let mut random = fastrand::Rng::with_seed((self.earlier.len() + self.buffers.len()) as u64);
        let element = buffer.element;
        let integer = |bits| {
            if element.is_float() { Number::Integer(i128::from(bits)) } else { Number::decode(element, bits) }
        };
        let numbers = (0..).map(|index| match filler {
            Filler::Zeros => integer(0),
            Filler::Ones => integer(1),
            Filler::Iota => integer(index),
            Filler::Random if element.is_float() => Number::Float(random.f32().into()),
            Filler::Random if element == Scalar::Pred => integer(random.u64(..2)),
            Filler::Random => integer(random.u64(..RANDOM_INTEGERS)),
        });
        let shape = if buffer.group == 1 { vec![items] } else { vec![items, buffer.group.into()] };
        match filler {
            Filler::Zeros => self.store(buffer, shape, numbers.take(0)),
            Filler::Ones => self.store(buffer, shape, numbers.take(1)).map(|()| self.repeat_first(buffer)),
            Filler::Iota | Filler::Random => self.store(buffer, shape, numbers),
        }
    }

    /// Far quicker than encoding each number.
    fn repeat_first(&mut self, buffer: &Buffer) {
        let mut filled = buffer.element.size() as usize;
        let len = filled * buffer.shape.iter().product::<u64>() as usize;
        while filled < len {
            let bytes = self.memory.bytes_mut(buffer.address, len as u64).expect("it was just allocated");
            bytes.copy_within(..filled.min(len - filled), filled);
            filled *= 2;
        }
    }

    fn load(&mut self, buffer: &mut Buffer, path: &Path) -> Checked<()> {
        let array = Array::read(path)
            .map_err(|problem| (format!("cannot read {}: {problem}", path.display()), None))?;
        self.store(buffer, array.shape.clone(), array.numbers())
    }

    fn reuse(&self, buffer: &mut Buffer, name: &str) -> Checked<()> {
        let Some(earlier) = self.earlier.iter().rfind(|earlier| earlier.name == name) else {
            let known = self.earlier.iter().map(|earlier| earlier.name.as_str());
            return Err((
                format!("no earlier launch has a buffer called `{name}`"),
                Some(choices("earlier buffers", known)),
            ));
        };
        if earlier.element != buffer.element {
            let (held, wanted) = (type_name(earlier.element), type_name(buffer.element));
            return Err((
                format!("`{name}` holds `{held}`, but `{}` points to `{wanted}`", buffer.name),
                None,
            ));
        }
        (buffer.address, buffer.shape) = (earlier.address, earlier.shape.clone());
        Ok(())
    }

    fn store(
        &mut self,
        buffer: &mut Buffer,
        shape: Vec<u64>,
        numbers: impl Iterator<Item = Number>,
    ) -> Checked<()> {
        let (name, size) = (&buffer.name, buffer.element.size() as usize);
        let count = shape.iter().copied().fold(1, u64::saturating_mul);
        let len = count.saturating_mul(size as u64);
        let address = self
            .memory
            .allocate(len, AllocationKind::Device)
            .map_err(|problem| (problem.to_string(), None))?;
        if !count.is_multiple_of(buffer.group.into()) {
            return Err((
                format!("`{name}` needs {} numbers for each element, but gets {count}", buffer.group),
                None,
            ));
        }
        self.memory.mark_initialized(address, len);
        // Only what is not zero gets written, so `zeros` stays a buffer that the host never filled, where
        // the device notices more overruns.
        let mut numbers = numbers
            .take(count as usize)
            .enumerate()
            .skip_while(|(_, number)| matches!(number, Number::Integer(0)))
            .peekable();
        if numbers.peek().is_some() {
            let bytes = self.memory.bytes_mut(address, len).expect("it was just allocated");
            for (index, number) in numbers {
                bytes[index * size..][..size]
                    .copy_from_slice(&encode(number, buffer.element, name)?.to_le_bytes()[..size]);
            }
        }
        (buffer.address, buffer.shape) = (address, shape);
        Ok(())
    }
}

fn encode(number: Number, format: Scalar, name: &str) -> Checked<u64> {
    number
        .encode(format)
        .ok_or_else(|| (format!("`{name}` needs `{}`, which cannot hold {number}", type_name(format)), None))
}
