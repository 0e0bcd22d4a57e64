//! Wording for mistakes in host code that a C++ compiler, knowing nothing of CUDA, would describe badly.

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::interface::Interface;
use minicuda_compiler::source::Span;

use crate::rewrite::{DEVICE_BUILTINS, marker};

const SEE_THE_MANUAL: &str = "docs/compatibility.md lists the parts of CUDA that minicuda has";

/// How the names of CUDA's libraries and of their headers start.
const LIBRARIES: [&str; 12] = [
    "cuda", "cublas", "curand", "cufft", "cusparse", "cusolver", "cudnn", "nvtx", "nvrtc", "nccl", "thrust/",
    "cub/",
];

/// How GCC and clang say that a name is not declared.
const UNDECLARED: [&str; 5] = [
    "was not declared",
    "does not name a type",
    "has not been declared",
    "undeclared identifier",
    "unknown type name",
];

pub(super) fn explain_error(
    text: &str,
    notes: &[&str],
    span: Span,
    in_launch: bool,
    interface: &Interface,
) -> Diagnostic {
    let name = quoted_name(text);
    let is_undeclared = UNDECLARED.iter().any(|phrase| text.contains(phrase));
    let kernel =
        interface.kernels.iter().find(|kernel| kernel.name.rsplit("::").next() == name.rsplit("::").next());
    let amount = kernel.and_then(|kernel| wrong_amount(text, notes, kernel.params.len()));

    if text.contains(marker::DEVICE_CALL) && in_launch {
        let message =
            format!("`{name}` is a `__device__` function, which host code can neither launch nor call");
        Diagnostic::error("device-call", span, message)
            .with_help("mark it `__global__` to launch it, or `__host__ __device__` to call it")
    } else if shifts_a_kernel(text) {
        Diagnostic::error("bad-launch", span, "a launch has three `<` and three `>`")
            .with_help("it reads `kernel<<<blocks, threads>>>(arguments)`")
    } else if text.starts_with("no matching function") && matches!(name, "cudaMalloc" | "cudaMallocManaged") {
        Diagnostic::error("host-code", span, format!("`{name}` takes the address of a pointer, and a size"))
            .with_help(format!("write `{name}(&data, bytes)`"))
    } else if text.contains(marker::DEVICE_CALL) {
        Diagnostic::error(
            "device-call",
            span,
            format!("host code cannot call `{name}`, a `__device__` function"),
        )
        .with_help("mark it `__host__ __device__` to compile it for both, or call it from a kernel")
    } else if let Some((_, difference)) = text.rsplit_once(marker::LAYOUT) {
        Diagnostic::error("layout-mismatch", span, difference.trim_end_matches('"')).with_help(
            "both sides must see one definition; look for `#ifdef __CUDA_ARCH__` or `#pragma pack`",
        )
    } else if text.contains(marker::CONFIGURE) {
        Diagnostic::error("bad-launch", span, "this launch's configuration is not valid")
            .with_help("it is `<<<blocks, threads>>>`, optionally followed by shared bytes and a stream")
    } else if let Some(amount) = amount.filter(|_| in_launch) {
        let error =
            Diagnostic::error("bad-launch", span, format!("{amount} arguments in this launch of `{name}`"));
        match signature(name, interface) {
            Some(signature) => error.with_help(format!("the kernel is `{signature}`")),
            None => error,
        }
    } else if let Some(header) = missing_header(text) {
        explain_missing_header(header, span)
    } else if is_undeclared {
        explain_undeclared(name, text, span)
    } else {
        let text = if in_launch { text.replace("'static_cast'", "the launch") } else { text.into() };
        Diagnostic::error("host-code", span, tidy(&text))
    }
}

/// `kernel<<blocks, threads>>`, in GCC's words or in clang's.
fn shifts_a_kernel(text: &str) -> bool {
    (text.contains("'operator<<'") && text.contains(" 'void("))
        || text.starts_with("invalid operands to binary expression ('void (")
}

/// What is amiss with the arguments of a call, if that is the error. clang counts them only in a note.
fn wrong_amount(text: &str, notes: &[&str], wanted: usize) -> Option<&'static str> {
    if !text.starts_with("no matching function") {
        return ["too few", "too many"].into_iter().find(|amount| text.starts_with(amount));
    }
    let given = match notes {
        [note] => note.split_once(", but ").and_then(|(_, rest)| rest.split(' ').next()),
        _ => None,
    };
    Some(match given.and_then(|count| if count == "no" { Some(0) } else { count.parse().ok() }) {
        Some(given) if given < wanted => "too few",
        Some(_) => "too many",
        None => "the wrong",
    })
}

