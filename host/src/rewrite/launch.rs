//! `kernel<<<config>>>(args)` becomes `static_cast<void>(configure(config), kernel(args))`.
//!
//! That is one expression, so it fits wherever the launch did, and the call is an ordinary one.

use minicuda_compiler::lex::TokenKind;

use super::declaration::angle_depth_change;
use super::{Rewriter, Unit, marker};

const LAUNCH_SYNTAX: &str = "a launch reads `kernel<<<blocks, threads>>>(arguments)`";

impl Rewriter<'_, '_> {
    /// `open` is the `<<` of `<<<`.
    pub(super) fn rewrite_launch(&mut self, open: usize) {
        if self.unit.before(open) == "operator" {
            return;
        }
        let Some(callee) = callee_start(&self.unit, open) else {
            return self.error(
                open,
                "bad-launch",
                "expected a kernel's name before `<<<`".into(),
                LAUNCH_SYNTAX,
            );
        };
        let Some(args) = find_arguments(&self.unit, open) else {
            let message = "this `<<<` is not followed by `>>>` and the kernel's arguments".into();
            return self.error(open, "bad-launch", message, LAUNCH_SYNTAX);
        };
        if callee + 1 == open && is_plain_function(&self.unit, self.unit.text(callee)) {
            let message = format!("`{}` is not a kernel, so it cannot be launched", self.unit.text(callee));
            return self.error(
                callee,
                "bad-launch",
                message,
                "write `__global__` before it, in place of any `__device__`",
            );
        }
        let (unit, end) = (&mut self.unit, args - 1);
        let is_in_library = unit.is_system(open);
        let callee_text: Vec<_> = (callee..open).map(|at| unit.text(at)).collect();
        unit.erase(callee..=open + 1);
        unit.replace(open, format!("static_cast<void>(::{}(", marker::CONFIGURE));

        // The last three `>` close the configuration. One that shares their token closes a template.
        let (mut close, mut chevrons) = (args, 0);
        while chevrons < 3 {
            close -= 1;
            chevrons += unit.text(close).len();
        }
        unit.erase(close..=end);
        // A launch inside a library is blamed on the user's call of it, which only the stack can tell.
        let site = if is_in_library { "" } else { "::__minicuda_launching_here(), " };
        unit.replace(close, format!("{}), {site}{}", ">".repeat(chevrons - 3), callee_text.join(" ")));
        unit.append(unit.partner(args), ")");

        for at in callee..=unit.partner(args) {
            let (file, line) = unit.place(at);
            self.launch_lines.insert((file.into(), line));
        }
    }
}

/// Is `name` only ever a function, and none of its declarations says `__global__`?
///
/// The host compiler cannot tell: to it, a kernel's stub is a function like any other.
fn is_plain_function(unit: &Unit, name: &str) -> bool {
    let mut is_declared = false;
    for at in (0..unit.len()).filter(|&at| unit.text(at) == name) {
        let is_marked = (unit.declaration_start(at)..at).any(|word| unit.text(word) == "__global__");
        if is_marked || !matches!(unit.text(at + 1), "(" | "<<") {
            return false;
        }
        is_declared |=
            matches!(unit.before(at), "void" | "int" | "float" | "double") && unit.text(at + 1) == "(";
    }
    is_declared
}

/// The `(` that follows `>>>`.
fn find_arguments(unit: &Unit, open: usize) -> Option<usize> {
    let mut chevrons = 0;
    for at in unit.siblings(open + 2) {
        match unit.text(at) {
            ";" => break,
            "(" if chevrons >= 3 => return Some(at),
            token @ (">" | ">>") => chevrons += token.len(),
            _ => chevrons = 0,
        }
    }
    None
}

/// Walks back over an expression such as `ns::fill<int>`, `table[i].kernel` or `(*pointer)`.
fn callee_start(unit: &Unit, end: usize) -> Option<usize> {
    let is_name = |at| {
        let keywords = ["if", "else", "for", "while", "do", "switch", "return", "constexpr"];
        unit.is(at, TokenKind::Ident) && !keywords.contains(&unit.text(at))
    };
    let mut start = end;
    loop {
        let last = start.checked_sub(1)?;
        match unit.text(last) {
            "]" => start = unit.partner(last),
            ">" | ">>" => start = template_arguments_start(unit, last)?,
            ")" => {
                start = unit.partner(last);
                if !is_name(start.wrapping_sub(1)) && !matches!(unit.before(start), "]" | ">") {
                    return Some(start);
                }
            }
            _ if is_name(last) => match unit.before(last) {
                "::" if !is_name(last.wrapping_sub(2)) && unit.before(last - 1) != ">" => {
                    return Some(last - 1);
                }
                "::" | "." | "->" => start = last - 1,
                _ => return Some(last),
            },
            _ => return None,
        }
    }
}

fn template_arguments_start(unit: &Unit, close: usize) -> Option<usize> {
    let (mut at, mut depth) = (close, 0);
    loop {
        depth += angle_depth_change(unit.text(at));
        match unit.text(at) {
            ";" | "{" => return None,
            _ if depth == 0 => return Some(at),
            _ => at = unit.partner(at).min(at).checked_sub(1)?,
        }
    }
}
