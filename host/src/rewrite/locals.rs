//! Which local names can a lambda see?
//!
//! With no C++ parser at hand, a declaration is known by its shape: type words, a name, and then `=`, `;` or a
//! bracket. A name that this misses is not captured, so the device compiler reports it as unknown.

use std::ops::Range;

use minicuda_compiler::lex::TokenKind;

use super::Unit;
use super::declaration::angle_depth_change;
use super::kernel::{find_name, split_params};

const NOT_TYPES: [&str; 14] = [
    "return",
    "else",
    "delete",
    "throw",
    "goto",
    "case",
    "new",
    "do",
    "struct",
    "class",
    "enum",
    "namespace",
    "operator",
    "friend",
];
const INTEGERS: [&str; 8] = ["int", "unsigned", "long", "short", "bool", "size_t", "uint32_t", "auto"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Local {
    Type,
    /// An integer that constant expressions may use.
    Constant,
    Variable,
}

/// The names declared from `start`, where a declaration in a namespace begins, that are still visible at `end`.
/// Inner ones come later.
pub(super) fn visible<'text>(unit: &Unit<'text>, start: usize, end: usize) -> Vec<(&'text str, Local)> {
    let (mut found, mut at, mut in_function) = (Vec::new(), start, false);
    while at < end {
        let close = unit.partner(at);
        let starts_statement = matches!(unit.before(at), ";" | "{" | "}" | ":")
            || unit.is(at.wrapping_sub(1), TokenKind::Pragma);
        if starts_statement && in_function {
            found.extend(declared_by(unit, at).into_iter().filter(|&(name, _)| name < end));
        }
        match unit.text(at) {
            "template" if unit.text(at + 1) == "<" && governs(unit, at, end) => {
                found.extend(template_params(unit, at + 1))
            }
            "(" if close < end && governs(unit, at, end) => {
                found.extend(declared_in_parentheses(unit, at));
                in_function = true;
            }
            _ => {}
        }
        at = if (at..end).contains(&close) { close + 1 } else { at + 1 };
    }
    found.into_iter().map(|(name, kind)| (unit.text(name), kind)).collect()
}

/// Is `end` in the statement or function that the token at `at` heads?
fn governs(unit: &Unit, at: usize, end: usize) -> bool {
    let is_last = |&at: &usize| {
        unit.text(at) == ";"
            || (unit.text(at) == "{" && !matches!(unit.text(unit.partner(at) + 1), "," | "{"))
    };
    let is_statement = matches!(unit.before(at), "for" | "if" | "while");
    unit.siblings(at).find(is_last).is_some_and(|last| match unit.text(last) {
        "{" => (last..unit.partner(last)).contains(&end) || (is_statement && end < last),
        _ => is_statement && end < last,
    })
}

fn declared_in_parentheses(unit: &Unit, open: usize) -> Vec<(usize, Local)> {
    if matches!(unit.before(open), "for" | "if" | "while" | "switch" | "constexpr") {
        return declared_by(unit, open + 1);
    }
    // A constructor's member initialisers also stand between a name and a body.
    if matches!(unit.text(open.wrapping_sub(2)), ":" | ",") && unit.is(open - 1, TokenKind::Ident) {
        return Vec::new();
    }
    let names = split_params(unit, open).into_iter().filter_map(|tokens| find_name(unit, tokens).ok());
    names.map(|name| (name, Local::Variable)).collect()
}

fn template_params(unit: &Unit, open: usize) -> Vec<(usize, Local)> {
    let (mut found, mut depth, mut first) = (Vec::new(), 0, open + 1);
    for at in unit.siblings(open) {
        let ends_name = depth == 1 && matches!(unit.text(at), "," | "=" | ">");
        if ends_name && at > first + 1 && unit.is(at - 1, TokenKind::Ident) {
            let is_type = matches!(unit.text(first), "class" | "typename") && at == first + 2;
            found.push((at - 1, if is_type { Local::Type } else { Local::Constant }));
        }
        if ends_name {
            // A default value has no name in it.
            first = if unit.text(at) == "," { at + 1 } else { unit.len() };
        }
        depth += angle_depth_change(unit.text(at));
        if depth <= 0 {
            break;
        }
    }
    found
}

/// The names that the statement at `start` declares, if it is a declaration.
pub(super) fn declared_by(unit: &Unit, start: usize) -> Vec<(usize, Local)> {
    if unit.text(start) == "using" {
        return if unit.text(start + 2) == "=" { vec![(start + 1, Local::Type)] } else { Vec::new() };
    }
    let Some(name) = first_declarator(unit, start) else { return Vec::new() };
    let kind = kind_of(unit, start..name);
    let mut names = vec![(name, kind)];
    for comma in unit.siblings(name).take_while(|&at| unit.text(at) != ";").filter(|&at| unit.text(at) == ",")
    {
        let name = (comma + 1..).find(|&at| !matches!(unit.text(at), "*" | "&" | "const")).unwrap_or(comma);
        if is_declarator(unit, name) {
            names.push((name, kind));
        }
    }
    names
}

fn first_declarator(unit: &Unit, start: usize) -> Option<usize> {
    if !unit.is(start, TokenKind::Ident) || NOT_TYPES.contains(&unit.text(start)) {
        return None;
    }
    let mut depth = 0;
    for at in unit.siblings(start) {
        depth += angle_depth_change(unit.text(at));
        match unit.text(at) {
            ";" | "{" => return None,
            _ if depth > 0 => {}
            "(" if unit.before(at) == "decltype" => {}
            "*" | "&" | "&&" | "::" | ">" | ">>" if depth == 0 => {}
            _ if at > start && unit.before(at) != "::" && is_declarator(unit, at) => return Some(at),
            _ if unit.is(at, TokenKind::Ident) => {}
            _ => return None,
        }
    }
    None
}

fn is_declarator(unit: &Unit, at: usize) -> bool {
    unit.is(at, TokenKind::Ident) && matches!(unit.text(at + 1), "=" | ";" | "," | "(" | "{" | "[" | ":")
}

fn kind_of(unit: &Unit, specifiers: Range<usize>) -> Local {
    let name = specifiers.end;
    let has = |word: &str| specifiers.clone().any(|at| unit.text(at) == word);
    let is_integer = INTEGERS.into_iter().any(has) && !has("*") && !has("&") && unit.text(name + 1) != "[";
    let is_literal = unit.is(name + 2, TokenKind::Number)
        && unit.text(name + 3) == ";"
        && !unit.text(name + 2).contains('.');
    match () {
        () if has("typedef") => Local::Type,
        () if is_integer
            && (has("constexpr") && !has("auto") || (has("const") || has("constexpr")) && is_literal) =>
        {
            Local::Constant
        }
        () => Local::Variable,
    }
}
