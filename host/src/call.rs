//! Calling the host functions of a file that has no `main`.
//!
//! Only the host compiler knows their parameters. So the file is built with a line added for each function, where
//! the templates of `minicuda_call.h` describe it and wrap it, and the result is loaded into this process.

use std::ffi::{CStr, c_char, c_int};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{ParamKind, Scalar};
use minicuda_compiler::source::Span;

use crate::build::{self, Builder, Built, Options, Output};
use crate::settings::Settings;
use crate::{os, process};

pub struct HostFunction {
    pub params: Vec<ParamKind>,
    call: Wrapper,
}

/// A number's bytes, or those of a buffer, which the call changes.
#[repr(C)]
pub struct Argument {
    pub bytes: *mut u8,
    pub size: usize,
}

type Wrapper = unsafe extern "C" fn(*const Argument) -> c_int;

#[repr(C)]
struct Callee {
    params: *const c_char,
    call: Wrapper,
}

/// Builds and loads the files, and finds the functions that are named.
///
/// # Safety
/// Host code is native code, and can do anything to the process.
pub unsafe fn load(
    files: &[String],
    names: &[String],
    mut options: Options,
    settings: &Settings,
) -> build::Result<Vec<HostFunction>> {
    options.device.pre_includes.push("minicuda_call.h".into());
    let wrap = |(index, name)| {
        let body = format!("return ::__minicuda_call::describe<{name}>({name});");
        format!(
            "\n# 1 \"<--launch>\"\nextern \"C\" __minicuda_callee __minicuda_callee{index}() {{ {body} }}\n"
        )
    };
    options.host_epilogue = names.iter().enumerate().map(wrap).collect();
    let Built { binary, .. } = match build::cached_program(files, Output::Loadable, &options) {
        Some(built) => built,
        None => Builder::new(options)?.program(files, Output::Loadable)?,
    };
    // SAFETY: the caller accepts what the code does.
    let library = unsafe { process::load(binary, settings) }.map_err(|error| *error)?;
    let find = |index| {
        // SAFETY: this is the function that was added above, and its text is a static C string.
        unsafe {
            let describe =
                library.function::<unsafe extern "C" fn() -> Callee>(&format!("__minicuda_callee{index}"));
            let Callee { params, call } =
                describe.map_err(|why| Diagnostic::error("host-build", Span::NOWHERE, why.to_string()))?();
            Ok(HostFunction {
                params: CStr::from_ptr(params).to_bytes().chunks(3).map(param_kind).collect(),
                call,
            })
        }
    };
    (0..names.len()).map(find).collect()
}

fn param_kind(code: &[u8]) -> ParamKind {
    let element = match code[1..] {
        [b'b', _] => Some(Scalar::Pred),
        [kind, size] => format!("{}{}", char::from(kind), u32::from(size - b'0') * 8).parse().ok(),
        _ => None,
    };
    match (code[0], element) {
        (b'*', Some(element)) => ParamKind::Buffer { element, count: 1 },
        (b'*', None) => ParamKind::Scalar(Scalar::Ptr),
        (_, Some(scalar)) => ParamKind::Scalar(scalar),
        (_, None) => ParamKind::Aggregate { size: 0, align: 1 },
    }
}

impl HostFunction {
    /// Calls it and waits for the device. `Err` holds the CUDA error that it left.
    ///
    /// # Safety
    /// There must be an argument for each parameter, whose bytes nothing else uses meanwhile.
    pub unsafe fn call(&self, arguments: &[Argument]) -> Result<(), i32> {
        // SAFETY: the caller promises it.
        let status = unsafe { (self.call)(arguments.as_ptr()) };
        os::flush_c_stdout();
        if status == 0 { Ok(()) } else { Err(status) }
    }
}
