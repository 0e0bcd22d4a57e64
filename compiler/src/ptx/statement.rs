//! The C++ side of inline PTX: `asm volatile("text" : outputs : inputs : clobbers);`.

use std::ops::Range;

use crate::lex::{Token, TokenKind};

pub struct Statement<'a> {
    /// Its tokens, from `asm` to the semicolon.
    pub range: Range<usize>,
    pub text: String,
    /// The outputs, then the inputs, as `%0` counts them.
    pub operands: Vec<Operand<'a>>,
}

pub struct Operand<'a> {
    /// Such as `=r`.
    pub constraint: String,
    /// With its parentheses.
    pub expression: &'a [Token],
}

/// The well-formed `asm` statements, in order. The parser reports any other that device code has.
pub fn find_all(tokens: &[Token]) -> Vec<Statement<'_>> {
    let mut statements: Vec<Statement> = Vec::new();
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        match token.text.as_str() {
            "{" => depth += 1,
            "}" => depth -= 1,
            "asm" | "__asm" | "__asm__" if depth > 0 && ends_before_statement(&tokens[..at]) => {
                let is_nested = statements.last().is_some_and(|last| at < last.range.end);
                statements.extend(read(tokens, at).filter(|_| !is_nested));
            }
            _ => {}
        }
    }
    statements
}

/// Tells `if (x) asm("...");` from `int f() asm("name");`, which renames a symbol.
fn ends_before_statement(before: &[Token]) -> bool {
    let mut depth = 0;
    let mut earlier = before.iter().rev().skip_while(|token| {
        let is_inside = depth > 0 || token.is(")");
        depth += i32::from(token.is(")")) - i32::from(token.is("("));
        is_inside
    });
    let is_after_parentheses = before.last().is_some_and(|token| token.is(")"));
    let words: &[&str] = if is_after_parentheses {
        &["if", "constexpr", "for", "while"]
    } else {
        &[";", "{", "}", ":", "else", "do"]
    };
    earlier
        .next()
        .is_some_and(|token| token.kind == TokenKind::Pragma || words.iter().any(|word| token.is(word)))
}

fn read(tokens: &[Token], start: usize) -> Option<Statement<'_>> {
    let is_qualifier = |token: &&Token| matches!(token.text.trim_matches('_'), "volatile" | "inline");
    let open = start + 1 + tokens[start + 1..].iter().take_while(is_qualifier).count();
    let end = open + parenthesized(&tokens[open..])?.len();
    tokens.get(end).filter(|token| token.is(";"))?;
    let mut rest = &tokens[open + 1..end - 1];
    let text = take_string(&mut rest)?;
    let mut operands = Vec::new();
    let mut colons = 0;
    // What follows the third colon are clobbers, which mean nothing here: memory is never cached across a statement.
    while let Some(token) = rest.first().filter(|_| colons < 3) {
        if token.is(":") || token.is("::") || token.is(",") {
            colons += token.text.matches(':').count();
            rest = &rest[1..];
        } else {
            let constraint = take_string(&mut rest)?;
            let expression = parenthesized(rest)?;
            rest = &rest[expression.len()..];
            operands.push(Operand { constraint, expression });
        }
    }
    Some(Statement { range: start..end + 1, text, operands })
}

fn parenthesized(tokens: &[Token]) -> Option<&[Token]> {
    tokens.first().filter(|token| token.is("("))?;
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0
    })?;
    Some(&tokens[..=close])
}

/// Joins the string literals at the front of `tokens`.
fn take_string(tokens: &mut &[Token]) -> Option<String> {
    let count = tokens.iter().take_while(|token| token.kind == TokenKind::Str).count();
    let (literals, rest) = tokens.split_at(count);
    *tokens = rest;
    literals.iter().map(|literal| contents(&literal.text)).collect::<Option<String>>().filter(|_| count > 0)
}

fn contents(literal: &str) -> Option<String> {
    if literal.starts_with('R') {
        return Some(literal.split_once('(')?.1.rsplit_once(')')?.0.to_owned());
    }
    let text = literal.strip_prefix('"')?.strip_suffix('"')?;
    Some(text.replace("\\n", "\n").replace("\\t", " ").replace("\\r", " "))
}