fn explain_undeclared(name: &str, text: &str, span: Span) -> Diagnostic {
    let suggestion =
        text.split_once("; did you mean ").map(|(_, name)| format!("did you mean {}", tidy(name)));
    let is_device_only = DEVICE_BUILTINS.contains(&name)
        || ["__syncthreads", "__shfl", "atomicAdd"].iter().any(|start| name.starts_with(start));
    if is_device_only {
        Diagnostic::error("device-call", span, format!("`{name}` exists only in device code"))
            .with_help("if this function is meant to run on the GPU, mark it `__global__` or `__device__`")
    } else if is_cuda_name(name) {
        let help = suggestion
            .map_or(SEE_THE_MANUAL.into(), |suggestion| format!("{suggestion} If not, {SEE_THE_MANUAL}"));
        unsupported(name, span).with_help(help)
    } else {
        let error = Diagnostic::error("unknown-name", span, format!("`{name}` is not declared"));
        Diagnostic { help: suggestion, ..error }
    }
}

fn explain_missing_header(header: &str, span: Span) -> Diagnostic {
    let others = ["cooperative_groups", "mma.h", "nvToolsExt", "cuComplex"];
    if LIBRARIES.iter().chain(&others).any(|start| header.starts_with(start)) {
        let message = format!("cannot find `{header}`: it is not one of the CUDA headers that minicuda has");
        return Diagnostic::error("unsupported", span, message).with_help(SEE_THE_MANUAL);
    }
    Diagnostic::error("missing-include", span, format!("cannot find the header `{header}`"))
        .with_help("check the spelling, or add its folder with `-I`")
}

pub(super) fn explain_kernel_call(text: &str, span: Span) -> Diagnostic {
    let name = quoted_name(text);
    Diagnostic::error(
        "bad-launch",
        span,
        format!("`{name}` is a kernel, so it must be launched rather than called"),
    )
    .with_help(format!("say how many threads should run it: `{name}<<<blocks, threads>>>(...)`"))
}

pub(super) fn explain_undefined(symbol: &str, span: Span) -> Diagnostic {
    if let Some(name) = symbol.strip_prefix("__minicuda_device::") {
        return explain_undeclared(name, "", span);
    } else if is_cuda_name(symbol) && !symbol.contains('(') {
        return unsupported(symbol, span).with_help(SEE_THE_MANUAL);
    }
    let help = if symbol.starts_with("omp_") {
        "OpenMP has to be asked for: add `-Xcompiler -fopenmp`"
    } else if symbol.contains('(') {
        "check that its definition has the same parameter types; if that is in another source file, add the file to the command"
    } else {
        "add the source file that defines it to the command, or name its library, as in `-lz`"
    };
    Diagnostic::error("undefined-symbol", span, format!("`{symbol}` is declared and used, but never defined"))
        .with_help(help)
}

fn unsupported(name: &str, span: Span) -> Diagnostic {
    let message = match is_driver_name(name) {
        true => format!("`{name}` is part of the driver API, which minicuda does not have"),
        false => format!("`{name}` is not in minicuda's CUDA runtime"),
    };
    Diagnostic::error("unsupported", span, message)
}

/// `cudaGraphLaunch`, `cublasSgemm` or `cuInit`, but not a variable called `cuda_time`.
fn is_cuda_name(name: &str) -> bool {
    is_driver_name(name) || LIBRARIES.into_iter().any(|start| continues(name, start, char::is_uppercase))
}

/// A function such as `cuInit`, or a type such as `CUdevice`.
fn is_driver_name(name: &str) -> bool {
    continues(name, "cu", char::is_uppercase) || continues(name, "CU", char::is_lowercase)
}

fn continues(name: &str, start: &str, next: fn(char) -> bool) -> bool {
    name.strip_prefix(start).is_some_and(|rest| rest.starts_with(next))
}

fn missing_header(text: &str) -> Option<&str> {
    let header =
        text.strip_suffix(": No such file or directory").or_else(|| text.strip_suffix(" file not found"))?;
    Some(header.trim_matches('\''))
}

/// The name in the first quotation, which may be a whole signature such as `'void fill(int*)'`.
fn quoted_name(text: &str) -> &str {
    // clang 14 does not quote the function whose attribute forbids a call.
    let callee = text.strip_prefix("call to ").and_then(|rest| rest.split_once(" declared with "));
    let quotation = callee.map_or(text.split('\'').nth(1).unwrap_or(""), |(name, _)| name.trim_matches('\''));
    let before_parameters = quotation.split(['(', '<']).next().unwrap_or("");
    before_parameters.rsplit(' ').next().unwrap_or("")
}

fn signature(name: &str, interface: &Interface) -> Option<String> {
    let kernel = interface.kernels.iter().find(|kernel| kernel.name == name)?;
    let params = kernel.params.iter().map(|param| format!("{} {}", param.ty, param.name).replace("* ", "*"));
    Some(format!(
        "{name}({})",
        params.map(|param| param.trim_end().to_owned()).collect::<Vec<_>>().join(", ")
    ))
}

/// Quotes code our way, and drops the name of the option that controls the message.
pub(super) fn tidy(text: &str) -> String {
    let text = text.rsplit_once(" [-").map_or(text, |(text, _)| text);
    if text.matches('\'').count().is_multiple_of(2) { text.replace('\'', "`") } else { text.into() }
}
