//! Which kernel a launch means, and what to say when there is none.

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{FuncId, Function, Module, ParamKind};
use minicuda_compiler::source::Span;

use super::{Result, choices, error};

/// The kernel that a launch names. Overloads are told apart by their number of parameters.
pub fn find_kernel(module: &Module, name: &str, span: Span, given: usize) -> Result<FuncId> {
    let named: Vec<_> = module.kernels().filter(|(_, func)| is_named(func, name)).collect();
    let fitting: Vec<_> = named.iter().filter(|(_, func)| func.params.len() == given).collect();
    let declared = |func: &Function| module.user_span(func.loc);
    Err(Box::new(match (&named[..], &fitting[..]) {
        (_, [(id, _)]) => return Ok(*id),
        ([], _) => {
            let known = module.kernels().map(|(_, func)| func.source_name());
            error(span, format!("there is no kernel called `{name}`")).with_help(choices("kernels", known))
        }
        ([(_, func), ..], []) => {
            let wanted = func.params.len();
            let plural = if wanted == 1 { "" } else { "s" };
            error(span, format!("`{name}` takes {wanted} argument{plural}, but the launch gives {given}"))
                .with_related(declared(func), "it is defined here")
                .with_help(format!("a launch looks like `{}`", example_launch(func)))
        }
        _ => {
            let ambiguous = error(span, format!("several kernels are called `{name}`"));
            let ambiguous = ambiguous.with_help("give them different names, or launch one from a `main`");
            fitting
                .iter()
                .fold(ambiguous, |error, (_, func)| error.with_related(declared(func), "one is here"))
        }
    }))
}

/// `name` may have template arguments.
pub fn is_named(kernel: &Function, name: &str) -> bool {
    kernel.source_name() == name || launch_name(kernel).replace(' ', "") == name.replace(' ', "")
}

/// With its template arguments, and without its parameters.
pub fn launch_name(kernel: &Function) -> &str {
    kernel.name.split('(').next().unwrap_or_default()
}

pub fn nothing_to_run(module: &Module) -> Box<Diagnostic> {
    let Some((_, kernel)) = module.kernels().next() else {
        let error = error(Span::NOWHERE, "there is nothing to run: the file has no `main` and no kernel");
        return error.with_help("a kernel is a function marked `__global__`").into();
    };
    let example = example_launch(kernel);
    error(module.user_span(kernel.loc), "there is nothing to run: the file has no `main` and no launch")
        .with_help(format!("add a line such as `// launch: {example}`, or give `--launch '{example}'`"))
        .into()
}

fn example_launch(kernel: &Function) -> String {
    format!("{}<<<1, 32>>>({})", kernel.source_name(), example_arguments(kernel, 32, "iota(32)"))
}

pub fn example_arguments(kernel: &Function, integer: u32, buffer: &str) -> String {
    let arguments = kernel.params.iter().map(|param| match param.kind {
        ParamKind::Scalar(scalar) if scalar.is_integer() => integer.to_string(),
        ParamKind::Scalar(scalar) if scalar.is_float() => "1.5".into(),
        ParamKind::Scalar(_) | ParamKind::Aggregate { .. } => "0".into(),
        ParamKind::Buffer { .. } => buffer.into(),
    });
    arguments.collect::<Vec<_>>().join(", ")
}
