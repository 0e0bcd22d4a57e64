//! Extended lambdas: `__device__` lambdas written in host functions.
//!
//! The device compiler never reads host functions, so the lambda becomes a struct that both compilers are given.
//! What it needs from the function around it arrives as template arguments, which the host compiler works out:
//!
//! ```text
//! [=] __device__ (int i) { y[i] *= T(a); }      __minicuda_lambda0<T, float *, float>{y, a}
//!
//! template <class T, class Y, class A> struct __minicuda_lambda0 {
//!     Y y; A a;
//!     __device__ auto operator()(int i) const { y[i] *= T(a); }
//! };
//! ```

use std::ops::Range;

use minicuda_compiler::lex::{TokenKind, lex};
use minicuda_compiler::source::FileId;

use super::declaration::{Declaration, Function};
use super::kernel::{find_name, split_params};
use super::locals::{self, Local};
use super::{Rewriter, Unit, quote};
use crate::places::same_file;

/// The parts of a closure type, and of the expression that makes one.
#[derive(Default)]
struct Closure {
    params: Vec<String>,
    arguments: Vec<String>,
    members: String,
    values: Vec<String>,
}

impl Rewriter<'_, '_> {
    /// `outer` is where the declaration around the lambda starts, in its namespace.
    pub(super) fn rewrite_lambda(&mut self, declaration: &Declaration, function: &Function, outer: usize) {
        let unit = &self.unit;
        let (captures, close) = (unit.partner(declaration.specifier - 1), unit.partner(function.body));
        let is_reference = |at| unit.text(at) == "&" && matches!(unit.before(at), "[" | ",");
        if let Some(at) = (captures..close)
            .find(|&at| unit.text(at) == "this" || (at < declaration.specifier && is_reference(at)))
        {
            let message =
                "a `__device__` lambda in host code can capture only local variables, by value".into();
            return self.error(
                at,
                "unsupported",
                message,
                "copy what it needs into local variables, and write `[=]`",
            );
        }
        let device_body =
            self.body_as_written(function.body).unwrap_or_else(|| spell(unit, function.body..close + 1));
        let closure = Closure::new(unit, captures, function, &device_body, outer);
        let name = format!("__minicuda_lambda{}", self.epilogue.matches("struct __minicuda_lambda").count());
        let ((file, line), operator) = (unit.place(function.body), call_operator(unit, function));
        let define = |operator: String| {
            let (params, members) = (closure.params.join(", "), &closure.members);
            format!("namespace {{ template <{params}> struct {name} {{ {members}{operator} }}; }}")
        };

        let on_device = define(operator("__device__") + &device_body);
        let spaces = self.open_namespaces(outer);
        self.epilogue += &format!(
            "#line {line} {}\n{}{on_device}{}\n",
            quote(file),
            spaces.concat(),
            "}".repeat(spaces.len())
        );

        // As with nvcc, host code can ask what a lambda for the device alone returns only if the lambda says so.
        let on_host = define(if declaration.has(unit, "__host__") {
            operator("") + &spell(unit, function.body..close + 1)
        } else if unit
            .siblings(function.params)
            .take_while(|&at| at < function.body)
            .any(|at| unit.text(at) == "->")
        {
            operator("") + ";"
        } else {
            String::new()
        });
        let (outer_file, outer_line) = unit.place(outer);
        let on_host =
            format!("\n# {line} {}\n{on_host}\n# {outer_line} {}\n", quote(file), quote(outer_file));
        self.unit.prepend(outer, &on_host);
        self.unit.erase(captures..=close);
        self.unit.replace(
            captures,
            format!("({name}<{}>{{{}}})", closure.arguments.join(", "), closure.values.join(", ")),
        );
    }

    /// The body's source text, since the host's preprocessor has expanded macros in the host's way.
    fn body_as_written(&self, open: usize) -> Option<String> {
        let ((file, line), (_, last_line)) =
            (self.unit.place(open), self.unit.place(self.unit.partner(open)));
        let source =
            self.module.sources.values().find(|source| !source.builtin && same_file(&source.name, file))?;
        let text: String = source
            .text
            .as_deref()?
            .split_inclusive('\n')
            .take(last_line as usize)
            .skip(line as usize - 1)
            .collect();
        let tokens = lex(&text, FileId(0));
        let keywords = tokens
            .iter()
            .enumerate()
            .filter(|(_, lexeme)| lexeme.token.is("__device__") && lexeme.token.span.line == 1);
        // The keyword may be on an earlier line, and other lambdas on this one.
        let earlier = (0..open).rev().take_while(|&at| self.unit.place(at) == (file, line));
        let count = earlier.filter(|&at| self.unit.text(at) == "__device__").count();
        let start = match count.checked_sub(1) {
            Some(nth) => keywords.map(|(at, _)| at).nth(nth)?,
            None => 0,
        };
        let first = start + tokens[start..].iter().position(|lexeme| lexeme.token.is("{"))?;
        let mut depth = 0;
        let last = tokens[first..].iter().find(|lexeme| {
            depth += i32::from(lexeme.token.is("{")) - i32::from(lexeme.token.is("}"));
            depth == 0
        })?;
        Some(text[tokens[first].range.start..last.range.end].into())
    }

