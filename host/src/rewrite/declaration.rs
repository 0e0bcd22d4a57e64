//! The outline of a declaration that has a CUDA keyword: is it a function, and where are its parts?

use std::ops::Range;

use minicuda_compiler::lex::TokenKind;

use super::Unit;

pub(super) const SPECIFIERS: [&str; 6] =
    ["__global__", "__device__", "__host__", "__shared__", "__constant__", "__managed__"];

/// Words whose parentheses are not a parameter list.
pub(super) const TAKE_PARENTHESES: [&str; 5] =
    ["__attribute__", "alignas", "decltype", "__typeof__", "typeof"];

pub(super) struct Declaration {
    /// From its first token to a function's parameter list, or to the end of a variable's first name.
    pub head: Range<usize>,
    /// The first CUDA keyword.
    pub specifier: usize,
    pub function: Option<Function>,
}

pub(super) struct Function {
    /// The name, or the word `operator`. A lambda has none.
    pub name: Option<usize>,
    /// The `(` of the parameter list.
    pub params: usize,
    /// The `:` before a constructor's member initialisers.
    pub initializers: Option<usize>,
    /// The `{` of the body, or else the `;` or `=` that shows there is none.
    pub body: usize,
}

impl Declaration {
    pub fn read(unit: &Unit, specifier: usize) -> Self {
        let follows_captures =
            unit.before(specifier) == "]" && unit.text(unit.partner(specifier - 1) + 1) != "[";
        if follows_captures {
            let params = (specifier..).find(|&at| !SPECIFIERS.contains(&unit.text(at))).unwrap_or(specifier);
            let function = Some(Function::read(unit, None, params));
            return Declaration { head: specifier..params, specifier, function };
        }
        let (name, end) = find_declarator(unit, specifier);
        let function = name.map(|name| Function::read(unit, Some(name), end));
        Declaration { head: unit.declaration_start(specifier)..end, specifier, function }
    }

    pub fn has(&self, unit: &Unit, word: &str) -> bool {
        self.head.clone().any(|at| unit.text(at) == word)
    }
}

/// Finds where the head ends, and the name if a parameter list starts there.
fn find_declarator(unit: &Unit, specifier: usize) -> (Option<usize>, usize) {
    let (mut name, mut angles) = (specifier, 0);
    for at in unit.siblings(specifier) {
        angles += angle_depth_change(unit.text(at));
        match unit.text(at) {
            ";" | "{" => return (None, at),
            _ if angles > 0 => {}
            "operator" => {
                return (
                    Some(at),
                    unit.siblings(at + 1).skip(1).find(|&at| unit.text(at) == "(").unwrap_or(at),
                );
            }
            "(" if TAKE_PARENTHESES.contains(&unit.before(at)) => {}
            // `float (*rows)[4]` and `int limit(5)` are variables.
            "(" if matches!(unit.text(at + 1), "*" | "&" | "-") || unit.is(at + 1, TokenKind::Number) => {
                return (None, at);
            }
            "(" => return (Some(name), at),
            "[" if unit.text(at + 1) == "[" => {}
            "=" | "[" | "," => return (None, at),
            _ if unit.is(at, TokenKind::Ident) => name = at,
            _ => {}
        }
    }
    (None, specifier + 1)
}

impl Function {
    fn read(unit: &Unit, name: Option<usize>, params: usize) -> Self {
        let mut function = Function { name, params, initializers: None, body: params };
        for at in unit.siblings(params) {
            function.body = at;
            match unit.text(at) {
                ":" => function.initializers = Some(at),
                // In `: x{1}, y{2} {`, the body's brace is the one that follows no name.
                "{" if function.initializers.is_some() && !matches!(unit.before(at), ")" | "}" | "...") => {}
                "{" | ";" | "=" => break,
                _ => {}
            }
        }
        function
    }

    pub fn is_defined(&self, unit: &Unit) -> bool {
        unit.text(self.body) == "{"
    }
}

/// How many template argument lists a token opens, in a place where it cannot be a comparison.
pub(super) fn angle_depth_change(token: &str) -> i32 {
    match token {
        "<" => 1,
        ">" => -1,
        ">>" => -2,
        _ => 0,
    }
}
