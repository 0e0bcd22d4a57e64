//! Kernels become stubs: host functions with the same signature, which hand their arguments to the runtime.
//!
//! So a kernel remains a value that can be overloaded, stored and passed, and its address identifies it.

use std::ops::Range;

use minicuda_compiler::lex::TokenKind;

use super::declaration::{Declaration, Function, TAKE_PARENTHESES, angle_depth_change};
use super::function::diagnose_calls;
use super::{Rewriter, Unit, layout, marker, quote, record, unqualified};

/// How the declaration of a record starts.
pub(super) const RECORD: &str = "__attribute__((__used__)) static";

const SAME_ON_BOTH_SIDES: &str =
    "host and device code must see the same kernels; keep the definition outside `#if`s that tell them apart";

impl Rewriter<'_, '_> {
    pub(super) fn rewrite_kernel(&mut self, declaration: &Declaration, function: &Function) {
        let head = &declaration.head;
        let template = head.clone().find(|&at| self.unit.text(at) == "template");
        let is_instantiation = template.is_some_and(|at| self.unit.text(at + 1) != "<");
        if !is_instantiation {
            self.unit.replace(declaration.specifier, diagnose_calls("warning", marker::KERNEL_CALL));
        }
        let Some(name) = function.name.filter(|_| function.is_defined(&self.unit)) else { return };
        let body = match template {
            Some(_) => Some(self.template_stub_body(function)),
            None => self.stub_body(name, function),
        };
        self.unit.replace_body(function.body, &body.unwrap_or_default());
    }

    /// Each instance of the stub has a record of its own, from which the build learns that it exists.
    fn template_stub_body(&mut self, function: &Function) -> String {
        let (mut sizes, mut args) = (String::new(), String::new());
        for (number, tokens) in split_params(&self.unit, function.params).into_iter().enumerate() {
            let name = find_name(&self.unit, tokens.clone());
            let before = name.map_or_else(|before| before, |name| name - 1);
            let pack = if self.unit.text(before) == "..." { "..." } else { "" };
            let arg =
                name.map_or_else(|_| format!("__minicuda_arg{number}"), |name| self.unit.text(name).into());
            name_param(&mut self.unit, tokens, &arg);
            let arg = passed(&arg);
            sizes += &format!("sizeof({arg}){pack}, ");
            args += &format!(", {arg}{pack}");
        }
        let (name, end) = (record::INSTANCE, record::END_OF_SIZES);
        let code = format!(
            "{RECORD} unsigned long {name}[] = {{{sizes}{end}}}; ::__minicuda_hand_over({name}{args});"
        );
        self.outside_source(function.body, &code)
    }

    fn stub_body(&mut self, name: usize, function: &Function) -> Option<String> {
        let index = self.claim_kernel(name)?;
        let kernel = &self.interface.kernels[index];
        let params = split_params(&self.unit, function.params);
        if params.len() != kernel.params.len() {
            let (host, device) = (params.len(), kernel.params.len());
            let message =
                format!("`{}` has {host} parameters in host code but {device} in device code", kernel.name);
            self.error(name, "layout-mismatch", message, SAME_ON_BOTH_SIDES);
            return None;
        }
        let (mut checks, mut args) = (String::new(), Vec::new());
        for (number, (tokens, param)) in params.into_iter().zip(&kernel.params).enumerate() {
            // A parameter's own name might hide the kernel's.
            let arg = format!("__minicuda_arg{number}");
            name_param(&mut self.unit, tokens, &arg);
            let what = format!("parameter {} of `{}`", number + 1, kernel.name);
            checks += &layout::check_size(&passed(&arg), &what, param.size);
            args.push(arg);
        }
        let types: Vec<_> = args.iter().map(|arg| format!("decltype({arg})")).collect();
        let (name, types) = (self.unit.text(name), types.join(", "));
        let args: String = args.iter().map(|arg| format!(", {}", passed(arg))).collect();
        // The pointer's type picks the stub among its overloads.
        let record = format!("{}{index}_", record::KERNEL);
        let launch = format!(
            "{RECORD} void (*const {record})({types}) = {name}; ::__minicuda_hand_over((const void *){record}{args});"
        );
        Some(checks + &self.outside_source(function.body, &launch))
    }