    /// The text that opens each namespace around a token.
    fn open_namespaces(&self, inner: usize) -> Vec<String> {
        let braces = (0..inner).filter(|&at| self.unit.text(at) == "{" && self.unit.partner(at) > inner);
        let heads = braces.map(|brace| spell(&self.unit, self.unit.declaration_start(brace)..brace + 1));
        heads.filter(|head| head.contains("namespace")).map(|head| head.replace('\n', " ")).collect()
    }
}

impl Closure {
    fn new(unit: &Unit, captures: usize, function: &Function, device_body: &str, outer: usize) -> Self {
        // A template needs at least one parameter.
        let mut closure =
            Closure { params: vec!["class".into()], arguments: vec!["void".into()], ..Closure::default() };
        let mut taken = own_names(unit, function);
        for item in split_params(unit, captures)
            .into_iter()
            .filter(|item| unit.text(item.end) == "=" && item.len() == 1)
        {
            let end =
                unit.siblings(item.end).find(|&at| unit.text(at) == ",").unwrap_or(unit.partner(captures));
            let value = spell(unit, item.end + 1..end).replace('\n', " ");
            closure.capture(unit.text(item.start), &value);
            taken.push(unit.text(item.start));
        }
        let text = spell(unit, function.params..unit.partner(function.body)) + device_body;
        let tokens = lex(&text, FileId(0));
        let is_used = |name| {
            tokens
                .windows(2)
                .any(|pair| pair[1].token.is(name) && ![".", "->", "::"].contains(&&*pair[0].token.text))
        };
        for (name, kind) in locals::visible(unit, outer, captures).into_iter().rev() {
            if is_used(name) && !taken.contains(&name) {
                taken.push(name);
                closure.add(name, kind);
            }
        }
        closure
    }

    fn add(&mut self, name: &str, kind: Local) {
        match kind {
            Local::Variable => self.capture(name, name),
            Local::Type => {
                self.params.push(format!("class {name}"));
                self.arguments.push(name.into());
            }
            Local::Constant => {
                self.params.push(format!("class __type_of_{name}, __type_of_{name} {name}"));
                self.arguments.push(format!("decltype(::__minicuda_copy({name})), {name}"));
            }
        }
    }

    fn capture(&mut self, name: &str, value: &str) {
        self.params.push(format!("class __type_of_{name}"));
        self.arguments.push(format!("decltype(::__minicuda_copy({value}))"));
        self.members += &format!("__type_of_{name} {name}; ");
        self.values.push(value.into());
    }
}

/// The lambda's parameters, and the names that its body declares before any use.
fn own_names<'text>(unit: &Unit<'text>, function: &Function) -> Vec<&'text str> {
    let params =
        if function.params < function.body { split_params(unit, function.params) } else { Vec::new() };
    let params = params.into_iter().filter_map(|tokens| find_name(unit, tokens).ok());
    let statements =
        unit.siblings(function.body + 1).filter(|&at| matches!(unit.before(at), "{" | ";" | "}"));
    let declared = statements.flat_map(|at| locals::declared_by(unit, at)).map(|(name, _)| name);
    let declared = declared.filter(|&name| (function.body..name).all(|at| unit.text(at) != unit.text(name)));
    params.chain(declared).map(|name| unit.text(name)).collect()
}

/// The head of the closure's `operator()`, given its CUDA keyword. Each `auto` parameter makes it a template.
fn call_operator(unit: &Unit, function: &Function) -> impl Fn(&str) -> String + use<> {
    let has_params = unit.text(function.params) == "(";
    let after = if has_params { unit.partner(function.params) + 1 } else { function.params };
    let (mut params, mut types) = (String::from(if has_params { "" } else { "()" }), Vec::new());
    for at in function.params..after {
        if unit.text(at) == "auto" {
            params += &format!("__auto{} ", types.len());
            types.push(format!("class __auto{}", types.len()));
        } else {
            params += &format!("{} ", unit.text(at));
        }
    }
    let template = if types.is_empty() { String::new() } else { format!("template <{}>", types.join(", ")) };
    let is_mutable = unit.text(after) == "mutable";
    let rest = spell(unit, after + usize::from(is_mutable)..function.body).replace('\n', " ");
    let constness = if is_mutable { "" } else { "const" };
    move |keyword| format!("{template} {keyword} auto operator(){params}{constness} {rest} ")
}

/// The tokens as text, on as many lines as they were.
fn spell(unit: &Unit, tokens: Range<usize>) -> String {
    let mut text = String::new();
    for at in tokens.clone().filter(|&at| !unit.is(at, TokenKind::Pragma)) {
        let previous = unit.place(at.saturating_sub(1).max(tokens.start)).1;
        text += &"\n".repeat(unit.place(at).1.saturating_sub(previous) as usize);
        text += unit.text(at);
        text.push(' ');
    }
    text
}
