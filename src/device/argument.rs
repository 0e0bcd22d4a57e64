//! A kernel's arguments, checked against its parameters and packed as the device wants them.

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{FuncId, Module, ParamKind, Scalar};

use self::sealed::{Passed, Value};
use super::buffer::{Buffer, Dropped, Element};
use crate::launch::{Number, parameters, type_name};
use crate::{Error, Result};

/// What a kernel can be given.
///
/// | Argument | For a parameter that is |
/// | --- | --- |
/// | An integer, a float or a `bool` | A number. A float takes any, and an integer only what it holds exactly |
/// | A [`Buffer`] | A pointer to numbers of its format; any buffer will do for a pointer to a struct or to `void` |
/// | An array, such as `[f32; 3]` or `[u8; 24]` | A struct or vector of that many bytes |
pub trait Argument: Passed {}

impl<T: Passed> Argument for T {}

mod sealed {
    use super::{Dropped, Number, Result, Scalar};

    pub trait Passed {
        fn value(&self, device: &Dropped) -> Result<Value<'_>>;
    }

    pub enum Value<'a> {
        Number(Number),
        Pointer(u64, Scalar),
        Bytes(&'a [u8]),
    }
}

macro_rules! numbers {
    ($kind:ident: $($type:ty),*) => {
        $(impl Passed for $type {
            fn value(&self, _: &Dropped) -> Result<Value<'_>> {
                Ok(Value::Number(Number::$kind(*self as _)))
            }
        })*
    };
}

numbers!(Integer: bool, i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);
numbers!(Float: f32, f64);

impl<T: Element> Passed for Buffer<T> {
    fn value(&self, device: &Dropped) -> Result<Value<'_>> {
        Ok(Value::Pointer(self.address_on(device)?, T::FORMAT))
    }
}

impl<T: Element, const N: usize> Passed for [T; N] {
    fn value(&self, _: &Dropped) -> Result<Value<'_>> {
        Ok(Value::Bytes(bytemuck::bytes_of(self)))
    }
}

/// There is one argument for each parameter.
pub fn pack(
    module: &Module,
    kernel: FuncId,
    arguments: &[&dyn Argument],
    device: &Dropped,
) -> Result<Vec<u8>> {
    let func = &module.functions[kernel];
    let (offsets, size) = func.param_offsets();
    let mut packed = vec![0; size as usize];
    for (((name, kind), offset), argument) in parameters(func).into_iter().zip(offsets).zip(arguments) {
        let place = &mut packed[offset as usize..][..kind.size() as usize];
        store(argument.value(device)?, kind, place).map_err(|problem| {
            let error =
                Diagnostic::error("launch", module.user_span(func.loc), format!("`{name}` {problem}"));
            Error::new(vec![error], module.sources.clone())
        })?;
    }
    Ok(packed)
}

fn store(value: Value, kind: ParamKind, place: &mut [u8]) -> std::result::Result<(), String> {
    let bits = match (kind, value) {
        (ParamKind::Aggregate { .. }, Value::Bytes(bytes)) if bytes.len() == place.len() => {
            place.copy_from_slice(bytes);
            return Ok(());
        }
        (ParamKind::Aggregate { size, .. }, _) => {
            return Err(format!("is a struct, so it needs an array of {size} bytes"));
        }
        (ParamKind::Buffer { element, .. }, Value::Pointer(_, held)) if !fits(held, element) => {
            return Err(format!(
                "points to `{}`, but the buffer holds `{}`",
                type_name(element),
                type_name(held)
            ));
        }
        (ParamKind::Buffer { .. } | ParamKind::Scalar(Scalar::Ptr), Value::Pointer(address, _)) => address,
        (ParamKind::Buffer { .. } | ParamKind::Scalar(Scalar::Ptr), _) => {
            return Err("is a pointer, so it needs a buffer".into());
        }
        (ParamKind::Scalar(format), Value::Number(number)) => number
            .encode(format)
            .ok_or_else(|| format!("needs `{}`, which cannot hold {number}", type_name(format)))?,
        (ParamKind::Scalar(_), _) => return Err("needs a number".into()),
    };
    place.copy_from_slice(&bits.to_le_bytes()[..place.len()]);
    Ok(())
}

/// Bytes serve for `bool` and for `char`, whose sign varies between hosts.
fn fits(held: Scalar, wanted: Scalar) -> bool {
    held == wanted || (held.size(), wanted.size()) == (1, 1)
}