    /// Code to insert at a token, but on none of the user's lines: a failed launch is blamed on the stub's caller.
    fn outside_source(&self, at: usize, code: &str) -> String {
        let (file, line) = self.unit.place(at);
        format!("\n# 1 \"<kernel stub>\"\n{code}\n# {line} {}\n", quote(file))
    }

    /// Finds the device compiler's kernel for this definition. Namesakes are told apart by line, then by order.
    fn claim_kernel(&mut self, name: usize) -> Option<usize> {
        let (text, (_, line)) = (self.unit.text(name), self.unit.place(name));
        let found = (self.interface.kernels.iter().enumerate())
            .filter(|(index, kernel)| {
                unqualified(&kernel.name) == text && !self.defined_kernels.contains(index)
            })
            .min_by_key(|(_, kernel)| kernel.span.line != line);
        let Some((index, _)) = found else {
            let message = format!("the kernel `{text}` is defined in host code but not in device code");
            self.error(name, "layout-mismatch", message, SAME_ON_BOTH_SIDES);
            return None;
        };
        self.defined_kernels.insert(index);
        Some(index)
    }
}

/// An expression for the bytes that the kernel gets for a parameter of its stub.
fn passed(param: &str) -> String {
    format!("::__minicuda_param<decltype({param})>::passed({param})")
}

/// The tokens of each parameter in the list that opens at `open`, without its default value.
pub(super) fn split_params(unit: &Unit, open: usize) -> Vec<Range<usize>> {
    let close = unit.partner(open);
    if close <= open + 1 || (close == open + 2 && unit.text(open + 1) == "void") {
        return Vec::new();
    }
    let (mut params, mut start, mut default, mut angles) = (Vec::new(), open + 1, None, 0);
    for at in unit.siblings(open + 1) {
        match unit.text(at) {
            "," if angles == 0 => {
                params.push(start..default.take().unwrap_or(at));
                start = at + 1;
            }
            "=" if angles == 0 => default = default.or(Some(at)),
            token if default.is_none() => angles += angle_depth_change(token),
            _ => {}
        }
    }
    params.push(start..default.unwrap_or(close));
    params
}

/// Replaces a parameter's name, or gives it one.
fn name_param(unit: &mut Unit, tokens: Range<usize>, name: &str) {
    match find_name(unit, tokens) {
        Ok(at) => unit.replace(at, name),
        Err(before) => unit.append(before, &format!(" {name}")),
    }
}

/// The name is the first identifier once the type is complete. `Err` holds the token that a name would follow.
pub(super) fn find_name(unit: &Unit, tokens: Range<usize>) -> Result<usize, usize> {
    let (mut has_type, mut angles) = (false, 0);
    let mut at = tokens.start;
    while at < tokens.end {
        let token = unit.text(at);
        angles += angle_depth_change(token);
        match token {
            "(" if angles > 0 => at = unit.partner(at),
            _ if angles > 0 => {}
            _ if TAKE_PARENTHESES.contains(&token) => {
                has_type |= !matches!(token, "__attribute__" | "alignas");
                at = unit.partner(at + 1);
            }
            "[" if unit.text(at + 1) == "[" => at = unit.partner(at),
            "(" if matches!(unit.text(at + 1), "*" | "&") => {}
            "(" | ")" | "[" => break,
            "::" => has_type = false,
            "const" | "volatile" | "__restrict__" | "__restrict" | "register" => {}
            "struct" | "class" | "union" | "enum" | "typename" | "template" => {}
            "void" | "bool" | "char" | "short" | "int" | "long" | "signed" | "unsigned" | "float"
            | "double" => {
                has_type = true;
            }
            _ if unit.is(at, TokenKind::Ident) && has_type => return Ok(at),
            _ => has_type = true,
        }
        at += 1;
    }
    Err(at - 1)
}
