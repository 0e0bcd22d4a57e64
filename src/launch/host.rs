//! Calls of host functions, such as `solve(iota(8), zeros(8), 8)`.
//!
//! The function talks to the CUDA runtime, which has a device of its own. The session's device only keeps the
//! buffers between calls.

use std::io::Write;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::ParamKind;
use minicuda_compiler::lex::{Token, TokenKind, lex};
use minicuda_compiler::source::{Sources, Span};
use minicuda_host::call::{Argument, HostFunction};
use minicuda_vgpu::Device;

use super::syntax::Call;
use super::{Plan, Report, Result, Session, arguments, error, read_save};

/// Like [`run`](super::run), for a plan whose calls are, in order, of these functions.
///
/// # Safety
/// The functions are native code, and can do anything to the process.
pub unsafe fn call_host(
    functions: &[HostFunction],
    mut sources: Sources,
    plan: &Plan,
    device: &mut Device,
    out: &mut dyn Write,
) -> Report {
    let mut session = Session::new(device, out);
    let result = session.call_all(functions, plan, &mut sources);
    session.report(result, sources)
}

impl Session<'_> {
    fn call_all(&mut self, functions: &[HostFunction], plan: &Plan, sources: &mut Sources) -> Result<()> {
        let calls = plan.read(sources)?;
        let params: Vec<_> =
            calls.iter().zip(functions).map(|(call, function)| parameters(call, function, sources)).collect();
        let buffers = params.iter().flatten().filter(|(_, kind)| matches!(kind, ParamKind::Buffer { .. }));
        let known: Vec<_> = buffers.map(|(name, _)| name.clone()).collect();
        let saves = plan.saves.iter().map(|save| read_save(save, &known)).collect::<Result<Vec<_>>>()?;
        for ((call, function), params) in calls.iter().zip(functions).zip(&params) {
            self.call(function, params, call)?;
        }
        saves.into_iter().try_for_each(|(name, path)| self.save(name, path))
    }

    fn call(&mut self, function: &HostFunction, params: &[(String, ParamKind)], call: &Call) -> Result<()> {
        let (name, wanted, given) = (&call.kernel, params.len(), call.arguments.len());
        if wanted != given {
            return Err(error(
                call.kernel_span,
                format!("`{name}` has {wanted} parameters, but the call gives {given}"),
            )
            .into());
        }
        let memory = self.device.memory_mut();
        let (mut values, buffers) = arguments::bind_each(params, call, &self.buffers, memory)?;
        let before: Vec<_> = buffers.iter().map(|buffer| buffer.bytes(memory).to_vec()).collect();
        let mut after = before.clone();
        let pass = |((_, kind), value): (&(String, ParamKind), &mut u64)| match (
            kind,
            buffers.iter().position(|buffer| buffer.address == *value),
        ) {
            (ParamKind::Buffer { .. }, Some(index)) => {
                Argument { bytes: after[index].as_mut_ptr(), size: after[index].len() }
            }
            _ if kind.register() == minicuda_compiler::ir::Type::Ptr => {
                Argument { bytes: std::ptr::null_mut(), size: 0 }
            }
            _ => Argument { bytes: std::ptr::from_mut(value).cast(), size: kind.size() as usize },
        };
        let arguments: Vec<_> = params.iter().zip(&mut values).map(pass).collect();
        // SAFETY: there is one for each parameter, and the caller of `call_host` accepts what the function does.
        let result = unsafe { function.call(&arguments) };
        result.map_err(|code| error(call.kernel_span, format!("`{name}` ended with CUDA error {code}")))?;

        let mut text = String::new();
        for ((buffer, _), after) in
            buffers.iter().zip(before).zip(after).filter(|((_, before), after)| before != after)
        {
            memory
                .bytes_mut(buffer.address, after.len() as u64)
                .expect("buffers are never freed")
                .copy_from_slice(&after);
            text += &buffer.show(&after);
        }
        if text.is_empty() {
            let message = format!("`{name}` changed no buffer");
            self.diagnostics.push(Diagnostic::note("launch", Span::NOWHERE, message));
        }
        self.buffers.extend(buffers);
        self.print(text.as_bytes())
    }
}

/// The host compiler gives the types. The names are read from the function's definition, if it is in plain sight.
fn parameters(call: &Call, function: &HostFunction, sources: &Sources) -> Vec<(String, ParamKind)> {
    let name = call.kernel.split('<').next().and_then(|name| name.rsplit("::").next()).unwrap_or_default();
    let mut files = sources.iter().filter(|(_, file)| !file.builtin);
    let names = files.find_map(|(id, file)| {
        let tokens: Vec<_> = lex(file.text.as_deref()?, id).into_iter().map(|lexeme| lexeme.token).collect();
        (0..tokens.len()).find_map(|at| {
            names_in_definition(&tokens[at..], name).filter(|names| names.len() == function.params.len())
        })
    });
    let name_of = |index: usize| {
        names.as_ref().map_or_else(|| format!("arg{}", index + 1), |names| names[index].clone())
    };
    function.params.iter().enumerate().map(|(index, &kind)| (name_of(index), kind)).collect()
}

/// Reads `name(TYPE a, TYPE b) {`.
fn names_in_definition(tokens: &[Token], name: &str) -> Option<Vec<String>> {
    let [first, open, rest @ ..] = tokens else { return None };
    let close = (first.is(name) && open.is("(")).then(|| rest.iter().position(|token| token.is(")")))??;
    rest.get(close + 1).filter(|token| token.is("{"))?;
    let last_word =
        |param: &[Token]| Some(param.iter().rfind(|token| token.kind == TokenKind::Ident)?.text.to_string());
    rest[..close].split(|token| token.is(",")).map(last_word).collect()
}
